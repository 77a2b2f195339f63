//! Weighs each root with the operands that have to go too, and moves those that pay for their registers.

use smallvec::SmallVec;

use super::super::describe;
use super::budget::Budget;
use super::{Hoister, Lift};
use crate::analysis::cost::REGISTER_BITS;
use crate::ir::{Block, Module, Value};
use crate::util::Buffer;

/// The most instructions that are lifted at once, which bounds the time for each.
const MAX_SLICE: usize = 32;

/// How many operations an invariant must save on each trip for each register that it takes beyond the budget.
const OVERDRAFT_PRICE: usize = 8;

type Slice = SmallVec<[Value; MAX_SLICE]>;

impl Hoister<'_> {
    /// Lifts the roots that pay.
    pub(super) fn lift(&mut self, module: &mut Module, lift: &Lift) {
        let Some(fuel) = self.fuel.checked_sub(lift.span.len() + lift.roots.len()) else {
            return;
        };
        self.fuel = fuel;
        self.count_uses_from(module, lift.span.start);
        let mut budget = match self.budget.take() {
            Some(budget) => budget,
            None => Budget::new(module, self.cfg, self.model),
        };
        let is_loop = module[lift.header].merge().is_loop();
        let ([room, ceiling], mut spent) = (budget.room(lift.span.clone()), 0);
        let mut sources: Buffer<Block> = Buffer::default();
        // Lifting one root can make an earlier one cheaper, which a second look finds.
        for _ in 0..2 {
            let lifted = sources.len();
            for &root in &lift.roots {
                let Some(slice) = self.slice(module, root, lift.header) else {
                    continue;
                };
                let bits = self.added_bits(module, &budget, &slice, lift);
                // Where registers are spilled, even an equal trade of them tends to be a loss.
                if bits >= 0 && spent + bits > ceiling {
                    self.lacked_room |= ceiling > 0;
                    continue;
                }
                let has_room = bits <= 0 || spent + bits <= room;
                let (work, taken) = (
                    slice.iter().map(|&inst| budget.work(module, inst)).sum::<usize>(),
                    bits.max(0).unsigned_abs(),
                );
                let pays = if !is_loop {
                    has_room
                } else if has_room {
                    work > 0 && work * REGISTER_BITS >= taken
                } else {
                    work * REGISTER_BITS >= OVERDRAFT_PRICE * taken
                };
                self.lacked_room |= !pays && !has_room && (!is_loop || work * REGISTER_BITS >= taken);
                if pays {
                    spent += bits;
                    budget.note_moves(&slice, self.cfg.position(lift.landing));
                    self.move_slice(module, &slice, lift.landing, &mut sources);
                    let place = if is_loop { "out of its loop" } else { "above a branch" };
                    self.remarks
                        .applied(module, root, || format!("moved {} {place}", describe(module, root)));
                }
            }
            if sources.len() == lifted {
                break;
            }
        }
        budget.spend(lift.span.clone(), spent);
        self.budget = Some(budget);
        sources.sort_unstable();
        sources.dedup();
        for &block in &sources {
            module[block].body.retain(|&inst| self.homes.of(inst) == Some(block));
        }
    }

    #[inline(never)]
    fn count_uses_from(&mut self, module: &Module, position: usize) {
        let blocks = self.cfg.blocks();
        let later_uses = &mut self.later_uses;
        let mut count = |inst| {
            for operand in module.operands(inst) {
                later_uses[operand] += 1;
            }
        };
        if self.counted_from == blocks.len() {
            for &block in blocks {
                module[block].phis.iter().copied().for_each(&mut count);
            }
        }
        for &block in blocks.get(position..self.counted_from).unwrap_or_default() {
            module.code(block).for_each(&mut count);
            count(module[block].terminator);
        }
        self.counted_from = self.counted_from.min(position);
    }

    /// A root and all that has to be lifted with it, each after its operands; `None` if it has gone, or is too much.
    fn slice(&self, module: &Module, root: Value, header: Block) -> Option<Slice> {
        if self.can_pass[root] != Some(header) {
            return None;
        }
        let (mut slice, mut pending) = (Slice::new(), Slice::from_slice(&[root]));
        while let Some(&inst) = pending.last() {
            let is_missing = |operand: &Value| self.can_pass[*operand] == Some(header) && !slice.contains(operand);
            match module.operands(inst).find(is_missing) {
                Some(_) if slice.len() + pending.len() == MAX_SLICE => return None,
                Some(operand) => pending.push(operand),
                None => slice.extend(pending.pop()),
            }
        }
        Some(slice)
    }

    /// How many more bits are live through the construct once a slice is above it.
    fn added_bits(&mut self, module: &Module, budget: &Budget, slice: &[Value], lift: &Lift) -> isize {
        let loop_of = |block| self.cfg.innermost_loop(block);
        let (mut taken, mut freed) = (0, 0);
        for &inst in slice {
            taken += budget.live_bits(module, inst);
            for operand in module.operands(inst) {
                self.later_uses[operand] -= 1;
                // A value from further out is needed again on the next trip of the loop around this construct.
                if self.later_uses[operand] == 0
                    && let Some(home) = self.homes.of(operand)
                    && (self.can_pass[operand] == Some(lift.header) || loop_of(home) == loop_of(lift.landing))
                {
                    freed += budget.live_bits(module, operand);
                }
            }
        }
        for operand in slice.iter().flat_map(|&inst| module.operands(inst)) {
            self.later_uses[operand] += 1;
        }
        taken.cast_signed() - freed.cast_signed()
    }

    /// Adds a slice to the end of a block, and lists the blocks that it still has to be taken out of.
    fn move_slice(&mut self, module: &mut Module, slice: &[Value], landing: Block, sources: &mut Buffer<Block>) {
        for &inst in slice {
            if let Some(home) = self.homes.of(inst) {
                self.origins.entry(inst).or_insert(home);
                sources.push(home);
            }
            self.homes.set(inst, landing);
            self.can_pass[inst] = None;
            for operand in module.operands(inst) {
                self.later_uses[operand] -= 1;
            }
            module[landing].body.push(inst);
        }
    }
}
