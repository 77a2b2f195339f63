//! Lays out the varyings from the options alone, so that two stages that are rewritten apart still match.
//!
//! With V views, Location `l` moves to `l + (V - 1) * (the number of per-view Locations below l)`.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;
use spirv::{Decoration, StorageClass};

use super::stages::Stages;
use super::{Cause, MultiviewObstacle, Refusable, ViewMask};
use crate::analysis::interface::{Field, Qualifiers};
use crate::ir::{self, Module, Traits, Value};
use crate::passes::remarks::describe_varying;
use crate::passes::remarks::{Remarks, quoted_name};

/// Far above any device's Locations, and low enough that moving one cannot overflow.
const LOCATION_LIMIT: u32 = 1 << 16;

struct Change {
    /// Its first Location, before the change.
    first: u32,
    is_per_view: bool,
    /// The block type, if its members have Locations of their own.
    located_block: Option<Value>,
}

pub(super) struct Relocation {
    views: ViewMask,
    /// The per-view Locations, in order.
    listed: Vec<u32>,
    /// The varyings that move or become arrays.
    changes: BTreeMap<Value, Change>,
    /// The array that has taken the place of each per-view varying.
    arrays: BTreeMap<Value, Value>,
}

impl Relocation {
    pub fn plan(module: &Module, stages: &Stages, views: ViewMask, listed: &[u32]) -> Refusable<Self> {
        let mut layout = Self {
            views,
            listed: listed.to_vec(),
            changes: BTreeMap::new(),
            arrays: BTreeMap::new(),
        };
        layout.listed.sort_unstable();
        layout.listed.dedup();
        match layout.listed.last() {
            None => return Ok(layout),
            Some(&last) if last < LOCATION_LIMIT => {}
            Some(last) => {
                return Err(MultiviewObstacle::new(
                    Cause::Options,
                    format!("no device has Location {last}"),
                ));
            }
        }
        let mut fixed = Vec::new();
        for entry in &module.preamble.entry_points {
            for &variable in &entry.interface {
                let class = module.storage_class(variable);
                if class == stages.varying_class(entry) {
                    layout
                        .changes
                        .extend(layout.change(module, variable)?.map(|change| (variable, change)));
                } else if matches!(class, Some(StorageClass::Input | StorageClass::Output)) {
                    fixed.push(variable);
                }
            }
        }
        let blocks: FxHashSet<Value> = layout
            .changes
            .values()
            .filter_map(|change| change.located_block)
            .collect();
        let is_shared = |variable: &Value| {
            let block = module.block_of(*variable);
            layout.changes.contains_key(variable) || block.is_some_and(|block| blocks.contains(&block))
        };
        match fixed.into_iter().find(is_shared) {
            Some(variable) => Err(refusal(
                module,
                variable,
                "shares its Locations with a varying that has to move",
            )),
            None => Ok(layout),
        }
    }

    fn change(&self, module: &Module, variable: Value) -> Refusable<Option<Change>> {
        let unknown = || refusal(module, variable, "has Locations that cannot be counted");
        let mut field = Field::of(module, variable).ok_or_else(unknown)?;
        if (module.traits(variable) | module.traits_inside(field.ty)).contains(Traits::BUILT_IN) {
            return Ok(None);
        }
        let is_per_vertex = field.qualifiers.contains(Qualifiers::PER_VERTEX);
        if is_per_vertex {
            field = field.of_one_vertex(module);
        }
        let located_block = field.located_block(module);
        let spans = self.spans(module, field).ok_or_else(unknown)?;
        let listed: usize = spans
            .iter()
            .map(|span| self.listed_below(span.end) - self.listed_below(span.start))
            .sum();
        let first = spans.first().map_or(0, |span| span.start);
        if listed == 0 {
            let moves = spans.iter().any(|span| self.moved(span.start) != span.start);
            return Ok(moves.then_some(Change {
                first,
                is_per_view: false,
                located_block,
            }));
        }
        let mut locations = spans.iter().flat_map(Range::clone);
        if let Some(missing) = locations.find(|location| self.listed.binary_search(location).is_err()) {
            return Err(refusal(
                module,
                variable,
                &format!("has only some Locations listed as per-view: not {missing}"),
            ));
        }
        let is_packed = spans.windows(2).all(|pair| pair[0].end == pair[1].start);
        let block = module.declaration(module.strip_arrays(field.ty));
        let has_components = module
            .decorations(block)
            .iter()
            .any(|found| found.is(Decoration::Component));
        if is_per_vertex || !is_packed || has_components {
            return Err(refusal(
                module,
                variable,
                "has a layout that an array of views cannot have",
            ));
        }
        Ok(Some(Change {
            first,
            is_per_view: true,
            located_block,
        }))
    }

