//! The Bellman backup of one state.
//!
//! An action's *gain* is r + g·Σ P·(h′ − h), which is its Q-value less g·h. Working in
//! differences keeps rounding in the row sums from being amplified by 1/(1 − g).

#![allow(unsafe_code)]

use core::hint::select_unpredictable;
use core::ops::Range;

use super::MdpView;
use super::model::Pair;
use super::scan::{Piece, Scan};
use super::solver::Stop;
use crate::Real;
use crate::error::At;
use crate::work::budget::Budget;

/// Stands for the pair of a terminal state.
pub(super) const NO_PAIR: u32 = u32::MAX;

/// The range that holds just `pair`, or nothing for [`NO_PAIR`].
pub(super) fn only(pair: u32) -> Range<usize> {
    pair as usize..pair.saturating_add(1) as usize
}

/// A pair, by its place in the model, and its gain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Choice<T> {
    pub pair: u32,
    pub gain: T,
}

/// Backs up the states of a model whose every index has been checked.
#[derive(Clone, Copy)]
pub(super) struct Bellman<'a, T> {
    pub model: MdpView<'a, T>,
    discount: T,
}

impl<'a, T: Real> Bellman<'a, T> {
    #[inline(always)]
    pub fn new(model: MdpView<'a, T>) -> Self {
        Self { model, discount: model.discount() }
    }

    /// The first of the best actions. A terminal state gains nothing.
    #[inline(always)]
    pub fn best(&self, values: &[T], state: usize) -> Option<Choice<T>> {
        let (model, own) = (&self.model, self.own(values, state)?);
        let pairs = model.pairs_of(state)?;
        if pairs.is_empty() {
            return Some(Choice { pair: NO_PAIR, gain: T::ZERO });
        }
        let mut best = Choice { pair: pairs.start as u32, gain: T::NEG_INFINITY };
        let mut start = model.first_transition(pairs.start);
        let mut cursor = self.cursor(start);
        for pair in pairs {
            // SAFETY: `MdpView::checked` found each state's pairs to exist, each with a reward.
            let (Pair { end, .. }, reward) =
                unsafe { (*model.pairs.get_unchecked(pair), *model.rewards.get_unchecked(pair)) };
            let count = end as usize - core::mem::replace(&mut start, end as usize);
            // SAFETY: these are one pair's transitions, and `own` checked the values.
            let gain = reward + self.discount * unsafe { cursor.mean_change(count, values, own) };
            let choice = Choice { pair: pair as u32, gain };
            // On a desktop, a branch that is guessed wrongly would wait for the whole sum.
            if cfg!(not(target_os = "none")) {
                best.pair = select_unpredictable(gain > best.gain, choice.pair, best.pair);
                best.gain = best.gain.larger(gain);
            } else if gain > best.gain {
                best = choice;
            }
        }
        Some(best)
    }

    /// One pair of `state`, or [`NO_PAIR`].
    #[inline(always)]
    pub fn given(&self, values: &[T], state: usize, pair: u32) -> Option<Choice<T>> {
        let (model, own) = (&self.model, self.own(values, state)?);
        let Some(last) = model.pairs.get(pair as usize) else {
            return Some(Choice { pair, gain: T::ZERO });
        };
        let start = model.first_transition(pair as usize);
        // SAFETY: these are one pair's transitions, and `own` checked the values.
        let change =
            unsafe { self.cursor(start).mean_change(last.end as usize - start, values, own) };
        Some(Choice { pair, gain: *model.rewards.get(pair as usize)? + self.discount * change })
    }

    /// The first of the best of some of a state's pairs, in pieces. It gives the same bits as
    /// [`best`](Self::best) and [`given`](Self::given), which are quicker but cannot pause.
    #[inline(never)]
    pub fn best_of(
        &self,
        (values, state): (&[T], usize),
        pairs: Range<usize>,
        scan: &mut Scan<T>,
        budget: &mut Budget,
    ) -> Result<Choice<T>, Stop> {
        while let Some(piece) = scan.piece(&self.model, &pairs, budget)? {
            if piece.is_first && piece.pair as usize == pairs.start {
                scan.best.pair = piece.pair;
            }
            if let Some(gain) = self.add_piece((values, state), &piece, &mut scan.sums[0])? {
                scan.offer(piece.pair, gain);
            }
        }
        scan.is_open = false;
        Ok(if pairs.is_empty() { Choice { pair: NO_PAIR, gain: T::ZERO } } else { scan.best })
    }

