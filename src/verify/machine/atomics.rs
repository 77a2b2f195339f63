//! Atomics. The lanes that run one together take turns, lowest first.

use super::{Hazard, Machine};
use crate::fold::eval;
use crate::ir::{Op, Scalar};
use crate::verify::Stop;
use crate::verify::values::{Cell, Execution, Mask};

impl Machine<'_, '_> {
    pub(super) fn atomic(&mut self, step: &Execution) -> Result<(), Stop> {
        let pointee = self
            .module
            .pointee(step.operands[0])
            .filter(|_| !self.layout.is_in_registers(step.operands[0]));
        let numeric = pointee.and_then(|pointee| self.module.numeric(pointee));
        let format = numeric
            .filter(|numeric| numeric.lanes == 1)
            .ok_or_else(|| step.unsupported())?
            .scalar;
        let update = update(step.op).ok_or_else(|| step.unsupported())?;
        let (lanes, helpers) = (step.mask.without(self.group.helpers), step.mask.and(self.group.helpers));
        self.group.muted.0 |= helpers.0;
        step.fill(&mut self.group.registers, |_, _| None);
        self.note_order(step, lanes);
        let provenance = self.provenance(step, step.operands[0]);
        self.time += 1;
        self.fence(step, step.arg(1), step.arg(2));
        for lane in lanes {
            self.group.atomic_counts[lane] += 1;
            let operand = |index| self.group.registers.get(lane, step.arg(index), 0);
            let (Some(address), operands) = (operand(0), [3, 4, 5].map(operand)) else {
                self.suggest_defined(lane, step.operands[0]);
                return self.lose(Mask(1 << lane), "stores out of bounds");
            };
            self.note_claim(provenance, address, step.op != Op::AtomicLoad);
            let (by, memory) = (self.accessor(lane, None, true), &mut self.trace.memory);
            let old = memory.load(self.world, Some(&by), address, format);
            if step.op != Op::AtomicLoad && memory.store(&by, address, format, update.apply(format, old, operands)) {
                self.trace.note(Hazard::DataRace);
            }
            self.group.registers.set(lane, step.result, 0, old);
        }
        Ok(())
    }

    /// Notes whether lanes that have diverged meet at one address: which comes first then depends on block order.
    fn note_order(&mut self, step: &Execution, lanes: Mask) {
        let is_contended = |lane| {
            let address = self.group.registers.get(lane, step.arg(0), 0);
            address.is_some_and(|address| {
                self.trace
                    .memory
                    .is_contended(&self.accessor(lane, None, true), address)
            })
        };
        self.trace.has_unordered_atomics |= step.mask != self.group.alive && { lanes }.any(is_contended);
    }
}

#[derive(Clone, Copy)]
enum Update {
    Replace,
    ReplaceIfEqual,
    CombineWithOne(Op),
    Combine(Op),
}

fn update(op: Op) -> Option<Update> {
    Some(match op {
        Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange => Update::Replace,
        Op::AtomicCompareExchange => Update::ReplaceIfEqual,
        Op::AtomicIIncrement => Update::CombineWithOne(Op::IAdd),
        Op::AtomicIDecrement => Update::CombineWithOne(Op::ISub),
        Op::AtomicIAdd => Update::Combine(Op::IAdd),
        Op::AtomicISub => Update::Combine(Op::ISub),
        Op::AtomicSMin => Update::Combine(Op::SMin),
        Op::AtomicUMin => Update::Combine(Op::UMin),
        Op::AtomicSMax => Update::Combine(Op::SMax),
        Op::AtomicUMax => Update::Combine(Op::UMax),
        Op::AtomicAnd => Update::Combine(Op::BitwiseAnd),
        Op::AtomicOr => Update::Combine(Op::BitwiseOr),
        Op::AtomicXor => Update::Combine(Op::BitwiseXor),
        Op::AtomicFAddEXT => Update::Combine(Op::FAdd),
        Op::AtomicFMinEXT => Update::Combine(Op::NMin),
        Op::AtomicFMaxEXT => Update::Combine(Op::NMax),
        _ => return None,
    })
}

impl Update {
    /// `operands` are those after the pointer, the scope and the first memory semantics.
    fn apply(self, format: Scalar, old: Cell, [value, exchanged, expected]: [Cell; 3]) -> Cell {
        match self {
            Self::Replace => value,
            Self::ReplaceIfEqual if old? == expected? => exchanged,
            Self::ReplaceIfEqual => old,
            Self::CombineWithOne(op) => eval::scalar(op, format, format, [old?, 1, 0, 0]),
            Self::Combine(op) => eval::scalar(op, format, format, [old?, value?, 0, 0]),
        }
    }
}
