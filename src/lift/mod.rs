//! Turns a binary into the IR, in one pass over its words.
//!
//! This is the boundary: every id, type and branch is checked here or by the verifier, which runs last, so that passes
//! can index freely. Bad input is an error that names the instruction, never a panic.

mod annotations;
mod completion;
mod debug;
mod edges;
mod functions;
mod globals;
mod ids;
mod names;
mod preamble;

use crate::analysis::{CallGraph, Cfg};
use crate::check::{Fault, Severity, check};
use crate::diagnostics::limits::MAX_CONSTRUCT_DEPTH;
use crate::diagnostics::{Error, LoadError};
use crate::edit::{conform_types, prune};
use crate::ir::{Inst, Module, Op, Preamble, Type, Value};
use crate::spv::{DecodeError, Grammar, HEADER_WORDS, Header, Operand, OperandLayout, RawInst, Reader};
use crate::util::{Buffer, IdMap};

/// The error is boxed so that results stay in registers.
type Lifted<T = ()> = Result<T, Box<LoadError>>;

/// Lifts and verifies a module in native byte order.
pub(crate) fn lift(words: &[u32]) -> Result<(Module, Cfg), LoadError> {
    let Header {
        version,
        generator,
        bound,
    } = Header::read(words).map_err(|error| *error)?;
    // About as many names, and as many decorations, as a module of this size can be expected to have.
    let annotations = (words.len() / 16).min(1 << 12);
    let mut lifter = Lifter {
        words,
        grammar: Grammar::get(),
        module: Module::new(Preamble::new(version, generator), words.len()),
        ids: ids::Ids::new(bound),
        annotations: annotations::Annotations::new(annotations),
        names: Buffer::with_capacity(annotations),
        debug: debug::DebugState::default(),
        offsets: IdMap::new(words.len() / 3 + 32),
        late_declarations: Buffer::with_capacity(16),
        forward_pointers: Vec::new(),
        has_memory_model: false,
        has_calls: false,
        imports: 0,
        operands: Buffer::with_capacity(16),
        insts: Buffer::with_capacity(128),
    };
    let mut reader = Reader::at(words, HEADER_WORDS);
    lifter
        .module_level(&mut reader)
        .and_then(|()| lifter.finish(&reader))
        .map_err(|error| *error)
}

struct Lifter<'a> {
    words: &'a [u32],
    grammar: &'static Grammar,
    module: Module,
    ids: ids::Ids,
    annotations: annotations::Annotations<'a>,
    names: Buffer<names::PendingName>,
    debug: debug::DebugState,
    /// Where each instruction was, for errors; zero if it was not in the input.
    offsets: IdMap<Value, u32>,
    /// Operands that may be defined later but have to be module-level declarations, with the offset of each use.
    late_declarations: Buffer<(Value, usize)>,
    forward_pointers: Vec<Value>,
    has_memory_model: bool,
    has_calls: bool,
    imports: usize,
    /// The operands of the instruction being lifted.
    operands: Buffer<Value>,
    /// An empty list, which each function borrows.
    insts: Buffer<Value>,
}

/// An instruction with its result type and id taken off the front.
struct Parsed<'a> {
    raw: RawInst<'a>,
    layout: &'static OperandLayout,
    ty: Type,
    id: Option<u32>,
    words: &'a [u32],
}

impl<'a> Lifter<'a> {
    fn module_level(&mut self, reader: &mut Reader<'a>) -> Lifted {
        let mut section = preamble::ModuleSection::Capabilities;
        while let Some(raw) = reader.read()? {
            let parsed = self.parse(raw)?;
            section = section.advance(&raw)?;
            match section {
                preamble::ModuleSection::Functions if raw.op == Op::Function => self.function(&parsed, reader)?,
                preamble::ModuleSection::Functions => self.between_functions(&parsed)?,
                preamble::ModuleSection::Globals => self.global(&parsed)?,
                preamble::ModuleSection::Annotations => {
                    self.preamble(&parsed)?;
                    self.common_annotations(reader)?;
                }
                _ => self.preamble(&parsed)?,
            }
        }
        Ok(())
    }

