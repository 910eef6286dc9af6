//! Every option: its spelling, its value, where it is allowed and what it does.

use crate::help::Topic;
use crate::values::{Dumps, Language, Math, Standard};
use Effect::*;
use Link::*;
use Syntax::*;

/// One row of the option table.
#[derive(Debug, PartialEq, Eq)]
pub struct Spec {
    pub(crate) name: &'static str,
    pub(crate) long: Option<&'static str>,
    pub(crate) syntax: Syntax,
    pub(crate) link: Link,
    pub(crate) effect: Effect,
    pub(crate) help: &'static str,
}

/// How an option's value is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// `-name`
    Flag { default: bool },
    /// `-fname` or `-fno-name`, and likewise with `-m`.
    Switch { default: bool },
    /// `-name=0` or `-name=1`
    Bit { default: bool },
    /// `-name=N`
    Number { min: i64, max: i64, default: i64 },
    /// `-name` or `-name=N`
    OptionalNumber { min: i64, max: i64, default: i64 },
    /// `-name=X[,Y[,Z]]`
    Sizes,
    /// `-name=text`
    Text { default: &'static str },
    /// `-name` or `-name=text`
    OptionalText,
    /// `-name=choice`
    Choice(&'static [&'static str]),
    /// `-name` for the first choice, or `-name=choice`
    OptionalChoice(&'static [&'static str]),
    /// `-name choice`
    SeparateChoice(&'static [&'static str]),
    /// `-name text`
    Separate,
    /// `-Ntext` or `-N text`
    JoinedOrSeparate,
    /// `-N` or `-Ntext`
    OptionalJoined,
    /// `-name,text`
    Comma,
}

/// Which links take an option. Build and compile take all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    Never,
    Executable,
    Library,
    Any,
}

/// What an option does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Goes to clang as it is, and relaxes arithmetic.
    Relax(Math),
    /// Goes to clang as it is.
    Clang,
    RoundedDivideSqrt,
    UniformGroups,
    Debug,
    Define,
    Include,
    ClangList,
    /// One argument for clang, from [`crate::Options::from_clang`].
    ClangArgument,
    LlvmList,
    UseNative,
    SetStandard,
    SetLanguage,
    OptLevel,
    OptDisable,
    CodeObjectVersion,
    Internal,
    CreateLibrary,
    EnableLinkOptions,
    Help,
    StoreSource,
    StoreBitcode,
    Images,
    BuildLog,
    Time,
    EnableDump,
    DumpPrefix,
    DumpFlags,
    /// Adds these dumps; a value sets the prefix.
    Dump(Dumps),
    IgnoreEnvironment,
    /// Changes no build, but its value counts when options are compared.
    Inert,
    /// Changes no build and does not count.
    Ignored,
}

impl Spec {
    /// The option's usual spelling, such as `-cl-std` or `-fbin-source`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in a line. Empty for the options of AMD's retired compilers.
    pub fn help(&self) -> &'static str {
        self.help
    }

    /// Whether it can change a build.
    pub fn has_effect(&self) -> bool {
        !matches!(self.effect, Inert | Ignored)
    }

    /// Whether linking an executable takes it.
    pub fn links_executable(&self) -> bool {
        matches!(self.link, Executable | Any)
    }

    /// Whether linking a library takes it.
    pub fn links_library(&self) -> bool {
        matches!(self.link, Library | Any)
    }

    /// Whether `no-` may follow its first letter.
    pub(crate) fn negatable(&self) -> bool {
        matches!(self.syntax, Switch { .. }) || matches!(self.name, "-fuse-native" | "-fsanitize")
    }

    const fn long(self, long: &'static str) -> Self {
        Self { long: Some(long), ..self }
    }

    const fn links(self, link: Link) -> Self {
        Self { link, ..self }
    }

    const fn uncompared(self) -> Self {
        Self { effect: Ignored, ..self }
    }
}

/// Every option that is accepted.
pub fn specs() -> &'static [Spec] {
    TABLE
}

const fn row(name: &'static str, syntax: Syntax, effect: Effect, help: &'static str) -> Spec {
    Spec { name, long: None, syntax, link: Never, effect, help }
}

/// An option of AMD's HSAIL, AMDIL or CPU compiler.
const fn retired(name: &'static str, syntax: Syntax) -> Spec {
    row(name, syntax, Inert, "")
}

const fn number(min: i64, max: i64, default: i64) -> Syntax {
    Number { min, max, default }
}

const FLAG: Syntax = Flag { default: false };
const ON: Syntax = Switch { default: true };
const OFF: Syntax = Switch { default: false };
const U30: i64 = (1 << 30) - 1;
const U32: i64 = u32::MAX as i64;

/// Holds one of clang's own arguments. No option string can spell it.
pub(crate) static CLANG_ARGUMENT: Spec = row("", OptionalJoined, ClangArgument, "Goes to clang");

