//! Makes types agree where a front end has been loose with them, or a pointer has come to lead elsewhere.
//!
//! HLSL has one type where SPIR-V has one for each storage class, layout and image format. So the operands of an
//! instruction are taken to be right, and its result follows them. Where a value must have a given type, as an argument
//! or what is stored must, it is converted: an aggregate member by member, and a pointer or handle by a *cast*. That is
//! an `OpBitcast` which keeps the IR well typed until inlining or promotion has removed the need for it.

use rustc_hash::FxHashMap;
use spirv::{MemoryAccess, StorageClass};

use super::retype::convert;
use crate::analysis::Cfg;
use crate::ir::{Block, Cursor, Func, Module, Op, Operands, Shape, Type, Value};
use crate::util::Changed;

/// The operands of an `OpTypeImage` that HLSL's types do not tell apart.
const IMAGE_DEPTH: usize = 2;
const IMAGE_FORMAT: usize = 6;
/// How many pointers may lead to one another, which bounds the recursion.
const MAX_INDIRECTIONS: u8 = 3;

/// Makes every instruction of `cfg` well typed whose types are [alike](Likeness), and leaves the others as they are.
pub fn conform_types(module: &mut Module, cfg: &Cfg) -> Changed {
    let mut conformer = Conformer::default();
    for (func, blocks) in cfg.functions() {
        for &block in blocks {
            module.rebuild_body(block, |cursor, inst| conformer.inst(cursor, inst));
            conformer.returned(module, func, block);
        }
        // Only now do the values on back edges have their types.
        for &block in blocks {
            conformer.phis(module, block);
        }
    }
    conformer.changed
}

/// Which types are one in HLSL: those that differ only in layouts, storage classes and image formats.
#[derive(Default)]
pub struct Likeness(FxHashMap<(Type, Type), bool>);

impl Likeness {
    /// Whether an instruction is a cast that [`conform_types`] has made.
    pub fn is_cast(&mut self, module: &Module, inst: Value) -> bool {
        module.op(inst) == Op::Bitcast
            && !module.is_plain_data(module.ty(inst))
            && self.holds(module, module.ty(module.operand(inst, 0)), module.ty(inst), 0)
    }

    fn holds(&mut self, module: &Module, a: Type, b: Type, indirections: u8) -> bool {
        if a == b {
            return true;
        }
        if let Some(&known) = self.0.get(&(a, b)) {
            return known;
        }
        let operands = |ty| module.operands(module.declaration(ty));
        let is_alike = match (module.shape(a), module.shape(b)) {
            (Shape::Pointer { pointee: Some(x), .. }, Shape::Pointer { pointee: Some(y), .. }) => {
                // Two device addresses are data, with a real cast between them.
                !(module.is_plain_data(a) && module.is_plain_data(b))
                    && indirections < MAX_INDIRECTIONS
                    && self.holds(module, x, y, indirections + 1)
            }
            (Shape::Array { element: x, .. }, Shape::Array { element: y, .. })
            | (Shape::RuntimeArray { element: x }, Shape::RuntimeArray { element: y }) => {
                module.member_count(a) == module.member_count(b) && self.holds(module, x, y, indirections)
            }
            (Shape::Struct, Shape::Struct) | (Shape::SampledImage, Shape::SampledImage) => {
                let mut members = operands(a).zip(operands(b));
                operands(a).len() == operands(b).len()
                    && members.all(|(x, y)| self.holds(module, module.ty(x), module.ty(y), indirections))
            }
            (Shape::Image, Shape::Image) => {
                let mut pairs = operands(a).zip(operands(b)).enumerate();
                pairs.all(|(position, (x, y))| x == y || position == IMAGE_DEPTH || position == IMAGE_FORMAT)
            }
            _ => false,
        };
        self.0.insert((a, b), is_alike);
        is_alike
    }
}

#[derive(Default)]
struct Conformer {
    likeness: Likeness,
    changed: Changed,
}

