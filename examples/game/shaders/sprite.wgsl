// Places a sprite's corner for one eye.

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@group(0) @binding(0) var<uniform> clip_from_world: array<mat4x4f, 2>;

@vertex
fn main(
    @builtin(vertex_index) index: u32,
    @builtin(view_index) eye: u32,
    @location(0) centre: vec3f,
    @location(1) size: vec2f,
) -> Corner {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u));
    return Corner(clip_from_world[eye] * vec4f(centre + vec3f((uv - 0.5) * size, 0.0), 1.0), uv);
}
