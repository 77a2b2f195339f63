//! All that a stage has handed on, and the keys by which steering can replace it in both pipelines at once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Batch, Bundle, Wire};
use crate::fold::eval::to_f64;
use crate::ir::{Kind, Scalar};
use crate::verify::world::scramble;

#[derive(Default)]
pub struct Upstream {
    pub(super) batches: Vec<Batch>,
    /// The same, with only the vertices that have a finite value on each wire that any has.
    pub(super) sound_batches: Vec<Batch>,
    /// For each pipeline. Wires that have always carried the same values have the same key, wherever they are.
    keys: [FxHashMap<Wire, u64>; 2],
}

impl Upstream {
    /// Under fast math the values need not be the same, so nothing can be steered.
    pub fn new(batches: Vec<Batch>, is_fast_math: bool) -> Self {
        let mut keys: [FxHashMap<Wire, u64>; 2] = Default::default();
        if !is_fast_math {
            add_keys(&mut keys, batches.iter().flat_map(|batch| &batch.vertices).collect());
            add_keys(&mut keys, batches.iter().flat_map(|batch| &batch.coarse).collect());
        }
        Self {
            sound_batches: sound_batches(&batches),
            batches,
            keys,
        }
    }

    pub(super) fn key(&self, side: usize, wire: Wire) -> Option<u64> {
        self.keys[side].get(&wire).copied()
    }
}

/// Batches are not mixed, since the corners of a triangle have had the same uniforms.
fn sound_batches(batches: &[Batch]) -> Vec<Batch> {
    let all = batches.iter().flat_map(|batch| &batch.vertices);
    let wires: FxHashSet<&Wire> = all.flat_map(|[original, _]| original.keys()).collect();
    let is_finite = |&(format, bits): &(Scalar, u64)| format.kind != Kind::Float || to_f64(format, bits).is_finite();
    let is_sound = |[original, _]: &&[Bundle; 2]| original.len() == wires.len() && original.values().all(is_finite);
    let mut sound = Vec::new();
    for batch in batches {
        let vertices: Vec<_> = batch.vertices.iter().filter(is_sound).cloned().collect();
        if !vertices.is_empty() {
            sound.push(Batch {
                vertices,
                coarse: batch.coarse.clone(),
            });
        }
    }
    // What is the same at all corners has no gradient, and a level of detail is then undefined.
    let most = sound.iter().map(varied_wires).max().unwrap_or(0);
    sound.retain(|batch| 2 * varied_wires(batch) > most || most == 0);
    sound
}

/// How many wires differ between the vertices of a batch.
fn varied_wires(batch: &Batch) -> usize {
    let varies = |&(wire, value): &(&Wire, _)| batch.vertices.iter().any(|[other, _]| other.get(wire) != Some(value));
    batch.vertices[0][0].iter().filter(varies).count()
}

/// A wire that never changes gets no key, as the other pipeline may have its value as a constant.
fn add_keys(keys: &mut [FxHashMap<Wire, u64>; 2], mut pairs: Vec<&[Bundle; 2]>) {
    // The second pipeline may have any value where the first has none.
    let wires: FxHashSet<&Wire> = pairs.iter().flat_map(|pair| pair[0].keys()).collect();
    pairs.retain(|pair| pair[0].len() == wires.len());
    let Some(first) = pairs.first() else { return };
    for (side, keys) in keys.iter_mut().enumerate() {
        for (&wire, &(format, bits)) in &first[side] {
            let values = || {
                pairs
                    .iter()
                    .map(|pair| pair[side].get(&wire).map_or(0, |&(_, bits)| bits))
            };
            if values().any(|other| other != bits) {
                keys.insert(wire, values().fold(format.width.into(), scramble));
            }
        }
    }
}
