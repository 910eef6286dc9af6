//! The comgr functions that the worker calls. Their signatures are the same in comgr 2 and 3.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;

/// Any of comgr's objects: each is a struct of one 64-bit number.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(crate) struct Handle(u64);

// A test turns these names, and the table below, into C and holds them against comgr's header.
type Data = Handle;
type DataSet = Handle;
type ActionInfo = Handle;
type DisassemblyInfo = Handle;
type ActionKind = c_int;
type DataKind = c_int;
type Language = c_int;
pub(crate) type Status = c_int;
pub(crate) type ReadMemory = unsafe extern "C" fn(u64, *mut c_char, u64, *mut c_void) -> u64;
pub(crate) type PrintInstruction = unsafe extern "C" fn(*const c_char, *mut c_void);
pub(crate) type PrintAddress = unsafe extern "C" fn(u64, *mut c_void);

/// Most of the functions that comgr and LLVM import are never called.
const RTLD_LAZY: c_int = 1;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dlerror() -> *const c_char;
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        pub(crate) struct Api {
            $(pub(crate) $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            pub(crate) fn load(path: &OsStr) -> Result<Self, String> {
                let path = CString::new(path.as_bytes()).map_err(|error| error.to_string())?;
                // SAFETY: the names are terminated, each symbol has the type that comgr's header
                // gives it, and the library is never unloaded.
                unsafe {
                    let library = found(dlopen(path.as_ptr(), RTLD_LAZY))?;
                    Ok(Self {
                        $($name: std::mem::transmute::<
                            *mut c_void,
                            unsafe extern "C" fn($($parameter),*) $(-> $result)?,
                        >(found(dlsym(
                            library,
                            concat!("amd_comgr_", stringify!($name), "\0").as_ptr().cast(),
                        ))?),)*
                    })
                }
            }
        }
    };
}

functions! {
    get_version(*mut usize, *mut usize);
    status_string(Status, *mut *const c_char) -> Status;
    get_isa_count(*mut usize) -> Status;
    get_isa_name(usize, *mut *const c_char) -> Status;
    create_data(DataKind, *mut Data) -> Status;
    release_data(Data) -> Status;
    set_data(Data, usize, *const c_char) -> Status;
    set_data_name(Data, *const c_char) -> Status;
    get_data(Data, *mut usize, *mut c_char) -> Status;
    create_data_set(*mut DataSet) -> Status;
    destroy_data_set(DataSet) -> Status;
    data_set_add(DataSet, Data) -> Status;
    action_data_count(DataSet, DataKind, *mut usize) -> Status;
    action_data_get_data(DataSet, DataKind, usize, *mut Data) -> Status;
    create_action_info(*mut ActionInfo) -> Status;
    destroy_action_info(ActionInfo) -> Status;
    action_info_set_isa_name(ActionInfo, *const c_char) -> Status;
    action_info_set_language(ActionInfo, Language) -> Status;
    action_info_set_option_list(ActionInfo, *mut *const c_char, usize) -> Status;
    do_action(ActionKind, ActionInfo, DataSet, DataSet) -> Status;
    create_disassembly_info(*const c_char, ReadMemory, PrintInstruction, PrintAddress, *mut DisassemblyInfo) -> Status;
    destroy_disassembly_info(DisassemblyInfo) -> Status;
    disassemble_instruction(DisassemblyInfo, u64, *mut c_void, *mut u64) -> Status;
}

/// Turns the loader's null into its reason.
///
/// # Safety
/// `pointer` is what the last call of `dlopen` or `dlsym` returned.
unsafe fn found(pointer: *mut c_void) -> Result<*mut c_void, String> {
    if !pointer.is_null() {
        return Ok(pointer);
    }
    // SAFETY: after a failure `dlerror` gives a terminated string.
    Err(unsafe { CStr::from_ptr(dlerror()) }.to_string_lossy().into_owned())
}
