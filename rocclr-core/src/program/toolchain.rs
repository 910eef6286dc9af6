//! Build, compile and link.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use super::flags::{Fixed, Flags};
use super::job::Job;
use super::module::contain;
use super::record::Record;
use super::substitute::Hashes;
use super::{
    Binary, BinaryType, BuildError, Executable, Library, Linked, Object, Plan, Program, Settings,
    Source, SourceLanguage, Stage,
};
use crate::compiler::{Compiler, Goal, Input, InputKind, Request};
use crate::elfio::{CodeObject, Target, printable};
use crate::options::{self, Call, Dumps, Language, LinkInput, Options, Problem, Unparsed};

/// A compiler with its settings. Cheap to clone, and safe to use from many threads at once.
///
/// Options are a string or a list: OpenCL's for everything but HIP, which takes clang's.
#[derive(Clone)]
pub struct Toolchain {
    compiler: Arc<dyn Compiler>,
    settings: Arc<Settings>,
}

impl fmt::Debug for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Toolchain").field("settings", &self.settings).finish_non_exhaustive()
    }
}

impl Toolchain {
    /// Starts nothing: the compiler is first used by a build that needs it.
    pub fn new(compiler: Arc<dyn Compiler>, settings: Settings) -> Self {
        Self { compiler, settings: Arc::new(settings) }
    }

    /// The same compiler under changed settings.
    pub fn with_settings(&self, change: impl FnOnce(&mut Settings)) -> Self {
        let mut changed = self.clone();
        change(Arc::make_mut(&mut changed.settings));
        changed
    }

    /// The compiler.
    pub fn compiler(&self) -> &Arc<dyn Compiler> {
        &self.compiler
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Takes a source, or a binary of any stage, to an executable.
    pub fn build(
        &self,
        program: impl Into<Program>,
        target: &Target,
        options: impl Into<Unparsed>,
    ) -> Result<Executable, BuildError> {
        let program = program.into().for_target(target)?;
        let mut job = self.start(&program, target, options.into())?;
        let code = match &program {
            Program::Source(source) => self.build_source(&mut job, source.clone()),
            Program::Binary(binary) => self.build_binary(&mut job, binary),
        };
        finish_executable(job, "Build", program.name(), code)
    }

    /// Takes a source or an intermediate language to a compiled object. HIP becomes relocatable
    /// device code.
    pub fn compile(
        &self,
        program: impl Into<Program>,
        target: &Target,
        options: impl Into<Unparsed>,
    ) -> Result<Object, BuildError> {
        let program = program.into().for_target(target)?;
        let mut job = self.start(&program, target, options.into())?;
        let binary = self.compile_program(&mut job, program);
        let (binary, report) = job.finish("Compile", binary)?;
        Ok(Object { binary, report: report.into() })
    }

    /// Links compiled objects, libraries and intermediate languages to an executable, or with
    /// `-create-library` to a library.
    pub fn link(
        &self,
        inputs: impl IntoIterator<Item = impl Into<Program>>,
        target: &Target,
        options: impl Into<Unparsed>,
    ) -> Result<Linked, BuildError> {
        let binaries = inputs.into_iter().map(|input| match input.into() {
            Program::Binary(binary) => binary.for_target(target),
            Program::Source(source) => Err(BuildError::InvalidOperation(format!(
                "{} is source; compile it before linking",
                source.name()
            ))),
        });
        self.link_binaries(&binaries.collect::<Result<Vec<_>, _>>()?, target, options.into())
    }

    fn start(
        &self,
        program: &Program,
        target: &Target,
        options: Unparsed,
    ) -> Result<Job<'_>, BuildError> {
        let options = self.parse(language(program), Call::Build, options)?;
        Ok(Job::start(&self.settings, *target, options))
    }

    fn parse(
        &self,
        language: SourceLanguage,
        call: Call,
        options: Unparsed,
    ) -> Result<Options, options::Error> {
        match (language, options) {
            (SourceLanguage::Hip, Unparsed::List(list)) => Ok(Options::from_clang(list)),
            (SourceLanguage::Hip, Unparsed::Text(text)) => match shlex::split(&text) {
                Some(list) => Ok(Options::from_clang(list)),
                None => Err(options::Error {
                    problem: Problem::UnclosedQuote,
                    span: 0..text.len(),
                    text,
                    variable: None,
                }),
            },
            (_, options) => self.settings.environment.parse(call, options),
        }
    }

    fn build_source(&self, job: &mut Job, source: Source) -> Result<Bytes, BuildError> {
        let source = job.stub(source)?;
        if let Some(substitute) = self.substitute(job, &source)? {
            return self.build_binary(job, &substitute);
        }
        let request = self.source_request(job, &source, Goal::Executable)?;
        let is_assembly = request.inputs[0].kind == InputKind::Assembly;
        let code = job.run(&*self.compiler, request)?;
        if is_assembly {
            check_metadata(source.name(), &code)?;
        }
        Ok(code.into())
    }

