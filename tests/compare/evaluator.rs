//! The constant evaluator against lavapipe, at every width and on every combination of edge values.
//!
//! The optimizer and the interpreter share it, so a fault in it could not show by comparing those two. Here lavapipe
//! computes each result from operands in a buffer. A module that computes the same from constants must then be refined
//! by one that stores what lavapipe gave, which leaves out just the results that SPIR-V does not define.

use std::fmt::Write;

use half::f16;
use spvopt::compare::{Report, Settings, Verdict, compare};

use crate::support::{Shader, vulkan};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Int(u32),
    Float(u32),
}

use Format::{Float, Int};

const INTS: [Format; 4] = [Int(8), Int(16), Int(32), Int(64)];
const FLOATS: [Format; 3] = [Float(16), Float(32), Float(64)];

impl Format {
    fn width(self) -> u32 {
        let (Int(width) | Float(width)) = self;
        width
    }

    fn name(self) -> String {
        format!("%{}{}", if matches!(self, Int(_)) { 'u' } else { 'f' }, self.width())
    }

    fn float_bits(self, number: f64) -> u64 {
        [f16::from_f64(number).to_bits().into(), (number as f32).to_bits().into(), number.to_bits()]
            [self.width() as usize / 32]
    }

    /// Denormals are left out, as a device may flush them and the optimizer folds nothing that has one.
    fn edges(self) -> Vec<u64> {
        let (width, ones) = (u64::from(self.width()), u64::MAX >> (64 - self.width()));
        if let Int(_) = self {
            let (highest, mixed) = (ones >> 1, 0x9e37_79b9_7f4a_7c15 & ones);
            return vec![0, 1, 7, width - 1, width, ones, highest + 1, mixed, 2, highest, highest + 2, ones - 6];
        }
        let (one, infinity) = (self.float_bits(1.0), self.float_bits(f64::INFINITY));
        let numbers = [
            0.0,
            1.0,
            -1.5,
            2.5,
            -0.1,
            f64::NAN,
            f64::INFINITY,
            -f64::INFINITY,
            -0.0,
            3.0,
            127.5,
            -128.0,
            255.75,
            32768.0,
        ];
        // The last is twice the smallest normal: a result that only rounds up to a normal may be flushed too.
        let neighbours = [one - 1, one + 1, infinity - 1, 2 << infinity.trailing_zeros()];
        numbers.map(|number| self.float_bits(number)).into_iter().chain(neighbours).collect()
    }

    fn flush(self, bits: u64) -> u64 {
        let is_denormal = matches!(self, Float(_)) && bits & self.float_bits(f64::INFINITY) == 0;
        if is_denormal { bits & 1 << (self.width() - 1) } else { bits }
    }
}

