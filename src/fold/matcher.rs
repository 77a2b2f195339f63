//! Applies the algebraic rules. This alone deals with operand order, vectors, types and decorations.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::eval::{self, Known};
use super::rules::{self, NAMES, Pattern, Rule};
use super::{FloatRules, Folded};
use crate::ir::{Decorations, Kind, Module, Numeric, Op, Operands, Scalar, Signature, Traits, Type, Value};

/// A rule, with the opcodes that its first two operands must have, which rejects nearly every candidate at once.
struct Candidate {
    heads: [Option<Op>; 2],
    is_swapped: bool,
    rule: &'static Rule,
}

/// The candidates for each opcode.
struct Index {
    ranges: Vec<(u16, u16)>,
    candidates: Vec<Candidate>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let head = |pattern: Option<&Pattern>| match pattern? {
        Pattern::Any(_) => None,
        Pattern::Inst(op, _) => Some(*op),
        _ => Some(Op::Constant),
    };
    let mut all = Vec::new();
    for rule in rules::all() {
        let Pattern::Inst(op, args) = rule.pattern else { unreachable!("a rule matches an instruction") };
        let [first, second] = [head(args.first()), head(args.get(1))];
        all.push((op.opcode(), Candidate { heads: [first, second], is_swapped: false, rule }));
        // Constants have been moved to the right, so a rule that names one needs no second order.
        if op.is_commutative() && second != Some(Op::Constant) && (first, second) != (None, None) {
            all.push((op.opcode(), Candidate { heads: [second, first], is_swapped: true, rule }));
        }
    }
    all.sort_by_key(|&(opcode, _)| opcode);
    let mut ranges = vec![(0, 0); all.last().map_or(0, |&(opcode, _)| usize::from(opcode) + 1)];
    let mut start = 0;
    for group in all.chunk_by(|a, b| a.0 == b.0) {
        ranges[usize::from(group[0].0)] = (start, start + group.len() as u16);
        start += group.len() as u16;
    }
    Index { ranges, candidates: all.into_iter().map(|(_, candidate)| candidate).collect() }
});

#[inline]
pub(super) fn apply_rules(module: &mut Module, floats: FloatRules, inst: Value) -> Option<Folded> {
    let (index, op) = (&*INDEX, module.op(inst));
    let &(start, end) = index.ranges.get(usize::from(op.opcode())).filter(|(start, end)| start < end)?;
    let head = |position| {
        let op = module.op(module.optional_operand(inst, position)?);
        Some(if op == Op::ConstantComposite { Op::Constant } else { op })
    };
    let mut heads = [head(0), head(1)];
    if op.is_commutative() && heads[0] == Some(Op::Constant) && heads[1] != heads[0] {
        let [constant, other] = module.args(inst);
        module.set_operands(inst, &[other, constant]);
        heads.reverse();
    }
    let fits = |wanted: Option<Op>, found| wanted.is_none() || wanted == found;
    let candidates = index.candidates[start.into()..end.into()].iter();
    candidates
        .filter(|candidate| fits(candidate.heads[0], heads[0]) && fits(candidate.heads[1], heads[1]))
        .find_map(|candidate| apply(module, floats, inst, candidate.rule, candidate.is_swapped))
}

fn apply(module: &mut Module, floats: FloatRules, inst: Value, rule: &Rule, is_swapped: bool) -> Option<Folded> {
    let Pattern::Inst(_, args) = rule.pattern else { return None };
    let mut found = Match { values: [None; NAMES], traits: Traits::empty(), is_uniformly_decorated: true, root: inst };
    if !found.operands(module, inst, args, is_swapped) || !floats.allows(rule.needs, found.traits) {
        return None;
    }
    if let Some(condition) = &rule.condition {
        let truth = found.constant(module, floats, condition, module.numeric_of(inst)?)?;
        truth.components().iter().all(|&lane| lane == 1).then_some(())?;
    }
    found.replace(module, floats, &rule.replacement)
}

#[derive(Clone, Copy)]
struct Match {
    root: Value,
    values: [Option<Value>; NAMES],
    /// The traits of all the matched instructions together.
    traits: Traits,
    is_uniformly_decorated: bool,
}

impl Match {
    fn operands(&mut self, module: &Module, inst: Value, args: &[Pattern], is_swapped: bool) -> bool {
        self.traits |= module.traits(inst);
        self.is_uniformly_decorated &= module[inst].decorations == module[self.root].decorations;
        let position = |index| if is_swapped { 1 - index } else { index };
        args.iter().enumerate().all(|(index, arg)| self.value(module, module.operand(inst, position(index)), arg))
    }

