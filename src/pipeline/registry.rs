//! The passes by name.

use crate::diagnostics::Error;
use crate::options::{Options, PassOptions};
use crate::passes::Pass;
use crate::passes::interface::*;
use crate::passes::legalize::{
    self, aliases, calls, codes, interlocks, interpolants, layouts, non_uniform, offsets, survey, texels,
};
use crate::passes::opt::*;
use crate::passes::target::*;

/// Every pass, in the order that they first run.
pub(super) const REGISTRY: &[&Pass] = &[
    &descriptors::NOTE_USES,
    &strip::CODE,
    &dont_inline::PASS,
    &reconvergence::PASS,
    &memory_model::SPREAD_VOLATILE,
    &robust_access::PASS,
    &specialize::PASS,
    &calls::COPY_ARGUMENTS,
    &calls::MARK,
    &control_flow::WRAP_DISCARDS,
    &inline::PASS,
    &legalize::TYPES,
    &interpolants::PASS,
    &texels::PASS,
    &dead_functions::PASS,
    &control_flow::CHECK_CALLS,
    &localize::PASS,
    &split::PASS,
    &promote::PASS,
    &split::PHIS,
    &if_convert::PASS,
    &array_copies::PASS,
    &simplify::PASS,
    &regroup::PASS,
    &dce::PASS,
    &tidy::PASS,
    &dead_stores::PASS,
    &unroll::PASS,
    &split::LOADS,
    &nested_breaks::PASS,
    &small_switches::PASS,
    &reassociate::PASS,
    &interlocks::PASS,
    &offsets::FOLD,
    &aliases::PASS,
    &offsets::MARK_LOOPS,
    &offsets::cases::PASS,
    &codes::PASS,
    &layouts::PASS,
    &offsets::ADD_TO_COORDINATES,
    &survey::CHECK,
    &non_uniform::PASS,
    &half::RELAX,
    &half::PASS,
    &link::PASS,
    &descriptors::FLATTEN,
    &descriptors::CONSTANT_INDICES,
    &descriptors::SCALARIZE,
    &descriptors::COMBINE,
    &descriptors::SEPARATE,
    &descriptors::RENUMBER,
    &members::PASS,
    &members::VERTEX_INPUTS,
    &multiview::PASS,
    &shuffles::PASS,
    &control_flow::MERGE_RETURNS,
    &narrow_tables::PASS,
    &pair_halves::PASS,
    &addresses::PASS,
    &ray_queries::SEPARATE,
    &default_switches::PASS,
    &ray_queries::PASS,
    &code_motion::SINK,
    &code_motion::HOIST,
    &prefetch::PASS,
    &unused_interface::PASS,
    &memory_model::UPGRADE,
    &reconvergence::CHECK,
    &forward_references::PASS,
    &strip::NAMES,
    &trim::PASS,
    &canonical_ids::PASS,
];

/// What a pass is called, and what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassInfo {
    /// Its name, as in `dead-stores`.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// Whether it can be left out. The others run exactly when an option or the module needs their effect.
    pub is_optional: bool,
}

/// Lists the passes, in the order that they first run.
pub fn passes() -> impl Iterator<Item = PassInfo> {
    REGISTRY.iter().map(|pass| PassInfo {
        name: pass.name,
        summary: pass.summary,
        is_optional: pass.is_requested.is_none(),
    })
}

/// Refuses a name that no pass has, and the skipping of a pass that another option asks for.
pub(crate) fn check_names(options: &Options) -> Result<(), Error> {
    let named = &options.passes;
    let printed = named.print_after.iter().filter(|&name| name != PassOptions::ALL);
    for name in named.only.iter().chain(&named.skip).chain(printed) {
        let Some(pass) = REGISTRY.iter().find(|pass| pass.name == name) else {
            return Err(Error::Options(format!("there is no pass named {name:?}")));
        };
        if pass.is_requested.is_some_and(|is_requested| is_requested(options)) {
            refuse_skipping(pass, options)?;
        }
    }
    Ok(())
}

/// Fails if the options skip a pass that the output cannot do without.
pub(super) fn refuse_skipping(&Pass { name, .. }: &Pass, options: &Options) -> Result<(), Error> {
    if options.passes.skip.iter().any(|skipped| skipped == name) {
        return Err(Error::Options(format!(
            "the pass {name:?} cannot be skipped, as the output needs its effect"
        )));
    }
    Ok(())
}