    fn substitute(&self, job: &mut Job, source: &Source) -> Result<Option<Binary>, BuildError> {
        let Some(list) = &self.settings.substitutions else { return Ok(None) };
        match Hashes::new(source.text(), &job.report.options).find_in(&job.resolve(list)) {
            Ok(Some((hash, path))) => {
                let binary =
                    Binary::new(path.to_string_lossy(), super::source::read(&job.resolve(&path))?)?;
                job.note(format_args!(
                    "note: substituted {} for the program with hash 0x{hash:016x}",
                    path.display()
                ));
                return Ok(Some(binary));
            }
            Ok(None) => {}
            Err(cause) => job.note(format_args!(
                "warning: cannot read the substitution list {}: {cause}",
                list.display()
            )),
        }
        Ok(None)
    }

    fn source_request(
        &self,
        job: &mut Job,
        source: &Source,
        goal: Goal,
    ) -> Result<Request, BuildError> {
        let options = job.report.options.clone();
        let flags = Flags::new(&self.settings, job.report.target, &options, Fixed::default())?;
        let mut request = Request {
            headers: source.checked_headers()?,
            name_expressions: source.name_expressions.clone(),
            ..job.request(goal, &flags)?
        };
        let kind = match (source.language(), options.language()) {
            (SourceLanguage::Hip, _) => {
                request.compile_flags = flags.compile_hip();
                request.compile_flags.extend((goal == Goal::Bitcode).then(|| "-fgpu-rdc".into()));
                InputKind::Hip
            }
            (SourceLanguage::Assembly, _) | (_, Language::Assembly) => {
                request.goal = if goal == Goal::Bitcode { Goal::Relocatable } else { goal };
                request.codegen_flags = flags.assemble();
                request
                    .codegen_flags
                    .extend(source.folder.iter().map(|folder| format!("-I{}", folder.display())));
                request.directory = job.directory()?;
                InputKind::Assembly
            }
            (_, Language::Spir) => {
                let reason =
                    format!("{}: -x spir is for SPIR bitcode, not for source", source.name());
                return Err(BuildError::Unsupported(reason));
            }
            (_, Language::OpenClC | Language::OpenClCpp) => {
                request.compile_flags = flags.compile_opencl();
                request.codegen_flags =
                    if goal == Goal::Bitcode { Vec::new() } else { flags.codegen(true) };
                InputKind::OpenCl
            }
        };
        if let Some(folder) = source.folder.as_ref().filter(|_| kind != InputKind::Assembly) {
            request.compile_flags.extend(["-iquote".into(), folder.to_string_lossy().into()]);
        }
        request.inputs.push(Input {
            name: source.name().into(),
            kind,
            bytes: source.text().into(),
        });
        job.dump_source(source, &request.compile_flags);
        Ok(request)
    }

    fn build_binary(&self, job: &mut Job, binary: &Binary) -> Result<Bytes, BuildError> {
        let plan = Plan::new(binary, &job.report.target, &job.report.options)?;
        if plan.stage == Stage::MachineCode {
            check_metadata(binary.name(), &plan.bytes)?;
            return Ok(plan.bytes);
        }
        if let Some(stored) =
            binary.options().filter(|_| binary.binary_type() != BinaryType::Executable)
        {
            let settings = stored.settings().iter().chain(job.report.options.settings());
            job.report.options = settings.cloned().collect();
        }
        Ok(self.run_plans(job, &[(binary, plan)], Goal::Executable)?.into())
    }

    /// Brings binaries to one goal together, under the job's options.
    fn run_plans(
        &self,
        job: &mut Job,
        plans: &[(&Binary, Plan)],
        goal: Goal,
    ) -> Result<Vec<u8>, BuildError> {
        let waves = plans.iter().map(|(binary, plan)| {
            (
                binary.name(),
                plan.wave64.or(binary.0.record.wave64).map(|wide| if wide { 64 } else { 32 }),
            )
        });
        let versions =
            plans.iter().map(|(binary, _)| (binary.name(), binary.0.record.code_object_version));
        let asked = ("the options", job.report.options.code_object_version());
        let fixed = Fixed {
            wave64: agreed("wave sizes", waves)?.map(|lanes| lanes == 64),
            code_object_version: agreed("code object versions", versions.chain([asked]))?,
        };
        for (binary, _) in plans {
            for option in &binary.0.record.distrusted {
                job.note(format_args!(
                    "warning: {}: its stored option {} is not applied",
                    binary.name(),
                    printable(option)
                ));
            }
            job.report.lowered_names.extend(binary.0.record.lowered_names.iter().cloned());
        }

        let options = job.report.options.clone();
        let flags = Flags::new(&self.settings, job.report.target, &options, fixed)?;
        let mut request = job.request(goal, &flags)?;
        request.inputs = plans.iter().map(|(binary, plan)| plan.input(binary.name())).collect();
        // Machine code may call into the bitcode.
        let is_whole_program = plans.iter().all(|(_, plan)| plan.stage != Stage::Relocatable);
        request.codegen_flags = match (goal, plans[0].0.0.record.language) {
            (Goal::Bitcode, _) => Vec::new(),
            (_, SourceLanguage::Hip) => flags.codegen_hip(is_whole_program),
            _ => flags.codegen(is_whole_program),
        };
        job.run(&*self.compiler, request)
    }

