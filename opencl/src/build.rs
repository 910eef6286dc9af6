//! Building, compiling and linking. Each has ended when its call returns, callback or not.

use std::ffi::{c_char, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use opencl_sys::*;
use rocclr::compiler::CompileError;
use rocclr::program::{self, BinaryType, BuildError, Executable, Linked, Source};

use crate::context::Context;
use crate::device::Device;
use crate::ffi::entry::create;
use crate::ffi::{Error, Host, In, Notify, Object, Out, Result, Shared, ensure, fail};
use crate::program::{Built, Origin, Product, Program};

/// The error codes of one of the three steps.
struct Codes {
    options: cl_int,
    missing: cl_int,
    failure: cl_int,
}

const BUILD: Codes = Codes {
    options: CL_INVALID_BUILD_OPTIONS,
    missing: CL_COMPILER_NOT_AVAILABLE,
    failure: CL_BUILD_PROGRAM_FAILURE,
};
const COMPILE: Codes =
    Codes { options: CL_INVALID_COMPILER_OPTIONS, failure: CL_COMPILE_PROGRAM_FAILURE, ..BUILD };
const LINK: Codes = Codes {
    options: CL_INVALID_LINKER_OPTIONS,
    missing: CL_LINKER_NOT_AVAILABLE,
    failure: CL_LINK_PROGRAM_FAILURE,
};

impl Codes {
    fn of(&self, error: &BuildError) -> cl_int {
        use BuildError::*;
        match error {
            Options(_) => self.options,
            Compiler(CompileError::Unavailable(_)) => self.missing,
            InvalidOperation(_) => CL_INVALID_OPERATION,
            InvalidBinary { .. } | WrongTarget { .. } | Incomplete { .. }
                if self.failure == BUILD.failure =>
            {
                CL_INVALID_BINARY
            }
            _ => self.failure,
        }
    }
}

/// A product with its log.
type Outcome = std::result::Result<(Product, String), BuildError>;

fn executable(executable: Executable) -> Outcome {
    let (name, log) = (executable.name().into(), executable.log().into());
    let built =
        Built::new(executable).map_err(|cause| BuildError::InvalidBinary { name, cause })?;
    Ok((Product::Executable(Arc::new(built)), log))
}

/// What the three calls have in common.
struct Request {
    options: String,
    notify: Option<Notify>,
    data: Host,
}

impl Request {
    fn new(options: In<c_char>, notify: Option<Notify>, data: Host) -> Result<Self> {
        data.check_has_callback(notify)?;
        Ok(Self { options: options.text().unwrap_or_default().into(), notify, data })
    }

    /// Runs `step` for each device, side by side, and records what comes of it.
    fn run(
        &self,
        program: &Object<Program>,
        devices: &[Shared<Device>],
        codes: &Codes,
        step: impl Fn(usize, &Device) -> Outcome + Sync,
    ) -> Result {
        let indices = devices.iter().map(|device| program.index_of(device));
        let indices = indices.collect::<Result<Vec<_>>>()?;
        let mut builds = program.builds.lock();
        let is_free = Arc::strong_count(&program.attached) == 1;
        ensure(is_free, CL_INVALID_OPERATION, "the program has kernels")?;
        let is_idle = indices.iter().all(|&index| builds[index].status != CL_BUILD_IN_PROGRESS);
        ensure(is_idle, CL_INVALID_OPERATION, "the program is being built")?;
        for &index in &indices {
            let build = &mut builds[index];
            (build.status, build.options) = (CL_BUILD_IN_PROGRESS, self.options.clone());
            build.product.take_if(|product| !matches!(product, Product::Given(_)));
        }
        drop(builds);

        let outcomes = in_parallel(indices.len(), |turn| {
            let refused = |error| Error::new(codes.of(&error), error.log());
            let outcome = Error::catch(|| step(indices[turn], &devices[turn]).map_err(refused));
            let build = &mut program.builds.lock()[indices[turn]];
            let (product, log) = outcome.inspect_err(|error| {
                (build.status, build.log) = (CL_BUILD_ERROR, error.why().into());
            })?;
            (build.status, build.log, build.product) = (CL_BUILD_SUCCESS, log, Some(product));
            Ok(())
        });
        // A link that could not begin leaves no program to tell of.
        let is_void = matches!(program.origin, Origin::Link)
            && outcomes.as_ref().is_err_and(|error| error.code() != LINK.failure);
        if let Some(notify) = self.notify.filter(|_| !is_void) {
            // SAFETY: the application asked for this call.
            unsafe { notify(program.handle(), self.data.pointer()) };
        }
        outcomes
    }
}

/// Runs every turn, whether or not some fail.
fn in_parallel(turns: usize, run: impl Fn(usize) -> Result + Sync) -> Result {
    let next = AtomicUsize::new(0);
    let work = || {
        let mine = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        mine.take_while(|&turn| turn < turns).map(&run).collect::<Vec<_>>()
    };
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let helpers = if turns > 1 { turns.min(cores()) - 1 } else { 0 };
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (0..helpers).map(|_| scope.spawn(work)).collect();
        let own = work();
        own.into_iter().chain(helpers.into_iter().flat_map(|h| h.join()).flatten()).collect()
    })
}

fn source(text: &[u8]) -> Source {
    Source::opencl("program.cl", text)
}

