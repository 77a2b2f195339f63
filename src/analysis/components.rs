//! The components of vectors and the members of composites: sets of them, and where one comes from.

use crate::ir::{Module, Op, Value, VectorShuffle};

/// A set of the members of a composite. The last bit stands for all those that have no bit of their own.
pub type Members = u16;

/// Every member.
pub const ALL: Members = Members::MAX;

/// The set that holds one member.
#[inline]
pub fn member(index: u32) -> Members {
    1 << index.min(Members::BITS - 1)
}

/// Whether a member can be taken out of a set by itself.
#[inline]
pub fn has_own_bit(index: u32) -> bool {
    index < Members::BITS - 1
}

/// How many instructions a component is followed through. Folding leaves far shorter chains.
const MAX_ROUTING_STEPS: usize = 16;

/// Where the instruction that gives a vector takes one component from.
#[derive(Clone, Copy)]
pub enum Route {
    /// This component of another vector.
    Lane(Value, u32),
    /// This scalar.
    Scalar(Value),
    /// Nowhere: a shuffle leaves it undefined.
    Undefined,
    /// The instruction is not one that only routes components.
    Computed,
}

/// Follows a component of a vector of known length back through one construct, insert or shuffle.
#[inline(always)]
pub fn route(module: &Module, vector: Value, lane: u32) -> Route {
    if let Some(insert) = module.as_insert(vector) {
        return if insert.first_index() == lane {
            Route::Scalar(insert.object())
        } else {
            Route::Lane(insert.composite(), lane)
        };
    }
    if let Some(shuffle) = module.as_shuffle(vector) {
        let length = |input| module.member_count(module.ty(input));
        // A long vector has no length here.
        let Some(first_length) = length(shuffle.first()) else {
            return Route::Computed;
        };
        return match shuffle.pick(lane) {
            VectorShuffle::UNDEFINED => Route::Undefined,
            picked if picked < first_length => Route::Lane(shuffle.first(), picked),
            picked if length(shuffle.second()).is_some() => Route::Lane(shuffle.second(), picked - first_length),
            _ => Route::Computed,
        };
    }
    if matches!(
        module.op(vector),
        Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite
    ) {
        let mut rest = lane;
        for part in module.operands(vector) {
            match module.member_count(module.ty(part)) {
                Some(length) if rest < length => return Route::Lane(part, rest),
                None if rest == 0 => return Route::Scalar(part),
                length => rest -= length.unwrap_or(1),
            }
        }
    }
    Route::Computed
}

/// The short vector and the index that a scalar is extracted from.
#[inline]
pub fn extracted_lane(module: &Module, scalar: Value) -> Option<(Value, u32)> {
    let extract = module.as_extract(scalar)?;
    (module.lane_count(extract.composite()) > 1).then(|| (extract.composite(), extract.first_index()))
}

/// Follows a component of a scalar or short vector back through constructs, inserts, shuffles, extracts and copies.
///
/// Gives the value that holds it first, with its index there; `None` if a shuffle leaves it undefined.
pub fn origin(module: &Module, mut value: Value, mut index: u32) -> Option<(Value, u32)> {
    for _ in 0..MAX_ROUTING_STEPS {
        (value, index) = match route(module, value, index) {
            Route::Lane(vector, lane) => (vector, lane),
            Route::Scalar(scalar) => (scalar, 0),
            Route::Undefined => return None,
            Route::Computed if module.op(value) == Op::CopyObject => (module.operand(value, 0), index),
            Route::Computed if let Some(lane) = extracted_lane(module, value) => lane,
            Route::Computed => break,
        };
    }
    Some((value, index))
}
