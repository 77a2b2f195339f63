//! Turns the IR into a binary.
//!
//! Declarations are written when something first uses them, so whatever is unused is left out with no pass to remove
//! it. Ids are handed out in the same order, which makes them compact and the output deterministic.

mod debug;
mod functions;
mod globals;
mod handles;
mod preamble;
mod spelling;
mod zeros;

use crate::analysis::Cfg;
use crate::ir::{Decorations, Module, Op, Value};
use crate::spv::MAX_INSTRUCTION_WORDS;
use crate::util::{Buffer, IdMap};

/// Writes a module. `cfg` must cover its live functions.
pub(crate) fn emit(module: &mut Module, cfg: &Cfg) -> Vec<u32> {
    debug::settle_markers(module, cfg);
    zeros::define_undefined_values(module, cfg);
    spelling::respell(module, cfg);
    let mut emitter = Emitter::new(module, cfg);
    // A cooperative matrix of workgroup scope may be declared only after the constants of `LocalSizeId`.
    let mode_operands = module.preamble.execution_modes.iter().flat_map(|mode| &mode.operands);
    for &root in mode_operands.chain(module.roots()) {
        emitter.word(root);
    }
    // Variables keep their order, and so their places in shared memory, on which a stray index may have come to rely.
    emitter.waiting_variables = Some(Buffer::with_capacity(0));
    emitter.functions(cfg);
    let mut variables = emitter.waiting_variables.take().unwrap_or_default();
    variables.sort_unstable();
    for &variable in &variables {
        emitter.declare(variable);
    }
    emitter.finish()
}

/// The words of one part of the module.
struct Section(Buffer<u32>);

impl Section {
    fn with_capacity(words: usize) -> Self {
        Self(Buffer::with_capacity(words))
    }

    /// Starts an instruction, which [`Self::close`] ends.
    #[inline]
    fn open(&mut self, op: Op) -> usize {
        self.0.push(op.opcode().into());
        self.0.len() - 1
    }

    #[inline]
    fn push(&mut self, word: u32) {
        self.0.push(word);
    }

    #[inline]
    fn close(&mut self, start: usize) {
        let len = self.0.len() - start;
        debug_assert!(len <= MAX_INSTRUCTION_WORDS);
        self.0[start] |= (len as u32) << 16;
    }

    /// Writes a whole instruction, from a few words and then any number more.
    #[inline(always)]
    fn write<const N: usize>(&mut self, op: Op, first: [u32; N], rest: &[u32]) {
        debug_assert!(1 + N + rest.len() <= MAX_INSTRUCTION_WORDS);
        self.push(u32::from(op.opcode()) | ((1 + N + rest.len()) as u32) << 16);
        self.0.extend_from_slice(&first);
        match *rest {
            // These are too common to pay for a call to `memcpy`.
            [] => {}
            [only] => self.push(only),
            _ => self.0.extend_from_slice(rest),
        }
    }
}

struct Emitter<'a> {
    module: &'a Module,
    /// The word that stands for each value as an operand, which is its id unless it is a literal; zero until needed.
    words: IdMap<Value, u32>,
    next_id: u32,
    imports: Section,
    strings: Section,
    annotations: Section,
    declarations: Section,
    code: Section,
    /// While functions are written, the global variables that they have used and that are still to be declared.
    waiting_variables: Option<Buffer<Value>>,
    globals: globals::DeclarationState,
    body: functions::FunctionState,
    handles: handles::Handles,
}

impl<'a> Emitter<'a> {
    fn new(module: &'a Module, cfg: &Cfg) -> Self {
        let mut emitter = Self {
            module,
            words: IdMap::new(module.value_count()),
            next_id: 1,
            imports: Section::with_capacity(16),
            strings: Section::with_capacity(module.debug.records.len() * 4),
            annotations: Section::with_capacity(256),
            declarations: Section::with_capacity(512),
            code: Section::with_capacity(module.value_count() * 4),
            waiting_variables: None,
            globals: globals::DeclarationState::default(),
            body: functions::FunctionState::new(module),
            handles: handles::Handles::new(module, cfg),
        };
        // Debug records are written last, in their own order, but functions refer to them.
        for &record in &module.debug.records {
            emitter.id(record);
        }
        emitter
    }

    #[inline]
    fn fresh_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    /// The id of a value, without writing its declaration.
    #[inline]
    fn id(&mut self, value: Value) -> u32 {
        if self.words[value] == 0 {
            self.words[value] = self.fresh_id();
        }
        self.words[value]
    }

    fn is_used(&self, value: Value) -> bool {
        self.words[value] != 0
    }

    /// The word for an operand, which need not have been resolved. Its declaration is written on the first use.
    #[inline(always)]
    fn word(&mut self, value: Value) -> u32 {
        let word = self.words[value];
        // The literal zero is too common to be taken for a first use, or even to be branched on.
        if word | u32::from(value == Value::LITERAL_ZERO) == 0 {
            self.first_use(value)
        } else {
            word
        }
    }

    #[inline(never)]
    fn first_use(&mut self, value: Value) -> u32 {
        if self.module.is_replaced(value) {
            return self.word(self.module.resolve(value));
        } else if self.module.op(value) == Op::Literal {
            self.words[value] = self.module.literal_value(value);
        } else if let Some(waiting) = self
            .waiting_variables
            .as_mut()
            .filter(|_| self.module.op(value) == Op::Variable)
        {
            waiting.push(value);
            self.id(value);
        } else if self.needs_declaration(value) {
            self.declare(value);
        } else {
            self.id(value);
        }
        self.words[value]
    }

    #[inline]
    fn decorate(&mut self, value: Value) {
        if self.module[value].decorations != Decorations::NONE {
            self.write_decorations(value);
        }
    }

    fn write_decorations(&mut self, value: Value) {
        for decoration in self.module.decorations(value) {
            let ids: Vec<u32>;
            let mut params = &decoration.params[..];
            if decoration.takes_ids() {
                ids = decoration.ids().map(|id| self.word(id)).collect();
                params = &ids;
            }
            let id = self.words[value];
            match decoration.member {
                Some(member) => self
                    .annotations
                    .write(decoration.op, [id, member, decoration.kind], params),
                None => self.annotations.write(decoration.op, [id, decoration.kind], params),
            }
        }
    }
}
