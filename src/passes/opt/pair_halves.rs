//! Computes two 16-bit floats as one vector, where they are put into a vector anyway.
//!
//! AMD and NVIDIA do such a pair in one instruction, but their compilers join only what comes from the same vectors.
//! Other GPUs take the vector apart again. Each component goes through the same operations as before.

use spirv::Capability;

use crate::analysis::components::extracted_lane;
use crate::analysis::{DefiningBlocks, Users};
use crate::diagnostics::Error;
use crate::fold::{FloatRules, build_folded};
use crate::ir::{Block, Cursor, Module, Op, Operands, Shape, Traits, Value};
use crate::passes::{Pass, Progress, Unit};
use crate::util::IdMap;

pub(crate) const PASS: Pass = Pass::optimization("pair-halves", "computes pairs of 16-bit floats as vectors", run);

/// How many operations are followed back from a vector, which bounds the recursion.
const MAX_DEPTH: usize = 32;

/// Two scalars, for the low and the high half of a register.
type Pair = [Value; 2];

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    if !unit.module.preamble.has_capability(Capability::Float16) {
        return Ok(Progress::Unchanged);
    }
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let has_pair = |&block: &Block| module.code(block).any(|inst| gathers_twins(module, inst));
    let blocks: Vec<Block> = cfg.blocks().iter().copied().filter(has_pair).collect();
    if blocks.is_empty() {
        return Ok(Progress::Unchanged);
    }
    let pairing = Pairing {
        users: Users::of_all(module, cfg),
        homes: DefiningBlocks::new(module, cfg),
        floats: unit.floats,
    };
    let mut changed = false;
    for block in blocks {
        module.rebuild_body(block, |cursor, inst| {
            if gathers_twins(cursor.module, inst) {
                let parts = pairing.build_parts(cursor, block, inst);
                changed |= parts.len() < cursor.module.operand_count(inst);
                match parts[..] {
                    [whole] if cursor.module.forward(inst, whole) => return,
                    [_] => {}
                    _ => cursor.module.set_operands(inst, &parts),
                }
            }
            cursor.keep(inst);
        });
    }
    Ok(Progress::from(changed))
}

/// Whether an instruction makes a vector of 16-bit scalars, of which two that share a register are computed alike.
#[inline]
fn gathers_twins(module: &Module, inst: Value) -> bool {
    module.op(inst) == Op::CompositeConstruct
        && module.operand_count(inst) > 1
        && module.lane_count(inst) as usize == module.operand_count(inst)
        && module.shape(module.ty(module.operand(inst, 0))) == (Shape::Float { width: 16 })
        && pairs_of(module, inst).any(|pair| are_twins(module, pair))
}

fn pairs_of(module: &Module, construct: Value) -> impl Iterator<Item = Pair> {
    (0..module.operand_count(construct) / 2)
        .map(move |index| [0, 1].map(|half| module.operand(construct, 2 * index + half)))
}

/// Whether two instructions do the same, and a GPU could do both at once.
fn are_twins(module: &Module, [low, high]: Pair) -> bool {
    use Op as O;
    matches!(
        module.op(low),
        O::FAdd | O::FSub | O::FMul | O::Fma | O::FNegate | O::FMin | O::FMax | O::NMin | O::NMax
    ) && module.op(low) == module.op(high)
        && module[low].decorations == module[high].decorations
}

fn operand_pairs(module: &Module, [low, high]: Pair) -> impl Iterator<Item = Pair> {
    module.operands(low).zip(module.operands(high)).map(Pair::from)
}

struct Pairing {
    users: IdMap<Value, Users>,
    homes: DefiningBlocks,
    floats: FloatRules,
}

impl Pairing {
    /// The operands of a construct, with a vector for each pair that pays.
    fn build_parts(&self, cursor: &mut Cursor, block: Block, construct: Value) -> Operands {
        let pairs: Vec<Pair> = pairs_of(cursor.module, construct).collect();
        let mut parts = Operands::new();
        for &pair in &pairs {
            if self.pays(cursor.module, block, pair, MAX_DEPTH) {
                parts.push(self.build(cursor, block, pair, MAX_DEPTH));
            } else {
                parts.extend(pair);
            }
        }
        parts.extend(cursor.module.operands_from(construct, 2 * pairs.len()));
        parts
    }

