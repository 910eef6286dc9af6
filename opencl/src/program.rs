//! Programs: making them and asking about them.

use std::collections::HashMap;
use std::ffi::{c_char, c_void};
use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;
use rocclr::elfio::{KernelKind, KernelMetadata};
use rocclr::program::{Binary, BinaryType, Executable, Library, Plan};
use rocclr::spirv::{self, SpecializeError};
use rocclr::{Gpu, Module};

use crate::context::Context;
use crate::device::Device;
use crate::ffi::{
    Answer, Error, In, Kind, Object, Out, Result, Shared, ensure, fail, unknown_query,
};

pub(crate) struct Program {
    pub context: Shared<Context>,
    pub devices: Vec<Shared<Device>>,
    pub origin: Origin,
    /// One for each device.
    pub builds: Mutex<Vec<Build>>,
    /// Each kernel holds a clone.
    pub attached: Arc<()>,
}

pub(crate) enum Origin {
    Source(Vec<u8>),
    Il {
        given: Binary,
        specialized: Mutex<Binary>,
    },
    /// One for each device.
    Binaries(Vec<Binary>),
    Link,
}

/// What the last build, compile or link left for one device.
#[derive(Clone)]
pub(crate) struct Build {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub product: Option<Product>,
}

#[derive(Clone)]
pub(crate) enum Product {
    Given(Binary),
    Object(rocclr::program::Object),
    Library(Library),
    Executable(Arc<Built>),
}

/// An executable with its kernels.
pub(crate) struct Built {
    pub executable: Executable,
    /// Those that the application may launch, as indices into the metadata.
    kernels: Vec<usize>,
    by_name: HashMap<String, usize>,
    /// Loaded once, so that all of the program's kernels share its variables.
    module: Mutex<Option<Module>>,
}

impl Kind for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
    const NAME: &str = "a program";
}

impl Built {
    pub(crate) fn new(executable: Executable) -> rocclr::elfio::Result<Self> {
        let all = executable.metadata()?.kernels.iter().enumerate();
        let named = all.filter(|(_, k)| k.kind == KernelKind::Normal && k.runtime_handle.is_none());
        let kernels = named.clone().map(|(index, _)| index).collect();
        let by_name = named.map(|(index, kernel)| (kernel.name.to_string(), index)).collect();
        Ok(Self { executable, kernels, by_name, module: Mutex::default() })
    }

    fn at(&self, index: usize) -> Option<&KernelMetadata<'static>> {
        self.executable.metadata().ok()?.kernels.get(index)
    }

    pub(crate) fn kernel(&self, name: &str) -> Option<&KernelMetadata<'static>> {
        self.at(*self.by_name.get(name)?)
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.kernels.iter().filter_map(|&index| Some(&*self.at(index)?.name)).collect()
    }

    pub(crate) fn load(&self, gpu: &Gpu) -> Result<Module> {
        match &mut *self.module.lock() {
            Some(module) => Ok(module.clone()),
            empty => Ok(empty.insert(gpu.load(&self.executable)?).clone()),
        }
    }
}

impl Product {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Given(binary) => binary.bytes(),
            Self::Object(object) => object.bytes(),
            Self::Library(library) => library.bytes(),
            Self::Executable(built) => built.executable.bytes(),
        }
    }

    pub(crate) fn binary_type(&self) -> BinaryType {
        match self {
            Self::Given(binary) => binary.binary_type(),
            Self::Object(_) => BinaryType::Object,
            Self::Library(_) => BinaryType::Library,
            Self::Executable(_) => BinaryType::Executable,
        }
    }
}

impl Program {
    pub(crate) fn new(
        context: Shared<Context>,
        devices: Vec<Shared<Device>>,
        origin: Origin,
    ) -> Shared<Self> {
        let build = |index: usize| Build {
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            product: match &origin {
                Origin::Binaries(binaries) => Some(Product::Given(binaries[index].clone())),
                _ => None,
            },
        };
        let builds = Mutex::new((0..devices.len()).map(build).collect());
        Object::new(Self { context, devices, origin, builds, attached: Arc::default() })
    }

    /// The place of a device in the lists.
    pub(crate) fn index_of(&self, device: &Object<Device>) -> Result<usize> {
        let index = self.devices.iter().position(|own| own.is(device));
        index.ok_or_else(|| Error::new(CL_INVALID_DEVICE, "the program is not for this device"))
    }

