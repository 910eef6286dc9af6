//! Lowers branches, calls, barriers, messages and access to hardware registers.

use std::sync::atomic::{Ordering, fence};

use super::{Lowered, Lowering, STEPS_BEFORE_ENDING_AT_BRANCH, Unmodelled, readable, writable};
use crate::isa::{EXEC, M0, Operand, Scalar, VCC};
use crate::machine::context::Context;
use crate::machine::step::{Flow, Handler, Step};
use crate::machine::wave::{Mode, SCALAR_TEMPORARY, SCC, Wave, ZERO};
use crate::meaning::Type;
use crate::signal::{INTERRUPT, now};
use crate::{Cause, LOCAL_APERTURE, PRIVATE_APERTURE};

const DEBUG_TRAP: u16 = 3;
const INTERRUPT_MESSAGE: u16 = 1;
const DEALLOCATE_VGPRS_MESSAGE: u16 = 3;
const REAL_TIME_MESSAGE: i8 = 3;
const MODE_REGISTER: u16 = 1;
const INDEXED_OPERANDS: u32 = 0xf << Mode::INDEXED_SHIFT;

/// Instructions that order or pace what the emulator does at once and in order.
const HINTS: [&str; 16] = [
    "nop",
    "delay_alu",
    "clause",
    "setprio",
    "inst_prefetch",
    "set_inst_prefetch_distance",
    "icache_inv",
    "incperflevel",
    "decperflevel",
    "ttracedata",
    "ttracedata_imm",
    "version",
    "singleuse_vdst",
    "wakeup",
    "cbranch_cdbgsys",
    "cbranch_cdbguser",
];

/// Goes to the second scalar operand.
fn jump(wave: &mut Wave, _: &mut Context, step: &Step) -> Flow {
    wave.pc = step.scalar(wave, 1);
    Flow::Jump
}

fn branch<const WIDE: bool, const IF_ZERO: bool>(
    wave: &mut Wave,
    _: &mut Context,
    step: &Step,
) -> Flow {
    let register = step.scalars[0] as usize;
    let value = wave.sgprs[register] | if WIDE { wave.sgprs[register + 1] } else { 0 };
    if (value == 0) != IF_ZERO {
        return Flow::Next;
    }
    wave.pc = step.immediates[1];
    Flow::Jump
}

/// The real-time counter runs at 100 MHz.
fn clock(is_real_time: bool) -> u64 {
    if is_real_time { now() / 10 } else { now() }
}

/// The bits of a hardware register that `s_getreg` and `s_setreg` name: register, start, mask.
fn hardware_field(immediate: u16) -> (u16, u32, u32) {
    let start = u32::from(immediate >> 6 & 31);
    (immediate & 63, start, u32::MAX >> (31 - (immediate >> 11)) << start)
}

