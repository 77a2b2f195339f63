//! The names from `OpName` and `OpMemberName`. A name is emitted only if its target is.

use std::ops::Range;

use super::{Module, Value};
use crate::spv::decode_text;
use crate::util::IdMap;

/// The name of a value or of a struct member.
#[derive(Clone, Copy, Debug)]
pub struct Name {
    /// What is named.
    pub target: Value,
    /// The member, if it is not the whole target.
    pub member: Option<u32>,
    start: u32,
    end: u32,
}

#[derive(Clone, Default)]
pub(super) struct Names {
    list: Vec<Name>,
    words: Vec<u32>,
    /// One more than the position in `list` of each value's own name.
    own: IdMap<Value, u32>,
}

impl Names {
    pub fn clear(&mut self) {
        self.list.clear();
        self.words.clear();
        self.own.clear();
    }

    #[inline]
    fn push(&mut self, name: Name) {
        if name.member.is_none() {
            // Two interned declarations can turn out to be one; the first name stands.
            if self.own.get(name.target) != 0 {
                return;
            }
            self.own.set(name.target, self.list.len() as u32 + 1);
        }
        self.list.push(name);
    }

    fn own(&self, value: Value) -> Option<Name> {
        Some(self.list[self.own.get(value).checked_sub(1)? as usize])
    }
}

impl Module {
    /// Names a value or one of its members with packed text.
    pub fn add_name(&mut self, target: Value, member: Option<u32>, text: &[u32]) {
        let start = self.names.words.len() as u32;
        self.names.words.extend_from_slice(text);
        self.names.push(Name {
            target,
            member,
            start,
            end: start + text.len() as u32,
        });
    }

    /// Adds many names, each with the range of its packed text in `words`.
    pub fn add_names(&mut self, words: &[u32], names: impl Iterator<Item = (Value, Option<u32>, Range<u32>)>) {
        let offset = self.names.words.len() as u32;
        self.names.words.extend_from_slice(words);
        self.names.list.reserve(names.size_hint().1.unwrap_or(0));
        self.names.own.cover(self.values.len());
        for (target, member, text) in names {
            self.names.push(Name {
                target,
                member,
                start: offset + text.start,
                end: offset + text.end,
            });
        }
    }

    /// Gives `to` the name of `from`, if it has one.
    pub fn copy_name(&mut self, from: Value, to: Value) {
        if let Some(name) = self.names.own(from) {
            self.names.push(Name { target: to, ..name });
        }
    }

    /// Every name, in the order given.
    pub fn names(&self) -> &[Name] {
        &self.names.list
    }

    /// The packed text of a name.
    pub fn name_words(&self, name: Name) -> &[u32] {
        &self.names.words[name.start as usize..name.end as usize]
    }

    /// The name of a value, unless it has none or an empty one.
    pub fn name(&self, value: Value) -> Option<String> {
        Some(decode_text(self.name_words(self.names.own(value)?))).filter(|name| !name.is_empty())
    }

    /// Drops the names that `keep` refuses.
    pub fn retain_names(&mut self, mut keep: impl FnMut(&Module, Name) -> bool) {
        let kept: Vec<Name> = self
            .names
            .list
            .iter()
            .copied()
            .filter(|&name| keep(self, name))
            .collect();
        (self.names.list, self.names.own) = Default::default();
        for name in kept {
            self.names.push(name);
        }
    }
}
