//! A quick look at local variables, which spares most modules the passes that search all their uses.

use spirv::StorageClass;

use super::Cfg;
use crate::ir::{Block, Func, Module, Op, Shape, Value};
use crate::util::IdSet;

/// Whether every local variable is indexed at run time or is a ray query, so that none can be split or promoted.
pub fn all_locals_are_indexed(module: &Module, cfg: &Cfg) -> bool {
    let mut is_indexed = IdSet::default();
    cfg.functions()
        .all(|(func, blocks)| has_only_indexed_locals(module, func, blocks, &mut is_indexed))
}

fn has_only_indexed_locals(module: &Module, func: Func, blocks: &[Block], is_indexed: &mut IdSet<Value>) -> bool {
    let mut left = 0;
    for &variable in &module[func].variables {
        match module.pointee(variable) {
            Some(ty) if module.shape(ty) == Shape::RayQuery => {}
            Some(ty) if module.type_depth(ty) > 0 => left += 1,
            _ => return false,
        }
    }
    for &block in blocks {
        if left == 0 {
            break;
        }
        for &inst in &module[block].body {
            if let Some(local) = indexed_local(module, inst) {
                left -= usize::from(is_indexed.insert(local));
            }
        }
    }
    left == 0
}

/// The local variable that an instruction indexes at run time, if it does.
#[inline(always)]
fn indexed_local(module: &Module, inst: Value) -> Option<Value> {
    let chain = module.as_chain(inst)?;
    let base = chain.base();
    let is_local = module.storage_class(inst) == Some(StorageClass::Function) && module.op(base) == Op::Variable;
    (is_local && module.op(chain.indices().next()?) != Op::Constant).then_some(base)
}
