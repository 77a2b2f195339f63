//! Modules that break one rule each. All are refused when they are loaded, with the instruction and its offset.

use std::fs;

use spvopt::{Error, Options};

use crate::support::tools;

const VALID: &str = r#"
    OpCapability Shader
    OpCapability BFloat16TypeKHR
    OpExtension "SPV_KHR_bfloat16"
    OpExtension "SPV_KHR_non_semantic_info"
    %notes = OpExtInstImport "NonSemantic.Notes"
    %glsl = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %shared
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %flag SpecId 0
    %void = OpTypeVoid
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    %brain = OpTypeFloat 16 BFloat16KHR
    %one = OpConstant %uint 1
    %half = OpConstant %float 0.5
    %flag = OpSpecConstantTrue %bool
    %list = OpTypeArray %uint %one
    %floats = OpTypeArray %float %one
    %pair = OpTypeStruct %uint %list
    %empty = OpConstantNull %pair
    %pointer = OpTypePointer Workgroup %uint
    %shared = OpVariable %pointer Workgroup
    %procedure = OpTypeFunction %void
    %getter = OpTypeFunction %uint %uint
    %note = OpExtInst %void %notes 1

    %main = OpFunction %void None %procedure
    %entry = OpLabel
    %first = OpFunctionCall %uint %helper %one
    %nothing = OpFunctionCall %void %idle
    OpBranch %header
    %header = OpLabel
    %count = OpPhi %uint %first %entry %next %latch
    OpLoopMerge %done %latch None
    OpBranch %body
    %body = OpLabel
    OpSelectionMerge %joined None
    OpBranchConditional %flag %arm %joined
    %arm = OpLabel
    %inner = OpCompositeExtract %uint %empty 1 0
    OpBranch %joined
    %joined = OpLabel
    OpStore %shared %count
    OpBranch %latch
    %latch = OpLabel
    %next = OpIAdd %uint %count %one
    %repeats = OpULessThan %bool %next %one
    OpBranchConditional %repeats %header %done
    %done = OpLabel
    OpReturn
    OpFunctionEnd

    %helper = OpFunction %uint None %getter
    %param = OpFunctionParameter %uint
    %start = OpLabel
    %square = OpIMul %uint %param %param
    OpReturnValue %square
    OpFunctionEnd

    %idle = OpFunction %void None %procedure
    %only = OpLabel
    OpReturn
    OpFunctionEnd"#;

fn assemble(source: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.spvasm"), source).unwrap();
    tools::run(
        "spirv-as",
        folder.path(),
        &["--target-env", "vulkan1.2", "in.spvasm", "-o", "out.spv"],
    )
    .unwrap();
    spvopt::words_from_bytes(&fs::read(folder.path().join("out.spv")).unwrap()).unwrap()
}

/// Each case is a piece of the valid module, what replaces it, and the instruction and cause that are reported.
#[track_caller]
fn assert_refused(cases: &[[&str; 4]]) {
    for &[old, new, blamed, reason] in cases {
        assert!(VALID.contains(old), "{old}");
        let words = assemble(&VALID.replacen(old, new, 1));
        let outcome = spvopt::optimize(&words, &Options::default());
        let Err(Error::Invalid {
            instruction,
            offset,
            cause,
        }) = outcome
        else {
            panic!("{new} gave {outcome:?}")
        };
        let at_offset = spirv::Op::from_u32(words[offset / 4] & 0xffff).map(|op| format!("Op{op:?}"));
        assert_eq!(
            (instruction.as_str(), at_offset.as_deref()),
            (blamed, Some(blamed)),
            "{new}: {cause}"
        );
        assert!(cause.contains(reason), "{new}: {cause}");
    }
}

#[test]
fn the_module_that_is_broken_here_starts_out_valid() {
    crate::support::Shader::assembly(VALID)
        .inconclusive_because("writes no defined value")
        .optimize()
        .assert_counts(&[("OpFunctionCall", 0)]);
}

#[test]
fn the_second_result_of_modf_needs_a_pointer() {
    let words = assemble(&VALID.replacen(
        "OpStore %shared %count",
        "%part = OpExtInst %float %glsl Modf %half %half",
        1,
    ));
    let outcome = spvopt::optimize(&words, &Options::default());
    assert!(matches!(outcome, Err(Error::Invalid { instruction, .. }) if instruction == "Modf"));
}

/// The listing, once optimized, of a shader whose `body` makes a `%result` of the value `%loaded` from its input.
fn listing_after(flags: &[&str], preamble: &str, declarations: &str, [input, output]: [&str; 2], body: &str) -> String {
    let words = assemble(&format!(
        r#"OpCapability Shader
        {preamble}
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main" %in %out
        %void = OpTypeVoid
        %procedure = OpTypeFunction %void
        {declarations}
        %input = OpTypePointer Input {input}
        %output = OpTypePointer Output {output}
        %in = OpVariable %input Input
        %out = OpVariable %output Output
        %main = OpFunction %void None %procedure
        %entry = OpLabel
        %loaded = OpLoad {input} %in
        {body}
        OpStore %out %result
        OpReturn
        OpFunctionEnd"#
    ));
    let mut options = Options::default();
    options.apply_flags(flags.iter().copied()).unwrap();
    spvopt::print_ir(&spvopt::optimize(&words, &options).unwrap().words).unwrap()
}

