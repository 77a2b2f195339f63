//! Subgroups, quads and reconvergence: what a driver that runs every lane in step cannot show.

use spvopt::compare::{Settings, Verdict, compare};

use super::Template;
use crate::support::Shader;

fn fragment() -> Template {
    Template::new(
        "frag",
        "layout(binding = 0) uniform sampler2D image;
        layout(binding = 1) buffer Counts { uint counts[]; };
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 color;
        void main() { color = vec4(0); $ }",
    )
}

#[test]
fn a_derivative_may_not_move_into_divergent_flow() {
    for operation in ["vec4(dFdx(uv.y))", "texture(image, uv)"] {
        let outside = format!("vec4 v = {operation}; if (uv.x > 0.5) color = v;");
        let inside = format!("if (uv.x > 0.5) color = {operation};");
        assert_eq!(fragment().difference(&outside, &inside).values[1], "undefined");
        // The image is used in any case, so only the place of the derivative is at stake.
        let [inside, outside] = [inside, outside].map(|code| format!("color.x = textureSize(image, 0).x; {code}"));
        fragment().assert_same(&inside, &outside);
    }
}

#[test]
fn an_explicit_level_needs_no_neighbours() {
    fragment().assert_same(
        "vec4 v = textureLod(image, uv, 1.0); if (uv.x > 0.5) color = v;",
        "if (uv.x > 0.5) color = textureLod(image, uv, 1.0);",
    );
}

#[test]
fn a_demoted_invocation_still_helps_its_quad() {
    let (demote, discard) = ("if (uv.x > 0.5) demote;", "if (uv.x > 0.5) discard;");
    let sample = "color = texture(image, uv);";
    fragment().assert_same(&format!("{sample} {discard}"), &format!("{demote} {sample}"));
    fragment().difference(&format!("{sample} {discard}"), &format!("{discard} {sample}"));
}

#[test]
fn helpers_write_nothing() {
    let store = "counts[uint(gl_FragCoord.x) + 1024 * uint(gl_FragCoord.y)] = 7;";
    fragment().assert_same(store, &format!("if (!helperInvocationEXT()) {store}"));
    fragment().difference(&format!("demote; {store}"), &format!("{store} demote;"));
}

#[test]
fn derivatives_are_differences_across_the_quad() {
    fragment().assert_same(
        "color = vec4(dFdxFine(gl_FragCoord.x), dFdyFine(gl_FragCoord.x), fwidth(gl_FragCoord.y), dFdyCoarse(uv.x));",
        "color = vec4(1, 0, 1, subgroupQuadBroadcast(uv.x, 2) - subgroupQuadBroadcast(uv.x, 0));",
    );
}

/// The same edges, with the merge block named by `$`. The ballot is in the block where both arms join.
const JOIN: &str = r#"
    OpCapability Shader
    OpCapability GroupNonUniformBallot
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %in %out
    OpDecorate %in Location 0
    OpDecorate %out Location 0
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %uvec4 = OpTypeVector %uint 4
    %in_ptr = OpTypePointer Input %uint
    %out_ptr = OpTypePointer Output %uvec4
    %in = OpVariable %in_ptr Input
    %out = OpVariable %out_ptr Output
    %true = OpConstantTrue %bool
    %one = OpConstant %uint 1
    %subgroup = OpConstant %uint 3
    %main = OpFunction %void None %fn
    %entry = OpLabel
    %n = OpLoad %uint %in
    %is_one = OpIEqual %bool %n %one
    OpSelectionMerge $ None
    OpBranchConditional %is_one %then %else
    %then = OpLabel
    OpBranch %join
    %else = OpLabel
    OpBranch %join
    %join = OpLabel
    %ballot = OpGroupNonUniformBallot %uvec4 %subgroup %true
    OpStore %out %ballot
    OpBranch %end
    %end = OpLabel
    OpReturn
    OpFunctionEnd"#;

#[test]
fn a_moved_merge_changes_a_ballot() {
    let [early, late] = ["%join", "%end"].map(|merge| Shader::assembly(&JOIN.replace('$', merge)));
    let report = compare(&early.words, &late.words, &Settings::default()).unwrap();
    assert!(matches!(report.verdict, Verdict::Different(_)), "{report}");
}

#[test]
fn a_break_block_runs_before_the_loop_reconverges() {
    Template::compute(32, "").difference(
        "for (uint k = 0;; k++) if (k >= (n & 3)) { u = subgroupAdd(1); break; }",
        "for (uint k = 0;; k++) if (k >= (n & 3)) break; u = subgroupAdd(1);",
    );
}

#[test]
fn lanes_reconverge_after_branches_loops_switches_and_calls() {
    let template = Template::compute(32, "uint early(uint n) { if (n > 1) return 1; return 2; }");
    template.assert_same(
        "if (n > 1) m++; for (uint k = 0; k < (n & 3); k++) { if (k == m) continue; m++; }
        switch (n) { case 0: m++; case 1: m++; break; } early(n); u = subgroupAdd(1);",
        "u = min(gl_SubgroupSize, 32);",
    );
}

