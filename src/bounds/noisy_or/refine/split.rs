//! Splitting on causes. The bounds of assignments that cover all cases add up to bounds on the
//! whole, and deciding a cause removes its slack.
//!
//! A round searches depth first, and splits each node whose bounds are further apart than a
//! threshold. The next round lowers the threshold. So memory grows only with the number of causes
//! that are on at once, and a small chip reaches the same gap as a desktop, given time.

use bytemuck::Zeroable;

use super::leaf::LowerShares;
use super::node::{Arrays, Node, add_upper_shares};
use crate::bounds::answer::Answer;
use crate::bounds::noisy_or::case::{Case, State};
use crate::bounds::noisy_or::scratch::carve;
use crate::bounds::noisy_or::shares::{Shares, Side};
use crate::bounds::noisy_or::variational::{SLOPE, Tangent};
use crate::bounds::rounding::{LogSum, one_minus_exp, roundings, sigmoid};
use crate::bounds::work::{FUNCTION, Work};
use crate::error::{At, OrRefuse};

use crate::trace::trace;
use crate::work::budget::Flow;
use crate::{Error, Real, Result};

/// Sweeps over the slopes at the root, and at a node that starts from its parent's.
const ROOT_SWEEPS: u8 = 6;
const NODE_SWEEPS: u8 = 1;
/// The lower bound's unit stays within this many nats of the upper bound, so it cannot overflow.
const WIDEST_SCALE: i32 = 60;
/// A round that ends this many nats below its unit may have lost leaves to underflow, and is redone.
const STALE_SCALE: i32 = 16;
/// No round follows one with this many leaves, which keeps their count far from its limit.
const MOST_LEAVES: u32 = 1 << 28;
/// A leaf is loose if its gap is over so many nats, and slight if it is under 2 to this of the whole.
const LOOSE_LEAF: u32 = 8;
const SLIGHT: i32 = -16;
/// An interval is tight if it is at most 2 to this of its value wide.
const TIGHT: i32 = -8;

/// The sum of the leaves' bounds so far: `mass`·exp(`scale`), to within a factor of exp(`error`).
#[derive(Clone, Copy, Debug, Zeroable)]
struct Sum<T> {
    scale: T,
    mass: T,
    error: T,
}

impl<T: Real> Sum<T> {
    fn new(scale: T) -> Self {
        Self { scale, mass: T::ZERO, error: T::ZERO }
    }

    /// Adds a leaf's bound, and returns it in this sum's unit. A tiny one counts as `floor`.
    fn add(&mut self, bound: &LogSum<T>, floor: T) -> T {
        if !bound.value().is_finite() {
            return T::ZERO;
        }
        let log = bound.value() - self.scale;
        let mut share = log.exp();
        if share < T::power_of_two(-100) && bound.error() < T::ONE {
            share = floor;
        } else {
            self.error = self.error.larger(bound.error() + roundings::<T>(2) * log.abs());
        }
        self.mass += share;
        share
    }

    /// `summing` is the relative error of adding up the leaves and their shares.
    fn side(&self, summing: T) -> Side<T> {
        let mut log = LogSum::exactly(self.scale);
        log.add(self.mass.ln(), self.error + summing);
        Side { log, whole: self.mass }
    }
}

/// How wide a leaf may be, from round to round.
#[derive(Clone, Copy, Debug, Zeroable)]
struct Threshold<T> {
    /// The log of the widest U − L that a leaf may keep, and how far it falls for the next round.
    width: T,
    fall: T,
    /// The log of the widest U − L among this round's leaves that could have been split.
    widest: T,
    leaves: u32,
    last_leaves: u32,
    /// Whether the memory, or rounding, has kept a leaf from being split.
    is_cramped: bool,
    is_last: bool,
}

impl<T: Real> Threshold<T> {
    /// Aims to make each round two or three times as long as the last.
    #[inline(never)]
    fn plan_next_round(&mut self) {
        if self.leaves / 2 < self.last_leaves {
            self.fall = (self.fall * T::from_f32(1.3)).smaller(T::from_u32(16));
        } else if self.leaves / 3 > self.last_leaves {
            self.fall *= T::from_f32(0.6);
        }
        // A longer round would lose more in summing its leaves than it could gain.
        let is_longest =
            roundings::<T>(self.leaves as usize) >= T::HALF || self.leaves >= MOST_LEAVES;
        self.is_cramped |= is_longest;
        self.is_last = is_longest || !self.widest.is_finite();
        self.width = (self.widest - self.fall).next_down();
        self.last_leaves = self.leaves;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Zeroable)]
#[repr(u8)]
enum Phase {
    Start,
    Bound,
    Descend,
    UpperShares,
    LowerShares,
    Release,
    Backtrack,
    Publish,
    Judge,
}

