//! Rewrites of extracts, and of the instructions that build structs, arrays and matrices.

use smallvec::SmallVec;

use super::{Folded, rewrite};
use crate::analysis::components::{Route, route};
use crate::ir::{Module, Op, Operands, Shape, Signature, Traits, Value};

/// How many definitions an extract looks through. Without a cap, long chains of inserts would take quadratic time.
const MAX_STEPS: usize = 24;

/// Indices into a composite, the outermost last.
type Path = SmallVec<[u32; 4]>;

#[inline(always)]
pub(super) fn extract(module: &mut Module, inst: Value) -> Option<Folded> {
    let source = module.op(module.operand(inst, 0));
    let is_computed = source.signature() != Signature::Other || matches!(source, Op::Load | Op::Phi);
    if is_computed { None } else { trace_member(module, inst) }
}

fn trace_member(module: &mut Module, inst: Value) -> Option<Folded> {
    let extract = module.as_extract(inst)?;
    let (start, mut path) = (extract.composite(), Path::new());
    for index in extract.indices().rev() {
        path.push(index);
    }
    let (mut composite, ty) = (start, module.ty(inst));
    for _ in 0..MAX_STEPS {
        match module.op(composite) {
            _ if path.is_empty() => break,
            Op::Undef => return Some(Folded::Into(module.undef(ty))),
            Op::ConstantNull if !module.is_storage_only(ty) => return Some(Folded::Into(module.null(ty))),
            // Past a logical copy, only scalars, vectors and matrices keep their type.
            Op::CopyLogical if !module.is_aggregate(ty) => {
                composite = module.operand(composite, 0);
            }
            _ => match step(module, composite, &mut path) {
                Some(inner) => composite = inner,
                None => break,
            },
        }
    }
    if path.is_empty() {
        return Some(Folded::Into(composite));
    }
    if composite == start {
        return None;
    }
    let operands: Operands = [composite]
        .into_iter()
        .chain(path.iter().rev().map(|&i| module.literal(i)))
        .collect();
    rewrite(module, inst, Op::CompositeExtract, &operands)
}

/// Follows a path one definition back, changing it to lead into the value returned.
fn step(module: &Module, composite: Value, path: &mut Path) -> Option<Value> {
    let index = *path.last()?;
    match module.shape(module.ty(composite)) {
        Shape::Struct | Shape::Array { .. } | Shape::Matrix { .. } => {}
        // A vector that has been extracted is left as the source of its components, so that they can be seen to make a
        // shuffle.
        Shape::Vector { .. } => {
            return match route(module, composite, index) {
                Route::Lane(vector, lane) => {
                    path[0] = lane;
                    Some(vector)
                }
                Route::Scalar(scalar) => {
                    path.clear();
                    Some(scalar)
                }
                Route::Undefined | Route::Computed => None,
            };
        }
        _ => return None,
    }
    if let Some(insert) = module.as_insert(composite) {
        if insert
            .indices()
            .zip(path.iter().rev())
            .any(|(inserted, &wanted)| inserted != wanted)
        {
            return Some(insert.composite());
        }
        // A shorter path wants more than was inserted.
        path.truncate(path.len().checked_sub(insert.indices().len())?);
        return Some(insert.object());
    }
    if let Some(extract) = module.as_extract(composite) {
        path.extend(extract.indices().rev());
        return Some(extract.composite());
    }
    if module.op(composite) == Op::ConstantCompositeReplicateEXT && module.shape(module.ty(composite)) != Shape::Struct
    {
        path.pop();
        return Some(module.operand(composite, 0));
    }
    if !matches!(
        module.op(composite),
        Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite
    ) {
        return None;
    }
    let member = module.optional_operand(composite, index as usize)?;
    path.pop();
    Some(member)
}

/// An aggregate made of constants, or put back together from its own members. Undefined members count as zeros.
pub(super) fn construct(module: &mut Module, inst: Value) -> Option<Folded> {
    let ty = module.ty(inst);
    // A vector of encoded floats comes here too, and may be made of shorter vectors.
    if module.member_count(ty) != Some(module.operand_count(inst) as u32) || !module.is_plain_data(ty) {
        return None;
    }
    let is_known = |member| {
        module.op(member).is_constant() || (module.op(member) == Op::Undef && module.has_null(module.ty(member)))
    };
    if module.operands(inst).all(is_known) {
        let mut members: Operands = module.operands(inst).collect();
        for member in &mut members {
            if module.op(*member) == Op::Undef {
                *member = module.null(module.ty(*member));
            }
        }
        return Some(Folded::Into(module.constant_composite(ty, &members)));
    }
    let first = module.operand(inst, 0);
    if module.op(first) != Op::CompositeExtract {
        return None;
    }
    let path_length = module.operand_count(first) - 1;
    let prefix: Operands = module.operands(first).take(path_length).collect();
    let is_own_member = |(index, member): (u32, Value)| {
        module.op(member) == Op::CompositeExtract
            && module.operand_count(member) == path_length + 1
            && module.literal_operand(member, path_length) == index
            && module.operands(member).take(path_length).eq(prefix.iter().copied())
    };
    let descend = |outer, &index: &Value| module.member_type(outer, module.literal_value(index));
    if prefix[1..].iter().try_fold(module.ty(prefix[0]), descend) != Some(ty)
        || !(0..).zip(module.operands(inst)).all(is_own_member)
    {
        return None;
    }
    if let [whole] = prefix[..] {
        Some(Folded::Into(whole))
    } else {
        rewrite(module, inst, Op::CompositeExtract, &prefix)
    }
}

/// An insert of what is already there, or over what another has just inserted.
pub(super) fn insert(module: &mut Module, inst: Value) -> Option<Folded> {
    let [object, composite] = module.args(inst);
    let has_same_path = |other, first| module.operands_from(other, first).eq(module.operands_from(inst, 2));
    if module.op(object) == Op::CompositeExtract && module.operand(object, 0) == composite && has_same_path(object, 1) {
        return Some(Folded::Into(composite));
    }
    if module.op(composite) == Op::CompositeInsert && has_same_path(composite, 2) {
        module.set_operand(inst, 1, module.operand(composite, 1));
        return Some(Folded::Rewritten);
    }
    None
}

/// A dynamic index into a vector that has turned out to be known.
pub(super) fn dynamic_index(module: &mut Module, inst: Value) -> Option<Folded> {
    let (vector, index) = (module.operand(inst, 0), module.operands(inst).next_back()?);
    let count = module.member_count(module.ty(vector))?;
    let index = module.constant_int(index).filter(|&index| index < count.into())?;
    let index = module.literal(index as u32);
    match module.op(inst) {
        Op::VectorExtractDynamic => rewrite(module, inst, Op::CompositeExtract, &[vector, index]),
        _ => rewrite(
            module,
            inst,
            Op::CompositeInsert,
            &[module.operand(inst, 1), vector, index],
        ),
    }
}

/// A copy of a value that already has the right type, or of another logical copy.
pub(super) fn copy(module: &mut Module, inst: Value) -> Option<Folded> {
    let source = module.operand(inst, 0);
    if module.ty(source) == module.ty(inst) {
        let is_needed = module.traits(inst).contains(Traits::OTHER);
        return if is_needed {
            rewrite(module, inst, Op::CopyObject, &[source])
        } else {
            Some(Folded::Into(source))
        };
    }
    if module.op(source) != Op::CopyLogical {
        return None;
    }
    let inner = module.operand(source, 0);
    rewrite(module, inst, Op::CopyLogical, &[inner])
}
