//! Returns from nested branches, which become flags where a driver would otherwise keep a loop.

use super::{assembly, compute};

const DEFAULT_ONLY: &str = r"OpSwitch \S+ \S+$";

#[test]
fn a_return_past_which_two_paths_go_on_becomes_a_flag() {
    let input = compute(
        "uint f() { uint x = id; if (src[0] > 2) { x = src[id] / 3; if (x > 1) return x; dst[id + 16] = x; } return src[x & 7]; }
        void main() { dst[id] = f(); }",
    );
    // The returned value and the one that goes on share a phi. The others are the flag, and the result.
    input.optimize().assert_counts(&[(DEFAULT_ONLY, 0), ("OpPhi %uint", 2)]);
    input.optimize_as("-Os").assert_counts(&[(DEFAULT_ONLY, 1)]);
}

#[test]
fn returns_past_which_one_path_goes_on_need_no_flag() {
    let input = compute(
        "uint f() {
            if (src[0] > 2) { dst[id + 16] = 1; return 1; }
            if (src[1] > 2) { dst[id + 32] = 1; return 2; }
            if (src[2] > 2) { dst[id + 48] = 1; return 3; }
            return src[3];
        }
        void main() { dst[id] = f(); }",
    );
    input.optimize().assert_counts(&[("OpPhi %bool", 0)]);
    input
        .optimize_as("--target adreno")
        .assert_counts(&[(DEFAULT_ONLY, 0), ("OpPhi %bool", 0)]);
}

#[test]
fn flags_nest_and_follow_one_another() {
    let input = compute(
        "uint f() {
            uint x = id;
            if (src[0] > 1) {
                if (src[1] > 1) { x = src[id]; if (x > 3) return x; dst[id + 16] = x; }
                if (src[2] > 3) { dst[id + 32] = x; return 5; }
                x += src[3];
            }
            if (src[4] > 1) { if (src[x & 7] > 2) return x * 7; dst[id + 48] = x; }
            return src[x & 3];
        }
        void main() { dst[id] = f(); }",
    );
    input.optimize().assert_counts(&[(DEFAULT_ONLY, 0)]);
}

#[test]
fn the_same_invocations_meet_after_a_flag() {
    let input = compute(
        "#extension GL_KHR_shader_subgroup_arithmetic : require
        uint f() {
            if (id % 2 == 0) { dst[id + 16] = subgroupAdd(1u); if (id % 4 == 0) return subgroupAdd(id); dst[id + 32] = 1; }
            return subgroupMax(id);
        }
        void main() { uint x = f(); dst[id] = x + subgroupAdd(x); }",
    );
    input.optimize().assert_counts(&[(DEFAULT_ONLY, 0)]);
}

/// A switch whose first `if` tests `%a`, and has a conditional break on `%b` in its arm.
fn switch_with(rest: &str) -> crate::support::Shader {
    assembly(
        "",
        "%two = OpConstant %uint 2\n%three = OpConstant %uint 3",
        &format!(
            "%main = OpFunction %void None %Action
            %entry = OpLabel
            %first = OpAccessChain %WordPointer %dst %zero %zero
            %second = OpAccessChain %WordPointer %dst %zero %one
            %third = OpAccessChain %WordPointer %dst %zero %two
            %x = OpLoad %uint %first
            %y = OpLoad %uint %second
            %a = OpUGreaterThan %bool %x %two
            %b = OpUGreaterThan %bool %y %two
            OpSelectionMerge %exit None
            OpSwitch %zero %body
            %body = OpLabel
            OpSelectionMerge %join None
            {rest}
            OpStore %first %result
            OpReturn
            OpFunctionEnd"
        ),
    )
}

#[test]
fn the_paths_may_meet_at_the_head_of_a_loop() {
    let input = switch_with(
        "OpBranchConditional %a %arm %join
        %arm = OpLabel
        OpStore %third %y
        OpBranchConditional %b %exit %join
        %join = OpLabel
        %count = OpPhi %uint %zero %body %one %arm %next %join
        %next = OpIAdd %uint %count %one
        OpStore %second %next
        %last = OpBitwiseAnd %uint %x %three
        %again = OpULessThan %bool %next %last
        OpLoopMerge %after %join None
        OpBranchConditional %again %join %after
        %after = OpLabel
        OpBranch %exit
        %exit = OpLabel
        %result = OpPhi %uint %y %arm %next %after",
    );
    input.optimize().assert_counts(&[(DEFAULT_ONLY, 0)]);
}

#[test]
fn a_value_from_the_only_arm_that_goes_on_is_kept_past_the_flag() {
    let input = switch_with(
        "OpBranchConditional %a %arm %other
        %arm = OpLabel
        %z = OpLoad %uint %third
        OpBranchConditional %b %join %more
        %more = OpLabel
        OpStore %third %x
        OpBranch %join
        %other = OpLabel
        OpStore %third %y
        OpBranch %exit
        %join = OpLabel
        OpStore %second %z
        OpBranch %exit
        %exit = OpLabel
        %result = OpPhi %uint %y %other %one %join",
    );
    input
        .optimize()
        .assert_counts(&[(DEFAULT_ONLY, 0), ("OpVariable .* Function", 0)]);
}

#[test]
fn a_switch_stays_where_arms_meet_before_their_merge() {
    let input = assembly(
        "",
        "",
        "%main = OpFunction %void None %Action
        %entry = OpLabel
        %at = OpAccessChain %WordPointer %dst %zero %zero
        %x = OpLoad %uint %at
        %low = OpBitwiseAnd %uint %x %one
        %is_odd = OpIEqual %bool %low %one
        %is_large = OpUGreaterThan %bool %x %one
        OpSelectionMerge %exit None
        OpSwitch %zero %body
        %body = OpLabel
        OpSelectionMerge %merge None
        OpBranchConditional %is_odd %left %right
        %left = OpLabel
        OpBranchConditional %is_large %join %merge
        %right = OpLabel
        OpSelectionMerge %onward None
        OpBranchConditional %is_large %leave %onward
        %leave = OpLabel
        OpStore %at %zero
        OpBranch %exit
        %onward = OpLabel
        OpBranch %join
        %join = OpLabel
        OpStore %at %one
        OpBranch %merge
        %merge = OpLabel
        %next = OpAccessChain %WordPointer %dst %zero %one
        OpStore %next %x
        OpBranch %exit
        %exit = OpLabel
        OpReturn
        OpFunctionEnd",
    );
    input.optimize().assert_counts(&[(DEFAULT_ONLY, 1)]);
}
