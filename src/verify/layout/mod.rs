//! A module with its specialization constants fixed: the size of each type and the register of each value.

mod addressing;
mod cache;
mod chains;
mod types;

pub use addressing::{Addressing, DESCRIPTOR_STRIDE, PACKED_SCALAR_BYTES, Stored, descriptor_number};
pub use cache::LayoutCache;
pub use chains::Chain;
pub use types::RAY_QUERY_CELLS;

use spirv::{ExecutionModel, StorageClass};

use super::Stop;
use super::program::Program;
use super::values::{self, Execution, Floats, Mask, Reg, Registers};
use super::world::{World, within_region};
use crate::ir::{Module, Op, Shape, Type, Value};
use crate::util::IdMap;
use addressing::DESCRIPTOR_BYTES;
use types::{MatrixLayout, TypeLayout};

/// The most scalars that all running invocations may hold together, at 16 bytes each.
pub const MAX_CELLS: u64 = 1 << 23;

pub struct Layout<'a> {
    pub module: &'a Module,
    pub stage: ExecutionModel,
    subgroup_size: usize,
    /// Whether the size of a type depends on the size of the subgroup.
    has_cooperative_matrices: bool,
    /// The cells that every invocation starts with: constants, and the addresses and initializers of variables.
    pub template: Registers,
    types: IdMap<Type, TypeLayout>,
    regs: IdMap<Value, Reg>,
    /// How the matrix that a pointer leads into is laid out, which the pointer's type does not say.
    matrices: IdMap<Value, MatrixLayout>,
    /// All that has come from the world, in the order in which it was asked for.
    given: Vec<(Value, u64)>,
}

impl<'a> Layout<'a> {
    fn new(program: &'a Program, stage: ExecutionModel, subgroup_size: usize, world: &mut World) -> Result<Self, Stop> {
        let module = &program.module;
        let (regs, matrices) = (IdMap::new(module.value_count()), IdMap::default());
        let mut layout = Self {
            module,
            stage,
            subgroup_size,
            has_cooperative_matrices: false,
            template: Registers::single(),
            types: IdMap::default(),
            regs,
            matrices,
            given: Vec::new(),
        };
        // It is taken out so that constants can be evaluated into it by code that reads the rest.
        let mut template = Registers::single();
        for value in program.values() {
            if let Some(ty) = module.as_type(value) {
                let described = layout.describe(ty, &template)?;
                layout.types.set(ty, described);
                layout.has_cooperative_matrices |= module.op(value) == Op::TypeCooperativeMatrixKHR;
            } else if module.ty(value) != Type::VOID && module.op(value) != Op::Function {
                layout.regs[value] = layout.allocate(module.ty(value), &mut template)?;
                layout.initialize(program, value, &mut template, world)?;
            }
        }
        for &inst in program.blocks.iter().flat_map(|&block| &module[block].body) {
            layout.trace_matrix(inst);
        }
        Ok(Self { template, ..layout })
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
        Ok(Reg {
            start,
            len: size as u32,
            format: self.format(self.module.component_type(vector)),
            rows,
        })
    }

    fn initialize(
        &mut self,
        program: &Program,
        value: Value,
        template: &mut Registers,
        world: &mut World,
    ) -> Result<(), Stop> {
        let module = self.module;
        let cell = match module.op(value) {
            Op::Constant => module.scalar_bits(value),
            Op::SpecConstant => self.receive(program, value, world),
            Op::ConstantNull => 0,
            Op::ConstantSizeOfEXT => DESCRIPTOR_BYTES,
            // Registers have no bytes that could be read as another type, and shared memory would need all its blocks laid over one another.
            Op::UntypedVariableKHR
                if self.is_in_registers(value) || module.storage_class(value) == Some(StorageClass::Workgroup) =>
            {
                return Err(Stop::Unsupported("an untyped variable that is no resource".into()));
            }
            Op::Variable | Op::UntypedVariableKHR => {
                match module.pointee(value).filter(|_| self.is_in_registers(value)) {
                    Some(pointee) => {
                        let storage = self.allocate(pointee, template)?;
                        template.copy(Mask(1), self.initializer(value), storage);
                        storage.start.into()
                    }
                    None => self.receive(program, value, world),
                }
            }
            op if op.is_constant() || op.is_spec_constant() || op == Op::ConstantCompositeReplicateEXT => {
                return values::evaluate(self, Floats::default(), &Execution::new(self, value, Mask(1)), template);
            }
            _ => return Ok(()),
        };
        template.lane(0).fill(self.reg(value), |_, _| Some(cell));
        Ok(())
    }

    fn receive(&mut self, program: &Program, value: Value, world: &mut World) -> u64 {
        let cell = self.ask(program, value, world);
        self.given.push((value, cell));
        cell
    }

    /// The value of a specialization constant, or the address of a variable that is not in registers.
    fn ask(&self, program: &Program, value: Value, world: &mut World) -> u64 {
        if self.module.op(value) == Op::SpecConstant {
            return world.spec_constant(self.module, value, self.reg(value).format);
        }
        let skipped = program.first_elements.get(&value).copied().unwrap_or(0);
        let address = world.address_of(self.module, value, self.stage);
        within_region(address, address.wrapping_add(skipped.wrapping_mul(DESCRIPTOR_STRIDE)))
    }

    fn trace_matrix(&mut self, inst: Value) {
        let module = self.module;
        let (base, mut ty, first_index) = match Chain::of(module, inst) {
            Some(chain) => (chain.base, Some(chain.ty), chain.first_index()),
            None if module.op(inst) == Op::CopyObject => (0, None, 1),
            None => return,
        };
        let mut matrix = self.matrix(module.operand(inst, base));
        for index in module.operands_from(inst, first_index) {
            let index = module.constant_int(index).unwrap_or_default() as u32;
            matrix = ty
                .and_then(|ty| self.members(ty).get(index as usize))
                .map_or(matrix, |member| member.matrix);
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

    pub fn matrix(&self, pointer: Value) -> MatrixLayout {
        self.matrices.get(pointer)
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
        let pointee = self
            .module
            .pointee(variable)
            .filter(|_| self.module.op(variable) == Op::Variable);
        let len = pointee
            .filter(|_| self.is_in_registers(variable))
            .map_or(0, |pointee| self.size(pointee));
        Reg {
            start: self.reg(variable).start + 1,
            len: len as u32,
            ..Reg::default()
        }
    }

    /// What a variable starts as: an empty register, if that is undefined.
    pub fn initializer(&self, variable: Value) -> Reg {
        self.module
            .initializer(variable)
            .map(|value| self.reg(value))
            .unwrap_or_default()
    }
}
