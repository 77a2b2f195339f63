//! What an engine relies on besides specialization.

use spvopt::{Error, Options, Statistics, from_rspirv, optimize, to_rspirv};

use super::{KERNEL, SAMPLES, options};
use crate::support::Shader;

#[test]
fn modules_survive_a_trip_through_rspirv() {
    let source = "#version 450\nlayout(local_size_x_id = 0) in;\nshared uint x;\nvoid main() { x = 1; }";
    let input = Shader::glsl_with("comp", "vulkan1.3", &["-gVS"], source);
    // Its own loader takes neither the debug information nor the execution mode.
    assert!(spvopt::rspirv::dr::load_words(&input.words).is_err());
    let module = to_rspirv(&input.words).unwrap();
    assert_eq!((module.functions.len(), module.execution_modes.len()), (1, 1));
    assert_eq!(from_rspirv(&module).unwrap(), input.words);
    assert_eq!(from_rspirv(&to_rspirv(&KERNEL.words).unwrap()).unwrap(), KERNEL.words);
}

#[test]
fn damage_that_rspirv_panics_on_is_an_error() {
    for length in 0..KERNEL.words.len() {
        assert!(to_rspirv(&KERNEL.words[..length]).is_err(), "{length}");
    }
    assert!(matches!(from_rspirv(&Default::default()), Err(Error::NotSpirv(_))));
}

#[test]
fn flags_set_options_in_any_order_and_a_bad_one_sets_none() {
    let from_flags = |flags: &str| options(|options| options.apply_flags(flags.split(' ')).unwrap());
    let expected = options(|options| {
        options.optimize_size = true;
        options.strip = spvopt::Strip::Debug;
        options.target.view_mask = Some(3);
    });
    let flags =
        "--strip-debug --strip-source --preserve-bindings --remove-unused-bindings -Os --view-mask 1 --view-mask=0x3";
    assert_eq!(from_flags(flags), expected);
    for bad in [
        "--no-such-flag",
        "--view-mask",
        "--view-mask=x",
        "--strip-debug=1",
        "in.spv",
        "--workaround-1209",
    ] {
        let mut options = Options::default();
        assert!(
            matches!(options.apply_flags(["-Os", bad]), Err(Error::Options(_))),
            "{bad}"
        );
        assert_eq!(options, Options::default());
    }
}

#[test]
fn a_module_that_cannot_be_decoded_is_never_passed_off_as_stripped_or_verified() {
    let mut future = KERNEL.words.clone();
    future[1] = 0x1_0900;
    let stripping = options(|options| options.strip = spvopt::Strip::Debug);
    assert!(matches!(optimize(&future, &stripping), Err(Error::Unsupported(_))));
    assert!(spvopt::Prepared::new(&future, &stripping).is_err());
    let verifying = options(|options| options.verify = true);
    assert!(optimize(&future, &verifying).unwrap().unverified().is_some());
    let prepared = spvopt::Prepared::new(&future, &verifying).unwrap();
    assert!(prepared.specialize(&Default::default()).unwrap().unverified().is_some());
}

#[test]
fn an_unknown_pass_is_an_error() {
    let error = optimize(
        &KERNEL.words,
        &options(|options| options.passes.skip.push("inlien".into())),
    )
    .unwrap_err();
    assert!(error.to_string().contains("inlien"));
}

#[test]
fn what_naga_could_read_it_still_can() {
    let reads = |words: &[u32]| -> Result<(), String> {
        let module = naga::front::spv::parse_u8_slice(&spvopt::bytes_from_words(words), &Default::default());
        let mut validator = naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::all());
        validator
            .validate(&module.map_err(|e| format!("{e:?}"))?)
            .map(drop)
            .map_err(|e| format!("{e:?}"))
    };
    let awkward = Shader::glsl(
        "comp",
        "#version 450
        struct Pair { float a; vec2 b; };
        layout(binding = 0) buffer Data { float data[]; };
        Pair pick(float x) { if (!(x < 1.0)) return Pair(x, vec2(1)); return Pair(2, vec2(x)); }
        void main() {
            Pair best;
            for (int i = 0; i < int(data[0]); i++) {
                if (data[i] > 9.0) return;
                if (data[i] > 3.0) best = pick(data[i]);
            }
            data[1] = best.a + best.b.y;
        }",
    );
    let samples = SAMPLES
        .iter()
        .map(|&(_, words)| words)
        .filter(|words| reads(words).is_ok());
    let readable: Vec<&[u32]> = samples.chain([&awkward.words[..]]).collect();
    assert!(readable.len() > 1 && reads(&awkward.words).is_ok());
    for words in readable {
        assert_eq!(reads(&optimize(words, &Options::default()).unwrap().words), Ok(()));
    }
}

#[test]
fn statistics_count_values_that_live_across_a_loop() {
    let with_body = |body: &str| {
        let source = format!(
            "#version 450
            layout(binding = 0) buffer Data {{ uint data[]; }};
            void main() {{ {body} }}"
        );
        Statistics::of(&Shader::glsl("comp", &source).words)
            .unwrap()
            .peak_live_values
    };
    let (loads, sum) = ("uint a = data[0], b = data[1], c = data[2];", "data[3] = a + b + c;");
    let busy = "for (uint i = 0; i < 9; i++) { uint x = data[i], y = data[x], z = data[y]; data[4] = x + y + z; }";
    assert_eq!(with_body(&format!("{loads} {sum}")), 3);
    assert_eq!(with_body(&format!("{busy} {loads} {sum}")), 4);
    assert_eq!(with_body(&format!("{loads} {busy} {sum}")), 7);
}

#[test]
fn passes_are_listed_in_the_order_that_they_first_run() {
    let trace = optimize(&KERNEL.words, &options(|options| options.passes.time = true))
        .unwrap()
        .trace;
    let mut run = Vec::new();
    for (name, _) in trace.times {
        // `emit` is no pass, and `prefetch` drops the notes of an earlier run ahead of its turn.
        if !matches!(name, "emit" | "prefetch") && !run.contains(&name) {
            run.push(name);
        }
    }
    assert!(run.len() > 20, "{run:?}");
    let listed: Vec<&str> = spvopt::passes()
        .map(|pass| pass.name)
        .filter(|name| run.contains(name))
        .collect();
    assert_eq!(listed, run);
}
