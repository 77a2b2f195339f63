//! The binary form of SPIR-V, and what is known about each opcode.

mod capabilities;
mod grammar;
mod op;
mod opcodes;
mod reader;
mod text;

pub use capabilities::with_implied;
pub use grammar::{DecodeError, Grammar, Operand, OperandLayout};
pub use op::{Effect, Op, Signature};
pub use reader::{HEADER_WORDS, Header, RawInst, Reader, instructions, native_words, words_from_bytes};
pub use text::{decode_text, encode_text, split_text};

/// The most words in one instruction, whose length is a 16-bit field.
pub const MAX_INSTRUCTION_WORDS: usize = 0xffff;

/// The version word of SPIR-V 1.`minor`.
pub const fn version(minor: u32) -> u32 {
    0x1_0000 | minor << 8
}
