//! The types of operands, for each instruction that a pass looks into.

use super::logical::LogicalMatches;
use super::{Fault, Severity};
use crate::ir::{Effect, Func, Kind, Module, Numeric, Op, Scalar, Shape, Signature, Type, Value};

type Checked = Result<(), &'static str>;

const MISMATCH: &str = "its operands do not have the types that it needs";
const BAD_INDEX: &str = "an index does not fit the type that it indexes";

fn require(holds: bool, cause: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(cause) }
}

/// Checks a constant or a variable.
pub fn check_declaration(module: &Module, inst: Value) -> Checked {
    match module.op(inst) {
        Op::ConstantComposite | Op::SpecConstantComposite => {
            require(
                module
                    .operands(inst)
                    .all(|member| module.op(member).is_constant_instruction()),
                "a member is not a constant",
            )?;
            let ty = module.ty(inst);
            require(
                module
                    .member_count(ty)
                    .is_none_or(|count| count as usize == module.operand_count(inst)),
                MISMATCH,
            )?;
            check_members(module, inst)
        }
        Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
            let member = module.operand(inst, 0);
            require(
                module.op(member).is_constant_instruction(),
                "a member is not a constant",
            )?;
            require(
                module
                    .member_type(module.ty(inst), 0)
                    .is_none_or(|ty| ty == module.ty(member)),
                MISMATCH,
            )
        }
        Op::SpecConstantOp => {
            let is_variable = |operand| module.op(operand).is_variable();
            require(!module.operands(inst).any(is_variable), "an operand is not a constant")
        }
        Op::Variable | Op::UntypedVariableKHR => {
            let class = module.storage_class(inst).ok_or("its type is not a pointer")?;
            require(
                class as u32 == module.literal_operand(inst, 0),
                "its type has another storage class",
            )?;
            require(
                (module.op(inst) == Op::Variable) == module.pointee(inst).is_some(),
                MISMATCH,
            )?;
            let fits = |first: Value| {
                let op = module.op(first);
                Some(module.ty(first)) == module.pointee(inst) && (op.is_constant_instruction() || op == Op::Variable)
            };
            require(
                module.initializer(inst).is_none_or(fits),
                "its initializer is not a constant of its type",
            )
        }
        _ => Ok(()),
    }
}

pub(super) fn check_phi(module: &Module, phi: Value) -> Checked {
    let ty = module.ty(phi);
    require(
        ty != Type::VOID && module.operands(phi).all(|value| module.ty(value) == ty),
        MISMATCH,
    )
}

/// Checks any other instruction in a block. The commonest come first, and need no call.
#[inline(always)]
pub(super) fn check_inst(module: &Module, func: Func, inst: Value, matches: &mut LogicalMatches) -> Checked {
    let (op, ty) = (module.op(inst), module.ty(inst));
    let type_of = |index| module.ty(module.operand(inst, index));
    let points_to = |wanted: Type| match module.shape(type_of(0)) {
        Shape::Pointer { pointee, .. } => pointee.is_none_or(|pointee| pointee == wanted),
        _ => false,
    };
    let holds = match op.signature() {
        Signature::Other => match op {
            Op::Load => points_to(ty) && ty != Type::VOID,
            Op::Store => points_to(type_of(1)),
            Op::AccessChain | Op::InBoundsAccessChain => return check_access_chain(module, inst),
            Op::Branch => true,
            _ => return check_other(module, func, inst, matches),
        },
        // Nearly all arithmetic is on operands of the result's own type.
        Signature::Int(2) | Signature::ExactInt(2) | Signature::Shift if is_uniform_pair(module, inst, Kind::Int) => {
            true
        }
        Signature::Float(2) if is_uniform_pair(module, inst, Kind::Float) => true,
        signature => fits_signature(module, signature, ty, module.operands(inst)),
    };
    require(holds, MISMATCH)
}

#[inline(always)]
fn is_uniform_pair(module: &Module, inst: Value, kind: Kind) -> bool {
    module.operand_count(inst) == 2
        && module
            .args::<2>(inst)
            .into_iter()
            .all(|operand| module.ty(operand) == module.ty(inst))
        && module
            .numeric_of(inst)
            .is_some_and(|numeric| numeric.scalar.kind == kind)
}

