//! Linking relocatable device code: `hiprtcLinkState`.

use std::ffi::{OsStr, c_int, c_uint};
use std::fs;
use std::os::unix::ffi::OsStrExt;

use rocclr::compiler::{DeviceLibraries, Input, InputKind, Request, Response};
use rocclr::elfio::{Container, Target};
use rocclr::program::BuildError;

use crate::device::current_target;
use crate::ffi::{Handle, List, Objects, Out, Place, Result, Text, Value, appended_options, entry};
use crate::status::Error;

static LINKS: Objects<Link> = Objects::new(Error::InvalidInput);

/// Values of `hiprtcJIT_option`.
mod option {
    use std::ffi::c_int;

    pub(super) const INFO_LOG: c_int = 3;
    pub(super) const INFO_LOG_SIZE: c_int = 4;
    pub(super) const ERROR_LOG: c_int = 5;
    pub(super) const ERROR_LOG_SIZE: c_int = 6;
    pub(super) const OPTIMIZATION_LEVEL: c_int = 7;
    pub(super) const SYMBOL_NAMES: c_int = 17;
    pub(super) const SYMBOL_ADDRESSES: c_int = 18;
    pub(super) const FLAGS: c_int = 10_000;
    pub(super) const FLAG_COUNT: c_int = 10_001;
}

/// Values of `hiprtcJITInputType`.
mod input {
    use std::ffi::c_int;

    /// Those up to here are for NVIDIA's formats.
    pub(super) const LAST_FOREIGN: c_int = 5;
    pub(super) const BITCODE: c_int = 100;
    pub(super) const BUNDLE: c_int = 101;
    pub(super) const ARCHIVE: c_int = 102;
}

#[derive(Default)]
struct Link {
    level: Option<usize>,
    flags: Vec<String>,
    info_log: LogBuffer,
    error_log: LogBuffer,
    /// The name and content of each.
    inputs: Vec<(String, Vec<u8>)>,
    /// Every result is kept, since the caller has a pointer to it.
    results: Vec<Vec<u8>>,
}

#[derive(Default)]
struct LogBuffer {
    start: Option<Place<u8>>,
    size: usize,
}

impl LogBuffer {
    fn write(&self, log: &str) {
        if let (Some(start), Some(room)) = (&self.start, self.size.checked_sub(1)) {
            let text = [&log.as_bytes()[..log.len().min(room)], b"\0"].concat();
            // SAFETY: the caller gave this size for the buffer.
            unsafe { start.fill(&text) };
        }
    }
}

impl Link {
    fn new(keys: &[c_int], values: &[Value]) -> Result<Self> {
        let mut link = Self::default();
        let (mut flags, mut flag_count) = (None, 0);
        for (&key, value) in keys.iter().zip(values) {
            // SAFETY: every member is one word, and the key says which is meant.
            let (number, buffer, texts) = unsafe { (value.number, &value.buffer, &value.texts) };
            // Callers cast an `unsigned` to the pointer.
            let size = number as c_uint as usize;
            match key {
                option::INFO_LOG
                | option::ERROR_LOG
                | option::SYMBOL_NAMES
                | option::SYMBOL_ADDRESSES
                | option::FLAGS
                    if number == 0 =>
                {
                    return Err(Error::InvalidOption);
                }
                option::INFO_LOG => link.info_log.start = buffer.checked().ok(),
                option::INFO_LOG_SIZE => link.info_log.size = size,
                option::ERROR_LOG => link.error_log.start = buffer.checked().ok(),
                option::ERROR_LOG_SIZE => link.error_log.size = size,
                option::OPTIMIZATION_LEVEL => link.level = Some(size),
                option::FLAGS => flags = Some(texts),
                option::FLAG_COUNT => flag_count = size,
                _ => {}
            }
        }
        if let Some(flags) = flags {
            // SAFETY: the count is the list's.
            let flags = unsafe { flags.items(flag_count)? };
            link.flags = flags.iter().map(Text::string).collect::<Result<_>>()?;
        }
        Ok(link)
    }

