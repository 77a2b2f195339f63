//! Leading several edges through one new block.

use super::edges::{add_preds, jump, remove_pred_at, rename_succ};
use crate::ir::{Block, Module, Op, Operands, Value};

/// Edges that are about to lead to another block, with what they gave to the phis of their target.
pub struct LooseEdges {
    target: Block,
    sources: Vec<Block>,
    /// For each phi of the target, its operand on each edge.
    pub operands: Vec<Operands>,
}

impl LooseEdges {
    /// Takes the edges from some predecessors off a block. The graph is broken until they are attached again.
    pub fn cut(module: &mut Module, target: Block, is_cut: impl Fn(Block) -> bool) -> Self {
        let mut edges = Self {
            target,
            sources: Vec::new(),
            operands: vec![Operands::new(); module[target].phis.len()],
        };
        for index in (0..module[target].preds.len()).rev() {
            if !is_cut(module[target].preds[index]) {
                continue;
            }
            edges.sources.push(module[target].preds[index]);
            for (operands, &phi) in edges.operands.iter_mut().zip(&module[target].phis) {
                operands.push(module.operand(phi, index));
            }
            remove_pred_at(module, target, index);
        }
        edges
    }

    /// How many edges there are.
    pub fn count(&self) -> usize {
        self.sources.len()
    }

    /// Makes them the next predecessors of a block that has no phis yet, and no edge from any of their sources.
    pub fn attach(&self, module: &mut Module, block: Block) {
        for &source in &self.sources {
            rename_succ(module, source, self.target, block);
        }
        add_preds(module, block, &self.sources);
        module.note_graph_edit();
    }

    /// Leads them back to their target through a new block, which it returns.
    pub fn gather(self, module: &mut Module) -> Block {
        let block = module.add_block();
        self.attach(module, block);
        let mut values = Operands::new();
        for (phi, operands) in module[self.target].phis.clone().into_iter().zip(&self.operands) {
            values.push(only_value(operands).unwrap_or_else(|| add_phi_like(module, block, phi, operands)));
        }
        jump(module, block, self.target);
        supply_phis(module, self.target, &values);
        block
    }
}

/// The value that some edges give to a phi, if they all give the same.
pub fn only_value(operands: &[Value]) -> Option<Value> {
    let (&first, rest) = operands.split_first()?;
    rest.iter().all(|&other| other == first).then_some(first)
}

/// Adds a phi to a block, with the type and decorations of `model`.
pub fn add_phi_like(module: &mut Module, block: Block, model: Value, operands: &[Value]) -> Value {
    let phi = module.duplicate(model);
    module.rewrite(phi, Op::Phi, operands);
    module[block].phis.push(phi);
    phi
}

/// Sets what the phis of a block take from its newest predecessor.
pub fn supply_phis(module: &mut Module, block: Block, values: &[Value]) {
    let edge = module[block].preds.len() - 1;
    for (index, &value) in values.iter().enumerate() {
        module.set_operand(module[block].phis[index], edge, value);
    }
}
