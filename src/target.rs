//! Options that assume something of the device or change the shader's interface.

/// A family of GPUs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gpu {
    /// Any Vulkan device.
    #[default]
    Any,
    /// AMD, with subgroups of 32 or 64 lanes.
    Amd,
    /// Qualcomm Adreno.
    Adreno,
}

/// What is known of the device and the pipeline.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetOptions {
    /// The family of GPUs that the output may be limited to.
    pub gpu: Gpu,
    /// The subgroup size that the pipeline requires.
    pub subgroup_size: Option<u32>,
    /// The views that one vertex invocation is to compute.
    pub view_mask: Option<u32>,
    /// The Locations of the varyings that differ between views.
    pub per_view_locations: Vec<u32>,
}
