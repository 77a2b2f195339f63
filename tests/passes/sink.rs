//! Sinking.

use super::{compute, fragment, snapshot};

const ALL: &str = "--sink all";
const BRANCH: &str = "OpBranchConditional";

#[test]
fn a_chain_of_arithmetic_follows_its_user() {
    snapshot!(compute(
        "void main() { uint x = src[id]; float root = sqrt(float(x >> 2)); if (x > 5) dst[id] = x + uint(root); }"
    ))
    .assert_order(&[BRANCH, "OpShiftRightLogical", "Sqrt"]);
}

#[test]
fn comparisons_and_copies_sink() {
    let input = compute(
        "layout(binding = 2) buffer Pairs { uvec2 pairs[]; };
        void main() {
            uint x = src[id]; bool large = x > 9; uvec2 pair = uvec2(x, id);
            if ((id & 1) != 0) { pairs[id] = pair; dst[id] = uint(large); }
        }",
    );
    input
        .optimize_as(ALL)
        .assert_order(&[BRANCH, "OpUGreaterThan"])
        .assert_order(&[BRANCH, "OpCompositeConstruct"]);
}

#[test]
fn two_operands_are_not_kept_live_in_place_of_one_result() {
    let input =
        compute("void main() { uint both = dst[id] * dst[id + 16]; dst[id] = 0; if (id > 3) dst[id + 16] = both; }");
    input.optimize_as(ALL).assert_order(&["OpIMul", BRANCH]);
}

#[test]
fn inputs_push_constants_and_uniforms_are_loaded_where_they_are_needed() {
    let input = fragment(
        "layout(push_constant) uniform Push { vec3 tint; };
        layout(binding = 1) uniform Style { vec4 fog; };
        void main() {
            vec2 at = uv; vec3 t = tint; vec4 f = fog;
            if (mask < 0.5) discard;
            colour = f + vec4(t, at.x);
        }",
    );
    let output = input.optimize_as(ALL);
    for load in ["OpLoad %v2float", "OpLoad %v3float", "OpLoad %v4float"] {
        output.assert_order(&[BRANCH, load]);
    }
}

#[test]
fn a_buffer_load_passes_a_store_only_if_that_cannot_change_it() {
    for (qualifiers, order) in [
        ("readonly restrict", ["OpStore", "OpLoad %v2uint"]),
        ("readonly", ["OpLoad %v2uint", "OpStore"]),
    ] {
        let input = compute(&format!(
            "layout(binding = 2) {qualifiers} buffer Pairs {{ uvec2 pairs[]; }};
            void main() {{ uvec2 pair = pairs[id]; dst[id] = 0; if (id > 3) dst[id] = pair.x * pair.y; }}"
        ));
        input.optimize_as(ALL).assert_order(&order);
    }
}

#[test]
fn an_explicit_lod_sample_sinks() {
    let input =
        fragment("void main() { vec4 texel = textureLod(albedo, uv, 0.0); if (mask < 0.5) discard; colour = texel; }");
    input
        .optimize_as(ALL)
        .assert_order(&[BRANCH, "OpImageSampleExplicitLod"]);
}

#[test]
fn work_leaves_a_loop_but_never_enters_one() {
    let input = compute(
        "void main() {
            uint before = bitCount(src[id]), last, sum = 0;
            do { sum += before + 1; last = bitfieldReverse(sum); } while (sum < 40);
            dst[id] = last;
        }",
    );
    input
        .optimize_as(ALL)
        .assert_order(&["OpBitCount", "OpLoopMerge", BRANCH, "OpBitReverse"]);
}

#[test]
fn a_descriptor_is_indexed_inside_the_loop_that_makes_the_index_uniform() {
    let input = compute(
        "#extension GL_KHR_shader_subgroup_ballot : require
        layout(binding = 2) uniform Layer { uvec3 size; } layers[4];
        void main() {
            uvec3 size;
            while (true) {
                uint turn = subgroupBroadcastFirst(id & 3);
                if (turn == (id & 3)) { size = layers[turn].size; break; }
            }
            if (bitCount(src[id]) > 1) dst[id] = size.x + size.z;
        }",
    );
    input
        .optimize_as(ALL)
        .assert_order(&[r"OpLoad %v3uint.*\n *OpBranch ", "OpBitCount"]);
}

