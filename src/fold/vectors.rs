//! Finds the one instruction that best builds a vector.
//!
//! Constructs, inserts and shuffles all just route components. Each component is traced to where it really comes from,
//! and the vector is then built from those sources directly, which leaves the instructions in between to die.
//!
//! An undefined component stays undefined, and is written as zero. Any value would be allowed, but shaders that leave out
//! an alpha rely on what drivers make of that.

use super::{Folded, rewrite};
use crate::analysis::components::{Route, extracted_lane, route};
use crate::ir::{Module, Op, Operands, Type, Value};

/// How many routing instructions a component is traced through: enough for an insert into each of four.
const MAX_DEPTH: usize = 5;

/// Where a component can be had. With neither source, it is undefined.
#[derive(Clone, Copy, Default)]
struct LaneSource {
    scalar: Option<Value>,
    lane: Option<(Value, u32)>,
}

impl LaneSource {
    fn is_undefined(&self) -> bool {
        self.scalar.is_none() && self.lane.is_none()
    }

    fn is_lane(&self, vector: Value, lane: u32) -> bool {
        self.lane == Some((vector, lane))
    }
}

#[inline(never)]
pub(super) fn rebuild(module: &mut Module, inst: Value) -> Option<Folded> {
    let count = module.lane_count(inst) as usize;
    if is_at_its_simplest(module, inst, count) {
        return None;
    }
    // Tracing far can find more vectors than one instruction takes, where a shorter trace does not.
    for depth in [MAX_DEPTH, 1] {
        let mut sources = [LaneSource::default(); 4];
        for (lane, source) in (0..).zip(&mut sources[..count]) {
            *source = trace(module, inst, lane, depth);
        }
        // A component of a long vector is not traced, so it can be had only from this instruction.
        if sources
            .iter()
            .any(|source| source.lane.is_some_and(|(vector, _)| vector == inst))
        {
            return None;
        }
        if let Some(same) = existing(module, module.ty(inst), &sources[..count]) {
            return Some(Folded::Into(same));
        }
        let ty = module.ty(inst);
        let plans = [as_whole_parts, as_shuffle, as_insert, as_construct];
        if let Some((op, operands)) = plans.iter().find_map(|plan| plan(module, ty, &sources[..count])) {
            return rewrite(module, inst, op, &operands);
        }
    }
    None
}

/// Spots the commonest cases, which need no tracing: a construct of computed parts, and a narrowing swizzle of one.
#[inline]
fn is_at_its_simplest(module: &Module, inst: Value, count: usize) -> bool {
    let is_computed = |part| {
        !matches!(
            module.op(part),
            Op::CompositeExtract | Op::CompositeInsert | Op::CompositeConstruct | Op::VectorShuffle
        ) && !matches!(module.op(part), Op::Undef | Op::ConstantComposite)
    };
    let first = module.operand(inst, 0);
    match module.op(inst) {
        Op::CompositeConstruct => {
            module.operand_count(inst) > 1 && module.op(first) != Op::Constant && module.operands(inst).all(is_computed)
        }
        Op::VectorShuffle => {
            first == module.operand(inst, 1) && count < module.lane_count(first) as usize && is_computed(first)
        }
        _ => false,
    }
}

#[inline(always)]
fn trace(module: &Module, mut vector: Value, mut lane: u32, depth: usize) -> LaneSource {
    for step in 0..depth + 1 {
        match module.op(vector) {
            Op::Undef => return LaneSource::default(),
            // Looking into a constant costs no step.
            Op::ConstantComposite => {}
            op if step == depth || op.is_spec_constant() => break,
            _ => {}
        }
        match route(module, vector, lane) {
            Route::Lane(inner, inner_lane) => (vector, lane) = (inner, inner_lane),
            Route::Scalar(scalar) if module.op(scalar) != Op::Undef => {
                return LaneSource {
                    scalar: Some(scalar),
                    lane: extracted_lane(module, scalar),
                };
            }
            Route::Scalar(_) | Route::Undefined => return LaneSource::default(),
            Route::Computed => break,
        }
    }
    LaneSource {
        scalar: None,
        lane: Some((vector, lane)),
    }
}

