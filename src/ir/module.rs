//! The arenas of a module, and how things are added to them.

use std::ops::{Index, IndexMut};

use hashbrown::HashTable;

use super::debug::DebugInfo;
use super::decorations::DecorationTable;
use super::names::Names;
use super::types::TypeInfo;
use super::{Block, BlockData, Func, Function, Inst, Op, Preamble, Type, Value};
use crate::spv::{decode_text, encode_text};
use crate::util::{Id, IdMap, ShortHash, mix};

/// A large module is mostly code, and its table of declarations should stay small enough for the caches.
const MAX_RESERVED_DECLARATIONS: usize = 1 << 12;

/// A SPIR-V module. Arenas only grow: whatever the roots cannot reach is simply not emitted.
#[derive(Clone, Default)]
pub struct Module {
    /// Version, capabilities, extensions and entry points.
    pub preamble: Preamble,

    /// Source text and source-level debug information.
    pub debug: DebugInfo,
    /// Every variable that has been made in Private storage, dead ones included.
    pub private_variables: Vec<Value>,
    pub(super) roots: Vec<Value>,
    pub(super) live_functions: Vec<Func>,
    pub(super) graph_edits: u64,
    /// Set by the edits that may cut blocks off, and cleared by pruning.
    pub(super) needs_pruning: bool,
    pub(super) values: IdMap<Value, Definition>,
    pub(super) pool: Vec<Value>,
    /// The bits of scalar constants.
    pub(super) numbers: Vec<u64>,
    pub(super) introduced_undefs: Vec<Value>,
    pub(super) texts: Vec<Box<[u32]>>,
    pub(super) imports: Vec<(String, Value)>,
    pub(super) interned: HashTable<(ShortHash, Value)>,
    pub(super) types: IdMap<Type, TypeInfo>,
    pub(super) decorations: DecorationTable,
    pub(super) names: Names,
    pub(super) blocks: IdMap<Block, BlockData>,
    pub(super) functions: IdMap<Func, Function>,
    /// An empty buffer, kept so that rebuilding a block allocates nothing.
    pub(super) spare_body: Vec<Value>,
    /// Empty lists that the blocks of an earlier module have left.
    pub(super) spare_lists: Vec<Vec<Value>>,
}

/// The two are side by side because whoever resolves an operand mostly looks at its instruction next.
#[derive(Clone, Copy)]
pub(super) struct Definition {
    inst: Inst,
    /// The value that has replaced this one.
    pub alias: Option<Value>,
}

/// An instruction that is being given its operands.
pub struct Draft {
    start: u32,
}

impl Module {
    /// An empty module, with room for an input of this many words.
    pub fn new(preamble: Preamble, words: usize) -> Self {
        let mut module = Self::from_spare_parts();
        module.preamble = preamble;

        module.roots.reserve(16);
        module.pool.reserve(words);
        module.numbers.reserve(64);
        module
            .interned
            .reserve((words / 12).min(MAX_RESERVED_DECLARATIONS), |entry| entry.0.widen());
        module.values.reserve(words / 2);
        module.blocks.reserve(words / 32);
        module.types.reserve(64);
        module.decorations.start();
        for number in 0..Value::SMALL_LITERALS {
            module.push(Inst::new(Op::Literal, Type::VOID).with_payload(number));
        }
        module.intern_type(Op::TypeVoid, &[]);
        module
    }

    /// How often the control-flow graph or the set of live functions has been changed.
    #[inline]
    pub fn graph_edits(&self) -> u64 {
        self.graph_edits
    }

    /// Says that some block may be out of reach.
    pub fn request_pruning(&mut self) {
        self.needs_pruning = true;
    }

    /// Whether an edge has been removed, or blocks may have been cut off in another way, since the last pruning.
    pub fn needs_pruning(&self) -> bool {
        self.needs_pruning
    }

    #[inline]
    pub(super) fn note_graph_edit(&mut self) {
        self.graph_edits += 1;
    }

