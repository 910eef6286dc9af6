//! Every rounding mode, beside the host's floating-point unit.

use fastrand::Rng;
use rocclr::args;

use super::{benches, host, row_kernel};

const ROWS: usize = 4096;
const MODES: [(&str, &str); 4] = [
    ("near", "FE_TONEAREST"),
    ("zero", "FE_TOWARDZERO"),
    ("up", "FE_UPWARD"),
    ("down", "FE_DOWNWARD"),
];

struct Width {
    bits: u32,
    fraction_bits: u32,
    c_type: &'static str,
    /// C's `fma` for it. The product of two halves and a third fit the long double exactly, but
    /// for terms so small that rounding twice in one direction does no harm.
    fma: &'static str,
}

const WIDTHS: [Width; 3] = [
    Width { bits: 16, fraction_bits: 10, c_type: "_Float16", fma: "fmal" },
    Width { bits: 32, fraction_bits: 23, c_type: "float", fma: "fmaf" },
    Width { bits: 64, fraction_bits: 52, c_type: "double", fma: "fma" },
];

impl Width {
    /// A float that is often tiny, huge, near 1 or exact in few bits.
    fn sample(&self, random: &mut Rng) -> u64 {
        let top = (1 << (self.bits - 1 - self.fraction_bits)) - 1;
        let exponent = match random.u8(..6) {
            0 => random.u64(..3),
            1 => top - random.u64(..3),
            2 => random.u64(..=top),
            _ => top / 2 - 4 + random.u64(..9),
        };
        let all = (1 << self.fraction_bits) - 1;
        let fraction =
            [0, all, 1, random.u64(..) & all & !(all >> 3)].get(random.usize(..12)).copied();
        let fraction = fraction.unwrap_or_else(|| random.u64(..) & all);
        random.u64(..2) << (self.bits - 1) | exponent << self.fraction_bits | fraction
    }

    fn is_nan(&self, bits: u64) -> bool {
        let magnitude = u64::MAX >> (65 - self.bits);
        bits & magnitude > magnitude >> self.fraction_bits << self.fraction_bits
    }

    /// Each operation in HSAIL, where `?` is the mode, and in C. `a`, `b` and `c` are of this
    /// width, `wide` is a double and `whole` a 64-bit integer. Whether the result is a float.
    fn operations(&self) -> Vec<(String, String, bool)> {
        let (bits, r) = (self.bits, if self.bits == 64 { "$d" } else { "$s" });
        let float =
            |hsail: String, c: &str| (hsail, format!("*({} *)out = {c}", self.c_type), true);
        let binary = |name, c| float(format!("{name}_?_f{bits} {r}5, {r}0, {r}1"), c);
        let mut all = vec![
            binary("add", "a + b"),
            binary("sub", "a - b"),
            binary("mul", "a * b"),
            binary("div", "a / b"),
            float(format!("sqrt_?_f{bits} {r}5, {r}0"), "sqrt(a)"),
            float(
                format!("fma_?_f{bits} {r}5, {r}0, {r}1, {r}2"),
                &format!("{}(a, b, c)", self.fma),
            ),
            float(format!("cvt_?_f{bits}_s64 {r}5, $d4"), "whole"),
            float(format!("cvt_?_f{bits}_u64 {r}5, $d4"), "(unsigned long)whole"),
            (
                format!("cvt_?i_sat_s16_f{bits} $s5, {r}0"),
                "*(short *)out = a != a ? 0 : fmin(fmax(rint(a), -32768), 32767)".into(),
                false,
            ),
        ];
        all.extend((bits < 64).then(|| float(format!("cvt_?_f{bits}_f64 {r}5, $d3"), "wide")));
        all
    }

    fn check(&self) {
        let (bits, c_type, r) = (self.bits, self.c_type, if self.bits == 64 { "$d" } else { "$s" });
        let mut hsail: String =
            (0..3).map(|n| format!("ld_global_f{bits} {r}{n}, [$d9 + {}];", 8 * n)).collect();
        hsail += "ld_v2_global_u64 ($d3, $d4), [$d9 + 24];\n";
        let (mut c, mut columns) = (String::new(), Vec::new());
        for (mode, c_mode) in MODES {
            for (instruction, statement, is_float) in self.operations() {
                let (instruction, at) = (instruction.replace('?', mode), 5 + columns.len());
                let store = if is_float { format!("f{bits} {r}5") } else { "u16 $s5".into() };
                hsail += &format!("{instruction}; st_global_{store}, [$d9 + {}];\n", 8 * at);
                c += &format!("fesetround({c_mode}); out = row + {at}; {statement};\n");
                columns.push((instruction, is_float));
            }
        }
        let row = 5 + columns.len();
        let c = format!(
            "#include <fenv.h>\n#include <math.h>
            void test(long *row, long count) {{
                for (void *out; count--; row += {row}) {{
                    volatile {c_type} a = *({c_type} *)row, b = *({c_type} *)(row + 1), c = *({c_type} *)(row + 2);
                    [[maybe_unused]] volatile double wide = *(double *)(row + 3);
                    volatile long whole = row[4];
                    {c}
                }}
                fesetround(FE_TONEAREST);
            }}"
        );
        let (mut random, mut start) = (Rng::with_seed(bits.into()), vec![0; ROWS * row]);
        for row in start.chunks_mut(row) {
            row[..3].fill_with(|| self.sample(&mut random));
            let scale = 2f64.powi(random.i32(-150..130) >> random.u8(..4));
            row[3] = ((random.f64() - 0.5) * scale).to_bits();
            row[4] = (random.i64(..) >> random.u8(..64)) as u64;
        }
        let mut wanted = start.clone();
        host::run_c(&c, &mut wanted, ROWS);
        for bench in benches(&row_kernel(8 * row, &hsail), "") {
            let rows = bench.stream.upload(&start).unwrap();
            bench.run("test", ROWS, args![rows]);
            for (got, wanted) in bench.read(&rows).chunks(row).zip(wanted.chunks(row)) {
                for ((&ours, &theirs), (instruction, is_float)) in
                    got[5..].iter().zip(&wanted[5..]).zip(&columns)
                {
                    let both_nan = *is_float && self.is_nan(ours) && self.is_nan(theirs);
                    assert!(
                        ours == theirs || both_nan,
                        "{instruction} of {:x?}: {ours:#x}, not {theirs:#x}",
                        &got[..5]
                    );
                }
            }
        }
    }
}

#[test]
fn halves_round_as_the_host_does() {
    WIDTHS[0].check();
}

#[test]
fn singles_round_as_the_host_does() {
    WIDTHS[1].check();
}

#[test]
fn doubles_round_as_the_host_does() {
    WIDTHS[2].check();
}
