//! Splitting on causes. The bounds of assignments that cover all cases add up to bounds on the
//! whole, and deciding a cause removes its slack.
//!
//! A round searches depth first, and splits each node whose bounds are further apart than a
//! threshold. The next round lowers the threshold. So memory grows only with the number of causes
//! that are on at once, and a small chip reaches the same gap as a desktop, given time.

use super::problem::{FREE, Finding, Problem, is_on};
use super::shares::Side;
use super::tables::BLOCK;
use crate::bounds::FUNCTION;
use crate::bounds::answer::Answer;
use crate::bounds::interval::{roundings, sigmoid};
use crate::error::At;
use crate::memory::Arena;
use crate::number::kernels;
use crate::work::budget::Flow;
use crate::work::steps::Steps;
use crate::{Error, Real, Result, Word};

/// Sweeps over the slopes at the root, and at a node that starts from its parent's.
const ROOT_SWEEPS: usize = 12;
const NODE_SWEEPS: usize = 2;
/// A tag has seven bits for the depth.
const DEEPEST: usize = 125;
/// The lower bound's unit stays within this many nats of the upper bound, so it cannot overflow.
const WIDEST_SCALE: i32 = 60;
/// A round that ends this many nats below its unit may have lost leaves to underflow, and is redone.
const STALE_SCALE: i32 = 16;
/// No round follows one with this many leaves, which keeps their count far from its limit.
const MOST_LEAVES: u32 = 1 << 28;

/// Where the search goes from a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Move {
    Down,
    Back,
    Nowhere,
}

#[derive(Clone, Copy, Debug)]
pub struct Search<T> {
    /// The log of the widest U − L that a leaf may keep, and how far it falls for the next round.
    threshold: T,
    fall: T,
    /// The log of the widest U − L among this round's leaves that could have been split.
    widest: T,
    /// The causes that are on, and whose off branches are still to come.
    pending: usize,
    next: Move,
    leaves: u32,
    last_leaves: u32,
    /// This leaf's lower and upper bound, in the units of their sides.
    shares: [T; 2],
    /// Whether the depth, or rounding, kept a leaf from being split.
    is_cramped: bool,
    is_cut_short: bool,
    pub can_go_on: bool,
}

impl<T: Real> Search<T> {
    pub const NEW: Self = Self {
        threshold: T::INFINITY,
        fall: T::ONE,
        widest: T::NEG_INFINITY,
        pending: 0,
        next: Move::Nowhere,
        leaves: 0,
        last_leaves: 0,
        shares: [T::ZERO; 2],
        is_cramped: false,
        is_cut_short: false,
        can_go_on: true,
    };

    fn is_first(&self) -> bool {
        self.last_leaves == 0
    }

    /// Aims to make each round two or three times as long as the last.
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
        self.can_go_on = self.widest.is_finite() && !is_longest;
        self.threshold = (self.widest - self.fall).next_down();
        self.last_leaves = self.leaves;
    }
}

impl<T: Real> Problem<'_, '_, T> {
    /// One round. The first has only the root.
    pub fn split(&mut self, steps: &mut Steps, answer: &mut Answer<T>) -> Flow {
        if steps.is_live() {
            let (so_far, search) = (answer.log_evidence.get(), &mut self.state.search);
            (search.widest, search.leaves, search.is_cramped) = (T::NEG_INFINITY, 0, false);
            self.state.sides.upper = Side::empty(so_far.high());
            self.state.sides.lower =
                Side::empty(so_far.low().larger(so_far.high() - T::from_i32(WIDEST_SCALE)));
        }
        self.each_cause(steps, FUNCTION, |this, cause, _| {
            *this.causes.priors.at_mut(cause)? = sigmoid(*this.causes.logits.at(cause)?);
            *this.causes.upper_shares.at_mut(cause)? = T::ZERO;
            this.causes.lower_shares.at_mut(cause).map(|shares| *shares = [T::ZERO; 2])
        })?;
        steps.repeat(|steps, visit| {
            self.bound_node(steps, if visit == 0 { ROOT_SWEEPS } else { NODE_SWEEPS })?;
            if steps.is_live() {
                self.state.search.next = self.try_to_descend()?;
            }
            if self.state.search.next == Move::Down {
                return self.move_slopes(steps).map(|()| true);
            }
            self.add_leaf(steps)?;
            let depth = 1 + self.state.search.pending as u8;
            self.each_cause(steps, 1, |this, cause, tag| {
                this.causes
                    .tags
                    .at_mut(cause)
                    .map(|slot| *slot = if tag / 2 == depth { FREE } else { tag })
            })?;
            if steps.is_live() {
                self.state.search.is_cut_short = depth > 1 && steps.spent() >= self.goal.work_limit;
                self.state.search.next = self.backtrack()?;
            }
            Ok(self.state.search.next == Move::Back && self.move_slopes(steps).map(|()| true)?)
        })?;
        steps.when(!self.state.search.is_cut_short, |steps| {
            if steps.is_live() {
                let (search, sides) = (&mut self.state.search, &mut self.state.sides);
                let summing: T = T::TWO
                    * roundings(
                        (search.leaves as usize).saturating_add(4 * self.places.len() + 16),
                    );
                sides.upper.error += summing;
                sides.lower.error += summing;
                search.plan_next_round();
            }
            self.publish(steps, answer)?;
            let (search, sides) = (&mut self.state.search, &self.state.sides);
            search.can_go_on |=
                answer.log_evidence.get().high() < sides.upper.scale - T::from_i32(STALE_SCALE);
            // A leaf whose bounds meet may still leave a rare cause in doubt.
            answer.is_exact = sides.are_tight && !(search.can_go_on || search.is_cramped);
            Ok(())
        })
    }

