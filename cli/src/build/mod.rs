//! `rocclr build`, `compile` and `link`: many files and targets at once.

mod batch;
mod depfile;
mod outputs;

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use rocclr::elfio::Target;
use rocclr::options::Unparsed;
use rocclr::program::{BuildError, Linked, Program, Report, Source, SourceLanguage, Toolchain};

use outputs::Output;

#[derive(clap::Args)]
struct Common {
    /// Input files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Target IDs, such as gfx1100,gfx90a:xnack-
    #[arg(short, long = "target", value_name = "TARGET", required = true, value_delimiter = ',')]
    targets: Vec<Target>,
    /// OpenCL's option string, or for HIP clang's; `rocclr options` lists OpenCL's
    #[arg(long, value_name = "STR", allow_hyphen_values = true, conflicts_with = "arguments")]
    options: Option<String>,
    /// The output file; with several outputs, a folder
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// How many builds to run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Put all targets' code in one fat binary
    #[arg(long)]
    bundle: bool,
    /// Compress the fat binary
    #[arg(long, requires = "bundle")]
    compress: bool,
    /// Write the files that each output depends on, for make or ninja
    #[arg(long, value_name = "PATH")]
    depfile: Option<PathBuf>,
    /// Write the outputs that succeed even if others fail
    #[arg(short, long)]
    keep_going: bool,
    /// Use waves of 64 lanes on gfx10 and later
    #[arg(long)]
    wave64: bool,
    /// The code object version, where the options name none
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(4..=6))]
    code_object_version: Option<u8>,
    /// The options as a list, in place of --options
    #[arg(last = true, value_name = "OPTION")]
    arguments: Vec<String>,
}

#[derive(clap::Args)]
struct Sources {
    /// The sources' language, in place of going by their extensions
    #[arg(short = 'x', long, value_enum)]
    language: Option<Language>,
    /// Let sources include the file PATH as NAME
    #[arg(long = "header", value_name = "NAME=PATH")]
    headers: Vec<String>,
    /// Instantiate a HIP expression such as 'scale<float>' and print its symbol
    #[arg(long = "name-expression", value_name = "EXPR")]
    name_expressions: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Opencl,
    Hip,
    Asm,
}

/// Builds sources, or binaries of any stage, to code objects
#[derive(clap::Args)]
pub(crate) struct Build {
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    sources: Sources,
}

/// Compiles sources to objects for `rocclr link`
#[derive(clap::Args)]
pub(crate) struct Compile {
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    sources: Sources,
    /// Write bare LLVM bitcode, which records no options
    #[arg(long)]
    bitcode: bool,
}

/// Links objects and libraries to a code object, or with --options=-create-library to a library
#[derive(clap::Args)]
pub(crate) struct Link {
    #[command(flatten)]
    common: Common,
}

/// What one step made for one target.
struct Made {
    bytes: Vec<u8>,
    report: Report,
    extension: &'static str,
}

impl Made {
    fn new(bytes: &[u8], report: &Report, extension: &'static str) -> Self {
        Self { bytes: bytes.into(), report: report.clone(), extension }
    }
}

/// Programs that go into one output, and the files that they were read from.
struct Unit {
    programs: Vec<Program>,
    files: Vec<PathBuf>,
}

pub(crate) fn build(Build { common, sources }: Build) -> anyhow::Result<ExitCode> {
    common.run(&sources.units(&common.files)?, |toolchain, programs, target, options| {
        let executable = toolchain.build(&programs[0], target, options)?;
        let mut made = Made::new(executable.bytes(), executable.report(), "co");
        if executable.metadata().is_ok_and(|metadata| metadata.kernels.is_empty()) {
            made.report.log += &format!("warning: {} has no kernels\n", executable.name());
        }
        Ok(made)
    })
}