pub(crate) fn clBuildProgram(
    program: &Object<Program>,
    count: cl_uint,
    devices: In<cl_device_id>,
    options: In<c_char>,
    notify: Option<Notify>,
    data: Host,
) -> Result {
    let devices = Context::choose(&program.devices, count, devices)?;
    let request = Request::new(options, notify, data)?;
    let inputs: Vec<program::Program> = match &program.origin {
        Origin::Source(text) => vec![source(text).into(); program.devices.len()],
        Origin::Il { specialized, .. } => {
            vec![specialized.lock().clone().into(); program.devices.len()]
        }
        Origin::Binaries(binaries) => binaries.iter().map(Into::into).collect(),
        Origin::Link => return fail(CL_INVALID_OPERATION, "the program was made by linking"),
    };
    // A null pointer, unlike an empty string, stands for the options that made a binary.
    let is_as_before = options.is_null();
    request.run(program, &devices, &BUILD, |index, device| {
        let stored = match &inputs[index] {
            program::Program::Binary(binary) if is_as_before => binary.options(),
            _ => None,
        };
        let options = stored.map_or_else(|| request.options.clone(), ToString::to_string);
        executable(device.toolchain().build(&inputs[index], &device.info.target, options)?)
    })
}

fn with_headers(
    mut source: Source,
    context: &Object<Context>,
    count: cl_uint,
    headers: In<cl_program>,
    names: In<In<c_char>>,
) -> Result<Source> {
    let headers = headers.objects::<Program>(count, CL_INVALID_VALUE)?;
    for (name, header) in names.list(count, CL_INVALID_VALUE)?.iter().zip(headers) {
        context.check_same(&header.context)?;
        source = match (name.text(), &header.origin) {
            (Some(name), Origin::Source(text)) => source.with_header(name, text),
            (None, _) => return fail(CL_INVALID_VALUE, "a header's name is null"),
            _ => return fail(CL_INVALID_OPERATION, "a header has no source"),
        };
    }
    Ok(source)
}

pub(crate) fn clCompileProgram(
    program: &Object<Program>,
    count: cl_uint,
    devices: In<cl_device_id>,
    options: In<c_char>,
    header_count: cl_uint,
    headers: In<cl_program>,
    names: Out<*const c_char>,
    notify: Option<Notify>,
    data: Host,
) -> Result {
    let devices = Context::choose(&program.devices, count, devices)?;
    let request = Request::new(options, notify, data)?;
    let input: program::Program = match &program.origin {
        Origin::Source(text) => {
            let names = names.pointers();
            with_headers(source(text), &program.context, header_count, headers, names)?.into()
        }
        Origin::Il { specialized, .. } => specialized.lock().clone().into(),
        _ => return fail(CL_INVALID_OPERATION, "the program has neither source nor IL"),
    };
    request.run(program, &devices, &COMPILE, |_, device| {
        let object = device.toolchain().compile(&input, &device.info.target, &*request.options)?;
        let log = object.log().into();
        Ok((Product::Object(object), log))
    })
}

/// What a program gives to a link for `device`.
fn link_input(program: &Program, device: &Object<Device>) -> Result<Option<program::Program>> {
    let Ok(index) = program.index_of(device) else { return Ok(None) };
    let build = &program.builds.lock()[index];
    ensure(build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "an input is being built")?;
    Ok(match &build.product {
        Some(Product::Object(object)) => Some(object.into()),
        Some(Product::Library(library)) => Some(library.into()),
        Some(Product::Given(binary)) if binary.binary_type() != BinaryType::Executable => {
            Some(binary.into())
        }
        _ => None,
    })
}

/// A link that fails still makes a program, for its log. `failed` is given its error code.
fn clLinkProgram(
    context: Shared<Context>,
    count: cl_uint,
    devices: In<cl_device_id>,
    options: In<c_char>,
    input_count: cl_uint,
    inputs: In<cl_program>,
    notify: Option<Notify>,
    data: Host,
    failed: Out<cl_int>,
) -> Result<Shared<Program>> {
    let devices = Context::choose(&context.devices, count, devices)?;
    let request = Request::new(options, notify, data)?;
    let programs = inputs.some_objects::<Program>(input_count)?;
    programs.iter().try_for_each(|program| context.check_same(&program.context))?;
    let (mut linked, mut inputs) = (Vec::new(), Vec::new());
    for device in &devices {
        let found = programs.iter().filter_map(|program| link_input(program, device).transpose());
        let found = found.collect::<Result<Vec<_>>>()?;
        let why = "for a device, some of the inputs are compiled objects or libraries and some not";
        ensure([0, programs.len()].contains(&found.len()), CL_INVALID_OPERATION, why)?;
        linked.extend((!found.is_empty()).then(|| device.clone()));
        inputs.push(found);
    }
    ensure(!linked.is_empty(), CL_INVALID_OPERATION, "no input is a compiled object or a library")?;

    let program = Program::new(context, devices, Origin::Link);
    let outcome = request.run(&program, &linked, &LINK, |index, device| {
        match device.toolchain().link(&inputs[index], &device.info.target, &*request.options)? {
            Linked::Executable(code) => executable(code),
            Linked::Library(library) => {
                Ok((Product::Library(library.clone()), library.log().into()))
            }
        }
    });
    match outcome {
        Err(error) if error.code() == LINK.failure => {
            failed.set(crate::ffi::entry::explain("clLinkProgram", error));
        }
        outcome => outcome?,
    }
    Ok(program)
}

/// The only call that can return both an object and an error.
pub(crate) unsafe extern "C" fn link_entry(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const cl_program,
    notify: Option<Notify>,
    data: *mut c_void,
    code: *mut cl_int,
) -> cl_program {
    let (mut failed, mut refused) = (CL_SUCCESS, CL_SUCCESS);
    let link = const { create(clLinkProgram).unwrap() };
    // SAFETY: the arguments are the application's, and `code` is null or has room.
    unsafe {
        let program = link(
            context,
            count,
            devices,
            options,
            input_count,
            inputs,
            notify,
            data,
            &mut failed,
            &mut refused,
        );
        if let Some(code) = code.as_mut() {
            *code = failed.min(refused);
        }
        program
    }
}
