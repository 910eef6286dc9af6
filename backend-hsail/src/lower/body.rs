//! The code of one kernel or function: its registers, variables and operands.

use std::collections::HashMap;

use rocclr_ir::{Function, Label, Linkage, Sign, Space, Type, Value};

use super::registers::Registers;
use super::{ModuleScope, Place, global, within_limit};
use crate::brig::{Control, Executable, Id, Instruction, Opcode, Operand, Segment, Statement};
use crate::bytes::little_endian;
use crate::error::{Result, malformed, unsupported};

pub(super) const PRIVATE: Type = Type::Pointer(Space::Private);

pub(super) struct Body<'a> {
    pub(super) f: Function<'a>,
    pub(super) scope: &'a ModuleScope<'a>,
    /// The addresses of its own arguments and variables.
    pub(super) variables: HashMap<Id, Value>,
    pub(super) kernel_arguments: Value,
    pub(super) module_privates: Value,
    pub(super) registers: Registers,
}

impl<'a> Body<'a> {
    pub(super) fn new(scope: &'a ModuleScope<'a>) -> Self {
        Self {
            f: Function::new(scope.module),
            scope,
            variables: HashMap::new(),
            kernel_arguments: Value::undefined(PRIVATE),
            module_privates: Value::undefined(PRIVATE),
            registers: Registers::default(),
        }
    }

    pub(super) fn function(mut self, function: &Executable<'_>) -> Result<()> {
        self.kernel_arguments = self.f.parameter(PRIVATE);
        self.module_privates = self.f.parameter(PRIVATE);
        for argument in &function.arguments {
            self.variables.insert(argument.id, self.f.parameter(PRIVATE));
        }
        self.code(function)?;
        // Another module's kernel would not have made room for this one's private variables.
        let shared = function.program_linkage && self.scope.privates.size == 0;
        let linkage = if shared { Linkage::Program } else { Linkage::Internal };
        self.f.finish(&function.name, linkage, Type::Void, false);
        Ok(())
    }

    pub(super) fn bytes(&self, size: u32, align: u32) -> Value {
        self.f.allocate(self.f.module.array(Type::I8, size.into()), align.max(1))
    }

    pub(super) fn code(&mut self, executable: &Executable<'_>) -> Result<()> {
        for statement in &executable.body {
            match statement {
                Statement::Label(id) => {
                    self.registers.store(&self.f);
                    self.registers.forget();
                    self.f.block(Label(*id));
                }
                Statement::Variable(variable) => {
                    let address = match variable.segment {
                        Segment::Private => {
                            self.bytes(within_limit(variable.size)?, variable.align)
                        }
                        _ => global(
                            self.f.module,
                            variable,
                            &format!("{}.{}", variable.name, variable.id),
                        )?,
                    };
                    self.variables.insert(variable.id, address);
                }
                Statement::Control(Control::Exceptions, operands) => {
                    if operands.iter().any(|mask| self.constant(mask) != Ok(0)) {
                        return Err(unsupported("enabling floating-point exceptions"));
                    }
                }
                Statement::Control(..) | Statement::Pragma(_) => {}
                Statement::Instruction(instruction) => self.instruction(instruction)?,
            }
        }
        self.f.ret(None);
        Ok(())
    }

    fn instruction(&self, it: &Instruction<'_>) -> Result<()> {
        use Opcode::*;
        let result = match it.opcode {
            Abs | Add | Borrow | Carry | Ceil | CopySign | Div | Floor | Fma | Fract | Mad
            | Max | Min | Mul | MulHi | Neg | Rem | Rint | Sqrt | Sub | Trunc | Mad24 | Mad24Hi
            | Mul24 | Mul24Hi | NCos | NExp2 | NFma | NLog2 | NRcp | NRsqrt | NSin | NSqrt => {
                self.arithmetic(it)?
            }
            Class => self
                .f
                .is_in_class(&self.source(it, 1, it.source.ir)?, &self.source(it, 2, Type::I32)?),
            Cmp => self.compare(it)?,
            Cvt => self.convert(it)?,
            Shl | Shr | And | Not | Or | PopCount | Xor | BitExtract | BitInsert | BitMask
            | BitRev | BitSelect | FirstBit | LastBit | BitAlign | ByteAlign | Mov | Cmov => {
                self.bits(it)?
            }
            Combine | Expand | Shuffle | UnpackHi | UnpackLo | Pack | Unpack | PackCvt
            | UnpackCvt | Lerp | Sad | SadHi => self.elements(it)?,
            Lda | SegmentP | FtoS | StoF | NullPtr | GroupBasePtr | KernargBasePtr | Alloca => {
                self.pointer(it)?
            }
            CurrentWorkGroupSize
            | CurrentWorkItemFlatId
            | Dim
            | GridGroups
            | GridSize
            | PacketCompletionSig
            | PacketId
            | WorkGroupId
            | WorkGroupSize
            | WorkItemAbsId
            | WorkItemFlatAbsId
            | WorkItemFlatId
            | WorkItemId
            | Clock => self.dispatch(it)?,
            ActiveLaneCount | ActiveLaneId | ActiveLaneMask | ActiveLanePermute | LaneId => {
                self.cross_lane(it)?
            }
            RdImage | LdImage => self.read_image(it)?,
            QueryImage => self.query_image(it)?,
            QuerySampler => self.query_sampler(it)?,
            StImage => return self.write_image(it),
            Ld | St => return self.load_or_store(it),
            Atomic | AtomicNoRet | Signal | SignalNoRet => return self.atomic_or_signal(it),
            AddQueueWriteIndex | CasQueueWriteIndex | LdQueueReadIndex | LdQueueWriteIndex
            | StQueueReadIndex | StQueueWriteIndex => return self.queue(it),
            MemFence | ImageFence | Barrier | WaveBarrier => return self.synchronize(it),
            Nop | Cbr | Br | Sbr | Call | SCall | Ret | DebugTrap => return self.control(it),
            ArriveFbar | InitFbar | JoinFbar | LeaveFbar | ReleaseFbar | WaitFbar | Ldf | ICall
            | ClearDetectExcept | GetDetectExcept | SetDetectExcept | CuId | MaxCuId
            | MaxWaveId | WaveId | Vendor(_) => {
                return Err(unsupported(format!("the instruction {}", it.opcode)));
            }
        };
        match it.operand(0)? {
            Operand::List(registers) => (registers.iter().zip(self.f.lanes(&result)))
                .try_for_each(|(register, element)| self.write(register, &element, it.ty.sign)),
            register => self.write(register, &result, it.ty.sign),
        }
    }

