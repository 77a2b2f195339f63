//! Reusing loads, forwarding and dropping stores, and when none of that is allowed.

use super::{assembly, compute, fragment, snapshot};

#[test]
fn a_buffer_is_read_again_only_after_a_store_that_may_hit_it() {
    snapshot!(compute(
        "void main() {
            if (id > 0) return;
            uint twice = dst[3] * dst[3];
            dst[src[0] & 7] = twice;
            dst[8] = dst[3];
        }"
    ))
    .assert_counts(&[("OpLoad", 4)]);
}

#[test]
fn shared_memory_is_read_again_after_a_barrier() {
    let input = compute(
        "shared uint ring[16];
        void main() {
            ring[id] = id; barrier();
            uint before = ring[id ^ 1]; barrier();
            ring[id] = before * 3; barrier();
            dst[id] = ring[id ^ 1] + before;
        }",
    );
    input.optimize().assert_counts(&[("OpLoad", 3), ("OpStore", 3)]);
}

#[test]
fn a_load_in_a_loop_sees_the_store_of_the_last_trip() {
    let input =
        compute("void main() { uint first = dst[id]; for (uint i = 0; i < (src[0] & 7); i++) dst[id] += first; }");
    input
        .optimize()
        .assert_order(&["OpLoopMerge", r"OpLoad.*\n.*OpIAdd.*\n.*OpStore"]);
}

#[test]
fn volatile_accesses_all_stay() {
    let input = compute(
        "layout(binding = 2) volatile buffer Port { uint port; };
        void main() { if (id > 0) return; uint unused = port; port = 1; port = 2; dst[0] = port + port; }",
    );
    input.optimize().assert_counts(&[("OpLoad", 4), ("OpStore", 3)]);
}

#[test]
fn an_output_is_stored_once_and_never_read_back() {
    snapshot!(fragment(
        "void main() { colour = texture(albedo, uv); colour.rg *= mask; colour.a = colour.b; }"
    ))
    .assert_counts(&[("OpStore", 1)]);
}

#[test]
fn stores_of_some_components_leave_the_others_alone() {
    let input = fragment("void main() { colour = vec4(1.0); if (mask > 0.5) { colour.r = uv.x; colour.g = uv.y; } }");
    input.optimize().assert_counts(&[("OpStore", 3)]);
}

#[test]
fn stores_are_not_joined_across_a_read_of_them() {
    let input = compute(
        "void main() {
            uvec2 pairs[2] = uvec2[](uvec2(src[0]), uvec2(src[1]));
            pairs[id & 1].x = 7;
            uint seen = pairs[src[2] & 1].x;
            pairs[id & 1].y = seen;
            dst[id] = pairs[src[3] & 1].y;
        }",
    );
    input.optimize().assert_counts(&[("OpStore .* %uint_7", 1)]);
}

#[test]
fn two_clock_reads_are_two_values() {
    let input = compute(
        "#extension GL_ARB_shader_clock : require
        void main() { uvec2 start = clock2x32ARB(); uvec2 end = clock2x32ARB(); dst[id] = end.x - start.x; }",
    );
    input
        .optimize()
        .assert_counts(&[("OpReadClockKHR", 2), ("OpVariable .* Function", 0)]);
}

#[test]
fn being_a_helper_can_change_at_a_demote() {
    let input = fragment(
        "#extension GL_EXT_demote_to_helper_invocation : require
        void main() {
            bool before = helperInvocationEXT();
            if (mask < 0.5) demote;
            colour = vec4(dFdx(float(before)), dFdx(float(helperInvocationEXT())), 0.0, 1.0);
        }",
    );
    input.optimize().assert_counts(&[("OpIsHelperInvocationEXT", 2)]);
}

#[test]
fn a_push_constant_is_read_once_for_both_arms_and_a_uniform_buffer_in_each() {
    snapshot!(compute(
        "layout(push_constant) uniform Push { uint stride; };
        layout(binding = 2) uniform Frame { uint offset; };
        void main() {
            if (src[id] > 3) dst[id * stride + offset] = 1;
            else dst[id] = stride + offset;
        }"
    ))
    .assert_counts(&[
        ("OpAccessChain %_ptr_PushConstant", 1),
        ("OpAccessChain %_ptr_Uniform", 2),
    ]);
}

#[test]
fn a_push_constant_is_not_shared_between_functions() {
    let input = compute(
        "layout(push_constant) uniform Push { uint stride; };
        void other() { dst[1] = stride; }
        void main() { dst[0] = stride; other(); }",
    );
    let mut options = spvopt::Options::default();
    options.passes.skip.push("inline".into());
    input.optimize_with(&options).assert_counts(&[("OpLoad", 2)]);
}

#[test]
fn a_value_is_stored_back_only_if_its_place_may_have_changed() {
    let stores = |between: &str| {
        compute(&format!(
            "void main() {{
                uint a[4] = uint[](id, 2, 3, 4), at = src[id] & 3, kept = a[at];
                {between}
                a[at] = kept;
                dst[id] = a[src[id + 1] & 3];
            }}"
        ))
        .optimize()
    };
    stores("").assert_counts(&[("OpStore", 2)]);
    stores("a[id & 3] = 7;").assert_counts(&[("OpStore", 4)]);
    stores("for (uint i = 0; i < at; i++) a[i] = 7;").assert_counts(&[("OpStore", 4)]);
}

#[test]
fn stores_are_joined_across_a_read_of_a_component_that_is_still_to_come() {
    let updating = |second: &str| {
        compute(&format!(
            "void main() {{
                uvec2 sums[2] = uvec2[](uvec2(src[0], 1), uvec2(2, src[1])); uint i = id & 1, j = src[2] & 1;
                sums[i].x += 3; sums[i].y = {second} * 5;
                dst[id] = sums[j].x * 100 + sums[j].y;
            }}"
        ))
        .optimize()
    };
    updating("sums[i].y").assert_counts(&[("OpStore", 3)]);
    updating("sums[j].x").assert_counts(&[("OpStore", 4)]);
}

#[test]
fn an_access_chain_with_no_index_leads_to_no_part() {
    let input = assembly(
        "OpDecorate %TwinPointer ArrayStride 4",
        "%TwinPointer = OpTypePointer Function %uint",
        "%main = OpFunction %void None %Action
        %entry = OpLabel
        %local = OpVariable %LocalPointer Function
        %at = OpAccessChain %WordPointer %dst %zero %zero
        %old = OpLoad %uint %at
        %new = OpIAdd %uint %old %one
        OpStore %local %new
        %whole = OpAccessChain %TwinPointer %local
        %read = OpLoad %uint %whole
        OpStore %at %read
        OpReturn
        OpFunctionEnd",
    );
    input
        .optimize_as("--passes simplify")
        .assert_counts(&[("OpCompositeExtract", 0)]);
}
