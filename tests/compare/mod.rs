//! `spvopt::compare` and `spvopt verify`: what they must see, and what they must let pass.

mod arithmetic;
mod barriers;
mod command_line;
mod declarations;
mod evaluator;
mod faults;
mod hazards;
mod heaps;
mod lockstep;
mod memory;
mod mutants;
mod stages;
mod steering;
mod verdicts;

use spvopt::compare::{Difference, Report, Settings, Verdict, compare};

use crate::support::Shader;

const HEADER: &str = "#version 460
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_clustered : enable
#extension GL_KHR_shader_subgroup_quad : enable
#extension GL_KHR_shader_subgroup_rotate : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_shuffle_relative : enable
#extension GL_KHR_shader_subgroup_vote : enable
#extension GL_EXT_demote_to_helper_invocation : enable
";

/// A shader with a hole, written `$`, for the code in which its variants differ.
struct Template {
    stage: &'static str,
    source: String,
    settings: Settings,
}

impl Template {
    fn new(stage: &'static str, source: &str) -> Self {
        let mut settings = Settings::default();
        settings.seeds = 0..14;
        Self {
            stage,
            source: format!("{HEADER}{source}"),
            settings,
        }
    }

    /// A compute shader whose invocation `i` has inputs `n`, `m`, `x` and `y`, and outputs `u` and `f`.
    fn compute(invocations: u32, declarations: &str) -> Self {
        let source = format!(
            "{declarations}
            layout(local_size_x = {invocations}) in;
            struct Item {{ uint n, m; float x, y; }};
            layout(binding = 0) restrict readonly buffer Inputs {{ Item items[]; }};
            layout(binding = 1) restrict buffer Ints {{ uint ints[]; }};
            layout(binding = 2) restrict buffer Floats {{ float floats[]; }};
            #define u ints[i]
            #define f floats[i]
            #define lane gl_SubgroupInvocationID
            void main() {{
                uint i = gl_LocalInvocationIndex, n = items[i].n, m = items[i].m;
                float x = items[i].x, y = items[i].y;
                $
            }}"
        );
        Self::new("comp", &source)
    }

    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    #[track_caller]
    fn fill(&self, code: &str) -> Shader {
        Shader::glsl(self.stage, &self.source.replace('$', code))
    }

    #[track_caller]
    fn compare(&self, first: &str, second: &str) -> Report {
        compare(&self.fill(first).words, &self.fill(second).words, &self.settings).unwrap()
    }

    #[track_caller]
    fn assert_same(&self, first: &str, second: &str) {
        let report = self.compare(first, second);
        assert_eq!(report.verdict, Verdict::Same, "{report}\nbetween {first}\nand {second}");
    }

    #[track_caller]
    fn difference(&self, first: &str, second: &str) -> Difference {
        match self.compare(first, second).verdict {
            Verdict::Different(difference) => difference,
            verdict => panic!("{verdict}\nbetween {first}\nand {second}"),
        }
    }
}
