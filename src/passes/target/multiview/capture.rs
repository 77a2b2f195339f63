//! Turns outputs into locals that are copied out once, at the exit.
//!
//! Promotion then makes one value of each, whatever partial writes and read-backs it went through. The locals start as
//! zero and not undefined, so that an output which only some views write is seen to depend on the view.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::{Cause, Lowering, MultiviewObstacle, Refusable};
use crate::analysis::accesses::{Use, UseKind};
use crate::edit::follow_base_class;
use crate::ir::{Block, Func, Module, Op, Shape, Traits, Type, Value};
use crate::passes::remarks::describe_varying;

/// An output variable, or one member if it is a struct.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Part {
    pub variable: Value,
    pub member: Option<u32>,
}

/// A part that a function writes.
pub(super) struct CapturedOutput {
    pub func: Func,
    pub part: Part,
    pub role: OutputKind,
    /// The one store of it.
    pub store: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OutputKind {
    Position,
    PerView,
    Shared,
}

impl Part {
    /// The parameters of a decoration on the member, or else on the variable.
    pub fn decoration(self, module: &Module, kind: Decoration) -> Option<&[u32]> {
        let block = self
            .member
            .and(module.pointee(self.variable))
            .map(|ty| module.declaration(ty));
        let on_member = block.and_then(|block| module.find_decoration(block, self.member, kind));
        on_member.or_else(|| module.find_decoration(self.variable, None, kind))
    }

    pub fn built_in(self, module: &Module) -> Option<BuiltIn> {
        BuiltIn::from_u32(*self.decoration(module, Decoration::BuiltIn)?.first()?)
    }
}

/// `uses` are those that the function makes of outputs, each with its variable.
pub(super) fn capture(
    module: &mut Module,
    lowering: &Lowering,
    func: Func,
    uses: &[(Value, Use)],
    exit: Block,
) -> Refusable<Vec<CapturedOutput>> {
    let entries = lowering.stages.entries_of(func).iter();
    let listed = entries
        .flat_map(|&entry| &module.preamble.entry_points[entry].interface)
        .copied();
    let variables: BTreeSet<Value> = listed.filter(|&variable| is_output(module, variable)).collect();
    let mut locals = BTreeMap::new();
    for variable in variables {
        match module.pointee(variable).filter(|&ty| can_be_local(module, ty)) {
            Some(ty) => {
                let first = module.initializer(variable).unwrap_or_else(|| module.null(ty));
                locals.insert(variable, module.local_variable(func, ty, Some(first)));
            }
            None if lowering.layout.is_per_view(variable) => {
                let message = format!("no local can hold the type of {}", describe_varying(module, variable));
                return Err(MultiviewObstacle::new(Cause::Unsupported, message));
            }
            None => {}
        }
    }
    let written = redirect(module, uses, &locals)?;
    let mut outputs = Vec::new();
    for (&variable, &local) in &locals {
        let whole = Part { variable, member: None };
        for part in parts(module, variable) {
            let role = match part.built_in(module) {
                Some(BuiltIn::Position) => OutputKind::Position,
                _ if lowering.layout.is_per_view(variable) => OutputKind::PerView,
                _ => OutputKind::Shared,
            };
            let is_initialized = role != OutputKind::Shared && module.initializer(variable).is_some();
            // A built-in that was never written must stay so: ClipDistance needs a capability.
            if is_initialized || written.contains(&part) || written.contains(&whole) {
                let mut cursor = module.at_end(exit);
                let [from, to] = [local, variable].map(|base| cursor.member_pointer(base, part.member.as_slice()));
                let value = cursor.load(from);
                let store = cursor.store(to, value);
                outputs.push(CapturedOutput {
                    func,
                    part,
                    role,
                    store,
                });
            }
        }
    }
    Ok(outputs)
}

pub(super) fn is_output(module: &Module, pointer: Value) -> bool {
    module.storage_class(pointer) == Some(StorageClass::Output)
}

/// A block can, as it is split into its members at once. An array of blocks might not be.
fn can_be_local(module: &Module, ty: Type) -> bool {
    let element = module.strip_arrays(ty);
    module.is_plain_data(ty) && (element == ty || !module.traits(module.declaration(element)).contains(Traits::BLOCK))
}

fn is_struct(module: &Module, pointer: Value) -> bool {
    module
        .pointee(pointer)
        .is_some_and(|ty| module.shape(ty) == Shape::Struct)
}

fn parts(module: &Module, variable: Value) -> Vec<Part> {
    match module
        .pointee(variable)
        .filter(|_| is_struct(module, variable))
        .and_then(|ty| module.member_count(ty))
    {
        Some(count) => (0..count)
            .map(|member| Part {
                variable,
                member: Some(member),
            })
            .collect(),
        None => vec![Part { variable, member: None }],
    }
}

/// Makes the code use the locals, and returns the parts that it may write.
fn redirect(module: &mut Module, uses: &[(Value, Use)], locals: &BTreeMap<Value, Value>) -> Refusable<FxHashSet<Part>> {
    let mut member_of: FxHashMap<Value, u32> = FxHashMap::default();
    let mut written = FxHashSet::default();
    for &(
        variable,
        Use {
            kind,
            inst,
            position,
            pointer,
            ..
        },
    ) in uses
    {
        let Some(&local) = locals.get(&variable) else { continue };
        let part = Part {
            variable,
            member: member_of.get(&pointer).copied(),
        };
        let is_whole_struct = part.member.is_none() && is_struct(module, variable);
        // A local block has to be split, which only loads and stores allow.
        if kind == UseKind::Escape || (is_whole_struct && module.op(inst) == Op::CopyMemory) {
            let message = format!(
                "an {} takes a pointer to {}",
                module.op(inst),
                describe_varying(module, variable)
            );
            return Err(MultiviewObstacle::new(Cause::Unsupported, message).at(module, inst));
        }
        if pointer == variable {
            module.set_operand(inst, position, local);
        }
        if matches!(kind, UseKind::Store | UseKind::OtherWrite) {
            written.insert(part);
        } else if matches!(kind, UseKind::Chain | UseKind::Copy) {
            let first_index = module
                .as_chain(inst)
                .and_then(|chain| module.constant_int(chain.indices().next()?));
            let member = if is_whole_struct {
                first_index.map(|index| index as u32)
            } else {
                part.member
            };
            member_of.extend(member.map(|member| (inst, member)));
            follow_base_class(module, inst);
        }
    }
    Ok(written)
}
