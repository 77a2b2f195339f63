//! Every operand is defined where it is used.

use spirv::StorageClass;

use super::logical::LogicalMatches;
use super::types::check_inst;
use super::{Fault, require};
use crate::analysis::Cfg;
use crate::ir::{Block, Effect, Module, Op, Type, Value};
use crate::util::IdMap;

const NOT_A_VALUE: &str = "an operand is not a value";
const NOT_DOMINATED: &str = "it uses a value whose definition does not dominate it";

/// Where a value may be used.
#[derive(Clone, Copy, Default, PartialEq)]
enum Reach {
    #[default]
    Unknown,
    Everywhere,
    Below(Block),
    /// Only in non-semantic instructions, so that those can be stripped: below a block, or else in any function.
    NonSemantic(Option<Block>),
    Nowhere,
}

pub(super) fn check(module: &Module, cfg: &Cfg) -> Result<(), Fault> {
    let mut scopes = Scopes { module, cfg, reach: IdMap::new(module.value_count()) };
    let mut matches = LogicalMatches::default();
    for &record in &module.debug.records {
        scopes.reach[record] = Reach::NonSemantic(None);
    }
    for (func, blocks) in cfg.functions() {
        for &local in module[func].params.iter().chain(&module[func].variables) {
            scopes.reach[local] = Reach::Below(blocks[0]);
        }
        for &block in blocks {
            for inst in module[block].insts() {
                require(scopes.reach[inst] == Reach::Unknown && !module.is_replaced(inst), inst, "it is out of place")?;
                if !matches!(module.op(inst).effect(), Effect::Phi | Effect::Marker) {
                    module.operands(inst).try_for_each(|operand| scopes.check_use(inst, operand, block))?;
                }
                check_inst(module, func, inst, &mut matches).map_err(|cause| Fault {
                    inst,
                    cause,
                    verdict: super::Verdict::Invalid,
                })?;
                scopes.reach[inst] = match module.ty(inst) {
                    _ if is_non_semantic(module, inst) => Reach::NonSemantic(Some(block)),
                    Type::VOID => Reach::Nowhere,
                    _ => Reach::Below(block),
                };
            }
        }
        for &block in blocks {
            let data = &module[block];
            for &phi in &data.phis {
                require(module.operand_count(phi) == data.preds.len(), phi, "it needs one value for each predecessor")?;
                module
                    .operands(phi)
                    .zip(&data.preds)
                    .try_for_each(|(value, &pred)| scopes.check_use(phi, value, pred))?;
            }
        }
    }
    Ok(())
}

#[inline]
fn is_non_semantic(module: &Module, inst: Value) -> bool {
    matches!(module.op(inst), Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
        && module.text(module.operand(inst, 0)).is_some_and(|set| set.starts_with("NonSemantic."))
}

struct Scopes<'a> {
    module: &'a Module,
    cfg: &'a Cfg,
    reach: IdMap<Value, Reach>,
}

impl Scopes<'_> {
    #[inline(always)]
    fn check_use(&mut self, user: Value, value: Value, block: Block) -> Result<(), Fault> {
        match self.reach[value] {
            Reach::Everywhere => Ok(()),
            Reach::Below(home) => require(home == block || self.cfg.dominates(home, block), user, NOT_DOMINATED),
            Reach::NonSemantic(home) if is_non_semantic(self.module, user) => {
                require(home.is_none_or(|home| self.cfg.dominates(home, block)), user, NOT_DOMINATED)
            }
            Reach::NonSemantic(_) | Reach::Nowhere => require(false, user, NOT_A_VALUE),
            Reach::Unknown => self.check_declared(user, value),
        }
    }

    #[inline(never)]
    fn check_declared(&mut self, user: Value, value: Value) -> Result<(), Fault> {
        let (module, op) = (self.module, self.module.op(value));
        if module.as_type(value).is_some() || matches!(op, Op::Function | Op::String | Op::ExtInstImport) {
            let takes_type = matches!(module.op(user), Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV);
            let takes_type = takes_type && module.as_type(value).is_some();
            return require(takes_type || module.op(user).effect() == Effect::Opaque, user, NOT_A_VALUE);
        }
        let is_local = op == Op::FunctionParameter
            || (matches!(op, Op::Variable | Op::UntypedVariableKHR)
                && module.storage_class(value) == Some(StorageClass::Function));
        self.reach[value] = Reach::Everywhere;
        require(op.effect() == Effect::Declaration && !is_local, user, NOT_DOMINATED)
    }
}
