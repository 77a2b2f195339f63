//! What a module declares before its types: what it needs of the device, and its entry points.

use spirv::{Capability, ExecutionModel};

use super::{Func, Module, Op, Traits, Value};
use crate::spv::{decode_text, encode_text, version, with_implied};

/// The name of the standard extended instruction set.
pub const GLSL_SET: &str = "GLSL.std.450";

/// An `OpEntryPoint`.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    /// The stage.
    pub model: ExecutionModel,
    /// The function, as a value.
    pub function: Value,
    /// The packed name.
    pub name: Vec<u32>,
    /// The global variables that it lists. Private and Workgroup ones that nothing uses are left out on output.
    pub interface: Vec<Value>,
}

/// An `OpExecutionMode` or `OpExecutionModeId`.
#[derive(Clone, Debug)]
pub struct ExecutionMode {
    /// Which of the two it is.
    pub op: Op,
    /// The entry point's function, as a value.
    pub function: Value,
    /// A `spirv::ExecutionMode`, or a newer one.
    pub mode: u32,
    /// Literals or constants, still to be resolved.
    pub operands: Vec<Value>,
}

/// The declarations at the top of a module.
#[derive(Clone, Debug, Default)]
pub struct Preamble {
    /// The SPIR-V version word.
    pub version: u32,
    /// The generator word.
    pub generator: u32,
    /// Those that are declared outright. Each is a `spirv::Capability`, or a newer one.
    capabilities: Vec<u32>,
    /// The known ones among them, and all that those declare implicitly.
    enabled: Vec<Capability>,
    /// Packed names.
    pub extensions: Vec<Vec<u32>>,
    /// The addressing model and the memory model.
    pub memory_model: [u32; 2],
    /// The width in an `OpSamplerImageAddressingModeNV`.
    pub handle_width: Option<u32>,
    /// The entry points.
    pub entry_points: Vec<EntryPoint>,
    /// The execution modes of all entry points.
    pub execution_modes: Vec<ExecutionMode>,
}

impl Preamble {
    /// One that has only the words of the header.
    pub fn new(version: u32, generator: u32) -> Self {
        Self {
            version,
            generator,
            ..Self::default()
        }
    }

    /// Whether the version is at least 1.`minor`.
    pub fn is_at_least(&self, minor: u32) -> bool {
        self.version >= version(minor)
    }

    /// The operand of each `OpCapability`.
    pub fn capabilities(&self) -> &[u32] {
        &self.capabilities
    }

    /// Whether a capability is declared, outright or implicitly.
    pub fn has_capability(&self, capability: Capability) -> bool {
        self.enabled.contains(&capability)
    }

    /// Adds an `OpCapability`, even one that is a repeat or newer than the grammar.
    pub fn add_capability(&mut self, operand: u32) {
        self.capabilities.push(operand);
        if let Some(capability) = Capability::from_u32(operand)
            && !self.has_capability(capability)
        {
            self.enabled.extend(with_implied(&[capability]));
        }
    }

    /// Declares a capability outright.
    pub fn require_capability(&mut self, capability: Capability) {
        if !self.capabilities.contains(&(capability as u32)) {
            self.add_capability(capability as u32);
        }
    }

    /// Declares an extension.
    pub fn require_extension(&mut self, name: &str) {
        if !self.extensions.iter().any(|known| decode_text(known) == name) {
            self.extensions.push(encode_text(name));
        }
    }

    /// Takes back the declarations of some extensions.
    pub fn remove_extensions(&mut self, names: &[&str]) {
        self.extensions
            .retain(|extension| !names.contains(&decode_text(extension).as_str()));
    }

    /// The execution modes of one kind, on any entry point.
    pub fn modes(&self, mode: spirv::ExecutionMode) -> impl Iterator<Item = &ExecutionMode> {
        self.execution_modes
            .iter()
            .filter(move |found| found.mode == mode as u32)
    }
}

impl Module {
    /// The function of an entry point, or the one that an execution mode applies to.
    pub fn entry_function(&self, function: Value) -> Func {
        self.as_function(self.resolve(function))
            .expect("lifting checks that entry points name functions")
    }

    /// The functions that can be reached from outside: entry points, and those with linkage. Some may repeat.
    pub fn external_functions(&self) -> impl Iterator<Item = Func> + '_ {
        let linked = self
            .all_functions()
            .filter(|&func| self.traits(self[func].value).contains(Traits::LINKED));
        self.preamble
            .entry_points
            .iter()
            .map(|entry| self.entry_function(entry.function))
            .chain(linked)
    }
}
