//! Moves invariants out of loops, and starts loads and samples before a branch that they always follow.
//!
//! Both lift an instruction over a construct, together with its slice: the operands that have to go too. What is lifted
//! stays live through the construct, which the register budget has to allow. Constructs are taken from the last to the
//! first, so that a slice can go on over the next.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Dim, LoopControl};

use super::budget::Budget;
use super::{classes, describe, repeats};
use crate::analysis::cost::{self, CostModel, REGISTER_BITS};
use crate::analysis::motion::{self, Crossings};
use crate::analysis::{Cfg, DefiningBlocks};
use crate::diagnostics::Error;
use crate::ir::{Block, Effect, Merge, Module, Value};
use crate::options::SinkClass;
use crate::passes::remarks::Remarks;
use crate::passes::{Progress, Unit};
use crate::util::IdMap;

/// The most instructions that are lifted at once, which bounds the time for each.
const MAX_SLICE: usize = 32;
/// How often each instruction may be looked at, on average, which keeps deep nests and long rows of branches linear.
const MAX_VISITS: usize = 16;
/// How many operations an invariant must save on each trip for each register that it takes beyond the budget.
const OVERDRAFT_PRICE: usize = 4;

/// How often the constructs that have kept something are looked at again.
const MAX_ROUNDS: usize = 8;

type Slice = SmallVec<[Value; MAX_SLICE]>;

pub(super) fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    if cfg.blocks().len() == cfg.functions().len() {
        return Ok(Progress::Unchanged);
    }
    let mut hoister = Hoister {
        cfg,
        model: CostModel::of(unit.options.target.gpu),
        sunk: unit.options.sink.as_deref().unwrap_or(&[]),
        homes: DefiningBlocks::new(module, cfg),
        crossings: None,
        budget: None,
        later_uses: IdMap::new(module.value_count()),
        counted_from: cfg.blocks().len(),
        can_pass: IdMap::new(module.value_count()),
        origins: FxHashMap::default(),
        lacked_room: false,
        fuel: MAX_VISITS * module.value_count(),
        remarks: &mut unit.remarks,
    };
    let mut headers: Vec<Block> = cfg.blocks().iter().rev().copied().collect();
    let mut changed = false;
    for _ in 0..MAX_ROUNDS {
        let mut last_kept: Option<Block> = None;
        headers.retain(|&header| {
            // What is lifted later from inside a construct, or up to its merge block, may go on over it.
            let ends = last_kept.zip(module[header].merge().block());
            let may_get_more = ends.is_some_and(|(kept, merge)| cfg.position(kept) <= cfg.position(merge));
            let is_kept = hoister.visit(module, header) || may_get_more;
            if is_kept {
                last_kept = Some(header);
            }
            is_kept
        });
        if hoister.origins.is_empty() {
            break;
        }
        changed = true;
        let has_merged = repeats::remove(module, cfg, &hoister.homes, &hoister.origins);
        // What is computed once now may be worth its register. And registers are reckoned with caution along the way,
        // so a fresh count may find room for what was refused.
        if headers.is_empty() || !(has_merged || hoister.lacked_room) {
            break;
        }
        hoister.start_over(module);
    }
    Ok(Progress::from(changed))
}

/// What could be lifted over one construct.
struct Lift {
    header: Block,
    /// The block before the construct, at whose end the instructions go.
    landing: Block,
    /// The positions of the blocks that they are then live through.
    span: Range<usize>,
    /// The instructions that there is a gain in lifting, in order.
    roots: Vec<Value>,
}

struct Hoister<'a> {
    cfg: &'a Cfg,
    model: CostModel,
    /// The classes that the user has asked to sink.
    sunk: &'a [SinkClass],
    homes: DefiningBlocks,
    /// These two are found when they are first needed.
    crossings: Option<Crossings>,
    budget: Option<Budget>,
    /// How often each value is used by a phi, or in the blocks from the position `counted_from` on.
    later_uses: IdMap<Value, u32>,
    counted_from: usize,
    /// The header of the construct that each instruction may be lifted over, and has not been yet.
    can_pass: IdMap<Value, Option<Block>>,
    /// The block that each lifted instruction was first in.
    origins: FxHashMap<Value, Block>,
    /// Whether anything has stayed only for want of registers.
    lacked_room: bool,
    fuel: usize,
    remarks: &'a mut Remarks,
}

