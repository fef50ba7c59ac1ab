//! Value iteration in integers, with the certified stop of [the one in floats](crate::mdp::Solver).
//!
//! **Guarantee.** Every product is rounded down, so a backup t is below Th by less than the model's
//! noise ε. With residuals d = t − h and K = g/(1 − g), both the optimal values and those of the
//! greedy policy therefore lie in
//!
//! ```text
//! [t + K·min d,  t + ε + K·(max d + ε)]
//! ```
//!
//! The ends are rounded outwards, and every value is checked as it is written, so nothing wraps.
//!
//! **Cost.** A sweep is three 16-bit multiplications for each transition. The memory is two values
//! and an action for each state.

use super::bellman::{action_value, mean};
use super::model::{FORBIDDING, IntegerMdp};
use super::sweep::{Round, Sweeper};
use crate::error::{At, require};
use crate::mdp::bellman::NO_PAIR;
use crate::mdp::certificate::Record;
use crate::mdp::model::MdpView;
use crate::memory::{Arena, words_for};
use crate::number::fixed::scaled;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow, progress};
use crate::{Error, Progress, Result, Word};

/// The longest wait, in sweeps, for the residuals to narrow.
const LONGEST_PATIENCE: u32 = 100_000;
/// Round a periodic chain, rounding builds up over the horizon, but by at most this factor.
const LONGEST_ECHO: u32 = 1000;

/// A state's value is its entry in the table plus the offset, to within the bound. Both are in units.
// Aligned to 8, it would make C's handle so too, and cost an `init` in floats some stack.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, packed(4))]
struct Certificate {
    offset: i64,
    bound: i64,
}

/// Maximises the discounted reward with no float, a budget at a time and with a certified bound.
///
/// Each method does what [`Solver`](crate::mdp::Solver)'s of the same name does. In each number
/// that ends in `_q16`, 65,536 is 1, and one that is past 64 bits is [`Error::TooLarge`].
#[derive(Debug)]
pub struct IntegerSolver<'a> {
    sweeper: Sweeper<'a>,
    certificate: Certificate,
    /// The caller's limit on the bound, or 0.
    tolerance_q16: u32,
    narrowest: Record<u32>,
    outcome: Result<Progress>,
}

impl<'a> IntegerSolver<'a> {
    /// The memory needed for so many states.
    pub const fn memory_words(states: usize) -> usize {
        3 * words_for::<u32>(states)
    }

    /// The run stops once the error bound is at most `tolerance_q16`, or if that is 0, once the
    /// bound no longer shrinks.
    #[inline]
    pub fn new(model: IntegerMdp<'a>, tolerance_q16: u32, memory: &'a mut [Word]) -> Result<Self> {
        let states = model.states() as usize;
        let mut arena = Arena::with_words(memory, Self::memory_words(states))?;
        let tables = [arena.take(states)?, arena.take(states)?, arena.take(states)?];
        Ok(Self {
            sweeper: Sweeper::new(model, tables),
            certificate: Certificate::default(),
            tolerance_q16,
            narrowest: Record::starting_at(u32::MAX),
            outcome: Ok(Progress::Pending),
        })
    }

