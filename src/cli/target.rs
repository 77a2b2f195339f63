//! The flags that describe the target, which optimizing and verifying both take.

use spvopt::{Gpu, TargetOptions};

use super::values;

#[derive(clap::Args, Default)]
pub struct TargetArgs {
    /// The family of GPUs that the output is for
    #[arg(long, value_name = "GPU")]
    target: Option<Family>,
    /// The subgroup size that the pipeline requires
    #[arg(long, value_name = "N", value_parser = values::subgroup_size)]
    subgroup_size: Option<u32>,
    /// The views to compute in one vertex invocation, as in 0b11, 0x3 or 3
    #[arg(long, value_name = "MASK", value_parser = values::mask)]
    view_mask: Option<u32>,
    /// The Location of a varying that differs between views; may be repeated
    #[arg(long, value_name = "L", value_delimiter = ',', requires = "view_mask")]
    per_view_location: Vec<u32>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Family {
    Amd,
    Adreno,
}

impl TargetArgs {
    pub fn options(&self) -> TargetOptions {
        let mut target = TargetOptions::default();
        target.gpu = match self.target {
            None => Gpu::Any,
            Some(Family::Amd) => Gpu::Amd,
            Some(Family::Adreno) => Gpu::Adreno,
        };
        target.subgroup_size = self.subgroup_size;
        target.view_mask = self.view_mask;
        target.per_view_locations = self.per_view_location.clone();
        target
    }
}