/// A loop of `trips` over `%i`, whose body reads `%table` and writes `%results`. The table is in a buffer if no
/// constants are given.
fn module([input, output]: [Format; 2], constants: Option<&[u64]>, trips: usize, mode: &str, body: &str) -> Shader {
    let (class, (input_name, output_name)) =
        (if constants.is_some() { "Private" } else { "StorageBuffer" }, (input.name(), output.name()));
    let capabilities = [
        "Shader",
        "Int8",
        "Int16",
        "Int64",
        "Float16",
        "Float64",
        "StorageBuffer8BitAccess",
        "StorageBuffer16BitAccess",
        mode,
    ];
    let mut text: String = capabilities.map(|capability| format!("OpCapability {capability}\n")).concat();
    text += "%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %table %results\nOpExecutionMode %main LocalSize 1 1 1\n";
    text.extend(FLOATS.map(|format| format!("OpExecutionMode %main {mode} {}\n", format.width())));
    for (binding, name, format) in
        [(0, "results", output), (1, "table", input)].into_iter().take(2 - usize::from(constants.is_some()))
    {
        let stride = format.width() / 8;
        writeln!(
            text,
            "OpDecorate %{name} DescriptorSet 0\nOpDecorate %{name} Binding {binding}\nOpDecorate %{name}_block Block"
        )
        .unwrap();
        writeln!(text, "OpMemberDecorate %{name}_block 0 Offset 0\nOpDecorate %{name}_array ArrayStride {stride}")
            .unwrap();
    }
    text.extend(INTS.map(|format| format!("{} = OpTypeInt {} 0\n", format.name(), format.width())));
    text.extend(FLOATS.map(|format| format!("{} = OpTypeFloat {}\n", format.name(), format.width())));
    text.extend((0..32).map(|number| format!("%c{number} = OpConstant %u32 {number}\n")));
    let table = constants.map_or(
        "%table_array = OpTypeRuntimeArray %input\n%table_block = OpTypeStruct %table_array".into(),
        |constants| {
            let words = |bits: u64| {
                if input.width() == 64 { format!("!{} !{}", bits as u32, bits >> 32) } else { format!("!{bits}") }
            };
            let members: String = constants
                .iter()
                .enumerate()
                .map(|(at, &bits)| format!("%k{at} = OpConstant %input {}\n", words(bits)))
                .collect();
            let names: String = (0..constants.len()).map(|at| format!(" %k{at}")).collect();
            format!(
                "{members}%length = OpConstant %u32 {}\n%table_array = OpTypeArray %input %length
            %table_block = OpTypeStruct %table_array\n%array = OpConstantComposite %table_array{names}
            %contents = OpConstantComposite %table_block %array",
                constants.len()
            )
        },
    );
    let initializer = if constants.is_some() { "%contents" } else { "" };
    text += &format!(
        "{table}
        %void = OpTypeVoid\n%function = OpTypeFunction %void\n%bool = OpTypeBool\n%trips = OpConstant %u32 {trips}
        %results_array = OpTypeRuntimeArray %output\n%results_block = OpTypeStruct %results_array
        %to_table = OpTypePointer {class} %table_block\n%to_results = OpTypePointer StorageBuffer %results_block
        %to_operand = OpTypePointer {class} %input\n%to_result = OpTypePointer StorageBuffer %output
        %table = OpVariable %to_table {class} {initializer}\n%results = OpVariable %to_results StorageBuffer
        %main = OpFunction %void None %function\n%entry = OpLabel\nOpBranch %loop
        %loop = OpLabel\n%i = OpPhi %u32 %c0 %entry %next %loop
        {body}
        %next = OpIAdd %u32 %i %c1\n%more = OpULessThan %bool %next %trips
        OpLoopMerge %end %loop DontUnroll\nOpBranchConditional %more %loop %end
        %end = OpLabel\nOpReturn\nOpFunctionEnd"
    );
    Shader::assembly(&text.replace("%input", &input_name).replace("%output", &output_name))
}

/// Applies each operation to the operands that the digits of `%i`, in base `edges`, pick from the table.
fn body(operations: &[&str], arity: usize, edges: usize) -> String {
    let mut text = format!("%digits0 = OpCopyObject %u32 %i\n%first = OpIMul %u32 %i %c{}\n", operations.len());
    for at in 0..arity {
        writeln!(
            text,
            "%digit{at} = OpUMod %u32 %digits{at} %c{edges}\n%digits{} = OpUDiv %u32 %digits{at} %c{edges}",
            at + 1
        )
        .unwrap();
        writeln!(text, "%from{at} = OpAccessChain %to_operand %table %c0 %digit{at}\n%x{at} = OpLoad %input %from{at}")
            .unwrap();
    }
    let operands: String = (0..arity).map(|at| format!(" %x{at}")).collect();
    for (at, name) in operations.iter().enumerate() {
        let is_test = ["Equal", "Than", "OpIsNan", "OpIsInf"].iter().any(|ending| name.ends_with(ending));
        text += &match name.starts_with("Op") {
            true if is_test => format!("%t{at} = {name} %bool{operands}\n%r{at} = OpSelect %u32 %t{at} %c1 %c0\n"),
            true => format!("%r{at} = {name} %output{operands}\n"),
            false => format!("%r{at} = OpExtInst %output %glsl {name}{operands}\n"),
        };
        writeln!(text, "%at{at} = OpIAdd %u32 %first %c{at}\n%to{at} = OpAccessChain %to_result %results %c0 %at{at}")
            .unwrap();
        writeln!(text, "OpStore %to{at} %r{at}").unwrap();
    }
    text
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// Compares the evaluator with lavapipe's results, after `tamper` has seen those.
fn run(formats @ [input, output]: [Format; 2], operations: &[&str], arity: usize, tamper: fn(&mut [u64])) -> Report {
    let mut edges = input.edges();
    edges.truncate(if arity > 2 { 8 } else { edges.len() });
    // Which of two zeros is the smaller is left open, and the optimizer does not fold it.
    edges.retain(|&bits| !operations.contains(&"FMin") || bits != input.float_bits(-0.0));
    let (trips, body) = (edges.len().pow(arity as u32), body(operations, arity, edges.len()));
    let [input_bytes, output_bytes] = formats.map(|format| format.width() as usize / 8);
    let table: Vec<u8> = edges.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(input_bytes)).collect();
    let table = table.chunks(4).map(|bytes| little_endian(bytes) as u32).collect();
    let count = trips * operations.len();
    let on_device = module(formats, None, trips, "SignedZeroInfNanPreserve", &body);
    let buffers = vulkan::run_compute(&on_device.words, 1, &[vec![0; (count * output_bytes).div_ceil(4)], table]);
    let bytes: Vec<u8> = buffers[0].iter().flat_map(|word| word.to_le_bytes()).collect();
    let number = |bytes: &[u8]| output.flush(little_endian(bytes));
    let mut results: Vec<u64> = bytes.chunks(output_bytes).take(count).map(number).collect();
    tamper(&mut results);

    let evaluated = module(formats, Some(&edges), trips, "DenormFlushToZero", &body);
    let copy = "%from = OpAccessChain %to_operand %table %c0 %i\n%x = OpLoad %input %from
        %to = OpAccessChain %to_result %results %c0 %i\nOpStore %to %x";
    let observed = module([output; 2], Some(&results), count, "DenormFlushToZero", copy);
    let mut settings = Settings::default();
    settings.seeds = 0..1;
    compare(&evaluated.words, &observed.words, &settings).unwrap()
}

