//! Tells ids from literals, using rspirv's grammar tables indexed by opcode.

use std::sync::{LazyLock, OnceLock};

use rspirv::dr;
use rspirv::grammar::{INSTRUCTION_TABLE, Instruction, LogicalOperand, OperandKind as Kind, OperandQuantifier};

use super::{Op, split_text};

/// One word of an instruction's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A reference to a result.
    Id(u32),
    /// A number, a mask, an enumerant or part of a string.
    Literal(u32),
}

/// Why operands do not fit their opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// A required operand is missing.
    TooFew,
    /// There are surplus operands or unknown mask bits, as a newer grammar might allow.
    Unknown,
}

/// The operands of one opcode. It is small enough to stand in a table by opcode, which saves a dependent load.
#[derive(Clone, Copy)]
pub struct OperandLayout {
    /// Whether a result type comes first.
    pub has_type: bool,
    /// Whether a result id comes next.
    pub has_result: bool,
    /// How many required ids follow. Most instructions have nothing else.
    leading_ids: u8,
    /// The plain forms have from `fewest` to `most` words, of which up to `most_ids` are ids, and the rest literals.
    fewest: u8,
    most: u16,
    most_ids: u16,
    /// Whether it declares a type.
    pub is_type: bool,
    /// Where its instruction is in rspirv's table.
    position: u16,
}

/// The layout of every opcode that rspirv knows.
pub struct Grammar {
    layouts: Box<[Option<OperandLayout>; Op::CORE_OPCODES]>,
    instructions: Vec<&'static Instruction<'static>>,
}

impl Grammar {
    /// The grammar, indexed on first use.
    pub fn get() -> &'static Self {
        static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
            let instructions: Vec<_> = INSTRUCTION_TABLE.iter().collect();
            let mut layouts = Box::new([None; Op::CORE_OPCODES]);
            for (position, instruction) in (0..).zip(&instructions) {
                layouts[instruction.opcode as usize] = Some(OperandLayout::new(instruction, position));
            }
            Grammar { layouts, instructions }
        });
        &GRAMMAR
    }

    /// The layout of a core opcode.
    #[inline]
    pub fn layout(&self, op: Op) -> Option<&OperandLayout> {
        self.layouts.get(usize::from(op.opcode()))?.as_ref()
    }
}

impl OperandLayout {
    fn new(instruction: &Instruction<'static>, position: u16) -> Self {
        let has = |kind| instruction.operands.iter().take(2).any(|operand| operand.kind == kind);
        let (has_type, has_result) = (has(Kind::IdResultType), has(Kind::IdResult));
        let operands = &instruction.operands[usize::from(has_type) + usize::from(has_result)..];
        let is_required_id = |operand: &&LogicalOperand| is_id(operand.kind) && is_required(operand);
        let leading_ids = operands.iter().take_while(is_required_id).count();
        let rest = &operands[leading_ids..];
        let is_word = |operand: &LogicalOperand| matches!(operand.kind, Kind::LiteralInteger | Kind::StorageClass);
        let required = || rest.iter().filter(|operand| is_required(operand));
        let is_list_of =
            |kind| matches!(rest, [only] if only.kind == kind && only.quantifier == OperandQuantifier::ZeroOrMore);
        let (ids, words) = (leading_ids as u16, (leading_ids + required().count()) as u16);
        let (fewest, most, most_ids) = if is_list_of(Kind::IdRef) {
            (ids, u16::MAX, u16::MAX)
        } else if is_list_of(Kind::LiteralInteger) {
            (ids, u16::MAX, ids)
        } else if required().all(is_word) {
            // That is without the optional operands.
            (words, words, ids)
        } else {
            (1, 0, 0)
        };
        Self {
            has_type,
            has_result,
            leading_ids: leading_ids as u8,
            fewest: fewest as u8,
            most,
            most_ids,
            is_type: !has_type && instruction.opname.starts_with("Type"),
            position,
        }
    }

    fn instruction(&self) -> &'static Instruction<'static> {
        Grammar::get().instructions[usize::from(self.position)]
    }

