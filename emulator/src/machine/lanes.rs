//! Turns a closure over one lane's values into a [`Handler`](super::step::Handler).
//!
//! The closure's types say what it reads and writes. Numbers are the step's sources in order, a
//! `bool` is the lane's bit of a mask (or SCC, for scalars) and a [`Parameter`] is the step's.

use super::simd::{Portable, Simd};
use super::step::{Flow, Step};
use super::wave::{LANES, Row, SCC, Wave, active};

#[derive(Clone, Copy)]
pub(crate) struct Parameter(pub(crate) u8);

/// All that a lane could read. What its closure does not take is optimised away.
#[derive(Clone, Copy)]
pub(crate) struct Inputs {
    words: [[u32; 2]; 3],
    flag: bool,
    parameter: u8,
}

pub(crate) trait Input {
    fn read(inputs: &Inputs, position: usize) -> Self;
}

pub(crate) trait Output {
    const WORDS: usize;
    const HAS_FLAG: bool = false;
    fn split(self) -> (u64, bool);
}

macro_rules! numbers {
    ($($type:ty, $bits:ty, $words:literal;)*) => {$(
        impl Input for $type {
            #[inline(always)]
            fn read(inputs: &Inputs, position: usize) -> Self {
                let [low, high] = inputs.words[position];
                let bits = if $words == 1 { low as u64 } else { low as u64 | (high as u64) << 32 };
                Self::from_ne_bytes((bits as $bits).to_ne_bytes())
            }
        }

        impl Output for $type {
            const WORDS: usize = $words;
            #[inline(always)]
            fn split(self) -> (u64, bool) {
                (<$bits>::from_ne_bytes(self.to_ne_bytes()) as u64, false)
            }
        }
    )*};
}
numbers! { u32, u32, 1; i32, u32, 1; f32, u32, 1; u64, u64, 2; i64, u64, 2; f64, u64, 2; }

impl Input for bool {
    #[inline(always)]
    fn read(inputs: &Inputs, _: usize) -> Self {
        inputs.flag
    }
}

impl Input for Parameter {
    #[inline(always)]
    fn read(inputs: &Inputs, _: usize) -> Self {
        Self(inputs.parameter)
    }
}

impl Output for bool {
    const WORDS: usize = 0;
    const HAS_FLAG: bool = true;
    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (0, self)
    }
}

impl<T: Output> Output for (T, bool) {
    const WORDS: usize = T::WORDS;
    const HAS_FLAG: bool = true;
    #[inline(always)]
    fn split(self) -> (u64, bool) {
        (self.0.split().0, self.1)
    }
}

/// The rows and the mask that a vector step reads.
struct Sources<'a> {
    rows: [&'a [Row; 2]; 3],
    flags: u32,
    parameter: u8,
}

