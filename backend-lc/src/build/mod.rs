//! Carries out a request as a sequence of comgr actions.
//!
//! The sequence and the flags are those of AMD's runtimes, so that the machine code is theirs too.
//! What differs is how the device libraries and HIP's header reach clang.

mod disassembly;
mod hip;
mod opencl;
mod precompiled;
mod source;

use std::borrow::Cow;
use std::path::{self, PathBuf};

use rocclr_core::compiler::{
    CompileError, Goal, Input, InputKind, Intermediate, Request, Response,
};
use rocclr_core::text::without_byte_order_mark;

use rocclr_core::elfio::Target;

pub(crate) use hip::Hip;

use opencl::STOP_AT_BITCODE;

use crate::comgr::{Action, Data, KEEP_FUNCTIONS, Kind, Language, Session, Stop};
use crate::libraries::Selection;
use crate::toolchain::{Installation, Toolchain};

/// What messages call the program once its inputs have been linked.
const LINKED: &str = "program";

pub(crate) fn run(toolchain: &Toolchain, request: &Request) -> Result<Response, CompileError> {
    let installation = toolchain.installation()?;
    check(installation, request)?;
    let directory = path::absolute(request.directory.join(".")).ok().filter(|path| path.is_dir());
    // A build that names no file must not fail because its folder has been deleted.
    let directory = directory.unwrap_or_else(|| PathBuf::from("/"));
    toolchain.with_worker(|worker| {
        let mut session = Session::begin(worker)?;
        session.comgr_major = installation.version.0;
        session.target = &request.target;
        session.directory = &directory;
        let mut build =
            Build { toolchain, installation, request, session, response: Response::default() };
        let output = build.make()?;
        Ok(Response { output, log: build.session.log, ..build.response })
    })
}

fn check(installation: &Installation, request: &Request) -> Result<(), CompileError> {
    use InputKind::{Assembly, Executable, Hip, LlvmIr, OpenCl, Relocatable};
    let Installation { version: (major, minor), llvm_version, processors, .. } = installation;
    let unsupported = |reason| Err(CompileError::Unsupported(reason));
    if !installation.supports(&request.target) {
        return unsupported(format!(
            "comgr {major}.{minor} (LLVM {llvm_version}) cannot build for {:?}; it knows {}",
            request.target,
            processors.join(", ")
        ));
    }
    if request.target.contains(':')
        && let Err(why) = request.target.parse::<Target>()
    {
        return unsupported(format!("cannot build for {:?}: {why}", request.target));
    }
    if request.inputs.is_empty() {
        return unsupported("there is nothing to build".into());
    }
    for Input { name, kind, bytes } in &request.inputs {
        let alone = request.inputs.len() == 1;
        let obstacle = match (kind, request.goal) {
            (OpenCl | Hip | LlvmIr, _) => continue,
            // The linker would take anything else for a script.
            (Relocatable | Executable, _) if !bytes.starts_with(b"\x7fELF") => {
                "is not a code object"
            }
            (Assembly | Relocatable | Executable, Goal::Bitcode) => "cannot be turned into bitcode",
            (Executable, goal) if !alone || goal == Goal::Relocatable => "is already linked",
            (Assembly | Relocatable, Goal::Relocatable) if !alone => {
                "can only be linked into an executable"
            }
            (Assembly | Relocatable | Executable, _) => continue,
            _ => "must be translated to LLVM IR first, which takes the `hsail` feature",
        };
        return unsupported(format!("{name:?}, given as {kind:?}, {obstacle}"));
    }
    Ok(())
}

struct Build<'a> {
    toolchain: &'a Toolchain,
    installation: &'a Installation,
    request: &'a Request,
    session: Session<'a>,
    response: Response,
}

