//! What linking removes, forwards, packs and leaves alone.

use spvopt::{Gpu, Linked, Options, Specialization};

use super::{link_with, stage};
use crate::support::Shader;

/// A vertex and a fragment shader. In `varyings`, `$` stands for `out` and then for `in`.
fn pair(varyings: &str, writes: &str, color: &str) -> [Shader; 2] {
    let common = "layout(binding = 0) uniform U { vec4 u; int n; }; layout(binding = 1) uniform sampler2D tex;";
    let [outputs, inputs] = ["out", "in"].map(|direction| varyings.replace('$', direction));
    [
        stage(
            "vert",
            &format!(
                "{common} layout(location = 0) in vec4 p; layout(location = 5) in vec4 q; {outputs}
            void main() {{ gl_Position = p; {writes} }}"
            ),
        ),
        stage(
            "frag",
            &format!("{common} {inputs} layout(location = 2) out vec4 color; void main() {{ color = {color}; }}"),
        ),
    ]
}

fn link(shaders: &[Shader], flags: &[&str]) -> (Vec<Shader>, Linked) {
    let mut options = Options::default();
    options.apply_flags(flags).unwrap();
    options.explain = true;
    link_with(shaders, &options)
}

fn remarks(linked: &Linked) -> String {
    let all = linked.modules.iter().flat_map(|module| &module.remarks);
    all.filter(|remark| remark.pass == "link")
        .map(|remark| format!("{:?}: {}\n", remark.outcome, remark.message))
        .collect()
}

