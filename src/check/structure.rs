//! The rules of structured control flow, as spirv-val applies them.

use super::{Fault, Severity, require};
use crate::analysis::{Cfg, Role};
use crate::diagnostics::limits::MAX_CONSTRUCT_DEPTH;
use crate::ir::{Block, Merge, Module, Op};
use crate::util::Buffer;

pub(super) fn check(module: &Module, cfg: &Cfg) -> Result<(), Fault> {
    for (_, blocks) in cfg.functions() {
        let entry = &module[blocks[0]];
        require(
            entry.preds().is_empty(),
            entry.terminator,
            "the first block of a function is the target of a branch",
        )?;
    }
    check_nesting(module, cfg)?;
    for &block in cfg.blocks() {
        check_ending(module, cfg, block)?;
        module[block]
            .succs()
            .iter()
            .try_for_each(|&succ| check_edge(module, cfg, block, succ))?;
    }
    Ok(())
}

/// Constructs must be properly nested intervals of the structured order.
fn check_nesting(module: &Module, cfg: &Cfg) -> Result<(), Fault> {
    let mut open: Buffer<Block> = Buffer::default();
    for &block in cfg.blocks() {
        let at = module[block].terminator;
        match cfg.role(block) {
            Role::Plain => {}
            Role::MergeOf(header) => require(open.pop() == Some(header), at, "its block ends a construct out of turn")?,
            Role::ContinueOf(header) => {
                require(
                    open.last() == Some(&header),
                    at,
                    "its block is a continue target outside its loop",
                )?;
            }
        }
        let merge = module[block].merge();
        let Some(merge_block) = merge.block() else { continue };
        let owns = |named, role| cfg.role(named) == role && cfg.position(named) > cfg.position(block);
        require(
            owns(merge_block, Role::MergeOf(block)),
            at,
            "its merge block belongs to another construct",
        )?;
        let owns_continue = merge
            .continue_target()
            .is_none_or(|target| owns(target, Role::ContinueOf(block)));
        require(owns_continue, at, "its continue target belongs to another construct")?;
        open.push(block);
        if open.len() > MAX_CONSTRUCT_DEPTH {
            return Err(Fault {
                inst: at,
                cause: "control flow nests too deeply",
                severity: Severity::TooDeep,
            });
        }
    }
    Ok(())
}

fn check_ending(module: &Module, cfg: &Cfg, block: Block) -> Result<(), Fault> {
    let data = &module[block];
    let (at, op) = (data.terminator, module.ending(block));
    let unsupported = |cause| {
        Err(Fault {
            inst: at,
            cause,
            severity: Severity::Unsupported,
        })
    };
    if data.succs().is_empty() && cfg.in_continue_construct(block) {
        return unsupported("a path through a continue construct does not reach the back edge");
    }
    match data.merge() {
        Merge::Selection { .. } => {
            return require(
                matches!(op, Op::BranchConditional | Op::Switch),
                at,
                "a selection must branch two ways",
            );
        }
        Merge::Loop { .. } => {
            require(
                matches!(op, Op::Branch | Op::BranchConditional),
                at,
                "a loop header must end in a branch",
            )?;
            match data
                .preds()
                .iter()
                .filter(|&&pred| cfg.is_back_edge(pred, block))
                .count()
            {
                0 => return unsupported("a loop's back edge cannot be reached from its continue target"),
                count => require(count == 1, at, "a loop has more than one back edge")?,
            }
        }
        Merge::None => require(op != Op::Switch, at, "a switch has no OpSelectionMerge")?,
    }
    let is_exit = |&succ: &Block| {
        let is_own_construct = matches!(cfg.role(succ), Role::MergeOf(_) | Role::ContinueOf(_));
        is_own_construct || cfg.is_back_edge(block, succ)
    };
    let is_case = |&succ: &Block| {
        cfg.parent(block)
            .is_some_and(|header| module.ending(header) == Op::Switch && module[succ].preds().contains(&header))
    };
    match data.succs()[..] {
        [a, b] if a == b || data.succs().iter().any(is_exit) || data.succs().iter().any(is_case) => Ok(()),
        [a, b] if module[a].preds().len() > 1 || module[b].preds().len() > 1 => {
            unsupported("a conditional branch without a merge joins another path")
        }
        _ => require(
            data.succs().len() < 2,
            at,
            "a conditional branch that leaves no construct needs a merge",
        ),
    }
}

fn check_edge(module: &Module, cfg: &Cfg, from: Block, to: Block) -> Result<(), Fault> {
    let (at, merge) = (module[from].terminator, module[from].merge());
    let construct = if merge == Merge::None {
        cfg.parent(from)
    } else {
        Some(from)
    };
    let innermost_loop = cfg.innermost_loop(from);
    let breakable = if merge.is_loop() || module.ending(from) == Op::Switch {
        Some(from)
    } else {
        cfg.breakable(from)
    };
    let past_continue_of = |header: Block, block: Block| {
        module[header]
            .merge()
            .continue_target()
            .is_some_and(|target| cfg.position(block) >= cfg.position(target))
    };
    if cfg.is_back_edge(from, to) {
        let is_latch = construct == Some(to) && past_continue_of(to, from);
        return require(
            is_latch,
            at,
            "it branches back, but not from a continue construct to its loop header",
        );
    }
    let is_legal = match cfg.role(to) {
        Role::MergeOf(header) if past_continue_of(header, from) => module[from].succs().contains(&header),
        Role::MergeOf(header) => [construct, innermost_loop, breakable].contains(&Some(header)),
        Role::ContinueOf(header) => innermost_loop == Some(header),
        Role::Plain => {
            cfg.parent(to) == construct
                && construct.is_none_or(|h| past_continue_of(h, from) == past_continue_of(h, to))
        }
    };
    require(
        is_legal,
        at,
        "it enters or leaves a construct in a way that is not structured",
    )
}
