//! Reads, optimizes and writes each module of a plan.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish};
use rayon::prelude::*;
use spvopt::source::{Language, SourceOptions};
use spvopt::{Optimized, Options, Remark, Statistics, Strip};

use super::args::Args;
use super::files;
use super::plan::{Job, Plan};
use super::values::Environment;

/// A job that has succeeded.
pub struct Done {
    /// Without its words, which would add up over a large folder.
    pub optimized: Optimized,
    /// Before and after, if they are wanted.
    pub statistics: Option<[Statistics; 2]>,
}

/// Runs every job, whatever becomes of the others. The outcomes are in the order of the plan.
pub fn run_all(plan: &Plan, args: &Args) -> Result<Vec<Result<Done>>> {
    let (options, source) = (args.options(), args.source_options());
    let shows_progress = plan.is_batch && io::stderr().is_terminal();
    let bar = shows_progress.then(|| ProgressBar::new(plan.jobs.len() as u64).with_finish(ProgressFinish::AndClear));
    let run_one = |job| {
        let outcome = run(job, &options, &source, args);
        bar.iter().for_each(|bar| bar.inc(1));
        outcome
    };
    // Rayon takes zero for one thread on each core.
    let threads = args.jobs.map_or(0, |threads| threads.get().min(plan.jobs.len()));
    if threads == 1 || plan.jobs.len() == 1 {
        return Ok(plan.jobs.iter().map(run_one).collect());
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    Ok(pool.install(|| plan.jobs.par_iter().with_max_len(1).map(run_one).collect()))
}

fn run(job: &Job, options: &Options, source: &SourceOptions, args: &Args) -> Result<Done> {
    let name = || files::input_name(&job.input).into_owned();
    if let Some(fault) = &job.fault {
        bail!("{}: {fault}", name());
    }
    let input = files::read_module_with(&job.input, source)?;
    let mut optimized = spvopt::optimize(&input, options).with_context(name)?;
    if let Some(Environment { name: environment, newest_minor }) = args.target_env {
        let minor = optimized.words[1].to_le_bytes()[1];
        ensure!(minor <= newest_minor, "{}: it is SPIR-V 1.{minor}, which is too new for {environment}", name());
    }
    if options.explain && Language::of(&job.input).is_some_and(|language| language != Language::Spirv) {
        optimized.remarks = remarks_with_lines(job, options.clone(), source.clone())?;
    }
    let output = std::mem::take(&mut optimized.words);
    let statistics = match args.wants_statistics() {
        true => Some([Statistics::of(&input)?, Statistics::of(&output).with_context(name)?]),
        false => None,
    };
    if let Some(path) = &job.output {
        files::write_module(path, &output).with_context(name)?;
    }
    Ok(Done { optimized, statistics })
}

/// Remarks should name lines, but asking for them should not change the output. So a source is compiled once more.
fn remarks_with_lines(job: &Job, mut options: Options, mut source: SourceOptions) -> Result<Vec<Remark>> {
    (source.lines, options.strip) = (true, Strip::Nothing);
    Ok(spvopt::optimize(&files::read_module_with(&job.input, &source)?, &options)?.remarks)
}