    fn complete(&self) -> std::result::Result<Response, BuildError> {
        let target = current_target().map_err(BuildError::Unsupported)?;
        let mut inputs = Vec::new();
        for (name, bytes) in &self.inputs {
            let modules = modules(bytes, &target)
                .map_err(|cause| BuildError::InvalidBinary { name: name.clone(), cause })?;
            inputs.extend(modules.into_iter().map(|bytes| ir(name, bytes)));
        }
        // Linking nothing gives an empty code object.
        inputs.extend(
            inputs.is_empty().then(|| ir("empty", b"target triple = \"amdgcn-amd-amdhsa\"".into())),
        );
        // Programs that come from CUDA ask for level 4.
        let level = format!("-O{}", self.level.unwrap_or(3).min(3));
        let mut codegen_flags =
            [&level, "-mllvm", "-amdgpu-internalize-symbols"].map(String::from).to_vec();
        codegen_flags.extend(
            self.flags.iter().cloned().chain(appended_options("HIPRTC_LINK_OPTIONS_APPEND")),
        );
        let libraries = DeviceLibraries { correctly_rounded_sqrt: true, ..Default::default() };
        let request = Request {
            target: target.to_string(),
            inputs,
            codegen_flags,
            libraries,
            ..Request::default()
        };
        Ok(rocclr::compiler().run(&request)?)
    }
}

fn ir(name: &str, bytes: Vec<u8>) -> Input {
    Input { name: name.into(), kind: InputKind::LlvmIr, bytes }
}

/// The bitcode itself, or each bundle's entry for the target.
fn modules(file: &[u8], target: &Target) -> rocclr::elfio::Result<Vec<Vec<u8>>> {
    if !Container::detect(file) {
        return Ok(vec![file.to_vec()]);
    }
    let container = Container::parse(file)?;
    let entries = container.best_entries(target)?.into_iter();
    entries.map(|(bundle, entry)| Ok(bundle.read(entry)?.into_owned())).collect()
}

fn add(state: Handle, kind: c_int, input: impl FnOnce() -> Result<(String, Vec<u8>)>) -> c_int {
    entry(|| {
        LINKS.with(state, |link| match kind {
            0..=input::LAST_FOREIGN => Err(Error::InvalidInput),
            input::BITCODE | input::BUNDLE | input::ARCHIVE => {
                link.inputs.push(input()?);
                Ok(())
            }
            _ => Err(Error::ProgramCreationFailure),
        })
    })
}

/// Starts a link.
#[unsafe(no_mangle)]
extern "C" fn hiprtcLinkCreate(
    count: c_uint,
    keys: List<c_int>,
    values: List<Value>,
    state: Out<Handle>,
) -> c_int {
    entry(|| {
        let state = state.checked()?;
        // SAFETY: the count is that of both lists.
        let (keys, values) = unsafe { (keys.items(count)?, values.items(count)?) };
        state.set(LINKS.insert(Link::new(keys, values)?));
        Ok(())
    })
}

/// Adds a file of bitcode, a bundle of it, or an archive of bundles. The options have no effect.
#[unsafe(no_mangle)]
extern "C" fn hiprtcLinkAddFile(
    state: Handle,
    kind: c_int,
    path: Text,
    _: c_uint,
    _: List<c_int>,
    _: List<Value>,
) -> c_int {
    add(state, kind, || {
        let bytes =
            fs::read(OsStr::from_bytes(path.bytes()?)).ok().filter(|bytes| !bytes.is_empty());
        Ok((path.string()?, bytes.ok_or(Error::ProgramCreationFailure)?))
    })
}

/// As [`hiprtcLinkAddFile`], from memory.
#[unsafe(no_mangle)]
extern "C" fn hiprtcLinkAddData(
    state: Handle,
    kind: c_int,
    data: List<u8>,
    size: usize,
    name: Text,
    _: c_uint,
    _: List<c_int>,
    _: List<Value>,
) -> c_int {
    // SAFETY: the size is the data's.
    add(state, kind, || match unsafe { data.items(size)? } {
        [] => Err(Error::InvalidInput),
        bytes => Ok((name.name_or("data"), bytes.to_vec())),
    })
}

/// Links for the current device. The code lasts as long as the state.
#[unsafe(no_mangle)]
extern "C" fn hiprtcLinkComplete(state: Handle, code: Out<*const u8>, size: Out<usize>) -> c_int {
    entry(|| {
        let (code, size) = (code.checked()?, size.checked()?);
        LINKS.with(state, |link| {
            let Response { output, log, .. } = link.complete().map_err(|error| {
                link.error_log.write(&error.log());
                Error::Linking
            })?;
            link.error_log.write("");
            link.info_log.write(&log);
            code.set(output.as_ptr());
            size.set(output.len());
            link.results.push(output);
            Ok(())
        })
    })
}

/// Frees a link and its code.
#[unsafe(no_mangle)]
extern "C" fn hiprtcLinkDestroy(state: Handle) -> c_int {
    entry(|| LINKS.remove(state))
}
