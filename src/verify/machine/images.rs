//! Images and derivatives. A sample is a stand-in function of its operands; a storage image is memory.

use spirv::{Dim, ImageOperands};

use super::Machine;
use super::accesses::Target;
use crate::fold::eval::to_f64;
use crate::ir::{Effect, Op};
use crate::verify::Stop;
use crate::verify::layout::{DESCRIPTOR_STRIDE, PACKED_SCALAR_BYTES, Stored};
use crate::verify::values::{Cell, Execution, Lane, Mask, Reg};
use crate::verify::world::{Digest, scramble};

/// The extent of an image is at most this, as shaders loop over it.
const MAX_EXTENT: u64 = 12;

/// The image operands that have a scope.
const SCOPED: ImageOperands = ImageOperands::MAKE_TEXEL_AVAILABLE.union(ImageOperands::MAKE_TEXEL_VISIBLE);

/// The image operands of the Vulkan memory model, which do not choose a texel.
const ORDERING: ImageOperands = SCOPED
    .union(ImageOperands::NON_PRIVATE_TEXEL)
    .union(ImageOperands::VOLATILE_TEXEL);

const TEXEL_BYTES: u64 = 4 * PACKED_SCALAR_BYTES;

/// Adds the scalars of a value to a digest; `None` if one is undefined.
pub fn digest(lane: &Lane, digest: Digest, reg: Reg) -> Option<Digest> {
    reg.indices().try_fold(digest, |digest, index| {
        Some(digest.with(reg.format, lane.get(reg, index)?))
    })
}

/// The difference across a quad along x (1) or y (2), which is undefined unless the whole quad is active.
fn difference(lane: &Lane, active: Mask, reg: Reg, index: usize, axis: usize, is_fine: bool) -> Option<f64> {
    let quad = lane.index & !3;
    if !(quad..quad + 4).all(|neighbour| active.contains(neighbour)) {
        return None;
    }
    let from = if is_fine { lane.index & !axis } else { quad };
    let number = |at| Some(to_f64(reg.format, lane.get_from(at, reg, index)?));
    Some(number(from | axis)? - number(from)?)
}

impl Machine<'_, '_> {
    pub(super) fn derivative(&mut self, step: &Execution) {
        let is_fine = matches!(step.op, Op::DPdxFine | Op::DPdyFine | Op::FwidthFine);
        step.fill(&mut self.group.registers, |lane, index| {
            let along = |axis| difference(lane, step.mask, step.arg(0), index, axis, is_fine);
            let number = match step.op {
                Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => along(1)?,
                Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => along(2)?,
                _ => along(1)?.abs() + along(2)?.abs(),
            };
            self.floats.round(step.result.format, number)
        });
    }

    pub(super) fn interpolate(&mut self, step: &Execution) {
        if self.wiring.is_fed() {
            return self.interpolate_received(step);
        }
        let (start, all) = (self.start_digest(step), self.group.registers.all());
        step.fill(&mut self.group.registers, |lane, index| {
            let input = Reg {
                format: step.result.format,
                ..all.part(lane.get(step.arg(0), 0)?, 4).part(index as u64, 1)
            };
            Some(digest(lane, digest(lane, start, input)?, step.arg(1))?.result(0, step.result.format))
        });
    }

    pub(super) fn query_image(&mut self, step: &Execution) {
        let numbers = self.world.numbers;
        step.fill(&mut self.group.registers, |lane, index| {
            let key = image_key(step.op, lane.get(step.arg(0), 0)?, index);
            let level = if step.op == Op::ImageQuerySizeLod {
                lane.get(step.arg(1), 0)?
            } else {
                0
            };
            let steered = numbers.steered(key, step.result.format).filter(|&extent| extent > 0);
            steered.or(Some(1 + numbers.random(scramble(key, level)) % MAX_EXTENT))
        });
    }

    /// A digest of the seed and the opcode, and of the literals among the operands.
    pub(super) fn start_digest(&self, step: &Execution) -> Digest {
        let literals = step
            .operands
            .iter()
            .filter(|&&operand| self.module.op(operand) == Op::Literal);
        let start = Digest::new(self.world.numbers.random(step.op.opcode().into()));
        literals.fold(start, |digest, &mask| {
            // An offset that has been found to be constant may be marked as such.
            let mut mask = ImageOperands::from_bits_retain(self.module.literal_value(mask));
            if mask.contains(ImageOperands::CONST_OFFSET) {
                mask = mask.difference(ImageOperands::CONST_OFFSET) | ImageOperands::OFFSET;
            }
            mask.remove(ORDERING);
            if mask.is_empty() {
                digest
            } else {
                digest.with_int(mask.bits().into())
            }
        })
    }

