//! Checks an explicit argument against its parameter, and writes it.

use std::hint::cold_path;

use rocclr_elfio::{Argument as Declared, ArgumentKind};

use super::{Argument, Environment, ObjectKind, Refusal};

/// The place of an explicit argument, and what may go there.
#[derive(Clone, Debug)]
pub(super) struct Parameter {
    offset: u32,
    size: usize,
    takes: Takes,
    /// The size that each sort of value must have, so that one comparison checks sort and size.
    bytes_size: usize,
    integer_size: usize,
    float_size: usize,
    /// For a `__local` pointer, the alignment of its area, less one.
    local_mask: u64,
    /// How messages name it.
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Takes {
    AnyValue,
    Integer,
    Float,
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
                "half" | "float" | "double" => Takes::Float,
                "char" | "uchar" | "short" | "ushort" | "int" | "uint" | "long" | "ulong" => {
                    Takes::Integer
                }
                _ => Takes::AnyValue,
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
        // No slice has the length `usize::MAX`.
        let size_for = |sorts: &[Takes]| if sorts.contains(&takes) { size } else { usize::MAX };
        Some(Self {
            offset,
            size,
            takes,
            bytes_size: size_for(&[Takes::AnyValue, Takes::Integer, Takes::Float]),
            integer_size: size_for(&[Takes::AnyValue, Takes::Integer]),
            float_size: size_for(&[Takes::AnyValue, Takes::Float]),
            local_mask: u64::from(declared.pointee_align.unwrap_or(1).max(1) - 1),
            label,
        })
    }

    /// Hands `put` the bytes that stand for an argument if it suits, and says whether it did.
    /// A `__local` argument takes its area from the end of the `lds` bytes used so far.
    #[inline(always)]
    fn encode(
        &self,
        argument: &Argument<'_>,
        environment: &Environment,
        lds: &mut u64,
        mut put: impl FnMut(&[u8]),
    ) -> bool {
        let address = match *argument {
            Argument::Object(object) if self.takes == Takes::Object(object.kind) => {
                if object.owner != environment.owner {
                    cold_path();
                    if object.owner != 0 && environment.owner != 0 {
                        return false;
                    }
                }
                object.address
            }
            Argument::Integer(bytes) if bytes.len() == self.integer_size => {
                put(bytes);
                return true;
            }
            Argument::Float(bytes) if bytes.len() == self.float_size => {
                put(bytes);
                return true;
            }
            Argument::Bytes(bytes) if bytes.len() == self.bytes_size => {
                put(bytes);
                return true;
            }
            Argument::Local(size @ 1..) if self.takes == Takes::Local => {
                let start = lds.saturating_add(self.local_mask) & !self.local_mask;
                *lds = start.saturating_add(size as u64);
                start
            }
            Argument::DeviceQueue if self.takes == Takes::DeviceQueue => environment.default_queue,
            _ => return false,
        };
        match self.size {
            8.. => put(&address.to_le_bytes()),
            size => put(&address.to_le_bytes()[..size]),
        }
        true
    }

    pub(super) fn check(&self, index: usize, argument: &Argument<'_>) -> Result<(), Refusal> {
        let suits = self.encode(argument, &Environment::default(), &mut 0, |_| {});
        if suits { Ok(()) } else { Err(self.explain(index, argument)) }
    }

    /// Writes each argument, or gives the index of the first that does not suit.
    #[inline(never)]
    pub(super) fn write_all(
        parameters: &[Self],
        arguments: &[Argument<'_>],
        environment: &Environment,
        lds: &mut u64,
        kernarg: &mut [u8],
    ) -> Result<(), usize> {
        for (parameter, argument) in parameters.iter().zip(arguments) {
            let at = parameter.offset as usize;
            // The two usual sizes are spelled out to spare a call to `memcpy`.
            let suits = parameter.encode(
                argument,
                environment,
                lds,
                #[inline(always)]
                |bytes| match bytes.len() {
                    4 => kernarg[at..at + 4].copy_from_slice(bytes),
                    8 => kernarg[at..at + 8].copy_from_slice(bytes),
                    _ => put_any(kernarg, at, bytes),
                },
            );
            if !suits {
                return Err(parameters.element_offset(parameter).unwrap_or_default());
            }
        }
        Ok(())
    }

    /// Says why an argument does not suit.
    #[cold]
    pub(super) fn explain(&self, index: usize, argument: &Argument<'_>) -> Refusal {
        use {Argument::*, Takes::AnyValue};
        let parameter = self.label.clone();
        let expected = match (self.takes, *argument) {
            (
                AnyValue | Takes::Integer | Takes::Float,
                Bytes(bytes) | Integer(bytes) | Float(bytes),
            ) if bytes.len() != self.size => {
                let (expected, given) = (self.size, bytes.len());
                return Refusal::ArgumentSize { index, parameter, expected, given };
            }
            (Takes::Local, Local(_)) => return Refusal::EmptyLocal { index, parameter },
            (Takes::Object(kind), Object(object)) if kind == object.kind => {
                return Refusal::ForeignObject { index, parameter };
            }
            (AnyValue, _) => format!("a value of {} bytes", self.size),
            (Takes::Integer, _) => "an integer".into(),
            (Takes::Float, _) => "a floating-point value".into(),
            (Takes::Local, _) => Local(0).to_string(),
            (Takes::Object(kind), _) => kind.to_string(),
            (Takes::DeviceQueue, _) => DeviceQueue.to_string(),
        };
        Refusal::ArgumentKind { index, parameter, expected, given: argument.to_string() }
    }
}

#[cold]
#[inline(never)]
fn put_any(kernarg: &mut [u8], at: usize, bytes: &[u8]) {
    kernarg[at..][..bytes.len()].copy_from_slice(bytes);
}
