//! Constants and the variables outside functions.

use rocclr_ir::{Module, Space, Type, Value, Variable};
use spirv::{BuiltIn, Decoration, Op};

use crate::error::{Result, invalid, refused};
use crate::fold::fold;
use crate::module::{Computed, Context, Item};
use crate::types::{MAX_NESTING, Shape, stored};
use crate::words::{self, Id, Instruction};

fn scalar(ty: Type, id: Id, bits: u64) -> Item {
    let number = bits & u64::MAX >> (64 - ty.bits().clamp(1, 64));
    Item { number: Some(number), ..Item::new(Value::bits(ty, number.into()), id) }
}

fn null(ty: Type, id: Id) -> Item {
    match ty {
        Type::Number { lanes: 1, .. } => scalar(ty, id, 0),
        Type::Pointer(space) => Item::new(Value::null(space), id),
        _ => Item { text: Some([].into()), ..Item::new(Value::zero(ty), id) },
    }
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
            (Op::ConstantNull, _) => null(ty, type_id),
            (Op::Undef, _) => Item::new(Value::undefined(ty), type_id),
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                self.composite(type_id, self.all(it.rest(2))?)?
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

    fn composite(&self, type_id: Id, members: Vec<Item>) -> Result<Item> {
        let info = self.info(type_id)?;
        let (open, close) = match info.shape {
            Shape::Vector(_) => ("<", ">"),
            Shape::Array(_) => ("[", "]"),
            Shape::Structure { packed: true, .. } => ("<{", "}>"),
            Shape::Structure { .. } => ("{", "}"),
            _ => return Err(invalid!("type %{type_id} has no members")),
        };
        let values: Vec<Value> = members.iter().map(as_stored).collect();
        // This also bounds how deeply constants nest.
        for (index, value) in (0..).zip(&values) {
            if value.ty != stored(self.ty(self.member(type_id, Some(index))?)?) {
                return Err(invalid!(
                    "member {index} of a constant of type %{type_id} has a wrong type"
                ));
            }
        }
        let byte = |member: &Item| {
            member.number.filter(|_| member.value.ty == Type::I8).map(|it| it as u8)
        };
        let text = members.iter().map(byte).collect();
        let value = Value::list(info.ir, open, close, &values);
        Ok(Item { text, members: Some(members.into()), ..Item::new(value, type_id) })
    }

    /// Those of an undefined composite are taken to be zero.
    fn members(&self, whole: &Item) -> Result<Vec<Item>> {
        self.spend(whole.value.text.len())?;
        let info = self.info(whole.ty)?;
        let count = match (&whole.members, info.shape) {
            (Some(members), _) => return Ok(members.to_vec()),
            _ if !matches!(&*whole.value.text, "zeroinitializer" | "undef") => {
                return Err(refused!("taking apart a constant that is a cast"));
            }
            (_, Shape::Structure { fields, .. }) => fields.len() as u64,
            (_, Shape::Array(element)) => info.ir.size() / stored(self.ty(element)?).size().max(1),
            _ => info.ir.lanes().into(),
        };
        self.spend(count as usize * size_of::<Item>())?;
        let member =
            |index| self.member(whole.ty, Some(index)).and_then(|id| Ok(null(self.ty(id)?, id)));
        (0..count).map(member).collect()
    }

    fn nth(&self, whole: &Item, index: u32) -> Result<Item> {
        let found = self.members(whole)?.into_iter().nth(index as usize);
        found.ok_or_else(|| invalid!("type %{} has no such member", whole.ty))
    }

    fn with_member(&self, whole: &Item, path: &[u32], member: Item) -> Result<Item> {
        let Some((&index, path)) = path.split_first() else { return Ok(member) };
        let member = self.with_member(&self.nth(whole, index)?, path, member)?;
        let mut members = self.members(whole)?;
        members[index as usize] = member;
        self.composite(whole.ty, members)
    }

    fn expression(&self, type_id: Id, op: Op, operands: &[Id]) -> Result<Item> {
        match (op, operands) {
            (Op::CompositeExtract, [whole, path @ ..]) => {
                path.iter().try_fold(self.item(*whole)?, |whole, &index| self.nth(&whole, index))
            }
            (Op::CompositeInsert, [member, whole, path @ ..])
                if path.len() <= MAX_NESTING.into() =>
            {
                self.with_member(&self.item(*whole)?, path, self.item(*member)?)
            }
            (Op::VectorShuffle, [first, second, picks @ ..]) if picks.len() <= 16 => {
                let mut lanes = self.members(&self.item(*first)?)?;
                lanes.extend(self.members(&self.item(*second)?)?);
                // An index of all ones leaves the lane undefined.
                let picked =
                    picks.iter().filter_map(|&at| lanes.get(at as usize).or(lanes.first()));
                self.composite(type_id, picked.cloned().collect())
            }
            _ => self.operation(type_id, op, &self.all(operands)?),
        }
    }

    fn operation(&self, type_id: Id, op: Op, operands: &[Item]) -> Result<Item> {
        use Op::*;
        let ty = self.ty(type_id)?;
        Ok(match (op, operands) {
            (Bitcast, [Item { number: Some(bits), .. }])
                if matches!(ty, Type::Number { lanes: 1, .. }) =>
            {
                scalar(ty, type_id, *bits)
            }
            (AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain, _) => {
                let (text, base) = self.access_chain(op, operands)?;
                let value = Value::new(base.value.ty, format_args!("getelementptr ({text})"));
                Item { value, ty: type_id, ..base }
            }
            (
                Bitcast | PtrCastToGeneric | GenericCastToPtr | ConvertPtrToU | ConvertUToPtr,
                [from],
            ) => Item { value: cast(&from.value, ty), ty: type_id, members: None, ..from.clone() },
            (Select, [Item { number: Some(0), .. }, _, no]) => no.clone(),
            (Select, [Item { number: Some(_), .. }, yes, _]) => yes.clone(),
            _ if let Shape::Vector(element) = self.info(type_id)?.shape => {
                let lane = |index| {
                    let of_each = operands.iter().map(|operand| self.nth(operand, index));
                    self.operation(element, op, &of_each.collect::<Result<Vec<_>>>()?)
                };
                self.composite(type_id, (0..ty.lanes().into()).map(lane).collect::<Result<_>>()?)?
            }
            _ => {
                let bits =
                    fold(op, operands, ty).ok_or_else(|| refused!("this Op{op:?} in a constant"));
                scalar(ty, type_id, bits?)
            }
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
