//! SARSA(λ) and Q(λ) with linear values, and tile coding.

use pyo3::prelude::*;
use self_cell::{MutBorrow, self_cell};
use surmise::agents::{self, Axis, Features, Linear, LinearSettings, Target};
use surmise::{Error, Word};
use surmise_host::agents::allocate;
use surmise_host::stored::snapshot_bytes;

use super::arithmetic::{Record, Restraint, fallback, record};
use super::{Snapshot, explained};
use crate::failure::Result;

type Inner<'a> = Linear<'a>;

self_cell!(
    struct Housed {
        owner: MutBorrow<Vec<Word>>,
        #[not_covariant]
        dependent: Inner,
    }
);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    features: u32,
    actions: u32,
    traces: u32,
    discount: f32,
    q_learning: bool,
    rate: f32,
    trace_decay: f32,
    epsilon: f32,
    weight_limit: f32,
    seed: u64,
}

/// Indices, or `None` for 0, 1, 2 and so on; and values, or `None` for all ones.
#[derive(FromPyObject)]
struct State(Option<Vec<u32>>, Option<Vec<f32>>);

impl State {
    fn features(&self) -> Features<'_> {
        match self {
            Self(Some(indices), Some(values)) => Features::sparse(indices, values),
            Self(Some(indices), None) => Features::binary(indices),
            Self(None, values) => Features::dense(values.as_deref().unwrap_or_default()),
        }
    }
}

#[pyclass(module = "surmise._native")]
pub struct LinearAgent {
    housed: Housed,
    #[pyo3(get)]
    frozen: bool,
}

impl LinearAgent {
    /// `refused` is the argument that the core may find not to be allowed.
    fn with<R>(
        &mut self,
        refused: &str,
        then: impl FnOnce(&mut Linear) -> surmise::Result<R>,
    ) -> Result<R> {
        let causes = [
            (Error::BadArgument, refused),
            (Error::NotFinite, "a feature or the reward is too large for 32-bit floats"),
            (Error::Full, "the state has more features than the agent has traces"),
            (Error::Diverged, "learning has diverged: a weight would pass weight_limit"),
        ];
        explained(self.housed.with_dependent_mut(|_, agent| then(agent)), &causes)
    }

    fn agent<R>(&mut self, then: impl FnOnce(&mut Linear) -> R) -> R {
        self.housed.with_dependent_mut(|_, agent| then(agent))
    }
}

#[pymethods]
impl LinearAgent {
    #[new]
    fn new(settings: Settings) -> Result<Self> {
        let Settings { features, actions, traces, discount, .. } = settings;
        let mut own = LinearSettings::new(features, actions, traces, discount);
        own.target = if settings.q_learning { Target::QLearning } else { Target::Sarsa };
        (own.rate, own.lambda) = (settings.rate, settings.trace_decay);
        (own.epsilon, own.seed) = (settings.epsilon, settings.seed);
        own.weight_limit = settings.weight_limit;
        let [features, actions, traces] = [features, actions, traces].map(|count| count as usize);
        let memory =
            MutBorrow::new(allocate(Linear::<f32>::memory_words(features, actions, traces))?);
        let housed = Housed::try_new(memory, |memory| Linear::new(&own, memory.borrow_mut()));
        let cause = "rate and weight_limit must be above 0";
        Ok(Self { housed: explained(housed, &[(Error::BadArgument, cause)])?, frozen: false })
    }

    fn act(&mut self, state: State, allowed: u32, restraint: Option<Restraint>) -> Result<Record> {
        let decision = self.with("fallback is not allowed here", |agent| match restraint {
            None => agent.act(&state.features(), allowed),
            Some(restraint) => agent.act_or_defer(&state.features(), allowed, &fallback(restraint)),
        });
        decision.map(record)
    }

    /// `next` is a state with its mask and the action taken there, or `None` at an episode's end.
    fn observe(
        &mut self,
        state: State,
        action: u32,
        reward: f32,
        next: Option<(State, u32, u32)>,
    ) -> Result<()> {
        self.with("next_action is not allowed in next_state", |agent| match next {
            None => agent.observe_end(&state.features(), action, reward),
            Some((next, allowed, taken)) => {
                agent.observe(&state.features(), action, reward, &next.features(), allowed, taken)
            }
        })
    }

    fn time_out(&mut self) {
        self.agent(|agent| agent.time_out());
    }

    fn value(&mut self, state: State, action: u32) -> Result<f32> {
        self.with("state is not valid", |agent| agent.value(&state.features(), action))
    }

    fn warm_start(&mut self, state: State, action: u32, value: f32) -> Result<()> {
        self.with("state is not valid", |agent| agent.warm_start(&state.features(), action, value))
    }

    fn set_epsilon(&mut self, epsilon: f32) -> Result<()> {
        self.with("epsilon must be from 0 to 1", |agent| agent.set_epsilon(epsilon))
    }

    fn freeze(&mut self, frozen: bool) {
        self.agent(|agent| agent.freeze(frozen));
        self.frozen = frozen;
    }

    fn snapshot(&mut self, py: Python, tag: u32) -> Result<Vec<u8>> {
        Ok(py.detach(|| self.agent(|agent| snapshot_bytes(agent, tag)))?)
    }

    fn load(&mut self, py: Python, snapshot: &Snapshot) -> Result<()> {
        py.detach(|| self.agent(|agent| snapshot.load_into(agent)))
    }
}

/// Each axis is its lowest value, its highest and its tiles.
#[pyfunction]
pub fn tile_code(
    axes: Vec<(f32, f32, u32)>,
    point: Vec<f32>,
    features: u32,
    tilings: u16,
) -> Result<Vec<u32>> {
    let axes: Vec<_> =
        axes.into_iter().map(|(low, high, tiles)| Axis::new(low, high, tiles)).collect();
    let mut indices = vec![0; tilings.into()];
    let coded = agents::tile_code(&axes, &point, features, &mut indices);
    let cause = "each low must be below its high, by a distance that 32-bit floats can hold";
    explained(coded, &[(Error::BadArgument, cause)]).map(|()| indices)
}
