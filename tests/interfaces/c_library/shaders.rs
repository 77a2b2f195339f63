//! The CMake function `spvopt_add_shaders`.

use super::{installed, script};

const PROJECT: &str = r#"cmake_minimum_required(VERSION 3.21)
    project(game NONE)
    find_package(spvopt REQUIRED)
    spvopt_add_shaders(compiled
        SOURCES "art/café au lait/a.comp" "art/[b].comp" BASE_DIRECTORY art OUTPUT_DIRECTORY spv
        COMPILE glslang -V --quiet <SOURCE> -o <OUTPUT> --depfile <DEPFILE>
        FLAGS --strip-debug ${MORE_FLAGS} OUTPUT_VARIABLE modules)
    spvopt_add_shaders(direct SOURCES art/c.wgsl FLAGS @flags.rsp DEPENDS flags.rsp)
    add_custom_command(OUTPUT archive COMMAND cat ${modules} > archive DEPENDS ${modules} COMMENT "Packing")
    add_custom_target(packed ALL DEPENDS archive)
    add_dependencies(packed compiled)"#;

const INCLUDER: &str = "#version 450
    #extension GL_GOOGLE_include_directive : require
    #include \"size.glsl\"
    layout(local_size_x = SIZE) in;
    void main() {}";

#[test]
fn a_build_redoes_exactly_what_a_change_affects() {
    let sandbox = installed();
    sandbox.write("CMakeLists.txt", PROJECT);
    sandbox.write("art/café au lait/a.comp", "#version 450\nvoid main() {}");
    sandbox.write("art/[b].comp", INCLUDER);
    sandbox.write("art/c.wgsl", "@compute @workgroup_size(1) fn main() {}");
    for (generator, has_restat) in [("Ninja", true), ("Unix Makefiles", false)] {
        // The pause gives a change a later time than the outputs have.
        let steps_after = |change: &str| {
            let log = script(&sandbox, &format!("sleep 0.02; {change}; cmake --build build"))
                .succeeds()
                .stderr;
            ["Compiling ", "Optimizing ", "Packing"].map(|step| log.matches(step).count())
        };
        sandbox.write("art/size.glsl", "#define SIZE 2\n");
        sandbox.write("flags.rsp", "");
        let configure = format!("rm -rf build; cmake -B build -G '{generator}' -DCMAKE_PREFIX_PATH=$PWD/prefix");
        assert_eq!(steps_after(&configure), [2, 3, 1], "{generator}");
        assert_eq!(sandbox.list("build/spv"), ["[b].comp.spv", "café au lait/a.comp.spv"]);
        assert_eq!(steps_after("true"), [0, 0, 0], "{generator}");

        assert_eq!(
            steps_after("echo '#define SIZE 7' > art/size.glsl"),
            [1, 1, 1],
            "{generator}"
        );
        sandbox
            .module("build/spv/[b].comp.spv")
            .assert_counts(&[("LocalSize 7", 1), ("OpName", 0)]);
        let packs = usize::from(!has_restat);
        assert_eq!(
            steps_after("echo '// A remark.' >> art/size.glsl"),
            [1, 1, packs],
            "{generator}"
        );
        assert_eq!(steps_after("true"), [0, 0, 0], "{generator}");
        assert_eq!(steps_after("echo --strip-debug > flags.rsp"), [0, 1, 0], "{generator}");
        sandbox.module("build/direct/art/c.spv").assert_counts(&[("OpName", 0)]);
        assert_eq!(
            steps_after("cmake -B build -DMORE_FLAGS=-Os")[1..],
            [2, packs],
            "{generator}"
        );
        assert_eq!(steps_after("touch prefix/bin/spvopt"), [0, 3, packs], "{generator}");
    }
}

/// DXC is not among the tools. This takes its arguments, and has glslang's HLSL front end do the work. Like DXC, it
/// lists one file on each line of a depfile, and escapes nothing.
const DXC: &str = r#"#!/usr/bin/env bash
    source=${@: -1} output=${@: -2:1}
    case "$*" in
        *"-MD -MF "*) printf '%s: %s \\\n %s\n' "$output" "$source" "${source%/*}/$HEADER" > "${@: -4:1}" ;;
        *-fcgl*) glslang -D -Od -V -S frag -e main "$source" -o "$output" ;;
    esac"#;

#[test]
fn the_rule_in_the_page_on_hlsl_follows_included_files_whatever_their_paths() {
    let page = include_str!("../../../docs/hlsl.md");
    let rule = page.split("```cmake").nth(1).unwrap().split("```").next().unwrap();
    let sandbox = installed();
    sandbox.write("prefix/bin/dxc", DXC);
    for (project, header) in [("plain", "sun.hlsli"), ("café au lait", "the sun.hlsli")] {
        sandbox.write(
            &format!("{project}/CMakeLists.txt"),
            format!("cmake_minimum_required(VERSION 3.21)\nproject(game NONE){rule}"),
        );
        sandbox.write(
            &format!("{project}/shaders/sky.hlsl"),
            format!("#include \"{header}\"\nfloat main() : SV_Target {{ return SUN; }}"),
        );
        for generator in ["Ninja", "Unix Makefiles"] {
            let compilations_after = |change: &str| {
                let start = format!("export HEADER='{header}' CMAKE_PREFIX_PATH=$PWD/prefix; chmod +x prefix/bin/dxc");
                let lines = format!("{start}; cd '{project}'; sleep 0.02; {change}; cmake --build build");
                script(&sandbox, &lines).succeeds().stderr.matches("Compiling ").count()
            };
            let define = |sun: u32| format!("echo '#define SUN {sun}' > \"shaders/$HEADER\"");
            let configure = format!("{}; rm -rf build; cmake -B build -G '{generator}'", define(2));
            let counts = [&configure, "true", &define(7), "true"].map(compilations_after);
            assert_eq!(counts, [1, 0, 1, 0], "{generator} in {project}");
            sandbox
                .module(&format!("{project}/build/pixel_shaders/sky.spv"))
                .assert_counts(&[("OpFunctionCall", 0), ("OpConstant %float 7", 1)]);
        }
    }
}
