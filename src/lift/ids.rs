//! What each id of the input stands for.
//!
//! An id that is used before its definition gets a place-holder, which becomes an alias once it is defined.

use super::{Lifted, Lifter, Parsed};
use crate::diagnostics::LoadError;
use crate::ir::{Block, Inst, Op, Type, Value};
use crate::spv::{RawInst, Reader};
use crate::util::Buffer;

#[derive(Clone, Copy, Default, PartialEq)]
enum Meaning {
    #[default]
    Unseen,
    Value(Value),
    /// A value that declares a type.
    Type(Value, Type),
    PendingValue(Value),
    Label(Block),
    PendingLabel(Block),
    /// A result that nothing may use as an operand, such as a decoration group.
    Reserved,
}

#[derive(Clone, Copy, Default)]
struct IdEntry {
    meaning: Meaning,
    /// The id's latest annotation, as `Annotations` numbers them; zero for none.
    annotations: u32,
}

pub(super) struct Ids {
    bound: u32,
    /// Grown on demand, so that a small file with a huge bound costs little.
    slots: Buffer<IdEntry>,
    /// Each id that was used before its definition, with the offset of that use.
    forward_uses: Buffer<(u32, usize)>,
}

impl Ids {
    pub fn new(bound: u32) -> Self {
        const PRESIZED: u32 = 1 << 14;
        Self {
            bound,
            slots: std::iter::repeat_n(IdEntry::default(), bound.min(PRESIZED) as usize).collect(),
            forward_uses: Buffer::with_capacity(32),
        }
    }

    #[inline]
    fn get(&self, id: u32) -> IdEntry {
        self.slots.get(id as usize).copied().unwrap_or_default()
    }

    #[inline(always)]
    fn slot(&mut self, raw: &RawInst, id: u32) -> Lifted<&mut IdEntry> {
        if id == 0 || id as usize >= self.slots.len() {
            self.grow(raw.op, raw.offset, id)?;
        }
        Ok(&mut self.slots[id as usize])
    }

    #[cold]
    fn grow(&mut self, op: Op, offset: usize, id: u32) -> Lifted {
        self.check_bound(&RawInst::at(op, offset), id)?;
        self.slots.resize((2 * id).min(self.bound) as usize, IdEntry::default());
        Ok(())
    }

    #[inline(always)]
    pub fn check_bound(&self, raw: &RawInst, id: u32) -> Lifted {
        if id == 0 || id >= self.bound {
            return Err(out_of_bound(raw.op, raw.offset, id, self.bound));
        }
        Ok(())
    }

    #[inline]
    pub fn is_annotated(&self, id: u32) -> bool {
        self.get(id).annotations != 0
    }

    pub fn annotations(&self, id: u32) -> u32 {
        self.get(id).annotations
    }

    /// Sets the latest annotation of an id, and returns the one before.
    #[inline]
    pub fn annotate(&mut self, raw: &RawInst, id: u32, latest: u32) -> Lifted<u32> {
        Ok(std::mem::replace(&mut self.slot(raw, id)?.annotations, latest))
    }

    /// The value of an id that has been defined.
    #[inline]
    pub fn defined(&self, id: u32) -> Option<Value> {
        match self.slots.get(id as usize)?.meaning {
            Meaning::Value(value) | Meaning::Type(value, _) => Some(value),
            _ => None,
        }
    }
}

