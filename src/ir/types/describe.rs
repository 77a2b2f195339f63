//! Decodes and sums up a type once, when it is declared.

use spirv::{Capability, StorageClass};

use super::{Kind, Numeric, Scalar, Shape, Type};
use crate::ir::{Module, Op, Traits, Value};

#[derive(Clone, Copy)]
pub(in crate::ir) struct TypeInfo {
    pub(super) declaration: Value,
    pub(super) shape: Shape,
    pub(super) numeric: Option<Numeric>,
    pub(super) member_count: Option<u32>,
    pub(super) is_plain_data: bool,
    pub(super) contents: TypeSummary,
}

/// A summary of everything inside a type, which spares each user a walk.
#[derive(Clone, Copy, Default)]
pub(super) struct TypeSummary {
    pub(super) depth: u16,
    /// Scalars and vectors, saturating.
    pub(super) leaves: u32,
    pub(super) member_traits: Traits,
    pub(super) has_handle: bool,
    pub(super) has_storage_only: bool,
    pub(super) has_address: bool,
    pub(super) has_tensor_state: bool,
}

impl Module {
    pub(super) fn describe(&self, declaration: Value) -> TypeInfo {
        let shape = self.decode_shape(declaration);
        let scalar = |kind, width: u32| {
            Some(Numeric {
                scalar: Scalar {
                    kind,
                    width: width as u8,
                },
                lanes: 1,
            })
        };
        let numeric = match shape {
            Shape::Bool => scalar(Kind::Bool, 1),
            Shape::Int { width, .. } => scalar(Kind::Int, width),
            Shape::Float { width } => scalar(Kind::Float, width),
            Shape::Vector { element, count } => self.numeric(element).map(|one| Numeric {
                lanes: count as u8,
                ..one
            }),
            _ => None,
        };
        let member_count = match shape {
            Shape::Vector { count, .. } | Shape::Matrix { count, .. } => Some(count),
            Shape::Array { length, .. } => self.constant_int(length).and_then(|length| length.try_into().ok()),
            Shape::Struct => Some(self.operand_count(declaration) as u32),
            _ => None,
        };
        let contents = self.summarize(declaration, shape);
        TypeInfo {
            declaration,
            shape,
            numeric,
            member_count,
            is_plain_data: !contents.has_handle && !contents.has_storage_only,
            contents,
        }
    }

    fn decode_shape(&self, declaration: Value) -> Shape {
        let number = |index| self.literal_operand(declaration, index);
        let inner = |index| self.ty(self.operand(declaration, index));
        match self.op(declaration) {
            Op::TypeVoid => Shape::Void,
            Op::TypeBool => Shape::Bool,
            Op::TypeInt => Shape::Int {
                width: number(0),
                signed: number(1) != 0,
            },
            Op::TypeFloat if self.operand_count(declaration) == 1 => Shape::Float { width: number(0) },
            Op::TypeFloat => Shape::EncodedFloat { width: number(0) },
            Op::TypeVector if (2..=4).contains(&number(1)) => Shape::Vector {
                element: inner(0),
                count: number(1),
            },
            Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                Shape::Bulk { element: inner(0) }
            }
            Op::TypeMatrix => Shape::Matrix {
                column: inner(0),
                count: number(1),
            },
            Op::TypeArray => Shape::Array {
                element: inner(0),
                length: self.operand(declaration, 1),
            },
            Op::TypeRuntimeArray => Shape::RuntimeArray { element: inner(0) },
            Op::TypeStruct => Shape::Struct,
            Op::TypePointer | Op::TypeForwardPointer | Op::TypeUntypedPointerKHR => {
                let pointee = self.optional_operand(declaration, 1).map(|pointee| self.ty(pointee));
                StorageClass::from_u32(number(0)).map_or(Shape::Other, |class| Shape::Pointer { class, pointee })
            }
            Op::TypeImage => Shape::Image,
            Op::TypeSampler => Shape::Sampler,
            Op::TypeSampledImage => Shape::SampledImage,
            Op::TypeRayQueryKHR => Shape::RayQuery,
            _ => Shape::Other,
        }
    }

    fn summarize(&self, declaration: Value, shape: Shape) -> TypeSummary {
        let leaf = TypeSummary {
            leaves: 1,
            ..TypeSummary::default()
        };
        let needs = |capability| TypeSummary {
            has_storage_only: !self.preamble.has_capability(capability),
            ..leaf
        };
        let repeated = |element: Type, count: u64| {
            let one = self.types[element].contents;
            let leaves = one.leaves.saturating_mul(count.try_into().unwrap_or(u32::MAX));
            TypeSummary {
                depth: one.depth + 1,
                leaves,
                ..one
            }
        };
        match shape {
            Shape::Int { width: 8, .. } => needs(Capability::Int8),
            Shape::Int { width: 16, .. } => needs(Capability::Int16),
            Shape::Float { width: 16 } => needs(Capability::Float16),
            Shape::Bool | Shape::Int { .. } | Shape::Float { .. } | Shape::EncodedFloat { .. } => leaf,
            Shape::Pointer {
                class: StorageClass::PhysicalStorageBuffer,
                ..
            } => TypeSummary {
                has_address: true,
                ..leaf
            },
            Shape::Vector { element, .. } | Shape::Bulk { element } => repeated(element, 1),
            Shape::Matrix { column, count } => repeated(column, count.into()),
            Shape::Array { element, length } => repeated(element, self.constant_int(length).unwrap_or(u64::MAX)),
            Shape::RuntimeArray { element } => repeated(element, u64::MAX),
            Shape::Struct => {
                let member_traits = self.member_traits(self[declaration].decorations);
                let members = self
                    .operands(declaration)
                    .map(|member| self.types[self.ty(member)].contents);
                members.fold(
                    TypeSummary {
                        member_traits,
                        ..TypeSummary::default()
                    },
                    |all, one| TypeSummary {
                        depth: all.depth.max(one.depth + 1),
                        leaves: all.leaves.saturating_add(one.leaves),
                        member_traits: all.member_traits | one.member_traits,
                        has_handle: all.has_handle | one.has_handle,
                        has_address: all.has_address | one.has_address,
                        has_tensor_state: all.has_tensor_state | one.has_tensor_state,
                        has_storage_only: all.has_storage_only | one.has_storage_only,
                    },
                )
            }
            Shape::Other if matches!(self.op(declaration), Op::TypeTensorLayoutNV | Op::TypeTensorViewNV) => {
                TypeSummary {
                    has_tensor_state: true,
                    ..leaf
                }
            }
            _ => TypeSummary {
                has_handle: true,
                ..leaf
            },
        }
    }
}
