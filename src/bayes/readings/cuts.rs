//! Continuous readings: from a sensor's number to a state.
//!
//! The image's section: the number of variables; for each, where its cut points end and where its
//! unit starts; the points; then the units, in UTF-8, each ending in a zero byte. A variable with
//! named states has no unit, and `u32::MAX` in its place.
//!
//! Two more sections may be there. One has the two ends of a range for each variable, infinite if it
//! has none. The other has a [`Derivation`] for each derived variable.

use core::ffi::CStr;

use super::derived::Derivation;
use crate::error::{At, OrRefuse, require};
use crate::image::{Reader, tag};
use crate::{Error, Image, Result};

/// Stands for the unit of a variable that is not continuous.
#[doc(hidden)]
pub const DISCRETE: u32 = u32::MAX;

/// Each far reading lowers ln P(evidence) by so much.
pub const FAR_NATS: u16 = 1_000;

/// The state of a reading, given rising cut points: the number of points at or below it. NaN is
/// no reading.
///
/// ```
/// use surmise::bayes::readings::bin;
///
/// assert_eq!(bin(&[60.0, 80.0], 59.9), Some(0));
/// assert_eq!(bin(&[60.0, 80.0], 80.0), Some(2));
/// assert_eq!(bin(&[60.0, 80.0], f32::NAN), None);
/// ```
pub fn bin(points: &[f32], value: f32) -> Option<u32> {
    is_a_number(value).then(|| points.partition_point(|&point| rank(point) <= rank(value)) as u32)
}

/// Whether a reading is outside the range from `low` to `high`. NaN is no reading, and so is not.
pub fn is_far([low, high]: [f32; 2], value: f32) -> bool {
    is_a_number(value) && (rank(value) < rank(low) || rank(value) > rank(high))
}

/// A logarithm in Q16, less so many whole nats. It stops at −32,768.
pub(crate) fn less_q16(log: i64, nats: i32) -> i32 {
    (log - (i64::from(nats) << 16)).max(i32::MIN.into()) as i32
}

pub(super) fn is_a_number(value: f32) -> bool {
    rank(value).abs() <= rank(f32::INFINITY)
}

/// An integer that is in the order of the floats, so that comparing them needs no float helper.
fn rank(value: f32) -> i32 {
    let magnitude = (value.to_bits() << 1 >> 1) as i32;
    if value.is_sign_negative() { -magnitude } else { magnitude }
}

fn check_points(points: &[f32]) -> Result<()> {
    require(points.iter().all(|&point| rank(point).abs() < rank(f32::INFINITY)), Error::NotFinite)?;
    require(points.is_sorted_by(|&a, &b| rank(a) < rank(b)), Error::OutOfOrder)
}

/// `value` over 2 to the power of `fraction_bits`, as a float that is made without a float helper.
///
/// It is exact up to 24 significant bits. Past that it rounds down, so it is always on the same side
/// of a cut point as the exact number. More than 126 `fraction_bits` count as 126.
///
/// ```
/// use surmise::bayes::readings::fixed;
///
/// assert_eq!(fixed(1023, 0), 1023.0);
/// assert_eq!(fixed(-40, 4), -2.5);
/// ```
pub fn fixed(value: i32, fraction_bits: u32) -> f32 {
    let Some(exponent) = value.unsigned_abs().checked_ilog2() else { return 0.0 };
    let mantissa = value.unsigned_abs() << (31 - exponent);
    // The mantissa's leading 1 adds to the exponent field, and so does a carry.
    let magnitude = ((126 + exponent - fraction_bits.min(126)) << 23) + (mantissa >> 8);
    let is_inexact = mantissa << 24 != 0;
    f32::from_bits(if value > 0 {
        magnitude
    } else {
        1 << 31 | (magnitude + u32::from(is_inexact))
    })
}

/// The words in which an engine remembers raw values, for so many formulas and ranges.
#[doc(hidden)]
pub const fn value_words(formulas: usize, ranges: usize) -> usize {
    2 * formulas + ranges.div_ceil(32)
}

