//! Decides which calls stay when a small module is asked for.

use super::Pipeline;
use crate::Options;
use crate::analysis::Cfg;
use crate::ir::{Block, Module, Op};
use crate::passes::{Context, dead_functions, inline};
use crate::remarks::Remarks;
use crate::util::Changed;

/// About how many words a function takes besides its blocks, with its type, and each parameter or local with its own.
const FUNCTION_WORDS: usize = 12;
const LOCAL_WORDS: usize = 6;

impl Pipeline<'_> {
    /// Inlines what the first estimate has kept, if that makes the module smaller. It must have been cleaned up.
    pub(super) fn inline_if_smaller(&mut self) {
        // Only now is it known how small each function really is.
        if self.run(&inline::PASS) {
            self.clean_up();
        }
        if self.module.live_functions.len() < 2 || !self.context.options.passes.allows(inline::PASS.name) {
            return;
        }
        // How much the copies would have in common shows only once they are made.
        let (with_calls, words) = (self.module.clone(), code_words(&self.module, &self.cfg));
        let remarks = self.context.remarks.list.len();
        if self.inline_at_any_size() {
            self.clean_up();
            if code_words(&self.module, &self.cfg) >= words {
                self.cfg = Cfg::new(&with_calls, &with_calls.live_functions);
                self.module = with_calls;
                self.context.remarks.list.truncate(remarks);
            }
        }
    }

    /// Inlines as if no small module were asked for.
    pub(super) fn inline_at_any_size(&mut self) -> Changed {
        let options = Options { optimize_size: false, ..self.context.options.clone() };
        let changed = self.step(inline::PASS.name, |module, cfg, context| {
            (inline::PASS.run)(module, cfg, &mut Context { options: &options, remarks: Remarks::default(), ..*context })
        });
        self.run(&dead_functions::PASS);
        changed
    }
}

/// About how many words the functions are emitted as. Debug information does not count, so it decides nothing.
fn code_words(module: &Module, cfg: &Cfg) -> usize {
    let block_words = |&block: &Block| {
        let ops = module[block].insts().map(|inst| (module.op(inst), module.operand_count(inst)));
        let words = ops.map(|(op, operands)| match op {
            _ if op.is_marker() => 0,
            Op::Phi => 3 + 2 * operands,
            Op::Store => 1 + operands,
            _ => 3 + operands,
        });
        words.sum::<usize>() + 2 * module[block].succs.len()
    };
    let locals: usize = cfg.functions().map(|(func, _)| module[func].params.len() + module[func].variables.len()).sum();
    FUNCTION_WORDS * cfg.functions().len() + LOCAL_WORDS * locals + cfg.blocks().iter().map(block_words).sum::<usize>()
}
