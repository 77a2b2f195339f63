// Builds two levels of a depth pyramid in one pass. Each wave of 64 lanes covers a tile of 8 by 8 texels, and lanes
// find their neighbours by texel position. With `--target amd --subgroup-size 64`, each shuffle becomes a fixed pattern.

@group(0) @binding(0) var depth: texture_2d<f32>;
@group(0) @binding(1) var half_size: texture_storage_2d<r32float, write>;
@group(0) @binding(2) var quarter_size: texture_storage_2d<r32float, write>;

const TILE = 8u;

fn read_texel(value: f32, texel: vec2u) -> f32 {
    return subgroupShuffle(value, texel.y * TILE + texel.x);
}

// The farthest of four values that are `step` texels apart.
fn farthest(value: f32, texel: vec2u, step: u32) -> f32 {
    let across = max(value, read_texel(value, texel ^ vec2u(step, 0u)));
    return max(across, read_texel(across, texel ^ vec2u(0u, step)));
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let lane = index & 63u;
    let wave = index / 64u;
    let texel = vec2u(lane % TILE, lane / TILE);
    let position = (group.xy * 2u + vec2u(wave & 1u, wave >> 1u)) * TILE + texel;

    let first = farthest(textureLoad(depth, position, 0).r, texel, 1u);
    let second = farthest(first, texel, 2u);
    if all(texel % 2u == vec2u(0u)) {
        textureStore(half_size, position / 2u, vec4f(first));
    }
    if all(texel % 4u == vec2u(0u)) {
        textureStore(quarter_size, position / 4u, vec4f(second));
    }
}