impl Conformer {
    fn inst(&mut self, cursor: &mut Cursor, inst: Value) {
        if self.likeness.is_cast(cursor.module, inst) {
            // Its users follow its operand, or get a cast of their own.
            cursor.module[inst].op = Op::CopyObject;
            self.changed = true;
        }
        let module = &mut *cursor.module;
        if module.op(inst) == Op::CopyLogical && module.ty(module.operand(inst, 0)) == module.ty(inst) {
            module[inst].op = Op::CopyObject;
        }
        if let Some(ty) = result_type(module, inst)
            && ty != module.ty(inst)
            && (self.likeness.holds(module, ty, module.ty(inst), 0) || is_alias(module, inst, ty))
        {
            module[inst].ty = ty;
            self.changed = true;
        }
        if module.op(inst) == Op::CopyObject
            && !module.is_plain_data(module.ty(inst))
            && module.ty(module.operand(inst, 0)) == module.ty(inst)
            && module.forward(inst, module.operand(inst, 0))
        {
            return;
        }
        align_device_access(module, inst);
        for position in 0..module.operand_count(inst) {
            if let Some(wanted) = operand_type(cursor.module, inst, position) {
                self.operand(cursor, inst, position, wanted);
            }
        }
        cursor.keep(inst);
    }

    fn returned(&mut self, module: &mut Module, func: Func, block: Block) {
        if module.ending(block) == Op::ReturnValue {
            let (terminator, wanted) = (module[block].terminator, module.ty(module[func].value));
            self.operand(&mut module.at_end(block), terminator, 0, wanted);
        }
    }

    fn phis(&mut self, module: &mut Module, block: Block) {
        for phi in module[block].phis.clone() {
            for position in 0..module.operand_count(phi).min(module[block].preds().len()) {
                let (pred, wanted) = (module[block].preds()[position], module.ty(phi));
                self.operand(&mut module.at_end(pred), phi, position, wanted);
            }
        }
    }

    fn operand(&mut self, cursor: &mut Cursor, inst: Value, position: usize, wanted: Type) {
        let operand = cursor.module.operand(inst, position);
        let ty = cursor.module.ty(operand);
        if ty != wanted && can_convert(cursor.module, wanted) && self.likeness.holds(cursor.module, ty, wanted, 0) {
            let converted = convert(cursor, operand, wanted);
            cursor.module.set_operand(inst, position, converted);
            self.changed = true;
        }
    }
}

/// Whether an instruction passes on the alias of a buffer. DXC may give that the type of the buffer, or of an element.
fn is_alias(module: &Module, inst: Value, ty: Type) -> bool {
    let is_buffer = matches!(
        module.shape(ty),
        Shape::Pointer {
            class: StorageClass::Uniform | StorageClass::StorageBuffer,
            ..
        }
    );
    module.op(inst) == Op::CompositeConstruct
        || (is_buffer && matches!(module.op(inst), Op::Load | Op::CompositeExtract))
}

/// Whether a value of a type can be put together, in at most as many steps as an instruction has operands.
fn can_convert(module: &Module, ty: Type) -> bool {
    let limit = if module.preamble.is_at_least(4) && module.is_plain_data(ty) {
        u32::MAX as usize
    } else {
        60_000
    };
    module.leaf_count(ty) < limit
}

