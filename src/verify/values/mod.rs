//! Values, and the instructions that are functions of one invocation's operands.
//!
//! Every value is flattened to scalars, each of which is defined or not. Lifting checks the types of only those
//! instructions that passes look into, so nothing here trusts a length: what is out of range reads as undefined.

mod algebra;
mod bits;
mod composites;
mod encoded;
mod inverse;
mod registers;
mod scalars;
mod slot;

pub use bits::split_float;
pub use inverse::{Goal, invert, moved};
pub use registers::{Cell, Lane, Mask, Reg, Registers};
pub use scalars::Floats;
pub use slot::Slot;

use smallvec::SmallVec;

use super::Stop;
use super::layout::Layout;
use crate::ir::{Op, Operands, Signature, Value};

/// One execution of an instruction, by some lanes of a subgroup.
pub struct Execution {
    pub inst: Value,
    pub op: Op,
    pub mask: Mask,
    pub result: Reg,
    pub operands: Operands,
    pub args: SmallVec<[Reg; 6]>,
}

impl Execution {
    /// Finds the registers of an instruction. An `OpSpecConstantOp` becomes the operation that it names.
    #[inline(always)]
    pub fn new(layout: &Layout, inst: Value, mask: Mask) -> Self {
        let module = layout.module;
        let (op, result) = (module.op(inst), layout.reg(inst));
        let mut step = Self {
            inst,
            op,
            mask,
            result,
            operands: Operands::new(),
            args: SmallVec::new(),
        };
        for (index, operand) in module.operands(inst).enumerate() {
            if op == Op::SpecConstantOp && index == 0 {
                step.op = Op::from_opcode(module.literal_value(operand) as u16);
            } else {
                step.operands.push(operand);
                step.args.push(layout.reg(operand));
            }
        }
        step
    }

    /// The register of an operand; an empty one if there is no such operand.
    #[inline]
    pub fn arg(&self, index: usize) -> Reg {
        self.args.get(index).copied().unwrap_or_default()
    }

    /// The registers of the first `N` operands.
    #[inline]
    pub fn first_args<const N: usize>(&self) -> [Reg; N] {
        std::array::from_fn(|index| self.arg(index))
    }

    /// The opcode, for matching those that the optimizer has no rules for.
    pub fn core_op(&self) -> Option<spirv::Op> {
        spirv::Op::from_u32(self.op.opcode().into())
    }

    /// Says that the interpreter lacks this instruction, or lacks it for these types.
    pub fn unsupported(&self) -> Stop {
        Stop::Unsupported(self.op.to_string())
    }

    /// Sets each scalar of the result in each lane.
    #[inline]
    pub fn fill(&self, registers: &mut Registers, mut scalar: impl FnMut(&Lane, usize) -> Cell) {
        for lane in self.mask {
            registers.lane(lane).fill(self.result, &mut scalar);
        }
    }
}

fn is_bit_field(op: Op) -> bool {
    matches!(op, Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract)
}

/// Runs an instruction whose result depends on nothing but its operands.
pub fn evaluate(layout: &Layout, floats: Floats, step: &Execution, registers: &mut Registers) -> Result<(), Stop> {
    let floats = floats.for_inst(step.inst);
    let is_arithmetic = layout.is_arithmetic(step.inst) && step.args.iter().all(|arg| arg.rows > 0);
    if is_arithmetic && (step.op.signature() != Signature::Other || is_bit_field(step.op)) {
        scalars::evaluate(layout, floats, step, registers);
        return Ok(());
    }
    composites::evaluate(layout, step, registers)
        .or_else(|| encoded::evaluate(layout.module, step, registers))
        .or_else(|| algebra::evaluate(floats, step, registers))
        .or_else(|| bits::evaluate(step, registers))
        .ok_or_else(|| step.unsupported())
}
