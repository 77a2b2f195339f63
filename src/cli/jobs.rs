//! Reads, optimizes and writes each module of a plan.
//!
//! Small modules go through each of those steps in groups. The kernel's code and the optimizer's then stay in the
//! processor's caches and predictors, where taking turns would have each push out the other.

use std::io::{self, IsTerminal};
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish};
use rayon::prelude::*;
use spvopt::source::SourceOptions;
use spvopt::{Optimized, Options, Statistics, Strip};

use super::args::RunArgs;
use super::files::{self, Input};
use super::plan::{Job, Plan};

/// A group ends once it has this much input, so that its data stays in the caches too.
const GROUP_BYTES: usize = 128 << 10;

/// How many shares of the jobs there are for each thread, so that all threads end at about the same time.
const SHARES_PER_THREAD: usize = 16;

/// A job that has succeeded.
pub struct Done {
    /// Without its words once they are written, as they would add up over a large folder.
    pub optimized: Optimized,
    /// Before and after, if they are wanted.
    pub statistics: Option<[Statistics; 2]>,
}

/// What all jobs share.
struct Worker<'a> {
    options: &'a Options,
    source: SourceOptions,
    wants_statistics: bool,
    /// Whether the output folder is yet to be made.
    are_outputs_new: bool,
    progress: Option<ProgressBar>,
}

/// Runs every job, whatever becomes of the others. The outcomes are in the order of the plan.
pub fn run_all(plan: &Plan, args: &RunArgs, options: &Options) -> Result<Vec<Result<Done>>> {
    let mut worker = Worker {
        options,
        source: args.source.options(options),
        wants_statistics: args.wants_statistics(),
        are_outputs_new: plan.is_batch && args.output.as_ref().is_some_and(|folder| !folder.exists()),
        progress: None,
    };
    if plan.is_batch {
        keep_freed_memory();
        if io::stderr().is_terminal() {
            worker.progress = Some(ProgressBar::new(plan.jobs.len() as u64).with_finish(ProgressFinish::AndClear));
        }
    }
    // Rayon takes zero for one thread on each core.
    let threads = args.jobs.map_or(0, |threads| threads.get().min(plan.jobs.len()));
    if threads == 1 || plan.jobs.len() == 1 {
        return Ok(worker.run(&plan.jobs));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    let share = plan.jobs.len() / (pool.current_num_threads() * SHARES_PER_THREAD);
    let shares = plan.jobs.par_chunks(share.max(1)).with_max_len(1);
    Ok(pool.install(|| shares.flat_map_iter(|jobs| worker.run(jobs)).collect()))
}

/// glibc gives freed memory back to the kernel after each module, to fault it in again for the next, until it has seen
/// one large block freed (see `M_MMAP_THRESHOLD` in mallopt(3)). The block is never touched, so it costs nothing.
fn keep_freed_memory() {
    const LARGE_BLOCK: usize = 4 << 20;
    std::hint::black_box(Vec::<u8>::with_capacity(LARGE_BLOCK));
}

/// Reads the inputs of the first jobs, as many as make a group.
fn read_group(jobs: &[Job]) -> Vec<Result<Input<'_>>> {
    let (mut inputs, mut bytes) = (Vec::new(), 0);
    for job in jobs {
        let input = inputs.push_mut(job.read());
        bytes += input.as_ref().map_or(0, Input::size);
        if bytes >= GROUP_BYTES {
            break;
        }
    }
    inputs
}

impl Worker<'_> {
    fn run(&self, jobs: &[Job]) -> Vec<Result<Done>> {
        let mut outcomes = Vec::with_capacity(jobs.len());
        while outcomes.len() < jobs.len() {
            let jobs = &jobs[outcomes.len()..];
            let mut group = Vec::new();
            for (job, input) in jobs.iter().zip(read_group(jobs)) {
                group.push(input.and_then(|input| Ok((self.optimize_safely(job, &input)?, input))));
                if let Some(progress) = &self.progress {
                    progress.inc(1);
                }
            }
            for (job, optimized) in jobs.iter().zip(group) {
                outcomes.push(optimized.and_then(|(done, input)| self.write(job, &input, done)));
            }
        }
        outcomes
    }

    /// Jobs share nothing that they change, so a panic in one leaves the others sound.
    fn optimize_safely(&self, job: &Job, input: &Input) -> Result<Done> {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            let module = input.module(&self.source)?;
            self.optimize(job, input, &module)
                .with_context(|| input.name().to_owned())
        }));
        outcome.unwrap_or_else(|_| bail!("{}: it has met a fault in spvopt", input.name()))
    }

    fn optimize(&self, job: &Job, input: &Input, module: &[u32]) -> Result<Done> {
        let mut optimized = spvopt::optimize(module, self.options)?;
        if self.options.explain && job.is_source() {
            let (source, options) = settings_for_remarks(&self.source, self.options);
            optimized.remarks = spvopt::optimize(&input.module(&source)?, &options)?.remarks;
        }
        let mut statistics = None;
        if self.wants_statistics {
            statistics = Some([Statistics::of(module)?, Statistics::of(&optimized.words)?]);
        }
        Ok(Done { optimized, statistics })
    }

    fn write(&self, job: &Job, input: &Input, mut done: Done) -> Result<Done> {
        let words = std::mem::take(&mut done.optimized.words);
        let written = match &job.output {
            Some(path) if self.are_outputs_new => files::write_new_module(path, &words),
            Some(path) => files::write_module(path, &words, input),
            None => Ok(()),
        };
        written.with_context(|| input.name().to_owned())?;
        Ok(done)
    }
}

/// Remarks should name lines, but asking for them should not change the output. So a source is compiled once more.
pub fn settings_for_remarks(source: &SourceOptions, options: &Options) -> (SourceOptions, Options) {
    let (mut source, mut options) = (source.clone(), options.clone());
    source.lines = true;
    options.strip = Strip::Nothing;
    options.verify = false;
    (source, options)
}
