//! Evaluates shuffle indices and booleans that depend only on the lane, and replaces them by fixed patterns and masks.
//!
//! A port of `radv_nir_opt_tid_function`, by Valve's contributors to Mesa. Mesa knows the one subgroup size that it
//! compiles for; here a replacement has to fit every size that the target allows. Unlike Mesa, this also follows local
//! ids in workgroups of several subgroups, and frees the lanes that enclosing branches keep out.

mod booleans;
mod patterns;
mod program;
mod rewrite;
mod subgroups;
mod survey;
mod table;
mod uses;

use spirv::{Capability, StorageClass};

use self::booleans::MIN_SAVING;
use self::patterns::LanePattern;
use self::program::{LaneProgram, Unknown};
use self::subgroups::{LaneLayout, Leaf};
use self::survey::{Site, Survey, is_boolean_operation, is_shuffle};
use self::table::Table;
use self::uses::UseCounts;
use crate::analysis::{Cfg, components, memory};
use crate::diagnostics::Error;
use crate::ir::{Module, Op, Value};
use crate::options::Gpu;
use crate::passes::remarks::{Remarks, quoted_name};
use crate::passes::{Pass, Progress, Unit};
use crate::util::Changed;

pub(crate) const PASS: Pass = Pass::optimization(
    "shuffles",
    "turns shuffles and tests of the lane id into fixed patterns",
    run,
);

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let is_amd = unit.options.target.gpu == Gpu::Amd;
    if !may_have_work(module, is_amd) {
        return Ok(Progress::Unchanged);
    }
    let layout = LaneLayout::new(module, &unit.options.target);
    let mut survey = Survey::new(module, cfg, &layout);
    let mut sites = std::mem::take(&mut survey.sites);
    // Most modules then have no site left, and are spared the count of uses.
    sites.retain(|&site| {
        is_amd || is_shuffle(module, site.inst) || booleans::is_constant(module, &survey, &layout, site)
    });
    if sites.is_empty() {
        return Ok(Progress::Unchanged);
    }
    let (uses, first_remark) = (UseCounts::count(module, cfg), unit.remarks.list.len());
    let mut sweep = Rewriter {
        cfg,
        is_amd,
        layout,
        survey,
        uses,
        remarks: &mut unit.remarks,
    };
    let mut changed = false;
    // Users first, so that only the outermost boolean is replaced, and none that a shuffle has stopped needing.
    for &site in sites.iter().rev() {
        if is_shuffle(module, site.inst) {
            changed |= sweep.shuffle(module, site);
        } else if sweep.uses.is_used(site.inst) {
            changed |= sweep.boolean(module, site, MIN_SAVING);
        }
    }
    unit.remarks.list[first_remark..].reverse();
    Ok(Progress::from(changed))
}

/// A look at the declarations, which spares most modules the walk.
fn may_have_work(module: &Module, is_amd: bool) -> bool {
    let shuffling = [
        Capability::GroupNonUniformShuffle,
        Capability::GroupNonUniformShuffleRelative,
    ];
    let is_leaf = |&root: &Value| Leaf::of(module, root, 0).is_some_and(|leaf| is_amd || !leaf.is_local());
    shuffling
        .into_iter()
        .any(|capability| module.preamble.has_capability(capability))
        || module.roots().iter().any(is_leaf)
}

struct Rewriter<'a> {
    cfg: &'a Cfg,
    is_amd: bool,
    layout: LaneLayout,
    survey: Survey,
    uses: UseCounts,
    remarks: &'a mut Remarks,
}

impl Rewriter<'_> {
    fn shuffle(&mut self, module: &mut Module, site: Site) -> Changed {
        let (inst, is_amd) = (site.inst, self.is_amd);
        let table = self.tabulate(module, site);
        if let Ok(Table::Reads(reads)) = &table
            && let Some(pattern) =
                LanePattern::fitting(reads).find(|pattern| pattern.obstacle(module, inst, is_amd).is_none())
        {
            self.remarks
                .applied(module, inst, || format!("replaced this shuffle by {pattern}"));
            self.uses.release(module, &self.survey, module.operands_from(inst, 2));
            pattern.rewrite(module, inst);
            return true;
        }
        if let Ok(Table::RowShift { distance, condition }) = table
            && self.expose_row_shift(module, site, distance, condition)
        {
            return true;
        }
        let obstacle = |pattern: LanePattern| pattern.obstacle(module, inst, is_amd);
        let why = || match table {
            Ok(Table::Reads(reads)) => match LanePattern::fitting(&reads).find_map(|fit| Some((fit, obstacle(fit)?))) {
                Some((pattern, obstacle)) => format!("it is {pattern}, but {obstacle}"),
                None => "no fixed pattern fits its index at every subgroup size that the options allow".into(),
            },
            Ok(Table::RowShift { distance, .. }) => {
                format!("with its select it shifts rows of 16 lanes by {distance}, which RADV does in one move")
            }
            Err(unknown) => format!("its index {}", describe(module, unknown)),
        };
        self.remarks
            .missed(module, inst, || format!("this shuffle stays: {}", why()));
        false
    }

    /// RADV finds a row shift by itself, but not through the local ids of a large workgroup. A relative shuffle and a
    /// constant mask spell it without them.
    fn expose_row_shift(&mut self, module: &mut Module, site: Site, distance: i32, condition: Value) -> bool {
        let reads_local_id = |value| {
            LaneProgram::new(module, &self.survey, site, value, 0).is_ok_and(|program| program.reads_local_id())
        };
        let is_hidden = [module.operand(site.inst, 2), condition]
            .into_iter()
            .any(reads_local_id);
        if !is_hidden
            || self
                .layout
                .subgroups(site.function)
                .any(|subgroup| subgroup.lane_count() < subgroup.size)
        {
            return false;
        }
        let message = || format!("spelled this shift of rows by {distance} in the form that RADV does in one move");
        self.remarks.applied(module, site.inst, message);
        self.uses
            .release(module, &self.survey, module.operands(site.inst).skip(2));
        rewrite::shift(module, site.inst, distance);
        if let Some((test, _)) = components::origin(module, condition, 0)
            && is_boolean_operation(module, test)
            && self.survey.may_depend(test)
        {
            self.boolean(module, Site { inst: test, ..site }, 0);
        }
        true
    }
}

fn describe(module: &Module, unknown: Unknown) -> String {
    let value = match unknown {
        Unknown::DependsOn(value) => value,
        Unknown::HighBits => return "uses bits of a local id that differ between subgroups; mask them off".into(),
        Unknown::Inexact => return "is undefined in some lane, or comes from floats that are rounded".into(),
        Unknown::TooLong => return "takes too many operations to evaluate".into(),
    };
    match module.op(value) {
        Op::Load => {
            let variable = memory::root(module, module.operand(value, 0));
            let is_input = module.storage_class(variable) == Some(StorageClass::Input);
            let name = quoted_name(module, variable, if is_input { "an input" } else { "memory" });
            match Leaf::of(module, variable, 0) {
                Some(leaf) if leaf.is_local() => {
                    format!("depends on {name}, which gives the lane only with the AMD target and no derivative quads")
                }
                Some(_) => format!("depends on {name} as it was before a loop or a call that may change the lane"),
                None => format!("depends on {name}, not only on the lane"),
            }
        }
        Op::Phi => "depends on a branch or a loop".into(),
        op if op.is_spec_constant() => {
            format!(
                "depends on {}; specialize it first",
                quoted_name(module, value, "a specialization constant")
            )
        }
        op => format!("depends on the result of {op}, not only on the lane"),
    }
}
