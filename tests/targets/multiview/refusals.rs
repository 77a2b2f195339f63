use spvopt::{Error, MultiviewCause as Cause, MultiviewVerdict, Options, check_multiview};

use super::{PROJECT, source, vertex, views};
use crate::support::Shader;

/// Checks that the analysis and the optimizer both refuse a shader, in words that include each of these.
#[track_caller]
fn assert_refused(shader: &Shader, options: &Options, cause: Cause, words: &[&str]) {
    let MultiviewVerdict::Refused(obstacle) = check_multiview(&shader.words, &options.target).unwrap() else {
        panic!("accepted\n{}", shader.disassemble());
    };
    assert_eq!(obstacle.cause, cause, "{obstacle}");
    assert!(
        words.iter().all(|word| obstacle.to_string().contains(word)),
        "{obstacle}"
    );
    assert_eq!(
        spvopt::optimize(&shader.words, options).unwrap_err(),
        Error::Refused(obstacle.to_string())
    );
}

#[track_caller]
fn assert_accepted(shader: &Shader) {
    assert_eq!(
        check_multiview(&shader.words, &views(0b11, &[]).target),
        Ok(MultiviewVerdict::Lowerable)
    );
    shader
        .optimize_with(&views(0b11, &[]))
        .assert_counts(&[("BuiltIn PositionPerViewNV", 1)]);
}

const MEMORY: &str = "#extension GL_EXT_buffer_reference : require
    #extension GL_EXT_debug_printf : require
    layout(buffer_reference) buffer Far { uint far; };
    layout(binding = 1) buffer Log { uint total; Far link; } log;
    layout(binding = 2, r32ui) uniform uimage2D heat;
    void note(uint number) { log.total = number; }";

