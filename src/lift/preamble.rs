//! The layout of a module, and everything before its types.

use spirv::{Capability, ExecutionModel, StorageClass};

use super::{Lifted, Lifter, Parsed, newer_than_grammar, too_few_operands};
use crate::diagnostics::limits::MAX_IMPORTS;
use crate::diagnostics::{Error, LoadError};
use crate::ir::{
    DEBUG_INFO_SET, Effect, EntryPoint, ExecutionMode, GLSL_SET, NON_SEMANTIC_SETS, Op, SourceRecord, Value,
};
use crate::spv::{RawInst, Reader, decode_text, split_text};

/// The parts of a module, in the order that they must come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ModuleSection {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    /// Strings, sources, names and decorations, whose order among themselves does not matter here.
    Annotations,
    Globals,
    Functions,
}

impl ModuleSection {
    /// The section that an instruction following this one is in.
    #[inline]
    pub fn advance(self, raw: &RawInst) -> Lifted<Self> {
        let section = match raw.op {
            Op::Capability => Self::Capabilities,
            Op::Extension => Self::Extensions,
            Op::ExtInstImport => Self::Imports,
            Op::MemoryModel | Op::SamplerImageAddressingModeNV => Self::MemoryModel,
            Op::EntryPoint => Self::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Self::ExecutionModes,
            Op::String
            | Op::Source
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::ModuleProcessed
            | Op::Name
            | Op::MemberName
            | Op::Decorate
            | Op::MemberDecorate
            | Op::DecorateId
            | Op::MemberDecorateIdEXT
            | Op::DecorateString
            | Op::MemberDecorateString
            | Op::DecorationGroup
            | Op::GroupDecorate
            | Op::GroupMemberDecorate => Self::Annotations,
            Op::Function => Self::Functions,
            _ => self.max(Self::Globals),
        };
        if section < self {
            Err(raw.invalid("it comes too late in the module"))
        } else {
            Ok(section)
        }
    }
}

/// Splits a string off the front of some operand words.
fn text<'a>(raw: &RawInst, words: &'a [u32]) -> Lifted<(&'a [u32], &'a [u32])> {
    split_text(words).ok_or_else(|| raw.invalid("its string has no end"))
}

impl<'a> Lifter<'a> {
    #[inline(never)]
    pub(super) fn preamble(&mut self, parsed: &Parsed<'a>) -> Lifted {
        let raw = &parsed.raw;
        let preamble = &mut self.module.preamble;
        match (raw.op, parsed.words) {
            (Op::Capability, &[capability]) => {
                preamble.add_capability(capability);
                if preamble.has_capability(Capability::Kernel) {
                    return Err(LoadError::unsupported("it is an OpenCL kernel, not a shader"));
                }
            }
            (Op::Extension, words) => preamble.extensions.push(text(raw, words)?.0.to_vec()),
            (Op::MemoryModel, &[addressing, memory]) => {
                (preamble.memory_model, self.has_memory_model) = ([addressing, memory], true);
            }
            (Op::SamplerImageAddressingModeNV, &[width]) => preamble.handle_width = Some(width),
            (Op::ExtInstImport, words) => self.import(parsed, &decode_text(text(raw, words)?.0))?,
            (Op::EntryPoint, &[model, function, ref rest @ ..]) => self.entry_point(raw, model, function, rest)?,
            (Op::ExecutionMode | Op::ExecutionModeId, &[function, mode, ref params @ ..]) => {
                self.execution_mode(raw, function, mode, params)?;
            }
            (Op::String, words) => {
                let string = self.module.add_text(Op::String, text(raw, words)?.0);
                self.bind(parsed, string)?;
            }
            (Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed, words) => {
                let file = words.get(2).filter(|_| raw.op == Op::Source);
                let file = file.map(|&id| self.declaration_named(raw, id)).transpose()?;
                self.module.debug.sources.push(SourceRecord {
                    op: raw.op,
                    words: words.to_vec(),
                    file,
                });
            }
            (Op::Name | Op::MemberName, _) => self.name(raw)?,
            (Op::DecorationGroup, _) => self.reserve(parsed)?,
            (Op::GroupDecorate | Op::GroupMemberDecorate, _) => self.group_annotation(raw)?,
            (Op::Capability | Op::MemoryModel | Op::SamplerImageAddressingModeNV, _) => {
                return Err(raw.invalid("it has the wrong number of operands"));
            }
            (Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId, _) => return Err(too_few_operands(raw)),
            _ => self.annotation(raw)?,
        }
        Ok(())
    }

