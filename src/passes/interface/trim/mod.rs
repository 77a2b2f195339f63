//! Removes capabilities that nothing needs, and the extensions that are there only for such.
//!
//! It reads the finished binary, since only the emitter knows which declarations are left. Many capabilities are needed
//! by rules that the grammar does not record, so only those on a list are ever removed.

mod needs;

use rspirv::dr::Operand;
use spirv::Capability::{self, *};

use crate::diagnostics::Error;
use crate::passes::{Pass, Progress, Unit};
use crate::spv::{HEADER_WORDS, Op, decode_text, instructions, with_implied};
use needs::Needs;

pub(crate) const PASS: Pass = Pass::on_request(
    "trim",
    "removes capabilities and extensions that nothing needs",
    |options| options.trim_capabilities,
    run,
);

/// The capabilities of which [`Needs`] sees every use, and whose mere presence changes nothing.
#[rustfmt::skip]
const REMOVABLE: &[Capability] = &[
    Float16, Float64, Int8, Int16, Int64, Int64Atomics,
    StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8,
    StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16,
    AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT,
    AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT,
    GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative, GroupNonUniformClustered, GroupNonUniformQuad, GroupNonUniformRotateKHR,
    SubgroupBallotKHR, SubgroupVoteKHR,
    Sampled1D, Image1D, SampledBuffer, ImageBuffer, SampledCubeArray, ImageCubeArray, InputAttachment,
    StorageImageMultisample, ImageMSArray, StorageImageExtendedFormats,
    StorageImageReadWithoutFormat, StorageImageWriteWithoutFormat,
    ImageQuery, ImageGatherExtended, MinLod, SparseResidency, DerivativeControl, InterpolationFunction,
    ClipDistance, CullDistance, DrawParameters, DemoteToHelperInvocation, ShaderClockKHR,
    RayQueryKHR, RayTracingKHR, RayTraversalPrimitiveCullingKHR,
    Geometry, GroupNonUniformPartitionedEXT, QuadControlKHR,
    FragmentShaderSampleInterlockEXT, FragmentShaderPixelInterlockEXT, FragmentShaderShadingRateInterlockEXT,
    ComputeDerivativeGroupQuadsKHR, ComputeDerivativeGroupLinearKHR,
];

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let words = &mut unit.binary;
    let declarations = || instructions(words).take_while(|inst| matches!(inst.op, Op::Capability | Op::Extension));
    let declared = declarations().filter(|inst| inst.op == Op::Capability);
    // A capability from the future may have brought new uses for old ones.
    let Some(declared) = declared
        .map(|inst| Capability::from_u32(inst.words[0]))
        .collect::<Option<Vec<_>>>()
    else {
        return Ok(Progress::Unchanged);
    };
    let needs = Needs::find(words, &with_implied(&declared));
    let is_wanted =
        |capability: &Capability| !REMOVABLE.contains(capability) || needs.capabilities.contains(capability);
    let (mut kept, dropped): (Vec<_>, Vec<_>) = declared.into_iter().partition(is_wanted);
    // A capability that goes may have been the only declaration of a weaker one that stays.
    for implied in with_implied(&dropped).into_iter().filter(is_wanted) {
        if !with_implied(&kept).contains(&implied) {
            kept.push(implied);
        }
    }
    let (optional, held) = (extensions_of(REMOVABLE), extensions_of(&kept));
    let is_needless =
        |name: &str| optional.contains(&name) && !held.contains(&name) && !needs.extensions.contains(name);

    let mut top: Vec<u32> = kept
        .iter()
        .flat_map(|&kept| [2 << 16 | spirv::Op::Capability as u32, kept as u32])
        .collect();
    let mut end = HEADER_WORDS;
    for inst in declarations() {
        end = inst.offset + 1 + inst.words.len();
        if inst.op == Op::Extension && !is_needless(&decode_text(inst.words)) {
            top.extend(&words[inst.offset..end]);
        }
    }
    let changed = words[HEADER_WORDS..end] != top;
    words.splice(HEADER_WORDS..end, top);
    Ok(Progress::from(changed))
}

fn extensions_of(capabilities: &[Capability]) -> Vec<&'static str> {
    with_implied(capabilities)
        .into_iter()
        .flat_map(|one| Operand::Capability(one).required_extensions())
        .collect()
}