#[test]
fn writes_to_memory_are_refused() {
    for (statement, culprit) in [
        ("note(1);", "`log`"),
        ("log.link.far = 1;", "OpStore"),
        ("atomicMax(log.total, 1);", "OpAtomicUMax"),
        ("imageStore(heat, ivec2(0), uvec4(1));", "OpImageWrite"),
        ("imageAtomicOr(heat, ivec2(0), 1);", "OpAtomicOr"),
        (r#"debugPrintfEXT("here");"#, "printf"),
    ] {
        let input = vertex(MEMORY, &format!("{PROJECT} {statement}"));
        assert_refused(&input, &views(0b11, &[]), Cause::Memory, &["memory", culprit]);
    }
}

#[test]
fn reads_of_memory_and_writes_that_never_run_are_accepted() {
    let body = "gl_Position = vec4(log.total, log.link.far, imageLoad(heat, ivec2(gl_ViewIndex)).xy);";
    assert_accepted(&vertex(
        MEMORY,
        &format!("{body} bool verbose = false; if (verbose) note(1);"),
    ));
}

#[test]
fn a_read_through_a_descriptor_heap_is_accepted() {
    let declarations = "#extension GL_EXT_descriptor_heap : require
        #extension GL_EXT_nonuniform_qualifier : require
        layout(descriptor_heap) uniform Lens { vec4 shift; } lenses[];";
    let shader = vertex(declarations, "gl_Position = lenses[gl_ViewIndex].shift;");
    assert_accepted(&shader);
}

const HAZE: &str = "layout(location = 3) out float haze;";

#[test]
fn an_output_that_depends_on_the_view_is_refused_unless_listed() {
    for body in [
        "haze = eyes[gl_ViewIndex][0].x;",
        "haze = gl_Position.w;",
        "float table[4] = float[](1, 2, 3, 4); table[gl_ViewIndex] = 0; haze = table[int(origin.x)];",
        "if (gl_ViewIndex == 1) haze = 1;",
        "if (gl_Position.x > 0) return; haze = 1;",
        "haze = 0; for (int i = 0; i < int(origin.x); i++) { haze += 1; if (i == gl_ViewIndex) break; }",
        "haze = 0; for (int i = 0; i < int(origin.x); i++) { if (i == gl_ViewIndex) continue; haze += 1; }",
    ] {
        let input = vertex(HAZE, &format!("{PROJECT} {body}"));
        assert_refused(
            &input,
            &views(0b11, &[2]),
            Cause::ViewIndex,
            &["`haze` at Location 3", "ViewIndex"],
        );
        input.optimize_with(&views(0b11, &[3]));
    }
    for (name, place) in [("PointSize", "gl_PointSize"), ("ClipDistance", "gl_ClipDistance[0]")] {
        let input = vertex("", &format!("{PROJECT} {place} = gl_Position.z;"));
        assert_refused(&input, &views(0b11, &[]), Cause::ViewIndex, &[name, "ViewIndex"]);
    }
}

#[test]
fn an_output_that_only_seems_to_depend_on_the_view_is_accepted() {
    for body in [
        "haze = float(gl_ViewIndex); if (origin.x > 0) haze = 1; else haze = origin.y;",
        "vec2 pair = origin.xy; for (int i = 0; i < int(origin.z); i++) pair.y += gl_ViewIndex; haze = pair.x;",
        "haze = sin(origin.x); for (int i = 0; i < int(origin.z); i++) if (eyes[gl_ViewIndex][i].x > 0) return;",
        "haze = 0; for (int i = 0; i < int(origin.x); i++) { if (i == gl_ViewIndex) gl_Position.x++; haze += 1; }",
    ] {
        assert_accepted(&vertex(HAZE, &format!("{PROJECT} {body}")));
    }
}

#[test]
fn a_refusal_gives_the_source_line() {
    let input = Shader::glsl_with("vert", "vulkan1.2", &["-g"], &source(HAZE, "haze = gl_ViewIndex;"));
    assert_refused(&input, &views(0b11, &[]), Cause::ViewIndex, &["(shader.vert:6)"]);
}

#[test]
fn other_stages_are_refused() {
    let geometry = source(
        "layout(points) in; layout(points, max_vertices = 1) out;",
        &format!("{PROJECT} EmitVertex();"),
    );
    let control = source("layout(vertices = 1) out;", "");
    for (stage, text) in [
        ("geom", &*geometry),
        ("tesc", &control),
        ("comp", "#version 450\nvoid main() {}"),
    ] {
        assert_refused(&Shader::glsl(stage, text), &views(0b11, &[]), Cause::Stage, &["stage"]);
    }
}

#[test]
fn bad_options_and_interfaces_are_refused() {
    let input = vertex(
        "layout(location = 2) out mat3 frame;",
        &format!("{PROJECT} frame = mat3(eyes[0]);"),
    );
    assert_refused(&input, &views(0, &[]), Cause::Options, &["zero"]);
    assert_refused(&input, &views(0b11, &[u32::MAX]), Cause::Options, &["Location"]);
    assert_refused(&input, &views(0b11, &[2, 4]), Cause::Interface, &["`frame`", "not 3"]);
    let lowered = input
        .clone()
        .inconclusive_because("out of bounds")
        .optimize_with(&views(u32::MAX, &[]));
    assert_refused(&lowered, &views(0b11, &[]), Cause::Interface, &["PositionPerViewNV"]);
}

#[test]
fn outputs_that_transform_feedback_captures_are_refused() {
    let shader = Shader::glsl(
        "vert",
        "#version 460
        #extension GL_EXT_multiview : require
        layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec4 eye;
        void main() { gl_Position = eye = vec4(gl_ViewIndex); }",
    );
    assert_refused(&shader, &views(0b11, &[0]), Cause::Interface, &["transform feedback"]);
}

#[test]
fn a_view_index_before_tessellation_is_refused() {
    let shader = Shader::assembly(
        "OpCapability Tessellation
        OpCapability MultiView
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %early \"early\" %view %tag
        OpEntryPoint TessellationEvaluation %late \"late\"
        OpExecutionMode %late Quads
        OpDecorate %view BuiltIn ViewIndex
        OpDecorate %tag Location 0
        %void = OpTypeVoid
        %Action = OpTypeFunction %void
        %int = OpTypeInt 32 1
        %In = OpTypePointer Input %int
        %Out = OpTypePointer Output %int
        %view = OpVariable %In Input
        %tag = OpVariable %Out Output
        %early = OpFunction %void None %Action
        %a = OpLabel
        %number = OpLoad %int %view
        OpStore %tag %number
        OpReturn
        OpFunctionEnd
        %late = OpFunction %void None %Action
        %b = OpLabel
        OpReturn
        OpFunctionEnd",
    );
    assert_refused(
        &shader,
        &views(0b11, &[]),
        Cause::ViewIndex,
        &["before the TessellationEvaluation"],
    );
}
