//! Building, compiling, linking and caching, through the real compiler.

mod building;
mod cache;
mod linking;
mod option_cases;
mod plan;
mod reload_cases;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rocclr::compiler::{CompileError, Compiler, Identity, Request, Response};
use rocclr::elfio::Target;
use rocclr::program::{Executable, Settings, Source, Toolchain};
use serde_json::Value;

/// A wave32 target that every supported comgr has.
fn gfx1030() -> Target {
    target("gfx1030")
}

fn target(id: &str) -> Target {
    id.parse().unwrap()
}

/// No cache, and nothing from the environment.
fn toolchain() -> Toolchain {
    Toolchain::new(rocclr::lightning().clone(), Settings::default())
}

fn toolchain_in(folder: &Path) -> Toolchain {
    toolchain().with_settings(|settings| settings.directory = Some(folder.into()))
}

fn recorded(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs/recorded").join(name)
}

fn recorded_source(name: &str) -> Source {
    Source::opencl(name, fs::read(recorded(name)).unwrap())
}

/// A recording's header and its cases.
fn recording(name: &str) -> (Value, Vec<Value>) {
    let text = fs::read_to_string(recorded(name)).unwrap();
    let mut lines = text.lines().map(|line| serde_json::from_str(line).unwrap());
    (lines.next().unwrap(), lines.collect())
}

fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|item| item.as_str().unwrap().into()).collect()
}

fn kernel_names(executable: &Executable) -> Vec<&str> {
    executable.metadata().unwrap().kernels.iter().map(|kernel| &*kernel.name).collect()
}

fn file_names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

type Answer = dyn Fn(&Request) -> Result<Response, CompileError> + Send + Sync;

/// A compiler that keeps the requests that it is given.
struct Spy {
    answer: Box<Answer>,
    fingerprint: Mutex<Vec<u8>>,
    requests: Mutex<Vec<Request>>,
}

impl Spy {
    fn new() -> Arc<Self> {
        Self::answering(|request| rocclr::lightning().run(request))
    }

    fn answering(
        answer: impl Fn(&Request) -> Result<Response, CompileError> + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self {
            answer: Box::new(answer),
            fingerprint: Mutex::default(),
            requests: Mutex::default(),
        })
    }

    /// The requests since the last call.
    fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

impl Compiler for Spy {
    fn identity(&self) -> Result<Identity, CompileError> {
        Ok(Identity {
            description: "spy".into(),
            fingerprint: self.fingerprint.lock().unwrap().clone(),
        })
    }

    fn run(&self, request: &Request) -> Result<Response, CompileError> {
        self.requests.lock().unwrap().push(request.clone());
        (self.answer)(request)
    }
}
