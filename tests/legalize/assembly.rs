//! What DXC and Slang write, and glslang does not.

use super::{Raw, options};

/// A compute shader with two buffers of `Pair`s, `%left` and `%right`, a shared pair, and the invocation's index `%id`.
#[track_caller]
fn compute(declarations: &str, functions: &str, locals: &str, body: &str) -> Raw {
    Raw::assembly(&format!(
        r#"OpCapability Shader
        OpCapability RayQueryKHR
        OpExtension "SPV_KHR_ray_query"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %left %right %shared %index %scene
        OpExecutionMode %main LocalSize 1 1 1
        %file = OpString "pairs.hlsl"
        OpSource HLSL 650
        OpName %shared "shared"
        OpDecorate %index BuiltIn GlobalInvocationId
        OpMemberDecorate %LaidPair 0 Offset 0
        OpMemberDecorate %LaidPair 1 Offset 8
        OpDecorate %pairs ArrayStride 16
        OpMemberDecorate %Buffer 0 Offset 0
        OpDecorate %Buffer Block
        OpDecorate %left DescriptorSet 0
        OpDecorate %left Binding 0
        OpDecorate %right DescriptorSet 0
        OpDecorate %right Binding 1
        OpDecorate %scene DescriptorSet 0
        OpDecorate %scene Binding 2
        {declarations}
        %void = OpTypeVoid
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %uvec3 = OpTypeVector %uint 3
        %vec3 = OpTypeVector %float 3
        %zero = OpConstant %uint 0
        %one = OpConstant %uint 1
        %near = OpConstant %float 1
        %far = OpConstant %float 9
        %ray = OpConstantComposite %vec3 %near %near %near
        %Pair = OpTypeStruct %uint %uint
        %LaidPair = OpTypeStruct %uint %uint
        %pairs = OpTypeRuntimeArray %LaidPair
        %Buffer = OpTypeStruct %pairs
        %Scene = OpTypeAccelerationStructureKHR
        %Query = OpTypeRayQueryKHR
        %Trace = OpTypeStruct %Query %Scene
        %in_buffer = OpTypePointer StorageBuffer %Buffer
        %in_buffer_pair = OpTypePointer StorageBuffer %LaidPair
        %in_buffer_word = OpTypePointer StorageBuffer %uint
        %in_shared = OpTypePointer Workgroup %Pair
        %in_input = OpTypePointer Input %uvec3
        %in_scene = OpTypePointer UniformConstant %Scene
        %local_pair = OpTypePointer Function %Pair
        %local_word = OpTypePointer Function %uint
        %in_uniform = OpTypePointer Uniform %Buffer
        %local_alias = OpTypePointer Function %in_uniform
        %local_query = OpTypePointer Function %Query
        %local_scene = OpTypePointer Function %Scene
        %local_trace = OpTypePointer Function %Trace
        %Action = OpTypeFunction %void
        %Method = OpTypeFunction %void %local_pair
        %OnWord = OpTypeFunction %void %local_word
        %left = OpVariable %in_buffer StorageBuffer
        %right = OpVariable %in_buffer StorageBuffer
        %shared = OpVariable %in_shared Workgroup
        %index = OpVariable %in_input Input
        %scene = OpVariable %in_scene UniformConstant
        {functions}
        %main = OpFunction %void None %Action
        %start = OpLabel
        {locals}
        %ids = OpLoad %uvec3 %index
        %id = OpCompositeExtract %uint %ids 0
        %mine = OpAccessChain %in_buffer_pair %left %zero %id
        %low = OpAccessChain %in_buffer_word %left %zero %id %zero
        %first = OpLoad %uint %low
        %bit = OpBitwiseAnd %uint %first %one
        %is_odd = OpIEqual %bool %bit %one
        {body}
        OpReturn
        OpFunctionEnd"#
    ))
}

