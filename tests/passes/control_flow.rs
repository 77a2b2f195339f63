//! Folding, tidying and converting branches, with reconvergence left where it was.

use super::{compute, snapshot};

#[test]
fn a_small_branch_becomes_a_select() {
    snapshot!(compute(
        "void main() { uint x = src[id]; if (x > 4 && id > 2) x = x * 3; else x += 1; dst[id] = x; }"
    ))
    .assert_counts(&[("OpBranch", 0), ("OpSelect ", 1)]);
}

#[test]
fn loads_divisions_and_dont_flatten_keep_their_branches() {
    let input = compute(
        "#extension GL_EXT_control_flow_attributes : require
        void main() {
            uint x = id;
            if (x > 3) x = src[x];
            if (x != 0) x = 1000 / x;
            [[dont_flatten]] if (x > 9) x += 1;
            dst[id] = x;
        }",
    );
    input.optimize().assert_counts(&[("OpBranchConditional", 3)]);
}

#[test]
fn a_known_switch_keeps_its_conditional_break_and_fall_through() {
    snapshot!(compute(
        "void main() {
            uint mode = 1;
            switch (mode) {
                case 0: dst[id] = 100; break;
                case 1: dst[id] = 1; if (src[id] > 2) break;
                case 2: dst[id] += 2; break;
                default: dst[id] = 200;
            }
        }"
    ))
    .assert_counts(&[("%uint_[12]00", 0), ("OpSwitch", 0), ("OpBranchConditional", 1)]);
}

#[test]
fn a_condition_is_known_inside_its_branch() {
    let input =
        compute("void main() { bool odd = (src[id] & 1) != 0; if (odd) { if (odd) dst[id] = 1; else dst[id] = 7; } }");
    input
        .optimize()
        .assert_counts(&[("OpBranchConditional", 1), ("%uint_7", 0)]);
}

#[test]
fn a_subgroup_operation_before_a_break_stays_in_its_loop() {
    let input = compute(
        "#extension GL_KHR_shader_subgroup_arithmetic : require
        void main() {
            uint leavers;
            for (uint trip = 0;; trip++) if (trip == id % 3) { leavers = subgroupAdd(1u); break; }
            dst[id] = leavers;
        }",
    );
    input.optimize().assert_order(&[
        "OpGroupNonUniformIAdd",
        r"OpGroupNonUniformIAdd.*\n *OpBranch ",
        "OpStore",
    ]);
}

#[test]
fn an_empty_case_that_gives_a_value_is_skipped_only_together_with_the_default() {
    for (default, blocks) in [("x = 5;", 3), ("x = src[id];", 5)] {
        let input = compute(&format!(
            "void main() {{
                uint x;
                switch (id) {{ case 1: x = 5; break; case 2: x = src[0]; break; default: {default} }}
                dst[id] = x;
            }}"
        ));
        input.optimize().assert_counts(&[("OpLabel", blocks)]);
    }
}

#[test]
fn the_arm_that_a_folded_branch_leaves_is_reused_after_it_in_one_round() {
    let input = compute(
        "void main() {
            uint mode = 1, x = src[id];
            if (mode == 1) dst[id] = x * x; else dst[id] = 3;
            dst[id + 64] = x * x;
        }",
    );
    input.optimize().assert_counts(&[("OpIMul", 1), ("OpBranch", 0)]);
    let mut timed = spvopt::Options::default();
    timed.passes.time = true;
    let times = spvopt::optimize(&input.words, &timed).unwrap().trace.times;
    assert_eq!(times.iter().filter(|(pass, _)| *pass == "simplify").count(), 1);
}

#[test]
fn blocks_that_a_folded_branch_joins_share_subgroup_operations_and_overwrite_stores() {
    let input = compute(
        "#extension GL_KHR_shader_subgroup_arithmetic : require
        void main() {
            uint mode = 1, x = src[id];
            if (mode == 1) dst[id] = subgroupAdd(x); else dst[id] = 3;
            dst[id + 64] = subgroupAdd(x);
        }",
    );
    input.optimize().assert_counts(&[("OpGroupNonUniformIAdd", 1)]);
    let input = compute("void main() { uint mode = 1; if (mode == 1) dst[id] = 5; else dst[id] = 3; dst[id] = 7; }");
    input.optimize().assert_counts(&[("OpStore", 1)]);
}

