//! The passes that run by default.

mod addresses;
mod aggregates;
mod arguments;
mod control_flow;
mod dead_code;
mod files;
mod floats;
mod folding;
mod halves;
mod hoist;
mod host_view;
mod inline;
mod locals;
mod memory;
mod modules;
mod nested_breaks;
mod ray_queries;
mod reassociate;
mod rules;
mod second_run;
mod sink;
mod small_switches;
mod tables;
mod textures;
mod unroll;

use crate::support::Shader;

/// Compiles a compute shader that has an input `src`, an output `dst` and its index `id`.
#[track_caller]
fn compute(source: &str) -> Shader {
    let head = "layout(local_size_x = 16) in;
        layout(binding = 0) readonly buffer Src { uint src[]; };
        layout(binding = 1) buffer Dst { uint dst[]; };
        #define id gl_GlobalInvocationID.x";
    with_head("comp", head, source)
}

/// Compiles a fragment shader that has inputs `uv` and `mask`, a texture `albedo` and an output `colour`.
#[track_caller]
fn fragment(source: &str) -> Shader {
    let head = "layout(location = 0) in vec2 uv;
        layout(location = 1) in float mask;
        layout(location = 0) out vec4 colour;
        layout(binding = 0) uniform sampler2D albedo;";
    with_head("frag", head, source)
}

#[track_caller]
fn with_head(stage: &str, head: &str, source: &str) -> Shader {
    let (extensions, code): (Vec<&str>, Vec<&str>) = source.lines().partition(|line| line.contains("#extension"));
    Shader::glsl(
        stage,
        &["#version 460", &extensions.join("\n"), head, &code.join("\n")].join("\n"),
    )
}

/// Assembles a compute shader from its decorations, declarations and functions. `%dst` is a buffer of `%uint`.
#[track_caller]
fn assembly(decorations: &str, declarations: &str, functions: &str) -> Shader {
    Shader::assembly(&format!(
        "OpCapability Shader
        OpCapability Int16
        OpCapability ShaderNonUniform
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %dst
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %words ArrayStride 4
        OpDecorate %Dst Block
        OpMemberDecorate %Dst 0 Offset 0
        OpDecorate %dst DescriptorSet 0
        OpDecorate %dst Binding 0
        {decorations}
        %void = OpTypeVoid
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %one = OpConstant %uint 1
        %words = OpTypeRuntimeArray %uint
        %Dst = OpTypeStruct %words
        %DstPointer = OpTypePointer StorageBuffer %Dst
        %WordPointer = OpTypePointer StorageBuffer %uint
        %LocalPointer = OpTypePointer Function %uint
        %Action = OpTypeFunction %void
        %dst = OpVariable %DstPointer StorageBuffer
        {declarations}
        {functions}"
    ))
}

/// Optimizes a shader, compares the IR before and after with the test's snapshot, and gives the output.
macro_rules! snapshot {
    ($input:expr) => {{
        let input = $input;
        let output = input.optimize();
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(input.beside(&output));
        });
        output
    }};
}
use snapshot;
