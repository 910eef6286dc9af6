//! Checks an explicit argument against its parameter, and writes it.

use rocclr_elfio::{Argument as Declared, ArgumentKind};

use super::{Argument, Environment, ObjectKind, Refusal, ValueKind};

/// The place of an explicit argument, and what may go there.
#[derive(Clone, Debug)]
pub(super) struct Parameter {
    offset: u32,
    size: usize,
    takes: Takes,
    /// The size that each [`ValueKind`] must have, so that one comparison checks kind and size.
    value_sizes: [usize; 3],
    /// The [`ObjectKind`] that it takes as a whole 64-bit address, or a number that is none.
    wide_object: u64,
    /// For a `__local` pointer, the alignment of its area, less one.
    local_mask: u64,
    /// How messages name it.
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Takes {
    Value(ValueKind),
    Local,
    Object(ObjectKind),
    DeviceQueue,
}

impl Parameter {
    /// `None` for a hidden argument.
    pub(super) fn new(declared: &Declared<'_>) -> Option<Self> {
        let takes = match declared.kind {
            ArgumentKind::Hidden(_) => return None,
            ArgumentKind::ByValue => match declared.type_name.trim_end_matches(char::is_numeric) {
                "half" | "float" | "double" => Takes::Value(ValueKind::Float),
                "char" | "uchar" | "short" | "ushort" | "int" | "uint" | "long" | "ulong" => {
                    Takes::Value(ValueKind::Integer)
                }
                _ => Takes::Value(ValueKind::Any),
            },
            ArgumentKind::DynamicSharedPointer => Takes::Local,
            ArgumentKind::GlobalBuffer => Takes::Object(ObjectKind::Buffer),
            ArgumentKind::Image => Takes::Object(ObjectKind::Image),
            ArgumentKind::Sampler => Takes::Object(ObjectKind::Sampler),
            ArgumentKind::Pipe => Takes::Object(ObjectKind::Pipe),
            ArgumentKind::Queue => Takes::DeviceQueue,
        };
        let spelling = format!("{} {}", declared.type_name, declared.name);
        let label = match spelling.trim() {
            "" => declared.kind.name().into(),
            spelling => rocclr_elfio::printable(spelling).to_string(),
        };
        let (offset, size) = (declared.offset, declared.size as usize);
        let size_for = |given| match takes {
            Takes::Value(kind) if kind == given || [kind, given].contains(&ValueKind::Any) => size,
            // No slice is this long.
            _ => usize::MAX,
        };
        Some(Self {
            offset,
            size,
            takes,
            value_sizes: [ValueKind::Any, ValueKind::Integer, ValueKind::Float].map(size_for),
            wide_object: match takes {
                Takes::Object(kind) if size >= 8 => kind as u64,
                _ => u64::MAX,
            },
            local_mask: u64::from(declared.pointee_align.unwrap_or(1).max(1) - 1),
            label,
        })
    }

    /// The bytes of a value that suits.
    #[inline(always)]
    fn value<'a>(&self, argument: &Argument<'a>) -> Option<&'a [u8]> {
        let Argument::Value(kind, bytes) = *argument else { return None };
        (bytes.len() == self.value_sizes[kind as usize]).then_some(bytes)
    }

    /// The address that stands for any other argument that suits. A `__local` argument takes its
    /// area from the end of the `lds` bytes used so far.
    fn address(
        &self,
        argument: &Argument<'_>,
        environment: &Environment,
        lds: &mut u64,
    ) -> Option<u64> {
        match (self.takes, *argument) {
            (Takes::Object(kind), Argument::Object(object)) if kind == object.kind() => {
                let owners = [object.owner(), environment.owner];
                (owners[0] == owners[1] || owners.contains(&0)).then_some(object.address)
            }
            (Takes::Local, Argument::Local(size @ 1..)) => {
                let start = lds.saturating_add(self.local_mask) & !self.local_mask;
                *lds = start.saturating_add(size as u64);
                Some(start)
            }
            (Takes::DeviceQueue, Argument::DeviceQueue) => Some(environment.default_queue),
            _ => None,
        }
    }

    pub(super) fn check(&self, index: usize, argument: &Argument<'_>) -> Result<(), Refusal> {
        let suits = self.value(argument).is_some()
            || self.address(argument, &Environment::default(), &mut 0).is_some();
        if suits { Ok(()) } else { Err(self.explain(index, argument)) }
    }

    /// Writes each argument, or gives the index of the first that does not suit.
    #[inline(always)]
    pub(super) fn write_all(
        parameters: &[Self],
        arguments: &[Argument<'_>],
        environment: &Environment,
        lds: &mut u64,
        kernarg: &mut [u8],
    ) -> Result<(), usize> {
        let mut pairs = parameters.iter().zip(arguments);
        if pairs.all(|(p, argument)| p.write_usual(argument, environment.owner, kernarg).is_some())
        {
            return Ok(());
        }
        Self::write_any(parameters, arguments, environment, lds, kernarg)
    }

    /// A short cut, free of calls, for the GPU's own objects and for values of four or eight bytes.
    #[inline(always)]
    fn write_usual(&self, argument: &Argument<'_>, owner: u64, kernarg: &mut [u8]) -> Option<()> {
        let at = self.offset as usize;
        if let Argument::Object(object) = argument {
            (object.stamp ^ self.wide_object == owner << 2).then_some(())?;
            return put::<8>(kernarg, at, &object.address.to_le_bytes());
        }
        let bytes = self.value(argument)?;
        if bytes.len() == 4 { put::<4>(kernarg, at, bytes) } else { put::<8>(kernarg, at, bytes) }
    }

    #[cold]
    #[inline(never)]
    fn write_any(
        parameters: &[Self],
        arguments: &[Argument<'_>],
        environment: &Environment,
        lds: &mut u64,
        kernarg: &mut [u8],
    ) -> Result<(), usize> {
        for (index, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
            let address;
            let bytes = match parameter.value(argument) {
                Some(bytes) => bytes,
                None => {
                    address =
                        parameter.address(argument, environment, lds).ok_or(index)?.to_le_bytes();
                    &address[..parameter.size.min(8)]
                }
            };
            kernarg[parameter.offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(())
    }

    /// Says why an argument does not suit.
    #[cold]
    pub(super) fn explain(&self, index: usize, argument: &Argument<'_>) -> Refusal {
        use Argument::*;
        let parameter = self.label.clone();
        let expected = match (self.takes, *argument) {
            (Takes::Value(_), Value(_, bytes)) if bytes.len() != self.size => {
                let (expected, given) = (self.size, bytes.len());
                return Refusal::ArgumentSize { index, parameter, expected, given };
            }
            (Takes::Local, Local(_)) => return Refusal::EmptyLocal { index, parameter },
            (Takes::Object(kind), Object(object)) if kind == object.kind() => {
                return Refusal::ForeignObject { index, parameter };
            }
            (Takes::Value(ValueKind::Any), _) => format!("a value of {} bytes", self.size),
            (Takes::Value(kind), _) => kind.to_string(),
            (Takes::Local, _) => Local(0).to_string(),
            (Takes::Object(kind), _) => kind.to_string(),
            (Takes::DeviceQueue, _) => DeviceQueue.to_string(),
        };
        Refusal::ArgumentKind { index, parameter, expected, given: argument.to_string() }
    }
}

/// Copies exactly `N` bytes, which takes one store.
#[inline(always)]
fn put<const N: usize>(kernarg: &mut [u8], at: usize, bytes: &[u8]) -> Option<()> {
    *kernarg.get_mut(at..at + N)?.as_mut_array::<N>()? = *bytes.as_array()?;
    Some(())
}
