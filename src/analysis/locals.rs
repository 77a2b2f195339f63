//! A quick look at local variables, which spares most modules the passes that search all their uses.

use super::Cfg;
use crate::ir::{Module, Op};
use crate::util::IdSet;

/// Whether every local variable is indexed at run time, so that none can be split or promoted.
pub fn all_locals_are_indexed(module: &Module, cfg: &Cfg) -> bool {
    let mut is_indexed = IdSet::new(0);
    cfg.functions().filter(|&(func, _)| !module[func].variables.is_empty()).all(|(func, blocks)| {
        let variables = &module[func].variables;
        if !variables.iter().all(|&variable| module.pointee(variable).is_some_and(|ty| module.type_depth(ty) > 0)) {
            return false;
        }
        for &inst in blocks.iter().flat_map(|&block| &module[block].body) {
            if module.op(inst).is_access_chain()
                && module.optional_operand(inst, 1).is_some_and(|index| module.op(index) != Op::Constant)
            {
                is_indexed.insert(module.operand(inst, 0));
            }
        }
        variables.iter().all(|&variable| is_indexed.contains(variable))
    })
}
