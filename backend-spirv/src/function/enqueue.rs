//! Kernels that enqueue kernels, and the events that order them.

use rocclr_ir::{Sign, Space, Type, Value};
use spirv::Op::*;

use super::Body;
use crate::children::Child;
use crate::error::{Result, refused};
use crate::kernel::MAX_WORK_GROUP;
use crate::words::Instruction;

const GLOBAL: Type = Type::Pointer(Space::Global);
const FLAT: Type = Type::Pointer(Space::Flat);

/// A range is its number of dimensions, then three each of offsets, global sizes and local sizes.
const RANGE_WORDS: u64 = 10;

impl Body<'_> {
    pub(super) fn enqueue(&self, it: Instruction<'_>) -> Result<Option<Value>> {
        let f = &self.f;
        let wave = i32::from(f.module.settings.wave_size);
        let most = MAX_WORK_GROUP as i32;
        Ok(Some(match it.op {
            GetDefaultQueue => f.builtin("get_default_queue", GLOBAL, &[]),
            CreateUserEvent => {
                f.reinterpret(&f.builtin("create_user_event", GLOBAL, &[]), Type::I64)
            }
            // OpenCL C spells its null event with all bits set.
            IsValidEvent => f.test("ugt", &f.with("add", &self.value(it, 2)?, 1), 1),
            BuildNDRange => self.build_range(it)?,
            EnqueueKernel => {
                let constant = |index| {
                    let number = self.context.number(it.word(index)?);
                    number
                        .ok_or_else(|| refused!("a block whose size or alignment is not constant"))
                };
                let child =
                    Child::new(it.word(8)?, constant(10)?, constant(11)?, it.rest(12).len())?;
                let start = [self.value(it, 2)?, self.value(it, 3)?, self.range(it, 4)?];
                self.launch(it, start, 5, child)?
            }
            EnqueueMarker => {
                let one_item = [1, 0, 0, 0, 1, 1, 1, 1, 1, 1].map(Value::i64);
                let start = [self.value(it, 2)?, Value::i32(0), self.array_of(&one_item)];
                self.launch(it, start, 3, Child::IDLE)?
            }
            GetKernelWorkGroupSize => Value::i32(most),
            GetKernelPreferredWorkGroupSizeMultiple => Value::i32(wave),
            GetKernelMaxNumSubgroups => Value::i32(most / wave),
            GetKernelLocalSizeForSubgroupCount => {
                let count = self.value(it, 2)?;
                let fits = f.test("ule", &count, (most / wave).into());
                f.select(&fits, &f.with("mul", &count, wave.into()), &Value::i32(0))
            }
            GetKernelNDrangeSubGroupCount | GetKernelNDrangeMaxSubGroupSize => {
                let range = self.range(it, 2)?;
                let sizes = [7, 8, 9].map(|at| f.load(Type::I32, &self.word_of(&range, at), 8));
                let items =
                    sizes.iter().fold(Value::i32(1), |all, size| f.binary("mul", &all, size));
                match it.op {
                    GetKernelNDrangeMaxSubGroupSize => {
                        f.intrinsic("umin", &[&items, &Value::i32(wave)])
                    }
                    _ => f.with("udiv", &f.with("add", &items, (wave - 1).into()), wave.into()),
                }
            }
            _ => return Ok(None),
        }))
    }

    /// An instruction on an event that has no result.
    pub(super) fn use_event(&self, it: Instruction<'_>) -> Result<()> {
        let name = match it.op {
            RetainEvent => "_Z12retain_event12ocl_clkevent",
            ReleaseEvent => "_Z13release_event12ocl_clkevent",
            SetUserEventStatus => "_Z21set_user_event_status12ocl_clkeventi",
            _ => "_Z28capture_event_profiling_info12ocl_clkeventiPU3AS1v",
        };
        let (event, others) =
            (self.f.reinterpret(&self.value(it, 0)?, GLOBAL), self.values(it, 1)?);
        self.f.call(name, Type::Void, &[&event].into_iter().chain(&others).collect::<Vec<_>>());
        Ok(())
    }

    /// `start` is the queue, the flags and the range. The operands from `events` on are the number
    /// of events to wait for, their list, and the place for the new one.
    fn launch(
        &self,
        it: Instruction<'_>,
        start: [Value; 3],
        events: usize,
        child: Child,
    ) -> Result<Value> {
        let f = &self.f;
        let block = f.allocate(f.module.array(Type::I8, child.block_size()), child.align);
        let header = [child.block_size() as i32, child.align as i32].map(Value::i32);
        f.store(&f.vector(Type::I32.times(2), &header), &block, 8);
        let mut sizes = Vec::new();
        if child.function.is_some() {
            let captures = f.offset(&block, &Value::i32(child.align as i32));
            f.copy(&captures, &self.value(it, 9)?, &Value::i64(child.size as i64));
            sizes = it.rest(12).iter().map(|&id| self.local_size(id)).collect::<Result<_>>()?;
        }
        let handle = self.context.enqueue(f.module, child);
        let [count, list, new] = [0, 1, 2].map(|index| self.value(it, events + index));
        let pointers = [list?, new?, handle, block].map(|pointer| f.reinterpret(&pointer, FLAT));
        let (count, areas) = (count?, [Value::i32(sizes.len() as i32), self.array_of(&sizes)]);
        let all: Vec<_> = start.iter().chain([&count]).chain(&pointers).chain(&areas).collect();
        Ok(f.call("__enqueue_kernel_events_varargs", Type::I32, &all))
    }

    /// `llvm-spirv` gives the address of each size, and of a range.
    fn local_size(&self, id: u32) -> Result<Value> {
        let mut size = self.item(id)?;
        if let Type::Pointer(_) = size.value.ty {
            let ty = self.context.memory_type(size.ty)?;
            size.value = self.f.load(ty, &size.value, ty.align());
        }
        Ok(self.f.resize(&size.value, Type::I64, Sign::Unsigned))
    }

    fn build_range(&self, it: Instruction<'_>) -> Result<Value> {
        let f = &self.f;
        let given = self.value(it, 2)?.ty;
        let dimensions = match given {
            Type::Aggregate { size: size @ (16 | 24), .. } => size as i64 / 8,
            Type::I64 => 1,
            _ => return Err(it.wrong()),
        };
        let range = self.array_of(&[dimensions, 0, 0, 0, 1, 1, 1, 1, 1, 1].map(Value::i64));
        for (operand, at) in [(2, 4), (3, 7), (4, 1)] {
            f.store(&self.value(it, operand)?, &self.word_of(&range, at), 8);
        }
        Ok(f.load(self.result_type(it)?, &range, 8))
    }

    /// The address of a copy of a range, with sizes chosen for a work-group that has none.
    fn range(&self, it: Instruction<'_>, index: usize) -> Result<Value> {
        let (f, given) = (&self.f, self.value(it, index)?);
        let range = f.allocate(f.module.array(Type::I64, RANGE_WORDS), 8);
        match given.ty {
            Type::Pointer(_) => f.copy(&range, &given, &Value::i64(8 * RANGE_WORDS as i64)),
            ty if ty.size() == 8 * RANGE_WORDS => f.store(&given, &range, 8),
            _ => return Err(it.wrong()),
        }
        // Sides that make 64 work-items, for one, two and three dimensions.
        let sides = Value::list(Type::I64.times(4), "<", ">", &[1, 64, 8, 4].map(Value::i64));
        let side = f.lane(&sides, &f.load(Type::I32, &range, 8));
        for axis in 0..3 {
            let [global, local] =
                [4, 7].map(|at| f.load(Type::I64, &self.word_of(&range, at + axis), 8));
            let chosen = f.intrinsic("umin", &[&global, &side]);
            f.store(
                &f.select(&f.test("eq", &local, 0), &chosen, &local),
                &self.word_of(&range, 7 + axis),
                8,
            );
        }
        Ok(range)
    }

    /// The address of a private array that holds these 64-bit values.
    fn array_of(&self, words: &[Value]) -> Value {
        let array = self.f.allocate(self.f.module.array(Type::I64, words.len() as u64), 8);
        (0..).zip(words).for_each(|(at, word)| self.f.store(word, &self.word_of(&array, at), 8));
        array
    }

    fn word_of(&self, array: &Value, index: i32) -> Value {
        self.f.offset(array, &Value::i32(8 * index))
    }
}