/// `[noinline]` methods: one that swaps the members of `this`, and one that calls it.
const METHODS: &str = "
    %swap = OpFunction %void DontInline %Method
    %this = OpFunctionParameter %local_pair
    %swap_start = OpLabel
    %old = OpLoad %Pair %this
    %x = OpCompositeExtract %uint %old 0
    %y = OpCompositeExtract %uint %old 1
    %new = OpCompositeConstruct %Pair %y %x
    OpStore %this %new
    OpReturn
    OpFunctionEnd
    %relay = OpFunction %void DontInline %Method
    %that = OpFunctionParameter %local_pair
    %relay_start = OpLabel
    %relayed = OpFunctionCall %void %swap %that
    OpReturn
    OpFunctionEnd";

const SWAP_MINE: &str = "
    %high = OpAccessChain %in_buffer_word %left %zero %id %one
    %second = OpLoad %uint %high
    OpStore %low %second
    OpStore %high %first";

#[test]
fn a_method_is_inlined_where_this_has_another_storage_class_and_layout() {
    let calls = "%a = OpFunctionCall %void %relay %mine\n %b = OpFunctionCall %void %relay %shared";
    let output = compute("", METHODS, "", calls).legalize_like(&compute("", "", "", SWAP_MINE));
    output.assert_counts(&[("OpFunctionCall", 0)]);
}

#[test]
fn a_method_stays_if_a_copy_is_asked_for() {
    let raw = compute("", METHODS, "", "%a = OpFunctionCall %void %relay %mine");
    let output = raw.with_flags(&["--fix-func-call-param"]);
    output.assert_counts(&[("OpFunctionCall", 2)]);
    super::assert_same(&compute("", "", "", SWAP_MINE).0, &output);
}

#[test]
fn the_interpreter_runs_raw_input() {
    let raw = compute("", METHODS, "", "%a = OpFunctionCall %void %relay %mine");
    let optimized = spvopt::optimize(&raw.0, &options(&["--verify"])).unwrap();
    assert!(optimized.verification.is_some() && optimized.unverified().is_none());
}

#[test]
fn a_chain_of_the_wrong_storage_class_follows_its_variable() {
    let raw = compute("", "", "", &SWAP_MINE.replace("%in_buffer_word", "%local_word"));
    let output = raw.with_flags(&["--fix-storage-class"]);
    super::assert_same(&compute("", "", "", SWAP_MINE).0, &output);
}

#[test]
fn an_alias_of_a_buffer_may_be_chosen_by_a_branch() {
    let branch = |odd: &str, even: &str| {
        format!(
            "OpSelectionMerge %join None
            OpBranchConditional %is_odd %odd %even
            %odd = OpLabel\n {odd}\n OpBranch %join
            %even = OpLabel\n {even}\n OpBranch %join
            %join = OpLabel\n"
        )
    };
    let count = |buffer: &str, name: &str| {
        format!(
            "%{name} = OpAccessChain %in_buffer_word {buffer} %zero %id %one
            %{name}_old = OpAtomicIAdd %uint %{name} %one %zero %one"
        )
    };
    // DXC may type an alias as if its buffer had another storage class.
    let choose = branch("OpStore %alias %left", "OpStore %alias %right");
    let body = format!(
        "{choose} %chosen = OpLoad %in_uniform %alias\n {}",
        count("%chosen", "counter")
    );
    let raw = compute("", "", "%alias = OpVariable %local_alias Function", &body);
    let reference = compute("", "", "", &branch(&count("%left", "a"), &count("%right", "b")));
    raw.legalize_like(&reference).assert_counts(&[("OpAtomicIAdd", 2)]);
}

fn trace(query: &str) -> String {
    format!("OpRayQueryInitializeKHR {query} %world %zero %one %ray %near %ray %far\n")
}

fn report(query: &str) -> String {
    format!(
        "%more = OpRayQueryProceedKHR %bool {query}
        %kind = OpRayQueryGetIntersectionTypeKHR %uint {query} %one
        OpStore %low %kind"
    )
}

