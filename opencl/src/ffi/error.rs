//! An error code with the reason for it.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl_sys::*;
use rocclr::RunError;
use rocclr::device::DeviceError;
use rocclr::image::ImageError;
use rocclr::launch::Refusal;

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// Boxed, so that success fits a register.
#[derive(Clone)]
pub(crate) struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    code: cl_int,
    why: String,
    is_fault: bool,
}

impl Error {
    #[cold]
    pub(crate) fn new(code: cl_int, why: impl Display) -> Self {
        Self(Box::new(Details { code, why: why.to_string(), is_fault: false }))
    }

    pub(crate) fn code(&self) -> cl_int {
        self.0.code
    }

    pub(crate) fn why(&self) -> &str {
        &self.0.why
    }

    /// Whether a kernel failed as it ran, rather than the call being refused.
    pub(crate) fn is_fault(&self) -> bool {
        self.0.is_fault
    }

    /// Runs `call`, and turns a panic into an error.
    #[inline(always)]
    pub(crate) fn catch<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(call))
            .unwrap_or_else(|_| fail(CL_OUT_OF_RESOURCES, "the driver panicked"))
    }
}

pub(crate) fn fail<T>(code: cl_int, why: impl Display) -> Result<T> {
    Err(Error::new(code, why))
}

/// `why` says what is wrong if `holds` is false.
#[inline(always)]
pub(crate) fn ensure(holds: bool, code: cl_int, why: &'static str) -> Result {
    if holds { Ok(()) } else { fail(code, why) }
}

pub(crate) fn unknown_query<T>(name: cl_uint) -> Result<T> {
    fail(CL_INVALID_VALUE, format_args!("{name:#x} is not a query that it answers"))
}

impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        let code = match &error {
            RunError::Launch(launch) => match launch.reason {
                Refusal::Dimensions(_) => CL_INVALID_WORK_DIMENSION,
                Refusal::GlobalSize(_) | Refusal::TooManyGroups { .. } => {
                    CL_INVALID_GLOBAL_WORK_SIZE
                }
                Refusal::OffsetOverflow { .. } => CL_INVALID_GLOBAL_OFFSET,
                Refusal::EmptyGroup(_)
                | Refusal::GroupTooLarge { .. }
                | Refusal::NotRequiredSize { .. }
                | Refusal::NotUniform { .. } => CL_INVALID_WORK_GROUP_SIZE,
                _ => CL_OUT_OF_RESOURCES,
            },
            RunError::Device(DeviceError::OutOfMemory(_)) => CL_MEM_OBJECT_ALLOCATION_FAILURE,
            RunError::Image(ImageError::Format(_)) => CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            RunError::Image(ImageError::Size { .. }) => CL_INVALID_IMAGE_SIZE,
            RunError::Image(ImageError::Misaligned(_)) => CL_INVALID_IMAGE_DESCRIPTOR,
            RunError::Image(ImageError::Unsupported(_)) => CL_INVALID_OPERATION,
            RunError::Load { .. } => CL_INVALID_PROGRAM_EXECUTABLE,
            RunError::Bounds(_) => CL_INVALID_VALUE,
            _ => CL_OUT_OF_RESOURCES,
        };
        let is_fault = code == CL_OUT_OF_RESOURCES && !matches!(error, RunError::Launch(_));
        Self(Box::new(Details { code, why: error.to_string(), is_fault }))
    }
}