#[rustfmt::skip]
static TABLE: &[Spec] = &[
    row("-D", JoinedOrSeparate, Define, "Define a macro: NAME or NAME=VALUE"),
    row("-I", JoinedOrSeparate, Include, "Search this folder for headers"),
    row("-O", OptionalJoined, OptLevel, "Optimisation level: 0 to 3, g, s or z; the default is 3"),
    row("-cl-std", Choice(&Standard::NAMES), SetStandard, "Language version; the default is CL1.2"),
    row("-x", SeparateChoice(&Language::NAMES), SetLanguage, "What the program's text is"),
    row("-g", FLAG, Debug, "Generate debug information").links(Any),
    row("-w", FLAG, Clang, "Give no warnings"),
    row("-Werror", FLAG, Clang, "Make warnings errors"),
    row("-cl-opt-disable", FLAG, OptDisable, "The same as -O0"),
    row("-cl-single-precision-constant", FLAG, Clang, "Floating-point constants are floats"),
    row("-cl-strict-aliasing", FLAG, Clang, "Assume the strictest aliasing rules"),
    row("-cl-denorms-are-zero", FLAG, Relax(Math::DENORMS_ARE_ZERO), "Denormal floats may become zero").links(Executable),
    row("-cl-mad-enable", FLAG, Relax(Math::MAD), "a * b + c may be less accurate"),
    row("-cl-no-signed-zeros", FLAG, Relax(Math::NO_SIGNED_ZEROS), "The sign of zero does not matter").links(Executable),
    row("-cl-finite-math-only", FLAG, Relax(Math::FINITE_ONLY), "No value is infinite or NaN").links(Executable),
    row("-cl-unsafe-math-optimizations", FLAG, Relax(Math::UNSAFE), "Arithmetic may depart from IEEE 754").links(Executable),
    row("-cl-fast-relaxed-math", FLAG, Relax(Math::FAST_RELAXED), "Finite and unsafe math together").links(Executable),
    row("-cl-fp32-correctly-rounded-divide-sqrt", FLAG, RoundedDivideSqrt, "Round float division and square root correctly"),
    row("-cl-uniform-work-group-size", FLAG, UniformGroups, "Global sizes are multiples of the local size"),
    row("-cl-kernel-arg-info", FLAG, Ignored, "Keep argument names and types, as every build does"),
    row("-cl-no-subgroup-ifp", FLAG, Ignored, "Sub-groups need not progress independently").links(Executable),
    row("-cl-internal-kernel", FLAG, Internal, "Mark the kernels as the runtime's own"),
    row("-create-library", FLAG, CreateLibrary, "Link to a library").links(Library),
    row("-enable-link-options", FLAG, EnableLinkOptions, "Let later links relax this library's math").links(Library),
    row("-code-object-version", OptionalNumber { min: 4, max: 6, default: 5 }, CodeObjectVersion, "Code object version"),
    row("-Wf,", Comma, ClangList, "Pass arguments to clang"),
    row("-Wb,", Comma, LlvmList, "Pass arguments to LLVM").links(Executable),
    row("-fuse-native", OptionalText, UseNative, "Use the native versions of these math functions, or of all"),
    row("-mimage-support", ON, Images, "Define __IMAGE_SUPPORT__ where the device has images"),
    row("-fbin-source", OFF, StoreSource, "Store the source in a compiled object"),
    row("-fbin-llvmir", ON, StoreBitcode, "Store the bitcode in a compiled object or a library"),
    row("-save-temps", OptionalText, Dump(Dumps::TEMPS), "Dump source, assembly and code object, under this prefix"),
    row("-save-temps-all", OptionalText, Dump(Dumps::all()), "Dump every stage, under this prefix").links(Executable),
    row("-o", Separate, Dump(Dumps::CONTAINER), "Dump the compiled object, under this prefix"),
    row("-dump-flags", number(0, U32, 0), DumpFlags, "Choose dump files by their bits"),
    row("-dump-prefix", Text { default: "_temp" }, DumpPrefix, "How dump files' names start; %pid% is the process ID"),
    row("-fenable-dump", ON, EnableDump, "Allow dump files"),
    row("-buildlog", Text { default: "" }, BuildLog, "Copy the log to stdout, stderr or the file TEXT.N"),
    row("-time", FLAG, Time, "Put the build's time in the log"),
    row("-ignore-env", FLAG, IgnoreEnvironment, "Drop the options before this one, and the environment's").links(Any),
    row("-h", OptionalChoice(&Topic::NAMES), Help, "Put this help in the log").long("--help"),
    row("-fsanitize", Text { default: "" }, Ignored, "No effect"),
    row("-fbin-encrypt", OFF, Inert, "No effect"),
    retired("-frontend", OptionalText),
    retired("-spir-std", Text { default: "1.2" }),
    retired("-legacy", FLAG),
    retired("-binary_is_spirv", FLAG),
    retired("-falias", OFF),
    retired("-m64", FLAG),
    retired("-m32", FLAG),
    retired("-fper-pointer-uav", OFF),
    retired("-fonly-bin-source", OFF),
    retired("-fbin-spir", ON),
    retired("-fbin-cg", ON),
    retired("-fbin-amdil", OFF),
    retired("-fbin-exe", ON),
    retired("-fbin-bif30", OFF),
    retired("-fbin-as", OFF),
    retired("-fbin-disasm", OFF),
    retired("-Wh,", Comma),
    retired("-srt", number(0, U30, 128)).long("--sr-threshold"),
    retired("-apt", number(0, U30, 1024)).long("--ap-threshold"),
    retired("-unroll-count", number(0, U30, 0)),
    retired("-unroll-threshold", number(0, U30, 150)),
    retired("-unroll-allow-partial", Flag { default: true }),
    retired("-licm", Bit { default: true }),
    retired("-mem2reg", Bit { default: true }),
    retired("-aa", Bit { default: true }),
    retired("-ebb", Bit { default: true }),
    retired("-bfo", Bit { default: true }),
    retired("-mfast-fma", OFF),
    retired("-mfast-fmaf", OFF),
    retired("-msmall-global-objects", OFF),
    retired("-memcombine-max-vec-gen", number(0, U32, 16)),
    retired("-SRAE-threshold", number(0, U32, 1024)),
    retired("-liveness", Bit { default: false }),
    retired("-prt-opt-liveness", Bit { default: false }),
    retired("-wgs", Sizes),
    retired("-fdiv2fmul", Bit { default: true }),
    retired("-stack-alignment", number(0, U32, 64)),
    retired("-slc", Bit { default: true }).long("--simplifylibcall"),
    retired("-fsc-keep-calls", OFF),
    retired("-fsc-selective-inline", ON),
    retired("-fsc-use-mubuf", OFF),
    retired("-fsc-disable-loop-unroll", OFF),
    retired("-fsc-disable-merge-memory", OFF),
    retired("-fsc-bias-schedule-to-minimize-regs", OFF),
    retired("-fsc-bias-schedule-to-minimize-insts", OFF),
    retired("-fsc-min-reg-schedule", OFF),
    retired("-fsc-schedule-no-reorder", OFF),
    retired("-fsc-use-buffer-for-hsa-global", OFF),
    retired("-fsc-live-sched", OFF),
    retired("-fsc-post-ra-sched", OFF),
    retired("-scras", number(0, 4, 4)).long("--sc-si-opt-reg-alloc-strategy"),
    retired("-fuser-no-inline", ON).links(Executable),
    retired("-flib-no-inline", ON).links(Executable),
    retired("-scopt", number(-1, 4, -1)).long("--sc-opt-level"),
    retired("-ilcth", number(0, U32, 14000)).long("--inline-cost-threshold").links(Executable),
    retired("-ilsth", number(0, U32, 50)).long("--inline-size-threshold").links(Executable),
    retired("-ilkth", number(0, U32, 100000)).long("--inline-kernel-size-threshold").links(Executable),
    retired("-wokth", number(0, U32, U32)).long("--waves-opt-kernel-threshold").links(Executable),
    retired("-fdef-res-id", OFF).links(Executable),
    retired("-fstack-uav", OFF).links(Executable),
    retired("-fmacro-call", ON).links(Executable),
    retired("-fdebug-call", OFF).links(Executable),
    retired("-fmulti-level-call", ON).links(Executable),
    retired("-use-debugil", FLAG),
    retired("-kernel", Text { default: "" }),
    retired("-just-kernel", Text { default: "" }),
    retired("-cl", OptionalText).uncompared(),
    retired("-fe", OptionalText).uncompared(),
    retired("-use-opt", OptionalText).uncompared(),
    retired("-use-link", OptionalText).uncompared(),
    retired("-cg", OptionalText).uncompared(),
    retired("-be", OptionalText).uncompared(),
    retired("-fuse-jit", ON),
    retired("-fforce-jit", OFF),
    retired("-kernel-cache", Flag { default: true }),
    retired("-kernel-cache-wipe", FLAG),
    retired("-kernel-cache-enforce-miss", FLAG),
    retired("-print-compile-phases", FLAG),
    retired("-fforce-llvm", OFF),
    retired("-fdisable-avx", OFF),
    retired("-fmad-enable", OFF),
    retired("-ffma-enable", OFF),
    retired("-verify-hwspir", FLAG),
    retired("-verify-lwspir", FLAG),
    retired("-sc-xnack-iommu", FLAG),
    retired("-limit-vector-registers", number(0, U32, 0)),
    retired("-limit-scalar-registers", number(0, U32, 0)),
    retired("-set-vector-registers", number(0, U32, 0)),
    retired("-set-scalar-registers", number(0, U32, 0)),
    retired("-set-lds", number(0, U32, 0)),
    retired("-lower-atomics", Bit { default: true }),
    retired("-lower-pipe-builtins", Bit { default: true }),
    retired("-fe-gen-spirv", FLAG),
    retired("-round-trip-spirv", FLAG),
    retired("-force-wave-size-32", FLAG),
    retired("-force-wgp-mode", FLAG),
    retired("-xnack", FLAG),
];
