//! Moves instructions down to where they are used, which skips work that is not needed and shortens live ranges.
//!
//! A port of Mesa's `nir_opt_sink`. Unlike the original it weighs the bits that become live against those that die,
//! moves loads of memory that nothing on the way can change, and leaves alone whatever feeds a derivative. Going from
//! the last instruction to the first lets whole chains follow their user.
//!
//! By default only arithmetic moves, and only where a branch skips it. All that would go from one block to another is
//! then weighed together, as the first link of a chain often takes a register that the last gives back.

use super::classes::NEEDS_REGISTERS;
use super::skipping::{Move, Skipping, has_shared_part};
use super::uses::UseSpan;
use super::{classes, describe};
use crate::analysis::Cfg;
use crate::analysis::cost::CostModel;
use crate::analysis::memory::{Region, Regions, writes};
use crate::analysis::motion::{self, Mobility};
use crate::diagnostics::Error;
use crate::ir::{Block, Module, Value};
use crate::options::SinkClass;
use crate::passes::remarks::Remarks;
use crate::passes::{Progress, Unit};
use crate::util::{IdMap, IdSet, Lists};

/// What the default rule moves.
const ARITHMETIC: [SinkClass; 3] = [SinkClass::Copies, SinkClass::Comparisons, SinkClass::Alu];

pub(super) fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let classes = unit.options.sink.as_deref();
    if cfg.blocks().len() == cfg.functions().len() || classes.is_some_and(<[_]>::is_empty) {
        return Ok(Progress::Unchanged);
    }
    let mut sinker = Sinker {
        cfg,
        classes: classes.unwrap_or(&ARITHMETIC),
        skipping: classes
            .is_none()
            .then(|| Skipping::new(module, cfg, CostModel::of(unit.options.target.gpu))),
        uses: UseSpan::of_phis(module, cfg),
        feeds_derivative: IdSet::new(module.value_count()),
        next_write: [None; Region::COUNT],
        held_back: IdSet::default(),
    };
    let mut arrivals = Lists::new(module.block_count());
    let (mut moves, mut progress) = (Vec::new(), Progress::Unchanged);
    for &block in cfg.blocks().iter().rev() {
        sinker.plan_block(module, block, &mut moves, &mut unit.remarks);
        for &(inst, target) in &moves {
            arrivals.push(target, inst);
            // Together with a user that has stayed, it may be worth moving further.
            if sinker.held_back.contains(inst) {
                progress = Progress::Unfinished;
            }
        }
        if !moves.is_empty() {
            module.retain_body(block, |_, inst| moves.pop_if(|next| next.0 == inst).is_none());
            progress = progress.max(Progress::Changed);
        }
    }
    let mut has_arrived = IdSet::default();
    for &block in cfg.blocks() {
        if arrivals.iter(block).next().is_some() {
            has_arrived.extend(arrivals.iter(block));
            let place = if classes.is_none() {
                first_need(module, block, &has_arrived)
            } else {
                0
            };
            module[block].body.splice(place..place, arrivals.iter(block));
        }
    }
    Ok(progress)
}

/// The last position in a block at which what has arrived can be computed. By then, more of what the block started with
/// is dead.
fn first_need(module: &Module, block: Block, has_arrived: &IdSet<Value>) -> usize {
    let is_limit = |&inst: &Value| {
        let is_user = module.operands(inst).any(|operand| has_arrived.contains(operand));
        !module.op(inst).is_marker() && (is_user || writes(module, inst) != Regions::NONE)
    };
    let body = &module[block].body;
    body.iter().position(is_limit).unwrap_or(body.len())
}

struct Sinker<'a> {
    cfg: &'a Cfg,
    classes: &'a [SinkClass],
    /// The default rule, unless the user has named classes.
    skipping: Option<Skipping<'a>>,
    uses: IdMap<Value, UseSpan>,
    feeds_derivative: IdSet<Value>,
    /// For each region, the nearest block from here on that writes to it.
    next_write: [Option<Block>; Region::COUNT],
    /// The operands of the instructions whose moves did not pay.
    held_back: IdSet<Value>,
}

