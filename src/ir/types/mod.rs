//! Types. They are interned with their decorations, but each struct keeps its identity, as reflection reads its names.

mod describe;
mod shape;

use spirv::{Dim, StorageClass};

pub(super) use self::describe::TypeInfo;
pub use self::shape::{Kind, Numeric, Scalar, Shape};
use super::{Decorations, Inst, Module, Op, Traits, Value};
use crate::util::id_type;

id_type! {
    /// A type.
    Type
}

impl Type {
    /// The type of an instruction that gives no value.
    pub const VOID: Self = Self::at(0);
}

impl Module {
    /// A type, decoded.
    #[inline]
    pub fn shape(&self, ty: Type) -> Shape {
        self.types[ty].shape
    }

    /// The format of a scalar or short vector type.
    #[inline]
    pub fn numeric(&self, ty: Type) -> Option<Numeric> {
        self.types[ty].numeric
    }

    /// The format of a scalar or short vector value.
    #[inline]
    pub fn numeric_of(&self, value: Value) -> Option<Numeric> {
        self.numeric(self.ty(value))
    }

    /// The number of components of a scalar or short vector value; zero for any other.
    #[inline]
    pub fn lane_count(&self, value: Value) -> u32 {
        self.numeric_of(value).map_or(0, |numeric| numeric.lanes.into())
    }

    /// The instruction that declares a type, which holds its operands, decorations and name.
    #[inline]
    pub fn declaration(&self, ty: Type) -> Value {
        self.types[ty].declaration
    }

    /// The type that a value declares, if it is a type.
    #[inline]
    pub fn as_type(&self, value: Value) -> Option<Type> {
        let ty = self.ty(value);
        (self.declaration(ty) == value).then_some(ty)
    }

    /// Finds or makes an undecorated type.
    pub fn intern_type(&mut self, op: Op, operands: &[Value]) -> Type {
        self.intern_decorated_type(op, operands, Decorations::NONE)
    }

    /// Finds or makes a type.
    pub fn intern_decorated_type(&mut self, op: Op, operands: &[Value], decorations: Decorations) -> Type {
        let known = self.value_count();
        let value = self.intern(Inst::new(op, Type::VOID).decorated(decorations), operands);
        if self.value_count() > known {
            self.declare_type(value)
        } else {
            self.ty(value)
        }
    }

    /// Makes a type of its own, such as a struct, from a new instruction.
    pub fn declare_type(&mut self, declaration: Value) -> Type {
        let info = self.describe(declaration);
        self[declaration].ty = self.types.push(info);
        self.ty(declaration)
    }

    /// Decodes a type again, after its declaration has been given new operands.
    pub fn redeclare_type(&mut self, ty: Type) {
        self.types[ty] = self.describe(self.declaration(ty));
    }

    /// How deeply a type nests, not counting through pointers.
    pub fn type_depth(&self, ty: Type) -> usize {
        self.types[ty].contents.depth.into()
    }

    /// How many scalars and vectors a type holds; `u32::MAX` if that is more, or unknown.
    pub fn leaf_count(&self, ty: Type) -> usize {
        self.types[ty].contents.leaves as usize
    }

    /// The traits that any struct member inside a type is decorated with.
    #[inline]
    pub fn traits_inside(&self, ty: Type) -> Traits {
        self.types[ty].contents.member_traits
    }

    /// Whether the type holds 8- or 16-bit numbers that this module may only load, store and convert.
    #[inline]
    pub fn is_storage_only(&self, ty: Type) -> bool {
        self.types[ty].contents.has_storage_only
    }

    /// Whether values of the type may pass through a phi and be taken apart: handles and logical pointers may not.
    #[inline]
    pub fn is_plain_data(&self, ty: Type) -> bool {
        self.types[ty].is_plain_data
    }

