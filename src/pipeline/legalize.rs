//! Makes raw HLSL legal. Each step runs only if the module still needs it, and no option skips what it relies on.

use super::registry::refuse_skipping;
use super::{Phase, Pipeline};
use crate::analysis::Cfg;
use crate::diagnostics::{Error, LoadError};
use crate::emit::emit;
use crate::ir::Module;
use crate::lift::lift;
use crate::options::{Options, Strip};
use crate::passes::interface::{forward_references, strip};
use crate::passes::legalize::codes::{self, Codebook};
use crate::passes::legalize::rules::Violation;
use crate::passes::legalize::survey::{self, Findings};
use crate::passes::legalize::{self, aliases, calls, interlocks, interpolants, layouts, non_uniform, offsets, texels};
use crate::passes::opt::{array_copies, dce, dead_functions, inline, localize, promote, simplify, split, tidy, unroll};
use crate::passes::target::control_flow;
use crate::passes::{Pass, Progress};

/// How often the steps that make work for one another are repeated, as each level of nested loops does.
const MAX_ROUNDS: usize = 16;

/// Lifts a binary, without the debug information that cannot be lifted if the options strip it anyway.
pub(super) fn lift_input(words: &[u32], options: &Options) -> Result<(Module, Cfg), LoadError> {
    let why = match lift(words) {
        Err(LoadError::Unsupported(why)) => why,
        lifted => return lifted,
    };
    let advice = match strip::without_older_debug_info(words) {
        Some(bare) if options.strip != Strip::Nothing => return lift_input(&bare, options),
        Some(_) => "; pass --strip-debug, or compile with -fspv-debug=vulkan",
        None => "",
    };
    if options.legalize.hlsl || survey::is_raw_dxc(words) {
        let message = format!("it needs --legalize-hlsl, which cannot be done, as {why}{advice}");
        return Err(Error::Unsupported(message).into());
    }
    Err(LoadError::Unsupported(why))
}

/// Lifts a binary for the interpreter. Raw HLSL that has no meaning as it stands is legalized, and no more.
pub(crate) fn lift_to_run(words: &[u32]) -> Result<(Module, Cfg), LoadError> {
    let bare = strip::without_older_debug_info(words);
    let (module, cfg) = lift(bare.as_deref().unwrap_or(words))?;
    let mut options = Options::default();
    options.legalize.allow_variable_offsets = true;
    options.passes.only = vec![dead_functions::PASS.name.into()];
    let findings = Findings::of_input(&module, &options);
    use Violation::{Cast, Interpolant, QueryCopy, Texel};
    if ![Cast, Interpolant, QueryCopy, Texel]
        .into_iter()
        .any(|one| findings.has(one))
    {
        return Ok((module, cfg));
    }
    let mut pipeline = Pipeline::resume(module, Phase::Strip, &options);
    let legalized = pipeline.run_through(Phase::Legalize);
    legalized.map_err(|error| LoadError::Unsupported(error.to_string()))?;
    // What the input leaves undefined has to stay so, and not be written as zero.
    pipeline.unit.module.take_introduced_undefs();
    let cfg = pipeline.unit.cfg();
    lift(&emit(&mut pipeline.unit.module, &cfg))
}

/// The legal form of a binary, if that has switches in place of choices. They give the gradients of samples outright,
/// and branch on what may be undefined, so the interpreter can tell it from the input.
pub(crate) fn legalized_with_switches(words: &[u32], options: &Options) -> Option<Vec<u32>> {
    let mut pipeline = Pipeline::lift(words, options).ok()?;
    if Findings::of_input(&pipeline.unit.module, options).is_legal() {
        return None;
    }
    pipeline.run_through(Phase::Legalize).ok()?;
    let cfg = pipeline.unit.cfg();
    pipeline
        .findings
        .has_needed_switches
        .then(|| emit(&mut pipeline.unit.module, &cfg))
}

