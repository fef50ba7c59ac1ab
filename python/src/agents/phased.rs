//! Phased Q-learning, over a simulator that is written in Python.

use pyo3::prelude::*;
use self_cell::{MutBorrow, self_cell};
use surmise::agents::{PhasedQ, PhasedSettings};
use surmise::lookahead::{Outcome, Simulator};
use surmise::{Error, Progress, Word};
use surmise_host::agents::allocate;
use surmise_host::stored::snapshot_bytes;

use super::arithmetic::{Record, record};
use super::learner::Problem;
use super::{Snapshot, explained, warm_start};
use crate::failure::Result;
use crate::lookahead::Random;
use crate::model::Model;

type Inner<'a> = PhasedQ<'a>;

self_cell!(
    /// The owner is the masks and the memory.
    struct Housed {
        owner: (Vec<u32>, MutBorrow<Vec<Word>>),
        #[not_covariant]
        dependent: Inner,
    }
);

/// A function that gives a checked reward and next state, which is `None` at an end.
struct Callback<'py> {
    step: Bound<'py, PyAny>,
    /// The core's errors carry nothing, so the cause of its `CallbackFailed` waits here.
    raised: Option<PyErr>,
}

impl Simulator for Callback<'_> {
    fn step(
        &mut self,
        state: &mut [u8],
        action: u32,
        random: &mut surmise::Random,
    ) -> surmise::Result<Outcome> {
        let number = u32::from_ne_bytes(state.try_into().map_err(|_| Error::BadArgument)?);
        // Each sample has a generator of its own, so a copy will do.
        let called = self.step.call1((number, action, Random(random.clone())));
        let (next, reward): (Option<u32>, f32) =
            called.and_then(|outcome| outcome.extract()).map_err(|raised| {
                self.raised = Some(raised);
                Error::CallbackFailed
            })?;
        let Some(next) = next else { return Ok(Outcome::terminal(reward)) };
        state.copy_from_slice(&next.to_ne_bytes());
        Ok(Outcome::new(reward))
    }
}

#[pyclass(module = "surmise._native")]
pub struct PhasedAgent {
    housed: Housed,
    problem: Problem,
}

impl PhasedAgent {
    fn with<R>(&mut self, then: impl FnOnce(&mut PhasedQ) -> R) -> R {
        self.housed.with_dependent_mut(|_, agent| then(agent))
    }
}

#[pymethods]
impl PhasedAgent {
    /// With no `masks`, every action is allowed everywhere.
    #[new]
    fn new(settings: &Bound<PyAny>, masks: Vec<u32>) -> Result<Self> {
        let problem @ Problem { states, actions, discount } = settings.extract()?;
        let mut own = PhasedSettings::new(states, actions, discount as f32);
        own.samples = settings.get_item("samples")?.extract()?;
        own.seed = settings.get_item("seed")?.extract()?;
        own.phases = settings.get_item("phases")?.extract::<Option<_>>()?.unwrap_or(own.phases);
        let memory = allocate(PhasedQ::<f32>::memory_words(states as usize, actions as usize))?;
        let housed = Housed::try_new((masks, MutBorrow::new(memory)), |(masks, memory)| {
            PhasedQ::new(&own, masks, memory.borrow_mut())
        })?;
        Ok(Self { housed, problem })
    }

    fn run(&mut self, step: Bound<PyAny>, budget: u32) -> Result<bool> {
        let mut callback = Callback { step, raised: None };
        let progress = self.with(|agent| agent.run(&mut callback, budget));
        callback.raised.map_or(Ok(()), Err)?;
        let cause = "the returns are too large for 32-bit floats";
        Ok(explained(progress, &[(Error::NotFinite, cause)])? == Progress::Done)
    }

    fn act(&mut self, state: u32, allowed: u32) -> Result<Record> {
        let cause = format!("state {state} is terminal, or allows none of those actions");
        explained(self.with(|agent| agent.act(state, allowed)), &[(Error::NoAction, &cause)])
            .map(record)
    }

    fn value(&mut self, state: u32, action: u32) -> Result<f32> {
        Ok(self.with(|agent| agent.value(state, action))?)
    }

    /// Each pair's value, or NaN if it is not allowed.
    fn action_values<'py>(&mut self, py: Python<'py>) -> Bound<'py, numpy::PyArray1<f64>> {
        let Problem { states, actions, .. } = self.problem;
        let values = self.with(|agent| {
            let value = |(state, action): (u32, u32)| {
                let allowed = agent.act(state, 1 << action.min(u32::BITS - 1));
                allowed.and_then(|_| agent.value(state, action)).map_or(f64::NAN, f64::from)
            };
            itertools::iproduct!(0..states, 0..actions).map(value).collect()
        });
        numpy::PyArray1::from_vec(py, values)
    }

    fn warm_start(&mut self, py: Python, model: &Model) -> Result<()> {
        let Problem { states, discount, .. } = self.problem;
        let mdp = warm_start::fitting(&model.inner, &self.problem)?;
        warm_start::solved(py, &mdp, discount, |solver| {
            let values: Vec<_> =
                (0..states).map(|state| solver.value(state)).collect::<surmise::Result<_>>()?;
            if !values.iter().all(|value| value.is_finite()) {
                return Err(Error::NotFinite);
            }
            self.with(|agent| {
                (0..).zip(values).try_for_each(|(state, value)| agent.warm_start(state, value))
            })
        })
    }

    fn snapshot(&mut self, py: Python, tag: u32) -> Result<Vec<u8>> {
        Ok(py.detach(|| self.with(|agent| snapshot_bytes(agent, tag)))?)
    }

    fn load(&mut self, py: Python, snapshot: &Snapshot) -> Result<()> {
        py.detach(|| self.with(|agent| snapshot.load_into(agent)))
    }
}
