//! Finds the `if`s that stand between a switch and its breaks.

use crate::analysis::Cfg;
use crate::ir::{Block, Merge, Module, Op};

/// The most `if`s with a break that one switch may have. Each moves all the breaks below it once.
const MAX_BRANCHES: usize = 64;

/// An `if` with a break somewhere inside.
#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub header: Block,
    /// Its merge block, if several paths go on from there, so that a break has to pass through it with a flag.
    pub join: Option<Block>,
}

/// A switch with only a default.
pub(super) struct Plan {
    pub header: Block,
    pub exit: Block,
    /// In structured order. The first is directly in the switch, and may be a conditional break with no merge.
    pub branches: Vec<Branch>,
}

impl Plan {
    /// `room` is how many more levels of nesting the function can take, of which each `if` without a flag needs one.
    pub fn new(module: &Module, cfg: &Cfg, switch: Block, room: &mut usize) -> Option<Self> {
        let exit = module[switch].merge().block()?;
        let (mut headers, mut conditional_breaks) = (Vec::new(), Vec::new());
        for source in forward_preds(module, cfg, exit) {
            let mut header = source;
            if module[source].merge() == Merge::None {
                if module.ending(source) == Op::BranchConditional {
                    conditional_breaks.push(source);
                }
                header = cfg.parent(source)?;
            }
            while header != switch && !headers.contains(&header) {
                if headers.len() == MAX_BRANCHES {
                    return None;
                }
                headers.push(header);
                header = cfg.parent(header)?;
            }
        }
        let in_order = |&block: &Block| cfg.position(block);
        let first = headers.iter().chain(&conditional_breaks).copied().min_by_key(in_order);
        headers.extend(first.filter(|first| !headers.contains(first)));
        headers.sort_by_key(in_order);

        let mut branches = Vec::new();
        for header in headers {
            let mut join = module[header].merge().block();
            if join.is_some_and(|merge| {
                !cfg.is_reachable(merge) || *room > 0 && is_plain_sequel(module, cfg, header, merge)
            }) {
                *room = room.saturating_sub(1);
                join = None;
            }
            branches.push(Branch { header, join });
        }
        let joins = branches.iter().filter_map(|branch| branch.join);
        let mut phis = joins.chain([exit]).flat_map(|block| &module[block].phis);
        let has_only_data_phis = phis.all(|&phi| module.is_plain_data(module.ty(phi)));
        has_only_data_phis.then_some(Self {
            header: switch,
            exit,
            branches,
        })
    }

    pub fn needs_flag(&self) -> bool {
        self.branches.iter().any(|branch| branch.join.is_some())
    }

    /// Whether a value from inside an `if` may be used after it, where the paths that pass a flag would not have it.
    pub fn needs_repair(&self, module: &Module, cfg: &Cfg) -> bool {
        self.branches.iter().any(|&Branch { header, join }| {
            let is_dominated_from_inside = |block| {
                cfg.idom(block)
                    .is_some_and(|idom| idom != header && cfg.contains(module, header, idom))
            };
            join.is_some_and(|join| is_dominated_from_inside(join) || is_dominated_from_inside(self.exit))
        })
    }
}

/// Whether a merge block joins nothing, and is reached by no branch that needs it to be a merge block.
fn is_plain_sequel(module: &Module, cfg: &Cfg, header: Block, merge: Block) -> bool {
    let mut preds = forward_preds(module, cfg, merge);
    match (preds.next(), preds.next()) {
        (Some(only), None) => only == header || module.ending(only) == Op::Branch,
        _ => false,
    }
}

fn forward_preds(module: &Module, cfg: &Cfg, block: Block) -> impl Iterator<Item = Block> {
    let preds = module[block].preds().iter().copied();
    preds.filter(move |&pred| !cfg.is_back_edge(pred, block))
}
