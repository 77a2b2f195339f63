//! Checks that each input of a stage has an output of the stage before.
//!
//! They are matched component by component, as Vulkan's VUID-RuntimeSpirv-OpEntryPoint-08743 and 07754 do. So an output
//! may be a longer vector than its input, which needs `maintenance4` before linking and not after. An
//! input with no output is let pass if nothing needs it, since linking removes it.

use std::cell::LazyCell;

use spirv::StorageClass;

use super::names::{label, vector_type};
use super::usage::Usage;
use super::{Boundary, PipelineStage};
use crate::analysis::Cfg;
use crate::analysis::interface::{Channel, Interface, Qualifiers};
use crate::diagnostics::{Error, InterfaceStatistics, LinkError};
use crate::ir::Module;
use crate::passes::remarks::quoted_name;

impl Boundary {
    /// `modules` are those of the two stages, and may be the same.
    pub fn new([writer, reader]: [PipelineStage; 2], modules: [&Module; 2]) -> Result<Self, LinkError> {
        let outputs = interface(writer, modules[0], StorageClass::Output)?;
        let inputs = interface(reader, modules[1], StorageClass::Input)?;
        let statistics = InterfaceStatistics {
            stages: [writer.name, reader.name],
            components: [outputs.channels.len(); 2],
            locations: [count_locations(&outputs); 2],
            ..InterfaceStatistics::default()
        };
        Ok(Self {
            writer,
            reader,
            statistics,
            outputs,
            inputs,
        })
    }

    /// `cfg` is that of the reader.
    pub fn check_match(&self, modules: [&Module; 2], cfg: &Cfg) -> Result<(), LinkError> {
        match self.find_mismatch(modules, cfg) {
            Some(message) => Err(LinkError::new(
                &[self.writer.module, self.reader.module],
                Error::Refused(message),
            )),
            None => Ok(()),
        }
    }

    /// Reads the writer's interface again, after it has been packed.
    pub fn refresh_outputs(&mut self, module: &Module) -> Result<(), LinkError> {
        self.outputs = interface(self.writer, module, StorageClass::Output)?;
        self.statistics.components[1] = self.outputs.channels.len();
        self.statistics.locations[1] = count_locations(&self.outputs);
        Ok(())
    }

    /// The same for the reader's, which only further steps need.
    pub fn refresh_inputs(&mut self, module: &Module) -> Result<(), LinkError> {
        self.inputs = interface(self.reader, module, StorageClass::Input)?;
        Ok(())
    }

    fn find_mismatch(&self, [from, to]: [&Module; 2], cfg: &Cfg) -> Option<String> {
        let unsized_outputs = self.outputs.varyings.iter().filter(|varying| !varying.is_sized);
        let unknown = unsized_outputs.fold(0, |all, varying| all | varying.locations);
        let (writer, reader) = (self.writer.name, self.reader.name);
        let usage = LazyCell::new(|| Usage::find(to, cfg, self.reader, &self.inputs));
        for input in &self.inputs.channels {
            if unknown >> input.slot.location & 1 != 0 {
                continue;
            }
            let output = self
                .outputs
                .find(input.key())
                .map(|output| &self.outputs.channels[output]);
            let format = |module: &Module, channel: &Channel| module.numeric(channel.ty);
            if output.is_some_and(|output| format(from, output) == format(to, input)) {
                continue;
            }
            if output.is_none() && !usage.is_needed[input.varying] && !input.qualifiers.contains(Qualifiers::SAMPLE) {
                continue;
            }
            let mut nearby = self.outputs.channels.iter();
            let written = match output.or_else(|| nearby.find(|output| output.slot.location == input.slot.location)) {
                Some(output) => typed_name(from, &self.outputs, output),
                None => "nothing there".into(),
            };
            let (slot, read) = (input.slot, typed_name(to, &self.inputs, input));
            return Some(format!(
                "the stages do not match at {slot}: the {writer} stage writes {written}, but the {reader} stage reads {read}"
            ));
        }
        let mut inputs = self.inputs.varyings.iter().filter(|varying| !varying.is_sized);
        let lost = inputs.find(|input| self.outputs.locations() >> input.locations.trailing_zeros() & 1 == 0)?;
        Some(format!(
            "the stages do not match at Location {}: the {writer} stage writes nothing there, but the {reader} stage reads {} ({})",
            lost.locations.trailing_zeros(),
            quoted_name(to, lost.variable, "an input"),
            to.type_name(lost.field.ty),
        ))
    }
}

fn interface(stage: PipelineStage, module: &Module, class: StorageClass) -> Result<Interface, LinkError> {
    Interface::of(module, stage.entry_point(module), class).map_err(|(variable, fault)| {
        let name = quoted_name(module, variable, "a variable");
        let message = format!("{name}, an {class:?} of the {} stage, {fault}", stage.name);
        LinkError::new(&[stage.module], Error::Refused(message))
    })
}

/// A varying of unknown size counts as one Location.
fn count_locations(interface: &Interface) -> usize {
    let mut all = 0u128;
    for varying in &interface.varyings {
        all |= if varying.is_sized {
            varying.locations
        } else {
            1 << varying.locations.trailing_zeros()
        };
    }
    all.count_ones() as usize
}

fn typed_name(module: &Module, interface: &Interface, channel: &Channel) -> String {
    let name =
        label(module, interface, channel).map_or("a variable".into(), |name| format!("`{}`", name.escape_debug()));
    let patch = if channel.qualifiers.contains(Qualifiers::PATCH) {
        "patch "
    } else {
        ""
    };
    format!(
        "{name} ({patch}{})",
        module.type_name(vector_type(module, interface, channel))
    )
}
