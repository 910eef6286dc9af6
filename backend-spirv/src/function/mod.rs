//! Functions: their blocks, control flow and values.

mod arithmetic;
mod composite;
mod enqueue;
mod extended;
mod group;
mod image;
mod memory;
mod printf;

use std::collections::HashMap;

use rocclr_ir::{Function, Label, Module, Type, Value};
use spirv::{FunctionParameterAttribute, Op};

use crate::error::{Result, invalid};
use crate::module::{Computed, Context, Item};
use crate::words::{self, Id, Instruction};

struct Body<'a> {
    f: Function<'a>,
    context: &'a Context<'a>,
    items: HashMap<Id, Item>,
}

/// A phi is a private variable that each predecessor writes. That needs no value before its
/// definition, and no care over edges that repeat or blocks that are split.
struct PhiWrite {
    slot: Value,
    value: Id,
}

/// Adds a function to the module, unless it is imported.
pub(crate) fn define(context: &Context<'_>, module: &Module, id: Id, is_entry: bool) -> Result<()> {
    let code = context.functions[&id];
    let mut parts = code.chunk_by(|_, next| next.op != Op::Label);
    let head = parts.next().unwrap_or_default();
    let blocks: Vec<_> = parts.collect();
    let (name, Some(linkage)) = context.symbol(id) else { return Ok(()) };
    let first = blocks.first().ok_or_else(|| invalid!("it is neither defined nor imported"))?;
    let mut body = Body { f: Function::new(module), context, items: HashMap::new() };
    for it in head.iter().filter(|it| it.op == Op::FunctionParameter) {
        body.parameter(it.word(0)?, it.word(1)?)?;
    }
    body.compute_globals(code)?;
    let (slots, mut writes) = body.phis(&blocks)?;
    let labelled = blocks.iter().map(|block| Ok((block[0].word(0)?, *block)));
    let mut unvisited: HashMap<Id, _> = labelled.collect::<Result<_>>()?;
    // Following the branches meets every block after those that dominate it, whatever their order.
    let mut pending = vec![first[0].word(0)?];
    while let Some(label) = pending.pop() {
        let Some(block) = unvisited.remove(&label) else { continue };
        body.f.block(Label(label));
        let mut inside = block[1..].iter().filter(|it| !matches!(it.op, Op::Line | Op::NoLine));
        let last = *inside.next_back().ok_or_else(|| invalid!("block %{label} is empty"))?;
        inside.try_for_each(|it| body.instruction(*it, &slots))?;
        for PhiWrite { slot, value } in writes.remove(&label).unwrap_or_default() {
            let value = body.item(value)?.value;
            body.f.store(&value, &slot, value.ty.align());
        }
        pending.extend(body.terminator(last)?.into_iter().rev());
    }
    body.f.finish(&name, linkage, context.ty(code[0].word(0)?)?, is_entry);
    Ok(())
}

type Slots = HashMap<Id, Value>;

