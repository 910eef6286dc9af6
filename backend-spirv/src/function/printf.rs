//! `printf`: a record in the printf buffer, and its format in the metadata.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rocclr_ir::{Sign, Space, Type, Value};

use super::Body;
use super::extended::FIRST;
use crate::error::{Error, Result, refused};
use crate::module::Item;
use crate::types::stored;
use crate::words::Instruction;

/// Modules that are linked share one table. Clang numbers formats from 1, so these numbers lie
/// above its, and are scattered. AMD's runtime allocates an entry for every number below them.
const FIRST_ID: u32 = 1024;
const IDS: u32 = 1 << 16;
const MAX_CALLS: usize = 1 << 15;
const MAX_TEXT: usize = 1 << 16;

/// The letter that ends each conversion of a format.
fn conversions(format: &[u8]) -> impl Iterator<Item = u8> {
    let mut bytes = format.iter().copied();
    let next = move || {
        bytes.find(|&byte| byte == b'%')?;
        bytes.find(|byte| b"%diouxXfFeEgGaAcsp".contains(byte))
    };
    std::iter::from_fn(next).filter(|&letter| letter != b'%')
}

fn literal(item: &Item) -> Result<&[u8]> {
    let text =
        item.text.as_deref().ok_or_else(|| refused!("printing a string that is not a literal"))?;
    match text.split(|&byte| byte == 0).next().unwrap_or_default() {
        text if text.len() > MAX_TEXT => Err(Error::TooLarge("a printed string", MAX_TEXT as u64)),
        text => Ok(text),
    }
}

impl Body<'_> {
    pub(super) fn printf(&self, it: Instruction<'_>) -> Result<Value> {
        let (f, format) = (&self.f, self.operand(it, FIRST)?);
        let format = literal(&format)?;
        let arguments = conversions(format).zip(it.rest(FIRST + 1));
        let arguments = arguments.map(|(letter, id)| self.recorded(letter, &self.item(*id)?));
        let arguments: Vec<Value> = arguments.collect::<Result<_>>()?;
        let sizes: Vec<u32> = arguments.iter().map(|argument| argument.ty.size() as u32).collect();
        let id = self.new_format_id(format)?;
        f.module.printf_format(id, &sizes, format);

        let size =
            Value::i32(sizes.iter().fold(4u32, |sum, size| sum.saturating_add(*size)) as i32);
        let record = f.call("__printf_alloc", Type::Pointer(Space::Global), &[&size]);
        let has_room = f.compare("ne", &record, &Value::null(Space::Global));
        f.when(&has_room, || {
            [Value::i32(id as i32)].iter().chain(&arguments).fold(record.clone(), |at, field| {
                f.store(field, &at, 4);
                f.offset(&at, &Value::i64(field.ty.size() as i64))
            })
        });
        Ok(f.select(&has_room, &Value::i32(0), &Value::i32(-1)))
    }

    /// An argument as the buffer holds it: in whole words, and a string by its bytes.
    fn recorded(&self, letter: u8, argument: &Item) -> Result<Value> {
        let (f, value) = (&self.f, &argument.value);
        if letter == b's' {
            let mut text = literal(argument)?.to_vec();
            self.context.spend(text.len())?;
            text.resize((text.len() + 1).next_multiple_of(4), 0);
            return Ok(f.module.bytes(&text));
        }
        let word = if value.ty.is_float() { Type::F32 } else { Type::I32 };
        let sign = if b"di".contains(&letter) { Sign::Signed } else { Sign::Unsigned };
        Ok(match value.ty.size() % 4 {
            0 => f.reinterpret(value, stored(value.ty)),
            _ => f.resize(value, word.times(value.ty.lanes()), sign),
        })
    }

    fn new_format_id(&self, format: &[u8]) -> Result<u32> {
        self.context.spend(format.len())?;
        let mut taken = self.context.printf_ids.borrow_mut();
        if taken.len() == MAX_CALLS {
            return Err(Error::TooLarge("the number of calls to printf", MAX_CALLS as u64));
        }
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((format, taken.len()));
        let mut place = hash as u32 % IDS;
        while !taken.insert(place) {
            place = (place + 1) % IDS;
        }
        Ok(FIRST_ID + place)
    }
}
