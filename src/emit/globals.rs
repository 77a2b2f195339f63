//! Writes each declaration after those that it uses.

use smallvec::SmallVec;

use super::Emitter;
use crate::ir::{Decorations, Effect, Op, Shape, Type, Value};

#[derive(Default)]
pub(super) struct State {
    /// Declarations that wait for their operands, each with the next operand to look at.
    stack: Vec<(Value, usize)>,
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
        self.start_declaration(root);
        loop {
            if self.globals.open_types == 0
                && let Some(pointer) = self.globals.incomplete_pointers.pop()
            {
                self.open_declaration(pointer);
            }
            let Some((value, next)) = self.globals.stack.pop() else { break };
            match self.missing_dependency(value, next) {
                Some((index, needed)) => {
                    self.globals.stack.push((value, index + 1));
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
            Op::ExtInstImport => self.imports.write(Op::ExtInstImport, [id], self.module.packed_text(value)),
            Op::TypeForwardPointer => {
                self.declarations.write(Op::TypeForwardPointer, [id, self.module.literal_operand(value, 0)], &[]);
                self.globals.incomplete_pointers.push(value);
            }
            // Most declarations are of this kind.
            Op::Constant if self.missing_dependency(value, 0).is_none() => self.write_declaration(value),
            _ => self.open_declaration(value),
        }
    }

    fn open_declaration(&mut self, value: Value) {
        self.globals.open_types += usize::from(self.module.as_type(value).is_some());
        self.globals.stack.push((value, 0));
    }

    /// The first of a declaration's type, operands and decoration ids, from `next` on, that is still to be declared.
    #[inline]
    fn missing_dependency(&self, value: Value, next: usize) -> Option<(usize, Value)> {
        let (module, count) = (self.module, self.module.operand_count(value));
        let is_missing = |&(_, needed): &(usize, Value)| !self.is_used(needed) && self.needs_declaration(needed);
        let in_operands =
            || (next.max(1)..=count).map(|index| (index, module.operand(value, index - 1))).find(is_missing);
        let in_decorations = || {
            let ids = module.decorations(value).iter().flat_map(|decoration| decoration.ids());
            (count + 1..).zip(ids.map(|id| module.resolve(id))).find(is_missing)
        };
        Some((0, module.declaration(module.ty(value))))
            .filter(is_missing)
            .or_else(in_operands)
            .or_else(|| (module[value].decorations != Decorations::NONE).then(in_decorations)?)
    }

    fn write_declaration(&mut self, value: Value) {
        let module = self.module;
        let (op, ty, id) = (module.op(value), module.ty(value), self.words[value]);
        let type_id = self.words[module.declaration(ty)];
        if matches!(op, Op::Constant | Op::SpecConstant) {
            let bits = module.scalar_bits(value);
            let (op, words) = match (module.shape(ty), op, bits) {
                (Shape::Bool, Op::Constant, 0) => (Op::ConstantFalse, SmallVec::new()),
                (Shape::Bool, Op::Constant, _) => (Op::ConstantTrue, SmallVec::new()),
                (Shape::Bool, _, 0) => (Op::SpecConstantFalse, SmallVec::new()),
                (Shape::Bool, ..) => (Op::SpecConstantTrue, SmallVec::new()),
                _ => (op, self.number_words(ty, bits)),
            };
            self.declarations.write(op, [type_id, id], &words);
        } else {
            let start = self.declarations.open(if op == Op::TypeForwardPointer { Op::TypePointer } else { op });
            if module.as_type(value).is_none() {
                self.declarations.push(type_id);
            }
            self.declarations.push(id);
            for operand in module.operands(value) {
                let word = self.word(operand);
                self.declarations.push(word);
            }
            self.declarations.close(start);
        }
        self.decorate(value);
    }

    /// A literal number of some type. One narrower than a word is sign-extended if its type is signed.
    pub(super) fn number_words(&self, ty: Type, bits: u64) -> SmallVec<[u32; 2]> {
        match self.module.shape(ty) {
            Shape::Int { width: 64, .. } | Shape::Float { width: 64 } | Shape::EncodedFloat { width: 64 } => {
                SmallVec::from_buf([bits as u32, (bits >> 32) as u32])
            }
            Shape::Int { width, signed: true } => {
                SmallVec::from_slice(&[((bits << (32 - width)) as i32 >> (32 - width)) as u32])
            }
            _ => SmallVec::from_slice(&[bits as u32]),
        }
    }
}
