//! Moves instructions down to where they are used, which shortens live ranges and skips work that is not needed.
//!
//! A port of Mesa's `nir_opt_sink`, with every class enabled. Unlike the original it weighs the bits that become live
//! against those that die, moves loads of memory that nothing on the way can change, and leaves alone whatever feeds a
//! derivative. Going from the last instruction to the first lets whole chains follow their user.

mod classes;

use self::classes::{Mobility, classify};
use crate::analysis::Cfg;
use crate::analysis::memory::{Region, Regions, writes};
use crate::ir::{Block, Effect, Module, Value};
use crate::passes::{Context, Pass};
use crate::remarks::Remarks;
use crate::util::{Changed, IdMap, Lists};

pub(crate) const PASS: Pass = Pass { name: "sink", summary: "moves instructions down to their uses", run };

fn run(module: &mut Module, cfg: &Cfg, context: &mut Context) -> Changed {
    if cfg.blocks().len() == cfg.functions().len() {
        return false;
    }
    let mut sinker = Sinker { cfg, uses: IdMap::new(module.value_count()), next_write: [None; Region::COUNT] };
    for &block in cfg.blocks() {
        for &phi in &module[block].phis {
            module
                .operands(phi)
                .zip(&module[block].preds)
                .for_each(|(value, &pred)| sinker.note_use(module, value, pred));
        }
    }
    let mut arrivals = Lists::new(module.block_count());
    let mut changed = false;
    for &block in cfg.blocks().iter().rev() {
        module.operands(module[block].terminator).for_each(|value| sinker.note_use(module, value, block));
        let mut body = std::mem::take(&mut module[block].body);
        body.reverse();
        body.retain(|&inst| {
            let target = sinker.place(module, inst, block, &mut context.remarks);
            if target != block {
                arrivals.push(target, inst);
                changed = true;
            }
            target == block
        });
        body.reverse();
        module[block].body = body;
    }
    for &block in cfg.blocks().iter().filter(|&&block| arrivals.iter(block).next().is_some()) {
        module[block].body.splice(..0, arrivals.iter(block));
    }
    changed
}

/// What the walk has seen of the uses of a value.
#[derive(Clone, Copy, Default)]
struct Uses {
    /// Their lowest common dominator.
    top: Option<Block>,
    /// The position of the last block with one.
    last: u32,
    feeds_derivative: bool,
}

struct Sinker<'a> {
    cfg: &'a Cfg,
    uses: IdMap<Value, Uses>,
    /// For each region, the nearest block from here on that writes to it.
    next_write: [Option<Block>; Region::COUNT],
}

impl Sinker<'_> {
    #[inline]
    fn note_use(&mut self, module: &Module, value: Value, block: Block) {
        if self.uses[value].top != Some(block) && module.op(value).effect() != Effect::Declaration {
            self.note_use_elsewhere(value, block);
        }
    }

    fn note_use_elsewhere(&mut self, value: Value, block: Block) {
        let uses = &mut self.uses[value];
        uses.last = uses.last.max(self.cfg.position(block) as u32);
        uses.top = Some(match uses.top {
            Some(top) if !self.cfg.dominates(block, top) => self.cfg.common_dominator(top, block),
            _ => block,
        });
    }

    /// Chooses the block of an instruction, and notes that its operands are used there.
    #[inline]
    fn place(&mut self, module: &Module, inst: Value, home: Block, remarks: &mut Remarks) -> Block {
        let effect = module.op(inst).effect();
        if effect == Effect::Marker {
            return home;
        }
        let Uses { top, feeds_derivative, .. } = self.uses[inst];
        let target = top.filter(|&top| top != home).map_or(home, |top| self.choose(module, inst, home, top, remarks));
        let feeds_derivative = feeds_derivative || matches!(effect, Effect::Derivative | Effect::ImplicitSample);
        for operand in module.operands(inst) {
            self.note_use(module, operand, target);
            self.uses[operand].feeds_derivative |= feeds_derivative;
        }
        let written = writes(module, inst);
        if written != Regions::NONE {
            written.indices().for_each(|region| self.next_write[region] = Some(home));
        }
        target
    }

    fn choose(&self, module: &Module, inst: Value, home: Block, top: Block, remarks: &mut Remarks) -> Block {
        let Some(mobility) = classify(module, inst) else { return home };
        let outcome = self.lowest_legal(module, inst, mobility, home, top).and_then(|target| {
            let is_live_there = |value| self.uses[value].last as usize >= self.cfg.position(target);
            let pays = mobility.is_free || classes::frees_registers(module, inst, is_live_there);
            pays.then_some(target).ok_or("its operands need more registers than its result")
        });
        // Shader authors do not see the instructions that only route values, and can do nothing about loop counters.
        match outcome {
            _ if mobility.is_free || self.cfg.in_continue_construct(top) => {}
            Ok(_) => remarks.applied(module, inst, || format!("moved {} down to its use", describe(module, inst))),
            Err(why) => remarks.missed(module, inst, || format!("{} stays, as {why}", describe(module, inst))),
        }
        outcome.unwrap_or(home)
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
        // Strictly, a derivative after a branch is undefined anyway, but many shaders rely on the whole quad having
        // computed its operand.
        if self.uses[inst].feeds_derivative {
            return Err("it feeds a derivative or an implicit-LOD sample, which needs it in the whole quad");
        }
        if let Some(header) = cfg.innermost_loop(home).filter(|_| mobility.is_loop_bound)
            && !cfg.contains(module, header, target)
        {
            let last_in_loop = module[header].merge.block().and_then(|merge| cfg.idom(merge));
            target = below_home(last_in_loop, "its operands may no longer be uniform after the loop")?;
        }
        if let Some(write) = mobility.reads.and_then(|region| self.next_write[region as usize])
            && cfg.position(write) < cfg.position(target)
        {
            let before_write = Some(cfg.common_dominator(write, target));
            target = below_home(before_write, "the memory may be written before its use")?;
        }
        while let Some(header) = cfg.innermost_loop(target).filter(|&header| !cfg.contains(module, header, home)) {
            target = below_home(cfg.idom(header), "its use is in a loop, which would repeat it")?;
        }
        if classes::will_be_flattened(module, target) {
            target = below_home(cfg.idom(target), "its use is in a branch so small that drivers run both sides")?;
        }
        Ok(target)
    }
}

fn describe(module: &Module, inst: Value) -> String {
    let is_load = module.op(inst).effect() == Effect::Load;
    let variable = is_load.then(|| crate::analysis::memory::root(module, module.operand(inst, 0)));
    match variable.and_then(|variable| module.name(variable)) {
        Some(name) => format!("the load of `{}`", name.escape_debug()),
        None => format!("this {}", module.op(inst)),
    }
}
