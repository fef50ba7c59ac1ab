//! The product bound. More causes make every finding likelier, so the findings are positively
//! correlated, and their joint probability is at least the product of their own (Harris 1960).
//!
//! It needs no leaks, and is the better lower bound where no cause explains several findings.

use bytemuck::Zeroable;

use crate::bounds::noisy_or::case::{Arc, Case, State};
use crate::bounds::rounding::LogSum;
use crate::bounds::work::{FUNCTION, Work};
use crate::work::budget::Flow;
use crate::{Real, Result};

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Product<T> {
    /// The log of the bound, which starts as the case's mass.
    pub total: LogSum<T>,
    /// The probability that an arc so far switches on the finding in hand.
    chance: T,
}

impl<T: Real> Product<T> {
    /// Ends the finding in hand, multiplies the bound by its probability, and returns that.
    /// `prior` gives a free cause's probability, for `cost` units.
    #[inline]
    pub fn multiply(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        index: usize,
        prior: impl Fn(&Arc<T>) -> Result<T>,
        cost: u32,
    ) -> Flow<T> {
        let finding = &case.finding(index)?;
        // Leaving out an arc only lowers the bound, and keeps subnormal products out.
        let negligible = T::MIN_POSITIVE * T::power_of_two(30);
        for arc in work.take(finding.arcs(), 6 + cost) {
            let arc = case.arc(finding, arc)?;
            let is_free = arc.state == State::FREE;
            let fires = if is_free { prior(&arc)? * arc.q } else { arc.q };
            if arc.state.is_on() || (is_free && fires > negligible) {
                self.chance += (T::ONE - self.chance) * fires;
            }
        }
        work.end_item(3 * FUNCTION)?;
        let by_arcs = core::mem::take(&mut self.chance);
        let chance = by_arcs + (T::ONE - by_arcs) * finding.effect.base;
        self.total.add(chance.ln(), finding.error);
        Ok(chance)
    }
}
