//! comgr's actions, as one build asks a worker for them.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rocclr_core::compiler::CompileError;

use crate::discovery::HOW_TO_GET_COMGR;
use crate::process::wire::{self, Message};
use crate::process::{Failure, Scratch, Worker};

pub(crate) const KEEP_FUNCTIONS: &str = "-amdgpu-internalize-symbols=false";

/// The LLVM options that every build passes. Others may outlive a build in LLVM's global state.
const ORDINARY_LLVM_OPTIONS: [&str; 3] =
    ["-amdgpu-prelink", KEEP_FUNCTIONS, "-amdgpu-internalize-symbols"];

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    AddPrecompiledHeaders,
    Compile,
    CompileWithLibraries,
    LinkBitcode,
    Generate,
    Assemble,
    LinkExecutable,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Language {
    #[default]
    None,
    OpenCl1,
    OpenCl2,
    Hip,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Source = 1,
    PrecompiledHeader = 3,
    Bitcode = 6,
    Relocatable = 7,
    Executable = 8,
}

impl Action {
    /// comgr 3 closed the gaps that retired actions had left.
    pub(crate) fn number(self, major: u32) -> u64 {
        let [in_2, in_3] = match self {
            Self::AddPrecompiledHeaders => [1, 1],
            Self::Compile => [2, 2],
            Self::LinkBitcode => [4, 3],
            Self::Generate => [6, 4],
            Self::LinkExecutable => [9, 7],
            Self::Assemble => [10, 8],
            Self::CompileWithLibraries => [15, 12],
        };
        if major < 3 { in_2 } else { in_3 }
    }

    fn output(self) -> Kind {
        match self {
            Self::AddPrecompiledHeaders => Kind::PrecompiledHeader,
            Self::Compile | Self::CompileWithLibraries | Self::LinkBitcode => Kind::Bitcode,
            Self::Generate | Self::Assemble => Kind::Relocatable,
            Self::LinkExecutable => Kind::Executable,
        }
    }
}

impl Language {
    pub(crate) fn number(self, major: u32) -> u64 {
        match self {
            Self::None => 0,
            Self::OpenCl1 => 1,
            Self::OpenCl2 => 2,
            Self::Hip if major < 3 => 4,
            Self::Hip => 3,
        }
    }
}

/// An input of an action.
#[derive(Clone, Copy)]
pub(crate) struct Data<'a> {
    pub(crate) kind: Kind,
    /// What messages should call it. comgr, which makes a path of a name, never sees this.
    pub(crate) name: &'a str,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Data<'a> {
    pub(crate) fn new(kind: Kind, name: &'a str, bytes: &'a [u8]) -> Self {
        Self { kind, name, bytes }
    }

    fn file_name(&self, index: usize) -> String {
        let extension = match self.kind {
            // Only the assembler of comgr 2.4 goes by this.
            Kind::Source => "s",
            Kind::PrecompiledHeader => "pch",
            Kind::Bitcode => "bc",
            Kind::Relocatable | Kind::Executable => "o",
        };
        format!("rocclr-input-{index}.{extension}")
    }
}

/// Why a session ended early.
#[derive(Debug)]
pub(crate) enum Stop {
    Error(CompileError),
    /// The worker was ended from outside, so another try may succeed.
    Killed,
}

impl From<CompileError> for Stop {
    fn from(error: CompileError) -> Self {
        Self::Error(error)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Error(CompileError::Unavailable(format!("cannot run the compiler: {error}")))
    }
}

/// One build's use of one worker.
pub(crate) struct Session<'a> {
    worker: &'a mut Worker,
    pub(crate) scratch: Scratch,
    /// The compiler's messages so far.
    pub(crate) log: String,
    pub(crate) comgr_major: u32,
    pub(crate) target: &'a str,
    pub(crate) directory: &'a Path,
}

impl<'a> Session<'a> {
    pub(crate) fn begin(worker: &'a mut Worker) -> io::Result<Self> {
        let scratch = worker.begin()?;
        // Every comgr knows this target, which serves for work that is not for one.
        let target = "gfx900";
        Ok(Self {
            worker,
            scratch,
            log: String::new(),
            comgr_major: 0,
            target,
            directory: Path::new("/"),
        })
    }

    pub(crate) fn describe(&mut self) -> Result<Message, Stop> {
        self.call(&[wire::DESCRIBE], &[])
    }

