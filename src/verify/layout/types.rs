//! How many cells each type takes, and where its members are.

use spirv::{Decoration, Scope};

use super::addressing::heap_distance;
use super::{Layout, MAX_CELLS};
use crate::ir::{self, Kind, Op, Scalar, Shape, Traits, Type, Value};
use crate::verify::Stop;
use crate::verify::values::{Reg, Registers};

/// How many cells the state of a ray query takes.
pub const RAY_QUERY_CELLS: u64 = 14;

#[derive(Clone, Default)]
pub(super) struct TypeLayout {
    /// The number of cells, saturating.
    size: u64,
    /// The number of elements, columns or components; `u64::MAX` for a runtime array.
    count: u64,
    /// The number of descriptors, if a bound variable holds it.
    descriptors: u64,
    /// The distance between elements, if a decoration gives it.
    stride: Option<u64>,
    members: Vec<Member>,
}

/// A member of a struct.
#[derive(Clone, Copy)]
pub struct Member {
    pub ty: Type,
    /// Its first cell.
    pub cell: u64,
    /// How many descriptors come before it, if it holds any.
    pub first_descriptor: Option<u64>,
    /// Its distance from the start, if a decoration gives that.
    pub offset: Option<u64>,
    pub matrix: MatrixLayout,
}

#[derive(Clone, Copy, Default)]
pub struct MatrixLayout {
    /// The `MatrixStride`; zero if there is none.
    pub stride: u32,
    pub is_row_major: bool,
}

