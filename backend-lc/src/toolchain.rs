//! One comgr: its workers, and the work that is done for it only once.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::{io, thread};

use bytes::Bytes;
use parking_lot::Mutex;
use rocclr_core::compiler::{CompileError, Identity};
use rocclr_core::store::Store;

use crate::build::Hip;
use crate::comgr::{Action, Data, Kind, Language, Session, Stop};
use crate::libraries::Libraries;
use crate::process::wire::{self, Message};
use crate::process::{Pool, Worker, affordable_workers};
use crate::{Settings, discovery};

/// How often a build is started when something outside it keeps killing its worker.
const ATTEMPTS: usize = 4;

/// Room for a few toolchains, and a precompiled HIP header for each of some dozens of targets.
const STORE_BYTES: u64 = 512 << 20;

/// Changes with the layout of the stored entries.
const STORE_FORMAT: u32 = 4;

/// What an installed comgr is and can do.
#[derive(Clone, Debug)]
pub struct Installation {
    /// The library.
    pub path: PathBuf,
    /// comgr's major and minor version.
    pub version: (u32, u32),
    /// The version of the clang and LLVM inside it, such as `19.1.7`.
    pub llvm_version: String,
    /// The processors that it builds for, such as `gfx90a`.
    pub processors: Vec<String>,
    /// The folder of clang's own headers. Without it, comgr's precompiled OpenCL headers serve.
    pub clang_headers: Option<String>,
    /// The library that holds HIP's header. Without it, HIP cannot be built.
    pub hip_library: Option<PathBuf>,
}

impl Installation {
    /// Whether this comgr knows the processor of a target ID such as `gfx90a:xnack-`.
    pub fn supports(&self, target: &str) -> bool {
        self.processors.iter().any(|known| known == processor(target))
    }

    pub(crate) fn llvm_major(&self) -> u32 {
        major(&self.llvm_version)
    }
}

fn major(version: &str) -> u32 {
    version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0)
}

pub(crate) fn processor(target: &str) -> &str {
    target.split_once(':').map_or(target, |(processor, _)| processor)
}

/// A value that one thread makes while others wait. A failure is not kept, since it may pass.
pub(crate) struct Once<T> {
    value: OnceLock<T>,
    making: Mutex<()>,
}

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self { value: OnceLock::new(), making: Mutex::new(()) }
    }
}

impl<T> Once<T> {
    pub(crate) fn get<E>(&self, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
        let _alone = self.value.get().is_none().then(|| self.making.lock());
        match self.value.get() {
            Some(value) => Ok(value),
            None => make().map(|value| self.value.get_or_init(|| value)),
        }
    }
}

pub(crate) struct Toolchain {
    path: PathBuf,
    fingerprint: blake3::Hash,
    settings: Settings,
    store: Option<Store>,
    pool: Pool,
    worker_limit: OnceLock<usize>,
    installation: Once<Installation>,
    libraries: Once<Libraries>,
    pub(crate) hip: Once<Hip>,
}

impl Toolchain {
    pub(crate) fn find(settings: &Settings) -> Result<Self, CompileError> {
        let path = discovery::find_comgr(settings.comgr.as_deref())?;
        Ok(Self {
            fingerprint: discovery::fingerprint(&path),
            path,
            settings: settings.clone(),
            store: settings
                .cache_folder
                .as_ref()
                .map(|root| Store::new(root.join(rocclr_core::cache::TOOLCHAINS))),
            pool: Pool::default(),
            worker_limit: OnceLock::new(),
            installation: Once::default(),
            libraries: Once::default(),
            hip: Once::default(),
        })
    }

    pub(crate) fn identity(&self) -> Identity {
        Identity {
            description: format!("comgr at {}", self.path.display()),
            fingerprint: self.fingerprint.as_bytes().to_vec(),
        }
    }

    fn spawn(&self, variables: &[(&str, &str)]) -> io::Result<Worker> {
        // What a replaced comgr built would be cached under the old one's identity.
        if discovery::fingerprint(&self.path) != self.fingerprint {
            let path = self.path.display();
            return Err(io::Error::other(format!(
                "{path} has changed since this process found it"
            )));
        }
        Worker::spawn(&self.path, &self.settings, variables)
    }

    fn worker_limit(&self) -> usize {
        *self.worker_limit.get_or_init(|| self.settings.workers.unwrap_or_else(affordable_workers))
    }

    /// Starts workers ahead of need. If that fails, the build that needs one will say why.
    pub(crate) fn start_workers(&self, count: usize) {
        self.pool.fill(count.min(self.worker_limit()), || self.spawn(&[]).ok());
    }

