//! The tables in RAM, in the forms that a run may need.

use core::ops::RangeInclusive;

use super::plan::{Operand, PACKED_RANGE};
use crate::error::At;
use crate::number::logarithm::Log;
use crate::number::wide::Wide;
use crate::{Real, Result};

/// How the cells hold numbers. A run takes the first form that is sure to be right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) enum Form {
    /// As they are, but for the few steps that the plan says to rescale. Either the plan shows that
    /// nothing underflows, or each underflow takes less than the smallest float from P(evidence) and
    /// from any joint probability, which is harmless if P(evidence) is [`far_from_underflow`].
    Plain,
    /// Each table times a power of two that brings it inside the [`window`].
    Scaled,
    /// Each entry with an exponent of its own.
    Wide,
    /// The bits of a fixed-point logarithm. An integer plan has this form and no other.
    Logarithm,
}

/// The exponent from which P(evidence) shows a plain run to be right: −100 in `f32`.
pub(super) fn far_from_underflow<T: Real>() -> i32 {
    27 - T::MAX_EXPONENT
}

/// The exponents from which no product underflows, and no sum of 2³² products overflows.
pub(super) fn window<T: Real>() -> RangeInclusive<i32> {
    (7 - T::MAX_EXPONENT) / 2..=(T::MAX_EXPONENT - 37) / 2
}

/// `part / whole`, as a plain number.
#[cfg_attr(target_os = "none", inline(never))]
pub(super) fn ratio<T: Real>(part: Wide<T>, whole: Wide<T>) -> T {
    (part / whole).narrow()
}

/// The lowest and highest exponents of some numbers, zeros aside.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spread {
    pub lowest: i16,
    pub highest: i16,
}

impl Spread {
    pub const EMPTY: Self = Self { lowest: i16::MAX, highest: -i16::MAX };

    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn including<T: Real>(self, numbers: &[T]) -> Self {
        let [least, greatest] = T::extremes(numbers);
        let lowest = least.exponent().min(self.lowest.into()) as i16;
        Self { lowest, highest: greatest.exponent().max(self.highest.into()) as i16 }
    }

    pub fn is_in(self, window: &RangeInclusive<i32>) -> bool {
        i32::from(self.lowest) >= *window.start() && i32::from(self.highest) <= *window.end()
    }

    /// The exponent that brings these numbers to the middle of the window, and whether they fit it.
    /// If they do not, it brings the highest to the top.
    pub fn shift<T: Real>(self, window: &RangeInclusive<i32>) -> (i32, bool) {
        let least = window.start() - i32::from(self.lowest);
        let most = window.end() - i32::from(self.highest);
        let middle = most.min((least + most) >> 1);
        let shift = middle.clamp(1 - T::MAX_EXPONENT, T::MAX_EXPONENT);
        (shift, least <= shift)
    }
}

/// A packed number is a float with no sign, ten bits of exponent and this many of fraction.
pub(super) const FRACTION_BITS: u32 = 22;
pub(super) const PACKED_BIAS: i32 = PACKED_RANGE + 8;

#[derive(Debug)]
pub(super) struct Tables<'a, T> {
    pub cells: &'a mut [T],
    /// The wide form's exponents; empty if it is packed into the cells.
    pub exponents: &'a mut [i32],
    pub form: Form,
    /// The first two forms for this run to try.
    pub forms: [Form; 2],
    /// The first form that is sure to be right for the plan's own numbers.
    pub careful: Form,
    /// What a packed number adds to its exponent. The plan's scale moves its range up.
    pub packed_bias: i16,
}

impl<T: Real> Tables<'_, T> {
    /// In any form of float.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn load(&self, cell: usize) -> Result<Wide<T>> {
        let value = *self.cells.at(cell)?;
        if self.form != Form::Wide {
            return Ok(Wide::new(value));
        }
        Ok(match (self.exponents.get(cell), value.payload()) {
            (Some(&exponent), _) => Wide::scaled(value, exponent),
            (None, 0) => Wide::ZERO,
            (None, bits) => Wide::scaled(
                T::from_payload(bits << 1).mantissa(),
                (bits >> FRACTION_BITS) as i32 - i32::from(self.packed_bias),
            ),
        })
    }

    /// Only for the wide form.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn store(&mut self, cell: usize, value: Wide<T>) -> Result<()> {
        *self.cells.at_mut(cell)? = if let Some(exponent) = self.exponents.get_mut(cell) {
            *exponent = value.exponent();
            value.mantissa()
        } else if value.is_zero() {
            T::ZERO
        } else {
            let fraction = value.mantissa().payload().wrapping_sub(T::ONE.payload());
            // Rounds to even; a carry moves into the exponent, as it should.
            let rounded = (fraction >> 1) + (fraction & fraction >> 1 & 1);
            let exponent = (value.exponent() + i32::from(self.packed_bias)) as u32;
            T::from_payload((exponent << FRACTION_BITS).wrapping_add(rounded))
        };
        Ok(())
    }

    /// An entry of an operand, whose `numbers` are given unless it is in the cells.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn entry(&self, operand: Operand, numbers: &[T], index: usize) -> Result<Wide<T>> {
        if operand.kind() == Operand::CELLS {
            self.load(operand.index() + index)
        } else {
            numbers.at(index).map(|&number| Wide::new(number))
        }
    }

    /// Likewise, for an integer plan.
    pub fn logarithm(&self, operand: Operand, numbers: &[T], index: usize) -> Result<Log> {
        let is_cell = operand.kind() == Operand::CELLS;
        let table = if is_cell { self.cells.at(operand.index()..)? } else { numbers };
        table.at(index).copied().map(Log::held_in)
    }
}
