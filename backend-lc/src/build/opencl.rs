//! OpenCL C to bitcode, and the linking of just the library functions that a module uses.

use rocclr_core::compiler::{Input, Intermediate};

use super::source::{flag_groups, includes_a_file, named};
use super::{Build, LINKED, for_frontend, strings};
use crate::comgr::{Action, Data, Kind, Language, Stop};
use crate::libraries::needed_parts;

impl Build<'_> {
    pub(super) fn compile_opencl(&mut self, input: &Input) -> Result<Vec<u8>, Stop> {
        let given = &self.request.compile_flags;
        // A new worker is still loading comgr, so this is free.
        if let Some(largest) = self.libraries(Language::OpenCl1, given)?.first() {
            largest.module();
        }
        let language = language(given);
        let text = named(&input.name, &input.bytes);
        let source = Data::new(Kind::Source, &input.name, &text);
        let mut flags = given.clone();
        let mut files = vec![source];
        let precompiled;
        if let Some(folder) = &self.installation.clang_headers {
            // comgr's precompiled headers are no faster, and several releases have broken ones.
            flags.extend(strings(&["-idirafter", folder]));
            flags.extend(for_frontend("-finclude-default-header", "-fdeclare-opencl-builtins"));
        } else {
            precompiled =
                self.session.act(Action::AddPrecompiledHeaders, language, &flags, &files)?;
            if !precompiled.is_empty() {
                files.push(Data::new(Kind::PrecompiledHeader, "opencl-c.pch", &precompiled));
            }
        }
        let module = self.compile(language, input, &flags, &files)?;
        self.keep_preprocessed(language, input, &flags, source)?;
        let module = self.add_libraries(&module, given)?.unwrap_or(module);
        self.keep(Intermediate::CompiledBitcode, |build| build.link(&[(&input.name, &module)]))?;
        Ok(module)
    }

    /// Links the library functions that `module` lacks, if it lacks any.
    ///
    /// AMD's runtime has clang do so after optimising the source, when the functions are known.
    /// Clang gives them attributes that depend on the language's flags, so the link here is made
    /// by compiling an empty source with the same flags.
    pub(super) fn add_libraries(
        &mut self,
        module: &[u8],
        given: &[String],
    ) -> Result<Option<Vec<u8>>, Stop> {
        let parts = needed_parts(&self.libraries(Language::OpenCl1, given)?, module);
        if parts.is_empty() {
            return Ok(None);
        }
        let wanted = flag_groups(given).filter(|group| !includes_a_file(&group[0]));
        let mut flags: Vec<_> = wanted.flatten().cloned().collect();
        flags.extend(strings(&["-nogpulib", "-g0", "-w", "-Qunused-arguments"]));
        flags.extend(for_frontend("-disable-llvm-passes", "-no-emit-llvm-uselists"));
        flags.extend(for_frontend(
            "-mlink-bitcode-file",
            self.session.scratch.write(LINKED, module)?,
        ));
        for (name, bitcode) in parts {
            flags.extend(self.library_flags(name, &bitcode)?);
        }
        let empty = [Data::new(Kind::Source, LINKED, b"\n")];
        self.session.act(Action::Compile, language(given), &flags, &empty).map(Some)
    }

    /// The flags with which a source would have got the libraries that the request asks for.
    pub(super) fn flags_for_libraries(&self) -> Vec<String> {
        let wanted = self.request.libraries;
        let switches = [
            (true, "-cl-std=CL2.0"),
            (wanted.correctly_rounded_sqrt, "-cl-fp32-correctly-rounded-divide-sqrt"),
            (wanted.finite_only, "-cl-finite-math-only"),
            (wanted.unsafe_math, "-cl-unsafe-math-optimizations"),
            (wanted.wave64, "-mwavefrontsize64"),
        ];
        let shared = flag_groups(&self.request.codegen_flags).filter_map(|group| match group {
            [flag] if ["-O", "-m", "-cl-denorms"].iter().any(|start| flag.starts_with(start)) => {
                Some(flag)
            }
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

/// comgr's language only picks a precompiled header and a default, which `-cl-std` overrides.
fn language(flags: &[String]) -> Language {
    match flags.iter().rev().find_map(|flag| flag.strip_prefix("-cl-std=")) {
        Some(version) if !version.contains("1.") => Language::OpenCl2,
        _ => Language::OpenCl1,
    }
}
