//! Shows that the generator writes what the properties are said to cover.

use spirv::{Decoration, ExecutionModel, FPEncoding, Op, StorageClass};
use spvopt::Options;

use super::generator::generate;

/// How many programs CI gives to spirv-val and the interpreter.
pub const SEEDS_IN_CI: u64 = 200;

/// The opcode and the operands of each instruction.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = (Op, &[u32])> {
    let mut rest = &words[5..];
    std::iter::from_fn(move || {
        let &first = rest.first()?;
        let inst = rest.split_off(..first as usize >> 16)?;
        Some((Op::from_u32(first & 0xffff).expect("a known opcode"), &inst[1..]))
    })
}

/// An opcode, with the position and the value of an operand.
const DECLARATIONS: [(Op, usize, u32); 26] = [
    (Op::EntryPoint, 0, ExecutionModel::GLCompute as u32),
    (Op::EntryPoint, 0, ExecutionModel::Vertex as u32),
    (Op::EntryPoint, 0, ExecutionModel::Fragment as u32),
    (Op::TypeInt, 1, 8),
    (Op::TypeInt, 1, 16),
    (Op::TypeInt, 1, 64),
    (Op::TypeFloat, 1, 16),
    (Op::TypeFloat, 1, 64),
    (Op::TypeFloat, 2, FPEncoding::BFloat16KHR as u32),
    (Op::TypeFloat, 2, FPEncoding::Float8E4M3EXT as u32),
    (Op::TypeFloat, 2, FPEncoding::Float8E5M2EXT as u32),
    (Op::TypeVector, 2, 5),
    (Op::Variable, 2, StorageClass::PushConstant as u32),
    (Op::Variable, 2, StorageClass::Uniform as u32),
    (Op::TypePointer, 1, StorageClass::PhysicalStorageBuffer as u32),
    (
        Op::Capability,
        0,
        spirv::Capability::UniformBufferArrayNonUniformIndexing as u32,
    ),
    (
        Op::Capability,
        0,
        spirv::Capability::SampledImageArrayNonUniformIndexing as u32,
    ),
    (Op::Capability, 0, spirv::Capability::StorageBuffer8BitAccess as u32),
    (Op::Decorate, 1, Decoration::NonUniform as u32),
    (Op::Decorate, 1, Decoration::RelaxedPrecision as u32),
    (Op::Decorate, 1, Decoration::SpecId as u32),
    (Op::Decorate, 1, Decoration::Aliased as u32),
    (Op::Decorate, 1, Decoration::Volatile as u32),
    (Op::Decorate, 1, Decoration::NoContraction as u32),
    (Op::MemberDecorate, 2, Decoration::RowMajor as u32),
    (Op::SpecConstantOp, 2, Op::Select as u32),
];

#[rustfmt::skip]
const OPCODES: &[Op] = {
    use Op::*;
    &[
        TypeVectorIdEXT, Undef, SpecConstantComposite, ConstantCompositeReplicateEXT, CompositeConstructReplicateEXT,
        UConvert, SConvert, FConvert, MatrixTimesMatrix, MatrixTimesVector, VectorTimesMatrix, CopyLogical,
        SampledImage, ImageSampleImplicitLod, ImageSampleExplicitLod, ImageFetch, ImageGather, ImageRead, ImageWrite,
        ImageTexelPointer, PtrAccessChain, ConvertUToPtr, Kill, TerminateInvocation, DemoteToHelperInvocation, DPdx,
        GroupNonUniformBroadcastFirst, GroupNonUniformShuffle, ControlBarrier, RayQueryProceedKHR, FunctionCall, Switch,
    ]
};

#[test]
fn every_feature_occurs_in_the_programs_that_ci_checks() {
    let (mut declarations, mut opcodes) = (DECLARATIONS.to_vec(), OPCODES.to_vec());
    for program in (0..SEEDS_IN_CI).map(generate) {
        for (op, operands) in instructions(&program.words) {
            opcodes.retain(|&wanted| wanted != op);
            declarations.retain(|&(wanted, at, value)| wanted != op || operands.get(at) != Some(&value));
        }
    }
    assert_eq!((declarations, opcodes), (vec![], vec![]), "these never occur");
}

#[test]
fn the_passes_for_rare_shapes_change_some_of_those_programs() {
    for pass in ["pair-halves", "narrow-tables"] {
        let mut without = Options::default();
        without.passes.skip = vec![pass.into()];
        let is_changed = |words: &[u32]| {
            let [one, other] = [&Options::default(), &without].map(|options| spvopt::optimize(words, options).unwrap());
            one.words != other.words
        };
        assert!((0..SEEDS_IN_CI).any(|seed| is_changed(&generate(seed).words)), "{pass}");
    }
}