#[test]
fn a_mistyped_matrix_product_is_not_regrouped() {
    let listing = listing_after(
        &["--fast-math"],
        "",
        "%float = OpTypeFloat 32
        %vec2 = OpTypeVector %float 2
        %vec3 = OpTypeVector %float 3
        %mat2 = OpTypeMatrix %vec2 2",
        ["%mat2", "%vec3"],
        "%column = OpCompositeExtract %vec2 %loaded 0
        %square = OpMatrixTimesMatrix %mat2 %loaded %loaded
        %result = OpMatrixTimesVector %vec3 %square %column",
    );
    assert!(listing.contains("MatrixTimesMatrix"), "{listing}");
}

#[test]
fn a_mistyped_unpacking_is_not_taken_from_its_sibling() {
    let listing = listing_after(
        &[],
        r#"%glsl = OpExtInstImport "GLSL.std.450""#,
        "%uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %sixteen = OpConstant %uint 16",
        ["%uint", "%float"],
        "%shifted = OpShiftRightLogical %uint %loaded %sixteen
        %low = OpExtInst %float %glsl UnpackHalf2x16 %loaded
        %high = OpExtInst %float %glsl UnpackHalf2x16 %shifted
        %result = OpFAdd %float %low %high",
    );
    assert_eq!(listing.matches("UnpackHalf2x16").count(), 2, "{listing}");
}

#[test]
fn a_product_of_encoded_floats_is_not_regrouped() {
    let listing = listing_after(
        &["--fast-math"],
        r#"OpCapability BFloat16TypeKHR
        OpExtension "SPV_KHR_bfloat16""#,
        "%brain = OpTypeFloat 16 BFloat16KHR
        %vec2 = OpTypeVector %brain 2
        %mat2 = OpTypeMatrix %vec2 2",
        ["%mat2", "%vec2"],
        "%column = OpCompositeExtract %vec2 %loaded 0
        %square = OpMatrixTimesMatrix %mat2 %loaded %loaded
        %result = OpVectorTimesMatrix %vec2 %column %square",
    );
    assert!(listing.contains("MatrixTimesMatrix"), "{listing}");
}

#[test]
fn a_stray_decoration_does_not_make_a_second_scalar_type() {
    let words = assemble(&VALID.replacen("OpDecorate", "OpDecorate %bool RelaxedPrecision\nOpDecorate", 1));
    let optimized = spvopt::optimize(&words, &Options::default()).unwrap();
    crate::support::Shader::new(optimized.words, "vulkan1.2").assert_counts(&[("OpTypeBool", 1), ("Relaxed", 0)]);
}

#[test]
fn undefined_and_duplicate_ids() {
    assert_refused(&[
        ["%count %one", "%count %missing", "OpIAdd", "never defined"],
        ["OpBranch %body", "OpBranch %missing", "OpBranch", "never defined"],
        ["OpIMul %uint", "OpIMul %missing", "OpIMul", "not a type"],
        ["\"main\" %shared", "\"main\" %missing", "OpEntryPoint", "never defined"],
        // The assembler refuses to define a name twice, so these spell `OpUndef` as a raw word.
        [
            "OpStore %shared %count",
            "!0x30001 %uint %first",
            "OpUndef",
            "defined twice",
        ],
        [
            "OpStore %shared %count",
            "!0x30001 %uint !999",
            "OpUndef",
            "outside the module's bound",
        ],
    ]);
}

