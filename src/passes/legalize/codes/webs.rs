//! Groups the places that references are copied between, by unification as in Steensgaard's points-to analysis.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::super::contents::TypeContents;
use super::super::refusal::refuse;
use super::super::rules::Violation;
use super::sources::ResourceOrigin;
use crate::analysis::Cfg;
use crate::diagnostics::Error;
use crate::ir::{Module, Op, Shape, Type, Value};
use crate::util::{Id, IdMap, id_type};

id_type! {
    /// What a value or a variable holds, or a member of that. All the elements of an array are one node.
    Node
}

#[derive(Default)]
struct NodeData {
    joined_to: Option<Node>,
    /// The indices at which it has members.
    indices: SmallVec<[u32; 4]>,
}

#[derive(Default)]
pub(super) struct ReferenceWebs {
    nodes: IdMap<Node, NodeData>,
    members: FxHashMap<(Node, u32), Node>,
    /// The node of each value that is to be encoded, and of each pointer to what is.
    of_value: FxHashMap<Value, Node>,
    /// The resources that enter each node.
    origins: Vec<(Node, ResourceOrigin)>,
    pub contents: TypeContents,
}

impl ReferenceWebs {
    pub fn find(module: &Module, cfg: &Cfg) -> Result<Self, Error> {
        let mut webs = Self::default();
        let insts = || cfg.blocks().iter().flat_map(|&block| module[block].insts());
        for inst in insts().filter(|&inst| !module.op(inst).is_marker()) {
            webs.define(module, inst);
        }
        for inst in insts() {
            webs.connect(module, inst)
                .ok_or_else(|| refuse(module, inst, Violation::Reference.into()))?;
        }
        Ok(webs)
    }

    /// Gives a node to a value that is to be encoded, or to a pointer to such.
    fn define(&mut self, module: &Module, inst: Value) {
        for operand in module.operands(inst) {
            let is_start = match module.op(operand) {
                Op::Variable => self.contents.is_slot(module, operand),
                Op::ConstantNull | Op::Undef => self.contents.has_references(module, module.ty(operand)),
                _ => false,
            };
            if is_start && !self.of_value.contains_key(&operand) {
                let node = self.nodes.push(NodeData::default());
                self.of_value.insert(operand, node);
            }
        }
        if !self.contents.has_references(module, module.ty(inst)) {
            return;
        }
        let first = module.optional_operand(inst, 0);
        let from = first.and_then(|first| Some((first, *self.of_value.get(&first)?)));
        let node = match (module.op(inst), from) {
            (Op::Phi | Op::Select | Op::CompositeConstruct | Op::CompositeInsert, _) => {
                self.nodes.push(NodeData::default())
            }
            (Op::CopyObject | Op::CopyLogical | Op::Bitcast, Some((_, node))) => node,
            (Op::Load, Some((pointer, node))) if self.contents.is_slot(module, pointer) => node,
            (Op::CompositeExtract, Some((whole, node))) => {
                self.descend(module, node, module.ty(whole), &module.literal_operands(inst, 1))
            }
            (Op::AccessChain | Op::InBoundsAccessChain, Some((base, node))) if self.contents.is_slot(module, inst) => {
                let indices = module.operands_from(inst, 1);
                let path: Vec<u32> = indices
                    .map(|index| module.constant_int(index).unwrap_or(0) as u32)
                    .collect();
                self.descend(module, node, module.pointee(base).unwrap_or(Type::VOID), &path)
            }
            _ => return,
        };
        self.of_value.insert(inst, node);
    }

    /// Notes what an instruction copies; `None` if that cannot be encoded.
    fn connect(&mut self, module: &Module, inst: Value) -> Option<()> {
        for position in 0..module.operand_count(inst) {
            let operand = module.operand(inst, position);
            if let Some(target) = self.target(module, inst, position) {
                self.flow(module, operand, target)?;
            } else if self.of_value.contains_key(&operand) && !self.can_use(module, inst, position) {
                return None;
            }
        }
        Some(())
    }

