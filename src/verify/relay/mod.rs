//! Carries what one stage has written to the runs of the next, in each of the two pipelines.
//!
//! Varyings are not compared, since linking moves and drops them. Each pipeline's next stage is given its own, so a
//! wrong one shows in what that stage does.

mod upstream;
mod wires;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirv::ExecutionModel;

pub use self::upstream::Upstream;
pub use self::wires::{Terminal, Wire, terminals};
use super::refinement::agree;
use super::values::Cell;
use super::world::{Numbers, fraction, scramble};
use crate::analysis::interface::Qualifiers;
use crate::fold::eval::{from_f64, to_f64};
use crate::ir::{Kind, Scalar};

/// How far the weights of a primitive's vertices are from adding up to one. Rounding does the like on a device.
const WEIGHT_ERROR: f64 = 1.0 / 512.0;

/// How much the weights vary across a quad whose inputs are smooth.
const SMOOTH_VARIATION: f64 = 1.0 / 64.0;

/// The defined scalars of one vertex, or of one patch, primitive or payload.
pub type Bundle = FxHashMap<Wire, (Scalar, u64)>;

/// Tells apart the vertices of a run: by invocation and event, or by index.
pub type BundleKey = (usize, Option<u32>);

/// What one run has handed on.
#[derive(Default)]
pub struct Emitted {
    pub vertices: BTreeMap<BundleKey, Bundle>,
    pub coarse: BTreeMap<BundleKey, Bundle>,
}

impl Emitted {
    pub fn scalar_count(&self) -> usize {
        self.vertices
            .values()
            .chain(self.coarse.values())
            .map(Bundle::len)
            .sum()
    }

    /// Forgets the floats that another run of the same module has not given too, within the tolerance of fast math.
    pub fn keep_stable(&mut self, other: &Self) {
        for (own, other) in [(&mut self.vertices, &other.vertices), (&mut self.coarse, &other.coarse)] {
            for (key, bundle) in own {
                bundle.retain(|wire, &mut (format, bits)| {
                    let again = other.get(key).and_then(|bundle| bundle.get(wire));
                    again.is_some_and(|&(_, again)| agree(format, bits, again, true))
                });
            }
        }
    }
}

/// What both pipelines have handed on in one trial, side by side.
pub struct Batch {
    vertices: Vec<[Bundle; 2]>,
    coarse: Vec<[Bundle; 2]>,
}

impl Batch {
    pub fn new([first, mut second]: [Emitted; 2], is_fast_math: bool) -> Self {
        let pair_up = |first: BTreeMap<BundleKey, Bundle>, second: &mut BTreeMap<BundleKey, Bundle>| {
            let mut pairs = Vec::new();
            for (key, mut original) in first {
                // Which NaN a stage hands on is up to the device, and so is what interpolation makes of it.
                original.retain(|_, &mut (format, bits)| format.kind != Kind::Float || !to_f64(format, bits).is_nan());
                let mut other = second.remove(&key).unwrap_or_default();
                if is_fast_math {
                    undo_rounding(&original, &mut other);
                }
                pairs.push([original, other]);
            }
            pairs
        };
        Self {
            vertices: pair_up(first.vertices, &mut second.vertices),
            coarse: pair_up(first.coarse, &mut second.coarse),
        }
    }
}

/// Gives each float the nearest value of the original that is within the tolerance, lest the next stage magnify it.
fn undo_rounding(original: &Bundle, other: &mut Bundle) {
    for (format, bits) in other.values_mut() {
        // A flat float may travel as an integer.
        let float = Scalar {
            kind: Kind::Float,
            ..*format
        };
        let is_candidate = |&&(known, known_bits): &&(Scalar, u64)| {
            known.width == format.width
                && (known_bits == *bits || (known == float && agree(float, known_bits, *bits, true)))
        };
        let distance = |&&(_, known_bits): &&(Scalar, u64)| (known_bits.abs_diff(*bits), known_bits);
        if let Some(&(_, nearest)) = original.values().filter(is_candidate).min_by_key(distance) {
            *bits = nearest;
        }
    }
}