    /// A frame holds a cause that is on, and the slopes from before it was.
    fn frame(scratch: &mut [Word], index: usize, findings: usize) -> Option<(&mut T, &mut [T])> {
        let frames = Arena::new(scratch).take_as_found((index + 1) * (findings + 1)).ok()?;
        frames.get_mut(index * (findings + 1)..).filter(|_| index < DEEPEST)?.split_first_mut()
    }

    /// Switches the node's choice on, if the node is worth splitting.
    fn try_to_descend(&mut self) -> Result<Move> {
        let (node, search) = (&self.state.node, &mut self.state.search);
        let gap = node.upper.value() - node.lower.value();
        let Some((cause, _)) =
            node.choice.filter(|_| gap > node.upper.error() + node.lower.error())
        else {
            return Ok(Move::Nowhere);
        };
        let Some((saved_cause, _)) = Self::frame(self.scratch, search.pending, self.slopes.len())
        else {
            search.is_cramped = true;
            return Ok(Move::Nowhere);
        };
        let width = node.upper.value() + (-(-gap).exp_m1()).ln();
        if width <= search.threshold {
            search.widest = search.widest.larger(width);
            return Ok(Move::Nowhere);
        }
        *saved_cause = T::from_payload(cause);
        search.pending += 1;
        *self.causes.tags.at_mut(cause as usize)? = 2 * (1 + search.pending as u8) + 1;
        Ok(Move::Down)
    }

    /// Switches off the last cause that was switched on, if there is one.
    fn backtrack(&mut self) -> Result<Move> {
        let search = &mut self.state.search;
        let Some(top) = search.pending.checked_sub(1).filter(|_| !search.is_cut_short) else {
            return Ok(Move::Nowhere);
        };
        let (cause, _) =
            Self::frame(self.scratch, top, self.slopes.len()).ok_or(Error::OutOfRange)?;
        search.pending = top;
        *self.causes.tags.at_mut(cause.payload() as usize)? = 2 * (1 + top as u8);
        Ok(Move::Back)
    }

    /// Saves the slopes in the frame just entered, or restores them from the one just left.
    fn move_slopes(&mut self, steps: &mut Steps) -> Flow {
        let (count, saves) = (self.slopes.len(), self.state.search.next == Move::Down);
        let top = self.state.search.pending - usize::from(saves);
        let (_, saved) = Self::frame(self.scratch, top, count).ok_or(Error::OutOfRange)?;
        let (target, source) =
            if saves { (saved, &*self.slopes) } else { (&mut *self.slopes, &*saved) };
        steps.chunks(count, (BLOCK, 1), |range| {
            kernels::copy(target.at_mut(range.clone())?, source.at(range)?);
            Ok(())
        })
    }

    fn add_leaf(&mut self, steps: &mut Steps) -> Flow {
        if steps.is_live() {
            let (node, search, sides) =
                (&self.state.node, &mut self.state.search, &mut self.state.sides);
            if search.is_first() {
                sides.upper = Side::empty(node.upper.value());
                sides.lower = Side::empty(node.lower.value().larger(T::from_i32(i32::MIN)));
            }
            search.shares = [
                sides.lower.add(node.lower, T::ZERO),
                sides.upper.add(node.upper, T::power_of_two(-98)),
            ];
            search.leaves = search.leaves.saturating_add(1);
        }
        let [lower, upper] = self.state.search.shares;
        self.each_cause(steps, 2, |this, cause, _| {
            *this.causes.upper_shares.at_mut(cause)? += upper * *this.causes.tilts.at(cause)?;
            Ok(())
        })?;
        // The product bound again, with each free cause in turn held off and held on.
        steps.each(if lower > T::ZERO { 2 } else { 0 }, |steps, state| {
            self.set_tilts(steps, T::ONE)?;
            self.each_finding(steps, 0, 10, |this, finding| {
                this.multiply_gains(finding, state == 1)
            })?;
            self.each_cause(steps, 4, |this, cause, tag| {
                let (prior, gain) = (*this.causes.priors.at(cause)?, *this.causes.tilts.at(cause)?);
                let part = match tag {
                    FREE if state == 1 => prior * gain,
                    FREE => (T::ONE - prior) * gain,
                    _ => T::from_u32((is_on(tag) == (state == 1)).into()),
                };
                *this.causes.lower_shares.at_mut(cause)?.at_mut(state)? += lower * part;
                Ok(())
            })
        })
    }

    /// Multiplies each free cause's tilt by what holding it does to the finding's probability.
    fn multiply_gains(&mut self, finding: Finding<T>, held_on: bool) -> Result<()> {
        let chance = *self.chances.at(finding.index)?;
        let least = (-*self.bases.at(finding.index)?).exp_m1().abs() * (T::ONE - finding.error());
        for (cause, q) in finding.effect.arcs() {
            if self.causes.is_free(cause)? {
                let fires = *self.causes.priors.at(cause)? * q;
                let without = (chance * (T::ONE - finding.error()) - fires)
                    / (T::ONE - fires + roundings(10));
                let without = without.larger(least);
                let held = if held_on { without + (T::ONE - without) * q } else { without };
                let gain = self.causes.tilts.at_mut(cause)?;
                *gain = (*gain * (held / chance)).smaller(T::power_of_two(30));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_ends_before_rounding_or_its_count_of_leaves_gives_out() {
        fn after<T: Real>(leaves: u32) -> (bool, bool) {
            let mut search = Search { widest: T::ZERO, leaves, ..Search::NEW };
            search.plan_next_round();
            (search.can_go_on, search.is_cramped)
        }
        assert_eq!([after::<f32>(1_000_000), after::<f64>(100_000_000)], [(true, false); 2]);
        assert_eq!([after::<f32>(10_000_000), after::<f64>(1 << 30)], [(false, true); 2]);
    }
}
