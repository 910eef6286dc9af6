//! Kernels: making them and asking about them.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use opencl_sys::*;
use rocclr::elfio::{self, Access, AddressSpace, KernelMetadata};
use rocclr::launch::Signature;

use crate::arguments::{Value, Values};
use crate::device::Device;
use crate::ffi::{
    Answer, Error, In, Kind, Object, Out, Result, Shared, ensure, fail, unknown_query,
};
use crate::program::{Origin, Program, Ready};

pub(crate) struct Kernel {
    pub code: Arc<Code>,
    pub values: Values,
}

/// What a kernel's clones share.
pub(crate) struct Code {
    /// `None` if the program was built only for offline devices.
    pub loaded: Option<rocclr::Kernel>,
    pub parameters: Vec<elfio::Argument<'static>>,
    /// Never empty.
    signatures: Vec<(Shared<Device>, Signature)>,
    _attached: Arc<()>,
    pub program: Shared<Program>,
}

impl Kind for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
    const NAME: &str = "a kernel";
}

impl Kernel {
    fn new(
        program: &Object<Program>,
        ready: &[Ready],
        attached: &Arc<()>,
        name: &str,
    ) -> Result<Shared<Self>> {
        if ready.iter().any(|(_, built)| built.kernel(name).is_some()) {
            let why = "the kernel differs between devices";
            ensure(is_alike(ready, name), CL_INVALID_KERNEL_DEFINITION, why)?;
        }
        let (mut loaded, mut signatures) = (None, Vec::new());
        for (device, built) in ready {
            let Some(metadata) = built.kernel(name) else { continue };
            let signature = if let Some(gpu) = &device.gpu {
                let module =
                    built.load(gpu).inspect_err(|error| _ = program.context.notify(error))?;
                loaded.insert(module.kernel(name)?).signature().clone()
            } else {
                Signature::new(metadata.clone(), &device.info.limits)
            };
            signatures.push((device.clone(), signature));
        }
        let Some((_, first)) = signatures.first() else {
            let known = ready[0].1.names().join(", ");
            let known = elfio::printable(&known);
            return fail(CL_INVALID_KERNEL_NAME, format_args!("{name:?} is not among: {known}"));
        };
        let parameters: Vec<_> = first.metadata().explicit_arguments().cloned().collect();
        let values = Values::new(vec![Value::Unset; parameters.len()]);
        let (_attached, program) = (attached.clone(), program.share());
        let code = Arc::new(Code { loaded, parameters, signatures, _attached, program });
        Ok(Object::new(Self { code, values }))
    }

    fn metadata(&self) -> &KernelMetadata<'static> {
        self.code.signatures[0].1.metadata()
    }

    #[inline]
    pub(crate) fn parameter(&self, index: cl_uint) -> Result<&elfio::Argument<'static>> {
        self.code.parameters.get(index as usize).ok_or_else(|| {
            let count = self.code.parameters.len();
            Error::new(CL_INVALID_ARG_INDEX, format_args!("{index} is not below {count}"))
        })
    }

    /// The device may be left out if there is only one.
    fn signature(&self, device: Option<&Object<Device>>) -> Result<&Signature> {
        let all = &self.code.signatures;
        let found =
            all.iter().find(|(own, _)| device.map_or(all.len() == 1, |given| own.is(given)));
        let missing = || Error::new(CL_INVALID_DEVICE, "it is not the kernel's device");
        found.map(|(_, signature)| signature).ok_or_else(missing)
    }
}

/// Whether a kernel has the same parameters for every device.
fn is_alike<'a>(ready: &'a [Ready], name: &str) -> bool {
    let types = |(_, built): &'a Ready| {
        let parameters = built.kernel(name)?.explicit_arguments();
        Some(parameters.map(|a| (a.kind, a.size, &a.type_name)).collect::<Vec<_>>())
    };
    ready.windows(2).all(|pair| types(&pair[0]) == types(&pair[1]))
}

pub(crate) fn clCreateKernel(
    program: &Object<Program>,
    name: In<c_char>,
) -> Result<Shared<Kernel>> {
    let (ready, attached) = program.executables()?;
    let Some(name) = name.text() else { return fail(CL_INVALID_VALUE, "the name is null") };
    Kernel::new(program, &ready, &attached, &name)
}

pub(crate) fn clCreateKernelsInProgram(
    program: &Object<Program>,
    room: cl_uint,
    list: Out<cl_kernel>,
    count: Out<cl_uint>,
) -> Result {
    let (ready, attached) = program.executables()?;
    let mut names = ready[0].1.names();
    names.retain(|name| is_alike(&ready, name));
    if !list.is_null() {
        ensure(names.len() <= room as usize, CL_INVALID_VALUE, "there is too little room")?;
        let kernels = names.iter().map(|name| Kernel::new(program, &ready, &attached, name));
        list.fill(kernels.collect::<Result<Vec<_>>>()?.into_iter().map(Object::into_handle));
    }
    count.set(names.len() as cl_uint);
    Ok(())
}

