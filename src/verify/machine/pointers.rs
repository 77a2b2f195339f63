//! Access chains and other arithmetic on pointers. An index that is out of bounds makes the pointer undefined.

use smallvec::SmallVec;
use spirv::Decoration;

use super::Machine;
use crate::ir::{Shape, Value};
use crate::verify::Stop;
use crate::verify::layout::{Addressing, Chain, DESCRIPTOR_STRIDE, Stored};
use crate::verify::values::{Execution, Reg};
use crate::verify::world::{scramble, within_region};

/// The length of a runtime array is at most this, though it may be indexed at will.
const MAX_RUNTIME_LENGTH: u64 = 40;

/// An index of an access chain that does not select a member of a struct.
struct Term {
    index: Value,
    reg: Reg,
    stride: u64,
    /// `u64::MAX` if there is none.
    bound: u64,
}

impl Machine<'_, '_> {
    pub(super) fn access_chain(&mut self, step: &Execution) -> Result<(), Stop> {
        let (module, layout) = (self.module, self.layout);
        let chain = Chain::of(module, step.inst).ok_or_else(|| step.unsupported())?;
        let base = step.operands[chain.base];
        let mut stored = layout.pointee_as(base, chain.ty).ok_or_else(|| step.unsupported())?;
        let mut offset = 0u64;
        let mut terms = SmallVec::<[Term; 4]>::new();
        let mut indices = step.operands.iter().zip(&step.args).skip(chain.base + 1);
        if chain.has_element
            && let Some((&index, &reg)) = indices.next()
        {
            terms.push(Term {
                index,
                reg,
                stride: self.pointer_stride(base, stored),
                bound: u64::MAX,
            });
        }
        for (&index, &reg) in indices {
            if module.shape(stored.ty) == Shape::Struct {
                let member = module
                    .constant_int(index)
                    .and_then(|at| layout.members(stored.ty).get(at as usize));
                let start;
                (start, stored) = stored.member(member.ok_or_else(|| step.unsupported())?);
                offset = offset.wrapping_add(start);
            } else {
                let (stride, element) = layout.elements(stored).ok_or_else(|| step.unsupported())?;
                terms.push(Term {
                    index,
                    reg,
                    stride,
                    bound: layout.count(stored.ty),
                });
                stored = element;
            }
        }
        let mut is_outside = false;
        step.fill(&mut self.group.registers, |lane, _| {
            let mut address = lane.get(step.arg(chain.base), 0)?.wrapping_add(offset);
            for term in &terms {
                if term.bound < u64::MAX && lane.get(term.reg, 0)? >= term.bound {
                    is_outside = true;
                    return None;
                }
                let next = address.wrapping_add((lane.signed(term.reg, 0)? as u64).wrapping_mul(term.stride));
                address = if term.stride < DESCRIPTOR_STRIDE {
                    next
                } else {
                    within_region(address, next)
                };
            }
            Some(address)
        });
        if is_outside {
            self.suggest_indices(step, &terms);
        }
        Ok(())
    }

    fn pointer_stride(&self, pointer: Value, stored: Stored) -> u64 {
        let stride = self.module.decoration_number(
            self.module.declaration(self.module.ty(pointer)),
            Decoration::ArrayStride,
        );
        stride
            .filter(|_| stored.addressing == Addressing::Explicit)
            .map_or(stored.stride(self.layout), u64::from)
    }

    pub(super) fn pointer_difference(&mut self, step: &Execution) -> Result<(), Stop> {
        let stored = self
            .layout
            .pointee(step.operands[0])
            .ok_or_else(|| step.unsupported())?;
        let stride = self.pointer_stride(step.operands[0], stored) as i64;
        step.fill(&mut self.group.registers, |lane, _| {
            let distance = lane.get(step.arg(0), 0)?.wrapping_sub(lane.get(step.arg(1), 0)?) as i64;
            Some(distance.checked_div(stride)? as u64 & step.result.format.mask())
        });
        Ok(())
    }

    /// `pointer` is the position of the operand that leads to the block.
    pub(super) fn array_length(&mut self, step: &Execution, pointer: usize) {
        self.check_resource(step, pointer);
        let numbers = self.world.numbers;
        step.fill(&mut self.group.registers, |lane, _| {
            Some(1 + numbers.random(scramble(8, lane.get(step.arg(pointer), 0)?)) % MAX_RUNTIME_LENGTH)
        });
    }

    /// Looks for inputs that would have kept the indices of an access chain in bounds.
    fn suggest_indices(&mut self, step: &Execution, terms: &[Term]) {
        for lane in step.mask {
            for term in terms {
                if self
                    .group
                    .registers
                    .get(lane, term.reg, 0)
                    .is_some_and(|index| index >= term.bound && term.bound < u64::MAX)
                {
                    let inside = self.world.numbers.variation(self.trace.steps) % term.bound.clamp(1, 4);
                    return self.suggest_repair(lane, term.index, 0, inside);
                }
            }
        }
    }
}
