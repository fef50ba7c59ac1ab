//! UCT's choice at a node, made a few actions at a time.

use crate::decision::{Estimate, Mask};
use crate::{Random, Real};

/// 1/√x, to within 4%, which is plenty for a bonus. An exact root would be most of a choice's cost.
#[inline]
pub(super) fn inverse_root<T: Real>(x: f32) -> T {
    // Halving and negating a float's bits does about that to its logarithm.
    T::from_f32(f32::from_bits(0x5f37_59df_u32.wrapping_sub(x.to_bits() >> 1)))
}

/// The search for the action with the highest mean + `weight`/√count. Ties are broken at random.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice<T> {
    pub node: u32,
    weight: T,
    /// The bound of an action that has not been tried.
    untried: T,
    /// The actions looked at so far.
    seen: u32,
    pub action: u32,
    highest: T,
    ties: u32,
    /// The mean of the chosen action, and the best of the others'.
    mean: T,
    pub rival: T,
}

impl<T: Real> Choice<T> {
    /// Tries every action once, then weighs uncertainty.
    #[inline]
    pub fn exploring(node: u32, weight: T) -> Self {
        Self {
            node,
            weight,
            untried: T::INFINITY,
            seen: 0,
            action: 0,
            highest: T::NEG_INFINITY,
            ties: 0,
            mean: T::NEG_INFINITY,
            rival: T::NEG_INFINITY,
        }
    }

    /// Takes the best of the actions that have been tried.
    #[inline]
    pub fn greedy(node: u32) -> Self {
        Self { untried: T::NEG_INFINITY, ..Self::exploring(node, T::ZERO) }
    }

    /// Looks at up to `most` more actions, and tells whether the choice is made.
    #[inline]
    pub fn look(
        &mut self,
        edges: &[Estimate<T>],
        allowed: Mask,
        most: u32,
        random: &mut Random,
    ) -> bool {
        let unseen = edges.get(self.seen as usize..).unwrap_or_default();
        let mut bits = allowed.bits().cast_signed() >> self.seen.min(31);
        let Self { mut highest, mut mean, mut rival, seen: mut action, .. } = *self;
        for edge in unseen.get(..most as usize).unwrap_or(unseen) {
            if bits & 1 != 0 {
                let (mut estimate, bound) = match edge.visits() {
                    0 => (T::NEG_INFINITY, self.untried),
                    count => {
                        (edge.value(), edge.value() + self.weight * inverse_root(count as f32))
                    }
                };
                if bound >= highest {
                    self.ties = if bound > highest { 1 } else { self.ties + 1 };
                    if self.ties == 1 || random.below(self.ties) == 0 {
                        (self.action, highest) = (action, bound);
                        core::mem::swap(&mut mean, &mut estimate);
                    }
                }
                rival = rival.larger(estimate);
            }
            (action, bits) = (action + 1, bits >> 1);
        }
        (self.highest, self.mean, self.rival, self.seen) = (highest, mean, rival, action);
        action as usize == edges.len()
    }
}
