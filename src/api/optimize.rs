//! The way from one binary to another.

use super::verification::check_output;
use crate::diagnostics::{Error, LoadError, Remark};
use crate::lift::lift;
use crate::options::{Options, Strip};
use crate::pipeline::{Phase, Pipeline, Trace, check_names};
use crate::spv::native_words;
use crate::verify::{Reason, Report, Verdict, blame};

/// An optimized module.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Optimized {
    /// The binary, in this machine's byte order.
    pub words: Vec<u32>,
    /// Why the module was left unchanged, if it could not be decoded.
    pub warning: Option<String>,
    /// What the passes had to say, if [`Options::explain`] was set.
    pub remarks: Vec<Remark>,
    /// The comparison that [`Options::verify`] asked for. Its verdict may be inconclusive, which is no success.
    pub verification: Option<Report>,
    /// What [`Options::passes`] asked to have recorded.
    pub trace: Trace,
}

impl Optimized {
    /// Why [`Options::verify`] could not tell whether the output behaves like the input, if it could not.
    pub fn unverified(&self) -> Option<&Reason> {
        match &self.verification.as_ref()?.verdict {
            Verdict::Inconclusive(reason) => Some(reason),
            Verdict::Same | Verdict::Different(_) => None,
        }
    }
}

impl Options {
    /// Refuses options that no module could satisfy, as [`optimize`] would.
    pub fn check(&self) -> Result<(), Error> {
        check_names(self)?;
        self.target.check()
    }
}

/// Optimizes a module of either byte order.
///
/// A module that may be valid but cannot be decoded comes back unchanged, with a [warning](Optimized::warning). If the
/// options ask for any removal or rewrite, it is refused instead.
pub fn optimize(words: &[u32], options: &Options) -> Result<Optimized, Error> {
    let words = &*native_words(words)?;
    let pipeline = match Pipeline::lift(words, options) {
        Err(LoadError::Unsupported(why)) => return unchanged(words, why, options),
        lifted => lifted?,
    };
    let mut optimized = finish(pipeline).map_err(|error| with_source_line(error, words, options))?;
    if options.verify {
        let restart = || Ok(Pipeline::lift(words, options)?);
        optimized.verification = Some(check_output(words, &optimized.words, options, restart)?);
    }
    Ok(optimized)
}

/// Lines are stripped long before a module turns out to be illegal, so it is tried again with them.
fn with_source_line(error: Error, words: &[u32], options: &Options) -> Error {
    if !matches!(error, Error::Illegal { line: None, .. }) {
        return error;
    }
    let unstripped = Options {
        strip: Strip::Nothing,
        strip_nonsemantic: false,
        ..options.clone()
    };
    match Pipeline::lift(words, &unstripped).map(finish) {
        Ok(Err(located @ Error::Illegal { .. })) => located,
        _ => error,
    }
}

/// Runs the phases that are still due.
pub(super) fn finish(mut pipeline: Pipeline) -> Result<Optimized, Error> {
    pipeline.run_through(Phase::Finish)?;
    let Pipeline { unit, trace, .. } = pipeline;
    unit.module.recycle();
    if let Some(environment) = unit.options.target.environment {
        environment.admit(&unit.binary)?;
    }
    Ok(Optimized {
        words: unit.binary,
        remarks: unit.remarks.list,
        trace,
        ..Optimized::default()
    })
}

/// Passes a module through, unless the caller counts on something being done to it.
pub(super) fn unchanged(words: &[u32], why: String, options: &Options) -> Result<Optimized, Error> {
    if !options.are_met_by_any_module() {
        return Err(Error::Unsupported(format!(
            "the module cannot be rewritten as the options ask: {why}"
        )));
    }
    if let Some(environment) = options.target.environment {
        environment.admit(words)?;
    }
    let mut verification = None;
    if options.verify {
        // The interpreter cannot decode it either, and says so.
        let restart = || Ok(Pipeline::lift(words, options)?);
        verification = Some(blame::check_output(words, words, options, restart)?);
    }
    Ok(Optimized {
        words: words.to_vec(),
        warning: Some(why),
        verification,
        ..Optimized::default()
    })
}

/// The functions of a module as text for people: the form that the passes see.
pub fn print_ir(words: &[u32]) -> Result<String, Error> {
    let (module, cfg) = lift(&native_words(words)?)?;
    Ok(cfg.print(&module).to_string())
}
