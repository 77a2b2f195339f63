//! A quick look at local variables, which spares most modules the passes that search all their uses.

use spirv::StorageClass;

use super::Cfg;
use crate::ir::{Module, Op, Shape, Value};
use crate::util::IdSet;

/// Whether every local variable is indexed at run time or is a ray query, so that none can be split or promoted.
pub fn all_locals_are_indexed(module: &Module, cfg: &Cfg) -> bool {
    let mut is_indexed = IdSet::default();
    cfg.functions()
        .filter(|&(func, _)| !module[func].variables.is_empty())
        .all(|(func, blocks)| {
            let mut left = 0;
            for &variable in &module[func].variables {
                match module.pointee(variable) {
                    Some(ty) if module.shape(ty) == Shape::RayQuery => {}
                    Some(ty) if module.type_depth(ty) > 0 => left += 1,
                    _ => return false,
                }
            }
            if left == 0 {
                return true;
            }
            let is_last_to_be_indexed = |&inst: &Value| {
                if module.op(inst).is_access_chain()
                    && module
                        .optional_operand(inst, 1)
                        .is_some_and(|index| module.op(index) != Op::Constant)
                {
                    let base = module.operand(inst, 0);
                    let is_local =
                        module.op(base) == Op::Variable && module.storage_class(base) == Some(StorageClass::Function);
                    left -= usize::from(is_local && is_indexed.insert(base));
                }
                left == 0
            };
            blocks
                .iter()
                .flat_map(|&block| &module[block].body)
                .any(is_last_to_be_indexed)
        })
}
