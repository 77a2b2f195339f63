// Moves particles, pulling each towards the middle of its workgroup and smoothing its speed with a neighbour's.

struct Particle {
    position: vec3f,
    velocity: vec3f,
}

@group(0) @binding(0) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(1) var<uniform> time_step: f32;

const GROUP = 64u;
var<workgroup> flock: array<Particle, GROUP>;

@compute @workgroup_size(GROUP)
fn main(
    @builtin(global_invocation_id) id: vec3u,
    @builtin(local_invocation_index) slot: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
    flock[slot] = particles[id.x];
    workgroupBarrier();
    var centre = vec3f(0.0);
    for (var other = 0u; other < GROUP; other++) {
        centre += flock[other].position;
    }
    var particle = flock[slot];
    let neighbour = subgroupShuffle(particle.velocity, lane ^ 1u);
    particle.velocity = mix(particle.velocity, neighbour, 0.1) + (centre / f32(GROUP) - particle.position) * time_step;
    particle.position += particle.velocity * time_step;
    particles[id.x] = particle;
}