    fn finish(mut self, reader: &Reader) -> Lifted<(Module, Cfg)> {
        self.check_complete(reader)?;
        self.apply_names();
        prune(&mut self.module);
        let cfg = Cfg::new(&self.module, self.module.live_functions());
        let mut checked = check(&self.module, &cfg);
        // HLSL front ends mix types that differ only in what HLSL does not have.
        if checked.is_err_and(|fault| fault.severity == Severity::Mistyped) && conform_types(&mut self.module, &cfg) {
            checked = check(&self.module, &cfg);
        }
        checked.map_err(|fault| self.explain(fault))?;
        if (self.has_calls || self.module.function_count() > 1)
            && let Some(inst) = CallGraph::new(&self.module, &cfg).recursion()
        {
            return Err(self.explain(Fault {
                inst,
                cause: "shaders may not be recursive",
                severity: Severity::Invalid,
            }));
        }

        Ok((self.module, cfg))
    }

    fn explain(&self, fault: Fault) -> Box<LoadError> {
        let offset = self.offsets.get(fault.inst) as usize;
        match fault.severity {
            Severity::Invalid | Severity::Mistyped => {
                RawInst::at(self.module.op(fault.inst), offset).invalid(fault.cause)
            }
            Severity::Unsupported => LoadError::unsupported(format!("{} (at byte {})", fault.cause, offset * 4)),
            Severity::TooDeep => Error::Limit {
                what: "the nesting of control flow",
                limit: MAX_CONSTRUCT_DEPTH,
            }
            .into(),
        }
    }

    #[inline(always)]
    fn parse(&self, raw: RawInst<'a>) -> Lifted<Parsed<'a>> {
        let layout = self
            .grammar
            .layout(raw.op)
            .ok_or_else(|| newer_than_grammar(&raw, "is unknown"))?;
        let (head, words) = raw
            .words
            .split_at_checked(usize::from(layout.has_type) + usize::from(layout.has_result))
            .ok_or_else(|| too_few_operands(&raw))?;
        let ty = if layout.has_type {
            self.type_named(&raw, head[0])?
        } else {
            Type::VOID
        };
        Ok(Parsed {
            raw,
            layout,
            ty,
            id: head.last().copied(),
            words,
        })
    }

    /// Adds the operands of an instruction to `self.operands`.
    #[inline(always)]
    fn decode(&mut self, raw: &RawInst, layout: &OperandLayout, words: &[u32]) -> Lifted {
        let Some((ids, literals)) = layout.split_plain(words) else {
            return self.decode_mixed(raw, layout, words);
        };
        for &id in ids {
            let value = self.value_named(raw, id)?;
            self.operands.push(value);
        }
        for &number in literals {
            self.operands.push(self.module.literal(number));
        }
        Ok(())
    }

    #[inline(never)]
    fn decode_mixed(&mut self, raw: &RawInst, layout: &OperandLayout, words: &[u32]) -> Lifted {
        let mut fault = None;
        let decoded = layout.decode(words, |operand| {
            let value = match operand {
                Operand::Literal(number) => Ok(self.module.literal(number)),
                Operand::Id(id) => self.value_named(raw, id),
            };
            match value {
                Ok(value) => self.operands.push(value),
                Err(error) => fault = Some(error),
            }
        });
        match decoded {
            Ok(()) => fault.map_or(Ok(()), Err),
            Err(DecodeError::TooFew) => Err(too_few_operands(raw)),
            Err(DecodeError::Unknown) => Err(newer_than_grammar(raw, "has operands that are unknown")),
        }
    }

    /// The opcode, type, decorations and location of an instruction.
    #[inline(always)]
    fn head(&mut self, parsed: &Parsed) -> Lifted<Inst> {
        let head = Inst::new(parsed.raw.op, parsed.ty).at(self.debug.loc(&mut self.module));
        match parsed.id {
            Some(id) if self.ids.is_annotated(id) => Ok(head.decorated(self.decorations_of(head.op, id)?)),
            _ => Ok(head),
        }
    }

    /// Makes an instruction from `self.operands`, and binds its result id to it.
    #[inline(always)]
    fn add(&mut self, parsed: &Parsed, head: Inst) -> Lifted<Value> {
        let value = self.module.add(head, &self.operands);
        self.bind(parsed, value)?;
        Ok(value)
    }
}

#[inline(always)]
fn too_few_operands(raw: &RawInst) -> Box<LoadError> {
    raw.invalid("it has too few operands")
}

#[inline(always)]
fn newer_than_grammar(&RawInst { op, offset, .. }: &RawInst, what: &str) -> Box<LoadError> {
    LoadError::unsupported(format!(
        "{op} at byte {} {what}, perhaps because it is newer than spvopt",
        offset * 4
    ))
}