    /// Adds to a pair's Σ P·(h′ − h), and after its last piece gives its gain.
    #[inline(always)]
    pub fn add_piece(
        &self,
        (values, state): (&[T], usize),
        piece: &Piece<T>,
        change: &mut T,
    ) -> crate::Result<Option<T>> {
        // Adding to −0 changes no number's bits.
        let (own, mut sum) = (*values.at(state)?, if piece.is_first { -T::ZERO } else { *change });
        for (&next, &probability) in piece.row.successors.iter().zip(piece.row.probabilities) {
            sum += probability * (*values.at(next as usize)? - own);
        }
        *change = sum;
        Ok(piece.is_last.then(|| piece.row.reward + self.discount * sum))
    }

    /// A state's value, if there is one for every state.
    #[inline(always)]
    fn own(&self, values: &[T], state: usize) -> Option<T> {
        values.get(state).copied().filter(|_| values.len() == self.model.pair_ends.len())
    }

    #[inline(always)]
    fn cursor(&self, transition: usize) -> Cursor<T> {
        Cursor {
            next: self.model.successors.as_ptr().wrapping_add(transition),
            probability: self.model.probabilities.as_ptr().wrapping_add(transition),
        }
    }
}

/// A transition's successor and probability.
struct Cursor<T> {
    next: *const u32,
    probability: *const T,
}

impl<T: Real> Cursor<T> {
    /// Σ P·(h′ − h) over the next `count` transitions, in order. Moves past them.
    ///
    /// # Safety
    ///
    /// They are the transitions of a pair, and every state has a value. `MdpView::checked` found
    /// each pair's transitions to exist, to be at least one, and to lead to states.
    #[inline(always)]
    unsafe fn mean_change(&mut self, count: usize, values: &[T], own: T) -> T {
        #[cfg(all(target_arch = "arm", target_abi = "eabihf", target_os = "none"))]
        if size_of::<T>() == size_of::<f32>() {
            return unsafe { cortex_mean_change(self, count, values, own) };
        }
        // Unrolled here because firmware is compiled for size.
        let mut term = || unsafe {
            let term = *self.probability * (*values.get_unchecked(*self.next as usize) - own);
            (self.next, self.probability) = (self.next.add(1), self.probability.add(1));
            term
        };
        let (mut total, mut left) = (term(), count - 1);
        while left >= 4 {
            total = total + term() + term() + term() + term();
            left -= 4;
        }
        if left & 2 != 0 {
            total = total + term() + term();
        }
        if left & 1 != 0 {
            total += term();
        }
        total
    }
}

