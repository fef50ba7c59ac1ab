//! The table of values in the snapshot of each tabular agent.

use surmise::snapshot::internal::Kind;

use super::counted;
use super::learned::{Estimate, Learned};
use super::snapshot::{Q16, Snapshot, damaged};
use crate::math::two_to;
use crate::{Result, bail};

/// In integer Q-learning: which scalar has the exponent of the table's unit, the bit of a key that
/// says that it has been tried, and the key of 0.
const UNIT_SCALAR: usize = 4;
const TRIED: u32 = 1 << 31;
const ZERO_KEY: f64 = (1 << 30) as f64;

fn float(word: u32) -> f64 {
    f32::from_bits(word).into()
}

impl Snapshot<'_> {
    /// What 1 is worth in the table of integer Q-learning.
    pub fn unit(&self) -> Result<f64> {
        let exponent = self.section(0)?.get(UNIT_SCALAR).ok_or_else(damaged)?;
        Ok(two_to(exponent.cast_signed()) / Q16)
    }

    /// An agent that counts stores no discount. If its plan does not show one either, it is planned
    /// again at this `discount`, or else at the agents' default.
    pub fn learned(&self, discount: Option<f64>) -> Result<Learned> {
        let Some([states, actions]) = self.table_size() else {
            bail!("unsupported", "a snapshot of {} has no table of states and actions", self.title);
        };
        let (words, pairs) = (self.section(1)?, states.saturating_mul(actions));
        // This comes before anything is allocated by the sizes in the header.
        if pairs == 0 || words.len() < pairs {
            return Err(damaged());
        }
        let with_visits = |value: &dyn Fn(u32) -> f64| -> Vec<_> {
            let entries = words.as_chunks().0.iter();
            entries.map(|&[word, visits]| Estimate { value: value(word), visits }).collect()
        };
        let estimates = match self.kind {
            Kind::QLearning => with_visits(&float),
            Kind::IntegerQ => {
                let unit = self.unit()?;
                with_visits(&|key| (f64::from(key & !TRIED) - ZERO_KEY) * unit)
            }
            Kind::PhasedQ => phased(words, self.section(2)?, actions),
            _ => return counted::learned(self, discount),
        };
        if estimates.len() != pairs || !estimates.iter().all(|own| own.value.is_finite()) {
            return Err(damaged());
        }
        let (has_visits, discount) = (self.kind != Kind::PhasedQ, self.discount());
        Ok(Learned { actions, estimates, has_visits, discount, is_replanned: false })
    }
}

/// The masks are not stored, and an action that they forbid keeps its value of 0. That shows where
/// it matters, since a state whose own value is below 0 cannot allow an action that is worth 0.
fn phased(table: &[u32], state_values: &[u32], actions: usize) -> Vec<Estimate> {
    let rows = table.chunks(actions).zip(state_values);
    let estimate =
        |value: f64, best: f64| Estimate { value, visits: u32::from(value != 0.0 || best == 0.0) };
    rows.flat_map(|(row, &best)| row.iter().map(move |&word| estimate(float(word), float(best))))
        .collect()
}
