//! SPIR-V's types, and how their values are held.

use rocclr_ir::{Access, Geometry, Module, Space, Type, Value};
use spirv::{Decoration, Dim, Op, StorageClass};

use crate::error::{Error, Result, invalid, refused};
use crate::module::{Context, Item};
use crate::words::{Id, Instruction};

pub(crate) const MAX_NESTING: u8 = 255;
const MAX_SIZE: u64 = 1 << 40;
pub(crate) const DESCRIPTOR: Type = Type::Pointer(Space::Constant);

#[derive(Clone, Copy)]
pub(crate) struct TypeInfo<'a> {
    pub(crate) ir: Type,
    pub(crate) shape: Shape<'a>,
    nesting: u8,
}

#[derive(Clone, Copy)]
pub(crate) enum Shape<'a> {
    /// Its IR type says all.
    Plain,
    Pointer(Id),
    Vector(Id),
    Array(Id),
    Structure {
        fields: &'a [Id],
        packed: bool,
    },
    /// An image, or an image paired with a sampler.
    Image(Geometry, Access),
    Sampler,
    Queue,
    Pipe(Access),
}

/// How a value is held in memory and in aggregates. A module's layouts assume that every pointer
/// has 64 bits, so local and private ones are held as flat pointers.
pub(crate) fn stored(ty: Type) -> Type {
    match ty {
        Type::Pointer(Space::Local | Space::Private) => Type::Pointer(Space::Flat),
        other => other,
    }
}

fn space(class: u32) -> Result<Space> {
    match StorageClass::from_u32(class) {
        Some(StorageClass::UniformConstant) => Ok(Space::Constant),
        Some(StorageClass::CrossWorkgroup) => Ok(Space::Global),
        Some(StorageClass::Workgroup) => Ok(Space::Local),
        Some(StorageClass::Function | StorageClass::Input) => Ok(Space::Private),
        Some(StorageClass::Generic) => Ok(Space::Flat),
        Some(other) => Err(refused!("the storage class {other:?}")),
        None => Err(invalid!("there is no storage class {class}")),
    }
}

fn access(qualifier: u32) -> Access {
    [Access::ReadOnly, Access::WriteOnly, Access::ReadWrite][qualifier.min(2) as usize]
}

fn geometry(it: Instruction<'_>) -> Result<Geometry> {
    Ok(match (Dim::from_u32(it.word(2)?), it.word(3)? == 1, it.word(4)? == 1, it.word(5)?) {
        (Some(Dim::Dim1D), _, false, 0) => Geometry::D1,
        (Some(Dim::Dim1D), _, true, 0) => Geometry::D1Array,
        (Some(Dim::DimBuffer), _, _, 0) => Geometry::D1Buffer,
        (Some(Dim::Dim2D), false, false, 0) => Geometry::D2,
        (Some(Dim::Dim2D), false, true, 0) => Geometry::D2Array,
        (Some(Dim::Dim2D), true, false, 0) => Geometry::D2Depth,
        (Some(Dim::Dim2D), true, true, 0) => Geometry::D2ArrayDepth,
        (Some(Dim::Dim3D), _, _, 0) => Geometry::D3,
        _ => return Err(refused!("a multisampled, cube or rectangle image")),
    })
}

