//! Where an instruction may run, and with which operands.

use super::{assembly, compute, fragment, with_head};

const LOCAL: &str = "OpVariable .* Function";

#[test]
fn a_copy_of_push_constants_is_read_in_place_only_at_a_uniform_index() {
    for (member, element) in [
        ("uint table[8]", "copy[INDEX & 7]"),
        ("mat4 table", "uint(copy[INDEX & 3].x)"),
        ("uvec4 table", "copy[INDEX & 3]"),
    ] {
        let copy = member.replace("table", "copy");
        for (index, locals) in [("id", 1), ("src[0]", 1), ("pick", 0), ("gl_WorkGroupID.x", 0)] {
            let element = element.replace("INDEX", index);
            let source = format!(
                "layout(push_constant) uniform Push {{ {member}; uint pick; }};
                void main() {{ {copy} = table; dst[id] = {element}; }}"
            );
            compute(&source).optimize().assert_counts(&[(LOCAL, locals)]);
        }
    }
}

#[test]
fn a_table_that_is_copied_in_a_waterfall_loop_is_not_read_after_it() {
    let input = compute(
        "#extension GL_KHR_shader_subgroup_ballot : require
        layout(binding = 2) uniform Palette { uvec4 tones[3]; } palettes[2];
        void main() {
            uvec4 tones[3];
            while (true) {
                uint turn = subgroupBroadcastFirst(id & 1);
                if (turn == (id & 1)) { tones = palettes[turn].tones; break; }
            }
            dst[id] = tones[id % 3].y;
        }",
    );
    input.optimize().assert_counts(&[(LOCAL, 1)]);
}

#[test]
fn a_copy_from_a_non_uniform_buffer_is_read_in_place_with_the_mark() {
    let input = compute(
        "#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 2) uniform Palette { uvec4 tones[3]; } palettes[2];
        void main() {
            uvec4 tones[3] = palettes[nonuniformEXT(id & 1)].tones;
            dst[id] = tones[id % 3].y;
        }",
    );
    // The interpreter finds a difference if the mark is lost.
    input.optimize().assert_counts(&[(LOCAL, 0)]);
}

#[test]
fn a_copy_of_the_payload_is_read_in_place_only_where_it_cannot_change() {
    let head = "#extension GL_EXT_mesh_shader : require
        layout(local_size_x = 4) in;
        struct Payload { uint picks[4]; };
        taskPayloadSharedEXT Payload payload;
        layout(binding = 0) buffer Dst { uint dst[]; };
        #define id gl_LocalInvocationIndex";
    let mesh = "layout(points, max_vertices = 4, max_primitives = 4) out;
        void main() {
            uint picks[4] = payload.picks;
            SetMeshOutputsEXT(0, 0);
            dst[id] = picks[id];
        }";
    let task = "void main() {
            payload.picks[id] = dst[id];
            barrier();
            uint picks[4] = payload.picks;
            barrier();
            payload.picks[id] = 0;
            dst[id] = picks[id];
            EmitMeshTasksEXT(1, 1, 1);
        }";
    for (stage, source, locals) in [("mesh", mesh, 0), ("task", task, 1)] {
        let input = with_head(stage, head, source);
        input.optimize().assert_counts(&[(LOCAL, locals)]);
    }
}

#[test]
fn a_read_past_the_end_of_an_array_stays_behind_its_test() {
    let source = |index| {
        format!(
            "layout(push_constant) uniform Push {{ uint steps[2]; }};
        uint step_at(int at) {{ uint step = 7; if (at < int(src[id] & 1) + 1) step = steps[at]; return step; }}
        void main() {{ dst[id] = step_at({index}); }}"
        )
    };
    compute(&source(1))
        .optimize()
        .assert_counts(&[("OpBranchConditional", 0)]);
    compute(&source(2))
        .optimize()
        .assert_counts(&[("OpBranchConditional", 1)]);
}

#[test]
fn a_built_in_that_needs_a_triangle_stays_behind_its_test() {
    let head = "layout(location = 0) rayPayloadInEXT vec3 point;";
    let source = |value| {
        format!(
            "#extension GL_EXT_ray_tracing : require
        #extension GL_EXT_ray_tracing_position_fetch : require
        void main() {{ vec3 found = vec3(0); if (gl_HitKindEXT > 0) found = {value}; point = found; }}"
        )
    };
    for (value, branches) in [("gl_WorldRayOriginEXT", 0), ("gl_HitTriangleVertexPositionsEXT[1]", 1)] {
        with_head("rchit", head, &source(value))
            .optimize()
            .assert_counts(&[("OpBranchConditional", branches)]);
    }
}

#[test]
fn an_image_is_loaded_in_each_block_that_uses_it() {
    let input = fragment(
        "layout(binding = 1) uniform texture2D detail; layout(binding = 2) uniform sampler wrap;
        #define BOTH(at) (textureLod(albedo, at, 0) + textureLod(sampler2D(detail, wrap), at, 0))
        void main() { colour = BOTH(uv) * BOTH(-uv); if (mask > 0.5) colour = BOTH(uv.yx); }",
    );
    input.optimize().assert_counts(&[
        ("OpLoad .* %albedo", 2),
        ("OpLoad .* %detail", 2),
        ("OpLoad .* %wrap", 2),
    ]);
}

#[test]
fn a_volatile_parameter_keeps_its_reads_and_is_inlined_only_with_a_volatile_argument() {
    for (qualifier, calls) in [("", 1), ("volatile", 0)] {
        let source = format!("#extension GL_EXT_shader_image_load_formatted : require
            layout(binding = 2) uniform {qualifier} uimage2D ticks;
            uint elapsed(volatile uimage2D clock) {{ return imageLoad(clock, ivec2(1)).x - imageLoad(clock, ivec2(1)).x; }}
            void main() {{ dst[id] = elapsed(ticks); }}");
        compute(&source)
            .optimize()
            .assert_counts(&[("OpImageRead", 2), ("OpFunctionCall", calls)]);
    }
}

#[test]
fn the_non_uniform_of_a_parameter_and_of_a_result_survives_inlining() {
    let functions = "%next = OpFunction %uint None %Unary
        %given = OpFunctionParameter %uint
        %a = OpLabel
        %sum = OpIAdd %uint %given %one
        OpReturnValue %sum
        OpFunctionEnd
        %main = OpFunction %void None %Action
        %b = OpLabel
        %first = OpAccessChain %WordPointer %dst %zero %zero
        %old = OpLoad %uint %first
        %new = OpFunctionCall %uint %next %old
        OpStore %first %new
        OpReturn
        OpFunctionEnd";
    for marked in ["%given", "%next"] {
        let input = assembly(
            &format!("OpDecorate {marked} NonUniform"),
            "%Unary = OpTypeFunction %uint %uint",
            functions,
        );
        input
            .optimize()
            .assert_counts(&[("OpFunctionCall", 0), ("OpDecorate .* NonUniform", 1)]);
    }
}