/// A stage's place in its pipeline.
#[derive(Clone, Copy, Default)]
pub struct Relay<'a> {
    /// What the stage before has handed on, if there is one.
    pub upstream: Option<&'a Upstream>,
    /// The stage after.
    pub reader: Option<ExecutionModel>,
    /// Which of the two pipelines it is in.
    pub side: usize,
}

/// One invocation that asks for its inputs.
pub struct Receiver<'a> {
    pub stage: ExecutionModel,
    pub invocation: usize,
    pub numbers: Numbers<'a>,
    pub is_fast_math: bool,
}

impl Relay<'_> {
    /// The key by which steering can give an input another value.
    pub fn key(&self, terminal: &Terminal) -> Option<u64> {
        self.upstream?.key(self.side, terminal.wire)
    }

    /// The value of an input; undefined unless the stage before has given it one of its type.
    pub fn receive(&self, terminal: &Terminal, receiver: &Receiver) -> Cell {
        if let Some(bits) = self
            .key(terminal)
            .and_then(|key| receiver.numbers.steered(key, terminal.format))
        {
            return Some(bits);
        }
        let primitive = match receiver.stage {
            ExecutionModel::Fragment => receiver.invocation / 4,
            ExecutionModel::TessellationControl | ExecutionModel::MeshEXT => 0,
            _ => receiver.invocation,
        };
        let (upstream, turn) = (self.upstream?, receiver.numbers.turn(primitive));
        // One undefined varying can spoil a whole run, so a run that is made again after a fault is spared those.
        let is_spared = receiver.stage == ExecutionModel::Fragment && receiver.numbers.runs_alone();
        let batch = pick(&upstream.sound_batches, turn)
            .filter(|_| is_spared)
            .or_else(|| pick(&upstream.batches, turn))?;
        let start = receiver.numbers.random(scramble(11, primitive as u64)) as usize >> 8;
        let look_up = |pair: &[Bundle; 2]| {
            let &(format, bits) = pair[self.side].get(&terminal.wire)?;
            (format == terminal.format).then_some(bits)
        };
        // Some front ends say only in the mesh stage that a varying is per-primitive.
        if let Some(bits) = pick(&batch.coarse, start).and_then(look_up) {
            return Some(bits);
        }
        let first = if receiver.stage == ExecutionModel::TessellationEvaluation {
            0
        } else {
            start
        };
        let of_vertex = |index: usize| pick(&batch.vertices, first + index).and_then(look_up);
        let is_interpolated = receiver.stage == ExecutionModel::Fragment
            && terminal.format.kind == Kind::Float
            && !terminal.qualifiers.intersects(Qualifiers::UNINTERPOLATED);
        if is_interpolated && !receiver.numbers.draws_points() {
            interpolate(terminal, [of_vertex(0)?, of_vertex(1)?, of_vertex(2)?], receiver)
        } else {
            of_vertex(terminal.element.unwrap_or(0))
        }
    }
}

fn pick<T>(items: &[T], turn: usize) -> Option<&T> {
    items.get(turn.checked_rem(items.len())?)
}

/// Each kind of interpolation has weights of its own. Only fast math may count on a constant to come out as it went in.
fn interpolate(terminal: &Terminal, vertices: [u64; 3], receiver: &Receiver) -> Cell {
    let (format, numbers) = (terminal.format, &receiver.numbers);
    if receiver.is_fast_math && vertices == [vertices[0]; 3] {
        return Some(vertices[0]);
    }
    let kind = scramble(12, (terminal.qualifiers & Qualifiers::INTERPOLATION).bits().into());
    let variation = if numbers.has_smooth_quads() {
        SMOOTH_VARIATION
    } else {
        1.0
    };
    let (mut sum, mut total) = (0.0, 0.0);
    for (corner, bits) in (0..).zip(vertices) {
        let random = |place: usize| fraction(numbers.random(scramble(scramble(kind, corner), place as u64)));
        let weight = random(!(receiver.invocation / 4)) + variation * random(receiver.invocation);
        sum += weight * to_f64(format, bits);
        total += weight;
    }
    let number = sum / total * (1.0 - WEIGHT_ERROR);
    (!number.is_nan()).then(|| from_f64(format, number))
}
