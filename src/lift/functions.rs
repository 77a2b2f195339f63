//! Functions, blocks and the instructions in them.

use super::globals::number_bits;
use super::{Lifted, Lifter, Parsed, too_few_operands};
use crate::edit::{set_merge, split_edge};
use crate::error::LoadError;
use crate::ir::{Block, Effect, Func, Inst, Merge, Op, Shape, Traits, Type, Value};
use crate::limits::MAX_PREDECESSORS;
use crate::spv::{RawInst, Reader};
use crate::util::{Id, IdMap};
use crate::verify::check_declaration;

/// The function being lifted.
struct Body<'a> {
    func: Func,
    /// Blocks are numbered in order of first mention, so those of earlier functions are all below this.
    first_block: usize,
    /// Each phi with its block, to be put in predecessor order once all edges are known.
    phis: Vec<(Block, Value, RawInst<'a>)>,
    /// The body of the current block, which is then allocated once.
    insts: Vec<Value>,
}

impl<'a> Lifter<'a> {
    pub(super) fn between_functions(&mut self, parsed: &Parsed) -> Lifted {
        match parsed.raw.op {
            Op::Line | Op::NoLine => self.line(parsed),
            Op::ExtInst => Err(LoadError::unsupported("an OpExtInst follows a function")),
            _ => Err(parsed.raw.invalid("it is outside any function")),
        }
    }

    pub(super) fn function(&mut self, parsed: &Parsed<'a>, reader: &mut Reader<'a>) -> Lifted {
        let raw = &parsed.raw;
        let &[control, signature] = parsed.words else { return Err(raw.invalid("it needs a control mask and a type")) };
        let signature = self.module.declaration(self.type_named(raw, signature)?);
        let head = self.head(parsed)?;
        let func = self.module.add_function(head, signature, control);
        self.bind(parsed, self.module[func].value)?;
        let first_forward_use = self.forward_use_count();
        let mut body =
            Body { func, first_block: self.module.block_count(), phis: Vec::new(), insts: Vec::with_capacity(128) };
        loop {
            let inner = self.next_in_function(reader)?;
            match inner.raw.op {
                Op::FunctionParameter if self.module[func].entry.is_none() => {
                    self.operands.clear();
                    let head = self.head(&inner)?;
                    let param = self.add(&inner, head)?;
                    self.module[func].params.push(param);
                }
                Op::Label => self.block(&mut body, &inner, reader)?,
                Op::Line | Op::NoLine => self.line(&inner)?,
                Op::ExtInst if self.is_debug_state(&inner) => {
                    self.operands.clear();
                    self.extended_inst(&inner)?;
                }
                Op::FunctionEnd => break,
                _ => return Err(inner.raw.invalid("it is outside any block")),
            }
        }
        self.debug.end_block();
        self.check_signature(raw, func)?;
        self.check_forward_uses(first_forward_use, false)?;
        self.connect(&body)
    }

