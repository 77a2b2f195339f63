//! Removes what nothing observable depends on: instructions, members of composites, local variables with the stores to
//! them, unread ray queries, and whole constructs.
//!
//! Marking from the roots, unlike counting uses, also catches phis that only feed each other. A loop with no effect is
//! taken to end, as Vulkan does not promise anything for one that does not.

use crate::analysis::components::{self, Members, Route, member};
use crate::analysis::liveness::Liveness;
use crate::analysis::liveness::demand::{can_drop_members, part_demand, span};
use crate::analysis::memory;
use crate::diagnostics::Error;
use crate::edit::{jump, set_merge};
use crate::ir::{Block, Effect, Merge, Module, Op, Value};
use crate::passes::remarks::{Remarks, quoted_name};
use crate::passes::{Pass, Progress, Unit};

pub(crate) const PASS: Pass = Pass::optimization(
    "dce",
    "removes dead code, components, variables, ray queries and constructs",
    run,
);

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let live = Liveness::find(module, cfg);
    let (mut changed, mut can_fold) = (false, false);
    for (func, blocks) in cfg.functions() {
        if unit.remarks.is_on {
            explain_unread_queries(module, &live, blocks, &mut unit.remarks);
        }
        module[func].variables.retain(|&variable| live.is_live(variable));
        let mut position = 0;
        while let Some(&block) = blocks.get(position) {
            let before = module[block].phis.len() + module[block].body.len();
            module[block].phis.retain(|&phi| live.is_live(phi));
            // A marker outlives its value, so a debugger shows "optimized out" and not a stale number.
            module.retain_body(block, |module, inst| match live.members(inst) {
                0 => module.op(inst).is_marker(),
                components::ALL => true,
                _ => drop_unused_members(module, inst, &live, &mut can_fold),
            });
            changed |= module[block].phis.len() + module[block].body.len() != before;
            position += 1;
            if let Some(merge) = module[block].merge().block().filter(|_| !live.is_construct_live(block)) {
                position += cfg.position(merge) - cfg.position(block) - 1;
                set_merge(module, block, Merge::None);
                jump(module, block, merge);
                changed = true;
            }
        }
    }
    Ok(if can_fold {
        Progress::Unfinished
    } else {
        Progress::from(changed)
    })
}

/// Stops an instruction from using the operands that none of its needed members comes from. Says whether it stays.
///
/// Sets `can_fold` if that leaves a vector which has a simpler form.
fn drop_unused_members(module: &mut Module, inst: Value, live: &Liveness, can_fold: &mut bool) -> bool {
    let needed = live.members(inst);
    match module.op(inst) {
        Op::CompositeInsert
            if module.member_count(module.ty(inst)).is_some()
                && needed & member(module.literal_operand(inst, 2)) == 0 =>
        {
            return !module.forward(inst, module.operand(inst, 1));
        }
        Op::VectorShuffle if let Some(vector) = holder_of(module, inst, needed) => {
            return !module.forward(inst, vector);
        }
        Op::VectorShuffle => {
            for (index, vector) in module.args::<2>(inst).into_iter().enumerate() {
                if module.op(vector).effect() != Effect::Declaration && !live.is_live(vector) {
                    let undef = module.undef(module.ty(vector));
                    module.set_operand(inst, index, undef);
                    *can_fold = true;
                }
            }
        }
        Op::CompositeConstruct if can_drop_members(module, inst) => {
            let mut first = 0;
            for index in 0..module.operand_count(inst) {
                let part = module.operand(inst, index);
                let span = span(module, inst, part);
                if part_demand(needed, first, span) == 0 && module.op(part).effect() != Effect::Declaration {
                    let undef = module.undef(module.ty(part));
                    module.set_operand(inst, index, undef);
                    *can_fold |= span > 1 || module.operands(inst).all(|part| part == undef);
                }
                first += span;
            }
        }
        _ => {}
    }
    true
}

/// The operand of a shuffle that has all the needed components in their places already.
fn holder_of(module: &Module, shuffle: Value, needed: Members) -> Option<Value> {
    let mut holder = None;
    for lane in (0..module.member_count(module.ty(shuffle))?).filter(|&lane| needed & member(lane) != 0) {
        match components::route(module, shuffle, lane) {
            Route::Lane(vector, found) if found == lane && *holder.get_or_insert(vector) == vector => {}
            _ => return None,
        }
    }
    holder.filter(|&vector| module.ty(vector) == module.ty(shuffle))
}

fn explain_unread_queries(module: &Module, live: &Liveness, blocks: &[Block], remarks: &mut Remarks) {
    let is_dead_start = |&inst: &Value| module.op(inst) == Op::RayQueryInitializeKHR && !live.is_live(inst);
    let pass = std::mem::replace(&mut remarks.pass, "ray-queries");
    for start in blocks
        .iter()
        .flat_map(|&block| module.code(block))
        .filter(is_dead_start)
    {
        let name = quoted_name(module, memory::root(module, module.operand(start, 0)), "a ray query");
        remarks.applied(module, start, || {
            format!("removed {name}, as nothing reads what it finds")
        });
    }
    remarks.pass = pass;
}
