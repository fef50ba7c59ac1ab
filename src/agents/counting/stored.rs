//! The snapshot of an agent that counts.
//!
//! Scalars: the generator; the samples that found no slot; the steps; a hash of the settings that
//! the plan is for; the sweep; and the other habits. Arrays: the pairs' records, the masks, the
//! values, the rounds, the range of rewards seen, and the count of changes. A save that spans
//! several ticks takes them in that order, so what a record refers to is never older than it.
//!
//! Version 1 had arrays of mean rewards, of totals with their slots, of each state's last mask, of
//! values and of rounds. The last two had no estimates.

use core::iter::zip;
use core::slice;

use super::backup::ESTIMATE;
use super::replanner::{Replanner, Sweep};
use super::settings::{Rewards, is_reward};
use crate::snapshot::{self, Identity, Kind, Scalars, Spread};

const RECORDS: usize = 0;
const MASKS: usize = 1;
const VALUES: usize = 2;
const ROUNDS: usize = 3;
const SEEN: usize = 4;
const CHANGES: usize = 5;

/// The scalar with the sweep's flags, and above them the sweeps owed.
const FLAGS: usize = 9;
const MOVED: u32 = 1;
const SETTLED: u32 = 2;
/// Clear in version 1.
const HAS_ESTIMATES: u32 = 4;
const OWED_SHIFT: u32 = 3;
const EXTREMES: usize = 10;

/// How a stored plan suits the agent that has loaded it.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::agents) enum Fit {
    Whole,
    /// Its estimates are only a copy of the plan that the agent acts on.
    LacksEstimates,
    /// It was for other settings, and has been dropped.
    Behind,
}

