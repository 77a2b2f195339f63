//! Finds the code for each instruction.

use spirv::Op as Core;

use super::Machine;
use crate::ir::{Effect, Op, Traits};
use crate::verify::Stop;
use crate::verify::values::{self, Execution};
use crate::verify::world::Digest;

impl Machine<'_, '_> {
    /// Runs any instruction but a call, a workgroup barrier or a terminator.
    pub(super) fn execute(&mut self, step: &Execution) -> Result<(), Stop> {
        match step.op {
            Op::Load | Op::Store | Op::CopyMemory | Op::Modf | Op::Frexp => {
                self.check_resource(step, 0);
                if !matches!(step.op, Op::Load | Op::Store) {
                    self.check_resource(step, 1);
                }
                return self.access(step);
            }
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR => return self.access_chain(step),
            // The contents of a buffer are at the address of its descriptor.
            Op::BufferPointerEXT => self.group.registers.copy(step.mask, step.arg(0), step.result),
            Op::CooperativeMatrixLoadKHR
            | Op::CooperativeMatrixStoreKHR
            | Op::CooperativeMatrixMulAddKHR
            | Op::CooperativeMatrixLengthKHR => return self.cooperative(step),
            Op::ArrayLength => self.array_length(step, 0),
            Op::UntypedArrayLengthKHR => self.array_length(step, 1),
            Op::ImageTexelPointer => self.texel_pointer(step),
            Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels | Op::ImageQuerySamples => {
                self.check_resource(step, 0);
                self.query_image(step);
            }
            Op::ImageQueryLod | Op::ImageSparseTexelsResident => {
                self.check_resource(step, 0);
                return self.read_image(step);
            }
            Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset => self.interpolate(step),
            Op::ControlBarrier
            | Op::MemoryBarrier
            | Op::BeginInvocationInterlockEXT
            | Op::EndInvocationInterlockEXT => self.barrier(step),
            Op::DemoteToHelperInvocation => self.demote(step.mask),
            Op::IsHelperInvocationEXT => {
                let helpers = self.group.helpers;
                step.fill(&mut self.group.registers, |lane, _| {
                    Some(helpers.contains(lane.index).into())
                });
            }
            // The clock stands still, as reads that nothing uses may be dropped.
            Op::ReadClockKHR => {
                let clock = Digest::new(self.world.numbers.random(0));
                step.fill(&mut self.group.registers, |_, index| {
                    Some(clock.result(index, step.result.format))
                });
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => return self.extended(step),
            op if op.effect() == Effect::Derivative => self.derivative(step),
            op => return self.execute_by_effect(step, op.effect()),
        }
        Ok(())
    }

    fn execute_by_effect(&mut self, step: &Execution, effect: Effect) -> Result<(), Stop> {
        if matches!(
            effect,
            Effect::ImageRead | Effect::ImplicitSample | Effect::ImageWrite | Effect::Synchronizes
        ) {
            self.check_resource(step, 0);
        }
        match effect {
            Effect::Pure | Effect::Guarded => {
                if effect == Effect::Guarded {
                    self.check_divisor(step);
                }
                values::evaluate(self.layout, self.floats, step, &mut self.group.registers)?;
                if self.module.traits(step.inst).contains(Traits::RELAXED) {
                    self.check_relaxed(step);
                }
                Ok(())
            }
            Effect::Subgroup => self.subgroup_operation(step),
            Effect::ImageRead | Effect::ImplicitSample => self.read_image(step),
            Effect::ImageWrite => self.write_image(step),
            Effect::Synchronizes => self.atomic(step),
            Effect::QueryRead | Effect::QueryUpdate => self.ray_query(step),
            _ if step.core_op() == Some(Core::AssumeTrueKHR) => Ok(()),
            _ if step.core_op() == Some(Core::ExpectKHR) => {
                self.group.registers.copy(step.mask, step.arg(0), step.result);
                Ok(())
            }
            _ if step.core_op() == Some(Core::PtrDiff) => self.pointer_difference(step),
            _ => self.event(step),
        }
    }
}
