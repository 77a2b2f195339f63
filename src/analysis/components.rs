//! Where a component of a vector comes from.

use crate::ir::{Module, Op, Value};

/// How many instructions a component is followed through. Folding leaves far shorter chains.
const MAX_ROUTING_STEPS: usize = 16;

/// Follows a component of a scalar or short vector back through constructs, inserts, shuffles, extracts and copies.
///
/// Gives the value that holds it first, with its index there; `None` if a shuffle leaves it undefined.
pub fn origin(module: &Module, mut value: Value, mut index: u32) -> Option<(Value, u32)> {
    let width = |value| module.numeric_of(value).map_or(0, |numeric| u32::from(numeric.lanes));
    for _ in 0..MAX_ROUTING_STEPS {
        (value, index) = match module.op(value) {
            Op::CopyObject => (module.operand(value, 0), index),
            Op::CompositeExtract if width(module.operand(value, 0)) > 1 => {
                (module.operand(value, 0), module.literal_operand(value, 1))
            }
            Op::CompositeInsert if module.literal_operand(value, 2) == index => (module.operand(value, 0), 0),
            Op::CompositeInsert => (module.operand(value, 1), index),
            Op::CompositeConstruct | Op::ConstantComposite => pick(module.operands(value), index, width)?,
            Op::VectorShuffle => {
                pick(module.operands(value).take(2), module.literal_operand(value, 2 + index as usize), width)?
            }
            _ => break,
        };
    }
    Some((value, index))
}

/// The part that holds a component of their concatenation, and the index in that part.
fn pick(parts: impl Iterator<Item = Value>, mut index: u32, width: impl Fn(Value) -> u32) -> Option<(Value, u32)> {
    for part in parts.take_while(|&part| width(part) > 0) {
        let Some(rest) = index.checked_sub(width(part)) else { return Some((part, index)) };
        index = rest;
    }
    None
}
