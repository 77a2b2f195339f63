//! Checks the header of a binary and cuts the rest into instructions.

use std::borrow::Cow;

use super::{Op, version};
use crate::diagnostics::limits::{MAX_ID_BOUND, MAX_MODULE_BYTES};
use crate::diagnostics::{Error, LoadError};

/// The length of the header.
pub const HEADER_WORDS: usize = 5;

const NO_MAGIC: &str = "it does not start with the magic number";

/// Groups bytes into words. Either byte order will do for [`native_words`].
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    let (whole, stray) = bytes.as_chunks();
    let words: Vec<u32> = whole.iter().map(|&word| u32::from_le_bytes(word)).collect();
    is_swapped(&words)?;
    if !stray.is_empty() {
        return Err(invalid("the last word", words.len(), "the file ends inside it"));
    }
    Ok(words)
}

/// The words of a module in this machine's byte order.
pub fn native_words(words: &[u32]) -> Result<Cow<'_, [u32]>, Error> {
    if size_of_val(words) > MAX_MODULE_BYTES {
        return Err(Error::Limit {
            what: "the size in bytes",
            limit: MAX_MODULE_BYTES,
        });
    }
    Ok(if is_swapped(words)? {
        words.iter().map(|word| word.swap_bytes()).collect()
    } else {
        words.into()
    })
}

fn is_swapped(words: &[u32]) -> Result<bool, Error> {
    match words.first() {
        Some(&spirv::MAGIC_NUMBER) => Ok(false),
        Some(word) if word.swap_bytes() == spirv::MAGIC_NUMBER => Ok(true),
        Some(_) => Err(Error::NotSpirv(NO_MAGIC.into())),
        None => Err(Error::NotSpirv("it is empty or too short".into())),
    }
}

#[cold]
#[inline(never)]
fn invalid(instruction: impl ToString, word: usize, cause: impl ToString) -> Error {
    Error::Invalid {
        instruction: instruction.to_string(),
        offset: word * 4,
        cause: cause.to_string(),
    }
}

/// The words before the first instruction.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// The SPIR-V version, as [`version`] encodes it.
    pub version: u32,
    /// The tool that wrote the module. Drivers key their workarounds on it.
    pub generator: u32,
    /// One more than the largest id.
    pub bound: u32,
}

impl Header {
    /// Reads the header of a module in native byte order.
    pub fn read(words: &[u32]) -> Result<Self, Box<LoadError>> {
        let fault = |cause| Err(invalid("the header", 0, cause).into());
        let Some(&[_, found, generator, bound, _]) = words.first_chunk::<HEADER_WORDS>() else {
            return fault("the file ends inside it");
        };
        if found & !0xff00 != version(0) {
            return fault("the version is not 1.x");
        }
        if found > version(6) {
            return Err(LoadError::unsupported(format!(
                "SPIR-V 1.{} is newer than 1.6",
                found >> 8 & 0xff
            )));
        }
        if bound as usize > MAX_ID_BOUND {
            return Err(Error::Limit {
                what: "the id bound",
                limit: MAX_ID_BOUND,
            }
            .into());
        }
        Ok(Self {
            version: found,
            generator,
            bound,
        })
    }
}

/// One instruction, with its operands still as words.
#[derive(Clone, Copy, Debug)]
pub struct RawInst<'a> {
    /// The opcode, which the grammar may not know.
    pub op: Op,
    /// The words after the first.
    pub words: &'a [u32],
    /// The position of the first word in the module.
    pub offset: usize,
}

impl RawInst<'_> {
    /// An instruction without its operands, which is enough to name it in an error.
    #[inline(always)]
    pub fn at(op: Op, offset: usize) -> Self {
        Self { op, words: &[], offset }
    }

    /// An error that names this instruction.
    #[inline(always)]
    pub fn invalid(&self, cause: impl ToString) -> Box<LoadError> {
        // Passing on the fields, and not a reference, lets the instruction stay in registers.
        invalid(self.op, self.offset, cause).into()
    }
}

/// Yields the instructions of a module in native byte order.
#[derive(Clone)]
pub struct Reader<'a> {
    words: &'a [u32],
    offset: usize,
}

impl<'a> Reader<'a> {
    /// Starts reading at a word that begins an instruction.
    pub fn at(words: &'a [u32], offset: usize) -> Self {
        Self { words, offset }
    }

    /// The next instruction, or `None` at the end of the module.
    #[inline(always)]
    pub fn read(&mut self) -> Result<Option<RawInst<'a>>, Box<LoadError>> {
        let offset = self.offset;
        let Some(&first) = self.words.get(offset) else {
            return Ok(None);
        };
        let (op, len) = (Op::from_opcode(first as u16), first as usize >> 16);
        let Some(words) = self.words.get(offset + 1..offset + len) else {
            let cause = if len == 0 {
                "its word count is zero"
            } else {
                "the file ends inside it"
            };
            return Err(invalid(op, offset, cause).into());
        };
        self.offset += len;
        Ok(Some(RawInst { op, words, offset }))
    }

    /// Goes on to where a clone has got.
    #[inline]
    pub fn catch_up(&mut self, ahead: &Self) {
        self.offset = ahead.offset;
    }

    /// An error for a module that ends too soon.
    pub fn cut_short(&self, cause: &str) -> Box<LoadError> {
        invalid("the end of the file", self.words.len(), cause).into()
    }
}

/// The instructions of a module in native byte order, up to any that is cut short.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = RawInst<'_>> {
    let mut reader = Reader::at(words, HEADER_WORDS);
    std::iter::from_fn(move || reader.read().ok()?)
}
