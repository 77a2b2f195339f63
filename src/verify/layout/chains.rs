//! The access chains of all kinds, typed and untyped, in one form.

use crate::ir::{Module, Op, Type, Value};

/// Where the parts of an access chain are.
pub struct Chain {
    /// The position of the base among the operands.
    pub base: usize,
    /// What the base is taken to point to.
    pub ty: Type,
    /// Whether the operand after the base steps over whole objects of that type.
    pub has_element: bool,
}

impl Chain {
    /// `None` if the instruction is no access chain.
    pub fn of(module: &Module, inst: Value) -> Option<Self> {
        let op = module.op(inst);
        let (base, ty) = match op {
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain => {
                (0, module.pointee(module.operand(inst, 0))?)
            }
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR | Op::UntypedPtrAccessChainKHR => {
                (1, module.as_type(module.operand(inst, 0))?)
            }
            _ => return None,
        };
        let has_element = matches!(op, Op::PtrAccessChain | Op::UntypedPtrAccessChainKHR);
        Some(Self { base, ty, has_element })
    }

    /// The position of the first index into the type.
    pub fn first_index(&self) -> usize {
        self.base + 1 + usize::from(self.has_element)
    }
}
