//! One opcode space for core SPIR-V, GLSL.std.450 and the few instructions that only the IR has.

use std::fmt;

use super::Grammar;
use super::opcodes::{POINTER_OPERANDS, PROPERTIES};

/// An opcode. The ones that spvopt has rules for have constants, such as `Op::IAdd` and `Op::Sqrt`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Op(pub(super) u16);

/// What an instruction does besides computing its result, and so where it may be moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Unknown: it is kept in place, may write any memory and may depend on other invocations.
    Opaque,
    /// A type, constant or other declaration, which stands in no block.
    Declaration,
    /// A function of its operands that is safe to evaluate anywhere.
    Pure,
    /// A function of its operands that is undefined behaviour for some of them.
    Guarded,
    /// A function of its operands across the quad.
    Derivative,
    /// A function of its operands across the active invocations of the subgroup.
    Subgroup,
    /// Reads a clock or other changing state. It can be dropped, but not moved or reused.
    Observes,
    /// Reads through its first operand.
    Load,
    /// Reads through its first operand, together with other invocations.
    CooperativeLoad,
    /// Writes through its first operand.
    Store,
    /// Reads an image.
    ImageRead,
    /// Reads an image at a level that comes from derivatives.
    ImplicitSample,
    /// Writes an image.
    ImageWrite,
    /// An atomic or a barrier: it may change or expose any memory that invocations share.
    Synchronizes,
    /// Reads the ray query in its first operand.
    QueryRead,
    /// Changes the ray query in its first operand.
    QueryUpdate,
    /// A note for debuggers. It keeps nothing alive and must influence no decision.
    Marker,
    /// Picks a value by predecessor.
    Phi,
    /// Ends a block.
    Terminator,
}

impl Effect {
    /// Whether memory may differ afterwards.
    #[inline]
    pub fn can_write(self) -> bool {
        matches!(
            self,
            Self::Opaque | Self::Store | Self::ImageWrite | Self::Synchronizes | Self::QueryUpdate
        )
    }
}

/// How the types of an instruction's operands relate to its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// Not one of the componentwise families below.
    Other,
    /// This many integers of the result's width, of either signedness.
    Int(u8),
    /// This many integers of exactly the result's type.
    ExactInt(u8),
    /// An integer of the result's width, and a count of any width.
    Shift,
    /// This many floats of the result's type.
    Float(u8),
    /// This many booleans.
    Logical(u8),
    /// Two integers of one width, giving booleans.
    IntCompare,
    /// This many floats of one type, giving booleans.
    FloatTest(u8),
    /// An integer, giving an integer of any width.
    IntToInt,
    /// An integer, giving a float.
    IntToFloat,
    /// A float, giving an integer.
    FloatToInt,
    /// A float, giving a float of any width.
    FloatToFloat,
}

impl Op {
    /// Every core opcode is below this.
    pub(super) const CORE_OPCODES: usize = 0x1c00;
    pub(super) const GLSL_BASE: u16 = Self::CORE_OPCODES as u16;
    pub(super) const OWN_BASE: u16 = Self::GLSL_BASE + 0x80;
    /// A power of two above every opcode, so that a look-up in a table needs no bounds check.
    pub const COUNT: usize = (Self::OWN_BASE as usize + 8).next_power_of_two();

    /// The opcode in the first word of an instruction. Only those that [`Grammar`] knows may enter the IR.
    #[inline]
    pub const fn from_opcode(opcode: u16) -> Self {
        Self(opcode)
    }

    /// The opcode of a GLSL.std.450 instruction.
    pub fn from_glsl(number: u32) -> Option<Self> {
        spirv::GlslStd450Op::from_u32(number).map(|op| Self(Self::GLSL_BASE + op as u16))
    }

    /// The number of a core opcode.
    #[inline]
    pub const fn opcode(self) -> u16 {
        self.0
    }

    /// The number within GLSL.std.450, if it is from that set.
    #[inline]
    pub fn glsl_number(self) -> Option<u32> {
        (Self::GLSL_BASE..Self::OWN_BASE)
            .contains(&self.0)
            .then(|| u32::from(self.0 - Self::GLSL_BASE))
    }

    /// What the instruction does besides computing its result.
    #[inline]
    pub const fn effect(self) -> Effect {
        PROPERTIES.effects[self.0 as usize % Self::COUNT]
    }

    /// How its operand types relate to its result type.
    #[inline]
    pub fn signature(self) -> Signature {
        PROPERTIES.signatures[usize::from(self.0) % Self::COUNT]
    }

    /// How many of its leading operands may be pointers, once the types have been checked.
    #[inline]
    pub fn pointer_operands(self) -> usize {
        POINTER_OPERANDS[usize::from(self.0) % Self::COUNT].into()
    }

    /// Whether its two operands can be swapped.
    #[inline]
    pub const fn is_commutative(self) -> bool {
        matches!(
            self,
            Op::IAdd
                | Op::IMul
                | Op::FAdd
                | Op::FMul
                | Op::BitwiseAnd
                | Op::BitwiseOr
                | Op::BitwiseXor
                | Op::LogicalAnd
                | Op::LogicalOr
                | Op::LogicalEqual
                | Op::LogicalNotEqual
                | Op::IEqual
                | Op::INotEqual
                | Op::FOrdEqual
                | Op::FOrdNotEqual
                | Op::FUnordEqual
                | Op::FUnordNotEqual
                | Op::UMin
                | Op::UMax
                | Op::SMin
                | Op::SMax
        )
    }

    /// Whether it is a constant whose value is known, which a specialization constant's is not.
    #[inline]
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Constant | Op::ConstantComposite | Op::ConstantNull)
    }

    /// Whether it may be a member of a constant or initialize a variable, be its value known or not.
    pub fn is_constant_instruction(self) -> bool {
        self.is_constant()
            || self.is_spec_constant()
            || matches!(
                self,
                Op::Undef | Op::ConstantCompositeReplicateEXT | Op::ConstantSizeOfEXT
            )
    }

    /// Whether it is a specialization constant or is derived from one.
    pub fn is_spec_constant(self) -> bool {
        matches!(
            self,
            Op::SpecConstant | Op::SpecConstantComposite | Op::SpecConstantCompositeReplicateEXT | Op::SpecConstantOp
        )
    }

    /// Whether it is a plain access chain: a base pointer, then indices.
    #[inline]
    pub fn is_access_chain(self) -> bool {
        matches!(self, Op::AccessChain | Op::InBoundsAccessChain)
    }

    /// Whether it declares a variable, typed or not.
    #[inline]
    pub fn is_variable(self) -> bool {
        matches!(self, Op::Variable | Op::UntypedVariableKHR)
    }

    /// Whether it is an extended instruction whose set and number are its first operands.
    #[inline]
    pub fn is_extended(self) -> bool {
        matches!(self, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
    }

    /// Whether it only talks to debuggers.
    #[inline]
    pub fn is_marker(self) -> bool {
        matches!(self, Op::DebugDeclare | Op::DebugValue | Op::DebugFunctionDefinition)
    }

    /// The name, without `Op`.
    pub fn name(self) -> Option<&'static str> {
        Grammar::get()
            .layout(self)
            .map(|layout| layout.name())
            .or_else(|| self.extended_name())
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) if usize::from(self.0) < Self::CORE_OPCODES => write!(f, "Op{name}"),
            Some(name) => f.write_str(name),
            None => write!(f, "opcode {}", self.0),
        }
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
