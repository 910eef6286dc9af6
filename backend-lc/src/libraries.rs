//! AMD's device libraries: getting them out of comgr, and choosing what a program needs of them.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bytes::Bytes;
use rocclr_core::compiler::CompileError;

use crate::bitcode::Module;
use crate::comgr::{Action, Data, Kind, Language, Session, Stop};
use crate::process::wire::Message;
use crate::toolchain::processor;

pub(crate) struct Libraries(HashMap<String, Library>);

pub(crate) struct Library {
    pub(crate) name: String,
    pub(crate) bytes: Bytes,
    module: OnceLock<Option<Module<Bytes>>>,
}

impl Libraries {
    /// The name and content of each library. The worker must keep its files and log its commands,
    /// which is the only way to the libraries that every comgr has.
    pub(crate) fn extract(session: &mut Session) -> Result<Message, Stop> {
        let source = [Data::new(Kind::Source, "probe", b"\n")];
        // Stopping before the libraries are opened saves most of the time.
        session.act(
            Action::CompileWithLibraries,
            Language::OpenCl1,
            &["-Xclang", "-E"],
            &source,
        )?;
        let written = fs::read_dir(session.scratch.path())?
            .filter_map(|entry| Some(entry.ok()?.path().join("rocm/amdgcn/bitcode")));
        // A comgr that finds the libraries installed writes none.
        let installed = session.log.split('"').filter(|word| word.starts_with('/'));
        let installed =
            installed.filter_map(|word| word.strip_suffix("/ocml.bc")).map(PathBuf::from);
        let folder = written.chain(installed).find(|folder| folder.is_dir()).ok_or_else(|| {
            CompileError::Unavailable("this comgr has no device libraries".into())
        })?;
        let mut files = Message::new();
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "bc") {
                files.extend([stem(&path).into_bytes(), fs::read(&path)?]);
            }
        }
        Ok(files)
    }

    pub(crate) fn new(files: &[Bytes]) -> Self {
        let libraries = files.as_chunks().0.iter().map(|[name, bytes]| {
            let name = String::from_utf8_lossy(name).into_owned();
            (name.clone(), Library { name, bytes: bytes.clone(), module: OnceLock::new() })
        });
        Self(libraries.collect())
    }

    pub(crate) fn select(
        &self,
        language: Language,
        target: &str,
        flags: &[String],
        llvm_major: u32,
    ) -> Selection<'_> {
        let names = names(language, target, flags, llvm_major);
        Selection {
            // Newer releases have retired some of the switches.
            libraries: names.iter().filter_map(|name| self.0.get(name)).collect(),
            unoptimised: flags.iter().any(|flag| flag == "-O0" || flag == "-cl-opt-disable"),
        }
    }
}

/// Releases differ in how they spell generic targets.
fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_")
}

impl Library {
    pub(crate) fn module(&self) -> Option<&Module<Bytes>> {
        self.module.get_or_init(|| Module::parse(self.bytes.clone())).as_ref()
    }
}

/// The name and content of a part of a library.
pub(crate) type Part<'a> = (&'a str, Vec<u8>);

/// The libraries that clang would link for some flags, in its order. Each may need later ones.
pub(crate) struct Selection<'a> {
    pub(crate) libraries: Vec<&'a Library>,
    /// Control variables then stay in the code object, in an order that even a library's
    /// unused variables affect.
    unoptimised: bool,
}

