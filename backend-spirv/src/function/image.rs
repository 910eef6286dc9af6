//! Images and samplers.

use rocclr_ir::{Argument, Geometry, ImageQuery, Sign, Type, Value};
use spirv::Op::*;

use super::Body;
use crate::error::{Result, refused};
use crate::types::{DESCRIPTOR, Shape};
use crate::words::Instruction;

/// OpenCL's numbers for the first channel order and type. SPIR-V counts both from zero.
const CLK_R: i128 = 0x10b0;
const CLK_SNORM_INT8: i128 = 0x10d0;
const LOD_OPERAND: u32 = 2;
/// These only repeat what the name of a function such as `read_imagei` said.
const EXTEND_OPERANDS: u32 = 0x3000;

impl Body<'_> {
    fn image_operand(&self, it: Instruction<'_>, index: usize) -> Result<(Value, Geometry)> {
        let image = self.operand(it, index)?;
        match self.context.info(image.ty)?.shape {
            Shape::Image(geometry, _) => Ok((image.value, geometry)),
            _ => Err(it.wrong()),
        }
    }

    fn require_first_level(&self, operands: &[u32]) -> Result<()> {
        match operands {
            [] => Ok(()),
            [mask] if mask & !EXTEND_OPERANDS == 0 => Ok(()),
            [mask, level]
                if mask & !EXTEND_OPERANDS == LOD_OPERAND
                    && self.context.number(*level) == Some(0) =>
            {
                Ok(())
            }
            _ => Err(refused!("an image with mipmaps or several samples")),
        }
    }

    pub(super) fn write_image(&self, it: Instruction<'_>) -> Result<()> {
        self.require_first_level(it.rest(3))?;
        let (image, geometry) = self.image_operand(it, 0)?;
        self.f.write_image(
            (&image, geometry),
            &self.f.lanes(&self.value(it, 1)?),
            &self.value(it, 2)?,
        );
        Ok(())
    }

    pub(super) fn image(&self, it: Instruction<'_>) -> Result<Option<Value>> {
        let f = &self.f;
        let half_of = |pair: &Value, index| {
            f.instruction(DESCRIPTOR, format_args!("extractvalue {pair}, {index}"))
        };
        Ok(Some(match it.op {
            SampledImage => self.aggregate(self.result_type(it)?, &self.values(it, 2)?),
            Image => half_of(&self.value(it, 2)?, 0),
            ImageRead | ImageSampleExplicitLod => {
                self.require_first_level(it.rest(4))?;
                let (ty, (image, geometry)) = (self.result_type(it)?, self.image_operand(it, 2)?);
                let (image, sampler) = match it.op {
                    ImageRead => (image, None),
                    _ => (half_of(&image, 0), Some(half_of(&image, 1))),
                };
                let at = f.lanes(&self.value(it, 3)?);
                f.splat(
                    &f.read_image((&image, geometry), sampler.as_ref(), &at, ty.element()),
                    ty.lanes(),
                )
            }
            ImageQuerySize | ImageQuerySizeLod => {
                use ImageQuery::*;
                let (ty, (image, geometry)) = (self.result_type(it)?, self.image_operand(it, 2)?);
                let queries: &[ImageQuery] = match geometry {
                    Geometry::D1 | Geometry::D1Buffer => &[Width],
                    Geometry::D1Array => &[Width, Layers],
                    Geometry::D2 | Geometry::D2Depth => &[Width, Height],
                    Geometry::D2Array | Geometry::D2ArrayDepth => &[Width, Height, Layers],
                    Geometry::D3 => &[Width, Height, Depth],
                };
                let size = |query| {
                    f.resize(
                        &f.query_image((&image, geometry), query),
                        ty.element(),
                        Sign::Unsigned,
                    )
                };
                f.vector(
                    ty,
                    &queries.iter().copied().take(ty.lanes().into()).map(size).collect::<Vec<_>>(),
                )
            }
            ImageQueryOrder | ImageQueryFormat => {
                let (image, geometry) = self.image_operand(it, 2)?;
                let (name, first) = match it.op {
                    ImageQueryOrder => ("get_image_channel_order", CLK_R),
                    _ => ("get_image_channel_data_type", CLK_SNORM_INT8),
                };
                let ty = format!("ocl_{}_ro", geometry.type_name().trim_end_matches("_t"));
                f.with("sub", &f.builtin(name, Type::I32, &[Argument::Opaque(&image, &ty)]), first)
            }
            _ => return Ok(None),
        }))
    }
}