    fn compile_program(&self, job: &mut Job, program: Program) -> Result<Binary, BuildError> {
        let (name, language) = (program.name().to_owned(), language(&program));
        let (bitcode, text) = match program {
            Program::Source(source) => {
                let source = job.stub(source)?;
                let request = self.source_request(job, &source, Goal::Bitcode)?;
                if request.goal == Goal::Relocatable {
                    return Binary::new(name, job.run(&*self.compiler, request)?);
                }
                (job.run(&*self.compiler, request)?, Some(source.text))
            }
            Program::Binary(binary) => {
                let plan = Plan::new(&binary, &job.report.target, &job.report.options);
                let is_bare_ir = !binary.0.is_contained
                    && plan.as_ref().is_ok_and(|plan| plan.stage == Stage::LlvmIr);
                if binary.binary_type() != BinaryType::Intermediate && !is_bare_ir {
                    return Err(BuildError::InvalidOperation(format!(
                        "{name} is compiled already; build or link it"
                    )));
                }
                (self.run_plans(job, &[(&binary, plan?)], Goal::Bitcode)?, None)
            }
        };
        let binary =
            contain(&name, BinaryType::Object, bitcode, text.as_deref(), record(job, language));
        job.dump(Dumps::CONTAINER, ".bin", binary.bytes());
        Ok(binary)
    }

    fn link_binaries(
        &self,
        binaries: &[Binary],
        target: &Target,
        options: Unparsed,
    ) -> Result<Linked, BuildError> {
        let first = binaries
            .first()
            .ok_or_else(|| BuildError::InvalidOperation("there is nothing to link".into()))?;
        let language = first.0.record.language;
        let link = self.parse(language, Call::Link, options)?;
        let unknown = Options::default();
        let inputs: Vec<_> = (binaries.iter())
            .map(|binary| LinkInput {
                options: binary.options().unwrap_or(&unknown),
                takes_link_options: binary.binary_type() != BinaryType::Library
                    || binary.0.record.enable_link_options,
            })
            .collect();
        let merged = options::merge(&inputs, &link);
        let mut job = Job::start(&self.settings, *target, merged.options);
        if merged.mixed {
            job.note("warning: the inputs have different options; those of the first are used, with math relaxed only as far as all allow");
        }

        let goal = if link.create_library() { Goal::Bitcode } else { Goal::Executable };
        let plans = binaries.iter().map(|binary| Ok((binary, Plan::for_linking(binary, target)?)));
        let output = plans
            .collect::<Result<Vec<_>, _>>()
            .and_then(|plans| self.run_plans(&mut job, &plans, goal));
        if goal == Goal::Executable {
            return finish_executable(job, "Link", first.name(), output.map(Bytes::from))
                .map(Linked::Executable);
        }
        let binary = output.map(|bitcode| {
            let record = Record {
                enable_link_options: link.enable_link_options(),
                ..record(&job, language)
            };
            let binary = contain(first.name(), BinaryType::Library, bitcode, None, record);
            job.dump(Dumps::CONTAINER, ".bin", binary.bytes());
            binary
        });
        let (binary, report) = job.finish("Link", binary)?;
        Ok(Linked::Library(Library { binary, report: report.into() }))
    }
}

/// For code whose metadata no compiler wrote. Without sound metadata it could not be loaded.
fn check_metadata(name: &str, code: &[u8]) -> Result<(), BuildError> {
    let metadata = CodeObject::parse(code).and_then(|code| code.metadata());
    metadata.map(drop).map_err(BuildError::invalid(name))
}

fn language(program: &Program) -> SourceLanguage {
    match program {
        Program::Source(source) => source.language(),
        Program::Binary(binary) => binary.0.record.language,
    }
}

fn record(job: &Job, language: SourceLanguage) -> Record {
    Record {
        target: Some(job.report.target),
        language,
        options: Some(job.report.options.clone()),
        // HIP leaves the choice to the compiler.
        code_object_version: (language != SourceLanguage::Hip)
            .then_some(job.libraries.code_object_version),
        wave64: Some(job.libraries.wave64),
        lowered_names: job.report.lowered_names.clone(),
        ..Record::default()
    }
}

fn finish_executable(
    mut job: Job,
    step: &str,
    name: &str,
    code: Result<Bytes, BuildError>,
) -> Result<Executable, BuildError> {
    if let Ok(code) = &code {
        job.dump_code_object(code);
    }
    let (code, report) = job.finish(step, code)?;
    Executable::new(name, code, report)
}

/// The one value that the inputs have, if any has one.
fn agreed<'a>(
    what: &str,
    values: impl Iterator<Item = (&'a str, Option<u8>)>,
) -> Result<Option<u8>, BuildError> {
    let mut known = values.filter_map(|(name, value)| Some((name, value?)));
    let Some((name, value)) = known.next() else { return Ok(None) };
    match known.find(|&(_, other)| other != value) {
        Some((other_name, other)) => Err(BuildError::Unsupported(format!(
            "{what} differ: {value} in {name}, {other} in {other_name}"
        ))),
        None => Ok(Some(value)),
    }
}