#[test]
fn unread_components_go_with_their_work_and_the_host_sees_no_change() {
    let shaders = pair(
        "layout(location = 0) $ vec4 dead; layout(location = 1) $ vec4 half_read; layout(location = 4) $ vec2 uv;",
        "dead = sin(q); half_read = vec4(p.x, cos(p.y), p.z, tan(p.w)); uv = p.yw;",
        "vec4((half_read * u).xz, uv)",
    );
    let (outputs, linked) = link(&shaders, &[]);
    outputs[0].assert_counts(&[
        ("Sin|Cos|Tan", 0),
        ("%q Location 5", 1),
        ("Location", 3),
        ("Binding", 2),
    ]);
    outputs[1].assert_counts(&[("%color Location 2", 1), ("OpVariable.*Input", 1), ("Component", 0)]);
    assert_eq!(
        (linked.interfaces[0].components, linked.interfaces[0].locations),
        ([10, 4], [3, 1])
    );
    insta::assert_snapshot!(remarks(&linked), @r"
    Applied: removed `dead` at Location 0, which the fragment stage does not need
    Applied: removed `half_read.yw` at Location 1, which the fragment stage does not need
    Applied: moved `half_read.xz` at Location 1 to Location 0
    Applied: moved `uv` at Location 4 to Location 0, Component 2
    ");
}

#[test]
fn interpolated_constants_but_zero_wait_for_fast_math() {
    let shaders = pair(
        "layout(location = 0) $ vec3 smoothed; layout(location = 1) flat $ float level; layout(location = 2) sample $ float s;",
        "smoothed = vec3(0, 0.3, 1.0 / 0.0); level = 0.3; s = 0;",
        "vec4(smoothed + s, level)",
    );
    let (_, exact) = link(&shaders, &[]);
    assert_eq!(
        (exact.interfaces[0].forwarded, exact.interfaces[0].components),
        (2, [5, 3])
    );
    assert!(
        remarks(&exact)
            .contains("`smoothed.y` at Location 0 is not forwarded: it is constant, but interpolation may round it")
    );
    let shaders = pair(
        "layout(location = 0) $ vec2 smoothed;",
        "smoothed = vec2(0.3, p.x);",
        "smoothed.xyxy",
    );
    assert_eq!(link(&shaders, &["--fast-math"]).1.interfaces[0].forwarded, 1);
}

#[test]
fn duplicates_merge_only_if_they_are_interpolated_alike() {
    let shaders = pair(
        "layout(location = 0) $ vec2 a; layout(location = 1) $ vec2 b; layout(location = 2) centroid $ vec2 c;
        layout(location = 3) $ vec2 later;",
        "a = q.xy; b = q.yx; c = q.xy; later = q.xy; if (n > 0) later = q.zw;",
        "vec4(a + later, b * c)",
    );
    assert_eq!(link(&shaders, &[]).1.interfaces[0].merged, 2);
    let shaders = pair(
        "layout(location = 0) flat $ vec2 a; layout(location = 1) $ vec2 b;",
        "a = b = vec2(u.x, q.x);",
        "vec4(b, 1, 1) * a.xyxy",
    );
    assert_eq!(link(&shaders, &[]).1.interfaces[0].merged, 0);
    assert_eq!(link(&shaders, &["--fast-math"]).1.interfaces[0].merged, 1);
}

#[test]
fn packing_splits_vectors_and_mixes_types_but_not_interpolation_or_precision() {
    let shaders = pair(
        "layout(location = 0) $ vec3 a; layout(location = 1) $ vec3 b; layout(location = 2) $ vec2 c;
        layout(location = 3) flat $ int i; layout(location = 4) flat $ vec2 f; layout(location = 5) mediump $ float m;
        layout(location = 6) noperspective $ float l;",
        "a = p.xyz; b = q.xyz; c = vec2(p.w, q.w); i = n; f = u.xy; m = u.z; l = u.w;",
        "vec4(a * b, i) + vec4(c, f) * m + l",
    );
    let (outputs, linked) = link(&shaders, &[]);
    assert_eq!(linked.interfaces[0].locations, [7, 5]);
    for output in &outputs {
        output.assert_counts(&[(" Flat", 1), ("%l NoPerspective", 1), ("%m RelaxedPrecision", 1)]);
    }
}

#[test]
fn the_writer_repeats_an_interpolation_unless_that_needs_a_new_capability() {
    let vertex = |qualifier| {
        let source = format!(
            "layout(location = 0) in vec4 p; layout(location = 0) {qualifier} out vec2 a; layout(location = 1) out vec2 b;
            void main() {{ gl_Position = p; a = p.xy; b = p.zw; }}"
        );
        stage("vert", &source)
    };
    for (written, read, decoration, count) in [
        ("", "flat", " Flat", 1),
        ("", "noperspective", " NoPerspective", 1),
        ("", "centroid", " Centroid", 1),
        ("", "sample", "Sample", 0),
        ("sample", "sample", " Sample$", 1),
    ] {
        let source = format!(
            "layout(location = 0) {read} in vec2 a; layout(location = 1) {read} in vec2 b;
            layout(location = 0) out vec4 color; void main() {{ color = vec4(a, b); }}"
        );
        let (outputs, linked) = link(&[vertex(written), stage("frag", &source)], &[]);
        assert_eq!(linked.interfaces[0].locations, [2, 1]);
        outputs[0].assert_counts(&[(decoration, count)]);
    }
}

#[test]
fn prefetched_coordinates_stay_whole_on_adreno() {
    let shaders = pair(
        "layout(location = 0) $ vec3 a; layout(location = 1) $ vec3 b; layout(location = 2) $ vec2 uv;",
        "a = p.xyz; b = q.xyz; uv = vec2(p.w, q.w);",
        "texture(tex, uv) * vec4(a * b, 1)",
    );
    let (outputs, linked) = link(&shaders, &["--target", "adreno"]);
    assert_eq!(linked.interfaces[0].locations, [3, 2]);
    outputs[1].assert_counts(&[("OpExtInst %void", 1)]);
    let shaders = pair(
        "layout(location = 0) $ vec2 uv;",
        "uv = vec2(0, p.x);",
        "texture(tex, uv)",
    );
    let mut options = Options::default();
    options.target.gpu = Gpu::Adreno;
    link_with(&shaders, &options).0[1].assert_counts(&[("OpExtInst %void", 1)]);
}

#[test]
fn an_unread_sample_input_still_asks_for_sample_shading() {
    let shaders = pair(
        "layout(location = 0) $ vec4 a; layout(location = 1) sample $ vec4 s;",
        "a = p; s = q;",
        "a",
    );
    let (outputs, linked) = link(&shaders, &[]);
    outputs[1].assert_counts(&[("OpDecorate .* Sample$", 1)]);
    assert_eq!(linked.interfaces[0].components, [8, 5]);
}

#[test]
fn what_transform_feedback_captures_stays() {
    let shaders = [
        stage(
            "vert",
            "layout(location = 0) in vec4 p; layout(location = 1) out vec4 dead; layout(location = 2) out vec4 read;
            layout(location = 3, xfb_buffer = 0, xfb_offset = 0) out vec4 captured;
            void main() { gl_Position = p; dead = p * 2; read = p * 3; captured = sin(p); }",
        ),
        stage(
            "frag",
            "layout(location = 2) in vec4 read; layout(location = 0) out vec4 c; void main() { c = read; }",
        ),
    ];
    let (outputs, linked) = link(&shaders, &[]);
    outputs[0].assert_counts(&[
        ("%captured Location 3", 1),
        ("%captured Offset 0", 1),
        ("Sin", 1),
        ("%dead", 0),
    ]);
    assert!(remarks(&linked).contains("`captured` at Location 3 stays as it is: transform feedback captures it"));
}

#[test]
fn a_specialization_constant_is_unknown_until_it_is_fixed() {
    let shaders = pair(
        "layout(constant_id = 0) const int N = 2; layout(constant_id = 1) const bool FOG = false;
        layout(location = 0) $ float fog; layout(location = 1) $ vec4 list[N]; layout(location = 9) flat $ int count;
        layout(location = 10) $ vec4 dead;",
        "fog = p.z; list[0] = q; count = N; dead = q * q;",
        "FOG ? vec4(fog) : list[0] * count",
    );
    let (outputs, open) = link(&shaders, &[]);
    assert_eq!((open.interfaces[0].forwarded, open.interfaces[0].removed), (0, 4));
    outputs[0].assert_counts(&[("%list Location 1", 1), ("%count Location 9", 1)]);
    let mut options = Options::default();
    options.specialization = Specialization::default().freeze_rest();
    let (_, fixed) = link_with(&shaders, &options);
    assert_eq!(
        (fixed.interfaces[0].forwarded, fixed.interfaces[0].locations[1]),
        (1, 1)
    );
}

#[test]
fn an_array_that_is_indexed_at_run_time_stays_or_goes_whole() {
    let shaders = pair(
        "layout(location = 0) $ vec2 dead[2]; layout(location = 2) $ vec2 list[2]; layout(location = 4) $ vec2 a;",
        "dead[n] = sin(q.xy); list[0] = p.xy; list[1] = p.zw; a = q.zw;",
        "vec4(list[n], a)",
    );
    let (outputs, linked) = link(&shaders, &[]);
    outputs[0].assert_counts(&[("Sin", 0), ("%list Location 2", 1), ("%a Location 0", 1)]);
    assert!(remarks(&linked).contains("`list` at Location 2 stays as it is: it is indexed at run time"));
}

#[test]
fn work_dies_back_through_every_stage_but_what_other_invocations_read_stays() {
    let shaders = [
        stage("vert", "layout(location = 0) in vec4 p; layout(location = 0) out vec4 a; layout(location = 1) out vec4 b;
            void main() { gl_Position = exp(p); a = sin(p); b = cos(p); }"),
        stage("tesc", "layout(vertices = 3) out; layout(location = 0) in vec4 a[]; layout(location = 1) in vec4 b[];
            layout(location = 0) out vec4 a2[]; layout(location = 1) out vec4 b2[];
            layout(location = 2) patch out vec4 mean_a; layout(location = 3) patch out vec4 mean_b;
            void main() {
                gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
                a2[gl_InvocationID] = a[gl_InvocationID]; b2[gl_InvocationID] = b[gl_InvocationID];
                barrier();
                if (gl_InvocationID == 0) { mean_a = a2[1] + a2[2]; mean_b = b2[1] + b2[2]; gl_TessLevelInner[0] = 2; }
            }"),
        stage("tese", "layout(triangles) in; layout(location = 2) patch in vec4 mean_a; layout(location = 3) patch in vec4 mean_b;
            layout(location = 0) out vec4 a3; layout(location = 1) out vec4 b3;
            void main() { gl_Position = gl_TessCoord.xyzz; a3 = mean_a; b3 = mean_b; }"),
        stage("frag", "layout(location = 1) in vec4 b3; layout(location = 0) out vec4 c; void main() { c = b3; }"),
    ];
    let (outputs, _) = link(&shaders, &[]);
    outputs[0].assert_counts(&[("Sin|Exp", 0), ("Cos", 1)]);
    outputs[1].assert_counts(&[("%(a2|mean_a) =", 0), ("%b2 = OpVariable .* Output", 1), ("OpStore", 3)]);
}

#[test]
fn a_task_stage_computes_only_what_the_mesh_stage_reads() {
    let payload = "#extension GL_EXT_mesh_shader : require
        layout(local_size_x = 1) in; struct P { float read; float unread[2]; }; taskPayloadSharedEXT P payload;";
    let shaders = [
        stage("task", &format!("{payload} layout(binding = 0) uniform U {{ float u; }};
            void main() {{ payload.read = cos(u); payload.unread[1] = sin(u); EmitMeshTasksEXT(1, 1, 1); }}")),
        stage("mesh", &format!("{payload} layout(points, max_vertices = 1, max_primitives = 1) out; layout(location = 0) out float dead[];
            void main() {{ SetMeshOutputsEXT(1, 1); gl_MeshVerticesEXT[0].gl_Position = vec4(payload.read); dead[0] = payload.unread[1]; }}")),
        stage("frag", "layout(location = 0) out vec4 c; void main() { c = gl_FragCoord; }"),
    ];
    link(&shaders, &[]).0[0].assert_counts(&[("Sin", 0), ("Cos", 1)]);
}

#[test]
fn the_inputs_of_each_vertex_are_packed_as_arrays() {
    let shaders = [
        stage(
            "vert",
            "layout(location = 0) in vec4 p; layout(location = 0) out vec4 a; layout(location = 1) out vec2 b;
            void main() { gl_Position = p; a = sin(p); b = vec2(p.x, 2); }",
        ),
        stage(
            "frag",
            "#extension GL_EXT_fragment_shader_barycentric : require
            layout(location = 0) pervertexEXT in vec4 a[]; layout(location = 1) pervertexEXT in vec2 b[];
            layout(location = 0) out vec4 c; void main() { c = vec4(a[0].x, a[2].w, b[1]); }",
        ),
    ];
    let (outputs, linked) = link(&shaders, &[]);
    outputs[1].assert_counts(&[("PerVertexKHR", 1)]);
    assert_eq!(
        (linked.interfaces[0].components, linked.interfaces[0].forwarded),
        ([6, 3], 1)
    );
}

#[test]
fn multiview_finds_its_own_locations_and_keeps_shared_varyings_single() {
    let shaders = pair(
        "#extension GL_EXT_multiview : require
        layout(location = 0) $ vec2 uv; layout(location = 1) $ float dead; layout(location = 2) $ vec2 to_eye;"
            .replace("#ext", "\n#ext")
            .as_str(),
        "uv = q.xy; dead = gl_ViewIndex; to_eye = q.zw + gl_ViewIndex;",
        "vec4(uv, to_eye)",
    );
    let (outputs, linked) = link(&shaders, &["--view-mask", "0b101"]);
    assert_eq!(linked.per_view_locations, [1]);
    outputs[0].assert_counts(&[("PositionPerViewNV", 1)]);
    for output in &outputs {
        output.assert_counts(&[
            ("%to_eye = OpVariable .*_arr_v2float_uint_2", 1),
            ("%uv = OpVariable %_ptr_[a-zA-Z]+_v2float", 1),
        ]);
    }
}

#[test]
fn a_member_that_is_copied_into_a_local_patch_and_never_read_goes() {
    let shaders = [
        stage(
            "vert",
            "layout(location = 0) in vec4 p; layout(location = 0) out vec4 a; layout(location = 1) out vec4 b;
            void main() { a = sin(p); b = cos(p); }",
        ),
        stage(
            "geom",
            "layout(lines) in; layout(points, max_vertices = 1) out; layout(binding = 0) uniform U { int n; };
            layout(location = 0) in vec4 a[]; layout(location = 1) in vec4 b[]; struct V { vec4 a; vec4 b; };
            void main() { V all[2] = V[](V(a[0], b[0]), V(a[1], b[1])); gl_Position = all[n & 1].b; EmitVertex(); }",
        ),
    ];
    link(&shaders, &[]).0[0].assert_counts(&[("Sin", 0), ("Cos", 1)]);
}

#[test]
fn the_same_bits_in_numbers_of_two_widths_are_no_duplicates() {
    let shaders = pair(
        "\n#extension GL_ARB_gpu_shader_int64 : require\nlayout(location = 0) flat $ int a; layout(location = 1) flat $ int64_t b;",
        "a = 0; b = 0; if (n > 0) { a = 1; b = 1; }",
        "vec4(a, b, 0, 0)",
    );
    assert_eq!(link(&shaders, &[]).1.interfaces[0].merged, 0);
}
