// Forward lighting, written as people write it: every parameter is read at the top. Most of them are needed only after
// the loop over the lights, or in one branch, so sinking their loads frees registers for the loop.

struct Frame {
    eye: vec3f,
    exposure: f32,
    fog_color: vec3f,
    fog_density: f32,
    rim_color: vec3f,
    rim_power: f32,
    grading: mat3x3f,
    tiles_across: u32,
}

struct Light {
    position: vec3f,
    range: f32,
    color: vec3f,
}

struct Tile {
    first: u32,
    count: u32,
}

struct Fragment {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage> lights: array<Light>;
@group(0) @binding(2) var<storage> tiles: array<Tile>;
@group(1) @binding(0) var base_color: texture_2d<f32>;
@group(1) @binding(1) var base_sampler: sampler;

fn shade(light: Light, position: vec3f, normal: vec3f, to_eye: vec3f, gloss: f32) -> vec3f {
    let offset = light.position - position;
    let falloff = saturate(1.0 - length(offset) / light.range);
    if falloff == 0.0 {
        return vec3f(0.0);
    }
    let to_light = normalize(offset);
    let highlight = pow(saturate(dot(normal, normalize(to_light + to_eye))), 128.0 * gloss);
    return light.color * falloff * falloff * (saturate(dot(normal, to_light)) + highlight * gloss);
}

@fragment
fn main(in: Fragment) -> @location(0) vec4f {
    let exposure = frame.exposure;
    let fog_color = frame.fog_color;
    let fog_density = frame.fog_density;
    let rim_color = frame.rim_color;
    let rim_power = frame.rim_power;
    let grading = frame.grading;

    let base = textureSample(base_color, base_sampler, in.uv);
    let normal = normalize(in.normal);
    let to_eye = normalize(frame.eye - in.position);
    let cell = vec2u(in.pixel.xy) >> vec2u(4u);
    let tile = tiles[cell.y * frame.tiles_across + cell.x];

    var color = vec3f(0.03);
    for (var index = 0u; index < tile.count; index++) {
        color += shade(lights[tile.first + index], in.position, normal, to_eye, base.a);
    }
    color *= base.rgb;
    if rim_power > 0.0 {
        color += rim_color * pow(1.0 - saturate(dot(normal, to_eye)), rim_power);
    }
    if fog_density > 0.0 {
        color = mix(fog_color, color, exp(-fog_density * distance(frame.eye, in.position)));
    }
    return vec4f(grading * (color * exposure), 1.0);
}
