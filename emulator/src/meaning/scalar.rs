//! Scalar operations on integers and bits. A `bool` among a closure's inputs or results is SCC.

use super::Type::{self, B32, B64, I64};
use crate::isa::EXEC;
use crate::machine::context::Context;
use crate::machine::lanes::{Parameter, scalar};
use crate::machine::step::{Flow, Handler, Step};
use crate::machine::wave::{SCC, Wave};

#[derive(Clone, Copy)]
pub(crate) struct ScalarMeaning {
    pub(crate) run: Handler,
    pub(crate) dst: Option<Type>,
    pub(crate) sources: [Option<Type>; 2],
    /// The old value of the destination is the second operand.
    pub(crate) reads_dst: bool,
    pub(crate) parameter: u8,
}

fn op(dst: impl Into<Option<Type>>, sources: &[Type], run: Handler) -> ScalarMeaning {
    let sources = [sources.first().copied(), sources.get(1).copied()];
    ScalarMeaning { run, dst: dst.into(), sources, reads_dst: false, parameter: 0 }
}

pub(crate) fn copy(wide: bool) -> Handler {
    if wide { scalar!(|a: u64| a) } else { scalar!(|a: u32| a) }
}

fn with_scc<T: Default + PartialEq + Copy>(result: T) -> (T, bool) {
    (result, result != T::default())
}

/// A bitwise operation's results for inputs 11, 10, 01 and 00, from the top bit down.
fn truth_table(stem: &str) -> Option<u8> {
    let (a, b) = (0b1100_u8, 0b1010_u8);
    Some(match stem {
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "nand" => !(a & b),
        "nor" => !(a | b),
        "xnor" => !(a ^ b),
        "andn1" | "and_not0" => !a & b,
        "orn1" | "or_not0" => !a | b,
        "andn2" | "and_not1" => a & !b,
        "orn2" | "or_not1" => a | !b,
        _ => return None,
    })
}

#[inline(always)]
fn bitwise(a: u64, b: u64, Parameter(table): Parameter) -> u64 {
    let row = |index: u8| u64::from(table >> index & 1).wrapping_neg();
    a & (b & row(3) | !b & row(2)) | !a & (b & row(1) | !b & row(0))
}

/// Combines a mask with EXEC into EXEC. The destination gets the old value, or else the new one.
fn change_exec<const WIDE: bool, const SAVES: bool>(
    wave: &mut Wave,
    _: &mut Context,
    step: &Step,
) -> Flow {
    let old = wave.sgpr_pair(EXEC);
    let new = bitwise(step.scalar(wave, 0), old, Parameter(step.parameter));
    let new = if WIDE { new } else { new & 0xffff_ffff };
    for (register, value) in [(step.scalar_dst, if SAVES { old } else { new }), (EXEC, new)] {
        if WIDE {
            wave.set_sgpr_pair(register, value)
        } else {
            wave.set_sgpr(register, value as u32)
        }
    }
    wave.set_sgpr(SCC, u32::from(new != 0));
    Flow::Next
}

