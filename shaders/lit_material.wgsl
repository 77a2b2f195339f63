// A forward-lit material that samples its four maps after the loop over the lights. With `--target adreno` they move
// to the top, where the hardware can fetch them before the shader starts.

struct Light {
    position: vec3f,
    colour: vec3f,
}

struct Scene {
    lights: array<Light, 16>,
    ambient: vec3f,
    light_count: u32,
}

@group(0) @binding(0) var<uniform> scene: Scene;
@group(1) @binding(0) var albedo_map: texture_2d<f32>;
@group(1) @binding(1) var occlusion_map: texture_2d<f32>;
@group(1) @binding(2) var emission_map: texture_2d<f32>;
@group(1) @binding(3) var light_map: texture_2d<f32>;
@group(1) @binding(4) var trilinear: sampler;

struct Varyings {
    // The material's coordinate, then the light map's.
    @location(0) uvs: vec4f,
    @location(1) position: vec3f,
    @location(2) normal: vec3f,
}

fn direct_light(position: vec3f, normal: vec3f) -> vec3f {
    var sum = vec3f(0.0);
    for (var i = 0u; i < scene.light_count; i++) {
        let offset = scene.lights[i].position - position;
        let facing = max(dot(normal, normalize(offset)), 0.0);
        sum += scene.lights[i].colour * facing / (1.0 + dot(offset, offset));
    }
    return sum;
}

@fragment
fn main(in: Varyings) -> @location(0) vec4f {
    let direct = direct_light(in.position, normalize(in.normal));
    let albedo = textureSample(albedo_map, trilinear, in.uvs.xy);
    let occlusion = textureSample(occlusion_map, trilinear, in.uvs.xy).r;
    let emission = textureSample(emission_map, trilinear, in.uvs.xy).rgb;
    let baked = textureSample(light_map, trilinear, in.uvs.zw).rgb;
    return vec4f(albedo.rgb * (direct + (baked + scene.ambient) * occlusion) + emission, albedo.a);
}
