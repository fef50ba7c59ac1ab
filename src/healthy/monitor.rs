//! Scoring a tick. It takes about 18 multiply-adds and 2 divisions a sensor, and no logarithm.
//!
//! `compile --standalone` writes the same operations in the same order, for the same bits.

use core::cell::Cell;
use core::iter::zip;

use super::model::{Links, Model, Regression, Scales, VERSION};
use crate::error::{At, require};
use crate::image::Kind;
use crate::memory::{Arena, words_for};
use crate::{Error, Image, Real, Result, Word};

/// The share of a term's level that is kept at each reading. The rest is the new squared error's.
pub const KEPT: f32 = 0.9;
/// No level goes higher, so that any falls below 1 within 44 healthy readings or so.
pub const HIGHEST_SCORE: f32 = 100.0;
/// A reading that is far out gives the highest score for so many ticks.
pub const FAR_TICKS: u32 = 30;
/// Its sensor's blame for each of those that is left, which outranks what levels add up to.
pub const FAR_BLAME: f32 = 1_000.0;

/// What is remembered of a sensor. An age is 1 for the last tick, and 0 for never or too long ago.
/// Its size is a power of two, which makes a parent quicker to find.
type Memory<T> = [T; 8];
/// Its last reading that was not far out, standardised; that reading's age; and 1 if the age is 1.
const VALUE: usize = 0;
const AGE: usize = 1;
const IS_READ: usize = 2;
/// The smoothed squared errors of its two terms.
const WITHIN: usize = 3;
const ACROSS: usize = 4;
/// The ticks for which a reading that was far out will still alarm.
const FAR: usize = 5;
const BLAME: usize = 6;
/// What an error across ticks counts for: 1 after a reading, less as that ages, and at last 0.
const TRUST: usize = 7;

/// What a tick comes to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict<T = f32> {
    /// How unlike the healthy machine it is, from 0 to 100.
    pub score: T,
    /// The sensor that is most to blame for the score.
    pub worst: u32,
}

impl<T: Real> Verdict<T> {
    /// Whether the score is above 1.
    pub fn alarm(&self) -> bool {
        self.score > T::ONE
    }
}

/// Watches raw readings with a model from `surmise learn --healthy`.
#[derive(Debug)]
pub struct Monitor<'a, T = f32> {
    model: Model<'a, T>,
    /// With one more at the end, which never has a reading, to stand for no parent.
    sensors: &'a mut [Memory<T>],
}

impl<'a> Monitor<'a> {
    /// Checks an image, in linear time.
    pub fn from_image(image: Image<'a>, memory: &'a mut [Word]) -> Result<Self> {
        let (structure, numbers) = image.contents(Kind::Healthy, VERSION)?;
        Self::from_parts(structure, numbers, memory)
    }
}

impl<'a, T: Real> Monitor<'a, T> {
    /// The memory needed for so many sensors.
    pub const fn memory_words(sensors: usize) -> usize {
        words_for::<Memory<T>>(sensors.saturating_add(1))
    }

    #[doc(hidden)]
    pub fn from_parts(
        structure: &'a [u32],
        numbers: &'a [T],
        memory: &'a mut [Word],
    ) -> Result<Self> {
        let model = Model::new(structure, numbers)?;
        Ok(Self { model, sensors: Arena::new(memory).take(model.links.len() + 1)? })
    }

    /// All that it remembers, for a host that follows several runs at once.
    #[doc(hidden)]
    pub fn remembered(&mut self) -> &mut [T] {
        self.sensors.as_flattened_mut()
    }

    /// The number of sensors.
    pub fn sensors(&self) -> u32 {
        self.model.links.len() as u32
    }

    /// Goes back to before a run's first tick.
    pub fn reset(&mut self) {
        self.sensors.fill([T::ZERO; 8]);
    }

    /// Lets time pass, exactly as so many ticks with no readings would.
    pub fn skip(&mut self, ticks: u32) {
        let Model { links, scales, .. } = self.model;
        for (own, (links, scales)) in zip(cells(self.sensors), zip(links, scales)) {
            own[FAR].set(T::from_payload(own[FAR].get().payload().saturating_sub(ticks)));
            go_unread((own, links, scales), ticks);
        }
    }

    /// Scores a tick, given a reading or NaN for each sensor.
    #[inline(always)]
    pub fn tick(&mut self, readings: &[f32]) -> Result<Verdict<T>> {
        require(readings.len() == self.model.links.len(), Error::BadArgument)?;
        let (Model { links, scales, regressions }, sensors) = (self.model, cells(self.sensors));
        let mut score = T::ZERO;
        for ((own, &reading), (links, scales)) in zip(zip(sensors, readings), zip(links, scales)) {
            let (&[mean, factor, reach, ..], sensor) = (scales, (own, links, scales));
            let value = (T::from_f32(reading) - mean) * factor;
            if value.abs() <= reach {
                judge((sensors, regressions), sensor, Some(value), &mut score)?;
            } else {
                // A reading that is far out predicts nothing, so no other sensor takes its blame.
                if value.abs() > reach {
                    own[FAR].set(T::from_payload(FAR_TICKS));
                }
                go_unread(sensor, 1);
                judge((sensors, regressions), sensor, None, &mut score)?;
                score = score.larger(own[WITHIN].get()).larger(own[ACROSS].get());
            }
        }
        Ok(conclude(sensors.at(..links.len())?, score))
    }

