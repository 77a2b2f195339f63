#version 450
// One material shader for a whole game. Specialization constants choose its features when a pipeline is created.
// naga cannot write those, so compile it with `glslang -V`.

layout(constant_id = 0) const bool HAS_NORMAL_MAP = true;
layout(constant_id = 1) const bool HAS_PARALLAX = false;
layout(constant_id = 2) const bool HAS_CLEAR_COAT = false;
layout(constant_id = 3) const int LIGHT_COUNT = 4;
layout(constant_id = 4) const int SHADOW_RADIUS = 1;
layout(constant_id = 5) const int TONE_CURVE = 0;
layout(constant_id = 6) const float ALPHA_CUTOFF = 0.0;
const bool HAS_SHADOWS = SHADOW_RADIUS > 0;
const float PI = 3.14159265;

struct Light {
    mat4 shadow_from_world;
    vec4 position_and_range;
    vec4 radiance;
};

struct Surface {
    vec3 albedo;
    vec3 normal;
    float roughness;
    float metal;
};

layout(set = 0, binding = 0) uniform Frame {
    vec4 eye;
    vec4 fog;
    Light lights[8];
} frame;
layout(set = 0, binding = 1) uniform sampler2DArrayShadow shadows;
layout(set = 1, binding = 0) uniform sampler2D base_color;
layout(set = 1, binding = 1) uniform sampler2D normal_and_height;
layout(set = 1, binding = 2) uniform sampler2D metal_and_roughness;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 uv;
layout(location = 0) out vec4 color;

mat3 tangent_frame() {
    vec3 n = normalize(normal);
    vec3 t = normalize(tangent.xyz - n * dot(n, tangent.xyz));
    return mat3(t, cross(n, t) * tangent.w, n);
}

vec2 displace(vec2 start, vec3 view) {
    vec2 stride = view.xy / max(view.z, 0.2) * 0.002;
    vec2 at = start;
    for (float depth = 1.0; depth > 0.0; depth -= 1.0 / 24.0) {
        if (textureLod(normal_and_height, at, 0.0).a >= depth) return at;
        at -= stride;
    }
    return at;
}

Surface read_surface(vec2 at, vec3 albedo, mat3 basis) {
    Surface surface;
    surface.albedo = albedo;
    surface.normal = basis[2];
    if (HAS_NORMAL_MAP) surface.normal = normalize(basis * (texture(normal_and_height, at).xyz * 2.0 - 1.0));
    vec2 both = texture(metal_and_roughness, at).xy;
    surface.metal = both.x;
    surface.roughness = clamp(both.y, 0.05, 1.0);
    return surface;
}

vec3 fresnel(vec3 head_on, float cosine) {
    return head_on + (1.0 - head_on) * pow(1.0 - cosine, 5.0);
}

float microfacets(vec3 n, vec3 to_light, vec3 to_eye, float roughness) {
    float alpha = roughness * roughness;
    float peak = max(dot(n, normalize(to_light + to_eye)), 0.0);
    float spread = peak * peak * (alpha * alpha - 1.0) + 1.0;
    float lit = max(dot(n, to_light), 0.001);
    float seen = max(dot(n, to_eye), 0.001);
    return alpha * alpha / (PI * spread * spread) * 0.5 / mix(2.0 * lit * seen, lit + seen, alpha);
}

float visibility(int index, vec3 world) {
    if (!HAS_SHADOWS) return 1.0;
    vec4 clip = frame.lights[index].shadow_from_world * vec4(world, 1.0);
    vec3 at = clip.xyz / clip.w;
    float sum = 0.0;
    for (int y = -SHADOW_RADIUS; y <= SHADOW_RADIUS; y++) {
        for (int x = -SHADOW_RADIUS; x <= SHADOW_RADIUS; x++) {
            sum += texture(shadows, vec4(at.xy + vec2(x, y) / 2048.0, index, at.z));
        }
    }
    return sum / float((2 * SHADOW_RADIUS + 1) * (2 * SHADOW_RADIUS + 1));
}

vec3 reflected(Surface surface, vec3 to_light, vec3 to_eye, vec3 smooth_normal) {
    float cosine = max(dot(to_eye, normalize(to_light + to_eye)), 0.0);
    vec3 mirror = fresnel(mix(vec3(0.04), surface.albedo, surface.metal), cosine);
    vec3 sum = (1.0 - mirror) * (1.0 - surface.metal) * surface.albedo / PI;
    sum += mirror * microfacets(surface.normal, to_light, to_eye, surface.roughness);
    if (HAS_CLEAR_COAT) {
        vec3 coat = fresnel(vec3(0.04), cosine);
        sum = sum * (1.0 - coat) + coat * microfacets(smooth_normal, to_light, to_eye, 0.1);
    }
    return sum * max(dot(surface.normal, to_light), 0.0);
}

vec3 tone_map(vec3 light) {
    switch (TONE_CURVE) {
        case 1: return light / (light + 1.0);
        case 2: return 1.0 - exp2(-light);
        case 3: return smoothstep(0.0, 1.0, sqrt(light / (light + 0.6)));
        default: return light;
    }
}

void main() {
    mat3 basis = tangent_frame();
    vec3 to_eye = normalize(frame.eye.xyz - position);
    vec2 at = uv;
    if (HAS_PARALLAX) at = displace(at, transpose(basis) * to_eye);
    vec4 base = texture(base_color, at);
    Surface surface = read_surface(at, base.rgb, basis);
    if (ALPHA_CUTOFF > 0.0 && base.a < ALPHA_CUTOFF) discard;

    vec3 light = 0.03 * surface.albedo;
    for (int index = 0; index < LIGHT_COUNT; index++) {
        vec4 place = frame.lights[index].position_and_range;
        vec3 offset = place.xyz - position;
        float falloff = clamp(1.0 - dot(offset, offset) / (place.w * place.w), 0.0, 1.0);
        vec3 incoming = frame.lights[index].radiance.rgb * falloff * visibility(index, position);
        light += incoming * reflected(surface, normalize(offset), to_eye, basis[2]);
    }
    light = mix(frame.fog.rgb, light, exp(-frame.fog.a * distance(frame.eye.xyz, position)));
    color = vec4(tone_map(light), base.a);
}