impl Lifter<'_> {
    #[inline(always)]
    pub(super) fn value_named(&mut self, raw: &RawInst, id: u32) -> Lifted<Value> {
        if let Some(value) = self.ids.defined(id) {
            Ok(value)
        } else {
            self.forward_value(raw.op, raw.offset, id)
        }
    }

    #[cold]
    fn forward_value(&mut self, op: Op, offset: usize, id: u32) -> Lifted<Value> {
        let raw = &RawInst::at(op, offset);
        let slot = self.ids.slot(raw, id)?;
        match slot.meaning {
            Meaning::PendingValue(value) => Ok(value),
            Meaning::Unseen => {
                let pending = self.module.add(Inst::new(Op::Pending, Type::VOID), &[]);
                slot.meaning = Meaning::PendingValue(pending);
                self.ids.forward_uses.push((id, raw.offset));
                Ok(pending)
            }
            _ => Err(is_not(raw, id, "a value")),
        }
    }

    #[inline(always)]
    pub(super) fn type_named(&self, raw: &RawInst, id: u32) -> Lifted<Type> {
        match self.ids.get(id).meaning {
            Meaning::Type(_, ty) => Ok(ty),
            _ => Err(is_not(raw, id, "a type that has been declared")),
        }
    }

    #[inline(always)]
    pub(super) fn block_named(&mut self, raw: &RawInst, id: u32) -> Lifted<Block> {
        let slot = self.ids.slot(raw, id)?;
        match slot.meaning {
            Meaning::Label(block) | Meaning::PendingLabel(block) => Ok(block),
            Meaning::Unseen => {
                let block = self.module.add_block();
                slot.meaning = Meaning::PendingLabel(block);
                self.ids.forward_uses.push((id, raw.offset));
                Ok(block)
            }
            _ => Err(is_not(raw, id, "a label")),
        }
    }

    pub(super) fn bind_label(&mut self, raw: &RawInst, id: u32) -> Lifted<Block> {
        let slot = self.ids.slot(raw, id)?;
        let block = match slot.meaning {
            Meaning::Unseen => self.module.add_block(),
            Meaning::PendingLabel(block) => block,
            _ => return Err(defined_twice(raw, id)),
        };
        slot.meaning = Meaning::Label(block);
        Ok(block)
    }

    /// Makes the result id of an instruction, if it has one, stand for `value`.
    #[inline(always)]
    pub(super) fn bind(&mut self, parsed: &Parsed, value: Value) -> Lifted {
        self.offsets.set(value, parsed.raw.offset as u32);
        let Some(id) = parsed.id else { return Ok(()) };
        self.bind_id(&parsed.raw, id, value)
    }

    /// Makes an id stand for a type.
    pub(super) fn bind_type(&mut self, raw: &RawInst, id: u32, ty: Type) -> Lifted {
        let declaration = self.module.declaration(ty);
        self.bind_id(raw, id, declaration)?;
        self.ids.slot(raw, id)?.meaning = Meaning::Type(declaration, ty);
        Ok(())
    }

    #[inline(always)]
    fn bind_id(&mut self, raw: &RawInst, id: u32, value: Value) -> Lifted {
        let slot = self.ids.slot(raw, id)?;
        match std::mem::replace(&mut slot.meaning, Meaning::Value(value)) {
            Meaning::Unseen => {}
            Meaning::PendingValue(pending) => self.module.replace(pending, value),
            _ => return Err(defined_twice(raw, id)),
        }

        Ok(())
    }

    /// Uses up the result id of an instruction that leaves no value in the IR.
    pub(super) fn reserve(&mut self, parsed: &Parsed) -> Lifted {
        let Some(id) = parsed.id else { return Ok(()) };
        match std::mem::replace(&mut self.ids.slot(&parsed.raw, id)?.meaning, Meaning::Reserved) {
            Meaning::Unseen => Ok(()),
            _ => Err(defined_twice(&parsed.raw, id)),
        }
    }

    /// How many ids have been used before their definition.
    pub(super) fn forward_use_count(&self) -> usize {
        self.ids.forward_uses.len()
    }

    /// Checks the ids that were used ahead of their definition, from the `first` such use on.
    pub(super) fn check_forward_uses(&self, first: usize, values_too: bool) -> Lifted {
        for &(id, offset) in &self.ids.forward_uses[first..] {
            let meaning = self.ids.get(id).meaning;
            if matches!(meaning, Meaning::PendingLabel(_))
                || (values_too && matches!(meaning, Meaning::PendingValue(_)))
            {
                let user = Reader::at(self.words, offset)
                    .read()?
                    .expect("the use has been read before");
                return Err(user.invalid(format!("id {id} is never defined")));
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn is_not(raw: &RawInst, id: u32, what: &str) -> Box<LoadError> {
    raw.invalid(format!("id {id} is not {what}"))
}

#[cold]
fn out_of_bound(op: Op, offset: usize, id: u32, bound: u32) -> Box<LoadError> {
    RawInst::at(op, offset).invalid(format!("id {id} is outside the module's bound of {bound}"))
}

#[inline(always)]
fn defined_twice(raw: &RawInst, id: u32) -> Box<LoadError> {
    raw.invalid(format!("id {id} is defined twice, or used as something else"))
}
