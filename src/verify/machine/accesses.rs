//! Loads and stores.

use spirv::StorageClass;

use super::barriers::MemoryClass;
use super::memory::Accessor;
use super::provenance::Provenance;
use super::{Hazard, Machine};
use crate::ir::{Op, Scalar, Value};
use crate::verify::Stop;
use crate::verify::layout::{Addressing, MAX_CELLS};
use crate::verify::program::Uses;
use crate::verify::values::{Cell, Execution, Mask, Reg, split_float};
use crate::verify::world::{Place, scramble};

/// How to reach each scalar behind a pointer.
pub enum Target {
    Registers {
        len: u64,
    },
    /// Images, samplers or acceleration structures at these offsets. The value of each is the address of its descriptor.
    Handles(Vec<(u64, Scalar)>),
    Shared(SharedTarget),
}

pub struct SharedTarget {
    /// The offset and format of each scalar.
    leaves: Vec<(u64, Scalar)>,
    is_read_only: bool,
    class: Option<MemoryClass>,
    /// Where the pointer comes from, if that can matter.
    provenance: Option<Provenance>,
}

impl Machine<'_, '_> {
    /// Runs an instruction that reads or writes through a pointer.
    pub(super) fn access(&mut self, step: &Execution) -> Result<(), Stop> {
        let ([first, second], mut cells) = (step.first_args(), Vec::new());
        let pointer = |operand: usize| step.operands.get(operand).copied();
        let target = self.target(step, pointer(matches!(step.op, Op::Modf | Op::Frexp).into()))?;
        if let (Op::Load | Op::Store, Target::Registers { len }) = (step.op, &target) {
            return self.access_local(step, *len);
        }
        let source = if step.op == Op::CopyMemory {
            Some(self.target(step, pointer(1))?)
        } else {
            None
        };
        for lane in step.mask {
            cells.clear();
            let registers = &mut self.group.registers;
            let (address, other) = (registers.get(lane, first, 0), registers.get(lane, second, 0));
            match (step.op, &source) {
                (Op::Load, _) => {
                    self.load(lane, &target, address, &mut cells);
                    self.group
                        .registers
                        .lane(lane)
                        .fill(step.result, |_, index| *cells.get(index).or(cells.last())?);
                }
                (Op::Store, _) => {
                    cells.extend(second.indices().map(|index| registers.get(lane, second, index)));
                    if address.is_none() {
                        self.suggest_defined(lane, step.operands[0]);
                    }
                    self.store(lane, &target, address, &cells)?;
                }
                (_, Some(source)) => {
                    self.load(lane, source, other, &mut cells);
                    self.store(lane, &target, address, &cells)?;
                }
                _ => {
                    let op = if step.op == Op::Modf {
                        Op::ModfStruct
                    } else {
                        Op::FrexpStruct
                    };
                    registers.lane(lane).fill(step.result, |lane, index| {
                        let parts = lane
                            .get(first, index)
                            .and_then(|bits| split_float(op, first.format, bits));
                        cells.push(parts.map(|[_, second]| second));
                        parts.map(|[first, _]| first)
                    });
                    self.store(lane, &target, other, &cells)?;
                }
            }
        }
        Ok(())
    }

    /// A load or a store of an invocation's own variable, which keeps poison and partly defined bits as they are.
    fn access_local(&mut self, step: &Execution, len: u64) -> Result<(), Stop> {
        let (all, [pointer, value], mut noted) = (self.group.registers.all(), step.first_args(), None);
        for lane in step.mask {
            let address = self.group.registers.get(lane, pointer, 0);
            match (step.op, address.map(|address| all.part(address, len))) {
                (Op::Load, Some(cells)) => self.group.registers.copy_in_lane(lane, cells, step.result),
                (Op::Load, None) => {
                    self.trace.note(Hazard::LoadOutOfBounds);
                    self.group.registers.copy_in_lane(lane, Reg::default(), step.result);
                }
                (_, Some(cells)) => {
                    self.group.registers.copy_in_lane(lane, value, cells);
                    if noted != address {
                        self.sources.note_store(cells, step.operands[1]);
                        noted = address;
                    }
                }
                (_, None) => self.lose(Mask(1 << lane), "stores out of bounds")?,
            }
        }
        Ok(())
    }

    /// What a pointer that an instruction uses points to.
    pub(super) fn target(&mut self, step: &Execution, pointer: Option<Value>) -> Result<Target, Stop> {
        let stored = pointer.and_then(|pointer| match step.op {
            Op::Load => self.layout.pointee_as(pointer, self.module.ty(step.inst)),
            Op::Store => self.layout.pointee_as(pointer, self.module.ty(step.operands[1])),
            _ => self.layout.pointee(pointer),
        });
        let (pointer, stored) = pointer.zip(stored).ok_or_else(|| step.unsupported())?;
        let len = self.layout.size(stored.ty);
        if len > MAX_CELLS {
            return Err(Stop::TooLarge);
        }
        let is_private = stored.addressing == Addressing::Cells;
        self.charge(u64::from(step.mask.0.count_ones()) * if is_private { len / 16 } else { len })?;
        Ok(match self.module.storage_class(pointer) {
            _ if is_private => Target::Registers { len },
            // A heap may hold numbers too.
            Some(StorageClass::UniformConstant)
                if self.module.pointee(pointer).is_some() || !self.module.is_plain_data(stored.ty) =>
            {
                Target::Handles(self.layout.leaves(stored))
            }
            _ => self.shared_target(step, pointer, self.layout.leaves(stored)),
        })
    }

