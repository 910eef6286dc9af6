//! A code object, loaded by the runtime.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use rocclr_core::device::{DeviceError, LoadedCode};
use rocclr_core::elfio::{CodeObject, Target};

use crate::agent::Agent;
use crate::runtime::{Refusal, Runtime, attribute, call, log_failure};
use crate::sys::*;

/// The runtime reads these bytes for as long as the reader lives, and debuggers do too.
struct Reader {
    runtime: &'static Runtime,
    raw: hsa_code_object_reader_t,
    _bytes: Vec<u8>,
}

impl Drop for Reader {
    fn drop(&mut self) {
        // SAFETY: its executable is gone.
        log_failure(unsafe { call!(self.runtime, hsa_code_object_reader_destroy(self.raw)) });
    }
}

pub(crate) struct Executable {
    agent: Agent,
    raw: hsa_executable_t,
    /// It must outlive the executable.
    reader: Reader,
}

impl Executable {
    pub(crate) fn load(agent: Agent, target: &Target, bytes: &[u8]) -> Result<Self, DeviceError> {
        // The runtime's loader trusts the file, and its statuses give no reasons.
        CodeObject::parse(bytes)
            .and_then(|object| object.check_loadable(target))
            .map_err(|why| DeviceError::Load(why.to_string()))?;
        Self::load_checked(agent, bytes.to_vec()).map_err(|why| DeviceError::Load(why.to_string()))
    }

    fn load_checked(agent: Agent, bytes: Vec<u8>) -> Result<Self, Refusal> {
        let runtime = agent.runtime;
        let (start, size) = (bytes.as_ptr().cast(), bytes.len());
        let mut raw = Default::default();
        // SAFETY: the bytes stay where they are, owned by the reader.
        unsafe {
            call!(runtime, hsa_code_object_reader_create_from_memory(start, size, &mut raw))
        }?;
        let reader = Reader { runtime, raw, _bytes: bytes };

        let (rounding, mut raw) = (HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, Default::default());
        // SAFETY: options may be null.
        unsafe {
            call!(runtime, hsa_executable_create_alt(HSA_PROFILE_FULL, rounding, null(), &mut raw))
        }?;
        let executable = Self { agent, raw, reader };
        let reader = executable.reader.raw;
        // SAFETY: the handles are live, and options and the loaded object's handle may be null.
        unsafe {
            call!(
                runtime,
                hsa_executable_load_agent_code_object(raw, agent.raw, reader, null(), null_mut())
            )?;
            call!(runtime, hsa_executable_freeze(raw, null()))?;
        }
        Ok(executable)
    }
}

impl LoadedCode for Executable {
    fn symbol(&self, name: &str) -> Option<u64> {
        let (runtime, agent) = (self.agent.runtime, &self.agent.raw);
        let (name, mut symbol) = (CString::new(name).ok()?, Default::default());
        // SAFETY: the executable is live, and the name is a C string.
        unsafe {
            call!(
                runtime,
                hsa_executable_get_symbol_by_name(self.raw, name.as_ptr(), agent, &mut symbol)
            )
        }
        .ok()?;
        // SAFETY: the symbol is live, and `attribute` gives room for the value.
        let get = |name, value| unsafe {
            call!(runtime, hsa_executable_symbol_get_info(symbol, name, value))
        };
        let address = match attribute(|value| get(HSA_EXECUTABLE_SYMBOL_INFO_TYPE, value)).ok()? {
            HSA_SYMBOL_KIND_KERNEL => HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
            HSA_SYMBOL_KIND_VARIABLE => HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS,
            _ => return None,
        };
        attribute(|value| get(address, value)).ok()
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: the core holds the executable until none of its kernels is in flight.
        log_failure(unsafe { call!(self.agent.runtime, hsa_executable_destroy(self.raw)) });
    }
}
