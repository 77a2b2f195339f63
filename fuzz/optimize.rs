//! Fuzzes the loader and the whole pipeline. `docs/guarantees.md` says how to run it.

#![no_main]

#[path = "../tests/robustness/assembler.rs"]
mod assembler;
#[path = "../tests/robustness/corruption.rs"]
mod corruption;
#[path = "../tests/robustness/generator/mod.rs"]
#[allow(dead_code, unused_imports, reason = "only the words of a program are needed here")]
mod generator;
#[path = "../tests/robustness/survival.rs"]
mod survival;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

fuzz_target!(|bytes: &[u8]| {
    if let Ok(words) = spvopt::words_from_bytes(bytes) {
        survival::check_survival(&words);
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    let mut words = match spvopt::words_from_bytes(&data[..size]) {
        Ok(_) if rng.u32(..16) == 0 => return fuzzer_mutate(data, size, max_size),
        Ok(words) => corruption::corrupt(&words, rng.u64(..)),
        Err(_) => generator::generate(rng.u64(..)).words,
    };
    if let Some(options) = words.get_mut(survival::OPTIONS_WORD).filter(|_| rng.u32(..8) == 0) {
        *options = rng.u32(..);
    }
    words.truncate(max_size / 4);
    data.as_chunks_mut().0.iter_mut().zip(&words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
    size_of_val(&words[..])
});
