//! The effects table: every opcode that spvopt has rules for. An opcode that is not listed is opaque.

use super::op::{Effect, Op, Signature};

pub(super) struct Properties {
    pub effects: [Effect; Op::COUNT],
    pub signatures: [Signature; Op::COUNT],
}

/// How many leading operands of each opcode may be pointers; the greatest number if any may.
pub(super) static POINTER_OPERANDS: [u16; Op::COUNT] = {
    let mut table = [u16::MAX; Op::COUNT];
    let mut opcode = 0;
    while opcode < Op::COUNT {
        match Op(opcode as u16) {
            Op::Load | Op::AccessChain | Op::InBoundsAccessChain => table[opcode] = 1,
            Op::CompositeExtract | Op::VectorShuffle | Op::VectorTimesScalar | Op::Dot => table[opcode] = 0,
            _ if !matches!(PROPERTIES.signatures[opcode], Signature::Other) => table[opcode] = 0,
            _ => {}
        }
        opcode += 1;
    }
    table
};

/// Instructions that exist only in the IR, or that it takes out of the debug instruction set.
enum Own {
    /// A literal operand. Making it a value gives every operand one form.
    Literal,
    /// An id that has been used but not yet defined.
    Pending,
    /// The resource that a number stands for, while HLSL is being legalized.
    Decode,
    DebugDeclare,
    DebugValue,
    DebugFunctionDefinition,
}

macro_rules! opcodes {
    ($($set:ident $effect:ident $($signature:ident $(($arity:literal))?)? : $($name:ident)+;)+) => {
        #[allow(non_upper_case_globals, missing_docs, reason = "the specification names and defines them")]
        impl Op {
            $($(pub const $name: Op = Op(opcodes!(@number $set $name));)+)+

            pub(super) fn extended_name(self) -> Option<&'static str> {
                match self {
                    $($(Op::$name => Some(stringify!($name)),)+)+
                    _ => None,
                }
            }
        }

        pub(super) static PROPERTIES: Properties = {
            let (mut effects, mut signatures) = ([Effect::Opaque; Op::COUNT], [Signature::Other; Op::COUNT]);
            $(
                let signature = opcodes!(@signature $($signature $(($arity))?)?);
                $(
                    effects[Op::$name.0 as usize] = Effect::$effect;
                    signatures[Op::$name.0 as usize] = signature;
                )+
            )+
            Properties { effects, signatures }
        };
    };
    (@number core $name:ident) => { spirv::Op::$name as u16 };
    (@number glsl $name:ident) => { Op::GLSL_BASE + spirv::GlslStd450Op::$name as u16 };
    (@number own $name:ident) => { Op::OWN_BASE + Own::$name as u16 };
    (@signature) => { Signature::Other };
    (@signature $($signature:tt)+) => { Signature::$($signature)+ };
}

