//! Writes images and samplers in the block of their user, as often as that takes.
//!
//! SPIR-V wants an `OpSampledImage`, and any load of an image or a sampler, in the block that consumes it. Descriptors
//! never change, so passes treat these as ordinary values, and the rule is kept here for all of them.

use spirv::StorageClass;

use super::Emitter;
use crate::analysis::Cfg;
use crate::ir::{Module, Op, Value};
use crate::util::{IdMap, IdSet};

/// How many copies and wrappers of a handle are repeated with it, which bounds the recursion.
const MAX_DEPTH: u8 = 8;

#[derive(Default)]
pub(super) struct Handles {
    /// For each instruction that waits for its users, how many such instructions lead up to it, itself included.
    depths: IdMap<Value, u8>,
    /// The handles that a phi names, as bindless textures allow. They stay where they are.
    pinned: IdSet<Value>,
    /// Those that have been written in the current block.
    written: Vec<Value>,
}

impl Handles {
    pub fn new(module: &Module, cfg: &Cfg) -> Self {
        let phis = cfg.blocks().iter().flat_map(|&block| &module[block].phis);
        let of_handles = phis.filter(|&&phi| module.is_image_or_sampler(phi));
        Self {
            pinned: of_handles.flat_map(|&phi| module.operands(phi)).collect(),
            ..Self::default()
        }
    }

    /// Says whether an instruction is to wait for its users, and notes it if so.
    #[inline]
    pub fn defer(&mut self, module: &Module, inst: Value) -> bool {
        if !module.is_image_or_sampler(inst) || self.pinned.contains(inst) {
            return false;
        }
        let below = module
            .operands(inst)
            .map(|operand| self.depths.get(operand))
            .max()
            .unwrap_or(0);
        let is_deferred = match module.op(inst) {
            Op::Load => module.storage_class(module.operand(inst, 0)) == Some(StorageClass::UniformConstant),
            Op::SampledImage => true,
            Op::CopyObject | Op::Image => (1..MAX_DEPTH).contains(&below),
            _ => false,
        };
        if is_deferred {
            self.depths.set(inst, below + 1);
        }
        is_deferred
    }
}

impl Emitter<'_> {
    /// Writes the handles that an instruction needs, unless the current block has them.
    #[inline(always)]
    pub(super) fn handles_for(&mut self, module: &Module, user: Value) {
        if self.handles.depths.len() > 0 && !module.takes_only_numbers(user) {
            self.write_handles(user);
        }
    }

    fn write_handles(&mut self, user: Value) {
        for operand in self.module.operands(user) {
            if self.handles.depths.get(operand) != 0 && !self.is_used(operand) {
                self.write_handles(operand);
                self.inst(self.module, operand);
                self.handles.written.push(operand);
            }
        }
    }

    /// Makes the next block write its own.
    pub(super) fn forget_handles(&mut self) {
        for handle in self.handles.written.drain(..) {
            self.words[handle] = 0;
        }
    }
}
