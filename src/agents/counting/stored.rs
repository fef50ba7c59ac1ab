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
use core::ops::Range;
use core::slice;

use super::counts::Census;
use super::model::Model;
use super::plan::Sweep;
use super::replanner::Replanner;
use super::settings::{Rewards, is_reward};
use super::valuation::{ESTIMATE, Valuation};
use crate::snapshot::{self, Contents, Identity, Kind, Scalars, Spread};
use crate::work::budget::Budget;

const RECORDS: usize = 0;
const MASKS: usize = 1;
const VALUES: usize = 2;
const ROUNDS: usize = 3;
const SEEN: usize = 4;
const CHANGES: usize = 5;

// The sweep's flags, and above them the sweeps owed.
const MOVED: u32 = 1;
const SETTLED: u32 = 2;
/// Clear in version 1.
const HAS_ESTIMATES: u32 = 4;
const OWED_SHIFT: u32 = 3;

// Places among the scalars. An agent with an outlook has only two extremes.
const CURSOR: usize = 7;
const EXTREMES: usize = 10;
const OUTLOOK: usize = 12;

/// An agent that counts, as its snapshot sees it.
pub(in crate::agents) trait Counting<'a> {
    type Valuation: Valuation<f32>;
    const KIND: Kind;
    fn planner(&self) -> &Replanner<'a, f32, Self::Valuation>;
    fn planner_mut(&mut self) -> &mut Replanner<'a, f32, Self::Valuation>;
    /// [`array`] and [`array_mut`] of that planner, whose borrows generic code cannot shorten.
    fn words(&self, index: usize) -> Option<&[u32]>;
    fn words_mut(&mut self, index: usize) -> Option<&mut [u32]>;
    /// Of the settings that a plan is for: a stored one with another hash is dropped.
    fn settings_hash(&self) -> u32;
    /// The same, as version 1 worked it out from this range of rewards.
    fn hash_in_version_1(&self, rewards: Rewards<f32>) -> u32;
    /// Of settings that leave the estimates as they are, if there are any.
    fn outlook_hash(&self) -> Option<u32> {
        None
    }
    /// How to work out the estimates, unless a copy of the plan that version 1 acted on will do.
    fn estimator(&self) -> Option<Self::Valuation>;
    /// Plans for a budget. The counts have been checked, so that cannot fail.
    fn replan(&mut self, budget: u32);
}

impl<'a, A: Counting<'a>> Contents for A {
    fn identity(&self) -> Identity {
        let Replanner { model: Model { counts, .. }, plan, .. } = self.planner();
        let shape =
            [counts.states, counts.actions, counts.successors, (!plan.rounds.is_empty()).into()];
        Identity { kind: A::KIND, version: 2, shape }
    }

    fn revision(&self) -> u32 {
        self.planner().habits.changes
    }

    fn generation(&self) -> u32 {
        self.planner().habits.generation
    }

    fn record(&self, array: usize, position: usize) -> Option<Range<usize>> {
        let words = match array {
            RECORDS => self.planner().model.counts.width,
            MASKS => self.planner().model.masks.width,
            SEEN => 2,
            _ => 1,
        };
        Some(snapshot::even_record(position, words))
    }

    fn older_array(&self, _: u16, index: usize) -> Option<Spread> {
        let Replanner { model: Model { counts, masks, .. }, plan, .. } = self.planner();
        let stride = plan.sweep.extremes.as_ref().len();
        let values =
            |array, records| Spread { records, width: stride - 1, array, offset: 1, stride };
        let rewards = Spread {
            records: counts.pairs(),
            width: 1,
            array: RECORDS,
            offset: 0,
            stride: counts.width,
        };
        Some(match index {
            0 => rewards,
            1 => Spread { width: 1 + counts.successors as usize, offset: 1, ..rewards },
            2 => Spread {
                records: counts.states as usize + 1,
                array: MASKS,
                stride: masks.width,
                ..rewards
            },
            3 => values(VALUES, plan.values.len()),
            4 if A::KIND == Kind::E3 => values(ROUNDS, plan.rounds.len()),
            _ => return None,
        })
    }

    fn scalars(&self) -> Scalars {
        let Replanner { model, plan, habits, .. } = self.planner();
        let Sweep { cursor, count, owed, moved, settled, extremes } = plan.sweep;
        let flags = (u32::from(moved) * MOVED) | (u32::from(settled) * SETTLED) | HAS_ESTIMATES;
        let flags = flags | owed.min(u32::MAX >> OWED_SHIFT) << OWED_SHIFT;
        let mut scalars = habits.scalars(&[
            model.overflowed,
            model.steps,
            self.settings_hash(),
            cursor,
            count,
            flags,
        ]);
        zip(&mut scalars[EXTREMES..], extremes.as_ref())
            .for_each(|(word, number)| *word = number.to_bits());
        scalars[OUTLOOK] = self.outlook_hash().unwrap_or(scalars[OUTLOOK]);
        scalars
    }

    fn array(&self, index: usize) -> Option<&[u32]> {
        self.words(index)
    }

    fn array_mut(&mut self, index: usize) -> Option<&mut [u32]> {
        self.words_mut(index)
    }

    fn accepts_scalars(&self, scalars: &Scalars) -> bool {
        let Replanner { model, plan, .. } = self.planner();
        let mut extremes = zip(&scalars[EXTREMES..], plan.sweep.extremes.as_ref());
        scalars[CURSOR] < model.counts.states
            && extremes.all(|(&word, _)| word == f32::INFINITY.to_bits() || is_return(word))
    }

