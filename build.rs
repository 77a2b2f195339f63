//! Compiles the WGSL in shaders/ for the tests and benchmarks, which alone turn on the `samples` feature.

#[cfg(feature = "samples")]
#[path = "src/source/compile.rs"]
mod compile;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "samples")]
    write_samples().unwrap_or_else(|error| panic!("{error}"));
}

/// Writes `samples.rs`: an array of each shader's name and naga's output for it.
#[cfg(feature = "samples")]
fn write_samples() -> Result<(), Box<dyn std::error::Error>> {
    use std::{env, fs, path::Path};

    println!("cargo::rerun-if-changed=shaders");
    let mut samples = Vec::new();
    for entry in fs::read_dir("shaders")? {
        let path = entry?.path();
        if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".wgsl")) {
            let words = compile::compile(&fs::read_to_string(&path)?, name, None, &Default::default())?;
            samples.push(format!("({name:?}, &{words:?})"));
        }
    }
    samples.sort();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("samples.rs"), format!("[{}]", samples.join(",\n")))?)
}