#[track_caller]
fn check(formats: [Format; 2], arity: usize, operations: &str) {
    let operations: Vec<&str> = operations.split_whitespace().collect();
    let report = run(formats, &operations, arity, |_| {});
    assert_eq!(report.verdict, Verdict::Same, "{formats:?} {operations:?}: {report}");
    // Even of the bit fields, whose offset and count must be small, one result in eight is defined.
    assert!(report.values * 8 >= operations.len() * 8usize.pow(arity as u32), "{formats:?} {operations:?}: {report}");
}

#[test]
fn integers() {
    for int in INTS {
        check([int; 2], 1, "OpSNegate OpNot SAbs SSign");
        check([int; 2], 2, "OpIAdd OpISub OpIMul OpUDiv OpUMod OpSDiv OpSRem OpSMod UMin UMax SMin SMax");
        check(
            [int; 2],
            2,
            "OpBitwiseAnd OpBitwiseOr OpBitwiseXor OpShiftLeftLogical OpShiftRightLogical OpShiftRightArithmetic",
        );
        check([int; 2], 3, "UClamp SClamp");
        let comparisons = "OpIEqual OpINotEqual OpULessThan OpULessThanEqual OpUGreaterThan OpUGreaterThanEqual
            OpSLessThan OpSLessThanEqual OpSGreaterThan OpSGreaterThanEqual";
        check([int, Int(32)], 2, comparisons);
    }
}

/// Vulkan has these for 32 bits only.
#[test]
fn bits() {
    check([Int(32); 2], 1, "OpBitReverse OpBitCount FindILsb FindUMsb FindSMsb");
    check([Int(32); 2], 3, "OpBitFieldUExtract OpBitFieldSExtract");
    check([Int(32); 2], 4, "OpBitFieldInsert");
}

#[test]
fn floats() {
    for float in FLOATS {
        check([float; 2], 1, "OpFNegate FAbs Floor Ceil Trunc RoundEven Fract FSign Sqrt");
        check([float; 2], 2, "OpFAdd OpFSub OpFMul OpFDiv Step");
        check([float; 2], 2, "FMin FMax NMin NMax");
        check([float; 2], 3, "FClamp NClamp");
        check([float, Int(32)], 1, "OpIsNan OpIsInf");
        let relations = ["Equal", "NotEqual", "LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual"];
        check([float, Int(32)], 2, &relations.map(|relation| format!("OpFOrd{relation} OpFUnord{relation} ")).concat());
    }
}

#[test]
fn conversions() {
    let all = || INTS.into_iter().chain(FLOATS);
    for formats in all().flat_map(|from| all().map(move |to| [from, to])).filter(|[from, to]| from != to) {
        let operations = match formats {
            [Int(_), Int(_)] => "OpUConvert OpSConvert",
            [Int(_), Float(_)] => "OpConvertUToF OpConvertSToF",
            [Float(_), Int(_)] => "OpConvertFToU OpConvertFToS",
            [Float(_), Float(_)] => "OpFConvert",
        };
        check(formats, 1, operations);
    }
}

#[test]
fn one_wrong_bit_would_be_noticed() {
    let report = run([Int(16); 2], &["OpIMul"], 2, |results| results[100] ^= 1);
    assert!(matches!(report.verdict, Verdict::Different(_)), "{report}");
}
