//! Constants and the variables outside functions.

use rocclr_ir::{Module, Space, Type, Value, Variable};
use spirv::{BuiltIn, Decoration, Op};

use crate::error::{Result, invalid, refused};
use crate::module::{Computed, Context, Item};
use crate::types::{Shape, stored};
use crate::words::{self, Id, Instruction};

fn scalar(ty: Type, id: Id, bits: u64) -> Item {
    let number = bits & u64::MAX >> (64 - ty.bits().clamp(1, 64));
    Item { number: Some(number), ..Item::new(Value::bits(ty, number.into()), id) }
}

fn cast(value: &Value, to: Type) -> Value {
    let operation = match (value.ty, to) {
        (from, _) if from == to => return value.clone(),
        (Type::Pointer(from), Type::Pointer(to)) if *value == Value::null(from) => {
            return Value::null(to);
        }
        (Type::Pointer(_), Type::Pointer(_)) => "addrspacecast",
        (Type::Pointer(_), _) => "ptrtoint",
        (_, Type::Pointer(_)) => "inttoptr",
        _ => "bitcast",
    };
    Value::new(to, format_args!("{operation} ({value} to {to})"))
}

fn as_stored(item: &Item) -> Value {
    cast(&item.value, stored(item.value.ty))
}

impl Context<'_> {
    pub(crate) fn define_constant(&mut self, it: Instruction<'_>) -> Result<()> {
        if !it.op.is_constant() && it.op != Op::Undef {
            return Err(it.refusal());
        }
        let (type_id, id) = (it.word(0)?, it.word(1)?);
        let ty = self.ty(type_id)?;
        let item = match (it.op, ty) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => scalar(ty, type_id, 1),
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => scalar(ty, type_id, 0),
            (Op::Constant | Op::SpecConstant, _) => scalar(ty, type_id, words::number(it.rest(2))),
            (Op::ConstantNull, Type::Number { lanes: 1, .. }) => scalar(ty, type_id, 0),
            (Op::ConstantNull, Type::Pointer(space)) => Item::new(Value::null(space), type_id),
            (Op::ConstantNull, _) => {
                Item { text: Some([].into()), ..Item::new(Value::zero(ty), type_id) }
            }
            (Op::Undef, _) => Item::new(Value::undefined(ty), type_id),
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                self.composite(type_id, it)?
            }
            (Op::SpecConstantOp, _) => {
                self.expression(type_id, words::op(it.word(2)?)?, it.rest(3))?
            }
            (Op::ConstantSampler, _) => {
                let &[addressing @ 0..=4, normalized @ 0..=1, linear @ 0..=1] = it.rest(2) else {
                    return Err(it.wrong());
                };
                let flags = addressing << 1 | normalized | 0x10 << linear;
                self.computed.insert(id, (Computed::Sampler(flags as i32), type_id));
                return Ok(());
            }
            _ => return Err(it.refusal()),
        };
        self.items.insert(id, item);
        Ok(())
    }

    fn all(&self, ids: &[Id]) -> Result<Vec<Item>> {
        ids.iter().map(|id| self.item(*id)).collect()
    }

    fn composite(&self, type_id: Id, it: Instruction<'_>) -> Result<Item> {
        let (info, members) = (self.info(type_id)?, self.all(it.rest(2))?);
        let (open, close) = match info.shape {
            Shape::Vector(_) => ("<", ">"),
            Shape::Array(_) => ("[", "]"),
            Shape::Structure { packed: true, .. } => ("<{", "}>"),
            Shape::Structure { .. } => ("{", "}"),
            _ => return Err(it.wrong()),
        };
        let values: Vec<Value> = members.iter().map(as_stored).collect();
        let byte = |member: &Item| {
            member.number.filter(|_| member.value.ty == Type::I8).map(|it| it as u8)
        };
        let text = members.iter().map(byte).collect();
        Ok(Item { text, ..Item::new(Value::list(info.ir, open, close, &values), type_id) })
    }

    fn expression(&self, type_id: Id, op: Op, operands: &[Id]) -> Result<Item> {
        use Op::*;
        let ty = self.ty(type_id)?;
        if matches!(op, CompositeExtract | CompositeInsert | VectorShuffle) {
            return Err(refused!("Op{op:?} in a constant"));
        }
        let operands = self.all(operands)?;
        Ok(match (op, &operands[..]) {
            (AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain, _) => {
                let (text, base) = self.access_chain(op, &operands)?;
                let value = Value::new(base.value.ty, format_args!("getelementptr ({text})"));
                Item { value, ty: type_id, ..base }
            }
            (
                Bitcast | PtrCastToGeneric | GenericCastToPtr | ConvertPtrToU | ConvertUToPtr,
                [from],
            ) => Item { value: cast(&from.value, ty), ty: type_id, ..from.clone() },
            (Select, [Item { number: Some(condition), .. }, yes, no]) => {
                if *condition != 0 {
                    yes.clone()
                } else {
                    no.clone()
                }
            }
            _ => scalar(
                ty,
                type_id,
                fold(op, &operands).ok_or_else(|| refused!("this Op{op:?} in a constant"))?,
            ),
        })
    }

    pub(crate) fn define_variable(&mut self, module: &Module, it: Instruction<'_>) -> Result<()> {
        let (pointer, id) = (it.word(0)?, it.word(1)?);
        if let Some(number) = self.decoration(id, Decoration::BuiltIn) {
            let which = BuiltIn::from_u32(number)
                .ok_or_else(|| invalid!("there is no built-in {number}"))?;
            self.computed.insert(id, (Computed::BuiltIn(which), pointer));
            return Ok(());
        }
        let Type::Pointer(space @ (Space::Global | Space::Constant | Space::Local)) =
            self.ty(pointer)?
        else {
            return Err(refused!("a private variable outside a function"));
        };
        let first = it
            .word(3)
            .ok()
            .filter(|_| space != Space::Local)
            .map(|id| self.item(id))
            .transpose()?;
        let (ty, (name, linkage)) = (self.memory_type(pointer)?, self.symbol(id));
        let (align, initializer) = (self.alignment(id, ty.align()), first.as_ref().map(as_stored));
        let address =
            module.variable(Variable { name: &name, space, ty, align, linkage, initializer });
        let text = first.and_then(|first| first.text).filter(|_| space == Space::Constant);
        self.items.insert(id, Item { text, ..Item::new(address, pointer) });
        Ok(())
    }
}

