//! Hoisting.

use super::{compute, fragment};
use crate::support::Shader;

const LOOP: &str = "OpLoopMerge";
const BRANCH: &str = "OpSelectionMerge";

#[test]
fn an_invariant_leaves_every_loop_that_it_can() {
    let input = fragment(
        "void main() {
            float sum = 0.0;
            for (float i = 0.0; i < mask; i++)
                for (float j = 0.0; j < mask; j++) sum += j * normalize(uv).x + sqrt(i);
            colour = vec4(sum);
        }",
    );
    input
        .optimize()
        .assert_order(&["Normalize", "OpPhi", "Sqrt", LOOP, "OpFMul"]);
    input
        .optimize_as("--skip-pass hoist")
        .assert_order(&[LOOP, "Normalize"]);
}

#[test]
fn what_may_be_undefined_stays_in_a_loop_that_may_not_run() {
    let input = compute(
        "layout(binding = 2) uniform Style { uint fog; };
        void main() {
            uint sum = 0, count = src[id] & 3;
            for (uint i = 0; i < count; i++) sum = sum * 3 + 900 / count + bitCount(fog);
            dst[id] = sum;
        }",
    );
    input
        .optimize()
        .assert_order(&[LOOP, "OpUDiv", "OpAccessChain %_ptr_Uniform", "OpBitCount"]);
}

#[test]
fn cheap_invariants_do_not_crowd_a_loop() {
    let each = |line: &dyn Fn(u32) -> String| (1..=64).map(line).collect::<String>();
    let input = compute(&format!(
        "void main() {{ uint sum = 0; for (uint i = 0; i < (src[0] & 3); i++) {{ {} }} dst[id] = sum; }}",
        each(&|n| format!("sum = sum * 3 + bitCount(id ^ {n});"))
    ));
    let text = input.optimize().disassemble();
    let hoisted = text[..text.find(LOOP).unwrap()].matches("OpBitCount").count();
    assert!((4..=32).contains(&hoisted), "{hoisted} were hoisted");
}

fn sample_after(branch: &str) -> Shader {
    fragment(&format!(
        "#extension GL_EXT_demote_to_helper_invocation : require
        layout(binding = 1, r32f) uniform image2D marks;
        void main() {{
            colour = vec4(0.0);
            [[dont_flatten]] if (mask > 0.5) {{ {branch} }}
            colour += textureGather(albedo, uv * 2.0);
        }}
        #extension GL_EXT_control_flow_attributes : require"
    ))
}

#[test]
fn a_sample_starts_before_a_branch_that_it_always_follows() {
    let input = sample_after("colour = textureLod(albedo, uv, 1.0);");
    input.optimize().assert_order(&["OpImageGather", BRANCH]);
    input
        .optimize_as("--sink load-image")
        .assert_order(&[BRANCH, "OpImageGather"]);
}

#[test]
fn a_sample_stays_behind_a_branch_with_a_loop() {
    sample_after("for (float lod = 0.0; lod < mask; lod++) colour += textureLod(albedo, uv, lod);")
        .optimize()
        .assert_order(&[LOOP, "OpImageGather"]);
}

#[test]
fn an_input_attachment_is_read_where_it_was() {
    let input = fragment(
        "layout(binding = 1, input_attachment_index = 0) uniform subpassInput below;
        void main() { colour = vec4(0); if (mask > 0.5) colour = textureLod(albedo, uv, 1.0); colour += subpassLoad(below); }",
    );
    input.optimize().assert_order(&[BRANCH, "OpImageRead"]);
}

#[test]
fn a_sample_stays_behind_whatever_guards_it_or_may_change_it() {
    for branch in [
        "discard;",
        "demote;",
        "return;",
        "colour = textureLod(albedo, uv, 1.0); if (uv.x > 0.5) return;",
        "imageStore(marks, ivec2(gl_FragCoord.xy), vec4(1.0));",
    ] {
        sample_after(branch).optimize().assert_order(&[BRANCH, "OpImageGather"]);
    }
}

#[test]
fn a_load_stays_behind_a_break_and_behind_a_store_in_its_own_block() {
    let head = "layout(binding = 2) buffer Pairs { uvec2 pairs[]; };";
    for body in [
        "for (uint i = 0; i < 9; i++) { if (i > id) { x += src[i]; if (x > 5) break; } p += pairs[id]; }",
        "if (id > 2) x = src[id]; dst[id + 16] = x; p = pairs[id];",
    ] {
        let input = compute(&format!(
            "{head} void main() {{ uint x = 0; uvec2 p = uvec2(0); {body} dst[id] = x + p.x * p.y; }}"
        ));
        input.optimize().assert_order(&[BRANCH, "OpLoad %v2uint"]);
    }
}

#[test]
fn remarks_say_what_was_hoisted() {
    let input = sample_after("colour = textureLod(albedo, uv, 1.0);");
    assert_eq!(input.remarks("hoist"), ["moved this OpImageGather above a branch"]);
}

#[test]
fn what_two_loops_both_hoist_is_computed_once_and_a_second_run_finds_no_more() {
    let input = fragment(
        "void main() {
            float sum = 0.0;
            for (float i = 0.0; i < mask; i++) sum += i * normalize(uv).x;
            for (float i = 0.0; i < mask; i++) sum *= i + normalize(uv).y;
            colour = vec4(sum);
        }",
    );
    let output = input.optimize();
    output.assert_counts(&[("Normalize", 1)]);
    assert_eq!(output.optimize().bytes(), output.bytes());
}

#[test]
fn a_hoisted_load_stands_for_the_same_load_in_the_branch_but_not_for_one_after_a_store() {
    let input = compute(
        "layout(binding = 2) buffer Pairs { uvec2 pairs[]; };
        void main() {
            uint x = 1;
            if (id > 2) x = pairs[id].x * src[id];
            pairs[id].x += x;
            dst[id] = pairs[id].x;
        }",
    );
    input.optimize().assert_counts(&[("OpLoad %uint", 4)]);
}

#[test]
fn the_step_of_an_outer_counter_stays_after_its_test() {
    let with = |offset| {
        compute(&format!(
            "void main() {{
                for (uint i = 0; i < 4; i++)
                    for (uint j = 0; j < 4; j++) if (j >= i + {offset}) dst[id + 16 * j] += src[i];
            }}"
        ))
    };
    let counted = |input: Shader| input.optimize_as("--skip-pass unroll");
    let limit = r"OpIAdd %uint \S+ %uint_";
    counted(with(2)).assert_order(&[limit, LOOP]);
    counted(with(1)).assert_order(&[LOOP, limit]);
}
