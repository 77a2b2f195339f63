//! Typed views of instructions, which name the operands.

use spirv::{ImageOperands, MemoryAccess};

use super::{Effect, Module, Op, Value};

/// Declares a view, the method of [`Module`] that gives it, and a method for each leading operand.
macro_rules! view {
    ($(#[$doc:meta])* $name:ident, $cast:ident, |$op:ident| $is_one:expr; $($operand:ident = $position:literal),*) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a> {
            module: &'a Module,
            inst: Value,
        }

        impl Module {
            #[doc = concat!("The instruction as a [`", stringify!($name), "`], if it is one.")]
            #[inline]
            pub fn $cast(&self, inst: Value) -> Option<$name<'_>> {
                let $op = self.op(inst);
                $is_one.then_some($name { module: self, inst })
            }
        }

        impl $name<'_> {$(
            #[doc = concat!("The operand `", stringify!($operand), "`.")]
            #[inline]
            pub fn $operand(self) -> Value {
                self.module.operand(self.inst, $position)
            }
        )*}
    };
}

view! {
    /// An `OpLoad`.
    Load, as_load, |op| op == Op::Load; pointer = 0
}
view! {
    /// An `OpStore`.
    Store, as_store, |op| op == Op::Store; pointer = 0, object = 1
}
view! {
    /// An `OpLoad` or an `OpStore`.
    Transfer, as_transfer, |op| op == Op::Load || op == Op::Store; pointer = 0
}
view! {
    /// An `OpAccessChain` or an `OpInBoundsAccessChain`.
    AccessChain, as_chain, |op| op.is_access_chain(); base = 0
}
view! {
    /// An `OpCompositeExtract`.
    Extract, as_extract, |op| op == Op::CompositeExtract; composite = 0
}
view! {
    /// An `OpCompositeInsert`.
    Insert, as_insert, |op| op == Op::CompositeInsert; object = 0, composite = 1
}
view! {
    /// An `OpVectorShuffle`.
    VectorShuffle, as_shuffle, |op| op == Op::VectorShuffle; first = 0, second = 1
}
view! {
    /// A sample, fetch, gather, read or write of an image.
    ImageAccess, as_image_access,
    |op| matches!(op.effect(), Effect::ImageRead | Effect::ImplicitSample | Effect::ImageWrite);
    image = 0, coordinate = 1
}

impl Module {
    /// Whether an instruction is sure to take no struct, array, image or sampler: it computes with numbers, gathers
    /// them into a vector, or loads or indexes through a pointer.
    #[inline(always)]
    pub fn takes_only_numbers(&self, inst: Value) -> bool {
        let op = self.op(inst);
        match op {
            Op::CompositeExtract => false,
            Op::CompositeConstruct => self.numeric_of(inst).is_some(),
            _ => op.pointer_operands() <= 1,
        }
    }

    /// The pointer that an instruction loads or stores through, indexes, copies, or declares to debuggers.
    #[inline(always)]
    pub fn subject_pointer(&self, inst: Value) -> Option<Value> {
        match self.op(inst) {
            Op::Load | Op::Store | Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
                Some(self.operand(inst, 0))
            }
            Op::DebugDeclare => Some(self.operand(inst, 1)),
            _ => None,
        }
    }
}

impl Transfer<'_> {
    /// The mask of its memory operands.
    #[inline(always)]
    pub fn memory_access(self) -> MemoryAccess {
        let position = if self.module.op(self.inst) == Op::Load { 1 } else { 2 };
        match self.module.optional_operand(self.inst, position) {
            Some(mask) => MemoryAccess::from_bits_retain(self.module.literal_value(mask)),
            None => MemoryAccess::NONE,
        }
    }
}

impl<'a> AccessChain<'a> {
    /// The indices, from the outside in.
    #[inline]
    pub fn indices(self) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone + 'a {
        self.module.operands_from(self.inst, 1)
    }
}

impl<'a> Extract<'a> {
    /// The indices, from the outside in.
    #[inline]
    pub fn indices(self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + Clone + 'a {
        self.module
            .operands_from(self.inst, 1)
            .map(|index| self.module.literal_value(index))
    }

    /// The index into the composite itself.
    #[inline]
    pub fn first_index(self) -> u32 {
        self.module.literal_operand(self.inst, 1)
    }
}

impl<'a> Insert<'a> {
    /// The indices, from the outside in.
    #[inline]
    pub fn indices(self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + Clone + 'a {
        self.module
            .operands_from(self.inst, 2)
            .map(|index| self.module.literal_value(index))
    }

    /// The index into the composite itself.
    #[inline]
    pub fn first_index(self) -> u32 {
        self.module.literal_operand(self.inst, 2)
    }
}

impl VectorShuffle<'_> {
    /// What a component is picked as when it is left undefined.
    pub const UNDEFINED: u32 = u32::MAX;

    /// Which component of the two vectors, taken as one, becomes this one of the result.
    #[inline]
    pub fn pick(self, lane: u32) -> u32 {
        self.module.literal_operand(self.inst, 2 + lane as usize)
    }
}

impl ImageAccess<'_> {
    /// Which operand the mask of image operands is, if there is one. It is the only literal.
    pub fn mask_position(self) -> Option<usize> {
        self.module
            .operands(self.inst)
            .position(|operand| self.module.op(operand) == Op::Literal)
    }

    /// The mask of its image operands.
    pub fn image_operands(self) -> ImageOperands {
        let bits = self
            .mask_position()
            .map_or(0, |position| self.module.literal_operand(self.inst, position));
        ImageOperands::from_bits_retain(bits)
    }
}