/// The type that the operands give the result, for an instruction that passes on a part of one.
fn result_type(module: &mut Module, inst: Value) -> Option<Type> {
    let first = module.optional_operand(inst, 0)?;
    match module.op(inst) {
        Op::CopyObject => Some(module.ty(first)),
        Op::Load => module.pointee(first),
        Op::AccessChain | Op::InBoundsAccessChain => {
            let class = module.storage_class(first)?;
            let pointee = module.indexed_pointee(first, module.operands_from(inst, 1))?;
            let is_right = module.storage_class(inst) == Some(class) && module.pointee(inst) == Some(pointee);
            (!is_right).then(|| module.pointer_type(class, pointee))
        }
        Op::CompositeExtract => member_at(module, module.ty(first), &module.literal_operands(inst, 1)),
        Op::CompositeConstruct if holds_buffer_for_alias(module, inst) => {
            let members: Operands = module
                .operands(inst)
                .map(|member| module.declaration(module.ty(member)))
                .collect();
            Some(module.intern_type(Op::TypeStruct, &members))
        }
        Op::SampledImage if module.shape(module.ty(first)) == Shape::Image => {
            let image = module.declaration(module.ty(first));
            Some(module.intern_type(Op::TypeSampledImage, &[image]))
        }
        Op::Image if module.shape(module.ty(first)) == Shape::SampledImage => {
            Some(module.ty(module.operand(module.declaration(module.ty(first)), 0)))
        }
        _ => None,
    }
}

/// Whether a struct is built from a pointer to a buffer, and has the buffer itself as that member.
fn holds_buffer_for_alias(module: &Module, construct: Value) -> bool {
    let ty = module.ty(construct);
    let is_alias = |(index, member)| {
        module
            .pointee(member)
            .is_some_and(|to| module.member_type(ty, index) == Some(to))
    };
    module.shape(ty) == Shape::Struct && (0..).zip(module.operands(construct)).any(is_alias)
}

/// The type that an operand must have, where that is given.
fn operand_type(module: &Module, inst: Value, position: usize) -> Option<Type> {
    let ty = module.ty(inst);
    match (module.op(inst), position) {
        (Op::Store, 1) => module.pointee(module.operand(inst, 0)),
        (Op::FunctionCall, 1..) => Some(module.ty(*module[module.callee(inst)?].params.get(position - 1)?)),
        (Op::CompositeConstruct, _) => module.member_type(ty, position as u32),
        (Op::CompositeInsert, 0) => member_at(module, ty, &module.literal_operands(inst, 2)),
        (Op::CompositeInsert, 1) | (Op::Select, 1 | 2) => Some(ty),
        _ => None,
    }
}

fn member_at(module: &Module, composite: Type, indices: &[u32]) -> Option<Type> {
    indices
        .iter()
        .try_fold(composite, |ty, &index| module.member_type(ty, index))
}

/// A method's loads and stores say nothing of alignment, which they must once `this` is a device address.
fn align_device_access(module: &mut Module, inst: Value) {
    let Some(transfer) = module.as_transfer(inst) else {
        return;
    };
    let pointer = transfer.pointer();
    if module.storage_class(pointer) != Some(StorageClass::PhysicalStorageBuffer)
        || transfer.memory_access() != MemoryAccess::NONE
    {
        return;
    }
    let Some(pointee) = module.pointee(pointer) else { return };
    let alignment = scalar_alignment(module, pointee, &mut FxHashMap::default());
    let own = if module.op(inst) == Op::Load { 1 } else { 2 };
    let mut operands: Operands = module.operands(inst).take(own).collect();
    operands.extend([module.literal(MemoryAccess::ALIGNED.bits()), module.literal(alignment)]);
    module.set_operands(inst, &operands);
}

/// The size of the largest scalar in a type, which every layout aligns it to.
fn scalar_alignment(module: &Module, ty: Type, known: &mut FxHashMap<Type, u32>) -> u32 {
    match module.shape(ty) {
        Shape::Int { width, .. } | Shape::Float { width } | Shape::EncodedFloat { width } => width / 8,
        Shape::Pointer { .. } => 8,
        _ if let Some(&alignment) = known.get(&ty) => alignment,
        _ => {
            let parts = module.operands(module.declaration(ty));
            let parts = parts.filter_map(|part| module.as_type(part));
            let alignment = parts.map(|part| scalar_alignment(module, part, known)).max();
            known.insert(ty, alignment.unwrap_or(1));
            known[&ty]
        }
    }
}
