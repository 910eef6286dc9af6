//! Images and samplers.
//!
//! A handle is the address of a descriptor. The descriptor of a sampler that the module defines
//! has no address until the kernel runs, so that handle holds its OpenCL flags instead.

use rocclr_ir::{ImageQuery, Sign, Space, Type, Value};

use super::body::Body;
use crate::brig::{Instruction, Opcode};
use crate::error::{Result, malformed, meaning};

const DESCRIPTOR: Type = Type::Pointer(Space::Constant);
/// Every combination of a sampler's flags is below this, and no descriptor is.
const FLAGS_END: i128 = 64;
/// HSAIL's addressing mode for each of the hardware's, four bits to a mode.
const ADDRESSING_MODES: i32 = 0x0200_0143;

impl Body<'_> {
    fn sampler(&self, it: &Instruction<'_>, index: usize) -> Result<Value> {
        let (f, handle) = (&self.f, self.source(it, index, Type::I64)?);
        let defined = f.sampler(&f.resize(&handle, Type::I32, Sign::Unsigned));
        Ok(f.select(
            &f.test("ult", &handle, FLAGS_END),
            &defined,
            &f.reinterpret(&handle, DESCRIPTOR),
        ))
    }

    pub(super) fn read_image(&self, it: &Instruction<'_>) -> Result<Value> {
        let sampler = (it.opcode == Opcode::RdImage).then(|| self.sampler(it, 2)).transpose()?;
        let coordinates = self.sources(it, 2 + usize::from(sampler.is_some()), it.source.ir)?;
        let image = self.source(it, 1, DESCRIPTOR)?;
        Ok(self.f.read_image((&image, it.geometry), sampler.as_ref(), &coordinates, it.ty.ir))
    }

    pub(super) fn write_image(&self, it: &Instruction<'_>) -> Result<()> {
        let channels = self.sources(it, 0, it.ty.ir)?;
        let texel = self.f.vector(it.ty.ir.times(channels.len() as u8), &channels);
        let (image, coordinates) =
            (self.source(it, 1, DESCRIPTOR)?, self.sources(it, 2, Type::I32)?);
        self.f.write_image((&image, it.geometry), &coordinates, &texel);
        Ok(())
    }

    pub(super) fn query_image(&self, it: &Instruction<'_>) -> Result<Value> {
        use ImageQuery::*;
        let queries = [Width, Height, Depth, Layers, ChannelOrder, ChannelType];
        let query = meaning(&queries, it.operation, "image query")?;
        Ok(self.f.query_image((&self.source(it, 1, DESCRIPTOR)?, it.geometry), query))
    }

    pub(super) fn query_sampler(&self, it: &Instruction<'_>) -> Result<Value> {
        let (f, descriptor) = (&self.f, self.sampler(it, 1)?);
        let field = |word: i64, shift, mask| {
            let word = f.load(Type::I32, &f.offset(&descriptor, &Value::i64(word * 4)), 4);
            f.with("and", &f.with("lshr", &word, shift), mask)
        };
        match it.operation {
            0 => {
                let shift = f.with("shl", &field(0, 0, 7), 2);
                Ok(f.with("and", &f.binary("lshr", &Value::i32(ADDRESSING_MODES), &shift), 15))
            }
            1 => Ok(f.with("xor", &field(0, 15, 1), 1)),
            2 => Ok(field(2, 20, 1)),
            other => Err(malformed(format!("unknown sampler query {other}"))),
        }
    }
}
