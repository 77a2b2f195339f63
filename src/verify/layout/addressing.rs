//! Where the parts of a value are in memory.

use spirv::{Capability, StorageClass};

use super::Layout;
use super::types::{MatrixLayout, Member};
use crate::ir::{Scalar, Shape, Type, Value};

/// The distance between the descriptors of an array, which is more than a 32-bit index reaches into a buffer.
pub const DESCRIPTOR_STRIDE: u64 = 1 << 36;

/// What a descriptor of any kind is said to take in a heap.
pub(super) const DESCRIPTOR_BYTES: u64 = 32;

/// The distance between two addresses that are so many bytes apart in a heap.
pub(super) fn heap_distance(bytes: u64) -> u64 {
    bytes.wrapping_mul(DESCRIPTOR_STRIDE / DESCRIPTOR_BYTES)
}

/// Tells apart the descriptors that addresses belong to. An index that has wrapped below zero stays with its own.
pub fn descriptor_number(address: u64) -> u64 {
    address.wrapping_add(DESCRIPTOR_STRIDE / 2) / DESCRIPTOR_STRIDE
}

/// The bytes that a scalar takes in memory that has no layout of its own.
pub const PACKED_SCALAR_BYTES: u64 = 8;

/// How addresses are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// In the cells of an invocation's registers.
    Cells,
    /// In bytes, with the same room for every scalar.
    Packed,
    /// In bytes, as the decorations say.
    Explicit,
}

/// A type in some kind of memory.
#[derive(Clone, Copy)]
pub struct Stored {
    pub ty: Type,
    pub addressing: Addressing,
    matrix: MatrixLayout,
}

impl Stored {
    pub fn in_registers(ty: Type) -> Self {
        Self {
            ty,
            addressing: Addressing::Cells,
            matrix: MatrixLayout::default(),
        }
    }

    fn unit(self) -> u64 {
        if self.addressing == Addressing::Cells {
            1
        } else {
            PACKED_SCALAR_BYTES
        }
    }

    /// The distance between two of these where no decoration gives it.
    pub fn stride(self, layout: &Layout) -> u64 {
        layout.size(self.ty).wrapping_mul(self.unit())
    }

    /// The offset of a member of a struct, and what is there.
    pub fn member(self, member: &Member) -> (u64, Self) {
        let offset = match (self.addressing, member.offset, member.first_descriptor) {
            (Addressing::Explicit, Some(offset), _) => offset,
            (Addressing::Explicit, None, Some(before)) => before.wrapping_mul(DESCRIPTOR_STRIDE),
            _ => member.cell.wrapping_mul(self.unit()),
        };
        (
            offset,
            Self {
                ty: member.ty,
                matrix: member.matrix,
                ..self
            },
        )
    }
}

impl Layout<'_> {
    /// What a pointer points to; `None` for one that is untyped.
    pub fn pointee(&self, pointer: Value) -> Option<Stored> {
        self.pointee_as(pointer, self.module.pointee(pointer)?)
    }

    /// What a pointer points to, if it is untyped and used with this type. A typed one keeps its own.
    pub fn pointee_as(&self, pointer: Value, ty: Type) -> Option<Stored> {
        let has_layout = || {
            self.module
                .preamble
                .has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR)
        };
        let addressing = match self.module.storage_class(pointer)? {
            _ if self.is_in_registers(pointer) => Addressing::Cells,
            StorageClass::Workgroup if has_layout() => Addressing::Explicit,
            StorageClass::Workgroup | StorageClass::Output | StorageClass::TaskPayloadWorkgroupEXT => {
                Addressing::Packed
            }
            _ => Addressing::Explicit,
        };
        Some(Stored {
            ty: self.module.pointee(pointer).unwrap_or(ty),
            addressing,
            matrix: self.matrix(pointer),
        })
    }

    /// The distance between the elements, columns or components of a type, and what each is.
    pub fn elements(&self, whole: Stored) -> Option<(u64, Stored)> {
        let module = self.module;
        let element = Stored {
            ty: module.member_type(whole.ty, 0)?,
            ..whole
        };
        let packed = element.stride(self);
        if whole.addressing != Addressing::Explicit {
            return Some((packed, element));
        }
        let scalar_bytes = || u64::from(self.format(module.component_type(element.ty)).width.div_ceil(8));
        let MatrixLayout { stride, is_row_major } = whole.matrix;
        let stride = match module.shape(whole.ty) {
            Shape::Vector { .. } if is_row_major => stride.into(),
            Shape::Matrix { .. } if !is_row_major => Some(stride.into()).filter(|&stride| stride > 0).unwrap_or(packed),
            Shape::Vector { .. } | Shape::Matrix { .. } | Shape::Bulk { .. } => scalar_bytes(),
            _ => match self.array_stride(whole.ty) {
                Some(stride) => stride,
                None if self.descriptor_count(element.ty) > 0 => {
                    self.descriptor_count(element.ty).wrapping_mul(DESCRIPTOR_STRIDE)
                }
                None => packed,
            },
        };
        Some((stride, element))
    }

    /// The offset and format of each cell of a type. Its size must be known to be moderate.
    pub fn leaves(&self, whole: Stored) -> Vec<(u64, Scalar)> {
        let mut leaves = Vec::with_capacity(self.size(whole.ty) as usize);
        self.add_leaves(whole, 0, &mut leaves);
        leaves
    }

    fn add_leaves(&self, whole: Stored, offset: u64, leaves: &mut Vec<(u64, Scalar)>) {
        if self.size(whole.ty) == 0 {
            return;
        }
        if self.module.shape(whole.ty) == Shape::Struct {
            // Going by cells passes over empty members, of which there can be any number.
            let (members, mut cell) = (self.members(whole.ty), 0);
            while cell < self.size(whole.ty) {
                let (start, member) = whole.member(&members[members.partition_point(|member| member.cell <= cell) - 1]);
                self.add_leaves(member, offset.wrapping_add(start), leaves);
                cell += self.size(member.ty);
            }
        } else if let Some((stride, element)) = self.elements(whole) {
            for index in 0..self.count(whole.ty) {
                self.add_leaves(element, offset.wrapping_add(index.wrapping_mul(stride)), leaves);
            }
        } else {
            leaves.extend((0..self.size(whole.ty)).map(|_| (offset, self.format(whole.ty))));
        }
    }
}
