//! Q-learning in floats and in integers, and the agents that count, behind one class.

use itertools::{Itertools, iproduct};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use surmise::agents::{Agent, Fallback, Outlook, TERMINAL};
use surmise::{Error, Progress};
use surmise_host::stored::{Estimate, Learned, snapshot_bytes};

use super::arithmetic::{Number, Record, Restraint, rate, record};
use super::learner::{Housed, Learner, Problem, with_agent};
use super::{Snapshot, explained, warm_start};
use crate::failure::Result;
use crate::model::Model;

const NOT_READY: (Error, &str) =
    (Error::NotReady, "the agent has no plan for its new rewards or settings yet; call run()");

/// Each pair's value and visits, and each state's action.
type Table<'py> = (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<i64>>);

#[pyclass(module = "surmise._native")]
pub struct TabularAgent {
    housed: Housed,
    problem: Problem,
    #[pyo3(get)]
    frozen: bool,
}

impl TabularAgent {
    fn with<R>(&mut self, then: impl FnOnce(&mut Learner) -> R) -> R {
        self.housed.with_dependent_mut(|_, learner| then(learner))
    }

    /// Changes a setting. The core may refuse it for this `cause`.
    fn set(
        &mut self,
        cause: &str,
        change: impl FnOnce(&mut Learner) -> surmise::Result<()>,
    ) -> Result<()> {
        let refusals = [Error::BadArgument, Error::TooLarge, Error::Unsupported];
        explained(self.with(change), &refusals.map(|refusal| (refusal, cause)))
    }

    /// The estimates that a frozen agent goes by.
    fn learned(&mut self) -> Result<Learned> {
        let (Problem { states, actions, .. }, was_frozen) = (self.problem, self.frozen);
        self.freeze(true);
        let estimates = iproduct!(0..states, 0..actions).map(|(state, action)| {
            let (value, visits) = (self.value(state, action)?, self.visits_of(state, action)?);
            Ok(Estimate { value, visits })
        });
        let estimates: Result<_> = estimates.try_collect();
        self.freeze(was_frozen);
        let (actions, estimates) = (actions as usize, estimates?);
        Ok(Learned { actions, estimates, has_visits: true, discount: None, is_replanned: false })
    }

    fn visits_of(&mut self, state: u32, action: u32) -> Result<u32> {
        Ok(self.with(|learner| with_agent!(learner, agent => agent.visits(state, action)))?)
    }
}

#[pymethods]
impl TabularAgent {
    #[new]
    fn new(
        kind: &str,
        settings: &Bound<PyAny>,
        rewards: Vec<PyReadonlyArray1<f32>>,
    ) -> Result<Self> {
        let problem = settings.extract()?;
        let rewards = rewards.iter().map(|table| table.as_array().to_vec()).collect();
        let housed = Housed::of_kind(kind, &problem, settings, rewards)?;
        Ok(Self { housed, problem, frozen: false })
    }

    fn act(&mut self, state: u32, allowed: u32, restraint: Option<Restraint>) -> Result<Record> {
        let decision = self.with(|learner| {
            with_agent!(learner, agent => match restraint {
                None => agent.act(state, allowed),
                Some((action, min_visits, margin)) => {
                    let fallback = Fallback::new(action, min_visits, Number::near(margin));
                    agent.act_or_defer(state, allowed, &fallback)
                }
            }
            .map(record))
        });
        explained(decision, &[NOT_READY, (Error::BadArgument, "fallback is not allowed here")])
    }

    /// `next` is a state with its mask, or `None` at the end of an episode.
    fn observe(
        &mut self,
        state: u32,
        action: u32,
        reward: f64,
        next: Option<(u32, u32)>,
    ) -> Result<()> {
        let (next, allowed) = next.unwrap_or((TERMINAL, 0));
        let observed = self.with(|learner| {
            with_agent!(learner, agent => {
                agent.observe(state, action, Number::near(reward), next, allowed)
            })
        });
        let Err(refusal) = observed else { return Ok(()) };
        let outside = format!("the reward {reward} is outside lowest_reward to highest_reward");
        let huge = format!("the reward {reward:e} is too large for the agent's arithmetic");
        let diverged = "a return is too large for the table; with no discount, episodes must end";
        explained(
            Err(refusal),
            &[
                (Error::BadArgument, &outside),
                (Error::NotFinite, &huge),
                (Error::Diverged, diverged),
            ],
        )
    }

    fn value(&mut self, state: u32, action: u32) -> Result<f64> {
        let value = self.with(
            |learner| with_agent!(learner, agent => agent.value(state, action).map(Number::real)),
        );
        explained(value, &[NOT_READY])
    }

