//! Removes phis that choose nothing and phis that repeat another, and makes a phi of a select that chooses by path.

use std::mem::take;

use super::dominance::Dominance;
use super::numbering::{Numbering, ReuseScope};
use crate::analysis::Cfg;
use crate::ir::{Block, Module, Op, Operands, Value};
use crate::util::Changed;

/// The most edges of a flag whose selects become phis, which bounds the growth.
const MAX_FLAG_EDGES: usize = 8;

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

/// Makes a select into a phi, if its condition is a flag that only says which way control has come. The result of a search
/// loop with an early return starts out so. Says whether the select has left its block.
#[inline(never)]
pub(super) fn absorb_select(
    module: &mut Module,
    cfg: &Cfg,
    numbering: &mut Numbering,
    dominance: &Dominance,
    select: Value,
) -> bool {
    let [condition, if_true, if_false] = module.args(select);
    let flag = skip_splat(module, condition);
    let (Op::Phi, Some(join)) = (module.op(flag), numbering.home(flag)) else {
        return false;
    };
    let is_phi_there = |arm| module.op(arm) == Op::Phi && numbering.home(arm) == Some(join);
    let is_known_there = |arm| is_phi_there(arm) || numbering.is_available_before(module, arm, join);
    if module.operand_count(flag) > MAX_FLAG_EDGES
        || !is_known_there(if_true)
        || !is_known_there(if_false)
        || module[join].merge().is_loop()
        || !module.is_plain_data(module.ty(select))
    {
        return false;
    }
    let mut operands = Operands::new();
    for (edge, truth) in module.operands(flag).enumerate() {
        let Some(truth) = module.constant_int(truth) else {
            return false;
        };
        let arm = if truth != 0 { if_true } else { if_false };
        operands.push(if is_phi_there(arm) {
            module.operand(arm, edge)
        } else {
            arm
        });
    }
    module.rewrite(select, Op::Phi, &operands);
    numbering.place(select, join);
    let same = only_value(module, cfg, numbering, join, select)
        .or_else(|| numbering.find_or_add(module, dominance, select, 0, ReuseScope::Block));
    match same {
        Some(same) if module.can_forward(select, same) => module.replace(select, same),
        _ => module[join].phis.push(select),
    }
    true
}

/// Before SPIR-V 1.4, a select of vectors has its condition once for each component.
fn skip_splat(module: &Module, condition: Value) -> Value {
    let Some(first) = module.optional_operand(condition, 0) else {
        return condition;
    };
    let is_splat =
        module.op(condition) == Op::CompositeConstruct && module.operands(condition).all(|part| part == first);
    if is_splat { first } else { condition }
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
