//! Functions, blocks and the instructions in them.

use spirv::StorageClass;

use super::{Lifted, Lifter, Parsed};
use crate::check::check_declaration;
use crate::diagnostics::LoadError;
use crate::edit::{set_entry, set_merge};
use crate::ir::{Block, Effect, Func, Inst, Merge, Op, Traits, Type, Value};
use crate::spv::{RawInst, Reader};
use crate::util::Buffer;

/// The function being lifted.
pub(super) struct Body<'a> {
    func: Func,
    /// Blocks are numbered in order of first mention, so those of earlier functions are all below this.
    pub first_block: usize,
    /// Each phi with its block, to be put in predecessor order once all edges are known.
    pub phis: Buffer<(Block, Value, RawInst<'a>)>,
    /// The body of the current block, which is then allocated once.
    pub insts: Buffer<Value>,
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
        let &[control, signature] = parsed.words else {
            return Err(raw.invalid("it needs a control mask and a type"));
        };
        let signature = self.module.declaration(self.type_named(raw, signature)?);
        let head = self.head(parsed)?;
        let func = self.module.add_function(head, signature, control);
        self.bind(parsed, self.module[func].value)?;
        let first_forward_use = self.forward_use_count();
        let mut body = Body {
            func,
            first_block: self.module.block_count(),
            phis: Buffer::default(),
            insts: std::mem::take(&mut self.insts),
        };
        loop {
            let inner = self.next_in_function(reader)?;
            match inner.raw.op {
                Op::FunctionParameter if self.module[func].entry().is_none() => {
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
        self.connect(&body)?;
        self.insts = body.insts;
        Ok(())
    }

    #[inline(always)]
    fn next_in_function(&mut self, reader: &mut Reader<'a>) -> Lifted<Parsed<'a>> {
        self.parse(
            reader
                .read()?
                .ok_or_else(|| reader.cut_short("a function has no OpFunctionEnd"))?,
        )
    }

    fn is_debug_state(&self, parsed: &Parsed) -> bool {
        self.module.debug.set.is_some()
            && parsed.words.first().and_then(|&set| self.ids.defined(set)) == self.module.debug.set
    }

    fn check_signature(&self, raw: &RawInst, func: Func) -> Lifted {
        let (module, function) = (&self.module, &self.module[func]);
        let actual = [function.value]
            .into_iter()
            .chain(function.params.iter().copied())
            .map(|value| module.ty(value));
        let declared = module
            .operands(function.signature)
            .map(|declaration| module.ty(declaration));
        if module.op(function.signature) != Op::TypeFunction || !actual.eq(declared) {
            return Err(raw.invalid("its result and parameters do not match its function type"));
        }
        if function.entry().is_none() && !module.traits(function.value).contains(Traits::LINKED) {
            return Err(raw.invalid("it has no blocks and is not imported"));
        }
        Ok(())
    }

    #[inline(never)]
    fn block(&mut self, body: &mut Body<'a>, label: &Parsed<'a>, reader: &mut Reader<'a>) -> Lifted {
        let block = self.bind_label(&label.raw, label.raw.words[0])?;
        if self.module[body.func].entry().is_none() {
            set_entry(&mut self.module, body.func, block);
        } else if self.module[block].preds().is_empty() {
            // If every other block is entered from an earlier one, all can be reached.
            self.module.request_pruning();
        }
        let mut has_merge = false;
        loop {
            if !has_merge {
                self.plain_insts(&mut body.insts, reader)?;
            }
            let parsed = self.next_in_function(reader)?;
            let raw = &parsed.raw;
            self.operands.clear();
            match raw.op.effect() {
                Effect::Terminator => break self.terminator(body, block, &parsed)?,
                _ if has_merge && !matches!(raw.op, Op::Line | Op::NoLine) => {
                    return Err(raw.invalid("it stands between a merge instruction and its branch"));
                }
                Effect::Declaration => {
                    self.declaration_in_block(body, block, &parsed)?;
                    has_merge = self.module[block].merge() != Merge::None;
                }
                Effect::Phi => self.phi(body, block, &parsed)?,
                _ if raw.op.is_extended() => {
                    body.insts.extend(self.extended_inst(&parsed)?);
                }
                _ => {
                    self.decode(raw, parsed.layout, parsed.words)?;
                    let mut head = self.head(&parsed)?;
                    self.has_calls |= head.op == Op::FunctionCall;
                    if head.op == Op::CopyMemory {
                        body.insts.extend(self.load_for_copy(raw, &mut head));
                    }
                    body.insts.push(self.add(&parsed, head)?);
                }
            }
        }
        self.module[block].body = self.module.new_list(&body.insts);
        body.insts.clear();
        self.debug.end_block();
        Ok(())
    }

    /// Lifts the instructions that come next, as long as they need no more than their operands looked up. That is
    /// nearly all of them, and this loop has nothing else to keep in its registers.
    #[inline(never)]
    fn plain_insts(&mut self, insts: &mut Vec<Value>, reader: &mut Reader<'a>) -> Lifted {
        let mut ahead = reader.clone();
        while let Some(raw) = ahead.read()?
            && !matches!(
                raw.op.effect(),
                Effect::Terminator | Effect::Declaration | Effect::Phi | Effect::Opaque
            )
        {
            let parsed = self.parse(raw)?;
            let Some((ids, literals)) = parsed.layout.split_plain(parsed.words) else {
                break;
            };
            let head = self.head(&parsed)?;
            let draft = self.module.start_draft();
            for &id in ids {
                let operand = self.value_named(&raw, id)?;
                self.module.extend_draft(&draft, operand);
            }
            for &number in literals {
                let operand = self.module.literal(number);
                self.module.extend_draft(&draft, operand);
            }
            let inst = self.module.finish_draft(draft, head);
            self.bind(&parsed, inst)?;
            insts.push(inst);
            reader.catch_up(&ahead);
        }
        Ok(())
    }

    /// Makes a copy to or from a local into a store of a new load, which every pass understands.
    #[cold]
    fn load_for_copy(&mut self, raw: &RawInst, copy: &mut Inst) -> Option<Value> {
        let (module, &[target, source]) = (&mut self.module, &self.operands[..]) else {
            return None;
        };
        let is_local = |pointer| {
            matches!(
                module.storage_class(pointer),
                Some(StorageClass::Function | StorageClass::Private)
            )
        };
        let ty = module
            .pointee(source)
            .filter(|&ty| module.pointee(target) == Some(ty) && module.is_plain_data(ty))?;
        if !is_local(target) && !is_local(source) {
            return None;
        }
        let load = module.add(Inst::new(Op::Load, ty).at(copy.loc), &[source]);
        self.offsets.set(load, raw.offset as u32);
        (copy.op, self.operands[1]) = (Op::Store, load);
        Some(load)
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
                if self.is_global(variable) || self.module[body.func].entry() != Some(block) {
                    return Err(raw.invalid("a local variable must have Function storage and be in the first block"));
                }
                self.module[body.func].variables.push(variable);
            }
            (Op::SelectionMerge, &[merge, control]) => {
                let merge = self.target(body, raw, merge)?;
                set_merge(&mut self.module, block, Merge::Selection { merge, control });
            }
            (Op::LoopMerge, &[merge, continue_target, ref control @ ..]) if !control.is_empty() => {
                let (merge, continue_target) =
                    (self.target(body, raw, merge)?, self.target(body, raw, continue_target)?);
                self.operands
                    .extend(control.iter().map(|&word| self.module.literal(word)));
                let control = self.module.add(Inst::new(Op::LoopMerge, Type::VOID), &self.operands);
                set_merge(
                    &mut self.module,
                    block,
                    Merge::Loop {
                        merge,
                        continue_target,
                        control,
                    },
                );
            }
            (Op::SelectionMerge | Op::LoopMerge, _) => return Err(raw.invalid("it has the wrong number of operands")),
            _ => return Err(raw.invalid("it cannot be inside a block")),
        }
        Ok(())
    }
}
