//! Cut and mutated input gives an error or a result, never a panic.

use rocclr_backend_hsail::Legacy;
use rocclr_core::compiler::InputKind;

use crate::bif::bif_3;
use crate::brig::{VARIED, assembled};
use crate::{AMDIL, lower, part, read};

fn samples() -> Vec<Vec<u8>> {
    let brig = assembled(VARIED);
    vec![
        bif_3(&brig),
        brig,
        AMDIL.trim_end().into(),
        part(&read("a.il", AMDIL).unwrap(), "program").into(),
    ]
}

#[test]
fn every_prefix_is_refused() {
    for sample in samples() {
        for length in 0..sample.len() {
            let cut = &sample[..length];
            // AMDIL's closing `end` is also how two other words start.
            let complete = cut.ends_with(b"\nend");
            assert!(
                complete || !matches!(Legacy::read("a.il", cut), Some(Ok(_))),
                "{length} bytes"
            );
            assert!(lower(InputKind::Brig, cut).is_err());
        }
    }
}

#[test]
fn mutations_are_survived() {
    let samples = samples();
    let mut refused = 0;
    for seed in 0..4000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = random.choice(&samples).unwrap().clone();
        for _ in 0..random.usize(1..6) {
            let (at, other) = (random.usize(..bytes.len() - 4), random.usize(..bytes.len() - 4));
            match random.u8(..5) {
                0 => bytes[at] = random.u8(..),
                1 => bytes[at & !1] = random.u8(..140),
                2 => bytes[at] = random.digit(10) as u8,
                3 => bytes[at & !3..][..4].fill(0xff),
                _ => bytes.copy_within(other & !3..(other & !3) + 4, at & !3),
            }
        }
        let outcome = std::panic::catch_unwind(|| {
            (
                Legacy::read("a.il", &bytes).is_some_and(|it| it.is_ok()),
                lower(InputKind::Brig, &bytes).is_ok(),
            )
        });
        refused += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}")) == (false, false));
    }
    assert!(refused > 0);
}
