//! Writes each declaration after those that it uses.

use super::Emitter;
use crate::ir::{Decorations, Effect, Inst, Op, Shape, Value};
use crate::util::Buffer;

#[derive(Default)]
pub(super) struct DeclarationState {
    /// Declarations that wait for their operands, each with the next operand to look at.
    stack: Buffer<(Value, usize)>,
    /// Pointers that have been declared ahead. Each is completed once no type is half written, which breaks cycles.
    incomplete_pointers: Vec<Value>,
    open_types: usize,
}

impl Emitter<'_> {
    pub(super) fn needs_declaration(&self, value: Value) -> bool {
        match self.module.op(value) {
            Op::Literal | Op::Function => false,
            op => op.effect() == Effect::Declaration || self.module.as_type(value).is_some(),
        }
    }

    pub(super) fn declare(&mut self, root: Value) {
        if self.try_scalar(root) {
            return;
        }

        self.start_declaration(root);
        loop {
            if self.globals.open_types == 0
                && let Some(pointer) = self.globals.incomplete_pointers.pop()
            {
                self.open_declaration(pointer);
            }
            let Some((value, next)) = self.globals.stack.pop() else {
                break;
            };
            match self.declare_scalars_until_blocked(value, next) {
                Some((next, needed)) => {
                    self.globals.stack.push((value, next));
                    self.start_declaration(needed);
                }
                None => {
                    self.globals.open_types -= usize::from(self.module.as_type(value).is_some());
                    self.write_declaration(value);
                }
            }
        }
    }

    fn start_declaration(&mut self, value: Value) {
        let id = self.id(value);
        match self.module.op(value) {
            Op::String => self.strings.write(Op::String, [id], self.module.packed_text(value)),
            Op::ExtInstImport => self
                .imports
                .write(Op::ExtInstImport, [id], self.module.packed_text(value)),
            Op::TypeForwardPointer => {
                self.declarations
                    .write(Op::TypeForwardPointer, [id, self.module.literal_operand(value, 0)], &[]);
                self.globals.incomplete_pointers.push(value);
            }
            _ => self.open_declaration(value),
        }
    }

    fn open_declaration(&mut self, value: Value) {
        self.globals.open_types += usize::from(self.module.as_type(value).is_some());
        self.globals.stack.push((value, 0));
    }

    /// Declares a plain scalar constant of a type that has been declared, as most declarations are.
    #[inline]
    fn try_scalar(&mut self, value: Value) -> bool {
        let Inst {
            op, ty, decorations, ..
        } = self.module[value];
        let is_ready =
            op == Op::Constant && decorations == Decorations::NONE && self.is_used(self.module.declaration(ty));
        if is_ready {
            self.write_scalar(value);
        }
        is_ready
    }

    /// Goes through a declaration's type, its operands from `next` on, and its decoration ids. It stops at one that
    /// has to be opened, and says which operand comes after that.
    fn declare_scalars_until_blocked(&mut self, value: Value, next: usize) -> Option<(usize, Value)> {
        let (module, count) = (self.module, self.module.operand_count(value));
        let mut blocks = |needed| !self.is_used(needed) && !self.try_scalar(needed) && self.needs_declaration(needed);
        let ty = module.declaration(module.ty(value));
        if blocks(ty) {
            return Some((0, ty));
        }
        for (index, &operand) in (next..).zip(module.stored_operands(value).get(next..).unwrap_or_default()) {
            if blocks(module.resolve(operand)) {
                return Some((index + 1, module.resolve(operand)));
            }
        }
        if module[value].decorations == Decorations::NONE {
            return None;
        }
        let decorations = module.decorations(value);
        let ids = decorations
            .iter()
            .flat_map(|decoration| decoration.ids())
            .map(|id| module.resolve(id));
        ids.map(|id| (count, id)).find(|&(_, id)| blocks(id))
    }

    fn write_scalar(&mut self, value: Value) {
        let module = self.module;
        let (op, ty, bits) = (module.op(value), module.ty(value), module.scalar_bits(value));
        let head = [self.words[module.declaration(ty)], self.id(value)];
        match (module.shape(ty), op, bits) {
            (Shape::Bool, Op::Constant, 0) => self.declarations.write(Op::ConstantFalse, head, &[]),
            (Shape::Bool, Op::Constant, _) => self.declarations.write(Op::ConstantTrue, head, &[]),
            (Shape::Bool, _, 0) => self.declarations.write(Op::SpecConstantFalse, head, &[]),
            (Shape::Bool, ..) => self.declarations.write(Op::SpecConstantTrue, head, &[]),
            (shape, ..) => match number_words(shape, bits) {
                (low, None) => self.declarations.write(op, [head[0], head[1], low], &[]),
                (low, Some(high)) => self.declarations.write(op, head, &[low, high]),
            },
        }
    }

    fn write_declaration(&mut self, value: Value) {
        let module = self.module;
        let (op, ty, id) = (module.op(value), module.ty(value), self.words[value]);
        let type_id = self.words[module.declaration(ty)];
        if matches!(op, Op::Constant | Op::SpecConstant) {
            self.write_scalar(value);
        } else {
            let start = self.declarations.open(if op == Op::TypeForwardPointer {
                Op::TypePointer
            } else {
                op
            });
            if module.as_type(value).is_none() {
                self.declarations.push(type_id);
            }
            self.declarations.push(id);
            for &operand in module.stored_operands(value) {
                let word = self.word(operand);
                self.declarations.push(word);
            }
            self.declarations.close(start);
        }
        self.decorate(value);
    }
}

/// The one or two words of a literal number. One narrower than a word is sign-extended if its type is signed.
#[inline]
pub(super) fn number_words(shape: Shape, bits: u64) -> (u32, Option<u32>) {
    match shape {
        Shape::Int { width: 64, .. } | Shape::Float { width: 64 } | Shape::EncodedFloat { width: 64 } => {
            (bits as u32, Some((bits >> 32) as u32))
        }
        Shape::Int { width, signed: true } => (((bits << (32 - width)) as i32 >> (32 - width)) as u32, None),
        _ => (bits as u32, None),
    }
}
