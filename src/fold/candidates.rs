//! Finds the few rules that may match an instruction, from the classes of its first two operands.

use std::sync::LazyLock;

use super::floats::{Assumption, FloatRules};
use super::matcher::number_bits;
use super::rules::{self, Pattern, Rule};
use crate::ir::{Kind, Module, Op, Scalar, Traits, Value};
use crate::util::mix;

/// A short hash of an operand: of the bits of a constant or of its first component, and otherwise of its opcode.
#[derive(Clone, Copy)]
struct OperandClass(u8);

impl OperandClass {
    const COUNT: usize = 64;
    /// A bit for each class of a scalar constant. The others are for opcodes.
    const SCALARS: u64 = u32::MAX as u64;

    #[inline]
    fn of(module: &Module, value: Value) -> Self {
        let first = match module.op(value) {
            Op::ConstantComposite => module.optional_operand(value, 0).unwrap_or(value),
            _ => value,
        };
        module
            .constant_int(first)
            .map_or_else(|| Self::of_op(module.op(value)), Self::of_bits)
    }

    #[inline]
    fn of_bits(bits: u64) -> Self {
        Self((mix(0, bits) >> 59) as u8)
    }

    #[inline]
    fn of_op(op: Op) -> Self {
        Self(32 + Self::of_bits(op.opcode().into()).0)
    }

    fn bit(self) -> u64 {
        1 << self.0
    }

    /// A bit for each class that an operand which matches a pattern can have.
    fn fitting(pattern: Option<&Pattern>) -> u64 {
        let formats = [
            (Kind::Bool, &[1][..]),
            (Kind::Int, &[8, 16, 32, 64]),
            (Kind::Float, &[16, 32, 64]),
        ];
        let scalars = formats
            .into_iter()
            .flat_map(|(kind, all)| all.iter().map(move |&width| Scalar { kind, width }));

        match pattern {
            Some(&Pattern::Inst(op, _)) => Self::of_op(op).bit(),
            Some(Pattern::Constant(_)) => Self::SCALARS,
            Some(&Pattern::Number(number)) => {
                scalars.fold(0, |all, format| all | Self::of_bits(number_bits(format, number)).bit())
            }
            _ => u64::MAX,
        }
    }
}

/// A rule in one order of operands.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub rule: &'static Rule,
    pub is_swapped: bool,
}

/// A bit for each candidate of one opcode.
type Choice = u16;

/// The candidates of one opcode.
struct Group {
    candidates: Vec<Candidate>,
    /// For each of the two operands, the candidates that each class leaves.
    fitting: [[Choice; OperandClass::COUNT]; 2],
    /// The candidates that do not need the two to be one value.
    for_distinct: Choice,
    /// The candidates that do not need fast math.
    exact: Choice,
}

impl Group {
    fn add(&mut self, candidate: Candidate, operands: [Option<&Pattern>; 2]) {
        let bit = Choice::checked_shl(1, self.candidates.len() as u32).expect("`Choice` has a bit for each candidate");
        self.candidates.push(candidate);
        for (choices, classes) in self.fitting.iter_mut().zip(operands.map(OperandClass::fitting)) {
            for (class, choice) in (0..).zip(choices) {
                *choice |= bit * Choice::from(classes >> class & 1 == 1);
            }
        }
        if !matches!(operands, [Some(Pattern::Any(a)), Some(Pattern::Any(b))] if a == b) {
            self.for_distinct |= bit;
        }
        if candidate.rule.needs != Assumption::FastMath {
            self.exact |= bit;
        }
    }
}

struct Index {
    /// One more than a position in `groups`.
    by_opcode: Vec<u8>,
    groups: Vec<Group>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index {
        by_opcode: vec![0; Op::COUNT],
        groups: Vec::new(),
    };
    for rule in rules::all() {
        let Pattern::Inst(op, args) = rule.pattern else {
            unreachable!("a rule matches an instruction")
        };
        let position = &mut index.by_opcode[usize::from(op.opcode())];
        if *position == 0 {
            index.groups.push(Group {
                candidates: Vec::new(),
                fitting: [[0; OperandClass::COUNT]; 2],
                for_distinct: 0,
                exact: 0,
            });
            *position = index.groups.len() as u8;
        }
        let (group, first, second) = (&mut index.groups[usize::from(*position) - 1], args.first(), args.get(1));
        group.add(
            Candidate {
                rule,
                is_swapped: false,
            },
            [first, second],
        );
        // Constants have been moved to the right, so a rule that names one needs no second order.
        if op.is_commutative() && matches!(args, [Pattern::Inst(..), Pattern::Any(_)] | [_, Pattern::Inst(..)]) {
            group.add(Candidate { rule, is_swapped: true }, [second, first]);
        }
    }
    index
});

/// The rules that may match, in their order. A constant that can be moved to the right is moved.
///
/// `first` and `second` are the leading operands, or the only one twice.
#[inline(always)]
pub(super) fn find(
    module: &mut Module,
    floats: FloatRules,
    inst: Value,
    [first, second]: [Value; 2],
) -> Option<impl Iterator<Item = Candidate> + use<>> {
    let (index, op) = (&*INDEX, module.op(inst));
    let group = index
        .groups
        .get(usize::from(index.by_opcode[usize::from(op.opcode())]).wrapping_sub(1))?;
    let mut classes = [OperandClass::of(module, first), OperandClass::of(module, second)];
    let is_known = |value| matches!(module.op(value), Op::Constant | Op::ConstantComposite);
    if is_known(first) && !is_known(second) && op.is_commutative() {
        module.set_operands(inst, &[second, first]);
        classes.reverse();
    }
    let [left, right] = [0, 1].map(|side| group.fitting[side][usize::from(classes[side].0) % OperandClass::COUNT]);
    let mut choice = left & right;
    if first != second {
        choice &= group.for_distinct;
    }
    if !floats.allows(Assumption::FastMath, Traits::empty()) {
        choice &= group.exact;
    }
    (choice != 0).then_some(std::iter::from_fn(move || {
        let candidate = *group.candidates.get(choice.trailing_zeros() as usize)?;
        choice &= choice - 1;
        Some(candidate)
    }))
}
