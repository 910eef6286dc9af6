//! Floating-point arithmetic, with HSAIL's rounding modes and flushing of subnormals.
//!
//! LLVM ignores rounding modes on AMD GPUs, and only some device libraries have functions that
//! switch them. So an operation is rounded to nearest, the sign of its error is found exactly,
//! and the result moves to its neighbour where the mode asks for that.

use rocclr_ir::{Rounding, Sign, Type, Value};

use super::body::Body;
use crate::brig::{Instruction, Opcode::*};

/// The bit pattern of 2 to the `exponent`.
fn power_of_two(ty: Type, exponent: impl FnOnce(i128) -> i128) -> i128 {
    let (bias, fraction_bits) = match ty.bits() {
        16 => (15, 10),
        32 => (127, 23),
        _ => (1023, 52),
    };
    (exponent(bias) + bias) << fraction_bits
}

fn one(ty: Type) -> i128 {
    power_of_two(ty, |_| 0)
}

impl Body<'_> {
    pub(super) fn float(&self, it: &Instruction<'_>, sources: &[Value]) -> Option<Value> {
        let f = &self.f;
        let sources: Vec<Value> = sources.iter().map(|source| self.flush(it, source)).collect();
        let result = match (it.opcode, &sources[..]) {
            (Abs, [a]) => f.intrinsic("fabs", &[a]),
            (Neg, [a]) => f.negate(a),
            (CopySign, [a, b]) => f.intrinsic("copysign", &[a, b]),
            (Max, [a, b]) => f.intrinsic("maxnum", &[a, b]),
            (Min, [a, b]) => f.intrinsic("minnum", &[a, b]),
            (Ceil | Floor | Rint | Trunc, [a]) => f.intrinsic(&it.opcode.to_string(), &[a]),
            (Add, [a, b]) => self.add(a, b, it.rounding),
            (Sub, [a, b]) => self.add(a, &f.negate(b), it.rounding),
            (Mul, [a, b]) => {
                let product = f.binary("fmul", a, b);
                self.direct(&product, it.rounding, &[a, b], || {
                    self.excess([a, b, &a.like(0), &product])
                })
            }
            (Fma | Mad | NFma, [a, b, c]) => {
                self.sum([a, b, c], it.rounding, |a, c| f.intrinsic("fma", &[a, b, c]))
            }
            (Div, [a, b]) => self.divide(a, b, it.rounding),
            (Sqrt, [a]) => {
                // Only in double precision is this correctly rounded by every device library.
                let root = f.call("__ocml_sqrt_f64", Type::F64, &[&self.double(a)]);
                let root = f.resize(&root, a.ty, Sign::Signed);
                let excess = || self.excess([&f.negate(&root), &root, a, &a.like(0)]);
                self.direct(&root, it.rounding, &[a, &root], excess)
            }
            (Fract, [a]) => {
                let part = self.add(a, &f.negate(&f.intrinsic("floor", &[a])), it.rounding);
                let most = a.like(one(a.ty) - 1);
                let part = f.select(&f.compare("ogt", &part, &most), &most, &part);
                let whole = f.binary("or", &f.test("oeq", a, 0), &self.against_infinity("oeq", a));
                f.select(&whole, &f.intrinsic("copysign", &[&a.like(0), a]), &part)
            }
            (NCos | NSin | NExp2 | NLog2 | NSqrt, [a]) => {
                f.intrinsic(&it.opcode.to_string()[1..], &[a])
            }
            (NRcp, [a]) => f.intrinsic("amdgcn.rcp", &[a]),
            (NRsqrt, [a]) => f.intrinsic("amdgcn.rsq", &[a]),
            _ => return None,
        };
        Some(self.flush(it, &result))
    }

    /// Makes a subnormal zero, if the instruction says so.
    pub(super) fn flush(&self, it: &Instruction<'_>, value: &Value) -> Value {
        if !it.flush_to_zero || !value.ty.is_float() {
            return value.clone();
        }
        let f = &self.f;
        let least_normal = power_of_two(value.ty, |bias| 1 - bias);
        let tiny = f.test("olt", &f.intrinsic("fabs", &[value]), least_normal);
        f.select(&tiny, &f.intrinsic("copysign", &[&value.like(0), value]), value)
    }

    fn double(&self, value: &Value) -> Value {
        self.f.resize(value, Type::F64, Sign::Signed)
    }

    fn against_infinity(&self, predicate: &str, value: &Value) -> Value {
        let infinity = power_of_two(value.ty, |bias| bias + 1);
        self.f.test(predicate, &self.f.intrinsic("fabs", &[value]), infinity)
    }

    fn add(&self, a: &Value, b: &Value, rounding: Rounding) -> Value {
        self.sum([a, &a.like(one(a.ty)), b], rounding, |a, b| self.f.binary("fadd", a, b))
    }

    /// `a * b + c`, which `nearest` computes from `a` and `c`.
    fn sum(
        &self,
        [a, b, c]: [&Value; 3],
        rounding: Rounding,
        nearest: impl FnOnce(&Value, &Value) -> Value,
    ) -> Value {
        let f = &self.f;
        // Terms that cancel give -0 when rounding down, and +0 otherwise.
        let sum = match rounding {
            Rounding::Down => f.negate(&nearest(&f.negate(a), &f.negate(c))),
            _ => nearest(a, c),
        };
        self.direct(&sum, rounding, &[a, b, c], || self.excess([a, b, c, &sum]))
    }

    fn divide(&self, a: &Value, b: &Value, rounding: Rounding) -> Value {
        let f = &self.f;
        let quotient = f.binary("fdiv", a, b);
        if rounding == Rounding::Nearest {
            return quotient;
        }
        let directed = self.direct(&quotient, rounding, &[a, b], || {
            let remainder = self.excess([&f.negate(&quotient), b, a, &a.like(0)]);
            f.select(&f.test("olt", b, 0), &f.negate(&remainder), &remainder)
        });
        f.select(&f.test("oeq", b, 0), &quotient, &directed)
    }

    /// A double with the sign of `a * b + c - r`.
    fn excess(&self, terms: [&Value; 4]) -> Value {
        let (module, double, int) = (self.f.module, Type::F64, Type::I32);
        module.define_once("hsail.excess", include_str!("excess.ll"));
        module.declare_function("__ocml_ldexp_f64", double, &[double, int]);
        module.declare_function("llvm.fma.f64", double, &[double; 3]);
        module.declare_function("llvm.amdgcn.frexp.exp.i32.f64", int, &[double]);
        module.declare_function("llvm.amdgcn.frexp.mant.f64", double, &[double]);
        self.f.call("hsail.excess", double, &terms.map(|term| self.double(term)).each_ref())
    }

    /// Corrects a result that was rounded to nearest. `excess` has the sign of what was lost.
    fn direct(
        &self,
        nearest: &Value,
        rounding: Rounding,
        operands: &[&Value],
        excess: impl FnOnce() -> Value,
    ) -> Value {
        if rounding == Rounding::Nearest {
            return nearest.clone();
        }
        let f = &self.f;
        let overflowed = self.against_infinity("oeq", nearest);
        let excess = f.select(&overflowed, &f.negate(&self.double(nearest)), &excess());
        let (above, below) = (f.test("ogt", &excess, 0), f.test("olt", &excess, 0));
        let bits = f.reinterpret(nearest, nearest.ty.as_int());
        let towards_zero = f.select(&f.test("slt", &bits, 0), &above, &below);
        let wanted = match rounding {
            Rounding::Up => above,
            Rounding::Down => below,
            _ => towards_zero.clone(),
        };
        // With an infinite or NaN operand there is nothing to round.
        let finite = operands.iter().map(|operand| self.against_infinity("one", operand));
        let moves = finite.fold(wanted, |all, finite| f.binary("and", &all, &finite));
        let neighbour =
            f.binary("add", &bits, &f.select(&towards_zero, &bits.like(-1), &bits.like(1)));
        f.select(&moves, &f.reinterpret(&neighbour, nearest.ty), nearest)
    }
}
