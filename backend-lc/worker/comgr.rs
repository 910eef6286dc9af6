//! comgr's calls, with owned objects and checked statuses.

use std::collections::HashMap;
use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::ptr;

use crate::sys::{Api, Handle, Status};
use crate::wire::{self, Message};

type Result<T> = std::result::Result<T, String>;

pub(crate) struct Comgr(Api);

pub(crate) struct Action<'a> {
    pub(crate) kind: c_int,
    pub(crate) language: c_int,
    pub(crate) output: c_int,
    pub(crate) isa: &'a [u8],
    pub(crate) options: &'a [Vec<u8>],
    /// The kind, name and content of each.
    pub(crate) inputs: &'a [[Vec<u8>; 3]],
}

struct Owned {
    handle: Handle,
    release: unsafe extern "C" fn(Handle) -> Status,
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and `release` is the function for its type.
        unsafe { (self.release)(self.handle) };
    }
}

/// Calls a function of the table and checks its status.
macro_rules! call {
    ($comgr:ident.$name:ident($($argument:expr),*)) => {
        // SAFETY: handles come from an `Owned` of the type that the function takes, and pointers
        // are to live values, terminated strings, or buffers passed with their sizes.
        $comgr.check(unsafe { ($comgr.0.$name)($($argument),*) })
    };
}

/// Calls a function whose last parameter receives a new object.
macro_rules! create {
    ($comgr:ident.$name:ident($($argument:expr),*), $release:ident) => {{
        let mut handle = Handle::default();
        call!($comgr.$name($($argument,)* &mut handle))
            .map(|()| Owned { handle, release: $comgr.0.$release })
    }};
}

impl Comgr {
    pub(crate) fn load(path: &OsStr) -> Result<Self> {
        Api::load(path).map(Self)
    }

    pub(crate) fn describe(&self) -> Result<Message> {
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: both pointers are to live numbers.
        unsafe { (self.0.get_version)(&mut major, &mut minor) };
        let mut parts = vec![wire::encode(major as u64), wire::encode(minor as u64)];
        call!(self.get_isa_count(&mut count))?;
        for index in 0..count {
            let mut name = ptr::null();
            call!(self.get_isa_name(index, &mut name))?;
            // SAFETY: comgr gave a static, terminated string.
            parts.push(unsafe { CStr::from_ptr(name) }.to_bytes().to_vec());
        }
        Ok(parts)
    }

    pub(crate) fn act(&self, action: &Action) -> Result<Message> {
        let inputs = create!(self.create_data_set(), destroy_data_set)?;
        for [kind, name, bytes] in action.inputs {
            let (kind, name) = (crate::number(kind)?, terminated(name)?);
            let data = create!(self.create_data(kind), release_data)?;
            call!(self.set_data(data.handle, bytes.len(), bytes.as_ptr().cast()))?;
            call!(self.set_data_name(data.handle, name.as_ptr()))?;
            call!(self.data_set_add(inputs.handle, data.handle))?;
        }
        let isa = terminated(action.isa)?;
        let options: Vec<_> =
            action.options.iter().map(|option| terminated(option)).collect::<Result<_>>()?;
        let mut options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let info = create!(self.create_action_info(), destroy_action_info)?;
        call!(self.action_info_set_isa_name(info.handle, isa.as_ptr()))?;
        call!(self.action_info_set_language(info.handle, action.language))?;
        call!(self.action_info_set_option_list(info.handle, options.as_mut_ptr(), options.len()))?;

        let outputs = create!(self.create_data_set(), destroy_data_set)?;
        call!(self.do_action(action.kind, info.handle, inputs.handle, outputs.handle))?;
        let mut count = 0;
        call!(self.action_data_count(outputs.handle, action.output, &mut count))?;
        let mut parts = Vec::new();
        for index in 0..count {
            let data = create!(
                self.action_data_get_data(outputs.handle, action.output, index),
                release_data
            )?;
            let mut size = 0;
            call!(self.get_data(data.handle, &mut size, ptr::null_mut()))?;
            let mut bytes = vec![0_u8; size];
            call!(self.get_data(data.handle, &mut size, bytes.as_mut_ptr().cast()))?;
            parts.push(bytes);
        }
        Ok(parts)
    }

    /// Lists each piece of code. A word that is no instruction gets an empty text.
    pub(crate) fn disassemble(&self, isa: &[u8], pieces: &[Vec<u8>]) -> Result<Message> {
        let isa = terminated(isa)?;
        let disassembler = create!(
            self.create_disassembly_info(isa.as_ptr(), read_code, note_text, ignore_address),
            destroy_disassembly_info
        )?;
        let decode = |code| {
            let (mut cursor, mut size) = (Cursor { code, text: Vec::new() }, 0);
            let user = (&raw mut cursor).cast();
            call!(self.disassemble_instruction(disassembler.handle, 0, user, &mut size)).ok()?;
            Some((code.get(..size as usize).filter(|bytes| !bytes.is_empty())?, cursor.text))
        };
        // Compilers repeat themselves, and LLVM is slow to decode. No text depends on its address.
        let mut known: HashMap<&[u8], Vec<u8>> = HashMap::new();
        let mut listings = Vec::new();
        for mut code in pieces.iter().map(Vec::as_slice) {
            let mut listing = Vec::new();
            while !code.is_empty() {
                let mut add = |size: usize, text: &[u8]| {
                    listing.push(size as u8);
                    listing.extend_from_slice(text);
                    listing.push(0);
                    size.min(code.len())
                };
                let size = match [4, 8]
                    .iter()
                    .find_map(|&size| known.get_key_value(code.get(..size)?))
                {
                    Some((bytes, text)) => add(bytes.len(), text),
                    None => match decode(code) {
                        // With a comment, it may be a stand-in for a longer form that was not valid.
                        Some((bytes, text)) if text.contains(&b'/') => add(bytes.len(), &text),
                        Some((bytes, text)) => add(bytes.len(), known.entry(bytes).or_insert(text)),
                        None => add(4, b""),
                    },
                };
                code = &code[size..];
            }
            listings.push(listing);
        }
        Ok(listings)
    }

    fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let mut text = c"an unknown status".as_ptr();
        // SAFETY: comgr leaves the pointer alone or sets it to a static, terminated string.
        let text = unsafe {
            (self.0.status_string)(status, &mut text);
            CStr::from_ptr(text)
        };
        Err(format!("comgr returned {}", text.to_string_lossy()))
    }
}

fn terminated(text: &[u8]) -> Result<CString> {
    CString::new(text).map_err(|_| "an option or a name holds a zero byte".into())
}

/// What the disassembler's callbacks share.
struct Cursor<'a> {
    code: &'a [u8],
    text: Vec<u8>,
}

unsafe extern "C" fn read_code(from: u64, to: *mut c_char, size: u64, user: *mut c_void) -> u64 {
    // SAFETY: `user` is the cursor that `disassemble` passed.
    let cursor = unsafe { &*user.cast::<Cursor>() };
    let code = cursor.code.get(from as usize..).unwrap_or_default();
    let count = code.len().min(size as usize);
    // SAFETY: comgr has room for `size` bytes at `to`.
    unsafe { ptr::copy_nonoverlapping(code.as_ptr(), to.cast(), count) };
    count as u64
}

unsafe extern "C" fn note_text(text: *const c_char, user: *mut c_void) {
    // SAFETY: `user` is the cursor that `disassemble` passed, and the text is terminated.
    unsafe { (*user.cast::<Cursor>()).text = CStr::from_ptr(text).to_bytes().to_vec() };
}

extern "C" fn ignore_address(_: u64, _: *mut c_void) {}
