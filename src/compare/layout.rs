//! A module with its specialization constants fixed: the size of each type and the register of each value.

use spirv::{Decoration, ExecutionModel, Scope, StorageClass};

use super::Stop;
use super::program::Program;
use super::values::{self, Floats, Mask, Reg, Registers, Step};
use super::world::World;
use crate::ir::{Kind, Module, Op, Scalar, Shape, Type, Value};
use crate::util::IdMap;

/// The most scalars that all running invocations may hold together, at 16 bytes each.
pub const MAX_CELLS: u64 = 1 << 23;

/// How many cells the state of a ray query takes.
pub const RAY_QUERY_CELLS: u64 = 14;

pub struct Layout<'a> {
    pub module: &'a Module,
    pub stage: ExecutionModel,
    subgroup_size: usize,
    /// The cells that every invocation starts with: constants, and the addresses and initializers of variables.
    pub template: Registers,
    types: IdMap<Type, TypeLayout>,
    regs: IdMap<Value, Reg>,
    /// How the matrix that a pointer leads into is laid out, which the pointer's type does not say.
    matrices: IdMap<Value, MatrixLayout>,
}

#[derive(Clone, Default)]
struct TypeLayout {
    /// The number of cells, saturating.
    size: u64,
    /// The number of elements, columns or components; `u64::MAX` for a runtime array.
    count: u64,
    members: Vec<Member>,
}

/// A member of a struct.
#[derive(Clone, Copy)]
pub struct Member {
    pub ty: Type,
    /// Its first cell.
    pub cell: u64,
    /// Its `Offset`.
    pub offset: Option<u32>,
    pub matrix: MatrixLayout,
}

#[derive(Clone, Copy, Default)]
pub struct MatrixLayout {
    /// The `MatrixStride`; zero if there is none.
    pub stride: u32,
    pub is_row_major: bool,
}

impl<'a> Layout<'a> {
    pub fn new(
        program: &'a Program,
        stage: ExecutionModel,
        subgroup_size: usize,
        world: &mut World,
    ) -> Result<Self, Stop> {
        let module = &program.module;
        let (regs, matrices) = (IdMap::new(module.value_count()), IdMap::default());
        let mut layout = Self {
            module,
            stage,
            subgroup_size,
            template: Registers::single(),
            types: IdMap::default(),
            regs,
            matrices,
        };
        // It is taken out so that constants can be evaluated into it by code that reads the rest.
        let mut template = Registers::single();
        for value in program.values() {
            if let Some(ty) = module.as_type(value) {
                let described = layout.describe(ty, &template)?;
                layout.types.set(ty, described);
            } else if module.ty(value) != Type::VOID && module.op(value) != Op::Function {
                layout.regs[value] = layout.allocate(module.ty(value), &mut template)?;
                layout.initialize(value, &mut template, world)?;
            }
        }
        program.blocks.iter().flat_map(|&block| &module[block].body).for_each(|&inst| layout.trace_matrix(inst));
        Ok(Self { template, ..layout })
    }

