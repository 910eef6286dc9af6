//! Other people's programs, found at run time and used as filters.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use rocclr_core::compiler::CompileError;

const TIME_LIMIT: Duration = Duration::from_secs(120);

/// A program that turns its standard input into its standard output.
#[derive(Debug)]
pub struct Tool {
    /// The environment variable that overrides the search.
    pub variable: &'static str,
    /// The names to look for on the `PATH`, best first.
    pub names: &'static [&'static str],
    /// Its arguments.
    pub arguments: &'static [&'static str],
    /// What needs it and how to get it.
    pub advice: &'static str,
}

impl Tool {
    fn find(&self) -> Option<PathBuf> {
        if let Some(path) = env::var_os(self.variable) {
            return Some(path.into());
        }
        let search = env::var_os("PATH")?;
        let folders: Vec<_> = env::split_paths(&search).filter(|path| path.is_absolute()).collect();
        let places = self.names.iter().flat_map(|name| folders.iter().map(move |at| at.join(name)));
        places.into_iter().find(|path| path.is_file())
    }

    /// Changes when the program is replaced.
    pub fn fingerprint(&self) -> String {
        let file = self.find().and_then(|path| path.metadata().ok());
        format!("{:?}", file.map(|file| (file.len(), file.modified().ok())))
    }

    /// Runs it. If it refuses the input, the error's log is what it said.
    pub fn filter(&self, input: &[u8]) -> Result<Vec<u8>, CompileError> {
        let Self { names, advice, variable, .. } = self;
        let unavailable = |why: String| {
            CompileError::Unavailable(format!("{why}: {advice}, or set {variable} to its path"))
        };
        let path = self.find().ok_or_else(|| unavailable(format!("{} was not found", names[0])))?;
        let (status, output, errors) = run(Command::new(&path).args(self.arguments), input)
            .map_err(|error| unavailable(format!("{} could not run ({error})", path.display())))?;
        if status.success() {
            return Ok(output);
        }
        let said = String::from_utf8_lossy(if errors.is_empty() { &output } else { &errors });
        let log = said.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
        Err(match status.code() {
            Some(_) => CompileError::Rejected { log },
            None => CompileError::Died { cause: format!("{} ended with {status}", names[0]), log },
        })
    }
}

/// Input and output are files without names: the program can seek, and nothing is left behind.
fn run(command: &mut Command, input: &[u8]) -> io::Result<(ExitStatus, Vec<u8>, Vec<u8>)> {
    let (mut source, mut result): (File, File) = (tempfile::tempfile()?, tempfile::tempfile()?);
    source.write_all(input)?;
    source.rewind()?;
    let mut child =
        command.stdin(source).stdout(result.try_clone()?).stderr(Stdio::piped()).spawn()?;
    let mut pipe = child.stderr.take().expect("the pipe was asked for");
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut errors = Vec::new();
        sender.send(pipe.read_to_end(&mut errors).map(|_| errors))
    });
    let errors = receiver.recv_timeout(TIME_LIMIT).unwrap_or_else(|_| {
        child.kill().map(|()| format!("stopped after {TIME_LIMIT:?}").into_bytes())
    });
    let status = child.wait()?;
    let mut output = Vec::new();
    result.rewind()?;
    result.read_to_end(&mut output)?;
    Ok((status, output, errors?))
}