/// The fault of an instruction that has failed its check. A long vector may validly stand in for a short one.
#[cold]
pub(super) fn type_fault(module: &Module, inst: Value, cause: &'static str) -> Fault {
    let is_long = |value| matches!(module.shape(module.ty(value)), Shape::Bulk { .. });
    if module.operands(inst).chain([inst]).any(is_long) {
        let cause = "a long vector or cooperative matrix is mixed with other types";
        return Fault {
            inst,
            cause,
            severity: Severity::Unsupported,
        };
    }
    Fault {
        inst,
        cause,
        severity: Severity::Mistyped,
    }
}

/// Whether a type is one that arithmetic is allowed on, but that no pass computes with.
fn is_exotic(module: &Module, ty: Type) -> bool {
    matches!(
        module.shape(module.component_type(ty)),
        Shape::Bulk { .. } | Shape::EncodedFloat { .. }
    )
}

/// Whether a componentwise instruction may have this result type and these operands. Any other passes.
pub fn fits_types(module: &Module, op: Op, ty: Type, operands: &[Value]) -> bool {
    op.signature() == Signature::Other || fits_signature(module, op.signature(), ty, operands.iter().copied())
}

#[inline(never)]
fn fits_signature(
    module: &Module,
    signature: Signature,
    ty: Type,
    mut operands: impl ExactSizeIterator<Item = Value>,
) -> bool {
    use Kind::{Bool, Float, Int};
    let (arity, result_kind, operand_kind) = match signature {
        Signature::Int(arity) | Signature::ExactInt(arity) => (arity, Int, Int),
        Signature::Shift => (2, Int, Int),
        Signature::Float(arity) => (arity, Float, Float),
        Signature::Logical(arity) => (arity, Bool, Bool),
        Signature::IntCompare => (2, Bool, Int),
        Signature::FloatTest(arity) => (arity, Bool, Float),
        Signature::IntToInt => (1, Int, Int),
        Signature::IntToFloat => (1, Float, Int),
        Signature::FloatToInt => (1, Int, Float),
        Signature::FloatToFloat | Signature::Other => (1, Float, Float),
    };
    let is_conversion = matches!(
        signature,
        Signature::IntToInt | Signature::IntToFloat | Signature::FloatToInt | Signature::FloatToFloat
    );
    let keeps_width = result_kind == operand_kind && !is_conversion;
    let has_arity = operands.len() == arity.into();
    let Some(first_type) = operands.next().filter(|_| has_arity).map(|first| module.ty(first)) else {
        return false;
    };
    let (Some(result), Some(first)) = (module.numeric(ty), module.numeric(first_type)) else {
        // Rules swap and regroup operands, so exotic ones may not be mixed with others.
        let fits = |ty, may_be_plain| is_exotic(module, ty) || (may_be_plain && module.numeric(ty).is_some());
        return fits(ty, !keeps_width)
            && fits(first_type, is_conversion)
            && operands.all(|operand| is_exotic(module, module.ty(operand)));
    };
    let fits_first = |operand| match signature {
        Signature::Shift => module
            .numeric_of(operand)
            .is_some_and(|n| n.scalar.kind == Int && n.lanes == first.lanes),
        Signature::ExactInt(_) => module.ty(operand) == ty,
        _ => module.numeric_of(operand) == Some(first),
    };
    (result.scalar.kind, first.scalar.kind, result.lanes) == (result_kind, operand_kind, first.lanes)
        && (!keeps_width || result == first)
        && (!matches!(signature, Signature::ExactInt(_)) || first_type == ty)
        && operands.all(fits_first)
}

fn is_scalar(module: &Module, value: Value, kind: Kind) -> bool {
    module
        .numeric_of(value)
        .is_some_and(|numeric| numeric.scalar.kind == kind && numeric.lanes == 1)
}