impl<'a> Selection<'a> {
    /// What `program` needs.
    pub(crate) fn needed_parts(&self, program: &[u8]) -> Vec<Part<'a>> {
        let program = Module::parse(program);
        self.parts_for(program.as_ref().map(|module| module.undefined().collect()))
    }

    /// Whether `program` has all that it needs.
    pub(crate) fn is_linked_into(&self, program: &[u8]) -> bool {
        let lacks = |symbol: &[u8]| {
            self.libraries
                .iter()
                .any(|library| library.module().is_none_or(|module| module.defines(symbol)))
        };
        Module::parse(program).is_some_and(|program| !program.undefined().any(lacks))
    }

    /// What a source that holds these words is likely to need, unless that is so much that finding
    /// out for certain would be quicker.
    pub(crate) fn likely_parts(&self, words: &BTreeSet<&[u8]>) -> Option<Vec<Part<'a>>> {
        const MOST_SYMBOLS: usize = 400;
        let elements: Vec<_> = words.iter().filter_map(|word| mangled_element(word)).collect();
        let mut symbols = Vec::new();
        for library in &self.libraries {
            let module = library.module()?;
            for word in words {
                // These have dozens of overloads each, whose names end in the type pointed to.
                let is_by_pointer = matches!(without_width(word), b"vload" | b"vstore");
                symbols.extend(module.overloads(word).filter(|symbol| {
                    !is_by_pointer || elements.iter().any(|element| symbol.ends_with(element))
                }));
            }
        }
        (symbols.len() <= MOST_SYMBOLS).then(|| self.parts_for(Some(symbols)))
    }

    /// Once the symbols lacking are unknown, because some bitcode could not be read, all the rest
    /// is needed.
    fn parts_for<'b>(&self, mut lacking: Option<Vec<&'b [u8]>>) -> Vec<Part<'a>>
    where
        'a: 'b,
    {
        let mut parts = Vec::new();
        for &library in &self.libraries {
            if lacking.as_ref().is_some_and(Vec::is_empty) {
                break;
            }
            if let (Some(symbols), Some(module)) = (&mut lacking, library.module()) {
                if let Some(slice) = module.slice(symbols, self.unoptimised) {
                    symbols.extend(slice.undefined);
                    parts.push((&library.name[..], slice.bitcode));
                }
            } else {
                lacking = None;
                parts.push((&library.name[..], library.bytes.to_vec()));
            }
        }
        parts
    }
}

/// `float` for `float4`.
fn without_width(word: &[u8]) -> &[u8] {
    &word[..word.len() - word.iter().rev().take_while(|byte| byte.is_ascii_digit()).count()]
}

/// How symbols spell the elements of the type that has this name.
fn mangled_element(word: &[u8]) -> Option<&'static [u8]> {
    Some(match without_width(word) {
        b"char" => b"c",
        b"uchar" => b"h",
        b"short" => b"s",
        b"ushort" => b"t",
        b"int" => b"i",
        b"uint" | b"unsigned" => b"j",
        b"long" => b"l",
        b"ulong" => b"m",
        b"half" => b"Dh",
        b"float" => b"f",
        b"double" => b"d",
        _ => return None,
    })
}

fn names(language: Language, target: &str, flags: &[String], llvm_major: u32) -> Vec<String> {
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    // The last of a flag and its opposite decides.
    let switch = |prefix: &str, name: &str| {
        flags.iter().rev().find_map(|flag| {
            let flag = flag.strip_prefix(prefix)?;
            (flag.strip_prefix("no-").unwrap_or(flag) == name).then_some(flag == name)
        })
    };
    let version = processor(target).trim_start_matches("gfx");
    let generation: u32 = match version.split_once('-') {
        Some((generic, _)) => generic.parse().ok(),
        None => version.get(..version.len().saturating_sub(2)).and_then(|major| major.parse().ok()),
    }
    .unwrap_or(0);
    let slow_denormals = generation < 9 && version != "801";

    let (first, flush, unsafe_math, finite, exact_sqrt) = if let Language::Hip = language {
        let fast = switch("-f", "fast-math") == Some(true);
        (
            "hip",
            switch("-f", "gpu-flush-denormals-to-zero").unwrap_or(slow_denormals),
            fast || switch("-f", "unsafe-math-optimizations") == Some(true),
            fast || switch("-f", "finite-math-only") == Some(true),
            switch("-f", "hip-fp32-correctly-rounded-divide-sqrt").unwrap_or(true),
        )
    } else {
        let fast = has("-cl-fast-relaxed-math");
        (
            "opencl",
            has("-cl-denorms-are-zero") || slow_denormals,
            fast || has("-cl-unsafe-math-optimizations"),
            fast || has("-cl-finite-math-only"),
            has("-cl-fp32-correctly-rounded-divide-sqrt"),
        )
    };
    let wave64 = generation < 10 || switch("-m", "wavefrontsize64") == Some(true);
    let abi = flags.iter().rev().find_map(|flag| flag.strip_prefix("-mcode-object-version="));
    let abi = abi.unwrap_or(match llvm_major {
        ..=17 => "4",
        18 | 19 => "5",
        20.. => "6",
    });
    let control = |name, on| format!("oclc_{name}_{}", if on { "on" } else { "off" });
    vec![
        first.into(),
        "ocml".into(),
        "ockl".into(),
        control("daz_opt", flush),
        control("unsafe_math", unsafe_math),
        control("finite_only", finite),
        control("correctly_rounded_sqrt", exact_sqrt),
        control("wavefrontsize64", wave64),
        format!("oclc_isa_version_{}", version.replace('-', "_")),
        format!("oclc_abi_version_{abi}00"),
    ]
}