/// The operations that exist for both widths.
macro_rules! of_width {
    ($function:ident, $of:ident, $unsigned:ty, $signed:ty) => {
        fn $function(stem: &str, signed: bool) -> Option<ScalarMeaning> {
            type U = $unsigned;
            type I = $signed;
            const WIDE: bool = U::BITS == 64;
            let of = if WIDE && signed { I64 } else { $of };
            let unary = |run| op(of, &[of], run);
            let binary = |run| op(of, &[of, of], run);
            let by_count = |run| op(of, &[of, B32], run);
            let count = |run| op(B32, &[of], run);
            let updating = |meaning| ScalarMeaning { reads_dst: true, ..meaning };
            let (logic, kind) = match stem.rsplit_once('_') {
                Some((logic, kind @ ("saveexec" | "wrexec"))) => (logic, kind),
                _ => (stem, ""),
            };
            if let Some(parameter) = truth_table(logic) {
                let meaning = match kind {
                    "saveexec" => unary(change_exec::<WIDE, true>),
                    "wrexec" => unary(change_exec::<WIDE, false>),
                    // Every divergent branch and loop is made of these three.
                    _ if parameter == 0b1000 => binary(scalar!(|a: U, b: U| with_scc(a & b))),
                    _ if parameter == 0b1110 => binary(scalar!(|a: U, b: U| with_scc(a | b))),
                    _ if parameter == 0b0100 => binary(scalar!(|a: U, b: U| with_scc(a & !b))),
                    _ => binary(scalar!(|a: U, b: U, table: Parameter| {
                        with_scc(bitwise(a.into(), b.into(), table) as U)
                    })),
                };
                return Some(ScalarMeaning { parameter, ..meaning });
            }
            Some(match stem {
                "mov" => unary(copy(WIDE)),
                "cmov" => {
                    updating(unary(scalar!(|a: U, old: U, scc: bool| if scc { a } else { old })))
                }
                "cselect" => binary(scalar!(|a: U, b: U, scc: bool| if scc { a } else { b })),
                "not" => unary(scalar!(|a: U| with_scc(!a))),
                "brev" => unary(scalar!(|a: U| a.reverse_bits())),
                "wqm" => unary(scalar!(|a: U| with_scc(
                    ((a | a >> 1 | a >> 2 | a >> 3) & (U::MAX / 15)) * 15
                ))),
                "quadmask" => unary(scalar!(|a: U| {
                    with_scc(
                        (0..U::BITS / 4)
                            .map(|quad| U::from(a >> (4 * quad) & 15 != 0) << quad)
                            .sum::<U>(),
                    )
                })),
                "lshl" => by_count(scalar!(|a: U, count: u32| with_scc(a.wrapping_shl(count)))),
                "lshr" => by_count(scalar!(|a: U, count: u32| with_scc(a.wrapping_shr(count)))),
                "ashr" => by_count(scalar!(|a: I, count: u32| with_scc(a.wrapping_shr(count)))),
                "bfm" => op(
                    of,
                    &[B32, B32],
                    scalar!(|width: u32, start: u32| {
                        (!U::MAX.wrapping_shl(width)).wrapping_shl(start)
                    }),
                ),
                "bfe" if signed => by_count(scalar!(|a: I, field: u32| {
                    let spare = U::BITS.saturating_sub(field >> 16 & 0x7f);
                    with_scc(a.wrapping_shr(field).unbounded_shl(spare).unbounded_shr(spare))
                })),
                "bfe" => by_count(scalar!(|a: U, field: u32| {
                    with_scc(a.wrapping_shr(field) & !U::MAX.unbounded_shl(field >> 16 & 0x7f))
                })),
                "bcnt0_i32" => count(scalar!(|a: U| with_scc(a.count_zeros()))),
                "bcnt1_i32" => count(scalar!(|a: U| with_scc(a.count_ones()))),
                "ff0_i32" => {
                    count(scalar!(|a: U| if a == U::MAX { u32::MAX } else { a.trailing_ones() }))
                }
                "ff1_i32" | "ctz_i32" => {
                    count(scalar!(|a: U| if a == 0 { u32::MAX } else { a.trailing_zeros() }))
                }
                "flbit" | "flbit_i32" | "cls" | "cls_i32" if signed => count(scalar!(|a: I| {
                    if a == 0 || a == -1 {
                        u32::MAX
                    } else {
                        (a ^ a >> (I::BITS - 1)).leading_zeros()
                    }
                })),
                "flbit_i32" | "clz_i32" => {
                    count(scalar!(|a: U| if a == 0 { u32::MAX } else { a.leading_zeros() }))
                }
                "bitset0" => updating(op(
                    of,
                    &[B32],
                    scalar!(|bit: u32, old: U| old & !U::wrapping_shl(1, bit)),
                )),
                "bitset1" => updating(op(
                    of,
                    &[B32],
                    scalar!(|bit: u32, old: U| old | U::wrapping_shl(1, bit)),
                )),
                "bitcmp0" => {
                    op(None, &[of, B32], scalar!(|a: U, bit: u32| a.wrapping_shr(bit) & 1 == 0))
                }
                "bitcmp1" => {
                    op(None, &[of, B32], scalar!(|a: U, bit: u32| a.wrapping_shr(bit) & 1 != 0))
                }
                "cmp_eq" => op(None, &[of, of], scalar!(|a: U, b: U| a == b)),
                "cmp_lg" => op(None, &[of, of], scalar!(|a: U, b: U| a != b)),
                _ => return None,
            })
        }
    };
}
of_width!(narrow, B32, u32, i32);
of_width!(wide, B64, u64, i64);

