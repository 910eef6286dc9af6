//! Code object readers, executables and their symbols.

use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::hash::{DefaultHasher, Hasher};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rocclr_backend_rocr::sys::*;
use rocclr_core::device::{Device, LoadedCode};
use rocclr_core::elfio::{CodeObject, SymbolKind};

use crate::agent::gpu;
use crate::{OK, Table, answer};

/// It borrows the client's bytes, and notices if they are changed or reused.
struct Reader {
    bytes: &'static [u8],
    hash: u64,
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

struct Symbol {
    kind: hsa_symbol_kind_t,
    address: u64,
}

struct Loaded {
    agent: hsa_agent_t,
    symbols: HashMap<String, u64>,
    kernel_objects: Vec<u64>,
    _reader: Arc<Reader>,
    _code: Box<dyn LoadedCode>,
}

impl Drop for Loaded {
    fn drop(&mut self) {
        self.symbols.values().for_each(|&handle| _ = SYMBOLS.destroy(handle));
    }
}

#[derive(Default)]
pub(crate) struct Executable {
    loaded: OnceLock<Loaded>,
    frozen: AtomicBool,
}

static READERS: Table<Reader> = Table::new("code object reader");
static EXECUTABLES: Table<Executable> = Table::new("loaded executable");
static SYMBOLS: Table<Symbol> = Table::new("symbol");

/// The frozen executable that has this kernel for this agent.
pub(crate) fn with_kernel(agent: hsa_agent_t, kernel_object: u64) -> Option<Arc<Executable>> {
    let has_kernel = |loaded: &Loaded| {
        loaded.agent.handle == agent.handle && loaded.kernel_objects.contains(&kernel_object)
    };
    let executables = EXECUTABLES.objects.lock();
    let mut frozen = executables.values().filter(|executable| executable.frozen.load(Relaxed));
    frozen.find(|executable| executable.loaded.get().is_some_and(has_kernel)).cloned()
}

fn load(agent: hsa_agent_t, reader: Arc<Reader>) -> Result<Loaded, hsa_status_t> {
    let invalid = HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    let object = CodeObject::parse(reader.bytes).or(Err(invalid))?;
    object.check_target(&gpu(agent).target()).or(Err(HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS))?;
    let code = gpu(agent).device.load(reader.bytes).or(Err(invalid))?;
    let (mut symbols, mut kernel_objects) = (HashMap::new(), Vec::new());
    for symbol in object.dynamic_symbols().or(Err(invalid))? {
        let Some(address) = code.symbol(symbol.name) else { continue };
        let kind = match symbol.kind {
            SymbolKind::Kernel => HSA_SYMBOL_KIND_KERNEL,
            SymbolKind::Variable => HSA_SYMBOL_KIND_VARIABLE,
            SymbolKind::Function | SymbolKind::Other => continue,
        };
        kernel_objects.extend(Some(address).filter(|_| kind == HSA_SYMBOL_KIND_KERNEL));
        symbols.insert(symbol.name.to_owned(), SYMBOLS.add(Symbol { kind, address }));
    }
    Ok(Loaded { agent, symbols, kernel_objects, _reader: reader, _code: code })
}

exports! {
    fn hsa_code_object_reader_create_from_memory(
        start: *const c_void, size: usize, result: *mut hsa_code_object_reader_t
    ) -> hsa_status_t {
        let bytes = std::slice::from_raw_parts(start.cast(), size);
        (*result).handle = READERS.add(Reader { bytes, hash: hash(bytes) });
        OK
    }

    fn hsa_code_object_reader_destroy(reader: hsa_code_object_reader_t) -> hsa_status_t {
        let Reader { bytes, hash: original } = *READERS.get(reader.handle);
        require!(hash(bytes) == original, "a reader's bytes must outlive it");
        READERS.destroy(reader.handle)
    }

    fn hsa_executable_create_alt(
        _profile: hsa_profile_t, rounding: hsa_default_float_rounding_mode_t, _options: *const c_char, result: *mut hsa_executable_t
    ) -> hsa_status_t {
        require!(rounding != HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, "an executable must name its rounding mode");
        (*result).handle = EXECUTABLES.add(Executable::default());
        OK
    }

    fn hsa_executable_load_agent_code_object(
        executable: hsa_executable_t,
        agent: hsa_agent_t,
        reader: hsa_code_object_reader_t,
        _options: *const c_char,
        _loaded: *mut hsa_loaded_code_object_t,
    ) -> hsa_status_t {
        let executable = EXECUTABLES.get(executable.handle);
        if executable.frozen.load(Relaxed) {
            return HSA_STATUS_ERROR_FROZEN_EXECUTABLE;
        }
        let set = |loaded| executable.loaded.set(loaded).or(Err(HSA_STATUS_ERROR_OUT_OF_RESOURCES));
        load(agent, READERS.get(reader.handle)).and_then(set).err().unwrap_or(OK)
    }

    fn hsa_executable_freeze(executable: hsa_executable_t, _options: *const c_char) -> hsa_status_t {
        let was_frozen = EXECUTABLES.get(executable.handle).frozen.swap(true, Relaxed);
        if was_frozen { HSA_STATUS_ERROR_FROZEN_EXECUTABLE } else { OK }
    }

    fn hsa_executable_destroy(executable: hsa_executable_t) -> hsa_status_t {
        EXECUTABLES.destroy(executable.handle)
    }

    fn hsa_executable_get_symbol_by_name(
        executable: hsa_executable_t, name: *const c_char, agent: *const hsa_agent_t, result: *mut hsa_executable_symbol_t
    ) -> hsa_status_t {
        let executable = EXECUTABLES.get(executable.handle);
        require!(executable.frozen.load(Relaxed), "addresses are known only after freezing");
        let is_its_agent = |loaded: &&Loaded| agent.as_ref().is_some_and(|a| a.handle == loaded.agent.handle);
        let loaded = executable.loaded.get().filter(is_its_agent);
        match loaded.and_then(|loaded| loaded.symbols.get(CStr::from_ptr(name).to_str().ok()?)) {
            Some(&handle) => answer(result.cast(), handle),
            None => HSA_STATUS_ERROR_INVALID_SYMBOL_NAME,
        }
    }

    fn hsa_executable_symbol_get_info(
        symbol: hsa_executable_symbol_t, name: hsa_executable_symbol_info_t, value: *mut c_void
    ) -> hsa_status_t {
        let symbol = SYMBOLS.get(symbol.handle);
        match (name, symbol.kind) {
            (HSA_EXECUTABLE_SYMBOL_INFO_TYPE, kind) => answer(value, kind),
            (HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, HSA_SYMBOL_KIND_KERNEL)
            | (HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, HSA_SYMBOL_KIND_VARIABLE) => answer(value, symbol.address),
            _ => HSA_STATUS_ERROR_INVALID_ARGUMENT,
        }
    }
}