#[test]
fn a_copy_of_a_ray_query_is_the_same_query() {
    let body = format!(
        "%world = OpLoad %Scene %scene
        %inner = OpAccessChain %local_query %outer %zero
        %place = OpAccessChain %local_scene %outer %one
        OpStore %place %world
        {}
        %whole = OpLoad %Trace %outer
        OpStore %argument %whole
        %copied = OpAccessChain %local_query %argument %zero
        {}
        %back = OpLoad %Trace %argument
        OpStore %outer %back
        OpRayQueryTerminateKHR %inner",
        trace("%inner"),
        report("%copied")
    );
    let locals = "%outer = OpVariable %local_trace Function\n %argument = OpVariable %local_trace Function";
    let direct = format!(
        "%world = OpLoad %Scene %scene\n {} {}",
        trace("%query"),
        report("%query")
    );
    let reference = compute("", "", "%query = OpVariable %local_query Function", &direct);
    compute("", "", locals, &body).legalize_like(&reference);
}

#[test]
fn a_ray_query_that_is_chosen_by_a_branch_is_refused() {
    let body = format!(
        "%world = OpLoad %Scene %scene\n {} {}
        OpSelectionMerge %join None
        OpBranchConditional %is_odd %odd %join
        %odd = OpLabel
        OpLine %file 12 1
        %copy = OpLoad %Query %other
        OpStore %query %copy
        OpBranch %join
        %join = OpLabel\n {}",
        trace("%query"),
        trace("%other"),
        report("%query")
    );
    let locals = "%query = OpVariable %local_query Function\n %other = OpVariable %local_query Function";
    let error = compute("OpName %other \"other\"", "", locals, &body).refusal();
    assert!(
        error.contains("`other` at pairs.hlsl:12: a ray query is assigned"),
        "{error}"
    );
}

#[test]
fn an_atomic_operation_on_a_local_is_refused() {
    let body = "OpStore %copy %first\n %old = OpAtomicIAdd %uint %copy %one %zero %one\n OpStore %low %old";
    let error = compute(
        "OpName %copy \"copy\"",
        "",
        "%copy = OpVariable %local_word Function",
        body,
    )
    .refusal();
    assert!(
        error.contains("`copy` (compile with -Zi or -g for its line): an atomic"),
        "{error}"
    );
}

#[test]
fn a_repeated_decoration_is_written_once() {
    let twice = "OpDecorate %second RelaxedPrecision\n OpDecorate %second RelaxedPrecision";
    let output = compute(twice, "", "", SWAP_MINE).with_flags(&[]);
    output.assert_counts(&[("RelaxedPrecision", 1)]);
}

#[test]
fn critical_sections_become_one_that_every_invocation_passes_once() {
    let section = "OpBeginInvocationInterlockEXT\n OpStore %colour %white\n OpEndInvocationInterlockEXT";
    let raw = Raw::assembly(&format!(
        r#"OpCapability Shader
        OpCapability FragmentShaderPixelInterlockEXT
        OpExtension "SPV_EXT_fragment_shader_interlock"
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %colour %facing
        OpExecutionMode %main OriginUpperLeft
        OpExecutionMode %main PixelInterlockOrderedEXT
        OpDecorate %colour Location 0
        OpDecorate %facing BuiltIn FrontFacing
        %void = OpTypeVoid
        %bool = OpTypeBool
        %float = OpTypeFloat 32
        %white = OpConstant %float 1
        %Action = OpTypeFunction %void
        %Out = OpTypePointer Output %float
        %In = OpTypePointer Input %bool
        %colour = OpVariable %Out Output
        %facing = OpVariable %In Input
        %main = OpFunction %void None %Action
        %start = OpLabel
        %is_front = OpLoad %bool %facing
        OpSelectionMerge %join None
        OpBranchConditional %is_front %front %join
        %front = OpLabel
        {section}
        OpReturn
        %join = OpLabel
        {section}
        {section}
        OpReturn
        OpFunctionEnd"#
    ));
    let output = raw.with_flags(&[]);
    let returns = output.disassemble().matches("OpReturn").count();
    output.assert_counts(&[("OpBeginInvocation", 1), ("OpEndInvocation", returns)]);
    output.assert_order(&["OpBeginInvocation", "OpSelectionMerge", "OpStore", "OpEndInvocation"]);
}

