//! Moves invariants out of loops, and starts loads and samples before a branch that they always follow.
//!
//! Both lift an instruction over a construct, together with its slice: the operands that have to go too. What is lifted
//! stays live through the construct, which the register budget has to allow. Constructs are taken from the last to the
//! first, so that a slice can go on over the next.

mod budget;
mod repeats;
mod roots;
mod slices;

use std::ops::Range;

use rustc_hash::FxHashMap;

use self::budget::Budget;
use crate::analysis::cost::CostModel;
use crate::analysis::motion::Crossings;
use crate::analysis::{Cfg, DefiningBlocks};
use crate::diagnostics::Error;
use crate::ir::{Block, Merge, Module, Value};
use crate::options::SinkClass;
use crate::passes::remarks::Remarks;
use crate::passes::{Progress, Unit};
use crate::util::{Buffer, IdMap};

/// How often each instruction may be looked at, on average, which keeps deep nests and long rows of branches linear.
const MAX_VISITS: usize = 16;

/// How often the constructs that have kept something are looked at again.
const MAX_ROUNDS: usize = 24;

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
    let mut headers: Buffer<Block> = cfg
        .blocks()
        .iter()
        .rev()
        .copied()
        .filter(|&block| module[block].merge() != Merge::None)
        .collect();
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
    roots: Buffer<Value>,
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
}
