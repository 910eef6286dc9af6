//! What one call leaves besides its result: the log, the timing and the dump files.

use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;
use std::{env, fs, process};

use super::flags::Flags;
use super::substitute::Hashes;
use super::{BuildError, Report, Settings, Source, SourceLanguage};
use crate::compiler::{CompileError, Compiler, DeviceLibraries, Goal, Intermediate, Request};
use crate::elfio::{Target, printable_lines};
use crate::options::{self, Dumps, Options};

const INTERMEDIATES: [(Dumps, Intermediate, &str); 4] = [
    (Dumps::PREPROCESSED, Intermediate::Preprocessed, ".i"),
    (Dumps::COMPILED_BITCODE, Intermediate::CompiledBitcode, "_optimized.bc"),
    (Dumps::LINKED_BITCODE, Intermediate::LinkedBitcode, "_linked.bc"),
    (Dumps::ASSEMBLY, Intermediate::Assembly, ".s"),
];

/// The longest file name that Linux's file systems take.
const NAME_MAX: usize = 255;

// Counted by the process, so that two toolchains never write the same file.
static DUMPING_BUILDS: AtomicU32 = AtomicU32::new(0);
static CODE_OBJECTS: AtomicU32 = AtomicU32::new(0);
static STUBS: AtomicU32 = AtomicU32::new(0);

/// One build, compile or link under way.
pub(super) struct Job<'a> {
    settings: &'a Settings,
    pub(super) report: Report,
    /// What the last request asked for.
    pub(super) libraries: DeviceLibraries,
    number: u32,
    started: Instant,
}

impl<'a> Job<'a> {
    pub(super) fn start(settings: &'a Settings, target: Target, options: Options) -> Self {
        let writes = !options.dumps().is_empty() || options.build_log().is_some();
        let number = if writes { DUMPING_BUILDS.fetch_add(1, Relaxed) } else { 0 };
        let log = options.help().map(options::help).unwrap_or_default();
        let report = Report { log, ..Report::new(target, options) };
        Self {
            settings,
            report,
            libraries: DeviceLibraries::default(),
            number,
            started: Instant::now(),
        }
    }

    pub(super) fn note(&mut self, line: impl std::fmt::Display) {
        let _ = writeln!(self.report.log, "{line}");
    }

