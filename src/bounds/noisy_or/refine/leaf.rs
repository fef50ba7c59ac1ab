//! A leaf's lower shares: the product bound again, with each free cause in turn held off and on.

use bytemuck::Zeroable;

use super::node::Arrays;
use crate::Real;
use crate::bounds::noisy_or::case::{Case, State};
use crate::bounds::noisy_or::scratch::carve;
use crate::bounds::noisy_or::shares::{LOWER_OFF, LOWER_ON, Shares};
use crate::bounds::noisy_or::variational::BASE;
use crate::bounds::rounding::{one_minus_exp, roundings};
use crate::bounds::work::{FUNCTION, Work};
use crate::error::At;
use crate::work::budget::Flow;

/// A gain stops at 2 to this power, so that no share overflows.
const HIGHEST_GAIN: i32 = 30;

#[derive(Clone, Copy, Debug, Zeroable)]
#[repr(u8)]
enum Phase {
    Reset,
    Findings,
    Causes,
}

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct LowerShares {
    phase: Phase,
    held_on: bool,
}

impl LowerShares {
    /// Adds a leaf whose lower bound is `whole`.
    pub fn add<T: Real>(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        arrays: &Arrays<T>,
        mut scratch: &mut [T],
        whole: T,
        shares: &mut Shares<T>,
    ) -> Flow {
        // For each cause, the factor by which holding it changes the bound.
        let gains = carve(&mut scratch, case.states.len())?;
        loop {
            self.phase = match self.phase {
                Phase::Reset => {
                    work.fill(gains, T::ONE)?;
                    Phase::Findings
                }
                Phase::Findings => {
                    while let Some(index) = case.finding_in_hand(work, 0) {
                        self.multiply_gains(work, case, index, arrays, gains)?;
                    }
                    Phase::Causes
                }
                Phase::Causes => {
                    let column = if self.held_on { LOWER_ON } else { LOWER_OFF };
                    for cause in work.take(gains.len(), 4) {
                        let part = match *case.states.at(cause)? {
                            State::FREE => {
                                let prior = *arrays.priors.at(cause)?;
                                *gains.at(cause)?
                                    * if self.held_on { prior } else { T::ONE - prior }
                            }
                            state if state.is_open() && state.is_on() == self.held_on => T::ONE,
                            _ => continue,
                        };
                        *shares.causes.at_mut(cause)?.at_mut(column)? += whole * part;
                    }
                    work.end_step(0)?;
                    (self.phase, self.held_on) = (Phase::Reset, !self.held_on);
                    if !self.held_on {
                        return Ok(());
                    }
                    Phase::Reset
                }
            }
        }
    }

    /// Multiplies each free cause's gain by what holding it does to the finding's probability.
    fn multiply_gains<T: Real>(
        &self,
        work: &mut Work,
        case: &Case<T>,
        index: usize,
        arrays: &Arrays<T>,
        gains: &mut [T],
    ) -> Flow {
        let finding = &case.finding(index)?;
        let (chance, lowered) = (*arrays.chances.at(index)?, T::ONE - finding.error);
        let least = one_minus_exp(arrays.tangents.at(index)?[BASE]) * lowered;
        for arc in work.take(finding.arcs(), 10) {
            let arc = case.arc(finding, arc)?;
            if arc.state == State::FREE {
                let fires = *arrays.priors.at(arc.cause)? * arc.q;
                let without = (chance * lowered - fires) / (T::ONE - fires + roundings(10));
                let without = without.larger(least);
                let held =
                    if self.held_on { without + (T::ONE - without) * arc.q } else { without };
                let gain = gains.at_mut(arc.cause)?;
                *gain = (*gain * (held / chance)).smaller(T::power_of_two(HIGHEST_GAIN));
            }
        }
        work.end_item(3 * FUNCTION)
    }
}
