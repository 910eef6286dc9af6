//! Lowers instructions that move data between lanes, or between registers picked at run time.

use super::operand::Field;
use super::vector::bit;
use super::{Lowered, Lowering, UNKNOWN, Unmodelled, Value, writable};
use crate::isa::{Extension, M0, Memory, Operand, Vector};
use crate::machine::context::Context;
use crate::machine::step::{Flow, Step};
use crate::machine::wave::{DPP_EXEC, LANES, Slot, Wave, active};
use crate::meaning::{Meaning, Type, integer};

type Lanes = [u32; 2 * LANES];

fn read_row(wave: &Wave, row: u16) -> Lanes {
    bytemuck::must_cast([0, 1].map(|half| wave.rows(Slot::new(row, half))[0].0))
}

/// Writes the lanes in `mask`.
fn write_row(wave: &mut Wave, row: u16, mask: u64, value: impl Fn(usize) -> u32) {
    for half in 0..2 {
        let row = &mut wave.rows_mut(Slot::new(row, half))[0];
        for lane in active((mask >> (32 * half)) as u32) {
            row.0[lane % LANES] = value(lane % LANES + LANES * half as usize);
        }
    }
}

/// The lane that `lane` reads under a DPP control, if there is one.
fn dpp_source(control: u16, lane: usize, lanes: usize) -> Lowered<Option<usize>> {
    let (row, column, count) = (lane & !15, lane & 15, control as usize & 15);
    Ok(match control {
        0..=0xff => Some(lane & !3 | control as usize >> (2 * (lane & 3)) & 3),
        0x101..=0x10f => (column + count < 16).then_some(lane + count),
        0x111..=0x11f => column.checked_sub(count).map(|column| row + column),
        0x121..0x130 => Some(row + (column + 16 - count) % 16),
        0x130 => Some(lane + 1).filter(|&next| next < lanes),
        0x134 => Some((lane + 1) % lanes),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + lanes - 1) % lanes),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..0x160 => Some(row + count),
        0x160..0x170 => Some(lane ^ count),
        _ => return Err(Unmodelled("this DPP control")),
    })
}

fn register(operand: Operand) -> Lowered<u16> {
    match operand {
        Operand::Vector(register) => Ok(register),
        _ => Err(Unmodelled("a scalar in place of a vector register")),
    }
}