/// A constant or an existing vector that has these components.
fn existing(module: &mut Module, ty: Type, sources: &[LaneSource]) -> Option<Value> {
    if sources.iter().all(LaneSource::is_undefined) {
        return Some(module.undef(ty));
    }
    if let Some((vector, _)) = sources[0].lane {
        let is_in_place = |(lane, source): (u32, &LaneSource)| source.is_lane(vector, lane);
        return (module.ty(vector) == ty && (0..).zip(sources).all(is_in_place)).then_some(vector);
    }
    let mut lanes = [0; 4];
    for (bits, source) in lanes
        .iter_mut()
        .zip(sources)
        .filter(|(_, source)| !source.is_undefined())
    {
        *bits = module.constant_int(source.scalar?)?;
    }
    Some(module.constant_from_lanes(ty, lanes))
}

type Rebuilt = Option<(Op, Operands)>;

/// A construct that takes whole vectors, and scalars that are no vector's component.
fn as_whole_parts(module: &mut Module, ty: Type, sources: &[LaneSource]) -> Rebuilt {
    parts(module, ty, sources, false)
}

/// A construct that also takes components which have been extracted.
fn as_construct(module: &mut Module, ty: Type, sources: &[LaneSource]) -> Rebuilt {
    parts(module, ty, sources, true)
}

fn parts(module: &mut Module, ty: Type, mut sources: &[LaneSource], allow_extracts: bool) -> Rebuilt {
    let mut operands = Operands::new();
    while let Some(first) = sources.first() {
        let is_whole = |&(vector, _): &(Value, u32)| {
            let run = sources.get(..module.lane_count(vector) as usize);
            run.is_some_and(|run| (0..).zip(run).all(|(lane, source)| source.is_lane(vector, lane)))
        };
        let part = match first.lane.filter(is_whole) {
            Some((vector, _)) => vector,
            None if first.is_undefined() => module.undef(module.component_type(ty)),
            None => first.scalar.filter(|_| allow_extracts || first.lane.is_none())?,
        };
        operands.push(part);
        sources = &sources[module.lane_count(part) as usize..];
    }
    Some((Op::CompositeConstruct, operands))
}

/// One scalar put into a vector that has all the other components in place.
fn as_insert(module: &mut Module, ty: Type, sources: &[LaneSource]) -> Rebuilt {
    let in_place = |(lane, source): (u32, &LaneSource)| source.lane.filter(|&(_, found)| found == lane);
    let (base, _) = (0..)
        .zip(sources)
        .find_map(in_place)
        .filter(|&(base, _)| module.ty(base) == ty)?;
    let mut others = (0..).zip(sources).filter(|&(lane, source)| !source.is_lane(base, lane));
    let (lane, source) = others.next().filter(|_| others.next().is_none())?;
    Some((
        Op::CompositeInsert,
        Operands::from_slice(&[source.scalar?, base, module.literal(lane)]),
    ))
}

/// A shuffle of two vectors, of which the second may be made for the constant or undefined components.
fn as_shuffle(module: &mut Module, ty: Type, sources: &[LaneSource]) -> Rebuilt {
    let mut vectors = sources
        .iter()
        .filter_map(|source| source.lane)
        .map(|(vector, _)| vector);
    let first = vectors.next()?;
    let mut second = vectors.find(|&vector| vector != first);
    let (mut constants, mut has_constants, mut has_undefined) = ([0; 4], false, false);
    let mut picks = [0; 4];
    for (index, source) in sources.iter().enumerate() {
        picks[index] = match (source.lane, source.scalar) {
            (Some((vector, lane)), _) if vector == first => lane,
            (Some((vector, lane)), _) if Some(vector) == second => module.lane_count(first) + lane,
            (None, None) if second.is_none() && !has_constants => {
                has_undefined = true;
                module.lane_count(first) + index as u32
            }
            (None, Some(scalar)) if second.is_none() && !has_undefined => {
                (constants[index], has_constants) = (module.constant_int(scalar)?, true);
                module.lane_count(first) + index as u32
            }
            _ => return None,
        };
    }
    if has_constants {
        // An insert does as well for a single constant, and needs no constant vector.
        if let Some(insert) = as_insert(module, ty, sources) {
            return Some(insert);
        }
        second = Some(module.constant_from_lanes(ty, constants));
    }
    second = second.or_else(|| has_undefined.then(|| module.undef(ty)));
    let picks = picks[..sources.len()].iter().map(|&pick| module.literal(pick));
    Some((
        Op::VectorShuffle,
        [first, second.unwrap_or(first)].into_iter().chain(picks).collect(),
    ))
}