#[test]
fn a_swizzle_that_is_right_for_32_lanes_is_wrong_for_64() {
    let template = || Template::compute(128, "#extension GL_AMD_shader_ballot : enable");
    let (shuffle, swizzle) = (
        "u = subgroupShuffle(n, (lane & 31) ^ 5);",
        "u = swizzleInvocationsMaskedAMD(n, uvec3(31, 0, 5));",
    );
    template()
        .with(|settings| settings.subgroup_sizes = vec![32])
        .assert_same(shuffle, swizzle);
    let amd = template().with(|settings| settings.subgroup_sizes = vec![32, 64]);
    assert_eq!(amd.difference(shuffle, swizzle).subgroup_size, Some(64));
    amd.assert_same("u = subgroupShuffle(n, lane ^ 5);", swizzle);
    amd.assert_same(
        "u = subgroupShuffle(n, lane & ~3 | 3 - lane % 4);",
        "u = swizzleInvocationsAMD(n, uvec4(3, 2, 1, 0));",
    );
}

#[test]
fn the_largest_subgroup_is_tried() {
    let difference = Template::compute(128, "").difference("u = lane;", "u = lane & 63;");
    assert_eq!(difference.subgroup_size, Some(128));
}

#[test]
fn a_cluster_may_not_exceed_the_subgroup() {
    let difference = Template::compute(128, "").difference(
        "u = subgroupShuffle(n, lane & ~7 | lane + 1 & 7);",
        "u = subgroupClusteredRotate(n, 1, 8);",
    );
    assert_eq!(
        (difference.output.as_str(), difference.subgroup_size),
        ("behaviour", Some(4))
    );
}

#[test]
fn subgroup_operations_agree_with_their_definitions() {
    let template = Template::compute(128, "");
    let sum = |condition| {
        format!(
            "uint s = 0; for (uint k = 0; k < gl_SubgroupSize; k++) {{ uint v = subgroupShuffle(n, k); if ({condition}) s += v; }} u = s;"
        )
    };
    for (operation, definition) in [
        ("subgroupAdd(n)", sum("true")),
        ("subgroupExclusiveAdd(n)", sum("k < lane")),
        ("subgroupClusteredAdd(n, 4)", sum("k / 4 == lane / 4")),
        (
            "subgroupRotate(n, 3)",
            "u = subgroupShuffle(n, (lane + 3) % gl_SubgroupSize);".into(),
        ),
        (
            "subgroupShuffleUp(n, 2) + subgroupShuffleXor(n, 3)",
            "u = subgroupShuffle(n, lane - 2) + subgroupShuffle(n, lane ^ 3);".into(),
        ),
        (
            "subgroupQuadSwapVertical(n) + subgroupBroadcastFirst(m)",
            "u = subgroupShuffle(n, lane ^ 2) + subgroupShuffle(m, 0);".into(),
        ),
        (
            "subgroupBallotInclusiveBitCount(subgroupBallot(n > 1))",
            "u = subgroupInclusiveAdd(uint(n > 1));".into(),
        ),
        (
            "uint(subgroupInverseBallot(uvec4(0xaaaaaaaau)))",
            "u = lane & 1;".into(),
        ),
        (
            "subgroupBallotFindMSB(gl_SubgroupLeMask) + uint(subgroupElect())",
            "u = max(lane, 1);".into(),
        ),
        (
            "uint(subgroupAllEqual(n)) + 2 * uint(subgroupAny(n > 2))",
            "u = uint(subgroupMin(n) == subgroupMax(n)) + 2 * uint(subgroupMax(n) > 2);".into(),
        ),
    ] {
        template.assert_same(&format!("u = {operation};"), &definition);
    }
}

#[test]
fn cooperative_matrices_are_loaded_multiplied_and_stored() {
    let template = Template::new(
        "comp",
        "#extension GL_KHR_cooperative_matrix : enable
        #extension GL_KHR_memory_scope_semantics : enable
        #extension GL_KHR_shader_subgroup_basic : enable
        layout(local_size_x = 32) in;
        layout(binding = 0) restrict buffer Inputs { uint a[]; };
        layout(binding = 1) restrict buffer Outputs { uint b[]; };
        #define Matrix(use) coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUse##use>
        uint at(uint row, uint column) { return a[row * 8 + column] & 255; }
        void main() { if (gl_SubgroupID != 0) return; $ }",
    );
    let template = template.with(|settings| settings.subgroup_sizes = vec![32, 16, 8]);
    let product = "Matrix(A) left; Matrix(B) right;
        coopMatLoad(left, a, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
        coopMatLoad(right, a, 0, 8, gl_CooperativeMatrixLayoutColumnMajor);
        for (int k = 0; k < left.length(); k++) { left[k] &= 255; right[k] &= 255; }
        coopMatStore(coopMatMulAdd(left, right, Matrix(Accumulator)(1)), b, 0, 8, gl_CooperativeMatrixLayoutRowMajor);";
    let definition = "for (uint e = gl_SubgroupInvocationID; e < 64; e += gl_SubgroupSize) {
            b[e] = 1;
            for (uint k = 0; k < 8; k++) b[e] += at(e / 8, k) * at(e % 8, k);
        }";
    template.assert_same(product, definition);
    // Only this way round is an undefined component a difference.
    template.assert_same(definition, product);
}

#[test]
fn a_divergent_descriptor_must_stay_marked() {
    let template = Template::compute(
        8,
        "#extension GL_EXT_nonuniform_qualifier : enable
        layout(binding = 3) uniform sampler2D images[];
        layout(binding = 4) readonly buffer Table { float value; } tables[];",
    );
    for access in [
        "f = textureLod(images[$(i)], vec2(x, y), 0).x;",
        "f = tables[$(i)].value;",
    ] {
        let [marked, unmarked] = ["nonuniformEXT", ""].map(|mark| access.replace('$', mark));
        assert!(template.difference(&marked, &unmarked).values[1].contains("NonUniform"));
        template.assert_same(&unmarked, &marked);
    }
}