    /// Whether `clGetKernelArgInfo` may answer. Source has to ask for that.
    pub(crate) fn describes_arguments(&self) -> bool {
        let asks =
            |build: &Build| build.options.split_whitespace().any(|o| o == "-cl-kernel-arg-info");
        !matches!(self.origin, Origin::Source(_)) || self.builds.lock().iter().any(asks)
    }

    /// The devices that have an executable, of which there is at least one, and a token that keeps
    /// the program from being built again.
    pub(crate) fn executables(&self) -> Result<(Vec<Ready>, Arc<()>)> {
        let mut builds = self.builds.lock();
        let mut ready = Vec::new();
        for (device, build) in self.devices.iter().zip(&mut *builds) {
            // Machine code needs no build.
            if let (CL_BUILD_NONE, Some(Product::Given(binary))) = (build.status, &build.product)
                && let Ok(executable) = Executable::from_binary(binary, &device.info.target)
                && let Ok(built) = Built::new(executable)
            {
                build.product = Some(Product::Executable(Arc::new(built)));
            }
            if let Some(Product::Executable(built)) = &build.product {
                ready.push((device.clone(), built.clone()));
            }
        }
        ensure(!ready.is_empty(), CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built")?;
        Ok((ready, self.attached.clone()))
    }
}

pub(crate) type Ready = (Shared<Device>, Arc<Built>);

pub(crate) fn clCreateProgramWithSource(
    context: Shared<Context>,
    count: cl_uint,
    strings: Out<*const c_char>,
    lengths: In<usize>,
) -> Result<Shared<Program>> {
    let mut source = Vec::new();
    for (index, string) in strings.pointers().filled(count)?.iter().enumerate() {
        let bytes = string.cast();
        let part = match lengths.slice(count as usize).map_or(0, |lengths| lengths[index]) {
            0 => string.c_str().map(|text| text.to_bytes()),
            len => bytes.slice(len),
        };
        let Some(part) = part else { return fail(CL_INVALID_VALUE, "a string is null") };
        // A length from `sizeof` counts the terminator.
        source.extend_from_slice(part.strip_suffix(&[0]).unwrap_or(part));
    }
    let devices = context.devices.clone();
    Ok(Program::new(context, devices, Origin::Source(source)))
}

pub(crate) fn clCreateProgramWithIL(
    context: Shared<Context>,
    il: In<c_void>,
    size: usize,
) -> Result<Shared<Program>> {
    let bytes = il.cast::<u8>().slice(size).unwrap_or_default().to_vec();
    let binary = Binary::new("the IL", bytes).or_else(|why| fail(CL_INVALID_VALUE, why))?;
    let is_il = binary.binary_type() == BinaryType::Intermediate;
    ensure(is_il, CL_INVALID_VALUE, "it is not in an intermediate language")?;
    let devices = context.devices.clone();
    Ok(Program::new(
        context,
        devices,
        Origin::Il { specialized: binary.clone().into(), given: binary },
    ))
}

pub(crate) fn clSetProgramSpecializationConstant(
    program: &Object<Program>,
    id: cl_uint,
    size: usize,
    value: In<c_void>,
) -> Result {
    let Origin::Il { specialized, .. } = &program.origin else {
        return fail(CL_INVALID_PROGRAM, "the program was not made from an IL");
    };
    let (mut binary, value) = (specialized.lock(), value.cast());
    let changed = spirv::specialize(binary.bytes(), id, value.slice(size).unwrap_or_default());
    let changed = changed.or_else(|why| match why {
        SpecializeError::Invalid(_) => fail(CL_INVALID_PROGRAM, why),
        SpecializeError::UnknownId(_) => fail(CL_INVALID_SPEC_ID, why),
        SpecializeError::WrongSize { .. } => fail(CL_INVALID_VALUE, why),
    })?;
    *binary = Binary::new(binary.name(), changed).or_else(|why| fail(CL_INVALID_PROGRAM, why))?;
    Ok(())
}

pub(crate) fn clCreateProgramWithBinary(
    context: Shared<Context>,
    count: cl_uint,
    devices: In<cl_device_id>,
    sizes: In<usize>,
    binaries: Out<*const u8>,
    statuses: Out<cl_int>,
) -> Result<Shared<Program>> {
    let devices = devices.some_objects::<Device>(count)?;
    devices.iter().try_for_each(|device| context.check_device(device))?;
    let read = |(device, (binary, &size)): (&&Object<Device>, (&In<u8>, &usize))| {
        let bytes = binary.slice(size).unwrap_or_default();
        ensure(!bytes.is_empty(), CL_INVALID_VALUE, "a binary is null or empty")?;
        let checked = Binary::new("the binary", bytes.to_vec()).and_then(|binary| {
            let options = binary.options().cloned().unwrap_or_default();
            Plan::new(&binary, &device.info.target, &options).map(|_| binary)
        });
        checked.or_else(|why| fail(CL_INVALID_BINARY, why))
    };
    let binaries = binaries.pointers();
    let given = binaries.filled(count)?.iter().zip(sizes.filled(count)?);
    let read: Vec<Result<Binary>> = devices.iter().zip(given).map(read).collect();
    statuses
        .fill(read.iter().map(|binary| binary.as_ref().map_or_else(Error::code, |_| CL_SUCCESS)));
    let origin = Origin::Binaries(read.into_iter().collect::<Result<_>>()?);
    Ok(Program::new(context, devices.into_iter().map(Object::share).collect(), origin))
}

pub(crate) fn clCreateProgramWithBuiltInKernels(
    context: &Object<Context>,
    count: cl_uint,
    devices: In<cl_device_id>,
    _: In<c_char>,
) -> Result<Shared<Program>> {
    Context::choose(&context.devices, count, devices)?;
    fail(CL_INVALID_VALUE, "there are no built-in kernels")
}

pub(crate) fn clGetProgramInfo(program: &Object<Program>, name: cl_program_info) -> Result<Answer> {
    let products =
        || program.builds.lock().iter().map(|build| build.product.clone()).collect::<Vec<_>>();
    let bytes = |product: &Option<Product>| {
        product.as_ref().map(Product::bytes).unwrap_or_default().to_vec()
    };
    let first = || program.executables().map(|(ready, _)| ready[0].1.clone());
    let has = |kind| {
        let built = first()?;
        let kernels = built.executable.metadata().map(|all| &all.kernels[..]).unwrap_or_default();
        Ok(kernels.iter().any(|kernel| kernel.kind == kind).into())
    };
    Ok(match (name, &program.origin) {
        (CL_PROGRAM_REFERENCE_COUNT, _) => program.references().into(),
        (CL_PROGRAM_CONTEXT, _) => (&*program.context).into(),
        (CL_PROGRAM_NUM_DEVICES, _) => (program.devices.len() as cl_uint).into(),
        (CL_PROGRAM_DEVICES, _) => Answer::handles(program.devices.iter().map(|device| &**device)),
        (CL_PROGRAM_SOURCE, Origin::Source(source)) => {
            Answer::text(source.split(|&byte| byte == 0).collect::<Vec<_>>().concat())
        }
        (CL_PROGRAM_SOURCE, _) => "".into(),
        (CL_PROGRAM_IL, Origin::Il { given, .. }) => Answer::list(given.bytes()),
        (CL_PROGRAM_IL, _) => Answer::EMPTY,
        (CL_PROGRAM_BINARY_SIZES, _) => {
            let size = |product: &Option<Product>| product.as_ref().map_or(0, |p| p.bytes().len());
            Answer::list(&products().iter().map(size).collect::<Vec<_>>())
        }
        (CL_PROGRAM_BINARIES, _) => Answer::Scattered(products().iter().map(bytes).collect()),
        (CL_PROGRAM_NUM_KERNELS, _) => first()?.kernels.len().into(),
        (CL_PROGRAM_KERNEL_NAMES, _) => first()?.names().join(";").into(),
        (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, _) => return has(KernelKind::Init),
        (CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => return has(KernelKind::Fini),
        _ => return unknown_query(name),
    })
}

pub(crate) fn clGetProgramBuildInfo(
    program: &Object<Program>,
    device: &Object<Device>,
    name: cl_program_build_info,
) -> Result<Answer> {
    let build = &program.builds.lock()[program.index_of(device)?];
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => build.status.into(),
        CL_PROGRAM_BUILD_OPTIONS => Answer::text(&build.options),
        CL_PROGRAM_BUILD_LOG => Answer::text(&build.log),
        CL_PROGRAM_BINARY_TYPE => match build.product.as_ref().map(Product::binary_type) {
            None | Some(BinaryType::None) => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(BinaryType::Intermediate) => CL_PROGRAM_BINARY_TYPE_INTERMEDIATE,
            Some(BinaryType::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(BinaryType::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(BinaryType::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }
        .into(),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => match &build.product {
            Some(Product::Executable(built)) => {
                let size = built.executable.global_variable_bytes();
                size.or_else(|why| fail(CL_INVALID_PROGRAM, why))? as usize
            }
            _ => 0,
        }
        .into(),
        _ => return unknown_query(name),
    })
}
