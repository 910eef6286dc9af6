//! Lowers image instructions, and the buffer instructions that convert formats.

use super::operand::Modifiers;
use super::{Lowered, Lowering, UNKNOWN, Unmodelled, Value};
use crate::image::{Filter, Format, Pixel, View, buffer_format};
use crate::isa::Image;
use crate::machine::access;
use crate::machine::context::Context;
use crate::machine::step::{Flow, Step};
use crate::machine::wave::{LANES, Row, Wave, active};
use crate::meaning::memory::{Kind, Transfer};
use crate::meaning::{Denormals, Type};
use crate::memory::{self, host_pointer};
use crate::{Cause, Geometry, Operation};

/// Which of a pixel's values the data registers hold, and how.
#[derive(Clone, Copy)]
struct Channels {
    mask: u8,
    /// Two to a register.
    packed: bool,
}

impl Channels {
    #[inline(always)]
    fn write(self, rows: &mut [Row; 4], lane: usize, pixel: Pixel, format: &Format) {
        for (position, channel) in active(self.mask).enumerate() {
            let (value, lane) = (pixel[channel % 4], lane % LANES);
            if self.packed {
                let (word, start) = (&mut rows[position / 2].0[lane], 16 * (position % 2));
                *word = *word & !(0xffff << start) | format.narrow(value) << start;
            } else {
                rows[position % 4].0[lane] = value;
            }
        }
    }

    #[inline(always)]
    fn read(self, rows: &[Row; 4], lane: usize, format: &Format) -> Pixel {
        let mut pixel = [0; 4];
        for (position, channel) in active(self.mask).enumerate() {
            pixel[channel % 4] = match self.packed {
                true => format.widen((rows[position / 2].0[lane] >> (16 * (position % 2))) as u16),
                false => rows[position % 4].0[lane % LANES],
            };
        }
        pixel
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Load,
    Store,
    Sample,
    Measure,
}

/// Copies a pixel of 1, 2, 4, 8 or 16 bytes without a call.
///
/// # Safety
/// Both pointers must be good for `size` bytes.
#[inline(always)]
unsafe fn copy_pixel(to: *mut u8, from: *const u8, size: usize) {
    // SAFETY: the caller vouches for both.
    unsafe {
        match size {
            16 => to.copy_from_nonoverlapping(from, 16),
            8 => to.copy_from_nonoverlapping(from, 8),
            4 => to.copy_from_nonoverlapping(from, 4),
            2 => to.copy_from_nonoverlapping(from, 2),
            _ => to.copy_from_nonoverlapping(from, 1),
        }
    }
}

fn unmodelled(context: &mut Context, what: &str) -> Flow {
    context.fail(Cause::Unmodelled(format!("this {what} descriptor")), None)
}

/// Images have one level, so a level of detail among the coordinates is ignored.
fn run(
    wave: &mut Wave,
    context: &mut Context,
    step: &Step,
    image: &Image,
    how: Use,
    generation: u8,
) -> Flow {
    let exec = wave.sgpr(step.exec);
    if exec == 0 {
        return Flow::Next;
    }
    let Some(view) = View::of(generation, &wave.descriptor::<8>(image.resource)) else {
        return unmodelled(context, "image");
    };
    let operation = if how == Use::Store { Operation::Write } else { Operation::Read };
    let (format, size) = (&view.format, view.format.pixel_bytes());
    let end = view.address + view.size();
    match context.span(step.hint, view.address, 1, operation) {
        Some(span) if span.end >= end => {}
        span => {
            let address = span.map_or(view.address, |_| end - size as u64);
            return context.fail(memory::fault(address, size as u32, operation), None);
        }
    }
    let channels = Channels { mask: image.channel_mask, packed: image.half_data };
    let pixels = host_pointer::<u8>(view.address);
    let fetch = |offset: Option<usize>| {
        let mut bytes = [0; 16];
        if let Some(offset) = offset {
            // SAFETY: the whole image is accessible, and the offset is that of one of its pixels.
            unsafe { copy_pixel(bytes.as_mut_ptr(), pixels.add(offset), size) };
        }
        format.unpack(bytes)
    };
    let [x, y, z] = [0, 1, 2].map(|index| step.source(wave, index)[0]);
    let at = |lane: usize| view.axes([x.0[lane % LANES], y.0[lane % LANES], z.0[lane % LANES]]);
    let filter = Filter::of(&wave.descriptor(image.sampler));
    let rows = wave.rows_mut(step.dst);
    match (how, filter) {
        (Use::Load, _) => {
            active(exec)
                .for_each(|lane| channels.write(rows, lane, fetch(view.offset(at(lane))), format));
        }
        (Use::Store, _) => {
            for (lane, offset) in
                active(exec).filter_map(|lane| Some((lane, view.offset(at(lane))?)))
            {
                let bytes = format.pack(channels.read(rows, lane, format));
                // SAFETY: as for `fetch`.
                unsafe { copy_pixel(pixels.add(offset), bytes.as_ptr(), size) };
            }
        }
        (Use::Sample, Some(mut filter)) => {
            filter.normalized &= !image.unnormalized;
            for lane in active(exec) {
                channels.write(
                    rows,
                    lane,
                    view.sample(&filter, at(lane).map(f32::from_bits), fetch),
                    format,
                );
            }
        }
        (Use::Sample, None) => return unmodelled(context, "sampler"),
        (Use::Measure, _) => {
            let [width, height, depth] = view.extent;
            let height = if view.geometry == Geometry::D1Array { depth } else { height };
            active(exec)
                .for_each(|lane| channels.write(rows, lane, [width, height, depth, 1], format));
        }
    }
    Flow::Next
}

impl Lowering<'_> {
    pub(super) fn image(&mut self, name: &str, image: &Image) -> Lowered {
        let how = match name {
            "load" | "load_mip" => Use::Load,
            "store" | "store_mip" => Use::Store,
            "sample" | "sample_l" | "sample_lz" => Use::Sample,
            "get_resinfo" => Use::Measure,
            _ => return Err(UNKNOWN),
        };
        if let Some(what) = image.unmodelled {
            return Err(Unmodelled(what));
        }
        let (copy, generation) = (image.clone(), self.generation());
        let step = Step::with_action(move |wave, context, step| {
            run(wave, context, step, &copy, how, generation)
        });
        let coordinates = [0, 1, 2].map(|axis: usize| {
            if !image.half_coordinates {
                return Value::Row(image.coordinates[axis]);
            }
            let of = if how == Use::Sample { Type::F16 } else { Type::U16 };
            let modifiers = Modifiers { is_high: axis == 1, abs: false, neg: false };
            self.prepare(Value::Row(image.coordinates[axis / 2]), of, modifiers, Denormals::Kept)
        });
        self.for_halves(Step { hint: self.hint(), ..step }, image.data, &coordinates, false);
        Ok(())
    }

