//! A module that is loaded once and specialized many times.

use crate::blame::verified;
use crate::error::LoadError;
use crate::ir::Module;
use crate::optimize::{finish, start, start_on_copy, unchanged};
use crate::passes::{dead_functions, inline, strip};
use crate::{Error, Optimized, Options, Specialization, emit, lift, spv};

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
    contents: Contents,
    /// The input, if variants are to be verified against it.
    input: Option<Vec<u32>>,
}

enum Contents {
    Lifted(Box<Module>),
    /// The input, and why it could not be decoded.
    Opaque(Vec<u32>, String),
}

impl Prepared {
    /// Loads, inlines and cleans up a module. [`Options::specialization`] is applied here, once for all variants.
    pub fn new(words: &[u32], options: &Options) -> Result<Self, Error> {
        options.passes.check()?;
        let words = spv::native_words(words)?;
        let contents = match lift::lift(&words) {
            Err(LoadError::Unsupported(why)) => {
                Contents::Opaque(unchanged(&words, why.clone(), options, &options.specialization)?.words, why)
            }
            lifted => {
                let (mut module, cfg) = lifted?;
                strip::strip_code(&mut module, &cfg, options);
                let mut pipeline = start(module, cfg, options, &options.specialization)?;
                pipeline.run(&dead_functions::PASS);
                pipeline.run(&inline::PASS);
                pipeline.clean_up();
                // Arenas only grow. A round trip leaves behind what is dead, so that each variant has less to copy.
                Contents::Lifted(Box::new(lift::lift(&emit::emit(&mut pipeline.module, &pipeline.cfg))?.0))
            }
        };
        Ok(Self { options: options.clone(), contents, input: options.verify.then(|| words.into_owned()) })
    }

    /// Makes one variant. It behaves as the output of [`optimize`](crate::optimize()) with the same values would.
    pub fn specialize(&self, specialization: &Specialization) -> Result<Optimized, Error> {
        match &self.contents {
            Contents::Opaque(words, why) => unchanged(words, why.clone(), &self.options, specialization),
            Contents::Lifted(module) => {
                let start = || start_on_copy(module, &self.options, specialization);
                let Some(input) = &self.input else { return finish(start()?) };
                let specialization = self.options.specialization.clone().then(specialization.clone());
                verified(input, &Options { specialization, ..self.options.clone() }, start)
            }
        }
    }
}