impl Body<'_> {
    fn parameter(&mut self, type_id: Id, id: Id) -> Result<()> {
        let mut value = self.f.parameter(self.context.ty(type_id)?);
        if self.context.has_attribute(id, FunctionParameterAttribute::ByVal) {
            let ty = self.context.memory_type(type_id)?;
            let copy = self.f.allocate(ty, self.context.alignment(id, ty.align()));
            self.f.copy(&copy, &value, &Value::i64(ty.size() as i64));
            value = self.f.reinterpret(&copy, value.ty);
        }
        self.items.insert(id, Item::new(value, type_id));
        Ok(())
    }

    /// Computes the built-in variables and samplers that the code may name. A literal that
    /// happens to equal an ID only adds code that LLVM removes.
    fn compute_globals(&mut self, code: &[Instruction<'_>]) -> Result<()> {
        for id in code.iter().flat_map(|it| it.operands) {
            let Some(&(computed, type_id)) = self.context.computed.get(id) else { continue };
            if !self.items.contains_key(id) {
                let value = match computed {
                    Computed::Sampler(flags) => self.f.sampler(&Value::i32(flags)),
                    Computed::BuiltIn(which) => {
                        self.built_in(which, self.context.memory_type(type_id)?)?
                    }
                };
                self.items.insert(*id, Item::new(value, type_id));
            }
        }
        Ok(())
    }

    /// Each phi's variable, and what each block must write before it ends.
    fn phis(&self, blocks: &[&[Instruction<'_>]]) -> Result<(Slots, HashMap<Id, Vec<PhiWrite>>)> {
        let (mut slots, mut writes) = (Slots::new(), HashMap::<Id, Vec<PhiWrite>>::new());
        for it in blocks.iter().copied().flatten().filter(|it| it.op == Op::Phi) {
            let ty = self.context.ty(it.word(0)?)?;
            let slot = self.f.allocate(ty, ty.align());
            for &[value, from] in it.rest(2).as_chunks().0 {
                writes.entry(from).or_default().push(PhiWrite { slot: slot.clone(), value });
            }
            slots.insert(it.word(1)?, slot);
        }
        Ok((slots, writes))
    }

    fn item(&self, id: Id) -> Result<Item> {
        self.items.get(&id).map_or_else(|| self.context.item(id), |item| Ok(item.clone()))
    }

    fn operand(&self, it: Instruction<'_>, index: usize) -> Result<Item> {
        self.item(it.word(index)?)
    }

    fn value(&self, it: Instruction<'_>, index: usize) -> Result<Value> {
        Ok(self.operand(it, index)?.value)
    }

    /// The values of the operands from `index` on.
    fn values(&self, it: Instruction<'_>, index: usize) -> Result<Vec<Value>> {
        it.rest(index).iter().map(|id| Ok(self.item(*id)?.value)).collect()
    }

    fn result_type(&self, it: Instruction<'_>) -> Result<Type> {
        self.context.ty(it.word(0)?)
    }

    /// Ends a block and gives its successors.
    fn terminator(&self, it: Instruction<'_>) -> Result<Vec<Id>> {
        let f = &self.f;
        match it.op {
            Op::Return => f.ret(None),
            Op::ReturnValue => f.ret(Some(&self.value(it, 0)?)),
            Op::Unreachable => f.statement(format_args!("unreachable")),
            Op::Branch => {
                f.jump(Label(it.word(0)?));
                return Ok(vec![it.word(0)?]);
            }
            Op::BranchConditional => {
                f.branch(&self.value(it, 0)?, Label(it.word(1)?), Label(it.word(2)?));
                return Ok(vec![it.word(1)?, it.word(2)?]);
            }
            Op::Switch => {
                let (selector, default) = (self.value(it, 0)?, it.word(1)?);
                let width = if selector.ty.bits() > 32 { 2 } else { 1 };
                let case =
                    |case: &[u32]| (words::number(&case[..width]).into(), Label(case[width]));
                let cases: Vec<_> = it.rest(2).chunks_exact(width + 1).map(case).collect();
                f.switch(&selector, Label(default), &cases);
                return Ok(cases.iter().map(|(_, label)| label.0).chain([default]).collect());
            }
            _ => return Err(invalid!("a block ends with Op{:?}", it.op)),
        }
        Ok(Vec::new())
    }

    fn instruction(&mut self, it: Instruction<'_>, slots: &Slots) -> Result<()> {
        use Op::*;
        let value = match it.op {
            Nop | LoopMerge | SelectionMerge | LifetimeStart | LifetimeStop | AssumeTrueKHR
            | LoopControlINTEL => return Ok(()),
            Store | CopyMemory | CopyMemorySized | AtomicStore | AtomicFlagClear
            | ControlBarrier | MemoryBarrier | GroupWaitEvents => return self.effect(it),
            RetainEvent | ReleaseEvent | SetUserEventStatus | CaptureEventProfilingInfo => {
                return self.use_event(it);
            }
            ImageWrite => return self.write_image(it),
            CommitReadPipe | CommitWritePipe | GroupCommitReadPipe | GroupCommitWritePipe => {
                return self.pipe(it, Type::Void, 0).map(drop);
            }
            AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | InBoundsPtrAccessChain
            | Bitcast
            | PtrCastToGeneric
            | GenericCastToPtr
            | ConvertPtrToU
            | ConvertUToPtr
            | CopyObject
            | CopyLogical
            | ExpectKHR => {
                let item = Item { ty: it.word(0)?, number: None, ..self.derive(it)? };
                self.items.insert(it.word(1)?, item);
                return Ok(());
            }
            Phi => {
                let ty = self.result_type(it)?;
                self.f.load(ty, &slots[&it.word(1)?], ty.align())
            }
            Undef => Value::undefined(self.result_type(it)?),
            FunctionCall => {
                if !self.context.functions.contains_key(&it.word(2)?) {
                    return Err(it.wrong());
                }
                let (name, arguments) = (self.context.symbol(it.word(2)?).0, self.values(it, 3)?);
                self.f.call(&name, self.result_type(it)?, &arguments.iter().collect::<Vec<_>>())
            }
            ExtInst => self.extended(it)?,
            _ => self.operation(it)?,
        };
        self.items.insert(it.word(1)?, Item::new(value, it.word(0)?));
        Ok(())
    }

    /// Asks each family of instructions in turn.
    fn operation(&self, it: Instruction<'_>) -> Result<Value> {
        let families = [
            Self::arithmetic,
            Self::memory,
            Self::composite,
            Self::image,
            Self::group,
            Self::enqueue,
        ];
        let result = families.into_iter().find_map(|family| family(self, it).transpose());
        result.unwrap_or_else(|| Err(it.refusal()))
    }
}
