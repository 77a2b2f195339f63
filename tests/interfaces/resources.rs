//! The flags that rewrite descriptors, blocks and vertex inputs.

use std::collections::BTreeMap;

use regex::Regex;
use spvopt::compare::{Reason, Verdict};
use spvopt::{Error, Options, Prepared, Specialization};

use crate::support::{Shader, tools};

const SPLIT: &str = "--descriptor-scalar-replacement";
const CONSTANT_INDICES: &str = "--replace-desc-array-access-using-var-index";
const SEPARATE: &str = "--split-combined-image-sampler";
const RESOLVE: &str = "--resolve-binding-conflicts";

fn fragment_for(env: &'static str, source: &str) -> Shader {
    let head = "#version 450
        #extension GL_EXT_nonuniform_qualifier : require
        #extension GL_EXT_samplerless_texture_functions : require
        layout(location = 0) in vec2 uv;
        layout(location = 1) flat in ivec2 pick;
        layout(location = 0) out vec4 color;\n";
    Shader::glsl_with("frag", env, &[], &format!("{head}{source}"))
}

fn fragment(source: &str) -> Shader {
    fragment_for("vulkan1.0", source)
}

/// The options for some flags, with verification: as they are, for size, and with every optimization skipped.
fn variants(flags: &[&str]) -> [Options; 3] {
    let mut options = Options::default();
    options.apply_flags(flags).unwrap();
    options.verify = true;
    let (mut small, mut plain) = (options.clone(), options.clone());
    small.optimize_size = true;
    let optional = spvopt::passes().filter(|pass| pass.is_optional);
    plain.passes.skip = optional.map(|pass| pass.name.into()).collect();
    [options, small, plain]
}

#[track_caller]
fn rewrite_with(shader: &Shader, options: &Options) -> Shader {
    let optimized = spvopt::optimize(&shader.words, options).unwrap();
    assert_eq!(optimized.unverified(), None);
    Shader::new(optimized.words, "vulkan1.2")
}

#[track_caller]
fn rewrite(shader: &Shader, flags: &[&str]) -> Shader {
    rewrite_with(shader, &variants(flags)[0])
}

/// Asserts the bindings of the output in every variant, and gives the output of the first.
#[track_caller]
fn assert_bindings(shader: &Shader, flags: &[&str], expected: &str) -> Shader {
    let outputs = variants(flags).map(|options| rewrite_with(shader, &options));
    for output in &outputs {
        assert_eq!(bindings(output), expected);
    }
    outputs[0].clone()
}