/// An image's sections, for a handle, which spends no code on cuts unless they are used.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StoredCuts<'a>(&'a [u32]);

impl<'a> StoredCuts<'a> {
    pub fn new(image: Image<'a>) -> Self {
        Self(image.sections())
    }

    /// Nothing is checked. Points that do not rise give wrong states, but never an unsafe one.
    #[inline(never)]
    pub fn open(self) -> Cuts<'a> {
        let (mut cuts, mut rest) = (Cuts::default(), Reader::new(self.0));
        while !rest.is_empty()
            && let Ok((tag, words)) = rest.section()
        {
            match tag {
                tag::CUTS => cuts.section = words,
                tag::RANGES => cuts.ranges = words.as_chunks().0,
                tag::DERIVED => cuts.derived = bytemuck::try_cast_slice(words).unwrap_or_default(),
                _ => {}
            }
        }
        cuts
    }

    pub fn state(self, variable: u32, value: f32) -> Result<Option<u32>> {
        self.open().state(variable, value)
    }
}

/// The cut points, units, ranges and formulas of a network's variables.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cuts<'a> {
    section: &'a [u32],
    ranges: &'a [[u32; 2]],
    derived: &'a [Derivation],
}

impl<'a> Cuts<'a> {
    /// Checks the cuts in an image of any kind of network, in linear time. It may have none.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let cuts = StoredCuts::new(image).open();
        for variable in 0..cuts.variables() {
            match cuts.points(variable) {
                Err(Error::Unsupported) => {}
                points => points.and_then(check_points).map_err(|_| Error::DamagedImage)?,
            }
        }
        Ok(cuts)
    }

    fn variables(&self) -> u32 {
        self.section.first().map_or(0, |&variables| variables)
    }

    pub(crate) fn derived(&self) -> &'a [Derivation] {
        self.derived
    }

    pub(crate) fn value_words(&self) -> usize {
        value_words(self.derived.len(), self.ranges.len())
    }

    /// A variable's points, its unit's offset, and the text of the units.
    fn entry(&self, variable: u32) -> Result<(&'a [f32], usize, &'a [u32])> {
        require(!self.section.is_empty(), Error::Unsupported)?;
        let mut reader = Reader::new(self.section);
        let [variables] = reader.array()?;
        let entries: &[[u32; 2]] = reader.records(variables as usize)?;
        let points: &[f32] = reader.records(entries.last().map_or(0, |last| last[0]) as usize)?;
        let [end, unit] = *entries.at(variable as usize)?;
        require(unit != DISCRETE, Error::Unsupported)?;
        let start = entries.get((variable as usize).wrapping_sub(1)).map_or(0, |before| before[0]);
        let points = points.get(start as usize..end as usize).or_refuse(Error::DamagedImage)?;
        Ok((points, unit as usize, reader.rest()))
    }

    /// A variable's cut points, or [`Error::Unsupported`] if it is not continuous.
    pub fn points(&self, variable: u32) -> Result<&'a [f32]> {
        Ok(self.entry(variable)?.0)
    }

    /// The state of a variable's reading, as [`bin`] gives it. An operand of a derived reading is
    /// [`Error::Unsupported`], since that reading would be lost: use [`states`](Self::states).
    pub fn state(&self, variable: u32, value: f32) -> Result<Option<u32>> {
        let is_operand = self.derived.iter().any(|derived| derived.operands.contains(&variable));
        require(!is_operand, Error::Unsupported)?;
        Ok(bin(self.points(variable)?, value))
    }

    /// Whether a variable's raw value is far outside all that the model was learned from.
    pub fn is_far(&self, variable: u32, value: f32) -> bool {
        let range = self.ranges.get(variable as usize);
        range.is_some_and(|range| is_far(range.map(f32::from_bits), value))
    }

    /// Given a raw value for each variable, tells `visit` each one's state, and whether it is far.
    /// Derived values are worked out, so their entries are ignored, and so are those of variables
    /// with no cuts, which have no state. Nor has NaN.
    pub fn states(
        &self,
        values: &[f32],
        mut visit: impl FnMut(u32, Option<u32>, bool),
    ) -> Result<()> {
        require(!self.section.is_empty(), Error::Unsupported)?;
        require(values.len() == self.variables() as usize, Error::BadArgument)?;
        // Formulas are in the order of their variables.
        let mut formulas = self.derived.iter().peekable();
        for (variable, &given) in (0..).zip(values) {
            let raw = |operand: u32| values.get(operand as usize).map_or(f32::NAN, |&value| value);
            let derived = formulas.next_if(|derived| derived.variable == variable);
            let value = derived.map_or(given, |derived| derived.value(derived.operands.map(raw)));
            let state = self.points(variable).ok().and_then(|points| bin(points, value));
            visit(variable, state, self.is_far(variable, value));
        }
        Ok(())
    }

    pub(crate) fn terminated_unit(&self, variable: u32) -> Result<&'a CStr> {
        let (_, offset, text) = self.entry(variable)?;
        let text: &[u8] = bytemuck::try_cast_slice(text).map_err(|_| Error::DamagedImage)?;
        let unit = text.get(offset..).and_then(|text| CStr::from_bytes_until_nul(text).ok());
        unit.or_refuse(Error::DamagedImage)
    }

    /// A continuous variable's unit, which may be empty.
    pub fn unit(&self, variable: u32) -> Result<&'a str> {
        self.terminated_unit(variable)?.to_str().map_err(|_| Error::DamagedImage)
    }
}

