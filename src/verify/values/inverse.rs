//! Runs an instruction backwards: what an operand would have to be for a result that is wanted.
//!
//! The answers are guesses, for steering inputs. No verdict rests on them.

use smallvec::{SmallVec, smallvec};

use super::{Execution, Registers, composites};
use crate::fold::eval::{self, from_f64, to_f64};
use crate::ir::{Effect, Kind, Op, Scalar, Signature};
use crate::verify::layout::Layout;
use crate::verify::world::fraction;

/// Bits that are wanted in one scalar of an operand.
#[derive(Clone, Copy)]
pub struct Goal {
    pub operand: usize,
    pub index: usize,
    pub bits: u64,
}

pub type Goals = SmallVec<[Goal; 4]>;

/// The goals for the operands of an instruction that one lane has run, and whether all are needed or any one will do.
pub fn invert(layout: &Layout, step: &Execution, registers: &Registers, goal: Goal, random: u64) -> (Goals, bool) {
    let lane = { step.mask }.next().unwrap_or(0);
    let inverse = Inverse {
        step,
        registers,
        lane,
        goal,
        random,
    };
    if let Some(moved) = inverse.moved(layout) {
        return (smallvec![moved], false);
    }
    let (mut goals, needs_all) = inverse.computed();
    let turn = (random >> 32) as usize % goals.len().max(1);
    goals.rotate_left(turn);
    (goals, needs_all)
}

/// The scalar of an operand that one of the result is a copy of, if it is a copy.
pub fn moved(layout: &Layout, step: &Execution, registers: &Registers, index: usize) -> Option<Goal> {
    let (lane, goal) = (
        { step.mask }.next()?,
        Goal {
            operand: 0,
            index,
            bits: 0,
        },
    );
    Inverse {
        step,
        registers,
        lane,
        goal,
        random: 0,
    }
    .moved(layout)
}

struct Inverse<'a> {
    step: &'a Execution,
    registers: &'a Registers,
    lane: usize,
    goal: Goal,
    random: u64,
}

