//! Reading a very large table straight into the solver's arrays. That takes 12 bytes a transition,
//! where the text and a whole [`Mdp`] would take about 80.

use surmise::Real;

use super::table::{Rows, pairs, places};
use super::{Mdp, check_discount};
use crate::Result;
use crate::input::{Input, narrow_probability};

/// A table's rows, without the rewards of single transitions.
pub struct LargeMdp(Rows);

impl LargeMdp {
    pub fn read(input: &Input) -> Result<Self> {
        Rows::read(input, false).map(Self)
    }

    /// The names, and what [`Mdp::parts`] gives. Each array is freed once it has been copied.
    pub fn into_parts<T: Real>(self, discount: f64) -> Result<(Mdp, Vec<u32>, Vec<T>)> {
        let Rows { outline, runs, successors, probabilities, .. } = self.0;
        let (states, pair_count) = (outline.states.len(), pairs(&runs).count());

        let sizes = [states, outline.actions.len(), pair_count, places(&runs).count()];
        let mut structure = sizes.map(|size| size as u32).to_vec();
        let mut counts = vec![0; states];
        pairs(&runs).for_each(|pair| counts[pair[0].state as usize] += 1);
        let mut end = 0;
        for count in counts {
            end += count;
            structure.push(end);
        }
        end = 0;
        for pair in pairs(&runs) {
            end += places(pair).count() as u32;
            structure.extend([pair[0].action, end]);
        }
        structure.extend(places(&runs).map(|place| successors[place]));
        drop(successors);

        let mut numbers = vec![T::from_f64(1.0 - check_discount(discount)?)];
        numbers
            .extend(pairs(&runs).map(|pair| T::from_f64(pair.iter().map(|run| run.reward).sum())));
        for pair in pairs(&runs) {
            let describe = || outline.describe_pair(pair[0].state, pair[0].action);
            for place in places(pair) {
                numbers.push(narrow_probability(probabilities[place], describe)?);
            }
        }
        Ok((outline, structure, numbers))
    }
}