    fn value(&mut self, module: &Module, value: Value, pattern: &Pattern) -> bool {
        match *pattern {
            Pattern::Constant(_) if module.constant_lanes(value).is_none() => false,
            Pattern::Any(name) | Pattern::Constant(name) => *self.values[name].get_or_insert(value) == value,
            Pattern::Number(number) => module
                .numeric_of(value)
                .is_some_and(|format| module.constant_splat(value) == Some(number_bits(format.scalar, number))),
            Pattern::Width => false,
            Pattern::Inst(op, _) if module.op(value) != op => false,
            Pattern::Inst(op, args) => {
                let before = *self;
                self.operands(module, value, args, false) || {
                    *self = before;
                    op.is_commutative() && self.operands(module, value, args, true)
                }
            }
        }
    }

    /// The first value that a pattern names, which gives its type to the numbers around it.
    fn first_value(&self, pattern: &Pattern) -> Option<Value> {
        match *pattern {
            Pattern::Any(name) | Pattern::Constant(name) => self.values[name],
            Pattern::Inst(_, args) => args.iter().find_map(|arg| self.first_value(arg)),
            _ => None,
        }
    }

    /// Evaluates a pattern over constants, whose bare numbers have this format unless a sibling says otherwise.
    fn constant(&self, module: &Module, floats: FloatRules, pattern: &Pattern, format: Numeric) -> Option<Known> {
        let format = self.first_value(pattern).map_or(Some(format), |value| module.numeric_of(value))?;
        let splat = |bits| {
            Some(Known { format, lanes: std::array::from_fn(|lane| bits * u64::from(lane < format.lanes.into())) })
        };
        match *pattern {
            Pattern::Any(name) | Pattern::Constant(name) => {
                Some(Known { format, lanes: module.constant_lanes(self.values[name]?)? })
            }
            Pattern::Number(number) => splat(number_bits(format.scalar, number)),
            Pattern::Width => splat(module.numeric_of(self.root)?.scalar.width.into()),
            Pattern::Inst(op, args) => {
                let arg = |arg| self.constant(module, floats, arg, format).filter(|known| known.format == format);
                let args: SmallVec<[Known; 2]> = args.iter().map(arg).collect::<Option<_>>()?;
                let is_test = matches!(op.signature(), Signature::IntCompare | Signature::FloatTest(_));
                let format = if is_test { Numeric { scalar: Scalar::BOOL, ..format } } else { format };
                let result = Known { format, lanes: eval::lanes(op, format, &args)? };
                floats.may_fold(op, Traits::empty(), &args, &result).then_some(result)
            }
        }
    }

    /// The value for a pattern that is a name or a constant expression.
    fn build(&self, module: &mut Module, floats: FloatRules, pattern: &Pattern, ty: Type) -> Option<Value> {
        if let Pattern::Any(name) | Pattern::Constant(name) = *pattern {
            return self.values[name];
        }
        let ty = self.first_value(pattern).map_or(ty, |value| module.ty(value));
        let known = self.constant(module, floats, pattern, module.numeric(ty)?)?;
        Some(module.constant_from_lanes(ty, known.lanes))
    }

    fn replace(&self, module: &mut Module, floats: FloatRules, replacement: &Pattern) -> Option<Folded> {
        let (root, ty) = (self.root, module.ty(self.root));
        let Pattern::Inst(op, args) = *replacement else {
            let value = self.build(module, floats, replacement, ty)?;
            let is_compatible = module.numeric(ty).is_some() && module.numeric_of(value) == module.numeric(ty);
            return (is_compatible || module.ty(value) == ty).then_some(Folded::Into(value));
        };
        let decorations = self.decorations(module)?;
        let operands: Operands = args.iter().map(|arg| self.build(module, floats, arg, ty)).collect::<Option<_>>()?;
        if !crate::verify::fits_types(module, op, ty, &operands) {
            return None;
        }
        module[root].decorations = decorations;
        module.rewrite(root, op, &operands);
        Some(Folded::Rewritten)
    }

    /// The decorations of the one instruction that stands for all the matched ones, if any will do.
    fn decorations(&self, module: &Module) -> Option<Decorations> {
        // Dropping these only takes away licence from the driver.
        let droppable = Traits::RELAXED | Traits::NO_WRAP;
        if self.is_uniformly_decorated && !self.traits.contains(Traits::NO_WRAP) {
            return Some(module[self.root].decorations);
        }
        droppable.contains(self.traits).then_some(Decorations::NONE)
    }
}

fn number_bits(format: Scalar, number: f64) -> u64 {
    if format.kind == Kind::Float { eval::from_f64(format, number) } else { number as i64 as u64 & format.mask() }
}
