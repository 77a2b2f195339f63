//! The user-defined inputs or outputs of one entry point, scalar by scalar.

use std::ops::Range;

use smallvec::SmallVec;
use spirv::{Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::{Field, IoSlot, Qualifiers};
use crate::ir::{EntryPoint, Module, Shape, Traits, Type, Value};

/// Four times what devices have, and few enough that a set of Locations is one number.
const MAX_LOCATIONS: u32 = u128::BITS;

/// Room for this many spares most interfaces any growth.
const TYPICAL_CHANNELS: usize = 24;

/// One scalar of a varying.
#[derive(Clone, Debug)]
pub struct Channel {
    /// The position of its varying in the interface.
    pub varying: usize,
    /// Where it is, or where its first half is.
    pub slot: IoSlot,
    /// Its scalar type.
    pub ty: Type,
    /// How it is interpolated, and what else is said of it.
    pub qualifiers: Qualifiers,
    /// The indices that lead to its vector, or to itself if it is in none. They leave out that of the vertex.
    pub path: SmallVec<[u32; 2]>,
    /// Its index in that vector.
    pub lane: Option<u32>,
}

impl Channel {
    /// What it is matched by. Patch varyings may have the same Locations as the others.
    pub fn key(&self) -> (bool, IoSlot) {
        (self.qualifiers.contains(Qualifiers::PATCH), self.slot)
    }
}

/// Numbers the keys densely, Location by Location.
fn cell_of((is_patch, slot): (bool, IoSlot)) -> usize {
    (slot.location as usize * 2 + usize::from(is_patch)) * 4 + slot.component as usize
}

/// An input or output variable that is no built-in.
#[derive(Clone, Debug)]
pub struct Varying {
    /// The variable.
    pub variable: Value,
    /// Whether it is an array with an element for each vertex or primitive.
    pub is_per_vertex: bool,
    /// The variable, or one element of that array.
    pub field: Field,
    /// Whether its size is known. If a specialization constant decides it, it has no channels.
    pub is_sized: bool,
    /// Its scalars, in the order of their members.
    pub channels: Range<usize>,
    /// A bit for each of its Locations. One of unknown size has all of them up to the next varying.
    pub locations: u128,
}

/// The varyings of one storage class that an entry point lists.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// In the entry point's order.
    pub varyings: Vec<Varying>,
    /// Those of each varying in turn.
    pub channels: Vec<Channel>,
    /// One more than the position of the channel in each [cell](cell_of); zero for none.
    cells: Vec<u16>,
}

impl Interface {
    /// Fails with a variable that no device can have, and what is wrong with it.
    pub fn of(module: &Module, entry: &EntryPoint, class: StorageClass) -> Result<Self, (Value, &'static str)> {
        let mut modes = module.preamble.modes(ExecutionMode::Xfb);
        let captures = class == StorageClass::Output && modes.any(|mode| mode.function == entry.function);
        let ignored = if captures {
            Qualifiers::empty()
        } else {
            Qualifiers::CAPTURED
        };
        let mut interface = Self {
            varyings: Vec::with_capacity(TYPICAL_CHANNELS / 4),
            channels: Vec::with_capacity(TYPICAL_CHANNELS),
            cells: Vec::with_capacity(4 * TYPICAL_CHANNELS),
        };
        for &variable in entry
            .interface
            .iter()
            .filter(|&&variable| module.storage_class(variable) == Some(class))
        {
            let mut field = Field::of(module, variable).ok_or((variable, "has no type"))?;
            let is_built_in = (module.traits(variable) | module.traits_inside(field.ty)).contains(Traits::BUILT_IN);
            // Before SPIR-V 1.4, a variable may be listed twice.
            if is_built_in || interface.varyings.iter().any(|known| known.variable == variable) {
                continue;
            }
            let is_per_vertex = is_per_vertex(module, entry.model, variable);
            if is_per_vertex {
                field = field.of_one_vertex(module);
            }
            interface
                .add(module, variable, is_per_vertex, field, ignored)
                .map_err(|fault| (variable, fault))?;
        }
        interface.extend_unsized();
        Ok(interface)
    }

    /// The channel that has this [key](Channel::key).
    pub fn find(&self, key: (bool, IoSlot)) -> Option<usize> {
        usize::from(*self.cells.get(cell_of(key))?).checked_sub(1)
    }

    /// A bit for each Location that is taken.
    pub fn locations(&self) -> u128 {
        self.varyings.iter().fold(0, |all, varying| all | varying.locations)
    }

