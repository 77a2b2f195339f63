//! Types. They are interned with their decorations, but each struct keeps its identity, as reflection reads its names.

use spirv::{Capability, StorageClass};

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

/// The three kinds of scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A boolean, whose bits are 0 or 1.
    Bool,
    /// An integer. Signedness is a matter of the operation, not of the bits.
    Int,
    /// An IEEE 754 float.
    Float,
}

/// A scalar format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    /// Boolean, integer or float.
    pub kind: Kind,
    /// The number of bits: 1 for a boolean.
    pub width: u8,
}

impl Scalar {
    /// The format of a boolean.
    pub const BOOL: Self = Self { kind: Kind::Bool, width: 1 };

    /// All of its bits set.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    /// Reads bits of this width as a signed number.
    #[inline]
    pub fn sign_extend(self, bits: u64) -> i64 {
        (bits << (64 - self.width)) as i64 >> (64 - self.width)
    }
}

/// A scalar or a short vector: the types that arithmetic is folded on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeric {
    /// The format of each component.
    pub scalar: Scalar,
    /// The number of components: 1 for a scalar, and at most 4.
    pub lanes: u8,
}

/// A type, decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the SPIR-V type of that name")]
pub enum Shape {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    Float {
        width: u32,
    },
    /// A float in another encoding, such as bfloat16. Its bits are carried but never interpreted.
    EncodedFloat {
        width: u32,
    },
    /// A vector of two to four components.
    Vector {
        element: Type,
        count: u32,
    },
    Matrix {
        column: Type,
        count: u32,
    },
    /// An array. Its length may be a specialization constant.
    Array {
        element: Type,
        length: Value,
    },
    RuntimeArray {
        element: Type,
    },
    Struct,
    /// A pointer; untyped if it has no pointee.
    Pointer {
        class: StorageClass,
        pointee: Option<Type>,
    },
    /// A cooperative matrix or a long vector: it can be indexed, but has no fixed list of members.
    Bulk {
        element: Type,
    },
    Image,
    Sampler,
    SampledImage,
    RayQuery,
    Other,
}

#[derive(Clone, Copy)]
pub(super) struct TypeInfo {
    declaration: Value,
    shape: Shape,
    numeric: Option<Numeric>,
    contents: Contents,
}

/// A summary of everything inside a type, which spares each user a walk.
#[derive(Clone, Copy, Default)]
struct Contents {
    depth: u32,
    /// Scalars and vectors, saturating.
    leaves: u32,
    member_traits: Traits,
    has_handle: bool,
    has_storage_only: bool,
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
        if self.value_count() > known { self.declare_type(value) } else { self.ty(value) }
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

    fn describe(&self, declaration: Value) -> TypeInfo {
        let shape = self.decode_shape(declaration);
        let scalar = |kind, width: u32| Some(Numeric { scalar: Scalar { kind, width: width as u8 }, lanes: 1 });
        let numeric = match shape {
            Shape::Bool => scalar(Kind::Bool, 1),
            Shape::Int { width, .. } => scalar(Kind::Int, width),
            Shape::Float { width } => scalar(Kind::Float, width),
            Shape::Vector { element, count } => self.numeric(element).map(|one| Numeric { lanes: count as u8, ..one }),
            _ => None,
        };
        TypeInfo { declaration, shape, numeric, contents: self.summarize(declaration, shape) }
    }

