//! Installs the C library with CMake, and builds and runs clients in C and C++ against it.

mod headers;
mod shaders;

use std::fs;
use std::path::Path;
use std::process::Command;

use super::options;
use super::sandbox::{Run, SPVOPT, Sandbox};
use crate::support::{Shader, tools};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Has spvopt's CMake project use what the tests have built already: their program, and their dependencies.
const QUICKLY: &str = r#"-DSPVOPT_CARGO="$CARGO" -DSPVOPT_CARGO_PROFILE=dev -DSPVOPT_CARGO_TARGET_DIR="$TARGET" -DSPVOPT_PROGRAM="$SPVOPT""#;

/// Runs a script that stops at its first error, with the pinned tools on its path.
fn script(sandbox: &Sandbox, lines: &str) -> Run {
    let mut bash = Command::new("bash");
    // Ninja reports a compiler's errors on standard output.
    bash.args(["-c", &format!("set -e; PATH=$TOOLS/bin:$PATH; exec >&2; {lines}")])
        .envs([("ROOT", ROOT), ("CARGO", env!("CARGO")), ("SPVOPT", SPVOPT)])
        .envs([
            ("CMAKE_GENERATOR", "Ninja"),
            ("CARGO_NET_OFFLINE", "true"),
            ("CARGO_INCREMENTAL", "0"),
        ])
        // Cargo has put its own folder there, which holds the shared library too.
        .env_remove("LD_LIBRARY_PATH")
        .env("TOOLS", tools::prefix())
        .env("TARGET", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
    sandbox.run(&mut bash)
}

/// A sandbox with spvopt in `prefix`, which is not where it was installed.
fn installed() -> Sandbox {
    let sandbox = Sandbox::new();
    let lines = format!(
        r#"cmake -S "$ROOT/capi" -B build -DCMAKE_INSTALL_LIBDIR=lib {QUICKLY}
        cmake --build build
        cmake --install build --prefix first
        mv first prefix
        rm -r build"#
    );
    script(&sandbox, &lines).succeeds();
    sandbox
}

#[test]
fn clients_in_c_and_cpp_get_what_the_rust_library_gives() {
    let sandbox = installed();
    let input = Shader::glsl(
        "comp",
        "#version 450
        layout(constant_id = 3) const uint STEP = 2;
        layout(constant_id = 4) const bool GOES_BACK = false;
        layout(binding = 0) buffer Data { uint data[]; };
        layout(binding = 1) uniform sampler2D unused;
        uint advance(uint value) { return GOES_BACK ? value - STEP : value + STEP; }
        void main() { data[0] = advance(data[0]); }",
    );
    sandbox.write("in.spv", input.bytes());
    let mut with_lines = spvopt::source::SourceOptions::default();
    with_lines.lines = true;
    let pyramid = fs::read(Path::new(ROOT).join("shaders/tile_downsample.wgsl")).unwrap();
    let pyramid = spvopt::source::load("pyramid.wgsl".as_ref(), &pyramid, &with_lines).unwrap();
    sandbox.write("pyramid.spv", spvopt::bytes_from_words(&pyramid));
    let vertex = "#version 450
        layout(location = 0) in vec4 at;
        layout(location = 0) out vec4 color;
        layout(location = 1) out vec4 unread;
        void main() { gl_Position = at; color = at * 2; unread = sqrt(at); }";
    let fragment = "#version 450
        layout(location = 0) in vec4 color;
        layout(location = 0) out vec4 pixel;
        void main() { pixel = color; }";
    sandbox.write("vertex.spv", Shader::glsl("vert", vertex).bytes());
    sandbox.write("fragment.spv", Shader::glsl("frag", fragment).bytes());
    let stripped = options(|options| {
        options
            .apply_flags(["--strip-debug", "--remove-unused-bindings"])
            .unwrap()
    });
    let expected = [
        ("plain.spv", input.optimize()),
        ("stripped.spv", input.optimize_with(&stripped)),
    ];

    let lines = r#"cmake -S "$ROOT/tests/interfaces/c_library" -B clients -DCMAKE_PREFIX_PATH="$PWD/prefix" -DTOOLS="$TOOLS"
        cmake --build clients
        ldd clients/c_shared | grep prefix/lib/libspvopt.so
        if ldd clients/c_static | grep spvopt; then exit 1; fi"#;
    script(&sandbox, lines).succeeds();
    for client in ["c_static", "c_shared", "cpp_static", "cpp_shared"] {
        let line = format!("rm -f plain.spv s*.spv; clients/{client} {}", env!("CARGO_PKG_VERSION"));
        assert_eq!(script(&sandbox, &line).succeeds().stderr, "", "{client}");
        for (name, module) in &expected {
            assert_eq!(sandbox.read(name), module.bytes(), "{name} of {client}");
        }
        sandbox
            .module("specialized.spv")
            .assert_counts(&[("Spec", 0), ("OpISub .* %uint_40", 1), ("Binding 1", 1)]);
    }
    sandbox
        .module("linked.spv")
        .assert_counts(&[("Sqrt", 0), ("BuiltIn Position", 1)]);
    let flags = [
        "--legalize-hlsl",
        "--merge-return",
        "--convert-relaxed-to-half",
        "--canonicalize-ids",
    ];
    let canonical = input.optimize_with(&options(|options| options.apply_flags(flags).unwrap()));
    assert_eq!(sandbox.read("canonical.spv"), canonical.bytes());
    sandbox
        .module("frozen.spv")
        .assert_counts(&[("Spec", 0), ("OpIAdd .* %uint_2", 1)]);
}

#[test]
fn the_example_runs_on_lavapipe() {
    let lines = r#"cmake -S "$ROOT/examples/specialize" -B example -DCMAKE_PREFIX_PATH="$PWD/prefix;$TOOLS"
        cmake --build example
        export VK_DRIVER_FILES=$(echo "$TOOLS"/share/vulkan/icd.d/*) MESA_SHADER_CACHE_DISABLE=true
        example/specialize example/shaders/series.comp.spv"#;
    script(&installed(), lines).exits(0, &["\n0 1 4 9 16 25 36 49\n0 3 14 39 84 155 258 399\n"]);
}

const HELLO: &str = "#include <spvopt.h>
    int main(void) { return spvopt_optimize(0, \"\", 0, 0) != SPVOPT_ERROR_NOT_SPIRV; }";

#[test]
fn pkg_config_finds_both_libraries_and_the_program() {
    let sandbox = installed();
    sandbox.write("main.c", HELLO);
    let lines = r#"export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
        "$(pkg-config --variable bindir spvopt)/spvopt" --version
        cc main.c -o shared $(pkg-config --cflags --libs spvopt)
        LD_LIBRARY_PATH=prefix/lib ./shared
        rm prefix/lib/libspvopt.so
        cc main.c -o static $(pkg-config --static --cflags --libs spvopt)
        ./static"#;
    script(&sandbox, lines).succeeds();
}

#[test]
fn it_can_be_part_of_another_project() {
    let as_subdirectory = r#"add_subdirectory("$ENV{ROOT}/capi" spvopt EXCLUDE_FROM_ALL)"#;
    let fetched = r#"set(BUILD_SHARED_LIBS ON)
        include(FetchContent)
        FetchContent_Declare(spvopt SOURCE_DIR "$ENV{ROOT}")
        FetchContent_MakeAvailable(spvopt)"#;
    for (inclusion, is_shared) in [(as_subdirectory, false), (fetched, true)] {
        let sandbox = Sandbox::with_kernel();
        sandbox.write("main.c", HELLO);
        let project = format!(
            "cmake_minimum_required(VERSION 3.21)
            project(engine C)
            {inclusion}
            add_executable(engine main.c)
            target_link_libraries(engine spvopt::spvopt)
            spvopt_add_shaders(shaders SOURCES in.spv)"
        );
        sandbox.write("CMakeLists.txt", project);
        let lines = format!("cmake -B build {QUICKLY}; cmake --build build; build/engine; ldd build/engine > ldd.txt");
        script(&sandbox, &lines).succeeds();
        assert_eq!(
            sandbox.read("ldd.txt").windows(9).any(|name| name == b"libspvopt"),
            is_shared
        );
        assert_eq!(sandbox.read("build/shaders/in.spv"), super::KERNEL.optimize().bytes());
    }
}

#[test]
#[ignore = "makes a release build from nothing: run it before a release"]
fn the_commands_in_the_docs_install_it() {
    let sandbox = Sandbox::with_kernel();
    let lines = r#"cmake -S "$ROOT/capi" -B build && cmake --build build && cmake --install build --prefix prefix
        prefix/bin/spvopt in.spv -o out.spv"#;
    script(&sandbox, lines).succeeds();
    assert_eq!(sandbox.read("out.spv"), super::KERNEL.optimize().bytes());
}
