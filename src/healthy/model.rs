//! The checked view of a healthy monitor's image.
//!
//! Structure: the numbers of sensors and regressions, and each sensor's [`Links`]. Numbers: each
//! sensor's [`Scales`], and then each [`Regression`].
//!
//! A sensor has a term in each network: *within* a tick, and *across* ticks. A term with k parents
//! has 2ᵏ regressions, one for each set of parents that have a reading, with the first parent in the
//! lowest bit. Parents are earlier sensors. A place for a parent that is not used holds the number of
//! sensors, with weights and a share of 0.

use crate::error::require;
use crate::image::Reader;
use crate::{Error, Real, Result};

/// The version of the layout.
pub const VERSION: u16 = 1;
/// The most other sensors that a term predicts from.
pub const MOST_PARENTS: usize = 2;

/// The ticks for which a reading is remembered. Then for the term within a tick and the term across
/// ticks: its first regression, and its parents.
pub type Links = [u32; 7];

/// The mean, and the factor that standardises a reading; the size past which that is far out; the
/// share by which each missed tick widens the tolerance across ticks. Then for each term, the shares of its
/// level that are blamed on the sensor and on each parent.
pub type Scales<T> = [T; 10];

/// The error that adds 1 to a level; the intercept; the weight of the sensor's last reading, which
/// counts only across ticks; and the parents' weights. All are in standardised units.
pub type Regression<T> = [T; 5];

#[derive(Clone, Copy, Debug)]
pub(super) struct Model<'a, T> {
    pub links: &'a [Links],
    pub scales: &'a [Scales<T>],
    pub regressions: &'a [Regression<T>],
}

impl<'a, T: Real> Model<'a, T> {
    pub fn new(structure: &'a [u32], numbers: &'a [T]) -> Result<Self> {
        let (mut words, mut rest) = (Reader::new(structure), Reader::new(numbers));
        let [sensors, regressions] = words.array()?;
        let model = Self {
            links: words.records(sensors as usize)?,
            scales: rest.records(sensors as usize)?,
            regressions: rest.records(regressions as usize)?,
        };
        let is_sound = sensors > 0
            && words.is_empty()
            && rest.is_empty()
            && numbers.iter().all(|number| number.is_finite())
            && model.regressions.iter().all(|&[scale, ..]| scale > T::ZERO);
        require(is_sound, Error::DamagedImage)?;
        for (sensor, &[_, within, a, b, across, c, d]) in (0..).zip(model.links) {
            for (first, parents) in [(within, [a, b]), (across, [c, d])] {
                let used = parents.iter().take_while(|&&parent| parent < sensor).count();
                let is_sound = parents.iter().skip(used).all(|&parent| parent == sensors)
                    && regressions.saturating_sub(first) >> (used % 32) > 0;
                require(is_sound, Error::DamagedImage)?;
            }
        }
        Ok(model)
    }
}
