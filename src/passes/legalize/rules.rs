//! What Vulkan does not allow, of all that HLSL front ends write.

use spirv::{Decoration, ImageOperands, SourceLanguage, StorageClass};

use super::contents::{Held, TypeContents, is_local, is_variable_pointer};
use super::layouts::LayoutSearch;
use super::offsets;
use crate::analysis::memory;
use crate::edit::Likeness;
use crate::ir::{Effect, Module, Op, Shape, Traits, Value};
use crate::options::Options;

/// The number that DXC has as a generator.
pub(super) const DXC: u32 = 14;

/// A way for an instruction to be illegal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Violation {
    /// A reference is kept in a variable or an aggregate, or is chosen at run time.
    Reference,
    /// A reference is used as one of another type.
    Cast,
    /// A call passes or returns a pointer that it may not.
    Call,
    QueryCopy,
    /// An interpolant is not a pointer to an input.
    Interpolant,
    /// An offset that must be a constant is not.
    Offset,
    /// A variable has an explicit layout where none is allowed.
    Layout,
    /// A texel is not reached through the variable of its image.
    Texel,
    /// A matrix shares its locations with other varyings.
    PackedMatrix,
    /// A uniform that is no resource is in no buffer.
    LooseUniform,
    LocalAtomic,
    ReadOnlyStore,
    /// Resources are bound as a struct, or as an array of arrays.
    NestedResources,
}

/// When an instruction has to be looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Concern {
    Never,
    /// If it gives something other than plain data.
    Handles,
    Always,
}

static CONCERNS: [Concern; Op::COUNT] = {
    let mut table = [Concern::Always; Op::COUNT];
    let mut opcode = 0;
    while opcode < Op::COUNT {
        let op = Op::from_opcode(opcode as u16);
        table[opcode] = match op {
            Op::Load | Op::Phi | Op::Select | Op::Bitcast | Op::Undef | Op::ConstantNull => Concern::Handles,
            Op::CompositeConstruct | Op::CompositeInsert => Concern::Handles,
            Op::Variable | Op::Function | Op::FunctionParameter => Concern::Always,
            _ if matches!(op.effect(), Effect::Pure | Effect::Terminator | Effect::Declaration) => Concern::Never,
            _ => Concern::Always,
        };
        opcode += 1;
    }
    table
};

/// Judges one value at a time.
pub(super) struct Rules<'a> {
    module: &'a Module,
    allows_offsets: bool,
    /// GLSL for OpenGL may nest resources, and keep plain uniforms in structs.
    is_hlsl: bool,
    /// Whether a later rewrite binds a struct of resources flat, and whether one does so for an array of arrays.
    flattens_structs: bool,
    flattens_arrays: bool,
    contents: TypeContents,
    likeness: Likeness,
    layouts: LayoutSearch,
    /// Whether an image access with an `Offset` has been seen, and whether a critical section has.
    pub has_offsets: bool,
    pub has_interlocks: bool,
}

impl<'a> Rules<'a> {
    pub fn new(module: &'a Module, options: &Options) -> Self {
        Self {
            module,
            allows_offsets: options.legalize.allow_variable_offsets,
            is_hlsl: options.legalize.hlsl || is_from_hlsl(module),
            flattens_structs: options.splits_descriptor_structs(),
            flattens_arrays: options.flattens_descriptor_arrays() || options.resources.split_arrays,
            contents: TypeContents::default(),
            likeness: Likeness::default(),
            layouts: LayoutSearch::default(),
            has_offsets: false,
            has_interlocks: false,
        }
    }

    #[inline(always)]
    pub fn violation(&mut self, inst: Value) -> Option<Violation> {
        let module = self.module;
        let op = module.op(inst);
        let concern = CONCERNS[usize::from(op.opcode()) % Op::COUNT];
        // One comparison, since most values pass it, whereas a match on the opcode would be hard to predict.
        if concern as u8 <= u8::from(module.is_plain_data(module.ty(inst))) {
            return None;
        }
        match op {
            _ if concern == Concern::Handles => self.of_copy(inst),
            // Whatever is wrong with a store to a local is wrong with the variable too.
            Op::Store if module.storage_class(module.operand(inst, 0)) == Some(StorageClass::Function) => None,
            Op::Store => self.of_store(inst),
            Op::Variable
                if module.pointee(inst).is_some_and(|ty| module.numeric(ty).is_some()) && is_local(module, inst) =>
            {
                None
            }
            _ => self.of_other(inst),
        }
    }

    /// For an instruction that gives something other than plain data.
    fn of_copy(&mut self, inst: Value) -> Option<Violation> {
        let module = self.module;
        let held = self.contents.of(module, module.ty(inst));
        let is_illegal = match module.op(inst) {
            _ if held.contains(Held::QUERY) => return Some(Violation::QueryCopy),
            Op::Bitcast => return self.likeness.is_cast(module, inst).then_some(Violation::Cast),
            Op::Load => !held.is_empty() && is_local(module, module.operand(inst, 0)),
            _ => !held.is_empty(),
        };
        is_illegal.then_some(Violation::Reference)
    }