impl<const N: usize> Replanner<'_, f32, N> {
    pub fn identity(&self, kind: Kind) -> Identity {
        let (counts, has_rounds) = (&self.counts, u32::from(!self.rounds.is_empty()));
        Identity {
            kind,
            version: 2,
            shape: [counts.states, counts.actions, counts.successors, has_rounds],
        }
    }

    pub fn scalars(&self, settings: u32) -> Scalars {
        let Sweep { cursor, count, owed, moved, settled, extremes } = self.sweep;
        let flags = (u32::from(moved) * MOVED) | (u32::from(settled) * SETTLED) | HAS_ESTIMATES;
        let flags = flags | owed.min(u32::MAX >> OWED_SHIFT) << OWED_SHIFT;
        let others = [self.counts.overflowed, self.steps, settings, cursor, count, flags];
        let mut scalars = self.habits.scalars(&others);
        zip(&mut scalars[EXTREMES..], extremes).for_each(|(word, number)| *word = number.to_bits());
        scalars
    }

    pub fn accepts_scalars(&self, scalars: &Scalars) -> bool {
        let is_extreme = |&word: &u32| word == f32::INFINITY.to_bits() || is_return(word);
        scalars[7] < self.counts.states && scalars[EXTREMES..].iter().take(N).all(is_extreme)
    }

    /// Ends a load, but for the plan; see [`fit`](Self::fit).
    pub fn restore(&mut self, scalars: &Scalars) {
        let [_, _, _, _, overflowed, steps, _, cursor, count, flags, .., changes] = *scalars;
        let was_learning = self.habits.changes != changes;
        let mut extremes = [0.0; N];
        zip(&mut extremes, &scalars[EXTREMES..])
            .for_each(|(own, &word)| *own = f32::from_bits(word));
        let (owed, moved, settled) =
            (flags >> OWED_SHIFT, flags & MOVED != 0, flags & SETTLED != 0);
        self.habits.restore(scalars);
        (self.counts.overflowed, self.steps) = (overflowed, steps);
        self.backup.restart();
        self.sweep = Sweep { cursor, count, owed, moved, settled, extremes };
        if was_learning {
            self.start_sweeping(owed);
        }
        let mut means = Rewards::EMPTY;
        self.counts.survey(|pair| {
            means = if pair.visits() > 0 { means.including(pair.reward) } else { means };
        });
        if self.seen[0] > self.seen[1] {
            self.seen = [means.lowest, means.highest];
        }
    }

    /// Keeps the loaded plan only if it has one of these hashes, for today's layout and version 1's.
    pub fn fit(&mut self, scalars: &Scalars, [settings, in_version_1]: [u32; 2]) -> Fit {
        let has_estimates = scalars[FLAGS] & HAS_ESTIMATES != 0;
        if scalars[6] != if has_estimates { settings } else { in_version_1 } {
            self.fall_behind();
            return Fit::Behind;
        } else if has_estimates {
            return Fit::Whole;
        }
        for values in self.values.iter_mut() {
            if let [estimate, own, ..] = values.as_mut_slice() {
                *estimate = *own;
            }
        }
        self.start_sweeping(0);
        Fit::LacksEstimates
    }

    /// Works out the estimates, and leaves the plan that the agent acts on as it was stored.
    pub fn make_estimates(&mut self, valuation: &impl super::Valuation<f32, N>) {
        self.columns = ESTIMATE + 1;
        // The counts have been checked, so planning cannot fail.
        _ = self.run(valuation, self.budget_at_once());
        self.columns = N;
        self.start_sweeping(0);
    }

    /// The range of rewards that version 1 planned with.
    pub fn range_in_version_1(&self) -> Rewards<f32> {
        let or = |stated: f32, default| if stated.is_finite() { stated } else { default };
        Rewards { lowest: or(self.stated.lowest, 0.0), highest: or(self.stated.highest, 1.0) }
    }

    pub fn array(&self, index: usize) -> Option<&[u32]> {
        match index {
            RECORDS => snapshot::as_words(self.counts.records),
            MASKS => Some(self.masks.records),
            VALUES => snapshot::as_words(self.values),
            ROUNDS => snapshot::as_words(self.rounds),
            SEEN => snapshot::as_words(&self.seen),
            CHANGES => Some(slice::from_ref(&self.habits.changes)),
            _ => None,
        }
    }

    pub fn array_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        match index {
            RECORDS => snapshot::as_words_mut(self.counts.records),
            MASKS => Some(self.masks.records),
            VALUES => snapshot::as_words_mut(self.values),
            ROUNDS => snapshot::as_words_mut(self.rounds),
            SEEN => snapshot::as_words_mut(&mut self.seen),
            _ => Some(slice::from_mut(&mut self.habits.changes)),
        }
    }

    pub fn record_words(&self, array: usize) -> usize {
        match array {
            RECORDS => self.counts.width(),
            MASKS => self.masks.width,
            SEEN => 2,
            _ => 1,
        }
    }

    pub fn array_in_version_1(&self, index: usize) -> Option<Spread> {
        let (pairs, stride) = (self.counts.pairs(), self.counts.width());
        let plan = |array, records| Spread { records, width: N - 1, array, offset: 1, stride: N };
        let rewards = Spread { records: pairs, width: 1, array: RECORDS, offset: 0, stride };
        let places = self.counts.states as usize + 1;
        Some(match index {
            0 => rewards,
            1 => Spread { width: 1 + self.counts.successors as usize, offset: 1, ..rewards },
            2 => Spread { records: places, array: MASKS, stride: self.masks.width, ..rewards },
            3 => plan(VALUES, self.values.len()),
            4 => plan(ROUNDS, self.rounds.len()),
            _ => return None,
        })
    }

    pub fn accepts(&self, array: usize, position: usize, word: u32, carry: &mut u32) -> bool {
        let number = f32::from_bits(word);
        match array {
            RECORDS => self.counts.accepts(position, word, carry),
            VALUES | ROUNDS => is_return(word),
            SEEN if position == 0 => is_reward(number) || number == f32::INFINITY,
            SEEN => is_reward(number) || number == f32::NEG_INFINITY,
            _ => true,
        }
    }

    /// Returns to the state after `init`.
    pub fn forget(&mut self) {
        for array in [RECORDS, MASKS, ROUNDS] {
            self.array_mut(array).unwrap_or_default().fill(0);
        }
        self.counts.survey(|_| ());
        (self.counts.overflowed, self.steps) = (0, 0);
        self.seen = [f32::INFINITY, f32::NEG_INFINITY];
        self.fall_behind();
        self.habits.forget();
    }
}

/// Whether a word has a number that can be multiplied by any count.
fn is_return(word: u32) -> bool {
    (f32::from_bits(word) * (1 << 24) as f32).is_finite()
}
