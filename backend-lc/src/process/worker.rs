//! One worker process and the conversation with it.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command};
use std::time::{Duration, Instant};

use super::wire::{self, Message};
use super::{Scratch, image, scratch};
use crate::Settings;

/// The allocator keeps what one build took, so a worker that has grown past this is replaced.
const RETIRE_ABOVE_BYTES: u64 = 512 << 20;

/// LLVM keeps a list of every file that it has written, and searches it for each new one.
const RETIRE_AFTER_BUILDS: u32 = 256;

/// Stops the heap from being handed back after each action, only to be faulted in again, and
/// asks for huge pages.
const ALLOCATOR_TUNING: &str = "glibc.malloc.top_pad=4194304:glibc.malloc.hugetlb=1:\
    glibc.malloc.trim_threshold=134217728:glibc.malloc.mmap_threshold=16777216";

/// Why a call gave no answer.
#[derive(Debug)]
pub(crate) enum Failure {
    /// comgr reported an error, and the worker is well.
    Refused(String),
    /// comgr could not be loaded.
    Unavailable(String),
    /// The worker crashed, exited or ran out of time.
    Died(String),
    /// Something outside the build ended the worker.
    Killed,
}

pub(crate) struct Worker {
    child: Child,
    parent: u32,
    socket: BufReader<TimedSocket>,
    /// The worker's standard output and error, so that what it wrote survives a crash.
    log: File,
    scratch: PathBuf,

    builds_left: u32,
}

impl Worker {
    /// Returns at once; the worker loads comgr while the caller prepares its first call.
    pub(crate) fn spawn(
        comgr: &Path,
        settings: &Settings,
        variables: &[(&str, &str)],
    ) -> io::Result<Self> {
        let mut folders = scratch::parents(settings.temporary_folder.as_deref());
        let scratch = folders
            .first()
            .ok_or_else(|| io::Error::other("none of TMPDIR, /dev/shm and /tmp can be written"))?
            .join(scratch::unique_name());
        folders.extend(settings.cache_folder.clone());
        let (socket, far_end) = UnixStream::pair()?;
        let log = image::memory_file(c"rocclr-log")?;
        let child = image::spawn(&folders, |program| {
            // No variable may steer a build, or bring a preloaded library into the worker.
            Command::new(program)
                .arg0("rocclr-worker")
                .args([comgr, &scratch])
                .env_clear()
                .envs(std::env::var_os("LD_LIBRARY_PATH").map(|paths| ("LD_LIBRARY_PATH", paths)))
                .env("TMPDIR", &scratch)
                .env("GLIBC_TUNABLES", ALLOCATOR_TUNING)
                .env("AMD_COMGR_CACHE", "0")
                .env("AMD_COMGR_REDIRECT_LOGS", "stderr")
                .envs(variables.iter().copied())
                .stdin(OwnedFd::from(far_end.try_clone()?))
                .stdout(log.try_clone()?)
                .stderr(log.try_clone()?)
                // Ctrl-C is the application's to handle. If it dies, the worker follows.
                .process_group(0)
                .spawn()
        })?;
        log::debug!("started worker {} on {}", child.id(), comgr.display());
        Ok(Self {
            child,
            parent: process::id(),
            socket: BufReader::with_capacity(
                1 << 16,
                TimedSocket { socket, started: Instant::now(), timeout: settings.timeout },
            ),
            log,
            scratch,

            builds_left: RETIRE_AFTER_BUILDS,
        })
    }

    /// Starts the clock and makes the folder for one build.
    pub(crate) fn begin(&mut self) -> io::Result<Scratch> {
        self.socket.get_mut().started = Instant::now();
        self.builds_left = self.builds_left.saturating_sub(1);
        Scratch::create(&self.scratch).inspect_err(|_| self.retire())
    }

    pub(crate) fn call(&mut self, parts: &[&[u8]]) -> Result<Message, Failure> {
        let reply = self.exchange(parts).map_err(|error| self.bury(&error))?;
        let reason = |text: &[u8]| String::from_utf8_lossy(text).into_owned();
        match &reply[..] {
            [status, ..] if status == wire::DONE => Ok(reply.into_iter().skip(1).collect()),
            [status, text] if status == wire::FAILED => Err(Failure::Refused(reason(text))),
            [status, text] if status == wire::UNAVAILABLE => {
                self.retire();
                Err(Failure::Unavailable(reason(text)))
            }
            _ => Err(self.bury(&io::ErrorKind::InvalidData.into())),
        }
    }

    fn exchange(&mut self, parts: &[&[u8]]) -> io::Result<Message> {
        wire::send(self.socket.get_mut(), parts)?;
        wire::receive(&mut self.socket)
    }

    /// Finds out why the conversation broke off.
    fn bury(&mut self, error: &io::Error) -> Failure {
        self.retire();
        if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::InvalidData) {
            self.stop();
            return Failure::Died(match error.kind() {
                io::ErrorKind::WouldBlock => {
                    format!("ran out of time after {:?}", self.socket.get_ref().timeout)
                }
                _ => "gave an answer that makes no sense".into(),
            });
        }
        // A worker that still lives ends when it sees this.
        let _ = self.socket.get_ref().socket.shutdown(Shutdown::Both);
        match self.child.wait() {
            Ok(status) if status.signal().is_some_and(is_sent_by_others) => Failure::Killed,
            Ok(status) if status.signal().is_some() => Failure::Died(format!("crashed ({status})")),
            Ok(status) => Failure::Died(format!("exited ({status})")),
            // An application that ignores SIGCHLD, or reaps all children, has taken the status.
            Err(_) => Failure::Killed,
        }
    }

    /// What the worker has written since this was last called.
    pub(crate) fn take_log(&mut self) -> String {
        let mut text = Vec::new();
        // The position is shared with the worker, so it is also the length of the text.
        if let Ok(length @ 1..) = self.log.stream_position() {
            let _ =
                self.log.rewind().and_then(|()| (&self.log).take(length).read_to_end(&mut text));
            let _ = self.log.set_len(0).and_then(|()| self.log.rewind());
        }
        String::from_utf8_lossy(&text).into_owned()
    }

    /// Keeps this worker from serving another build.
    pub(crate) fn retire(&mut self) {
        self.builds_left = 0;
    }

    pub(super) fn is_reusable(&self) -> bool {
        self.builds_left > 0 && self.private_bytes().unwrap_or(0) < RETIRE_ABOVE_BYTES
    }

    fn private_bytes(&self) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        super::pool::kilobytes(&status, "RssAnon:")
    }

    pub(super) fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    fn stop(&mut self) {
        // Once someone else has reaped the worker, its number may be another process's.
        if self.is_running() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // After a fork, the copy only closes its descriptors.
        if self.parent == process::id() {
            self.stop();
        }
    }
}

/// A socket with one deadline for a whole build. The system's timeout starts again whenever one of
/// the application's signals interrupts a call.
struct TimedSocket {
    socket: UnixStream,
    started: Instant,
    timeout: Duration,
}

impl TimedSocket {
    fn time_left(&self) -> Option<Duration> {
        Some(self.timeout.saturating_sub(self.started.elapsed()).max(Duration::from_micros(1)))
    }
}

impl Read for TimedSocket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.set_read_timeout(self.time_left())?;
        self.socket.read(buffer)
    }
}

impl Write for TimedSocket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.set_write_timeout(self.time_left())?;
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn is_sent_by_others(signal: i32) -> bool {
    matches!(signal, libc::SIGKILL | libc::SIGTERM | libc::SIGINT | libc::SIGHUP)
}
