//! A compiler that remembers, on disk, what another compiler made.

mod snapshot;

use std::collections::HashMap;
use std::env;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use parking_lot::Mutex;

use crate::compiler::{CompileError, Compiler, Identity, Request, Response};
use crate::store::{self, Store};
use snapshot::Snapshot;

/// Part of every key, so that no release reads an entry whose layout it does not know.
const FORMAT: &str = concat!("rocclr program cache 1, release ", env!("CARGO_PKG_VERSION"));

/// The folder under the cache's root that holds built programs.
pub const PROGRAMS: &str = "programs";

/// The folder beside it in which compilers keep the work that they do once.
pub const TOOLCHAINS: &str = "toolchains";

/// Where the cache lives and how large it may grow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CacheSettings {
    /// Programs go in its subfolder `programs`. With none, nothing is cached.
    pub root: Option<PathBuf>,
    /// Past this size, the entries that were used longest ago are removed.
    pub max_bytes: u64,
}

impl CacheSettings {
    /// The limit where none is set.
    pub const DEFAULT_MAX_BYTES: u64 = 1 << 30;

    /// Reads `ROCCLR_CACHE`, `ROCCLR_CACHE_DIR` and `ROCCLR_CACHE_SIZE`.
    pub fn from_env() -> Self {
        let enabled = env::var_os("ROCCLR_CACHE").is_none_or(|value| value != "0");
        let size = env::var("ROCCLR_CACHE_SIZE").ok().and_then(|text| {
            let size = parse_size::Config::new().with_binary().parse_size(&text);
            size.inspect_err(|why| log::warn!("ROCCLR_CACHE_SIZE={text}: {why}")).ok()
        });
        Self {
            root: store::default_root().filter(|_| enabled),
            max_bytes: size.unwrap_or(Self::DEFAULT_MAX_BYTES),
        }
    }
}

type Outcome = Result<Response, CompileError>;

/// Answers a request from disk if it can, and otherwise asks the compiler that it wraps.
///
/// Failures are not stored. Trouble with the disk only costs time.
pub struct Cache {
    inner: Arc<dyn Compiler>,
    store: Option<Store>,
    max_bytes: u64,
    under_way: Mutex<HashMap<blake3::Hash, Arc<OnceLock<Outcome>>>>,
}

impl Cache {
    /// Wraps a compiler, without touching the disk yet.
    pub fn new(inner: Arc<dyn Compiler>, settings: CacheSettings) -> Self {
        let store = settings.root.map(|root| Store::new(root.join(PROGRAMS)));
        Self { inner, store, max_bytes: settings.max_bytes, under_way: Mutex::default() }
    }

    fn look_up_or_build(
        &self,
        store: &Store,
        name: &str,
        request: &Request,
        before: &Snapshot,
    ) -> Outcome {
        // An entry lists the files that only the compiler could find, which its key cannot cover.
        let entry = store
            .get(name)
            .and_then(|bytes| postcard::from_bytes::<(Snapshot, Response)>(&bytes).ok());
        if let Some((_, response)) = entry.filter(|(unforeseen, _)| unforeseen.is_current()) {
            log::debug!("cache hit {name}");
            return Ok(response);
        }
        log::debug!("cache miss {name}");
        let started = SystemTime::now();
        let response = self.inner.run(request)?;
        let after = Snapshot::take(request, &response.dependencies);
        let entry = after
            .and_then(|after| after.beyond(before, started))
            .and_then(|unforeseen| postcard::to_stdvec(&(unforeseen, &response)).ok());
        if let Some(Err(why)) = entry.map(|bytes| store.put_within(name, &bytes, self.max_bytes)) {
            log::debug!("cannot write cache entry {name}: {why}");
        }
        Ok(response)
    }
}

impl Compiler for Cache {
    fn identity(&self) -> Result<Identity, CompileError> {
        self.inner.identity()
    }

    fn run(&self, request: &Request) -> Outcome {
        let Some(store) = &self.store else { return self.inner.run(request) };
        let Some(before) = Snapshot::take(request, &[]) else { return self.inner.run(request) };
        let facts = (FORMAT, self.inner.identity()?.fingerprint, request, &before);
        // Paths that are not UTF-8 have no serial form.
        let Ok(facts) = postcard::to_stdvec(&facts) else { return self.inner.run(request) };
        let key = blake3::hash(&facts);

        let build = Arc::clone(self.under_way.lock().entry(key).or_default());
        let outcome = build.get_or_init(|| {
            let outcome = self.look_up_or_build(store, &key.to_hex(), request, &before);
            self.under_way.lock().remove(&key);
            outcome
        });
        outcome.clone()
    }
}
