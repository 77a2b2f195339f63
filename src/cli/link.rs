//! `spvopt link`: optimizes the stages of one pipeline together.

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use spvopt::source::SourceOptions;
use spvopt::{Linked, Options, Statistics};

use super::args::RunArgs;
use super::files::{self, Input};
use super::jobs::{self, Done};
use super::plan::{Job, Plan};
use super::{exit_status, report};

/// Nothing is written unless all the stages have been linked.
pub fn run(plan: &Plan, args: &RunArgs, options: &Options) -> Result<ExitCode> {
    let inputs: Vec<Input> = plan.jobs.iter().map(Job::read).collect::<Result<_>>()?;
    let source = args.source.options(options);
    let (modules, mut linked) = link(&plan.jobs, &inputs, &source, options)?;
    if options.explain && plan.jobs.iter().any(Job::is_source) {
        let (source, options) = jobs::settings_for_remarks(&source, options);
        let (_, with_lines) = link(&plan.jobs, &inputs, &source, &options)?;
        for (optimized, other) in linked.modules.iter_mut().zip(with_lines.modules) {
            optimized.remarks = other.remarks;
        }
    }
    let mut outcomes = Vec::new();
    for (position, optimized) in std::mem::take(&mut linked.modules).into_iter().enumerate() {
        let mut statistics = None;
        if args.wants_statistics() {
            statistics = Some([Statistics::of(&modules[position])?, Statistics::of(&optimized.words)?]);
        }
        let job = &plan.jobs[position];
        if let Some(path) = &job.output {
            let written = files::write_module(path, &optimized.words, &inputs[position]);
            written.with_context(|| {
                format!(
                    "only {position} of the {} linked modules have been written",
                    inputs.len()
                )
            })?;
        }
        outcomes.push(Ok(Done { optimized, statistics }));
    }
    report::report(plan, &outcomes, Some(&linked), args, options)?;
    Ok(exit_status(&outcomes))
}

/// Gives the modules as they were loaded too.
fn link(jobs: &[Job], inputs: &[Input], source: &SourceOptions, options: &Options) -> Result<(Vec<Vec<u32>>, Linked)> {
    let modules: Vec<Vec<u32>> = inputs.iter().map(|input| input.module(source)).collect::<Result<_>>()?;
    let words: Vec<&[u32]> = modules.iter().map(Vec::as_slice).collect();
    let linked = spvopt::link(&words, options).map_err(|failure| {
        let names: Vec<_> = failure
            .modules
            .iter()
            .map(|&position| files::input_name(&jobs[position].input))
            .collect();
        if names.is_empty() {
            anyhow!("{failure}")
        } else {
            anyhow!("{}: {failure}", names.join(" and "))
        }
    })?;
    Ok((modules, linked))
}