#[test]
fn derivatives_and_samples_stay_above_a_branch() {
    let input = fragment(
        "void main() {
            vec2 slope = dFdx(uv); vec4 texel = texture(albedo, uv); vec2 lod = textureQueryLod(albedo, uv);
            if (mask < 0.5) discard;
            colour = texel + vec4(slope, lod);
        }",
    );
    input
        .optimize_as(ALL)
        .assert_order(&["OpDPdx", "OpImageSampleImplicitLod", "OpImageQueryLod", BRANCH]);
}

#[test]
fn a_coordinate_stays_above_a_discard() {
    let input = fragment("void main() { vec2 at = floor(uv); if (mask < 0.5) discard; colour = texture(albedo, at); }");
    input
        .optimize_as(ALL)
        .assert_order(&["OpLoad %v2float", "Floor", BRANCH]);
}

#[test]
fn a_subgroup_operation_stays_where_every_lane_takes_part() {
    let input = compute(
        "#extension GL_KHR_shader_subgroup_arithmetic : require
        void main() { uint most = subgroupMax(src[id]); if (id == 0) dst[0] = most; }",
    );
    input.optimize_as(ALL).assert_order(&["OpGroupNonUniformUMax", BRANCH]);
}

#[test]
fn remarks_say_what_moved_and_what_is_in_the_way() {
    let input = compute(
        "void main() {
            uint bits = bitCount(id), root = uint(sqrt(float(id))), both = src[id] * src[id + 16];
            if (id > 3) dst[id] = root; else dst[id] = both;
            if (id > 5) dst[id + 16] = bits;
        }",
    );
    assert_eq!(
        input.remarks("sink"),
        [
            "this OpIMul stays, as its operands need more registers than its result",
            "moved this OpConvertFToU down to its use",
            "moved this Sqrt down to its use",
            "moved this OpConvertUToF down to its use",
            "this OpBitCount stays, as the branch would skip too little"
        ]
    );
}

#[test]
fn nothing_sinks_into_an_arm_that_drivers_flatten() {
    let input = fragment("void main() { vec2 d = normalize(uv); colour = vec4(mask > 0.5 ? pow(d.x, 9.0) : 0.0); }");
    input.optimize_as(ALL).assert_order(&["Normalize", BRANCH]);
}

#[test]
fn by_default_only_arithmetic_moves_and_only_where_a_branch_skips_it() {
    let input = compute(
        "void main() {
            uint x = src[id], y = src[id + 16], always = bitfieldReverse(x), costly = uint(sqrt(float(x)) + sqrt(sqrt(float(y))));
            if (id > 3) dst[id + 16] = costly;
            dst[id] = always;
        }",
    );
    input
        .optimize()
        .assert_order(&["OpLoad %uint", "OpBitReverse", BRANCH, "Sqrt"])
        .assert_counts(&[("Sqrt", 3)]);
}

#[test]
fn only_the_classes_that_are_named_move() {
    let input =
        compute("void main() { uint x = bitfieldReverse(id); bool b = id > 9; if (src[id] > 3) dst[id] = b ? x : 7; }");
    for (classes, order) in [
        ("none", ["OpBitReverse", "%uint_9\n", BRANCH]),
        ("alu", ["%uint_9\n", BRANCH, "OpBitReverse"]),
        ("comparisons,load_ubo", ["OpBitReverse", BRANCH, "%uint_9\n"]),
    ] {
        input.optimize_as(&format!("--sink {classes}")).assert_order(&order);
    }
    let error = spvopt::Options::default().apply_flags(["--sink=loads"]).unwrap_err();
    assert!(error.to_string().contains("load-ssbo"), "{error}");
}

#[test]
fn by_default_what_sinks_waits_for_its_first_user_but_passes_no_store() {
    let before_use = |code: &str| {
        let source = "void main() { uint x = src[id]; float root = sqrt(float(x >> 2)); if (x > 5) { @ dst[id] = y + uint(root); } }";
        compute(&source.replace('@', code)).optimize()
    };
    before_use("uint y = x * 77;").assert_order(&[BRANCH, "OpIMul", "Sqrt"]);
    before_use("dst[id + 16] = x; uint y = x * 77;").assert_order(&[BRANCH, "Sqrt", "OpStore", "OpIMul"]);
}