    /// Where a path in an option or a setting leads.
    pub(super) fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.settings.directory.as_deref().unwrap_or(Path::new("")).join(path)
    }

    pub(super) fn directory(&self) -> Result<PathBuf, BuildError> {
        let directory =
            self.settings.directory.as_ref().map_or_else(env::current_dir, std::path::absolute);
        directory.map_err(|cause| BuildError::Read { path: self.resolve("."), cause })
    }

    /// A request that lacks only its inputs and flags.
    pub(super) fn request(&self, goal: Goal, flags: &Flags) -> Result<Request, BuildError> {
        Ok(Request {
            target: self.report.target.to_string(),
            goal,
            directory: if flags.depend_on_directory() { self.directory()? } else { "/".into() },
            libraries: flags.libraries(),
            ..Request::default()
        })
    }

    /// Runs a request, writes the dumps that it yields, and gives its output.
    pub(super) fn run(
        &mut self,
        compiler: &dyn Compiler,
        mut request: Request,
    ) -> Result<Vec<u8>, BuildError> {
        let mut dumps = self.report.options.dumps();
        if request.goal == Goal::Bitcode && !request.compile_flags.is_empty() {
            // Nothing of the user's has been linked yet.
            dumps.remove(Dumps::LINKED_BITCODE);
        }
        request.keep = INTERMEDIATES
            .iter()
            .filter(|(dump, ..)| dumps.contains(*dump))
            .map(|(_, form, _)| *form)
            .collect();
        self.libraries = request.libraries;
        let response = compiler.run(&request)?;
        self.report.log += &response.log;
        for (form, bytes) in &response.intermediates {
            for (dump, _, suffix) in INTERMEDIATES.iter().filter(|(_, known, _)| known == form) {
                self.dump(*dump, suffix, bytes);
            }
        }
        if request.goal == Goal::Executable {
            self.dump(Dumps::CODE_OBJECT, ".so", &response.output);
        }
        self.report.dependencies = response.dependencies;
        self.report
            .lowered_names
            .extend(request.name_expressions.into_iter().zip(response.lowered_names));
        Ok(response.output)
    }

    pub(super) fn dump(&mut self, dump: Dumps, suffix: &str, bytes: &[u8]) {
        if self.report.options.dumps().contains(dump) {
            let prefix =
                self.report.options.dump_prefix().replace("%pid%", &process::id().to_string());
            let target = self.report.target.to_string().replace(':', "_");
            self.write(&shortened(format!("{prefix}_{}_{target}", self.number), suffix), bytes);
        }
    }

    /// Dumps a source under a comment that says how it was compiled and how to substitute it.
    pub(super) fn dump_source(&mut self, source: &Source, flags: &[String]) {
        if !self.report.options.dumps().contains(Dumps::SOURCE) {
            return;
        }
        let suffix = match source.language() {
            SourceLanguage::OpenCl => ".cl",
            SourceLanguage::Hip => ".hip",
            SourceLanguage::Assembly => return,
        };
        let hashes = Hashes::new(source.text(), &self.report.options);
        let comment = format!(
            "/* Flags: {}\n   Hash of the source: 0x{:016x}\n   Hash of the source and options: 0x{:016x}\n*/\n",
            flags.join(" ").replace("*/", "* /").replace("/*", "/ *"),
            hashes.source,
            hashes.with_options,
        );
        self.dump(Dumps::SOURCE, suffix, &[comment.as_bytes(), source.text()].concat());
    }

    pub(super) fn dump_code_object(&mut self, bytes: &[u8]) {
        if self.settings.dump_code_objects {
            self.write(&format!("_code_object{:04}.o", CODE_OBJECTS.fetch_add(1, Relaxed)), bytes);
        }
    }

    /// Saves an OpenCL source for editing, or takes the edited file in its place.
    pub(super) fn stub(&mut self, mut source: Source) -> Result<Source, BuildError> {
        let is_opencl = source.language() == SourceLanguage::OpenCl;
        if let Some(application) = self.settings.stub_name.as_ref().filter(|_| is_opencl) {
            let name = format!("{application}_program_{}.cl", STUBS.fetch_add(1, Relaxed));
            if self.resolve(&name).exists() {
                source.text = Source::from_file(self.resolve(&name))?.text;
                self.note(format_args!("note: building {name} in place of {}", source.name()));
            } else {
                self.write(&name, source.text());
            }
        }
        Ok(source)
    }

    fn write(&mut self, name: &str, bytes: &[u8]) {
        if let Err(cause) = fs::write(self.resolve(name), bytes) {
            self.note(format_args!("warning: cannot write {name}: {cause}"));
        }
    }

    /// Completes the log, and hands it to the result or to the error.
    pub(super) fn finish<T>(
        mut self,
        step: &str,
        mut outcome: Result<T, BuildError>,
    ) -> Result<(T, Report), BuildError> {
        self.report.elapsed = self.started.elapsed();
        let mut compiler_log = match &mut outcome {
            Err(BuildError::Compiler(
                CompileError::Rejected { log } | CompileError::Died { log, .. },
            )) => Some(log),
            _ => None,
        };
        self.report.log += compiler_log.as_deref().map_or("", String::as_str);
        if self.report.options.time() {
            let microseconds = self.report.elapsed.as_micros();
            self.note(format_args!("Total {step} Time: {microseconds} us"));
        }
        if let Some(log) = &mut compiler_log {
            log.clone_from(&self.report.log);
        }
        if let Some(place) = self.report.options.build_log().map(String::from) {
            let log = outcome.as_ref().map_or_else(BuildError::log, |_| self.report.log.clone());
            match place.as_str() {
                _ if log.is_empty() => {}
                "stdout" => drop(io::stdout().write_all(printable_lines(&log).as_bytes())),
                "stderr" => drop(io::stderr().write_all(printable_lines(&log).as_bytes())),
                name => self.write(&format!("{name}.{}", self.number), log.as_bytes()),
            }
        }
        Ok((outcome?, self.report))
    }
}

/// Joins a path and a suffix. If the file's name would be too long, its tail gives way to a hash.
fn shortened(path: String, suffix: &str) -> String {
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    if path.len() - name_start + suffix.len() <= NAME_MAX {
        return path + suffix;
    }
    let room = NAME_MAX - suffix.len() - u32::MAX.to_string().len();
    let (head, tail) = path.split_at(path.floor_char_boundary(name_start + room));
    let hash =
        tail.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(33).wrapping_add(byte.into()));
    format!("{head}{hash}{suffix}")
}
