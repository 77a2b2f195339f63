//! Works out which parts of each variable are used, and how, and so where to split it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::analysis::accesses::{TrackedPointers, Use, UseKind};
use crate::ir::{Block, Decorations, Func, Module, Op, Shape, Traits, Type, Value};
use crate::util::{IdMap, IdSet, id_type};

/// A whole load or store of a split place becomes one for each scalar and vector in it. This many are always
/// acceptable for each such access, and `LEAVES_PER_MEMBER_ACCESS` more in all for each access to a member. Together
/// they keep the growth linear.
const FREE_LEAVES_PER_COPY: usize = 64;
const LEAVES_PER_MEMBER_ACCESS: usize = 16;
/// The most members that one `OpCompositeConstruct` is made to take.
const MAX_COPIED_MEMBERS: u32 = 60_000;
/// How deeply a variable that is split may nest, so that walking it fits a small stack even in a debug build.
const MAX_DEPTH: usize = 64;

id_type! {
    /// A local variable, or a part of one that constant indices lead to.
    Place
}

struct Node {
    ty: Type,
    /// In order of index, once the plan is made.
    members: SmallVec<[(u32, Place); 4]>,
    /// Loads and stores of exactly this place.
    copies: usize,
    /// Access chains that lead through it to a member.
    member_accesses: usize,
    is_pinned: bool,
    is_split: bool,
    /// The variable for a place that is kept in one piece.
    variable: Option<Value>,
}

pub(super) struct Places {
    nodes: IdMap<Place, Node>,
    members: FxHashMap<(Place, u32), Place>,
    of_pointer: TrackedPointers<Place>,
    /// The blocks in which a candidate is used.
    using_blocks: IdSet<Block>,
}

impl Places {
    /// Decides what to split and makes the new variables; `None` if there is nothing to split.
    pub fn plan(module: &mut Module, cfg: &Cfg) -> Option<Self> {
        let variables = cfg
            .functions()
            .flat_map(|(func, _)| module[func].variables.iter().map(move |&v| (func, v)));
        let candidates: Vec<(Func, Value)> = variables
            .filter(|&(_, variable)| is_candidate(module, variable))
            .collect();
        if candidates.is_empty() {
            return None;
        }
        let mut places = Self {
            nodes: IdMap::default(),
            members: FxHashMap::default(),
            of_pointer: TrackedPointers::default(),
            using_blocks: IdSet::new(module.block_count()),
        };
        let mut of_pointer = TrackedPointers::new(module);
        for &(_, variable) in &candidates {
            of_pointer.track(module, variable, places.add(module.pointee(variable)?));
        }
        of_pointer.walk(module, cfg, cfg.blocks(), |found, place| {
            places.note_use(module, found, place)
        });
        places.of_pointer = of_pointer;

        let mut is_any_split = false;
        for (func, variable) in candidates {
            let root = places.of_pointer.get(variable)?;
            if places.should_split(module, root, 0, module.initializer(variable)) {
                places.split(module, (func, variable), root, 0, module.initializer(variable));
                is_any_split = true;
            }
        }
        is_any_split.then_some(places)
    }

    /// The place that a pointer leads to, if that is being split.
    #[inline]
    pub fn split_place(&self, pointer: Value) -> Option<Place> {
        self.of_pointer.get(pointer).filter(|&place| self.nodes[place].is_split)
    }

    /// Whether a block may use a place that is being split.
    pub fn is_used_in(&self, block: Block) -> bool {
        self.using_blocks.contains(block)
    }

    pub fn variable(&self, place: Place) -> Option<Value> {
        self.nodes[place].variable
    }

    pub fn ty(&self, place: Place) -> Type {
        self.nodes[place].ty
    }

    pub fn member(&self, place: Place, index: u32) -> Place {
        self.members[&(place, index)]
    }

    /// The members that are used, which is all of them if the place is ever copied whole.
    pub fn members(&self, place: Place) -> impl Iterator<Item = (u32, Place)> {
        self.nodes[place].members.iter().copied()
    }

    fn add(&mut self, ty: Type) -> Place {
        self.nodes.push(Node {
            ty,
            members: SmallVec::new(),
            copies: 0,
            member_accesses: 0,
            is_pinned: false,
            is_split: false,
            variable: None,
        })
    }