#[test]
fn operands_of_the_wrong_type() {
    assert_refused(&[
        ["%count %one", "%count %half", "OpIAdd", "types"],
        [
            "OpIMul %uint %param %param",
            "OpFAdd %brain %shared %half",
            "OpFAdd",
            "types",
        ],
        [
            "OpIMul %uint %param %param",
            "OpGroupNonUniformShuffle %uint %one %half %one",
            "OpGroupNonUniformShuffle",
            "types",
        ],
        ["%count %one", "%count %uint", "OpIAdd", "not a value"],
        ["%count %one", "%count %body", "OpIAdd", "not a value"],
        ["OpStore %shared %count", "OpStore %one %count", "OpStore", "types"],
        [
            "OpBranchConditional %flag %arm",
            "OpBranchConditional %one %arm",
            "OpBranchConditional",
            "types",
        ],
        ["%first %entry", "%half %entry", "OpPhi", "types"],
        ["%empty 1 0", "%empty 1 1", "OpCompositeExtract", "index"],
        ["%helper %one", "%helper", "OpFunctionCall", "types"],
        ["%helper %one", "%helper %uint", "OpFunctionCall", "types"],
        ["%helper %one", "%helper %helper", "OpFunctionCall", "types"],
        ["OpReturnValue %square", "OpReturn", "OpReturn", "types"],
        [
            "OpCompositeExtract %uint %empty 1 0",
            "OpBitcast %uint %nothing",
            "OpBitcast",
            "not a value",
        ],
        [
            "OpCompositeExtract %uint %empty 1 0",
            "OpBitcast %uint %note",
            "OpBitcast",
            "not a value",
        ],
        [
            "OpCompositeExtract %uint %empty 1 0",
            "OpCopyLogical %floats %empty",
            "OpCopyLogical",
            "types",
        ],
        [
            "OpStore %shared %count",
            "%tag = OpExtInst %uint %notes 2\nOpStore %shared %tag",
            "OpStore",
            "not a value",
        ],
        [
            "OpIMul %uint %param %param",
            "OpCooperativeMatrixLengthKHR %uint %idle",
            "OpCooperativeMatrixLengthKHR",
            "not a value",
        ],
        [
            "OpIMul %uint %param %param",
            "OpSampledImage %uint %param %param",
            "OpSampledImage",
            "types",
        ],
        [
            "OpDecorate %flag SpecId 0",
            "OpDecorateId %shared Location 1",
            "OpDecorateId",
            "takes no ids",
        ],
        [
            "OpConstantNull %pair",
            "OpConstantComposite %pair %one %one",
            "OpConstantComposite",
            "members",
        ],
        [
            "OpTypeArray %uint %one",
            "OpTypeArray %uint %half",
            "OpTypeArray",
            "do not make a type",
        ],
    ]);
}

#[test]
fn broken_dominance() {
    assert_refused(&[
        [
            "OpStore %shared %count",
            "OpStore %shared %inner",
            "OpStore",
            "dominate",
        ],
        ["%count %one", "%next %one", "OpIAdd", "dominate"],
        ["%next %latch", "%inner %latch", "OpPhi", "dominate"],
        ["%param %param", "%param %first", "OpIMul", "dominate"],
        ["%count %one", "%count %param", "OpIAdd", "dominate"],
        ["%next %latch", "%next %body", "OpPhi", "each predecessor"],
    ]);
}

#[test]
fn broken_structure() {
    assert_refused(&[
        [
            "OpLoopMerge %done %latch None",
            "",
            "OpBranchConditional",
            "branches back",
        ],
        [
            "OpSelectionMerge %joined",
            "OpSelectionMerge %done",
            "OpBranch",
            "another construct",
        ],
        ["OpBranch %joined", "OpBranch %body", "OpBranch", "branches back"],
        [
            "%arm = OpLabel",
            "%arm = OpLabel\nOpSelectionMerge %more None\nOpBranchConditional %flag %joined %more\n%more = OpLabel",
            "OpBranchConditional",
            "not structured",
        ],
        [
            "OpReturnValue %square",
            "OpBranch %done",
            "OpBranch",
            "another function",
        ],
        ["OpReturnValue %square", "OpBranch %start", "OpBranch", "first block"],
        ["OpBranch %joined", "", "OpLabel", "inside a block"],
        ["%start = OpLabel", "", "OpIMul", "outside any block"],
    ]);
}

#[test]
fn recursion() {
    assert_refused(&[
        [
            "OpIMul %uint %param %param",
            "OpFunctionCall %uint %helper %param",
            "OpFunctionCall",
            "recursive",
        ],
        [
            "%only = OpLabel",
            "%only = OpLabel\n%again = OpFunctionCall %void %main",
            "OpFunctionCall",
            "recursive",
        ],
    ]);
}

#[test]
fn cycles_among_types_and_constants() {
    assert_refused(&[
        [
            "OpTypeStruct %uint %list",
            "OpTypeStruct %uint %pair",
            "OpTypeStruct",
            "not been declared",
        ],
        [
            "OpTypeArray %uint %one",
            "OpTypeArray %pair %one",
            "OpTypeArray",
            "not been declared",
        ],
        [
            "OpTypePointer Workgroup %uint",
            "OpTypePointer Workgroup %pointer",
            "OpTypePointer",
            "not been declared",
        ],
        [
            "OpConstantNull %pair",
            "OpConstantComposite %pair %one %empty",
            "OpConstantComposite",
            "not been declared",
        ],
        [
            "OpDecorate %flag SpecId 0",
            "OpDecorateId %uint AlignmentId %one",
            "OpDecorateId",
            "before its target",
        ],
    ]);
}

#[test]
fn misplaced_declarations() {
    assert_refused(&[
        [
            "OpExecutionMode %main",
            "OpExecutionMode %idle",
            "OpExecutionMode",
            "kind of declaration",
        ],
        [
            "GLCompute %main",
            "GLCompute %helper",
            "OpEntryPoint",
            "kind of declaration",
        ],
        [
            "%void = OpTypeVoid",
            "%void = OpTypeVoid\nOpCapability Int64",
            "OpCapability",
            "too late",
        ],
        [
            "OpStore %shared %count",
            "%late = OpVariable %pointer Workgroup",
            "OpVariable",
            "first block",
        ],
    ]);
}
