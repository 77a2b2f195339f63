// A skinned mesh, drawn for both eyes of a headset. Only the projection and the direction to the eye differ between
// them, so with `--view-mask 0b11 --per-view-location 2` the skinning loop runs once for both.

struct Headset {
    clip_from_world: array<mat4x4f, 2>,
    eye_positions: array<vec4f, 2>,
    sun_direction: vec3f,
    influence_count: u32,
}

@group(0) @binding(0) var<uniform> headset: Headset;
@group(1) @binding(0) var<storage, read> joints: array<mat4x4f>;
@group(1) @binding(1) var albedo_map: texture_2d<f32>;
@group(1) @binding(2) var bilinear: sampler;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) joint_indices: vec4u,
    @location(4) joint_weights: vec4f,
}

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) normal: vec3f,
    @location(2) to_eye: vec3f,
}

fn skinning_matrix(vertex: Vertex) -> mat4x4f {
    var blended = joints[vertex.joint_indices.x] * vertex.joint_weights.x;
    for (var i = 1u; i < min(headset.influence_count, 4u); i++) {
        blended += joints[vertex.joint_indices[i]] * vertex.joint_weights[i];
    }
    return blended;
}

@vertex
fn vertex_main(vertex: Vertex, @builtin(view_index) eye: u32) -> Varyings {
    let world_from_model = skinning_matrix(vertex);
    let world = world_from_model * vec4f(vertex.position, 1.0);
    var out: Varyings;
    out.clip = headset.clip_from_world[eye] * world;
    out.uv = vertex.uv;
    out.normal = normalize((world_from_model * vec4f(vertex.normal, 0.0)).xyz);
    out.to_eye = headset.eye_positions[eye].xyz - world.xyz;
    return out;
}

@fragment
fn fragment_main(in: Varyings) -> @location(0) vec4f {
    let normal = normalize(in.normal);
    let halfway = normalize(normalize(in.to_eye) + headset.sun_direction);
    let diffuse = max(dot(normal, headset.sun_direction), 0.05);
    let specular = pow(max(dot(normal, halfway), 0.0), 48.0);
    return vec4f(textureSample(albedo_map, bilinear, in.uv).rgb * diffuse + specular, 1.0);
}
