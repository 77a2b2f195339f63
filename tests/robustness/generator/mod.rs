//! Makes a compute, vertex or fragment shader from a seed, in the shapes that several front ends write.
//!
//! Every program ends, and has no race and no undefined behaviour. One that suits lavapipe also computes floats only
//! where they are exact, so all drivers must agree on its buffers. Each seed draws its features, and how often each kind
//! of statement appears, because a fault often needs a lot of one thing and none of another.

mod addresses;
mod arithmetic;
mod blocks;
mod constants;
mod descriptors;
mod expressions;
mod features;
mod floats;
mod functions;
mod guards;
mod halves;
mod images;
mod inputs;
mod interface;
mod iterators;
mod loops;
mod memory;
mod narrow_storage;
mod observations;
mod ray_queries;
mod reals;
mod records;
mod selections;
mod siblings;
mod stages;
mod subgroups;
mod types;

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use spirv::Op;

use self::blocks::Body;
pub use self::features::{Feature, Features};
use self::functions::Callee;
use self::interface::Interface;
pub use self::interface::{BUFFER_WORDS, WORKGROUPS};
use self::types::{Kind, Ty};
use super::assembler::Assembler;

/// The minor versions of SPIR-V that programs have, each with the oldest Vulkan that takes it.
pub const ENVS: [(u32, &str); 3] = [(3, "vulkan1.1"), (5, "vulkan1.2"), (6, "vulkan1.3")];

/// A generated shader.
pub struct Program {
    pub words: Vec<u32>,
    /// The oldest Vulkan version that takes it.
    pub env: &'static str,
    pub features: Features,
}

pub fn generate(seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let (minor, env) = ENVS[rng.usize(..ENVS.len())];
    let statements = STATEMENTS
        .iter()
        .flat_map(|&(most, statement)| vec![statement; rng.usize(..=most)])
        .collect();
    let mut generator = Generator {
        features: Features::draw(&mut rng, minor),
        input_weight: rng.u32(..8),
        has_vector_ids: rng.bool(),
        rng,
        statements,
        ..Generator::default()
    };
    (generator.out.minor, generator.out.stage) = (minor, generator.features.stage);
    generator.choose_types();
    generator.declare_interface();
    let size = 4 << generator.rng.u32(..4);
    for _ in 0..generator.rng.u32(..4) {
        generator.helper(size);
    }
    let main = generator.main(size);
    Program {
        words: generator.out.finish(main, interface::INVOCATIONS),
        env,
        features: generator.features,
    }
}

type Statement = fn(&mut Generator);

/// Each kind of statement, with the most weight that it can draw. One that does not fit its place writes nothing.
const STATEMENTS: [(usize, Statement); 35] = [
    (6, Generator::observe_something),
    (5, Generator::declare_local),
    (9, Generator::assign),
    (5, Generator::assign_register),
    (2, Generator::observe_in_one_branch),
    (4, Generator::copy_and_index),
    (2, Generator::load_whole),
    (1, Generator::read_under_bounds_check),
    (6, Generator::copy_in_waterfall_loop),
    (1, Generator::divide_unless_by_zero),
    (1, Generator::shift_and_select),
    (6, Generator::use_narrow_storage),
    (1, Generator::use_specialized_array),
    (9, Generator::access_through_address),
    (9, Generator::use_texture),
    (5, Generator::use_storage_image),
    (9, Generator::use_reals),
    (16, Generator::compute_halves),
    (1, Generator::look_up_in_table),
    (1, Generator::compute_siblings),
    (6, Generator::relaxed_chain),
    (5, Generator::discard),
    (9, Generator::derivative),
    (2, Generator::iterate),
    (2, Generator::repeat_invariant),
    (1, Generator::atomic),
    (10, Generator::branch_on_condition),
    (1, Generator::assign_and_read_under_one_condition),
    (4, Generator::switch),
    (8, Generator::repeat),
    (6, Generator::leave_on_condition),
    (8, Generator::call),
    (12, Generator::subgroup_operation),
    (2, Generator::exchange_through_shared_memory),
    (9, Generator::use_ray_query),
];

#[derive(Clone, Copy, PartialEq)]
struct Value {
    id: u32,
    ty: Ty,
}

#[derive(Default)]
struct Generator {
    rng: Rng,
    features: Features,
    /// The weight of values that come from outside, against those that may fold.
    input_weight: u32,
    /// Whether the length of a long vector is a constant, and not a literal.
    has_vector_ids: bool,
    /// Each as often as its weight.
    kinds: Vec<Kind>,
    aggregates: Vec<Ty>,
    statements: Vec<Statement>,
    out: Assembler,
    types: HashMap<Ty, u32>,
    interface: Interface,
    callees: Vec<Callee>,
    body: Body,
    /// The instructions that are safe to write again wherever their result is in scope.
    recipes: HashMap<u32, (Op, Vec<u32>)>,
    /// What has been marked `NonUniform`.
    non_uniform: HashSet<u32>,
}

impl Generator {
    fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Prefers the last few, so that results feed each other.
    fn pick_recent<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        let first = if self.rng.bool() {
            choices.len().saturating_sub(3)
        } else {
            0
        };
        self.rng.choice(&choices[first..]).copied()
    }

    /// Tries a few kinds, since many do not fit the program or the place.
    fn statement(&mut self) {
        let written = self.body.code.0.len();
        for _ in 0..4 {
            if self.body.code.0.len() == written {
                self.rng.choice(&self.statements).copied().unwrap_or(Self::assign)(self);
            }
        }
    }

    /// Writes up to `most` statements, and stops early if control cannot go on.
    fn statements(&mut self, most: u32) {
        for _ in 0..self.rng.u32(..=most).max(self.rng.u32(..2)) {
            if self.body.block.is_some() && self.body.statements_left > 0 {
                self.body.statements_left -= 1;
                self.statement();
            }
        }
    }
}
