//! Gives one side of a boundary the variables of a packing, and says what has changed.

use rustc_hash::FxHashSet;
use spirv::{Capability, Decoration, StorageClass};

use super::names::{describe, label};
use super::packing::{PackedVector, Packing};
use super::pins::Pin;
use super::rewrite::{Holder, Home, Rewrite};
use super::survey::SideSurvey;
use super::{Boundary, PipelineStage};
use crate::analysis::interface::{Interface, IoSlot, Qualifiers};
use crate::ir::{self, Module, Op, Shape, Type, Value};
use crate::passes::remarks::describe_varying;
use crate::passes::{Progress, Unit};
use crate::spv::encode_text;

/// The longest name, in bytes, that is made up for a new variable.
const MAX_NAME: usize = 256;

/// The changes to the variables of one entry point.
struct Relayout<'a> {
    interface: &'a Interface,
    class: StorageClass,
    rewrite: Rewrite<'a>,
    dropped: FxHashSet<Value>,
    added: Vec<Value>,
}

impl Boundary {
    /// Says whether the writer's code has changed.
    pub fn pack_outputs(&self, unit: &mut Unit, packing: &Packing, survey: &SideSurvey) -> Progress {
        let module = &mut unit.module;
        let mut relayout = Relayout::new(&self.outputs, StorageClass::Output);
        let placed = packing.vectors.iter().map(|vector| (vector, vector.outputs.clone()));
        relayout.place_all(module, &packing.kept[0], placed.collect());
        // What the stage reads back and nothing else needs is its own affair.
        for (output, channel) in self.outputs.channels.iter().enumerate() {
            if survey.usage.is_read[output] && !packing.is_live[output] && packing.kept[0][channel.varying].is_none() {
                let variable = module.variable(StorageClass::Private, channel.ty, None);
                if module.preamble.is_at_least(4) {
                    module.preamble.entry_points[self.writer.entry].interface.push(variable);
                }
                relayout.rewrite.move_channel(
                    output,
                    Home::Lane(
                        Holder {
                            variable,
                            path: Default::default(),
                        },
                        None,
                    ),
                );
            }
        }
        relayout.finish(module, self.writer, survey)
    }

    /// Says whether the reader's code has changed.
    pub fn pack_inputs(&self, unit: &mut Unit, packing: &Packing, survey: &SideSurvey) -> Progress {
        let mut relayout = Relayout::new(&self.inputs, StorageClass::Input);
        let inputs = |vector: &PackedVector| {
            vector
                .outputs
                .iter()
                .filter_map(|&output| self.input_of(output))
                .collect()
        };
        let placed = packing
            .vectors
            .iter()
            .filter(|vector| vector.class.is_input)
            .map(|vector| (vector, inputs(vector)));
        relayout.place_all(&mut unit.module, &packing.kept[1], placed.collect());
        relayout.finish(&mut unit.module, self.reader, survey)
    }

    /// Counts what a packing does, and makes remarks in the writer's unit. A repeated one has no new obstacles.
    pub fn explain_packing(&mut self, unit: &mut Unit, packing: &Packing, is_repeated: bool) {
        let (module, outputs, reader) = (&unit.module, &self.outputs, self.reader.name);
        for (position, varying) in outputs.varyings.iter().enumerate() {
            let whole = || describe_varying(module, varying.variable);
            if let Some(pin) = packing.kept[0][position] {
                if !is_repeated {
                    self.statistics.pinned += varying.channels.len();
                    // The cause may be on the other side.
                    let inputs = self.inputs.varyings.iter().zip(&packing.kept[1]);
                    let partners = inputs.filter(|(input, _)| input.locations & varying.locations != 0);
                    let mut causes = [pin].into_iter().chain(partners.filter_map(|(_, pin)| *pin));
                    let cause = causes.find(|&cause| cause != Pin::Neighbour).unwrap_or(pin);
                    unit.remarks.missed(module, varying.variable, || {
                        format!("{} stays as it is: {}", whole(), cause.reason())
                    });
                }
                continue;
            }
            let dead: Vec<usize> = varying
                .channels
                .clone()
                .filter(|&output| !packing.is_live[output])
                .collect();
            if packing.is_change && (!dead.is_empty() || !varying.is_sized) {
                self.statistics.removed += dead.len();
                unit.remarks.applied(module, varying.variable, || {
                    let name = if dead.len() == varying.channels.len() {
                        whole()
                    } else {
                        describe(module, outputs, &dead)
                    };
                    format!("removed {name}, which the {reader} stage does not need")
                });
            }
        }
        for vector in packing.vectors.iter().filter(|_| packing.is_change) {
            let mut component = 0;
            for of_varying in vector
                .outputs
                .chunk_by(|&a, &b| outputs.channels[a].varying == outputs.channels[b].varying)
            {
                let first = &outputs.channels[of_varying[0]];
                let slot = IoSlot {
                    location: vector.location,
                    component,
                };
                let is_wide = module.numeric(first.ty).is_some_and(|format| format.scalar.width == 64);
                component += (of_varying.len() as u32) << u32::from(is_wide);
                if slot != first.slot {
                    self.statistics.moved += if is_repeated { 0 } else { of_varying.len() };
                    let message = || format!("moved {} to {slot}", describe(module, outputs, of_varying));
                    unit.remarks
                        .applied(module, outputs.varyings[first.varying].variable, message);
                }
            }
        }
    }
}