impl<'a> Sources<'a> {
    #[inline(always)]
    fn new(wave: &'a Wave, step: &'a Step) -> Self {
        let rows = [step.source(wave, 0), step.source(wave, 1), step.source(wave, 2)];
        Self { rows, flags: wave.sgpr(step.scalars[0]), parameter: step.parameter }
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> Inputs {
        let [a, b, c] = self.rows;
        let words = [
            [a[0].0[lane], a[1].0[lane]],
            [b[0].0[lane], b[1].0[lane]],
            [c[0].0[lane], c[1].0[lane]],
        ];
        Inputs {
            words,
            flag: self.flags & 1_u32.wrapping_shl(lane as u32) != 0,
            parameter: self.parameter,
        }
    }
}

/// Writes results under the execution mask. The first immediate inverts the flags.
#[inline(always)]
fn commit<S: Simd>(wave: &mut Wave, step: &Step, results: &[Row; 3], words: usize, has_flag: bool) {
    let exec = wave.sgpr(step.exec);
    // SAFETY: `multiversion!` names a `Simd` type only in functions that have its features.
    unsafe {
        if words > 0 {
            S::merge(&mut wave.rows_mut(step.dst)[0], &results[0], exec);
        }
        if words > 1 {
            S::merge(&mut wave.rows_mut(step.dst)[1], &results[1], exec);
        }
        if has_flag {
            let flags = S::signs(&results[2]) ^ step.immediates[0] as u32;
            wave.set_sgpr(step.scalar_dst, flags & exec);
        }
    }
}

#[inline(always)]
fn record(results: &mut [Row; 3], lane: usize, (value, flag): (u64, bool)) {
    results[0].0[lane] = value as u32;
    results[1].0[lane] = (value >> 32) as u32;
    results[2].0[lane] = (flag as u32).wrapping_neg();
}

/// Computes all lanes, in a loop that the compiler vectorises.
#[inline(always)]
pub(crate) fn all_lanes<S: Simd, O: Output>(
    wave: &mut Wave,
    step: &Step,
    operation: impl Fn(&Inputs) -> O,
) -> Flow {
    let sources = Sources::new(wave, step);
    let mut results = [Row([0; LANES]); 3];
    let mut lane = 0;
    while lane < LANES {
        record(&mut results, lane, operation(&sources.lane(lane)).split());
        lane += 1;
    }
    commit::<S>(wave, step, &results, O::WORDS, O::HAS_FLAG);
    Flow::Next
}

/// Computes the active lanes one by one, at next to no cost in code.
#[inline(always)]
pub(crate) fn each_lane<O: Output>(
    wave: &mut Wave,
    step: &Step,
    operation: impl Fn(&Inputs) -> O,
) -> Flow {
    type Operation<'a> = &'a dyn Fn(&Inputs) -> (u64, bool);
    #[inline(never)]
    fn run(wave: &mut Wave, step: &Step, operation: Operation, words: usize, flag: bool) -> Flow {
        let sources = Sources::new(wave, step);
        let mut results = [Row::splat(0); 3];
        for lane in active(wave.sgpr(step.exec)) {
            record(&mut results, lane, operation(&sources.lane(lane)));
        }
        commit::<Portable>(wave, step, &results, words, flag);
        Flow::Next
    }
    run(wave, step, &|inputs| operation(inputs).split(), O::WORDS, O::HAS_FLAG)
}

/// Computes one value from scalar operands. Its flag is SCC.
#[inline(always)]
pub(crate) fn once<O: Output>(
    wave: &mut Wave,
    step: &Step,
    operation: impl Fn(&Inputs) -> O,
) -> Flow {
    let words = |index: usize| {
        let (register, immediate) = (step.scalars[index] as usize, step.immediates[index]);
        [
            wave.sgprs[register] | immediate as u32,
            wave.sgprs[register + 1] | (immediate >> 32) as u32,
        ]
    };
    let words = [words(0), words(1), [0; 2]];
    let inputs = Inputs { words, flag: wave.sgpr(SCC) != 0, parameter: step.parameter };
    let (value, flag) = operation(&inputs).split();
    match O::WORDS {
        1 => wave.set_sgpr(step.scalar_dst, value as u32),
        2 => wave.set_sgpr_pair(step.scalar_dst, value),
        _ => {}
    }
    if O::HAS_FLAG {
        wave.set_sgpr(SCC, flag.into());
    }
    Flow::Next
}

/// Rewrites a closure over typed values as one over [`Inputs`].
macro_rules! typed {
    (|$($name:ident: $type:ty),*| $body:expr) => {
        #[inline(always)]
        |inputs: &$crate::machine::lanes::Inputs| {
            $crate::machine::lanes::typed!(@read inputs [0 1 2 3 4] $($name: $type,)*);
            $body
        }
    };
    (@read $inputs:ident [$at:literal $($later:literal)*] $name:ident: $type:ty, $($rest:tt)*) => {
        let $name = <$type as $crate::machine::lanes::Input>::read($inputs, $at);
        $crate::machine::lanes::typed!(@read $inputs [$($later)*] $($rest)*);
    };
    (@read $inputs:ident [$($unused:literal)*]) => {};
}

/// A vector operation that is common enough to be vectorised.
macro_rules! fast {
    ($($closure:tt)*) => {{
        use $crate::machine::{lanes, simd};
        simd::multiversion!(
            <S> |wave, _, step| lanes::all_lanes::<S, _>(wave, step, lanes::typed!($($closure)*)),
            lanes::each_lane(wave, step, lanes::typed!($($closure)*))
        )
    }};
}

macro_rules! unversioned {
    ($driver:ident, $($closure:tt)*) => {{
        use $crate::machine::{context::Context, lanes, step, wave::Wave};
        fn run(wave: &mut Wave, _: &mut Context, step: &step::Step) -> step::Flow {
            lanes::$driver(wave, step, lanes::typed!($($closure)*))
        }
        run as step::Handler
    }};
}

/// A vector operation that is rare, or would not vectorise.
macro_rules! slow {
    ($($closure:tt)*) => { $crate::machine::lanes::unversioned!(each_lane, $($closure)*) };
}

/// A scalar operation.
macro_rules! scalar {
    ($($closure:tt)*) => { $crate::machine::lanes::unversioned!(once, $($closure)*) };
}

pub(crate) use {fast, scalar, slow, typed, unversioned};
