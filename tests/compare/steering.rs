//! Inputs that are steered toward blocks, and the verdict when too few have run.

use spvopt::compare::{Reason, Verdict};

use super::Template;

#[test]
fn inputs_are_steered_through_nested_conditions() {
    let template = Template::compute(
        4,
        "layout(binding = 3) uniform Frame { uint flags; int mode; vec3 eye; };
        layout(binding = 4) uniform sampler2D image;
        bool has(uint bit) { return (flags >> bit & 1) != 0; }",
    );
    let code = |value| {
        format!(
            "u = 0;
            if (has(20) && has(27) && mode * 3 + 1 == 3001 && gl_GlobalInvocationID.y > 900)
                if (length(eye) > 5e4 && textureLod(image, vec2(x), 0).g < -7e3) u = {value};"
        )
    };
    assert!(template.difference(&code(1), &code(2)).is_steered);
}

#[test]
fn inputs_are_steered_away_from_long_loops_and_wild_indices() {
    let template = Template::compute(4, "").with(|settings| settings.step_limit = 20_000);
    template.difference(
        "u = 0; for (uint k = 0; k < n - 1000; k++) u += 2; f = 1;",
        "u = 2 * (n - 1000); f = 2;",
    );
    template.difference("uint a[2]; a[n - 5000] = m; u = m;", "u = m + 1;");
}

/// Many blocks behind a condition.
fn guarded(condition: &str) -> String {
    format!("u = n; if ({condition}) {{ {} }}", "if (x > u) u += m;".repeat(5))
}

#[test]
fn under_half_of_the_blocks_is_inconclusive() {
    let (template, rare) = (Template::compute(4, ""), guarded("n * n % 4 == 3"));
    for (first, second) in [(&*rare, "u = n;"), ("u = n;", &rare)] {
        assert_eq!(
            template.compare(first, second).verdict,
            Verdict::Inconclusive(Reason::FewBlocks(None))
        );
    }
    template
        .with(|settings| settings.min_coverage = 10)
        .assert_same(&rare, "u = n;");
}

#[test]
fn blocks_behind_a_constant_are_not_counted() {
    let template = Template::compute(4, "bool is_on(int mode) { return mode > 2; }");
    let report = template.compare(&format!("int mode = 1; {}", guarded("is_on(mode)")), "u = n;");
    assert_eq!((report.verdict, report.coverage[0].total), (Verdict::Same, 3));
    let rarely = format!("int mode = 1; if (n * n % 4 == 3) mode = 3; {}", guarded("is_on(mode)"));
    assert_eq!(
        template.compare(&rarely, "u = n;").verdict,
        Verdict::Inconclusive(Reason::FewBlocks(None))
    );
}

#[test]
fn samples_leave_the_unit_range() {
    let template = Template::new(
        "frag",
        "layout(binding = 0) uniform sampler2D scene; layout(location = 0) in vec2 uv; layout(location = 0) out vec4 bloom;
        void main() { bloom = $; }",
    );
    for clipped in [
        "max(texture(scene, @) - 1, 0)",
        "max(texture(scene, @) - 50, 0)",
        "min(texture(scene, @), 0)",
    ] {
        template.difference(&clipped.replace('@', "uv"), &clipped.replace('@', "uv.yx"));
    }
}

#[test]
fn steering_comes_back_to_a_ray_that_has_to_hit_a_triangle() {
    let template = Template::compute(1, "layout(binding = 3) uniform Scene { vec3 eye, ray, corners[3]; };");
    let code = format!(
        "vec3 side = corners[1] - corners[0], other = corners[2] - corners[0], from = eye - corners[0];
        vec3 p = cross(ray, other), q = cross(from, side);
        float scale = 1 / dot(side, p), a = dot(from, p) * scale, b = dot(ray, q) * scale;
        u = n;
        if (a > 0.2) if (b > 0.2) if (a + b < 1) if (dot(other, q) * scale > 0) {{ {} }}",
        "if (x > u) u += m;".repeat(5)
    );
    template.assert_same(&code, &code);
}