#[test]
fn the_mark_of_a_non_uniform_index_reaches_the_sampled_image() {
    // ShaderNonUniform is declared only implicitly.
    let raw = Raw::assembly(
        r#"OpCapability Shader
        OpCapability SampledImageArrayNonUniformIndexing
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %colour %index %maps %smooth
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %colour Location 0
        OpDecorate %index Location 0
        OpDecorate %index Flat
        OpDecorate %maps DescriptorSet 0
        OpDecorate %maps Binding 0
        OpDecorate %smooth DescriptorSet 0
        OpDecorate %smooth Binding 1
        OpDecorate %marked NonUniform
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %vec4 = OpTypeVector %float 4
        %eight = OpConstant %uint 8
        %corner = OpConstantNull %vec4
        %Image = OpTypeImage %float 2D 2 0 0 1 Unknown
        %Maps = OpTypeArray %Image %eight
        %Sampler = OpTypeSampler
        %Sampled = OpTypeSampledImage %Image
        %Action = OpTypeFunction %void
        %Out = OpTypePointer Output %vec4
        %In = OpTypePointer Input %uint
        %BoundMaps = OpTypePointer UniformConstant %Maps
        %BoundImage = OpTypePointer UniformConstant %Image
        %BoundSampler = OpTypePointer UniformConstant %Sampler
        %LocalImage = OpTypePointer Function %Image
        %colour = OpVariable %Out Output
        %index = OpVariable %In Input
        %maps = OpVariable %BoundMaps UniformConstant
        %smooth = OpVariable %BoundSampler UniformConstant
        %main = OpFunction %void None %Action
        %start = OpLabel
        %local = OpVariable %LocalImage Function
        %slot = OpLoad %uint %index
        %marked = OpCopyObject %uint %slot
        %element = OpAccessChain %BoundImage %maps %marked
        %chosen = OpLoad %Image %element
        OpStore %local %chosen
        %image = OpLoad %Image %local
        %filter = OpLoad %Sampler %smooth
        %sampled = OpSampledImage %Sampled %image %filter
        %texel = OpImageSampleImplicitLod %vec4 %sampled %corner
        OpStore %colour %texel
        OpReturn
        OpFunctionEnd"#,
    );
    let output = raw.with_flags(&[]);
    let text = output.disassemble();
    let (sampled, _) = text
        .lines()
        .find_map(|line| line.split_once(" = OpSampledImage"))
        .unwrap();
    output.assert_counts(&[(&format!("OpDecorate {} NonUniform", sampled.trim()), 1)]);
}

#[test]
fn a_specialized_table_loses_its_stride_with_its_variable() {
    let raw = Raw::assembly(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main" %in %out
        OpDecorate %in BuiltIn VertexIndex
        OpDecorate %out Location 0
        OpDecorate %chosen SpecId 0
        OpDecorate %Table ArrayStride 16
        %void = OpTypeVoid
        %Action = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %two = OpConstant %uint 2
        %chosen = OpSpecConstant %uint 7
        %Table = OpTypeArray %uint %two
        %rows = OpSpecConstantComposite %Table %chosen %two
        %input = OpTypePointer Input %uint
        %output = OpTypePointer Output %uint
        %local_table = OpTypePointer Function %Table
        %local_uint = OpTypePointer Function %uint
        %in = OpVariable %input Input
        %out = OpVariable %output Output
        %main = OpFunction %void None %Action
        %entry = OpLabel
        %table = OpVariable %local_table Function %rows
        %vertex = OpLoad %uint %in
        %index = OpUMod %uint %vertex %two
        %at = OpAccessChain %local_uint %table %index
        %row = OpLoad %uint %at
        OpStore %out %row
        OpReturn
        OpFunctionEnd"#,
    );
    raw.with_flags(&[])
        .assert_counts(&[("ArrayStride", 0), ("OpSpecConstantComposite", 1)]);
}
