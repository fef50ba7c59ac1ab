//! Each target on what the fuzzer once found, and on seeded inputs.

use std::fs;

use surmise::Random;
use surmise_fuzz::{TARGETS, samples, successes};
use surmise_testing::repository;

const SEEDED_RUNS: u64 = 1500;

fn mutate(input: &mut Vec<u8>, random: &mut Random) {
    const WORDS: [&str; 10] = ["0", "-1", "1e400", "99999999999", "nan", "\"", "\n", ",", "é", "*"];
    for _ in 0..=random.below(3) {
        let mut place = || 1 + random.below(input.len() as u32) as usize;
        let (start, other) = (place(), place());
        let end = input.len().min(start + random.below(12) as usize);
        let replacement = match random.below(4) {
            0 => Vec::new(),
            1 => vec![random.bits() as u8],
            2 => input[other..].iter().take(30).copied().collect(),
            _ => WORDS[random.below(10) as usize].into(),
        };
        input.splice(start..end, replacement);
    }
}

/// With SURMISE_CORPUS set, also writes the samples there for the fuzzer to start from.
#[test]
fn nothing_crashes() {
    for (name, target) in TARGETS {
        for finding in
            fs::read_dir(repository(&format!("tests/fuzz/findings/{name}"))).into_iter().flatten()
        {
            target(&fs::read(finding.unwrap().path()).unwrap());
        }
        let samples = samples(name);
        for (index, sample) in samples.iter().enumerate() {
            target(sample);
            if let Some(corpus) = std::env::var_os("SURMISE_CORPUS") {
                let folder = std::path::Path::new(&corpus).join(name);
                fs::create_dir_all(&folder).unwrap();
                fs::write(folder.join(index.to_string()), sample).unwrap();
            }
        }
        for seed in 0..SEEDED_RUNS {
            let mut input = samples[seed as usize % samples.len()].clone();
            mutate(&mut input, &mut Random::new(seed));
            if !name.ends_with("files") && name != "logs" {
                input.splice(..0, seed.to_be_bytes());
            }
            target(&input);
        }
    }
    // Calls that are all refused would prove nothing.
    let (reached, missed) = successes();
    println!("never succeeded: {missed:?}");
    assert!(reached > 5 * missed.len(), "{reached} functions succeeded, but not {missed:?}");
}
