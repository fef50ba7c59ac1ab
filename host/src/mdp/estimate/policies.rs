//! Policy iteration in which each policy's equations are only roughly solved, by a Krylov method.
//! That takes slow modes, such as a daily cycle or a rare exit, in its stride.

use std::hint::select_unpredictable;

use surmise::Real;
use surmise::internal::Arithmetic;
use surmise::mdp::MdpView;

use super::pace::{Changes, Goal, Halving};
use super::values::Estimate;
use crate::math::Limit;
use crate::mdp::Request;
use crate::mdp::exact::Graph;
use crate::mdp::process::{Iteration, Process};
use crate::mdp::refusal::Outcome;

/// A policy is evaluated until its changes are this small beside the last improvement's, or for so
/// many sweeps.
const SHARE: f64 = 0.05;
const MOST_SWEEPS: usize = 60;
/// The search is given up if so many policies do not halve the change.
const PATIENCE: u32 = 30;
/// The same while the policy stands still. Its equations are then too slow for sweeps, as a long
/// corridor's are, and elimination should have its turn.
const STILL_PATIENCE: u32 = 2;

pub fn estimate<T: Real>(
    model: MdpView<T>,
    request: &Request,
    goal: Goal,
    start: Option<Estimate>,
) -> Outcome<Estimate> {
    let values = start.as_ref().map(|start| &*start.values);
    let process = Process::for_sweeps(&Graph::new(model), request, values);
    let rewards: Vec<_> = model.rewards().iter().map(|reward| reward.to_f64()).collect();
    let (mut iteration, rewards) = (Iteration::new(&process), process.amounts(&rewards));
    for (state, &value) in values.into_iter().flatten().enumerate() {
        iteration.values[process.place(0, state)] = value;
    }
    let sweeps = approach(&mut iteration, &process, &rewards, request, goal)?;
    let value = |state| iteration.values[process.place(0, state)];
    let sweeps = sweeps + start.map_or(0, |start| start.sweeps);
    Ok(Estimate { values: (0..process.states()).map(value).collect(), sweeps })
}

/// Goes on until the goal is met or seems out of reach. Gives the number of sweeps.
fn approach(
    iteration: &mut Iteration,
    process: &Process,
    rewards: &[f64],
    request: &Request,
    goal: Goal,
) -> Outcome<u32> {
    let (mut sweeps, mut pace) = (0, Halving::new(request, PATIENCE));
    let mut pace_while_still = Halving::new(request, STILL_PATIENCE);
    loop {
        let before = iteration.policy.clone();
        let changes = improve(iteration, process, rewards);
        if iteration.policy != before {
            pace_while_still = Halving::new(request, STILL_PATIENCE);
        }
        let enough = changes.enough(goal);
        sweeps += 1;
        let has_stalled =
            pace.has_stalled(changes.largest)? || pace_while_still.has_stalled(changes.largest)?;
        if changes.largest <= enough || has_stalled {
            return Ok(sweeps);
        }
        let Iteration { policy, values } = iteration;
        let equations = process.following(policy);
        if equations.endless_state().is_none() {
            let own: Vec<_> = policy.iter().map(|&pair| rewards[pair as usize]).collect();
            let enough = enough.at_least(SHARE * changes.largest);
            sweeps += equations.refine(&own, values, enough, MOST_SWEEPS) as u32;
        }
    }
}

/// One sweep in place. A pair counts for what it is worth if it is taken until its state is left.
fn improve(
    Iteration { policy, values }: &mut Iteration,
    process: &Process,
    rewards: &[f64],
) -> Changes {
    let mut changes = Changes::default();
    for (state, taken) in policy.iter_mut().enumerate() {
        let mut best = f64::NEG_INFINITY;
        for pair in process.choices(state) {
            let terms = process.moves(pair).iter().map(|&(next, p)| p * values[next as usize]);
            let worth =
                terms.fold(rewards[pair], |sum, term| sum + term) / process.pairs[pair].leaving;
            *taken = select_unpredictable(worth > best, pair as u32, *taken);
            best = best.larger(worth);
        }
        changes.include(std::mem::replace(&mut values[state], best), best);
    }
    changes
}
