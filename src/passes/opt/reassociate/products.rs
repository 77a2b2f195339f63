//! Regroups a product of scalars and vectors: constants together, then uniforms, and scalars before vectors.
//!
//! A division counts as a product with a reciprocal, as it is on every GPU. Equal reciprocals are then shared.

use smallvec::SmallVec;

use super::{Facts, ProductBuilder};
use crate::analysis::Cfg;
use crate::analysis::cost::UniformArithmetic;
use crate::analysis::rates::Rate;
use crate::fold::eval::from_f64;
use crate::ir::{Module, Op, Operands, Value};
use crate::util::IdMap;

/// The most factors of one product, which bounds the time for each.
const MAX_FACTORS: usize = 12;

#[derive(Clone, Copy)]
struct Factor {
    value: Value,
    is_divisor: bool,
    rate: Rate,
    lanes: u32,
}

type Factors = SmallVec<[Factor; MAX_FACTORS]>;

/// The multiplications of components that a product takes: all of them, and those that depend on more than uniforms.
#[derive(Clone, Copy, Default)]
struct Work {
    all: u32,
    varying: u32,
}

impl Work {
    fn add(&mut self, rate: Rate, lanes: u32) {
        self.all += if rate > Rate::Constant { lanes } else { 0 };
        self.varying += if rate > Rate::Draw { lanes } else { 0 };
    }

    fn is_less(self, other: Self, uniform_arithmetic: Option<UniformArithmetic>) -> bool {
        match uniform_arithmetic {
            Some(UniformArithmetic::PerInvocation) => self.all < other.all,
            Some(UniformArithmetic::OncePerDraw) => self.varying < other.varying,
            None => self.is_within(other) && !other.is_within(self),
        }
    }

    fn is_within(self, other: Self) -> bool {
        self.all <= other.all && self.varying <= other.varying
    }
}

/// How many divisions each value is the divisor of.
pub(super) fn count_divisions(module: &Module, cfg: &Cfg) -> IdMap<Value, u32> {
    let mut divisions: IdMap<Value, u32> = IdMap::default();
    for &inst in cfg.blocks().iter().flat_map(|&block| &module[block].body) {
        if module.op(inst) == Op::FDiv {
            let divisor = narrowest(module, module.operand(inst, 1));
            divisions.set(divisor, divisions.get(divisor) + 1);
        }
    }
    divisions
}

pub(super) fn regroup(builder: &mut ProductBuilder, divisions: &IdMap<Value, u32>, root: Value) -> Option<Value> {
    let (module, facts) = (&*builder.cursor.module, &*builder.facts);
    let is_inner = facts.users[root]
        .last
        .is_some_and(|user| is_part_of(module, facts, user, root));
    if is_inner || module.numeric_of(root).is_none() {
        return None;
    }
    let (mut factors, before) = flatten(module, facts, root);
    // What is ready last is the last of its kind, so that the rest is done while it is awaited.
    factors.sort_by_key(|factor| (factor.lanes, factor.rate, facts.ready_at.get(factor.value)));
    let (after, uniform_arithmetic) = (work_of(&factors), facts.model.uniform_arithmetic);
    let shares_reciprocal = factors.iter().any(|it| it.is_divisor && divisions.get(it.value) > 1);
    let pays = after.is_less(before, uniform_arithmetic) || (shares_reciprocal && after.is_within(before));
    if factors.len() < 2 || !pays {
        return None;
    }

    // Uniform and varying scalars each make a product of their own, so that neither waits for the other.
    let belong_together = |a: &Factor, b: &Factor| b.lanes == 1 && (a.rate > Rate::Draw) == (b.rate > Rate::Draw);
    let mut product = None;
    for group in factors.chunk_by(belong_together) {
        let mut part = None;
        for factor in group {
            let value = if factor.is_divisor {
                reciprocal(builder, factor.value)?
            } else {
                factor.value
            };
            part = Some(times(builder, part, value));
        }
        product = Some(times(builder, product, part?));
    }
    let (product, module) = (product?, &*builder.cursor.module);
    if module.ty(product) == module.ty(root) {
        return Some(product);
    }
    let (ty, splat) = (
        module.ty(root),
        Operands::from_elem(product, module.lane_count(root) as usize),
    );
    Some(builder.build(Op::CompositeConstruct, ty, &splat))
}