#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Search<T> {
    phase: Phase,
    rounds_done: u32,
    threshold: Threshold<T>,
    /// The causes that are on, and whose off branches are still to come. Each has a frame.
    pending: usize,
    node: Node<T>,
    upper: Sum<T>,
    lower: Sum<T>,
    /// The bounds of the leaf in hand, in the units of those sums.
    leaf_upper: T,
    leaf_lower: T,
    lower_shares: LowerShares,
    /// Whether an interval that has been judged is not tight.
    has_doubt: bool,
}

impl<T: Real> Search<T> {
    pub fn has_done_root(&self) -> bool {
        self.rounds_done > 0
    }

    pub fn is_finished(&self) -> bool {
        self.threshold.is_last
    }

    /// One round, which is dropped if it reaches the work limit. The first has only the root.
    #[inline(never)]
    pub fn run(
        &mut self,
        work: &mut Work,
        case: &mut Case<T>,
        tangents: &mut [Tangent<T>],
        mut scratch: &mut [T],
        (shares, answer): (&mut Shares<T>, &mut Answer<T>),
        work_limit: u64,
    ) -> Flow {
        let causes = case.states.len();
        let (priors, chances) =
            (carve(&mut scratch, causes)?, carve(&mut scratch, tangents.len())?);
        let arrays = &mut Arrays { priors, chances, tangents };
        // Lent to a node for its tilts, and once a leaf has no more use for them, for its gains.
        let (lent, frames) = (carve(&mut scratch, causes)?, scratch);
        loop {
            self.phase = match self.phase {
                Phase::Start => {
                    while let Some(cause) = case.next_open(work, 2 * FUNCTION)? {
                        *arrays.priors.at_mut(cause)? = sigmoid(*case.logits.at(cause)?);
                        *shares.causes.at_mut(cause)? = [T::ZERO; 3];
                    }
                    self.start_round(answer);
                    Phase::Bound
                }
                Phase::Bound => {
                    let is_root = self.pending == 0 && self.threshold.leaves == 0;
                    let sweeps = if is_root { ROOT_SWEEPS } else { NODE_SWEEPS };
                    self.node.bound(work, case, sweeps, arrays, lent)?;
                    if self.is_worth_splitting(frames.len() / (arrays.tangents.len() + 1)) {
                        Phase::Descend
                    } else {
                        self.add_leaf();
                        Phase::UpperShares
                    }
                }
                Phase::Descend => {
                    self.descend(work, case.states, arrays.tangents, frames)?;
                    Phase::Bound
                }
                Phase::UpperShares => {
                    add_upper_shares(work, case, lent, self.leaf_upper, shares)?;
                    if self.has_useful_lower() { Phase::LowerShares } else { Phase::Release }
                }
                Phase::LowerShares => {
                    self.lower_shares.add(work, case, arrays, lent, self.leaf_lower, shares)?;
                    Phase::Release
                }
                Phase::Release => {
                    self.release(work, case.states)?;
                    if self.pending == 0 {
                        self.end_round(shares, arrays.tangents.len());
                        Phase::Publish
                    } else if work.spent() >= work_limit {
                        self.threshold.is_last = true;
                        return Ok(());
                    } else {
                        Phase::Backtrack
                    }
                }
                Phase::Backtrack => {
                    self.backtrack(work, case.states, arrays.tangents, frames)?;
                    Phase::Bound
                }
                Phase::Publish => {
                    shares.publish(work, case, answer)?;
                    self.has_doubt = answer.gap() > T::power_of_two(TIGHT);
                    Phase::Judge
                }
                Phase::Judge => return self.judge(work, case, answer),
            }
        }
    }

    fn start_round(&mut self, answer: &Answer<T>) {
        let (so_far, threshold) = (answer.log_evidence.get(), &mut self.threshold);
        if self.rounds_done == 0 {
            (threshold.width, threshold.fall) = (T::INFINITY, T::ONE);
        }
        (threshold.widest, threshold.leaves, threshold.is_cramped) = (T::NEG_INFINITY, 0, false);
        self.upper = Sum::new(so_far.high());
        self.lower = Sum::new(so_far.low().larger(so_far.high() - T::from_i32(WIDEST_SCALE)));
    }

    fn is_worth_splitting(&mut self, frames: usize) -> bool {
        let (upper, lower, threshold) = (self.node.upper(), self.node.lower(), &mut self.threshold);
        let gap = upper.value() - lower.value();
        let has_slack = gap > upper.error() + lower.error();
        if self.node.choice().is_none() || !has_slack {
            return false;
        }
        if self.pending >= frames.min(State::DEEPEST - 1) {
            threshold.is_cramped = true;
            return false;
        }
        let width = upper.value() + one_minus_exp(gap).ln();
        if width <= threshold.width {
            threshold.widest = threshold.widest.larger(width);
        }
        width > threshold.width
    }