    /// The step for a formatted buffer access, still without its address.
    pub(super) fn formatted(&self, transfer: &Transfer, count: u8) -> Lowered<Step> {
        if transfer.half == Some(1) {
            return Err(UNKNOWN);
        }
        let channels = Channels { mask: (1 << count) - 1, packed: transfer.half.is_some() };
        let operation =
            if transfer.kind == Kind::Store { Operation::Write } else { Operation::Read };
        let generation = self.generation();
        Ok(Step::with_action(move |wave, context, step| {
            let exec = wave.sgpr(step.exec);
            let Some(format) = buffer_format(generation, &wave.descriptor(step.scalars[0])) else {
                return if exec == 0 { Flow::Next } else { unmodelled(context, "buffer") };
            };
            for lane in active(exec) {
                let mut bytes = match operation {
                    Operation::Write => {
                        format.pack(channels.read(wave.rows(step.dst), lane, &format))
                    }
                    _ => [0; 16],
                };
                let (pixel, wave_lane) =
                    (&mut bytes[..format.pixel_bytes()], lane + LANES * step.half as usize);
                if let Some(place) = access::place(wave, context, step, lane)
                    && let Err(cause) = context.transfer(wave, wave_lane, place, pixel, operation)
                {
                    return context.fail(cause, Some(wave_lane));
                }
                if operation == Operation::Read {
                    channels.write(wave.rows_mut(step.dst), lane, format.unpack(bytes), &format);
                }
            }
            Flow::Next
        }))
    }
}
