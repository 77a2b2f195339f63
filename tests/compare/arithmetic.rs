//! Floats, undefined values, and the functions that the constant evaluator leaves to the interpreter.

use super::Template;

fn plain() -> Template {
    Template::compute(8, "")
}

fn fast() -> Template {
    plain().with(|settings| settings.fast_math = true)
}

#[test]
fn an_undefined_value_may_be_refined_but_not_made() {
    let (partial, whole) = ("uint v; if (n > 1) v = m; u = v;", "u = m;");
    plain().assert_same(partial, whole);
    assert_eq!(plain().difference(whole, partial).values[1], "undefined");
    plain().assert_same("u = n << m;", "u = n << (m & 31);");
    plain().difference("u = n << (m & 31);", "u = n << m;");
}

#[test]
fn a_false_operand_hides_an_undefined_one() {
    plain().assert_same(
        "bool v, c = n > 1; u = uint(mix(false, v, c));",
        "bool v, c = n > 1; u = uint(c && v);",
    );
}

#[test]
fn undefined_behaviour_may_not_be_added() {
    let difference = plain().difference("if (m != 0) u = n / m;", "uint q = n / m; if (m != 0) u = q;");
    assert_eq!(difference.values[1], "undefined: it divides by zero");
    let table = "uint table[2] = uint[](3, 5);";
    plain().difference(
        &format!("{table} if (n < 2) u = table[n];"),
        &format!("{table} m = table[n]; if (n < 2) u = m;"),
    );
}

#[test]
fn floats_are_compared_bit_for_bit() {
    for (exact, careless) in [
        ("x + 0.0", "x"),
        ("x - x", "0.0"),
        ("x / 3.0", "x * (1.0 / 3.0)"),
        ("(x + y) + 1.0", "x + (y + 1.0)"),
    ] {
        let [exact, careless] = [exact, careless].map(|expression| format!("f = {expression};"));
        plain()
            .with(|settings| settings.seeds = 0..42)
            .difference(&exact, &careless);
        fast().assert_same(&exact, &careless);
    }
}

#[test]
fn one_nan_is_as_good_as_another() {
    plain().assert_same(
        "f = uintBitsToFloat(0x7fc00000u) + x;",
        "f = uintBitsToFloat(0xffc00001u);",
    );
    plain().difference("f = uintBitsToFloat(0x7fc00000u) + x;", "f = x;");
}

#[test]
fn fast_math_excuses_only_rounding() {
    fast().difference("f = x / 3.0;", "f = x * 0.33;");
    // Rounding decides which side of a whole number each quotient is on.
    fast().assert_same(
        "f = floor(41.0 * (n & 3) / 41.0);",
        "f = floor(41.0 * (n & 3) * (1.0 / 41.0));",
    );
}

#[test]
fn under_fast_math_rounding_may_change_noise_that_seldom_matters() {
    let rarely = |seed| format!("f = floatBitsToUint({seed}) * 3141592653u >> 30 == 0 ? 1.0 : 2.0;");
    fast().assert_same(&rarely("x / 3.0 * y / 7.0 / 11.0"), &rarely("x * y * (1.0 / 231.0)"));
}

#[test]
fn under_fast_math_equal_results_may_come_apart() {
    let compared = |third| format!("float a = x / 3.0, b = {third}; f = a == b ? 1.0 : 2.0;");
    fast().assert_same(&compared("x / 3.0"), &compared("x * (1.0 / 3.0)"));
    plain().difference(&compared("x / 3.0"), &compared("x * (1.0 / 3.0)"));
}

#[test]
fn under_fast_math_one_result_may_move_while_others_stay_exact() {
    let sprite = |column| {
        format!(
            "float k = float(n & 1); f = 1.0;
             if (k + 2.0 == 3.0 && k * 5.0 == 5.0 && floor({column}) == 0.0) f = 2.0;"
        )
    };
    fast().assert_same(&sprite("41.0 * k / 41.0"), &sprite("41.0 * k * (1.0 / 41.0)"));
    fast().difference(&sprite("1.125 * k"), &sprite("0.875 * k"));
}

#[test]
fn under_fast_math_rounding_may_lead_to_a_branch_on_a_nan() {
    let rooted = |number| format!("f = x; if (n % 4 == 1 && sqrt({number} - 1.0) > 0.5) f = y;");
    let exact = rooted("41.0 * (n & 3) / 41.0");
    fast().assert_same(&exact, &rooted("41.0 * (n & 3) * (1.0 / 41.0)"));
    fast().difference(&rooted("1.125 * (n & 3)"), &rooted("0.875 * (n & 3)"));
}

#[test]
fn under_fast_math_rounding_may_pick_another_descriptor() {
    let template = Template::new(
        "frag",
        "layout(binding = 0) uniform sampler2D maps[4]; layout(push_constant) uniform P { uint n; };
        layout(location = 0) out vec4 c; void main() { c = texelFetch(maps[int($)], ivec2(0), 0); }",
    )
    .with(|settings| settings.fast_math = true);
    template.assert_same("41.0 * (n & 3) / 41.0", "41.0 * (n & 3) * (1.0 / 41.0)");
    template.difference("n & 3", "n & 1");
}