#[inline(never)]
fn check_other(module: &Module, func: Func, inst: Value, matches: &mut LogicalMatches) -> Checked {
    let ty = module.ty(inst);
    let type_of = |index| module.ty(module.operand(inst, index));
    let holds = match module.op(inst) {
        Op::SampledImage => {
            module.shape(ty) == Shape::SampledImage
                && module.shape(type_of(0)) == Shape::Image
                && module.shape(type_of(1)) == Shape::Sampler
        }
        Op::CopyObject => type_of(0) == ty,
        Op::CopyLogical => matches.contains(module, ty, type_of(0)),
        Op::CopyMemory => module
            .operands(inst)
            .take(2)
            .all(|pointer| module.storage_class(pointer).is_some()),
        Op::Select => {
            let lanes = module.numeric(ty).map_or(1, |numeric| numeric.lanes);
            let fits = |condition: Numeric| condition.scalar == Scalar::BOOL && [1, lanes].contains(&condition.lanes);
            let is_odd = is_exotic(module, ty);
            type_of(1) == ty && type_of(2) == ty && (is_odd || module.numeric(type_of(0)).is_some_and(fits))
        }
        Op::Bitcast => {
            let bits = |ty| {
                module
                    .numeric(ty)
                    .map(|n| (u32::from(n.scalar.width) * u32::from(n.lanes), n.scalar.kind))
            };
            bits(ty)
                .zip(bits(type_of(0)))
                .is_none_or(|(to, from)| to.0 == from.0 && to.1 != Kind::Bool)
        }
        Op::CompositeConstruct => return check_members(module, inst),
        Op::CompositeExtract => return require(indexed_type(module, inst, 0)? == ty, MISMATCH),
        Op::CompositeInsert => {
            return require(
                indexed_type(module, inst, 1)? == type_of(0) && type_of(1) == ty,
                MISMATCH,
            );
        }
        Op::VectorShuffle => return check_shuffle(module, inst),
        Op::VectorExtractDynamic => {
            module.member_type(type_of(0), 0) == Some(ty) && is_scalar(module, module.operand(inst, 1), Kind::Int)
        }
        Op::VectorInsertDynamic => {
            type_of(0) == ty
                && module.member_type(ty, 0) == Some(type_of(1))
                && is_scalar(module, module.operand(inst, 2), Kind::Int)
        }
        Op::VectorTimesScalar => type_of(0) == ty && module.member_type(ty, 0) == Some(type_of(1)),
        Op::Dot => type_of(0) == type_of(1) && module.member_type(type_of(0), 0).is_some(),
        Op::Modf | Op::Frexp => {
            module.operand_count(inst) == 2 && module.storage_class(module.operand(inst, 1)).is_some()
        }
        Op::Any | Op::All => is_scalar(module, inst, Kind::Bool),
        Op::GroupNonUniformShuffle
        | Op::GroupNonUniformShuffleXor
        | Op::GroupNonUniformShuffleUp
        | Op::GroupNonUniformShuffleDown => type_of(1) == ty && is_scalar(module, module.operand(inst, 2), Kind::Int),
        Op::GroupNonUniformInverseBallot => {
            let ballot = Numeric {
                scalar: Scalar {
                    kind: Kind::Int,
                    width: 32,
                },
                lanes: 4,
            };
            is_scalar(module, inst, Kind::Bool) && module.numeric(type_of(1)) == Some(ballot)
        }
        Op::BranchConditional => is_scalar(module, module.operand(inst, 0), Kind::Bool),
        Op::Return => module.ty(module[func].value) == Type::VOID,
        Op::ReturnValue => module.ty(module[func].value) == type_of(0) && type_of(0) != Type::VOID,
        Op::FunctionCall => {
            let callee = &module[module.callee(inst).ok_or("it calls something that is not a function")?];
            let params = callee.params.iter().map(|&param| module.ty(param));
            // A type and a function have a type too, but cannot be passed.
            let is_value = |arg| module.as_type(arg).is_none() && module.as_function(arg).is_none();
            let is_compatible = |(arg, param): (Value, Type)| module.ty(arg) == param && is_value(arg);
            module.ty(callee.value) == ty
                && module.operand_count(inst) == params.len() + 1
                && module.operands_from(inst, 1).zip(params).all(is_compatible)
        }
        op if matches!(op.effect(), Effect::QueryRead | Effect::QueryUpdate) => module
            .pointee(module.operand(inst, 0))
            .is_some_and(|query| module.shape(query) == Shape::RayQuery),
        op if op.glsl_number().is_some() => module.operand_count(inst) > 0,
        _ => true,
    };
    require(holds, MISMATCH)
}