    pub(super) fn constant(&self, operand: &Operand<'_>) -> Result<u128> {
        match operand {
            Operand::Constant(bytes) => Ok(little_endian(bytes)),
            Operand::WaveSize => Ok(self.f.module.settings.wave_size.into()),
            _ => Err(malformed("an operand is not a value")),
        }
    }

    /// Reads a register's low bits, or a constant.
    pub(super) fn read(&self, operand: &Operand<'_>, ty: Type) -> Result<Value> {
        let bits = match operand {
            Operand::Register(register) => {
                let whole = self.registers.read(&self.f, *register);
                self.f.resize(&whole, ty.as_bits(), Sign::Unsigned)
            }
            constant if ty == Type::BOOL => Value::bits(ty, (self.constant(constant)? != 0).into()),
            constant => Value::bits(ty.as_bits(), self.constant(constant)? as i128),
        };
        Ok(self.f.reinterpret(&bits, ty))
    }

    /// Reads an instruction's operand.
    pub(super) fn source(&self, it: &Instruction<'_>, index: usize, ty: Type) -> Result<Value> {
        self.read(it.operand(index)?, ty)
    }

    /// Reads the elements of a vector operand.
    pub(super) fn sources(
        &self,
        it: &Instruction<'_>,
        index: usize,
        ty: Type,
    ) -> Result<Vec<Value>> {
        match it.operand(index)?.elements() {
            elements @ [_, ..] if elements.len() <= 4 => {
                elements.iter().map(|element| self.read(element, ty)).collect()
            }
            _ => Err(malformed("a vector operand has a wrong length")),
        }
    }

    /// Writes a register, extending a narrower value.
    pub(super) fn write(&self, operand: &Operand<'_>, value: &Value, sign: Sign) -> Result<()> {
        let Operand::Register(register) = operand else {
            return Err(malformed("a destination is not a register"));
        };
        let bits = self.f.reinterpret(value, value.ty.as_bits());
        self.registers.write(*register, self.f.resize(&bits, Type::int(register.bits), sign));
        Ok(())
    }

    pub(super) fn variable(&self, id: Id) -> Result<Value> {
        match (self.variables.get(&id), self.scope.variables.get(&id)) {
            (Some(address), _) | (_, Some(Place::At(address))) => Ok(address.clone()),
            (_, Some(Place::Private(offset))) => {
                Ok(self.f.offset(&self.module_privates, &Value::i32(*offset as i32)))
            }
            _ => Err(unsupported("a variable that is out of scope, or private to another module,")),
        }
    }

    /// The pointer that an instruction's address operand names.
    pub(super) fn address(&self, it: &Instruction<'_>, index: usize) -> Result<Value> {
        let Operand::Address { symbol, register, offset } = *it.operand(index)? else {
            return Err(malformed(format!("{} has no address", it.opcode)));
        };
        let pointer = Type::Pointer(it.segment.space());
        let offset = Value::bits(pointer.as_bits(), offset.into());
        let register =
            register.map(|it| self.read(&Operand::Register(it), offset.ty)).transpose()?;
        let base = match (symbol, register) {
            (Some(id), None) => self.variable(id)?,
            (Some(id), Some(register)) => self.f.offset(&self.variable(id)?, &register),
            (None, Some(register)) => self.f.reinterpret(&register, pointer),
            (None, None) => return Ok(self.f.reinterpret(&offset, pointer)),
        };
        Ok(self.f.offset(&base, &offset))
    }
}
