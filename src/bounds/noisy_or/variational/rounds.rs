//! Improving the two bounds by turns, so that there is a useful pair early on.

use bytemuck::Zeroable;

use super::lower::Lower;
use super::product::Product;
use super::upper::{Tangent, Upper};
use crate::Real;
use crate::bounds::answer::Answer;
use crate::bounds::noisy_or::case::{Arc, Case};
use crate::bounds::noisy_or::scratch::carve;
use crate::bounds::noisy_or::shares::{Bound, Shares, Tilts};
use crate::bounds::rounding::sigmoid;
use crate::bounds::work::{FUNCTION, Work};
use crate::work::budget::Flow;

const ROUNDS: u8 = 3;
/// In each round: the sweeps over the slopes, and the guesses for the lower bound.
const SWEEPS: u8 = 2;
const GUESSES: u8 = 3;

#[derive(Clone, Copy, Debug, Zeroable)]
#[repr(u8)]
enum Phase {
    #[expect(dead_code, reason = "a run starts zeroed")]
    Start,
    Product,
    TiltUpper,
    SumUpper,
    TiltLower,
    SumLower,
    Publish,
}

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Rounds<T> {
    phase: Phase,
    rounds_done: u8,
    guesses_done: u8,
    product: Product<T>,
    upper: Upper<T>,
    lower: Lower<T>,
}

impl<T: Real> Rounds<T> {
    pub fn is_finished(&self) -> bool {
        self.rounds_done == ROUNDS
    }

    /// One round, which narrows the answer and leaves the best tangents so far.
    pub fn run(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        tangents: &mut [Tangent<T>],
        mut scratch: &mut [T],
        shares: &mut Shares<T>,
        answer: &mut Answer<T>,
    ) -> Flow {
        let tilts = carve(&mut scratch, case.states.len())?;
        loop {
            self.phase = match self.phase {
                Phase::Start => {
                    work.fill(tangents.as_flattened_mut(), T::ZERO)?;
                    self.product.total = *case.mass;
                    Phase::Product
                }
                Phase::Product => {
                    let prior = |arc: &Arc<T>| Ok(sigmoid(arc.logit));
                    while let Some(index) = case.finding_in_hand(work, 0) {
                        self.product.multiply(work, case, index, prior, FUNCTION)?;
                    }
                    answer.log_evidence.narrow(self.product.total.low(), T::ZERO);
                    Phase::TiltUpper
                }
                Phase::TiltUpper => {
                    self.upper.run(work, case, 0, SWEEPS, tangents, tilts)?;
                    Phase::SumUpper
                }
                Phase::SumUpper => {
                    let tilts = &Tilts { bound: Bound::Upper, values: tilts };
                    shares.sum_out(work, case, tilts, &mut self.upper.total)?;
                    self.guesses_done = 0;
                    Phase::TiltLower
                }
                Phase::TiltLower => {
                    // Local optima abound, so each round starts afresh, from the upper bound.
                    let guide = if self.guesses_done == 0 { Bound::Upper } else { Bound::Lower };
                    self.lower.run(work, case, 0, tangents, (shares, guide), tilts)?;
                    Phase::SumLower
                }
                Phase::SumLower => {
                    let tilts = &Tilts { bound: Bound::Lower, values: tilts };
                    shares.sum_out(work, case, tilts, &mut self.lower.total)?;
                    self.guesses_done += 1;
                    if self.guesses_done < GUESSES { Phase::TiltLower } else { Phase::Publish }
                }
                Phase::Publish => {
                    shares.publish(work, case, answer)?;
                    (self.phase, self.rounds_done) = (Phase::TiltUpper, self.rounds_done + 1);
                    return Ok(());
                }
            }
        }
    }
}
