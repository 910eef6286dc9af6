//! Steps: instructions with everything resolved that their encoding and the wave's mode decide.

use std::sync::Arc;

use super::context::Context;
use super::wave::{Row, Slot, Wave, ZERO};

/// What a wave does after a step. All but `Next` and `Fault` have set its `pc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    Next,
    Jump,
    Barrier,
    Sleep,
    End,
    /// The context holds the cause.
    Fault,
}

/// Unsafe only because it may need CPU features, which `simd::pick` checks.
pub(crate) type Handler = unsafe fn(&mut Wave, &mut Context, &Step) -> Flow;

/// The body of a step too irregular for the fields of [`Step`].
pub(crate) type Action = dyn Fn(&mut Wave, &mut Context, &Step) -> Flow + Send + Sync;

/// A constant's low and high words in every lane.
pub(crate) type Constant = Arc<[Row; 2]>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Space {
    /// A 64-bit vector address, which may lie in an aperture.
    #[default]
    Flat,
    /// A scalar address and a 32-bit vector offset.
    Global,
    Local,
    Private,
    /// Through the descriptor in scalar registers.
    Buffer,
}

#[derive(Clone)]
pub(crate) struct Step {
    pub(crate) run: Handler,
    /// Where there is one, it stands in for the source.
    pub(crate) constants: [Option<Constant>; 3],
    pub(crate) sources: [Slot; 3],
    /// The result, or a store's data.
    pub(crate) dst: Slot,
    /// A scalar operand is the sum of a register and an immediate.
    pub(crate) immediates: [u64; 2],
    pub(crate) scalars: [u8; 2],
    /// Takes a scalar result, or one bit from each lane.
    pub(crate) scalar_dst: u8,
    /// The register that says which lanes of this half are active.
    pub(crate) exec: u8,
    pub(crate) half: u8,
    pub(crate) space: Space,
    /// A small setting: a truth table, a rounding mode, an access's size in bytes.
    pub(crate) parameter: u8,
    /// Which of the context's remembered regions a memory access tries first.
    pub(crate) hint: u8,
    pub(crate) action: Option<Arc<Action>>,
}

impl Step {
    pub(crate) fn new(run: Handler) -> Self {
        Self {
            run,
            constants: [None, None, None],
            sources: [Slot::default(); 3],
            dst: Slot::default(),
            immediates: [0; 2],
            scalars: [ZERO; 2],
            scalar_dst: super::wave::SINK,
            exec: super::wave::ONES,
            half: 0,
            space: Space::default(),
            parameter: 0,
            hint: 0,
            action: None,
        }
    }

    pub(crate) fn with_action(
        action: impl Fn(&mut Wave, &mut Context, &Step) -> Flow + Send + Sync + 'static,
    ) -> Self {
        fn act(wave: &mut Wave, context: &mut Context, step: &Step) -> Flow {
            step.action.as_ref().map_or(Flow::Next, |action| action(wave, context, step))
        }
        Self { action: Some(Arc::new(action)), ..Self::new(act) }
    }

    /// The low and high words of a vector source.
    #[inline(always)]
    pub(crate) fn source<'a>(&'a self, wave: &'a Wave, index: usize) -> &'a [Row; 2] {
        match (&self.constants[index], wave.rows(self.sources[index])) {
            (Some(constant), _) => constant,
            (None, rows) => rows.first_chunk().expect("four rows hold two"),
        }
    }

    #[inline(always)]
    pub(crate) fn scalar(&self, wave: &Wave, index: usize) -> u64 {
        wave.sgpr_pair(self.scalars[index]).wrapping_add(self.immediates[index])
    }
}
