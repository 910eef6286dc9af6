//! Entry points. Each becomes a kernel that calls the entry point's function.

use rocclr_ir::{
    Function, Kernel, Module, Parameter, ParameterKind, Qualifiers, Sign, Space, Type, Value,
};
use spirv::{Decoration, ExecutionMode, FunctionParameterAttribute as Attribute, Op};

use crate::error::{Error, Result, invalid, refused};
use crate::module::Context;
use crate::types::Shape;
use crate::words::{Id, Instruction};

/// What AMD's OpenCL compiler allows a kernel that requires no size.
pub(crate) const MAX_WORK_GROUP: u32 = 256;
const MAX_PARAMETERS: usize = 4096;

impl<'a> Context<'a> {
    pub(crate) fn define_kernel(&self, module: &Module, id: Id, name: &str) -> Result<()> {
        let code =
            self.functions.get(&id).ok_or_else(|| invalid!("its function is not defined"))?;
        let own = parameters(code);
        if own.len() > MAX_PARAMETERS {
            return Err(Error::TooLarge("the number of parameters", MAX_PARAMETERS as u64));
        }
        let described = self.wrapped(code).unwrap_or_else(|| own.clone());
        let listed =
            |key| self.source_types.get(&format!("{key}.{name}")).map_or("", String::as_str);
        let (mut types, mut qualifiers) =
            (listed("kernel_arg_type").split(','), listed("kernel_arg_type_qual").split(','));
        let parameter = |it: &Instruction<'_>| {
            self.parameter(
                it.word(0)?,
                it.word(1)?,
                types.next().unwrap_or(""),
                qualifiers.next().unwrap_or(""),
            )
        };
        let mut kernel = Kernel {
            name: name.into(),
            parameters: described.iter().map(parameter).collect::<Result<_>>()?,
            max_work_group_size: MAX_WORK_GROUP,
            ..Kernel::default()
        };
        self.apply_modes(module, id, &mut kernel)?;