/// A product with one more factor, which has no fewer components than the others.
fn times(builder: &mut ProductBuilder, product: Option<Value>, factor: Value) -> Value {
    let lanes = |value| builder.cursor.module.lane_count(value);
    match product {
        None => factor,
        // The vector has to come first.
        Some(scalar) if lanes(factor) > lanes(scalar) => builder.multiply(factor, scalar),
        Some(so_far) => builder.multiply(so_far, factor),
    }
}

fn is_product(module: &Module, inst: Value) -> bool {
    matches!(module.op(inst), Op::FMul | Op::FDiv | Op::VectorTimesScalar) && module.numeric_of(inst).is_some()
}

/// Whether the factors of one product count among those of another.
fn is_part_of(module: &Module, facts: &Facts, user: Value, operand: Value) -> bool {
    is_product(module, user)
        && is_product(module, operand)
        && facts.can_absorb(module, user, operand)
        && (module.op(user) != Op::FDiv || module.operand(user, 0) == operand)
}

/// The factors of a product, and the work that it takes as it is.
fn flatten(module: &Module, facts: &Facts, root: Value) -> (Factors, Work) {
    let (mut factors, mut work, mut pending) = (Factors::new(), Work::default(), Operands::from_slice(&[root]));
    let mut count = 2;
    while let Some(inst) = pending.pop() {
        let is_one = |value| {
            module
                .constant_splat(value)
                .is_some_and(|bits| Some(bits) == one(module, value))
        };
        // A bare reciprocal multiplies nothing.
        let skipped = usize::from(module.op(inst) == Op::FDiv && is_one(module.operand(inst, 0)));
        if skipped == 0 {
            work.add(facts.rates.of(inst), module.lane_count(inst));
        }
        for (position, operand) in module.operands(inst).enumerate().skip(skipped) {
            if count < MAX_FACTORS && is_part_of(module, facts, inst, operand) {
                count += 1;
                pending.push(operand);
                continue;
            }
            let value = narrowest(module, operand);
            factors.push(Factor {
                value,
                is_divisor: module.op(inst) == Op::FDiv && position == 1,
                rate: facts.rates.of(value),
                lanes: module.lane_count(value),
            });
        }
    }
    (factors, work)
}

/// The scalar that a vector repeats, or else the value itself.
fn narrowest(module: &Module, value: Value) -> Value {
    if !matches!(module.op(value), Op::CompositeConstruct | Op::ConstantComposite) {
        return value;
    }
    let first = module.operand(value, 0);
    let is_splat = module.lane_count(first) == 1 && module.operands(value).all(|part| part == first);
    if is_splat { first } else { value }
}

fn work_of(factors: &[Factor]) -> Work {
    let (mut work, mut rate, mut lanes) = (Work::default(), Rate::Constant, 1);
    for (index, factor) in factors.iter().enumerate() {
        (rate, lanes) = (rate.max(factor.rate), lanes.max(factor.lanes));
        if index > 0 {
            work.add(rate, lanes);
        }
    }
    work
}

/// The bits of 1.0 in the format of a value.
fn one(module: &Module, value: Value) -> Option<u64> {
    Some(from_f64(module.numeric_of(value)?.scalar, 1.0))
}

fn reciprocal(builder: &mut ProductBuilder, value: Value) -> Option<Value> {
    let module = &mut *builder.cursor.module;
    let ty = module.ty(value);
    let one = module.constant_from_lanes(ty, [one(module, value)?; 4]);
    Some(builder.build(Op::FDiv, ty, &[one, value]))
}