impl<'a> Build<'a> {
    fn make(&mut self) -> Result<Vec<u8>, Stop> {
        let request = self.request;
        self.write_headers()?;
        let output = match (&request.inputs[..], request.goal) {
            ([Input { kind: InputKind::Executable, bytes, .. }], _)
            | ([Input { kind: InputKind::Relocatable, bytes, .. }], Goal::Disassembly) => {
                Cow::from(bytes)
            }
            _ => self.translate_and_link()?.into(),
        };
        self.response.lowered_names = self.lowered_names(&output)?;
        match request.goal {
            Goal::Disassembly => {
                disassembly::list(&mut self.session, &output, &request.only_symbols)
            }
            Goal::Bitcode | Goal::Relocatable | Goal::Executable => Ok(output.into()),
        }
    }

    fn translate_and_link(&mut self) -> Result<Vec<u8>, Stop> {
        let request = self.request;
        let (mut modules, mut objects) = (Vec::new(), Vec::new());
        for input in &request.inputs {
            let (list, bytes) = match input.kind {
                InputKind::OpenCl => (&mut modules, self.compile_opencl(input)?),
                InputKind::Hip if self.is_whole_hip_program() => {
                    (&mut objects, self.compile_hip(input)?)
                }
                InputKind::Hip => (&mut modules, self.compile_hip(input)?),
                InputKind::Assembly => (&mut objects, self.assemble(input)?),
                InputKind::LlvmIr => (&mut modules, without_byte_order_mark(&input.bytes).to_vec()),
                _ => (&mut objects, input.bytes.clone()),
            };
            // comgr takes no empty data, and an empty file has nothing to add to a link.
            list.push((&input.name[..], if bytes.is_empty() { b"\n".to_vec() } else { bytes }));
        }
        if !modules.is_empty() {
            let name = if let [(only, _)] = modules[..] { only } else { LINKED };
            let linked = self.link_modules(&modules)?;
            if request.goal == Goal::Bitcode {
                return self.completed(linked);
            }
            objects.push((name, self.generate(name, &linked)?));
        }
        if request.goal == Goal::Relocatable {
            return Ok(objects.swap_remove(0).1);
        }
        // comgr 2.4 would leave an undefined symbol for the GPU to trip over.
        let flags = ["-Wl,--no-undefined"];
        self.session.act(
            Action::LinkExecutable,
            Language::None,
            &flags,
            &data(Kind::Relocatable, &objects),
        )
    }

    fn link(&mut self, modules: &[(&str, impl AsRef<[u8]>)]) -> Result<Vec<u8>, Stop> {
        self.session.act(
            Action::LinkBitcode,
            Language::OpenCl1,
            &[""; 0],
            &data(Kind::Bitcode, modules),
        )
    }

    /// Even one module is linked, which drops what it does not use and its temporary name.
    fn link_modules(&mut self, modules: &[(&str, Vec<u8>)]) -> Result<Vec<u8>, Stop> {
        if self.has_ir() {
            self.prepare_libraries()?;
        }
        self.link(modules).map_err(|stop| self.with_line_numbers(stop, modules))
    }

    /// Sources get their library functions as they are compiled, but IR may lack some.
    fn has_ir(&self) -> bool {
        self.request.inputs.iter().any(|input| input.kind == InputKind::LlvmIr)
    }

    fn lacks_libraries(&self, module: &[u8]) -> Result<bool, Stop> {
        let libraries = || self.libraries(Language::OpenCl1, &self.flags_for_libraries());
        Ok(self.has_ir() && !libraries()?.is_linked_into(module))
    }

    /// The module with its library functions.
    fn completed(&mut self, mut module: Vec<u8>) -> Result<Vec<u8>, Stop> {
        if self.lacks_libraries(&module)? {
            let whole =
                self.link_libraries(&module, &self.flags_for_libraries(), &STOP_AT_BITCODE)?;
            module = self.link(&[(LINKED, whole)])?;
        }
        self.keep(Intermediate::LinkedBitcode, |_| Ok(module.clone()))?;
        Ok(module)
    }