        let f = Function::new(module);
        let mut arguments = Vec::new();
        for ((value, parameter), it) in
            f.kernel_parameters(&kernel).into_iter().zip(&kernel.parameters).zip(&own)
        {
            arguments.push(match (parameter.kind, self.ty(it.word(0)?)?) {
                (ParameterKind::Bytes { size, align }, Type::Pointer(_)) => {
                    let copy = f.allocate(module.array(Type::I8, size), align);
                    f.copy(&copy, &value, &Value::i64(size as i64));
                    copy
                }
                (ParameterKind::Bytes { align, .. }, ty) => f.load(ty, &value, align),
                _ => value,
            });
        }
        f.call(&self.symbol(id).0, Type::Void, &arguments.iter().collect::<Vec<_>>());
        f.ret(None);
        f.finish_kernel(&kernel);
        Ok(())
    }

    /// Whether a function's first parameter is a generic pointer.
    pub(crate) fn takes_block(&self, id: Id) -> bool {
        let first = self.functions.get(&id).and_then(|code| parameters(code).first()?.word(0).ok());
        first.is_some_and(|ty| matches!(self.ty(ty), Ok(Type::Pointer(Space::Flat))))
    }

    /// Some versions of `llvm-spirv` make an entry point that only passes its parameters on, and
    /// leave their names and qualifiers with the function that it calls.
    fn wrapped(&self, code: &[Instruction<'a>]) -> Option<Vec<Instruction<'a>>> {
        let own = parameters(code);
        let [_, call, _] = code.get(1 + own.len()..)? else { return None };
        let passes_all = call.op == Op::FunctionCall
            && own.iter().map(|it| it.word(1).ok()).eq(call.rest(3).iter().map(|id| Some(*id)));
        let inner = parameters(self.functions.get(&call.word(2).ok()?)?);
        let named = own.iter().any(|it| it.word(1).is_ok_and(|id| self.names.contains_key(&id)));
        (passes_all && !named && inner.len() == own.len()).then_some(inner)
    }

    fn parameter(
        &self,
        type_id: Id,
        id: Id,
        source_type: &str,
        qualifiers: &str,
    ) -> Result<Parameter> {
        let info = self.info(type_id)?;
        let bytes = |ty: Type| ParameterKind::Bytes {
            size: ty.size(),
            align: self.alignment(id, ty.align()),
        };
        let mut named = type_id;
        let kind = match (info.shape, info.ir) {
            (Shape::Image(geometry, access), _) => ParameterKind::Image(geometry, access),
            (Shape::Sampler, _) => ParameterKind::Sampler,
            (Shape::Queue, _) => ParameterKind::Queue,
            (Shape::Pipe(access), _) => ParameterKind::Pipe(access),
            (Shape::Pointer(pointee), Type::Pointer(Space::Private)) => {
                named = pointee;
                bytes(self.memory_type(type_id)?)
            }
            (Shape::Pointer(_), Type::Pointer(space)) => ParameterKind::Pointer {
                space,
                align: self.alignment(id, self.memory_type(type_id)?.align()),
                qualifiers: Qualifiers {
                    constant: qualifiers.contains("const")
                        || self.has_attribute(id, Attribute::NoWrite),
                    restrict: self.has_attribute(id, Attribute::NoAlias),
                    volatile: self.has(id, Decoration::Volatile),
                },
            },
            (_, ty @ Type::Number { bits: 8.., .. }) => ParameterKind::Number(ty),
            (_, ty @ Type::Aggregate { .. }) => bytes(ty),
            _ => return Err(refused!("a kernel parameter of type %{type_id}")),
        };
        let sign =
            if self.has_attribute(id, Attribute::Zext) { Sign::Unsigned } else { Sign::Signed };
        Ok(Parameter {
            name: self.names.get(&id).cloned().unwrap_or_default(),
            type_name: if source_type.is_empty() {
                self.type_name(named, sign)?
            } else {
                source_type.into()
            },
            kind,
        })
    }

    /// The nearest name in OpenCL C. SPIR-V does not say whether an integer is signed.
    fn type_name(&self, id: Id, sign: Sign) -> Result<String> {
        let (pointee, star) = self.pointee(id).map_or((id, ""), |pointee| (pointee, "*"));
        let info = self.info(pointee)?;
        let name = match (info.shape, info.ir) {
            (Shape::Image(geometry, _), _) => geometry.type_name().into(),
            (Shape::Sampler, _) => "sampler_t".into(),
            (Shape::Queue, _) => "queue_t".into(),
            (Shape::Structure { .. }, _) => {
                self.names.get(&pointee).map_or("struct".into(), |it| it.replacen('.', " ", 1))
            }
            (_, ty @ Type::Number { .. }) => ty.opencl_name(sign),
            _ => "void".into(),
        };
        Ok(name + star)
    }

    fn apply_modes(&self, module: &Module, id: Id, kernel: &mut Kernel) -> Result<()> {
        for &it in self.execution_modes.get(&id).into_iter().flatten() {
            let extent = |index| match it.op {
                Op::ExecutionMode => it.word(index),
                _ => self.number(it.word(index)?).map(|it| it as u32).ok_or_else(|| it.wrong()),
            };
            let size = || Ok::<_, Error>(Some([extent(2)?, extent(3)?, extent(4)?]));
            match ExecutionMode::from_u32(it.word(1)?) {
                Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) => {
                    kernel.required_size = size()?
                }
                Some(ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId) => {
                    kernel.size_hint = size()?
                }
                Some(ExecutionMode::VecTypeHint) => {
                    let element = ["char", "short", "int", "long", "half", "float", "double"];
                    let (element, lanes) =
                        (element.get(it.word(2)? as usize & 0xffff), it.word(2)? >> 16);
                    let lanes = if lanes > 1 { lanes.to_string() } else { String::new() };
                    kernel.vector_hint =
                        element.and_then(|it| Type::from_opencl_name(&format!("{it}{lanes}")));
                }
                Some(ExecutionMode::SubgroupSize) => match (it.word(2)?, module.settings.wave_size)
                {
                    (wanted, lanes) if wanted == u32::from(lanes) => {}
                    (wanted, lanes) => {
                        return Err(refused!("a sub-group size of {wanted} in waves of {lanes}"));
                    }
                },
                // These allow or forbid nothing that this translator does.
                Some(ExecutionMode::ContractionOff | ExecutionMode::DenormPreserve)
                | Some(ExecutionMode::SignedZeroInfNanPreserve | ExecutionMode::RoundingModeRTE) => {
                }
                Some(other) => return Err(refused!("the execution mode {other:?}")),
                None => return Err(it.wrong()),
            }
        }
        Ok(())
    }
}

fn parameters<'a>(code: &[Instruction<'a>]) -> Vec<Instruction<'a>> {
    let head = code.iter().take_while(|it| it.op != Op::Label);
    head.filter(|it| it.op == Op::FunctionParameter).copied().collect()
}