    /// Saves the slopes in a new frame, and switches the node's choice on.
    fn descend(
        &mut self,
        work: &mut Work,
        states: &mut [State],
        tangents: &[Tangent<T>],
        frames: &mut [T],
    ) -> Flow {
        let (saved_cause, slopes) = frame(frames, self.pending, tangents.len())?;
        for finding in work.take(slopes.len(), 2) {
            *slopes.at_mut(finding)? = tangents.at(finding)?[SLOPE];
        }
        work.end_step(4 * FUNCTION)?;
        let cause = self.node.choice().or_refuse(Error::NotReady)?;
        (*saved_cause, self.pending) = (T::from_payload(cause), self.pending + 1);
        *states.at_mut(cause as usize)? = State::decided(1 + self.pending, true);
        Ok(())
    }

    /// Frees the last cause that was switched on, and those switched off below it.
    fn release(&self, work: &mut Work, states: &mut [State]) -> Flow {
        for state in states.at_mut(work.take(states.len(), 2))? {
            if state.depth() == 1 + self.pending {
                *state = State::FREE;
            }
        }
        work.end_step(4 * FUNCTION)
    }

    /// Restores the slopes of the last frame, and switches its cause off.
    fn backtrack(
        &mut self,
        work: &mut Work,
        states: &mut [State],
        tangents: &mut [Tangent<T>],
        frames: &mut [T],
    ) -> Flow {
        let (cause, slopes) = frame(frames, self.pending - 1, tangents.len())?;
        for finding in work.take(slopes.len(), 2) {
            tangents.at_mut(finding)?[SLOPE] = *slopes.at(finding)?;
        }
        work.end_step(FUNCTION)?;
        self.pending -= 1;
        *states.at_mut(cause.payload() as usize)? = State::decided(1 + self.pending, false);
        Ok(())
    }

    fn add_leaf(&mut self) {
        let (upper, lower) = (self.node.upper(), self.node.lower());
        if self.rounds_done == 0 {
            self.upper = Sum::new(upper.value());
            self.lower = Sum::new(lower.value().larger(T::from_i32(i32::MIN)));
        }
        self.leaf_upper = self.upper.add(upper, T::power_of_two(-98));
        self.leaf_lower = self.lower.add(lower, T::ZERO);
        self.threshold.leaves = self.threshold.leaves.saturating_add(1);
    }

    /// Leaving a leaf out only lowers the shares. It is worth leaving out if its lower bound is
    /// negligible beside both the best one so far and its own upper bound.
    fn has_useful_lower(&self) -> bool {
        let gap = self.node.upper().value() - self.node.lower().value();
        let least = if gap > T::from_u32(LOOSE_LEAF) { T::power_of_two(SLIGHT) } else { T::ZERO };
        self.leaf_lower > least
    }

    fn end_round(&mut self, shares: &mut Shares<T>, findings: usize) {
        let additions = (self.threshold.leaves as usize).saturating_add(4 * findings + 16);
        let summing = T::TWO * roundings(additions);
        (shares.upper, shares.lower) = (self.upper.side(summing), self.lower.side(summing));
        trace!("noisy-OR: a round of splitting had {} leaves", self.threshold.leaves);
        self.threshold.plan_next_round();
    }

    /// Ends the round. The answer is exact if nothing is left to split and every interval is
    /// tight, for a leaf whose bounds meet may still leave a rare cause in doubt.
    fn judge(&mut self, work: &mut Work, case: &Case<T>, answer: &mut Answer<T>) -> Flow {
        while let Some(cause) = case.next_open(work, FUNCTION)? {
            let posterior = answer.causes.at(cause)?.get();
            self.has_doubt |=
                posterior.high() - posterior.low() > posterior.high() * T::power_of_two(TIGHT);
        }
        let high = answer.log_evidence.get().high();
        self.threshold.is_last &= high >= self.upper.scale - T::from_i32(STALE_SCALE);
        answer.is_exact = self.threshold.is_last && !self.threshold.is_cramped && !self.has_doubt;
        (self.phase, self.rounds_done) = (Phase::Start, self.rounds_done + 1);
        Ok(())
    }
}

/// A frame holds a cause that is on, and the slopes from before it was.
fn frame<T>(frames: &mut [T], index: usize, findings: usize) -> Result<(&mut T, &mut [T])> {
    let frame = frames.at_mut(index * (findings + 1)..(index + 1) * (findings + 1))?;
    frame.split_first_mut().ok_or(Error::OutOfRange)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_ends_before_rounding_or_its_count_of_leaves_gives_out() {
        fn after<T: Real>(leaves: u32) -> (bool, bool) {
            let mut threshold = Threshold::<T> { leaves, ..Threshold::zeroed() };
            threshold.plan_next_round();
            (threshold.is_last, threshold.is_cramped)
        }
        assert_eq!([after::<f32>(1_000_000), after::<f64>(100_000_000)], [(false, false); 2]);
        assert_eq!([after::<f32>(10_000_000), after::<f64>(1 << 30)], [(true, true); 2]);
    }
}
