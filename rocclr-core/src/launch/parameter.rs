//! Checks an explicit argument against its parameter, and writes it.

use rocclr_elfio::{Argument as Declared, ArgumentKind};

use super::{Argument, Environment, ObjectKind, Refusal};

/// The place of an explicit argument, and what may go there.
#[derive(Clone, Debug)]
pub(super) struct Parameter {
    offset: usize,
    size: usize,
    takes: Takes,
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
        let (offset, size) = (declared.offset as usize, declared.size as usize);
        let local_mask = u64::from(declared.pointee_align.unwrap_or(1).max(1) - 1);
        Some(Self { offset, size, takes, local_mask, label })
    }

    /// Reduces an argument to what goes into the kernarg segment, or `None` if it does not suit.
    /// A `__local` argument takes its area from the end of the `lds` bytes used so far.
    #[inline(always)]
    fn encode<'a>(
        &self,
        argument: &Argument<'a>,
        environment: &Environment,
        lds: &mut u64,
    ) -> Option<Encoded<'a>> {
        let value = |bytes: &'a [u8], takes| {
            let suits = self.takes == takes || self.takes == Takes::AnyValue;
            (suits && bytes.len() == self.size).then_some(Encoded::Bytes(bytes))
        };
        match *argument {
            Argument::Object(object) => (self.takes == Takes::Object(object.kind)
                && (object.owner == environment.owner
                    || object.owner == 0
                    || environment.owner == 0))
                .then_some(Encoded::Address(object.address)),
            Argument::Integer(bytes) => value(bytes, Takes::Integer),
            Argument::Float(bytes) => value(bytes, Takes::Float),
            Argument::Bytes(bytes) => value(bytes, Takes::Integer).or(value(bytes, Takes::Float)),
            Argument::Local(size @ 1..) if self.takes == Takes::Local => {
                let start = lds.saturating_add(self.local_mask) & !self.local_mask;
                *lds = start.saturating_add(size as u64);
                Some(Encoded::Address(start))
            }
            Argument::Local(_) => None,
            Argument::DeviceQueue => (self.takes == Takes::DeviceQueue)
                .then_some(Encoded::Address(environment.default_queue)),
        }
    }

    pub(super) fn check(&self, index: usize, argument: &Argument<'_>) -> Result<(), Refusal> {
        let encoded = self.encode(argument, &Environment::default(), &mut 0);
        encoded.map(drop).ok_or_else(|| self.explain(index, argument))
    }

    /// Writes an argument if it suits, and says whether it did.
    #[inline(always)]
    pub(super) fn write(
        &self,
        argument: &Argument<'_>,
        environment: &Environment,
        lds: &mut u64,
        kernarg: &mut [u8],
    ) -> bool {
        let place = &mut kernarg[self.offset..][..self.size];
        // The two usual sizes are spelled out to spare a call to `memcpy`.
        match (self.encode(argument, environment, lds), place.len()) {
            (None, _) => return false,
            (Some(Encoded::Address(address)), 8) => place.copy_from_slice(&address.to_le_bytes()),
            (Some(Encoded::Address(address)), _) => {
                place.iter_mut().zip(address.to_le_bytes()).for_each(|(to, byte)| *to = byte);
            }
            (Some(Encoded::Bytes(&[a, b, c, d])), 4) => {
                [place[0], place[1], place[2], place[3]] = [a, b, c, d]
            }
            (Some(Encoded::Bytes(bytes)), _) => place.copy_from_slice(bytes),
        }
        true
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

enum Encoded<'a> {
    Bytes(&'a [u8]),
    Address(u64),
}
