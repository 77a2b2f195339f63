//! Whole modules: versions, byte orders, several entry points, and what spvopt has no rules for.

use spirv::Capability;
use spvopt::Options;
use spvopt::compare::{Settings, Verdict, compare};

use super::{assembly, compute};
use crate::support::Shader;

const EMPTY_MAIN: &str = "%main = OpFunction %void None %Action\n%entry = OpLabel\nOpReturn\nOpFunctionEnd";

#[test]
fn every_version_stays_what_it_is() {
    let source = "#version 450
        layout(location = 0) in vec4 a; layout(location = 0) out vec4 b;
        vec4 scratch;
        void main() { scratch = a; if (a.x > 0.0) scratch = a.yxwz; b = scratch; }";
    for env in ["vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3"] {
        let input = Shader::glsl_with("frag", env, &[], source);
        let output = input.optimize();
        output.assert_counts(&[("OpSelect ", 1), ("Private", 0)]);
        assert_eq!(output.words[1], input.words[1]);
    }
}

#[test]
fn either_byte_order_gives_the_same_bytes() {
    let input = compute("void main() { uint twice = src[id] * 2; dst[id] = twice; }");
    let swapped: Vec<u32> = input.words.iter().map(|word| word.swap_bytes()).collect();
    assert_eq!(
        spvopt::optimize(&swapped, &Options::default()).unwrap().words,
        input.optimize().words
    );
}

#[test]
fn each_entry_point_gets_its_own_copy_of_a_private_variable() {
    let entry = |name: &str| {
        format!(
            "%{name} = OpFunction %void None %Action
            %{name}_entry = OpLabel
            %{name}_call = OpFunctionCall %void %count
            OpReturn
            OpFunctionEnd\n"
        )
    };
    let input = Shader::assembly(&format!(
        "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %first \"first\" %tally %out
        OpEntryPoint Fragment %second \"second\" %tally %out
        OpExecutionMode %second OriginUpperLeft
        OpDecorate %out Location 0
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %four = OpConstant %uint 4
        %Tally = OpTypePointer Private %uint
        %Out = OpTypePointer Output %uint
        %Action = OpTypeFunction %void
        %tally = OpVariable %Tally Private %four
        %out = OpVariable %Out Output
        %count = OpFunction %void None %Action
        %start = OpLabel
        %old = OpLoad %uint %tally
        %new = OpIAdd %uint %old %four
        OpStore %tally %new
        OpStore %out %new
        OpReturn
        OpFunctionEnd
        {}{}",
        entry("first"),
        entry("second")
    ));
    input
        .optimize()
        .assert_counts(&[("OpEntryPoint", 2), ("OpStore .* %uint_8", 2), ("Private", 0)]);
}

#[test]
fn an_unknown_extension_is_kept_and_switches_nothing_off() {
    let text = compute("void main() { uint copy = id; dst[id] = copy; }").disassemble();
    let input = Shader::assembly(&text.replace(
        "OpCapability Shader",
        "OpCapability Shader\nOpExtension \"SPV_XYZ_new\"",
    ));
    input
        .optimize()
        .assert_counts(&[("SPV_XYZ_new", 1), ("OpVariable .* Function", 0)]);
}

#[test]
fn a_module_that_cannot_be_decoded_passes_through_with_a_warning() {
    const FIRST_CAPABILITY: usize = 6;
    let plain = assembly("", "", EMPTY_MAIN).words;
    let [kernel, implied_kernel] = [Capability::Kernel, Capability::Vector16].map(|capability| {
        let mut words = plain.clone();
        words[FIRST_CAPABILITY] = capability as u32;
        words
    });
    let mut newer = plain;
    newer.insert(newer.len() - 2, 1 << 16 | 0x1bff);
    for (words, why) in [
        (kernel, "OpenCL kernel"),
        (implied_kernel, "OpenCL kernel"),
        (newer, "newer than spvopt"),
    ] {
        let optimized = spvopt::optimize(&words, &Options::default()).unwrap();
        assert_eq!(optimized.words, words);
        assert!(optimized.warning.unwrap().contains(why));
    }
}

#[test]
fn a_capability_that_another_implies_counts_as_declared() {
    let outright = Shader::glsl(
        "comp",
        "#version 460
        #extension GL_EXT_shared_memory_block : enable
        #extension GL_EXT_shader_explicit_arithmetic_types : enable
        layout(local_size_x = 1) in;
        shared Words { uint words[2]; };
        shared Bytes { layout(offset = 4) uint8_t bytes[4]; };
        layout(binding = 0) buffer Data { uint data[2]; };
        void main() { words[1] = data[0]; barrier(); data[1] = uint(bytes[1]); }",
    );
    let (text, declaration) = (outright.disassemble(), "OpCapability WorkgroupMemoryExplicitLayoutKHR");
    assert!(text.contains(declaration));
    let output = Shader::assembly(&text.replace(declaration, "")).optimize();
    output.assert_counts(&[(declaration, 0), ("Offset 4", 1), ("Aliased", 2)]);
    let report = compare(&outright.words, &output.words, &Settings::default()).unwrap();
    assert_eq!(report.verdict, Verdict::Same);
}

#[test]
fn a_decoration_that_groups_repeat_is_written_once() {
    let groups = "OpDecorate %group DescriptorSet 0\n%group = OpDecorationGroup\nOpGroupDecorate %group %dst";
    assembly(groups, "", EMPTY_MAIN)
        .inconclusive_because("writes no defined value")
        .optimize()
        .assert_counts(&[("DescriptorSet", 1)]);
}

#[test]
fn workgroup_memory_keeps_its_null_initializer() {
    let input = compute(
        "#extension GL_EXT_null_initializer : require
        shared uint total = {};
        void main() { atomicAdd(total, 1); barrier(); dst[id] = total; }",
    );
    input.optimize().assert_counts(&[("OpConstantNull %uint", 1)]);
}

#[test]
fn the_workgroup_size_is_declared_before_a_matrix_of_that_scope() {
    let source = "#version 450
        #extension GL_KHR_cooperative_matrix : require
        #extension GL_NV_cooperative_matrix2 : require
        #extension GL_KHR_memory_scope_semantics : require
        layout(local_size_x_id = 0) in;
        layout(binding = 0) buffer Data { float data[]; };
        void main() {
            coopmat<float, gl_ScopeWorkgroup, 16, 16, gl_MatrixUseAccumulator> tile;
            coopMatLoad(tile, data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
            coopMatStore(tile + tile, data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
        }";
    let output = Shader::glsl_with("comp", "vulkan1.3", &[], source)
        .inconclusive_because("OpTypeCooperativeMatrixKHR")
        .optimize();
    output.assert_order(&["%uint_1 = OpConstant", "OpTypeCooperativeMatrixKHR"]);
}

#[test]
fn shared_variables_keep_their_order() {
    let input = compute(
        "shared uint first[16], second[16];
        void fill() { first[id] = id; }
        void main() { uint unused = first[0]; second[id] = 1; fill(); barrier(); dst[id] = first[id ^ 1] + second[id ^ 1]; }",
    );
    let order = ["%first = OpVariable", "%second = OpVariable"];
    let input = input.inconclusive_because("data race");
    input.assert_order(&order).optimize().assert_order(&order);
}
