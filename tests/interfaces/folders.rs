//! Folders, and several inputs in one call.

use super::KERNEL;
use super::sandbox::Sandbox;
use crate::support::Shader;

const WGSL: &str = "@compute @workgroup_size(1) fn main() {}";

#[test]
fn the_layout_is_mirrored_and_a_bad_file_stops_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.spv", KERNEL.bytes());
    sandbox.write("in/b.spv", "damaged");
    sandbox.write("in/._a.spv", "what macOS leaves");
    sandbox.write("in/a.frag", "the source of a.spv");
    sandbox.write("in/café au lait/C.SPV", KERNEL.bytes());
    sandbox.write("in/deep/er/d.wgsl", WGSL);
    for threads in ["1", "3"] {
        sandbox
            .spvopt(&format!("in -o {threads} -j {threads}"))
            .exits(1, &["in/b.spv: not SPIR-V", "3 optimized, 1 failed"]);
        assert_eq!(sandbox.list(threads), ["a.spv", "café au lait/C.SPV", "deep/er/d.spv"]);
        assert_eq!(
            sandbox.read(&format!("{threads}/café au lait/C.SPV")),
            KERNEL.optimize().bytes()
        );
    }
}

#[test]
fn each_of_many_modules_gets_its_own_output() {
    const GENERATOR_WORD: usize = 2;
    let numbered = |shader: &Shader, number: u32| {
        let mut words = shader.words.clone();
        words[GENERATOR_WORD] = number;
        spvopt::bytes_from_words(&words)
    };
    let (sandbox, optimized) = (Sandbox::new(), KERNEL.optimize());
    let (good, bad): (Vec<u32>, Vec<u32>) = (0..500).partition(|number| number % 50 != 7);
    for &number in &good {
        sandbox.write(&format!("in/{number}.spv"), numbered(&KERNEL, number));
    }
    for number in bad {
        sandbox.write(&format!("in/{number}.spv"), "damaged");
    }
    for threads in ["1", "2"] {
        sandbox
            .spvopt(&format!("in -o {threads} -j {threads}"))
            .exits(1, &["in/457.spv: not SPIR-V", "490 optimized, 10 failed"]);
        for &number in &good {
            assert!(sandbox.read(&format!("{threads}/{number}.spv")) == numbered(&optimized, number));
        }
    }
}

#[test]
fn the_output_folder_is_never_read() {
    let sandbox = Sandbox::with_kernel();
    sandbox.spvopt(". -o out").succeeds();
    sandbox
        .shell("ln -s out alias; ln -s . loop; $SPVOPT . -o ./out/../out")
        .exits(0, &["1 optimized"]);
    assert_eq!(sandbox.list("out"), ["in.spv"]);
}

#[test]
fn a_new_folder_is_an_ordinary_one_and_holds_no_partial_file() {
    let sandbox = Sandbox::with_kernel();
    sandbox.write("large.wgsl", include_str!("../../shaders/path_tracer.wgsl"));
    sandbox
        .shell("umask 022; trap '' XFSZ; ulimit -f 2; $SPVOPT . -o out/")
        .exits(1, &["cannot write out/large.spv"]);
    assert_eq!(sandbox.list(""), ["in.spv", "large.wgsl", "out/in.spv"]);
    assert!(sandbox.shell("ls -ld out").stdout.starts_with("drwxr-xr-x"));
}

/// The first run waits for one of its inputs while the second makes the folder.
#[test]
fn two_runs_may_make_the_same_folder() {
    let sandbox = Sandbox::with_kernel();
    sandbox.write("b.wgsl", WGSL);
    let line =
        "mkfifo slow.spv; $SPVOPT in.spv slow.spv -o out & { $SPVOPT b.wgsl -o out/; cat in.spv >&3; } 3> slow.spv";
    sandbox.shell(&format!("{line}; wait $!")).succeeds();
    assert_eq!(sandbox.list("out"), ["b.spv", "in.spv", "slow.spv"]);
}

#[test]
fn a_folder_can_be_optimized_in_place() {
    let sandbox = Sandbox::with_kernel();
    sandbox.write("sub/b.spv", KERNEL.bytes());
    sandbox.spvopt(". -o .").exits(0, &["2 optimized"]);
    assert_eq!(sandbox.list(""), ["in.spv", "sub/b.spv"]);
    assert_eq!(sandbox.read("sub/b.spv"), KERNEL.optimize().bytes());
}

#[test]
fn a_run_in_place_knows_its_own_earlier_output_from_another_module() {
    let sandbox = Sandbox::new();
    sandbox.write("a.wgsl", WGSL);
    sandbox.spvopt(". -o .").succeeds();
    sandbox.write("a.wgsl", WGSL.replace('1', "7"));
    sandbox.spvopt(". -o .").exits(0, &["1 optimized"]);
    sandbox.module("a.spv").assert_counts(&[("LocalSize 7", 1)]);

    sandbox.write("a.spv", KERNEL.bytes());
    sandbox.spvopt(". -o .").exits(1, &["a.wgsl", "a.spv"]);
    assert_eq!(sandbox.read("a.spv"), KERNEL.bytes());
}

#[test]
fn a_new_folder_may_end_in_a_dot() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.spv", KERNEL.bytes());
    sandbox.spvopt("in -o first/.").succeeds();
    sandbox.spvopt("in/a.spv -o second/deep/.").succeeds();
    assert_eq!(sandbox.list(""), ["first/a.spv", "in/a.spv", "second/deep/a.spv"]);
}

#[test]
fn a_source_that_naga_panics_on_stops_nothing() {
    let sandbox = Sandbox::with_kernel();
    sandbox.write(
        "bad.wgsl",
        WGSL.replace("{}", "{ var x = 1lu; let zeros = countLeadingZeros(x); }"),
    );
    let run = sandbox
        .spvopt(". -o out")
        .exits(1, &["bad.wgsl: naga has failed", "1 optimized, 1 failed"]);
    assert!(!run.stderr.contains("panicked"), "{}", run.stderr);
    // Tests always unwind, so the profile that users get is read.
    assert!(!include_str!("../../Cargo.toml").contains("\"abort\""));
}

#[test]
fn an_output_never_replaces_another_input() {
    let sandbox = Sandbox::new();
    sandbox.write("top/sub/sub/a.spv", KERNEL.bytes());
    sandbox.write("top/sub/a.spv", KERNEL.optimize().bytes());
    sandbox
        .spvopt("top/sub -o top")
        .exits(1, &["top/sub/sub/a.spv", "would replace"]);
    assert_eq!(sandbox.read("top/sub/a.spv"), KERNEL.optimize().bytes());
}

#[test]
fn several_inputs_go_into_one_folder_unless_their_names_clash() {
    let sandbox = Sandbox::with_kernel();
    sandbox.write("other/in.wgsl", WGSL);
    sandbox.write("other/b.wgsl", WGSL);
    let table = sandbox.spvopt("in.spv other/b.wgsl -o both --stats").succeeds().stdout;
    assert_eq!(sandbox.list("both"), ["b.spv", "in.spv"]);
    assert!(table.lines().count() == 4 && table.ends_with("total\n"), "{table}");
    sandbox
        .spvopt("in.spv other -o clash")
        .exits(1, &["same file as other/in.wgsl", "1 optimized, 2 failed"]);
    assert_eq!(sandbox.list("clash"), ["b.spv"]);
}

#[test]
fn a_folder_with_no_modules_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("in/notes.txt", "");
    sandbox.spvopt("in -o out").exits(1, &["in: the folder holds no"]);
}
