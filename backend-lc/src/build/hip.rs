//! HIP as hiprtc compiles it, but with its header parsed once for each target and set of flags.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use memchr::memmem;
use parking_lot::Mutex;
use rocclr_core::compiler::{CompileError, Goal, Input, InputKind, Intermediate};

use super::precompiled::drop_eager_lists;
use super::source::{flag_groups, includes_a_file, literal, macro_name, named, words};
use super::{Build, for_frontend, strings};
use crate::bitcode::Module;
use crate::comgr::{Action, Data, Kind, Language, Stop};
use crate::elf::{self, Elf};
use crate::process::memory_file;
use crate::toolchain::Once;

/// Absolute, since precompiling would otherwise put the working folder before it.
const HEADER_NAME: &str = "/hiprtc_runtime.h";

/// hiprtc's option for sources that bring their own declarations.
const NO_HEADER: &str = "--hiprtc-no-builtin-header";

/// How many precompiled headers a process holds in memory, at several megabytes each.
const HEADERS_HELD: usize = 8;

/// A precompiled header, which stays open while any build has a share in it.
type Slot = Arc<Once<File>>;

/// A toolchain's HIP header and its precompiled forms.
pub(crate) struct Hip {
    header: Vec<u8>,
    words: OnceLock<HashSet<Box<[u8]>>>,
    /// The flags that hiprtc puts before the user's.
    flags: Vec<String>,
    /// The most recently used is last.
    precompiled: Mutex<VecDeque<(blake3::Hash, Slot)>>,
}

impl Hip {
    fn load(library: Option<&Path>) -> Result<Self, CompileError> {
        let found = library.and_then(|path| {
            let header = header_in(&fs::read(path).ok()?)?.to_vec();
            Some((header, path.file_name()?.to_str()?.split_once(".so")?.1))
        });
        let (header, version) = found.ok_or_else(|| {
            CompileError::Unavailable(
                "building HIP needs its header, which is in libhiprtc-builtins.so, and there is \
                 none beside comgr. Install hip-runtime-amd (ROCm or conda-forge), or your \
                 system's libhiprtc or libhiprtc-builtins package."
                    .into(),
            )
        })?;
        let mut numbers = version.split(['.', '-']).skip(1).map(str::parse::<u32>);
        let [major, minor, patch] =
            [6, 0, 0].map(|default| numbers.next().and_then(Result::ok).unwrap_or(default));
        let mut flags = vec![
            format!("--hip-version={major}.{minor}.{patch}"),
            format!("-DHIP_VERSION_MAJOR={major}"),
            format!("-DHIP_VERSION_MINOR={minor}"),
            format!("-DHIP_VERSION_PATCH={patch}"),
            format!("-std=c++{}", if major < 7 { 14 } else { 17 }),
        ];
        flags.extend(strings(&["-O3", "-D__HIPCC_RTC__", "-nogpuinc", "-nogpulib"]));
        flags.extend(strings(&["-Wno-gnu-line-marker", "-Wno-missing-prototypes"]));
        Ok(Self { header, words: OnceLock::new(), flags, precompiled: Mutex::default() })
    }

    /// Whether parsing the header could go differently with this flag than without it.
    fn is_affected_by(&self, group: &[String]) -> bool {
        let flag = group.concat();
        if let Some(name) = macro_name(&flag) {
            return name.starts_with("__")
                || self.flags.contains(&flag)
                || self.mentions(name.as_bytes());
        }
        let harmless = ["-I", "-iquote", "-R"].iter().any(|start| flag.starts_with(start));
        !(harmless || includes_a_file(&flag) || flag.starts_with("-W") && !flag.contains(','))
    }

    fn mentions(&self, name: &[u8]) -> bool {
        let all = || words(&self.header).map(Box::from).collect();
        memmem::find(&self.header, name).is_some() && self.words.get_or_init(all).contains(name)
    }

    fn slot(&self, key: blake3::Hash) -> Slot {
        let mut held = self.precompiled.lock();
        let known = held.iter().position(|(other, _)| *other == key).and_then(|at| held.remove(at));
        let slot = known.map(|(_, slot)| slot).unwrap_or_default();
        if held.len() == HEADERS_HELD {
            held.pop_front();
        }
        held.push_back((key, slot.clone()));
        slot
    }
}

