//! Constants, algebra, composites and value numbering.

use super::{assembly, compute, fragment, snapshot};

#[test]
fn constants_flow_through_branches_and_rules() {
    snapshot!(compute(
        "void main() {
            uint scale = 4, bias = 0;
            if (scale > 2) bias = 3; else bias = src[0];
            dst[id] = (id * scale * 2 + bias + 5) | 0;
        }"
    ))
    .assert_counts(&[("OpBranch", 0), ("OpIMul .* %uint_8", 1), ("OpIAdd .* %uint_8", 1)]);
}

#[test]
fn equal_expressions_are_computed_once() {
    snapshot!(compute(
        "void main() { uint a = src[id]; dst[id] = (a * id) ^ (id * a + 1); }"
    ))
    .assert_counts(&[("OpIMul", 1)]);
}

#[test]
fn large_integers_fold_exactly() {
    let input = compute(
        "void main() {
            uint big = 4000000007u, divisor = 1000003u; int least = -2147483647, step = 10;
            dst[0] = big % divisor; dst[1] = big / divisor; dst[2] = uint(least / step); dst[3] = uint(least >> step);
        }",
    );
    let stores =
        ["uint_988010", "uint_3999", "uint_4080218932", "uint_4292870144"].map(|c| format!("OpStore .* %{c}$"));
    input
        .optimize()
        .assert_counts(&stores.each_ref().map(|store| (store.as_str(), 1)));
}

#[test]
fn narrow_negative_lanes_keep_to_themselves_in_a_bit_cast() {
    let input = compute(
        "#extension GL_EXT_shader_explicit_arithmetic_types : require
        void main() { i8vec4 lanes = i8vec4(-1, 2, -3, 4); dst[0] = uint(pack32(lanes)); }",
    );
    input
        .optimize()
        .assert_counts(&[(&format!("OpStore .* %uint_{}$", 0x04fd_02ff), 1)]);
}

#[test]
fn sign_extension_goes_by_the_opcode_and_not_the_type() {
    let input = assembly(
        "",
        "%ushort = OpTypeInt 16 0\n%short = OpConstant %ushort 65534",
        "%main = OpFunction %void None %Action
        %entry = OpLabel
        %slot = OpAccessChain %WordPointer %dst %zero %zero
        %wide = OpSConvert %uint %short
        OpStore %slot %wide
        OpReturn
        OpFunctionEnd",
    );
    input
        .optimize()
        .assert_counts(&[(&format!("OpStore .* %uint_{}$", -2i32 as u32), 1)]);
}

#[test]
fn a_negation_does_not_cross_an_unsigned_division() {
    let input = compute("void main() { dst[id] = -(src[id] / 3) + (-src[id + 1]) / 5; }");
    input
        .optimize()
        .assert_counts(&[("OpUDiv .* %uint_3", 1), ("OpUDiv .* %uint_5", 1)]);
}

#[test]
fn swizzles_and_partial_writes_become_one_shuffle() {
    snapshot!(compute(
        "layout(binding = 2) buffer Vectors { uvec4 a, b, result; };
        void main() { if (id > 0) return; uvec4 v = a.wzyx; v.xz = b.yw.yx; result = v.yxwz; }"
    ))
    .assert_counts(&[("OpVectorShuffle", 1), ("OpComposite", 0)]);
}

#[test]
fn a_matrix_put_together_element_by_element_is_a_transpose() {
    snapshot!(compute(
        "layout(binding = 2) buffer Data { vec3 a, b, c; mat3 result; };
        void main() {
            vec3 x = a, y = b, z = c;
            if (id == 0) result = mat3(x.x, y.x, z.x, x.y, y.y, z.y, x.z, y.z, z.z);
        }"
    ))
    .assert_counts(&[("OpTranspose", 1), ("OpCompositeExtract", 0)]);
}

#[test]
fn a_transpose_of_part_of_each_vector_picks_the_right_components() {
    let input = compute(
        "layout(binding = 2) buffer Data { vec4 a, b, c; mat2x3 result; };
        void main() { vec4 x = a, y = b, z = c; if (id == 0) result = mat2x3(x.w, y.x, z.y, x.y, y.z, z.y); }",
    );
    input
        .optimize()
        .assert_counts(&[("OpTranspose", 1), ("OpVectorShuffle", 3)]);
}

#[test]
fn a_component_that_is_never_written_does_not_become_another() {
    let input = fragment("void main() { vec4 partial; partial.rgb = texture(albedo, uv).rgb; colour = partial; }");
    input.optimize().assert_counts(&[
        ("OpUndef", 0),
        ("OpConstantComposite %v4float( %float_0){4}", 1),
        ("OpVectorShuffle .* 0 1 2 7$", 1),
    ]);
}

#[test]
fn both_halves_of_a_word_come_from_one_unpacking() {
    let input = compute(
        "void main() {
            uint word = src[id] & 0x3bff3bff | 0x08000800;
            vec2 low = unpackHalf2x16(word), high = unpackHalf2x16(word >> 16), other = unpackHalf2x16(word >> 15);
            dst[id] = packHalf2x16(vec2(high.x, low.x)) ^ packHalf2x16(vec2(high.y, other.x));
        }",
    );
    input
        .optimize()
        .assert_counts(&[("UnpackHalf2x16", 2), ("OpShiftRightLogical", 1)]);
}

#[test]
fn word_indices_share_a_shift_only_where_no_offset_is_carried() {
    let shifts = |stride: u32, offset: u32| {
        let sum = format!("(at >> 2) ^ ((at + {offset}) >> 2)");
        compute(&format!(
            "void main() {{ uint at = src[id] * {stride}; dst[id] = {sum}; }}"
        ))
        .optimize()
    };
    shifts(32, 28).assert_counts(&[("OpShiftRightLogical", 1)]);
    shifts(32, 32).assert_counts(&[("OpShiftRightLogical", 2)]);
    shifts(6, 3).assert_counts(&[("OpShiftRightLogical", 2)]);
}
