//! The two forms of a polytree's messages: floats that widen, and fixed-point logarithms.

use core::iter::zip;

use crate::Real;
use crate::bayes::gate::sigmoid;
use crate::number::logarithm::{Log, LongLog, normalise_to_floats};
use crate::number::weight::Weight;
use crate::number::wide::Wide;
use crate::number::widening::Widening;

/// A weight that loses nothing, with a shorter form for the tuned kernel.
pub trait Message<T>: Weight<T> {
    /// That shorter form.
    type Plain: Weight<T>;
    /// Whether a plain sum costs more than asking if it is needed.
    const SUMS_ARE_DEAR: bool;

    /// Whether this has the shorter form.
    fn is_plain(self) -> bool;
    /// That form. It means nothing unless the message [is plain](Self::is_plain).
    fn plain(self) -> Self::Plain;
    /// The same number.
    fn from_plain(plain: Self::Plain) -> Self;
    /// A product that goes only into sums.
    fn term(a: Self::Plain, b: Self::Plain) -> Self::Plain;
    /// Adds a term to a plain message.
    fn gather(&mut self, term: Self::Plain);
    /// Whether products of plain numbers that came to this sum may have underflowed.
    fn may_have_lost_digits(sum: Self::Plain) -> bool;

    /// One weight of a soft reading, and whether it suits the kernel.
    fn likelihood(weight: T) -> (Self, bool);
    /// What is left of the `room` for soft readings after these weights, unless they do not fit.
    fn room_after(room: u32, weights: &[T]) -> Option<u32>;

    /// The sum of two of a sigmoid's stored weights.
    fn add_logits(a: T, b: T) -> T;
    /// The probability of one of a sigmoid's states, given the sum of its weights.
    fn sigmoid(state: usize, logit: T) -> Self;

    /// Writes the beliefs in a variable's cells. They sum to 1 already, but for the rounding on the
    /// way from the root.
    fn normalise(cells: &[[Self; 2]], out: &mut [T]);
    /// The same number.
    fn widen(self) -> Wide<T>;
}

impl<T: Real> Message<T> for Widening<T> {
    type Plain = T;
    const SUMS_ARE_DEAR: bool = false;

    fn is_plain(self) -> bool {
        self.is_plain()
    }

    fn plain(self) -> T {
        self.plain()
    }

    fn from_plain(plain: T) -> Self {
        Self::new(plain)
    }

    fn term(a: T, b: T) -> T {
        a * b
    }

    fn gather(&mut self, term: T) {
        *self = Self::new(self.plain() + term);
    }

    /// Inward, every factor is at most 1, so in `f32` each product loses under 2⁻¹⁴⁹, and a sum of
    /// 2⁻⁶⁴ or more has all its digits. Outward, one factor may therefore reach 2⁶⁴, and a product
    /// loses under 2⁻⁸⁵.
    fn may_have_lost_digits(sum: T) -> bool {
        sum < T::power_of_two(63 - T::MAX_EXPONENT)
    }

    fn likelihood(weight: T) -> (Self, bool) {
        (Self::new(weight), weight.is_up_to(T::ONE))
    }

    fn room_after(room: u32, _: &[T]) -> Option<u32> {
        Some(room)
    }

    fn add_logits(a: T, b: T) -> T {
        a + b
    }

    fn sigmoid(state: usize, logit: T) -> Self {
        Self::from_wide(sigmoid(state, logit))
    }

    fn normalise(cells: &[[Self; 2]], out: &mut [T]) {
        let total = cells.iter().fold(T::ZERO, |total, [_, belief]| total + belief.plain());
        zip(out, cells)
            .for_each(|(probability, [_, belief])| *probability = belief.plain() / total);
    }

    fn widen(self) -> Wide<T> {
        self.widen()
    }
}

impl Message<f32> for LongLog {
    type Plain = Log;
    const SUMS_ARE_DEAR: bool = true;

    fn is_plain(self) -> bool {
        true
    }

    fn plain(self) -> Log {
        self.log
    }

    fn from_plain(plain: Log) -> Self {
        Self::new(plain)
    }

    fn term(a: Log, b: Log) -> Log {
        a.times(b)
    }

    #[inline(always)]
    fn gather(&mut self, term: Log) {
        self.gather(term);
    }

    fn may_have_lost_digits(_: Log) -> bool {
        false
    }

    fn likelihood(weight: f32) -> (Self, bool) {
        (Self::new(Log::from_float(weight)), true)
    }

    fn room_after(room: u32, weights: &[f32]) -> Option<u32> {
        room.checked_sub(Log::span(weights.iter().copied().map(Log::from_float)))
    }

    /// A weight w is stored as the logarithm of exp(−w).
    fn add_logits(a: f32, b: f32) -> f32 {
        Log::held_in(a).times(Log::held_in(b)).stored()
    }

    fn sigmoid(state: usize, logit: f32) -> Self {
        let odds = [Log::held_in(logit), Log::ONE];
        Self::new(if state == 0 { odds[0] } else { odds[1] } / (odds[0] + odds[1]))
    }

    fn normalise(cells: &[[Self; 2]], out: &mut [f32]) {
        let out = out.get_mut(..cells.len()).unwrap_or_default();
        zip(&mut *out, cells).for_each(|(entry, [_, belief])| *entry = belief.log.stored());
        normalise_to_floats(out);
    }

    fn widen(self) -> Wide<f32> {
        self.log.to_wide()
    }
}