fn header_in(library: &[u8]) -> Option<&[u8]> {
    if let Some(header) = elf::exported_data(library, "__hipRTC_header") {
        let size = elf::exported_data(library, "__hipRTC_header_size")?.first_chunk()?;
        let header = header.get(..u32::from_ne_bytes(*size) as usize)?;
        return header.split(|&byte| byte == 0).next();
    }
    // Debian's hiprtc holds the text with no symbol.
    let opening =
        b"#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"";
    let text = library[memmem::find(library, opening)?..].split(|&byte| byte == 0).next()?;
    Some(&text[..memchr::memrchr(b'\n', text)? + 1])
}

impl Build<'_> {
    /// Whether the one source goes straight to machine code, with nothing to link to its bitcode.
    pub(super) fn is_whole_hip_program(&self) -> bool {
        let request = self.request;
        request.inputs.len() == 1
            && request.goal != Goal::Bitcode
            && !request.compile_flags.iter().any(|flag| flag == "-fgpu-rdc")
    }

    /// Gives a relocatable object for a whole program, and bitcode for a part of one.
    pub(super) fn compile_hip(&mut self, input: &Input) -> Result<Vec<u8>, Stop> {
        let (request, whole) = (self.request, self.is_whole_hip_program());
        let hip = self.toolchain.hip.get(|| Hip::load(self.installation.hip_library.as_deref()))?;
        let mut flags = hip.flags.clone();
        flags.extend(strings(if whole { &[] } else { &["-fgpu-rdc"] }));
        flags.extend(request.compile_flags.iter().filter(|flag| *flag != NO_HEADER).cloned());
        let has_header = !request.compile_flags.iter().any(|flag| flag == NO_HEADER);

        let header = if has_header { self.precompiled_header(hip, &flags)? } else { None };
        let mut text = named(&input.name, &input.bytes);
        let last_source = request.inputs.iter().rfind(|other| other.kind == InputKind::Hip);
        if last_source.is_some_and(|last| std::ptr::eq(last, input)) {
            text.extend(name_declarations(&request.name_expressions).bytes());
        }
        let source = Data::new(Kind::Source, &input.name, &text);
        // Left alone, clang derives this from the temporary path, and symbols carry it.
        let unit =
            blake3::Hasher::new().update(&text).update(flags.join("\0").as_bytes()).finalize();
        flags.push(format!("-cuid={}", unit.to_hex()));
        let wants_text = request.keep.contains(&Intermediate::Preprocessed);
        let with_text = match has_header && (header.is_none() || wants_text) {
            true => [self.header_text_flags(hip)?, flags.clone()].concat(),
            false => flags.clone(),
        };
        let mut flags = match &header {
            Some((_, path)) => {
                flags.extend(for_frontend("-include-pch", path));
                flags.extend(strings(&["-Xclang", "-fno-validate-pch"]));
                flags
            }
            None => with_text.clone(),
        };
        for library in self.libraries(Language::Hip, &flags)?.libraries {
            flags.extend(self.library_flags(&library.name, &library.bytes)?);
        }

        let run = |build: &mut Self, form: &str| {
            let flags: Vec<_> = flags.iter().cloned().chain(strings(&["-Xclang", form])).collect();
            build.compile(Language::Hip, input, &flags, &[source])
        };
        let output = run(self, if whole { "-emit-obj" } else { "-emit-llvm-bc" })?;
        self.keep_preprocessed(Language::Hip, input, &with_text, source)?;
        self.keep(Intermediate::CompiledBitcode, |build| {
            let module = if whole { run(build, "-emit-llvm-bc")? } else { output.clone() };
            build.link(&[(&input.name, module)])
        })?;
        if whole {
            self.keep(Intermediate::Assembly, |build| run(build, "-S"))?;
        }
        Ok(output)
    }

    fn header_text_flags(&self, hip: &Hip) -> Result<Vec<String>, Stop> {
        let path = self.session.scratch.write("hip.h", &named(HEADER_NAME, &hip.header))?;
        Ok(for_frontend("-include", path).into())
    }

    /// The precompiled header for these flags, and a path by which the worker can open it.
    fn precompiled_header(
        &mut self,
        hip: &Hip,
        flags: &[String],
    ) -> Result<Option<(Slot, String)>, Stop> {
        // The worker reads our checked copy through /proc, where nobody can truncate it.
        // SAFETY: this request takes no arguments and only reads a flag.
        let visible = unsafe { libc::prctl(libc::PR_GET_DUMPABLE) } == 1;
        let Some(process) = fs::read_link("/proc/self").ok().filter(|_| visible) else {
            return Ok(None);
        };
        let relevant = flag_groups(flags).filter(|group| hip.is_affected_by(group));
        let mut flags: Vec<_> = relevant.flatten().cloned().collect();
        let key = blake3::hash(format!("{:?}", (&self.request.target, &flags)).as_bytes());
        let slot = hip.slot(key);
        let said = self.session.log.len();
        let file = slot.get(|| {
            let name = format!("hip-{:.32}", key.to_hex().as_str());
            let bytes = match self.toolchain.recall(&name) {
                Some(bytes) => bytes,
                None => {
                    flags.extend(for_frontend("-emit-pch", "-fmodules-embed-all-files"));
                    flags.extend(self.header_text_flags(hip)?);
                    let empty = [Data::new(Kind::Source, HEADER_NAME, b"\n")];
                    let mut bytes =
                        self.session.act(Action::Compile, Language::Hip, &flags, &empty)?;
                    drop_eager_lists(&mut bytes);
                    self.toolchain.remember(&name, &bytes);
                    bytes
                }
            };
            let mut file = memory_file(c"rocclr-hip-header")?;
            file.write_all(&bytes)?;
            Ok(file)
        });
        self.session.log.truncate(said);
        let path = match file {
            Ok(file) => format!("/proc/{}/fd/{}", process.display(), file.as_raw_fd()),
            // Compiling the header with the source will say what is wrong with the flags.
            Err(Stop::Error(CompileError::Rejected { .. })) => return Ok(None),
            Err(other) => return Err(other),
        };
        Ok(Some((slot, path)))
    }

    /// Reads back what [`name_declarations`] stored, from bitcode or a code object.
    pub(super) fn lowered_names(&self, output: &[u8]) -> Result<Vec<String>, Stop> {
        let expressions = &self.request.name_expressions;
        if expressions.is_empty() {
            return Ok(Vec::new());
        }
        let (module, object) = (Module::parse(output), Elf::parse(output).ok());
        let lowered = expressions.iter().enumerate().map(|(index, expression)| {
            let array = array_name(index);
            let mangled = format!("_ZL{}{array}", array.len());
            // Relocatable device code adds a suffix to static names.
            let wanted = |name: &[u8]| name.starts_with(mangled.as_bytes());
            let symbol = (module.as_ref().and_then(|module| module.last_pointee(wanted)))
                .or_else(|| elf::last_pointee(object.as_ref()?, wanted));
            symbol.map(|name| String::from_utf8_lossy(name).into_owned()).ok_or_else(|| {
                self.session.reject(format_args!(
                    "{expression:?} names no function or variable of the program"
                ))
            })
        });
        lowered.collect()
    }
}

fn array_name(index: usize) -> String {
    format!("__amdgcn_name_expr_{}", index + 1)
}

/// Stores each expression's address, which instantiates templates and has the compiler spell the
/// symbol. The names and layout are the ones that comgr's own lookup expects.
fn name_declarations(expressions: &[String]) -> String {
    let declarations = expressions.iter().enumerate().map(|(index, expression)| {
        let (array, text) = (array_name(index), literal(expression));
        let operand = expression.trim_start().trim_start_matches('&').replace(['\n', '\r'], " ");
        format!(
            "\n\n#line {} \"<name expression>\"\n\
             static __device__ const void *{array}[] = {{{text}, (void *)&{operand}}}; \
             static auto {array}_on_host = {array};\n",
            index + 1
        )
    });
    declarations.collect()
}