impl Hoister<'_> {
    /// Lifts what pays over the construct of a header. Says whether anything that could be lifted has stayed.
    fn visit(&mut self, module: &mut Module, header: Block) -> bool {
        let lift = match module[header].merge() {
            Merge::Loop { .. } => self.find_invariants(module, header),
            Merge::Selection { merge, .. } => self.find_loads(module, header, merge),
            Merge::None => None,
        };
        let Some(lift) = lift.filter(|lift| !lift.roots.is_empty()) else {
            return false;
        };
        self.lift(module, &lift);
        lift.roots.iter().any(|&root| self.can_pass[root] == Some(header))
    }

    /// Forgets all that a round has made stale.
    fn start_over(&mut self, module: &Module) {
        if let Some(budget) = &mut self.budget {
            budget.recount(module, self.cfg);
        }
        self.later_uses = IdMap::new(module.value_count());
        self.counted_from = self.cfg.blocks().len();
        self.can_pass = IdMap::new(module.value_count());
        self.origins.clear();
        self.lacked_room = false;
        self.fuel = MAX_VISITS * module.value_count();
    }

    #[inline(never)]
    fn find_invariants(&mut self, module: &Module, header: Block) -> Option<Lift> {
        let cfg = self.cfg;
        let (latch, blocks) = (cfg.latch(module, header)?, cfg.construct_blocks(module, header));
        let landing = cfg.idom(header)?;
        if !cfg.is_reachable(latch) || cfg.innermost_loop(landing) != cfg.outer_loop(header) {
            return None;
        }
        // The copies of an unrolled loop share their invariants anyway, and the driver then knows best where to put them.
        if cfg.outer_loop(header).is_none() && module.loop_control(header).contains(LoopControl::UNROLL) {
            return None;
        }
        self.fuel = self.fuel.checked_sub(blocks.len())?;
        let start = cfg.position(header);
        let mut roots = Vec::new();
        for &block in blocks {
            if cfg.innermost_loop(block) != Some(header) {
                continue;
            }
            // A block that ends in a break runs once at most.
            let succs = module[block].succs();
            if succs.iter().all(|&succ| !cfg.contains(module, header, succ)) {
                continue;
            }
            for &inst in &module[block].body {
                if self.has_operands_above(module, inst, header, start) && motion::is_speculatable(module, inst) {
                    self.can_pass[inst] = Some(header);
                    if !cost::is_routing(module.op(inst)) {
                        roots.push(inst);
                    }
                }
            }
        }
        Some(Lift {
            header,
            landing,
            span: start..start + blocks.len(),
            roots,
        })
    }

    fn find_loads(&mut self, module: &Module, header: Block, merge: Block) -> Option<Lift> {
        let cfg = self.cfg;
        // The merge block may head a loop, and then runs more often than the header.
        if module[merge].merge().is_loop() {
            return None;
        }
        self.fuel = self.fuel.checked_sub(module[merge].body.len())?;
        let body = &module[merge].body;
        let last = body.iter().rposition(|&inst| self.is_slow_read(module, inst))?;
        let span = cfg.position(header) + 1..cfg.position(merge);
        let is_flattened = |&arm: &Block| classes::will_be_flattened(module, arm);
        if cfg.blocks()[span.clone()].iter().all(is_flattened) {
            return None;
        }
        let crossings = self.crossings.get_or_insert_with(|| Crossings::new(module, cfg));
        let (mut obstacles, mut roots) = (crossings.of(header), Vec::new());
        for &inst in &body[..=last] {
            if self.has_operands_above(module, inst, header, span.start) && motion::may_rise(module, inst, obstacles) {
                self.can_pass[inst] = Some(header);
                if self.is_slow_read(module, inst) {
                    roots.push(inst);
                }
            }
            obstacles.add(module, inst);
        }
        Some(Lift {
            header,
            landing: header,
            span,
            roots,
        })
    }

    /// Whether an instruction waits for memory, and is not one that the user wants as late as can be.
    fn is_slow_read(&self, module: &Module, inst: Value) -> bool {
        let may_wait = match module.op(inst).effect() {
            // A tiled GPU has an input attachment on the chip.
            Effect::ImageRead => module.image_dim(module.ty(module.operand(inst, 0))) != Some(Dim::DimSubpassData),
            effect => matches!(effect, Effect::Load | Effect::ImplicitSample),
        };
        let is_wanted =
            |class| matches!(class, SinkClass::LoadImage | SinkClass::LoadSsbo) && !self.sunk.contains(&class);
        may_wait
            && classes::class_of(module, inst).is_some_and(is_wanted)
            && cost::register_bits(module, module.ty(inst)).is_some()
    }

    /// Whether each operand is computed before the position `start`, or can be lifted over the same construct.
    #[inline(always)]
    fn has_operands_above(&self, module: &Module, inst: Value, header: Block, start: usize) -> bool {
        module.operands(inst).all(|operand| {
            self.homes
                .of(operand)
                .is_none_or(|home| self.cfg.position(home) < start)
                || self.can_pass[operand] == Some(header)
        })
    }

    /// Lifts the roots that pay.
    fn lift(&mut self, module: &mut Module, lift: &Lift) {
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
        let mut sources: Vec<Block> = Vec::new();
        // Lifting one root can make an earlier one cheaper, which a second look finds.
        for _ in 0..2 {
            let lifted = sources.len();
            for &root in &lift.roots {
                let Some(slice) = self.slice(module, root, lift.header) else {
                    continue;
                };
                let bits = self.added_bits(module, &budget, &slice, lift);
                if bits > 0 && spent + bits > ceiling {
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
        if self.counted_from == blocks.len() {
            for &phi in blocks.iter().flat_map(|&block| &module[block].phis) {
                for operand in module.operands(phi) {
                    self.later_uses[operand] += 1;
                }
            }
        }
        while self.counted_from > position {
            self.counted_from -= 1;
            let block = blocks[self.counted_from];
            for inst in module.code(block).chain([module[block].terminator]) {
                for operand in module.operands(inst) {
                    self.later_uses[operand] += 1;
                }
            }
        }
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
    fn move_slice(&mut self, module: &mut Module, slice: &[Value], landing: Block, sources: &mut Vec<Block>) {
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
