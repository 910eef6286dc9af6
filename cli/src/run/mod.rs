//! `rocclr run`.

mod dry_run;
mod element;
mod npy;
mod value;

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use rocclr::elfio::{
    Access, AddressSpace, Argument as Parameter, Container, Qualifiers, Target, printable,
};
use rocclr::program::Binary;
use rocclr::{Argument, AsArgument, Buffer, Grid, Kernel, Module, Program, Stream};

use crate::output::Staged;
use value::{Array, Value};

const VALUES_HELP: &str = "\
Values:
  2.5   1,2,3,4   a number, a vector, or the numbers of a buffer
  zeros:N         N zeroed elements
  iota:N          N elements, counting from 0
  fill:N:V        N elements of V, or of a repeated list
  FILE.npy        a NumPy array
  @FILE           a file's bytes
  hex:00ff        bytes, as for a struct
  null            a null pointer
  local:BYTES     the size of a __local area
  queue           the device queue

Types come from the kernel. Where it has none, as in HIP, put one in front: float:zeros:100.

Example:
  rocclr run saxpy.cl --kernel saxpy --global 1024 a=2.5 x=iota:1024 y=y.npy --out y=result.npy";

/// How many numbers of a buffer are shown when none was asked for.
const PREVIEW: usize = 32;

/// Builds or loads a program, runs one kernel, and prints or writes its buffers
#[derive(clap::Args)]
#[command(after_help = VALUES_HELP, allow_negative_numbers = true)]
pub(crate) struct Args {
    /// Source, an intermediate form, a code object, or a file that holds code objects
    file: PathBuf,
    /// The kernel's arguments, in order or as NAME=VALUE
    #[arg(value_name = "[NAME=]VALUE")]
    values: Vec<String>,
    /// The kernel [default: the only one]
    #[arg(long, short)]
    kernel: Option<String>,
    /// Work-items in the grid
    #[arg(long, short, required = true, value_name = "X[,Y,Z]", value_delimiter = ',', num_args = 1, action = clap::ArgAction::Set)]
    global: Vec<usize>,
    /// Work-items in a work-group [default: chosen to suit the kernel]
    #[arg(long, short, value_name = "X[,Y,Z]", value_delimiter = ',', num_args = 1, action = clap::ArgAction::Set)]
    local: Option<Vec<usize>>,
    /// The global ID of the first work-item
    #[arg(long, value_name = "X[,Y,Z]", value_delimiter = ',', num_args = 1, action = clap::ArgAction::Set)]
    offset: Option<Vec<usize>>,
    /// Bytes behind HIP's `extern __shared__` arrays
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    dynamic_lds: usize,
    /// Build options
    #[arg(
        long,
        value_name = "STR",
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    options: String,
    /// The GPU, such as emu:gfx90a or rocr:0 [default: $ROCCLR_DEVICE, else as `rocclr devices` says]
    #[arg(long, short)]
    device: Option<String>,
    /// Print all of this buffer [default: the start of each that the kernel can write]
    #[arg(long, short, value_name = "NAME")]
    print: Vec<String>,
    /// Write this buffer to a .npy or raw file
    #[arg(long, short, value_name = "NAME=FILE")]
    out: Vec<String>,
    /// Stop the kernel after so many seconds
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Show each kernarg field and the packet instead of running
    #[arg(long, conflicts_with_all = ["print", "out"])]
    dry_run: bool,
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let gpu = args.device.as_deref().map_or_else(rocclr::default_gpu, rocclr::open_gpu)?;
    let mut program = Program::from_file(&args.file)?;
    if let Some(name) = &args.kernel {
        program = part_with_kernel(program, &gpu.target(), name)?;
    }
    let executable = rocclr::toolchain().build(program, &gpu.target(), &*args.options)?;
    write!(std::io::stderr(), "{}", rocclr::elfio::printable_lines(executable.log()))?;
    let module = gpu.load(&executable)?;
    let kernel = choose_kernel(&module, args.kernel.as_deref())?;
    let name = printable(&kernel.metadata().name);
    let parameters: Vec<_> = kernel.metadata().explicit_arguments().collect();
    let values = value::parse_all(&parameters, &args.values, gpu.info().memory_bytes)
        .with_context(|| format!("cannot launch kernel {name:?}"))?;
    let wanted = Wanted::new(&args, &parameters, &values)?;

    let stream = gpu.stream()?;
    stream.set_timeout(args.timeout);
    let buffers = upload(&stream, &parameters, &values)?;
    let arguments: Vec<_> = values.iter().zip(&buffers).map(as_argument).collect();
    let mut grid = Grid::new(&*args.global).dynamic_lds(args.dynamic_lds);
    grid = args.local.as_deref().map_or(grid, |size| grid.local(size));
    grid = args.offset.as_deref().map_or(grid, |first| grid.offset(first));

    if args.dry_run {
        let launch = stream.prepare(&kernel, grid, &arguments)?;
        let mut out = std::io::stdout().lock();
        writeln!(out, "{name} on {}, not run", gpu.info())?;
        dry_run::show(&mut out, &kernel, &launch)?;
        return Ok(ExitCode::SUCCESS);
    }
    let start = Instant::now();
    // SAFETY: the user vouches for the kernel, and this process shares only its arguments with it.
    unsafe { stream.launch(&kernel, grid, &arguments) }?;
    stream.synchronize()?;
    writeln!(std::io::stderr(), "ran {name} on {} in {:.1?}", gpu.info(), start.elapsed())?;

