//! The bounds on one node of the search, which has some causes decided: variational above, and
//! the product bound below.

use bytemuck::Zeroable;

use crate::Real;
use crate::bounds::noisy_or::case::{Arc, Case, State};
use crate::bounds::noisy_or::shares::{Bound, Shares, Tilts, UPPER_ON};
use crate::bounds::noisy_or::variational::{Product, SLOPE, Tangent, Upper};
use crate::bounds::rounding::{LogSum, sigmoid, softplus_and_sigmoid};
use crate::bounds::work::{FUNCTION, Work};
use crate::error::At;
use crate::work::budget::Flow;

/// The arrays that a node's bounds are worked out in, and that a leaf's shares come from.
pub struct Arrays<'s, T> {
    /// For each open cause, the probability of its logit.
    pub priors: &'s mut [T],
    /// For each finding, its probability under those.
    pub chances: &'s mut [T],
    pub tangents: &'s mut [Tangent<T>],
}

#[derive(Clone, Copy, Debug, Zeroable)]
#[repr(u8)]
enum Phase {
    Upper,
    Product,
    CertainLinks,
    Causes,
}

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Node<T> {
    phase: Phase,
    upper: Upper<T>,
    product: Product<T>,
    /// The free cause that it would help most to decide, if `gain` is not negative, and about how
    /// many nats that would gain.
    choice: u32,
    gain: T,
}

impl<T: Real> Node<T> {
    pub fn upper(&self) -> &LogSum<T> {
        &self.upper.total
    }

    pub fn lower(&self) -> &LogSum<T> {
        &self.product.total
    }

    pub fn choice(&self) -> Option<u32> {
        (self.gain >= T::ZERO).then_some(self.choice)
    }

    /// Finds both bounds and the choice, starting from the slopes as they are.
    pub fn bound(
        &mut self,
        work: &mut Work,
        case: &Case<T>,
        sweeps: u8,
        arrays: &mut Arrays<T>,
        tilts: &mut [T],
    ) -> Flow {
        loop {
            self.phase = match self.phase {
                Phase::Upper => {
                    self.upper.run(work, case, 0, sweeps, arrays.tangents, tilts)?;
                    (self.product.total, self.gain) = (*case.mass, -T::ONE);
                    Phase::Product
                }
                Phase::Product => {
                    let prior = |arc: &Arc<T>| arrays.priors.at(arc.cause).copied();
                    while let Some(index) = case.finding_in_hand(work, 0) {
                        *arrays.chances.at_mut(index)? =
                            self.product.multiply(work, case, index, prior, 0)?;
                    }
                    Phase::CertainLinks
                }
                Phase::CertainLinks => {
                    self.offer_certain_links(work, case, arrays)?;
                    Phase::Causes
                }
                Phase::Causes => {
                    self.sum_out(work, case, &Tilts { bound: Bound::Upper, values: tilts })?;
                    self.phase = Phase::Upper;
                    return Ok(());
                }
            }
        }
    }

    fn offer(&mut self, cause: usize, gain: T) {
        if gain > self.gain {
            (self.choice, self.gain) = (cause as u32, gain);
        }
    }

    /// A finding with a certain link is bounded by 1 and tilts nothing, so the tilts cannot show
    /// what deciding that cause would gain. It is scored by how far the finding falls short of 1.
    fn offer_certain_links(&mut self, work: &mut Work, case: &Case<T>, arrays: &Arrays<T>) -> Flow {
        let is_flat =
            |index| arrays.tangents.get(index).is_some_and(|t: &Tangent<T>| t[SLOPE] == T::ZERO);
        while let Some(index) = work.wanted_item(case.findings.len(), 2, is_flat)? {
            let (finding, shortfall) = (case.finding(index)?, T::ONE - *arrays.chances.at(index)?);
            for arc in work.take(finding.arcs(), 4) {
                let arc = case.arc(&finding, arc)?;
                if arc.is_live() && arc.q == T::ONE {
                    self.offer(arc.cause, shortfall * (T::ONE + *arrays.priors.at(arc.cause)?));
                }
            }
            work.end_item(FUNCTION)?;
        }
        Ok(())
    }

    /// Sums over the free causes, and multiplies in the weights of the decided ones.
    fn sum_out(&mut self, work: &mut Work, case: &Case<T>, tilts: &Tilts<T>) -> Flow {
        while let Some(cause) = case.next_open(work, 3 * FUNCTION)? {
            let (state, logit) = (*case.states.at(cause)?, *case.logits.at(cause)?);
            if state == State::FREE {
                let (softplus, posterior) = softplus_and_sigmoid(tilts.logit(case, cause)?);
                self.upper.total.add(softplus, T::ZERO);
                let tilt = *tilts.values.at(cause)?;
                if tilt > T::ZERO {
                    self.offer(cause, posterior * tilt);
                }
            } else if state.is_on() {
                self.upper.total.add(logit, T::ZERO);
                self.product.total.add(-softplus_and_sigmoid(-logit).0, T::ZERO);
            } else {
                self.product.total.add(-softplus_and_sigmoid(logit).0, T::ZERO);
            }
        }
        Ok(())
    }
}

/// Adds a leaf whose upper bound is `whole` to the causes' upper shares.
pub fn add_upper_shares<T: Real>(
    work: &mut Work,
    case: &Case<T>,
    tilts: &[T],
    whole: T,
    shares: &mut Shares<T>,
) -> Flow {
    let tilts = Tilts { bound: Bound::Upper, values: tilts };
    while let Some(cause) = case.next_open(work, 2 * FUNCTION)? {
        let posterior = match *case.states.at(cause)? {
            State::FREE => sigmoid(tilts.logit(case, cause)?),
            state => T::from_u32(state.is_on().into()),
        };
        shares.causes.at_mut(cause)?[UPPER_ON] += whole * posterior;
    }
    Ok(())
}