/// Turns several readings into one state index, for an agent or an MDP. The last reading changes
/// fastest.
///
/// ```
/// use surmise::bayes::readings::Grid;
///
/// // Temperature cut at 60 and 80, and speed at 0.5.
/// let grid = Grid::new(&[2, 1], &[60.0, 80.0, 0.5])?;
/// assert_eq!(grid.states(), 6);
/// assert_eq!(grid.state(&[71.5, 0.9])?, 3);
/// # Ok::<(), surmise::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Grid<'a> {
    counts: &'a [u32],
    points: &'a [f32],
    states: u32,
}

impl<'a> Grid<'a> {
    /// `counts` has the number of cut points for each reading, and `points` has them all, rising
    /// within each reading.
    pub fn new(counts: &'a [u32], points: &'a [f32]) -> Result<Self> {
        let (mut rest, mut states) = (points, 1u32);
        for &count in counts {
            let (own, later) =
                rest.split_at_checked(count as usize).or_refuse(Error::BadArgument)?;
            check_points(own)?;
            states = states.checked_mul(count.saturating_add(1)).or_refuse(Error::TooLarge)?;
            rest = later;
        }
        require(rest.is_empty(), Error::BadArgument).map(|()| Self { counts, points, states })
    }

    /// The number of states.
    pub fn states(&self) -> u32 {
        self.states
    }

    /// The state of one value for each reading. A NaN is [`Error::MissingReading`].
    pub fn state(&self, values: &[f32]) -> Result<u32> {
        require(values.len() == self.counts.len(), Error::BadArgument)?;
        let (mut points, mut state) = (Reader::new(self.points), 0);
        for (&count, &value) in self.counts.iter().zip(values) {
            let own = bin(points.take(count as usize)?, value).or_refuse(Error::MissingReading)?;
            state = state * (count + 1) + own;
        }
        Ok(state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn a_fixed_point_number_becomes_the_float_at_or_just_below_it() {
        let mut random = Random::new(1);
        let extremes = [i32::MIN, i32::MAX, -1, 0, 1, -0x1ff_ffff].map(|value| (value, 126));
        let mut draw = |_| (random.bits() as i32 >> random.below(32), random.below(127));
        for (value, bits) in (0..100_000).map(&mut draw).chain(extremes) {
            let (float, exact) = (fixed(value, bits), f64::from(value) / 2f64.powi(bits as i32));
            assert!(f64::from(float) <= exact && exact < float.next_up().into(), "{value}, {bits}");
        }
    }
}