    #[inline(always)]
    fn next_in_function(&mut self, reader: &mut Reader<'a>) -> Lifted<Parsed<'a>> {
        self.parse(reader.read()?.ok_or_else(|| reader.cut_short("a function has no OpFunctionEnd"))?)
    }

    fn is_debug_state(&self, parsed: &Parsed) -> bool {
        self.module.debug.set.is_some()
            && parsed.words.first().and_then(|&set| self.ids.defined(set)) == self.module.debug.set
    }

    fn check_signature(&self, raw: &RawInst, func: Func) -> Lifted {
        let (module, function) = (&self.module, &self.module[func]);
        let actual = [function.value].into_iter().chain(function.params.iter().copied()).map(|value| module.ty(value));
        let declared = module.operands(function.signature).map(|declaration| module.ty(declaration));
        if module.op(function.signature) != Op::TypeFunction || !actual.eq(declared) {
            return Err(raw.invalid("its result and parameters do not match its function type"));
        }
        if function.entry.is_none() && !module.traits(function.value).contains(Traits::LINKED) {
            return Err(raw.invalid("it has no blocks and is not imported"));
        }
        Ok(())
    }

    #[inline(never)]
    fn block(&mut self, body: &mut Body<'a>, label: &Parsed<'a>, reader: &mut Reader<'a>) -> Lifted {
        let block = self.bind_label(&label.raw, label.raw.words[0])?;
        self.module[body.func].entry.get_or_insert(block);
        loop {
            let parsed = self.next_in_function(reader)?;
            let raw = &parsed.raw;
            self.operands.clear();
            match raw.op.effect() {
                Effect::Terminator => break self.terminator(body, block, &parsed)?,
                _ if self.module[block].merge != Merge::None && !matches!(raw.op, Op::Line | Op::NoLine) => {
                    return Err(raw.invalid("it stands between a merge instruction and its branch"));
                }
                Effect::Declaration => self.declaration_in_block(body, block, &parsed)?,
                Effect::Phi => self.phi(body, block, &parsed)?,
                _ if matches!(raw.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR) => {
                    body.insts.extend(self.extended_inst(&parsed)?);
                }
                _ => {
                    self.decode(raw, parsed.layout, parsed.words)?;
                    let head = self.head(&parsed)?;
                    body.insts.push(self.add(&parsed, head)?);
                }
            }
        }
        self.module[block].body = body.insts.clone();
        body.insts.clear();
        self.debug.end_block();
        Ok(())
    }

    fn declaration_in_block(&mut self, body: &Body, block: Block, parsed: &Parsed) -> Lifted {
        let raw = &parsed.raw;
        match (raw.op, raw.words) {
            (Op::Nop, _) => {}
            (Op::Line | Op::NoLine, _) => self.line(parsed)?,
            (Op::Undef, _) => self.constant(parsed)?,
            (Op::Variable | Op::UntypedVariableKHR, _) => {
                self.decode_declared(parsed)?;
                let head = self.head(parsed)?;
                let variable = self.add(parsed, head)?;
                check_declaration(&self.module, variable).map_err(|cause| raw.invalid(cause))?;
                if self.is_global(variable) || self.module[body.func].entry != Some(block) {
                    return Err(raw.invalid("a local variable must have Function storage and be in the first block"));
                }
                self.module[body.func].variables.push(variable);
            }
            (Op::SelectionMerge, &[merge, control]) => {
                self.module[block].merge = Merge::Selection { merge: self.target(body, raw, merge)?, control };
            }
            (Op::LoopMerge, &[merge, continue_target, ref control @ ..]) if !control.is_empty() => {
                let (merge, continue_target) =
                    (self.target(body, raw, merge)?, self.target(body, raw, continue_target)?);
                self.operands.extend(control.iter().map(|&word| self.module.literal(word)));
                let control = self.module.add(Inst::new(Op::LoopMerge, Type::VOID), &self.operands);
                self.module[block].merge = Merge::Loop { merge, continue_target, control };
            }
            (Op::SelectionMerge | Op::LoopMerge, _) => return Err(raw.invalid("it has the wrong number of operands")),
            _ => return Err(raw.invalid("it cannot be inside a block")),
        }
        Ok(())
    }

    #[inline]
    fn target(&mut self, body: &Body, raw: &RawInst, id: u32) -> Lifted<Block> {
        let block = self.block_named(raw, id)?;
        if block.index() < body.first_block {
            Err(raw.invalid("it names a block of another function"))
        } else {
            Ok(block)
        }
    }

    fn phi(&mut self, body: &mut Body<'a>, block: Block, parsed: &Parsed<'a>) -> Lifted {
        if body.insts.iter().any(|&inst| !self.module.op(inst).is_marker()) {
            return Err(parsed.raw.invalid("it is not at the start of its block"));
        }
        let head = self.head(parsed)?;
        let phi = self.add(parsed, head)?;
        self.module[block].phis.push(phi);
        body.phis.push((block, phi, parsed.raw));
        Ok(())
    }

    fn terminator(&mut self, body: &Body, block: Block, parsed: &Parsed) -> Lifted {
        let raw = &parsed.raw;
        match (raw.op, raw.words) {
            (Op::Branch, &[target]) => self.edge(body, raw, block, target)?,
            (Op::BranchConditional, &[condition, if_true, if_false, ref weights @ ..])
                if matches!(weights.len(), 0 | 2) =>
            {
                let condition = self.value_named(raw, condition)?;
                self.operands.push(condition);
                self.operands.extend(weights.iter().map(|&weight| self.module.literal(weight)));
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
        self.module[from].succs.push(to);
        if self.module[to].preds.last() != Some(&from) {
            self.module[to].preds.push(from);
        }
        if self.module[to].preds.len() > MAX_PREDECESSORS {
            return Err(LoadError::unsupported(format!("more than {MAX_PREDECESSORS} branches lead to one block")));
        }
        Ok(())
    }

    /// Finishes what needs the whole graph of a function.
    fn connect(&mut self, body: &Body) -> Lifted {
        self.order_phi_operands(body)?;
        (body.first_block..self.module.block_count())
            .for_each(|index| self.separate_continue(Block::from_index(index)));
        Ok(())
    }

    fn order_phi_operands(&mut self, body: &Body) -> Lifted {
        let local = |block: Block| Block::from_index(block.index() - body.first_block);
        let blocks = if body.phis.is_empty() { 0 } else { self.module.block_count() - body.first_block };
        let mut incoming: IdMap<Block, Option<Value>> = IdMap::new(blocks);
        for &(block, phi, ref raw) in &body.phis {
            let (pairs, rest) = raw.words[2..].as_chunks();
            let mismatch = || raw.invalid("it needs one value for each predecessor");
            if !rest.is_empty() || pairs.len() != self.module[block].preds.len() {
                return Err(mismatch());
            }
            for &[value, label] in pairs {
                let pred = local(self.target(body, raw, label)?);
                incoming.set(pred, Some(self.value_named(raw, value)?));
            }
            self.operands.clear();
            for &pred in &self.module[block].preds {
                self.operands.push(incoming[local(pred)].take().ok_or_else(mismatch)?);
            }
            self.module.set_operands(phi, &self.operands);
        }
        Ok(())
    }

    /// Gives a loop that is its own continue target a new one, on its back edge.
    fn separate_continue(&mut self, header: Block) {
        // Blocks follow their dominators, so the back edge is the last one to have been read.
        if let Merge::Loop { merge, continue_target, control } = self.module[header].merge
            && continue_target == header
            && let Some(&latch) = self.module[header].preds.last()
        {
            let continue_target = split_edge(&mut self.module, latch, header);
            set_merge(&mut self.module, header, Merge::Loop { merge, continue_target, control });
        }
    }
}