/// Works out an operation on integer constants.
fn fold(op: Op, operands: &[Item]) -> Option<u64> {
    use Op::*;
    let both_ways = |item: &Item| {
        let spare = 64 - item.value.ty.bits().clamp(1, 64);
        item.number.map(|number| (number, (number << spare) as i64 >> spare))
    };
    let ((a, signed_a), (b, signed_b)) =
        (both_ways(operands.first()?)?, both_ways(operands.last()?)?);
    Some(match op {
        UConvert => a,
        SConvert => signed_a as u64,
        SNegate => a.wrapping_neg(),
        Not | LogicalNot => !a,
        IAdd => a.wrapping_add(b),
        ISub => a.wrapping_sub(b),
        IMul => a.wrapping_mul(b),
        UDiv => a.checked_div(b)?,
        UMod => a.checked_rem(b)?,
        SDiv => signed_a.checked_div(signed_b)? as u64,
        SRem => signed_a.checked_rem(signed_b)? as u64,
        ShiftLeftLogical => a.wrapping_shl(b as u32),
        ShiftRightLogical => a.wrapping_shr(b as u32),
        ShiftRightArithmetic => signed_a.wrapping_shr(b as u32) as u64,
        BitwiseOr | LogicalOr => a | b,
        BitwiseAnd | LogicalAnd => a & b,
        BitwiseXor | LogicalNotEqual => a ^ b,
        IEqual | LogicalEqual => (a == b).into(),
        INotEqual => (a != b).into(),
        ULessThan => (a < b).into(),
        UGreaterThan => (a > b).into(),
        ULessThanEqual => (a <= b).into(),
        UGreaterThanEqual => (a >= b).into(),
        SLessThan => (signed_a < signed_b).into(),
        SGreaterThan => (signed_a > signed_b).into(),
        SLessThanEqual => (signed_a <= signed_b).into(),
        SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}
