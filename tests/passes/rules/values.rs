//! Which values and constants an instruction may be given.

use spvopt::{Options, Specialization};

use super::{compute, fragment};
use crate::support::Shader;

#[test]
fn relaxed_constants_are_joined_only_within_sixteen_bits() {
    for (expression, op, left) in [
        ("code >> 4u >> 4u", "OpShift", 1),
        ("code >> 8u >> 8u", "OpShift", 2),
        ("code / 16u / 16u", "OpUDiv", 1),
        ("code / 300u / 300u", "OpUDiv", 2),
        ("code * 300u * 300u", "OpIMul", 2),
    ] {
        let source = format!(
            "layout(location = 2) flat in mediump uint code; layout(location = 1) out mediump uint rest;
            void main() {{ rest = {expression}; }}"
        );
        fragment(&source).optimize().assert_counts(&[(op, left)]);
    }
}

#[test]
fn a_select_goes_on_shielding_an_oversized_shift() {
    for (count, ands) in [("count", 0), ("3", 1)] {
        let source = format!(
            "void main() {{
                uint count = src[id] * 3, bits = src[id + 1];
                bool is_set = false;
                if (count < 32) is_set = (bits >> {count}) != 0;
                if (is_set) dst[id] = 1;
            }}"
        );
        compute(&source)
            .optimize()
            .assert_counts(&[("OpLogicalAnd", ands), ("OpSelect ", 1 - ands)]);
    }
}

#[test]
fn a_negative_index_that_never_runs_is_no_signed_constant() {
    let input = compute("uint before(int at) { return src[id] % 4 < uint(at) ? src[at - 1] : 9; }
        void main() { dst[id] = before(int(src[0] & 1)) + (src[1] == src[1] * 2 + 1000 ? src[min(-1, 0) + int(id - id)] : 0); }");
    input
        .optimize()
        .assert_counts(&[("AccessChain .* %int_n1", 0), ("AccessChain .* %uint_4294967295", 1)]);
}

#[test]
fn a_shader_with_no_undefined_value_gets_none() {
    for source in [
        "void main() { uvec4 v = uvec4(src[0], src[1] * 3, src[2] / 7, id) * uvec4(src[3]); dst[id] = v.x + v.w; }",
        "void main() { uint x; if (src[0] > 1) x = src[1] / src[0]; dst[16 + id] = 1; if (src[0] > 1) dst[id] = x; }",
        "uint find() { for (uint i = 0; i < src[0] % 9; i++) if (src[i] == id) return i; return 99; }
        void main() { dst[id] = find(); }",
        "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) readonly buffer Node { uint key; };
        layout(binding = 2) readonly buffer List { Node nodes[4]; };
        Node find() { for (uint i = 0; i < src[0] % 4; i++) if (src[i] > id) return nodes[i]; return nodes[3]; }
        void main() { dst[id] = find().key; }",
    ] {
        compute(source).optimize().assert_counts(&[("OpUndef|4294967295", 0)]);
    }
}

/// A shader with a local that is written and read under one condition, and a phi that takes `skipped` if that fails.
fn with_early_exit(skipped: &str) -> Shader {
    Shader::assembly(&format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %in %out
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %in Location 0
        OpDecorate %out Location 0
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %bool = OpTypeBool
        %float = OpTypeFloat 32
        %vec2 = OpTypeVector %float 2
        %input = OpTypePointer Input %float
        %output = OpTypePointer Output %vec2
        %private = OpTypePointer Function %vec2
        %in = OpVariable %input Input
        %out = OpVariable %output Output
        %one = OpConstant %float 1
        %skipped = {skipped}
        %main = OpFunction %void None %fn
        %entry = OpLabel
        %local = OpVariable %private Function
        %x = OpLoad %float %in
        %hits = OpFOrdLessThan %bool %x %one
        OpSelectionMerge %found DontFlatten
        OpBranchConditional %hits %find %found
        %find = OpLabel
        %sum = OpFAdd %float %x %one
        %pair = OpCompositeConstruct %vec2 %sum %x
        OpStore %local %pair
        OpBranch %found
        %found = OpLabel
        %scale = OpPhi %float %skipped %entry %sum %find
        OpSelectionMerge %end None
        OpBranchConditional %hits %use %end
        %use = OpLabel
        %read = OpLoad %vec2 %local
        %scaled = OpVectorTimesScalar %vec2 %read %scale
        OpStore %out %scaled
        OpBranch %end
        %end = OpLabel
        OpReturn
        OpFunctionEnd"#
    ))
}

#[test]
fn a_phi_gets_an_undefined_operand_only_in_a_module_that_has_such() {
    with_early_exit("OpUndef %float")
        .optimize()
        .assert_counts(&[("OpUndef %v2float", 1)]);
    with_early_exit("OpConstant %float 2")
        .optimize()
        .assert_counts(&[("OpUndef", 0)]);
}

#[test]
fn a_replicated_constant_may_initialize_a_variable_or_be_a_member() {
    let input = compute(
        "#pragma use_replicated_composites
        struct Filter { uint taps[6]; uint scale; };
        const uint ones[5] = uint[](1, 1, 1, 1, 1);
        const Filter box = Filter(uint[](2, 2, 2, 2, 2, 2), 3);
        void main() { Filter copy = box; dst[id] = ones[id % 5] + copy.taps[id % 6] * copy.scale; }",
    );
    input
        .assert_counts(&[("OpConstantCompositeReplicateEXT", 2)])
        .optimize();
}

#[test]
fn an_array_may_be_specialized_only_up_to_the_next_member() {
    let input = compute(
        "layout(constant_id = 0) const uint COUNT = 4;
        layout(binding = 2) buffer Data { uint list[COUNT]; uint last; };
        void main() { dst[id] = list[1] + last; }",
    );
    let with_count = |count: u32| {
        let mut options = Options::default();
        options.specialization = Specialization::default().fix(0, count);
        options
    };
    input.optimize_with(&with_count(3));
    input.optimize_with(&with_count(4));
    let error = spvopt::optimize(&input.words, &with_count(5)).unwrap_err();
    assert!(error.to_string().contains("grow over the member after it"), "{error}");

    for (default, objection) in [(3, None), (5, Some("grow over")), (0, Some("no elements"))] {
        let mut options = Options::default();
        options
            .apply_flags([format!("--set-spec-const-default-value=0:{default}")])
            .unwrap();
        match (spvopt::optimize(&input.words, &options), objection) {
            (Ok(output), None) => assert!(
                Shader::new(output.words, "vulkan1.2")
                    .disassemble()
                    .contains("OpSpecConstant %uint 3")
            ),
            (Err(error), Some(objection)) => assert!(error.to_string().contains(objection), "{error}"),
            (outcome, _) => panic!("with a default of {default}: {:?}", outcome.err()),
        }
    }
}

#[test]
fn the_output_is_valid_whichever_pass_is_skipped() {
    let input = compute(
        "#extension GL_EXT_scalar_block_layout : require
        layout(binding = 2, std430) readonly buffer From { uint from[2]; };
        layout(binding = 3, scalar) writeonly buffer To { uint to[2]; };
        void main() { if (id == 0) to = from; }",
    );
    for pass in spvopt::passes().filter(|pass| pass.is_optional) {
        input.optimize_as(&format!("--skip-pass {}", pass.name));
    }
}