    /// How many values there are, dead ones included: the length of a side table.
    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    /// Every value, dead ones included, in order of creation.
    pub fn all_values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        self.values.ids()
    }

    #[inline]
    pub(super) fn push(&mut self, inst: Inst) -> Value {
        self.values.push(Definition { inst, alias: None })
    }

    #[inline]
    pub(super) fn with_operands(&mut self, inst: Inst, operands: &[Value]) -> Inst {
        let start = self.pool.len() as u32;
        // Operand lists are so short that a loop beats a call to `memcpy`.
        for &operand in operands {
            self.pool.push(operand);
        }
        debug_assert!(operands.len() <= u16::MAX.into());
        Inst {
            start,
            len: operands.len() as u16,
            ..inst
        }
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub fn add(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let inst = self.with_operands(inst, operands);
        self.push(inst)
    }

    /// Starts an instruction whose operands are not all at hand. Nothing else may be given operands until it is
    /// [finished](Self::finish_draft).
    #[inline]
    pub fn start_draft(&self) -> Draft {
        Draft {
            start: self.pool.len() as u32,
        }
    }

    /// Gives the draft one more operand.
    #[inline]
    pub fn extend_draft(&mut self, _: &Draft, operand: Value) {
        self.pool.push(operand);
    }

    /// Makes the instruction, in no block yet.
    #[inline]
    pub fn finish_draft(&mut self, Draft { start }: Draft, inst: Inst) -> Value {
        let len = (self.pool.len() as u32 - start) as u16;
        self.push(Inst { start, len, ..inst })
    }

    /// Makes a copy of an instruction, in no block yet, that uses the same operands.
    #[inline]
    pub fn duplicate(&mut self, original: Value) -> Value {
        let start = self.pool.len() as u32;
        for slot in self[original].range() {
            self.pool.push(self.pool[slot]);
        }
        self.push(Inst {
            start,
            ..self[original]
        })
    }

    /// Finds or makes the one declaration with this opcode, type, decorations and operands.
    pub fn intern(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let hash = operands
            .iter()
            .fold(Self::hash_head(&inst), |hash, operand| mix(hash, operand.rank() as u64));
        let is_same = |module: &Self, found| module.stored_operands(found) == operands;
        self.find_or_make(&inst, hash, is_same, |module| module.add(inst, operands))
    }

    /// The same as [`Self::intern`], for a literal or a scalar constant.
    pub(super) fn intern_number(&mut self, inst: Inst, bits: u64) -> Value {
        let is_literal = inst.op == Op::Literal;
        self.find_or_make(
            &inst,
            mix(Self::hash_head(&inst), bits),
            |module, found| {
                bits == if is_literal {
                    module[found].start.into()
                } else {
                    module.scalar_bits(found)
                }
            },
            |module| {
                if is_literal {
                    module.push(inst.with_payload(bits as u32))
                } else {
                    module.add_number(inst, bits)
                }
            },
        )
    }

    #[inline(always)]
    fn find_or_make(
        &mut self,
        head: &Inst,
        hash: u64,
        is_same: impl Fn(&Self, Value) -> bool,
        make: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let hash = ShortHash::new(hash);
        let is_same = |&(other, found): &_| other == hash && self.same_head(found, head) && is_same(self, found);
        if let Some(&(_, found)) = self.interned.find(hash.widen(), is_same) {
            return found;
        }
        let value = make(self);
        self.interned
            .insert_unique(hash.widen(), (hash, value), |entry| entry.0.widen());
        value
    }

    fn hash_head(inst: &Inst) -> u64 {
        mix(
            0,
            u64::from(inst.op.opcode()) ^ (inst.ty.index() as u64) << 16 ^ (inst.decorations.index() as u64) << 40,
        )
    }

    fn same_head(&self, found: Value, inst: &Inst) -> bool {
        let found = &self[found];
        // A type is interned before it has an id of its own, so it is looked up as void.
        let same_type = found.ty == inst.ty || inst.ty == Type::VOID;
        found.op == inst.op && same_type && found.decorations == inst.decorations
    }

    /// Makes an `OpString`, or another declaration that holds only packed text.
    pub fn add_text(&mut self, op: Op, words: &[u32]) -> Value {
        self.texts.push(words.into());
        self.push(Inst::new(op, Type::VOID).with_payload(self.texts.len() as u32 - 1))
    }

    /// The packed text of an `OpString` or `OpExtInstImport`.
    pub fn packed_text(&self, value: Value) -> &[u32] {
        &self.texts[self[value].start as usize]
    }

    /// The text of a value that is an `OpString` or `OpExtInstImport`.
    pub fn text(&self, value: Value) -> Option<String> {
        matches!(self.op(value), Op::String | Op::ExtInstImport).then(|| decode_text(self.packed_text(value)))
    }

    /// The import of an extended instruction set, if it has been made.
    pub fn find_import(&self, name: &str) -> Option<Value> {
        self.imports
            .iter()
            .find(|(known, _)| known == name)
            .map(|&(_, import)| import)
    }

    /// Finds or makes the import of an extended instruction set. It is emitted only if it is used.
    pub fn import(&mut self, name: &str) -> Value {
        self.find_import(name).unwrap_or_else(|| {
            let import = self.add_text(Op::ExtInstImport, &encode_text(name));
            self.imports.push((name.into(), import));
            import
        })
    }
}

macro_rules! arenas {
    ($($field:ident $(.$part:ident)?: $id:ty => $item:ty),+) => {$(
        impl Index<$id> for Module {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[id]$(.$part)?
            }
        }

        impl IndexMut<$id> for Module {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id]$(.$part)?
            }
        }
    )+};
}

arenas!(values.inst: Value => Inst, blocks: Block => BlockData, functions: Func => Function);
