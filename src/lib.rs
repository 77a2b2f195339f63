//! A fast SPIR-V to SPIR-V optimizer. The defaults are bit-exact, and change nothing that the host can see.
//!
//! ```
//! # let wgsl = b"fn one() -> f32 { return 1; } @fragment fn main() -> @location(0) f32 { return one() + one(); }";
//! # let file = spvopt::bytes_from_words(&spvopt::source::load("a.wgsl".as_ref(), wgsl, &Default::default())?);
//! let words = spvopt::words_from_bytes(&file)?;
//! let optimized = spvopt::optimize(&words, &spvopt::Options::default())?;
//! assert!(optimized.words.len() < words.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Prepared`] makes many variants of one module. With `default-features = false` the crate is the bare optimizer; the
//! `source` feature adds WGSL and GLSL input, and `build` adds the interface for build scripts.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod analysis;
mod binary;
mod blame;
#[cfg(feature = "build")]
pub mod build;
pub mod compare;
mod convert;
mod edit;
mod emit;
mod error;
mod fold;
mod ir;
mod lift;
pub mod limits;
mod multiview;
mod optimize;
mod options;
mod passes;
mod pipeline;
mod prepared;
mod remarks;
#[cfg(feature = "source")]
pub mod source;
mod specialization;
mod spv;
mod statistics;
mod target;
mod util;
mod verify;

pub use binary::{bytes_from_words, words_from_bytes};
pub use convert::{from_rspirv, to_rspirv};
pub use error::Error;
pub use multiview::{MultiviewCause, MultiviewObstacle, MultiviewVerdict, check_multiview};
pub use optimize::{Optimized, Trace, optimize, print_ir};
pub use options::{Options, PassOptions, Strip};
pub use passes::{PassInfo, passes};
pub use prepared::Prepared;
pub use remarks::{Outcome, Remark};
pub use rspirv;
pub use specialization::{SpecKey, SpecValue, Specialization};
pub use statistics::Statistics;
pub use target::{Gpu, TargetOptions};
