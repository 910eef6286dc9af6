//! Random arithmetic kernels, beside GCC's BRIG front end.
//!
//! GCC ignores rounding modes, crashes on `mulhi_u32`, and departs from the manual in `class_b1_f64`
//! and `cvt_s32_b1`. Other tests cover those.

use fastrand::Rng;
use rocclr::args;

use super::{benches, host, row_kernel};

const WORK_ITEMS: usize = 96;
const INSTRUCTIONS: usize = 120;
/// A row holds four values for each kind of register, then the result of every instruction.
const INPUTS: usize = 12;

/// Each form is a mnemonic, in which braces list alternatives, and its operands. `s`, `d`, `q` and
/// `c` are registers, and `n` is a number from 1 to 15. After `~` comes the width of a float result.
const FORMS: &str = "
    {add,sub,mul,min,max,carry,borrow}_{u,s}32 s s s | {add,sub,mul,mulhi,min,max}_{u,s}64 d d d
    {div,rem}_{u,s}32 s s n | {div,rem}_{u,s}64 d d n | {carry,borrow}_u64 d d d
    {abs,neg}_s32 s s | {abs,neg}_s64 d d | mad_{u,s}32 s s s s | mad_{u,s}64 d d d d
    mul24_{u,s}32 s n n | mad24_{u,s}32 s n n s
    {shl,shr}_{u,s}32 s s s | {shl,shr}_{u,s}64 d d s | {shl,shr}_{u,s}{8x4,16x2} s s s
    {and,or,xor}_b32 s s s | {and,or,xor}_b64 d d d | {and,or,xor}_b1 c c c | not_b1 c c
    {not,bitrev}_b32 s s | {not,bitrev}_b64 d d | bitselect_b32 s s s s | bitselect_b64 d d d d
    popcount_u32_b32 s s | popcount_u32_b64 s d
    {firstbit,lastbit}_u32_{u,s}32 s s | {firstbit,lastbit}_u32_{u,s}64 s d
    bitextract_{u,s}32 s s n n | bitextract_{u,s}64 d d n n | bitmask_b32 s n n | bitmask_b64 d n n
    bitinsert_u32 s s s n n | bitinsert_u64 d d d n n | {bitalign,bytealign}_b32 s s s s
    cmov_b32 s c s s | cmov_b64 d c d d | cmov_u8x4 s s s s | cmov_s16x4 d d d d
    lerp_u8x4 s s s s | sad_u32_{u32,u16x2,u8x4} s s s s
    {add,sub,mul}_{pp,ps,sp,pp_sat,ps_sat}_{u,s}{8x4,16x2} s s s
    {add,sub,mul}_{pp,sp,pp_sat}_{u,s}{8x8,16x4,32x2} d d d | {add,sub}_pp_{u,s}{8x16,32x4,64x2} q q q
    {min,max,mulhi}_{pp,ps}_{u,s}{8x4,16x2} s s s | {abs,neg}_p_s{8x4,16x2} s s
    {unpacklo,unpackhi}_{u8x4,s16x2} s s s | {unpacklo,unpackhi}_{u8x8,s16x4,u32x2} d d d
    shuffle_u8x4 s s s n | shuffle_u16x4 d d d n | pack_u8x4_u32 s s s s | pack_s16x4_s32 d d s s
    unpack_u32_u8x4 s s s | unpack_s32_s16x4 s d s | unpack_u64_u64x2 d q s
    cmp_{eq,ne,lt,le,gt,ge}_b1_{u,s}32 c s s | cmp_{lt,ge}_s64_{u,s}64 d d d | cmp_{lt,eq}_pp_u8x4_s8x4 s s s
    cmp_{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}_b1_f32 c s s | cmp_{lt,geu}_f32_f64 s d d
    cvt_{u,s}64_{u,s}{8,16,32} d s | cvt_{u,s}{8,16,32}_{u,s}64 s d | cvt_b1_{u32,f32} c s | cvt_{u,f}32_b1 s c
    cvt_f32_{u,s}32 s s | cvt_f32_{u,s}64 s d | cvt_f64_{u,s}64 d d | cvt_zeroi_sat_{u,s}{8,16,32}_f32 s s
    cvt_f64_f32 d s ~64 | cvt_f32_f64 s d ~32 | unpackcvt_f32_u8x4 s s 2
    {add,sub,mul,div}_f32 s s s ~32 | {add,sub,mul,div}_f64 d d d ~64 | {add,mul}_ftz_f32 s s s ~32
    {sqrt,ceil,floor,rint,trunc,abs,neg}_f32 s s ~32 | {sqrt,ceil,floor,rint,trunc,abs,neg}_f64 d d ~64
    fma_f32 s s s s ~32 | fma_f64 d d d d ~64 | copysign_f32 s s s ~32 | {add,mul}_{pp,ps}_f32x2 d d d ~32
    class_b1_f32 c s s";

fn expand(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('{') else { return vec![pattern.into()] };
    let (choices, after) = rest.split_once('}').unwrap();
    choices.split(',').flat_map(|choice| expand(&format!("{before}{choice}{after}"))).collect()
}