#[test]
fn the_select_that_updates_a_loop_value_comes_after_those_that_read_it() {
    let input = compute(
        "void main() {
            uint best = 0, second = 0;
            for (uint i = 0; i < src[0] % 8; i++) { uint x = src[i]; if (x > best) { second = best; best = x; } }
            dst[id] = best - second;
        }",
    );
    let listing = input.optimize().disassemble();
    let selects: Vec<Vec<&str>> = listing
        .lines()
        .filter(|line| line.contains("OpSelect "))
        .map(|line| line.split_whitespace().collect())
        .collect();
    // The first takes the old best if the test holds, and the second keeps it if not.
    assert_eq!(selects[0][5], selects[1][6], "{listing}");
}

#[test]
fn an_arm_that_never_runs_pulls_no_work_up() {
    let input = compute(
        "uint f(bool squares, uint x) { uint y = x; if (squares) y = x * x; return y; }
        void main() { uint x = src[id]; dst[id] = f(false, x); dst[id + 16] = f(true, x); }",
    );
    input.optimize().assert_order(&["OpStore", "OpIMul"]);
}

#[test]
fn a_branch_that_computes_a_relaxed_value_stays() {
    let with = |precision| {
        compute(&format!(
            "void main() {{ {precision} float x = float(src[id]); if (id > 3) x = -x; dst[id] = floatBitsToUint(x); }}"
        ))
    };
    with("highp")
        .optimize()
        .assert_counts(&[("OpSelect ", 1), ("OpPhi", 0)]);
    with("mediump")
        .optimize()
        .assert_counts(&[("OpSelect ", 0), ("OpPhi", 1)]);
}

#[test]
fn a_choice_that_lowers_the_precision_stays_a_branch() {
    let input = compute(
        "void main() { mediump float x = uintBitsToFloat(src[id]); if (id > 3) x = 0.0; dst[id] = floatBitsToUint(x); }",
    );
    input.optimize().assert_counts(&[("OpSelect ", 0), ("OpPhi", 1)]);
}

#[test]
fn longer_arms_become_a_select_only_for_one_scalar() {
    let with = |more| {
        compute(&format!(
            "void main() {{
                uint x = src[id], y = id;
                if (id > 3) {{ x = ((((x * 3 + id) ^ 5) * 7 + id) ^ 9) * 11 + id; x ^= x >> 3; {more} }}
                dst[id] = x + y;
            }}"
        ))
    };
    with("").optimize().assert_counts(&[("OpBranchConditional", 0)]);
    with("y++;").optimize().assert_counts(&[("OpBranchConditional", 1)]);
}

#[test]
fn the_result_of_a_search_loop_needs_no_flag() {
    for (ty, found, missing) in [
        ("uint", "i", "99"),
        ("uint", "sum", "sum"),
        ("uvec2", "uvec2(i, sum)", "otherwise"),
    ] {
        let input = compute(&format!(
            "{ty} find({ty} otherwise) {{
                uint sum = 0;
                for (uint i = 0; i < src[0] % 8; i++) {{ sum += src[i]; if (src[i + 1] % 4 == id % 4) return {found}; }}
                return {missing};
            }}
            void main() {{ uvec2 x = uvec2(find({ty}(id))); dst[id] = x.x * 7 + x.y; }}"
        ));
        input.optimize().assert_counts(&[("OpPhi %bool", 0), ("OpSelect ", 0)]);
    }
}

#[test]
fn a_select_on_a_flag_stays_if_an_arm_is_computed_after_the_paths_meet() {
    let input = compute(
        "void main() {
            bool found = false;
            for (uint i = 0; i < src[0] % 8; i++) if (src[i + 1] % 4 == id % 4) { found = true; break; }
            uint late = src[id];
            dst[id] = found ? late : 5;
        }",
    );
    input.optimize().assert_counts(&[("OpPhi %bool", 1), ("OpSelect ", 1)]);
}