/// Each bound variable as `name@set:binding`, in the order of their names.
fn bindings(shader: &Shader) -> String {
    let text = shader.disassemble();
    let find = |pattern: &str| -> BTreeMap<String, String> {
        let regex = Regex::new(pattern).unwrap();
        regex
            .captures_iter(&text)
            .map(|found| (found[1].into(), found[2].into()))
            .collect()
    };
    let names = find(r#"OpName (%\w+) "(.*)""#);
    let sets = find(r"OpDecorate (%\w+) DescriptorSet (\d+)");
    let bindings = find(r"OpDecorate (%\w+) Binding (\d+)");
    let describe = |(id, binding): (&String, &String)| format!("{}@{}:{binding}", names[id], sets[id]);
    let mut all: Vec<String> = bindings.iter().map(describe).collect();
    all.sort();
    all.join(" ")
}

#[track_caller]
fn assert_refused(shader: &Shader, flags: &[&str], expected: &str) {
    for options in variants(flags) {
        match spvopt::optimize(&shader.words, &options) {
            Err(Error::Refused(why)) => assert!(why.contains(expected), "{why}"),
            other => panic!("{:?}", other.map(|_| "not refused")),
        }
    }
}

#[test]
fn an_array_is_split_into_the_elements_that_are_accessed_or_listed() {
    let source = "layout(binding = 2) uniform sampler2D t[3];
        layout(set = 1, binding = 0) buffer Data { vec4 v; } data[2];
        vec4 first(sampler2D all[3]) { return texture(all[0], uv); }
        void main() { color = first(t) + texture(t[2], uv) * data[1].v; }";
    assert_bindings(&fragment(source), &[SPLIT], "data[1]@1:1 t[0]@0:2 t[2]@0:4");
    let all = "data[0]@1:0 data[1]@1:1 t[0]@0:2 t[1]@0:3 t[2]@0:4";
    assert_bindings(&fragment_for("vulkan1.2", source), &[SPLIT], all);
}

#[test]
fn a_late_element_of_a_long_array_verifies_once_it_is_split() {
    let shader = fragment(
        "layout(binding = 0) uniform sampler2D t[10000];
        layout(set = 1, binding = 0) uniform Tint { vec4 tint; } u[10000];
        void main() { color = texture(t[9999], uv) * u[2048].tint; }",
    );
    assert_bindings(&shader, &[SPLIT], "t[9999]@0:9999 u[2048]@1:2048");
}

#[test]
fn a_split_that_cannot_be_made_names_the_variable_and_the_cause() {
    let indexed =
        fragment("layout(binding = 2) uniform sampler2D t[3]; void main() { color = texture(t[pick.x], uv); }");
    assert_refused(
        &indexed,
        &[SPLIT],
        "split t (set 0, binding 2): an index into it is not a constant",
    );
    let sized = fragment(
        "layout(constant_id = 0) const int N = 2; layout(binding = 0) uniform sampler2D t[N];
        void main() { color = textureLod(t[pick.x], uv, 0) + texture(t[1], uv); }",
    );
    assert_refused(&sized, &[CONSTANT_INDICES], "t (set 0, binding 0): the length");
    assert_bindings(&sized, &[CONSTANT_INDICES, SPLIT, "--spec=N=2"], "t[0]@0:0 t[1]@0:1");
}

/// What DXC writes for a global struct of resources, and for an array of arrays. Neither is valid for Vulkan.
fn raw_hlsl(declarations: &str, code: &str) -> Shader {
    let text = format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %color %pick
        OpExecutionMode %main OriginUpperLeft
        OpName %g "g"
        OpMemberName %Material 0 "maps"
        OpMemberName %Material 1 "filter"
        OpDecorate %color Location 0
        OpDecorate %pick Location 0
        OpDecorate %pick Flat
        OpDecorate %g DescriptorSet 0
        OpDecorate %g Binding 10
        OpMemberDecorate %Material 0 RelaxedPrecision
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %float = OpTypeFloat 32
        %uint = OpTypeInt 32 0
        %vec2 = OpTypeVector %float 2
        %vec4 = OpTypeVector %float 4
        %u0 = OpConstant %uint 0
        %u1 = OpConstant %uint 1
        %u2 = OpConstant %uint 2
        %u3 = OpConstant %uint 3
        %uv = OpConstantNull %vec2
        %image = OpTypeImage %float 2D 0 0 0 1 Unknown
        %sampler = OpTypeSampler
        %combined = OpTypeSampledImage %image
        %images = OpTypeArray %image %u2
        %Material = OpTypeStruct %images %sampler
        {declarations}
        %to_g = OpTypePointer UniformConstant %G
        %to_output = OpTypePointer Output %vec4
        %to_input = OpTypePointer Input %uint
        %g = OpVariable %to_g UniformConstant
        %color = OpVariable %to_output Output
        %pick = OpVariable %to_input Input
        %main = OpFunction %void None %signature
        %entry = OpLabel
        {code}
        OpStore %color %texel
        OpReturn
        OpFunctionEnd"#
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.spvasm"), text).unwrap();
    tools::run("spirv-as", folder.path(), &["--target-env", "spv1.0", "in.spvasm"]).unwrap();
    let bytes = std::fs::read(folder.path().join("out.spv")).unwrap();
    Shader::new(spvopt::words_from_bytes(&bytes).unwrap(), "spv1.0")
}

#[test]
fn structs_are_split_through_loads_and_extracts() {
    let shader = raw_hlsl(
        "%G = OpTypeArray %Material %u2
        %to_material = OpTypePointer UniformConstant %Material",
        "%second = OpAccessChain %to_material %g %u1
        %material = OpLoad %Material %second
        %maps = OpCompositeExtract %images %material 0
        %map = OpCompositeExtract %image %maps 1
        %filter = OpCompositeExtract %sampler %material 1
        %pair = OpSampledImage %combined %map %filter
        %texel = OpImageSampleImplicitLod %vec4 %pair %uv",
    );
    assert_bindings(&shader, &[SPLIT], "g[1].filter@0:15 g[1].maps[1]@0:14")
        .assert_counts(&[("OpDecorate %g_1__maps_1_ RelaxedPrecision", 1)]);
    let only_structs = ["--descriptor-composite-scalar-replacement"];
    assert_bindings(&shader, &only_structs, "g[1].filter@0:15 g[1].maps@0:13");
    assert_bindings(&shader, &["--legalize-hlsl"], "g[1].filter@0:15 g[1].maps@0:13");
}

#[test]
fn legalizing_splits_an_array_of_structs_that_is_indexed_at_run_time() {
    let shader = raw_hlsl(
        "%G = OpTypeArray %Material %u2
        %ivec2 = OpTypeVector %uint 2
        %origin = OpConstantNull %ivec2
        %to_image = OpTypePointer UniformConstant %image",
        "%any = OpLoad %uint %pick
        %index = OpUMod %uint %any %u2
        %cell = OpAccessChain %to_image %g %index %u0 %index
        %map = OpLoad %image %cell
        %texel = OpImageFetch %vec4 %map %origin",
    );
    assert_bindings(&shader, &["--legalize-hlsl"], "g[0].maps@0:10 g[1].maps@0:13");
}

#[test]
fn an_array_of_arrays_is_flattened_in_row_major_order() {
    let access = |row: &str| {
        raw_hlsl(
            "%G = OpTypeArray %images %u3
            %ivec2 = OpTypeVector %uint 2
            %origin = OpConstantNull %ivec2
            %to_images = OpTypePointer UniformConstant %images
            %to_image = OpTypePointer UniformConstant %image",
            &format!(
                "%any = OpLoad %uint %pick
                %index = OpUMod %uint %any %u3
                %row = OpAccessChain %to_images %g {row}
                %cell = OpAccessChain %to_image %row %u1
                %map = OpLoad %image %cell
                %texel = OpImageFetch %vec4 %map %origin"
            ),
        )
    };
    let flatten = "--legalize-multidim-array";
    assert_bindings(&access("%index"), &[flatten], "g@0:10")
        .assert_counts(&[("OpTypeArray", 1), ("OpTypeArray.*_6$", 1)]);
    assert_bindings(&access("%index"), &["--legalize-hlsl"], "g@0:10");
    assert_bindings(&access("%u2"), &[flatten, SPLIT], "g[5]@0:15");
    assert_bindings(
        &access("%u2"),
        &["--descriptor-array-scalar-replacement"],
        "g[2][1]@0:15",
    );
}

#[test]
fn a_variable_index_becomes_a_switch_around_each_access() {
    let shader = fragment(
        "layout(binding = 0) uniform texture2D t[3];
        layout(binding = 3) uniform sampler s[2];
        layout(binding = 5) uniform Limits { int most; } limits[2];
        layout(binding = 7, r32ui) uniform uimage2D counts[2];
        void main() {
            color = vec4(0);
            for (int i = 0; i < (limits[pick.y & 1].most & 3); i++) {
                color += textureLod(sampler2D(t[i], s[pick.x & 1]), uv, 0);
            }
            imageAtomicAdd(counts[nonuniformEXT(pick.x & 1)], pick, 1);
        }",
    );
    let expected =
        "counts[0]@0:7 counts[1]@0:8 limits[0]@0:5 limits[1]@0:6 s[0]@0:3 s[1]@0:4 t[0]@0:0 t[1]@0:1 t[2]@0:2";
    assert_bindings(&shader, &[SPLIT, CONSTANT_INDICES], expected);
    rewrite(&shader, &[CONSTANT_INDICES]).assert_counts(&[
        ("OpImageSample", 6),
        ("OpAtomicIAdd", 2),
        (r"AccessChain \S+ %(t|s|limits|counts) %\d", 0),
    ]);
}

#[test]
fn one_index_into_two_arrays_takes_one_switch_after_the_gradients() {
    let shader = fragment(
        "layout(binding = 0) uniform texture2D t[4]; layout(binding = 1) uniform sampler s[4];
        void main() { int i = pick.x & 3; color = texture(sampler2D(t[nonuniformEXT(i)], s[nonuniformEXT(i)]), uv); }",
    );
    let optimized = spvopt::optimize(&shader.words, &variants(&[CONSTANT_INDICES])[0]).unwrap();
    assert_eq!(optimized.unverified(), Some(&Reason::DivergentSamples));
    Shader::new(optimized.words, "vulkan1.2")
        .assert_counts(&[("OpSwitch", 1), ("OpImageSampleExplicitLod.* Grad", 4)])
        .assert_order(&["OpDPdx", "OpDPdy", "OpSwitch"]);
}

#[test]
fn a_sample_under_a_uniform_index_keeps_its_implicit_level() {
    let shader = fragment(
        "layout(binding = 0) uniform sampler2D t[2]; layout(push_constant) uniform Push { int at; };
        void main() { color = texture(t[at & 1], uv); }",
    );
    rewrite(&shader, &[CONSTANT_INDICES]).assert_counts(&[("OpImageSampleImplicitLod", 2)]);
}

#[test]
fn an_image_is_combined_with_the_sampler_at_its_binding() {
    let shader = fragment(
        "layout(binding = 1) uniform texture2D t; layout(binding = 1) uniform sampler s;
        layout(binding = 2) uniform texture2D ts[2]; layout(binding = 2) uniform sampler ss[2];
        layout(binding = 3) uniform sampler other;
        vec4 look(texture2D image, sampler how) { return texture(sampler2D(image, how), uv); }
        void main() {
            color = look(t, s) + look(t, other) + texelFetch(t, pick, 0) + texture(sampler2D(ts[1], ss[1]), uv);
        }",
    );
    assert_bindings(
        &shader,
        &["--convert-to-sampled-image", "0:1 0:2 7:7"],
        "other@0:3 s@0:1 ss@0:2 t@0:1 ts@0:2",
    )
    .assert_counts(&[("= OpSampledImage", 1), ("OpImageSample", 3)]);
    assert_refused(
        &shader,
        &["--convert-to-sampled-image=0:3"],
        "other (set 0, binding 3): no image shares",
    );
}

#[test]
fn a_sampler_that_serves_another_image_is_not_combined() {
    let shader = fragment(
        "layout(binding = 1) uniform texture2D t; layout(binding = 1) uniform sampler s;
        layout(binding = 2) uniform texture2D u; layout(binding = 3, rgba8) uniform image2D store;
        void main() { color = texture(sampler2D(t, s), uv) + texture(sampler2D(u, s), uv); }",
    );
    assert_refused(
        &shader,
        &["--convert-to-sampled-image=0:1"],
        "s (set 0, binding 1): it also samples",
    );
    let unchanged = rewrite(&shader, &["--convert-to-sampled-image=0:3"]);
    assert_eq!(unchanged.words, rewrite(&shader, &[]).words);
}

#[test]
fn combined_samplers_are_separated_and_renumbered() {
    let shader = fragment(
        "layout(binding = 0) uniform sampler2D t;
        layout(binding = 1) uniform sampler2D many[];
        layout(binding = 2) uniform sampler2D fetched;
        layout(binding = 9) uniform Tint { vec4 tint; } far;
        vec4 look(sampler2D from) { return texture(from, uv) * texture(from, uv.yx) * texture(from, -uv) * far.tint; }
        void main() {
            color = look(t) + look(many[1]) + texture(many[nonuniformEXT(pick.x & 7)], uv) + texelFetch(fetched, pick, 0);
        }",
    );
    let same =
        "far@0:9 fetched_image@0:2 fetched_sampler@0:2 many_image@0:1 many_sampler@0:1 t_image@0:0 t_sampler@0:0";
    assert_bindings(&shader, &[SEPARATE], same).assert_counts(&[("OpTypePointer UniformConstant.*", 4)]);
    let apart =
        "far@2:9 fetched_image@2:4 fetched_sampler@2:5 many_image@2:2 many_sampler@2:3 t_image@2:0 t_sampler@2:1";
    let flags = [
        RESOLVE,
        SEPARATE,
        "--switch-descriptorset=0:1",
        "--switch-descriptorset",
        "1:2",
    ];
    assert_bindings(&shader, &flags, apart);
    // A function that stays takes the two as parameters.
    rewrite_with(&shader, &variants(&[SEPARATE])[2]).assert_counts(&[("OpFunctionParameter", 2)]);
}

#[test]
fn the_bindings_that_a_split_runs_into_are_moved_on() {
    let shader = fragment(
        "layout(binding = 0) uniform sampler2D t[2]; layout(binding = 1) uniform sampler2D next;
        layout(binding = 1) uniform sampler2D unused;
        void main() { color = texture(t[0], uv) - texture(t[1], uv) * texture(next, uv); }",
    );
    let overlapping = spvopt::optimize(&shader.words, &variants(&[SPLIT])[0]).unwrap();
    let reason = overlapping.unverified().unwrap().to_string();
    assert!(reason.contains("share set 0, binding 1"), "{reason}");
    let mut options = variants(&[SPLIT, RESOLVE])[0].clone();
    options.remove_unused_bindings = true;
    assert_eq!(bindings(&rewrite_with(&shader, &options)), "next@0:1 t[0]@0:0 t[1]@0:2");
}

#[test]
fn variants_agree_on_their_bindings_whatever_is_optimized_away() {
    let shader = fragment(
        "layout(constant_id = 0) const bool FOG = true;
        layout(binding = 0) uniform sampler2D fog; layout(binding = 1) uniform sampler2D t;
        void main() { color = texture(t, uv); if (FOG) { color *= texture(fog, uv); } }",
    );
    let expected = "fog_image@0:0 fog_sampler@0:1 t_image@0:2 t_sampler@0:3";
    assert_bindings(&shader, &[SEPARATE, RESOLVE, "--spec=FOG=false"], expected);
    let prepared = Prepared::new(&shader.words, &variants(&[SEPARATE, RESOLVE])[0]).unwrap();
    let variant = prepared
        .specialize(&Specialization::default().fix("FOG", false))
        .unwrap();
    assert_eq!(bindings(&Shader::new(variant.words, "vulkan1.0")), expected);
}

#[test]
fn a_linked_pipeline_is_verified_through_its_new_bindings() {
    let vertex = Shader::glsl(
        "vert",
        "#version 450
        layout(binding = 4) uniform Place { vec4 at; } places[2];
        layout(location = 0) out vec2 uv;
        layout(location = 1) flat out ivec2 pick;
        void main() { gl_Position = places[1].at; uv = places[0].at.xy; pick = ivec2(gl_VertexIndex); }",
    );
    let pixel = fragment_for(
        "vulkan1.2",
        "layout(binding = 0) uniform sampler2D t; void main() { color = texture(t, uv); }",
    );
    let options = &variants(&[SPLIT, SEPARATE, RESOLVE])[0];
    let linked = spvopt::link(&[&vertex.words, &pixel.words], options).unwrap();
    assert_eq!(linked.verification.unwrap().verdict, Verdict::Same);
    let output = Shader::new(linked.modules[1].words.clone(), "vulkan1.2");
    assert_eq!(bindings(&output), "t_image@0:0 t_sampler@0:1");
}

#[test]
fn members_that_are_not_read_go_and_the_others_keep_their_offsets() {
    let shader = fragment(
        "struct Light { vec4 unread; vec4 tint; mat2 turn; };
        struct Item { float ignored; float weight; };
        layout(binding = 0) uniform Scene { float before; Light lights[2]; vec4 after; } scene;
        layout(binding = 1) buffer Items { float count; Item items[]; };
        layout(push_constant) uniform Push { float skipped; float scale; };
        struct Local { float dropped; float kept; };
        void main() {
            Local locals[2] = Local[2](Local(uv.x, uv.y), Local(1, 2));
            locals[pick.y & 1].kept += scale;
            color = scene.lights[pick.x & 1].tint * items[1].weight * locals[pick.x & 1].kept;
            color.xy *= scene.lights[0].turn;
        }",
    );
    for options in variants(&["--eliminate-dead-members"]) {
        rewrite_with(&shader, &options).assert_counts(&[
            (r#"OpMemberName.*"(unread|before|after|skipped|dropped)""#, 0),
            (r#"OpMemberName.*"(count|ignored)""#, 2),
            (r#"OpMemberName %Light 1 "turn""#, 1),
            ("OpMemberDecorate %Light 0 Offset 16", 1),
            ("OpMemberDecorate %Light 1 MatrixStride 16", 1),
            ("OpMemberDecorate %Push 0 Offset 4", 1),
        ]);
    }
}

#[test]
fn a_load_is_narrowed_if_less_than_the_given_share_is_used() {
    let shader = fragment(
        "struct Four { vec4 a, b, c, d; }; layout(location = 2) in Four four;
        void main() { Four all = four; color = all.a * all.b + all.d; }",
    );
    for (flag, whole_loads) in [
        ("--reduce-load-size", 0),
        ("--reduce-load-size=0.75", 1),
        ("--reduce-load-size=1", 0),
    ] {
        rewrite(&shader, &[flag]).assert_counts(&[("OpLoad %Four", whole_loads)]);
    }
}

#[test]
fn a_vertex_input_ends_at_the_last_element_that_is_read() {
    let source = "#version 450
        layout(location = 0) in vec4 shorter[4];
        layout(location = 4) in vec4 indexed[3];
        layout(location = 0) out vec4 result;
        layout(push_constant) uniform Push { int at; };
        void main() { result = shorter[1] + indexed[at & 1]; }";
    let flags = ["--eliminate-dead-input-components"];
    let lengths = |length| format!("OpVariable %_ptr_Input__arr_v4float_uint_{length} ");
    for options in variants(&flags) {
        rewrite_with(&Shader::glsl("vert", source), &options).assert_counts(&[(&lengths(2), 1), (&lengths(3), 1)]);
    }
    rewrite(&Shader::glsl("frag", source), &flags).assert_counts(&[(&lengths(4), 1)]);
}

#[test]
fn malformed_arguments_are_refused() {
    for flag in [
        "--reduce-load-size=-1",
        "--switch-descriptorset=1",
        "--switch-descriptorset=1:-2",
        "--convert-to-sampled-image=",
        "--convert-to-sampled-image=0:1 2",
    ] {
        assert!(
            matches!(Options::default().apply_flags([flag]), Err(Error::Options(_))),
            "{flag}"
        );
    }
}
