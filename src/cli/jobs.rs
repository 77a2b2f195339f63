//! Reads, optimizes and writes each module of a plan.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish};
use rayon::prelude::*;
use spvopt::{Optimized, Options};

use super::args::Args;
use super::files;
use super::plan::{Job, Plan};

/// A job that has succeeded.
pub struct Done {
    /// Without its words, which would add up over a large folder.
    pub optimized: Optimized,
    /// Bytes before and after, if they are wanted.
    pub statistics: Option<[usize; 2]>,
}

/// Runs every job, whatever becomes of the others. The outcomes are in the order of the plan.
pub fn run_all(plan: &Plan, args: &Args) -> Result<Vec<Result<Done>>> {
    let options = args.options();
    let shows_progress = plan.is_batch && io::stderr().is_terminal();
    let bar = shows_progress.then(|| ProgressBar::new(plan.jobs.len() as u64).with_finish(ProgressFinish::AndClear));
    let run_one = |job| {
        let outcome = run(job, &options, args);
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

fn run(job: &Job, options: &Options, args: &Args) -> Result<Done> {
    let name = || files::input_name(&job.input).into_owned();
    if let Some(fault) = &job.fault {
        bail!("{}: {fault}", name());
    }
    let input = files::read_module(&job.input)?;
    let mut optimized = spvopt::optimize(&input, options).with_context(name)?;
    let output = std::mem::take(&mut optimized.words);
    let statistics = args.wants_statistics().then(|| [input.len() * 4, output.len() * 4]);
    if let Some(path) = &job.output {
        files::write_module(path, &output).with_context(name)?;
    }
    Ok(Done { optimized, statistics })
}