pub(crate) fn clCloneKernel(kernel: &Object<Kernel>) -> Result<Shared<Kernel>> {
    let values = Values::new(kernel.values.lock().clone());
    Ok(Object::new(Kernel { code: kernel.code.clone(), values }))
}

pub(crate) fn clGetKernelInfo(kernel: &Object<Kernel>, name: cl_kernel_info) -> Result<Answer> {
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => (*kernel.metadata().name).into(),
        CL_KERNEL_NUM_ARGS => (kernel.code.parameters.len() as cl_uint).into(),
        CL_KERNEL_REFERENCE_COUNT => kernel.references().into(),
        CL_KERNEL_CONTEXT => (&*kernel.code.program.context).into(),
        CL_KERNEL_PROGRAM => (&*kernel.code.program).into(),
        CL_KERNEL_ATTRIBUTES => match kernel.code.program.origin {
            Origin::Source(_) | Origin::Link => kernel.metadata().attributes().into(),
            Origin::Il { .. } | Origin::Binaries(_) => "".into(),
        },
        _ => return unknown_query(name),
    })
}

pub(crate) fn clGetKernelArgInfo(
    kernel: &Object<Kernel>,
    index: cl_uint,
    name: cl_kernel_arg_info,
) -> Result<Answer> {
    let parameter = kernel.parameter(index)?;
    let why = "the program was built without -cl-kernel-arg-info";
    ensure(kernel.code.program.describes_arguments(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE, why)?;
    let text = |text: &str| {
        let why = "the compiler left it out of the binary";
        ensure(!text.is_empty(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE, why).map(|()| text.into())
    };
    Ok(match name {
        CL_KERNEL_ARG_NAME => text(&parameter.name)?,
        CL_KERNEL_ARG_TYPE_NAME => text(&parameter.type_name)?,
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => match parameter.opencl_address_space() {
            AddressSpace::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            AddressSpace::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            AddressSpace::Private => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            AddressSpace::Global | AddressSpace::Generic | AddressSpace::Region => {
                CL_KERNEL_ARG_ADDRESS_GLOBAL
            }
        }
        .into(),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => match parameter.opencl_access() {
            Some(Access::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            Some(Access::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            Some(Access::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            None => CL_KERNEL_ARG_ACCESS_NONE,
        }
        .into(),
        CL_KERNEL_ARG_TYPE_QUALIFIER => u64::from(parameter.qualifiers.bits()).into(),
        _ => return unknown_query(name),
    })
}

pub(crate) fn clGetKernelWorkGroupInfo(
    kernel: &Object<Kernel>,
    device: Option<&Object<Device>>,
    name: cl_kernel_work_group_info,
) -> Result<Answer> {
    let info = kernel.signature(device)?.work_group_info();
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => (info.max_size as usize).into(),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            Answer::list(&info.required_size.unwrap_or_default().map(|size| size as usize))
        }
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => (info.wave_size as usize).into(),
        CL_KERNEL_PRIVATE_MEM_SIZE => u64::from(info.private_bytes).into(),
        CL_KERNEL_LOCAL_MEM_SIZE => {
            let add = |used: u64, (value, parameter): (&Value, &elfio::Argument)| {
                let &Value::Local(size) = value else { return used };
                let start =
                    used.checked_next_multiple_of(parameter.pointee_align.unwrap_or(1).into());
                start.unwrap_or(used).saturating_add(size as u64)
            };
            let values = kernel.values.lock();
            values.iter().zip(&kernel.code.parameters).fold(info.local_bytes.into(), add).into()
        }
        _ => return unknown_query(name),
    })
}

pub(crate) fn clGetKernelSubGroupInfo(
    kernel: &Object<Kernel>,
    device: Option<&Object<Device>>,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: In<c_void>,
) -> Result<Answer> {
    let info = kernel.signature(device)?.work_group_info();
    let (wave, limit) = (info.wave_size as usize, info.max_size as usize);
    let product = |most| {
        let (count, sizes) = (input_size / size_of::<usize>(), input.cast::<usize>());
        let is_valid = input_size.is_multiple_of(size_of::<usize>()) && (1..=most).contains(&count);
        match sizes.slice(if is_valid { count } else { 0 }).filter(|_| is_valid) {
            Some(sizes) => Ok(sizes.iter().copied().fold(1, usize::saturating_mul)),
            None => fail(CL_INVALID_VALUE, "the input is null or of the wrong size"),
        }
    };
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product(3)?.min(wave).into(),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => product(3)?.div_ceil(wave).into(),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let count = product(1)?;
            let sizes = info.required_size.map(|sizes| sizes.map(|size| size as usize));
            let sizes = sizes.unwrap_or([count.saturating_mul(wave), 1, 1]);
            let items: usize = sizes.iter().product();
            let fits = (1..=limit).contains(&items) && items.div_ceil(wave) == count;
            Answer::Dimensions(if fits { sizes } else { [0; 3] })
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => limit.div_ceil(wave).into(),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => 0usize.into(),
        _ => return unknown_query(name),
    })
}
