//! Moves the breaks of one switch, from its outermost `if` inwards. Each `if` takes over those that lie below it.

use std::ops::Range;

use super::plan::{Branch, Plan};
use crate::analysis::{Cfg, DefiningBlocks};
use crate::edit::{LooseEdges, add_phi_like, jump, only_value, set_ending, set_merge, split_edge, supply_phis};
use crate::ir::{Block, Inst, Merge, Module, Op, Operands, Value};
use crate::util::IdMap;

/// The blocks that a header dominates, up to a position. Those of them that broke now go to `end`.
#[derive(Clone, Copy)]
struct Extent {
    header: Block,
    limit: usize,
    end: Block,
}

pub(super) struct Rewiring<'a> {
    /// From before any change. Dominance and order among the blocks that it knows still say where a break came from.
    cfg: &'a Cfg,
    defining_blocks: &'a DefiningBlocks,
    /// Each block that `cfg` knows, and for a new block on an edge, the source of that.
    originals: IdMap<Block, Option<Block>>,
}

impl<'a> Rewiring<'a> {
    pub fn new(module: &Module, cfg: &'a Cfg, defining_blocks: &'a DefiningBlocks) -> Self {
        let mut originals = IdMap::new(module.block_count());
        for &block in cfg.blocks() {
            originals[block] = Some(block);
        }
        Self {
            cfg,
            defining_blocks,
            originals,
        }
    }

    pub fn remove_switch(&mut self, module: &mut Module, plan: &Plan) {
        set_merge(module, plan.header, Merge::None);
        jump(module, plan.header, module[plan.header].succs()[0]);
        let whole = Extent {
            header: plan.header,
            limit: self.cfg.position(plan.exit),
            end: plan.exit,
        };
        let mut extents: Vec<Extent> = Vec::new();
        for &Branch { header, join } in &plan.branches {
            let around = extents.iter().copied().rfind(|&extent| self.covers(extent, header));
            let around = around.unwrap_or(whole);
            // The first `if` is above all the breaks, so it, or the test of its flag, inherits the merge block.
            let is_heir = extents.is_empty();
            let mut extent = Extent { header, ..around };
            if let Some(join) = join {
                extent.limit = self.cfg.position(join);
                extent.end = self.pass_flag(module, extent, join);
                if is_heir {
                    end_selection_at(module, extent.end, plan.exit);
                }
            } else if !is_heir {
                extent.end = self.gather(module, extent);
            }
            end_selection_at(module, header, extent.end);
            extents.push(extent);
        }
    }

    fn covers(&self, extent: Extent, block: Block) -> bool {
        self.originals
            .get(block)
            .is_some_and(|block| self.cfg.dominates(extent.header, block) && self.cfg.position(block) < extent.limit)
    }

    /// Leads the edges from an extent to its end through a new block, which it returns.
    fn gather(&self, module: &mut Module, extent: Extent) -> Block {
        LooseEdges::cut(module, extent.end, |source| self.covers(extent, source)).gather(module)
    }

    /// Leads the breaks from an `if`, and the paths that go on at `join`, through a new block that tells them apart.
    fn pass_flag(&mut self, module: &mut Module, extent: Extent, join: Block) -> Block {
        // The two edges of one block bring different values.
        for source in module[join].preds().to_vec() {
            if module[source].succs().contains(&extent.end) && self.covers(extent, source) {
                let middle = split_edge(module, source, extent.end);
                self.originals.set(middle, self.originals.get(source));
            }
        }
        let is_back_edge = |source| {
            self.originals
                .get(source)
                .is_some_and(|source| self.cfg.is_back_edge(source, join))
        };
        let onward = LooseEdges::cut(module, join, |source| !is_back_edge(source));
        let breaks = LooseEdges::cut(module, extent.end, |source| self.covers(extent, source));
        let test = module.add_block();
        onward.attach(module, test);
        breaks.attach(module, test);

        let mut phis = SharedPhis {
            block: test,
            all: onward.count() + breaks.count(),
            half_used: Vec::new(),
        };
        let mut onward_values = Operands::new();
        for (phi, operands) in module[join].phis.clone().into_iter().zip(&onward.operands) {
            let value = self.value_from_above(extent, operands);
            onward_values.push(value.unwrap_or_else(|| phis.for_first_edges(module, phi, operands)));
        }
        let mut break_values = Operands::new();
        for (phi, operands) in module[extent.end].phis.clone().into_iter().zip(&breaks.operands) {
            let value = self.value_from_above(extent, operands);
            break_values.push(value.unwrap_or_else(|| phis.for_last_edges(module, phi, operands)));
        }
        let mut has_broken = Operands::from_elem(module.constant_bool(false), onward.count());
        has_broken.resize(phis.all, module.constant_bool(true));
        let flag = module.add(Inst::new(Op::Phi, module.ty(has_broken[0])), &has_broken);
        module[test].phis.push(flag);

        set_ending(module, test, Op::BranchConditional, &[flag], &[extent.end, join]);
        supply_phis(module, extent.end, &break_values);
        supply_phis(module, join, &onward_values);
        test
    }

    /// The value that some edges all bring, if it is computed before the `if` that they come from.
    fn value_from_above(&self, extent: Extent, operands: &[Value]) -> Option<Value> {
        only_value(operands).filter(|&value| {
            self.defining_blocks
                .of(value)
                .is_none_or(|home| self.cfg.dominates(home, extent.header))
        })
    }
}

/// The phis of a block where two kinds of edge meet, each of which needs only its own values. A value of each kind can
/// share a phi, which keeps a register from being taken twice.
struct SharedPhis {
    block: Block,
    /// How many edges there are.
    all: usize,
    /// The phis that have nothing for the last edges yet.
    half_used: Vec<Value>,
}

impl SharedPhis {
    /// How many of those are looked at, which bounds the time for each value.
    const MAX_COMPARED: usize = 32;

    fn for_first_edges(&mut self, module: &mut Module, model: Value, operands: &[Value]) -> Value {
        let phi = self.add(module, model);
        fill(module, phi, 0..operands.len(), operands);
        self.half_used.push(phi);
        phi
    }

    fn for_last_edges(&mut self, module: &mut Module, model: Value, operands: &[Value]) -> Value {
        let fits =
            |&phi: &Value| module.ty(phi) == module.ty(model) && module[phi].decorations == module[model].decorations;
        let phi = match self.half_used.iter().take(Self::MAX_COMPARED).position(fits) {
            Some(index) => self.half_used.remove(index),
            None => self.add(module, model),
        };
        fill(module, phi, self.all - operands.len()..self.all, operands);
        phi
    }

    fn add(&self, module: &mut Module, model: Value) -> Value {
        let undefined = Operands::from_elem(module.undef(module.ty(model)), self.all);
        add_phi_like(module, self.block, model, &undefined)
    }
}

fn fill(module: &mut Module, phi: Value, edges: Range<usize>, operands: &[Value]) {
    for (edge, &operand) in edges.zip(operands) {
        module.set_operand(phi, edge, operand);
    }
}

/// Makes a conditional branch head a selection with this merge block. It keeps any hint that it had.
fn end_selection_at(module: &mut Module, header: Block, merge: Block) {
    let control = match module[header].merge() {
        Merge::Selection { control, .. } => control,
        _ => 0,
    };
    set_merge(module, header, Merge::Selection { merge, control });
}
