//! Variables and their initializers.

use spirv::StorageClass;

use super::{Decoration, Func, Inst, Module, Op, Operands, Shape, Type, Value};

impl Module {
    /// Makes a variable. A global one still has to be added to the roots and interfaces that need it.
    pub fn variable(&mut self, class: StorageClass, pointee: Type, initializer: Option<Value>) -> Value {
        let ty = self.pointer_type(class, pointee);

        let operands: Operands = [self.literal(class as u32)].into_iter().chain(initializer).collect();
        let variable = self.add(Inst::new(Op::Variable, ty), &operands);
        if class == StorageClass::Private {
            self.private_variables.push(variable);
        }
        variable
    }

    /// Makes a variable in Function storage and adds it to a function.
    pub fn local_variable(&mut self, func: Func, pointee: Type, initializer: Option<Value>) -> Value {
        let variable = self.variable(StorageClass::Function, pointee, initializer);
        // A variable that holds device addresses has to say whether they alias.
        if matches!(
            self.shape(self.strip_arrays(pointee)),
            Shape::Pointer {
                class: StorageClass::PhysicalStorageBuffer,
                ..
            }
        ) {
            self[variable].decorations =
                self.intern_decorations(&[Decoration::new(spirv::Decoration::AliasedPointer, &[])]);
        }
        self[func].variables.push(variable);
        variable
    }

    /// Adds a local with the contents, initializer, decorations and name of another `OpVariable`.
    pub fn local_variable_like(&mut self, func: Func, original: Value) -> Value {
        let pointee = self.pointee(original).expect("an OpVariable is typed");
        let local = self.local_variable(func, pointee, self.initializer(original));
        self[local].decorations = self[original].decorations;
        self.copy_name(original, local);
        local
    }

    /// The initializer of an `OpVariable`.
    pub fn initializer(&self, variable: Value) -> Option<Value> {
        if self.op(variable) == Op::Variable {
            self.optional_operand(variable, 1)
        } else {
            None
        }
    }

    /// Whether a variable, typed or not, has an initializer.
    pub fn has_initializer(&self, variable: Value) -> bool {
        // An untyped variable names its data type first.
        self.operand_count(variable) > if self.op(variable) == Op::Variable { 1 } else { 2 }
    }

    /// Gives an `OpVariable` another initializer, or none.
    pub fn set_initializer(&mut self, variable: Value, initializer: Option<Value>) {
        let operands: Operands = [self.operand(variable, 0)].into_iter().chain(initializer).collect();
        self.set_operands(variable, &operands);
    }
}