impl Layout<'_> {
    pub(super) fn describe(&self, ty: Type, template: &Registers) -> Result<TypeLayout, Stop> {
        let repeated = |element, count: u64| (self.size(element).saturating_mul(count), count);
        let (size, count) = match self.module.shape(ty) {
            Shape::Void => (0, 0),
            Shape::Vector { element, count } | Shape::Matrix { column: element, count } => {
                repeated(element, count.into())
            }
            Shape::Array { element, length } => {
                let length = template.get(0, self.reg(length), 0).filter(|&length| length > 0);
                repeated(element, length.ok_or(Stop::Undefined("has an array of no elements"))?)
            }
            Shape::RuntimeArray { element } => repeated(element, u64::MAX),
            Shape::Struct => return Ok(self.describe_struct(self.module.declaration(ty), template)),
            Shape::SampledImage => (2, 0),
            Shape::RayQuery => (RAY_QUERY_CELLS, 0),
            Shape::Bulk { element } => repeated(element, self.bulk_count(ty, template)?),
            _ => (1, 0),
        };
        let descriptors = match self.module.shape(ty) {
            Shape::Image | Shape::Sampler | Shape::SampledImage | Shape::Other => 1,
            Shape::Array { element, .. } => self.descriptor_count(element).wrapping_mul(count),
            _ => 0,
        };
        let mut stride = None;
        for decoration in self.module.decorations(self.module.declaration(ty)) {
            match (Decoration::from_u32(decoration.kind), &decoration.params[..]) {
                (Some(Decoration::ArrayStride), &[bytes]) => stride = Some(bytes.into()),
                (Some(Decoration::ArrayStrideIdEXT), _) => stride = self.distance_in_heap(decoration, template),
                _ => {}
            }
        }
        Ok(TypeLayout {
            size,
            descriptors,
            count,
            stride,
            members: Vec::new(),
        })
    }

    /// What an `ArrayStrideIdEXT` or an `OffsetIdEXT` comes to.
    fn distance_in_heap(&self, decoration: &ir::Decoration, template: &Registers) -> Option<u64> {
        let bytes = self.module.resolve(decoration.ids().next()?);
        template.get(0, self.reg(bytes), 0).map(heap_distance)
    }

    /// How many components each invocation holds of a long vector or a cooperative matrix.
    fn bulk_count(&self, ty: Type, template: &Registers) -> Result<u64, Stop> {
        let (module, declaration) = (self.module, self.module.declaration(ty));
        let count = match module.op(declaration) {
            Op::TypeVector => Some(module.literal_operand(declaration, 1).into()),
            Op::TypeVectorIdEXT => template.get(0, self.reg(module.operand(declaration, 1)), 0),
            _ => self
                .matrix_dimensions(ty, template)
                .map(|[rows, columns]| (rows * columns).div_ceil(self.subgroup_size as u64)),
        };
        count.ok_or_else(|| Stop::Unsupported(format!("an {} of this kind", module.op(declaration))))
    }

    /// The rows and columns of a cooperative matrix, if its scope is the subgroup.
    pub fn matrix_dimensions(&self, ty: Type, template: &Registers) -> Option<[u64; 2]> {
        let declaration =
            Some(self.module.declaration(ty)).filter(|&ty| self.module.op(ty) == Op::TypeCooperativeMatrixKHR)?;
        let [_, scope, rows, columns] = self
            .module
            .args(declaration)
            .map(|value| template.get(0, self.reg(value), 0));
        (scope? == Scope::Subgroup as u64).then_some([rows?, columns?].map(|extent| extent.min(MAX_CELLS)))
    }

    fn describe_struct(&self, declaration: Value, template: &Registers) -> TypeLayout {
        let mut layout = TypeLayout::default();
        for ty in self.module.operands(declaration).map(|member| self.module.ty(member)) {
            layout.members.push(Member {
                ty,
                cell: layout.size,
                first_descriptor: (self.descriptor_count(ty) > 0).then_some(layout.descriptors),
                offset: None,
                matrix: MatrixLayout::default(),
            });
            layout.size = layout.size.saturating_add(self.size(ty));
            layout.descriptors = layout.descriptors.wrapping_add(self.descriptor_count(ty));
        }
        if self
            .module
            .traits(declaration)
            .intersects(Traits::BLOCK | Traits::BUFFER_BLOCK)
        {
            layout.descriptors = 1;
        }
        for decoration in self.module.decorations(declaration) {
            let Some(member) = decoration.member.and_then(|at| layout.members.get_mut(at as usize)) else {
                continue;
            };
            match (Decoration::from_u32(decoration.kind), &decoration.params[..]) {
                (Some(Decoration::Offset), &[offset]) => member.offset = Some(offset.into()),
                (Some(Decoration::OffsetIdEXT), _) => member.offset = self.distance_in_heap(decoration, template),
                (Some(Decoration::MatrixStride), &[stride]) => member.matrix.stride = stride,
                (Some(Decoration::RowMajor), _) => member.matrix.is_row_major = true,
                _ => {}
            }
        }
        layout
    }

    /// The number of cells of a type.
    #[inline]
    pub fn size(&self, ty: Type) -> u64 {
        self.types[ty].size
    }

    /// The number of elements, columns or components of a type.
    pub fn count(&self, ty: Type) -> u64 {
        self.types[ty].count
    }

    /// The distance between the elements of an array, if a decoration gives it.
    pub(super) fn array_stride(&self, ty: Type) -> Option<u64> {
        self.types[ty].stride
    }

    /// The number of descriptors in a type.
    pub fn descriptor_count(&self, ty: Type) -> u64 {
        self.types[ty].descriptors
    }

    /// The members of a struct; none for any other type.
    pub fn members(&self, ty: Type) -> &[Member] {
        &self.types[ty].members
    }

    /// The format of a type that has one cell. Pointers and handles count as 64-bit integers.
    pub fn format(&self, ty: Type) -> Scalar {
        match (self.module.numeric(ty), self.module.shape(ty)) {
            (Some(numeric), _) => numeric.scalar,
            (None, Shape::EncodedFloat { width }) => Scalar {
                kind: Kind::Int,
                width: width as u8,
            },
            _ => Reg::default().format,
        }
    }
}
