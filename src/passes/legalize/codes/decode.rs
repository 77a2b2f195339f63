//! Replaces each `Op::Decode` by the resource that it stands for, with a switch around each use if that may be several.

use rustc_hash::FxHashMap;

use super::super::refusal::{Illegality, refuse_about};
use super::super::switches::{reserve_cases, switch_with_labels};
use super::sources::Sources;
use crate::analysis::uniformity::Divergence;
use crate::diagnostics::Error;
use crate::edit::{conform_types, make_gradients_explicit};
use crate::ir::{Block, Cursor, Effect, Module, Op, Type, Value};
use crate::passes::Unit;

/// How many phis and selects are looked through for the tags that a code may have.
const MAX_TRACED: usize = 64;
/// How many instructions may stand between a reference and its use, which bounds the recursion.
const MAX_STEPS: u8 = 16;

const TOO_MANY: Illegality = Illegality {
    cause: "a resource is chosen at run time among too many to repeat its use for each",
    remedy: "bind them as one array, and choose by an index",
};
const NOT_REPEATABLE: Illegality = Illegality {
    cause: "a resource is chosen at run time, and what is done with it cannot be put under a branch",
    remedy: "bind the resources as one array, and choose by an index",
};

pub(super) fn decode(unit: &mut Unit, webs: &[Sources]) -> Result<(), Error> {
    let mut decoder = Decoder {
        webs,
        choices: FxHashMap::default(),
        carriers: FxHashMap::default(),
    };
    decoder.resolve_single(unit)?;
    if !decoder.choices.is_empty() {
        decoder.protect_derivatives(unit)?;
        // A use may depend on several choices, such as those of an image and a sampler. A round removes one of them.
        while decoder.expand(unit)? {}
    }
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    for &block in cfg.blocks() {
        module.retain_body(block, |_, inst| !decoder.carriers.contains_key(&inst));
    }
    // A source may have another storage class or format than the variable that held it.
    conform_types(module, cfg);
    Ok(())
}

struct Decoder<'a> {
    webs: &'a [Sources],
    /// The tags that each `Op::Decode` may have, where those are several or none.
    choices: FxHashMap<Value, Vec<u32>>,
    /// Those, and the pointers and handles that are derived from them, each with its first choice and its distance.
    carriers: FxHashMap<Value, (Value, u8)>,
}

