//! A `printf` format, parsed once for all the calls that use it.

use std::ops::Range;

use super::field::{FLAGS, Field, LEFT_ALIGNED, append};

/// The widest field or precision accepted, so that a kernel cannot make the host allocate at will.
const MAX_FIELD: usize = 1 << 16;

/// A `printf` call that cannot be rendered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PrintfError {
    /// The format has a conversion that neither OpenCL C nor HIP defines.
    #[error("printf: {0:?} is not a valid conversion")]
    Conversion(String),
    /// The format asks for more, or other, arguments than the kernel passed.
    #[error("printf: no suitable argument was passed for {0:?}")]
    Argument(String),
    /// A record names a format that the program does not have.
    #[error("printf: the buffer holds a record for format {0}, which the program does not have")]
    UnknownFormat(u64),
    /// A record stops before its last argument.
    #[error("printf: the buffer ends inside a record")]
    Truncated,
}

/// The arguments of one call, in order.
pub(super) trait Arguments<'a> {
    /// The bytes of the next number or vector.
    fn number(&mut self) -> Option<&'a [u8]>;
    /// The bytes of the next string, with any padding after it.
    fn string(&mut self) -> Option<&'a [u8]>;
}

#[derive(Clone, Debug)]
pub(super) struct Format {
    text: Vec<u8>,
    /// Where each conversion is spelt. One that is not valid fails only a call that reaches it.
    conversions: Vec<(Range<usize>, Option<Conversion>)>,
}

impl Format {
    pub(super) fn new(text: &[u8]) -> Self {
        let (mut conversions, mut end) = (Vec::new(), 0);
        while let Some(start) = memchr::memchr(b'%', &text[end..]).map(|at| end + at) {
            let modifiers = text[start + 1..].iter().take_while(|b| {
                is_flag(b) || is_length(b) || matches!(b, b'.' | b'*' | b'0'..=b'9' | b'v')
            });
            end = (start + modifiers.count() + 2).min(text.len());
            conversions.push((start..end, Conversion::parse(&text[start + 1..end])));
        }
        Self { text: text.into(), conversions }
    }

    /// Appends the text of one call to `out`, or nothing if it fails.
    pub(super) fn render<'a>(
        &self,
        arguments: &mut impl Arguments<'a>,
        out: &mut Vec<u8>,
    ) -> Result<(), PrintfError> {
        let (before, mut copied) = (out.len(), 0);
        for (place, conversion) in &self.conversions {
            append(&self.text[copied..place.start], out);
            copied = place.end;
            let error = match conversion.as_ref().and_then(|it| it.field(arguments)) {
                Some(field) if field.render(arguments, out).is_some() => continue,
                Some(_) => PrintfError::Argument,
                None => PrintfError::Conversion,
            };
            out.truncate(before);
            return Err(error(String::from_utf8_lossy(&self.text[place.clone()]).into()));
        }
        append(&self.text[copied..], out);
        Ok(())
    }
}

/// The part of `bytes` before the first zero.
pub(super) fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

fn is_flag(byte: &u8) -> bool {
    FLAGS.contains(byte)
}

fn is_length(byte: &u8) -> bool {
    matches!(byte, b'h' | b'l' | b'z' | b'j' | b't')
}

#[derive(Clone, Debug)]
struct Conversion {
    field: Field,
    /// Whether the width and the precision are each a `*`, which takes an argument.
    starred: [bool; 2],
}

impl Conversion {
    /// Reads what follows the `%`.
    fn parse(mut text: &[u8]) -> Option<Self> {
        let given = take(&mut text, is_flag);
        let flags =
            (0..).zip(FLAGS).map(|(bit, flag)| u8::from(given.contains(&flag)) << bit).sum();
        let amount = |text: &mut &[u8]| match skip(text, b'*') {
            true => Some((0, true)),
            false => Some((decimal(text)? as usize, false)),
        };
        let (width, width_is_starred) = amount(&mut text)?;
        let precision = if skip(&mut text, b'.') { Some(amount(&mut text)?) } else { None };
        let starred = [width_is_starred, precision.is_some_and(|(_, is_starred)| is_starred)];
        let precision = precision.map(|(digits, _)| digits);
        let mut lanes = 1;
        if skip(&mut text, b'v') {
            lanes = decimal(&mut text).filter(|n| [2, 3, 4, 8, 16].contains(n))? as usize;
        }
        let length = match take(&mut text, is_length) {
            b"hh" => 1,
            b"h" => 2,
            b"hl" => 4,
            b"" if lanes == 1 => 4,
            b"" | b"l" | b"ll" | b"z" | b"j" | b"t" => 8,
            _ => return None,
        };
        let &[letter] = text else { return None };
        let known = match letter {
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'a' | b'A' | b'e'..=b'g' | b'E'..=b'G' => {
                true
            }
            _ => lanes == 1 && b"csp%".contains(&letter),
        };
        let field = Field { flags, width, precision, lanes, length, letter };
        known.then_some(Self { field, starred })
    }

    fn field<'a>(&self, arguments: &mut impl Arguments<'a>) -> Option<Field> {
        let mut field = self.field;
        let mut amount = || arguments.number()?.first_chunk().copied().map(i32::from_le_bytes);
        if self.starred[0] {
            let width = amount()?;
            field.flags |= if width < 0 { LEFT_ALIGNED } else { 0 };
            field.width = width.unsigned_abs() as usize;
        }
        if self.starred[1] {
            field.precision = amount()?.try_into().ok();
        }
        (field.width.max(field.precision.unwrap_or(0)) <= MAX_FIELD).then_some(field)
    }
}

fn skip(text: &mut &[u8], byte: u8) -> bool {
    text.strip_prefix(&[byte]).map(|rest| *text = rest).is_some()
}

fn take<'t>(text: &mut &'t [u8], wanted: impl Fn(&u8) -> bool) -> &'t [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|byte| wanted(byte)).count());
    *text = rest;
    taken
}

fn decimal(text: &mut &[u8]) -> Option<i32> {
    take(text, u8::is_ascii_digit)
        .iter()
        .try_fold(0i32, |sum, digit| sum.checked_mul(10)?.checked_add(i32::from(digit - b'0')))
}