    /// Whether computing a pair as a vector takes fewer instructions than gathering its scalars.
    fn pays(&self, module: &Module, block: Block, pair: Pair, depth: usize) -> bool {
        self.cost_as_vector(module, block, pair, depth)
            .is_some_and(|cost| cost < cost_to_gather(module, pair))
    }

    /// How many more instructions there are once twins are one, which is negative for a gain. `None` if either is
    /// needed elsewhere, or would move to another block.
    fn cost_as_vector(&self, module: &Module, block: Block, pair: Pair, depth: usize) -> Option<isize> {
        let is_only_for_this = |half| self.users.get(half).count == 1 && self.homes.of(half) == Some(block);
        if depth == 0 || !are_twins(module, pair) || !pair.into_iter().all(is_only_for_this) {
            return None;
        }
        // A negation is a modifier, and no instruction.
        let mut cost = if module.op(pair[0]) == Op::FNegate { 0 } else { -1 };
        for operands in operand_pairs(module, pair) {
            let gathered = cost_to_gather(module, operands);
            cost += match self.cost_as_vector(module, block, operands, depth - 1) {
                Some(as_vector) if as_vector < gathered => as_vector,
                _ => gathered + cost_of_lost_fusion(module, pair, operands),
            };
        }
        Some(cost)
    }

    /// The vector of a pair.
    fn build(&self, cursor: &mut Cursor, block: Block, pair: Pair, depth: usize) -> Value {
        let ty = cursor.module.vector_type(cursor.module.ty(pair[0]), 2);
        if !self.pays(cursor.module, block, pair, depth) {
            return build_folded(cursor, self.floats, Op::CompositeConstruct, ty, &pair);
        }
        let mut operands = Operands::new();
        for index in 0..cursor.module.operand_count(pair[0]) {
            let halves = pair.map(|half| cursor.module.operand(half, index));
            operands.push(self.build(cursor, block, halves, depth - 1));
        }
        let low = cursor.module[pair[0]];
        let vector = cursor.build(low.op, ty, &operands);
        (cursor.module[vector].decorations, cursor.module[vector].loc) = (low.decorations, low.loc);
        vector
    }
}

/// An instruction can read either half of one register for each of its own. Any other pair takes a move.
fn cost_to_gather(module: &Module, pair @ [low, high]: Pair) -> isize {
    let [first, second] = pair.map(|half| register_of(module, half));
    let is_free = low == high
        || pair.into_iter().all(|half| module.op(half).is_constant())
        || (first.is_some() && first == second);
    isize::from(!is_free)
}

/// Drivers fuse each scalar sum into the product that it takes, so where the products stay scalars, a sum of vectors is
/// one more instruction and not one fewer.
fn cost_of_lost_fusion(module: &Module, pair: Pair, operands: Pair) -> isize {
    let is_product = |operand| matches!(module.op(operand), Op::FMul | Op::Dot);
    let is_sum = matches!(module.op(pair[0]), Op::FAdd | Op::FSub);
    let may_fuse = is_sum && !module.traits(pair[0]).contains(Traits::PRECISE);
    if may_fuse && operands[0] != operands[1] && operands.into_iter().all(is_product) {
        2
    } else {
        0
    }
}

/// For a component that is extracted or loaded, what leads to its vector, and which two components of that it is among.
fn register_of(module: &Module, half: Value) -> Option<(Operands, u64)> {
    if let Some((vector, lane)) = extracted_lane(module, half) {
        return Some((Operands::from_slice(&[vector]), u64::from(lane / 2)));
    }
    let pointer = module.as_load(half)?.pointer();
    let lane = module.constant_int(module.as_chain(pointer)?.indices().next_back()?)?;
    let mut path: Operands = module.operands(pointer).collect();
    path.pop();
    Some((path, lane / 2))
}
