//! Finds inputs that would have given a value that is wanted, such as the other outcome of a branch.
//!
//! Every value keeps its register, so the computation can be walked backwards from where the machine stands, asking
//! each instruction what an operand would have had to be. A wrong guess only wastes a run.

use spirv::StorageClass;

use super::Machine;
use crate::ir::{Block, Effect, Op, Value};
use crate::verify::layout::Addressing;
use crate::verify::steering::Hint;
use crate::verify::values::{self, Execution, Goal, Mask};
use crate::verify::world::{Overrides, scramble};

/// How many instructions one walk may visit. It also bounds the depth of the recursion.
pub(super) const MAX_VISITS: u32 = 96;

struct BackwardSearch {
    lane: usize,
    visits: u32,
    random: u64,
    overrides: Overrides,
}

impl Machine<'_, '_> {
    /// Looks for inputs that would take a branch to those of its targets that have never run.
    pub(super) fn suggest_targets(&mut self, block: Block, step: &Execution) {
        let Some(frontier) = self.frontier else { return };
        for (position, &target) in self.module[block].succs().iter().enumerate() {
            if !frontier.wants(target) || !self.trace.considered.insert(target) {
                continue;
            }
            let turn = self.world.numbers.variation(position as u64) as usize % step.mask.count();
            let lane = { step.mask }.nth(turn).unwrap_or(0);
            let overrides = self.steer(lane, step.operands[0], 0, self.selector_for(step, lane, position));
            if !overrides.is_empty() {
                self.trace.hints.push(Hint { target, overrides });
            }
        }
    }

    /// The condition or selector that leads to the successor at a position.
    fn selector_for(&self, step: &Execution, lane: usize, position: usize) -> u64 {
        let case = |position| self.group.registers.get(lane, step.arg(position), 0).unwrap_or(0);
        match (step.op, position) {
            (Op::BranchConditional, _) => (position == 0).into(),
            (_, 0) => (1..step.args.len()).map(case).max().unwrap_or(0).wrapping_add(1),
            _ => case(position),
        }
    }

    /// The overrides that may give one scalar of a value these bits, in one lane.
    pub(super) fn steer(&self, lane: usize, value: Value, index: usize, bits: u64) -> Overrides {
        let random = self.world.numbers.variation(self.trace.steps);
        let mut walk = BackwardSearch {
            lane,
            visits: 0,
            random,
            overrides: Overrides::default(),
        };
        self.pursue(&mut walk, value, index, bits);
        walk.overrides
    }

    /// Tries to give one scalar of a value these bits. Says whether an input was found that bears on it.
    fn pursue(&self, walk: &mut BackwardSearch, value: Value, index: usize, bits: u64) -> bool {
        let op = self.module.op(value);
        if let Some(key) = self.world.spec_constants.key(self.module, value) {
            walk.overrides.insert(key, bits);
            return true;
        }
        let is_fixed = op.effect() == Effect::Declaration && !op.is_spec_constant();
        if walk.visits == MAX_VISITS || is_fixed || index >= self.layout.reg(value).len as usize {
            return false;
        }
        walk.visits += 1;
        if let Some(source) = self.sources.values.get(value) {
            return self.pursue(walk, source, index, bits);
        }
        let step = Execution::new(self.layout, value, Mask(1 << walk.lane));
        if op == Op::Load {
            return self.pursue_load(walk, &step, index, bits).unwrap_or(false);
        }
        if let Some(key) = self.image_key(&step, walk.lane, index) {
            walk.overrides.insert(key, bits);
            return true;
        }
        walk.random = scramble(walk.random, 0);
        let goal = Goal {
            operand: 0,
            index,
            bits,
        };
        let (goals, needs_all) = values::invert(self.layout, &step, &self.group.registers, goal, walk.random);
        let mut is_steered = false;
        for goal in goals {
            if let Some(&operand) = step.operands.get(goal.operand) {
                is_steered |= self.pursue(walk, operand, goal.index, goal.bits);
            }
            if is_steered && !needs_all {
                break;
            }
        }
        is_steered
    }

    fn pursue_load(&self, walk: &mut BackwardSearch, step: &Execution, index: usize, bits: u64) -> Option<bool> {
        let pointer = *step.operands.first()?;
        let (stored, address) = (
            self.layout.pointee_as(pointer, self.module.ty(step.inst))?,
            self.group.registers.get(walk.lane, step.arg(0), 0)?,
        );
        let (key, bits) = if self.module.storage_class(pointer) == Some(StorageClass::Input) {
            self.input_override(address.wrapping_add(index as u64), bits)?
        } else if stored.addressing == Addressing::Cells {
            let (value, index) = self.sources.stored_in(address.wrapping_add(index as u64))?;
            return Some(self.pursue(walk, value, index as usize, bits));
        } else {
            (address.wrapping_add(self.layout.leaves(stored).get(index)?.0), bits)
        };
        walk.overrides.insert(key, bits);
        Some(true)
    }
}
