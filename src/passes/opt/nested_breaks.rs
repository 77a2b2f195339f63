//! Replaces a return from inside nested `if`s by a flag, once inlining has made it a break.
//!
//! Mesa, like any compiler whose IR has only `if`s and loops, turns a switch with such a break into a loop that runs once.
//! It can remove that loop only if each `if` with a break has a single path that goes on. A loop that stays takes far
//! more registers than the flag does.

use crate::diagnostics::Error;
use crate::edit::{Switches, remove_default_switches};
use crate::passes::{Pass, Progress, Unit};

pub(crate) const PASS: Pass = Pass::optimization(
    "nested-breaks",
    "replaces breaks from nested branches by flags, where drivers would make a loop",
    run,
);

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    if unit.options.optimize_size {
        return Ok(Progress::Unchanged);
    }
    let cfg = unit.cfg();
    Ok(Progress::from(remove_default_switches(
        &mut unit.module,
        &cfg,
        Switches::Tangled,
    )))
}
