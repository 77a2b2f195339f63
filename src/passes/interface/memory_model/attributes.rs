//! Follows `Coherent` and `Volatile` from declarations to the pointers and images that lead there.

use rustc_hash::FxHashMap;
use spirv::StorageClass;

use crate::analysis::Cfg;
use crate::analysis::memory::root;
use crate::ir::{Decoration, Module, Op, Shape, Type, Value};
use crate::util::IdMap;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct MemoryQualifiers: u8 {
        const COHERENT = 1;
        const VOLATILE = 1 << 1;
    }
}

impl MemoryQualifiers {
    pub fn of(decoration: &Decoration) -> Self {
        match spirv::Decoration::from_u32(decoration.kind) {
            Some(spirv::Decoration::Coherent) => Self::COHERENT,
            Some(spirv::Decoration::Volatile) => Self::VOLATILE,
            _ => Self::empty(),
        }
    }
}

/// The qualifiers of each pointer and image. One that may lead to several places has those of all.
pub(super) struct QualifiedValues {
    /// Those of the variable, parameter or member that a value points into.
    inherited: IdMap<Value, MemoryQualifiers>,
    /// Those of the members anywhere inside a type, by its declaration.
    inside: IdMap<Value, MemoryQualifiers>,
    of_members: FxHashMap<(Value, u32), MemoryQualifiers>,
}

impl QualifiedValues {
    pub fn new(module: &Module, cfg: &Cfg) -> Self {
        let mut found = Self {
            inherited: IdMap::new(module.value_count()),
            inside: IdMap::new(module.value_count()),
            of_members: FxHashMap::default(),
        };
        for value in module.all_values() {
            found.note_decorations(module, value);
        }
        let mut flows = Vec::new();
        for (func, blocks) in cfg.functions() {
            for inst in blocks.iter().flat_map(|&block| module[block].insts()) {
                let on_path = found.on_path(module, inst);
                found.inherited[inst] |= on_path;
                note_flows(module, module[func].value, inst, &mut flows);
            }
        }
        found.propagate(module, flows);
        found
    }

    /// What applies to an access of all that a pointer points to, or of an image.
    pub fn of(&self, module: &Module, value: Value) -> MemoryQualifiers {
        let inside = module.pointee(value).map(|ty| self.inside.get(module.declaration(ty)));
        self.inherited.get(value) | inside.unwrap_or_default()
    }

    fn note_decorations(&mut self, module: &Module, value: Value) {
        for decoration in module.decorations(value) {
            let qualifiers = MemoryQualifiers::of(decoration);
            match decoration.member {
                _ if qualifiers.is_empty() => {}
                Some(member) => {
                    *self.of_members.entry((value, member)).or_default() |= qualifiers;
                    self.inside[value] |= qualifiers;
                }
                None => self.inherited[value] |= qualifiers,
            }
        }
        // An untyped pointer gets those of the whole type that its variable or access chain names.
        if matches!(module.shape(module.ty(value)), Shape::Pointer { pointee: None, .. }) {
            for operand in module.operands(value) {
                self.inherited[value] |= self.inside[operand];
            }
        }
        // A type is made after its members.
        if matches!(module.op(value), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray) {
            for member in module.operands(value) {
                let qualifiers = self.inside[member];
                self.inside[value] |= qualifiers;
            }
        }
    }

    /// The qualifiers of the members that an access chain steps into.
    fn on_path(&self, module: &Module, inst: Value) -> MemoryQualifiers {
        let skipped = match module.op(inst) {
            op if op.is_access_chain() => 1,
            Op::PtrAccessChain => 2,
            _ => return MemoryQualifiers::empty(),
        };
        let mut qualifiers = MemoryQualifiers::empty();
        let mut ty: Option<Type> = module.pointee(module.operand(inst, 0));
        for index in module.operands_from(inst, skipped) {
            let Some(outer) = ty else { break };
            let member = module.constant_int(index).unwrap_or(0) as u32;
            qualifiers |= self
                .of_members
                .get(&(module.declaration(outer), member))
                .copied()
                .unwrap_or_default();
            ty = module.member_type(outer, member);
        }
        qualifiers
    }

    fn propagate(&mut self, module: &Module, mut flows: Vec<(Value, Value)>) {
        flows.sort_unstable();
        let mut pending: Vec<Value> = module
            .all_values()
            .filter(|&value| !self.inherited[value].is_empty())
            .collect();
        while let Some(value) = pending.pop() {
            let first = flows.partition_point(|&(from, _)| from < value);
            let qualifiers = self.inherited[value];
            for &(_, to) in flows[first..].iter().take_while(|&&(from, _)| from == value) {
                if !self.inherited[to].contains(qualifiers) {
                    self.inherited[to] |= qualifiers;
                    pending.push(to);
                }
            }
        }
    }
}

/// Adds a pair for each way in which an instruction hands on a pointer or an image. `function` stands for its results.
fn note_flows(module: &Module, function: Value, inst: Value, flows: &mut Vec<(Value, Value)>) {
    let is_reference = |&value: &Value| {
        matches!(
            module.shape(module.strip_arrays(module.ty(value))),
            Shape::Pointer { .. } | Shape::Image | Shape::SampledImage
        )
    };
    if let Some(callee) = module.callee(inst) {
        let passed = module.operands_from(inst, 1).zip(module[callee].params.iter().copied());
        flows.extend(passed.filter(|(argument, _)| is_reference(argument)));
        flows.push((module[callee].value, inst));
    } else if let Some(store) = module.as_store(inst) {
        if is_reference(&store.object()) && holds_references(module, store.pointer()) {
            flows.push((store.object(), root(module, store.pointer())));
        }
    } else if module.op(inst) == Op::ReturnValue {
        flows.extend(
            module
                .operands(inst)
                .filter(is_reference)
                .map(|result| (result, function)),
        );
    } else if is_reference(&inst)
        && module
            .as_load(inst)
            .is_none_or(|load| holds_references(module, load.pointer()))
    {
        flows.extend(
            module
                .operands(inst)
                .filter(is_reference)
                .map(|operand| (operand, inst)),
        );
    }
}

/// Whether qualifiers on this memory are meant for what its contents refer to. Those on a buffer are for the buffer.
fn holds_references(module: &Module, pointer: Value) -> bool {
    use StorageClass::{Function, Private, UniformConstant};
    matches!(
        module.storage_class(pointer),
        Some(Function | Private | UniformConstant)
    )
}
