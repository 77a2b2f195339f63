//! Decorations, as interned sets that an instruction holds by handle.

use hashbrown::HashTable;

use smallvec::SmallVec;
use spirv::BuiltIn;

use super::{Module, Op, Value};
use crate::util::{Id, IdMap, ShortHash, id_type, mix};

id_type! {
    /// All the decorations on one id and its members.
    Decorations
}

impl Decorations {
    /// The empty set.
    pub const NONE: Self = Self::at(0);
}

/// One decoration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoration {
    /// `OpDecorate` or one of its variants, which says what the parameters are.
    pub op: Op,
    /// The member that it applies to, if it is not the whole id.
    pub member: Option<u32>,
    /// A `spirv::Decoration`, or a newer one.
    pub kind: u32,
    /// Literal words, or the indices of values if [`Self::ids`] says so.
    pub params: SmallVec<[u32; 2]>,
}

impl Decoration {
    /// A decoration of a whole id, with literal parameters.
    pub fn new(kind: spirv::Decoration, params: &[u32]) -> Self {
        Self {
            op: Op::Decorate,
            member: None,
            kind: kind as u32,
            params: params.into(),
        }
    }

    /// Whether it is of this kind.
    pub fn is(&self, kind: spirv::Decoration) -> bool {
        self.kind == kind as u32
    }

    /// Whether the parameters are values.
    pub fn takes_ids(&self) -> bool {
        matches!(self.op, Op::DecorateId | Op::MemberDecorateIdEXT)
    }

    /// The parameters that are values, still to be resolved.
    pub fn ids(&self) -> impl Iterator<Item = Value> + '_ {
        self.params
            .iter()
            .filter(|_| self.takes_ids())
            .map(|&index| Value::from_index(index as usize))
    }

    fn traits(&self) -> Traits {
        use spirv::Decoration as D;
        // These change as the shader runs, and modules before 1.6 do not always mark them volatile.
        let changing = [BuiltIn::HelperInvocation as u32, BuiltIn::RayTmaxKHR as u32];
        match D::from_u32(self.kind) {
            Some(D::RelaxedPrecision) => Traits::RELAXED,
            Some(D::NonUniform) => Traits::NON_UNIFORM,
            Some(D::NoContraction) => Traits::PRECISE,
            Some(D::Invariant) => Traits::INVARIANT,
            Some(D::Volatile | D::Coherent) => Traits::UNSTABLE,
            Some(D::BuiltIn) if self.params.iter().any(|p| changing.contains(p)) => Traits::BUILT_IN | Traits::UNSTABLE,
            Some(D::BuiltIn) => Traits::BUILT_IN,
            Some(D::NonWritable) => Traits::NON_WRITABLE,
            Some(D::Restrict) => Traits::RESTRICT,
            Some(D::Aliased) => Traits::ALIASED,
            Some(D::Block) => Traits::BLOCK,
            Some(D::BufferBlock) => Traits::BUFFER_BLOCK,
            Some(D::LinkageAttributes) => Traits::LINKED,
            Some(D::NoSignedWrap | D::NoUnsignedWrap) => Traits::NO_WRAP,
            _ => Traits::OTHER,
        }
    }
}

bitflags::bitflags! {
    /// A summary of a set of decorations, for the questions that passes ask all the time.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// `RelaxedPrecision`.
        const RELAXED = 1;
        /// `NonUniform`.
        const NON_UNIFORM = 1 << 1;
        /// `NoContraction`.
        const PRECISE = 1 << 2;
        /// `Invariant`.
        const INVARIANT = 1 << 3;
        /// Memory that can change with no store in sight: `Volatile`, `Coherent`, and some built-ins.
        const UNSTABLE = 1 << 4;
        /// `BuiltIn`.
        const BUILT_IN = 1 << 5;
        /// `NonWritable`.
        const NON_WRITABLE = 1 << 6;
        /// `Restrict`.
        const RESTRICT = 1 << 7;
        /// `Aliased`.
        const ALIASED = 1 << 8;
        /// `Block`.
        const BLOCK = 1 << 9;
        /// `BufferBlock`.
        const BUFFER_BLOCK = 1 << 10;
        /// `LinkageAttributes`.
        const LINKED = 1 << 11;
        /// `NoSignedWrap` or `NoUnsignedWrap`.
        const NO_WRAP = 1 << 12;
        /// Any other decoration.
        const OTHER = 1 << 13;
    }
}

/// What older front ends say of a whole block by saying it of each member.
const BLOCK_QUALIFIERS: [Traits; 2] = [Traits::NON_WRITABLE, Traits::RESTRICT];

#[derive(Clone, Copy, Default)]
struct SetInfo {
    start: u32,
    end: u32,
    own: Traits,
    of_members: Traits,
    /// How many members are `NonWritable`, and how many `Restrict`.
    qualified_members: [u32; 2],
}

#[derive(Clone, Default)]
pub(super) struct DecorationTable {
    sets: IdMap<Decorations, SetInfo>,
    pool: Vec<Decoration>,
    interned: HashTable<(ShortHash, Decorations)>,
}

impl DecorationTable {
    /// Makes room for a small shader, and adds the empty set.
    pub fn start(&mut self) {
        self.sets.reserve(32);
        self.pool.reserve(64);
        self.interned.reserve(28, |entry| entry.0.widen());
        self.sets.push(SetInfo::default());
    }

    pub fn clear(&mut self) {
        self.sets.clear();
        self.pool.clear();
        self.interned.clear();
    }

    fn list(&self, set: Decorations) -> &[Decoration] {
        &self.pool[self.sets[set].start as usize..self.sets[set].end as usize]
    }