    /// Where an instruction copies an operand to, if that holds references.
    pub fn target(&mut self, module: &Module, inst: Value, position: usize) -> Option<Node> {
        let operand = module.operand(inst, position);
        if !self.contents.has_references(module, module.ty(operand)) {
            return None;
        }
        let holder = module.as_store(inst).map_or(inst, |store| store.pointer());
        let node = *self.of_value.get(&holder)?;
        let ty = module.ty(inst);
        match (module.op(inst), position) {
            (Op::Store | Op::CompositeInsert, 1) | (Op::Phi | Op::Select, _) => Some(node),
            (Op::CompositeConstruct, _) => Some(self.descend(module, node, ty, &[position as u32])),
            (Op::CompositeInsert, 0) => Some(self.descend(module, node, ty, &module.literal_operands(inst, 2))),
            _ => None,
        }
    }

    /// Whether an instruction can do with an encoded operand that it does not copy.
    fn can_use(&mut self, module: &Module, inst: Value, position: usize) -> bool {
        let (op, operand) = (module.op(inst), module.operand(inst, position));
        if self.contents.is_slot(module, operand) {
            return op.is_marker() || (position == 0 && module.subject_pointer(inst).is_some());
        }
        let passes_on = matches!(
            op,
            Op::CompositeExtract | Op::CopyObject | Op::CopyLogical | Op::Bitcast
        );
        op.is_marker() || passes_on || (module.member_count(module.ty(operand)).is_none() && op != Op::Store)
    }

    fn flow(&mut self, module: &Module, value: Value, mut target: Node) -> Option<()> {
        if self.contents.is_slot(module, value) {
            return None;
        }
        if let Some(&node) = self.of_value.get(&value) {
            // An undefined value is shared by all that have its type, and connects nothing.
            if !matches!(module.op(value), Op::Undef | Op::ConstantNull) {
                self.unify(node, target);
            }
            return Some(());
        }
        let origin = ResourceOrigin::of(module, value)?;
        for _ in 0..origin.whole_levels {
            target = self.member(target, 0);
        }
        self.origins.push((target, origin));
        Some(())
    }

    fn descend(&mut self, module: &Module, mut node: Node, mut ty: Type, path: &[u32]) -> Node {
        for &index in path {
            node = self.member(node, if module.shape(ty) == Shape::Struct { index } else { 0 });
            ty = module.member_type(ty, index).unwrap_or(Type::VOID);
        }
        node
    }

    pub fn member(&mut self, node: Node, index: u32) -> Node {
        let node = self.web(node);
        *self.members.entry((node, index)).or_insert_with(|| {
            self.nodes[node].indices.push(index);
            self.nodes.push(NodeData::default())
        })
    }

    fn unify(&mut self, a: Node, b: Node) {
        let mut pending = vec![(a, b)];
        while let Some((a, b)) = pending.pop() {
            let (mut a, mut b) = (self.web(a), self.web(b));
            if a != b {
                if self.nodes[a].indices.len() < self.nodes[b].indices.len() {
                    (a, b) = (b, a);
                }
                self.nodes[b].joined_to = Some(a);
                for index in std::mem::take(&mut self.nodes[b].indices) {
                    pending.push((self.member(a, index), self.members[&(b, index)]));
                }
            }
        }
    }

    /// The node that stands for all those that have been unified with this one.
    pub fn web(&mut self, mut node: Node) -> Node {
        while let Some(next) = self.nodes[node].joined_to {
            self.nodes[node].joined_to = self.nodes[next].joined_to.or(Some(next));
            node = next;
        }
        node
    }

    pub fn node(&self, value: Value) -> Option<Node> {
        self.of_value.get(&value).copied()
    }

    /// The origins of each web, which is a position in the result.
    pub fn take_origins(&mut self) -> Vec<Vec<ResourceOrigin>> {
        let mut by_web = vec![Vec::new(); self.nodes.len()];
        for (node, origin) in std::mem::take(&mut self.origins) {
            by_web[self.web(node).index()].push(origin);
        }
        by_web
    }
}