    /// The operands without the scope, which comes last in a read or a write.
    fn unscoped_args<'s>(&self, step: &'s Execution) -> &'s [Reg] {
        let access = self.module.as_image_access(step.inst);
        let has_scope = access.is_some_and(|access| access.image_operands().intersects(SCOPED));
        &step.args[..step.args.len() - usize::from(has_scope)]
    }

    pub(super) fn read_image(&mut self, step: &Execution) -> Result<(), Stop> {
        if step.op == Op::ImageRead && !self.is_input_attachment(step) {
            let (target, mut cells) = (self.texel_target(step, step.result), Vec::new());
            for lane in step.mask {
                cells.clear();
                let address = self.texel_address(step, lane, 2);
                self.load(lane, &target, address, &mut cells);
                self.group
                    .registers
                    .lane(lane)
                    .fill(step.result, |_, index| *cells.get(index)?);
            }
            return Ok(());
        }
        let args = self.unscoped_args(step);
        let needs_quad = step.op.effect() == Effect::ImplicitSample || step.op == Op::ImageQueryLod;
        let (numbers, start, coordinate) = (self.world.numbers, self.start_digest(step), step.arg(1));
        let leaves = self.layout.leaves(Stored::in_registers(self.module.ty(step.inst)));
        for lane in step.mask {
            let mut lane = self.group.registers.lane(lane);
            let mut texel = args.iter().try_fold(start, |all, &arg| digest(&lane, all, arg));
            for (index, axis) in coordinate
                .indices()
                .filter(|_| needs_quad)
                .flat_map(|index| [(index, 1), (index, 2)])
            {
                let slope = difference(&lane, step.mask, coordinate, index, axis, false);
                texel = texel.zip(slope).map(|(texel, slope)| texel.with_float(slope));
            }
            lane.fill(step.result, |lane, index| {
                let (texel, format) = (texel?, leaves[index].1);
                let steered = numbers.steered(image_key(step.op, lane.get(step.arg(0), 0)?, index), format);
                Some(steered.unwrap_or_else(|| numbers.texel(texel, index, format)))
            });
        }
        Ok(())
    }

    pub(super) fn write_image(&mut self, step: &Execution) -> Result<(), Stop> {
        let (texel, target) = (step.arg(2), self.texel_target(step, step.arg(2)));
        for lane in step.mask {
            let cells: Vec<Cell> = texel
                .indices()
                .map(|index| self.group.registers.get(lane, texel, index))
                .collect();
            let address = self.texel_address(step, lane, 3);
            self.store(lane, &target, address, &cells)?;
        }
        Ok(())
    }

    pub(super) fn texel_pointer(&mut self, step: &Execution) {
        for lane in step.mask {
            let address = self.texel_address(step, lane, 2);
            self.group.registers.set(lane, step.result, 0, address);
        }
    }

    fn is_input_attachment(&self, step: &Execution) -> bool {
        self.module.image_dim(self.module.ty(step.operands[0])) == Some(Dim::DimSubpassData)
    }

    /// Scatters texels over the addresses of their descriptor. The sample and level are operands from `rest` on.
    fn texel_address(&self, step: &Execution, lane: usize, rest: usize) -> Cell {
        let cells = |reg: Reg| {
            reg.indices()
                .map(move |index| self.group.registers.get(lane, reg, index))
        };
        // Sample 0 is the same as none.
        let rest = self
            .unscoped_args(step)
            .iter()
            .skip(rest)
            .flat_map(|&reg| cells(reg))
            .filter(|&cell| cell != Some(0));
        let hash = cells(step.arg(1))
            .chain(rest)
            .try_fold(0, |hash, cell| Some(scramble(hash, cell?)))?;
        let image = self.group.registers.get(lane, step.arg(0), 0)?;
        Some(image.wrapping_add(hash % (DESCRIPTOR_STRIDE / TEXEL_BYTES) * TEXEL_BYTES))
    }

    fn texel_target(&self, step: &Execution, texel: Reg) -> Target {
        let leaves = (0..texel.len.into()).map(|at| (at * PACKED_SCALAR_BYTES, texel.format));
        self.shared_target(step, step.operands[0], leaves.collect())
    }

    /// The key by which steering can choose one component of the result of an image instruction.
    pub(super) fn image_key(&self, step: &Execution, lane: usize, index: usize) -> Option<u64> {
        let is_query = matches!(
            step.op,
            Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels | Op::ImageQuerySamples
        );
        if step.op == Op::ImageRead && !self.is_input_attachment(step) {
            return Some(
                self.texel_address(step, lane, 2)?
                    .wrapping_add(index as u64 * PACKED_SCALAR_BYTES),
            );
        }
        if !is_query && !matches!(step.op.effect(), Effect::ImageRead | Effect::ImplicitSample) {
            return None;
        }
        Some(image_key(
            step.op,
            self.group.registers.get(lane, step.arg(0), 0)?,
            index,
        ))
    }
}

/// All the texels of an image share a key for each component.
fn image_key(op: Op, image: u64, index: usize) -> u64 {
    scramble(scramble(image, op.opcode().into()), index as u64)
}