    fn add(
        &mut self,
        module: &Module,
        variable: Value,
        is_per_vertex: bool,
        field: Field,
        ignored: Qualifiers,
    ) -> Result<(), &'static str> {
        const TOO_HIGH: &str = "has more or higher Locations than any device";
        let (first, count) = (self.channels.len(), scalar_count(module, field.ty));
        let mut locations = 0;
        if count.is_none() {
            locations = 1u128
                .checked_shl(first_location(module, field).ok_or("has no Location")?)
                .ok_or(TOO_HIGH)?;
        }
        if count > Some(4 * MAX_LOCATIONS as usize) || self.varyings.len() > 8 * MAX_LOCATIONS as usize {
            return Err(TOO_HIGH);
        }
        let mut pending = SmallVec::<[(Field, SmallVec<[u32; 2]>, Option<u32>); 4]>::new();
        if count.is_some() {
            pending.push((field, SmallVec::new(), None));
        }
        while let Some((part, path, lane)) = pending.pop() {
            if let Some(members) = module.member_count(part.ty) {
                for index in (0..members).rev() {
                    let member = part.member(module, index).ok_or("has a member with no type")?;
                    pending.push(match module.shape(part.ty) {
                        Shape::Vector { .. } => (member, SmallVec::from_slice(&path), Some(index)),
                        _ => (member, path.iter().copied().chain([index]).collect(), None),
                    });
                }
                continue;
            }
            let slot = part.slot().ok_or("has no Location")?;
            locations |= 1u128.checked_shl(slot.location).ok_or(TOO_HIGH)?;
            let (varying, ty, qualifiers) = (self.varyings.len(), part.ty, part.qualifiers - ignored);
            let channel = Channel {
                varying,
                slot,
                ty,
                qualifiers,
                path,
                lane,
            };
            if slot.component > 3 || self.find(channel.key()).is_some() {
                return Err("overlaps another varying, or the end of its Location");
            }
            let cell = cell_of(channel.key());
            self.channels.push(channel);
            self.cells.resize(self.cells.len().max(cell + 1), 0);
            self.cells[cell] = self.channels.len() as u16;
        }
        let field = Field {
            qualifiers: field.qualifiers - ignored,
            ..field
        };
        let (is_sized, channels) = (count.is_some(), first..self.channels.len());
        self.varyings.push(Varying {
            variable,
            is_per_vertex,
            field,
            is_sized,
            channels,
            locations,
        });
        Ok(())
    }

    fn extend_unsized(&mut self) {
        let is_patch = |varying: &Varying| varying.field.qualifiers.contains(Qualifiers::PATCH);
        let mut taken = [0, 0];
        for varying in &self.varyings {
            taken[usize::from(is_patch(varying))] |= varying.locations;
        }
        for varying in self.varyings.iter_mut().filter(|varying| !varying.is_sized) {
            let from_start = varying.locations.wrapping_neg();
            let above = taken[usize::from(is_patch(varying))] & from_start << 1;
            varying.locations = from_start & !above & above.wrapping_sub(1);
        }
    }
}

fn first_location(module: &Module, field: Field) -> Option<u32> {
    let Some(block) = field.located_block(module) else {
        return field.location;
    };
    let located = module
        .decorations(block)
        .iter()
        .filter(|found| found.is(Decoration::Location));
    located.filter_map(|found| found.params.first().copied()).min()
}

/// Whether an input or output of a stage has an outer array, with an element for each vertex or primitive.
pub fn is_per_vertex(module: &Module, stage: ExecutionModel, variable: Value) -> bool {
    use ExecutionModel::{Fragment, Geometry, MeshEXT, MeshNV, TessellationControl, TessellationEvaluation};
    let has = |kind| {
        let mut holders = [variable].into_iter().chain(module.block_of(variable));
        holders.any(|holder| module.decorations(holder).iter().any(|found| found.is(kind)))
    };
    let is_array = module.pointee(variable).is_some_and(|ty| module.strip_arrays(ty) != ty);
    is_array
        && match (stage, module.storage_class(variable) == Some(StorageClass::Input)) {
            (TessellationControl, _) | (TessellationEvaluation, true) => !has(Decoration::Patch),
            (Geometry, true) | (MeshEXT | MeshNV, false) => true,
            (Fragment, true) => has(Decoration::PerVertexKHR),
            _ => false,
        }
}

/// How many scalars a type holds; `None` if a specialization constant decides. Past any device's, it is not exact.
pub fn scalar_count(module: &Module, ty: Type) -> Option<usize> {
    /// Even empty structs count towards it, so that the walk ends.
    const MAX_VISITED: usize = 16 * MAX_LOCATIONS as usize;
    if let Some(numeric) = module.numeric(ty) {
        return Some(numeric.lanes.into());
    }
    let mut pending: SmallVec<[(Type, usize); 8]> = SmallVec::from_slice(&[(ty, 1)]);
    let (mut total, mut visited) = (0, 0usize);
    while let Some((ty, copies)) = pending.pop() {
        visited = visited.saturating_add(copies.max(1));
        if visited > MAX_VISITED {
            return Some(usize::MAX);
        }
        match module.shape(ty) {
            Shape::Struct => pending.extend(
                module
                    .operands(module.declaration(ty))
                    .map(|member| (module.ty(member), copies)),
            ),
            Shape::Array { element, .. } | Shape::RuntimeArray { element } | Shape::Matrix { column: element, .. } => {
                pending.push((element, copies.saturating_mul(module.member_count(ty)? as usize)));
            }
            _ => total += copies * module.member_count(ty).unwrap_or(1) as usize,
        }
    }
    Some(total)
}
