//! A module that is loaded once and specialized many times.

use super::optimize::{Optimized, finish, unchanged};
use super::verification::check_output;
use crate::diagnostics::{Error, LoadError};
use crate::emit::emit;
use crate::ir::Module;
use crate::lift::lift;
use crate::options::{Options, Specialization};
use crate::passes::origins::Origins;
use crate::pipeline::{Phase, Pipeline};
use crate::spv;

/// A module on which all the work has been done that does not depend on its specialization constants.
///
/// ```
/// use spvopt::{Options, Prepared, Specialization};
/// # let words = spvopt::source::load("a.wgsl".as_ref(), b"@compute @workgroup_size(1) fn main() {}", &Default::default())?;
///
/// let prepared = Prepared::new(&words, &Options::default())?;
/// std::thread::scope(|scope| {
///     scope.spawn(|| prepared.specialize(&Specialization::default().freeze_rest()).unwrap());
/// });
/// assert!(prepared.specialize(&Specialization::default().fix("NO_SUCH_CONSTANT", true)).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Prepared {
    options: Options,
    contents: Loaded,
    /// The input, if variants are to be verified against it.
    input: Option<Vec<u32>>,
}

enum Loaded {
    Lifted(Box<Module>, Origins),
    /// The input, and why it could not be decoded.
    Opaque(Vec<u32>, String),
}

impl Prepared {
    /// Loads, inlines and cleans up a module. [`Options::specialization`] is applied here, once for all variants.
    pub fn new(words: &[u32], options: &Options) -> Result<Self, Error> {
        let words = spv::native_words(words)?;
        let contents = match Pipeline::lift(&words, options) {
            Err(LoadError::Unsupported(why)) => Loaded::Opaque(unchanged(&words, why.clone(), options)?.words, why),
            lifted => {
                let mut pipeline = lifted?;
                pipeline.run_through(Phase::Normalize)?;
                // Arenas only grow. A round trip leaves behind what is dead, so that each variant has less to copy.
                let cfg = pipeline.unit.cfg();
                let (compacted, _) = lift(&emit(&mut pipeline.unit.module, &cfg))?;
                let origins = pipeline.unit.origins.carried_over(&pipeline.unit.module, &compacted);
                // A copy has just the room that it needs, where the original may have taken over that of a larger module.
                Loaded::Lifted(Box::new(compacted.clone()), origins)
            }
        };
        Ok(Self {
            options: options.clone(),
            contents,
            input: options.verify.then(|| words.into_owned()),
        })
    }

    /// Makes one variant. It behaves as the output of [`optimize`](crate::optimize()) with the same values would.
    pub fn specialize(&self, specialization: &Specialization) -> Result<Optimized, Error> {
        let options = Options {
            specialization: specialization.clone(),
            ..self.options.clone()
        };
        let (module, origins) = match &self.contents {
            Loaded::Opaque(words, why) => return unchanged(words, why.clone(), &options),
            Loaded::Lifted(module, origins) => (module, origins),
        };
        let start = || {
            let mut pipeline = Pipeline::resume(Module::clone(module), Phase::Amend, &options);
            pipeline.unit.origins = origins.clone();
            pipeline
        };
        let mut optimized = finish(start())?;
        if let Some(input) = &self.input {
            let specialization = self.options.specialization.clone().then(specialization.clone());
            let in_all = Options {
                specialization,
                ..self.options.clone()
            };
            optimized.verification = Some(check_output(input, &optimized.words, &in_all, || Ok(start()))?);
        }
        Ok(optimized)
    }
}