pub(crate) fn compile(Compile { common, sources, bitcode }: Compile) -> anyhow::Result<ExitCode> {
    common.run(&sources.units(&common.files)?, |toolchain, programs, target, options| {
        let object = toolchain.compile(&programs[0], target, options)?;
        match (bitcode, object.bitcode()) {
            (false, _) => Ok(Made::new(object.bytes(), object.report(), "o")),
            (true, Some(bitcode)) => Ok(Made::new(bitcode, object.report(), "bc")),
            (true, None) => Err(BuildError::InvalidOperation("assembly has no bitcode".into())),
        }
    })
}

pub(crate) fn link(Link { common }: Link) -> anyhow::Result<ExitCode> {
    let programs = common.files.iter().map(Program::from_file).collect::<Result<_, _>>()?;
    let unit = Unit { programs, files: common.files.clone() };
    common.run(&[unit], |toolchain, programs, target, options| {
        let linked = toolchain.link(programs, target, options)?;
        let extension = if matches!(linked, Linked::Library(_)) { "lib" } else { "co" };
        Ok(Made::new(linked.bytes(), linked.report(), extension))
    })
}

impl Sources {
    fn units(&self, files: &[PathBuf]) -> anyhow::Result<Vec<Unit>> {
        let mut headers = Vec::new();
        for header in &self.headers {
            let (name, path) = header
                .split_once('=')
                .with_context(|| format!("--header {header}: write NAME=PATH"))?;
            headers.push((name, PathBuf::from(path), Source::from_file(path)?));
        }
        let unit = |file: &PathBuf| {
            let mut program = match self.language {
                None => Program::from_file(file)?,
                Some(language) => Source::from_file(file)?.with_language(language.into()).into(),
            };
            match program {
                Program::Source(mut source) => {
                    for (name, _, header) in &headers {
                        source = source.with_header(*name, header.text());
                    }
                    program = self
                        .name_expressions
                        .iter()
                        .fold(source, Source::with_name_expression)
                        .into();
                }
                _ if self.name_expressions.is_empty() => {}
                _ => bail!("{}: only HIP source has name expressions", file.display()),
            }
            let files = [file].into_iter().chain(headers.iter().map(|(_, path, _)| path));
            Ok(Unit { programs: vec![program], files: files.cloned().collect() })
        };
        files.iter().map(unit).collect()
    }
}

impl From<Language> for SourceLanguage {
    fn from(language: Language) -> Self {
        match language {
            Language::Opencl => Self::OpenCl,
            Language::Hip => Self::Hip,
            Language::Asm => Self::Assembly,
        }
    }
}

impl Common {
    fn run(
        &self,
        units: &[Unit],
        step: impl Fn(&Toolchain, &[Program], &Target, Unparsed) -> Result<Made, BuildError> + Sync,
    ) -> anyhow::Result<ExitCode> {
        let toolchain = rocclr::toolchain().with_settings(|settings| {
            settings.wave64 |= self.wave64;
            settings.code_object_version = self.code_object_version;
        });
        let options =
            self.options.clone().map_or(Unparsed::List(self.arguments.clone()), Unparsed::Text);
        let outputs = Output::plan(self, units)?;
        let tasks: Vec<_> = units
            .iter()
            .flat_map(|unit| self.targets.iter().map(move |target| (unit, target)))
            .collect();
        let results = batch::run(&tasks, self.jobs, |unit, target| {
            step(&toolchain, &unit.programs, target, options.clone())
        });

        let failures = results.iter().filter(|made| made.is_none()).count();
        if failures == 0 || self.keep_going {
            outputs::write(self, &outputs, &results)?;
        }
        match (failures, tasks.len()) {
            (0, _) => Ok(ExitCode::SUCCESS),
            (_, 1) => Ok(ExitCode::FAILURE),
            (_, total) if self.keep_going => bail!("{failures} of {total} builds failed"),
            (_, total) => bail!("{failures} of {total} builds failed, so nothing was written"),
        }
    }
}