    #[inline]
    fn of_store(&mut self, store: Value) -> Option<Violation> {
        let module = self.module;
        let [pointer, object] = module.args(store);
        if self.contents.has_references(module, module.ty(object)) {
            return Some(Violation::Reference);
        }
        let is_read_only = match module.storage_class(pointer)? {
            StorageClass::Input | StorageClass::PushConstant | StorageClass::UniformConstant => true,
            StorageClass::Uniform => {
                let block = module.block_of(memory::root(module, pointer))?;
                module.traits(block).contains(Traits::BLOCK)
            }
            _ => false,
        };
        is_read_only.then_some(Violation::ReadOnlyStore)
    }

    #[inline(never)]
    fn of_other(&mut self, inst: Value) -> Option<Violation> {
        let module = self.module;
        match module.op(inst) {
            Op::Variable => self.of_variable(inst),
            Op::FunctionCall => {
                let mut arguments = module.operands_from(inst, 1);
                let is_legal = arguments.all(|argument| is_legal_argument(module, argument));
                (!is_legal).then_some(Violation::Call)
            }
            Op::Function | Op::FunctionParameter => self.has_illegal_type(inst).then_some(Violation::Call),
            Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset => {
                let class = module.storage_class(module.operand(inst, 0));
                (class != Some(StorageClass::Input)).then_some(Violation::Interpolant)
            }
            Op::ImageTexelPointer => {
                let image = module.operand(inst, 0);
                (module.storage_class(image).is_none() || is_local(module, image)).then_some(Violation::Texel)
            }
            Op::BeginInvocationInterlockEXT => {
                self.has_interlocks = true;
                None
            }
            op if op.effect() == Effect::Synchronizes => {
                let is_local = is_local(module, module.optional_operand(inst, 0)?);
                is_local.then_some(Violation::LocalAtomic)
            }
            _ => {
                let offset = offsets::find(module, inst)?;
                self.has_offsets = true;
                let may_vary = offset.kind == ImageOperands::OFFSET && self.allows_offsets;
                (!may_vary && offset.is_illegal(module, inst)).then_some(Violation::Offset)
            }
        }
    }

    fn of_variable(&mut self, variable: Value) -> Option<Violation> {
        let module = self.module;
        let pointee = module.pointee(variable)?;
        if self.contents.is_slot(module, variable) {
            return Some(Violation::Reference);
        }
        if self.layouts.is_needless(module, variable) {
            return Some(Violation::Layout);
        }
        if matches!(module.shape(module.strip_arrays(pointee)), Shape::Matrix { .. })
            && module.decoration_number(variable, Decoration::Component).is_some()
        {
            return Some(Violation::PackedMatrix);
        }
        let class = module.storage_class(variable)?;
        if self.is_hlsl && class == StorageClass::UniformConstant && module.is_plain_data(pointee) {
            return Some(Violation::LooseUniform);
        }
        let element = match module.shape(pointee) {
            Shape::Array { element, .. } | Shape::RuntimeArray { element } => element,
            _ => pointee,
        };
        let is_nested = match (
            module.storage_class(variable)?,
            module.shape(module.strip_arrays(element)),
        ) {
            (StorageClass::UniformConstant, Shape::Struct) => !self.flattens_structs,
            (StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer, _) => {
                !self.flattens_arrays && module.strip_arrays(element) != element
            }
            _ => false,
        };
        (is_nested && self.is_hlsl).then_some(Violation::NestedResources)
    }

    /// Whether a parameter or a result is illegal, or is a handle that could not be traced through the call.
    pub fn hides_resource(&mut self, value: Value) -> bool {
        let is_handle = self.module.storage_class(value).is_none()
            && self.contents.has_references(self.module, self.module.ty(value));
        is_handle || self.has_illegal_type(value)
    }

    /// Whether a parameter, or the result of a function, has a type that only inlining can get rid of.
    fn has_illegal_type(&mut self, value: Value) -> bool {
        let module = self.module;
        let is_result = module.op(value) == Op::Function;
        let held = self.contents.of(module, module.ty(value));
        match module.shape(module.ty(value)) {
            Shape::Pointer { .. } if is_result => !held.is_empty(),
            Shape::Pointer { .. } => self.contents.is_slot(module, value),
            Shape::Struct | Shape::RayQuery => !held.is_empty(),
            _ => false,
        }
    }
}

/// Logical addressing lets a call pass only whole variables of some storage classes, and descriptors.
pub(super) fn is_legal_argument(module: &Module, argument: Value) -> bool {
    use StorageClass::{AtomicCounter, Function, Private, TileImageEXT, UniformConstant, Workgroup};
    let is_whole = module.op(argument).is_variable() || module.op(argument) == Op::FunctionParameter;
    match module.storage_class(argument) {
        None => true,
        Some(_) if module.op(argument) == Op::Bitcast && !module.is_plain_data(module.ty(argument)) => false,
        Some(class) if class == UniformConstant || is_variable_pointer(module, class) => true,
        Some(class) => is_whole && matches!(class, Function | Private | Workgroup | AtomicCounter | TileImageEXT),
    }
}

fn is_from_hlsl(module: &Module) -> bool {
    let mut sources = module.debug.sources.iter().filter(|source| source.op == Op::Source);
    module.preamble.generator >> 16 == DXC
        || sources.any(|source| source.words.first() == Some(&(SourceLanguage::HLSL as u32)))
}