impl<'a> Context<'a> {
    pub(crate) fn define_type(&mut self, module: &Module, it: Instruction<'a>) -> Result<()> {
        let (id, mut nesting) = (it.word(0)?, 0);
        let mut member = |id| {
            let info = self.info(id)?;
            nesting = nesting.max(u16::from(info.nesting) + 1);
            Ok::<_, Error>(stored(info.ir))
        };
        let (ir, shape) = match it.op {
            Op::TypeVoid | Op::TypeFunction => (Type::Void, Shape::Plain),
            Op::TypeBool => (Type::BOOL, Shape::Plain),
            Op::TypeInt | Op::TypeFloat => match (it.op, it.rest(1)) {
                (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => {
                    (Type::int(bits as u16), Shape::Plain)
                }
                (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => {
                    (Type::float(bits as u16), Shape::Plain)
                }
                _ => return Err(refused!("this kind of {}-bit number", it.word(1)?)),
            },
            Op::TypeVector => match (member(it.word(1)?)?, it.word(2)?) {
                (element @ Type::Number { lanes: 1, .. }, lanes @ (2..=4 | 8 | 16)) => {
                    (element.times(lanes as u8), Shape::Vector(it.word(1)?))
                }
                _ => return Err(it.wrong()),
            },
            Op::TypeArray => {
                let length = self.number(it.word(2)?).ok_or_else(|| it.wrong())?;
                (module.array(member(it.word(1)?)?, length), Shape::Array(it.word(1)?))
            }
            Op::TypeStruct | Op::TypeOpaque => {
                let fields = if it.op == Op::TypeStruct { it.rest(1) } else { &[] };
                let types: Vec<Type> =
                    fields.iter().map(|id| member(*id)).collect::<Result<_>>()?;
                let packed = self.has(id, Decoration::CPacked);
                (module.structure(&types, packed), Shape::Structure { fields, packed })
            }
            Op::TypePointer => (Type::Pointer(space(it.word(1)?)?), Shape::Pointer(it.word(2)?)),
            Op::TypeForwardPointer => (Type::Pointer(space(it.word(1)?)?), Shape::Plain),
            Op::TypeImage => {
                (DESCRIPTOR, Shape::Image(geometry(it)?, access(it.word(8).unwrap_or(0))))
            }
            Op::TypeSampledImage => (module.array(DESCRIPTOR, 2), self.info(it.word(1)?)?.shape),
            Op::TypeSampler => (DESCRIPTOR, Shape::Sampler),
            Op::TypeEvent | Op::TypeDeviceEvent => (Type::I64, Shape::Plain),
            Op::TypeReserveId => (Type::Pointer(Space::Global), Shape::Plain),
            Op::TypeQueue => (Type::Pointer(Space::Global), Shape::Queue),
            Op::TypePipe => (Type::Pointer(Space::Global), Shape::Pipe(access(it.word(1)?))),
            _ => return Err(it.refusal()),
        };
        let too_deep = |_| Error::TooLarge("the nesting of types", MAX_NESTING.into());
        let nesting = u8::try_from(nesting).map_err(too_deep)?;
        if ir.size() > MAX_SIZE {
            return Err(Error::TooLarge("a type's size", MAX_SIZE));
        }
        match self.types.insert(id, TypeInfo { ir, shape, nesting }) {
            Some(earlier) if earlier.ir != ir => Err(invalid!("type %{id} is defined twice")),
            _ => Ok(()),
        }
    }

    pub(crate) fn info(&self, id: Id) -> Result<TypeInfo<'a>> {
        self.types
            .get(&id)
            .copied()
            .ok_or_else(|| invalid!("%{id} is not a type defined before its use"))
    }

    pub(crate) fn ty(&self, id: Id) -> Result<Type> {
        Ok(self.info(id)?.ir)
    }

    pub(crate) fn pointee(&self, pointer: Id) -> Result<Id> {
        match self.info(pointer)?.shape {
            Shape::Pointer(pointee) => Ok(pointee),
            _ => Err(invalid!("%{pointer} is not a pointer type")),
        }
    }

    /// The type of the memory that a pointer type points to.
    pub(crate) fn memory_type(&self, pointer: Id) -> Result<Type> {
        Ok(stored(self.ty(self.pointee(pointer)?)?))
    }

    /// The type of a composite's member. Only a structure needs the index.
    pub(crate) fn member(&self, composite: Id, index: Option<u64>) -> Result<Id> {
        let found = match self.info(composite)?.shape {
            Shape::Vector(element) | Shape::Array(element) => Some(element),
            Shape::Structure { fields, .. } => {
                index.and_then(|it| fields.get(it as usize).copied())
            }
            _ => None,
        };
        found.ok_or_else(|| invalid!("type %{composite} has no such member"))
    }

    /// The operands of the `getelementptr` for an access chain: its base, then its indices. The
    /// result also says what text it points to.
    pub(crate) fn access_chain(&self, op: Op, operands: &[Item]) -> Result<(String, Item)> {
        let Some((base, mut indices)) = operands.split_first() else {
            return Err(invalid!("Op{op:?} has no base"));
        };
        let mut first = Value::i32(0);
        if matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            first = indices.split_off_first().map_or(first, |element| element.value.clone());
        }
        let mut text = format!("{}, {}, {first}", self.memory_type(base.ty)?, base.value);
        let mut current = self.pointee(base.ty)?;
        for index in indices {
            let index_value = match self.info(current)?.shape {
                Shape::Structure { .. } => &Value::i32(index.number.unwrap_or(0) as i32),
                _ => &index.value,
            };
            text += &format!(", {index_value}");
            current = self.member(current, index.number)?;
        }
        let at_start = operands[1..].iter().all(|index| index.number == Some(0));
        Ok((text, Item { text: base.text.clone().filter(|_| at_start), ..base.clone() }))
    }
}
