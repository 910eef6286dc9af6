//! The types of option values.

use std::fmt;

bitflags::bitflags! {
    /// What the compiler may assume about floating-point arithmetic.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Math: u8 {
        /// `-cl-denorms-are-zero`
        const DENORMS_ARE_ZERO = 1;
        /// `-cl-mad-enable`
        const MAD = 1 << 1;
        /// `-cl-no-signed-zeros`
        const NO_SIGNED_ZEROS = 1 << 2;
        /// `-cl-finite-math-only`
        const FINITE_ONLY = 1 << 3;
        /// `-cl-unsafe-math-optimizations`, with what it implies.
        const UNSAFE = 1 << 4 | Self::MAD.bits() | Self::NO_SIGNED_ZEROS.bits();
        /// `-cl-fast-relaxed-math`, with what it implies.
        const FAST_RELAXED = 1 << 5 | Self::UNSAFE.bits() | Self::FINITE_ONLY.bits();
    }

    /// The files that a build leaves for inspection. The bits are those of `-dump-flags`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Dumps: u32 {
        /// The source, under a comment with the compiler's flags.
        const SOURCE = 0x001;
        /// The preprocessed source.
        const PREPROCESSED = 0x002;
        /// The code object.
        const CODE_OBJECT = 0x008;
        /// The generated assembly.
        const ASSEMBLY = 0x040;
        /// The container of a compiled object or a library.
        const CONTAINER = 0x080;
        /// The bitcode after linking.
        const LINKED_BITCODE = 0x200;
        /// The bitcode after compiling.
        const COMPILED_BITCODE = 0x400;
    }
}

impl Dumps {
    /// What `-save-temps` asks for.
    pub(crate) const TEMPS: Self =
        Self::SOURCE.union(Self::PREPROCESSED).union(Self::CODE_OBJECT).union(Self::ASSEMBLY);
}

/// A version of the kernel language, as `-cl-std` names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standard {
    /// OpenCL C 1.0.
    Cl1_0,
    /// OpenCL C 1.1.
    Cl1_1,
    /// OpenCL C 1.2.
    #[default]
    Cl1_2,
    /// OpenCL C 2.0.
    Cl2_0,
    /// C++ for OpenCL 1.0, which builds on OpenCL C 2.0.
    Cpp1_0,
    /// OpenCL C 3.0.
    Cl3_0,
    /// C++ for OpenCL 2021, which builds on OpenCL C 3.0.
    Cpp2021,
}

impl Standard {
    pub(crate) const NAMES: [&str; 8] =
        ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CLC++", "CL3.0", "CLC++2021", "CLC++1.0"];

    /// The meaning of each of `NAMES`.
    pub(crate) const VALUES: [Self; 8] = {
        use Standard::*;
        [Cl1_0, Cl1_1, Cl1_2, Cl2_0, Cpp1_0, Cl3_0, Cpp2021, Cpp1_0]
    };
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(Self::NAMES[*self as usize])
    }
}

/// What the program's text is, as `-x` says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Language {
    /// OpenCL C.
    #[default]
    OpenClC,
    /// C++ for OpenCL.
    OpenClCpp,
    /// SPIR bitcode.
    Spir,
    /// AMDGPU assembly.
    Assembly,
}

impl Language {
    pub(crate) const NAMES: [&str; 4] = ["clc", "clc++", "spir", "asm"];
    pub(crate) const VALUES: [Self; 4] =
        [Self::OpenClC, Self::OpenClCpp, Self::Spir, Self::Assembly];
}
