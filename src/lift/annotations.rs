//! Decorations. They precede their targets, so each waits in a list until its id is defined.

use smallvec::SmallVec;

use super::{Lifted, Lifter, too_few_operands};
use crate::diagnostics::Error;
use crate::diagnostics::limits::MAX_GROUP_WORDS;
use crate::ir::{Decoration, Decorations, Op};
use crate::spv::{MAX_INSTRUCTION_WORDS, RawInst};
use crate::util::{Buffer, Id};

#[derive(Clone, Copy)]
struct Annotation<'a> {
    op: Op,
    offset: u32,
    member: Option<u32>,
    kind: u32,
    params: &'a [u32],
    /// One more than the position of the previous annotation of the same id; zero for none.
    previous: u32,
}

pub(super) struct Annotations<'a> {
    all: Buffer<Annotation<'a>>,
    from_groups: usize,
    /// Scratch space for the decorations of one id.
    decorations: Buffer<Decoration>,
    /// The kind of the latest [mark](Annotations::lone_mark), and the set that it has made.
    latest_mark: Option<(u32, Decorations)>,
}

impl<'a> Annotations<'a> {
    pub fn new(capacity: usize) -> Self {
        Self {
            all: Buffer::with_capacity(capacity),
            from_groups: 0,
            decorations: Buffer::with_capacity(16),
            latest_mark: None,
        }
    }

    fn at(&self, link: u32) -> Option<&Annotation<'a>> {
        self.all.get(link.checked_sub(1)? as usize)
    }

    /// The kind of an id's only decoration, if that has no parameters. Nearly all those in code are such, and the same.
    fn lone_mark(&self, latest: u32) -> Option<u32> {
        let only = self.at(latest)?;
        (only.previous == 0 && only.op == Op::Decorate && only.params.is_empty()).then_some(only.kind)
    }

    fn chain(&self, latest: u32) -> impl Iterator<Item = &Annotation<'a>> {
        std::iter::successors(self.at(latest), |annotation| self.at(annotation.previous))
    }
}

/// Whether a list says one thing twice of a whole id. One that is too long to search is taken to.
fn has_repeats(decorations: &[Decoration]) -> bool {
    const MAX_SEARCHED: usize = 16;
    let own = || decorations.iter().filter(|found| found.member.is_none());
    let is_repeated = |(index, one)| index >= MAX_SEARCHED || own().take(index).any(|earlier| earlier == one);
    decorations.len() > 1 && own().enumerate().any(is_repeated)
}

impl<'a> Lifter<'a> {
    #[inline(always)]
    pub(super) fn annotation(&mut self, raw: &RawInst<'a>) -> Lifted {
        let of_member = matches!(
            raw.op,
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT
        );
        let (target, member, kind, params) = match *raw.words {
            [target, member, kind, ref params @ ..] if of_member => (target, Some(member), kind, params),
            [target, kind, ref params @ ..] if !of_member => (target, None, kind, params),
            _ => return Err(too_few_operands(raw)),
        };
        self.push_annotation(
            target,
            Annotation {
                op: raw.op,
                offset: raw.offset as u32,
                member,
                kind,
                params,
                previous: 0,
            },
        )
    }