    /// The name of the opcode, without `Op`.
    pub fn name(&self) -> &'static str {
        self.instruction().opname
    }

    /// The words after the result as ids and then literals, if it is plain that they are, as it nearly always is.
    #[inline(always)]
    pub fn split_plain<'a>(&self, words: &'a [u32]) -> Option<(&'a [u32], &'a [u32])> {
        let is_plain = (self.fewest.into()..=self.most.into()).contains(&words.len());
        is_plain.then(|| words.split_at(words.len().min(self.most_ids.into())))
    }

    /// Passes each word after the result to `visit`.
    pub fn decode(&self, words: &[u32], mut visit: impl FnMut(Operand)) -> Result<(), DecodeError> {
        let (ids, words) = words
            .split_at_checked(self.leading_ids.into())
            .ok_or(DecodeError::TooFew)?;
        for &id in ids {
            visit(Operand::Id(id));
        }
        let decoded = usize::from(self.has_type) + usize::from(self.has_result) + ids.len();
        match decode_operands(&self.instruction().operands[decoded..], words, &mut visit)? {
            [] => Ok(()),
            _ => Err(DecodeError::Unknown),
        }
    }
}

fn is_id(kind: Kind) -> bool {
    matches!(kind, Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics)
}

fn is_required(operand: &LogicalOperand) -> bool {
    operand.quantifier == OperandQuantifier::One
}

/// Decodes `operands` from the front of `words`, and returns the words that are left.
fn decode_operands<'a>(
    operands: &[LogicalOperand],
    mut words: &'a [u32],
    visit: &mut impl FnMut(Operand),
) -> Result<&'a [u32], DecodeError> {
    for operand in operands {
        if is_required(operand) || !words.is_empty() {
            words = decode_operand(operand.kind, words, visit)?;
        }
        while operand.quantifier == OperandQuantifier::ZeroOrMore && !words.is_empty() {
            words = decode_operand(operand.kind, words, visit)?;
        }
    }
    Ok(words)
}

#[inline]
fn decode_operand<'a>(kind: Kind, words: &'a [u32], visit: &mut impl FnMut(Operand)) -> Result<&'a [u32], DecodeError> {
    let (&word, mut rest) = words.split_first().ok_or(DecodeError::TooFew)?;
    match kind {
        _ if is_id(kind) => visit(Operand::Id(word)),
        Kind::LiteralString => {
            let text;
            (text, rest) = split_text(words).ok_or(DecodeError::TooFew)?;
            for &word in text {
                visit(Operand::Literal(word));
            }
        }
        Kind::PairIdRefIdRef | Kind::PairIdRefLiteralInteger | Kind::PairLiteralIntegerIdRef => {
            return Err(DecodeError::Unknown);
        }
        _ => {
            visit(Operand::Literal(word));
            if let Some(parameters) = mask_parameters(kind) {
                for bit in (0..32 - word.leading_zeros()).filter(|bit| word >> bit & 1 == 1) {
                    let parameters = parameters[bit as usize].as_ref().ok_or(DecodeError::Unknown)?;
                    rest = decode_operands(parameters, rest, visit)?;
                }
            }
        }
    }
    Ok(rest)
}

/// For each known bit of a mask, the operands that it adds.
type MaskParameters = [Option<Vec<LogicalOperand>>; 32];

#[inline]
fn mask_parameters(kind: Kind) -> Option<&'static MaskParameters> {
    // Bit by bit, because rspirv does not list the parameters of a whole mask in operand order.
    macro_rules! table {
        ($mask:ident) => {{
            static TABLE: OnceLock<MaskParameters> = OnceLock::new();
            let of_bit =
                |bit: usize| spirv::$mask::from_bits(1u32 << bit).map(|m| dr::Operand::$mask(m).additional_operands());
            Some(TABLE.get_or_init(|| std::array::from_fn(of_bit)))
        }};
    }
    match kind {
        Kind::ImageOperands => table!(ImageOperands),
        Kind::MemoryAccess => table!(MemoryAccess),
        Kind::TensorAddressingOperands => table!(TensorAddressingOperands),
        Kind::TensorOperands => table!(TensorOperands),
        _ => None,
    }
}
