//! How often a value changes: never, with each draw, with each workgroup, or with each invocation.
//!
//! This is an estimate for cost models, made in one sweep. Nothing that has to be right may rest on it.

use spirv::{BuiltIn, Decoration, StorageClass};

use super::{Cfg, memory};
use crate::ir::{Effect, Module, Value};
use crate::util::IdMap;

/// How often a value changes, from the rarest to the most frequent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rate {
    /// The driver knows it when it compiles, as it does a specialization constant.
    #[default]
    Constant,
    /// It comes from push constants and uniform buffers alone.
    Draw,
    /// It also depends on the workgroup's id.
    Workgroup,
    /// It may differ between invocations.
    Invocation,
}

/// The rate of every value.
pub struct Rates(IdMap<Value, Rate>);

impl Rates {
    /// Finds the rate of every instruction.
    #[inline(never)]
    pub fn new(module: &Module, cfg: &Cfg) -> Self {
        let mut rates = Self(IdMap::new(module.value_count()));
        for (func, _) in cfg.functions() {
            for &parameter in &module[func].params {
                rates.0[parameter] = Rate::Invocation;
            }
        }
        for &block in cfg.blocks() {
            for &phi in &module[block].phis {
                rates.0[phi] = Rate::Invocation;
            }
            for &inst in &module[block].body {
                rates.0[inst] = rates.find(module, inst);
            }
        }
        rates
    }

    /// The rate of a value.
    #[inline]
    pub fn of(&self, value: Value) -> Rate {
        self.0.get(value)
    }

    /// Finds the rate of an instruction that is new or has changed.
    pub fn update(&mut self, module: &Module, inst: Value) {
        self.0.set(inst, self.find(module, inst));
    }

    #[inline(always)]
    fn find(&self, module: &Module, inst: Value) -> Rate {
        let own = match module.op(inst).effect() {
            Effect::Pure | Effect::Guarded => Rate::Constant,
            Effect::Load => rate_of_memory(module, module.operand(inst, 0)),
            _ => return Rate::Invocation,
        };
        module
            .operands(inst)
            .fold(own, |rate, operand| rate.max(self.of(operand)))
    }
}

fn rate_of_memory(module: &Module, pointer: Value) -> Rate {
    match module.storage_class(pointer) {
        Some(StorageClass::PushConstant | StorageClass::UniformConstant) => Rate::Draw,
        Some(StorageClass::Uniform) if memory::pointer_access(module, pointer).region == memory::Region::Constant => {
            Rate::Draw
        }
        Some(StorageClass::Input) => {
            let variable = memory::root(module, pointer);
            match module
                .decoration_number(variable, Decoration::BuiltIn)
                .and_then(BuiltIn::from_u32)
            {
                Some(BuiltIn::NumWorkgroups) => Rate::Draw,
                Some(BuiltIn::WorkgroupId) => Rate::Workgroup,
                _ => Rate::Invocation,
            }
        }
        _ => Rate::Invocation,
    }
}
