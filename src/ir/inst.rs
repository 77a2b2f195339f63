//! Instructions: one generic form for every opcode.

use std::hint::cold_path;

use smallvec::SmallVec;

use super::module::Definition;
use super::{Decorations, Loc, Module, Op, Traits, Type};
use crate::util::{IdMap, id_type};

id_type! {
    /// An instruction, or the value that it gives.
    Value
}

/// A short list of operands, for building an instruction.
pub type Operands = SmallVec<[Value; 8]>;

/// An instruction. Its operands are those of SPIR-V after the result, except that:
///
/// - a phi has one for each predecessor of its block, in the same order, and no labels;
/// - a branch has no labels, and the cases of a switch are constants;
/// - GLSL.std.450 instructions and debug markers have no set or number, which are folded into `op`.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    /// The opcode.
    pub op: Op,
    pub(super) len: u16,
    /// Where the operands start in the pool. A literal, scalar constant, string or function keeps its payload here.
    pub(super) start: u32,
    /// The result type: void where there is no result, and for a type the type itself.
    pub ty: Type,
    /// The decorations on the result.
    pub decorations: Decorations,
    /// Where it is in the source.
    pub loc: Loc,
}

impl Inst {
    /// An instruction with no operands, decorations or location.
    pub fn new(op: Op, ty: Type) -> Self {
        Self {
            op,
            len: 0,
            start: 0,
            ty,
            decorations: Decorations::NONE,
            loc: Loc::NONE,
        }
    }

    /// The same, at a source location.
    pub fn at(self, loc: Loc) -> Self {
        Self { loc, ..self }
    }

    /// The same, with decorations.
    pub fn decorated(self, decorations: Decorations) -> Self {
        Self { decorations, ..self }
    }

    pub(super) fn with_payload(self, payload: u32) -> Self {
        Self {
            len: 0,
            start: payload,
            ..self
        }
    }

    #[inline]
    pub(super) fn range(&self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.len)
    }
}

impl Value {
    /// Literals below this are made up front, so finding one needs no hashing.
    pub(super) const SMALL_LITERALS: u32 = 16;

    /// The literal operand 0.
    pub const LITERAL_ZERO: Self = Self::small_literal(0);

    pub(super) const fn small_literal(number: u32) -> Self {
        Self::at(number)
    }
}

impl Module {
    /// The opcode of an instruction.
    #[inline(always)]
    pub fn op(&self, value: Value) -> Op {
        self[value].op
    }

    /// The type of a value.
    #[inline(always)]
    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// The value that stands for this one, after all replacements.
    #[inline(always)]
    pub fn resolve(&self, value: Value) -> Value {
        resolve(&self.values, value)
    }