opcodes! {
    core Declaration:
        Capability Extension ExtInstImport MemoryModel EntryPoint ExecutionMode ExecutionModeId
        SamplerImageAddressingModeNV String Source SourceContinued SourceExtension Name MemberName ModuleProcessed
        Decorate MemberDecorate DecorateId MemberDecorateIdEXT DecorateString MemberDecorateString
        DecorationGroup GroupDecorate GroupMemberDecorate Line NoLine Nop
        TypeVoid TypeBool TypeInt TypeFloat TypeVector TypeMatrix TypeImage TypeSampler TypeSampledImage
        TypeArray TypeRuntimeArray TypeStruct TypePointer TypeUntypedPointerKHR TypeForwardPointer TypeFunction
        TypeRayQueryKHR TypeAccelerationStructureKHR TypeCooperativeMatrixKHR TypeCooperativeMatrixNV TypeVectorIdEXT
        TypeTensorLayoutNV TypeTensorViewNV
        Undef Constant ConstantTrue ConstantFalse ConstantComposite ConstantNull ConstantCompositeReplicateEXT
        ConstantSizeOfEXT
        SpecConstant SpecConstantTrue SpecConstantFalse SpecConstantComposite SpecConstantCompositeReplicateEXT
        SpecConstantOp Variable UntypedVariableKHR
        Function FunctionParameter FunctionEnd Label LoopMerge SelectionMerge;
    own Declaration: Literal Pending;
    own Guarded: Decode;
    own Marker: DebugDeclare DebugValue DebugFunctionDefinition;
    core Phi: Phi;
    core Terminator:
        Branch BranchConditional Switch Return ReturnValue Unreachable Kill TerminateInvocation
        IgnoreIntersectionKHR TerminateRayKHR EmitMeshTasksEXT;

    core Pure Int(1): SNegate Not;
    core Pure Int(2): IAdd ISub IMul BitwiseAnd BitwiseOr BitwiseXor;
    core Guarded Int(2): SDiv SRem SMod;
    core Guarded ExactInt(2): UDiv UMod;
    core Pure ExactInt(1): BitReverse;
    core Pure Shift: ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic;
    glsl Pure Int(1): SAbs SSign FindILsb FindSMsb FindUMsb;
    glsl Pure Int(2): UMin UMax SMin SMax;
    glsl Pure Int(3): UClamp SClamp;
    core Pure IntCompare:
        IEqual INotEqual ULessThan ULessThanEqual UGreaterThan UGreaterThanEqual
        SLessThan SLessThanEqual SGreaterThan SGreaterThanEqual;
    core Pure Logical(1): LogicalNot;
    core Pure Logical(2): LogicalAnd LogicalOr LogicalEqual LogicalNotEqual;

    core Pure Float(1): FNegate QuantizeToF16;
    core Pure Float(2): FAdd FSub FMul FDiv FRem FMod;
    core Pure Float(3): FmaKHR;
    glsl Pure Float(1):
        Round RoundEven Trunc FAbs FSign Floor Ceil Fract Radians Degrees Sin Cos Tan Asin Acos Atan
        Sinh Cosh Tanh Asinh Acosh Atanh Exp Log Exp2 Log2 Sqrt InverseSqrt;
    glsl Pure Float(2): Atan2 Pow FMin FMax NMin NMax Step;
    glsl Pure Float(3): FClamp NClamp FMix SmoothStep Fma;
    core Pure FloatTest(1): IsNan IsInf;
    core Pure FloatTest(2):
        FOrdEqual FOrdNotEqual FOrdLessThan FOrdLessThanEqual FOrdGreaterThan FOrdGreaterThanEqual
        FUnordEqual FUnordNotEqual FUnordLessThan FUnordLessThanEqual FUnordGreaterThan FUnordGreaterThanEqual;

    core Pure IntToInt: UConvert SConvert BitCount;
    core Pure IntToFloat: ConvertUToF ConvertSToF;
    core Guarded FloatToInt: ConvertFToU ConvertFToS;
    core Pure FloatToFloat: FConvert;

    core Pure:
        Select Bitcast CopyObject CopyLogical Any All BitFieldInsert BitFieldSExtract BitFieldUExtract
        CompositeConstruct CompositeConstructReplicateEXT CompositeExtract CompositeInsert VectorShuffle
        VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix
        OuterProduct Transpose Dot IAddCarry ISubBorrow UMulExtended SMulExtended
        SDot UDot SUDot SDotAccSat UDotAccSat SUDotAccSat
        AccessChain InBoundsAccessChain PtrAccessChain ConvertPtrToU ConvertUToPtr PtrEqual PtrNotEqual
        ImageSparseTexelsResident CooperativeMatrixLengthKHR CooperativeMatrixLengthNV
        CreateTensorLayoutNV TensorLayoutSetDimensionNV TensorLayoutSetStrideNV TensorLayoutSliceNV
        TensorLayoutSetClampValueNV TensorLayoutSetBlockSizeNV
        CreateTensorViewNV TensorViewSetDimensionNV TensorViewSetStrideNV TensorViewSetClipNV;
    glsl Pure:
        Determinant MatrixInverse ModfStruct FrexpStruct Ldexp Length Distance Cross Normalize FaceForward
        Reflect Refract PackSnorm4x8 PackUnorm4x8 PackSnorm2x16 PackUnorm2x16 PackHalf2x16 PackDouble2x32
        UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16 UnpackSnorm4x8 UnpackUnorm4x8 UnpackDouble2x32;
    core Guarded:
        VectorExtractDynamic VectorInsertDynamic ArrayLength ImageTexelPointer SampledImage Image
        ImageQuerySize ImageQuerySizeLod ImageQueryLevels ImageQuerySamples ConvertUToAccelerationStructureKHR;
    glsl Guarded: InterpolateAtCentroid;

    core Derivative Float(1): DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse;
    core Derivative: ImageQueryLod;
    glsl Derivative: InterpolateAtSample InterpolateAtOffset;
    core Subgroup:
        GroupNonUniformElect GroupNonUniformAll GroupNonUniformAny GroupNonUniformAllEqual
        GroupNonUniformBroadcast GroupNonUniformBroadcastFirst GroupNonUniformBallot GroupNonUniformInverseBallot
        GroupNonUniformBallotBitExtract GroupNonUniformBallotBitCount
        GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB
        GroupNonUniformShuffle GroupNonUniformShuffleXor GroupNonUniformShuffleUp GroupNonUniformShuffleDown
        GroupNonUniformIAdd GroupNonUniformFAdd GroupNonUniformIMul GroupNonUniformFMul
        GroupNonUniformSMin GroupNonUniformUMin GroupNonUniformFMin
        GroupNonUniformSMax GroupNonUniformUMax GroupNonUniformFMax
        GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor
        GroupNonUniformLogicalAnd GroupNonUniformLogicalOr GroupNonUniformLogicalXor
        GroupNonUniformQuadBroadcast GroupNonUniformQuadSwap GroupNonUniformQuadAllKHR GroupNonUniformQuadAnyKHR
        GroupNonUniformRotateKHR SubgroupBallotKHR SubgroupFirstInvocationKHR SubgroupReadInvocationKHR
        SubgroupAllKHR SubgroupAnyKHR SubgroupAllEqualKHR
        CooperativeMatrixMulAddKHR CooperativeMatrixMulAddNV CooperativeMatrixConvertNV CooperativeMatrixTransposeNV;
    core Observes: ReadClockKHR IsHelperInvocationEXT;

    core Load: Load;
    core CooperativeLoad: CooperativeMatrixLoadKHR CooperativeMatrixLoadNV;
    core Store: Store;
    core ImageRead:
        ImageFetch ImageRead ImageGather ImageDrefGather ImageSampleExplicitLod ImageSampleDrefExplicitLod
        ImageSampleProjExplicitLod ImageSampleProjDrefExplicitLod ImageSparseFetch ImageSparseRead
        ImageSparseGather ImageSparseDrefGather ImageSparseSampleExplicitLod ImageSparseSampleDrefExplicitLod;
    core ImplicitSample:
        ImageSampleImplicitLod ImageSampleDrefImplicitLod ImageSampleProjImplicitLod ImageSampleProjDrefImplicitLod
        ImageSparseSampleImplicitLod ImageSparseSampleDrefImplicitLod;
    core ImageWrite: ImageWrite;
    core Synchronizes:
        ControlBarrier MemoryBarrier BeginInvocationInterlockEXT EndInvocationInterlockEXT
        AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange AtomicIIncrement AtomicIDecrement
        AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor
        AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT CooperativeMatrixStoreKHR CooperativeMatrixStoreNV;

    core QueryUpdate:
        RayQueryInitializeKHR RayQueryProceedKHR RayQueryTerminateKHR
        RayQueryGenerateIntersectionKHR RayQueryConfirmIntersectionKHR;
    core QueryRead:
        RayQueryGetRayTMinKHR RayQueryGetRayFlagsKHR RayQueryGetWorldRayDirectionKHR RayQueryGetWorldRayOriginKHR
        RayQueryGetIntersectionTypeKHR RayQueryGetIntersectionTKHR RayQueryGetIntersectionInstanceIdKHR
        RayQueryGetIntersectionInstanceCustomIndexKHR RayQueryGetIntersectionGeometryIndexKHR
        RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR RayQueryGetIntersectionPrimitiveIndexKHR
        RayQueryGetIntersectionBarycentricsKHR RayQueryGetIntersectionFrontFaceKHR
        RayQueryGetIntersectionCandidateAABBOpaqueKHR RayQueryGetIntersectionObjectRayDirectionKHR
        RayQueryGetIntersectionObjectRayOriginKHR RayQueryGetIntersectionObjectToWorldKHR
        RayQueryGetIntersectionWorldToObjectKHR RayQueryGetIntersectionTriangleVertexPositionsKHR
        RayQueryGetIntersectionClusterIdNV RayQueryGetIntersectionSpherePositionNV
        RayQueryGetIntersectionSphereRadiusNV RayQueryGetIntersectionLSSPositionsNV
        RayQueryGetIntersectionLSSRadiiNV RayQueryGetIntersectionLSSHitValueNV
        RayQueryIsSphereHitNV RayQueryIsLSSHitNV;

    core Opaque: SetMeshOutputsEXT FunctionCall ExtInst ExtInstWithForwardRefsKHR CopyMemory DemoteToHelperInvocation
        HitObjectRecordFromQueryEXT UntypedAccessChainKHR UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR
        UntypedArrayLengthKHR BufferPointerEXT;
    glsl Opaque: Modf Frexp IMix;
}
