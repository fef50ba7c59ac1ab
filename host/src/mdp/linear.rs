//! An MDP as a linear program (Manne 1960; d'Epenoux 1963).
//!
//! Discounted: minimise Σ V subject to V ≥ r + g·P·V for every pair. Average: minimise the gain
//! ρ subject to ρ + V ≥ r + P·V. Total: as discounted, with V ≥ 0 wherever rest is possible.

use std::collections::BTreeMap;
use std::time::Duration;

use microlp::{ComparisonOp, OptimizationDirection, Problem};
use surmise::Real;
use surmise::mdp::MdpView;
use surmise::mdp::internal::Row;

use super::Criterion;
use crate::{Error, Result};

const MOST_WORK: u64 = 2_000_000;
const TIME_LIMIT: Duration = Duration::from_secs(60);
const FREE: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

fn rows<T: Real>(model: MdpView<'_, T>, state: usize) -> impl Iterator<Item = Row<'_, T>> {
    model.pairs_of(state).into_iter().flatten().filter_map(move |pair| model.row(pair).ok())
}

/// Which states can earn zero for ever.
fn can_rest<T: Real>(model: MdpView<T>) -> Vec<bool> {
    let mut rests = vec![true; model.states() as usize];
    loop {
        let stays = |row: Row<T>| row.reward == T::ZERO && row.outcomes().all(|o| rests[o.0]);
        let next: Vec<_> = (0..rests.len())
            .map(|state| rows(model, state).next().is_none() || rows(model, state).any(stays))
            .collect();
        if next == rests {
            return rests;
        }
        rests = next;
    }
}

pub fn values<T: Real>(model: MdpView<T>, criterion: Criterion) -> Result<Vec<f64>> {
    let fail = |kind, cause: String| {
        Error::new(kind, format!("the linear program {cause}; use --method auto"))
    };
    if model.sweep_work() > MOST_WORK {
        return Err(fail("limit", format!("would have more than {MOST_WORK} entries")));
    }
    let (states, discount) = (model.states() as usize, criterion.discount());
    let rests = if criterion.is_total() { can_rest(model) } else { vec![false; states] };
    // The library's tolerances are absolute.
    let rewards = (0..states).flat_map(|state| rows(model, state)).map(|row| row.reward.to_f64());
    let scale = rewards.fold(f64::MIN_POSITIVE, |scale, reward| scale.max(reward.abs()));

    let mut problem = Problem::new(OptimizationDirection::Minimize);
    problem.set_time_limit(TIME_LIMIT);
    let gain = (criterion == Criterion::Average).then(|| problem.add_var(1.0, FREE));
    let variables: Vec<_> = (0..states)
        .map(|state| {
            let bounds = match rows(model, state).next() {
                None => (0.0, 0.0),
                Some(_) if rests[state] => (0.0, f64::INFINITY),
                Some(_) => FREE,
            };
            problem.add_var(if gain.is_some() { 0.0 } else { 1.0 }, bounds)
        })
        .collect();
    for state in 0..states {
        if let (Some(gain), None) = (gain, rows(model, state).next()) {
            problem.add_constraint([(gain, 1.0)], ComparisonOp::Ge, 0.0);
        }
        for row in rows(model, state) {
            // As in the core, staying put takes up a row's rounding.
            let mut terms = BTreeMap::from([(state, 1.0 - discount)]);
            for (next, probability) in row.outcomes().filter(|outcome| outcome.0 != state) {
                *terms.entry(next).or_default() -= discount * probability.to_f64();
                *terms.entry(state).or_default() += discount * probability.to_f64();
            }
            let terms = terms.into_iter().map(|(next, weight)| (variables[next], weight));
            let terms: Vec<_> = terms.chain(gain.map(|gain| (gain, 1.0))).collect();
            problem.add_constraint(terms, ComparisonOp::Ge, row.reward.to_f64() / scale);
        }
    }
    let outcome = problem.solve().map_err(|error| fail("no_answer", format!("failed: {error}")))?;
    let solution = outcome.into_solution().map_err(|_| fail("limit", "took too long".into()))?;
    Ok(variables.into_iter().map(|variable| scale * solution.var_value(variable)).collect())
}
