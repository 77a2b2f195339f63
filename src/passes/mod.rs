//! The passes. Each is a function that says whether it changed anything, and none imports another.

pub mod array_copies;
pub mod dce;
pub mod dead_functions;
pub mod dead_stores;
pub mod if_convert;
pub mod inline;
pub mod localize;
pub mod nir;
pub mod promote;
pub mod regroup;
pub mod shared_factors;
pub mod simplify;
pub mod specialize;
pub mod split;
pub mod strip;
pub mod tidy;
pub mod trim;
pub mod unroll;
pub mod unused_interface;

use crate::Options;
use crate::analysis::Cfg;
use crate::fold::FloatRules;
use crate::ir::Module;
use crate::remarks::Remarks;
use crate::util::Changed;

/// What a pass is given besides the module.
pub(crate) struct Context<'a> {
    pub options: &'a Options,
    pub floats: FloatRules,
    pub remarks: Remarks,
    /// How many more instructions inlining and unrolling may add.
    pub growth_budget: usize,
    /// Whether the last `simplify` replaced a value after it had passed its users, which may then fold further.
    pub has_late_replacements: bool,
}

/// A pass, as the pipeline and the command line know it.
pub(crate) struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    /// The `Cfg` is up to date on entry. A pass that edits the graph need not keep it so.
    pub run: fn(&mut Module, &Cfg, &mut Context) -> Changed,
}

/// Every pass that can be named in [`PassOptions`](crate::PassOptions), in the order that they first run.
const REGISTRY: &[Pass] = &[
    inline::PASS,
    dead_functions::PASS,
    localize::PASS,
    split::PASS,
    promote::PASS,
    if_convert::PASS,
    simplify::PASS,
    array_copies::PASS,
    dead_stores::PASS,
    regroup::PASS,
    dce::PASS,
    tidy::PASS,
    unroll::PASS,
    nir::multiview::PASS,
    nir::shuffles::PASS,
    shared_factors::PASS,
    nir::ray_queries::SEPARATE,
    nir::ray_queries::PASS,
    nir::sink::PASS,
    nir::prefetch::PASS,
];

/// What a pass is called, and what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassInfo {
    /// Its name, as in `dead-stores`.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
}

/// Lists the passes, in the order that they first run.
pub fn passes() -> impl Iterator<Item = PassInfo> {
    REGISTRY.iter().map(|pass| PassInfo { name: pass.name, summary: pass.summary })
}
