//! Traces a value back to the input that it is loaded from.

use smallvec::SmallVec;
use spirv::StorageClass;

use super::Field;
use crate::analysis::components::origin;
use crate::ir::{Module, Op, Value};

/// How many extracts and access chains may lead to an input. Folding leaves one of each.
const MAX_LINKS: usize = 8;

/// The input variable that one component of a vector is loaded from, and which scalar of that it is.
pub fn loaded_input(module: &Module, vector: Value, index: u32) -> Option<(Value, Field)> {
    let (variable, path) = input_path(module, vector, index)?;
    let mut field = Field::of(module, variable)?;
    for index in path {
        field = field.member(module, index)?;
    }
    Some((variable, field))
}

/// The input variable that a component is loaded from, and the indices that lead to it there.
fn input_path(module: &Module, vector: Value, index: u32) -> Option<(Value, SmallVec<[u32; 4]>)> {
    let (mut value, index) = origin(module, vector, index)?;
    let mut path: SmallVec<[u32; 4]> = (module.numeric_of(value)?.lanes > 1)
        .then_some(index)
        .into_iter()
        .collect();
    for _ in 0..MAX_LINKS {
        match module.op(value) {
            Op::Variable if module.storage_class(value) == Some(StorageClass::Input) => return Some((value, path)),
            Op::Load | Op::CopyObject => {}
            Op::CompositeExtract => path.insert_many(0, module.literal_operands(value, 1)),
            op if op.is_access_chain() => {
                let indices = module
                    .operands_from(value, 1)
                    .map(|index| module.constant_int(index)?.try_into().ok());
                path.insert_many(0, indices.collect::<Option<SmallVec<[u32; 4]>>>()?);
            }
            _ => return None,
        }
        value = module.operand(value, 0);
    }
    None
}
