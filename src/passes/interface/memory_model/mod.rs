//! What a module says of the coherence of its memory.

mod attributes;
mod spread_volatile;
mod upgrade;

pub(crate) use spread_volatile::SPREAD_VOLATILE;
pub(crate) use upgrade::UPGRADE;

use spirv::MemoryAccess;

use crate::ir::{Module, Operands, Value};

/// One set of memory operands, taken apart.
#[derive(Clone, Copy)]
struct MemoryOperands {
    mask: MemoryAccess,
    alignment: Option<Value>,
    available_scope: Option<Value>,
    visible_scope: Option<Value>,
    /// The lists of `AliasScopeINTELMask` and `NoAliasINTELMask`.
    alias_lists: [Option<Value>; 2],
}

impl MemoryOperands {
    /// Takes a set, which may be absent, off the front of some operands.
    fn take(module: &Module, operands: &mut impl Iterator<Item = Value>) -> Self {
        let mask = MemoryAccess::from_bits_retain(operands.next().map_or(0, |mask| module.literal_value(mask)));
        let mut parameter = |bit| if mask.contains(bit) { operands.next() } else { None };
        Self {
            mask,
            alignment: parameter(MemoryAccess::ALIGNED),
            available_scope: parameter(MemoryAccess::MAKE_POINTER_AVAILABLE),
            visible_scope: parameter(MemoryAccess::MAKE_POINTER_VISIBLE),
            alias_lists: [MemoryAccess::ALIAS_SCOPE_INTEL_MASK, MemoryAccess::NO_ALIAS_INTEL_MASK].map(parameter),
        }
    }

    fn append_to(self, module: &mut Module, operands: &mut Operands) {
        operands.push(module.literal(self.mask.bits()));
        let parameters = [self.alignment, self.available_scope, self.visible_scope];
        operands.extend(parameters.into_iter().chain(self.alias_lists).flatten());
    }

    /// Changes the one set that follows the first `leading` operands of an instruction.
    fn edit(module: &mut Module, inst: Value, leading: usize, edit: impl FnOnce(&mut Module, &mut Self)) {
        let mut set = Self::take(module, &mut module.operands_from(inst, leading));
        edit(module, &mut set);
        if !set.mask.is_empty() {
            let mut operands: Operands = module.operands(inst).take(leading).collect();
            set.append_to(module, &mut operands);
            module.set_operands(inst, &operands);
        }
    }
}
