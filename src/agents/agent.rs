//! What all tabular agents do.

use super::choice::Fallback;
use crate::decision::Mask;
use crate::error::require;
use crate::mdp::{MdpView, Solver};
use crate::{ALL_ACTIONS, Decision, Error, Real, Result};

/// The next state of a step that ends an episode. An episode that only ran out of time has an
/// ordinary next state, whose value still counts.
pub const TERMINAL: u32 = u32::MAX;

pub(super) mod sealed {
    pub trait Sealed {}
}

/// An agent whose states and actions are numbered from 0. An error changes nothing that it has
/// learned.
pub trait Agent<T: Real = f32>: sealed::Sealed {
    /// Chooses among the `allowed` actions; see [`ALL_ACTIONS`](crate::ALL_ACTIONS).
    fn act(&mut self, state: u32, allowed: u32) -> Result<Decision<T>>;

    /// Keeps to the existing controller's action until another has enough evidence of being better.
    fn act_or_defer(
        &mut self,
        state: u32,
        allowed: u32,
        fallback: &Fallback<T>,
    ) -> Result<Decision<T>>;

    /// Learns from one step, whoever chose its action. `next_allowed` is the next state's mask,
    /// and is ignored if that is [`TERMINAL`].
    fn observe(
        &mut self,
        state: u32,
        action: u32,
        reward: T,
        next_state: u32,
        next_allowed: u32,
    ) -> Result<()>;

    /// The estimated return after an action.
    fn value(&self, state: u32, action: u32) -> Result<T>;

    /// The samples behind that estimate.
    fn visits(&self, state: u32, action: u32) -> Result<u32>;

    /// A frozen agent takes the best of the actions that it has tried, with no allowance for
    /// exploring, and only checks what it observes.
    fn freeze(&mut self, frozen: bool);

    /// Takes each of a solved model's pairs as if it had been tried so many times, in place of what
    /// was learned of it. An agent that counts refuses a model whose policy it could not keep, with
    /// [`Error::Full`]: it has too few successors, or a chance below 10⁻⁶ decides.
    fn warm_start(&mut self, solved: &Solver<T>, visits: u32) -> Result<()>;
}

/// The model of a solver that has an answer, and as many states and actions as an agent.
pub(super) fn solved_model<'a, T: Real>(
    solved: &Solver<'a, T>,
    shape: (u32, u32),
) -> Result<MdpView<'a, T>> {
    let model = solved.model();
    require((model.states(), model.actions()) == shape, Error::WrongModel)?;
    solved.error_bound().and(require(!solved.has_traps(), Error::NotFinite)).map(|()| model)
}

/// Checks the sizes and the discount, and gives the mask of every action.
#[inline]
pub(super) fn check_problem<T: Real>(states: u32, actions: u32, discount: T) -> Result<Mask> {
    require(states > 0 && actions > 0 && discount.is_probability(), Error::BadArgument)?;
    Mask::new(ALL_ACTIONS, actions)
}
