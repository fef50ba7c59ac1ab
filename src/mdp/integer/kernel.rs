//! The backup of a whole state in integers, tuned: it checks no index and cannot pause. It gives the
//! same bits as its plain twin in `sweep`, with which a transition on a Cortex-M0 takes 34
//! instructions. Unchecked code takes 28, and with the inner sum in assembly, 24.

#![allow(unsafe_code)]

use super::bellman::{NO_CHOICE, action_value};
use super::model::IntegerMdp;
use crate::mdp::bellman::Choice;

/// The first of the best pairs, if there is a value for every state.
#[inline(always)]
pub(super) fn best(model: &IntegerMdp, values: &[u32], state: usize) -> Option<Choice<i32>> {
    let (view, mut best) = (&model.view, NO_CHOICE);
    let pairs = view.pairs_of(state).filter(|_| values.len() == view.pair_ends.len())?;
    let (start, successors) = (view.first_transition(pairs.start), view.successors.as_ptr());
    let mut cursor = Cursor {
        next: successors.wrapping_add(start),
        probability: view.probabilities.as_ptr().wrapping_add(start),
    };
    for pair in pairs {
        // SAFETY: `IntegerMdp::from_parts` found each state's pairs to exist, each with a reward
        // and at least one transition, and each of those to lead to a state.
        let (reward, mean) = unsafe {
            let end = successors.add(view.pairs.get_unchecked(pair).end as usize);
            (*view.rewards.get_unchecked(pair), cursor.mean(end, values.as_ptr()))
        };
        best.consider(pair as u32, action_value(reward, model.discount(), mean));
    }
    Some(best)
}

/// A transition's successor and probability.
struct Cursor {
    next: *const u32,
    probability: *const u32,
}

impl Cursor {
    /// Σ P·h over the transitions up to the successor at `end`. Moves past them.
    ///
    /// # Safety
    ///
    /// There is at least one, each has a probability, and each successor is an index into `values`.
    #[cfg(not(all(target_arch = "arm", target_os = "none", not(target_has_atomic = "32"))))]
    #[inline(always)]
    unsafe fn mean(&mut self, end: *const u32, values: *const u32) -> u32 {
        let mut sum = 0;
        loop {
            // SAFETY: this is the function's contract.
            unsafe {
                let value = *values.add(*self.next as usize);
                sum += crate::number::fixed::high_product(*self.probability, value);
                (self.next, self.probability) = (self.next.add(1), self.probability.add(1));
            }
            if self.next == end {
                return sum;
            }
        }
    }

    /// The same for a Cortex-M0, the one Cortex-M with no atomics. It loads half words, and keeps
    /// two pointers in the high registers, where the compiler would use the stack.
    #[cfg(all(target_arch = "arm", target_os = "none", not(target_has_atomic = "32")))]
    #[inline(always)]
    unsafe fn mean(&mut self, end: *const u32, values: *const u32) -> u32 {
        /// `high_product`, given the offsets of a probability's halves.
        macro_rules! add_term {
            ($low:literal, $high:literal) => {
                concat!(
                    "ldm {next}!, {{{high}}}\n",
                    "lsls {high}, {high}, #2\n",
                    "add {high}, r12\n",
                    "ldrh {cross}, [{high}]\n",
                    "ldrh {high}, [{high}, #2]\n",
                    concat!("ldrh {part}, [{probability}, #", $high, "]\n"),
                    "muls {cross}, {part}, {cross}\n",
                    "muls {part}, {high}, {part}\n",
                    "adds {sum}, {sum}, {part}\n",
                    concat!("ldrh {part}, [{probability}, #", $low, "]\n"),
                    "muls {part}, {high}, {part}\n",
                    "adds {cross}, {cross}, {part}\n",
                    "lsrs {cross}, {cross}, #16\n",
                    "adds {sum}, {sum}, {cross}",
                )
            };
        }
        let mut sum = 0;
        // SAFETY: it reads those items and values only, and declares each register that it writes.
        unsafe {
            core::arch::asm!(
                "mov r12, {high}",
                "mov lr, {cross}",
                // A turn takes two transitions, so an odd number starts half way through one.
                "subs {cross}, {cross}, {next}",
                "lsrs {cross}, {cross}, #3",
                "bcc 2f",
                "subs {probability}, #4",
                "b 3f",
                "2:",
                add_term!(0, 2),
                "3:",
                add_term!(4, 6),
                "adds {probability}, #8",
                "cmp {next}, lr",
                "bne 2b",
                next = inout(reg) self.next,
                probability = inout(reg) self.probability,
                sum = inout(reg) sum,
                high = inout(reg) values => _,
                cross = inout(reg) end => _,
                part = out(reg) _,
                out("r12") _,
                out("lr") _,
                options(nostack, readonly),
            );
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;
    use crate::Random;
    use crate::mdp::integer::bellman::mean;
    use crate::mdp::integer::model::CERTAIN;

    #[test]
    fn the_kernel_equals_its_twin() {
        // 5 states, each with 3 pairs, which have from 1 to 15 transitions.
        let (mut random, ends) = (Random::new(3), (1..16).map(|pair| pair * (pair + 1) / 2));
        let mut structure = std::vec![5, 3, 15, 120, 3, 6, 9, 12, 15];
        structure.extend((0..).zip(ends).flat_map(|(pair, end)| [pair % 3, end]));
        structure.extend((0..120).map(|_| random.below(5)));
        let mut numbers: Vec<_> = (0..16).map(|_| 1 + random.below(1 << 28)).collect();
        for count in 1..16 {
            numbers.extend((0..count).map(|place| (CERTAIN + place) / count));
        }
        numbers.extend([0, u32::MAX]);
        let model = IntegerMdp::from_parts(&structure, &numbers).unwrap();
        let values: Vec<_> = (0..5).map(|_| random.bits() / 2).collect();
        for state in 0..5 {
            let mut plain = NO_CHOICE;
            for pair in 3 * state..3 * state + 3 {
                let row = model.view.row(pair).unwrap();
                let sum = mean(row.successors, row.probabilities, &values).unwrap();
                plain.consider(pair as u32, action_value(row.reward, model.discount(), sum));
            }
            assert_eq!(best(&model, &values, state), Some(plain));
        }
    }
}
