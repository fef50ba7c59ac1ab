//! The chance that a policy reaches some states within so many steps.

use super::{Mdp, Policy};
use crate::input::read_number;
use crate::math::Limit;
use crate::watch::checkpoint;
use crate::{DecimalMark, Result, bail, error};

/// Steps times transitions, which take about a minute.
const MOST_WORK: u64 = 1 << 35;

type Comparison = fn(&f64, &f64) -> bool;

/// The longer of two signs that start alike comes first.
const COMPARISONS: [(&str, Comparison); 7] = [
    ("<=", f64::le),
    (">=", f64::ge),
    ("!=", f64::ne),
    ("==", f64::eq),
    ("<", f64::lt),
    (">", f64::gt),
    ("=", f64::eq),
];

fn number(text: &str) -> Option<f64> {
    Some(read_number(text.trim(), || Some(DecimalMark::Point)).ok()?.value)
}

impl Mdp {
    /// For each state, whether any of the texts picks it. A text is a state, or several with commas
    /// between them, or conditions that must all hold, such as `battery<5,weather=rain`.
    pub fn select(&self, texts: &[impl AsRef<str>]) -> Result<Vec<bool>> {
        let (mut is_picked, occurs) = (vec![false; self.states.len()], self.occurring());
        for text in texts.iter().map(AsRef::as_ref) {
            let has_sign = text.contains(['=', '<', '>']) && self.states.get(text).is_none();
            let states = match self.find_state(text) {
                _ if has_sign && !self.variables.is_empty() => self.meeting(text)?,
                Err(_) if self.variables.is_empty() && text.contains(',') => {
                    text.split(',').map(|name| self.find_state(name)).collect::<Result<_>>()?
                }
                state => vec![state?],
            };
            if !states.iter().any(|&state| occurs[state]) {
                bail!("unknown_name", "the model has no state that fits {text:?}");
            }
            states.into_iter().for_each(|state| is_picked[state] = true);
        }
        Ok(is_picked)
    }

    fn meeting(&self, conditions: &str) -> Result<Vec<usize>> {
        let conditions = conditions.split(',').map(|condition| self.values_meeting(condition));
        let conditions = conditions.collect::<Result<Vec<_>>>()?;
        let meets = |places: Vec<usize>| conditions.iter().all(|(own, fits)| fits[places[*own]]);
        Ok((0..self.combinations())
            .filter(|&state| self.places(state).is_some_and(meets))
            .collect())
    }

    /// A condition's variable, and whether each of its values meets it.
    fn values_meeting(&self, condition: &str) -> Result<(usize, Vec<bool>)> {
        let split = |&(sign, holds)| Some((condition.split_once::<&str>(sign)?, sign, holds));
        let Some(((name, value), sign, holds)) = COMPARISONS.iter().find_map(split) else {
            bail!("usage", "{condition:?} is no condition; write one as battery=0 or battery<5");
        };
        let place = self.find_variable(name)?;
        let variable = &self.variables[place];
        if sign.contains(['<', '>']) {
            let unordered =
                || error!("usage", "{condition:?} compares by size, so it needs numbers");
            let bound = number(value).ok_or_else(unordered)?;
            variable.values.iter().find_map(|own| number(own)).ok_or_else(unordered)?;
            let fits = |own: &String| number(own).is_some_and(|own| holds(&own, &bound));
            return Ok((place, variable.values.iter().map(fits).collect()));
        }
        let wanted = variable.find(value)? as f64;
        Ok((place, (0..variable.values.len()).map(|own| holds(&(own as f64), &wanted)).collect()))
    }
}

impl Policy {
    /// From each state, the chance of being in a target at least once: now, or after any of the
    /// next `steps` steps. No discount applies. A schedule is followed for its last `horizon` steps.
    pub fn reach(
        &self,
        mdp: &Mdp,
        targets: &[bool],
        (steps, horizon): (u32, Option<u32>),
    ) -> Result<Vec<f64>> {
        let played = self.steps().map(|most| horizon.map_or(most, |own| most.min(own as usize)));
        if let Some(played) = played.filter(|&played| played < steps as usize) {
            bail!("usage", "the policy ends after {played} steps, so --within can be at most that");
        }
        let first = self.steps().zip(played).map_or(0, |(most, played)| most - played);
        let mut chances: Vec<_> = targets.iter().map(|&is_target| f64::from(is_target)).collect();
        let (mut moves, mut work) = (Vec::new(), 0);
        for step in (0..steps as usize).rev() {
            checkpoint();
            if work == 0 || played.is_some() {
                let open = mdp.transitions.iter().filter(|t| !targets[t.state as usize]);
                let weight = |state, action| self.probability(mdp, first + step, state, action);
                moves.clear();
                moves.extend(open.filter_map(|t| {
                    let chance = t.probability * weight(t.state as usize, t.action as usize);
                    (chance > 0.0).then_some((t.state, t.next, chance))
                }));
            }
            let later = chances.clone();
            for own in moves.chunk_by(|a, b| a.0 == b.0) {
                let sum: f64 = own.iter().map(|&(_, next, p)| p * later[next as usize]).sum();
                chances[own[0].0 as usize] = sum.at_most(1.0);
            }
            work += (moves.len() + chances.len()) as u64;
            if chances == later && played.is_none() {
                break;
            } else if work > MOST_WORK {
                let most = steps as usize - step;
                bail!("limit", "for a model of this size, --within can be at most {most}");
            }
        }
        Ok(chances)
    }
}