    fn accepts(&self, array: usize, position: usize, word: u32, carry: &mut u32) -> bool {
        let number = f32::from_bits(word);
        match array {
            RECORDS => self.planner().model.counts.accepts(position, word, carry),
            VALUES | ROUNDS => is_return(word),
            SEEN if position == 0 => is_reward(number) || number == f32::INFINITY,
            SEEN => is_reward(number) || number == f32::NEG_INFINITY,
            _ => true,
        }
    }

    fn restore(&mut self, scalars: &Scalars) {
        let [_, _, _, _, overflowed, steps, hash, cursor, count, flags, .., changes] = *scalars;
        let planner = self.planner_mut();
        let was_learning = planner.habits.changes != changes;
        planner.habits.restore(scalars);
        (planner.model.overflowed, planner.model.steps) = (overflowed, steps);
        survey::<A::Valuation>(&mut planner.model);
        let (owed, moved, settled) =
            (flags >> OWED_SHIFT, flags & MOVED != 0, flags & SETTLED != 0);
        let mut extremes = planner.plan.sweep.extremes;
        zip(extremes.as_mut(), &scalars[EXTREMES..])
            .for_each(|(own, &word)| *own = f32::from_bits(word));
        planner.plan.sweep = Sweep { cursor, count, owed, moved, settled, extremes };
        planner.plan.backup.restart();
        if was_learning {
            planner.start_sweeping(owed);
        }

        let (Rewards { lowest, highest }, budget) =
            (planner.model.stated, planner.budget_at_once());
        let or = |stated: f32, default| if stated.is_finite() { stated } else { default };
        let old_range = Rewards { lowest: or(lowest, 0.0), highest: or(highest, 1.0) };
        let has_estimates = flags & HAS_ESTIMATES != 0;
        if hash
            != if has_estimates { self.settings_hash() } else { self.hash_in_version_1(old_range) }
        {
            self.planner_mut().fall_behind();
            if self.planner().is_behind() {
                self.replan(budget);
            }
        } else if !has_estimates {
            let estimator = self.estimator();
            make_estimates(self.planner_mut(), estimator, budget);
        } else if self.outlook_hash().is_some_and(|hash| hash != scalars[OUTLOOK]) {
            self.planner_mut().unsettle();
        }
    }

    fn forget(&mut self) {
        for array in [RECORDS, MASKS, ROUNDS] {
            self.array_mut(array).unwrap_or_default().fill(0);
        }
        let planner = self.planner_mut();
        let Model { overflowed, steps, seen, census, .. } = &mut planner.model;
        (*overflowed, *steps, *seen, *census) = (0, 0, Model::NONE_SEEN, Census::default());
        planner.fall_behind();
        planner.habits.forget();
    }
}

pub fn array<'b, V: Valuation<f32>>(
    planner: &'b Replanner<f32, V>,
    index: usize,
) -> Option<&'b [u32]> {
    let Replanner { model, plan, habits, .. } = planner;
    match index {
        RECORDS => Some(model.counts.records),
        MASKS => Some(model.masks.records),
        VALUES => snapshot::as_words(plan.values),
        ROUNDS => snapshot::as_words(plan.rounds),
        SEEN => snapshot::as_words(&model.seen),
        CHANGES => Some(slice::from_ref(&habits.changes)),
        _ => None,
    }
}

pub fn array_mut<'b, V: Valuation<f32>>(
    planner: &'b mut Replanner<f32, V>,
    index: usize,
) -> Option<&'b mut [u32]> {
    let Replanner { model, plan, habits, .. } = planner;
    match index {
        RECORDS => Some(model.counts.records),
        MASKS => Some(model.masks.records),
        VALUES => snapshot::as_words_mut(plan.values),
        ROUNDS => snapshot::as_words_mut(plan.rounds),
        SEEN => snapshot::as_words_mut(&mut model.seen),
        _ => Some(slice::from_mut(&mut habits.changes)),
    }
}

/// Takes the census of loaded counts. Version 1 had no range of rewards seen, so their means serve.
fn survey<V: Valuation<f32>>(model: &mut Model<f32>) {
    let lacks_range = model.seen().is_empty();
    model.census = Census::default();
    for index in 0..model.counts.pairs() {
        _ = model.take_census::<V>(index, 1);
        if let Ok(pair) = model.counts.pair(index)
            && lacks_range
            && pair.visits() > 0
        {
            model.note_reward(pair.reward);
        }
    }
}

/// Gives a plan of version 1 its estimates, and leaves the values that the agent acts on as they are.
fn make_estimates<V: Valuation<f32>>(
    planner: &mut Replanner<f32, V>,
    estimator: Option<V>,
    budget: u32,
) {
    for entry in planner.plan.values.iter_mut() {
        if let [estimate, own, ..] = entry.as_mut() {
            *estimate = *own;
        }
    }
    planner.start_sweeping(0);
    if let Some(valuation) = estimator {
        planner.plan.columns = ESTIMATE + 1;
        _ = planner.run(&valuation, &mut Budget::new(budget));
        planner.plan.columns = usize::MAX;
        planner.start_sweeping(0);
    }
}

/// Whether a word has a number that can be multiplied by any count.
fn is_return(word: u32) -> bool {
    (f32::from_bits(word) * (1 << 24) as f32).is_finite()
}