    /// Each sensor's blame for the last tick's score.
    ///
    /// A fault in one sensor raises its own levels and its children's, in known proportions. Its blame
    /// is the length of the levels along that direction, so it is on about the scale of the score.
    pub fn blame(&self) -> impl ExactSizeIterator<Item = T> {
        self.sensors.iter().take(self.model.links.len()).map(|own| own[BLAME])
    }
}

/// A sensor reads its parents and adds to their blame, so all are shared.
type Shared<T> = Memory<Cell<T>>;
type Sensor<'s, T> = (&'s Shared<T>, &'s Links, &'s Scales<T>);

#[inline(always)]
fn cells<T>(sensors: &mut [Memory<T>]) -> &[Shared<T>] {
    Cell::from_mut(sensors.as_flattened_mut()).as_slice_of_cells().as_chunks().0
}

/// Takes a standardised reading, if there is one, into its sensor's levels, and shares those out as
/// blame. Its parents have had their turn.
#[inline(always)]
fn judge<T: Real>(
    (sensors, regressions): (&[Shared<T>], &[Regression<T>]),
    (own, links, scales): Sensor<T>,
    value: Option<T>,
    score: &mut T,
) -> Result<()> {
    let [_, within, a, b, across, c, d] = links;
    let [.., own_within, to_a, to_b, own_across, to_c, to_d] = scales;
    let parent = |parent: &u32| sensors.at(*parent as usize);
    let bit = |parent: &Shared<T>, place: u32| parent[IS_READ].get().payload() << place;
    let add_blame = |sensor: &Shared<T>, blame: T| sensor[BLAME].set(sensor[BLAME].get() + blame);

    let (a, b, mut level) = (parent(a)?, parent(b)?, own[WITHIN].get());
    if let Some(value) = value {
        let read = bit(a, 0) | bit(b, 1);
        let &[scale, intercept, _, v, w] = regressions.at((within + read) as usize)?;
        let expected = intercept + v * a[VALUE].get() + w * b[VALUE].get();
        level = smoothed(level, (value - expected) / scale, score);
        own[WITHIN].set(level);
    }
    add_blame(a, *to_a * level);
    add_blame(b, *to_b * level);
    let blame = *own_within * level;

    let (c, d, mut level) = (parent(c)?, parent(d)?, own[ACROSS].get());
    if let Some(value) = value {
        let read = bit(c, 0) | bit(d, 1);
        let &[scale, intercept, u, v, w] = regressions.at((across + read) as usize)?;
        let expected = intercept + u * own[VALUE].get() + v * c[VALUE].get() + w * d[VALUE].get();
        level = smoothed(level, (value - expected) / scale * own[TRUST].get(), score);
        own[ACROSS].set(level);
        own[TRUST].set(T::ONE);
        own[VALUE].set(value);
        own[AGE].set(T::from_payload(1));
        own[IS_READ].set(T::from_payload(1));
    }
    add_blame(c, *to_c * level);
    add_blame(d, *to_d * level);
    own[BLAME].set(blame + *own_across * level);
    Ok(())
}

/// Counts the readings that were far out, and finds the sensor with the most blame.
#[inline(always)]
fn conclude<T: Real>(sensors: &[Shared<T>], mut score: T) -> Verdict<T> {
    let (mut most, mut worst) = (0, 0);
    for (sensor, own) in (0..).zip(sensors) {
        let far_ticks = own[FAR].get().payload();
        if far_ticks != 0 {
            score = T::from_f32(HIGHEST_SCORE);
            own[BLAME].set(T::from_f32(FAR_BLAME) * T::from_u32(far_ticks));
            own[FAR].set(T::from_payload(far_ticks - 1));
        } else if own[AGE].get().payload() == 0 {
            own[BLAME].set(T::ZERO);
        }
        // Blame is not negative, so it is in the order of its bits, which chips compare faster.
        let blame = own[BLAME].get().to_f32().to_bits();
        if blame > most {
            (most, worst) = (blame, sensor);
        }
    }
    Verdict { score, worst }
}

/// A term's next level, to which the score is raised.
#[inline(always)]
fn smoothed<T: Real>(level: T, error: T, score: &mut T) -> T {
    let level = T::from_f32(KEPT) * level + error * error;
    if level <= *score {
        return level;
    }
    // In this order, a NaN from a model with absurd weights becomes the highest score.
    *score = T::from_f32(HIGHEST_SCORE).smaller(level);
    *score
}

/// A sensor's levels stand while it has no reading, so that dropouts neither raise nor dilute them.
/// Once it has been silent for too long they are dropped, so that a dead sensor holds no alarm.
#[inline(always)]
fn go_unread<T: Real>((own, &[patience, ..], &[_, _, _, widening, ..]): Sensor<T>, ticks: u32) {
    let earlier = own[AGE].get().payload();
    let age = earlier.checked_add(ticks).filter(|&age| earlier != 0 && age <= patience);
    own[AGE].set(T::from_payload(age.unwrap_or(0)));
    own[IS_READ].set(T::from_payload((age == Some(1)).into()));
    match age {
        // The steps that were missed add up to no more than this, however they are correlated.
        Some(age) => own[TRUST].set(T::ONE / (T::ONE + widening * T::from_u32(age - 1))),
        None => {
            own[TRUST].set(T::ZERO);
            own[WITHIN].set(T::ZERO);
            own[ACROSS].set(T::ZERO);
        }
    }
}