/// The same sum with loads of several words, and with VMLA, which rounds the product and so gives
/// the same bits. The compiler uses neither. The board tests compare it with the host's loop.
#[cfg(all(target_arch = "arm", target_abi = "eabihf", target_os = "none"))]
#[inline(always)]
unsafe fn cortex_mean_change<T: Real>(
    cursor: &mut Cursor<T>,
    count: usize,
    values: &[T],
    own: T,
) -> T {
    // Adding to −0 changes no number's bits.
    let mut total = -0.0f32;
    unsafe {
        core::arch::asm!(
            // Rust takes no floating-point operands on this target, so they come through `a` and `b`.
            "vmov s8, s9, {a}, {b}",
            "subs {left}, {left}, #4",
            "bcc 3f",
            "2:",
            "vldmia {probability}!, {{s4-s7}}",
            "ldrd {a}, {b}, [{next}], #8",
            "ldr {a}, [{values}, {a}, lsl #2]",
            "ldr {b}, [{values}, {b}, lsl #2]",
            "vmov s0, s1, {a}, {b}",
            "ldrd {a}, {b}, [{next}], #8",
            "ldr {a}, [{values}, {a}, lsl #2]",
            "ldr {b}, [{values}, {b}, lsl #2]",
            "vmov s2, s3, {a}, {b}",
            "vsub.f32 s0, s0, s8",
            "vsub.f32 s1, s1, s8",
            "vsub.f32 s2, s2, s8",
            "vsub.f32 s3, s3, s8",
            "vmla.f32 s9, s4, s0",
            "vmla.f32 s9, s5, s1",
            "vmla.f32 s9, s6, s2",
            "vmla.f32 s9, s7, s3",
            "subs {left}, {left}, #4",
            "bcs 2b",
            // Bit 1 of what is left goes to the carry flag, and bit 0 to the sign.
            "3:",
            "lsls {left}, {left}, #31",
            "bcc 4f",
            "vldmia {probability}!, {{s4-s5}}",
            "ldrd {a}, {b}, [{next}], #8",
            "ldr {a}, [{values}, {a}, lsl #2]",
            "ldr {b}, [{values}, {b}, lsl #2]",
            "vmov s0, s1, {a}, {b}",
            "vsub.f32 s0, s0, s8",
            "vsub.f32 s1, s1, s8",
            "vmla.f32 s9, s4, s0",
            "vmla.f32 s9, s5, s1",
            "4:",
            "bpl 5f",
            "vldmia {probability}!, {{s4}}",
            "ldr {a}, [{next}], #4",
            "ldr {a}, [{values}, {a}, lsl #2]",
            "vmov s0, {a}",
            "vsub.f32 s0, s0, s8",
            "vmla.f32 s9, s4, s0",
            "5:",
            "vmov {b}, s9",
            left = inout(reg) count => _,
            next = inout(reg) cursor.next,
            probability = inout(reg) cursor.probability,
            values = in(reg) values.as_ptr(),
            a = inout(reg) own.to_f32() => _,
            b = inout(reg) total,
            out("s0") _, out("s1") _, out("s2") _, out("s3") _,
            out("s4") _, out("s5") _, out("s6") _, out("s7") _,
            out("s8") _, out("s9") _,
            options(nostack, readonly),
        );
    }
    T::from_f32(total)
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::Random;
    use crate::mdp::Mdp;

    #[test]
    fn the_kernel_equals_a_plain_loop() {
        let mut random = Random::new(3);
        let mut mdp = Mdp::<20, 60, 1200>::new(20, 3, 0.9).unwrap();
        for (state, action) in (0..60).map(|pair| (pair / 3, pair % 3)) {
            let next: Vec<_> = (0..=random.below(19)).map(|_| random.below(20)).collect();
            let row = std::vec![1.0 / next.len() as f32; next.len()];
            mdp.add(state, action, random.uniform(), &next, &row).unwrap();
        }
        let model = mdp.view().unwrap();
        let values: Vec<f32> = (0..20).map(|_| random.uniform()).collect();
        for state in 0..20 {
            let plain = model.pairs_of(state).unwrap().map(|pair| {
                let row = model.row(pair).unwrap();
                let terms = row.outcomes().map(|(next, p)| p * (values[next] - values[state]));
                let gain = row.reward + model.discount() * terms.sum::<f32>();
                let choice = Choice { pair: pair as u32, gain };
                assert_eq!(Bellman::new(model).given(&values, state, pair as u32), Some(choice));
                choice
            });
            let best = plain.reduce(|best, next| if next.gain > best.gain { next } else { best });
            assert_eq!(Bellman::new(model).best(&values, state), best);
            let (bellman, mut scan) = (Bellman::new(model), Scan::CLOSED);
            let in_pieces = core::iter::repeat(()).find_map(|()| {
                let pairs = model.pairs_of(state).unwrap();
                bellman.best_of((&values, state), pairs, &mut scan, &mut Budget::new(7)).ok()
            });
            assert_eq!(in_pieces, best);
        }
    }
}
