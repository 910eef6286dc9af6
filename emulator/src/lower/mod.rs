//! Turns instructions into steps.

mod control;
mod cross_lane;
mod image;
mod memory;
mod operand;
mod packed;
mod scalar;
mod vector;

use std::collections::HashMap;
use std::sync::Arc;

use crate::isa::{self, Body, EXEC, Instruction, Isa};
use crate::machine::program::{Block, Variant};
use crate::machine::step::{Constant, Handler, Step};
use crate::machine::wave::{FIRST_SHARED, FIRST_TEMPORARY, Mode, Row, SINK, Slot, ZERO};
use crate::memory::Region;
use crate::{Cause, Operation};

pub(crate) use scalar::float_as_vector;

/// A block runs on past conditional branches, and follows the others, until it is this long. Its
/// tail is decoded again for each branch into it, so this bounds the waste.
const STEPS_BEFORE_ENDING_AT_BRANCH: usize = 48;
const MOST_INSTRUCTIONS: usize = 1024;

/// What an instruction uses that is not modelled. Empty if that is the instruction itself.
struct Unmodelled(&'static str);
const UNKNOWN: Unmodelled = Unmodelled("");
type Lowered<T = ()> = Result<T, Unmodelled>;

/// A vector operand of a step.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    Row(u16),
    Constant(u64),
}

struct Lowering<'a> {
    variant: Variant,
    constants: &'a mut HashMap<u64, Constant>,
    steps: Vec<Step>,
    /// The address of the instruction after the current one.
    next: u64,
    /// The last step leaves the block.
    is_complete: bool,
    /// The lane mask of the current instruction's steps.
    exec: u8,
    /// How many halves those steps are repeated for.
    halves: u8,
    next_temporary: u16,
    next_shared: u16,
}

pub(crate) fn block(
    code: &Region,
    start: u64,
    variant: Variant,
    constants: &mut HashMap<u64, Constant>,
) -> Block {
    let mut lowering = Lowering::new(start, variant, constants);
    let mut addresses = Vec::new();
    for count in 1.. {
        let address = lowering.next;
        if let Err(cause) = lowering.next_instruction(&code.fetch(address)) {
            lowering.steps.truncate(addresses.len());
            lowering
                .leave(Step::with_action(move |_, context, _| context.fail(cause.clone(), None)));
        } else if count == MOST_INSTRUCTIONS && !lowering.is_complete {
            lowering.jump_to_next();
        }
        addresses.resize(lowering.steps.len(), address);
        if lowering.is_complete {
            break;
        }
    }
    Block { steps: lowering.steps.into(), addresses: addresses.into() }
}

pub(crate) fn is_modelled(isa: Isa, wave64: bool, code: &[u8]) -> bool {
    let variant = Variant { isa, wave64, mode: Mode::default() };
    Lowering::new(0, variant, &mut HashMap::new()).next_instruction(code).is_ok()
}

impl<'a> Lowering<'a> {
    fn new(start: u64, variant: Variant, constants: &'a mut HashMap<u64, Constant>) -> Self {
        Self {
            variant,
            constants,
            steps: Vec::new(),
            next: start,
            is_complete: false,
            exec: EXEC,
            halves: 1,
            next_temporary: 0,
            next_shared: 0,
        }
    }

    fn next_instruction(&mut self, bytes: &[u8]) -> Result<(), Cause> {
        let address = self.next;
        let Some(word) = bytes.first_chunk().copied().map(u32::from_le_bytes) else {
            return Err(crate::memory::fault(address, 4, Operation::Execute));
        };
        let instruction = isa::decode(self.variant.isa, bytes)
            .ok_or_else(|| Cause::Unmodelled(format!("the instruction encoded as {word:#010x}")))?;
        self.next = address + u64::from(instruction.size);
        (self.exec, self.halves) = (EXEC, 1 + u8::from(self.variant.wave64));
        (self.next_temporary, self.next_shared) = (FIRST_TEMPORARY, FIRST_SHARED);
        self.instruction(&instruction).map_err(|Unmodelled(detail)| {
            let with = if detail.is_empty() { "" } else { " with " };
            Cause::Unmodelled(format!("{}{}{with}{detail}", instruction.prefix, instruction.name))
        })
    }

    fn instruction(&mut self, instruction: &Instruction) -> Lowered {
        let name = instruction.name;
        match &instruction.body {
            Body::Scalar(scalar) => self.scalar(name, scalar),
            Body::ScalarLoad(load) => self.scalar_load(name, load),
            Body::Vector(vector) => self.vector(name, vector),
            Body::Dual(first, second_name, second) => {
                self.dual((name, first), (second_name, second))
            }
            Body::Memory(memory) => self.memory(name, memory),
            Body::Image(image) => self.image(name, image),
        }
    }

    fn generation(&self) -> u8 {
        self.variant.isa.generation()
    }

    fn lanes(&self) -> usize {
        if self.variant.wave64 { 64 } else { 32 }
    }

    /// Adds the block's last step.
    fn leave(&mut self, step: Step) {
        self.steps.push(step);
        self.is_complete = true;
    }

    /// Two rows that nothing else in this instruction uses.
    fn temporary(&mut self) -> u16 {
        self.next_temporary += 2;
        self.next_temporary - 2
    }

    /// Adds `step` for each half, with these vector operands and that half's word of each mask.
    fn for_halves(&mut self, mut step: Step, dst: u16, sources: &[Value], reads_mask: bool) {
        for (source, constant) in sources.iter().zip(&mut step.constants) {
            if let &Value::Constant(bits) = source {
                let rows = || Arc::new([Row::splat(bits as u32), Row::splat((bits >> 32) as u32)]);
                *constant = Some(self.constants.entry(bits).or_insert_with(rows).clone());
            }
        }
        for half in 0..self.halves {
            let mut step = step.clone();
            for (source, slot) in sources.iter().zip(&mut step.sources) {
                if let &Value::Row(row) = source {
                    *slot = Slot::new(row, half);
                }
            }
            (step.dst, step.half, step.exec) = (Slot::new(dst, half), half, self.exec + half);
            step.scalar_dst += half;
            step.scalars[0] += if reads_mask { half } else { 0 };
            self.steps.push(step);
        }
    }

    /// Computes into a temporary.
    fn compute(&mut self, run: Handler, sources: &[Value]) -> Value {
        let dst = self.temporary();
        self.for_halves(Step::new(run), dst, sources, false);
        Value::Row(dst)
    }

    /// Makes the last computation write to `dst` instead of its temporary.
    fn redirect(&mut self, dst: u16) {
        for step in self.steps.iter_mut().rev().take(self.halves.into()) {
            step.dst = Slot::new(dst, step.half);
        }
    }
}

/// Where to write what an instruction sends to this register.
fn writable(register: u8) -> u8 {
    if register == isa::NULL { SINK } else { register }
}

/// Where to read what an instruction takes from this register.
fn readable(register: u8) -> u8 {
    if register == isa::NULL { ZERO } else { register }
}
