//! Pairs of 16-bit floats, which become vectors.

use super::compute;
use crate::support::Shader;

const SCALAR: &str = "(OpFAdd|OpFSub|OpFMul|OpExtInst) %half ";
const PAIRED: &str = "(OpFAdd|OpFSub|OpFMul|OpExtInst) %v2half ";

/// Code that has four pairs of halves at hand, and a buffer of them for its result.
fn with_halves(body: &str) -> Shader {
    compute(&format!(
        "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        layout(binding = 2) buffer Halves {{ f16vec2 pairs[16]; f16vec4 quads[16]; }};
        float16_t unfused(float16_t x, float16_t y) {{ precise float16_t product = x * y; return product; }}
        void main() {{ f16vec2 a = pairs[0], b = pairs[1], c = pairs[2], d = pairs[3]; barrier(); {body} }}"
    ))
}

#[test]
fn sums_of_products_in_an_array_are_taken_two_at_a_time() {
    let input = with_halves(
        "f16vec2 sums[3] = f16vec2[](a, b, c);
        for (uint i = 0; i < src[0] % 3 + 1; i++) {
            sums[i].x = fma(a.x, c.x, fma(a.y, c.y, sums[i].x));
            sums[i].y = fma(b.x, c.x, fma(b.y, c.y, sums[i].y));
        }
        pairs[id] = sums[src[1] % 3];",
    );
    input.optimize().assert_counts(&[(SCALAR, 0), (PAIRED, 2)]);
}

#[test]
fn each_half_of_a_longer_vector_is_judged_by_itself() {
    let input = with_halves("quads[id] = f16vec4(a.x * b.y - c.x, a.y * b.x - c.x, a.x + d.x, a.y * d.y);");
    input.optimize().assert_counts(&[(SCALAR, 2), (PAIRED, 2)]);
}

#[test]
fn scalars_stay_where_a_vector_would_not_pay_or_would_round_differently() {
    for body in [
        "pairs[id] = f16vec2(a.x * b.x, c.x * d.x);",
        "float16_t low = a.x * b.x; pairs[id] = f16vec2(low, a.y * b.y); quads[id].x = low;",
        "pairs[id] = f16vec2(unfused(a.x, b.x), a.y * b.y);",
        "float16_t low = a.x * b.x; for (uint i = 0; i < src[0] % 3; i++) pairs[id] = f16vec2(low, pairs[id].y * b.y);",
    ] {
        with_halves(body).optimize().assert_counts(&[(SCALAR, 2), (PAIRED, 0)]);
    }
}

#[test]
fn sums_that_a_driver_would_fuse_into_scalar_products_stay_scalars() {
    let sums = "pairs[id] = f16vec2(d.x + dot(a, c), d.y + dot(b, c));";
    with_halves(sums).optimize().assert_counts(&[(SCALAR, 2), (PAIRED, 0)]);
    with_halves(&sums.replace("dot", "distance"))
        .optimize()
        .assert_counts(&[("OpFAdd %v2half", 1)]);
}

#[test]
fn a_construct_of_nothing_is_no_pair() {
    let input = Shader::assembly(
        r#"OpCapability Shader
        OpCapability Float16
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %empty = OpTypeStruct
        %main = OpFunction %void None %fn
        %entry = OpLabel
        %nothing = OpCompositeConstruct %empty
        OpReturn
        OpFunctionEnd"#,
    );
    input
        .inconclusive_because("A writes no defined value")
        .optimize_as("--passes pair-halves")
        .assert_counts(&[("OpCompositeConstruct", 1)]);
}
