//! Everything outside the shader, as a function of a seed. Both modules of a comparison run in the same world.

mod buffers;
mod digest;
mod numbers;
mod places;
mod spec_constants;

pub use buffers::Buffers;
pub use digest::Digest;
pub use numbers::{Dictionary, Inputs, Numbers, Overrides, fraction, origin_key, scramble};
pub use places::Place;
pub use spec_constants::SpecConstants;

use rustc_hash::FxHashMap;
use spirv::{ExecutionModel, StorageClass};

use super::Settings;
use super::layout::{DESCRIPTOR_STRIDE, PACKED_SCALAR_BYTES};
use super::program::Program;
use crate::ir::{Kind, Module, Scalar, Value};

/// Each region of memory has the addresses that share the bits above these.
const REGION_BITS: u32 = 48;

/// The bytes that are generated, and tracked, together.
pub const PAGE_BYTES: u64 = 16;

/// Wraps an address around so that it stays in the region of `base`. An array of descriptors can be longer than that.
pub fn within_region(base: u64, address: u64) -> u64 {
    region_number(base) << REGION_BITS | address & ((1 << REGION_BITS) - 1)
}

/// What a region of memory holds before the shader runs, and whether anyone sees it after.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegionKind {
    /// A buffer or an image: seeded, and seen.
    Resource,
    /// Undefined, and seen.
    Output,
    /// Undefined, and not seen.
    Scratch,
    /// Zero, and not seen.
    ZeroedScratch,
}

pub struct World<'a> {
    pub numbers: Numbers<'a>,
    settings: &'a Settings,
    first: &'a Program,
    pub spec_constants: &'a SpecConstants,
    /// The defined scalars of the payload by their addresses, if a task stage has written it.
    pub payload: Option<FxHashMap<u64, u64>>,
    regions: Vec<(Place, RegionKind)>,
    region_numbers: FxHashMap<(Place, RegionKind), u64>,
    /// Buffers have no end, and are filled as they are read, with numbers of the type that first reads them.
    contents: FxHashMap<u64, [Option<u8>; PAGE_BYTES as usize]>,
}

impl<'a> World<'a> {
    pub fn new(
        numbers: Numbers<'a>,
        settings: &'a Settings,
        first: &'a Program,
        spec_constants: &'a SpecConstants,
    ) -> Self {
        let (regions, region_numbers, contents) = Default::default();
        Self {
            numbers,
            settings,
            first,
            spec_constants,
            payload: None,
            regions,
            region_numbers,
            contents,
        }
    }

    /// The value of a specialization constant of either module.
    pub fn spec_constant(&self, module: &Module, constant: Value, format: Scalar) -> u64 {
        self.spec_constants.value(
            module,
            std::ptr::eq(module, &self.first.module),
            constant,
            format,
            &self.numbers,
        )
    }

    /// The address of a variable that is not in registers.
    pub fn address_of(&mut self, module: &Module, variable: Value, stage: ExecutionModel) -> u64 {
        let role = match module.storage_class(variable) {
            Some(StorageClass::Workgroup) if is_zeroed(module, variable) => RegionKind::ZeroedScratch,
            Some(StorageClass::Workgroup) => RegionKind::Scratch,
            Some(StorageClass::TaskPayloadWorkgroupEXT) if stage == ExecutionModel::TaskEXT => RegionKind::Output,
            Some(StorageClass::Output) => RegionKind::Output,
            _ => RegionKind::Resource,
        };
        let mut place = Place::of(module, variable);
        if self.settings.alias_buffers && self.numbers.aliases_buffers() && self.may_alias(place) {
            place = Place::AliasedBuffers;
        }
        let number = *self.region_numbers.entry((place, role)).or_insert_with(|| {
            self.regions.push((place, role));
            self.regions.len() as u64
        });
        // An index that has wrapped below zero stays in the region.
        number << REGION_BITS | 1 << (REGION_BITS - 1)
    }

