//! What instructions cost on a GPU, in simple operations and in registers.

use spirv::StorageClass;

use super::memory::{self, Region, root};
use super::rates::{Rate, Rates};
use crate::ir::{Effect, Kind, Module, Op, Shape, Traits, Type, Value};
use crate::options::Gpu;

/// What a family of GPUs is like. With no target, each field is what hurts none of them.
#[derive(Clone, Copy, Debug)]
pub struct CostModel {
    /// Where arithmetic on uniforms runs; `None` if that is not known.
    pub uniform_arithmetic: Option<UniformArithmetic>,
    /// Whether one load of a vector is cheaper than a load for each component.
    pub prefers_vector_loads: bool,
    /// Whether a constant is better than the same number from a table. On NVIDIA an instruction cannot take both a
    /// constant and a uniform, so the constant may cost a move.
    pub prefers_constants: bool,
}

/// Where a GPU computes what depends only on push constants and uniform buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UniformArithmetic {
    /// In a preamble, so that invocations get it for nothing.
    OncePerDraw,
    /// In the shader, like any other.
    PerInvocation,
}

impl CostModel {
    /// The model of a family of GPUs.
    pub fn of(gpu: Gpu) -> Self {
        use UniformArithmetic::{OncePerDraw, PerInvocation};
        let uniform_arithmetic = match gpu {
            Gpu::Any => None,
            Gpu::Amd | Gpu::Nvidia => Some(PerInvocation),
            Gpu::Adreno | Gpu::Apple => Some(OncePerDraw),
        };
        Self {
            uniform_arithmetic,
            prefers_vector_loads: !matches!(gpu, Gpu::Any | Gpu::Apple),
            prefers_constants: !matches!(gpu, Gpu::Any | Gpu::Nvidia),
        }
    }

    /// About how many simple operations each invocation spends on an instruction.
    pub fn work(self, module: &Module, rates: &Rates, inst: Value) -> usize {
        match rates.of(inst) {
            Rate::Constant => 0,
            Rate::Draw if self.uniform_arithmetic == Some(UniformArithmetic::OncePerDraw) => 0,
            _ => estimate(module, inst),
        }
    }

    /// The bits of an invocation's registers that a value takes while it is live.
    #[inline]
    pub fn live_bits(self, module: &Module, rates: &Rates, value: Value) -> usize {
        let bits = register_bits(module, module.ty(value)).unwrap_or(0);
        let is_computed_float = || {
            let is_float = module.numeric_of(value).is_some_and(|of| of.scalar.kind == Kind::Float);
            is_float && module.op(value) != Op::Load && !is_routing(module.op(value))
        };
        match rates.of(value) {
            Rate::Constant => 0,
            _ if is_built_in_load(module, value) => 0,
            Rate::Draw if self.uniform_arithmetic == Some(UniformArithmetic::OncePerDraw) => 0,
            // The units that compute for a whole subgroup mostly know only integers.
            Rate::Draw | Rate::Workgroup if !is_computed_float() => bits / SHARED_REGISTER_DISCOUNT,
            _ => bits,
        }
    }
}

/// The bits of live values that an invocation can have without fewer invocations fitting on a core.
pub const FREE_BITS: usize = 32 * REGISTER_BITS;

/// The bits of live values from which any more may be spilled to memory. Apple and Adreno start to at about 128
/// registers, of which the driver needs a part for itself.
pub const CROWDED_BITS: usize = 80 * REGISTER_BITS;

/// How many registers that a subgroup shares count for one that each invocation has.
const SHARED_REGISTER_DISCOUNT: usize = 4;

/// What a reciprocal, a root, an exponential, a logarithm or a sine costs.
pub const TRANSCENDENTAL: usize = 4;

/// About what a GPU spends on a branch.
pub const BRANCH: usize = 8;

/// What a division, a modulo or a dot product costs.
const DIVISION: usize = 4;

/// The narrowest register that a value can be expected to take, in bits.
pub const REGISTER_BITS: usize = 32;

/// Whether an instruction only moves values or forms an address, and so becomes no machine code of its own.
pub fn is_routing(op: Op) -> bool {
    matches!(
        op,
        Op::CompositeExtract
            | Op::CompositeConstruct
            | Op::CompositeInsert
            | Op::VectorShuffle
            | Op::Bitcast
            | Op::CopyObject
            | Op::AccessChain
            | Op::InBoundsAccessChain
    )
}

