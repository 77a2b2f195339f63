//! Debug information stays true, and never changes the code.

use std::collections::HashMap;

use spvopt::{Options, Strip};

use super::samples;
use crate::support::Shader;

/// What a debugger would say of a module, read from its disassembly.
#[derive(Default)]
struct Debugger {
    /// The opcode and operands of each result. An extended instruction goes by its own name.
    definitions: HashMap<String, Vec<String>>,
    /// Each opcode in a function, with where it is, such as `twice:6 in main:26`.
    places: Vec<(String, String)>,
    /// Each variable or member, with the opcode or constant that it is said to take.
    values: Vec<(String, String)>,
}

impl Debugger {
    fn open(shader: &Shader) -> Self {
        let (mut debugger, mut line, mut scope) = (Self::default(), String::new(), Vec::new());
        let mut values = Vec::new();
        for text in shader.disassemble().lines() {
            let (result, text) = text.split_once(" = ").unwrap_or(("", text));
            let mut words: Vec<String> = text
                .split_whitespace()
                .map(|word| word.trim_matches('"').into())
                .collect();
            if words.first().is_some_and(|op| op == "OpExtInst") {
                words.drain(..3);
            }
            match words.first().map_or("", String::as_str) {
                "OpLabel" => (line, scope) = Default::default(),
                "OpNoLine" | "DebugNoLine" => line.clear(),
                "OpLine" | "DebugLine" => line = number(&words[2]).into(),
                "DebugScope" | "DebugNoScope" => scope = words[1..].to_vec(),
                "DebugValue" => values.push(words.clone()),
                op => debugger.places.push((op.into(), debugger.place(&line, &scope))),
            }
            debugger.definitions.insert(result.trim().into(), words);
        }
        debugger.values = values.iter().map(|words| debugger.value(words)).collect();
        debugger
    }

    /// The name of a variable, or of the function around a scope.
    fn name(&self, id: &str) -> &str {
        match &self.definitions[id][..] {
            [op, _, _, _, parent, ..] if op == "DebugLexicalBlock" => self.name(parent),
            [op, ..] if op == "DebugCompilationUnit" => "",
            [op, text] if op == "OpString" => text,
            words => self.name(&words[1]),
        }
    }

    /// `scope` is a lexical scope, and the call that it is inlined at if there is one.
    fn place(&self, line: &str, scope: &[String]) -> String {
        let here = format!("{}:{line}", scope.first().map_or("", |scope| self.name(scope)));
        match scope.get(1).map(|call| &self.definitions[call]) {
            Some(call) => format!("{here} in {}", self.place(number(&call[1]), &call[2..])),
            None => here,
        }
    }

    fn value(&self, marker: &[String]) -> (String, String) {
        let members = marker[4..].iter().map(|index| format!(".{}", number(index)));
        let definition = &self.definitions[&marker[2]];
        let value = if definition[0] == "OpConstant" {
            &definition[2]
        } else {
            &definition[0]
        };
        (
            [self.name(&marker[1]).into()].into_iter().chain(members).collect(),
            value.clone(),
        )
    }
}

fn number(literal_or_constant: &str) -> &str {
    literal_or_constant.trim_start_matches("%uint_")
}

/// What one key is paired with, in order, without repeats in a row.
fn listed<'a>(pairs: &'a [(String, String)], key: &str) -> Vec<&'a str> {
    let mut found: Vec<&str> = pairs
        .iter()
        .filter(|pair| pair.0 == key)
        .map(|pair| pair.1.as_str())
        .collect();
    found.dedup();
    found
}

#[test]
fn inlined_code_keeps_its_lines() {
    let debugger = Debugger::open(&samples::calls(&["-g"]).optimize());
    for (op, line) in [
        ("OpIMul", ":6"),
        ("OpBitwiseXor", ":12"),
        ("OpUDiv", ":14"),
        ("OpULessThan", ":18"),
        ("OpStore", ":26"),
    ] {
        assert_eq!(listed(&debugger.places, op), [line], "{op}");
    }
}

#[test]
fn inlined_code_knows_the_calls_that_it_came_from() {
    let debugger = Debugger::open(&samples::calls(&["-gVS"]).optimize());
    assert_eq!(
        listed(&debugger.places, "OpIMul"),
        ["twice:6 in outer:12 in main:19", "twice:6 in main:26"]
    );
    assert_eq!(listed(&debugger.places, "OpUDiv"), ["outer:14 in main:19"]);
    assert_eq!(listed(&debugger.places, "OpShiftRightLogical"), ["main:23"]);
    assert_eq!(listed(&debugger.places, "OpStore"), ["main:26"]);
}

#[test]
fn calls_that_were_inlined_earlier_stay_in_the_chain() {
    let mut only_inner_calls = Options::default();
    only_inner_calls.passes.only = vec!["inline".into()];
    let shader = samples::calls(&["-gVS"]);
    let outer = regex::Regex::new(r"(%outer_u1_ = OpFunction %uint) None").unwrap();
    let guarded =
        Shader::assembly(&outer.replace(&shader.disassemble(), "$1 DontInline")).optimize_with(&only_inner_calls);
    guarded.assert_counts(&[("OpFunctionCall", 1)]);
    let debugger = Debugger::open(&Shader::assembly(&guarded.disassemble().replace("DontInline", "None")).optimize());
    assert_eq!(
        listed(&debugger.places, "OpIMul"),
        ["twice:6 in outer:12 in main:19", "twice:6 in main:26"]
    );
}

#[test]
fn promoted_variables_keep_their_values() {
    let optimized = samples::calls(&["-gVS"]).optimize();
    optimized.assert_counts(&[("OpVariable .* (Function|Private)", 0)]);
    let debugger = Debugger::open(&optimized);
    assert_eq!(listed(&debugger.values, "total"), ["OpLoad", "OpPhi", "OpIAdd"]);
    assert_eq!(listed(&debugger.values, "counter"), ["3", "OpPhi", "OpIAdd"]);
    // These are called from a loop, and have no value at the start of each call.
    assert_eq!(listed(&debugger.values, "doubled"), ["OpUndef", "OpIMul"]);
    assert_eq!(
        listed(&debugger.values, "pair.1"),
        ["OpUndef", "OpISub", "OpBitwiseXor"]
    );
    // The shift now runs whichever way the branch would have gone, so it is never the variable's value.
    assert_eq!(listed(&debugger.values, "picked"), ["1", "OpSelect"]);
    assert_eq!(listed(&debugger.values, "unused"), ["OpUndef"]);
}

#[test]
fn stripping_before_and_after_gives_the_same_code() {
    let mut strip_first = Options::default();
    strip_first.strip = Strip::Debug;
    let mut only_strip = strip_first.clone();
    only_strip.passes.skip = spvopt::passes()
        .filter(|pass| pass.is_optional)
        .map(|pass| pass.name.into())
        .collect();
    for shader in samples::in_every_form() {
        // Loading and writing once more numbers the ids of both in the same way.
        let [stripped_first, stripped_last] = [shader.optimize_with(&strip_first), shader.optimize()]
            .map(|optimized| optimized.optimize_with(&only_strip));
        assert_eq!(stripped_first.disassemble(), stripped_last.disassemble());
    }
}