    /// Runs `work` with a worker of the pool.
    pub(crate) fn with_worker<T>(
        &self,
        work: impl Fn(&mut Worker) -> Result<T, Stop>,
    ) -> Result<T, CompileError> {
        let (limit, spawn) = (|| self.worker_limit(), || self.spawn(&[]));
        for _ in 0..ATTEMPTS {
            match self.pool.lease(limit, spawn).map_err(Stop::from).and_then(|mut w| work(&mut w)) {
                Ok(value) => return Ok(value),
                Err(Stop::Error(error)) => return Err(error),
                Err(Stop::Killed) => log::debug!("a worker was killed"),
            }
        }
        Err(CompileError::Died {
            cause: format!("was killed {ATTEMPTS} times, perhaps for want of memory"),
            log: String::new(),
        })
    }

    pub(crate) fn installation(&self) -> Result<&Installation, CompileError> {
        self.installation.get(|| {
            let facts = self.remembered("facts", || {
                thread::scope(|scope| {
                    // A new toolchain's first build will want these. It asks again if this fails.
                    _ = thread::Builder::new().spawn_scoped(scope, || _ = self.libraries());
                    self.with_worker(ask_facts)
                })
            })?;
            let mut facts = facts.iter().map(|part| String::from_utf8_lossy(part).into_owned());
            let [llvm_version, version @ ..] = [(); 3].map(|()| facts.next().unwrap_or_default());
            let isa_names = facts.filter_map(|isa| Some(processor(isa.split_once("--")?.1).into()));
            Ok(Installation {
                path: self.path.clone(),
                version: version.map(|number| major(&number)).into(),
                processors: isa_names.collect(),
                clang_headers: discovery::find_clang_headers(
                    &self.path,
                    major(&llvm_version),
                    &llvm_version,
                ),
                hip_library: discovery::find_hip_library(&self.path),
                llvm_version,
            })
        })
    }

    pub(crate) fn libraries(&self) -> Result<&Libraries, Stop> {
        self.libraries.get(|| {
            let files = self.remembered("libraries", || {
                // comgr reads these when it starts, so the job needs a worker of its own.
                let variables =
                    [("AMD_COMGR_SAVE_TEMPS", "1"), ("AMD_COMGR_EMIT_VERBOSE_LOGS", "1")];
                let mut worker = self.spawn(&variables)?;
                let mut session = Session::begin(&mut worker)?;
                describe(&mut session)?;
                Libraries::extract(&mut session)
            })?;
            Ok(Libraries::new(&files))
        })
    }

    /// What `make` gave for this toolchain before, or gives now.
    fn remembered<E>(
        &self,
        name: &str,
        make: impl FnOnce() -> Result<Message, E>,
    ) -> Result<Vec<Bytes>, E> {
        if let Some(stored) = self.recall(name).map(Bytes::from)
            && let Ok(parts) = postcard::from_bytes::<Vec<&[u8]>>(&stored)
        {
            return Ok(parts.into_iter().map(|part| stored.slice_ref(part)).collect());
        }
        let parts: Vec<_> = make()?.into_iter().map(Bytes::from).collect();
        if let Ok(bytes) = postcard::to_stdvec(&parts) {
            self.remember(name, &bytes);
        }
        Ok(parts)
    }

    pub(crate) fn recall(&self, name: &str) -> Option<Vec<u8>> {
        self.store.as_ref()?.get(&self.entry_name(name))
    }

    pub(crate) fn remember(&self, name: &str, bytes: &[u8]) {
        if let Some(store) = &self.store
            && let Err(error) =
                store.put(&self.entry_name(name), bytes).and_then(|()| store.trim(STORE_BYTES))
        {
            log::debug!("cannot keep the toolchain's {name}: {error}");
        }
    }

    fn entry_name(&self, name: &str) -> String {
        format!("{:.16}-{STORE_FORMAT}-{name}", self.fingerprint.to_hex().as_str())
    }
}

/// What the worker says about comgr. The session learns how this comgr numbers its actions.
fn describe(session: &mut Session) -> Result<Message, Stop> {
    let facts = session.describe()?;
    let Some(major @ (2 | 3)) = facts.first().and_then(|major| wire::decode(major)) else {
        let reason = "only comgr 2 and 3 are supported; ROCCLR_COMGR can name one of those";
        return Err(CompileError::Unavailable(reason.into()).into());
    };
    session.comgr_major = major;
    Ok(facts)
}

/// LLVM's version, then what the worker says about comgr.
fn ask_facts(worker: &mut Worker) -> Result<Message, Stop> {
    let mut session = Session::begin(worker)?;
    let mut facts = describe(&mut session)?;
    let probe = b"__clang_major__ __clang_minor__ __clang_patchlevel__";
    let flags = ["-nogpulib", "-Xclang", "-E", "-Xclang", "-P"];
    let source = [Data::new(Kind::Source, "probe", probe)];
    let text = session.act(Action::Compile, Language::OpenCl1, &flags, &source)?;
    // A comgr that includes a header of its own accord puts that first.
    let text = String::from_utf8_lossy(&text);
    facts.insert(0, text.trim().lines().last().unwrap_or_default().trim().replace(' ', ".").into());
    Ok(facts)
}
