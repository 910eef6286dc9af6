//! OpenCL C to bitcode, and the linking of just the library functions that a module uses.

use std::collections::BTreeSet;

use rocclr_core::compiler::{Input, Intermediate};

use super::source::{flag_groups, includes_a_file, macro_name, named, words};
use super::{Build, LINKED, for_frontend, strings};
use crate::bitcode::Module;
use crate::comgr::{Action, Data, Kind, Language, Stop};

/// From this release clang can put off linking the libraries until it has optimised.
const FIRST_LLVM_TO_LINK_LATE: u32 = 19;

/// It silently drops each `printf` that it meets with opaque pointers, which are its default.
const LLVM_THAT_LOSES_PRINTF: u32 = 15;

/// Makes a run of clang that links libraries do nothing else.
pub(super) const STOP_AT_BITCODE: [&str; 5] =
    ["-w", "-Xclang", "-disable-llvm-passes", "-Xclang", "-no-emit-llvm-uselists"];

impl Build<'_> {
    pub(super) fn compile_opencl(&mut self, input: &Input) -> Result<Vec<u8>, Stop> {
        let given = &self.request.compile_flags;
        self.prepare_libraries()?;
        let language = language(given);
        let text = named(&input.name, &input.bytes);
        let source = Data::new(Kind::Source, &input.name, &text);
        let mut flags = given.clone();
        let mut files = vec![source];
        let precompiled;
        if let Some(folder) = &self.installation.clang_headers {
            // comgr's precompiled headers are no faster, and several releases have broken ones.
            let prelude =
                self.session.scratch.write("prelude.h", prelude(folder, given).as_bytes())?;
            flags.splice(
                ..0,
                strings(&["-include", &prelude, "-Xclang", "-fdeclare-opencl-builtins"]),
            );
        } else {
            precompiled =
                self.session.act(Action::AddPrecompiledHeaders, language, &flags, &files)?;
            if !precompiled.is_empty() {
                files.push(Data::new(Kind::PrecompiledHeader, "opencl-c.pch", &precompiled));
            }
        }
        // The module records its version already, and a second record would come first.
        let only_link = [&STOP_AT_BITCODE[..], &["-Xclang", "-mcode-object-version=none"]].concat();
        let module = match self.compile_with_likely_libraries(input, &flags, &files)? {
            Some(module) => module,
            None if self.installation.llvm_major() == LLVM_THAT_LOSES_PRINTF => {
                let module = self.compile_with_typed_pointers(input, &flags, &files)?;
                self.link_libraries(&module, given, &only_link)?
            }
            None => {
                let module = self.compile(language, input, &flags, &files)?;
                match self.libraries(language, given)?.is_linked_into(&module) {
                    true => module,
                    false => self.link_libraries(&module, given, &only_link)?,
                }
            }
        };
        self.keep_preprocessed(language, input, &flags, source)?;
        self.keep(Intermediate::CompiledBitcode, |build| build.link(&[(&input.name, &module)]))?;
        Ok(module)
    }

    /// Gives a module with no call of `printf` left, which clang must read again before any link.
    fn compile_with_typed_pointers(
        &mut self,
        input: &Input,
        flags: &[String],
        files: &[Data],
    ) -> Result<Vec<u8>, Stop> {
        let mut flags = flags.to_vec();
        flags.extend(strings(&["-Xclang", "-no-opaque-pointers"]));
        let said = self.session.log.len();
        let module = self.compile(language(&flags), input, &flags, files)?;
        if !Module::parse(&module[..]).is_some_and(|m| m.undefined().any(|name| name == b"printf"))
        {
            return Ok(module);
        }
        // Only the optimiser replaces those calls this early.
        self.session.log.truncate(said);
        flags.push("-O1".into());
        self.compile(language(&flags), input, &flags, files)
    }

    /// Saves a small program one run of clang, a fifth of its time, by guessing from its words
    /// which built-in functions it calls. Gives nothing if the guess fell short.
    fn compile_with_likely_libraries(
        &mut self,
        input: &Input,
        flags: &[String],
        files: &[Data],
    ) -> Result<Option<Vec<u8>>, Stop> {
        let libraries = self.libraries(Language::OpenCl1, flags)?;
        let parts = plain_words(&input.bytes)
            .filter(|_| self.installation.llvm_major() >= FIRST_LLVM_TO_LINK_LATE)
            .and_then(|words| libraries.likely_parts(&words));
        let Some(parts) = parts else { return Ok(None) };
        let mut flags = flags.to_vec();
        flags.extend(strings(&["-Xclang", "-mlink-builtin-bitcode-postopt"]));
        for (name, bitcode) in parts {
            flags.extend(self.library_flags(name, &bitcode)?);
        }
        let said = self.session.log.len();
        let module = self.compile(language(&flags), input, &flags, files)?;
        if libraries.is_linked_into(&module) {
            return Ok(Some(module));
        }
        log::debug!("{} needs library functions that it does not name", input.name);
        self.session.log.truncate(said);
        Ok(None)
    }

    /// Reads the largest library. That is free while a new worker is still loading comgr.
    pub(super) fn prepare_libraries(&self) -> Result<(), Stop> {
        if let Some(largest) = self.libraries(Language::OpenCl1, &[])?.libraries.first() {
            largest.module();
        }
        Ok(())
    }

    /// AMD's runtime has clang link them after optimising the source, when the functions are known.
    /// Clang gives them attributes that depend on the language's flags, so the link here is made
    /// by compiling an empty source with the same flags.
    pub(super) fn link_libraries(
        &mut self,
        module: &[u8],
        given: &[String],
        extra: &[impl AsRef<str>],
    ) -> Result<Vec<u8>, Stop> {
        let libraries = self.libraries(Language::OpenCl1, given)?;
        let all: Vec<_> =
            extra.iter().map(|flag| flag.as_ref().into()).chain(given.to_vec()).collect();
        let wanted = flag_groups(&all).filter(|group| !includes_a_file(&group[0]));
        let mut flags: Vec<_> = wanted.flatten().cloned().collect();
        flags.extend(strings(&["-nogpulib", "-g0", "-Qunused-arguments"]));
        flags.extend(for_frontend(
            "-mlink-bitcode-file",
            self.session.scratch.write(LINKED, module)?,
        ));
        for (name, bitcode) in libraries.needed_parts(module) {
            flags.extend(self.library_flags(name, &bitcode)?);
        }
        let empty = [Data::new(Kind::Source, LINKED, b"\n")];
        self.session.act(Action::Compile, language(given), &flags, &empty)
    }

    /// The flags with which a source would have got the libraries that the request asks for.
    pub(super) fn flags_for_libraries(&self) -> Vec<String> {
        let wanted = self.request.libraries;
        let switches = [
            (true, "-cl-std=CL2.0"),
            (wanted.correctly_rounded_sqrt, "-cl-fp32-correctly-rounded-divide-sqrt"),
            (wanted.finite_only, "-cl-finite-math-only"),
            (wanted.unsafe_math, "-cl-unsafe-math-optimizations"),
            (wanted.flush_subnormals, "-cl-denorms-are-zero"),
            (wanted.wave64, "-mwavefrontsize64"),
        ];
        let shared = flag_groups(&self.request.codegen_flags).filter_map(|group| match group {
            [flag] if flag.starts_with("-O") || flag.starts_with("-m") => Some(flag),
            _ => None,
        });
        let mut flags: Vec<_> = shared.cloned().collect();
        flags.extend(switches.into_iter().filter(|(on, _)| *on).map(|(_, flag)| flag.into()));
        if wanted.code_object_version != 0 {
            flags.push(format!("-mcode-object-version={}", wanted.code_object_version));
        }
        flags
    }
}