    let mut results = values;
    for (value, buffer) in results.iter_mut().zip(&buffers) {
        if let (Value::Buffer(array), Some(buffer)) = (value, buffer) {
            stream.read(buffer, &mut array.bytes)?;
        }
    }
    wanted.deliver(&parameters, &results)?;
    Ok(ExitCode::SUCCESS)
}

/// A HIP library has a bundle for each source file, and only one of them can be loaded.
fn part_with_kernel(program: Program, target: &Target, name: &str) -> anyhow::Result<Program> {
    let Program::Binary(binary) = &program else { return Ok(program) };
    let library = Container::parse(binary.bytes()).ok().filter(|file| file.bundles.len() > 1);
    let Some(library) = library else { return Ok(program) };
    let file = binary.name();
    let Some(code) = library.select_kernel(target, name).with_context(|| file.to_owned())? else {
        bail!("{file} has no kernel {name:?} for {target}; `rocclr inspect` gives the full names");
    };
    Ok(Binary::new(file, code.into_owned())?.into())
}

fn choose_kernel(module: &Module, name: Option<&str>) -> anyhow::Result<Kernel> {
    if let Some(name) = name {
        return Ok(module.kernel(name)?);
    }
    match &module.kernels().collect::<Vec<_>>()[..] {
        [only] => Ok(only.clone()),
        [] => bail!("the program has no kernels"),
        all => {
            let names: Vec<_> =
                all.iter().map(|kernel| printable(&kernel.metadata().name)).collect();
            bail!("choose a kernel with --kernel: {}", names.join(", "))
        }
    }
}

fn upload(
    stream: &Stream,
    parameters: &[&Parameter<'_>],
    values: &[Value],
) -> anyhow::Result<Vec<Option<Buffer>>> {
    let upload = |(index, value): (usize, &Value)| {
        let Value::Buffer(array) = value else { return Ok(None) };
        let buffer = stream.upload(&array.bytes)?;
        buffer.set_label(format!("buffer `{}`", value::label(index, parameters[index])));
        Ok(Some(buffer))
    };
    values.iter().enumerate().map(upload).collect()
}

fn as_argument<'a>((value, buffer): (&'a Value, &'a Option<Buffer>)) -> Argument<'a> {
    match value {
        Value::Plain(bytes) => Argument::bytes(bytes),
        Value::Local(size) => Argument::Local(*size),
        Value::DeviceQueue => Argument::DeviceQueue,
        Value::Buffer(_) | Value::Null => {
            buffer.as_ref().map_or(Argument::pointer(0), Buffer::as_argument)
        }
    }
}

/// The buffers to show and to write, by index. Worked out first, so that a typo costs no run.
struct Wanted<'a> {
    printed: Vec<usize>,
    most_numbers: usize,
    written: Vec<(usize, &'a Path)>,
}

impl<'a> Wanted<'a> {
    fn new(
        args: &'a Args,
        parameters: &[&Parameter<'_>],
        values: &[Value],
    ) -> anyhow::Result<Self> {
        if args.print.is_empty() && args.out.is_empty() {
            let printed = (0..values.len()).filter(|&index| is_writable(parameters[index]));
            return Ok(Self { printed: printed.collect(), most_numbers: PREVIEW, written: vec![] });
        }
        let find = |name: &str| match value::find(parameters, name)? {
            index if matches!(values[index], Value::Buffer(_)) => Ok(index),
            _ => bail!("the argument {name:?} is not a buffer, so it has no result"),
        };
        let written = args.out.iter().map(|text| {
            let (name, path) = text.split_once('=').context("--out takes NAME=FILE")?;
            Ok((find(name)?, Path::new(path)))
        });
        Ok(Self {
            printed: args.print.iter().map(|name| find(name)).collect::<Result<_, _>>()?,
            most_numbers: usize::MAX,
            written: written.collect::<anyhow::Result<_>>()?,
        })
    }

    fn deliver(&self, parameters: &[&Parameter<'_>], results: &[Value]) -> anyhow::Result<()> {
        let mut files = Vec::new();
        for &(index, path) in &self.written {
            let Value::Buffer(array) = &results[index] else { continue };
            files.push(match path.extension() {
                Some(extension) if extension == "npy" => Staged::new(path, &npy::write(array)?)?,
                _ => Staged::new(path, &array.bytes)?,
            });
        }
        Staged::commit_all(files)?;

        let mut out = BufWriter::new(std::io::stdout().lock());
        for &index in &self.printed {
            let Value::Buffer(Array { element, bytes, .. }) = &results[index] else { continue };
            write!(out, "{} =", value::label(index, parameters[index]))?;
            for number in element.show(bytes).take(self.most_numbers) {
                write!(out, " {number}")?;
            }
            match bytes.len() / element.size() * element.lanes {
                all if all > self.most_numbers => writeln!(out, " ... ({all} numbers)")?,
                _ => writeln!(out)?,
            }
        }
        Ok(out.flush()?)
    }
}

fn is_writable(parameter: &Parameter<'_>) -> bool {
    !parameter.qualifiers.contains(Qualifiers::CONST)
        && parameter.address_space != Some(AddressSpace::Constant)
        && parameter.actual_access != Some(Access::ReadOnly)
}