/// About how many simple operations an instruction takes; `None` if it is many, or unknown.
pub fn operations(module: &Module, inst: Value) -> Option<usize> {
    let of_each_component = match module.op(inst) {
        op if is_routing(op) => return Some(0),
        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod => {
            let is_shift = module
                .constant_splat(module.operand(inst, 1))
                .is_some_and(u64::is_power_of_two);
            if is_shift { 1 } else { DIVISION }
        }
        Op::FDiv | Op::Dot => DIVISION,
        Op::FMin | Op::FMax | Op::NMin | Op::NMax | Op::UMin | Op::UMax | Op::SMin | Op::SMax => 1,
        Op::FAbs | Op::SAbs | Op::FClamp | Op::NClamp | Op::Floor | Op::Fract | Op::Fma => 1,
        Op::FRem | Op::FMod | Op::VectorTimesMatrix | Op::MatrixTimesVector => return None,
        op if op.glsl_number().is_some() => return None,
        _ => 1,
    };
    Some(of_each_component * usize::from(module.numeric_of(inst)?.lanes))
}

/// A guess at [`operations`] for any instruction, which also knows what drivers fold into a neighbour.
pub fn estimate(module: &Module, inst: Value) -> usize {
    let components = |value| register_bits(module, module.ty(value)).unwrap_or(0) / REGISTER_BITS;
    let first = || components(module.operand(inst, 0));
    let each = match module.op(inst) {
        Op::FNegate | Op::FAbs | Op::Transpose | Op::CopyLogical | Op::LogicalNot => 0,
        _ if is_saturate(module, inst) => 0,
        // Only a varying has to be computed, by interpolation. For any other load, it is the wait that counts.
        Op::Load if module.storage_class(module.operand(inst, 0)) != Some(StorageClass::Input) => 0,
        Op::Load if is_built_in_load(module, inst) => 0,
        Op::Load => 2,
        Op::Dot => return first(),
        Op::Length | Op::Distance => return first() + TRANSCENDENTAL,
        Op::Normalize => return 2 * first() + TRANSCENDENTAL,
        Op::MatrixTimesVector | Op::Determinant => return first(),
        Op::VectorTimesMatrix => first(),
        Op::MatrixTimesMatrix => module.member_count(module.ty(module.operand(inst, 0))).unwrap_or(1) as usize,
        Op::FDiv if module.op(module.operand(inst, 1)).is_constant() => 1,
        Op::Cross | Op::FMix | Op::Step | Op::FSign => 2,
        Op::Reflect | Op::SmoothStep | Op::FRem | Op::FMod | Op::Sqrt | Op::InverseSqrt => TRANSCENDENTAL,
        Op::Exp | Op::Exp2 | Op::Log | Op::Log2 | Op::Sin | Op::Cos => TRANSCENDENTAL,
        Op::Pow | Op::Tan | Op::Asin | Op::Acos | Op::Atan | Op::Atan2 | Op::MatrixInverse => 2 * TRANSCENDENTAL,
        _ if let Some(count) = operations(module, inst) => return count,
        _ => 1,
    };
    each * components(inst)
}

/// About how long after its operands an instruction's result is ready, in simple operations.
pub fn latency(module: &Module, inst: Value) -> usize {
    const MEMORY: usize = 100;
    match module.op(inst).effect() {
        Effect::ImageRead | Effect::ImplicitSample => MEMORY,
        Effect::Load if memory::access(module, inst).region == Region::Buffer => MEMORY,
        Effect::Pure | Effect::Guarded => estimate(module, inst),
        _ => 1,
    }
}

/// Whether an instruction loads a built-in input, which is in a register from the start wherever it is loaded.
#[inline]
fn is_built_in_load(module: &Module, inst: Value) -> bool {
    module.as_load(inst).is_some_and(|load| {
        module.storage_class(load.pointer()) == Some(StorageClass::Input)
            && module.traits(root(module, load.pointer())).contains(Traits::BUILT_IN)
    })
}

/// Whether an instruction is a clamp from zero, which is free as long as it stays with the instruction that it modifies.
pub fn is_saturate(module: &Module, inst: Value) -> bool {
    matches!(module.op(inst), Op::FClamp | Op::NClamp)
        && module
            .optional_operand(inst, 1)
            .is_some_and(|low| module.constant_splat(low) == Some(0))
}

/// The bits of the registers that a scalar, vector or matrix takes.
#[inline]
pub fn register_bits(module: &Module, ty: Type) -> Option<usize> {
    let (columns, column) = match module.shape(ty) {
        Shape::Matrix { column, count } => (count as usize, column),
        _ => (1, ty),
    };
    let numeric = module.numeric(column)?;
    let bits = usize::from(numeric.scalar.width) * usize::from(numeric.lanes);
    Some(columns * bits.next_multiple_of(REGISTER_BITS))
}
