//! Solving a model as a device would, for an agent to start from.

use std::borrow::Cow;

use pyo3::prelude::*;
use surmise::Error;
use surmise::agents::Agent;
use surmise::mdp::{IntegerMdp, IntegerSolver, MdpView, Solver};
use surmise_host::mdp::{Criterion, Mdp, Request, Stored};
use surmise_host::{Model, error};

use super::explained;
use super::learner::{Learner, Problem};
use crate::failure::Result;
use crate::job;

/// The work units between looks for Ctrl-C.
const SLICE: u32 = 1 << 22;

const REFUSALS: [(Error, &str); 4] = [
    (Error::Full, "the counts cannot keep the model's policy; give the agent more successors"),
    (Error::TooLarge, "a value of the model is beyond any return of the stated rewards"),
    (Error::NotFinite, "from some state of the model no policy is sure to end; give a discount"),
    (
        Error::BadArgument,
        "visits is too large, or a reward of the model is outside lowest_reward to highest_reward",
    ),
];

/// The model as firmware numbers it. It may have one state more than the agent, a terminal one.
pub fn fitting<'a>(model: &'a Model, problem: &Problem) -> Result<Cow<'a, Mdp>> {
    let mdp = model.require::<Mdp>("an MDP")?.as_in_image(false)?;
    let [states, actions] = [problem.states, problem.actions].map(|count| count as usize);
    let (own_states, own_actions) = (mdp.states.len(), mdp.actions.len());
    let lacks_end = own_states == states + 1 && mdp.is_terminal(states);
    if own_actions != actions || (own_states != states && !lacks_end) {
        Err(error!(
            "model",
            "the agent has {states} states and {actions} actions, where the model has {own_states} \
             and {own_actions}"
        ))?;
    }
    Ok(mdp)
}

/// Solves a model in `f32`, and lends the solver to `then`.
pub fn solved(
    py: Python,
    mdp: &Mdp,
    discount: f64,
    then: impl FnOnce(&Solver) -> surmise::Result<()>,
) -> Result<()> {
    let (structure, numbers) = py.detach(|| mdp.parts::<f32>(discount))?;
    let view = MdpView::from_parts(&structure, &numbers)?;
    let mut memory = vec![0; Solver::<f32>::memory_words(mdp.states.len())];
    let mut solver = if discount < 1.0 {
        Solver::new(view, &mut memory)
    } else {
        Solver::total(view, &mut memory)
    }?;
    job::finish(py, || solver.run(SLICE))?;
    explained(then(&solver), &REFUSALS)
}

pub fn learner(
    py: Python,
    learner: &mut Learner,
    problem: &Problem,
    model: &Model,
    visits: u32,
) -> Result<()> {
    let (mdp, discount) = (&*fitting(model, problem)?, problem.discount);
    let is_same_size = mdp.states.len() == problem.states as usize;
    match learner {
        Learner::Model(_) | Learner::E3(_) if !is_same_size => Err(error!(
            "model",
            "to count the model's last state, {:?}, the agent needs {} states; it can still train \
             where that state is not known",
            mdp.states[problem.states as usize],
            mdp.states.len()
        ))?,
        Learner::Model(agent) => solved(py, mdp, discount, |own| agent.warm_start(own, visits)),
        Learner::E3(agent) => solved(py, mdp, discount, |own| agent.warm_start(own, visits)),
        Learner::Q(agent) if is_same_size => {
            solved(py, mdp, discount, |own| agent.warm_start(own, visits))
        }
        Learner::Integer(agent) if is_same_size && discount < 1.0 => {
            let request = Request::new(Criterion::Discounted(discount));
            let own = mdp.clone();
            let stored = job::run(py, 0, move || Stored::new(&own, &request), |_| Ok(()))??;
            let view = IntegerMdp::from_parts(&stored.structure, &stored.numbers)?;
            let mut memory = vec![0; IntegerSolver::memory_words(mdp.states.len())];
            let mut solver = IntegerSolver::new(view, 0, &mut memory)?;
            job::finish(py, || solver.run(SLICE))?;
            explained(agent.warm_start(&solver, visits), &REFUSALS)
        }
        _ => solved(py, mdp, discount, |own| copy_values(learner, mdp, own, visits)),
    }
}

/// A Q-learner's start from a model that the core's own call does not take.
fn copy_values(
    learner: &mut Learner,
    mdp: &Mdp,
    solver: &Solver,
    visits: u32,
) -> surmise::Result<()> {
    let mut values = Vec::new();
    for (state, action) in mdp.pairs().map(|pair| (pair[0].state, pair[0].action)) {
        values.push((state, action, solver.action_value(state, action)?));
    }
    // The largest goes first, so that a refusal changes nothing.
    values.sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()));
    values.into_iter().try_for_each(|(state, action, value)| {
        learner.set_value(state, action, value.into(), visits)
    })
}
