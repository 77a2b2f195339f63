//! `if`, `switch`, and the branches that leave constructs.

use spirv::Op;

use super::blocks::Nesting;
use super::constants::literal;
use super::types::Ty;
use super::{Feature, Generator};

impl Generator {
    /// The blocks that a branch from here may leave for, but for the merge block of an `if`.
    fn exits(&self) -> Vec<u32> {
        let Nesting {
            switch_merge,
            loop_merge,
            continue_target,
            ..
        } = self.body.nesting;
        [switch_merge, loop_merge, continue_target]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Sometimes ends the open block with a break, a continue or a return.
    pub(super) fn maybe_leave(&mut self, odds: u32) {
        if self.body.block.is_none() || !self.one_in(odds) {
            return;
        }
        match self.rng.choice(self.exits()) {
            Some(exit) if self.rng.bool() => self.jump(exit),
            _ if self.body.nesting.in_continue => {}
            _ => self.leave_function(),
        }
    }

    /// A conditional branch with no merge of its own.
    pub(super) fn leave_on_condition(&mut self) {
        let mut exits = self.exits();
        exits.extend(self.body.nesting.selection_merge);
        self.rng.shuffle(&mut exits);
        let Some(exit) = exits.pop() else { return };
        let second_exit = exits.pop().filter(|_| !self.body.nesting.in_continue && self.one_in(6));
        let (condition, onward) = (self.condition(), second_exit.unwrap_or_else(|| self.out.id()));
        let targets = self.pick(&[[exit, onward], [onward, exit]]);
        self.branch(condition, targets);
        if second_exit.is_none() {
            self.join(onward);
        }
    }

    /// An `if` with no `else`.
    pub(super) fn when(&mut self, condition: u32, write: impl FnOnce(&mut Self)) {
        let (arm, merge) = (self.out.id(), self.out.id());
        self.body.code.write(Op::SelectionMerge, &[merge, 0]);
        self.branch(condition, [arm, merge]);
        self.join(arm);
        self.nest(
            Nesting {
                selection_merge: Some(merge),
                ..self.body.nesting
            },
            write,
        );
        self.jump(merge);
        self.join(merge);
    }

    pub(super) fn branch_on_condition(&mut self) {
        let (condition, merge) = (self.condition(), self.out.id());
        let first = self.out.id();
        let second = match self.rng.choice(self.exits()) {
            Some(exit) if !self.body.nesting.in_continue && self.one_in(6) => exit,
            _ if self.rng.bool() => merge,
            _ => self.out.id(),
        };
        let (control, targets) = (
            self.pick(&[0, 0, 0, 1, 2]),
            self.pick(&[[first, second], [second, first]]),
        );
        self.body.code.write(Op::SelectionMerge, &[merge, control]);
        self.branch(condition, targets);
        // Maximal reconvergence forbids it.
        let may_meet_early = self.has(Feature::EarlyJoins) && !self.has(Feature::Subgroups);
        let meets_early = may_meet_early && !self.body.nesting.in_continue && self.rng.bool();
        let end = if meets_early { self.out.id() } else { merge };
        let nesting = Nesting {
            selection_merge: Some(merge),
            ..self.body.nesting
        };
        for arm in [first, second].into_iter().filter(|&arm| arm >= first) {
            self.join(arm);
            self.nest(nesting, |inside| {
                inside.statements(3);
                // An unreachable merge block may not stand in a continue construct.
                if arm == first || !inside.body.nesting.in_continue {
                    inside.maybe_leave(3);
                }
            });
            self.jump(end);
        }
        if meets_early && self.body.edges.contains_key(&end) {
            self.join(end);
            self.nest(nesting, |inside| inside.statements(2));
            self.jump(merge);
        }
        self.join(merge);
    }

    /// A switch with shared labels, fall-through and its default anywhere, or one that is only there to break from.
    pub(super) fn switch(&mut self) {
        let (ty, is_wrapper) = (
            Ty::Numeric(self.any_integer_kind(), 1),
            self.has(Feature::WrapperSwitches) && self.one_in(3),
        );
        let selector = if is_wrapper {
            self.splat(ty, 0)
        } else {
            self.varying_masked(ty, 7)
        };
        let merge = self.out.id();
        let cases: Vec<u32> = (0..if is_wrapper { 1 } else { self.rng.u32(1..=4) })
            .map(|_| self.out.id())
            .collect();
        let default = if is_wrapper || self.rng.bool() {
            self.pick(&cases)
        } else {
            merge
        };
        let mut literals: Vec<i64> = (-1..9).collect();
        self.rng.shuffle(&mut literals);
        let (mut operands, mut targets) = (vec![selector, default], vec![default]);
        for &case in cases.iter().chain([&merge]).filter(|_| !is_wrapper) {
            let fewest = usize::from(case != default && case != merge);
            for number in literals.drain(..self.rng.usize(fewest..=2)) {
                operands.extend(literal(ty.kind(), number));
                operands.push(case);
                targets.push(case);
            }
        }
        self.body.code.write(Op::SelectionMerge, &[merge, 0]);
        self.terminate(Op::Switch, &operands, &targets);

        let outer = self.body.nesting;
        let is_loosely_converged = outer.is_loosely_converged || !is_wrapper;
        for (index, &case) in cases.iter().enumerate() {
            self.join(case);
            self.nest(
                Nesting {
                    selection_merge: None,
                    switch_merge: Some(merge),
                    is_loosely_converged,
                    ..outer
                },
                |inside| {
                    inside.statements(if is_wrapper { 5 } else { 2 });
                    if !outer.in_continue {
                        inside.maybe_leave(4);
                    }
                },
            );
            let next = cases.get(index + 1).filter(|_| self.one_in(3));
            match next {
                Some(&next) if self.body.block.is_some() && self.one_in(4) => {
                    let condition = self.condition();
                    self.branch(condition, [next, merge]);
                }
                _ => self.jump(next.copied().unwrap_or(merge)),
            }
        }
        self.join(merge);
    }
}