#[inline(always)]
fn check_access_chain(module: &Module, chain: Value) -> Checked {
    let base = module.operand(chain, 0);
    let mut ty = module.pointee(base).ok_or(MISMATCH)?;
    for index in module.operands_from(chain, 1) {
        require(is_scalar(module, index, Kind::Int), BAD_INDEX)?;
        let member = match module.shape(ty) {
            Shape::Struct => module
                .constant_int(index)
                .and_then(|index| index.try_into().ok())
                .ok_or(BAD_INDEX)?,
            Shape::Other => return require(module.pointee(chain).is_some(), MISMATCH),
            _ => 0,
        };
        ty = module.member_type(ty, member).ok_or(BAD_INDEX)?;
    }
    require(
        module.pointee(chain) == Some(ty) && module.storage_class(chain) == module.storage_class(base),
        MISMATCH,
    )
}

/// The type that the literal indices of an extract or insert lead to, from the composite at `position`.
fn indexed_type(module: &Module, inst: Value, position: usize) -> Result<Type, &'static str> {
    require(module.operand_count(inst) > position + 1, "it has no index")?;
    let composite = module.ty(module.operand(inst, position));
    module
        .operands_from(inst, position + 1)
        .try_fold(composite, |ty, index| {
            let index = module.literal_value(index);
            module
                .member_type(ty, index)
                .filter(|_| module.member_count(ty).is_none_or(|n| index < n))
                .ok_or(BAD_INDEX)
        })
}

fn check_members(module: &Module, composite: Value) -> Checked {
    let ty = module.ty(composite);
    let mut types = module.operands(composite).map(|member| module.ty(member));
    let holds = match module.shape(ty) {
        Shape::Vector { element, count } => {
            let is_constant = module.op(composite) != Op::CompositeConstruct;
            let width = |part| match module.shape(part) {
                Shape::Vector { element: inner, count } if inner == element && !is_constant => Some(count),
                _ => (part == element).then_some(1),
            };
            types.map(width).sum::<Option<u32>>() == Some(count)
        }
        Shape::Bulk { .. } => true,
        Shape::Matrix { column: element, .. } | Shape::Array { element, .. } => {
            module
                .member_count(ty)
                .is_none_or(|count| count as usize == types.len())
                && types.all(|ty| ty == element)
        }
        Shape::Struct => types.eq(module.operands(module.declaration(ty)).map(|member| module.ty(member))),
        shape => shape == Shape::Other,
    };
    require(holds, "its members do not match its type")
}

fn check_shuffle(module: &Module, shuffle: Value) -> Checked {
    let types = [
        module.ty(shuffle),
        module.ty(module.operand(shuffle, 0)),
        module.ty(module.operand(shuffle, 1)),
    ];
    let is_vector = |ty| matches!(module.shape(ty), Shape::Vector { .. } | Shape::Bulk { .. });
    let has_same_element = |ty| module.member_type(ty, 0) == module.member_type(types[0], 0);
    require(
        types.into_iter().all(|ty| is_vector(ty) && has_same_element(ty)),
        MISMATCH,
    )?;
    // A long vector has no count.
    let [count, first, second] = types.map(|ty| module.member_count(ty));
    require(
        count.is_none_or(|count| module.operand_count(shuffle) == count as usize + 2),
        MISMATCH,
    )?;
    let available = first.zip(second).map_or(u32::MAX, |(first, second)| first + second);
    let mut lanes = module.operands_from(shuffle, 2).map(|lane| module.literal_value(lane));
    require(lanes.all(|lane| lane < available || lane == u32::MAX), BAD_INDEX)
}
