//! The compiler's arguments for a set of options. For OpenCL they are AMD's, in AMD's order.

use std::collections::HashSet;

use super::{BuildError, Settings};
use crate::compiler::DeviceLibraries;
use crate::elfio::Target;
use crate::options::{Math, Options, Standard};

/// The features of OpenCL C 3.0 that `-cl-ext` does not know: only clang's headers look for them.
const HEADER_FEATURES: [&str; 4] = [
    "__opencl_c_atomic_scope_",
    "__opencl_c_work_group_",
    "__opencl_c_integer_",
    "__opencl_c_ext_",
];

/// What compiling has already decided about an input.
#[derive(Clone, Copy, Default)]
pub(super) struct Fixed {
    pub(super) wave64: Option<bool>,
    pub(super) code_object_version: Option<u8>,
}

/// All that decides the arguments.
pub(super) struct Flags<'a> {
    settings: &'a Settings,
    target: Target,
    options: &'a Options,
    clang: Vec<String>,
    wave64: bool,
    default_version: Option<u8>,
}

impl<'a> Flags<'a> {
    pub(super) fn new(
        settings: &'a Settings,
        target: Target,
        options: &'a Options,
        fixed: Fixed,
    ) -> Result<Self, BuildError> {
        if options.correctly_rounded_divide_sqrt()
            && !settings.profile.correctly_rounded_divide_sqrt
        {
            let reason = "-cl-fp32-correctly-rounded-divide-sqrt is not supported by this device";
            return Err(BuildError::Unsupported(reason.into()));
        }
        let clang = options.clang_args();
        let processor = target.processor;
        let wave64 = fixed
            .wave64
            .unwrap_or(!processor.supports_wave32 || settings.wave64 && processor.supports_wave64);
        let default_version = (fixed.code_object_version.or(settings.code_object_version))
            .or(processor.is_generic().then_some(6));
        Ok(Self { settings, target, options, clang, wave64, default_version })
    }

    /// From OpenCL source to bitcode.
    pub(super) fn compile_opencl(&self) -> Vec<String> {
        let profile = &self.settings.profile;
        let standard = self.options.standard();
        let images = profile.images && self.target.processor.images && self.options.image_support();

        let mut flags = vec![self.opt_level(), "-cl-kernel-arg-info".into()];
        flags.extend(without_overridden_macros(&self.clang));
        flags.extend(self.llvm());
        flags.push(format!("-D__OPENCL_VERSION__={}", profile.opencl_version));
        flags.extend(images.then(|| "-D__IMAGE_SUPPORT__=1".into()));
        flags.extend((standard == Standard::Cl1_0).then(|| "-D__ROUNDING_MODE__=rte".into()));
        if standard >= Standard::Cl2_0 {
            flags.push(format!(
                "-DCL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE={}",
                profile.max_global_variable_bytes
            ));
        }
        if standard >= Standard::Cl3_0 {
            let is_macro =
                |name: &&String| HEADER_FEATURES.iter().any(|start| name.starts_with(start));
            flags
                .extend(profile.features.iter().filter(is_macro).map(|name| format!("-D{name}=1")));
        }
        flags.extend(["-Xclang".into(), self.extensions(images)]);
        flags.extend(["-mllvm", "-amdgpu-prelink"].map(String::from));
        flags.extend(self.machine());
        flags.push(format!("-cl-std={standard}"));
        flags
    }

    fn extensions(&self, images: bool) -> String {
        let profile = &self.settings.profile;
        let has_features = self.options.standard() >= Standard::Cl3_0;
        let features = profile.features.iter().filter(|_| has_features);
        let mut list: Vec<_> = (profile.extensions.iter().chain(features))
            .map(|name| if name.starts_with('-') { name.clone() } else { format!("+{name}") })
            .collect();
        if has_features && !images {
            // The last word on a name wins, and clang wants these to agree.
            let names = [
                "__opencl_c_images",
                "__opencl_c_read_write_images",
                "__opencl_c_3d_image_writes",
                "cl_khr_3d_image_writes",
            ];
            list.extend(names.map(|name| format!("-{name}")));
        }
        format!("-cl-ext={}", list.join(","))
    }

    /// From HIP source to bitcode or machine code. The compiler adds hiprtc's own arguments first.
    pub(super) fn compile_hip(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if self.target.processor.supports_wave32 {
            flags.extend(self.modes());
        }
        flags
            .extend(self.default_version.map(|version| format!("-mcode-object-version={version}")));
        flags.extend(self.clang.iter().cloned());
        flags
    }

