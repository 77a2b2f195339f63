//! Functions.

use super::{Block, Inst, Module, Op, Value};
use crate::util::{Id, id_type};

id_type! {
    /// A function.
    Func
}

/// A function. Its blocks are whichever can be reached from `entry`.
#[derive(Clone, Debug)]
pub struct Function {
    /// What calls and entry points name. Its type is the return type.
    pub value: Value,
    /// The `OpTypeFunction`.
    pub signature: Value,
    /// The `FunctionControl` mask.
    pub control: u32,
    /// The `OpFunctionParameter` instructions.
    pub params: Vec<Value>,
    /// The variables in Function storage. They stand in no block.
    pub variables: Vec<Value>,
    /// The first block; `None` for an imported function.
    pub entry: Option<Block>,
}

impl Module {
    /// How many functions there are, dead ones included: the length of a side table.
    pub fn function_count(&self) -> usize {
        self.functions.len()
    }

    /// Every function, dead ones included, in input order.
    pub fn all_functions(&self) -> impl DoubleEndedIterator<Item = Func> + use<> {
        self.functions.ids()
    }

    /// Makes a function with no parameters or blocks yet.
    pub fn add_function(&mut self, head: Inst, signature: Value, control: u32) -> Func {
        let value = self.push(Inst { op: Op::Function, ..head }.with_payload(self.functions.len() as u32));
        self.functions.push(Function { value, signature, control, params: vec![], variables: vec![], entry: None })
    }

    /// The function that a value names, if it is one.
    #[inline]
    pub fn as_function(&self, value: Value) -> Option<Func> {
        (self.op(value) == Op::Function).then(|| Func::from_index(self[value].start as usize))
    }

    /// The function that an instruction calls, if it is a call.
    #[inline]
    pub fn callee(&self, inst: Value) -> Option<Func> {
        if self.op(inst) == Op::FunctionCall { self.as_function(self.operand(inst, 0)) } else { None }
    }
}