impl<'a> Decoder<'a> {
    fn sources(&self, module: &Module, decode: Value) -> &'a Sources {
        &self.webs[module.literal_operand(decode, 1) as usize]
    }

    fn refuse(&self, module: &Module, inst: Value, choice: Value, obstacle: Illegality) -> Error {
        let sources = self.sources(module, choice);
        let subject = self.choices[&choice].first().map_or(inst, |&tag| sources.variable(tag));
        refuse_about(module, inst, subject, obstacle)
    }

    /// Decodes where only one source is possible, and notes the other choices.
    fn resolve_single(&mut self, unit: &mut Unit) -> Result<(), Error> {
        let (mut cases, mut excess) = (0, None);
        for &block in unit.cfg().blocks() {
            unit.module.rebuild_body(block, |cursor, inst| {
                if cursor.module.op(inst) != Op::Decode || excess.is_some() {
                    cursor.keep(inst);
                    return;
                }
                let sources = self.sources(cursor.module, inst);
                let reference = match possible_tags(cursor.module, sources, cursor.module.operand(inst, 0))[..] {
                    [tag] => sources.decode(cursor, inst, tag),
                    ref tags => {
                        self.choices.insert(inst, tags.to_vec());
                        cases += tags.len();
                        if cases > unit.growth_budget {
                            excess = Some(inst);
                        }
                        cursor.keep(inst)
                    }
                };
                cursor.module.replace(inst, reference);
            });
        }
        excess.map_or(Ok(()), |inst| Err(self.refuse(&unit.module, inst, inst, TOO_MANY)))
    }

    fn find_carriers(&mut self, unit: &mut Unit) {
        let (cfg, module) = (&*unit.cfg(), &unit.module);
        self.carriers.clear();
        for inst in cfg.blocks().iter().flat_map(|&block| module.code(block)) {
            let hands_on = match module.op(inst) {
                Op::Load => module.storage_class(module.operand(inst, 0)) == Some(spirv::StorageClass::UniformConstant),
                Op::CopyObject | Op::SampledImage | Op::Image | Op::ImageTexelPointer => true,
                op => op.is_access_chain(),
            };
            if self.choices.contains_key(&inst) {
                self.carriers.insert(inst, (inst, 0));
            } else if hands_on && let Some((choice, steps @ ..MAX_STEPS)) = self.carried(module, inst) {
                self.carriers.insert(inst, (choice, steps + 1));
            }
        }
    }

    /// The choice that is farthest behind the operands of an instruction.
    fn carried(&self, module: &Module, inst: Value) -> Option<(Value, u8)> {
        let carried = module.operands(inst).filter_map(|operand| self.carriers.get(&operand));
        carried.copied().max_by_key(|&(_, steps)| steps)
    }

    /// The choice that an instruction has to be repeated for, if it is a use.
    fn choice_of_use(&self, module: &Module, inst: Value) -> Option<Value> {
        if self.carriers.contains_key(&inst) || module.op(inst).is_marker() {
            return None;
        }
        self.carried(module, inst).map(|(choice, _)| choice)
    }

    /// Derivatives are undefined in a case that only some invocations of a quad take, so they are taken before it.
    fn protect_derivatives(&mut self, unit: &mut Unit) -> Result<(), Error> {
        self.find_carriers(unit);
        let (cfg, module) = (&*unit.cfg(), &mut unit.module);
        let divergence = Divergence::between_invocations(module, cfg);
        let mut failure = None;
        for &block in cfg.blocks() {
            module.rebuild_body(block, |cursor, inst| {
                let module = &*cursor.module;
                if matches!(module.op(inst).effect(), Effect::ImplicitSample | Effect::Derivative)
                    && let Some(choice) = self.choice_of_use(module, inst)
                    && !self.choices[&choice].is_empty()
                    && divergence.varies(module.operand(inst, 0))
                    && make_gradients_explicit(cursor, inst).is_none()
                {
                    failure = Some((inst, choice));
                }
                cursor.keep(inst);
            });
        }
        failure.map_or(Ok(()), |(inst, choice)| {
            Err(self.refuse(module, inst, choice, NOT_REPEATABLE))
        })
    }

    /// Puts each use under a switch on one of its choices. Says whether there was any.
    fn expand(&mut self, unit: &mut Unit) -> Result<bool, Error> {
        self.find_carriers(unit);
        let (cfg, module) = (&*unit.cfg(), &mut unit.module);
        for &block in cfg.blocks() {
            if let Some(choice) = self.choice_of_use(module, module[block].terminator) {
                return Err(self.refuse(module, module[block].terminator, choice, NOT_REPEATABLE));
            }
            for position in (0..module[block].body.len()).rev() {
                let inst = module[block].body[position];
                let Some(choice) = self.choice_of_use(module, inst) else {
                    continue;
                };
                if module.ty(inst) != Type::VOID && !module.is_plain_data(module.ty(inst)) {
                    return Err(self.refuse(module, inst, choice, NOT_REPEATABLE));
                }
                let cases = self.choices[&choice].len();
                if cases == 0 {
                    remove_unassigned_use(module, block, position);
                    continue;
                }
                if !reserve_cases(&mut unit.growth_budget, cfg, block, cases) {
                    return Err(self.refuse(module, inst, choice, TOO_MANY));
                }
                self.switch_on(module, block, position, choice);
            }
        }
        Ok(!cfg.is_current(module))
    }

    fn switch_on(&self, module: &mut Module, block: Block, position: usize, choice: Value) {
        let (inst, tags) = (module[block].body[position], &self.choices[&choice]);
        let (sources, code) = (self.sources(module, choice), module.operand(choice, 0));
        let selector = |cursor: &mut Cursor| sources.tag(cursor, code);
        switch_with_labels(module, block, position, tags, selector, |cursor, case| {
            let reference = sources.decode(cursor, choice, tags[case]);
            self.repeat(cursor, inst, choice, reference)
        });
    }

    /// Copies an instruction and the carriers that lead to it, with a reference in place of a choice.
    fn repeat(&self, cursor: &mut Cursor, inst: Value, choice: Value, reference: Value) -> Value {
        let copy = cursor.module.duplicate(inst);
        for position in 0..cursor.module.operand_count(inst) {
            let operand = cursor.module.operand(inst, position);
            if operand == choice {
                cursor.module.set_operand(copy, position, reference);
            } else if self.carriers.get(&operand).is_some_and(|&(_, steps)| steps > 0) {
                let repeated = self.repeat(cursor, operand, choice, reference);
                cursor.module.set_operand(copy, position, repeated);
            }
        }
        cursor.keep(copy)
    }
}

/// Using a resource that has never been assigned is undefined, so it may as well do nothing.
fn remove_unassigned_use(module: &mut Module, block: Block, position: usize) {
    let inst = module[block].body.remove(position);
    if module.ty(inst) != Type::VOID {
        let undefined = module.undef(module.ty(inst));
        module.replace(inst, undefined);
    }
}

/// The tags that a code may have, in order. An undefined one may have any, and is given the first.
fn possible_tags(module: &Module, sources: &Sources, code: Value) -> Vec<u32> {
    let bits = u64::from(sources.tag_bits());
    let has_no_tag =
        |value| module.op(value) == Op::ShiftLeftLogical && module.constant_int(module.operand(value, 1)) >= Some(bits);
    let (mut tags, mut pending, mut seen) = (Vec::new(), vec![code], Vec::new());
    while let Some(value) = pending.pop() {
        if seen.contains(&value) {
            continue;
        }
        seen.push(value);
        match module.op(value) {
            _ if seen.len() > MAX_TRACED => return (0..sources.count()).collect(),
            Op::Undef => {}
            Op::Constant => tags.push((module.scalar_bits(value) & ((1 << bits) - 1)) as u32),
            Op::Phi | Op::CopyObject => pending.extend(module.operands(value)),
            Op::Select => pending.extend(module.operands_from(value, 1)),
            Op::BitwiseOr if has_no_tag(module.operand(value, 0)) => pending.push(module.operand(value, 1)),
            _ if has_no_tag(value) => tags.push(0),
            _ => return (0..sources.count()).collect(),
        }
    }
    tags.retain(|&tag| tag < sources.count());
    tags.sort_unstable();
    tags.dedup();
    if tags.is_empty() && sources.count() > 0 {
        tags.push(0);
    }
    tags
}