    /// From HIP's bitcode to machine code.
    pub(super) fn codegen_hip(&self, whole_program: bool) -> Vec<String> {
        let mut flags = vec!["-O3".to_owned()];
        let mut all = self.compile_hip().into_iter();
        while let Some(flag) = all.next() {
            if flag == "-mllvm" {
                flags.extend([flag].into_iter().chain(all.next()));
            } else if flag == "-Xclang" {
                all.next();
            } else if ["-O", "-m", "-g"].iter().any(|kind| flag.starts_with(kind)) {
                flags.push(flag);
            }
        }
        flags.extend(internalize(whole_program));
        flags
    }

    /// From bitcode to machine code.
    pub(super) fn codegen(&self, whole_program: bool) -> Vec<String> {
        let mut flags = self.llvm();
        flags.extend([self.opt_level(), "-cl-kernel-arg-info".into()]);
        let mut clang = self.clang.iter();
        while let Some(flag) = clang.next() {
            if flag == "-I" {
                clang.next();
            } else if !flag.starts_with("-I") {
                flags.push(flag.clone());
            }
        }
        flags.extend(internalize(whole_program));
        flags.extend(self.machine());
        flags
    }

    /// From assembly to machine code.
    pub(super) fn assemble(&self) -> Vec<String> {
        [self.llvm(), self.clang.clone(), self.machine()].concat()
    }

    pub(super) fn libraries(&self) -> DeviceLibraries {
        let math = self.options.math();
        DeviceLibraries {
            correctly_rounded_sqrt: self.options.correctly_rounded_divide_sqrt(),
            finite_only: math.contains(Math::FINITE_ONLY),
            unsafe_math: math.contains(Math::UNSAFE),
            flush_subnormals: math.contains(Math::DENORMS_ARE_ZERO),
            wave64: self.wave64 || self.clang.iter().any(|flag| flag == "-mwavefrontsize64"),
            code_object_version: self.version(),
        }
    }

    /// Whether the result could depend on the working folder. If not, a cache can ignore the folder.
    pub(super) fn depend_on_directory(&self) -> bool {
        let is_placeless = |flag: &String| {
            ["-D", "-I/", "-cl-", "-O", "-std=", "-W", "-w", "-fgpu-rdc"]
                .iter()
                .any(|kind| flag.starts_with(kind))
                && !flag.contains(',')
                || flag.starts_with("-D")
        };
        !self.clang.iter().all(is_placeless) || !self.options.llvm_args().is_empty()
    }

    fn opt_level(&self) -> String {
        format!("-O{}", self.options.opt_level())
    }

    fn llvm(&self) -> Vec<String> {
        self.options.llvm_args().into_iter().flat_map(|flag| ["-mllvm".into(), flag]).collect()
    }

    fn modes(&self) -> impl Iterator<Item = String> + use<> {
        let cu_mode = self.settings.cu_mode || !self.target.processor.supports_wave32;
        let modes = [cu_mode.then_some("-mcumode"), self.wave64.then_some("-mwavefrontsize64")];
        modes.into_iter().flatten().map(String::from)
    }

    fn machine(&self) -> Vec<String> {
        self.modes().chain([format!("-mcode-object-version={}", self.version())]).collect()
    }

    fn version(&self) -> u8 {
        let passed = self
            .clang
            .iter()
            .rev()
            .find_map(|flag| flag.strip_prefix("-mcode-object-version=")?.parse().ok());
        self.options.code_object_version().or(passed).or(self.default_version).unwrap_or(5)
    }
}

/// A whole program keeps only what its kernels reach.
fn internalize(whole_program: bool) -> impl Iterator<Item = String> {
    ["-mllvm", "-amdgpu-internalize-symbols"]
        .into_iter()
        .filter(move |_| whole_program)
        .map(String::from)
}

/// The last `-D` of a name wins in silence, as with AMD's runtime. Clang would warn of the others.
fn without_overridden_macros(flags: &[String]) -> impl Iterator<Item = String> {
    let mut defined = HashSet::new();
    let is_last = |flag: &&String| {
        let name = flag.strip_prefix("-D").and_then(|body| body.split(['=', '(']).next());
        name.is_none_or(|name| name.is_empty() || defined.insert(name.to_owned()))
    };
    flags.iter().rev().filter(is_last).cloned().collect::<Vec<_>>().into_iter().rev()
}