#[test]
fn under_fast_math_a_vector_whose_square_overflows_has_no_direction() {
    let vector = "vec2 v = vec2(x, n > 1 ? 1e30 : 1.0);";
    let whole = format!("{vector} f = normalize(v).y;");
    fast().assert_same(&whole, &format!("{vector} f = v.y * inversesqrt(dot(v, v));"));
    fast().difference(&whole, &format!("{vector} f = v.y * inversesqrt(dot(v, v) + 1.0);"));
}

#[test]
fn under_fast_math_a_product_with_zero_need_not_have_been_folded() {
    for product in ["v * zero", "dot(vec2(v), vec2(zero))", "(vec2(v) * zero).y"] {
        let kept = format!("float v, zero = 0.0; f = x + {product};");
        fast().assert_same("f = x;", &kept);
        plain().difference("f = x;", &kept);
    }
    fast().difference("f = x;", "float v; f = x + v * 1e-30;");
}

#[test]
fn functions_agree_with_their_definitions() {
    let operands = "vec3 a = vec3(x, y, 0.5), b = vec3(y, 0.25, -x); mat3 t = mat3(a, b, a * b) * 0.01 + mat3(1);";
    for (function, definition) in [
        ("dot(a, b)", "a.x * b.x + a.y * b.y + a.z * b.z"),
        (
            "(t * a).y + (a * t).z",
            "t[0].y * a.x + t[1].y * a.y + t[2].y * a.z + dot(a, t[2])",
        ),
        ("(transpose(t) * outerProduct(a, b))[2].x", "dot(t[0], a) * b.z"),
        ("determinant(t)", "dot(t[0], cross(t[1], t[2]))"),
        ("(inverse(t) * (t * a)).y", "a.y"),
        (
            "normalize(a).x + distance(a, b)",
            "a.x * inversesqrt(dot(a, a)) + length(a - b)",
        ),
        (
            "reflect(a, b).y + faceforward(a, a, b).x",
            "a.y - 2 * dot(a, b) * b.y + (dot(a, b) < 0 ? x : -x)",
        ),
        (
            "mix(x, y, 0.25) + mod(x, 0.75)",
            "x + (y - x) / 4 + x - 0.75 * floor(x / 0.75)",
        ),
        ("unpackHalf2x16(packHalf2x16(a.xy)).y", "y"),
        (
            "unpackSnorm4x8(packSnorm4x8(a.xyzz)).y",
            "round(clamp(y, -1, 1) * 127) / 127",
        ),
        ("ldexp(frexp(x, e), e) + modf(y, a.z)", "x + y - trunc(y)"),
    ] {
        let [function, definition] = [function, definition].map(|value| format!("{operands} int e; f = {value};"));
        fast().assert_same(&function, &definition);
    }
    plain().assert_same(
        "uint carry, high, low; uaddCarry(n, m, carry); umulExtended(n, 0x10000u, high, low); u = carry + high + low;",
        "u = uint(n + m < n) + (n >> 16) + (n << 16);",
    );
}

#[test]
fn bits_that_have_all_been_set_are_defined() {
    for word in [
        "bitfieldInsert(bitfieldInsert(v, n, 0, 16), n >> 16, 16, 16)",
        "(v & 0xffff0000u | n & 0xffff) & 0xffff | n & 0xffff0000u",
        "v << 16 << 16 | n",
    ] {
        plain().assert_same("u = n;", &format!("uint v; u = {word};"));
    }
    plain().difference("u = n;", "uint v; u = bitfieldInsert(v, n, 0, 31);");
}

#[test]
fn fast_math_may_lose_the_sign_of_a_zero_that_becomes_an_integer() {
    for bits in ["packHalf2x16(vec2($, 1))", "floatBitsToUint($)"] {
        let [negated, swapped] = ["-(x - x)", "x - x"].map(|zero| format!("f = x; u = {};", bits.replace('$', zero)));
        plain().difference(&negated, &swapped);
        fast().assert_same(&negated, &swapped);
    }
}

#[test]
fn encoded_floats_are_converted() {
    let template = Template::compute(
        8,
        "#extension GL_EXT_bfloat16 : enable
        #extension GL_EXT_float_e4m3 : enable
        #extension GL_EXT_float_e5m2 : enable",
    );
    for (ty, rounded) in [("bfloat16_t", "19 + k"), ("floate4m3_t", "20"), ("floate5m2_t", "20")] {
        template.assert_same(
            &format!("uint k = n & 1; f = float({ty}(19.03125 + k));"),
            &format!("uint k = n & 1; f = {rounded};"),
        );
    }
    template.difference("f = float(bfloat16_t(x));", "f = x;");
}

#[test]
fn long_vectors_are_computed_with_and_stored() {
    let template = Template::compute(
        1,
        "#extension GL_EXT_long_vector : enable
        layout(binding = 3) buffer Long { vector<float, 6> wide; };
        layout(binding = 3) buffer Plain { float words[]; };",
    );
    template.assert_same(
        "vector<float, 6> v = wide * x + wide; v[1] = y; f = v[n % 6];",
        "uint k = n % 6; f = k == 1 ? y : words[k] * x + words[k];",
    );
}
