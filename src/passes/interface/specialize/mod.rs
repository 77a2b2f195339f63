//! Fixes specialization constants, and everything at module level that is derived from them.
//!
//! It runs on a module that has just been lifted, whose declarations stand in the arena after those that they use.
//! So one sweep in arena order sees every operand settled. Function bodies are left to the clean-up.

mod checks;
mod expressions;
mod values;

pub(crate) use values::{divide_among, settle};

use crate::diagnostics::Error;
use crate::edit::retype;
use crate::ir::{Effect, Inst, Module, Op, Operands, Traits, Type, Value};
use crate::passes::{Pass, Progress, Unit};
use crate::util::{Id, IdMap};

pub(crate) const PASS: Pass = Pass::on_request(
    "specialize",
    "fixes specialization constants and what is derived from them",
    |options| !options.specialization.is_empty(),
    run,
);

/// Fails if the values make the module invalid, as an array of no elements would.
fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let settings = settle(module, &unit.options.specialization)?;
    if !settings.defaults.is_empty() {
        // A module has to be valid with its defaults, even if every pipeline overrides them.
        let mut trial = module.clone();
        if fix(&mut trial, &[&settings.fixed[..], &settings.defaults].concat())?.is_some() {
            checks::layouts(&trial)?;
        }
    }
    for &(constant, bits) in &settings.defaults {
        module[constant] = module.with_default(constant, bits);
    }
    let new_types = fix(module, &settings.fixed)?;
    checks::workgroup_sizes(module)?;
    if let Some(new_types) = new_types {
        retype(module, cfg, |module, value| new_types.get(module.ty(value)));
        checks::uses_of_arrays(module, cfg)?;
        checks::layouts(module)?;
    }
    Ok(Progress::Changed)
}

/// The type that stands for each of those that a constant has changed.
type NewTypes = IdMap<Type, Option<Type>>;

/// Gives constants their bits, and settles the declarations that follow from them. `None` if no type has changed.
fn fix(module: &mut Module, constants: &[(Value, u64)]) -> Result<Option<NewTypes>, Error> {
    let (mut new_types, declared) = (NewTypes::default(), module.value_count());
    for &(constant, bits) in constants {
        let plain = module.constant(module.ty(constant), bits);
        module.replace(constant, plain);
    }
    let mut has_new_shapes = false;
    for value in (0..declared).map(Value::from_index) {
        if let Some(ty) = module.as_type(value) {
            has_new_shapes |= respecify_type(module, ty, has_new_shapes, &mut new_types)?;
            continue;
        }
        // A constant needs its new type before it is evaluated. Code gets its types once all of them are known.
        if has_new_shapes && module.op(value).effect() == Effect::Declaration {
            module[value].ty = new_types.get(module.ty(value)).unwrap_or(module.ty(value));
        }
        if let Some(plain) = expressions::evaluate(module, value) {
            module.replace(value, plain);
        }
    }
    module.retain_roots(|module, root| !module.is_replaced(root) || module.traits(root).contains(Traits::BUILT_IN));
    Ok(has_new_shapes.then_some(new_types))
}

/// Makes a type follow its operands, and says whether they have changed.
///
/// Two types may then turn out to be one, and only aggregates may be declared twice, so the new one is interned.
fn respecify_type(
    module: &mut Module,
    ty: Type,
    follows_new_shapes: bool,
    new_types: &mut NewTypes,
) -> Result<bool, Error> {
    let declaration = module.declaration(ty);
    if matches!(module.op(declaration), Op::TypeStruct | Op::TypeForwardPointer) {
        if follows_new_shapes {
            module.redeclare_type(ty);
        }
        return Ok(false);
    }
    if !module
        .stored_operands(declaration)
        .iter()
        .any(|&operand| module.is_replaced(operand))
    {
        return Ok(false);
    }
    let operands: Operands = module.operands(declaration).collect();
    let new = module.intern_decorated_type(module.op(declaration), &operands, module[declaration].decorations);
    if new != ty {
        checks::lengths(module, new)?;
        module.copy_name(declaration, module.declaration(new));
        module.replace(declaration, module.declaration(new));
        new_types.set(ty, Some(new));
    }
    Ok(new != ty)
}

impl Module {
    /// A scalar specialization constant with another default.
    fn with_default(&mut self, constant: Value, bits: u64) -> Inst {
        let twin = self.add_number(self[constant], bits);
        self[twin]
    }
}
