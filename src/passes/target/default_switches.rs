//! Replaces switches that have only a default by flags, as Adreno's compilers have crashed on them.
//!
//! Inlining makes one for a function that returns early, and so do loops that run once and switches on a constant.

use crate::diagnostics::Error;
use crate::edit::{Switches, remove_default_switches};
use crate::options::Gpu;
use crate::passes::{Pass, Progress, Unit};

pub(crate) const PASS: Pass = Pass::on_request(
    "default-switches",
    "replaces switches that have only a default by flags",
    |options| options.target.gpu == Gpu::Adreno,
    run,
);

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let cfg = unit.cfg();
    Ok(Progress::from(remove_default_switches(
        &mut unit.module,
        &cfg,
        Switches::All,
    )))
}
