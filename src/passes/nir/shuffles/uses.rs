//! Counts the uses of values, and keeps the counts right as functions of the lane lose their users.

use super::survey::Survey;
use crate::analysis::Cfg;
use crate::ir::{Module, Op, Value};
use crate::util::IdMap;

/// What a division or modulo costs, in simple operations.
const DIVISION_COST: usize = 4;

pub(super) struct Uses {
    counts: IdMap<Value, u32>,
    last_users: IdMap<Value, Option<Value>>,
    /// The counts that the latest release lowered.
    released: Vec<Value>,
}

impl Uses {
    pub fn count(module: &Module, cfg: &Cfg) -> Self {
        let (mut counts, mut last_users) = (IdMap::new(module.value_count()), IdMap::new(module.value_count()));
        for &block in cfg.blocks() {
            for inst in module[block].insts().filter(|&inst| !module.op(inst).is_marker()) {
                for operand in module.operands(inst) {
                    counts[operand] += 1;
                    last_users[operand] = Some(inst);
                }
            }
        }
        Self { counts, last_users, released: Vec::new() }
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.counts[value] > 0
    }

    pub fn only_user(&self, value: Value) -> Option<Value> {
        self.last_users[value].filter(|_| self.counts[value] == 1)
    }

    /// Takes one use from each value, and returns the cost of the functions of the lane that die of it.
    pub fn release(&mut self, module: &Module, survey: &Survey, values: impl Iterator<Item = Value>) -> usize {
        self.released.clear();
        let (mut pending, mut saved): (Vec<Value>, usize) = (values.collect(), 0);
        while let Some(value) = pending.pop() {
            if survey.may_depend(value) {
                self.released.push(value);
                self.counts[value] -= 1;
                if !self.is_used(value) {
                    saved += cost(module.op(value));
                    pending.extend(module.operands(value));
                }
            }
        }
        saved
    }

    /// Gives back the uses that the latest release took.
    pub fn restore(&mut self) {
        self.released.drain(..).for_each(|value| self.counts[value] += 1);
    }
}

/// About how many machine instructions an operation takes.
pub(super) fn cost(op: Op) -> usize {
    match op {
        Op::UDiv | Op::SDiv | Op::UMod | Op::SMod | Op::SRem => DIVISION_COST,
        Op::Load
        | Op::Bitcast
        | Op::CopyObject
        | Op::CompositeExtract
        | Op::CompositeConstruct
        | Op::CompositeInsert
        | Op::VectorShuffle => 0,
        _ => 1,
    }
}
