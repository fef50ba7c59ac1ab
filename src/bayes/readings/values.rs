//! What an engine remembers of raw values: the operands of each formula, and which values were far.
//!
//! The memory has two words for each formula, and then, if there are ranges, a bit for each variable.
//! With every bit set it is [`BLANK`]: each operand is NaN, and nothing is far.

use super::cuts::{Cuts, bin, is_a_number};
use crate::Result;
use crate::error::At;

pub(crate) const BLANK: u32 = u32::MAX;

/// An engine that derives readings, and counts far ones.
pub(crate) trait Values {
    /// Sets or removes one variable's state, and does nothing else.
    fn record(&mut self, variable: u32, state: Option<u32>) -> Result<()>;

    /// Its memory for values, which has so many words. It is prepared only now, once a reading has
    /// been accepted, since a refused call changes nothing.
    fn values(&mut self, words: usize) -> Result<&mut [u32]>;

    /// Notes that a variable's latest reading has become far, with 1, or is so no longer, with −1.
    fn count_far(&mut self, variable: u32, change: i16);

    /// Records a reading with its raw value, which is NaN if it has none, and all that follows from it.
    fn take(&mut self, cuts: &Cuts, variable: u32, state: Option<u32>, value: f32) -> Result<()> {
        if cuts.value_words() == 0 {
            return self.record(variable, state);
        }
        self.take_alone(cuts, variable, state, value)?;
        for (index, derived) in cuts.derived().iter().enumerate() {
            if !derived.operands.contains(&variable) {
                continue;
            }
            let held = self.values(cuts.value_words())?.as_chunks_mut::<2>().0.at_mut(index)?;
            let is_whole = |held: &[u32; 2]| held.map(f32::from_bits).into_iter().all(is_a_number);
            let was_whole = is_whole(held);
            for (held, operand) in held.iter_mut().zip(derived.operands) {
                *held = if operand == variable { value.to_bits() } else { *held };
            }
            // Otherwise any reading that it has was given directly.
            if was_whole || is_whole(held) {
                let value = derived.value(held.map(f32::from_bits));
                let state = bin(cuts.points(derived.variable)?, value);
                self.take_alone(cuts, derived.variable, state, value)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn take_alone(
        &mut self,
        cuts: &Cuts,
        variable: u32,
        state: Option<u32>,
        value: f32,
    ) -> Result<()> {
        self.record(variable, state)?;
        let (place, bit) =
            (2 * cuts.derived().len() + variable as usize / 32, 1 << (variable % 32));
        let is_far = cuts.is_far(variable, value);
        // With no ranges there are no bits.
        if let Some(near) = self.values(cuts.value_words())?.get_mut(place)
            && (*near & bit != 0) == is_far
        {
            *near ^= bit;
            self.count_far(variable, if is_far { 1 } else { -1 });
        }
        Ok(())
    }
}