    fn add_member(&mut self, module: &Module, place: Place, index: u32) -> Place {
        if let Some(&member) = self.members.get(&(place, index)) {
            return member;
        }
        let member = self.add(
            module
                .member_type(self.ty(place), index)
                .expect("the index is in range"),
        );
        self.members.insert((place, index), member);
        self.nodes[place].members.push((index, member));
        member
    }

    /// Gives the place that the result leads to, for an access chain.
    #[inline]
    fn note_use(&mut self, module: &Module, found: Use, place: Place) -> Option<Place> {
        self.using_blocks.insert(found.block);
        match found.kind {
            UseKind::Chain => return self.follow(module, place, found.inst),
            UseKind::Load | UseKind::Store => self.nodes[place].copies += 1,
            UseKind::Declare => {}
            _ => self.nodes[place].is_pinned = true,
        }
        None
    }

    /// The place that an access chain leads to, unless it goes inside one that cannot be split.
    fn follow(&mut self, module: &Module, mut place: Place, chain: Value) -> Option<Place> {
        for index in module.as_chain(chain)?.indices() {
            let count = splittable_members(module, self.ty(place));
            let Some(index) = module.constant_int(index).filter(|&index| index < count.into()) else {
                self.nodes[place].is_pinned = true;
                return None;
            };
            self.nodes[place].member_accesses += 1;
            place = self.add_member(module, place, index as u32);
        }
        Some(place)
    }

    /// `outer_copies` counts the loads and stores of the places around this one.
    fn should_split(&self, module: &Module, place: Place, outer_copies: usize, initializer: Option<Value>) -> bool {
        let node = &self.nodes[place];
        let copies = node.copies + outer_copies;
        let allowance = copies * FREE_LEAVES_PER_COPY + node.member_accesses * LEAVES_PER_MEMBER_ACCESS;
        let can_copy = || {
            let members = splittable_members(module, node.ty);
            // A struct costs only its members: any large one among them is judged by itself.
            let pieces = if module.shape(node.ty) == Shape::Struct {
                members as usize
            } else {
                module.leaf_count(node.ty)
            };
            members <= MAX_COPIED_MEMBERS
                && copies.saturating_mul(pieces) <= allowance
                && !module.is_storage_only(node.ty)
        };
        let has_members = |first| {
            matches!(
                module.op(first),
                Op::ConstantComposite | Op::SpecConstantComposite | Op::ConstantNull | Op::Undef
            )
        };
        !node.is_pinned
            && node.member_accesses > 0
            && (copies == 0 || can_copy())
            && initializer.is_none_or(has_members)
    }

    fn split(
        &mut self,
        module: &mut Module,
        origin: (Func, Value),
        place: Place,
        outer_copies: usize,
        initializer: Option<Value>,
    ) {
        let copies = self.nodes[place].copies + outer_copies;
        self.nodes[place].is_split = true;
        for index in 0..if copies > 0 {
            splittable_members(module, self.ty(place))
        } else {
            0
        } {
            self.add_member(module, place, index);
        }
        self.nodes[place].members.sort_unstable();
        for position in 0..self.nodes[place].members.len() {
            let (index, member) = self.nodes[place].members[position];
            let first = initializer.and_then(|whole| match module.op(whole) {
                Op::Undef => None,
                Op::ConstantNull => Some(module.null(self.ty(member))),
                _ => Some(module.operand(whole, index as usize)),
            });
            if self.should_split(module, member, copies, first) {
                self.split(module, origin, member, copies, first);
            } else {
                let (func, whole) = origin;
                let variable = module.local_variable(func, self.ty(member), first);
                if module[variable].decorations == Decorations::NONE {
                    module[variable].decorations = module.decorations_only(whole, spirv::Decoration::RelaxedPrecision);
                }
                module.copy_name(whole, variable);
                self.nodes[member].variable = Some(variable);
            }
        }
    }
}

fn is_candidate(module: &Module, variable: Value) -> bool {
    module
        .pointee(variable)
        .is_some_and(|ty| splittable_members(module, ty) > 0 && module.type_depth(ty) <= MAX_DEPTH)
        && !module.traits(variable).contains(Traits::UNSTABLE)
}

/// The number of members of a struct, matrix or array of known length; otherwise zero.
fn splittable_members(module: &Module, ty: Type) -> u32 {
    if matches!(module.shape(ty), Shape::Vector { .. }) {
        0
    } else {
        module.member_count(ty).unwrap_or(0)
    }
}
