//! Descriptor heaps, and the untyped pointers that lead into them.

use spvopt::compare::{Settings, Verdict, compare};

use super::Template;
use crate::support::Shader;

#[test]
fn each_descriptor_of_a_heap_is_a_resource_of_its_own() {
    let template = Template::compute(
        4,
        "#extension GL_EXT_descriptor_heap : require
        #extension GL_EXT_nonuniform_qualifier : require
        layout(descriptor_heap) buffer Cell { uint a, b; uint rest[]; } cells[];
        layout(descriptor_heap) uniform texture2D textures[];
        layout(descriptor_heap) uniform sampler samplers[];
        #define SAMPLE(t, s) f = textureLod(sampler2D(textures[t], samplers[s]), vec2(x, y), 0).r;",
    );
    template.assert_same(
        "cells[1].rest[i] = n; u = cells[1].rest[i];",
        "cells[1].rest[i] = n; u = n;",
    );
    for (first, second) in [
        ("u = cells[n].a;", "u = cells[n + 1].a;"),
        ("u = cells[n].a;", "u = cells[n].b;"),
        ("u = cells[0].rest.length();", "u = cells[1].rest.length();"),
        ("cells[0].rest[i] = n;", "cells[1].rest[i] = n;"),
        ("SAMPLE(0, 0)", "SAMPLE(1, 0)"),
        ("SAMPLE(0, 0)", "SAMPLE(0, 1)"),
    ] {
        template.assert_same(first, first);
        template.difference(first, second);
    }
}

/// Copies one word of an untyped buffer to another, by way of an array with some stride.
fn untyped_copy(stride: u32, index: u32) -> Shader {
    Shader::assembly(&format!(
        r#"OpCapability Shader
        OpCapability UntypedPointersKHR
        OpExtension "SPV_KHR_untyped_pointers"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %buffer
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %words ArrayStride {stride}
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %index = OpConstant %uint {index}
        %words = OpTypeRuntimeArray %uint
        %block = OpTypeStruct %words
        %pointer = OpTypeUntypedPointerKHR StorageBuffer
        %buffer = OpUntypedVariableKHR %pointer StorageBuffer %block
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %source = OpUntypedAccessChainKHR %pointer %block %buffer %zero %index
        %word = OpLoad %uint %source
        OpStore %buffer %word
        OpReturn
        OpFunctionEnd"#
    ))
}

#[test]
fn an_untyped_pointer_is_an_offset_in_bytes() {
    let verdict = |other: Shader| {
        compare(&untyped_copy(4, 2).words, &other.words, &Settings::default())
            .unwrap()
            .verdict
    };
    assert_eq!(verdict(untyped_copy(8, 1)), Verdict::Same);
    assert!(matches!(verdict(untyped_copy(8, 2)), Verdict::Different(_)));
}