    /// The Locations of a varying, or of each of its members.
    fn spans(&self, module: &Module, field: Field) -> Option<Vec<Range<u32>>> {
        let spans = match (field.spans(module), field.location) {
            (Some(spans), _) => spans,
            // Past the last listed Location, a length that can be specialized does not matter.
            (None, Some(first)) if field.located_block(module).is_none() && self.listed.last() < Some(&first) => {
                std::iter::once(first..first.checked_add(1)?).collect()
            }
            (None, _) => return None,
        };
        spans.iter().all(|span| span.end <= LOCATION_LIMIT).then_some(spans)
    }

    fn listed_below(&self, location: u32) -> usize {
        self.listed.partition_point(|&listed| listed < location)
    }

    fn moved(&self, location: u32) -> u32 {
        location.saturating_add((self.views.count() - 1) * self.listed_below(location) as u32)
    }

    pub fn is_per_view(&self, variable: Value) -> bool {
        self.changes.get(&variable).is_some_and(|change| change.is_per_view)
    }

    /// The array that stands for a per-view varying, once the layout has been applied.
    pub fn array_of(&self, variable: Value) -> Option<Value> {
        self.arrays.get(&variable).copied()
    }

    /// Moves the varyings, and puts arrays in the interfaces in place of the per-view ones.
    pub fn apply(&mut self, module: &mut Module, remarks: &mut Remarks) {
        let mut edited_blocks = FxHashSet::default();
        for (&variable, change) in &self.changes {
            let (from, to, count) = (change.first, self.moved(change.first), self.views.count());
            let class = module.storage_class(variable).expect("a variable is a pointer");
            remarks.applied(module, variable, || {
                let name = quoted_name(module, variable, "variable");
                if change.is_per_view {
                    format!("the {class:?} {name} becomes an array of {count} views at Location {to}")
                } else {
                    format!("the {class:?} {name} moves from Location {from} to {to}")
                }
            });
            if let Some(block) = change.located_block.filter(|&block| edited_blocks.insert(block)) {
                // The members of an array of blocks may not have Locations.
                self.relocate(module, block, !change.is_per_view);
            }
            if !change.is_per_view {
                self.relocate(module, variable, true);
                continue;
            }
            let element = module.pointee(variable).expect("a varying with a layout is typed");
            let ty = module.array_type(element, count);
            let array = module.variable(class, ty, None);
            module[array].decorations = module[variable].decorations;
            module.edit_decorations(array, |list| {
                list.retain(|found| !found.is(Decoration::Location));
                list.push(ir::Decoration::new(Decoration::Location, &[to]));
            });
            module.copy_name(variable, array);
            self.arrays.insert(variable, array);
        }
        module.substitute_roots(|variable| self.array_of(variable));
    }

    /// Moves the Locations on a value and its members, or else drops them.
    fn relocate(&self, module: &mut Module, target: Value, keep: bool) {
        module.edit_decorations(target, |list| {
            list.retain(|found| keep || !found.is(Decoration::Location));
            let locations = list.iter_mut().filter(|found| found.is(Decoration::Location));
            for location in locations.flat_map(|found| &mut found.params) {
                *location = self.moved(*location);
            }
        });
    }
}

fn refusal(module: &Module, variable: Value, what: &str) -> MultiviewObstacle {
    MultiviewObstacle::new(
        Cause::Interface,
        format!("{} {what}", describe_varying(module, variable)),
    )
}
