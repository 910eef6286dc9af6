//! Runs a work-group's waves in turns, on one thread.

use std::sync::Arc;

use super::context::Context;
use super::launch::Launch;
use super::program::{Code, Variant};
use super::step::Flow;
use super::wave::{Row, Wave};
use crate::memory::{self, Region};
use crate::{Cause, Fault, Instruction, Operation, text};

/// A wave runs about this many steps before the others get a turn, so that spin-waits end.
const TURN: isize = 1 << 14;

/// With more in a turn, the loops round them are most of its steps.
const CONTESTS_IN_A_QUEUE: usize = TURN as usize / 64;

/// Registers and private memory, which one wave after another uses.
struct Seat {
    wave: Box<Wave>,
    private: Vec<u32>,
}

/// How a work-group's thread keeps in touch with its dispatch.
pub(crate) trait Supervisor {
    /// Called now and then. An error ends the work-group.
    fn poll(&mut self, activity: Activity) -> Result<(), Cause>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Activity {
    Working,
    /// Mostly taking turns at one word, which another thread would only slow down.
    Queueing,
    /// All waves sleep.
    Idle,
}

/// One thread's means to run work-groups. It is kept from one dispatch to the next.
pub(crate) struct Worker {
    pub(crate) context: Context,
    free: Vec<Seat>,
    /// Waves that have started and not ended, and whether each waits at a barrier.
    resident: Vec<(Seat, bool)>,
    shape: [u32; 3],
    ids: Vec<[Row; 3]>,
    steps_until_poll: isize,
}

impl Worker {
    pub(crate) fn new() -> Self {
        Self {
            context: Context::new(),
            free: Vec::new(),
            resident: Vec::new(),
            shape: [0; 3],
            ids: Vec::new(),
            steps_until_poll: 0,
        }
    }

    pub(crate) fn begin(&mut self, launch: &Launch) {
        self.context.contests = 0;
        self.context.lds_size = launch.lds_size;
        self.context.private_size = launch.private_size;
        self.context.wave_lanes = launch.wave_lanes();
        self.free.extend(self.resident.drain(..).map(|(seat, _)| seat));
        (self.shape, self.steps_until_poll) = ([0; 3], TURN);
    }

    fn seat(&mut self, launch: &Launch) -> Result<Seat, Cause> {
        let new = || Seat { wave: bytemuck::zeroed_box(), private: Vec::new() };
        let mut seat = self.free.pop().unwrap_or_else(new);
        let words = launch.private_size as usize / 4 * launch.wave_lanes();
        if seat.private.len() < words {
            seat.private = bytemuck::try_zeroed_vec(words).map_err(|()| {
                Cause::InvalidPacket("the host has no room for its private memory".into())
            })?;
        }
        seat.wave.private = seat.private.as_mut_ptr().expose_provenance() as u64;
        Ok(seat)
    }

    pub(crate) fn run(
        &mut self,
        launch: &Launch,
        group: [u32; 3],
        supervisor: &mut dyn Supervisor,
    ) -> Result<(), Box<Fault>> {
        let shape = launch.shape(group);
        if shape != self.shape {
            self.shape = shape;
            launch.work_item_ids(shape, &mut self.ids);
        }
        let items = shape.iter().product::<u32>() as usize;
        // A wave that ends in its first turn leaves its seat, warm in the cache, to the next.
        for index in 0..launch.waves(items) {
            let mut seat = self.seat(launch)?;
            launch.start(&mut seat.wave, group, index, items, &self.ids);
            self.resident.push((seat, false));
            self.turn(self.resident.len() - 1, launch, group, supervisor)?;
        }
        while !self.resident.is_empty() {
            if self.resident.iter().all(|&(_, at_barrier)| at_barrier) {
                self.resident.iter_mut().for_each(|(_, at_barrier)| *at_barrier = false);
            }
            let (mut position, mut idle) = (0, true);
            while let Some(&(_, at_barrier)) = self.resident.get(position) {
                let flow = match at_barrier {
                    true => Flow::Sleep,
                    false => self.turn(position, launch, group, supervisor)?,
                };
                idle &= flow == Flow::Sleep;
                position += usize::from(flow != Flow::End);
            }
            if idle && let Err(cause) = supervisor.poll(Activity::Idle) {
                let wave = &self.resident[0].0.wave;
                return Err(locate(launch, group, wave, wave.pc, (cause, None)));
            }
        }
        Ok(())
    }