    /// Whether a type is a struct, or an array that has a length.
    #[inline]
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.shape(ty), Shape::Struct | Shape::Array { .. })
    }

    /// Whether a value is an image, a sampler or both.
    #[inline]
    pub fn is_image_or_sampler(&self, value: Value) -> bool {
        matches!(
            self.shape(self.ty(value)),
            Shape::Image | Shape::Sampler | Shape::SampledImage
        )
    }

    /// Whether a type is or holds a device address.
    pub fn holds_address(&self, ty: Type) -> bool {
        self.types[ty].contents.has_address
    }

    /// Whether an `OpConstantNull` may have this type.
    pub fn has_null(&self, ty: Type) -> bool {
        self.is_plain_data(ty) && !self.holds_address(ty) && !self.types[ty].contents.has_tensor_state
    }

    /// The number of members of a vector, matrix, struct or array of known length.
    #[inline]
    pub fn member_count(&self, ty: Type) -> Option<u32> {
        self.types[ty].member_count
    }

    /// The type of a member. The index matters only for a struct.
    #[inline]
    pub fn member_type(&self, ty: Type, index: u32) -> Option<Type> {
        match self.shape(ty) {
            Shape::Vector { element, .. }
            | Shape::Matrix { column: element, .. }
            | Shape::Array { element, .. }
            | Shape::RuntimeArray { element }
            | Shape::Bulk { element } => Some(element),
            Shape::Struct => self
                .optional_operand(self.declaration(ty), index as usize)
                .map(|member| self.ty(member)),
            _ => None,
        }
    }

    /// The type inside any arrays.
    pub fn strip_arrays(&self, mut ty: Type) -> Type {
        while let Shape::Array { element, .. } | Shape::RuntimeArray { element } = self.shape(ty) {
            ty = element;
        }
        ty
    }

    /// The type of each component of a vector, or a scalar's own.
    #[inline]
    pub fn component_type(&self, ty: Type) -> Type {
        if let Shape::Vector { element, .. } = self.shape(ty) {
            element
        } else {
            ty
        }
    }

    /// The dimensionality of an image type, or of the image in a sampled one.
    pub fn image_dim(&self, ty: Type) -> Option<Dim> {
        let image = match self.shape(ty) {
            Shape::Image => self.declaration(ty),
            Shape::SampledImage => self.optional_operand(self.declaration(ty), 0)?,
            _ => return None,
        };
        Dim::from_u32(self.literal_operand(image, 1))
    }

    /// The type that a pointer value points to.
    #[inline]
    pub fn pointee(&self, pointer: Value) -> Option<Type> {
        if let Shape::Pointer { pointee, .. } = self.shape(self.ty(pointer)) {
            pointee
        } else {
            None
        }
    }

    /// The type that the indices of an access chain lead to from a pointer.
    pub fn indexed_pointee(&self, base: Value, indices: impl Iterator<Item = Value>) -> Option<Type> {
        let mut ty = self.pointee(base)?;
        for index in indices {
            // Only a struct's index matters, and that is a constant.
            ty = self.member_type(ty, self.constant_int(index).unwrap_or(0) as u32)?;
        }
        Some(ty)
    }

    /// The declaration of what a pointer points to, inside any arrays. For a block, that has its decorations.
    pub fn block_of(&self, pointer: Value) -> Option<Value> {
        self.pointee(pointer)
            .map(|pointee| self.declaration(self.strip_arrays(pointee)))
    }

    /// The storage class of a pointer value.
    #[inline]
    pub fn storage_class(&self, pointer: Value) -> Option<StorageClass> {
        if let Shape::Pointer { class, .. } = self.shape(self.ty(pointer)) {
            Some(class)
        } else {
            None
        }
    }

    /// Whether any type is a pointer to a logical pointer.
    pub fn has_pointer_to_pointer(&self) -> bool {
        self.types.ids().any(|ty| match self.shape(ty) {
            Shape::Pointer { pointee: Some(pointee), .. } => {
                matches!(self.shape(pointee), Shape::Pointer { class, .. } if class != StorageClass::PhysicalStorageBuffer)
            }
            _ => false,
        })
    }

    /// The boolean type.
    pub fn bool_type(&mut self) -> Type {
        self.intern_type(Op::TypeBool, &[])
    }

    /// An integer type.
    pub fn int_type(&mut self, width: u32, signed: bool) -> Type {
        let operands = [self.literal(width), self.literal(signed.into())];
        self.intern_type(Op::TypeInt, &operands)
    }

    /// A vector type, or for one component the element type.
    pub fn vector_type(&mut self, element: Type, count: u32) -> Type {
        let operands = [self.declaration(element), self.literal(count)];
        if count == 1 {
            element
        } else {
            self.intern_type(Op::TypeVector, &operands)
        }
    }

    /// An array type with no stride.
    pub fn array_type(&mut self, element: Type, length: u32) -> Type {
        let operands = [self.declaration(element), self.constant_u32(length)];
        self.intern_type(Op::TypeArray, &operands)
    }

    /// A pointer type.
    pub fn pointer_type(&mut self, class: StorageClass, pointee: Type) -> Type {
        let operands = [self.literal(class as u32), self.declaration(pointee)];
        self.intern_type(Op::TypePointer, &operands)
    }
}
