//! What each arithmetic mnemonic computes, for all generations at once.
//!
//! A vector operation is written for 32- or 64-bit values. Its 16-bit and packed forms, and all
//! operand modifiers, are built around it when an instruction is lowered.

pub(crate) mod atomic;
mod compare;
pub(crate) mod convert;
pub(crate) mod float;
pub(crate) mod integer;
pub(crate) mod memory;
pub(crate) mod rounding;
pub(crate) mod scalar;
mod transcendental;

use crate::machine::step::Handler;

/// How an operand is held, and so how it reaches an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    /// 16 bits, with anything above them.
    B16,
    /// The same, but inline constants are halves.
    RawF16,
    /// Zero-extended to 32 bits.
    U16,
    /// Sign-extended to 32 bits.
    I16,
    /// Widened to a single.
    F16,
    B32,
    F32,
    B64,
    /// The same, but a literal is sign-extended.
    I64,
    F64,
    /// A bit for each lane, in scalar registers.
    Mask,
}

impl Type {
    fn of_suffix(suffix: &str) -> Option<Self> {
        Some(match suffix {
            "b16" => Self::B16,
            "u16" => Self::U16,
            "i16" => Self::I16,
            "f16" => Self::F16,
            "b32" | "u32" | "i32" => Self::B32,
            "f32" => Self::F32,
            "b64" | "u64" => Self::B64,
            "i64" => Self::I64,
            "f64" => Self::F64,
            _ => return None,
        })
    }

    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::B16 | Self::RawF16 | Self::U16 | Self::I16 | Self::F16 => 16,
            Self::B32 | Self::F32 | Self::Mask => 32,
            Self::B64 | Self::I64 | Self::F64 => 64,
        }
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }
}

/// An operation's exact result, for rounding modes other than to nearest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exact {
    Sum,
    Difference,
    Product,
    Fused,
    Float,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Denormals {
    ByMode,
    Flushed,
    Kept,
}

#[derive(Clone, Copy)]
pub(crate) struct Meaning {
    pub(crate) run: Handler,
    /// What runs instead when an integer operation is clamped.
    pub(crate) saturating: Option<Handler>,
    pub(crate) dst: Option<Type>,
    sources: [Option<Type>; 4],
    /// It also gives a lane mask.
    pub(crate) has_flag: bool,
    pub(crate) inverts_flag: bool,
    /// It takes the first two sources in the other order.
    pub(crate) swaps_sources: bool,
    pub(crate) exact: Option<Exact>,
    pub(crate) denormals: Denormals,
}

impl Meaning {
    /// The meaning of a vector mnemonic, given without `v_` or `pk_`.
    pub(crate) fn of(name: &str) -> Option<Self> {
        let (stem, suffix) = name.rsplit_once('_')?;
        if let Some(predicate) = stem.strip_prefix("cmp_").or(stem.strip_prefix("cmpx_")) {
            return compare::meaning(predicate, suffix);
        }
        if let Some(conversion) = name.strip_prefix("cvt_") {
            return convert::meaning(conversion);
        }
        integer::irregular(name).or_else(|| float::irregular(name)).or_else(|| {
            match Type::of_suffix(suffix)? {
                of if of.is_float() => float::regular(stem.trim_end_matches("_num"), of),
                of => integer::regular(stem.trim_end_matches("_nc"), of, suffix.starts_with('i')),
            }
        })
    }

    fn new(dst: impl Into<Option<Type>>, sources: &[Type], run: Handler) -> Self {
        let dst = dst.into();
        Self {
            run,
            saturating: None,
            dst,
            sources: std::array::from_fn(|index| sources.get(index).copied()),
            has_flag: dst.is_none(),
            inverts_flag: false,
            swaps_sources: false,
            exact: None,
            denormals: Denormals::ByMode,
        }
    }

    /// An operation whose operands are all of one type.
    fn uniform(of: Type, sources: usize, run: Handler) -> Self {
        Self::new(of, &[of; 3][..sources], run)
    }

    fn swapped(self, swaps_sources: bool) -> Self {
        Self { swaps_sources, ..self }
    }

    fn with_flag(self) -> Self {
        Self { has_flag: true, ..self }
    }

    fn exact(self, exact: Exact) -> Self {
        Self { exact: Some(exact), ..self }
    }

    fn saturating(self, run: Handler) -> Self {
        Self { saturating: Some(run), ..self }
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = Type> + use<> {
        self.sources.into_iter().flatten()
    }
}
