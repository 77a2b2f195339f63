//! Removes a store that a later one in the same block overwrites before anything can read it.

use smallvec::SmallVec;

use crate::analysis::memory::{Region, access, are_disjoint};
use crate::diagnostics::Error;
use crate::ir::{Effect, Module, Op, Value};
use crate::passes::{Pass, Progress, Unit};

pub(crate) const PASS: Pass = Pass::optimization("dead-stores", "removes stores that are overwritten unread", run);

/// How many later stores are remembered, which keeps each instruction constant-time.
const MAX_TRACKED: usize = 16;

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let mut dead = Vec::new();
    let (mut changed, mut has_local) = (false, false);
    for &block in cfg.blocks() {
        if module[block]
            .body
            .iter()
            .filter(|&&inst| module.op(inst) == Op::Store)
            .count()
            < 2
        {
            continue;
        }
        // The pointers that are stored through further down, with no read on the way.
        let mut overwritten: SmallVec<[(Region, Value); MAX_TRACKED]> = SmallVec::new();
        for &inst in module[block].body.iter().rev() {
            match module.op(inst).effect() {
                Effect::Store
                    if let access = access(module, inst)
                        && access.is_plain =>
                {
                    let pointer = module.operand(inst, 0);
                    if overwritten.iter().any(|&(_, later)| covers(module, later, pointer)) {
                        dead.push(inst);
                        has_local |= access.region == Region::Local;
                    } else if overwritten.len() < MAX_TRACKED {
                        overwritten.push((access.region, pointer));
                    }
                }
                _ if overwritten.is_empty() => {}
                Effect::Load
                    if let access = access(module, inst)
                        && access.is_plain =>
                {
                    let pointer = module.operand(inst, 0);
                    overwritten
                        .retain(|&mut (region, later)| region != access.region || are_disjoint(module, later, pointer));
                }
                Effect::ImageRead | Effect::ImplicitSample => {
                    overwritten.retain(|&mut (region, _)| region != Region::Buffer);
                }
                Effect::Pure | Effect::Guarded | Effect::Derivative | Effect::Marker => {}
                _ => overwritten.clear(),
            }
        }
        if !dead.is_empty() {
            module[block]
                .body
                .retain(|&inst| dead.pop_if(|&mut next| next == inst).is_none());
            changed = true;
        }
    }
    // A load looks back through only so many stores to a local array, and may now reach the one that it reads.
    Ok(if has_local {
        Progress::Unfinished
    } else {
        Progress::from(changed)
    })
}

/// Whether `whole` is `part`, or the base or a prefix of that access chain.
fn covers(module: &Module, whole: Value, part: Value) -> bool {
    let is_prefix = || {
        module.op(whole).is_access_chain()
            && module.operand_count(whole) < module.operand_count(part)
            && module.operands(whole).zip(module.operands(part)).all(|(a, b)| a == b)
    };
    whole == part || (module.op(part).is_access_chain() && (module.operand(part, 0) == whole || is_prefix()))
}
