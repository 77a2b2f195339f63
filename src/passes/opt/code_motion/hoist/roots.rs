//! Finds the instructions that may be lifted over a construct, and those among them that gain by it.

use spirv::{Dim, LoopControl};

use super::super::classes;
use super::{Hoister, Lift};
use crate::analysis::cost;
use crate::analysis::motion::{self, Crossings};
use crate::ir::{Block, Effect, Module, Op, Value};
use crate::options::SinkClass;
use crate::util::Buffer;

impl Hoister<'_> {
    #[inline(never)]
    pub(super) fn find_invariants(&mut self, module: &Module, header: Block) -> Option<Lift> {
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
        let mut roots = Buffer::default();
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
                if self.has_operands_above(module, inst, header, start)
                    && motion::is_speculatable(module, inst)
                    && !self.is_step_of(module, inst, landing)
                {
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

    pub(super) fn find_loads(&mut self, module: &Module, header: Block, merge: Block) -> Option<Lift> {
        let cfg = self.cfg;
        // The merge block may head a loop, and then runs more often than the header.
        if module[merge].merge().is_loop() {
            return None;
        }
        self.fuel = self.fuel.checked_sub(module[merge].body.len())?;
        let body = &module[merge].body;
        let last = body.iter().rposition(|&inst| self.is_slow_read(module, inst))?;
        let span = cfg.position(header) + 1..cfg.position(merge);
        self.fuel = self.fuel.checked_sub(span.len())?;
        let arms = &cfg.blocks()[span.clone()];
        if arms.iter().all(|&arm| classes::will_be_flattened(module, arm)) {
            return None;
        }
        // One wait is little beside a loop, and a driver that unrolls it needs more registers there than can be seen here.
        if arms.iter().any(|&block| module[block].merge().is_loop()) {
            return None;
        }
        let crossings = self.crossings.get_or_insert_with(|| Crossings::new(module, cfg));
        let (mut obstacles, mut roots) = (crossings.of(header), Buffer::default());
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

    /// Whether an instruction repeats the step of a counter of the loop that `header` heads. Mesa would share the two, and
    /// does not unroll a loop that steps before its test.
    fn is_step_of(&self, module: &Module, inst: Value, header: Block) -> bool {
        // Drivers do not tell `1` from `1u`.
        let bits = |operand| module.constant_int(operand).ok_or(operand);
        let is_same = |next| {
            module.op(next) == module.op(inst) && module.operands(next).map(bits).eq(module.operands(inst).map(bits))
        };
        let is_stepped = |counter| {
            module.op(counter) == Op::Phi
                && self.homes.of(counter) == Some(header)
                && module.operands(counter).take(2).any(is_same)
        };
        matches!(module.op(inst), Op::IAdd | Op::ISub)
            && module[header].merge().is_loop()
            && module.operands(inst).any(is_stepped)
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
}