    fn describe(&self, ty: Type, template: &Registers) -> Result<TypeLayout, Stop> {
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
            Shape::Struct => return Ok(self.describe_struct(self.module.declaration(ty))),
            Shape::SampledImage => (2, 0),
            Shape::RayQuery => (RAY_QUERY_CELLS, 0),
            Shape::Bulk { element } => repeated(element, self.bulk_count(ty, template)?),
            _ => (1, 0),
        };
        Ok(TypeLayout { size, count, members: Vec::new() })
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
        let [_, scope, rows, columns] = self.module.args(declaration).map(|value| template.get(0, self.reg(value), 0));
        (scope? == Scope::Subgroup as u64).then_some([rows?, columns?].map(|extent| extent.min(MAX_CELLS)))
    }

    fn describe_struct(&self, declaration: Value) -> TypeLayout {
        let mut layout = TypeLayout::default();
        for ty in self.module.operands(declaration).map(|member| self.module.ty(member)) {
            layout.members.push(Member { ty, cell: layout.size, offset: None, matrix: MatrixLayout::default() });
            layout.size = layout.size.saturating_add(self.size(ty));
        }
        for decoration in self.module.decorations(declaration) {
            let Some(member) = decoration.member.and_then(|at| layout.members.get_mut(at as usize)) else { continue };
            match (Decoration::from_u32(decoration.kind), &decoration.params[..]) {
                (Some(Decoration::Offset), &[offset]) => member.offset = Some(offset),
                (Some(Decoration::MatrixStride), &[stride]) => member.matrix.stride = stride,
                (Some(Decoration::RowMajor), _) => member.matrix.is_row_major = true,
                _ => {}
            }
        }
        layout
    }

    fn allocate(&self, ty: Type, template: &mut Registers) -> Result<Reg, Stop> {
        let (start, size) = (template.all().len, self.size(ty));
        if size > MAX_CELLS - u64::from(start) {
            return Err(Stop::TooLarge);
        }
        template.grow(size as u32);
        let vector = match self.module.shape(ty) {
            Shape::Matrix { column: inner, .. } | Shape::Bulk { element: inner } => inner,
            _ => ty,
        };
        let rows = self.module.numeric(vector).map_or(0, |numeric| numeric.lanes);
        Ok(Reg { start, len: size as u32, format: self.format(self.module.component_type(vector)), rows })
    }

    fn initialize(&self, value: Value, template: &mut Registers, world: &mut World) -> Result<(), Stop> {
        let module = self.module;
        let cell = match module.op(value) {
            Op::Constant => module.scalar_bits(value),
            Op::SpecConstant => world.spec_constant(module, value, self.reg(value).format),
            Op::ConstantNull => 0,
            Op::Variable => match module.pointee(value).filter(|_| self.is_in_registers(value)) {
                Some(pointee) => {
                    let storage = self.allocate(pointee, template)?;
                    template.copy(Mask(1), self.initializer(value), storage);
                    storage.start.into()
                }
                None => world.address_of(module, value, self.stage),
            },
            op if op.is_constant() || op.is_spec_constant() || op == Op::ConstantCompositeReplicateEXT => {
                return values::evaluate(self, Floats::default(), &Step::new(self, value, Mask(1)), template);
            }
            op @ (Op::UntypedVariableKHR | Op::ConstantSizeOfEXT) => return Err(Stop::Unsupported(op.to_string())),
            _ => return Ok(()),
        };
        template.lane(0).fill(self.reg(value), |_, _| Some(cell));
        Ok(())
    }

    fn trace_matrix(&mut self, inst: Value) {
        let module = self.module;
        let first_index = match module.op(inst) {
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => 1,
            Op::PtrAccessChain => 2,
            _ => return,
        };
        let base = module.operand(inst, 0);
        let (mut ty, mut matrix) = (module.pointee(base), self.matrix(base));
        for index in module.operands(inst).skip(first_index) {
            let index = module.constant_int(index).unwrap_or_default() as u32;
            matrix = ty.and_then(|ty| self.members(ty).get(index as usize)).map_or(matrix, |member| member.matrix);
            ty = ty.and_then(|ty| module.member_type(ty, index));
        }
        if matrix.stride != 0 {
            self.matrices.set(inst, matrix);
        }
    }

    #[inline]
    pub fn reg(&self, value: Value) -> Reg {
        self.regs[value]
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

    /// The members of a struct; none for any other type.
    pub fn members(&self, ty: Type) -> &[Member] {
        &self.types[ty].members
    }

    pub fn matrix(&self, pointer: Value) -> MatrixLayout {
        self.matrices.get(pointer)
    }

    /// The format of a type that has one cell. Pointers and handles count as 64-bit integers.
    pub fn format(&self, ty: Type) -> Scalar {
        match (self.module.numeric(ty), self.module.shape(ty)) {
            (Some(numeric), _) => numeric.scalar,
            (None, Shape::EncodedFloat { width }) => Scalar { kind: Kind::Int, width: width as u8 },
            _ => Reg::default().format,
        }
    }

    /// Whether a value is made of numbers that can be computed with.
    #[inline]
    pub fn is_arithmetic(&self, value: Value) -> bool {
        self.reg(value).rows > 0
    }

    /// Whether a pointer leads to memory that belongs to one invocation.
    #[inline]
    pub fn is_in_registers(&self, pointer: Value) -> bool {
        use StorageClass::*;
        match self.module.storage_class(pointer) {
            Some(Function | Private | Input | RayPayloadKHR | CallableDataKHR | HitAttributeKHR) => true,
            Some(IncomingRayPayloadKHR | IncomingCallableDataKHR) => true,
            Some(Output) => !self.shares_outputs(),
            _ => false,
        }
    }

    /// Whether the invocations of this stage write one set of outputs between them.
    pub fn shares_outputs(&self) -> bool {
        use ExecutionModel::*;
        matches!(self.stage, TessellationControl | MeshEXT | MeshNV | TaskEXT | TaskNV)
    }

    /// The contents of a variable that is in registers. They follow its address.
    pub fn storage(&self, variable: Value) -> Reg {
        let pointee = self.module.pointee(variable).filter(|_| self.module.op(variable) == Op::Variable);
        let len = pointee.filter(|_| self.is_in_registers(variable)).map_or(0, |pointee| self.size(pointee));
        Reg { start: self.reg(variable).start + 1, len: len as u32, ..Reg::default() }
    }

    /// What a variable starts as: an empty register, if that is undefined.
    pub fn initializer(&self, variable: Value) -> Reg {
        self.module.initializer(variable).map(|value| self.reg(value)).unwrap_or_default()
    }
}