    /// Lifts the names and plain decorations that come next, which can be most of a module.
    #[inline(never)]
    pub(super) fn common_annotations(&mut self, reader: &mut Reader<'a>) -> Lifted {
        let mut ahead = reader.clone();
        while let Some(raw) = ahead.read()? {
            match raw.op {
                Op::Name | Op::MemberName => self.name(&raw)?,
                Op::Decorate | Op::MemberDecorate => self.annotation(&raw)?,
                _ => break,
            }
            reader.catch_up(&ahead);
        }
        Ok(())
    }

    fn import(&mut self, parsed: &Parsed, name: &str) -> Lifted {
        // Sets that may have literal operands are left out, since their ids could not be told apart.
        if name != GLSL_SET && !name.starts_with(NON_SEMANTIC_SETS) && !name.starts_with("SPV_AMD_") {
            return Err(LoadError::unsupported(format!(
                "the instruction set {name:?} is not supported"
            )));
        }
        self.imports += 1;
        if self.imports > MAX_IMPORTS {
            return Err(Error::Limit {
                what: "the number of imported instruction sets",
                limit: MAX_IMPORTS,
            }
            .into());
        }
        let import = self.module.import(name);
        match name {
            GLSL_SET => self.debug.glsl_set = Some(import),
            _ if name.starts_with(DEBUG_INFO_SET) && *self.module.debug.set.get_or_insert(import) != import => {
                return Err(LoadError::unsupported("it has two versions of debug information"));
            }
            _ => {}
        }
        self.bind(parsed, import)
    }

    fn entry_point(&mut self, raw: &RawInst, model: u32, function: u32, rest: &[u32]) -> Lifted {
        let model = ExecutionModel::from_u32(model).ok_or_else(|| newer_than_grammar(raw, "has an unknown stage"))?;
        let (name, interface) = text(raw, rest)?;
        let function = self.declaration_named(raw, function)?;
        let interface = interface
            .iter()
            .map(|&id| self.declaration_named(raw, id))
            .collect::<Lifted<_>>()?;
        self.module.preamble.entry_points.push(EntryPoint {
            model,
            function,
            name: name.to_vec(),
            interface,
        });
        Ok(())
    }

    fn execution_mode(&mut self, raw: &RawInst, function: u32, mode: u32, params: &[u32]) -> Lifted {
        let function = self.declaration_named(raw, function)?;
        let operand = |&word: &u32| match raw.op {
            Op::ExecutionModeId => self.declaration_named(raw, word),
            _ => Ok(self.module.literal(word)),
        };
        let operands = params.iter().map(operand).collect::<Lifted<_>>()?;
        self.module.preamble.execution_modes.push(ExecutionMode {
            op: raw.op,
            function,
            mode,
            operands,
        });
        Ok(())
    }

    /// An operand that has to turn out to be a module-level declaration.
    pub(super) fn declaration_named(&mut self, raw: &RawInst, id: u32) -> Lifted<Value> {
        let value = self.value_named(raw, id)?;
        self.late_declarations.push((value, raw.offset));
        Ok(value)
    }

    /// Whether a value is a type, constant, string or global variable.
    #[inline]
    pub(super) fn is_global(&self, value: Value) -> bool {
        match self.module.op(value) {
            Op::Pending | Op::Function | Op::FunctionParameter => false,
            Op::Variable | Op::UntypedVariableKHR => self.module.storage_class(value) != Some(StorageClass::Function),
            op => op.effect() == Effect::Declaration || self.module.as_type(value).is_some(),
        }
    }
}
