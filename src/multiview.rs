//! Asks whether a module can be lowered for multiview, and says what is in the way.

use std::fmt;

use crate::error::LoadError;
use crate::ir::{Module, Value};
use crate::pipeline::Pipeline;
use crate::{Error, Options, TargetOptions, lift, spv};

/// Whether a module can be made to compute all its views in one invocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MultiviewVerdict {
    /// [`optimize`](crate::optimize()) accepts it with these target options.
    Lowerable,
    /// [`optimize`](crate::optimize()) refuses it, for this reason.
    Refused(MultiviewObstacle),
}

/// What keeps a module from being lowered for multiview.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MultiviewObstacle {
    /// The kind of obstacle.
    pub cause: MultiviewCause,
    /// The source file and line, if the module says.
    pub source: Option<(String, u32)>,
    /// Names the output or the instruction that is in the way.
    pub message: String,
}

/// The kinds of [`MultiviewObstacle`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MultiviewCause {
    /// The view mask is zero, or a Location is out of range.
    Options,
    /// The module has no stage that can be lowered, or has a geometry or mesh stage.
    Stage,
    /// The shader writes a buffer or an image, or prints.
    Memory,
    /// An output depends on the view, and is neither Position nor listed as per-view.
    ViewIndex,
    /// A varying is listed only in part or cannot become an array, or the shader has been lowered already.
    Interface,
    /// The shader does something that the pass cannot follow.
    Unsupported,
}

impl MultiviewObstacle {
    pub(crate) fn new(cause: MultiviewCause, message: String) -> Self {
        Self { cause, source: None, message }
    }

    pub(crate) fn at(self, module: &Module, inst: Value) -> Self {
        Self { source: module.source_line(inst), ..self }
    }
}

impl fmt::Display for MultiviewObstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot lower for multiview: {}", self.message)?;
        self.source.iter().try_for_each(|(file, line)| write!(f, " ({file}:{line})"))
    }
}

/// Says whether a module can be lowered for the view mask and per-view Locations of `target`, and if not, why.
///
/// An engine can ask this of every shader of a subpass before it decides to use per-view attributes there.
///
/// ```
/// use spvopt::{MultiviewVerdict, TargetOptions, check_multiview};
///
/// fn can_share_eyes(vertex_shader: &[u32]) -> Result<bool, spvopt::Error> {
///     let mut target = TargetOptions::default();
///     target.view_mask = Some(0b11);
///     Ok(check_multiview(vertex_shader, &target)? == MultiviewVerdict::Lowerable)
/// }
/// # assert!(can_share_eyes(&[]).is_err());
/// ```
///
/// # Errors
///
/// If the words are not a valid module.
pub fn check_multiview(words: &[u32], target: &TargetOptions) -> Result<MultiviewVerdict, Error> {
    let options = Options { target: target.clone(), ..Options::default() };
    let obstacle = match lift::lift(&spv::native_words(words)?) {
        Ok((module, cfg)) => Pipeline::new(module, cfg, &options).find_multiview_obstacle(),
        Err(LoadError::Unsupported(why)) => Some(MultiviewObstacle::new(MultiviewCause::Unsupported, why)),
        Err(LoadError::Rejected(error)) => return Err(error),
    };
    Ok(obstacle.map_or(MultiviewVerdict::Lowerable, MultiviewVerdict::Refused))
}
