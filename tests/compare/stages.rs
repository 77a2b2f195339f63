//! What each stage can be seen to do.

use spvopt::Options;
use spvopt::compare::{Settings, Verdict, compare};

use super::Template;

/// Checks that the code survives the optimizer, and gives the output in which the faulty code differs from it.
#[track_caller]
fn changed_output(stage: &'static str, source: &str, code: &str, faulty: &str) -> String {
    let template = Template::new(stage, source);
    let original = template.fill(code);
    let report = compare(&original.words, &original.optimize().words, &template.settings).unwrap();
    assert_eq!(report.verdict, Verdict::Same, "{report}");
    template.difference(code, faulty).output
}

#[test]
fn a_vertex_has_built_ins() {
    let source = "layout(location = 0) in vec4 p; void main() { gl_Position = $; }";
    assert_eq!(
        changed_output("vert", source, "p", "p.xywz"),
        "Position, scalar 2, of invocation 0"
    );
}

#[test]
fn a_fragment_may_be_discarded() {
    let source = "layout(location = 0) in float alpha; void main() { if (alpha $ 0.5) discard; }";
    assert_eq!(changed_output("frag", source, "<", ">"), "the ending of invocation 0");
}

#[test]
fn geometry_is_compared_at_each_vertex() {
    let source = "layout(lines) in; layout(points, max_vertices = 2) out;
        void main() { for (int i = 0; i < 2; i++) { gl_Position = gl_in[$].gl_Position; EmitVertex(); } }";
    assert_eq!(
        changed_output("geom", source, "i", "0"),
        "Position, scalar 0, in event 1 of invocation 0"
    );
}

#[test]
fn a_patch_shares_its_outputs() {
    let source = "layout(vertices = 3) out;
        layout(location = 0) in float sizes[];
        layout(location = 0) out float copies[];
        void main() {
            copies[gl_InvocationID] = sizes[gl_InvocationID];
            $
            if (gl_InvocationID == 0) gl_TessLevelOuter[1] = copies[2];
        }";
    assert_eq!(
        changed_output("tesc", source, "barrier();", ""),
        "TessLevelOuter, scalar 1"
    );
}

#[test]
fn tessellation_has_coordinates() {
    let source = "layout(triangles) in; void main() { gl_Position = gl_in[1].gl_Position * gl_TessCoord.$; }";
    assert!(changed_output("tese", source, "x", "y").starts_with("Position"));
}

#[test]
fn tasks_pass_a_payload_to_meshes() {
    let payload = "#extension GL_EXT_mesh_shader : enable
        layout(local_size_x = 2) in;
        taskPayloadSharedEXT uint ids[2];";
    let task = format!("{payload} void main() {{ ids[gl_LocalInvocationIndex] = $; EmitMeshTasksEXT(1, 1, 1); }}");
    assert!(changed_output("task", &task, "1", "2").starts_with("TaskPayloadWorkgroupEXT"));
    let mesh = format!(
        "{payload} layout(points, max_vertices = 2, max_primitives = 2) out;
        void main() {{ SetMeshOutputsEXT(2, 2); gl_PrimitivePointIndicesEXT[gl_LocalInvocationIndex] = ids[$]; }}"
    );
    assert!(changed_output("mesh", &mesh, "0", "1").starts_with("PrimitivePointIndicesEXT"));
}

#[test]
fn writing_back_a_payload_that_is_partly_unwritten_is_no_race() {
    let source = "#extension GL_EXT_mesh_shader : enable
        layout(local_size_x = 2) in;
        taskPayloadSharedEXT uint ids[3];
        void main() { ids[gl_LocalInvocationIndex] = $; barrier(); ids = ids; EmitMeshTasksEXT(1, 1, 1); }";
    assert!(changed_output("task", source, "1", "2").starts_with("TaskPayloadWorkgroupEXT"));
}

#[test]
fn a_traced_ray_replaces_its_payload() {
    let source = "#extension GL_EXT_ray_tracing : enable
        layout(binding = 0) uniform accelerationStructureEXT scene;
        layout(binding = 1, r32f) uniform image2D image;
        layout(location = 0) rayPayloadEXT float depth;
        void main() {
            depth = 1;
            traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0, vec3(gl_LaunchIDEXT), 9, 0);
            imageStore(image, ivec2(gl_LaunchIDEXT), vec4($));
        }";
    assert_eq!(
        changed_output("rgen", source, "depth", "1"),
        "a texel of set 0, binding 1"
    );
}

#[test]
fn hit_shaders_have_attributes_and_endings() {
    let attribute = "#extension GL_EXT_ray_tracing : enable\nhitAttributeEXT float edge;";
    let intersection = format!("{attribute} void main() {{ edge = $; reportIntersectionEXT(gl_RayTminEXT, 0); }}");
    assert!(changed_output("rint", &intersection, "1", "2").contains("in event 0"));
    let any_hit = format!("{attribute} void main() {{ if (edge > 0.5) $; }}");
    assert!(changed_output("rahit", &any_hit, "ignoreIntersectionEXT", "terminateRayEXT").starts_with("the ending"));
}

#[test]
fn two_live_queries_cannot_share_a_variable() {
    let template = Template::compute(
        8,
        "#extension GL_EXT_ray_query : enable
        layout(binding = 3) uniform accelerationStructureEXT scene;
        #define TRACE(q, d) rayQueryInitializeEXT(q, scene, 0, 255, vec3(0), 0, vec3(d), 9); \
            while (rayQueryProceedEXT(q)) rayQueryConfirmIntersectionEXT(q);
        #define T(q) rayQueryGetIntersectionTEXT(q, true)",
    );
    let apart = "rayQueryEXT p, q; TRACE(p, x) TRACE(q, y) f = T(p) - T(q);";
    template.assert_same(
        apart,
        "rayQueryEXT q; TRACE(q, x) float t = T(q); TRACE(q, y) f = t - T(q);",
    );
    template.difference(apart, "rayQueryEXT q; TRACE(q, x) TRACE(q, y) f = T(q) - T(q);");
}

#[test]
fn a_lowered_view_is_compared_with_the_original_at_that_view() {
    let mut options = Options::default();
    options.target.view_mask = Some(0b1010);
    options.target.per_view_locations = vec![0];
    let settings = Settings::for_options(&options);
    let vertex = "layout(location = 0) in vec4 p; layout(location = 0) out vec2 eye; layout(location = 1) out float w;
        void main() { gl_Position = p * gl_ViewIndex; eye = p.xy + $; w = p.w; }";
    let fragment = "layout(location = 0) in vec2 eye; layout(location = 1) in float w; layout(location = 0) out vec2 c;
        void main() { c = eye * w + $; }";
    for (stage, source) in [("vert", vertex), ("frag", fragment)] {
        let template = Template::new(stage, &format!("#extension GL_EXT_multiview : enable\n{source}"));
        let original = template.fill("gl_ViewIndex");
        let verdict = |code| {
            compare(
                &original.words,
                &template.fill(code).optimize_with(&options).words,
                &settings,
            )
            .unwrap()
            .verdict
        };
        assert_eq!(verdict("gl_ViewIndex"), Verdict::Same);
        assert_eq!(
            verdict("(gl_ViewIndex | 1)"),
            Verdict::Same,
            "views 0 and 2 are not in the mask"
        );
        assert!(matches!(verdict("1"), Verdict::Different(_)));
    }
}
