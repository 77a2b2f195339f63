//! Options that assume something of the device or change the shader's interface.

use std::fmt;

use crate::error::LoadError;
use crate::ir::{Module, Value};
use crate::pipeline::Pipeline;
use crate::{Error, Options, lift, spv};

/// A family of GPUs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gpu {
    /// Any Vulkan device.
    #[default]
    Any,
    /// AMD: subgroups of 32 or 64 lanes, filled in the order of `LocalInvocationIndex`. The ballot, quad, rotate and
    /// clustered rotate features and `VK_AMD_shader_ballot` must be enabled.
    Amd,
    /// Qualcomm Adreno. Below SPIR-V 1.6, the output may need Vulkan 1.3 or `VK_KHR_shader_non_semantic_info`.
    Adreno,
}

/// What is known of the device and the pipeline.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetOptions {
    /// The family of GPUs that the output may be limited to.
    pub gpu: Gpu,
    /// The subgroup size that the pipeline requires: a power of two up to 128, and for AMD 32 or 64.
    pub subgroup_size: Option<u32>,
    /// The views that one vertex invocation is to compute. The output needs `VK_NVX_multiview_per_view_attributes`.
    pub view_mask: Option<u32>,
    /// The Locations of the varyings that differ between views. Both stages must be given the same.
    pub per_view_locations: Vec<u32>,
}

impl TargetOptions {
    /// Refuses options that contradict each other or that no device has, as [`optimize`](crate::optimize()) would.
    pub fn check(&self) -> Result<(), Error> {
        let complaint = match self.subgroup_size {
            Some(size) if self.gpu == Gpu::Amd && size != 32 && size != 64 => {
                format!("AMD's subgroups have 32 or 64 lanes, not {size}")
            }
            Some(size) if !size.is_power_of_two() || size > 128 => {
                format!("a subgroup size is a power of two up to 128, not {size}")
            }
            _ if self.view_mask.is_none() && !self.per_view_locations.is_empty() => {
                "per-view Locations need a view mask".into()
            }
            _ => return Ok(()),
        };
        Err(Error::Refused(complaint))
    }
}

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
