//! Gives values other types, and mends what depends on them.

use crate::analysis::Cfg;
use crate::ir::{Cursor, Func, Inst, Module, Op, Operands, Type, Value};

/// The largest aggregate that is converted member by member where `OpCopyLogical`, which wgpu cannot read, would do.
const MAX_SPELLED_LEAVES: usize = 256;

/// Gives each value the type that `new_type` has for it, if any.
///
/// Function types follow their parameters and results. A pointer may get a pointee that differs from the old one in its
/// layout: its initializer, and each value that is loaded or stored through it, is then converted.
pub fn retype(module: &mut Module, cfg: &Cfg, mut new_type: impl FnMut(&mut Module, Value) -> Option<Type>) {
    for value in module.all_values() {
        if module.as_type(value).is_some() {
            continue;
        }
        let Some(ty) = new_type(module, value) else { continue };
        module[value].ty = ty;
        if let (Some(initializer), Some(pointee)) = (module.initializer(value), module.pointee(value)) {
            let converted = convert_constant(module, initializer, pointee);
            module.set_initializer(value, Some(converted));
        }
    }
    for func in module.all_functions() {
        update_signature(module, func);
    }
    for &block in cfg.blocks() {
        module.rebuild_body(block, convert_transfer);
    }
}

/// Gives a function the type that its result and parameters have now.
pub fn update_signature(module: &mut Module, func: Func) {
    let typed = [module[func].value]
        .into_iter()
        .chain(module[func].params.iter().copied());
    let types: Operands = typed.map(|value| module.declaration(module.ty(value))).collect();
    let signature = module.intern_type(Op::TypeFunction, &types);
    module[func].signature = module.declaration(signature);
}

/// Gives an access chain or a copy of a pointer the storage class of its base, after that has been changed.
pub fn follow_base_class(module: &mut Module, derived: Value) {
    let base = module.operand(derived, 0);
    let (Some(class), Some(pointee)) = (module.storage_class(base), module.pointee(derived)) else {
        return;
    };
    if module.storage_class(derived) == Some(class) {
        return;
    }
    module[derived].ty = if module.op(derived) == Op::CopyObject {
        module.ty(base)
    } else {
        module.pointer_type(class, pointee)
    };
}

/// Keeps an instruction, with a conversion if it loads or stores another type than its pointer now points to.
fn convert_transfer(cursor: &mut Cursor, inst: Value) {
    let Some(pointee) = cursor
        .module
        .as_transfer(inst)
        .and_then(|transfer| cursor.module.pointee(transfer.pointer()))
    else {
        cursor.keep(inst);
        return;
    };
    if let Some(store) = cursor.module.as_store(inst) {
        let converted = convert(cursor, store.object(), pointee);
        cursor.module.set_operand(inst, 1, converted);
    } else if cursor.module.ty(inst) != pointee {
        let load = cursor.module.duplicate(inst);
        cursor.module[load].ty = pointee;
        cursor.keep(load);
        let converted = convert(cursor, load, cursor.module.ty(inst));
        cursor.module.replace(inst, converted);
        return;
    }
    cursor.keep(inst);
}

/// A value as a type that is [like](super::Likeness) its own. The recursion follows types, whose depth is limited.
pub fn convert(cursor: &mut Cursor, value: Value, to: Type) -> Value {
    if cursor.module.ty(value) == to {
        return value;
    }
    if cursor.module.op(value).is_constant() || cursor.module.op(value) == Op::Undef {
        return convert_constant(cursor.module, value, to);
    }
    if !cursor.module.is_aggregate(to) {
        return cursor.build(Op::Bitcast, to, &[value]);
    }
    if cursor.module.leaf_count(to) > MAX_SPELLED_LEAVES
        && cursor.module.is_plain_data(to)
        && cursor.module.preamble.is_at_least(4)
    {
        return cursor.build(Op::CopyLogical, to, &[value]);
    }
    let mut members = Operands::new();
    for (index, ty) in (0..).zip(member_types(cursor.module, to)) {
        let member = cursor.extract(value, index);
        members.push(convert(cursor, member, ty));
    }
    cursor.build(Op::CompositeConstruct, to, &members)
}

fn convert_constant(module: &mut Module, constant: Value, to: Type) -> Value {
    if module.ty(constant) == to {
        return constant;
    }
    match module.op(constant) {
        Op::ConstantNull => module.null(to),
        Op::Undef => module.undef(to),
        op @ (Op::ConstantComposite | Op::SpecConstantComposite) => {
            let mut members: Operands = module.operands(constant).collect();
            for (member, ty) in members.iter_mut().zip(member_types(module, to)) {
                *member = convert_constant(module, *member, ty);
            }
            module.intern(Inst::new(op, to), &members)
        }
        _ => constant,
    }
}

fn member_types(module: &Module, ty: Type) -> Vec<Type> {
    (0..module.member_count(ty).unwrap_or(0))
        .filter_map(|index| module.member_type(ty, index))
        .collect()
}
