//! Scalar replacement: splits local structs, arrays and matrices into a variable for each member that is used.
//!
//! All levels are split at once. A member that is indexed at run time, or whose pointer escapes, stays in one piece
//! while its siblings are split.

mod loads;
mod phis;
mod places;

use rustc_hash::FxHashSet;

use self::places::{Place, Places};
use crate::diagnostics::Error;
use crate::ir::{Cursor, Op, Operands, Type, Value};
use crate::passes::{Pass, Progress, Unit};

pub(crate) const PASS: Pass = Pass::optimization("split", "splits local aggregates into their members", run);

pub(crate) const PHIS: Pass = Pass::optimization("split-phis", "gives each member of a struct its own phi", phis::run);

pub(crate) const LOADS: Pass = Pass::optimization(
    "split-loads",
    "loads only the members of an aggregate that are used",
    loads::run,
);

/// The same pass, with the threshold that the options give.
pub(crate) const LOADS_ON_REQUEST: Pass = Pass {
    is_requested: Some(|options| options.resources.load_threshold.is_some()),
    run: loads::run_on_request,
    ..LOADS
};

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let Some(places) = Places::plan(module, cfg) else {
        return Ok(Progress::Unchanged);
    };
    let mut declared = FxHashSet::default();
    for &block in cfg.blocks().iter().filter(|&&block| places.is_used_in(block)) {
        module.rebuild_body(block, |cursor, inst| {
            let is_repeated = cursor.module.op(inst) == Op::DebugDeclare
                && places.split_place(cursor.module.operand(inst, 1)).is_some()
                && !declared.insert(cursor.module.declaration_key(inst));
            if !is_repeated {
                rewrite(cursor, &places, inst);
            }
        });
    }
    for (func, _) in cfg.functions() {
        module[func]
            .variables
            .retain(|&variable| places.split_place(variable).is_none());
    }
    Ok(Progress::Changed)
}

fn rewrite(cursor: &mut Cursor, places: &Places, inst: Value) {
    let Some(place) = cursor
        .module
        .subject_pointer(inst)
        .and_then(|pointer| places.split_place(pointer))
    else {
        cursor.keep(inst);
        return;
    };
    match cursor.module.op(inst) {
        Op::Load => {
            let members = load_members(cursor, places, place);
            cursor.module.rewrite(inst, Op::CompositeConstruct, &members);
            cursor.keep(inst);
        }
        _ if let Some(whole) = cursor.module.as_store(inst) => store(cursor, places, place, whole.object()),
        Op::DebugDeclare => declare(cursor, places, place, &mut cursor.module.operands(inst).collect()),
        _ => shorten_chain(cursor, places, place, inst),
    }
}

/// Starts an access chain at the variable that it leads into.
fn shorten_chain(cursor: &mut Cursor, places: &Places, mut place: Place, chain: Value) {
    let module = &mut *cursor.module;
    let mut indices = module.as_chain(chain).expect("any other use pins the place").indices();
    let variable = loop {
        if let Some(variable) = places.variable(place) {
            break variable;
        }
        // A chain that ends at a split place needs no pointer, as all its users are rewritten.
        let Some(index) = indices.next() else { return };
        place = places.member(place, module.scalar_bits(index) as u32);
    };
    let operands: Operands = [variable].into_iter().chain(indices).collect();
    if operands.len() == 1 && module.ty(variable) == module.ty(chain) {
        module.replace(chain, variable);
    } else {
        module.set_operands(chain, &operands);
        cursor.keep(chain);
    }
}

fn load_members(cursor: &mut Cursor, places: &Places, place: Place) -> Operands {
    let mut values = Operands::new();
    for (_, member) in places.members(place) {
        values.push(match places.variable(member) {
            Some(variable) => cursor.load(variable),
            None => {
                let members = load_members(cursor, places, member);
                cursor.build(Op::CompositeConstruct, places.ty(member), &members)
            }
        });
    }
    values
}

fn store(cursor: &mut Cursor, places: &Places, place: Place, value: Value) {
    if let Some(variable) = places.variable(place) {
        cursor.store(variable, value);
        return;
    }
    for (index, member) in places.members(place) {
        let part = cursor.extract(value, index);
        store(cursor, places, member, part);
    }
}

/// Declares each piece to debuggers, with the indices that lead to it.
fn declare(cursor: &mut Cursor, places: &Places, place: Place, operands: &mut Operands) {
    if let Some(variable) = places.variable(place) {
        operands[1] = variable;
        cursor.build(Op::DebugDeclare, Type::VOID, operands);
        return;
    }
    for (index, member) in places.members(place) {
        if !cursor.module.debug.may_add_marker() {
            return;
        }
        operands.push(cursor.module.constant_u32(index));
        declare(cursor, places, member, operands);
        operands.pop();
    }
}
