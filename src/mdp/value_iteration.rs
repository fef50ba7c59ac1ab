//! Value iteration (Bellman 1957), with a certified stop (MacQueen 1966).
//!
//! With discount g, it repeats the sweep h ← Th:
//!
//! ```text
//! (Th)(s) = max over a of  r(s, a) + g·Σ P(s′ | s, a)·h(s′)
//! ```
//!
//! **Guarantee.** For any h, with residuals d = Th − h and K = g/(1 − g), both the optimal values
//! and those of the greedy policy lie in
//!
//! ```text
//! [Th + K·min d,  Th + K·max d]
//! ```
//!
//! The answer is the middle of that interval, and the bound is its half width, widened for
//! rounding. Both hold after every sweep.
//!
//! **Cost.** A sweep is one multiply-add for each transition, and narrows the interval by a factor
//! of g or better. The memory is two values and an action for each state.

use super::certificate::{Certificate, Record};
use super::shortcut::Shortcut;
use super::sweep::{Round, Sweeper};
use crate::error::require;
use crate::trace::trace;
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real, Result};

/// The longest wait, in sweeps, for the residuals to narrow.
const LONGEST_PATIENCE: f32 = 1e5;
/// Round a periodic chain, rounding builds up over the horizon, but by at most this factor.
const LONGEST_ECHO: f32 = 1e3;
/// Values count as no more than this many times the smallest, in choosing where to stop.
const WIDEST_RANGE: f32 = 1e3;

#[derive(Clone, Copy, Debug)]
pub(super) struct ValueIteration<T> {
    narrowest: Record<T>,
}

impl<T: Real> ValueIteration<T> {
    pub const NEW: Self = Self { narrowest: Record::NONE };

    pub fn run(
        &mut self,
        sweeper: &mut Sweeper<T>,
        shortcut: &mut Shortcut<T>,
        certificate: &mut Certificate<T>,
        budget: &mut Budget,
    ) -> Flow {
        loop {
            shortcut.take_if_planned(sweeper, budget)?;
            let round = sweeper.back_up_every_state(budget)?;
            let goal = certify(round, sweeper, certificate)?;
            if certificate.bound <= goal || self.is_stuck(round, sweeper, shortcut)? {
                return Ok(certificate.require_tolerance()?);
            }
            shortcut.plan(round, goal * sweeper.tables.model.stopping);
        }
    }

    /// Whether only rounding is left, so that more sweeps would prove nothing more.
    fn is_stuck(
        &mut self,
        round: Round<T>,
        sweeper: &Sweeper<T>,
        shortcut: &mut Shortcut<T>,
    ) -> Result<bool> {
        let (width, horizon) = (round.residuals.width(), horizon(sweeper));
        let wait = self.narrowest.wait(width, sweeper.rounds);
        let patience = if width <= T::TWO * round.noise {
            self.narrowest.patience_in_noise()
        } else {
            16 + (T::TWO * horizon).smaller(T::from_f32(LONGEST_PATIENCE)).to_i32() as u32
        };
        if wait < patience {
            return Ok(false);
        }
        if width <= T::TWO * round.noise * horizon.smaller(T::from_f32(LONGEST_ECHO)) {
            return Ok(true);
        }
        // Only plain sweeps are sure to narrow the residuals. Policy iteration can hold them wide
        // for as many rounds as a path has steps.
        trace!("MDP: stalled, so going on with plain sweeps");
        self.narrowest = Record::NONE;
        require(shortcut.give_up(), Error::NotConverged).map(|()| false)
    }
}

/// 1/(1 − g).
fn horizon<T: Real>(sweeper: &Sweeper<T>) -> T {
    T::ONE / sweeper.tables.model.stopping
}

/// Issues MacQueen's interval, and gives the bound that would be good enough.
fn certify<T: Real>(
    Round { residuals, noise, shift }: Round<T>,
    sweeper: &Sweeper<T>,
    certificate: &mut Certificate<T>,
) -> Result<T> {
    let (model, values, horizon) = (&sweeper.tables.model, sweeper.read, horizon(sweeper));
    let future = model.discount() * horizon;
    // Beside a terminal state, whose value is known, residuals that are only noise move nothing.
    let is_pinned = model.findings.has_terminals && residuals.width() <= T::TWO * noise;
    let centre = if is_pinned { T::ZERO } else { residuals.centre() };
    let reach = (residuals.high - centre).larger(centre - residuals.low);
    let size = shift.abs() + horizon * residuals.magnitude() + values.magnitude();
    certificate.offset = shift + future * centre;
    certificate.issue(future * reach + horizon * noise + T::from_u32(8) * T::ROUNDOFF * size)?;

    // One state with a huge penalty must not end the run before the smallest values are known.
    let smallest = (values.low + certificate.offset).larger(-values.high - certificate.offset);
    let smallest = smallest.larger(model.findings.reward_unit);
    Ok(certificate.goal(size.smaller(T::from_f32(WIDEST_RANGE) * smallest)))
}
