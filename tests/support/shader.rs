//! A module under test. Each one, made by a front end or by spvopt, has passed spirv-val.

use std::fs;

use regex::Regex;
use spvopt::Options;
use spvopt::compare::{Settings, Verdict, compare};

use super::{glsl, tools};

/// The Vulkan version that shaders are compiled for unless a test says otherwise.
const DEFAULT_ENV: &str = "vulkan1.2";

/// Enough runs of the interpreter to meet each subgroup size.
const SEEDS: std::ops::Range<u64> = 0..12;

#[derive(Clone)]
pub struct Shader {
    pub words: Vec<u32>,
    env: &'static str,
    /// Part of the reason for which the interpreter is expected not to reach a verdict.
    excuse: Option<&'static str>,
}

impl Shader {
    /// Takes a module that must be valid for a Vulkan version, such as `vulkan1.2`.
    #[track_caller]
    pub fn new(words: Vec<u32>, env: &'static str) -> Self {
        let shader = Self {
            words,
            env,
            excuse: None,
        };
        if let Err(complaint) = shader.run_tool("spirv-val", &["--target-env", env, "--scalar-block-layout"]) {
            panic!("{complaint}\n{}", shader.disassemble());
        }
        shader
    }

    /// Compiles GLSL for a stage, named as glslang does: `comp`, `frag`, `vert` and so on.
    #[track_caller]
    pub fn glsl(stage: &str, source: &str) -> Self {
        Self::glsl_with(stage, DEFAULT_ENV, &[], source)
    }

    /// The same, for another Vulkan version or with more flags for glslang.
    #[track_caller]
    pub fn glsl_with(stage: &str, env: &'static str, flags: &[&str], source: &str) -> Self {
        if flags.is_empty() {
            let words = glsl::compile(stage, env, source.trim_start());
            return Self::new(words.unwrap_or_else(|complaint| panic!("{complaint}")), env);
        }
        Self::build(
            "glslang",
            &format!("shader.{stage}"),
            env,
            &[&["-V"], flags].concat(),
            source,
        )
    }

    /// Assembles SPIR-V text.
    #[track_caller]
    pub fn assembly(source: &str) -> Self {
        Self::build("spirv-as", "shader.spvasm", DEFAULT_ENV, &[], source)
    }

    #[track_caller]
    fn build(tool: &str, file: &str, env: &'static str, flags: &[&str], source: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(file), source.trim_start()).unwrap();
        let args = [flags, &["--target-env", env, file, "-o", "out.spv"]].concat();
        tools::run(tool, folder.path(), &args).unwrap_or_else(|complaint| panic!("{complaint}"));
        Self::new(
            spvopt::words_from_bytes(&fs::read(folder.path().join("out.spv")).unwrap()).unwrap(),
            env,
        )
    }

    /// Lets the comparison after optimizing be inconclusive, if the reason that it gives contains this text.
    pub fn inconclusive_because(mut self, reason: &'static str) -> Self {
        self.excuse = Some(reason);
        self
    }

    /// Optimizes with the default options.
    #[track_caller]
    pub fn optimize(&self) -> Self {
        self.optimize_with(&Options::default())
    }

    /// Optimizes, and checks that the module was understood, and that the output is valid and behaves the same.
    #[track_caller]
    pub fn optimize_with(&self, options: &Options) -> Self {
        let optimized = spvopt::optimize(&self.words, options).unwrap();
        assert_eq!(optimized.warning, None);
        let output = Self {
            excuse: self.excuse,
            ..Self::new(optimized.words, self.env)
        };
        let mut settings = Settings::for_options(options);
        settings.seeds = SEEDS;
        let report = compare(&self.words, &output.words, &settings).unwrap();
        let is_accepted = match &report.verdict {
            Verdict::Same => true,
            Verdict::Inconclusive(reason) => self.excuse.is_some_and(|excuse| reason.to_string().contains(excuse)),
            Verdict::Different(_) => false,
        };
        assert!(is_accepted, "{report}\n{}", self.beside(&output));
        output
    }

    /// Optimizes with these flags of the command line.
    #[track_caller]
    pub fn optimize_as(&self, flags: &str) -> Self {
        let mut options = Options::default();
        options.apply_flags(flags.split_whitespace()).unwrap();
        self.optimize_with(&options)
    }

    /// What one pass has to say of this module.
    pub fn remarks(&self, pass: &str) -> Vec<String> {
        let mut options = Options::default();
        options.explain = true;
        let remarks = spvopt::optimize(&self.words, &options).unwrap().remarks;
        remarks
            .into_iter()
            .filter(|remark| remark.pass == pass)
            .map(|remark| remark.message)
            .collect()
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    fn run_tool(&self, tool: &str, flags: &[&str]) -> Result<String, String> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("in.spv"), self.bytes()).unwrap();
        tools::run(tool, folder.path(), &[flags, &["in.spv"]].concat())
    }

    pub fn disassemble(&self) -> String {
        self.run_tool("spirv-dis", &["--no-header"])
            .unwrap_or_else(|complaint| complaint)
    }

    /// Asserts how many lines of the disassembly match each regular expression.
    #[track_caller]
    pub fn assert_counts(&self, expected: &[(&str, usize)]) -> &Self {
        let text = self.disassemble();
        for &(pattern, count) in expected {
            let regex = Regex::new(pattern).unwrap();
            assert_eq!(
                text.lines().filter(|line| regex.is_match(line)).count(),
                count,
                "{pattern} in\n{text}"
            );
        }
        self
    }

    /// Asserts that the first matches of some regular expressions in the disassembly come in this order.
    #[track_caller]
    pub fn assert_order(&self, patterns: &[&str]) -> &Self {
        let text = self.disassemble();
        let first = |pattern: &&str| Regex::new(pattern).unwrap().find(&text).map(|found| found.start());
        let starts: Option<Vec<usize>> = patterns.iter().map(first).collect();
        assert!(
            starts.is_some_and(|starts| starts.is_sorted()),
            "{patterns:?} in\n{text}"
        );
        self
    }

    /// The IR of this module and of what has been made of it, for a snapshot.
    pub fn beside(&self, after: &Self) -> String {
        let [before, after] = [self, after].map(|shader| spvopt::print_ir(&shader.words).unwrap());
        format!("{before}\n-- becomes --\n\n{after}")
    }
}
