//! What an action is worth with no discount, when it is repeated until it leaves the state.
//! Dividing by the chance of leaving takes that in one step, however rare the exit.

use super::model::Row;
use super::span::Span;
use crate::error::{At, require};
use crate::{Error, Real, Result};

/// The sums over a row, as far as it has been read.
#[derive(Clone, Copy, Debug)]
pub(super) struct RowSums<T> {
    /// Σ P·(h′ − h), and Σ P·|h′ − h|.
    change: T,
    size: T,
    leaving: T,
    successors: Span<T>,
}

impl<T: Real> RowSums<T> {
    pub const NEW: Self =
        Self { change: T::ZERO, size: T::ZERO, leaving: T::ZERO, successors: Span::EMPTY };

    /// Adds some transitions from `state`.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn add(&mut self, values: &[T], state: usize, row: &Row<T>) -> Result<()> {
        let own = *values.at(state)?;
        for (next, probability) in row.outcomes() {
            let value = *values.at(next)?;
            self.change += probability * (value - own);
            self.size += probability * (value - own).abs();
            self.leaving += if next == state { T::ZERO } else { probability };
            self.successors.include(value);
        }
        Ok(())
    }

    /// Ends a row of `length` transitions, and starts afresh. There is no outlook for an action
    /// that can lead to a state worth −∞.
    #[inline(always)]
    pub fn take(&mut self, own: T, reward: T, length: u32) -> Result<Option<Outlook<T>>> {
        let Self { change, size, leaving, successors } = core::mem::replace(self, Self::NEW);
        if successors.low == T::NEG_INFINITY {
            return Ok(None);
        }
        let error = T::from_u32(3 * length + 6) * T::ROUNDOFF * (size + reward.abs());
        require(error.is_finite(), Error::NotFinite)?;
        Ok(Some(Outlook { own, reward, gain: reward + change, error, leaving, successors }))
    }
}

pub(super) struct Outlook<T> {
    own: T,
    reward: T,
    gain: T,
    /// A bound on the gain's rounding, which is 0 within a cycle of zero rewards and equal values.
    error: T,
    leaving: T,
    successors: Span<T>,
}

impl<T: Real> Outlook<T> {
    pub fn pays_for_ever(&self) -> bool {
        self.leaving == T::ZERO && self.reward > T::ZERO
    }

    pub fn least_gain(&self) -> T {
        self.gain - self.error
    }

    /// The state's value is at least this. The second bound is exact on a certain path.
    pub fn least(&self) -> T {
        if self.leaving == T::ZERO {
            return T::NEG_INFINITY;
        }
        let repeated = -sum_up(-self.own, (self.error - self.gain) / self.leaving);
        repeated.larger(-sum_up(-self.reward, -self.successors.low))
    }

    /// A value, with some `margin`, from which the action cannot gain. It is capped at the reward
    /// plus the best successor's value, or rounding would raise the values round a free cycle for ever.
    pub fn most(&self, margin: T) -> T {
        if self.gain + self.error <= T::ZERO {
            return self.own;
        }
        let repeated = sum_up(self.own, (self.gain + self.error) / self.leaving + margin);
        repeated.smaller(sum_up(self.reward, self.successors.high))
    }
}

/// a + b, rounded up. Knuth's two-sum finds what rounding dropped.
pub(super) fn sum_up<T: Real>(a: T, b: T) -> T {
    let sum = a + b;
    let from_b = sum - a;
    if (a - (sum - from_b)) + (b - from_b) > T::ZERO { sum.next_up() } else { sum }
}
