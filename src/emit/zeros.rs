//! Makes a zero of each undefined value that a pass has introduced.
//!
//! Passes use one for whatever cannot matter: a dead component, a phi's operand on a path that never reads it. Drivers
//! and translators have crashed on `OpUndef`, so a module whose phis take none is not given any.

use rustc_hash::FxHashMap;
use spirv::Capability;

use crate::analysis::Cfg;
use crate::ir::{Block, Cursor, Module, Op, Operands, Shape, Type, Value};

/// The most scalars in a value with device addresses that is spelled out. A larger one stays undefined.
const MAX_SPELLED_LEAVES: usize = 1024;

pub(super) fn define_undefined_values(module: &mut Module, cfg: &Cfg) {
    let mut introduced = module.take_introduced_undefs();
    if introduced.is_empty() {
        return;
    }
    introduced.sort_unstable();
    spare_phi_operands(module, cfg, &introduced);
    let mut with_addresses = Vec::new();
    for undef in introduced {
        let ty = module.ty(undef);
        if module.has_null(ty) {
            let zero = module.null(ty);
            module.replace(undef, zero);
        } else if module.holds_address(ty) && module.is_plain_data(ty) && module.leaf_count(ty) <= MAX_SPELLED_LEAVES {
            with_addresses.push(undef);
        }
    }
    if !with_addresses.is_empty() {
        for (_, blocks) in cfg.functions() {
            build_zeros(module, blocks, &with_addresses);
        }
    }
}

/// Where a phi takes an `OpUndef` of the input's, lets the others outside loop headers keep theirs. A zero would cost a
/// move for each component on each early return.
fn spare_phi_operands(module: &mut Module, cfg: &Cfg, introduced: &[Value]) {
    let (mut has_own, mut operands) = (false, Vec::new());
    for &block in cfg.blocks() {
        for &phi in &module[block].phis {
            for (edge, value) in module.operands(phi).enumerate() {
                if module.op(value) != Op::Undef {
                    continue;
                }
                if introduced.binary_search(&value).is_err() {
                    has_own = true;
                } else if !module[block].merge().is_loop() {
                    operands.push((phi, edge, value));
                }
            }
        }
    }
    if !has_own {
        return;
    }
    // Other uses of the same value still become zero.
    let mut twins = FxHashMap::default();
    for (phi, edge, undef) in operands {
        let twin = *twins.entry(undef).or_insert_with(|| module.add(module[undef], &[]));
        module.set_operand(phi, edge, twin);
    }
}

/// No constant can hold a device address, so each function builds those of the values that it uses.
fn build_zeros(module: &mut Module, blocks: &[Block], undefs: &[Value]) {
    let insts: Vec<Value> = blocks.iter().flat_map(|&block| module[block].insts()).collect();
    module.at_start(blocks[0], |cursor| {
        let mut zeros = FxHashMap::default();
        for inst in insts {
            for position in 0..cursor.module.operand_count(inst) {
                let operand = cursor.module.operand(inst, position);
                if undefs.binary_search(&operand).is_ok() {
                    let zero = zero(cursor, cursor.module.ty(operand), &mut zeros);
                    cursor.module.set_operand(inst, position, zero);
                }
            }
        }
    });
}

/// The recursion follows types, whose depth is limited.
fn zero(cursor: &mut Cursor, ty: Type, known: &mut FxHashMap<Type, Value>) -> Value {
    if !cursor.module.holds_address(ty) {
        return cursor.module.null(ty);
    }
    if let Some(&zero) = known.get(&ty) {
        return zero;
    }
    let zero = if !matches!(cursor.module.shape(ty), Shape::Pointer { .. }) {
        let mut members = Operands::new();
        for index in 0..cursor.module.member_count(ty).unwrap_or(0) {
            let member = cursor.module.member_type(ty, index).expect("the index is in range");
            members.push(zero(cursor, member, known));
        }
        cursor.build(Op::CompositeConstruct, ty, &members)
    } else if cursor.module.preamble.has_capability(Capability::Int64) {
        let long = cursor.module.int_type(64, false);
        let address = cursor.module.null(long);
        cursor.build(Op::ConvertUToPtr, ty, &[address])
    } else {
        let word = cursor.module.int_type(32, false);
        let pair = cursor.module.vector_type(word, 2);
        let address = cursor.module.null(pair);
        cursor.build(Op::Bitcast, ty, &[address])
    };
    known.insert(ty, zero);
    zero
}