/// Includes clang's OpenCL header with the user's macros set aside, as a precompiled header would
/// have it. Otherwise `-Duint=unsigned` would break the header, and `-DM_PI=3` would lose to it.
fn prelude(folder: &str, flags: &[String]) -> String {
    let (mut before, mut after) = (String::new(), String::new());
    for flag in flag_groups(flags).map(<[String]>::concat) {
        // Names of these kinds are there to tell the header what the device can do.
        if let Some(name) =
            macro_name(&flag).filter(|name| !name.starts_with("__") && !name.starts_with("cl_"))
            && flag.starts_with("-D")
        {
            before += &format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
            after += &format!("#pragma pop_macro(\"{name}\")\n");
        }
    }
    format!("#pragma clang system_header\n{before}#include \"{folder}/opencl-c-base.h\"\n{after}")
}

/// The words outside comments, if the source is short and they are all there is to see: no
/// included text, no pasted calls, and none of the calls that the compiler renames.
fn plain_words(source: &[u8]) -> Option<BTreeSet<&[u8]>> {
    const MOST_WORDS: usize = 2000;
    const HIDING: [&[u8]; 6] =
        [b"include", b"printf", b"sampler_t", b"pipe", b"enqueue_kernel", b"to_global"];
    let words: Vec<_> = words(source).take(MOST_WORDS).collect();
    // A name that is pasted together after `void` is being declared, not called.
    let pastes = words
        .windows(3)
        .any(|run| matches!(run, [before, _, b"##"] if !matches!(*before, b"void" | b"##")));
    let hides = pastes || words.iter().any(|word| HIDING.contains(word));
    (words.len() < MOST_WORDS && !hides).then(|| words.into_iter().collect())
}

/// comgr's language only picks a precompiled header and a default, which `-cl-std` overrides.
fn language(flags: &[String]) -> Language {
    match flags.iter().rev().find_map(|flag| flag.strip_prefix("-cl-std=")) {
        Some(version) if !version.contains("1.") => Language::OpenCl2,
        _ => Language::OpenCl1,
    }
}
