//! Structured SSA: a control-flow graph whose headers own their merges.
//!
//! Everything that an operand can name is a [`Value`] in one arena for the whole module: instructions, constants,
//! types, functions and even literals. So a side table is a flat array, and operands have one form.
//!
//! There are no use lists. [`Module::replace`] records an alias, and every operand is resolved as it is read.

mod block;

mod constants;
mod cursor;
mod debug;
mod decorations;
mod function;
pub mod graph;
mod inst;
mod module;
mod names;
mod preamble;
mod print;
mod recycling;
mod roots;
mod types;
mod variables;
mod views;

pub use block::{Block, BlockData, Merge};
pub use constants::Lanes;
pub use cursor::Cursor;
pub use debug::{DEBUG_INFO_SET, DebugOp, Loc, Location, NON_SEMANTIC_SETS, SourceRecord};
pub use decorations::{Decoration, Decorations, Traits};
pub use function::{Func, Function};
pub use inst::{Inst, Operands, Value};
pub use module::Module;
pub use preamble::{EntryPoint, ExecutionMode, GLSL_SET, Preamble};
pub use print::Printed;
pub use types::{Kind, Numeric, Scalar, Shape, Type};
pub use views::{Transfer, VectorShuffle};

pub use crate::spv::{Effect, Op, Signature};
