//! Which samples may be prefetched, and why the others may not.

use spirv::{Dim, ImageOperands, StorageClass};

use super::coordinate::input_offset;
use super::{Prefetch, SLOTS};
use crate::analysis::{DefiningBlocks, memory};
use crate::ir::{Module, Op, Value};
use crate::passes::remarks::{place, quoted_name};

/// The hardware has 16 bits for the index of an image or a sampler.
const DESCRIPTOR_LIMIT: u64 = 1 << 16;

/// The most instructions that are looked at for one sample, which bounds the recursion too.
const MAX_CHAIN: usize = 48;

/// Where a sample stands.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub is_in_entry_point: bool,
    pub is_in_loop: bool,
    /// Whether it is on every path, whether that returns or discards.
    pub always_runs: bool,
    /// An earlier instruction that may change an image or order the accesses to one.
    pub hazard: Option<Value>,
}

/// Why a sample is not prefetched.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    Kind(Op),
    Operands(ImageOperands),
    NotPlain2d,
    Descriptor,
    Computed,
    NotConsecutive,
    /// The input variable of the coordinate has this decoration.
    Interpolation(Value, spirv::Decoration),
    NotInEntryPoint,
    InLoop,
    Conditional,
    Hazard(Value),
    NoSlot,
}

pub(super) fn check(
    module: &Module,
    defining_blocks: &DefiningBlocks,
    sample: Value,
    position: Position,
) -> Result<Prefetch, Obstacle> {
    let require = |holds: bool, obstacle| if holds { Ok(()) } else { Err(obstacle) };
    require(
        module.op(sample) == Op::ImageSampleImplicitLod,
        Obstacle::Kind(module.op(sample)),
    )?;
    let access = module.as_image_access(sample).expect("a sample accesses an image");
    require(
        access.image_operands().is_empty(),
        Obstacle::Operands(access.image_operands()),
    )?;
    let (image, coordinate) = (access.image(), access.coordinate());
    require(is_plain_2d(module, image), Obstacle::NotPlain2d)?;
    let input_offset = input_offset(module, coordinate)?;
    let mut chain = Chain {
        module,
        defining_blocks,
        insts: Vec::new(),
        fuel: MAX_CHAIN,
    };
    require(chain.add(image, is_descriptor_step), Obstacle::Descriptor)?;
    require(chain.add(coordinate, is_coordinate_step), Obstacle::Computed)?;
    require(position.is_in_entry_point, Obstacle::NotInEntryPoint)?;
    require(!position.is_in_loop, Obstacle::InLoop)?;
    require(position.always_runs, Obstacle::Conditional)?;
    position.hazard.map_or(Ok(()), |hazard| Err(Obstacle::Hazard(hazard)))?;
    chain.insts.push(sample);
    Ok(Prefetch {
        sample,
        input_offset,
        chain: chain.insts,
    })
}

fn is_plain_2d(module: &Module, sampled_image: Value) -> bool {
    let image = module.operand(module.declaration(module.ty(sampled_image)), 0);
    module.op(image) == Op::TypeImage
        && matches!(module.literal_operands(image, 1)[..], [dim, _depth, 0, 0, ..] if dim == Dim::Dim2D as u32)
}

/// The instructions that a sample is computed from.
struct Chain<'a> {
    module: &'a Module,
    defining_blocks: &'a DefiningBlocks,
    insts: Vec<Value>,
    fuel: usize,
}

impl Chain<'_> {
    /// Adds a value after all that it needs, and says whether each of those is a step that may be hoisted.
    fn add(&mut self, value: Value, is_step: fn(&Module, Value) -> bool) -> bool {
        let module = self.module;
        if self.defining_blocks.of(value).is_none() || self.insts.contains(&value) {
            return module.op(value) != Op::FunctionParameter;
        }
        let Some(fuel) = self.fuel.checked_sub(1) else {
            return false;
        };
        self.fuel = fuel;
        let is_movable = is_step(module, value) && module.operands(value).all(|operand| self.add(operand, is_step));
        self.insts.push(value);
        is_movable
    }
}

fn is_descriptor_step(module: &Module, inst: Value) -> bool {
    let is_encodable = |index| module.constant_int(index).is_some_and(|index| index < DESCRIPTOR_LIMIT);
    match module.op(inst) {
        Op::SampledImage | Op::Image | Op::CopyObject => true,
        Op::Load => module.storage_class(module.operand(inst, 0)) == Some(StorageClass::UniformConstant),
        op => op.is_access_chain() && module.operands_from(inst, 1).all(is_encodable),
    }
}

fn is_coordinate_step(module: &Module, inst: Value) -> bool {
    match module.op(inst) {
        Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle | Op::CopyObject => {
            true
        }
        Op::Load => {
            module.storage_class(module.operand(inst, 0)) == Some(StorageClass::Input)
                && memory::access(module, inst).is_plain
        }
        op => op.is_access_chain(),
    }
}

/// Names a sample by its texture.
pub(super) fn describe_sample(module: &Module, sample: Value) -> String {
    let is_wrapper = |value: &Value| {
        matches!(
            module.op(*value),
            Op::SampledImage | Op::Image | Op::CopyObject | Op::Load
        )
    };
    let inward = std::iter::successors(Some(module.operand(sample, 0)), |value| {
        is_wrapper(value).then(|| module.operand(*value, 0))
    });
    let variable = memory::root(module, inward.take(MAX_CHAIN).last().unwrap_or(sample));
    format!("this sample of {}", quoted_name(module, variable, "a texture"))
}

impl Obstacle {
    pub fn describe(self, module: &Module) -> String {
        match self {
            Self::Kind(op) => format!("it is an {op}, not a plain sample"),
            Self::Operands(mask) => {
                let names: Vec<&str> = mask.iter_names().map(|(name, _)| name).collect();
                format!(
                    "it has image operands ({})",
                    names.join(", ").to_lowercase().replace('_', " ")
                )
            }
            Self::NotPlain2d => "the texture is an array, or not 2D".into(),
            Self::Descriptor => {
                format!("its texture or sampler is not a descriptor at a constant index below {DESCRIPTOR_LIMIT}")
            }
            Self::Computed => "its coordinate is computed; pass it in as a 32-bit varying".into(),
            Self::NotConsecutive => "its coordinate is not two consecutive components of one Location".into(),
            Self::Interpolation(input, decoration) => {
                format!(
                    "its coordinate comes from {}, which is {decoration:?}",
                    quoted_name(module, input, "an input")
                )
            }
            Self::NotInEntryPoint => "it is not in the entry function of a fragment shader".into(),
            Self::InLoop => "it is in a loop".into(),
            Self::Conditional => {
                "a branch, a discard or an early return can skip it, so its texture may be unbound".into()
            }
            Self::Hazard(inst) => format!("the {}{} may come before it", module.op(inst), place(module, inst)),
            Self::NoSlot => format!("earlier samples take all {SLOTS} slots"),
        }
    }
}