    /// Works for about `budget` units, and at least one small block.
    ///
    /// # Errors
    ///
    /// [`Error::NotConverged`] if rounding, or a limit of some 10¹⁰ units, keeps the bound above the
    /// tolerance; the values and their bound still hold. [`Error::TooLarge`] if the values outgrow
    /// the model's unit, which at the image's own discount they do not.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        if self.outcome == Ok(Progress::Pending) {
            self.outcome = progress(self.advance(&mut Budget::new(budget)));
            trace!("MDP: {} after {=u32} sweeps", self.outcome, self.sweeps());
        }
        self.outcome
    }

    fn advance(&mut self, budget: &mut Budget) -> Flow {
        loop {
            let round = self.sweeper.back_up_every_state(budget)?;
            let width = round.residuals.high.abs_diff(round.residuals.low);
            self.certify(round);
            let goal = i64::from(self.tolerance_q16);
            if self.error_bound_q16().is_ok_and(|bound| bound <= goal) {
                return Ok(());
            }
            if self.is_stuck(width)? {
                return Ok(require(goal == 0, Error::NotConverged)?);
            }
        }
    }

    /// Issues the interval.
    fn certify(&mut self, Round { residuals, shift }: Round) {
        let (model, shift) = (&self.sweeper.model, i64::from(shift));
        let (discount, stopping) = (i64::from(model.discount()), i64::from(model.view.stopping));
        // A division rounds towards 0, by less than the unit that is allowed for it. A residual is
        // within 2³¹ units, so its product with the discount fits.
        let end = |residual: i64| {
            shift + (discount * (residual + shift)).checked_div(stopping).unwrap_or(0)
        };
        let noise = model.noise();
        let low = end(residuals.low.into()) - 1;
        let high = end(i64::from(residuals.high) + noise) + noise + 1;
        // The middle errs by the rounding of a whole horizon, and an anchor by that of an episode.
        let anchor = self.sweeper.values.get(model.anchor as usize);
        let offset = anchor.map_or(low.midpoint(high), |&entry| -i64::from(entry / 2));
        self.certificate = Certificate { offset, bound: (high - offset).max(offset - low) };
    }

    /// Whether only rounding is left, so that more sweeps would prove nothing more.
    fn is_stuck(&mut self, width: u32) -> Result<bool> {
        let model = &self.sweeper.model;
        let (wait, noise) = (self.narrowest.wait(width, self.sweeps()), 2 * model.noise());
        if i64::from(width) <= noise {
            return Ok(width == 0 || wait >= self.narrowest.patience_in_noise());
        }
        let two_horizons = u32::MAX.checked_div(model.view.stopping).unwrap_or(0);
        if wait < 16 + two_horizons.min(LONGEST_PATIENCE) {
            return Ok(false);
        }
        let echo = i64::from((two_horizons / 2).min(LONGEST_ECHO));
        require(i64::from(width) <= noise * echo, Error::NotConverged).map(|()| true)
    }

    fn require_answer(&self) -> Result<()> {
        match self.outcome {
            Err(error) if error != Error::NotConverged => Err(error.traced()),
            _ => require(self.sweeps() > 0, Error::NotReady),
        }
    }

    fn in_q16(&self, units: i64) -> Result<i64> {
        scaled(units, self.sweeper.model.exponent + 16)
    }

    /// No value is further than this from the truth for the model as stored, nor, once the run has
    /// ended, from what the policy earns. It includes their rounding to Q16.
    pub fn error_bound_q16(&self) -> Result<i64> {
        self.require_answer()?;
        Ok(self.in_q16(self.certificate.bound)?.saturating_add(1))
    }

    /// The value of a state. It is ready after the first sweep, and improves.
    pub fn value_q16(&self, state: u32) -> Result<i64> {
        self.in_q16(self.value_in_units(state)?)
    }

    #[doc(hidden)]
    pub fn value_in_units(&self, state: u32) -> Result<i64> {
        let entry = *self.sweeper.values.at(state as usize)?;
        self.require_answer()?;
        let is_terminal = self.sweeper.model.view.is_terminal(state as usize);
        Ok(if is_terminal { 0 } else { i64::from(entry / 2) + self.certificate.offset })
    }

    /// The policy's action, or [`Error::NoAction`] in a terminal state.
    pub fn action(&self, state: u32) -> Result<u32> {
        let pair = *self.sweeper.policy.at(state as usize)?;
        self.require_answer()?;
        require(pair != NO_PAIR, Error::NoAction)?;
        Ok(self.sweeper.model.view.pairs.at(pair as usize)?.action)
    }

    /// The value of taking `action` once and then following the policy, or [`Error::NoAction`] if
    /// it is not available. A penalty that was too large to store gives [`Error::TooLarge`].
    pub fn action_value_q16(&self, state: u32, action: u32) -> Result<i64> {
        let Sweeper { model, values, .. } = &self.sweeper;
        let row = model.view.row(model.view.find_pair(state, action)?)?;
        self.require_answer()?;
        require(row.reward.cast_signed() > FORBIDDING, Error::TooLarge)?;
        let sum = mean(row.successors, row.probabilities, values)?;
        // g times the offset, in two parts so that neither product passes 64 bits.
        let (offset, discount) = (self.certificate.offset, i64::from(model.discount()));
        let later = (offset >> 31) * discount + (((offset & i64::from(i32::MAX)) * discount) >> 31);
        self.in_q16(i64::from(action_value(row.reward, model.discount(), sum)) + later)
    }

    /// The sweeps finished so far.
    pub fn sweeps(&self) -> u32 {
        self.sweeper.pass.finished
    }

    pub(crate) fn model(&self) -> MdpView<'a, u32> {
        self.sweeper.model.view
    }
}
