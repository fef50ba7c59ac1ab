//! Why an MDP has no answer, in words that name its states.

use surmise::Real;
use surmise::mdp::Solver;
use surmise::mdp::internal::Fault;

use super::Solution;
use crate::Error;

pub type Outcome<S = Solution> = Result<S, Refusal>;

pub enum Refusal {
    /// The state lies on a cycle that does not lose.
    Pays(u32),
    /// The state cannot reach an end, and no other is sure to avoid such states.
    NoEnd(u32),
    Multichain {
        low: u32,
        high: u32,
    },
    /// The state has the largest reward.
    Overflow(u32),
    /// No method met the tolerance. One may have reached a looser bound.
    Unsettled(Option<f64>),
    /// 32 bits give no answer, or a wrong one: a state, what it comes to, and the truth.
    Narrow(Option<(u32, f64, f64)>),
    OutOfTime,
    Other(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<surmise::Error> for Refusal {
    fn from(error: surmise::Error) -> Self {
        Self::Other(error.into())
    }
}

impl Refusal {
    /// What a solver has proved, if it found that there is no answer.
    pub fn proved_by<T: Real>(solver: &Solver<T>, error: surmise::Error) -> Option<Self> {
        let is_multichain = error == surmise::Error::Multichain;
        match solver.fault() {
            Fault { loser: Some(low), winner: Some(high) } if is_multichain => {
                Some(Self::Multichain { low, high })
            }
            Fault { loser, winner } => winner.map(Self::Pays).or(loser.map(Self::NoEnd)),
        }
    }

    pub fn explain(self, states: &[String]) -> Error {
        const OTHER_CRITERIA: &str = "use a discount below 1, --horizon or --average";
        let name = |state: u32| &states[state as usize];
        let cause = match self {
            Self::Pays(state) => format!(
                "the total reward is unbounded, or never settles: a cycle through state {:?} can go \
                 on for ever without loss; {OTHER_CRITERIA}",
                name(state)
            ),
            Self::NoEnd(state) => format!(
                "the total reward is unbounded: state {:?} never reaches an end, and such states \
                 cannot be avoided; {OTHER_CRITERIA}",
                name(state)
            ),
            Self::Multichain { low, high } => format!(
                "the model is multichain: the average reward is higher from state {:?} than from \
                 state {:?}; use --discount or --horizon",
                name(high),
                name(low)
            ),
            Self::Overflow(state) => {
                format!("the values overflow; the largest reward is in state {:?}", name(state))
            }
            Self::Unsettled(Some(bound)) => format!(
                "the values have not converged, and are known only to within {bound:.1e}; accept \
                 that with a larger --tolerance, or use a smaller discount"
            ),
            Self::Unsettled(None) => {
                "the values have not converged; use a smaller discount, or --horizon".to_owned()
            }
            Self::Narrow(wrong) => {
                let example = wrong.map_or(String::new(), |(state, found, truth)| {
                    format!(": state {:?} comes to {found:.5e}, not {truth:.5e}", name(state))
                });
                format!(
                    "the values have not converged in 32 bits{example}; solve without --device, \
                     and give firmware the answer with `compile --policy-only`"
                )
            }
            Self::OutOfTime => {
                return Error::new("limit", "the values had not converged at the time limit");
            }
            Self::Other(error) => return error,
        };
        Error::new("no_answer", cause)
    }
}
