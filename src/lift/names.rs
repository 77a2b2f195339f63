//! `OpName` and `OpMemberName`. Nothing asks for a name while lifting, so they all wait for the end.

use std::ops::Range;

use super::{Lifted, Lifter, too_few_operands};
use crate::ir::Op;
use crate::spv::{RawInst, split_text};

pub(super) struct PendingName {
    target: u32,
    member: Option<u32>,
    /// Where its text is in the input.
    text: Range<u32>,
}

impl Lifter<'_> {
    #[inline(always)]
    pub(super) fn name(&mut self, raw: &RawInst) -> Lifted {
        let (target, member, mut text) = match (raw.op, raw.words) {
            (Op::Name, [target, text @ ..]) if !text.is_empty() => (*target, None, text),
            (Op::MemberName, [target, member, text @ ..]) if !text.is_empty() => (*target, Some(*member), text),
            _ => return Err(too_few_operands(raw)),
        };
        let start = (raw.offset + 1 + raw.words.len() - text.len()) as u32;
        // A well-formed string is padded with zeros up to the end of its instruction, and need not be searched.
        if text[text.len() - 1] >> 24 != 0 {
            text = split_text(text).ok_or_else(|| raw.invalid("its string has no end"))?.0;
        }
        self.ids.check_bound(raw, target)?;
        self.names.push(PendingName {
            target,
            member,
            text: start..start + text.len() as u32,
        });
        Ok(())
    }

    /// Hands the names to the module. Those of labels and of ids that were never defined are dropped.
    pub(super) fn apply_names(&mut self) {
        let (Some(first), Some(last)) = (self.names.first(), self.names.last()) else {
            return;
        };
        let (start, end) = (first.text.start, last.text.end);
        let names = self.names.iter().filter_map(|name| {
            let text = name.text.start - start..name.text.end - start;
            Some((self.ids.defined(name.target)?, name.member, text))
        });
        self.module.add_names(&self.words[start as usize..end as usize], names);
    }
}
