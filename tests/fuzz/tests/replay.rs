//! Each target on its seeds, and on seeded changes to them.

use std::fs;

use surmise::Random;
use surmise_fuzz::{files, successes};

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

/// With SURMISE_CORPUS set, only writes the seeds there, for the fuzzer to start from.
fn replay(name: &str, target: fn(&[u8]), seeds: &[Vec<u8>]) {
    if let Some(corpus) = std::env::var_os("SURMISE_CORPUS") {
        let folder = std::path::Path::new(&corpus).join(name);
        fs::create_dir_all(&folder).unwrap();
        for (index, seed) in seeds.iter().enumerate() {
            fs::write(folder.join(index.to_string()), seed).unwrap();
        }
        return;
    }
    seeds.iter().for_each(|seed| target(seed));
    for run in 0..SEEDED_RUNS {
        let mut input = seeds[run as usize % seeds.len()].clone();
        mutate(&mut input, &mut Random::new(run));
        target(&input);
    }
}

#[test]
fn network_files() {
    replay("network_files", files::network_files, &files::network_seeds());
}

#[test]
fn model_files() {
    replay("model_files", files::model_files, &files::model_seeds());
}

#[test]
fn saved_files() {
    replay("saved_files", files::saved_files, &files::saved_seeds());
}

#[test]
fn logs() {
    replay("logs", files::logs, &files::log_seeds());
}

/// These need no seeds, since any bytes are a program.
#[test]
fn images_snapshots_and_calls() {
    for target in [surmise_fuzz::images, surmise_fuzz::snapshots, surmise_fuzz::calls] {
        (0..SEEDED_RUNS).for_each(|run| target(&(run as u32).to_le_bytes()));
    }
    // Calls that are all refused would prove nothing.
    let (reached, missed) = successes();
    println!("never succeeded: {missed:?}");
    assert!(reached > 5 * missed.len(), "{reached} functions succeeded, but not {missed:?}");
}