impl Inverse<'_> {
    /// The goal for the same component of an operand.
    fn want(&self, operand: usize, bits: u64) -> Goal {
        let reg = self.step.arg(operand);
        Goal {
            operand,
            index: self.goal.index % (reg.len as usize).max(1),
            bits: bits & reg.format.mask(),
        }
    }

    fn tosses_heads(&self, coin: u32) -> bool {
        self.random >> coin & 1 == 0
    }

    /// What that component is now.
    fn actual(&self, operand: usize) -> u64 {
        self.registers
            .get(self.lane, self.step.arg(operand), self.want(operand, 0).index)
            .unwrap_or(0)
    }

    /// The scalar that the result is a copy of.
    fn moved(&self, layout: &Layout) -> Option<Goal> {
        let (step, index) = (self.step, self.goal.index);
        let at = |operand, index| {
            Some(Goal {
                operand,
                index,
                ..self.goal
            })
        };
        let len = |operand| step.arg(operand).len as usize;
        let among = |mut index: usize| {
            for operand in 0..step.args.len() {
                if index < len(operand) {
                    return at(operand, index);
                }
                index -= len(operand);
            }
            None
        };
        match step.op {
            Op::CopyObject | Op::CopyLogical => at(0, index),
            Op::CompositeConstruct => among(index),
            Op::VectorShuffle => among(layout.module.literal_value(*step.operands.get(2 + index)?) as usize),
            Op::CompositeExtract => at(0, index.checked_add(composites::offset(layout, step, 0)? as usize)?),
            Op::VectorExtractDynamic => at(0, self.actual(1) as usize),
            Op::CompositeInsert => match index.checked_sub(composites::offset(layout, step, 1)? as usize) {
                Some(inner) if inner < len(0) => at(0, inner),
                _ => at(1, index),
            },
            _ => None,
        }
    }

    fn computed(&self) -> (Goals, bool) {
        let (step, bits) = (self.step, self.goal.bits);
        let each = |operands: std::ops::Range<usize>| operands.map(|operand| self.want(operand, bits)).collect();
        let components = || {
            step.arg(0)
                .indices()
                .map(|index| Goal {
                    operand: 0,
                    index,
                    bits,
                })
                .collect()
        };
        let goals = match step.op {
            Op::LogicalAnd | Op::LogicalOr => return (each(0..2), (bits != 0) == (step.op == Op::LogicalAnd)),
            Op::All | Op::Any => return (components(), (bits != 0) == (step.op == Op::All)),
            // A small sum is most safely made of small terms.
            Op::IAdd | Op::BitwiseOr if bits < self.actual(0).max(self.actual(1)) && self.tosses_heads(0) => {
                return (smallvec![self.want(0, 0), self.want(1, 0)], true);
            }
            Op::LogicalNot | Op::Not => smallvec![self.want(0, !bits)],
            Op::Select => {
                let (taken, other) = if self.actual(0) != 0 { (1, 2) } else { (2, 1) };
                if self.actual(other) == bits {
                    smallvec![self.want(0, !self.actual(0))]
                } else {
                    smallvec![self.want(taken, bits), self.want(0, !self.actual(0))]
                }
            }
            op => match op.signature() {
                Signature::IntCompare | Signature::FloatTest(_) | Signature::Logical(_) => self.comparison(),
                _ if op.effect() == Effect::Subgroup => each(1..step.args.len().min(3)),
                _ if step.result.format.kind == Kind::Float && op != Op::Bitcast => return self.float(),
                _ => (0..step.args.len().min(3))
                    .filter_map(|operand| self.int(operand))
                    .collect(),
            },
        };
        (goals, false)
    }

    /// Moves one side to the other, or just past it.
    fn comparison(&self) -> Goals {
        let (step, format) = (self.step, self.step.arg(0).format);
        let mut goals = Goals::new();
        for operand in 0..step.args.len().min(2) {
            let other = self.actual(1 - operand);
            let mut candidates = if format.kind == Kind::Float {
                let (number, part) = (to_f64(format, other), 0.05 + 0.9 * fraction(self.random));
                let distance = if number.abs() < 1e-2 { part } else { part * number.abs() };
                [number + distance, number - distance, number, f64::NAN].map(|number| from_f64(format, number))
            } else {
                // Small numbers come first, as they keep indices in bounds and loops short.
                [
                    self.random % 4,
                    other.wrapping_add(1 + self.random % 2),
                    other,
                    other.wrapping_sub(1),
                ]
            };
            candidates = candidates.map(|bits| bits & format.mask());
            let satisfies = |&bits: &u64| {
                let mut args = [other, other, 0, 0];
                args[operand] = bits;
                eval::scalar(step.op, Scalar::BOOL, format, args) == Some(self.goal.bits)
            };
            goals.extend(
                candidates
                    .into_iter()
                    .find(satisfies)
                    .map(|bits| self.want(operand, bits)),
            );
        }
        goals
    }

    fn int(&self, operand: usize) -> Option<Goal> {
        let (bits, own, other) = (
            self.goal.bits,
            self.actual(operand),
            self.actual(usize::from(operand == 0)),
        );
        let input = self.step.arg(operand).format;
        let field = |offset: u64, mask: u64| {
            own & !mask.wrapping_shl(offset as u32) | (bits & mask).wrapping_shl(offset as u32)
        };
        let wanted = match (self.step.op, operand) {
            (Op::IAdd, _) if self.tosses_heads(1) && other > bits && other < input.mask() / 2 => 0,
            (Op::IAdd, _) => bits.wrapping_sub(other),
            (Op::ISub, 0) => bits.wrapping_add(other),
            (Op::ISub, _) => other.wrapping_sub(bits),
            (Op::SNegate, _) => bits.wrapping_neg(),
            (Op::IMul, _) => bits.div_ceil(other.max(1)),
            (Op::UDiv | Op::SDiv, 0) => bits.wrapping_mul(other),
            (Op::UDiv | Op::SDiv, _) => (other / bits.max(1)).max(1),
            (Op::UMod | Op::SMod | Op::SRem, 1) => other.checked_sub(bits).filter(|&divisor| divisor > bits)?,
            (Op::BitwiseXor, _) => bits ^ other,
            // Any number but zero is most often wanted only for not being zero.
            (Op::BitwiseAnd, _) if bits != 0 && bits & other == 0 => own | other & other.wrapping_neg() | bits,
            (Op::BitwiseAnd, _) => own & !other | bits,
            (Op::ShiftLeftLogical, 0) => bits.wrapping_shr(other as u32).max((bits != 0).into()),
            (Op::ShiftRightLogical | Op::ShiftRightArithmetic, 0) => field(other, u64::MAX),
            (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, _) => 0,
            (Op::BitFieldUExtract | Op::BitFieldSExtract, 0) => {
                field(other, !u64::MAX.checked_shl(self.actual(2) as u32)?)
            }
            (Op::FindILsb | Op::FindUMsb | Op::FindSMsb, _) => 1u64.checked_shl(bits as u32).unwrap_or(0),
            (Op::ConvertFToS | Op::ConvertFToU, _) => from_f64(input, self.step.result.format.sign_extend(bits) as f64),
            _ => bits,
        };
        Some(self.want(operand, wanted))
    }

    /// Each way to add to a dot product by changing one component, which disturbs other conditions least.
    fn dot_terms(&self, change: f64) -> Goals {
        let (step, format) = (self.step, self.step.result.format);
        let mut goals = Goals::new();
        for operand in 0..2 {
            for index in step.arg(operand).indices() {
                let number = |at| to_f64(format, self.registers.get(self.lane, step.arg(at), index).unwrap_or(0));
                let wanted = number(operand) + change / number(1 - operand);
                if wanted.is_finite() {
                    goals.push(Goal {
                        operand,
                        index,
                        bits: from_f64(format, wanted),
                    });
                }
            }
        }
        goals
    }

    fn float(&self) -> (Goals, bool) {
        let (step, format) = (self.step, self.step.result.format);
        let number = to_f64(format, self.goal.bits);
        let now = self
            .registers
            .get(self.lane, step.result, self.goal.index)
            .map(|bits| to_f64(format, bits));
        // Most functions scale with an operand, at least roughly.
        let scaled = |own: f64| {
            now.map(|now| own * number / now)
                .filter(|scaled| scaled.is_normal())
                .unwrap_or(number)
        };
        if step.op == Op::Dot
            && self.tosses_heads(8)
            && let Some(now) = now
        {
            return (self.dot_terms(number - now), false);
        }
        if matches!(step.op, Op::Length | Op::Dot | Op::Distance) {
            let operand = self.random as usize % step.args.len().max(1);
            let reg = step.arg(operand);
            let component = |index| {
                let own = to_f64(format, self.registers.get(self.lane, reg, index).unwrap_or(0));
                Goal {
                    operand,
                    index,
                    bits: from_f64(format, scaled(own)),
                }
            };
            return (reg.indices().map(component).collect(), true);
        }
        let mut goals = Goals::new();
        for operand in 0..step.args.len().min(3) {
            let input = step.arg(operand).format;
            let [own, other] = [operand, usize::from(operand == 0)].map(|at| to_f64(input, self.actual(at)));
            let wanted = match (step.op, operand) {
                (Op::ConvertSToF | Op::ConvertUToF, _) => number.ceil() as i64 as u64,
                (Op::UnpackHalf2x16, _) => {
                    from_f64(
                        Scalar {
                            kind: Kind::Float,
                            width: 16,
                        },
                        number,
                    ) * 0x10001
                }
                _ if input.kind != Kind::Float => self.random,
                (Op::FAdd, _) => from_f64(input, number - other),
                (Op::FSub, 0) => from_f64(input, number + other),
                (Op::FSub, _) => from_f64(input, other - number),
                (Op::FDiv, 1) => from_f64(input, other / number),
                (Op::FMin | Op::FMax | Op::NMin | Op::NMax | Op::FClamp | Op::NClamp, _) => self.goal.bits,
                _ => from_f64(input, scaled(own)),
            };
            goals.push(self.want(operand, wanted));
        }
        (goals, false)
    }
}