    /// The scalars at some offsets from a pointer, or from a texel of an image.
    pub(super) fn shared_target(&self, step: &Execution, through: Value, leaves: Vec<(u64, Scalar)>) -> Target {
        use StorageClass::{PhysicalStorageBuffer, PushConstant, StorageBuffer, Uniform, Workgroup};
        let storage = self.module.storage_class(through);
        let class = match storage {
            Some(StorageBuffer | Uniform | PhysicalStorageBuffer) => Some(MemoryClass::Buffer),
            Some(Workgroup) => Some(MemoryClass::Workgroup),
            Some(_) => None,
            None => Some(MemoryClass::Image),
        };
        let writes = self.program.uses.contains(Uses::SHARED_WRITES) || self.layout.shares_outputs();
        let is_watched =
            self.launch.uses.contains(Uses::COHERENCE) || !self.program.buffers.sharing_with_restrict.is_empty();
        let is_resource = matches!(class, Some(MemoryClass::Buffer | MemoryClass::Image));
        Target::Shared(SharedTarget {
            leaves,
            is_read_only: !writes || storage == Some(PushConstant),
            class,
            provenance: (is_watched && is_resource).then(|| self.provenance(step, through)),
        })
    }

    /// Adds what is at an address to `cells`; or nothing, which reads as undefined.
    pub(super) fn load(&mut self, lane: usize, target: &Target, address: Cell, cells: &mut Vec<Cell>) {
        let Some(address) = address else {
            return self.trace.note(Hazard::LoadOutOfBounds);
        };
        match target {
            &Target::Registers { len } => {
                let from = self.group.registers.all().part(address, len);
                cells.extend(from.indices().map(|index| self.group.registers.get(lane, from, index)));
            }
            Target::Handles(leaves) => cells.extend(leaves.iter().map(|&(at, _)| Some(address.wrapping_add(at)))),
            Target::Shared(target) => self.load_shared(lane, target, address, cells),
        }
    }

    fn load_shared(&mut self, lane: usize, target: &SharedTarget, start: u64, cells: &mut Vec<Cell>) {
        let is_writable = self.is_writable(start);
        let is_read_only = target.is_read_only || (target.class == Some(MemoryClass::Buffer) && !is_writable);
        if !is_read_only && is_writable && self.group.muted.contains(lane) {
            return;
        }
        let by = self.accessor(lane, target.class, false);
        if !is_read_only && self.trace.memory.lacks_memory_barrier(&by, start) {
            self.trace.note(Hazard::MissingMemoryBarrier);
        }
        for &(offset, format) in &target.leaves {
            let address = start.wrapping_add(offset);
            let mut cell = if is_read_only {
                self.world.initial(address, format)
            } else {
                self.trace.memory.load(self.world, Some(&by), address, format)
            };
            if let Some(provenance) = target.provenance {
                self.note_access(lane, provenance, address, false);
                // With each atomic, an invocation may learn of another workgroup's writes to coherent memory.
                let atomics = self.group.atomic_counts[lane];
                if provenance.is_coherent && atomics > 0 && self.trace.memory.is_unwritten(address) {
                    cell = Some(self.world.numbers.get(scramble(address, atomics.into()), format));
                }
            }
            cells.push(cell);
        }
    }

    fn is_writable(&self, address: u64) -> bool {
        let place = self.world.region(address).0;
        !matches!(place, Place::Descriptor { .. }) || self.world.is_buffer(place)
    }

    pub(super) fn store(&mut self, lane: usize, target: &Target, address: Cell, cells: &[Cell]) -> Result<(), Stop> {
        let cell = |index: usize| *cells.get(index)?;
        match (target, address) {
            (Target::Shared(_), _) if self.group.helpers.contains(lane) => self.group.muted.insert(lane),
            (_, None) | (Target::Handles(_), _) => return self.lose(Mask(1 << lane), "stores out of bounds"),
            (&Target::Registers { len }, Some(address)) => {
                let to = self.group.registers.all().part(address, len);
                self.group.registers.lane(lane).fill(to, |_, index| cell(index));
            }
            (Target::Shared(target), Some(start)) => {
                let by = self.accessor(lane, target.class, false);
                for (index, &(offset, format)) in target.leaves.iter().enumerate() {
                    let address = start.wrapping_add(offset);
                    if self.trace.memory.store(&by, address, format, cell(index)) {
                        self.trace.note(Hazard::DataRace);
                    }
                    if let Some(provenance) = target.provenance {
                        self.note_access(lane, provenance, address, true);
                    }
                }
                return self.charge(0);
            }
        }
        Ok(())
    }

    pub(super) fn accessor(&self, lane: usize, class: Option<MemoryClass>, is_atomic: bool) -> Accessor {
        let (first, barriers) = (self.group.first as u16, &self.group.barriers);
        Accessor {
            invocation: first + lane as u16,
            subgroup: first..=first + (self.launch.subgroup_size as u16 - 1),
            time: self.time,
            workgroup_barrier: self.workgroup_barrier,
            subgroup_barrier: barriers.waited,
            class,
            released_to_subgroup: barriers.released_to_subgroup,
            has_acquired: barriers.has_acquired,
            is_atomic,
        }
    }
}
