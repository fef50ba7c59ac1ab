//! The positive findings and their causes, as every part reads them.
//!
//! P(evidence) = constant · Σ Π oddsⱼ · Π exp f(xᵢ), summed over the states of the open causes, with
//! a factor of odds for each that is on.

use bytemuck::{Pod, Zeroable};

use crate::bounds::network::{Effect, LayeredView};
use crate::bounds::rounding::{LogSum, ln_1p, one_minus_exp, roundings};
use crate::bounds::work::{FUNCTION, LONGEST_SKIP, Work};
use crate::error::{At, require};
use crate::work::budget::Flow;
use crate::{Error, Real, Result};

/// w = −ln(1 − q), which is infinite for a certain link.
#[inline]
pub fn weight<T: Real>(q: T) -> T {
    -ln_1p(-q)
}

/// f(x) = ln(1 − e⁻ˣ).
pub fn log_on<T: Real>(x: T) -> T {
    one_minus_exp(x).ln()
}

/// Whether a cause is free, or else is on or off, and at what depth of a search that was decided.
/// Depth 0 holds what the evidence decides, and, as off, the causes of no positive finding. All
/// other causes are *open*.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct State(u8);

impl State {
    pub const FREE: Self = Self(u8::MAX - 1);
    pub const DEEPEST: usize = 126;

    pub const fn decided(depth: usize, is_on: bool) -> Self {
        Self(2 * depth as u8 + is_on as u8)
    }

    pub const fn depth(self) -> usize {
        self.0 as usize / 2
    }

    pub const fn is_open(self) -> bool {
        self.depth() > 0
    }

    pub const fn is_on(self) -> bool {
        self.0 & 1 == 1
    }
}

/// A positive finding.
#[derive(Clone, Copy)]
pub struct Finding<'c, T> {
    pub effect: Effect<'c, T>,
    /// The relative error of a sum over its arcs, or of the probability that they give.
    pub error: T,
    /// Where its arcs start among those of all positive findings.
    first_arc: usize,
}

impl<T: Real> Finding<'_, T> {
    pub fn arcs(&self) -> usize {
        self.effect.parents.len()
    }
}

/// One arc of a positive finding.
#[derive(Clone, Copy)]
pub struct Arc<T> {
    pub cause: usize,
    pub state: State,
    /// It means nothing unless the cause is open.
    pub logit: T,
    /// The link's probability.
    pub q: T,
    index: usize,
}

impl<T: Real> Arc<T> {
    /// Whether its cause is free, and can switch the finding on.
    #[inline]
    pub fn is_live(&self) -> bool {
        self.state == State::FREE && self.q > T::ZERO
    }
}

/// What is left of the evidence once the negative findings are absorbed.
pub struct Case<'c, T> {
    pub network: &'c LayeredView<'c, T>,
    /// For each cause: its state, and if it is open its log odds given the negative findings.
    pub states: &'c mut [State],
    pub logits: &'c [T],
    /// For each positive finding: its unit, and its first arc.
    pub findings: &'c mut [[u32; 2]],
    /// How many arcs they have in all.
    pub arcs: usize,
    /// The weights of those arcs, or none if there is no room to keep them.
    pub weights: &'c mut [T],
    /// The log of the constant. Its error includes that of the logits, which then count as exact.
    pub constant: &'c LogSum<T>,
    /// The log probability of the evidence without the positive findings, with the same error.
    pub mass: &'c LogSum<T>,
}

impl<'c, T: Real> Case<'c, T> {
    /// Fills in the weights, and refuses a finding that nothing can switch on. `can_fire` is false
    /// between findings.
    pub fn weigh(&mut self, work: &mut Work, can_fire: &mut bool) -> Flow {
        while let Some(index) = self.finding_in_hand(work, 0) {
            let finding = self.finding(index)?;
            for arc in work.take(finding.arcs(), FUNCTION) {
                let arc = self.arc(&finding, arc)?;
                *can_fire |= arc.q > T::ZERO && arc.state != State::decided(0, false);
                if let Some(slot) = self.weights.get_mut(arc.index) {
                    *slot = weight(arc.q);
                }
            }
            work.end_item(FUNCTION)?;
            let is_possible = core::mem::take(can_fire) || finding.effect.base > T::ZERO;
            require(is_possible, Error::ImpossibleEvidence)?;
        }
        Ok(())
    }

    pub fn finding(&self, index: usize) -> Result<Finding<'c, T>> {
        let [unit, first_arc] = self.findings.at(index)?.map(|word| word as usize);
        let effect = self.network.effect(unit)?;
        Ok(Finding { effect, error: roundings(4 * effect.parents.len() + 24), first_arc })
    }

    /// The index of the finding in hand, in a loop over those from `first` on.
    #[inline]
    pub fn finding_in_hand(&self, work: &mut Work, first: usize) -> Option<usize> {
        work.item(self.findings.len() - first).map(|item| first + item)
    }

    /// The next open cause, paid for at `cost` units.
    pub fn next_open(&self, work: &mut Work, cost: u32) -> Flow<Option<usize>> {
        while let Some(first) = work.item(self.states.len()) {
            let mut near = self.states.iter().skip(first).take(LONGEST_SKIP);
            let found = near.position(|state| state.is_open());
            let (passed, cost) = found.map_or((LONGEST_SKIP, 0), |closed| (closed + 1, cost));
            work.end_step(2 * passed as u32 + cost)?;
            work.skip(passed);
            if let Some(closed) = found {
                return Ok(Some(first + closed));
            }
        }
        Ok(None)
    }

    #[inline]
    pub fn arc(&self, finding: &Finding<T>, arc: usize) -> Result<Arc<T>> {
        let (cause, q) = finding.effect.arc(arc)?;
        let (state, logit) = (*self.states.at(cause)?, *self.logits.at(cause)?);
        Ok(Arc { cause, state, logit, q, index: finding.first_arc + arc })
    }

    #[inline]
    pub fn weight(&self, arc: &Arc<T>) -> T {
        self.weights.get(arc.index).map_or_else(|| weight(arc.q), |&w| w)
    }

    /// The units that [`weight`](Self::weight) costs.
    #[inline]
    pub fn weight_cost(&self) -> u32 {
        if self.weights.is_empty() { FUNCTION } else { 0 }
    }
}