    fn decode_shape(&self, declaration: Value) -> Shape {
        let number = |index| self.literal_operand(declaration, index);
        let inner = |index| self.ty(self.operand(declaration, index));
        match self.op(declaration) {
            Op::TypeVoid => Shape::Void,
            Op::TypeBool => Shape::Bool,
            Op::TypeInt => Shape::Int { width: number(0), signed: number(1) != 0 },
            Op::TypeFloat if self.operand_count(declaration) == 1 => Shape::Float { width: number(0) },
            Op::TypeFloat => Shape::EncodedFloat { width: number(0) },
            Op::TypeVector if (2..=4).contains(&number(1)) => Shape::Vector { element: inner(0), count: number(1) },
            Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                Shape::Bulk { element: inner(0) }
            }
            Op::TypeMatrix => Shape::Matrix { column: inner(0), count: number(1) },
            Op::TypeArray => Shape::Array { element: inner(0), length: self.operand(declaration, 1) },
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

    fn summarize(&self, declaration: Value, shape: Shape) -> Contents {
        let leaf = Contents { leaves: 1, ..Contents::default() };
        let needs = |capability| Contents { has_storage_only: !self.preamble.has_capability(capability), ..leaf };
        let repeated = |element: Type, count: u64| {
            let one = self.types[element].contents;
            let leaves = one.leaves.saturating_mul(count.try_into().unwrap_or(u32::MAX));
            Contents { depth: one.depth + 1, leaves, ..one }
        };
        match shape {
            Shape::Int { width: 8, .. } => needs(Capability::Int8),
            Shape::Int { width: 16, .. } => needs(Capability::Int16),
            Shape::Float { width: 16 } => needs(Capability::Float16),
            Shape::Bool | Shape::Int { .. } | Shape::Float { .. } | Shape::EncodedFloat { .. } => leaf,
            Shape::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => leaf,
            Shape::Vector { element, .. } | Shape::Bulk { element } => repeated(element, 1),
            Shape::Matrix { column, count } => repeated(column, count.into()),
            Shape::Array { element, length } => repeated(element, self.constant_int(length).unwrap_or(u64::MAX)),
            Shape::RuntimeArray { element } => repeated(element, u64::MAX),
            Shape::Struct => {
                let member_traits = self.member_traits(self[declaration].decorations);
                let members = self.operands(declaration).map(|member| self.types[self.ty(member)].contents);
                members.fold(Contents { member_traits, ..Contents::default() }, |all, one| Contents {
                    depth: all.depth.max(one.depth + 1),
                    leaves: all.leaves.saturating_add(one.leaves),
                    member_traits: all.member_traits | one.member_traits,
                    has_handle: all.has_handle | one.has_handle,
                    has_storage_only: all.has_storage_only | one.has_storage_only,
                })
            }
            Shape::Other if matches!(self.op(declaration), Op::TypeTensorLayoutNV | Op::TypeTensorViewNV) => leaf,
            _ => Contents { has_handle: true, ..leaf },
        }
    }

    /// How deeply a type nests, not counting through pointers.
    pub fn type_depth(&self, ty: Type) -> usize {
        self.types[ty].contents.depth as usize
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
        !self.types[ty].contents.has_handle && !self.is_storage_only(ty)
    }

    /// The number of members of a vector, matrix, struct or array of known length.
    #[inline]
    pub fn member_count(&self, ty: Type) -> Option<u32> {
        match self.shape(ty) {
            Shape::Vector { count, .. } | Shape::Matrix { count, .. } => Some(count),
            Shape::Array { length, .. } => self.constant_int(length)?.try_into().ok(),
            Shape::Struct => Some(self.operand_count(self.declaration(ty)) as u32),
            _ => None,
        }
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
            Shape::Struct => self.optional_operand(self.declaration(ty), index as usize).map(|member| self.ty(member)),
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
        if let Shape::Vector { element, .. } = self.shape(ty) { element } else { ty }
    }

    /// The type that a pointer value points to.
    #[inline]
    pub fn pointee(&self, pointer: Value) -> Option<Type> {
        if let Shape::Pointer { pointee, .. } = self.shape(self.ty(pointer)) { pointee } else { None }
    }

    /// The storage class of a pointer value.
    #[inline]
    pub fn storage_class(&self, pointer: Value) -> Option<StorageClass> {
        if let Shape::Pointer { class, .. } = self.shape(self.ty(pointer)) { Some(class) } else { None }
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
        if count == 1 { element } else { self.intern_type(Op::TypeVector, &operands) }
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
