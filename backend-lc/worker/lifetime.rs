//! Ends the worker when its parent ends, and removes the scratch folder on the way out.
//!
//! The parent's end of the socket is the lifeline. `PR_SET_PDEATHSIG` would not do, since it fires
//! when the *thread* that started us ends, and a watching thread would make every allocation in
//! LLVM pay for locking.

use std::ffi::{CString, OsStr, c_char, c_int, c_long, c_short, c_ulong};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;
use std::{fs, io, process, ptr};

/// Stands in the place of the library's path when the worker runs only to clean up.
pub(crate) const CLEAN_UP: &str = "--clean-up";

const SIGHUP: c_int = 1;
const SIGINT: c_int = 2;
const SIGKILL: c_int = 9;
const SIGTERM: c_int = 15;
const SIGIO: c_int = 29;
const SIG_SETMASK: c_int = 2;
const F_SETFL: c_int = 4;
const F_SETOWN: c_int = 8;
const O_ASYNC: c_int = 0o20000;
const POLLHUP: c_short = 0x10;
const RLIMIT_CORE: c_int = 4;
const PR_SET_NAME: c_int = 15;
const SYS_CLOSE_RANGE: c_long = 436;

#[repr(C)]
struct PollFd {
    fd: c_int,
    events: c_short,
    revents: c_short,
}

unsafe extern "C" {
    fn execv(path: *const c_char, arguments: *const *const c_char) -> c_int;
    fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
    fn poll(fds: *mut PollFd, count: c_ulong, timeout: c_int) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    safe fn raise(signal: c_int) -> c_int;
    fn setrlimit(resource: c_int, limits: *const [c_ulong; 2]) -> c_int;
    fn signal(signal: c_int, handler: extern "C" fn(c_int)) -> usize;
    fn sigprocmask(how: c_int, set: *const [u64; 16], old: *mut [u64; 16]) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
}

static SCRATCH: OnceLock<CString> = OnceLock::new();

pub(crate) fn tie_to_parent(scratch: &OsStr) -> io::Result<()> {
    let scratch = CString::new(scratch.as_bytes())?;
    SCRATCH.get_or_init(|| scratch);
    // When memory runs out, the kernel should take one build rather than the application.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    // SAFETY: no descriptor above 2 has an owner yet, the pointers are to live values of the right
    // size, and the handler makes only calls that are allowed in a signal handler.
    unsafe {
        syscall(SYS_CLOSE_RANGE, 3 as c_long, c_int::MAX as c_long, 0 as c_long);
        prctl(PR_SET_NAME, c"rocclr-worker".as_ptr());
        setrlimit(RLIMIT_CORE, &[0, 0]);
        for number in [SIGHUP, SIGINT, SIGTERM, SIGIO] {
            signal(number, on_signal);
        }
        sigprocmask(SIG_SETMASK, &[0; 16], ptr::null_mut());
        fcntl(0, F_SETOWN, process::id());
        fcntl(0, F_SETFL, O_ASYNC);
    }
    // The parent may have sent a call and gone before the signal was armed.
    on_signal(SIGIO);
    Ok(())
}

/// Removing a folder is not allowed in a signal handler, but starting afresh is, and it also stops
/// the compiler from writing more.
extern "C" fn on_signal(number: c_int) {
    let mut socket = PollFd { fd: 0, events: 0, revents: 0 };
    // SAFETY: one live entry is passed.
    unsafe { poll(&mut socket, 1, 0) };
    if number == SIGIO && socket.revents & POLLHUP == 0 {
        return;
    }
    if let Some(scratch) = SCRATCH.get() {
        let arguments =
            [c"rocclr-worker".as_ptr(), c"--clean-up".as_ptr(), scratch.as_ptr(), ptr::null()];
        // SAFETY: the strings and the list are terminated.
        unsafe { execv(c"/proc/self/exe".as_ptr(), arguments.as_ptr()) };
    }
    raise(SIGKILL);
}

/// Dying of `SIGKILL` skips LLVM's destructors, and tells a living parent that the cause lay
/// outside the build, which is worth trying again.
pub(crate) fn clean_up_and_die(scratch: &Path) -> ! {
    let _ = fs::remove_dir_all(scratch);
    raise(SIGKILL);
    process::abort()
}