/// An instruction, the store of its result, and the width of that result if it is a float.
fn instruction(form: &str, place: usize, random: &mut Rng) -> (String, String, Option<u32>) {
    let (form, float) =
        form.split_once(" ~").map_or((form, None), |(form, bits)| (form, bits.parse().ok()));
    let (mnemonic, kinds) = form.split_once(' ').unwrap();
    let mut operand = |kind| match kind {
        "n" => random.u8(1..16).to_string(),
        "s" | "d" | "q" | "c" => format!("${kind}{}", random.u8(..4)),
        literal => literal.into(),
    };
    let mut operands: Vec<String> = kinds.split(' ').map(&mut operand).collect();
    // Most results are not used again: NaNs have no fixed bits, and too many would become zero.
    if float.is_some() || random.u8(..6) > 0 {
        operands[0].replace_range(2.., "5");
    }
    let (result, at) = (&operands[0], 16 * (INPUTS + place));
    let store = match &result[1..2] {
        "c" => format!("cvt_u32_b1 $s6, {result}; st_global_u32 $s6, [$d9 + {at}];"),
        "s" => format!("st_global_u32 {result}, [$d9 + {at}];"),
        "d" => format!("st_global_u64 {result}, [$d9 + {at}];"),
        _ => format!("st_global_align(16)_b128 {result}, [$d9 + {at}];"),
    };
    (format!("{mnemonic} {};", operands.join(", ")), store, float)
}

/// Bits that are often at the edges of integers' and floats' ranges.
fn awkward(random: &mut Rng) -> u64 {
    const EDGES: [u32; 8] =
        [0, 1, !0, 0x8000_0000, 0x7fff_ffff, 0x7f80_0000, 0x007f_80ff, 0x3fc0_0000];
    let mut half = || match random.u8(..4) {
        0 => EDGES[random.usize(..EDGES.len())],
        1 => (random.f32() * 600.0 - 300.0).to_bits(),
        _ => random.u32(..),
    };
    u64::from(half()) << 32 | u64::from(half())
}

fn without_nan_payloads(bits: u64, float: Option<u32>) -> u64 {
    let single = |bits: u64| {
        if f32::from_bits(bits as u32).is_nan() { 0x7fc0_0000 } else { bits & 0xffff_ffff }
    };
    match float {
        Some(32) => single(bits >> 32) << 32 | single(bits),
        Some(_) if f64::from_bits(bits).is_nan() => f64::NAN.to_bits(),
        _ => bits,
    }
}

#[test]
fn random_kernels_agree_with_gccbrig() {
    let forms: Vec<String> = FORMS
        .split(['|', '\n'])
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .flat_map(expand)
        .collect();
    let rounds: u64 =
        std::env::var("ROCCLR_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let mut faults = std::collections::BTreeMap::new();
    for seed in 0..rounds {
        let (mut random, mut forms) = (Rng::with_seed(seed), forms.clone());
        random.shuffle(&mut forms);
        for chosen in forms.chunks(INSTRUCTIONS) {
            faults.extend(differences(chosen, &mut random));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// Makes one kernel, and describes the first result of each work-item that differs.
fn differences(forms: &[String], random: &mut Rng) -> Vec<(String, String)> {
    let mut code = String::new();
    for register in 0..4 {
        let [s, d, q] = [0, 4, 8].map(|first| 16 * (first + register));
        code += &format!(
            "ld_global_u32 $s{register}, [$d9 + {s}]; ld_global_u64 $d{register}, [$d9 + {d}];
             ld_global_align(16)_b128 $q{register}, [$d9 + {q}]; cmp_lt_b1_s32 $c{register}, $s{register}, 0;\n"
        );
    }
    let steps: Vec<_> =
        forms.iter().enumerate().map(|(place, form)| instruction(form, place, random)).collect();
    code.extend(steps.iter().map(|(instruction, store, _)| format!("{instruction} {store}\n")));
    let row = 2 * (INPUTS + steps.len());
    let text = row_kernel(8 * row, &code);
    let start: Vec<u64> = (0..row * WORK_ITEMS)
        .map(|at| if at % row < 2 * INPUTS { awkward(random) } else { 0 })
        .collect();
    let mut wanted = start.clone();
    host::run_gccbrig(&text, &mut wanted, WORK_ITEMS as u32);
    assert_ne!(wanted, start);

    let mut faults = Vec::new();
    for bench in benches(&text, "") {
        let rows = bench.stream.upload(&start).unwrap();
        bench.run("test", WORK_ITEMS, args![rows]);
        for (got, wanted) in bench.read(&rows).chunks(row).zip(wanted.chunks(row)) {
            let step = |at: usize| &steps[at / 2 - INPUTS];
            let clean = |values: &[u64], at| without_nan_payloads(values[at], step(at).2);
            let Some(at) = (2 * INPUTS..row).find(|&at| clean(got, at) != clean(wanted, at)) else {
                continue;
            };
            let inputs: Vec<_> = got[..16].iter().step_by(2).collect();
            faults.push((
                step(at).0.clone(),
                format!("{:#x}, not {:#x}; the row began {inputs:x?}", got[at], wanted[at]),
            ));
        }
    }
    faults
}