    /// Makes every use of `old` a use of `new`. The caller takes `old` out of its block, or leaves it to die.
    #[inline(always)]
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.values[old].alias = Some(new);
        }
    }

    /// Whether the value has been replaced.
    #[inline(always)]
    pub fn is_replaced(&self, value: Value) -> bool {
        self.values[value].alias.is_some()
    }

    /// Replaces an instruction by a value of its type, and says whether it can now leave its block.
    ///
    /// An instruction marked `NonUniform` becomes a copy instead, because drivers look for the mark on that very id.
    #[inline(always)]
    pub fn forward(&mut self, inst: Value, value: Value) -> bool {
        if !self.can_forward(inst, value) {
            self.make_marked_copy(inst, value);
            return false;
        }
        self.replace(inst, value);
        true
    }

    #[cold]
    fn make_marked_copy(&mut self, inst: Value, value: Value) {
        self.rewrite(inst, Op::CopyObject, &[value]);
        self[inst].decorations = self.decorations_only(inst, spirv::Decoration::NonUniform);
    }

    /// Whether [`Self::forward`] would let the instruction go.
    #[inline(always)]
    pub fn can_forward(&self, inst: Value, value: Value) -> bool {
        let is_marked = |value| self.traits(value).contains(Traits::NON_UNIFORM);
        self[inst].decorations == Decorations::NONE
            || !is_marked(inst)
            || is_marked(value)
            || self.op(value).is_constant()
    }

    /// How many operands an instruction has.
    #[inline(always)]
    pub fn operand_count(&self, inst: Value) -> usize {
        self[inst].len.into()
    }

    /// The operands as they are stored, which may since have been replaced.
    #[inline(always)]
    pub fn stored_operands(&self, inst: Value) -> &[Value] {
        let Some(operands) = self.pool.get(self[inst].range()) else {
            // A payload may lie beyond the pool.
            cold_path();
            return &[];
        };
        operands
    }

    /// One operand.
    #[inline(always)]
    pub fn operand(&self, inst: Value, index: usize) -> Value {
        self.resolve(self.pool[self[inst].range()][index])
    }

    /// An operand that may be absent.
    #[inline(always)]
    pub fn optional_operand(&self, inst: Value, index: usize) -> Option<Value> {
        self.stored_operands(inst)
            .get(index)
            .map(|&operand| self.resolve(operand))
    }

    /// The first `N` operands, as in `let [pointer, value] = module.args(store)`.
    #[inline(always)]
    pub fn args<const N: usize>(&self, inst: Value) -> [Value; N] {
        let operands = &self.pool[self[inst].range()][..N];
        std::array::from_fn(|index| self.resolve(operands[index]))
    }

    /// Every operand.
    #[inline(always)]
    pub fn operands(&self, inst: Value) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone + '_ {
        self.stored_operands(inst).iter().map(|&operand| self.resolve(operand))
    }

    /// The operands from the one at `first` on.
    #[inline(always)]
    pub fn operands_from(
        &self,
        inst: Value,
        first: usize,
    ) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone + '_ {
        let operands = self.stored_operands(inst).get(first..).unwrap_or_default();
        operands.iter().map(|&operand| self.resolve(operand))
    }

    /// Whether two instructions do the same to the same operands.
    #[inline(always)]
    pub fn are_alike(&self, a: Value, b: Value) -> bool {
        let key = |inst: Value| (self[inst].op, self[inst].len, self[inst].ty, self[inst].decorations);
        if key(a) != key(b) {
            return false;
        }
        for (&one, &other) in self.stored_operands(a).iter().zip(self.stored_operands(b)) {
            if one != other && self.resolve(one) != self.resolve(other) {
                return self.op(a).is_commutative() && self.args(a) == [self.operand(b, 1), self.operand(b, 0)];
            }
        }
        true
    }

    /// Resolves the operands in place, shortening chains of aliases so that later reads are direct.
    #[inline(always)]
    pub fn resolve_operands(&mut self, inst: Value) {
        let range = self[inst].range();
        for slot in &mut self.pool[range] {
            let next = self.values[*slot].alias.unwrap_or(*slot);
            // Whether there is one alias is hard to predict, and so is not asked. Longer chains are rare.
            *slot = match self.values[next].alias {
                None => next,
                Some(_) => shorten_aliases(&mut self.values, *slot),
            };
        }
    }

    /// Changes one operand.
    #[inline]
    pub fn set_operand(&mut self, inst: Value, index: usize, value: Value) {
        let range = self[inst].range();
        self.pool[range][index] = value;
    }

    /// Changes all the operands.
    #[inline]
    pub fn set_operands(&mut self, inst: Value, operands: &[Value]) {
        if operands.len() > self.operand_count(inst) || operands.is_empty() {
            self[inst] = self.with_operands(self[inst], operands);
        } else {
            self[inst].len = operands.len() as u16;
            let range = self[inst].range();
            match (&mut self.pool[range], operands) {
                // These are too common to pay for a call to `memcpy`.
                ([slot], &[only]) => *slot = only,
                ([first, second], &[a, b]) => (*first, *second) = (a, b),
                (slots, _) => slots.copy_from_slice(operands),
            }
        }
    }

    /// Drops one operand and moves the last into its place.
    pub fn swap_remove_operand(&mut self, inst: Value, index: usize) {
        let range = self[inst].range();
        self.pool.swap(range.start + index, range.end - 1);
        self[inst].len -= 1;
    }

    /// Changes each operand by a function of it.
    #[inline]
    pub fn map_operands(&mut self, inst: Value, mut map: impl FnMut(Value) -> Value) {
        let range = self[inst].range();
        for operand in &mut self.pool[range] {
            *operand = map(resolve(&self.values, *operand));
        }
    }

    /// Turns an instruction into another that gives the same value.
    #[inline]
    pub fn rewrite(&mut self, inst: Value, op: Op, operands: &[Value]) {
        self[inst].op = op;
        self.set_operands(inst, operands);
    }

    /// The literal operand with this number.
    #[inline(always)]
    pub fn literal(&mut self, number: u32) -> Value {
        if number < Value::SMALL_LITERALS {
            return Value::small_literal(number);
        }
        self.intern_number(Inst::new(Op::Literal, Type::VOID), number.into())
    }

    /// The number in a literal operand.
    #[inline(always)]
    pub fn literal_value(&self, literal: Value) -> u32 {
        debug_assert_eq!(self.op(literal), Op::Literal);
        self[literal].start
    }

    /// The number in an operand that the grammar makes a literal.
    #[inline(always)]
    pub fn literal_operand(&self, inst: Value, index: usize) -> u32 {
        // A literal is never replaced.
        self.literal_value(self.pool[self[inst].range()][index])
    }

    /// The numbers in the operands from `first` on, which must be literals.
    pub fn literal_operands(&self, inst: Value, first: usize) -> SmallVec<[u32; 4]> {
        self.operands_from(inst, first)
            .map(|literal| self.literal_value(literal))
            .collect()
    }
}

#[inline(always)]
fn resolve(values: &IdMap<Value, Definition>, mut value: Value) -> Value {
    while let Some(next) = values[value].alias {
        value = next;
    }
    value
}

/// Points each link of a chain of aliases at its end, which it returns.
#[inline(never)]
fn shorten_aliases(values: &mut IdMap<Value, Definition>, mut link: Value) -> Value {
    let end = resolve(values, link);
    while link != end {
        link = values[link].alias.replace(end).unwrap_or(end);
    }
    end
}