impl<'a> Relayout<'a> {
    fn new(interface: &'a Interface, class: StorageClass) -> Self {
        Self {
            interface,
            class,
            rewrite: Rewrite::unchanged(interface),
            dropped: FxHashSet::default(),
            added: Vec::new(),
        }
    }

    /// Each vector comes with this side's channels in it.
    fn place_all(&mut self, module: &mut Module, kept: &[Option<Pin>], vectors: Vec<(&PackedVector, Vec<usize>)>) {
        let mut stays: Vec<bool> = kept.iter().map(Option::is_some).collect();
        let mut moves = Vec::new();
        for (vector, channels) in vectors {
            let (side, varying) = (
                usize::from(self.class == StorageClass::Input),
                self.interface.channels[channels[0]].varying,
            );
            let (old, ty) = (&self.interface.varyings[varying], vector_type(module, vector));
            // One that only gets another Location keeps its code, its name and its debug information.
            let variable = if old.field.ty == ty && old.channels.clone().eq(channels.iter().copied()) {
                stays[varying] = true;
                old.variable
            } else {
                let variable = self.declare(module, ty, vector.class.lengths[side], &channels);
                moves.push((variable, channels));
                variable
            };
            decorate(module, variable, vector.location, vector.class.qualifiers[side]);
        }
        for (position, varying) in self
            .interface
            .varyings
            .iter()
            .enumerate()
            .filter(|&(position, _)| !stays[position])
        {
            self.rewrite.vacate(position);
            self.dropped.insert(varying.variable);
        }
        for (variable, channels) in moves {
            for (lane, &channel) in (0..).zip(&channels) {
                let holder = Holder {
                    variable,
                    path: Default::default(),
                };
                self.rewrite
                    .move_channel(channel, Home::Lane(holder, (channels.len() > 1).then_some(lane)));
            }
        }
    }

    /// Makes a variable that is named after all that it holds.
    fn declare(&mut self, module: &mut Module, mut ty: Type, length: Option<Value>, channels: &[usize]) -> Value {
        if let Some(length) = length {
            ty = module.intern_type(Op::TypeArray, &[module.declaration(ty), length]);
        }
        let variable = module.variable(self.class, ty, None);
        let all = &self.interface.channels;
        let vectors = channels.chunk_by(|&a, &b| (all[a].varying, &all[a].path) == (all[b].varying, &all[b].path));
        let labels = vectors.filter_map(|vector| label(module, self.interface, &all[vector[0]]));
        let mut labels: Vec<String> = labels.collect();
        labels.dedup();
        let name = labels.join("+");
        if (1..=MAX_NAME).contains(&name.len()) {
            module.add_name(variable, None, &encode_text(&name));
        }
        self.added.push(variable);
        variable
    }

    fn finish(self, module: &mut Module, stage: PipelineStage, survey: &SideSurvey) -> Progress {
        let progress = self.rewrite.run(module, &survey.usage);
        module.retain_roots(|_, root| !self.dropped.contains(&root));
        let listed = &mut module.preamble.entry_points[stage.entry].interface;
        listed.retain(|variable| !self.dropped.contains(variable));
        listed.extend(&self.added);
        for variable in self.added {
            module.add_root(variable);
        }
        progress
    }
}

fn vector_type(module: &mut Module, vector: &PackedVector) -> Type {
    let scalar = match vector.shape {
        Shape::Int { width, signed } => module.int_type(width, signed),
        Shape::Float { width } => {
            let width = module.literal(width);
            module.intern_type(Op::TypeFloat, &[width])
        }
        _ => module.bool_type(),
    };
    module.vector_type(scalar, vector.outputs.len() as u32)
}

fn decorate(module: &mut Module, variable: Value, location: u32, mut qualifiers: Qualifiers) {
    // A writer need not repeat this one, and may not have the capability to.
    if !module.preamble.has_capability(Capability::SampleRateShading) {
        qualifiers -= Qualifiers::SAMPLE;
    }
    module.edit_decorations(variable, |list| {
        list.retain(|found| found.is(Decoration::UserSemantic));
        list.push(ir::Decoration::new(Decoration::Location, &[location]));
        list.extend(qualifiers.decorations().map(|kind| ir::Decoration::new(kind, &[])));
    });
}
