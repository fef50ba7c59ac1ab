//! Tables in which later lines replace earlier ones.

use rustc_hash::FxHashMap;

use crate::input::{Source, normalize_row};
use crate::pomdp::Sparse;
use crate::{Error, Result};

/// Stands for `*`.
pub const ANY: u32 = u32::MAX;
/// The most entries that a file may write to one table, once wildcards are expanded.
const MOST_WRITES: usize = 50_000_000;

/// Rows of probabilities, each a log of what was written to it.
#[derive(Default)]
pub struct Probabilities {
    rows: Vec<Sparse>,
    /// Where each row was last written, or else where the rows were declared.
    offsets: Vec<usize>,
    writes: usize,
}

impl Probabilities {
    pub fn new(rows: usize, offset: usize) -> Self {
        Self { rows: vec![Sparse::new(); rows], offsets: vec![offset; rows], writes: 0 }
    }

    /// Writes `entries` over a row, or with `whole`, in its place.
    pub fn write(
        &mut self,
        row: usize,
        whole: bool,
        entries: &[(u32, f64)],
        offset: usize,
    ) -> Result<()> {
        self.writes += 1 + entries.len();
        if self.writes > MOST_WRITES {
            let cause = format!("the file writes more than {MOST_WRITES} entries to one table");
            return Err(Error::new("limit", cause));
        }
        if whole {
            self.rows[row].clear();
        }
        self.rows[row].extend(entries);
        self.offsets[row] = offset;
        Ok(())
    }

    /// Keeps the last write to each entry, and checks each row.
    pub fn finish(
        mut self,
        source: &Source,
        name: impl Fn(usize) -> String,
    ) -> Result<Vec<Sparse>> {
        for (index, row) in self.rows.iter_mut().enumerate() {
            row.reverse();
            row.sort_by_key(|entry| entry.0);
            row.dedup_by_key(|entry| entry.0);
            row.retain(|entry| entry.1 != 0.0);
            let mut probabilities: Vec<_> = row.iter().map(|entry| entry.1).collect();
            normalize_row(&mut probabilities, source.options().normalize, || name(index))
                .map_err(|error| source.locate(self.offsets[index], error))?;
            row.iter_mut().zip(probabilities).for_each(|(entry, p)| entry.1 = p);
        }
        Ok(self.rows)
    }
}

/// Rewards by action, state, next state and observation. Wildcards are never expanded.
#[derive(Default)]
pub struct Rewards {
    /// Each pattern's place in the file, and its reward.
    patterns: FxHashMap<[u32; 4], (usize, f64)>,
    /// Which fields are wildcards, for each kind of pattern in use.
    shapes: Vec<[bool; 4]>,
    count: usize,
}

impl Rewards {
    pub fn set(&mut self, pattern: [u32; 4], reward: f64) {
        let shape = pattern.map(|field| field == ANY);
        if !self.shapes.contains(&shape) {
            self.shapes.push(shape);
        }
        self.count += 1;
        self.patterns.insert(pattern, (self.count, reward));
    }

    pub fn depend_on_observations(&self) -> bool {
        self.shapes.iter().any(|shape| !shape[3])
    }

    /// The reward of the last pattern that matches, or 0.
    pub fn get(&self, key: [u32; 4]) -> f64 {
        let matching = self.shapes.iter().filter_map(|shape| {
            self.patterns.get(&std::array::from_fn(|i| if shape[i] { ANY } else { key[i] }))
        });
        matching.max_by_key(|entry| entry.0).map_or(0.0, |entry| entry.1)
    }
}
