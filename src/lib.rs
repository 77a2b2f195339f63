//! A SPIR-V to SPIR-V optimizer.

mod analysis;
pub mod compare;
mod edit;
mod emit;
mod error;
mod fold;
mod ir;
mod lift;
pub mod limits;
mod options;
mod passes;
mod pipeline;
mod remarks;
mod spv;
mod target;
mod util;
mod verify;

pub use error::Error;
pub use options::{Options, PassOptions};
pub use passes::{PassInfo, passes};
pub use remarks::{Outcome, Remark};
pub use spv::words_from_bytes;
pub use target::*;

use error::LoadError;
use pipeline::Pipeline;

/// An optimized module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// The binary, in this machine's byte order.
    pub words: Vec<u32>,
    /// Why the module was left unchanged, if it could not be decoded.
    pub warning: Option<String>,
    /// What the passes had to say, if [`Options::explain`] was set.
    pub remarks: Vec<Remark>,
    /// What [`Options::passes`] asked to have recorded.
    pub trace: Trace,
}

/// A record of the passes, with an entry for each time that one ran.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// The name of a pass in [`PassOptions::print_after`], and the IR after it.
    pub listings: Vec<(&'static str, String)>,
    /// The name of a pass and how long it took, if [`PassOptions::time`] was set.
    pub times: Vec<(&'static str, std::time::Duration)>,
}

/// Optimizes a module.
pub fn optimize(words: &[u32], options: &Options) -> Result<Optimized, Error> {
    options.passes.check()?;
    let words = spv::native_words(words)?;
    let (module, cfg) = match lift::lift(&words) {
        Ok(lifted) => lifted,
        Err(LoadError::Rejected(error)) => return Err(error),
        Err(LoadError::Unsupported(why)) => {
            return Ok(Optimized {
                words: words.into_owned(),
                warning: Some(why),
                remarks: Vec::new(),
                trace: Trace::default(),
            });
        }
    };
    let mut pipeline = Pipeline::new(module, cfg, options);
    pipeline.optimize()?;
    let words = emit::emit(&mut pipeline.module, &pipeline.cfg);
    Ok(Optimized { words, warning: None, remarks: pipeline.context.remarks.list, trace: pipeline.trace })
}

/// The functions of a module as text for people: the form that the passes see.
pub fn print_ir(words: &[u32]) -> Result<String, Error> {
    match lift::lift(&spv::native_words(words)?) {
        Ok((module, cfg)) => Ok(cfg.print(&module).to_string()),
        Err(LoadError::Rejected(error)) => Err(error),
        Err(LoadError::Unsupported(why)) => Err(Error::Refused(why)),
    }
}
