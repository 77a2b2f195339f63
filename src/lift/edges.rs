//! Branches and phis: the edges of a function's graph.

use super::functions::Body;
use super::globals::number_bits;
use super::{Lifted, Lifter, Parsed, too_few_operands};
use crate::diagnostics::LoadError;
use crate::diagnostics::limits::MAX_PREDECESSORS;
use crate::edit::{add_edge, set_merge, split_edge};
use crate::ir::{Block, Merge, Op, Shape, Value};
use crate::spv::RawInst;
use crate::util::{Id, IdMap};

impl<'a> Lifter<'a> {
    #[inline(always)]
    pub(super) fn target(&mut self, body: &Body, raw: &RawInst, id: u32) -> Lifted<Block> {
        let block = self.block_named(raw, id)?;
        if block.index() < body.first_block {
            Err(raw.invalid("it names a block of another function"))
        } else {
            Ok(block)
        }
    }

    pub(super) fn phi(&mut self, body: &mut Body<'a>, block: Block, parsed: &Parsed<'a>) -> Lifted {
        if body.insts.iter().any(|&inst| !self.module.op(inst).is_marker()) {
            return Err(parsed.raw.invalid("it is not at the start of its block"));
        }
        let head = self.head(parsed)?;
        let phi = self.add(parsed, head)?;
        self.module.add_phi(block, phi);
        body.phis.push((block, phi, parsed.raw));
        Ok(())
    }

    pub(super) fn terminator(&mut self, body: &Body, block: Block, parsed: &Parsed) -> Lifted {
        let raw = &parsed.raw;
        match (raw.op, raw.words) {
            (Op::Branch, &[target]) => self.edge(body, raw, block, target)?,
            (Op::BranchConditional, &[condition, if_true, if_false, ref weights @ ..])
                if matches!(weights.len(), 0 | 2) =>
            {
                let condition = self.value_named(raw, condition)?;
                self.operands.push(condition);
                self.operands
                    .extend(weights.iter().map(|&weight| self.module.literal(weight)));
                self.edge(body, raw, block, if_true)?;
                self.edge(body, raw, block, if_false)?;
            }
            (Op::Switch, &[selector, default, ref cases @ ..]) => {
                self.edge(body, raw, block, default)?;
                self.switch_cases(body, raw, block, selector, cases)?;
            }
            (Op::Branch | Op::BranchConditional | Op::Switch, _) => {
                return Err(raw.invalid("it has the wrong number of operands"));
            }
            _ => self.decode(raw, parsed.layout, parsed.words)?,
        }
        let (terminator, loc) = (self.module[block].terminator, self.debug.loc(&mut self.module));
        self.module.rewrite(terminator, raw.op, &self.operands);
        self.module[terminator].loc = loc;
        self.bind(parsed, terminator)
    }

    fn switch_cases(&mut self, body: &Body, raw: &RawInst, block: Block, selector: u32, cases: &[u32]) -> Lifted {
        let selector = self.value_named(raw, selector)?;
        let ty = self.module.ty(selector);
        let Shape::Int { width, .. } = self.module.shape(ty) else {
            return Err(raw.invalid("its selector is not an integer that has been defined"));
        };
        self.operands.push(selector);
        for case in cases.chunks(width.div_ceil(32) as usize + 1) {
            let (&label, literal) = case.split_last().expect("chunks are not empty");
            let bits = number_bits(literal, width).ok_or_else(|| too_few_operands(raw))?;
            self.operands.push(self.module.constant(ty, bits));
            self.edge(body, raw, block, label)?;
        }
        Ok(())
    }

    #[inline]
    fn edge(&mut self, body: &Body, raw: &RawInst, from: Block, label: u32) -> Lifted {
        let to = self.target(body, raw, label)?;
        add_edge(&mut self.module, from, to);
        if self.module[to].preds().len() > MAX_PREDECESSORS {
            return Err(LoadError::unsupported(format!(
                "more than {MAX_PREDECESSORS} branches lead to one block"
            )));
        }
        Ok(())
    }

    /// Finishes what needs the whole graph of a function.
    pub(super) fn connect(&mut self, body: &Body) -> Lifted {
        self.order_phi_operands(body)?;
        for index in body.first_block..self.module.block_count() {
            self.separate_continue(Block::from_index(index));
        }
        Ok(())
    }

    fn order_phi_operands(&mut self, body: &Body) -> Lifted {
        let local = |block: Block| Block::from_index(block.index() - body.first_block);
        let blocks = if body.phis.is_empty() {
            0
        } else {
            self.module.block_count() - body.first_block
        };
        let mut incoming: IdMap<Block, Option<Value>> = IdMap::new(blocks);
        for &(block, phi, ref raw) in &body.phis {
            let (pairs, rest) = raw.words[2..].as_chunks();
            let mismatch = || raw.invalid("it needs one value for each predecessor");
            if !rest.is_empty() || pairs.len() != self.module[block].preds().len() {
                return Err(mismatch());
            }
            for &[value, label] in pairs {
                let pred = local(self.target(body, raw, label)?);
                incoming.set(pred, Some(self.value_named(raw, value)?));
            }
            self.operands.clear();
            for &pred in self.module[block].preds() {
                self.operands.push(incoming[local(pred)].take().ok_or_else(mismatch)?);
            }
            self.module.set_operands(phi, &self.operands);
        }
        Ok(())
    }

    /// Gives a loop that is its own continue target a new one, on its back edge.
    fn separate_continue(&mut self, header: Block) {
        // Blocks follow their dominators, so the back edge is the last one to have been read.
        if let Merge::Loop {
            merge,
            continue_target,
            control,
        } = self.module[header].merge()
            && continue_target == header
            && let Some(&latch) = self.module[header].preds().last()
        {
            let continue_target = split_edge(&mut self.module, latch, header);
            set_merge(
                &mut self.module,
                header,
                Merge::Loop {
                    merge,
                    continue_target,
                    control,
                },
            );
        }
    }
}