/// The meaning of a mnemonic, given without `s_`.
pub(crate) fn meaning(name: &str) -> Option<ScalarMeaning> {
    let (stem, suffix) = name.rsplit_once('_')?;
    let signed = suffix.starts_with('i');
    irregular(name).or_else(|| match suffix {
        "b32" | "u32" | "i32" => narrow(stem, signed).or_else(|| arithmetic(stem, signed)),
        "b64" | "u64" | "i64" => wide(stem, signed),
        _ => None,
    })
}

fn arithmetic(stem: &str, signed: bool) -> Option<ScalarMeaning> {
    macro_rules! by_sign {
        (|$a:ident, $b:ident| $body:expr) => {
            if signed {
                scalar!(|$a: i32, $b: i32| $body)
            } else {
                scalar!(|$a: u32, $b: u32| $body)
            }
        };
    }
    let binary = |run| op(B32, &[B32, B32], run);
    let test = |run| op(None, &[B32, B32], run);
    Some(match stem {
        "add" | "add_co" => binary(by_sign!(|a, b| a.overflowing_add(b))),
        "sub" | "sub_co" => binary(by_sign!(|a, b| a.overflowing_sub(b))),
        "addc" | "add_co_ci" => binary(scalar!(|a: u32, b: u32, scc: bool| a.carrying_add(b, scc))),
        "subb" | "sub_co_ci" => {
            binary(scalar!(|a: u32, b: u32, scc: bool| a.borrowing_sub(b, scc)))
        }
        "min" => binary(by_sign!(|a, b| (a.min(b), a < b))),
        "max" => binary(by_sign!(|a, b| (a.max(b), a > b))),
        "mul" => binary(scalar!(|a: u32, b: u32| a.wrapping_mul(b))),
        "mul_hi" => binary(by_sign!(|a, b| ((i128::from(a) * i128::from(b)) >> 32) as u32)),
        "absdiff" => binary(scalar!(|a: i32, b: i32| with_scc(a.wrapping_sub(b).wrapping_abs()))),
        "abs" => op(B32, &[B32], scalar!(|a: i32| with_scc(a.wrapping_abs()))),
        "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add" => ScalarMeaning {
            parameter: stem.as_bytes()[4] - b'0',
            ..binary(scalar!(|a: u32, b: u32, count: Parameter| {
                let sum = (u64::from(a) << count.0) + u64::from(b);
                (sum as u32, sum >> 32 != 0)
            }))
        },
        "cmp_lt" => test(by_sign!(|a, b| a < b)),
        "cmp_le" => test(by_sign!(|a, b| a <= b)),
        "cmp_gt" => test(by_sign!(|a, b| a > b)),
        "cmp_ge" => test(by_sign!(|a, b| a >= b)),
        _ => return None,
    })
}

fn irregular(name: &str) -> Option<ScalarMeaning> {
    let binary = |of, run| op(of, &[of, of], run);
    Some(match name {
        "sext_i32_i8" => op(B32, &[B32], scalar!(|a: i32| a << 24 >> 24)),
        "sext_i32_i16" => op(B32, &[B32], scalar!(|a: i32| a << 16 >> 16)),
        "pack_ll_b32_b16" => binary(B32, scalar!(|a: u32, b: u32| a & 0xffff | b << 16)),
        "pack_lh_b32_b16" => binary(B32, scalar!(|a: u32, b: u32| a & 0xffff | b & !0xffff)),
        "pack_hl_b32_b16" => binary(B32, scalar!(|a: u32, b: u32| a >> 16 | b << 16)),
        "pack_hh_b32_b16" => binary(B32, scalar!(|a: u32, b: u32| a >> 16 | b & !0xffff)),
        "add_nc_u64" => binary(B64, scalar!(|a: u64, b: u64| a.wrapping_add(b))),
        "sub_nc_u64" => binary(B64, scalar!(|a: u64, b: u64| a.wrapping_sub(b))),
        "mul_u64" => binary(B64, scalar!(|a: u64, b: u64| a.wrapping_mul(b))),
        "bitreplicate_b64_b32" => op(
            B64,
            &[B32],
            scalar!(|a: u32| (0..32)
                .map(|bit| u64::from(a >> bit & 1) * (3 << (2 * bit)))
                .sum::<u64>()),
        ),
        _ => return None,
    })
}