impl Pipeline<'_> {
    /// Surveys the input, and asks for the inlining that it needs.
    pub(super) fn legalize_calls(&mut self) -> Result<(), Error> {
        self.run(&calls::COPY_ARGUMENTS)?;
        self.findings = Findings::of_input(&self.unit.module, self.unit.options);
        if !self.findings.is_legal() || self.findings.has_interlocks {
            self.force(&calls::MARK)?;
        }
        Ok(())
    }

    /// Inlines what is left of that, and puts the module in the form in which the clean-up does most for it.
    pub(super) fn legalize_inlined(&mut self) -> Result<(), Error> {
        if self.findings.is_legal() && !self.findings.has_interlocks {
            return Ok(());
        }
        if self.unit.module.live_functions().len() > 1 {
            self.force(&control_flow::WRAP_DISCARDS)?;
            self.force_all(&[&inline::AS_MARKED, &dead_functions::PASS])?;
        }
        self.force(&legalize::TYPES)?;
        self.trace_pointers()?;
        Ok(())
    }

    /// Runs the passes for the instructions that need a pointer to the original of what they are given.
    fn trace_pointers(&mut self) -> Result<bool, Error> {
        let mut changed = false;
        for (violation, pass) in [
            (Violation::Interpolant, &interpolants::PASS),
            (Violation::Texel, &texels::PASS),
        ] {
            if self.findings.has(violation) {
                changed |= self.force(pass)?.is_change();
            }
        }
        Ok(changed)
    }

    /// Deals with what the clean-up has left.
    pub(super) fn legalize(&mut self) -> Result<(), Error> {
        if self.findings.has_interlocks {
            self.force(&interlocks::PASS)?;
        }
        if self.findings.has_forward_references {
            self.force(&forward_references::PASS)?;
        }
        if !self.findings.is_legal() {
            self.remove_violations()?;
            if self.reshape_switches()? {
                self.clean_up()?;
            }
        } else if self.findings.has_offsets {
            self.force(&offsets::FOLD)?;
        }
        if !self.findings.is_legal() || self.unit.options.legalize.hlsl {
            self.force(&non_uniform::PASS)?;
        }
        Ok(())
    }

    fn remove_violations(&mut self) -> Result<(), Error> {
        if self.trace_pointers()? {
            self.run(&dce::PASS)?;
        }
        if self.survey()?.is_legal() {
            return Ok(());
        }
        self.force(&localize::PASS)?;
        self.reduce()?;
        if self.survey()?.has(Violation::Offset) {
            self.fix_offsets()?;
        }
        if self.survey()?.has(Violation::Reference) {
            self.encode_references()?;
        }
        if self.survey()?.has(Violation::Layout) {
            self.force(&layouts::PASS)?;
        }
        self.clean_up()?;
        if self.survey()?.has(Violation::Offset) {
            self.force(&offsets::ADD_TO_COORDINATES)?;
        }
        self.force(&survey::CHECK)?;
        Ok(())
    }

    /// Finds what is illegal now, once the offsets that have become constant say so.
    fn survey(&mut self) -> Result<Findings, Error> {
        if self.findings.has_offsets {
            self.force(&offsets::FOLD)?;
        }
        Ok(Findings::of_output(&mut self.unit))
    }

    /// The part of the clean-up that legality rests on, with the passes that remove copies which it cannot.
    fn reduce(&mut self) -> Result<(), Error> {
        for _ in 0..MAX_ROUNDS {
            let mut changed = self.force_all(&[&split::PASS, &promote::PASS, &legalize::TYPES])?;
            changed |= self.force(&simplify::PASS)? == Progress::Unfinished;
            self.force_all(&[&dce::PASS, &tidy::PASS])?;
            changed |= self.trace_pointers()?;
            if !self.force(&aliases::PASS)?.is_change() && !changed {
                break;
            }
        }
        Ok(())
    }

    fn fix_offsets(&mut self) -> Result<(), Error> {
        for _ in 0..MAX_ROUNDS {
            if !self.survey()?.has(Violation::Offset)
                || !self.force(&offsets::MARK_LOOPS)?.is_change()
                || !self.force(&unroll::AS_MARKED)?.is_change()
            {
                break;
            }
            self.reduce()?;
        }
        // That leaves a table of offsets as an initializer.
        self.force(&array_copies::PASS)?;
        self.findings.has_needed_switches |= self.force(&offsets::cases::PASS)?.is_change();
        Ok(())
    }

    fn encode_references(&mut self) -> Result<(), Error> {
        refuse_skipping(&codes::PASS, self.unit.options)?;
        // Until the codes are decoded, the module has no binary form to record.
        let snapshots = self.snapshots.take();
        let mut codebook = Codebook::default();
        self.step(codes::PASS.name, |unit| codebook.encode(unit))?;
        self.reduce()?;
        self.clean_up()?;
        let edits = self.unit.module.graph_edits();
        self.step(codes::PASS.name, |unit| codebook.decode(unit))?;
        self.findings.has_needed_switches |= self.unit.module.graph_edits() != edits;
        self.snapshots = snapshots;
        self.reduce()
    }

    /// Says whether any of the passes made a change.
    fn force_all(&mut self, passes: &[&Pass]) -> Result<bool, Error> {
        let mut changed = false;
        for pass in passes {
            changed |= self.force(pass)?.is_change();
        }
        Ok(changed)
    }
}
