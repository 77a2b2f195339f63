//! Builds a copy of examples/game with Cargo, as its author would. It is one test, since Cargo builds one thing at a time.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::KERNEL;
use super::sandbox::{Run, Sandbox, files_under};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

struct Game(Sandbox);

impl Game {
    fn new() -> Self {
        let (sandbox, example) = (Sandbox::new(), Path::new(ROOT).join("examples/game"));
        for folder in ["shaders", "src"] {
            for file in files_under(&example.join(folder)) {
                sandbox.write(
                    &format!("{folder}/{file}"),
                    fs::read(example.join(folder).join(file)).unwrap(),
                );
            }
        }
        let read = |path: &str| fs::read_to_string(example.join(path)).unwrap();
        sandbox.write("build.rs", read("build.rs"));
        sandbox.write(
            "Cargo.toml",
            read("Cargo.toml").replace("\"../..\"", &format!("{ROOT:?}")),
        );
        sandbox.write("Cargo.lock", read("../../Cargo.lock"));
        Self(sandbox)
    }

    /// Our own target folder is used, which has most of the dependencies already.
    fn cargo(&self, arguments: &str) -> Run {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        self.0.run(
            Command::new(env!("CARGO"))
                .args(arguments.split(' '))
                .arg("--offline")
                .env("CARGO_TARGET_DIR", target)
                .env("CARGO_INCREMENTAL", "0"),
        )
    }

    /// The modules that the game has included, each of which must be in `OUT_DIR` and valid.
    fn modules(&self) -> Vec<String> {
        let messages = self.cargo("run --message-format json").succeeds().stdout;
        let mut json = messages
            .lines()
            .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        let script = json
            .rfind(|message| message["reason"] == "build-script-executed")
            .unwrap();
        let folder = Path::new(script["out_dir"].as_str().unwrap()).join("shaders");
        let files = files_under(&folder);
        for file in &files {
            let bytes = self.0.module(folder.join(file).to_str().unwrap()).bytes().len();
            assert!(
                messages.contains(&format!("\n{file}: {bytes} bytes\n")),
                "{file} in {messages}"
            );
        }
        assert_eq!(messages.matches(" bytes\n").count(), files.len());
        files
    }
}

#[test]
fn the_example_crate_follows_its_shaders() {
    let game = Game::new();
    let expected = [
        "particles.amd.spv",
        "particles.spv",
        "post/tonemap.frag.adreno.spv",
        "post/tonemap.frag.spv",
        "post/tonemap.frag.vignette.spv",
        "sprite.frag.shaded.spv",
        "sprite.shaded.spv",
        "sprite.stereo.spv",
    ];
    assert_eq!(game.modules(), expected);
    assert!(!game.cargo("build").succeeds().stderr.contains("Compiling"));

    let odd = "2 \"é\" */ {x}\\.spv";
    game.0.write(&format!("shaders/{odd}"), KERNEL.bytes());
    assert_eq!(game.modules(), [&[odd][..], &expected].concat());
    fs::remove_file(game.0.path(&format!("shaders/{odd}"))).unwrap();
    assert_eq!(game.modules(), expected);

    let mut future = KERNEL.bytes();
    future[5] = 9;
    game.0.write("shaders/future.spv", future);
    game.0
        .write("shaders/post/silent.wgsl", "@compute @workgroup_size(1) fn main() {}");
    game.cargo("build").exits(
        101,
        &[
            "future.spv: the module cannot be rewritten",
            "silent.wgsl: verification is inconclusive",
        ],
    );

    let fragment = String::from_utf8(game.0.read("shaders/sprite.frag")).unwrap();
    game.0
        .write("shaders/sprite.frag", fragment.replace("= 0) in", "= 1) in"));
    game.0.write("shaders/one.wgsl", "\nfn main() { missing(); }");
    game.0.write("shaders/two.spv", "not a module");
    game.cargo("build").exits(
        101,
        &[
            "shaders/one.wgsl:2:",
            "{ missing(); }",
            "shaders/two.spv: not SPIR-V",
            "shaders/sprite.wgsl: with shaders/sprite.frag: the stages do not match",
        ],
    );
    game.0.write("shaders/one.spv", KERNEL.bytes());
    game.cargo("build").exits(
        101,
        &["shaders/one.wgsl: it would have the same output name as shaders/one.spv"],
    );
    fs::remove_file(game.0.path("shaders/sprite.wgsl")).unwrap();
    game.cargo("build")
        .exits(101, &["shaders/sprite.wgsl: there is no shader at this path"]);
}
