//! What a given policy earns.

use surmise::Real;
use surmise::mdp::MdpView;

use super::refusal::{Outcome, Refusal};
use super::solve::{check_narrow, is_wide};
use super::sweeps::{Sweeps, Workspace};
use super::{Criterion, Mdp, Method, Policy, Request, Solution, Transition, check_discount};
use crate::math::Limit;
use crate::watch::checkpoint;
use crate::{Result, bail};

impl Policy {
    /// The policy's values, and the Q-value of each pair.
    pub fn evaluate<T: Real>(&self, mdp: &Mdp, request: &Request) -> Result<Solution> {
        let criterion = request.criterion;
        match self {
            Self::Schedule(_) | Self::RandomisedSchedule(_) => play(mdp, self, request),
            Self::Stationary(weights)
                if criterion == Criterion::Average && !mdp.unused.is_empty() =>
            {
                let rows = weights.chunks(mdp.actions.len()).zip(mdp.occurring());
                let kept = Self::Stationary(
                    rows.filter(|row| row.1).flat_map(|row| row.0).copied().collect(),
                );
                mdp.without_unused(|compact| kept.evaluate::<T>(compact, request))
            }
            Self::Stationary(weights) => {
                let has_horizon = matches!(criterion, Criterion::Horizon { .. });
                if has_horizon || !(is_wide::<T>() || criterion.is_total()) {
                    return follow::<T>(mdp, weights, request).map_err(|r| r.explain(&mdp.states));
                }
                // As a model of its own, a policy has every method at its service.
                let solution = chain(mdp, weights).solve::<T>(request)?;
                let gain = solution.gain.unwrap_or(0.0);
                let value = |pair| look_ahead(pair, criterion.discount(), &solution.values) - gain;
                Ok(Solution { action_values: mdp.pairs().map(value).collect(), ..solution })
            }
        }
    }
}

/// What a pair earns, when the states after it are worth `later`.
fn look_ahead(pair: &[Transition], discount: f64, later: &[f64]) -> f64 {
    pair.iter().map(|t| t.probability * (t.reward + discount * later[t.next as usize])).sum()
}

/// The Markov chain that a policy makes of the model, as an MDP with one action.
fn chain(mdp: &Mdp, weights: &[f64]) -> Mdp {
    let weighted = |t: &Transition| {
        let weight = weights[t.state as usize * mdp.actions.len() + t.action as usize];
        Transition { action: 0, probability: weight * t.probability, ..*t }
    };
    let mut transitions: Vec<_> =
        mdp.transitions.iter().map(weighted).filter(|t| t.probability > 0.0).collect();
    transitions.sort_by_key(|t| (t.state, t.next));
    Mdp { states: mdp.states.clone(), actions: mdp.actions.clone(), transitions, ..Mdp::default() }
}

/// Evaluates as firmware does.
fn follow<T: Real>(mdp: &Mdp, weights: &[f64], request: &Request) -> Outcome {
    let (structure, numbers) = mdp.parts::<T>(request.criterion.discount())?;
    let model = MdpView::from_parts(&structure, &numbers)?;
    let narrowed: Vec<_> = weights.iter().map(|&weight| T::from_f64(weight)).collect();
    let mut workspace = Workspace::default();
    let mut sweeps = Sweeps::new(model, request, &mut workspace)?;
    sweeps.solver.follow_randomised(&narrowed)?;
    sweeps.run(None)?;
    let mut solution = if is_wide::<T>() {
        let solution = sweeps.solution().ok_or_else(|| sweeps.failure())?;
        Solution { converged: sweeps.outcome.is_ok(), ..solution }
    } else {
        check_narrow(&sweeps, || Ok(chain(mdp, weights).solve::<f64>(request)?))?
    };
    let origin = sweeps.solver.value(0)?.to_f64() - solution.values[0];
    for pair in mdp.pairs() {
        let value = sweeps.solver.action_value(pair[0].state, pair[0].action)?;
        solution.action_values.push(value.to_f64() - origin);
    }
    Ok(solution)
}

/// Backward induction over the last steps of a schedule, as many as the horizon has.
fn play(mdp: &Mdp, policy: &Policy, request: &Request) -> Result<Solution> {
    request.check()?;
    let most = policy.steps().unwrap_or(0);
    let (steps, discount) = match request.criterion {
        Criterion::Horizon { steps, discount } if steps as usize <= most => (steps, discount),
        _ => {
            bail!(
                "model",
                "the policy has an action for each of {most} steps, so it needs --horizon {most}"
            );
        }
    };
    let (first, discount) = (most - steps as usize, check_discount(discount)?);
    let (mut values, mut later, mut bound) = (vec![0.0; mdp.states.len()], Vec::<f64>::new(), 0.0);
    for step in (first..most).rev() {
        checkpoint();
        later.clone_from(&values);
        let mut rounding: f64 = 0.0;
        for (state, value) in values.iter_mut().enumerate() {
            let size =
                |t: &Transition| t.probability * (t.reward.abs() + later[t.next as usize].abs());
            let mut error = 0.0;
            *value = 0.0;
            for (action, weight) in policy.lots(mdp, step, state) {
                let pair = mdp.outcomes(state, action);
                error += (pair.len() + 4) as f64 * pair.iter().map(size).sum::<f64>();
                *value += weight * look_ahead(pair, discount, &later);
            }
            rounding = rounding.at_least(error);
        }
        bound = discount * bound + f64::EPSILON * rounding;
    }
    if let Some(state) = values.iter().position(|value| !value.is_finite()) {
        return Err(Refusal::Overflow(state as u32).explain(&mdp.states));
    }
    let schedule = if let Policy::Schedule(steps) = policy { &steps[first..] } else { &[] };
    Ok(Solution {
        policy: schedule.first().cloned().unwrap_or_default(),
        schedule: schedule.to_vec(),
        action_values: mdp.pairs().map(|pair| look_ahead(pair, discount, &later)).collect(),
        errors: vec![bound; values.len()],
        converged: request.tolerance == 0.0 || bound <= request.tolerance,
        values,
        ..Solution::new(Method::Value, steps)
    })
}