impl Sinker<'_> {
    /// Lists the instructions that leave a block, from the last to the first, and notes where all its operands are used.
    #[inline(never)]
    fn plan_block(&mut self, module: &Module, home: Block, moves: &mut Vec<Move>, remarks: &mut Remarks) {
        let here = self.cfg.preorder_position(home);
        self.note_uses(module, module[home].terminator, here);
        for inst in module.code(home).rev() {
            let mut position = here;
            if self.uses[inst].lies_after(here)
                && let Some(target) = self.choose(module, inst, home, remarks)
            {
                position = self.cfg.preorder_position(target);
                if let Some(skipping) = &mut self.skipping {
                    skipping.propose(module, (inst, target), &self.uses);
                }
                moves.push((inst, target));
            }
            self.note_uses(module, inst, position);
            if motion::needs_whole_quad(module, inst) || self.feeds_derivative.contains(inst) {
                self.feeds_derivative.extend(module.operands(inst));
            }
            let written = writes(module, inst);
            if written != Regions::NONE {
                for region in written.indices() {
                    self.next_write[region] = Some(home);
                }
            }
        }
        self.confirm(module, home, moves, remarks);
    }

    /// Takes back the moves that do not pay, and those of their operands.
    fn confirm(&mut self, module: &Module, home: Block, moves: &mut Vec<Move>, remarks: &mut Remarks) {
        let here = self.cfg.preorder_position(home);
        if let Some(skipping) = &mut self.skipping {
            skipping.weigh(module, moves);
        }
        moves.retain(|&(inst, target)| {
            let objection = self.skipping.as_ref().and_then(|skipping| skipping.objection(target));
            let goes = objection.is_none() && self.uses[inst].lies_after(here);
            if remarks.is_on && self.is_worth_a_remark(module, inst, target) {
                let what = describe(module, inst);
                if goes {
                    remarks.applied(module, inst, || format!("moved {what} down to its use"));
                } else {
                    let why = objection.unwrap_or(NEEDS_REGISTERS);
                    remarks.missed(module, inst, || format!("{what} stays, as {why}"));
                }
            }
            if !goes {
                self.note_uses(module, inst, here);
                self.held_back.extend(module.operands(inst));
            }
            goes
        });
    }

    #[inline(always)]
    fn note_uses(&mut self, module: &Module, inst: Value, position: u32) {
        for operand in module.operands(inst) {
            self.uses[operand].add(position);
        }
    }

    /// Shader authors do not see the instructions that only route values, and can do nothing about loop counters.
    fn is_worth_a_remark(&self, module: &Module, inst: Value, target: Block) -> bool {
        !classes::is_free(module, inst) && !self.cfg.in_continue_construct(target)
    }

    /// The lower block that an instruction should move to, if there is one.
    #[inline(never)]
    fn choose(&self, module: &Module, inst: Value, home: Block, remarks: &mut Remarks) -> Option<Block> {
        let mut top = self.uses[inst].top(self.cfg).filter(|&top| top != home)?;
        if let Some(skipping) = &self.skipping {
            top = skipping
                .guard_between(home, top)
                .filter(|_| !has_shared_part(module, inst))?;
        }
        let is_enabled = classes::class_of(module, inst).is_none_or(|class| self.classes.contains(&class));
        if !is_enabled || !classes::is_candidate(module, inst) {
            return None;
        }
        let mobility = motion::mobility(module, inst)?;
        let why = match self.lowest_legal(module, inst, mobility, home, top) {
            Ok(target) if let Some(skipping) = &self.skipping => {
                let guard = skipping.guard_between(home, target)?;
                return (self.lowest_legal(module, inst, mobility, home, guard) == Ok(guard)).then_some(guard);
            }
            Ok(target) => {
                let is_live_there = |value| self.uses[value].reaches(self.cfg.preorder_position(target));
                if classes::is_free(module, inst) || classes::frees_registers(module, inst, is_live_there) {
                    return Some(target);
                }
                NEEDS_REGISTERS
            }
            Err(why) => why,
        };
        if self.is_worth_a_remark(module, inst, top) {
            remarks.missed(module, inst, || format!("{} stays, as {why}", describe(module, inst)));
        }
        None
    }

    /// The lowest block from `target` up to `home` that an instruction may move to, or why that is `home`.
    fn lowest_legal(
        &self,
        module: &Module,
        inst: Value,
        mobility: Mobility,
        home: Block,
        mut target: Block,
    ) -> Result<Block, &'static str> {
        let cfg = self.cfg;
        let below_home = |block: Option<Block>, why| block.filter(|&b| b != home && cfg.dominates(home, b)).ok_or(why);

        if self.feeds_derivative.contains(inst) {
            return Err("it feeds a derivative or an implicit-LOD sample, which needs it in the whole quad");
        }
        if let Some(header) = mobility.confining_loop(module, cfg, home, target) {
            let last_in_loop = module[header].merge().block().and_then(|merge| cfg.idom(merge));
            target = below_home(last_in_loop, "its operands may no longer be uniform after the loop")?;
        }
        if let Some(write) = mobility.reads.and_then(|region| self.next_write[region as usize])
            && cfg.position(write) < cfg.position(target)
        {
            let before_write = Some(cfg.common_dominator(write, target));
            target = below_home(before_write, "the memory may be written before its use")?;
        }
        while let Some(header) = cfg
            .innermost_loop(target)
            .filter(|&header| !cfg.contains(module, header, home))
        {
            target = below_home(cfg.idom(header), "its use is in a loop, which would repeat it")?;
        }
        if classes::will_be_flattened(module, target) {
            target = below_home(
                cfg.idom(target),
                "its use is in a branch so small that drivers run both sides",
            )?;
        }
        Ok(target)
    }
}
