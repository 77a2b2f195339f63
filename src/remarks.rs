//! Notes for shader authors on what a pass did, or did not do and why.

use std::fmt;

use crate::ir::{Module, Value};

/// One decision of a pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// The name of the pass.
    pub pass: &'static str,
    /// Whether the pass made the change that the message is about.
    pub outcome: Outcome,
    /// The source file and line, if the module says.
    pub source: Option<(String, u32)>,
    /// What happened and why, using the module's names where it has them.
    pub message: String,
}

/// Whether a change was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It was made.
    Applied,
    /// It was considered and not made.
    Missed,
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = &self.source {
            write!(f, "{file}:{line}: ")?;
        }
        write!(f, "{}: {}", self.pass, self.message)
    }
}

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
            self.list.push(Remark { pass: self.pass, outcome, source: module.source_line(inst), message: message() });
        }
    }
}

/// A variable's name in quotes, or `fallback` if it has none.
pub(crate) fn quoted_name(module: &Module, value: Value, fallback: &str) -> String {
    module.name(value).map_or_else(|| fallback.into(), |name| format!("`{}`", name.escape_debug()))
}

/// Where an instruction is, as in ` at a.frag:7`; nothing if the module does not say.
pub(crate) fn place(module: &Module, inst: Value) -> String {
    module.source_line(inst).map_or_else(String::new, |(file, line)| format!(" at {}:{line}", file.escape_debug()))
}