    /// Copies the decorations of a group to each target.
    pub(super) fn group_annotation(&mut self, raw: &RawInst<'a>) -> Lifted {
        let (&group, targets) = raw.words.split_first().ok_or_else(|| too_few_operands(raw))?;
        let (annotations, stride) = (
            Vec::from_iter(self.annotations_of(group).copied()),
            if raw.op == Op::GroupMemberDecorate { 2 } else { 1 },
        );
        // Each has to be a whole decoration, with room for a member.
        let is_shareable = |annotation: &Annotation| {
            annotation.member.is_none() && annotation.params.len() + 4 <= MAX_INSTRUCTION_WORDS
        };
        if targets.len() % stride != 0 || !annotations.iter().all(is_shareable) {
            return Err(raw.invalid("it needs a decoration group, and whole targets"));
        }
        let words: usize = annotations.iter().map(|annotation| 1 + annotation.params.len()).sum();
        self.annotations.from_groups += words * (targets.len() / stride).max(1);
        if self.annotations.from_groups > MAX_GROUP_WORDS {
            return Err(Error::Limit {
                what: "the size in words of decorations from groups",
                limit: MAX_GROUP_WORDS,
            }
            .into());
        }
        for target in targets.chunks(stride) {
            for &decoration in &annotations {
                let member = target.get(1).copied();
                let op = match (decoration.op, member) {
                    (Op::Decorate, Some(_)) => Op::MemberDecorate,
                    (Op::DecorateString, Some(_)) => Op::MemberDecorateString,
                    (Op::DecorateId, Some(_)) => Op::MemberDecorateIdEXT,
                    (op, _) => op,
                };
                self.push_annotation(
                    target[0],
                    Annotation {
                        op,
                        member,
                        ..decoration
                    },
                )?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn push_annotation(&mut self, target: u32, annotation: Annotation<'a>) -> Lifted {
        let raw = RawInst::at(annotation.op, annotation.offset as usize);
        let previous = self.ids.annotate(&raw, target, self.annotations.all.len() as u32 + 1)?;
        self.annotations.all.push(Annotation { previous, ..annotation });
        Ok(())
    }

    /// The annotations of an id, the latest first.
    fn annotations_of(&self, id: u32) -> impl Iterator<Item = &Annotation<'a>> {
        self.annotations.chain(self.ids.annotations(id))
    }

    #[inline(never)]
    pub(super) fn decorations_of(&mut self, target: Op, id: u32) -> Lifted<Decorations> {
        let latest = self.ids.annotations(id);
        match (self.annotations.lone_mark(latest), self.annotations.latest_mark) {
            (Some(kind), Some((known, set))) if kind == known => Ok(set),
            (Some(kind), _) => {
                let set = self.intern_annotations(target, latest)?;
                self.annotations.latest_mark = Some((kind, set));
                Ok(set)
            }
            (None, _) => self.intern_annotations(target, latest),
        }
    }

    #[inline(never)]
    fn intern_annotations(&mut self, target: Op, mut link: u32) -> Lifted<Decorations> {
        let mut decorations = std::mem::take(&mut self.annotations.decorations);
        while let Some(&annotation) = self.annotations.at(link) {
            link = annotation.previous;
            let params = match *annotation.params {
                [] => SmallVec::new(),
                [only] => SmallVec::from_buf_and_len([only, 0], 1),
                ref params => SmallVec::from_slice(params),
            };
            let decoration = decorations.push_mut(Decoration {
                op: annotation.op,
                member: annotation.member,
                kind: annotation.kind,
                params,
            });
            if decoration.takes_ids() {
                self.look_up_ids(
                    &RawInst::at(annotation.op, annotation.offset as usize),
                    target,
                    decoration,
                )?;
            }
        }
        decorations.reverse();
        // Groups may repeat a decoration, which is invalid once they are spelled out. DXC repeats `RelaxedPrecision`.
        if self.annotations.from_groups > 0 || has_repeats(&decorations) {
            decorations.sort_by(|a, b| (a.member, a.kind, &a.params).cmp(&(b.member, b.kind, &b.params)));
            decorations.dedup();
        }
        let set = self.module.take_decorations(&mut decorations);
        self.annotations.decorations = decorations;
        Ok(set)
    }

    /// Turns the parameters of a decoration from ids into values.
    #[cold]
    fn look_up_ids(&mut self, raw: &RawInst, target: Op, decoration: &mut Decoration) -> Lifted {
        // Passes read the parameters of the core decorations as numbers.
        if decoration.kind < spirv::Decoration::AlignmentId as u32 && !decoration.is(spirv::Decoration::UniformId) {
            return Err(raw.invalid("its decoration takes no ids"));
        }
        for param in &mut decoration.params {
            let value = self.declaration_named(raw, *param)?;
            // Types and constants are written after the ids in their decorations, so those must make no cycle.
            if !target.is_variable() && (self.module.op(value).is_variable() || self.module.op(value) == Op::Pending) {
                return Err(raw.invalid("it needs a constant that is declared before its target"));
            }
            *param = value.index() as u32;
        }
        Ok(())
    }
}
