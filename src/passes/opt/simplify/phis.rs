//! Removes phis that choose nothing, and phis that repeat another.

use std::mem::take;

use super::dominance::Dominance;
use super::numbering::{Numbering, ReuseScope};
use crate::analysis::Cfg;
use crate::ir::{Block, Module, Op, Value};
use crate::util::Changed;

pub(super) fn remove_trivial(module: &mut Module, cfg: &Cfg, numbering: &Numbering, block: Block) -> Changed {
    retain_phis(module, block, |module, phi| {
        module.resolve_operands(phi);
        only_value(module, cfg, numbering, block, phi)
    })
}

pub(super) fn merge_equal(
    module: &mut Module,
    numbering: &mut Numbering,
    dominance: &Dominance,
    block: Block,
) -> Changed {
    retain_phis(module, block, |module, phi| {
        numbering.place(phi, block);
        (module[block].preds().len() > 1)
            .then(|| numbering.find_or_add(module, dominance, phi, 0, ReuseScope::Block))
            .flatten()
    })
}

/// Replaces each phi for which `same_as` has a value.
fn retain_phis(
    module: &mut Module,
    block: Block,
    mut same_as: impl FnMut(&mut Module, Value) -> Option<Value>,
) -> Changed {
    let mut phis = take(&mut module[block].phis);
    let before = phis.len();
    phis.retain(|&phi| {
        let Some(same) = same_as(module, phi) else { return true };
        if !module.forward(phi, same) {
            module[block].body.insert(0, phi);
        }
        false
    });
    module[block].phis = phis;
    module[block].phis.len() != before
}

/// The one value that a phi can give. An undefined operand may be taken to be that value too.
fn only_value(module: &mut Module, cfg: &Cfg, numbering: &Numbering, block: Block, phi: Value) -> Option<Value> {
    let (mut only, mut has_undefined) = (None, false);
    for (value, &pred) in module.operands(phi).zip(module[block].preds()) {
        if module.op(value) == Op::Undef {
            // An edge that never runs, or comes round a loop, does not keep the value from dominating the phi.
            has_undefined |= !cfg.is_back_edge(pred, block);
        } else if value != phi && *only.get_or_insert(value) != value {
            return None;
        }
    }
    match only {
        Some(value) => (!has_undefined || numbering.is_available_before(module, value, block)).then_some(value),
        None => Some(module.undef(module.ty(phi))),
    }
}
