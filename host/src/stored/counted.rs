//! The values of an agent that counts, whose snapshot has counts and a plan but no settings.
//!
//! A pair is worth r + g·F, where the counts give r, and the plan F. The discount g is not stored, but
//! the plan shows it, since each state is worth its best pair.

use itertools::Itertools;
use surmise::UNLIMITED;
use surmise::agents::internal::{StoredCounts, StoredPair};
use surmise::agents::{E3, E3Settings, ModelBased, ModelSettings};
use surmise::snapshot::internal::Kind;

use super::learned::{Estimate, Learned};
use super::snapshot::{Snapshot, damaged, snapshot_bytes, words};
use crate::Result;
use crate::math::Limit;

/// That of every agent in C.
const DEFAULT_DISCOUNT: f64 = 0.95;
/// For a snapshot of version 1 whose mixing time is not known.
const ASSUMED_MIXING_TIME: u32 = 100;
/// Half of the states must show the discount to within this share of 1 − g.
const AGREEMENT: f64 = 0.05;
/// A plan that lags behind its counts may be off by this share in all states alike.
const LAG: f64 = 0.02;
/// The scalars that have a hash of the plan's settings, and of a model-based agent's outlook.
const SETTINGS_SCALAR: usize = 6;
const OUTLOOK_SCALAR: usize = 12;

impl Snapshot<'_> {
    /// Whether it is of E³ with a mixing time.
    pub fn has_mixing_time(&self) -> bool {
        self.kind == Kind::E3 && self.shape[3] != 0
    }

    /// Hashes of the settings that an agent that counts has planned for, and of its outlook if it has
    /// one. They do not depend on its sizes. The first version's cannot be compared with today's.
    pub fn plan_hashes(&self) -> Option<[u32; 2]> {
        let scalars = self.section(0).ok().filter(|_| self.version > 1)?;
        let outlook =
            if self.kind == Kind::ModelBased { *scalars.get(OUTLOOK_SCALAR)? } else { 0 };
        Some([*scalars.get(SETTINGS_SCALAR)?, outlook])
    }
}

pub fn learned(snapshot: &Snapshot, discount: Option<f64>) -> Result<Learned> {
    let has_mixing_time = snapshot.has_mixing_time();
    // The first version's plan has no estimates.
    if snapshot.version > 1 {
        let plan = Plan::of(snapshot)?;
        let shown = if has_mixing_time { Some(1.0) } else { plan.discount() };
        if let Some(discount) = shown {
            return plan.learned(discount, false);
        }
    }
    let discount = discount.filter(|&given| (0.0..1.0).contains(&(given as f32)));
    let discount = discount.unwrap_or(DEFAULT_DISCOUNT);
    let words = words(&replanned(snapshot, discount as f32)?);
    Plan::of(&Snapshot::new(0, &words)?)?
        .learned(if has_mixing_time { 1.0 } else { discount }, true)
}

struct Plan {
    actions: usize,
    pairs: Vec<StoredPair>,
    /// For each state that is worth its best pair.
    values: Vec<Option<f32>>,
}

fn worth(pair: &StoredPair, discount: f64) -> f64 {
    match pair.visits {
        0 => f64::NEG_INFINITY,
        _ => f64::from(pair.reward) + discount * f64::from(pair.future),
    }
}

fn median(mut numbers: Vec<f64>) -> Option<f64> {
    numbers.sort_by(f64::total_cmp);
    numbers.get(numbers.len() / 2).copied()
}

impl Plan {
    fn of(snapshot: &Snapshot) -> Result<Self> {
        let [states, actions, successors, _] = snapshot.shape;
        let [mut records, mut masks] = [snapshot.section(1)?, snapshot.section(2)?].map(Vec::from);
        let values = bytemuck::cast_slice(snapshot.section(3)?);
        let counts =
            StoredCounts::new([states, actions, successors], &mut records, &mut masks, values)?;
        let pairs = (0..states).cartesian_product(0..actions).map(|(s, a)| counts.pair(s, a));
        Ok(Self {
            actions: actions as usize,
            pairs: pairs.try_collect().map_err(|_| damaged())?,
            values: (0..states).map(|state| counts.best_value(state)).try_collect()?,
        })
    }

    /// The discount that the states agree on, in the fewest digits that do as well.
    fn discount(&self) -> Option<f64> {
        let of_state = |(row, value): (&[StoredPair], &Option<f32>)| {
            let value = f64::from((*value)?);
            let solve = |pair: &StoredPair| {
                let discount = (value - f64::from(pair.reward)) / f64::from(pair.future);
                let is_best =
                    row.iter().all(|other| worth(other, discount) <= worth(pair, discount));
                (pair.visits > 0 && discount.is_finite() && is_best).then_some(discount)
            };
            row.iter().filter_map(solve).min_by(|a, b| (a - 0.5).abs().total_cmp(&(b - 0.5).abs()))
        };
        let shown =
            self.pairs.chunks(self.actions).zip(&self.values).filter_map(of_state).collect_vec();
        // One state would agree with itself, whatever the plan was for.
        let middle = median(shown.clone()).filter(|g| shown.len() > 1 && (0.0..1.0).contains(g))?;
        let spread = median(shown.iter().map(|own| (own - middle).abs()).collect())?;
        if spread > AGREEMENT * (1.0 - middle) {
            return None;
        }
        let slack = spread.at_least(LAG * (1.0 - middle).at_most(0.1));
        let rounded = (1..9).filter_map(|digits| format!("{middle:.digits$}").parse::<f64>().ok());
        rounded.into_iter().find(|discount| (discount - middle).abs() <= slack)
    }

    fn learned(&self, discount: f64, is_replanned: bool) -> Result<Learned> {
        let estimate =
            |pair: &StoredPair| Estimate { value: worth(pair, discount), visits: pair.visits };
        let estimates = self.pairs.iter().map(estimate).collect_vec();
        if estimates.iter().any(|own| own.visits > 0 && !own.value.is_finite()) {
            return Err(damaged());
        }
        let discount = Some(discount).filter(|&discount| discount < 1.0);
        Ok(Learned { actions: self.actions, estimates, has_visits: true, discount, is_replanned })
    }
}

/// The snapshot of an agent that has loaded this one, and planned to the end.
fn replanned(snapshot: &Snapshot, discount: f32) -> Result<Vec<u8>> {
    let [states, actions, successors, has_mixing_time] = snapshot.shape;
    let model = ModelSettings::new(states, actions, successors, discount);
    let [states, actions, successors] = [states, actions, successors].map(|size| size as usize);
    if (states * actions).saturating_mul(successors) > snapshot.words.len() {
        return Err(damaged());
    }
    let words =
        E3::<f32>::memory_words(states, actions, successors) + E3::<f32>::mixing_words(states);
    let mut memory = vec![0; words];
    if snapshot.kind == Kind::E3 {
        let mut settings = E3Settings::new(model);
        settings.mixing_time = if has_mixing_time == 0 { 0 } else { ASSUMED_MIXING_TIME };
        let mut agent = E3::new(&settings, &mut memory)?;
        snapshot.load_into(&mut agent)?;
        _ = agent.run(UNLIMITED)?;
        return snapshot_bytes(&agent, 0);
    }
    let mut agent = ModelBased::new(&model, &mut memory)?;
    snapshot.load_into(&mut agent)?;
    _ = agent.run(UNLIMITED)?;
    snapshot_bytes(&agent, 0)
}