    /// comgr's linker does not say where IR text is wrong, but clang does.
    fn with_line_numbers(&mut self, stop: Stop, modules: &[(&str, Vec<u8>)]) -> Stop {
        if !matches!(stop, Stop::Error(CompileError::Rejected { .. })) {
            return stop;
        }
        let mut texts = modules.iter().filter(|(_, bytes)| !bytes.contains(&0));
        let located = texts.find_map(|(name, text)| {
            self.session.log.clear();
            let flags = ["-nogpulib", "-O0", "-w", "-emit-llvm"];
            let input = [Data::new(Kind::Bitcode, name, text)];
            self.session.act(Action::Generate, Language::None, &flags, &input).err()
        });
        located
            .filter(|found| matches!(found, Stop::Error(CompileError::Rejected { .. })))
            .unwrap_or(stop)
    }

    fn generate(&mut self, name: &str, module: &[u8]) -> Result<Vec<u8>, Stop> {
        if self.request.keep.contains(&Intermediate::LinkedBitcode) {
            self.completed(module.to_vec())?;
        }
        let lacks_libraries = self.lacks_libraries(module)?;
        let run = |build: &mut Self, form: &str| {
            // Newer releases of comgr drop every function that no kernel reaches, asked or not.
            let mut flags: Vec<_> = strings(&["-mllvm", KEEP_FUNCTIONS]).collect();
            flags.extend_from_slice(&build.request.codegen_flags);
            flags.extend(strings(&["-nogpulib", "-Qunused-arguments", "-Xclang", form]));
            if lacks_libraries {
                // One run of clang then links them and goes on to machine code.
                return build.link_libraries(module, &build.flags_for_libraries(), &flags);
            }
            let input = [Data::new(Kind::Bitcode, name, module)];
            build.session.act(Action::Generate, Language::None, &flags, &input)
        };
        let object = run(self, "-emit-obj")?;
        self.keep(Intermediate::Assembly, |build| run(build, "-S"))?;
        Ok(object)
    }

    fn assemble(&mut self, input: &Input) -> Result<Vec<u8>, Stop> {
        let mut flags = self.include_flags();
        flags.extend(
            self.request.codegen_flags.iter().cloned().chain(strings(&["-Qunused-arguments"])),
        );
        let text = [without_byte_order_mark(&input.bytes), b"\n"].concat();
        let source = [Data::new(Kind::Source, &input.name, &text)];
        let object = self.session.act(Action::Assemble, Language::None, &flags, &source)?;
        self.note_assembler_includes(&text);
        Ok(object)
    }

    /// Records a form if the request wants it. Making it repeats a step, whose messages are dropped.
    fn keep(
        &mut self,
        form: Intermediate,
        make: impl FnOnce(&mut Self) -> Result<Vec<u8>, Stop>,
    ) -> Result<(), Stop> {
        if self.request.keep.contains(&form) {
            let said = self.session.log.len();
            let bytes = make(self)?;
            self.session.log.truncate(said);
            self.response.intermediates.push((form, bytes));
        }
        Ok(())
    }

    fn libraries(&self, language: Language, flags: &[String]) -> Result<Selection<'a>, Stop> {
        let all = self.toolchain.libraries()?;
        Ok(all.select(language, &self.request.target, flags, self.installation.llvm_major()))
    }

    /// Writes a library where clang can read it, and gives the flags that link it.
    fn library_flags(&self, name: &str, bitcode: &[u8]) -> Result<[String; 4], Stop> {
        let path = self.session.scratch.write(&format!("{name}.bc"), bitcode)?;
        Ok(for_frontend("-mlink-builtin-bitcode", path))
    }
}

fn data<'a>(kind: Kind, files: &'a [(&str, impl AsRef<[u8]>)]) -> Vec<Data<'a>> {
    files.iter().map(|(name, bytes)| Data::new(kind, name, bytes.as_ref())).collect()
}

fn strings<'a>(flags: &'a [&str]) -> impl Iterator<Item = String> + 'a {
    flags.iter().map(|&flag| flag.into())
}

/// Passes a flag and its value by clang's driver.
fn for_frontend(flag: &str, value: impl Into<String>) -> [String; 4] {
    ["-Xclang".into(), flag.into(), "-Xclang".into(), value.into()]
}