impl Lowering<'_> {
    /// Adds a step for the whole wave, which is given the active lanes.
    fn whole_wave(&mut self, action: impl Fn(&mut Wave, u64) + Send + Sync + 'static) {
        let lanes = self.lanes();
        self.steps.push(Step::with_action(move |wave, _, _| {
            action(wave, wave.exec(lanes));
            Flow::Next
        }));
    }

    /// Carries out DPP. Returns the instruction with a temporary as its first source, and leaves
    /// later steps to the lanes that DPP enables.
    pub(super) fn shuffle_source(&mut self, name: &str, vector: &Vector) -> Lowered<Vector> {
        let lanes = self.lanes();
        let mut sources = [None; 2 * LANES];
        let (enabled, reads_zero, fetch_inactive) = match vector.extension {
            Extension::Dpp16 { control, row_mask, bank_mask, bound_control, fetch_inactive } => {
                let mut enabled = 0;
                for (lane, source) in sources.iter_mut().enumerate().take(lanes) {
                    *source = dpp_source(control, lane, lanes)?;
                    enabled |=
                        u64::from(bit(row_mask, lane / 16) && bit(bank_mask, lane / 4 % 4)) << lane;
                }
                (enabled, bound_control, fetch_inactive)
            }
            Extension::Dpp8 { selects, fetch_inactive } => {
                sources = std::array::from_fn(|lane| {
                    Some(lane & !7 | selects as usize >> (3 * (lane & 7)) & 7)
                });
                (u64::MAX, true, fetch_inactive)
            }
            _ => return Ok(vector.clone()),
        };
        let bits = Meaning::of(name).and_then(|it| it.sources().next()).map_or(32, Type::bits);
        let (from, is_high) = vector.split_half(self.variant.isa, register(vector.src[0])?, bits);
        let to = self.temporary();
        self.whole_wave(move |wave, exec| {
            let readable = |&lane: &usize| fetch_inactive || exec >> lane & 1 != 0;
            for word in 0..bits.div_ceil(32) as u16 {
                let values = read_row(wave, from + word);
                write_row(wave, to + word, exec, |lane| {
                    sources[lane].filter(readable).map_or(0, |lane| values[lane])
                });
            }
            let writes = |&lane: &usize| reads_zero || sources[lane].filter(readable).is_some();
            wave.set_sgpr_pair(
                DPP_EXEC,
                active(exec & enabled).filter(writes).map(|lane| 1 << lane).sum(),
            );
        });
        self.exec = DPP_EXEC;
        let src = [Operand::Vector(to), vector.src[1], vector.src[2]];
        Ok(Vector { src, op_sel: vector.op_sel | u8::from(is_high), ..vector.clone() })
    }

    /// `None` if the instruction is not one of these.
    pub(super) fn cross_lane(&mut self, name: &str, vector: &Vector) -> Option<Lowered> {
        let lower = match name {
            "readlane_b32" | "readfirstlane_b32" => Self::read_lane,
            "writelane_b32" => Self::write_lane,
            "mbcnt_lo_u32_b32" | "mbcnt_hi_u32_b32" => Self::count_lower_lanes,
            "swap_b32" | "swap_b16" => Self::swap,
            "movrels_b32" | "movreld_b32" | "movrelsd_b32" => Self::indexed_by_name,
            _ if name.starts_with("permlane") => Self::permute_rows,
            _ => return None,
        };
        Some(match vector.extension {
            Extension::None => lower(self, name, vector),
            _ => Err(Unmodelled("DPP or SDWA")),
        })
    }

    /// The second scalar operand is the lane.
    fn lane_step(
        &self,
        run: crate::machine::step::Handler,
        operands: [Operand; 2],
        row: u16,
    ) -> Lowered<Step> {
        let [a, b] = [
            self.scalar_operand(operands[0], Type::B32)?,
            self.scalar_operand(operands[1], Type::B32)?,
        ];
        Ok(Step {
            scalars: [a.0, b.0],
            immediates: [a.1, b.1],
            sources: [Slot::new(row, 0), Slot::new(row, self.halves - 1), Slot::default()],
            ..Step::new(run)
        })
    }

    fn read_lane(&mut self, name: &str, vector: &Vector) -> Lowered {
        fn read(wave: &mut Wave, step: &Step, lane: usize) -> Flow {
            wave.set_sgpr(
                step.scalar_dst,
                wave.rows(step.sources[lane / LANES % 2])[0].0[lane % LANES],
            );
            Flow::Next
        }
        fn chosen(wave: &mut Wave, _: &mut Context, step: &Step) -> Flow {
            read(wave, step, step.scalar(wave, 1) as usize)
        }
        fn first(wave: &mut Wave, context: &mut Context, step: &Step) -> Flow {
            read(wave, step, wave.exec(context.wave_lanes).trailing_zeros() as usize)
        }
        let dst = writable(self.variant.isa.scalar_register(vector.dst.into()));
        let Operand::Vector(row) = vector.src[0] else {
            let value = self.scalar_operand(vector.src[0], Type::B32)?;
            self.copy_scalar(dst, value, false);
            return Ok(());
        };
        let step = match name {
            "readlane_b32" => self.lane_step(chosen, [Operand::Integer(0), vector.src[1]], row)?,
            _ => self.lane_step(first, [Operand::Integer(0); 2], row)?,
        };
        self.steps.push(Step { scalar_dst: dst, ..step });
        Ok(())
    }

    fn write_lane(&mut self, _: &str, vector: &Vector) -> Lowered {
        fn write(wave: &mut Wave, _: &mut Context, step: &Step) -> Flow {
            let (value, lane) = (step.scalar(wave, 0) as u32, step.scalar(wave, 1) as usize);
            wave.rows_mut(step.sources[lane / LANES % 2])[0].0[lane % LANES] = value;
            Flow::Next
        }
        let step = self.lane_step(write, [vector.src[0], vector.src[1]], vector.dst)?;
        self.steps.push(step);
        Ok(())
    }

    fn count_lower_lanes(&mut self, name: &str, vector: &Vector) -> Lowered {
        let sources =
            [self.fetch(vector.src[0], Type::B32)?, self.fetch(vector.src[1], Type::B32)?];
        let first_counted = if name.contains("_hi_") { 32 } else { 0 };
        let step = Step::with_action(move |wave, _, step| {
            let (mask, mut sums) = (step.source(wave, 0)[0], step.source(wave, 1)[0]);
            for (lane, sum) in sums.0.iter_mut().enumerate() {
                let below = ((1_u64 << (lane + LANES * step.half as usize)) - 1) >> first_counted;
                *sum = sum.wrapping_add((mask.0[lane] & below as u32).count_ones());
            }
            active(wave.sgpr(step.exec))
                .for_each(|lane| wave.rows_mut(step.dst)[0].0[lane] = sums.0[lane]);
            Flow::Next
        });
        self.for_halves(step, vector.dst, &sources, false);
        Ok(())
    }

    fn swap(&mut self, name: &str, vector: &Vector) -> Lowered {
        let width = if name == "swap_b16" { 16 } else { 32 };
        let places = [vector.dst, register(vector.src[0])?].map(|register| {
            let (row, is_high) = vector.split_half(self.variant.isa, register, width);
            (row, Field { width, ..Field::half(is_high) })
        });
        let values = places.map(|(row, field)| {
            let held = self.compute(integer::copy(), &[Value::Row(row)]);
            self.extract(held, field, false)
        });
        for ((row, field), value) in places.into_iter().rev().zip(values) {
            self.insert(value, field, Value::Row(row));
            self.redirect(row);
        }
        Ok(())
    }

    fn permute_rows(&mut self, name: &str, vector: &Vector) -> Lowered {
        let (from, dst, lanes) = (register(vector.src[0])?, vector.dst, self.lanes());
        if name == "permlane64_b32" {
            self.whole_wave(move |wave, exec| {
                let values = read_row(wave, from);
                write_row(wave, dst, if lanes == 64 { exec } else { 0 }, |lane| values[lane ^ 32]);
            });
            return Ok(());
        }
        let other_row = if name.starts_with("permlanex") { 16 } else { 0 };
        let (fetch_inactive, reads_zero) = (bit(vector.op_sel, 0), bit(vector.op_sel, 1));
        let (select_row, select_words) = match name.contains("_var_") {
            true => (Some(register(vector.src[1])?), [Operand::Integer(0); 2]),
            false => (None, [vector.src[1], vector.src[2]]),
        };
        let words = [
            self.scalar_operand(select_words[0], Type::B32)?,
            self.scalar_operand(select_words[1], Type::B32)?,
        ];
        self.whole_wave(move |wave, exec| {
            let words = words.map(|(register, immediate)| wave.sgpr(register) | immediate as u32);
            let selects = match select_row {
                Some(row) => read_row(wave, row),
                None => std::array::from_fn(|lane| words[lane / 8 % 2] >> (4 * (lane % 8))),
            };
            let (values, old) = (read_row(wave, from), read_row(wave, dst));
            write_row(wave, dst, exec, |lane| {
                match lane & !15 ^ other_row | selects[lane] as usize & 15 {
                    source if fetch_inactive || exec >> source & 1 != 0 => values[source],
                    _ if reads_zero => 0,
                    _ => old[lane],
                }
            });
        });
        Ok(())
    }

    /// The LDS instructions that use its crossbar and not its memory. Inactive lanes give zero.
    pub(super) fn crossbar(&mut self, name: &str, memory: &Memory, address: u16) -> Lowered {
        let (data, dst, offset) = (memory.data[0], memory.dst, memory.offset as usize);
        // gfx10 and gfx11 treat the halves of a wave64 as separate waves.
        let span = if matches!(self.generation(), 10 | 11) { LANES } else { self.lanes() };
        let target = move |addresses: &Lanes, lane: usize| {
            lane / span * span + (addresses[lane] as usize + offset) / 4 % span
        };
        let pull = move |wave: &mut Wave, exec: u64, row: u16, source: &dyn Fn(usize) -> usize| {
            let values = read_row(wave, row);
            write_row(wave, dst, exec, |lane| {
                if exec >> source(lane) & 1 != 0 { values[source(lane)] } else { 0 }
            });
        };
        match name {
            "bpermute_b32" => self.whole_wave(move |wave, exec| {
                let addresses = read_row(wave, address);
                pull(wave, exec, data, &|lane| target(&addresses, lane));
            }),
            "permute_b32" => self.whole_wave(move |wave, exec| {
                let (addresses, values, mut pushed) =
                    (read_row(wave, address), read_row(wave, data), [0; 64]);
                active(exec).for_each(|lane| pushed[target(&addresses, lane)] = values[lane]);
                write_row(wave, dst, exec, |lane| pushed[lane]);
            }),
            "swizzle_b32" if offset >= 0xc000 => return Err(Unmodelled("a rotate or FFT pattern")),
            "swizzle_b32" => self.whole_wave(move |wave, exec| {
                pull(wave, exec, address, &|lane| match offset {
                    0x8000.. => lane & !3 | offset >> (2 * (lane & 3)) & 3,
                    _ => lane & 32 | ((lane & offset | offset >> 5) ^ offset >> 10) & 31,
                });
            }),
            _ => return Err(UNKNOWN),
        }
        Ok(())
    }

    fn indexed_by_name(&mut self, name: &str, vector: &Vector) -> Lowered {
        self.indexed_move(vector, name != "movreld_b32", name != "movrels_b32", u32::MAX)
    }

    /// gfx9 indexes registers by a mode, in which compilers only move.
    pub(super) fn indexed_by_mode(&mut self, name: &str, vector: &Vector) -> Lowered {
        if name != "mov_b32" || vector.extension != Extension::None {
            return Err(Unmodelled("register indexing"));
        }
        let operands = self.variant.mode.indexed_operands();
        let indexes_source = operands & 1 != 0 && matches!(vector.src[0], Operand::Vector(_));
        self.indexed_move(vector, indexes_source, operands & 8 != 0, 0xff)
    }

    /// Out of range, a source is `v0` and a destination is not written.
    fn indexed_move(
        &mut self,
        vector: &Vector,
        by_source: bool,
        by_dst: bool,
        index_mask: u32,
    ) -> Lowered {
        let from = match by_source {
            true => register(vector.src[0])?,
            false => {
                let (value, held) = (self.fetch(vector.src[0], Type::B32)?, self.temporary());
                self.for_halves(Step::new(integer::copy()), held, &[value], false);
                held
            }
        };
        let dst = vector.dst;
        self.whole_wave(move |wave, exec| {
            let index = wave.sgpr(M0) & index_mask;
            let offset = |base: u16, is_indexed: bool| match is_indexed {
                true => u8::try_from(index.wrapping_add(base.into())).ok().map(u16::from),
                false => Some(base),
            };
            let values = read_row(wave, offset(from, by_source).unwrap_or(0));
            if let Some(dst) = offset(dst, by_dst) {
                write_row(wave, dst, exec, |lane| values[lane]);
            }
        });
        Ok(())
    }
}
