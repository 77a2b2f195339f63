//! Puts together what front ends take apart: vectors stored a component at a time, and matrices transposed an element
//! at a time. Unlike a fold, each rewrite adds a few instructions in order to let many die.

mod stores;
mod transposes;

use crate::diagnostics::Error;
use crate::ir::Op;
use crate::passes::{Pass, Progress, Unit};

pub(crate) const PASS: Pass = Pass::optimization(
    "regroup",
    "joins stores of components, and spots spelled-out transposes",
    run,
);

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let mut progress = Progress::Unchanged;
    for &block in cfg.blocks() {
        let (mut has_component_store, mut has_transpose) = (false, false);
        for &inst in &module[block].body {
            match module.op(inst) {
                Op::Store if !has_component_store => has_component_store = stores::is_candidate(module, inst),
                Op::CompositeConstruct if !has_transpose => has_transpose = transposes::is_candidate(module, inst),
                _ => {}
            }
        }
        if has_component_store {
            progress = progress.max(stores::join(module, unit.floats, block));
        }
        if has_transpose {
            progress = progress.max(transposes::spot(module, unit.floats, block).into());
        }
    }
    Ok(progress)
}
