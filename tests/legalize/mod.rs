//! The raw output of HLSL front ends: glslang's own, and DXC's as assembly in its manner.

mod assembly;
mod capabilities;
mod choices;
mod operands;
mod random;

use std::fs;

use spvopt::compare::{Settings, Verdict, compare};
use spvopt::{Options, Prepared, Specialization};

use crate::support::{Shader, tools};

const ENV: &str = "vulkan1.2";

/// A module that need not be valid.
struct Raw(Vec<u32>);

impl Raw {
    /// Compiles HLSL with lines, and without glslang's own legalization.
    #[track_caller]
    fn hlsl(stage: &str, source: &str) -> Self {
        let flags = ["-D", "-V", "-Od", "-g", "-e", "main", "-S", stage];
        Self::build("glslang", "shader.hlsl", &flags, source)
    }

    #[track_caller]
    fn assembly(source: &str) -> Self {
        Self::build("spirv-as", "shader.spvasm", &[], source)
    }

    #[track_caller]
    fn build(tool: &str, file: &str, flags: &[&str], source: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(file), source).unwrap();
        let args = [flags, &["--target-env", ENV, file, "-o", "out.spv"]].concat();
        tools::run(tool, folder.path(), &args).unwrap_or_else(|complaint| panic!("{complaint}\n{source}"));
        Self(spvopt::words_from_bytes(&fs::read(folder.path().join("out.spv")).unwrap()).unwrap())
    }

    /// Runs with some flags, and checks that the output is valid.
    #[track_caller]
    fn with_flags(&self, flags: &[&str]) -> Shader {
        let optimized = spvopt::optimize(&self.0, &options(flags)).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(optimized.warning, None);
        Shader::new(optimized.words, ENV)
    }

    /// Legalizes in each way that there is. Every output must be valid, and behave like a module that says the same
    /// in a legal way. Gives the output of `--legalize-hlsl`.
    #[track_caller]
    fn legalize_like(&self, reference: &Self) -> Shader {
        let prepared = Prepared::new(&self.0, &Options::default()).unwrap();
        let variant = prepared.specialize(&Specialization::default()).unwrap();
        let outputs = [
            Shader::new(variant.words, ENV),
            self.with_flags(&["-Os"]),
            self.with_flags(&["--passes=sink"]),
            self.with_flags(&["--legalize-hlsl"]),
        ];
        for output in &outputs {
            assert_same(&reference.0, output);
        }
        outputs[3].clone()
    }

    /// The error, which is the same with the flag and without it, and when lines are being stripped.
    #[track_caller]
    fn refusal(&self) -> String {
        let [first, second] = [&[][..], &["--legalize-hlsl", "--strip-debug"]]
            .map(|flags| spvopt::optimize(&self.0, &options(flags)).unwrap_err().to_string());
        assert_eq!(first, second);
        first
    }
}

fn options(flags: &[&str]) -> Options {
    let mut options = Options::default();
    options.apply_flags(flags).unwrap();
    options
}

#[track_caller]
fn assert_same(reference: &[u32], output: &Shader) {
    let mut settings = Settings::default();
    settings.seeds = 0..8;
    let report = compare(reference, &output.words, &settings).unwrap();
    assert!(
        matches!(report.verdict, Verdict::Same),
        "{report}\n{}",
        output.disassemble()
    );
}

/// A fragment shader with some resources, which has functions of its own and then the body of `main`.
#[track_caller]
fn fragment(functions: &str, body: &str) -> Raw {
    Raw::hlsl(
        "frag",
        &format!(
            "Texture2D a : register(t0); Texture2D b : register(t1); Texture2D maps[8] : register(t2);
            SamplerState smooth : register(s3); SamplerState nearest : register(s4);
            cbuffer Settings : register(b5) {{ uint mode; uint slot; }};
            {functions}
            float4 main(float2 uv : UV, float4 tint : TINT) : SV_Target {{ {body} }}"
        ),
    )
}

#[test]
fn what_raw_input_leaves_undefined_is_not_held_against_the_output() {
    // To run an interpolation of a copy, the interpreter has to legalize first.
    let shader = |first: &str| {
        let source = format!(
            "float4 main(float2 uv : TEXCOORD) : SV_Target {{
                float found{first};
                if (uv.x > 0.5) found = uv.y;
                return float4(EvaluateAttributeAtSample(uv, 1), found, 1);
            }}"
        );
        Raw::hlsl("frag", &source)
    };
    assert_same(&shader("").0, &shader(" = 7").with_flags(&["--legalize-hlsl"]));
}
