//! Tables in which later lines replace earlier ones.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::input::{Number, Source, normalize_written};
use crate::pomdp::Sparse;
use crate::{Result, bail};

/// Stands for `*`.
pub const ANY: u32 = u32::MAX;
/// The most entries that a file may write to one table, once wildcards are expanded.
const MOST_WRITES: usize = 50_000_000;

/// Some of a row's probabilities, and how much their written digits may have changed their sum.
#[derive(Clone, Default)]
pub struct Entries {
    pub entries: Sparse,
    pub rounding: f64,
}

impl Entries {
    /// A whole row, without its zeros.
    pub fn written(row: &[Number]) -> Self {
        let nonzero = || (0..).zip(row).filter(|(_, number)| number.value != 0.0);
        Self {
            entries: nonzero().map(|(column, number)| (column, number.value)).collect(),
            rounding: nonzero().map(|(_, number)| number.rounding()).sum(),
        }
    }
}

/// Rows of probabilities, each a log of what was written to it.
#[derive(Default)]
pub struct Probabilities {
    rows: Vec<Entries>,
    /// Where each row was last written, or else where the rows were declared.
    offsets: Vec<usize>,
    writes: usize,
}

impl Probabilities {
    pub fn new(rows: usize, offset: usize) -> Self {
        Self { rows: vec![Entries::default(); rows], offsets: vec![offset; rows], writes: 0 }
    }

    /// Writes `entries` over a row, or with `whole`, in its place.
    pub fn write(&mut self, row: usize, whole: bool, new: &Entries, offset: usize) -> Result<()> {
        let Entries { entries, rounding } = new;
        self.writes += 1 + entries.len();
        if self.writes > MOST_WRITES {
            bail!("limit", "the file writes more than {MOST_WRITES} entries to one table");
        }
        if whole {
            self.rows[row] = Entries::default();
        }
        self.rows[row].entries.extend(entries);
        self.rows[row].rounding += rounding;
        self.offsets[row] = offset;
        Ok(())
    }

    /// Keeps the last write to each entry, and checks each row.
    pub fn finish(
        mut self,
        source: &Source,
        name: impl Fn(usize) -> String,
    ) -> Result<Vec<Sparse>> {
        for (index, Entries { entries: row, rounding }) in self.rows.iter_mut().enumerate() {
            row.reverse();
            row.sort_by_key(|entry| entry.0);
            row.dedup_by_key(|entry| entry.0);
            row.retain(|entry| entry.1 != 0.0);
            let mut probabilities: Vec<_> = row.iter().map(|entry| entry.1).collect();
            let force = source.options().normalize;
            normalize_written(&mut probabilities, *rounding, force, || name(index))
                .map_err(|error| source.locate(self.offsets[index], error))?;
            row.iter_mut().zip(probabilities).for_each(|(entry, p)| entry.1 = p);
        }
        Ok(self.rows.into_iter().map(|row| row.entries).collect())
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

    /// The mean reward of each action and state, over next states and observations.
    ///
    /// Observations that no line names share their rewards, and so do such states. Taking them
    /// one by one would cost a dense model cubic time.
    pub fn means(&self, transitions: &[Sparse], emissions: &[Sparse], states: usize) -> Vec<f64> {
        let named = |field: usize| -> FxHashSet<u32> {
            self.patterns.keys().map(|key| key[field]).filter(|&name| name != ANY).collect()
        };
        let (named_states, named_sights) = (named(1), named(3));
        let lump = |row: &Sparse| {
            let (mut own, rest): (Sparse, Sparse) =
                row.iter().partition(|e| named_sights.contains(&e.0));
            let mass = if own.is_empty() { 1.0 } else { rest.iter().map(|entry| entry.1).sum() };
            own.push((ANY, mass));
            own
        };
        let sights: Vec<_> = emissions.iter().map(lump).collect();
        let mut shared = vec![None; emissions.len()];
        let mean = |(row, outcomes): (usize, &Sparse)| {
            let (action, state) = (row / states, (row % states) as u32);
            let mut on_arrival = |next: u32| -> f64 {
                let arrival = action * states + next as usize;
                let reward =
                    |&(seen, p): &(u32, f64)| p * self.get([action as u32, state, next, seen]);
                let own = || sights[arrival].iter().map(reward).sum();
                let is_named = named_states.contains(&state);
                if is_named { own() } else { *shared[arrival].get_or_insert_with(own) }
            };
            outcomes.iter().map(|&(next, probability)| probability * on_arrival(next)).sum()
        };
        transitions.iter().enumerate().map(mean).collect()
    }

    /// The reward of the last pattern that matches, or 0.
    pub fn get(&self, key: [u32; 4]) -> f64 {
        let matching = self.shapes.iter().filter_map(|shape| {
            self.patterns.get(&std::array::from_fn(|i| if shape[i] { ANY } else { key[i] }))
        });
        matching.max_by_key(|entry| entry.0).map_or(0.0, |entry| entry.1)
    }
}
