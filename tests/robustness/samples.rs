//! Shaders that between them use most kinds of instruction, and each kind of debug information.

use crate::support::Shader;

const CALLS: &str = "#version 460
layout(binding = 0) buffer Data { uint data[]; };
uint counter = 3;
struct Pair { uint first; uint second; };
uint twice(uint x) {
    uint doubled = x * 2;
    if (doubled > 100) return 5;
    return doubled;
}
uint outer(uint y) {
    Pair pair = Pair(y, y - 1);
    pair.second ^= twice(y);
    counter += y;
    return pair.first / pair.second;
}
void main() {
    uint total = data[0];
    for (uint i = 0; i < data[1]; i++) {
        total += outer(data[i]);
    }
    uint picked = 1;
    if (total > 7) {
        picked = total >> 2;
    }
    uint unused = total % data[3];
    data[2] = twice(total) | counter | picked;
}";

const SURFACE: &str = "#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform texture2D layers[];
layout(binding = 1) uniform sampler linear;
layout(binding = 2) uniform Lights { vec4 places[4]; mat3 tint; } lights;
layout(constant_id = 0) const int MODE = 1;
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int layer;
layout(location = 0) out vec4 colour;
int nearest(vec4 places[4], out float reach) {
    for (int i = 0; i < 4; i++) {
        reach = distance(places[i].xy, uv);
        if (reach < places[i].w) return i;
    }
    return -1;
}
void main() {
    float reach, weights[3] = float[](0.25, 0.5, 0.25);
    vec4 sum = vec4(0);
    [[unroll]] for (int tap = 0; tap < 3; tap++) {
        sum += weights[tap] * textureOffset(sampler2D(layers[nonuniformEXT(layer)], linear), uv * tap, ivec2(1, 0));
    }
    switch (nearest(lights.places, reach) + MODE * 2) {
    case 0: discard;
    case 1: sum.zx = dFdx(sum.xy);
    case 2: sum.rgb = lights.tint * sum.rgb; break;
    default: sum.a = modf(reach, sum.r);
    }
    colour = sum;
}";

const LINKED_LIST: &str = "#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; int64_t key; f16vec2 offset; };
layout(push_constant) uniform Roots { Node head; mat4 view; };
layout(location = 0) in vec3 position;
void main() {
    vec3 moved = position;
    Node node = head;
    do {
        if (node.key == 0x100000000l) continue;
        moved.xy += node.offset;
    } while (uint64_t(node = node.next) != 0);
    gl_Position = view * vec4(moved, 1);
}";

/// Nested calls, a struct, a global, a loop and a branch. Tests name its lines.
pub fn calls(flags: &[&str]) -> Shader {
    Shader::glsl_with("comp", "vulkan1.2", flags, CALLS)
}

/// Each of the shaders, compiled with these flags for glslang.
pub fn all(flags: &[&str]) -> [Shader; 3] {
    [
        calls(flags),
        Shader::glsl_with("frag", "vulkan1.2", flags, SURFACE),
        Shader::glsl_with("vert", "vulkan1.2", flags, LINKED_LIST),
    ]
}

/// Each of the shaders with no debug information, with lines, and with all of it.
pub fn in_every_form() -> impl Iterator<Item = Shader> {
    [&[][..], &["-g"], &["-gVS"]].into_iter().flat_map(all)
}
