//! Extended instructions, and the debug state that lines and scopes set.

use super::{Lifted, Lifter, Parsed, newer_than_grammar, too_few_operands};
use crate::ir::{DebugOp, Inst, Loc, Location, Module, Op, Type, Value};
use crate::spv::RawInst;
use crate::util::IdSet;

#[derive(Default)]
pub(super) struct DebugState {
    pub glsl_set: Option<Value>,
    pub is_record: IdSet<Value>,
    location: Location,
    /// The handle of `location`, made when an instruction first needs it.
    loc: Option<Loc>,
}

impl DebugState {
    #[inline(always)]
    pub fn loc(&mut self, module: &mut Module) -> Loc {
        *self.loc.get_or_insert_with(|| module.debug.add_location(self.location))
    }

    fn edit(&mut self) -> &mut Location {
        self.loc = None;
        &mut self.location
    }

    /// Lines and scopes end with their block.
    #[inline]
    pub fn end_block(&mut self) {
        (self.location, self.loc) = (Location::default(), Some(Loc::NONE));
    }
}

impl Lifter<'_> {
    pub(super) fn line(&mut self, parsed: &Parsed) -> Lifted {
        self.operands.clear();
        self.decode(&parsed.raw, parsed.layout, parsed.words)?;
        if self
            .operands
            .first()
            .is_some_and(|&file| self.module.op(file) != Op::String)
        {
            return Err(parsed.raw.invalid("its file is not an OpString"));
        }
        let is_line = parsed.raw.op == Op::Line;
        self.debug.edit().line = is_line.then(|| self.module.intern(Inst::new(Op::Line, Type::VOID), &self.operands));
        Ok(())
    }

    /// Puts the set and number of an extended instruction in `self.operands`, and returns the ids after them.
    fn extended_prefix<'w>(&mut self, parsed: &Parsed<'w>) -> Lifted<&'w [u32]> {
        let &[set, number, ref ids @ ..] = parsed.words else {
            return Err(too_few_operands(&parsed.raw));
        };
        let set = self
            .ids
            .defined(set)
            .filter(|&set| self.module.op(set) == Op::ExtInstImport);
        self.operands
            .push(set.ok_or_else(|| parsed.raw.invalid("its set has not been imported"))?);
        self.operands.push(self.module.literal(number));
        Ok(ids)
    }

    /// Lifts an extended instruction at module level.
    pub(super) fn debug_record(&mut self, parsed: &Parsed) -> Lifted {
        for &id in self.extended_prefix(parsed)? {
            let operand = self.record_operand(&parsed.raw, id)?;
            self.operands.push(operand);
        }
        if Some(self.operands[0]) == self.debug.glsl_set {
            return Err(parsed.raw.invalid("it is outside any function"));
        }
        let record = self.add(parsed, Inst::new(parsed.raw.op, parsed.ty))?;
        self.module.debug.records.push(record);
        self.debug.is_record.insert(record);
        Ok(())
    }

    /// An operand that has to be a declaration or a record. Only one that comes later is left to be checked at the end.
    #[inline]
    fn record_operand(&mut self, raw: &RawInst, id: u32) -> Lifted<Value> {
        match self.ids.defined(id) {
            Some(known) if self.debug.is_record.contains(known) || self.is_global(known) => Ok(known),
            _ => self.declaration_named(raw, id),
        }
    }

    /// Lifts an extended instruction in a function; `None` if it leaves nothing in the block.
    pub(super) fn extended_inst(&mut self, parsed: &Parsed) -> Lifted<Option<Value>> {
        let raw = &parsed.raw;
        let ids = self.extended_prefix(parsed)?;
        let (set, number) = (Some(self.operands[0]), parsed.words[1]);
        if set == self.module.debug.set {
            return self.debug_inst(parsed, number, ids);
        }
        let mut head = self.head(parsed)?;
        if set == self.debug.glsl_set {
            head.op = Op::from_glsl(number).ok_or_else(|| newer_than_grammar(raw, "has an unknown number"))?;
            self.operands.clear();
        }
        for &id in ids {
            let operand = self.value_named(raw, id)?;
            self.operands.push(operand);
        }
        self.add(parsed, head).map(Some)
    }

    fn debug_inst(&mut self, parsed: &Parsed, number: u32, ids: &[u32]) -> Lifted<Option<Value>> {
        let raw = &parsed.raw;
        let (marker, fewest) = match DebugOp::from_u32(number) {
            Some(DebugOp::DebugDeclare) => (Some(Op::DebugDeclare), 3),
            Some(DebugOp::DebugValue) => (Some(Op::DebugValue), 3),
            Some(DebugOp::DebugFunctionDefinition) => (Some(Op::DebugFunctionDefinition), 2),
            Some(DebugOp::DebugScope) => (None, 1),
            Some(DebugOp::DebugLine) => (None, 5),
            Some(DebugOp::DebugNoScope | DebugOp::DebugNoLine) => (None, 0),
            _ => {
                self.operands.clear();
                return self.debug_record(parsed).map(|()| None);
            }
        };
        if ids.len() < fewest {
            return Err(too_few_operands(raw));
        }
        for (index, &id) in ids.iter().enumerate() {
            // What a marker describes is local, and so may be the indices that follow its expression.
            let may_be_local = marker.is_some() && index != 0 && index != 2;
            let operand = if may_be_local {
                self.value_named(raw, id)?
            } else {
                self.record_operand(raw, id)?
            };
            self.operands.push(operand);
        }
        if let Some(op) = marker {
            self.operands.drain(..2);
            let head = Inst::new(op, Type::VOID).at(self.debug.loc(&mut self.module));
            return self.add(parsed, head).map(Some);
        }
        let location = self.debug.edit();
        if number == DebugOp::DebugScope as u32 || number == DebugOp::DebugNoScope as u32 {
            (location.scope, location.inlined_at) = (self.operands.get(2).copied(), self.operands.get(3).copied());
        } else {
            let is_line = number == DebugOp::DebugLine as u32;
            location.debug_line =
                is_line.then(|| self.module.intern(Inst::new(Op::ExtInst, Type::VOID), &self.operands));
        }
        self.reserve(parsed).map(|()| None)
    }
}
