//! Turns a small switch that gives values inside a loop into a chain of `if` and `else`.
//!
//! Mesa makes a row of separate `if`s of a switch, and then cannot tell that exactly one of them runs. So a value that the
//! cases read stays live through all of them, and one that they give stays live round the loop. A chain has neither fault.
//! Outside loops, Mesa gains as much from flattening the small cases of the row.

use smallvec::SmallVec;

use crate::analysis::{Cfg, Role};
use crate::diagnostics::Error;
use crate::diagnostics::limits::MAX_CONSTRUCT_DEPTH;
use crate::edit::{LooseEdges, set_ending, set_merge, split_edge};
use crate::ir::{Block, Cursor, Effect, Merge, Module, Op, Operands, Value};
use crate::passes::{Pass, Progress, Unit};

pub(crate) const PASS: Pass = Pass::optimization(
    "small-switches",
    "turns small switches in loops into chains of branches",
    run,
);

/// The most case labels in a switch that is replaced. With more, a driver that has jump tables may do better.
const MAX_LABELS: usize = 8;

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    if unit.options.optimize_size {
        return Ok(Progress::Unchanged);
    }
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let chains: Vec<Chain> = cfg
        .switches()
        .iter()
        .filter_map(|&header| Chain::plan(module, cfg, header))
        .collect();
    // Each level of nesting may become one for every label.
    let is_too_deep = |&block: &Block| cfg.depth(block) * MAX_LABELS > MAX_CONSTRUCT_DEPTH;
    if chains.is_empty() || cfg.blocks().iter().any(is_too_deep) {
        return Ok(Progress::Unchanged);
    }
    for chain in chains {
        chain.build(module);
    }
    Ok(Progress::Changed)
}

/// A switch that can be replaced.
struct Chain {
    header: Block,
    merge: Block,
    control: u32,
    /// In the order of the tests, and so with the default last.
    arms: Vec<Arm>,
}

struct Arm {
    target: Block,
    labels: Operands,
    /// Its blocks that branch to the merge block.
    exits: SmallVec<[Block; 2]>,
}

impl Chain {
    fn plan(module: &Module, cfg: &Cfg, header: Block) -> Option<Self> {
        let Merge::Selection { merge, control } = module[header].merge() else {
            return None;
        };
        if cfg.innermost_loop(header).is_none() || module[merge].phis.is_empty() {
            return None;
        }
        // The driver folds a switch on a specialization constant.
        if module[header].succs().len() > 1 + MAX_LABELS
            || module.op(module.condition(header)?).effect() == Effect::Declaration
            || module[merge].merge().is_loop()
        {
            return None;
        }
        let mut arms = find_arms(module, header);

        let is_fallen_into = |target: Block| {
            let is_other_case = |&pred: &Block| pred != header && !cfg.is_back_edge(pred, target);
            cfg.role(target) == Role::Plain && module[target].preds().iter().any(is_other_case)
        };
        if arms.len() < 2 || arms.iter().any(|arm| is_fallen_into(arm.target)) {
            return None;
        }
        for &exit in module[merge].preds().iter().filter(|&&pred| pred != header) {
            // Only a switch can be left from the middle of a case.
            if module.ending(exit) != Op::Branch || cfg.parent(exit) != Some(header) {
                return None;
            }
            arms.iter_mut()
                .find(|arm| cfg.role(arm.target) == Role::Plain && cfg.dominates(arm.target, exit))?
                .exits
                .push(exit);
        }
        Some(Self {
            header,
            merge,
            control,
            arms,
        })
    }

    fn build(mut self, module: &mut Module) {
        let (selector, loc) = (
            module.operand(module[self.header].terminator, 0),
            module.ending_loc(self.header),
        );
        // With a block on each edge, no phi has to know which test leads to it.
        for arm in &mut self.arms {
            let is_empty = arm.target == self.merge;
            arm.target = split_edge(module, self.header, arm.target);
            if is_empty {
                arm.exits.push(arm.target);
            }
        }
        let (mut header, mut merge, mut arms) = (self.header, self.merge, &self.arms[..]);
        while let [arm, rest @ ..] = arms
            && !rest.is_empty()
        {
            let condition = build_test(&mut module.at_end(header).at(loc), selector, &arm.labels);
            let otherwise = if let [default] = rest {
                default.target
            } else {
                module.add_block()
            };
            set_ending(
                module,
                header,
                Op::BranchConditional,
                &[condition],
                &[arm.target, otherwise],
            );
            set_merge(
                module,
                header,
                Merge::Selection {
                    merge,
                    control: self.control,
                },
            );
            let terminator = module[header].terminator;
            module[terminator].loc = loc;
            if rest.len() > 1 {
                merge = add_inner_merge(module, merge, rest);
            }
            (header, arms) = (otherwise, rest);
        }
    }
}

/// An arm for each target of a switch, with the default last.
fn find_arms(module: &Module, header: Block) -> Vec<Arm> {
    let (default, cases) = (module[header].succs()[0], &module[header].succs()[1..]);
    let mut arms: Vec<Arm> = Vec::new();
    let new_arm = |target| Arm {
        target,
        labels: Operands::new(),
        exits: SmallVec::new(),
    };
    for (&target, label) in cases.iter().zip(module.operands_from(module[header].terminator, 1)) {
        if target == default {
            continue;
        }
        match arms.iter_mut().find(|arm| arm.target == target) {
            Some(arm) => arm.labels.push(label),
            None => arms.push_mut(new_arm(target)).labels.push(label),
        }
    }
    arms.push(new_arm(default));
    arms
}

/// Whether the selector is one of some labels.
fn build_test(cursor: &mut Cursor, selector: Value, labels: &[Value]) -> Value {
    let boolean = cursor.module.bool_type();
    let mut any = cursor.build(Op::IEqual, boolean, &[selector, labels[0]]);
    for &label in &labels[1..] {
        let is_equal = cursor.build(Op::IEqual, boolean, &[selector, label]);
        any = cursor.build(Op::LogicalOr, boolean, &[any, is_equal]);
    }
    any
}

/// Makes some arms meet in a new block, on their way to `outer`. It is unreachable if none of them goes there.
fn add_inner_merge(module: &mut Module, outer: Block, arms: &[Arm]) -> Block {
    let edges = LooseEdges::cut(module, outer, |pred| arms.iter().any(|arm| arm.exits.contains(&pred)));
    if edges.count() == 0 {
        return module.add_block();
    }
    edges.gather(module)
}
