//! The flags, and the library options that they stand for.

use std::num::{NonZeroUsize, ParseIntError};
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Parser, ValueEnum};
use spvopt::{Gpu, Options};

/// A fast SPIR-V optimizer
#[derive(Parser)]
#[command(version, arg_required_else_help = true, args_override_self = true)]
pub struct Args {
    /// Modules, or folders of them; `-` or none for standard input
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The file to write, or the folder for several; `-` for standard output
    #[arg(short, long, required_unless_present_any = ["stats", "explain", "list_passes"])]
    pub output: Option<PathBuf>,
    /// How many modules to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// Prefer a small module to a fast one (also -Os)
    #[arg(long, help_heading = "Optimization")]
    optimize_size: bool,
    /// Allow float rewrites that are not bit-exact
    #[arg(long, help_heading = "Optimization")]
    fast_math: bool,

    /// Tune for a family of GPUs
    #[arg(long, value_name = "GPU", help_heading = "Target")]
    target: Option<Target>,
    /// The subgroup size that the pipeline requires
    #[arg(long, value_name = "N", value_parser = subgroup_size, help_heading = "Target")]
    subgroup_size: Option<u32>,
    /// Compute these views in one vertex invocation, as in 0b11, 0x3 or 3
    #[arg(long, value_name = "MASK", value_parser = mask, help_heading = "Target")]
    view_mask: Option<u32>,
    /// The Location of a varying that differs between views; may be repeated
    #[arg(long, value_name = "L", value_delimiter = ',', requires = "view_mask", help_heading = "Target")]
    per_view_location: Vec<u32>,

    /// Print sizes before and after
    #[arg(long, help_heading = "Reports")]
    pub stats: bool,
    /// Say what the passes from Mesa did, what they did not do, and why
    #[arg(long, help_heading = "Reports")]
    pub explain: bool,
    /// How to print statistics and remarks
    #[arg(long, default_value = "text", help_heading = "Reports")]
    pub format: Format,

    /// List the passes
    #[arg(long, help_heading = "Finding a fault")]
    pub list_passes: bool,
    /// Run only these passes, in their usual order
    #[arg(long, value_name = "PASS,...", value_delimiter = ',', value_parser = pass_names(&[]))]
    #[arg(hide_possible_values = true, help_heading = "Finding a fault")]
    passes: Vec<String>,
    /// Leave out a pass
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_names(&[]))]
    #[arg(hide_possible_values = true, help_heading = "Finding a fault")]
    skip_pass: Vec<String>,
    /// Print the IR after a pass, or after `all`
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_names(&["all"]))]
    #[arg(hide_possible_values = true, help_heading = "Finding a fault")]
    print_after: Vec<String>,
    /// Print the time that each pass took
    #[arg(long, help_heading = "Finding a fault")]
    pub time_report: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Amd,
    Adreno,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

impl Args {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.optimize_size = self.optimize_size;
        options.fast_math = self.fast_math;
        options.explain = self.explain;
        options.target.gpu = match self.target {
            None => Gpu::Any,
            Some(Target::Amd) => Gpu::Amd,
            Some(Target::Adreno) => Gpu::Adreno,
        };
        options.target.subgroup_size = self.subgroup_size;
        options.target.view_mask = self.view_mask;
        options.target.per_view_locations = self.per_view_location.clone();
        options.passes.only = self.passes.clone();
        options.passes.skip = self.skip_pass.clone();
        options.passes.print_after = match self.print_after.iter().any(|name| name == "all") {
            true => spvopt::passes().map(|pass| pass.name.into()).collect(),
            false => self.print_after.clone(),
        };
        options.passes.time = self.time_report;
        options
    }

    pub fn wants_statistics(&self) -> bool {
        self.stats || self.format == Format::Json
    }
}

fn pass_names(more: &[&'static str]) -> PossibleValuesParser {
    PossibleValuesParser::new(spvopt::passes().map(|pass| pass.name).chain(more.iter().copied()))
}

fn mask(text: &str) -> Result<u32, ParseIntError> {
    match text.to_ascii_lowercase().split_at_checked(2) {
        Some(("0b", digits)) => u32::from_str_radix(digits, 2),
        Some(("0x", digits)) => u32::from_str_radix(digits, 16),
        _ => text.parse(),
    }
}

fn subgroup_size(text: &str) -> Result<u32, &'static str> {
    let size = text.parse().ok().filter(|size: &u32| size.is_power_of_two() && *size <= 128);
    size.ok_or("it must be a power of two, up to 128")
}
