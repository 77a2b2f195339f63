//! The way from one binary to another.

use std::time::Duration;

use crate::analysis::Cfg;
use crate::blame::verified;
use crate::compare::{Reason, Report, Verdict};
use crate::error::LoadError;
use crate::ir::Module;
use crate::limits::MAX_ID_BOUND;
use crate::passes::{specialize, strip, trim, unused_interface};
use crate::pipeline::Pipeline;
use crate::{Error, Options, Remark, Specialization, emit, lift, spv};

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

/// A record of the passes, with an entry for each time that one ran.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// The name of a pass in [`PassOptions::print_after`](crate::PassOptions::print_after), and the IR after it.
    pub listings: Vec<(&'static str, String)>,
    /// The name of a pass and how long it took, if [`PassOptions::time`](crate::PassOptions::time) was set.
    pub times: Vec<(&'static str, Duration)>,
}

/// Optimizes a module of either byte order.
///
/// A module that may be valid but cannot be decoded comes back unchanged, with a [warning](Optimized::warning).
pub fn optimize(words: &[u32], options: &Options) -> Result<Optimized, Error> {
    options.passes.check()?;
    let words = &*spv::native_words(words)?;
    let (mut module, cfg) = match lift::lift(words) {
        Err(LoadError::Unsupported(why)) => return unchanged(words, why, options, &options.specialization),
        lifted => lifted?,
    };
    strip::strip_code(&mut module, &cfg, options);
    if options.verify {
        return verified(words, options, || start_on_copy(&module, options, &options.specialization));
    }
    finish(start(module, cfg, options, &options.specialization)?)
}

/// The same as [`start`], for a module that is needed again.
pub(crate) fn start_on_copy<'a>(
    module: &Module,
    options: &'a Options,
    specialization: &Specialization,
) -> Result<Pipeline<'a>, Error> {
    start(module.clone(), Cfg::new(module, &module.live_functions), options, specialization)
}

/// Specializes a module that has just been lifted, and makes it ready for the passes.
pub(crate) fn start<'a>(
    mut module: Module,
    cfg: Cfg,
    options: &'a Options,
    specialization: &Specialization,
) -> Result<Pipeline<'a>, Error> {
    if !specialization.is_empty() {
        let settings = specialize::settle(&module, specialization)?;
        specialize::specialize(&mut module, &cfg, &settings)?;
    }
    Ok(Pipeline::new(module, cfg, options))
}

/// Runs the passes, and writes the module.
pub(crate) fn finish(mut pipeline: Pipeline) -> Result<Optimized, Error> {
    pipeline.optimize()?;
    let Pipeline { mut module, cfg, context, trace, .. } = pipeline;
    let options = context.options;
    unused_interface::release(&mut module, options);
    strip::strip_names(&mut module, options);
    let mut words = emit::emit(&mut module, &cfg);
    let limit = options.max_id_bound.map_or(MAX_ID_BOUND, |limit| limit as usize);
    if let [_, _, _, bound, ..] = words[..]
        && bound as usize > limit
    {
        return Err(Error::Limit { what: "the id bound of the output", limit });
    }
    if options.trim_capabilities {
        trim::trim_capabilities(&mut words);
    }
    Ok(Optimized { words, warning: None, verification: None, remarks: context.remarks.list, trace })
}

/// Passes a module through, unless the caller counts on it to behave differently afterwards.
pub(crate) fn unchanged(
    words: &[u32],
    why: String,
    options: &Options,
    specialization: &Specialization,
) -> Result<Optimized, Error> {
    if !specialization.is_empty() || options.target.view_mask.is_some() {
        return Err(Error::Refused(format!("the module cannot be rewritten as the options ask: {why}")));
    }
    Ok(Optimized { words: words.to_vec(), warning: Some(why), ..Optimized::default() })
}

/// The functions of a module as text for people: the form that the passes see.
pub fn print_ir(words: &[u32]) -> Result<String, Error> {
    let (module, cfg) = lift::lift(&spv::native_words(words)?)?;
    Ok(cfg.print(&module).to_string())
}
