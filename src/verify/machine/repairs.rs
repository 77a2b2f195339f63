//! Finds inputs that would have spared a run its undefined behaviour, or its long loop.

use super::Machine;
use super::hints::MAX_VISITS;
use crate::fold::eval::{from_f64, to_f64};
use crate::ir::{Kind, Op, Value};
use crate::verify::values::{self, Execution, Mask};
use crate::verify::world::fraction;

/// How many faults of one run are traced back to inputs.
const MAX_REPAIRS: usize = 8;

impl Machine<'_, '_> {
    /// Looks for inputs with which a scalar that has led to undefined behaviour would have had other bits.
    pub(super) fn suggest_repair(&mut self, lane: usize, value: Value, index: usize, bits: u64) {
        if self.frontier.is_some() && self.trace.repaired.len() < MAX_REPAIRS && !self.trace.repaired.contains(&value) {
            self.trace.repaired.push(value);
            let overrides = self.steer(lane, value, index, bits);
            self.trace.repairs.extend(overrides);
        }
    }

    /// Looks for inputs with which a condition or an address would have been defined.
    pub(super) fn suggest_defined(&mut self, lane: usize, mut value: Value) {
        let mut index = 0;
        for _ in 0..MAX_VISITS {
            match self.undefined_source(lane, value, index) {
                Some(source) => (value, index) = source,
                None => break,
            }
        }
        // What is left has taken defined operands outside its domain. Every function is defined for some small fraction.
        let step = Execution::new(self.layout, value, Mask(1 << lane));
        if step.result.format.kind != Kind::Float && !matches!(step.op, Op::ConvertFToU | Op::ConvertFToS) {
            return;
        }
        for (position, (&operand, reg)) in step.operands.iter().zip(&step.args).enumerate() {
            if reg.format.kind == Kind::Float {
                let number = 0.2 * (position as f64 + 1.0 + fraction(self.world.numbers.variation(0)));
                self.suggest_repair(
                    lane,
                    operand,
                    index % (reg.len as usize).max(1),
                    from_f64(reg.format, number),
                );
            }
        }
    }

    /// A scalar that has gone into this one, and is undefined or no finite number.
    fn undefined_source(&self, lane: usize, value: Value, index: usize) -> Option<(Value, usize)> {
        let registers = &self.group.registers;
        if let Some(source) = self.sources.values.get(value) {
            return Some((source, index));
        }
        let step = Execution::new(self.layout, value, Mask(1 << lane));
        if step.op == Op::Load && registers.get(lane, step.arg(0), 0).is_some() {
            let cell = registers
                .get(lane, step.arg(0), 0)
                .filter(|_| self.layout.is_in_registers(step.operands[0]))?;
            return self
                .sources
                .stored_in(cell.wrapping_add(index as u64))
                .map(|(value, index)| (value, index as usize));
        }
        if let Some(goal) = values::moved(self.layout, &step, registers, index) {
            return Some((*step.operands.get(goal.operand)?, goal.index));
        }
        step.operands.iter().zip(&step.args).find_map(|(&operand, &reg)| {
            let is_number = |bits| reg.format.kind != Kind::Float || to_f64(reg.format, bits).is_finite();
            Some((
                operand,
                reg.indices()
                    .find(|&at| !registers.get(lane, reg, at).is_some_and(is_number))?,
            ))
        })
    }

    /// Looks for inputs that would have ended the loop that has gone on longest.
    pub(super) fn suggest_shorter_loop(&mut self) {
        let longest = self.trips.ids().max_by_key(|&block| self.trips[block]);
        let (Some(block), Some(lane)) = (
            longest.filter(|&block| self.trips[block] > 0),
            { self.group.alive }.next(),
        ) else {
            return;
        };
        let leaves_if_true = self.is_loop_exit(self.module[block].succs()[0]);
        self.trace.repaired.clear();
        self.suggest_repair(
            lane,
            self.module.operand(self.module[block].terminator, 0),
            0,
            leaves_if_true.into(),
        );
    }
}
