//! The agents that learn a table from steps, each with the memory that it lives in.

use pyo3::prelude::*;
use self_cell::{MutBorrow, self_cell};
use surmise::agents::{
    E3, E3Settings, IntegerQ, IntegerQSettings, ModelBased, ModelSettings, QLearning, QSettings,
};
use surmise::{Error, Word};
use surmise_host::agents::allocate;

use super::arithmetic::Number;
use super::explained;
use crate::failure::Result;

pub enum Learner<'a> {
    Q(QLearning<'a>),
    Integer(IntegerQ<'a>),
    Model(ModelBased<'a>),
    E3(E3<'a>),
}

/// Evaluates an expression with the agent inside a [`Learner`], whatever its type.
macro_rules! with_agent {
    ($learner:expr, $agent:ident => $then:expr) => {
        match $learner {
            Learner::Q($agent) => $then,
            Learner::Integer($agent) => $then,
            Learner::Model($agent) => $then,
            Learner::E3($agent) => $then,
        }
    };
}
pub(super) use with_agent;

impl Learner<'_> {
    /// Only the Q-learners can.
    pub fn set_value(
        &mut self,
        state: u32,
        action: u32,
        value: f64,
        visits: u32,
    ) -> surmise::Result<()> {
        match self {
            Self::Q(agent) => agent.set_value(state, action, Number::near(value), visits),
            Self::Integer(agent) => agent.set_value(state, action, Number::near(value), visits),
            _ => Err(Error::Unsupported),
        }
    }
}

pub struct Storage {
    memory: MutBorrow<Vec<Word>>,
    /// The reward functions that a model-based agent may borrow.
    pub rewards: Vec<Vec<f32>>,
}

self_cell!(
    pub struct Housed {
        owner: Storage,
        #[not_covariant]
        dependent: Learner,
    }
);

#[derive(Clone, Copy, FromPyObject)]
#[pyo3(from_item_all)]
pub struct Problem {
    pub states: u32,
    pub actions: u32,
    pub discount: f64,
}

/// The other settings, each in the agents that have it.
struct Settings<'a, 'py>(&'a Bound<'py, PyAny>);

impl<'py> Settings<'_, 'py> {
    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        self.0.get_item(name)?.extract().map_err(Into::into)
    }

    fn number<T: Number>(&self, name: &str) -> PyResult<T> {
        self.get(name).map(T::near)
    }

    fn counting(&self, &Problem { states, actions, discount }: &Problem) -> Result<ModelSettings> {
        let mut model =
            ModelSettings::new(states, actions, self.get("successors")?, f32::near(discount));
        model.lowest_reward = self.number("lowest_reward")?;
        model.highest_reward = self.number("highest_reward")?;
        model.budget = self.get("budget")?;
        Ok(model)
    }
}

const TOO_LARGE: (Error, &str) = (Error::TooLarge, "actions × successors is too large");
const HUGE_RANGE: (Error, &str) =
    (Error::NotFinite, "lowest_reward and highest_reward must be below 1.8e19 in size, or open");

impl Housed {
    /// `kind` is the name of a class in Python.
    pub fn of_kind(
        kind: &str,
        problem: &Problem,
        settings: &Bound<PyAny>,
        rewards: Vec<Vec<f32>>,
    ) -> Result<Self> {
        let (given, &Problem { states, actions, discount }) = (Settings(settings), problem);
        let [rows, columns] = [states, actions].map(|count| count as usize);
        let storage = |words| -> Result<_> {
            Ok(Storage { memory: MutBorrow::new(allocate(words)?), rewards })
        };
        let housed = match kind {
            "QLearning" => {
                let mut own = QSettings::new(states, actions, f32::near(discount));
                (own.epsilon, own.seed) = (given.number("epsilon")?, given.get("seed")?);
                own.initial_value = given.number("initial_value")?;
                Self::try_new(storage(QLearning::<f32>::memory_words(rows, columns))?, |storage| {
                    QLearning::new(&own, storage.memory.borrow_mut()).map(Learner::Q)
                })
            }
            "IntegerQ" => {
                let range = [given.number("lowest_reward")?, given.number("highest_reward")?];
                let mut own = IntegerQSettings::new(states, actions, u32::near(discount), range);
                (own.epsilon_q16, own.seed) = (given.number("epsilon")?, given.get("seed")?);
                own.initial_value_q16 = given.number("initial_value")?;
                let housed =
                    Self::try_new(storage(IntegerQ::memory_words(rows, columns))?, |storage| {
                        IntegerQ::new(&own, storage.memory.borrow_mut()).map(Learner::Integer)
                    });
                let cause = "initial_value must be below 2³¹ in size";
                return explained(housed, &[(Error::BadArgument, cause)]);
            }
            "ModelBased" => {
                let mut own = given.counting(problem)?;
                (own.epsilon, own.seed) = (given.number("epsilon")?, given.get("seed")?);
                let words = ModelBased::<f32>::memory_words(rows, columns, own.successors as usize);
                Self::try_new(storage(words)?, |storage| {
                    ModelBased::new(&own, storage.memory.borrow_mut()).map(Learner::Model)
                })
            }
            _ => {
                let mut own = E3Settings::new(given.counting(problem)?);
                (own.known, own.anytime) = (given.get("known")?, given.get("anytime")?);
                (own.mixing_time, own.target) = (given.get("mixing_time")?, given.get("target")?);
                own.escape_threshold = given.number("escape_threshold")?;
                let words = E3::<f32>::memory_words(rows, columns, own.model.successors as usize);
                let words = words.saturating_add(E3::<f32>::mixing_words(rows));
                Self::try_new(storage(words)?, |storage| {
                    E3::new(&own, storage.memory.borrow_mut()).map(Learner::E3)
                })
            }
        };
        let cause = "budget must be 0, or at least 3 × actions × (successors + 1), and for E3 \
                     twice that; and known must be below about 2³¹ / states";
        explained(housed, &[(Error::BadArgument, cause), TOO_LARGE, HUGE_RANGE])
    }
}