    /// The instructions of each piece of code, as [`wire`] describes them.
    pub(crate) fn disassemble(&mut self, pieces: &[&[u8]]) -> Result<Message, Stop> {
        self.call(&[&[wire::DISASSEMBLE, &self.isa()], pieces].concat(), &[])
    }

    /// Carries out an action and gives its output, which is empty if it had none.
    pub(crate) fn act(
        &mut self,
        action: Action,
        language: Language,
        flags: &[impl AsRef<str>],
        inputs: &[Data],
    ) -> Result<Vec<u8>, Stop> {
        let flags: Vec<&str> = flags.iter().map(AsRef::as_ref).collect();
        log::debug!("{action:?} {language:?} for {}: {flags:?}", self.target);
        if sets_unusual_llvm_option(&flags) {
            self.worker.retire();
        }
        let numbers = [
            action.number(self.comgr_major),
            language.number(self.comgr_major),
            action.output() as u64,
            flags.len() as u64,
        ];
        let [action, language, output, count] = numbers.map(wire::encode);
        let (folder, isa) = (self.directory.as_os_str().as_bytes(), self.isa());
        let labels: Vec<_> = (inputs.iter().enumerate())
            .map(|(index, input)| (wire::encode(input.kind as u64), input.file_name(index)))
            .collect();
        let mut parts = vec![wire::ACT, folder, &action, &language, &isa, &output, &count];
        parts.extend(flags.iter().map(|flag| flag.as_bytes()));
        for ((kind, name), input) in labels.iter().zip(inputs) {
            parts.extend([kind, name.as_bytes(), input.bytes]);
        }
        Ok(self.call(&parts, inputs)?.pop().unwrap_or_default())
    }

    /// Fails the build with a message of our own after the compiler's.
    pub(crate) fn reject(&self, message: impl std::fmt::Display) -> Stop {
        CompileError::Rejected { log: format!("{}error: {message}\n", self.log) }.into()
    }

    fn isa(&self) -> Vec<u8> {
        format!("amdgcn-amd-amdhsa--{}", self.target).into_bytes()
    }

    fn call(&mut self, parts: &[&[u8]], inputs: &[Data]) -> Result<Message, Stop> {
        let reply = self.worker.call(parts);
        let written = self.worker.take_log();
        let written = self.without_scratch_paths(written.as_bytes(), inputs);
        self.log += &String::from_utf8_lossy(&written);
        reply.map_err(|failure| match failure {
            Failure::Killed => Stop::Killed,
            Failure::Died(cause) => CompileError::Died { cause, log: self.log.clone() }.into(),
            Failure::Refused(reason) if written.is_empty() => self.reject(reason),
            Failure::Refused(_) => CompileError::Rejected { log: self.log.clone() }.into(),
            Failure::Unavailable(reason) => CompileError::Unavailable(format!(
                "comgr cannot be loaded: {reason}. {HOW_TO_GET_COMGR}"
            ))
            .into(),
        })
    }

    /// Puts the user's names in the place of temporary paths, which differ from run to run.
    pub(crate) fn without_scratch_paths(&self, text: &[u8], inputs: &[Data]) -> Vec<u8> {
        let scratch = format!("{}/", self.scratch.path());
        let mut clean = Vec::with_capacity(text.len());
        let mut rest = text;
        while let Some(start) = memchr::memmem::find(rest, scratch.as_bytes()) {
            clean.extend_from_slice(&rest[..start]);
            rest = &rest[start + scratch.len()..];
            // comgr's files are in `comgr-RANDOM/input/`, and headers in `include/`.
            let folders =
                if rest.starts_with(b"comgr-") { 2 } else { rest.starts_with(b"include/").into() };
            rest = rest.splitn(folders + 1, |&byte| byte == b'/').last().unwrap_or_default();
        }
        clean.extend_from_slice(rest);
        for (index, input) in inputs.iter().enumerate() {
            clean = replaced(&clean, &input.file_name(index), input.name);
        }
        clean
    }
}

fn replaced(text: &[u8], old: &str, new: &str) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::with_capacity(text.len()), 0);
    for start in memchr::memmem::find_iter(text, old) {
        result.extend(text[copied..start].iter().chain(new.as_bytes()));
        copied = start + old.len();
    }
    result.extend_from_slice(&text[copied..]);
    result
}

fn sets_unusual_llvm_option(flags: &[&str]) -> bool {
    flags.iter().enumerate().any(|(index, flag)| {
        flag.starts_with("-mllvm")
            && !flags.get(index + 1).is_some_and(|next| ORDINARY_LLVM_OPTIONS.contains(next))
    })
}
