#version 450
// naga has no combined `sampler2D` uniforms, so the image and the sampler are separate.
layout(set = 0, binding = 0) uniform texture2D scene;
layout(set = 0, binding = 1) uniform sampler bilinear;
layout(push_constant) uniform Settings { float exposure; } settings;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

vec3 reinhard(vec3 light) {
    return light / (light + 1.0);
}

void main() {
    vec3 light = texture(sampler2D(scene, bilinear), uv).rgb * settings.exposure;
#ifdef VIGNETTE
    light *= 1.0 - dot(uv - 0.5, uv - 0.5);
#endif
    color = vec4(reinhard(light), 1.0);
}