    fn table<'py>(&mut self, py: Python<'py>) -> Result<Table<'py>> {
        let learned = py.detach(|| self.learned())?;
        let best = |state| learned.best(state as usize, 0..learned.actions).unwrap_or(0) as i64;
        Ok((
            PyArray1::from_iter(py, learned.estimates.iter().map(|own| own.value)),
            PyArray1::from_iter(py, learned.estimates.iter().map(|own| own.visits.into())),
            PyArray1::from_iter(py, (0..self.problem.states).map(best)),
        ))
    }

    fn freeze(&mut self, frozen: bool) {
        self.with(|learner| with_agent!(learner, agent => agent.freeze(frozen)));
        self.frozen = frozen;
    }

    fn set_epsilon(&mut self, epsilon: f64) -> Result<()> {
        self.set("epsilon must be from 0 to 1", |learner| match learner {
            Learner::Q(agent) => agent.set_epsilon(Number::near(epsilon)),
            Learner::Integer(agent) => agent.set_epsilon(Number::near(epsilon)),
            Learner::Model(agent) => agent.set_epsilon(Number::near(epsilon)),
            Learner::E3(_) => Err(Error::Unsupported),
        })
    }

    fn set_softmax(&mut self, temperature: f32) -> Result<()> {
        self.set("temperature must be above 0", |learner| match learner {
            Learner::Q(agent) => agent.set_softmax(temperature),
            _ => Err(Error::Unsupported),
        })
    }

    fn set_rate(&mut self, kind: &str, parameter: f64) -> Result<()> {
        self.set(
            "rate must be in (0, 1], or in floats a power in (0.5, 1]",
            |learner| match learner {
                Learner::Q(agent) => agent.set_rate(rate(kind, parameter)),
                Learner::Integer(agent) => agent.set_rate(rate(kind, parameter)),
                _ => Err(Error::Unsupported),
            },
        )
    }

    fn set_value(&mut self, state: u32, action: u32, value: f64, visits: u32) -> Result<()> {
        self.set("value is beyond any return of the stated rewards", |learner| {
            learner.set_value(state, action, value, visits)
        })
    }

    /// With no `bonus`, a model-based agent is cautious.
    fn set_known(&mut self, known: u32, bonus: Option<f32>) -> Result<()> {
        self.set("known must be below about 2³¹ / states", |learner| match (learner, bonus) {
            (Learner::Model(agent), None) => agent.set_outlook(Outlook::Cautious),
            (Learner::Model(agent), Some(bonus)) => {
                agent.set_outlook(Outlook::Optimistic { known, bonus })
            }
            (Learner::E3(agent), _) => agent.set_known(known),
            _ => Err(Error::Unsupported),
        })
    }

    fn set_forgetting(&mut self, visits: u32) -> Result<()> {
        self.set("visits must be 0, or at least two for each action", |learner| match learner {
            Learner::Model(agent) => agent.set_forgetting(visits),
            Learner::E3(agent) => agent.set_forgetting(visits),
            _ => Err(Error::Unsupported),
        })
    }

    /// Plans for one of the tables that the agent was made with. An empty one, or one that is not
    /// there, stands for the observed rewards.
    fn use_rewards(&mut self, which: usize) -> Result<()> {
        let set = self.housed.with_dependent_mut(|storage, learner| {
            let table = storage.rewards.get(which).filter(|table| !table.is_empty());
            let Learner::Model(agent) = learner else { return Err(Error::Unsupported) };
            agent.set_rewards(table.map(Vec::as_slice))
        });
        explained(set, &[(Error::NotFinite, "rewards must be below 1.8e19 in size")])
    }

    fn run(&mut self, py: Python, budget: u32) -> Result<bool> {
        let run = |learner: &mut Learner| match learner {
            Learner::Model(agent) => agent.run(budget),
            Learner::E3(agent) => agent.run(budget),
            _ => Ok(Progress::Done),
        };
        Ok(py.detach(|| self.with(run))? == Progress::Done)
    }

    fn overflowed(&mut self) -> u32 {
        self.with(|learner| match learner {
            Learner::Model(agent) => agent.overflowed(),
            Learner::E3(agent) => agent.overflowed(),
            _ => 0,
        })
    }

    fn warm_start(&mut self, py: Python, model: &Model, visits: u32) -> Result<()> {
        let problem = self.problem;
        self.with(|learner| warm_start::learner(py, learner, &problem, &model.inner, visits))
    }

    fn snapshot(&mut self, py: Python, tag: u32) -> Result<Vec<u8>> {
        let save =
            |learner: &mut Learner| with_agent!(learner, agent => snapshot_bytes(agent, tag));
        Ok(py.detach(|| self.with(save))?)
    }

    fn load(&mut self, py: Python, snapshot: &Snapshot) -> Result<()> {
        py.detach(|| self.with(|learner| with_agent!(learner, agent => snapshot.load_into(agent))))
    }
}