    fn turn(
        &mut self,
        position: usize,
        launch: &Launch,
        group: [u32; 3],
        supervisor: &mut dyn Supervisor,
    ) -> Result<Flow, Box<Fault>> {
        let (Seat { wave, .. }, at_barrier) = &mut self.resident[position];
        let mut steps = TURN;
        let mut flow = run_wave(wave, &mut self.context, &launch.code, launch.variant, &mut steps);
        while flow.is_none() {
            flow = match memory::find(wave.pc, 4, Operation::Execute) {
                _ if steps <= 0 => Some(Flow::Jump),
                Some(code) => run_wave(wave, &mut self.context, &code, launch.variant, &mut steps),
                None => {
                    Some(self.context.fail(memory::fault(wave.pc, 4, Operation::Execute), None))
                }
            };
        }
        let mut flow = flow.unwrap_or(Flow::Jump);
        self.steps_until_poll -= TURN - steps;
        if self.steps_until_poll <= 0 && flow != Flow::Fault {
            self.steps_until_poll = TURN;
            let is_queueing = std::mem::take(&mut self.context.contests) > CONTESTS_IN_A_QUEUE;
            if let Err(cause) =
                supervisor.poll(if is_queueing { Activity::Queueing } else { Activity::Working })
            {
                flow = self.context.fail(cause, None);
            }
        }
        if let Some(failure) = self.context.failure.take_if(|_| flow == Flow::Fault) {
            return Err(locate(launch, group, wave, wave.pc, failure));
        }
        *at_barrier = flow == Flow::Barrier;
        if flow == Flow::End {
            self.free.push(self.resident.remove(position).0);
        }
        Ok(flow)
    }
}

/// Runs until the wave stops or has used up its `steps`. `None` means that it left `region`.
fn run_wave(
    wave: &mut Wave,
    context: &mut Context,
    region: &Arc<Region>,
    variant: Variant,
    steps: &mut isize,
) -> Option<Flow> {
    let code = Code::new(region);
    while *steps > 0 {
        let block = code.block(wave.pc, Variant { mode: wave.mode, ..variant })?;
        *steps -= block.steps.len() as isize;
        for step in &block.steps {
            // SAFETY: handlers that need CPU features come from `simd::pick`.
            match unsafe { (step.run)(wave, context, step) } {
                Flow::Next => {}
                Flow::Jump => break,
                Flow::Fault => {
                    wave.pc = block.addresses[block.steps.element_offset(step).unwrap_or(0)];
                    return Some(Flow::Fault);
                }
                flow => return Some(flow),
            }
        }
    }
    Some(Flow::Jump)
}

#[cold]
fn locate(
    launch: &Launch,
    group: [u32; 3],
    wave: &Wave,
    address: u64,
    (cause, lane): (Cause, Option<usize>),
) -> Box<Fault> {
    let lanes = launch.wave_lanes();
    let lane = lane.unwrap_or(wave.exec(lanes).trailing_zeros() as usize % 64);
    let instruction = memory::find(address, 4, Operation::Execute).map(|code| Instruction {
        address,
        text: text::disassemble(launch.variant.isa, lanes == 64, &code.fetch(address)).0,
        function: code.symbol_at(address),
    });
    Box::new(Fault {
        packet: 0,
        cause,
        kernel: launch.code.symbol_at(launch.entry).map(|(name, _)| name),
        work_item: Some(launch.work_item(group, wave.index * lanes as u32 + lane as u32)),
        instruction,
    })
}