    #[inline]
    fn find(&self, hash: ShortHash, list: &[Decoration]) -> Option<Decorations> {
        if list.is_empty() {
            return Some(Decorations::NONE);
        }
        let is_same = |&(other, set): &_| other == hash && self.list(set) == list;
        Some(self.interned.find(hash.widen(), is_same)?.1)
    }

    fn add(&mut self, hash: ShortHash, list: &mut Vec<Decoration>) -> Decorations {
        let start = self.pool.len() as u32;
        let mut info = SetInfo {
            start,
            end: start + list.len() as u32,
            ..SetInfo::default()
        };
        for decoration in &*list {
            match decoration.member {
                Some(_) => info.of_members |= decoration.traits(),
                None => info.own |= decoration.traits(),
            }
        }
        for (count, qualifier) in info.qualified_members.iter_mut().zip(BLOCK_QUALIFIERS) {
            if info.of_members.contains(qualifier) {
                let qualified = list.iter().filter(|found| found.traits() == qualifier);
                let mut members: SmallVec<[u32; 8]> = qualified.filter_map(|found| found.member).collect();
                // A front end may repeat a decoration.
                members.sort_unstable();
                members.dedup();
                *count = members.len() as u32;
            }
        }
        self.pool.append(list);
        let set = self.sets.push(info);
        self.interned
            .insert_unique(hash.widen(), (hash, set), |entry| entry.0.widen());
        set
    }
}

#[inline]
fn hash(list: &[Decoration]) -> ShortHash {
    let mut hash = 0;
    for decoration in list {
        hash = mix(
            hash,
            u64::from(decoration.kind) << 32 | u64::from(decoration.member.unwrap_or(0)),
        );
        for &word in &decoration.params {
            hash = mix(hash, word.into());
        }
    }
    ShortHash::new(hash)
}

impl Module {
    /// Finds or makes the set of these decorations.
    pub fn intern_decorations(&mut self, list: &[Decoration]) -> Decorations {
        let hash = hash(list);
        let table = &mut self.decorations;
        table
            .find(hash, list)
            .unwrap_or_else(|| table.add(hash, &mut list.to_vec()))
    }

    /// The same, but it empties the list, which spares it a copy.
    pub fn take_decorations(&mut self, list: &mut Vec<Decoration>) -> Decorations {
        let hash = hash(list);
        let table = &mut self.decorations;
        let set = table.find(hash, list).unwrap_or_else(|| table.add(hash, list));
        list.clear();
        set
    }

    /// The decorations on a value and its members.
    #[inline]
    pub fn decorations(&self, value: Value) -> &[Decoration] {
        self.decorations.list(self[value].decorations)
    }

    /// A summary of the decorations on a value, not counting its members.
    #[inline]
    pub fn traits(&self, value: Value) -> Traits {
        self.decorations.sets[self[value].decorations].own
    }

    pub(super) fn member_traits(&self, set: Decorations) -> Traits {
        self.decorations.sets[set].of_members
    }

    /// Which of `NonWritable` and `Restrict` every member of a struct has.
    pub fn traits_of_all_members(&self, declaration: Value) -> Traits {
        let counts = self.decorations.sets[self[declaration].decorations].qualified_members;
        let mut traits = Traits::empty();
        for (count, qualifier) in counts.into_iter().zip(BLOCK_QUALIFIERS) {
            traits.set(
                qualifier,
                count > 0 && count as usize == self.operand_count(declaration),
            );
        }
        traits
    }

    /// The parameters of a decoration on a value, or on one of its members.
    pub fn find_decoration(&self, value: Value, member: Option<u32>, kind: spirv::Decoration) -> Option<&[u32]> {
        let found = self
            .decorations(value)
            .iter()
            .find(|found| found.is(kind) && found.member == member)?;
        Some(&found.params)
    }

    /// The first parameter of a decoration on a whole value, such as its `Location`.
    pub fn decoration_number(&self, value: Value, kind: spirv::Decoration) -> Option<u32> {
        self.find_decoration(value, None, kind)?.first().copied()
    }

    /// The set of those decorations on a value that are of one kind.
    pub fn decorations_only(&mut self, value: Value, kind: spirv::Decoration) -> Decorations {
        if self[value].decorations == Decorations::NONE {
            return Decorations::NONE;
        }
        let kept: SmallVec<[Decoration; 1]> = self.decorations(value).iter().filter(|d| d.is(kind)).cloned().collect();
        self.intern_decorations(&kept)
    }

    /// Changes the parameter of a decoration that a variable has, such as its `Binding`.
    pub fn set_decoration_number(&mut self, variable: Value, kind: spirv::Decoration, number: u32) {
        self.edit_decorations(variable, |list| {
            for decoration in list.iter_mut().filter(|found| found.is(kind)) {
                decoration.params = [number][..].into();
            }
        });
    }

    /// Marks an instruction `NonUniform`, and says whether the mark is new.
    pub fn mark_non_uniform(&mut self, inst: Value) -> bool {
        if self.traits(inst).contains(Traits::NON_UNIFORM) {
            return false;
        }
        let mark = Decoration::new(spirv::Decoration::NonUniform, &[]);
        self.edit_decorations(inst, |list| list.push(mark));
        true
    }

    /// Changes the decorations of a value that is not interned.
    pub fn edit_decorations(&mut self, value: Value, edit: impl FnOnce(&mut Vec<Decoration>)) {
        let mut list = self.decorations(value).to_vec();
        edit(&mut list);
        self[value].decorations = self.take_decorations(&mut list);
    }
}
