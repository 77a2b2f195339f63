//! Hoists out of loops the loads of push constants, and integer arithmetic on those and on specialization constants.
//!
//! Drivers leave invariant code in loops, and copy it when they unroll. Hoisting it all would cost registers, but a
//! value that is the same for the whole dispatch takes only a scalar register, or none. Most GPUs have no scalar unit
//! for floats, so arithmetic on those stays.

use spirv::StorageClass;

use super::{Context, Pass};
use crate::analysis::Cfg;
use crate::analysis::speculation::is_speculatable;
use crate::ir::{Block, Effect, Kind, Module, Op, Value};
use crate::util::{Changed, IdMap, IdSet};

pub(crate) const PASS: Pass = Pass { name: "hoist", summary: "moves arithmetic on push constants out of loops", run };

fn run(module: &mut Module, cfg: &Cfg, _: &mut Context) -> Changed {
    if !cfg.blocks().iter().any(|&block| module[block].merge.is_loop()) {
        return false;
    }
    let mut uniform = IdSet::new(module.value_count());
    // For each loop, the block before the outermost loop around it.
    let mut before: IdMap<Block, Option<Block>> = IdMap::new(module.block_count());
    let mut changed = false;
    for &block in cfg.blocks() {
        if module[block].merge.is_loop() {
            let own = cfg.idom(block).filter(|&above| cfg.innermost_loop(above).is_none());
            before[block] = cfg.outer_loop(block).map_or(own, |outer| before[outer]);
        }
        let target = cfg.innermost_loop(block).and_then(|header| before[header]);
        module.retain_body(block, |module, inst| {
            let is_uniform = is_uniform(module, &uniform, inst) && uniform.insert(inst);
            let target = target.filter(|_| is_uniform);
            target.into_iter().for_each(|target| module[target].body.push(inst));
            changed |= target.is_some();
            target.is_none()
        });
    }
    changed
}

#[inline]
fn is_uniform(module: &Module, uniform: &IdSet<Value>, inst: Value) -> bool {
    let is_source = |value| match module.op(value) {
        Op::Variable => module.storage_class(value) == Some(StorageClass::PushConstant),
        op => op.effect() == Effect::Declaration && op != Op::FunctionParameter,
    };
    let is_float = || module.numeric_of(inst).is_some_and(|numeric| numeric.scalar.kind == Kind::Float);
    module.operands(inst).all(|operand| uniform.contains(operand) || is_source(operand))
        && is_speculatable(module, inst)
        && (module.op(inst) == Op::Load || !is_float())
}