    /// Whether a binding is a storage buffer that the first module does not say is bound only once.
    fn may_alias(&self, place: Place) -> bool {
        self.first.buffers.may_alias.get(&place) == Some(&true)
    }

    /// Whether a binding is a storage buffer.
    pub fn is_buffer(&self, place: Place) -> bool {
        self.first.buffers.may_alias.contains_key(&place)
    }

    /// The region that holds an address, and the offset into it. Any other address is a device address.
    pub fn region(&self, address: u64) -> (Place, RegionKind, i64) {
        let offset = (address & ((1 << REGION_BITS) - 1)) as i64 - (1 << (REGION_BITS - 1));
        match self.regions.get((region_number(address) as usize).wrapping_sub(1)) {
            Some(&(place, role)) => (place, role, offset),
            None => (
                Place::Class(StorageClass::PhysicalStorageBuffer),
                RegionKind::Resource,
                address as i64,
            ),
        }
    }

    /// Says where an address is, in words.
    pub fn describe(&self, address: u64) -> String {
        let (place, role, offset) = self.region(address);
        match place {
            _ if role == RegionKind::Output => format!("{place}, scalar {}", offset / PACKED_SCALAR_BYTES as i64),
            Place::Descriptor { .. } if !self.is_buffer(place) => format!("a texel of {place}"),
            Place::Descriptor { .. } => format!(
                "byte {} of {}",
                offset % DESCRIPTOR_STRIDE as i64,
                self.describe_descriptor(address)
            ),
            Place::Class(_) => format!("address {address:#x}"),
            _ => format!("byte {offset} of {place}"),
        }
    }

    /// Says which descriptor an address belongs to, in words.
    pub fn describe_descriptor(&self, address: u64) -> String {
        let (place, _, offset) = self.region(address);
        match offset / DESCRIPTOR_STRIDE as i64 {
            0 => place.to_string(),
            element => format!("{place}, element {element}"),
        }
    }

    /// The bytes of a scalar before the shader runs.
    pub fn initial(&mut self, address: u64, format: Scalar) -> Option<u64> {
        let (place, kind, _) = self.region(address);
        if let (Some(payload), Place::Class(StorageClass::TaskPayloadWorkgroupEXT)) = (&self.payload, place) {
            return payload.get(&address).copied();
        }
        match kind {
            RegionKind::Resource => {}
            RegionKind::ZeroedScratch => return Some(0),
            RegionKind::Output | RegionKind::Scratch => return None,
        }
        let (mut bits, mut fresh, mut done) = (0, None, 0);
        let len = u64::from(format.width.div_ceil(8));
        while done < len {
            let at = address.wrapping_add(done);
            let page = self.contents.entry(at / PAGE_BYTES).or_default();
            for byte in page[(at % PAGE_BYTES) as usize..]
                .iter_mut()
                .take((len - done) as usize)
            {
                let generate = || (*fresh.get_or_insert_with(|| self.numbers.get(address, format)) >> (done * 8)) as u8;
                bits |= u64::from(*byte.get_or_insert_with(generate)) << (done * 8);
                done += 1;
            }
        }
        Some(if format.kind == Kind::Bool { bits & 1 } else { bits })
    }
}

/// Tells apart the regions that addresses are in.
pub fn region_number(address: u64) -> u64 {
    address >> REGION_BITS
}

/// Whether a shared variable starts as zeros. Blocks are all one memory, so the initializer of any one counts for all.
fn is_zeroed(module: &Module, variable: Value) -> bool {
    let place = Place::of(module, variable);
    if place == Place::Internal(variable) {
        return module.initializer(variable).is_some();
    }
    let mut listed = module
        .preamble
        .entry_points
        .iter()
        .flat_map(|entry| &entry.interface)
        .map(|&other| module.resolve(other));
    listed.any(|other| module.initializer(other).is_some() && Place::of(module, other) == place)
}
