//! Samplers.

use opencl_sys::*;
use rocclr::image::{Addressing, SamplerState};

use crate::context::Context;
use crate::ffi::{Answer, In, Kind, Object, Result, Shared, ensure, fail, unknown_query};

pub(crate) struct Sampler {
    pub sampler: rocclr::Sampler,
    pub context: Shared<Context>,
    normalized: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: Vec<cl_sampler_properties>,
}

impl Kind for Sampler {
    const INVALID: cl_int = CL_INVALID_SAMPLER;
    const NAME: &str = "a sampler";
}

fn create(
    context: Shared<Context>,
    [normalized, addressing, filter]: [cl_uint; 3],
    properties: Vec<cl_sampler_properties>,
) -> Result<Shared<Sampler>> {
    ensure(normalized <= CL_TRUE, CL_INVALID_VALUE, "normalized_coords is not boolean")?;
    let normalized = normalized == CL_TRUE;
    let is_filter = matches!(filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR);
    ensure(is_filter, CL_INVALID_VALUE, "the filter mode is unknown")?;
    let state = SamplerState {
        normalized,
        linear: filter == CL_FILTER_LINEAR,
        addressing: match addressing {
            CL_ADDRESS_NONE => Addressing::None,
            CL_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
            CL_ADDRESS_CLAMP => Addressing::ClampToBorder,
            CL_ADDRESS_REPEAT => Addressing::Repeat,
            CL_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
            _ => return fail(CL_INVALID_VALUE, "the addressing mode is unknown"),
        },
    };
    let sampler = context.gpu()?.1.sampler(state)?;
    Ok(Object::new(Sampler { sampler, context, normalized, addressing, filter, properties }))
}

pub(crate) fn clCreateSampler(
    context: Shared<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Shared<Sampler>> {
    create(context, [normalized, addressing, filter], Vec::new())
}

pub(crate) fn clCreateSamplerWithProperties(
    context: Shared<Context>,
    properties: In<cl_sampler_properties>,
) -> Result<Shared<Sampler>> {
    let properties = properties.properties(CL_INVALID_VALUE)?;
    let (mut normalized, mut addressing, mut filter) =
        (CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
    for &[name, value] in properties.as_chunks().0 {
        match (name.try_into(), value.try_into()) {
            (Ok(CL_SAMPLER_NORMALIZED_COORDS), Ok(value)) => normalized = value,
            (Ok(CL_SAMPLER_ADDRESSING_MODE), Ok(value)) => addressing = value,
            (Ok(CL_SAMPLER_FILTER_MODE), Ok(value)) => filter = value,
            _ => return fail(CL_INVALID_VALUE, format_args!("{name:#x} cannot be {value:#x}")),
        }
    }
    create(context, [normalized, addressing, filter], properties.into())
}

pub(crate) fn clGetSamplerInfo(sampler: &Object<Sampler>, name: cl_sampler_info) -> Result<Answer> {
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => sampler.references().into(),
        CL_SAMPLER_CONTEXT => (&*sampler.context).into(),
        CL_SAMPLER_NORMALIZED_COORDS => sampler.normalized.into(),
        CL_SAMPLER_ADDRESSING_MODE => sampler.addressing.into(),
        CL_SAMPLER_FILTER_MODE => sampler.filter.into(),
        CL_SAMPLER_PROPERTIES => Answer::list(&sampler.properties),
        _ => return unknown_query(name),
    })
}
