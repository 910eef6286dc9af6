//! Which of a module's values a function body refers to.
//!
//! An operand counts back from the number of the next result, so the walk has to know exactly
//! which instructions give one. It checks its count at every direct call, and gives up on an
//! instruction that it does not know.

use super::module::{Definition, Module, Type, block, read_constants};
use rocclr_core::bitstream::Entry;

const PHI: u64 = 16;
const CALL: u64 = 34;
const CALL_HAS_FAST_MATH_FLAGS: u64 = 1 << 17;

/// Whether an instruction gives a result, and which of its operands may be values.
fn shape(code: u64, operands: &[u64]) -> Option<(bool, &[u64])> {
    Some(match code {
        // Block count, branch, switch, unreachable, locations, fence.
        1 | 11 | 12 | 15 | 33 | 35 | 36 => (false, &[]),
        // Return, store, atomic store, operand bundle.
        10 | 44 | 45 | 55 => (false, operands),
        // Stack allocation.
        19 => (true, &[]),
        // Cast, load, extract value, atomic load, unary operation, freeze.
        3 | 20 | 26 | 41 | 56 | 58 => (true, operands.get(..1)?),
        // Address computation, after its flags and type.
        43 => (true, operands.get(2..)?),
        // Binary operation, vector operations, insert value, compare, select, atomic operations.
        2 | 6 | 7 | 8 | 27 | 28 | 29 | 46 | 59 => (true, operands),
        _ => return None,
    })
}

impl<B: AsRef<[u8]>> Module<B> {
    /// Adds to `found` every global and module constant that value `id` may refer to directly.
    pub(super) fn references(&self, id: usize, found: &mut Vec<usize>) -> Option<()> {
        let outline = &self.outline;
        match outline.globals.get(id).map(|global| (&global.definition, global.type_id)) {
            None => found.extend(&outline.constants[id - outline.globals.len()]),
            Some((Definition::Elsewhere, _)) => {}
            Some((&Definition::Value(value), _)) => found.push(value),
            Some((&Definition::Body(body), type_id)) => self.walk_body(body, type_id, found)?,
        }
        Some(())
    }

    #[cfg(test)]
    pub(crate) fn functions_not_understood(&self) -> usize {
        (0..self.outline.globals.len())
            .filter(|&id| self.references(id, &mut Vec::new()).is_none())
            .count()
    }

    fn walk_body(&self, body: usize, type_id: usize, found: &mut Vec<usize>) -> Option<()> {
        let outline = &self.outline;
        let Type::Function { parameters, .. } = *outline.types.get(type_id)? else { return None };
        let mut next = outline.globals.len() + outline.constants.len() + parameters;
        let mut reader = outline.reader(self.bytes(), &outline.bodies[body]);
        loop {
            let code = match reader.next()? {
                Entry::End => return Some(()),
                Entry::Record(code) => code,
                Entry::Block(inner) if inner.id == block::CONSTANTS => {
                    let constants = read_constants(outline.reader(self.bytes(), &inner))?;
                    next += constants.len();
                    found.extend(constants.into_iter().flatten());
                    continue;
                }
                Entry::Block(_) | Entry::Abbreviation => continue,
            };
            let operands = &reader.operands[..];
            let (has_result, values) = match code {
                CALL => self.call_shape(operands, next)?,
                PHI => {
                    // The sign is in the lowest bit, and blocks alternate with values.
                    let earlier =
                        operands.iter().skip(1).step_by(2).filter(|&value| value & 1 == 0);
                    found
                        .extend(earlier.filter_map(|value| next.checked_sub(*value as usize >> 1)));
                    (true, &[][..])
                }
                _ => shape(code, operands)?,
            };
            found.extend(values.iter().filter_map(|&back| next.checked_sub(back as usize)));
            next += usize::from(has_result);
        }
    }

    fn call_shape<'a>(&self, operands: &'a [u64], next: usize) -> Option<(bool, &'a [u64])> {
        let outline = &self.outline;
        let header = if operands.get(1)? & CALL_HAS_FAST_MATH_FLAGS == 0 { 2 } else { 3 };
        let (&type_id, values) = operands.get(header..)?.split_first()?;
        let Type::Function { returns, .. } = *outline.types.get(type_id as usize)? else {
            return None;
        };
        let callee = next.checked_sub(*values.first()? as usize);
        if let Some(callee) = callee.and_then(|callee| outline.globals.get(callee))
            && callee.type_id != type_id as usize
        {
            return None;
        }
        Some((!matches!(outline.types.get(returns)?, Type::Void), values))
    }
}
