//! Offsets and interpolants, which must be constants and inputs.

use super::{Raw, fragment, options};
use crate::support::Shader;

const TAP: &str = "float4 tap(float2 uv, int2 offset) { return a.SampleLevel(smooth, uv, 0, offset); }";

#[test]
fn the_loops_around_an_offset_are_unrolled_whatever_they_hold() {
    let inner = "for (uint k = 0; k < (mode & 3); ++k) sum *= tint;";
    let raw = fragment(
        TAP,
        &format!(
            "float4 sum = 0; for (int x = -1; x < 2; x += 2) {{ sum += tap(uv, int2(x, 2)); {inner} }} return sum;"
        ),
    );
    let reference = fragment(
        "",
        &format!(
            "float4 sum = 0; sum += a.SampleLevel(smooth, uv, 0, int2(-1, 2)); {{ {inner} }}
            sum += a.SampleLevel(smooth, uv, 0, int2(1, 2)); {{ {inner} }} return sum;"
        ),
    );
    let output = raw.legalize_like(&reference);
    output.assert_counts(&[("ConstOffset", 2), ("OpLoopMerge", 2)]);
}

#[test]
fn a_sample_is_repeated_for_each_offset_of_a_loop_that_cannot_be_unrolled() {
    let raw = fragment(
        TAP,
        "float4 sum = 0;
        for (int x = -1; x < 2; ++x) {
            if ((mode >> (x + 1) & 3) == 0) continue;
            sum = sum * 2 + tap(uv, int2(x, x == 0 ? 3 : -8));
            if ((slot & 3) == x) break;
        }
        return sum;",
    );
    let step = |x: i32, y: i32| {
        format!(
            "if ((mode >> ({x} + 1) & 3) != 0) {{
                sum = sum * 2 + a.SampleLevel(smooth, uv, 0, int2({x}, {y})); if ((slot & 3) == {x}) return sum;
            }}"
        )
    };
    let steps = [step(-1, -8), step(0, 3), step(1, -8)].concat();
    raw.legalize_like(&fragment("", &format!("float4 sum = 0; {steps} return sum;")));
}

#[test]
fn an_offset_is_traced_past_a_nested_return() {
    let pick = "int2 pick(inout float4 sum, float2 uv) {
        int2 offset = int2(1, 0);
        if (mode & 1) { sum *= uv.x; if (mode & 2) return int2(slot & 7, 1); offset = int2(0, 3); }
        sum += tap(uv, offset);
        return int2(2, 2);
    }";
    let body = "float4 sum = 1; int2 at = pick(sum, uv); return sum * at.x + at.y;";
    let reference = fragment(
        "",
        "if ((mode & 1) == 0) return (1 + a.SampleLevel(smooth, uv, 0, int2(1, 0))) * 2 + 2;
        float4 sum = 1; sum *= uv.x;
        if (mode & 2) return sum * int(slot & 7) + 1;
        return (sum + a.SampleLevel(smooth, uv, 0, int2(0, 3))) * 2 + 2;",
    );
    let output = fragment(&format!("{TAP}{pick}"), body).legalize_like(&reference);
    output.assert_counts(&[("ConstOffset", 2), (r"OpSwitch \S+ \S+$", 0)]);
}

#[test]
fn an_offset_may_come_from_a_table() {
    let table = "static const int2 taps[2] = { int2(1, 0), int2(-2, 7) };";
    let raw = fragment(&format!("{TAP}{table}"), "return tap(uv, taps[mode & 1]);");
    let reference = fragment(
        "",
        "if (mode & 1) return a.SampleLevel(smooth, uv, 0, int2(-2, 7)); return a.SampleLevel(smooth, uv, 0, int2(1, 0));",
    );
    raw.legalize_like(&reference).assert_counts(&[("ConstOffset", 2)]);
}

#[test]
fn an_offset_that_stays_a_variable_is_refused_unless_the_device_allows_it() {
    let raw = fragment(TAP, "return tap(uv, int2(mode & 3, 0));");
    let error = raw.refusal();
    assert!(
        error.contains("`a` at shader.hlsl:4: the offset of a sample is not a constant"),
        "{error}"
    );
    spvopt::optimize(&raw.0, &options(&["--allow-offset-texture-operand"])).unwrap();
}

#[test]
fn the_offset_of_a_fetch_goes_into_its_coordinates() {
    let layers = "Texture2DArray layers : register(t9);";
    let raw = fragment(layers, "return layers.Load(int4(1, 2, 3, 0), int2(mode & 3, -1));");
    raw.legalize_like(&fragment(
        layers,
        "return layers.Load(int4(1 + int(mode & 3), 1, 3, 0));",
    ));
}

#[test]
fn a_constant_offset_is_declared_so_in_a_legal_module_too() {
    let shader = Shader::glsl(
        "frag",
        "#version 460
        layout(binding = 0) uniform sampler2D depths;
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 colour;
        vec4 tap(ivec2 offset) { return textureGatherOffset(depths, uv, offset); }
        void main() { colour = tap(ivec2(1, -2)); }",
    );
    let output = shader.optimize_with(&options(&["--trim-capabilities"]));
    output.assert_counts(&[("OpImageGather .* ConstOffset", 1), ("ImageGatherExtended", 0)]);
}

fn interpolating(body: &str) -> Raw {
    Raw::hlsl(
        "frag",
        &format!(
            "struct Pixel {{ float4 tint : TINT; float2 uvs[3] : UV; }};
            cbuffer Settings : register(b0) {{ uint mode; }};
            float2 at_sample(float2 value) {{ return EvaluateAttributeAtSample(value, 1); }}
            float2 main(Pixel pixel) : SV_Target {{ {body} }}"
        ),
    )
}

#[test]
fn an_interpolant_is_traced_through_copies_and_swizzles() {
    let raw = interpolating("return at_sample(float2(pixel.tint.w, pixel.uvs[2].x));");
    for flags in [&[][..], &["--interpolate-fixup", "--passes=sink"]] {
        raw.with_flags(flags).assert_counts(&[("InterpolateAtSample", 2)]);
    }
    let indexed = interpolating("return at_sample(pixel.uvs[mode % 3]);");
    indexed.with_flags(&[]).assert_counts(&[("InterpolateAtSample", 3)]);
}

#[test]
fn an_interpolant_that_is_computed_is_refused() {
    let error = interpolating("return at_sample(pixel.uvs[0] * 2);").refusal();
    assert!(
        error.contains("at shader.hlsl:3: what is evaluated at a sample"),
        "{error}"
    );
}

#[test]
fn skipping_a_step_is_refused_only_where_the_module_needs_it() {
    let mut skip_all = spvopt::Options::default();
    skip_all.passes.skip = spvopt::passes().map(|pass| pass.name.into()).collect();
    let raw = fragment(TAP, "return tap(uv, int2(1, 2));");
    let refusal = spvopt::optimize(&raw.0, &skip_all).unwrap_err().to_string();
    assert!(refusal.contains("cannot be skipped"), "{refusal}");

    let legal = spvopt::optimize(&raw.0, &options(&[])).unwrap().words;
    assert_eq!(spvopt::optimize(&legal, &skip_all).unwrap().warning, None);
}
