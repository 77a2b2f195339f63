//! Switches in loops, which become chains of branches where drivers would otherwise keep their values live.

use super::compute;
use crate::support::Shader;

/// A loop around some code that updates `x` by the selector `k`.
fn looping(declarations: &str, body: &str) -> Shader {
    compute(&format!(
        "{declarations}
        void main() {{
            uint x = id;
            for (uint i = 0; i < src[0] % 4 + 2; i++) {{ uint k = (src[i + 1] + id) % 6; {body} }}
            dst[id] = x;
        }}"
    ))
}

const THREE_CASES: &str =
    "switch (k) { case 0: x += src[x & 7]; break; case 1: case 4: x *= src[i]; break; default: x ^= src[k]; }";

#[test]
fn each_label_becomes_a_test() {
    let input = looping("", THREE_CASES);
    input.optimize().assert_counts(&[
        ("OpSwitch", 0),
        ("OpIEqual", 3),
        ("OpLogicalOr", 1),
        ("OpSelectionMerge", 2),
    ]);
    input.optimize_as("-Os").assert_counts(&[("OpSwitch", 1)]);
}

#[test]
fn cases_may_be_empty_or_leave_the_loop() {
    for cases in [
        "case 0: x += src[x & 7]; break; case 1: break; case 2: x = src[k]; break; default: x ^= src[i];",
        "case 0: x += src[x & 7]; break; case 1: x = src[k]; break;",
        "case 0: default: x += src[x & 7]; break; case 1: x = src[k]; break; case 2: continue;",
        "case 0: x += src[x & 7]; break; case 1: x = src[k]; break; case 2: dst[id] = 9; return; default: continue;",
        "case 0: for (uint j = 0; j < src[1] % 3; j++) x += src[j]; break; case 1: if (x > 4) x = src[k]; break;",
    ] {
        let input = looping("", &format!("switch (k) {{ {cases} }} x += 3;"));
        input.optimize().assert_counts(&[("OpSwitch", 0)]);
    }
}

#[test]
fn switches_nest_and_give_the_results_of_calls() {
    let input = looping(
        "uint f(uint k, uint x) { switch (k) { case 0: return src[x & 7]; case 1: return src[k]; default: return x; } }",
        "switch (k & 1) { case 0: x += f(k / 2, x); break; default: x = f(k % 3, x + 1) * 3; }",
    );
    input.optimize().assert_counts(&[("OpSwitch", 0)]);
}

#[test]
fn the_same_invocations_meet_after_the_chain() {
    let input = looping(
        "#extension GL_KHR_shader_subgroup_arithmetic : require",
        "switch (k) { case 0: x += subgroupAdd(1u); break; case 1: x += subgroupMax(id); break; case 2: x = src[i]; }
        x += subgroupAdd(x);",
    );
    input.optimize().assert_counts(&[("OpSwitch", 0)]);
}

#[test]
fn other_switches_stay() {
    let many: String = (0..9)
        .map(|label| format!("case {label}: x += src[{label}]; break;"))
        .collect();
    for body in [
        "switch (k) { case 0: x += src[x & 7]; case 1: x *= src[i]; break; default: x ^= src[k]; }",
        "switch (k) { case 0: x += src[i]; if (x > 5) { dst[id + 16] = x; break; } x = src[k]; break; case 1: x = 2; }",
        "switch (k) { case 0: dst[id + 16] = x; break; case 1: dst[id + 32] = i; }",
        "switch (MODE) { case 0: x += src[k]; break; case 1: x *= src[i]; break; default: x ^= src[2]; }",
        &format!("switch (k) {{ {many} }}"),
    ] {
        let input = looping("layout(constant_id = 0) const uint MODE = 1;", body);
        input.optimize().assert_counts(&[("OpSwitch", 1)]);
    }
    let outside = compute(&format!(
        "void main() {{ uint x = id, i = 1, k = src[0]; {THREE_CASES} dst[id] = x; }}"
    ));
    outside.optimize().assert_counts(&[("OpSwitch", 1)]);
}
