//! Lists the shaders that build.rs has made. A renderer would hand each `&[u32]` to `vkCreateShaderModule`.

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

fn main() {
    let is_amd = std::env::args().any(|argument| argument == "--amd");
    let particles: &[u32] = if is_amd { shaders::PARTICLES_AMD } else { shaders::PARTICLES };
    println!("the particle kernel has {} words", particles.len());
    for (path, words) in shaders::ALL_MODULES {
        println!("{path}: {} bytes", size_of_val(*words));
    }
}
