//! Sets the value of a specialization constant.

use spirv::{Decoration, Op};

use crate::words::{self, HEADER_WORDS, Instruction};

/// Why a specialization constant could not be set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpecializeError {
    /// The bytes are not a SPIR-V module.
    #[error("{0}")]
    Invalid(String),
    /// No constant has this ID.
    #[error("the module has no specialization constant {0}")]
    UnknownId(u32),
    /// The value is not as large as the constant.
    #[error("the constant takes {wanted} bytes, not {given}")]
    WrongSize {
        /// The size of its type: 1 for a Boolean.
        wanted: usize,
        /// The size of the value.
        given: usize,
    },
}

/// Gives a module in which the constant whose `SpecId` is `id` has this little-endian value.
pub fn specialize(module: &[u8], id: u32, value: &[u8]) -> Result<Vec<u8>, SpecializeError> {
    let invalid = |error: crate::error::Error| SpecializeError::Invalid(error.to_string());
    let original = words::from_bytes(module).map_err(invalid)?;
    let all = words::instructions(&original).map_err(invalid)?;
    let target = all.iter().find_map(|it| match (it.op, it.operands) {
        (Op::Decorate, &[target, kind, number])
            if kind == Decoration::SpecId as u32 && number == id =>
        {
            Some(target)
        }
        _ => None,
    });
    let is_target = |it: &Instruction<'_>| {
        matches!(it.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
            && it.word(1).ok() == target
    };
    let index = target.and(all.iter().position(is_target)).ok_or(SpecializeError::UnknownId(id))?;
    let constant = all[index];
    let is_its_type =
        |it: &&Instruction<'_>| it.op.is_type() && it.operands.first() == constant.operands.first();
    let bits = all.iter().find(is_its_type).and_then(|it| it.word(1).ok()).unwrap_or(8);
    let wanted = bits as usize / 8;
    if value.len() != wanted {
        return Err(SpecializeError::WrongSize { wanted, given: value.len() });
    }

    let start = HEADER_WORDS + all[..index].iter().map(|it| 1 + it.operands.len()).sum::<usize>();
    let mut bytes: Vec<u8> = original.iter().flat_map(|word| word.to_le_bytes()).collect();
    let instruction = &mut bytes[4 * start..][..4 + 4 * constant.operands.len()];
    if constant.op == Op::SpecConstant {
        let padded = value.iter().copied().chain(std::iter::repeat(0));
        instruction[12..].iter_mut().zip(padded).for_each(|(old, new)| *old = new);
    } else {
        let set = value.iter().any(|&byte| byte != 0);
        instruction[0] = if set { Op::SpecConstantTrue } else { Op::SpecConstantFalse } as u8;
    }
    Ok(bytes)
}
