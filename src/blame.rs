//! Compares an output with its input, and finds the pass behind a difference.

use std::borrow::Cow;

use crate::compare::{LoadFailure, Report, Settings, Verdict, compare};
use crate::emit::emit;
use crate::lift::lift;
use crate::optimize::finish;
use crate::passes::strip::strip_code;
use crate::pipeline::Pipeline;
use crate::{Error, Optimized, Options};

/// Optimizes the module that `start` makes of `input`, and checks the result.
///
/// Only after a difference are the passes run again, with the module written out after each.
pub(crate) fn verified<'a>(
    input: &[u32],
    options: &Options,
    start: impl Fn() -> Result<Pipeline<'a>, Error>,
) -> Result<Optimized, Error> {
    let optimized = finish(start()?)?;
    let input = &*reference(input, options)?;
    let settings = Settings::for_options(options);
    let report = compare(input, &optimized.words, &settings).map_err(|failure| match failure {
        LoadFailure::First(error) => error,
        LoadFailure::Second(error) => Error::Refused(format!("spvopt cannot load its own output: {error}")),
    })?;
    let Verdict::Different(difference) = report.verdict else {
        return Ok(Optimized { verification: Some(report), ..optimized });
    };
    let mut pipeline = start()?;
    pipeline.take_snapshots("loading");
    pipeline.optimize()?;
    let settings = Settings { seeds: difference.seed..difference.seed + 1, ..settings };
    Err(Error::Changed { pass: first_to_differ(input, pipeline, &settings), difference: Box::new(difference) })
}

/// What the output should behave like. Printing is behaviour, unless it has been asked to go.
fn reference<'a>(input: &'a [u32], options: &Options) -> Result<Cow<'a, [u32]>, Error> {
    if !options.strip_nonsemantic {
        return Ok(input.into());
    }
    let (mut module, cfg) = lift(input)?;
    strip_code(&mut module, &cfg, options);
    Ok(emit(&mut module, &cfg).into())
}

fn first_to_differ(input: &[u32], pipeline: Pipeline, settings: &Settings) -> &'static str {
    let differs = |words: &[u32]| {
        matches!(compare(input, words, settings), Err(_) | Ok(Report { verdict: Verdict::Different(_), .. }))
    };
    let mut snapshots = pipeline.snapshots.into_iter().flatten();
    snapshots.find(|(_, words)| differs(words)).map_or("writing", |(pass, _)| pass)
}

#[cfg(all(test, feature = "source"))]
mod tests {
    use super::*;
    use crate::ir::Op;
    use crate::passes::{inline, simplify};

    #[test]
    fn a_planted_fault_is_refused_and_traced_to_its_pass() {
        let source = "@group(0) @binding(0) var<storage, read_write> data: array<u32, 3>;
            fn sum() -> u32 { return data[1] + data[2]; }
            @compute @workgroup_size(1) fn main() { data[0] = sum(); }";
        let input = crate::source::load("a.wgsl".as_ref(), source.as_bytes(), &Default::default()).unwrap();
        let options = Options::default();
        let with_fault = || {
            let (module, cfg) = lift(&input)?;
            let mut pipeline = Pipeline::new(module, cfg, &options);
            pipeline.take_snapshots("loading");
            pipeline.run(&inline::PASS);
            pipeline.step("planted", |module, cfg, _| {
                let insts = cfg.blocks().iter().flat_map(|&block| module.code(block));
                let sums: Vec<_> = insts.filter(|&inst| module.op(inst) == Op::IAdd).collect();
                sums.into_iter().for_each(|sum| module[sum].op = Op::ISub);
            });
            pipeline.run(&simplify::PASS);
            Ok(pipeline)
        };
        let error = verified(&input, &options, with_fault).unwrap_err();
        assert!(matches!(error, Error::Changed { pass: "planted", .. }), "{error}");
    }
}
