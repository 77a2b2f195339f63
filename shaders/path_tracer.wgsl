// A diffuse path tracer. Each bounce traces one ray to find the surface and one to see whether the sun reaches it.
// The two queries are never live at once, so they can share a variable and the scratch memory behind it.
enable wgpu_ray_query;

struct Camera {
    world_from_clip: mat4x4f,
    position: vec3f,
    frame: u32,
    sun_direction: vec3f,
    bounces: u32,
    sun_radiance: vec3f,
}

struct Material {
    albedo: vec3f,
    first_triangle: u32,
    emission: vec3f,
}

struct Surface {
    is_hit: bool,
    distance: f32,
    normal: vec3f,
    material: u32,
}

@group(0) @binding(0) var<uniform> camera: Camera;
@group(0) @binding(1) var scene: acceleration_structure;
@group(0) @binding(2) var<storage> materials: array<Material>;
@group(0) @binding(3) var<storage> face_normals: array<vec4f>;
@group(0) @binding(4) var radiance: texture_storage_2d<rgba16float, write>;

const NEAR = 0.001;
const FAR = 10000.0;
const TAU = 6.2831853;

var<private> seed: u32;

fn random() -> f32 {
    seed = seed * 1664525u + 1013904223u;
    let mixed = (seed ^ (seed >> 16u)) * 0x45d9f3bu;
    return f32(mixed >> 8u) / 16777216.0;
}

fn cosine_direction(normal: vec3f) -> vec3f {
    let height = 2.0 * random() - 1.0;
    let angle = TAU * random();
    let radius = sqrt(1.0 - height * height);
    return normalize(normal + vec3f(radius * cos(angle), radius * sin(angle), height));
}

fn nearest_surface(origin: vec3f, direction: vec3f) -> Surface {
    var bounce: ray_query;
    rayQueryInitialize(&bounce, scene, RayDesc(RAY_FLAG_FORCE_OPAQUE, 0xffu, NEAR, FAR, origin, direction));
    while rayQueryProceed(&bounce) {}
    let hit = rayQueryGetCommittedIntersection(&bounce);
    if hit.kind == RAY_QUERY_INTERSECTION_NONE {
        return Surface();
    }
    let triangle = materials[hit.instance_custom_data].first_triangle + hit.primitive_index;
    let normal = normalize(hit.object_to_world * vec4f(face_normals[triangle].xyz, 0.0));
    return Surface(true, hit.t, faceForward(normal, direction, normal), hit.instance_custom_data);
}

fn sees_sun(origin: vec3f) -> bool {
    var shadow: ray_query;
    let flags = RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_TERMINATE_ON_FIRST_HIT;
    rayQueryInitialize(&shadow, scene, RayDesc(flags, 0xffu, NEAR, FAR, origin, camera.sun_direction));
    while rayQueryProceed(&shadow) {}
    return rayQueryGetCommittedIntersection(&shadow).kind == RAY_QUERY_INTERSECTION_NONE;
}

fn sky(direction: vec3f) -> vec3f {
    return mix(vec3f(0.8, 0.85, 0.9), vec3f(0.25, 0.45, 0.9), saturate(direction.y));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) pixel: vec3u) {
    let size = textureDimensions(radiance);
    if any(pixel.xy >= size) {
        return;
    }
    seed = pixel.x + size.x * (pixel.y + size.y * camera.frame);
    let clip = (vec2f(pixel.xy) + vec2f(random(), random())) / vec2f(size) * 2.0 - 1.0;
    let far_point = camera.world_from_clip * vec4f(clip, 1.0, 1.0);

    var origin = camera.position;
    var direction = normalize(far_point.xyz / far_point.w - origin);
    var throughput = vec3f(1.0);
    var light = vec3f(0.0);
    for (var depth = 0u; depth < camera.bounces; depth++) {
        let surface = nearest_surface(origin, direction);
        if !surface.is_hit {
            light += throughput * sky(direction);
            break;
        }
        let material = materials[surface.material];
        origin += direction * surface.distance;
        light += throughput * material.emission;
        throughput *= material.albedo;
        let facing = dot(surface.normal, camera.sun_direction);
        if facing > 0.0 && sees_sun(origin) {
            light += throughput * camera.sun_radiance * facing;
        }
        direction = cosine_direction(surface.normal);
    }
    textureStore(radiance, pixel.xy, vec4f(light, 1.0));
}
