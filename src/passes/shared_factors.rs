//! Multiplies the factors that all invocations share first. Integers wrap, so the order does not change the result.
//!
//! `(x * width) * height` takes two multiplications in each invocation. Of `x * (width * height)`, a GPU leaves one to
//! its scalar unit or its preamble. The gain is small, so only a build for AMD or Adreno, where it is known, pays for
//! the search.

use spirv::StorageClass;

use super::{Context, Pass};
use crate::Gpu;
use crate::analysis::speculation::is_always_at_hand;
use crate::analysis::{Cfg, Users};
use crate::ir::{Decorations, Inst, Module, Op, Value};
use crate::util::{Changed, IdSet};

pub(crate) const PASS: Pass =
    Pass { name: "shared-factors", summary: "multiplies push and specialization constants with each other first", run };

/// How many products deep a factor is looked into: enough for the extents of a tensor.
const MAX_DEPTH: usize = 2;

/// `(own * shared[0]) * shared[1]`, where `inner` is the product in brackets.
struct Product {
    inner: Value,
    own: Value,
    shared: [Value; 2],
}

fn run(module: &mut Module, cfg: &Cfg, context: &mut Context) -> Changed {
    if context.options.target.gpu == Gpu::Any {
        return false;
    }
    let (mut users, mut replaced) = (None, Vec::new());
    for &block in cfg.blocks() {
        if module[block].body.iter().all(|&inst| Product::of(module, inst).is_none()) {
            continue;
        }
        let users = users.get_or_insert_with(|| Users::of_all(module, cfg));
        module.rebuild_body(block, |module, inst, body| {
            // An inner product that something else needs would be computed all the same.
            if let Some(product) = Product::of(module, inst).filter(|product| users.get(product.inner).count == 1) {
                let shared = module.add(Inst::new(Op::IMul, module.ty(inst)).at(module[inst].loc), &product.shared);
                body.push(shared);
                module.set_operands(inst, &[product.own, shared]);
                replaced.push(product.inner);
            }
            body.push(inst);
        });
    }
    if replaced.is_empty() {
        return false;
    }
    // A round of clean-up would take many times as long as this.
    let replaced: IdSet<Value> = replaced.into_iter().collect();
    cfg.blocks().iter().for_each(|&block| module[block].body.retain(|&inst| !replaced.contains(inst)));
    true
}

impl Product {
    fn of(module: &Module, inst: Value) -> Option<Self> {
        let (inner, last) = split(module, inst)?;
        let (own, first) = split(module, inner)?;
        Some(Self { inner, own, shared: [first, last] })
    }
}

/// The factor of a product that is not shared, and the one that is.
#[inline]
fn split(module: &Module, product: Value) -> Option<(Value, Value)> {
    let is_plain = module.op(product) == Op::IMul && module[product].decorations == Decorations::NONE;
    let [a, b] = is_plain.then(|| module.args(product))?;
    match (is_shared(module, a, MAX_DEPTH), is_shared(module, b, MAX_DEPTH)) {
        (false, true) => Some((a, b)),
        (true, false) => Some((b, a)),
        _ => None,
    }
}

/// Plain constants do not count, as drivers fold those best where they are.
fn is_shared(module: &Module, value: Value, depth: usize) -> bool {
    match module.op(value) {
        Op::Load => {
            let pointer = module.operand(value, 0);
            module.storage_class(pointer) == Some(StorageClass::PushConstant) && is_always_at_hand(module, pointer)
        }
        Op::IMul => depth > 0 && module.operands(value).all(|factor| is_shared(module, factor, depth - 1)),
        op => op.is_spec_constant(),
    }
}
