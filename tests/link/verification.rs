//! The interpreter follows a pipeline, and sees each way in which linking could go wrong.

use spvopt::compare::{Settings, Verdict, compare_pipelines};

use super::{stage, words_of};
use crate::support::Shader;

/// Asserts that a pipeline is the same as itself, and differs from it after each replacement in its sources.
fn assert_sees(sources: &[(&str, &str)], faults: &[(&str, &str)]) {
    let original: Vec<Shader> = sources.iter().map(|(name, source)| stage(name, source)).collect();
    let verdict = |other: &[Shader]| {
        compare_pipelines(&words_of(&original), &words_of(other), &Settings::default())
            .unwrap()
            .verdict
    };
    assert_eq!(verdict(&original), Verdict::Same);
    for (from, to) in faults {
        let mut faulty = original.clone();
        for (shader, (name, source)) in faulty
            .iter_mut()
            .zip(sources)
            .filter(|(_, (_, source))| source.contains(from))
        {
            *shader = stage(name, &source.replace(from, to));
        }
        assert!(matches!(verdict(&faulty), Verdict::Different(_)), "{from} as {to}");
    }
}

#[test]
fn faults_across_the_rasterizer() {
    let vertex = "layout(location = 0) in vec4 p; layout(location = 0) out vec4 a; layout(location = 1) out vec2 b;
        layout(location = 2) out float one; layout(location = 3) flat out int n;
        layout(location = 4, xfb_buffer = 0, xfb_offset = 0) out float captured;
        void main() { gl_Position = p; a = p * 2; b = p.xy * 2; one = 1; n = gl_VertexIndex; captured = p.z; }";
    let fragment = "layout(location = 0) in vec4 a; layout(location = 1) centroid in vec2 b; layout(location = 2) in float one;
        layout(location = 3) flat in int n; layout(location = 0) out vec4 c; void main() { c = vec4(a.w, b.x, one, n); }";
    assert_sees(
        &[("vert", vertex), ("frag", fragment)],
        &[
            ("a = p * 2", "a.xyz = p.xyz * 2"),
            ("1) out", "5) out"),
            ("b = p.xy", "b = p.yx"),
            ("centroid in", "in"),
            ("b.x,", "a.x,"),
            ("one, n", "1, n"),
            ("flat in int", "flat in float"),
            ("captured = p.z;", ""),
            ("gl_Position = p;", ""),
        ],
    );
}

#[test]
fn a_varying_that_is_mostly_undefined_does_not_starve_the_next_stage() {
    let vertex = "layout(location = 0) in vec4 p; layout(location = 0) out float a;
        void main() { gl_Position = p; if (p.x > 1000) a = p.y; }";
    let fragment = "layout(location = 0) in float a; layout(location = 0) out vec4 c;
        void main() { if (a > 0) c = vec4(1); else c = vec4(a); }";
    assert_sees(&[("vert", vertex), ("frag", fragment)], &[("a = p.y", "a = -p.y")]);
}

#[test]
fn faults_in_tessellation_and_geometry() {
    let vertex =
        "layout(location = 0) in vec4 p; layout(location = 0) out vec2 a; void main() { gl_Position = p; a = p.zw; }";
    let control = "layout(vertices = 3) out; layout(location = 0) in vec2 a[]; layout(location = 0) out vec2 b[];
        layout(location = 1) patch out float mean;
        void main() {
            gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position; b[gl_InvocationID] = a[gl_InvocationID];
            mean = a[0].x + a[1].x; gl_TessLevelInner[0] = 2;
        }";
    let evaluation = "layout(triangles) in; layout(location = 0) in vec2 b[]; layout(location = 1) patch in float mean;
        layout(location = 0) out vec3 d; void main() { gl_Position = gl_in[1].gl_Position; d = vec3(b[2], mean); }";
    let geometry = "layout(triangles) in; layout(points, max_vertices = 2) out; layout(location = 0) in vec3 d[];
        layout(location = 0) out vec3 e; void main() { gl_Position = gl_in[0].gl_Position; e = d[1]; EmitVertex(); e = d[2]; EmitVertex(); }";
    let fragment = "layout(location = 0) in vec3 e; layout(location = 0) out vec3 c; void main() { c = e; }";
    assert_sees(
        &[
            ("vert", vertex),
            ("tesc", control),
            ("tese", evaluation),
            ("geom", geometry),
            ("frag", fragment),
        ],
        &[
            ("gl_Position = p;", ""),
            ("a = p.zw", "a = p.wz"),
            ("+ a[1].x", ""),
            ("b[2]", "b[0]"),
            ("e = d[2];", ""),
            ("[0] = 2", "[0] = 3"),
        ],
    );
}

#[test]
fn faults_in_task_and_mesh() {
    let common = "#extension GL_EXT_mesh_shader : require
        layout(local_size_x = 1) in; layout(binding = 0) uniform U { vec4 u; }; taskPayloadSharedEXT vec2 payload;";
    let task = format!("{common} void main() {{ payload.x = u.x; payload.y = u.y; EmitMeshTasksEXT(1, 1, 1); }}");
    let mesh = format!(
        "{common} layout(points, max_vertices = 1, max_primitives = 1) out;
        layout(location = 0) out float a[]; layout(location = 1) perprimitiveEXT out float b[];
        void main() {{ SetMeshOutputsEXT(1, 1); gl_MeshVerticesEXT[0].gl_Position = u; a[0] = payload.x; b[0] = payload.y; }}"
    );
    let fragment = "#extension GL_EXT_mesh_shader : require
        layout(location = 0) in float a; layout(location = 1) perprimitiveEXT in float b;
        layout(location = 0) out vec2 c; void main() { c = vec2(a, b); }";
    assert_sees(
        &[("task", &task), ("mesh", &mesh), ("frag", fragment)],
        &[
            ("payload.y = u.y;", ""),
            ("a[0] = payload.x", "a[0] = u.z"),
            ("b[0] = payload.y;", ""),
            ("Position = u", "Position = -u"),
        ],
    );
}
