//! Collects what the passes have to say to shader authors.

use spirv::Decoration;

use crate::diagnostics::{Outcome, Remark};
use crate::ir::{Module, Value};

/// Collects remarks, at no cost when they are off.
#[derive(Default)]
pub(crate) struct Remarks {
    pub is_on: bool,
    /// The pass that is running.
    pub pass: &'static str,
    pub list: Vec<Remark>,
}

impl Remarks {
    /// Notes a change made at an instruction.
    #[inline]
    pub fn applied(&mut self, module: &Module, inst: Value, message: impl FnOnce() -> String) {
        self.add(Outcome::Applied, module, inst, message);
    }

    /// Notes a change not made at an instruction.
    #[inline]
    pub fn missed(&mut self, module: &Module, inst: Value, message: impl FnOnce() -> String) {
        self.add(Outcome::Missed, module, inst, message);
    }

    #[inline]
    fn add(&mut self, outcome: Outcome, module: &Module, inst: Value, message: impl FnOnce() -> String) {
        if self.is_on {
            self.list.push(Remark {
                pass: self.pass,
                outcome,
                source: module.source_line(inst),
                message: message(),
            });
        }
    }
}

/// A variable's name in quotes, or `fallback` if it has none.
pub(crate) fn quoted_name(module: &Module, value: Value, fallback: &str) -> String {
    module
        .name(value)
        .map_or_else(|| fallback.into(), |name| format!("`{}`", name.escape_debug()))
}

/// A varying by its name or that of its block, and by its first Location, as far as it has them.
pub(crate) fn describe_varying(module: &Module, variable: Value) -> String {
    let block = module.block_of(variable);
    let fallback = block.map(|block| quoted_name(module, block, "the varying"));
    let name = quoted_name(module, variable, fallback.as_deref().unwrap_or("the varying"));
    let of_first_member = || {
        module
            .find_decoration(block?, Some(0), Decoration::Location)?
            .first()
            .copied()
    };
    match module
        .decoration_number(variable, Decoration::Location)
        .or_else(of_first_member)
    {
        Some(location) => format!("{name} at Location {location}"),
        None => name,
    }
}

/// Where an instruction is, as in ` at a.frag:7`; nothing if the module does not say.
pub(crate) fn place(module: &Module, inst: Value) -> String {
    module.source_line(inst).map_or_else(String::new, |(file, line)| {
        format!(" at {}:{line}", file.escape_debug())
    })
}
