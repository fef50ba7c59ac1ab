//! What all tabular agents do, and the habits that they share with the linear one.

use crate::decision::Mask;
use crate::error::require;
use crate::mdp::{MdpView, Solver};
use crate::trace::trace;
use crate::{Decision, Error, Random, Real, Reason, Result};

/// The next state of a step that ends an episode. An episode that only ran out of time has an
/// ordinary next state, whose value still counts.
pub const TERMINAL: u32 = u32::MAX;

/// The existing controller's action, and what it takes to overrule it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Fallback<T = f32> {
    /// An allowed action.
    pub action: u32,
    /// The agent's choice must have been tried this often.
    pub min_visits: u32,
    /// If positive, the agent's choice must be worth this much more.
    pub margin: T,
}

impl<T: Real> Fallback<T> {
    /// Defers to `action` below a count or a margin. 0 turns either test off.
    pub fn new(action: u32, min_visits: u32, margin: T) -> Self {
        Self { action, min_visits, margin }
    }

    /// Makes the agent's choice, and overrules it unless it is well supported. `estimate` is the
    /// value and visits of the fallback's action.
    pub(super) fn settle(
        &self,
        allowed: u32,
        (value, visits): (T, u32),
        choose: impl FnOnce() -> Result<Decision<T>>,
    ) -> Result<Decision<T>> {
        Mask::new(allowed, u32::MAX)?.require(self.action)?;
        require(self.margin >= T::ZERO, Error::BadArgument)?;
        let own = choose()?;
        let is_clear =
            own.action == self.action || self.margin == T::ZERO || own.value - value >= self.margin;
        if is_clear && own.visits >= self.min_visits {
            return Ok(own);
        }
        trace!("agent: action {=u32} gives way to {=u32}", own.action, self.action);
        Ok(Decision { action: self.action, reason: Reason::Deferring, value, visits })
    }
}

pub(super) mod sealed {
    pub trait Sealed {}
}

/// An agent whose states and actions are numbered from 0. An error changes nothing.
pub trait Agent<T: Real = f32>: sealed::Sealed {
    /// Chooses among the `allowed` actions; see [`ALL_ACTIONS`](crate::ALL_ACTIONS).
    fn act(&mut self, state: u32, allowed: u32) -> Result<Decision<T>>;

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

    /// A frozen agent takes its best action, and only checks what it observes. It does not change,
    /// so a save can span many ticks.
    fn freeze(&mut self, frozen: bool);

    /// Takes each of a solved model's pairs as if it had been tried so many times, in place of what
    /// was learned of it. An agent that counts rounds each probability to a count, so give it
    /// enough `visits` for the rare next states.
    fn warm_start(&mut self, solved: &Solver<T>, visits: u32) -> Result<()>;

    /// Like [`act`](Self::act), but keeps to the existing controller's action until another has
    /// enough evidence.
    fn act_or_defer(
        &mut self,
        state: u32,
        allowed: u32,
        fallback: &Fallback<T>,
    ) -> Result<Decision<T>> {
        let estimate = (self.value(state, fallback.action)?, self.visits(state, fallback.action)?);
        fallback.settle(allowed, estimate, || self.act(state, allowed))
    }
}

/// Random exploration, freezing, and the count of changes that a save watches.
#[derive(Clone, Debug)]
pub(super) struct Habits {
    pub random: Random,
    /// ε, in units of 2⁻²⁴.
    explore_below: u32,
    pub frozen: bool,
    /// The changes to anything but the generator.
    changes: u32,
}

impl Habits {
    #[inline(always)]
    pub fn new<T: Real>(seed: u64, epsilon: T) -> Result<Self> {
        require(epsilon.is_probability(), Error::BadArgument)?;
        let explore_below = (epsilon * T::power_of_two(24)).to_i32() as u32;
        Ok(Self { random: Random::new(seed), explore_below, frozen: false, changes: 0 })
    }

    #[inline(always)]
    pub fn note_change(&mut self) {
        self.changes = self.changes.wrapping_add(1);
    }

    /// Folding in the generator saves counting each draw.
    pub fn revision(&self) -> u32 {
        self.changes.wrapping_add(self.random.state()[0])
    }

    /// With probability ε, any allowed action. Never, while frozen.
    #[inline(always)]
    pub fn explore(&mut self, allowed: Mask) -> Option<u32> {
        if self.frozen {
            return None;
        }
        let bits = self.random.bits();
        // Multiples of the golden ratio spread any run of small numbers evenly, so one draw will do.
        (bits >> 8 < self.explore_below).then(|| allowed.draw(bits.wrapping_mul(0x9e37_79b9)))
    }
}

/// The best action so far. A tie goes to the less tried, which spreads early visits evenly.
#[derive(Clone, Copy, Debug)]
pub(super) struct Best<T> {
    pub action: u32,
    pub value: T,
    pub visits: u32,
}

impl<T: Real> Best<T> {
    /// Any finite value beats this.
    pub const NONE: Self = Self { action: 0, value: T::NEG_INFINITY, visits: 0 };

    #[inline(always)]
    pub fn offer(&mut self, action: u32, value: T, visits: u32) {
        let wins = if visits < self.visits { value >= self.value } else { value > self.value };
        if wins {
            *self = Self { action, value, visits };
        }
    }

    #[inline(always)]
    pub fn because(self, reason: Reason) -> Decision<T> {
        trace!("agent: action {=u32}, {}, after {=u32} visits", self.action, reason, self.visits);
        Decision { action: self.action, reason, value: self.value, visits: self.visits }
    }
}

/// The model of a solver that has an answer, and as many states and actions as an agent.
pub(super) fn solved_model<'a, T: Real>(
    solved: &Solver<'a, T>,
    states: u32,
    actions: u32,
) -> Result<MdpView<'a, T>> {
    let model = solved.model();
    require((model.states(), model.actions()) == (states, actions), Error::WrongModel)?;
    solved.error_bound().and(require(!solved.has_traps(), Error::NotFinite)).map(|()| model)
}

/// Checks the sizes and the discount.
#[inline(always)]
pub(super) fn check_problem<T: Real>(states: u32, actions: u32, discount: T) -> Result<()> {
    require(states > 0 && actions > 0 && discount.is_probability(), Error::BadArgument)
}