impl Lowering<'_> {
    /// `None` if the instruction is not one of these.
    pub(super) fn control(&mut self, name: &str, scalar: &Scalar) -> Option<Lowered> {
        let (immediate, next) = (scalar.immediate, self.next);
        let target = next.wrapping_add_signed(4 * i64::from(immediate as i16));
        let dst = writable(scalar.dst);
        let work_group = Operand::Integer(-1);
        match name {
            _ if HINTS.contains(&name) => {}
            _ if name.starts_with("wait") => self.order_accesses(),
            "endpgm" => self.pause(Flow::End),
            "barrier" => self.pause(Flow::Barrier),
            // Compilers signal and wait in a row, so waiting does for both.
            "barrier_signal" if scalar.src[0] == work_group => {}
            "barrier_wait" if immediate as i16 == -1 => self.pause(Flow::Barrier),
            "sleep" | "sleep_var" => self.pause(Flow::Sleep),
            "branch" if self.steps.len() < STEPS_BEFORE_ENDING_AT_BRANCH => self.next = target,
            "branch" => self.jump((ZERO, target)),
            "cbranch_scc0" => self.branch(SCC, true, target),
            "cbranch_scc1" => self.branch(SCC, false, target),
            "cbranch_vccz" => self.branch(VCC, true, target),
            "cbranch_vccnz" => self.branch(VCC, false, target),
            "cbranch_execz" => self.branch(EXEC, true, target),
            "cbranch_execnz" => self.branch(EXEC, false, target),
            "getpc_b64" => self.copy_scalar(dst, (ZERO, next), true),
            "call_b64" => {
                self.copy_scalar(dst, (ZERO, next), true);
                self.jump((ZERO, target));
            }
            "setpc_b64" | "swappc_b64" => {
                return Some(self.scalar_operand(scalar.src[0], Type::B64).map(|mut callee| {
                    if name == "swappc_b64" {
                        self.copy_scalar(SCALAR_TEMPORARY, callee, true);
                        self.copy_scalar(dst, (ZERO, next), true);
                        callee = (SCALAR_TEMPORARY, 0);
                    }
                    self.jump(callee);
                }));
            }
            // With no debugger attached, the trap handler returns from this one.
            "trap" if immediate == DEBUG_TRAP => {}
            "trap" => self.leave(Step::with_action(move |_, context, _| {
                context.fail(Cause::Trap(immediate), None)
            })),
            "sendmsg" if immediate == DEALLOCATE_VGPRS_MESSAGE && self.generation() >= 11 => {}
            "sendmsg" if immediate == INTERRUPT_MESSAGE => {
                self.steps.push(Step::with_action(|_, _, _| {
                    fence(Ordering::SeqCst);
                    INTERRUPT.notify();
                    Flow::Next
                }))
            }
            "sendmsg_rtn_b32" | "sendmsg_rtn_b64"
                if scalar.src[0] == Operand::Integer(REAL_TIME_MESSAGE) =>
            {
                self.read_clock(dst, true, name.ends_with("64"));
            }
            "getreg_b32" => return Some(self.get_register(dst, immediate)),
            "setreg_b32" => return Some(self.set_register(immediate, (readable(scalar.dst), 0))),
            "setreg_imm32_b32" => {
                return Some(self.set_register(immediate, (ZERO, scalar.literal)));
            }
            "round_mode" => self.set_mode(0, 0x0f, (ZERO, immediate.into())),
            "denorm_mode" => self.set_mode(4, 0xf0, (ZERO, immediate.into())),
            "set_gpr_idx_on" => {
                let operands = u32::from(immediate >> 8);
                return Some(self.scalar_operand(scalar.src[0], Type::B32).map(
                    |(register, index)| {
                        self.steps.push(Step::with_action(move |wave, _, _| {
                            let index = (wave.sgpr(register) | index as u32) & 0xff;
                            wave.set_sgpr(
                                M0,
                                wave.sgpr(M0) & !0xf0ff | (operands & 15) << 12 | index,
                            );
                            Flow::Next
                        }));
                        self.set_mode(Mode::INDEXED_SHIFT, INDEXED_OPERANDS, (ZERO, operands));
                    },
                ));
            }
            "set_gpr_idx_off" => self.set_mode(Mode::INDEXED_SHIFT, INDEXED_OPERANDS, (ZERO, 0)),
            _ => return None,
        }
        Some(Ok(()))
    }

    /// x86 hosts order loads and stores like this anyway.
    pub(super) fn order_accesses(&mut self) {
        if !cfg!(target_arch = "x86_64") {
            self.fence(Ordering::AcqRel);
        }
    }

    pub(super) fn fence(&mut self, ordering: Ordering) {
        self.steps.push(Step::with_action(move |_, _, _| {
            fence(ordering);
            Flow::Next
        }));
    }

    pub(super) fn read_clock(&mut self, dst: u8, is_real_time: bool, wide: bool) {
        self.steps.push(Step::with_action(move |wave, _, _| {
            wave.set_sgpr_pair(SCALAR_TEMPORARY, clock(is_real_time));
            Flow::Next
        }));
        self.copy_scalar(dst, (SCALAR_TEMPORARY, 0), wide);
    }

    fn pause(&mut self, flow: Flow) {
        let next = self.next;
        self.leave(Step::with_action(move |wave, _, _| {
            wave.pc = next;
            flow
        }));
    }

    fn jump(&mut self, (register, immediate): (u8, u64)) {
        self.leave(Step {
            scalars: [ZERO, register],
            immediates: [0, immediate],
            ..Step::new(jump)
        });
    }

    pub(super) fn jump_to_next(&mut self) {
        self.jump((ZERO, self.next));
    }

    fn branch(&mut self, register: u8, if_zero: bool, target: u64) {
        let run: Handler = match (self.variant.wave64, if_zero) {
            (true, true) => branch::<true, true>,
            (true, false) => branch::<true, false>,
            (false, true) => branch::<false, true>,
            (false, false) => branch::<false, false>,
        };
        self.steps.push(Step {
            scalars: [register, ZERO],
            immediates: [0, target],
            ..Step::new(run)
        });
        if self.steps.len() > STEPS_BEFORE_ENDING_AT_BRANCH {
            self.jump_to_next();
        }
    }

    fn get_register(&mut self, dst: u8, immediate: u16) -> Lowered {
        let (register, start, mask) = hardware_field(immediate);
        let (value, is_clock) = match (register, self.generation()) {
            (MODE_REGISTER, _) => (self.variant.mode.0 & !INDEXED_OPERANDS, false),
            (15, ..12) => ((LOCAL_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32, false),
            // Where the wave runs, and the base of its scratch.
            (4, 9) | (20 | 21, _) | (23 | 24, 10..) => (0, false),
            (29 | 30, 10..) => (0, true),
            _ => return Err(Unmodelled("this hardware register")),
        };
        self.steps.push(Step::with_action(move |wave, _, _| {
            let value =
                if is_clock { (clock(false) >> (32 * (register - 29))) as u32 } else { value };
            wave.set_sgpr(dst, (value & mask) >> start);
            Flow::Next
        }));
        Ok(())
    }

    fn set_register(&mut self, immediate: u16, value: (u8, u32)) -> Lowered {
        match hardware_field(immediate) {
            (MODE_REGISTER, start, mask) => self.set_mode(start, mask & !INDEXED_OPERANDS, value),
            // The base of scratch, which is implied.
            (20 | 21, ..) if self.generation() >= 10 => {}
            _ => return Err(Unmodelled("this hardware register")),
        }
        Ok(())
    }

    /// Steps depend on the mode, so the block ends here.
    fn set_mode(&mut self, start: u32, mask: u32, (register, immediate): (u8, u32)) {
        let next = self.next;
        self.leave(Step::with_action(move |wave, _, _| {
            wave.mode.0 = wave.mode.0 & !mask | (wave.sgpr(register) | immediate) << start & mask;
            wave.pc = next;
            Flow::Jump
        }));
    }
}
