//! Shaders that grow along one dimension, each aimed at a pass or analysis that could be quadratic in it.

/// In a template, the text between `<<` and `>>` is repeated, with `#` counting from one and `@` from zero.
pub struct Shape {
    pub name: &'static str,
    /// The stage, as glslang names it.
    pub stage: &'static str,
    pub spvopt_flags: &'static [&'static str],
    template: &'static str,
}

const HEAD: &str = "#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_multiview : require
#extension GL_EXT_ray_query : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(binding = 2) uniform accelerationStructureEXT scene;
layout(binding = 3) uniform sampler2D image;
#define START(q, x) rayQueryInitializeEXT(q, scene, 0, 255, vec3(x), 0.0, vec3(1), 9.0)
";

/// The fragment shader that a shape is linked with, as `reader.frag`.
pub const READER: &str = "#version 460
layout(location = 1) in vec4 live; layout(location = 0) out vec4 colour; void main() { colour = live.yyww; }";

const fn compute(name: &'static str, template: &'static str) -> Shape {
    Shape {
        name,
        stage: "comp",
        spvopt_flags: &[],
        template,
    }
}

pub const SHAPES: &[Shape] = &[
    compute(
        "call chain",
        "uint f0(uint x) { return x; } <<uint f#(uint x) { return f@(x * 3 + #) ^ x; }>> void main() { dst[0] = f$(src[0]); }",
    ),
    compute(
        "returns among temporaries",
        "uint f(uint x) { <<x = x > #u ? src[x] : src[#]; if (x == #) return x;>> return 0; } void main() { dst[0] = f(src[0]); }",
    ),
    compute(
        "nested returns",
        "uint f(uint x) { if (x > 2) { x = src[x]; if (x > 7) return x; dst[x] = 1; } return src[x & 7]; } void main() { <<dst[#] = f(src[#]);>> }",
    ),
    compute(
        "switches in a loop",
        "void main() { uint x = 0; while (x < src[0]) { <<switch (src[#]) { case 0: x += src[x]; break; case 1: x *= 3; break; default: x ^= src[1]; }>> } dst[0] = x; }",
    ),
    compute(
        "pairs of halves",
        "void main() { f16vec2 v = unpackFloat2x16(src[0]); float16_t x = v.x, y = v.y;
            <<x = x * v.x + #.0hf; y = y * v.y + #.0hf; dst[#] = packFloat2x16(f16vec2(v.x * #.0hf, v.y * @.0hf));>>
            dst[0] = packFloat2x16(f16vec2(x, y)); }",
    ),
    compute(
        "long table",
        "const uvec3 table[] = uvec3[](<<uvec3(#, @, 1),>> uvec3(1));
            void main() { <<uvec3 row# = table[src[#]]; dst[#] = row#.x * row#.y + row#.z;>> }",
    ),
    compute(
        "private variables",
        "<<uint g#;>> void main() { <<g# = src[#];>> <<if (g# > 1) dst[#] = g#;>> }",
    ),
    compute(
        "wide struct",
        "struct S { <<uint m#;>> }; void main() { S s; <<s.m# = src[#];>> S t = s; <<dst[#] = t.m#;>> }",
    ),
    compute(
        "long lives",
        "void main() { <<uint v# = src[#];>> <<if (src[#] > 7) v# = src[v#];>> <<dst[#] = v#;>> }",
    ),
    compute(
        "breaks",
        "void main() { uint x = 0; for (;;) { <<x += src[#]; if (x == #) break;>> } dst[0] = x; }",
    ),
    compute(
        "empty cases",
        "void main() { uint x = 0; switch (src[0]) { <<case #: x = # & 1; break;>> } dst[0] = x; }",
    ),
    compute(
        "known branches",
        "void main() { uint k = 0, x = 0; <<if (k == @) k++; else x += src[#];>> dst[k] = x; }",
    ),
    compute(
        "selects",
        "void main() { uint x = src[0]; <<if (x > #) x = x * 3 + 1;>> dst[0] = x; }",
    ),
    compute(
        "dead loops",
        "void main() { uint x = 0; <<for (uint i = 0; i < src[#]; i++) x += i;>> dst[0] = 1; }",
    ),
    compute(
        "hinted loops",
        "void main() { <<[[unroll]] for (int i = 0; i < 3; i++) dst[#] += src[i];>> }",
    ),
    compute(
        "shared memory",
        "shared uint s[$ + 1]; void main() { <<s[#] = src[#];>> <<dst[#] = s[#] + s[@];>> }",
    ),
    compute(
        "inserts",
        "void main() { uvec4 v = uvec4(src[0]); <<v[# & 3] = v[@ & 3] * 3;>> dst[v.x] = v.y + v.z + v.w; }",
    ),
    compute(
        "tables",
        "void main() { <<const uint t#[3] = uint[](#, 5, 7); dst[#] = t#[src[#] % 3];>> }",
    ),
    compute(
        "array arguments",
        "void f0(inout uint p[4]) { p[src[0] & 3]++; } <<void f#(inout uint p[4]) { f@(p); p[src[#] & 3] += #; }>>
            void main() { uint a[4] = uint[](1, 2, 3, 4); f$(a); <<f0(a);>> dst[0] = a[src[1] & 3]; }",
    ),
    compute(
        "push constants",
        "layout(push_constant) uniform Push { uint k; }; void main() { <<if (src[#] > 1) dst[#] = k * #;>> }",
    ),
    compute(
        "far sinking",
        "void main() { uint x = src[0]; <<uint v# = x * #;>> <<if (src[#] > x) dst[#] = v#;>> }",
    ),
    compute(
        "loads behind branches",
        "void main() { uint x = 0; <<if (x > #) x = src[x]; x += src[#];>> dst[0] = x; }",
    ),
    compute(
        "invariants",
        "void main() { uint x = src[0], y = x, s = 0; while (s < x) { <<y = (x ^ #) * 7; s = s * 3 + y / 5;>> } dst[0] = s; }",
    ),
    compute(
        "loaded structs",
        "struct S { uint a, b, c; }; layout(binding = 4) buffer B { S all[]; };
        void main() { <<S s# = all[#]; dst[#] = s#.b;>> }",
    ),
    compute(
        "device addresses",
        "layout(buffer_reference) buffer W { uint w[]; }; layout(push_constant) uniform Push { W p, q; };
        void main() { uint i = src[0], x = 0; <<x = x * 3 + p.w[i + #];>> <<q.w[i + #] = x;>> }",
    ),
    Shape {
        stage: "frag",
        spvopt_flags: &["--merge-return", "--wrap-opkill", "--inline-entry-points-exhaustive"],
        ..compute(
            "returns and discards",
            "uint next(uint i) { <<if (src[#] == i) discard;>> return i + 1; }
            void main() { for (uint i = 0; i < src[0]; i = next(i)) { <<if (dst[#] == i) return;>> dst[0] += i; } }",
        )
    },
    Shape {
        spvopt_flags: &["--fast-math"],
        ..compute(
            "long product",
            "void main() { vec4 v = vec4(src[0], src[1], 1, 2); <<v *= float(src[#]);>> dst[0] = uint(length(v)); }",
        )
    },
    compute(
        "live queries",
        "void main() { <<rayQueryEXT q#; START(q#, #);>> <<if (rayQueryProceedEXT(q#)) dst[#] = 1;>> }",
    ),
    compute(
        "guarded queries",
        "void main() { while (dst[0] < 9) { <<rayQueryEXT q#; uint s# = 0; if (src[#] > 1) { START(q#, #); s# = 1; }
            if (s# != 0 && rayQueryProceedEXT(q#)) dst[0]++;>> } }",
    ),
    Shape {
        spvopt_flags: &["--target", "amd"],
        ..compute(
            "shuffles",
            "layout(local_size_x = 64) in; void main() { uint lane = gl_LocalInvocationIndex, x = src[lane];
                <<lane = (lane ^ #) & 31; x += subgroupShuffle(x, lane);>> dst[lane] = x; }",
        )
    },
    Shape {
        name: "descriptor rewrites",
        stage: "comp",
        spvopt_flags: &[
            "--replace-desc-array-access-using-var-index",
            "--descriptor-scalar-replacement",
            "--split-combined-image-sampler",
            "--resolve-binding-conflicts",
        ],
        template: "<<layout(binding = 3 + #) uniform sampler2D t#[2];>>
            void main() { <<dst[#] = uint(textureLod(t#[src[#]], vec2(0), 0).x);>> }",
    },
    Shape {
        name: "unused members",
        stage: "comp",
        spvopt_flags: &["--eliminate-dead-members"],
        template: "<<struct S# { uint unused; uint used; };>> layout(binding = 4) uniform U { <<S# m#;>> };
            void main() { <<dst[#] = m#.used;>> }",
    },
    Shape {
        spvopt_flags: &["--canonicalize-ids"],
        ..compute(
            "canonical ids",
            "void main() { uint x = src[0]; <<x = x * #u + src[x];>> dst[0] = x; }",
        )
    },
    Shape {
        spvopt_flags: &["--relax-float-ops", "--convert-relaxed-to-half"],
        ..compute(
            "halves",
            "void main() { vec4 c = vec4(src[0]); <<if (src[#] > 7) c = max(c * c + 0.5, c.yzwx) * c;>> dst[0] = packUnorm4x8(c); }",
        )
    },
    Shape {
        spvopt_flags: &["--graphics-robust-access", "--upgrade-memory-model"],
        ..compute(
            "clamps and coherence",
            "<<shared uint s#[4];>> void main() { <<s#[src[#]] = src[@];>> barrier(); <<dst[#] = s#[src[0]];>> }",
        )
    },
    Shape {
        name: "multiview",
        stage: "vert",
        spvopt_flags: &["--view-mask", "3"],
        template: "void main() { gl_Position = vec4(src[gl_ViewIndex]);
            <<if (src[#] == gl_ViewIndex) return; gl_Position[# & 3] += float(src[@]);>> }",
    },
    compute(
        "constant offsets",
        "vec4 tap(ivec2 offset) { return textureGatherOffset(image, vec2(src[0]), offset); }
            void main() { <<dst[#] = uint(tap(ivec2(# & 7, @ & 7))[src[#]]);>> }",
    ),
    Shape {
        name: "linking",
        stage: "vert",
        spvopt_flags: &["link", "reader.frag"],
        template:
            "layout(location = 0) out vec4 dead; layout(location = 1) out vec4 live;
            void main() { <<if (src[#] > 1) { dead = vec4(src[@]); live = dead.yxwz + vec4(live.x, src[#], 1, #); }>> }",
    },
    Shape {
        name: "prefetch",
        stage: "frag",
        spvopt_flags: &["--target", "adreno"],
        template: "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
            void main() { vec4 c = vec4(0); <<if (c.x > #.0) discard; c += texture(image, uv * #.0);>> colour = c; }",
    },
];

impl Shape {
    /// The GLSL with each repeated part written `count` times, and `$` standing for that count.
    pub fn source(&self, count: usize) -> String {
        let mut source = String::from(HEAD);
        for (index, part) in self.template.split("<<").flat_map(|part| part.split(">>")).enumerate() {
            let copy = |n: usize| part.replace('#', &n.to_string()).replace('@', &(n - 1).to_string()) + "\n";
            source.extend((1..=if index % 2 == 1 { count } else { 1 }).map(copy));
        }
        source.replace('$', &count.to_string())
    }
}
