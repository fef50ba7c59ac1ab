//! Large-deviation bounds (Kearns and Saul 1998), for any number of layers and any transfer
//! function that does not fall.
//!
//! A unit's input z strays more than c·√v to one side of its mean with probability at most
//! exp(−c²), where v = Σ w²·Φ(p) over its parents. While no input strays, each unit's probability
//! lies in an interval, which is carried on to its children. With D the sum of the tails,
//!
//! (1 − D)·Π least ≤ P(evidence) ≤ (1 − D)·Π most + D.
//!
//! That holds for every margin c at once. So instead of one best margin, each is used for the
//! probability by which it lowers D, which is tighter than any alone. The last D is weighted by
//! the product at the inputs' extremes.

use core::mem::take;

use super::answer::Answer;
use super::engine::{Bounds, Evidence, Method, Shared, shared_words};
use super::interval::Interval;
use super::layout::Link;
use super::network::LayeredView;
use super::work::{FUNCTION, Work};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::work::budget::Flow;
use crate::{Error, Real, Result, Word};

/// The margins run from 0.3 to 6 in equal ratios.
const MARGINS: u32 = 60;
const SMALLEST_MARGIN: f32 = 0.3;
const LOG_RATIO: f32 = 0.050_775;
/// The work of taking in one margin's products.
const CLOSING: u32 = 24 * FUNCTION;

/// Bounds on P(evidence) in any layered network. They are tight when every unit has many
/// parents of small weight, and the evidence is not rare.
pub type LargeDeviation<'a, T = f32, F = fn(T) -> Result<T>> = Bounds<'a, T, Margins<'a, T, F>>;

/// A function from a unit's input to its probability.
pub trait Transfer<T> {
    /// The probability at `input`, which may be infinite.
    fn at(&mut self, input: T) -> Result<T>;
}

impl<T, F: FnMut(T) -> Result<T>> Transfer<T> for F {
    fn at(&mut self, input: T) -> Result<T> {
        self(input)
    }
}

/// One side of the bound.
#[derive(Clone, Copy, Debug)]
struct Side<T> {
    /// The log probability of the readings at this side's margins, and at its extremes.
    log_product: Interval<T>,
    log_extreme: Interval<T>,
    tails: u32,
    /// D at the last margin, and the log of what the margins so far contribute.
    doubt: T,
    log_sum: Interval<T>,
}

#[derive(Clone, Copy, Debug)]
enum Phase {
    Causes,
    Ancestors,
    /// With the index of the margin.
    Effects(u32),
    Close(u32),
}

#[derive(Debug)]
pub struct Margins<'a, T, F> {
    phase: Phase,
    transfer: Option<F>,
    /// For each unit: its probability while no input strays, and the largest Φ of that.
    chances: &'a mut [Interval<T>],
    spreads: &'a mut [T],
    /// For each unit: whether it can be off, can be on, and is an ancestor of the evidence.
    marks: &'a mut [u8],
    /// The log probability of the observed causes.
    given: Interval<T>,
    lower: Side<T>,
    upper: Side<T>,
    /// The mean, range and variance of the input in hand, over its arcs so far.
    sums: [Interval<T>; 3],
}

const CAN_BE_OFF: u8 = 1;
const CAN_BE_ON: u8 = 2;
const MATTERS: u8 = 4;

impl<'a, T: Real> LargeDeviation<'a, T> {
    /// The memory needed for so many variables.
    pub const fn memory_words(variables: usize) -> usize {
        shared_words::<T>(variables, 0)
            + words_for::<Interval<T>>(variables)
            + words_for::<T>(variables)
            + words_for::<u8>(variables)
    }

    /// Uses the network's own link.
    pub fn new(network: LayeredView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        Self::with_optional_transfer(network, None, memory)
    }
}

impl<'a, T: Real, F: Transfer<T>> LargeDeviation<'a, T, F> {
    /// Replaces the sigmoid of a sigmoid network by `transfer`, a closure from an input to
    /// `Ok(probability)` that never falls as the input rises.
    pub fn with_transfer(
        network: LayeredView<'a, T>,
        transfer: F,
        memory: &'a mut [Word],
    ) -> Result<Self> {
        Self::with_optional_transfer(network, Some(transfer), memory)
    }

    pub(crate) fn with_optional_transfer(
        network: LayeredView<'a, T>,
        transfer: Option<F>,
        memory: &'a mut [Word],
    ) -> Result<Self> {
        require(transfer.is_none() || network.link == Link::Sigmoid, Error::Unsupported)?;
        let variables = network.bases.len();
        let arena = Arena::with_words(memory, LargeDeviation::<T>::memory_words(variables))?;
        let (shared, mut arena) = Shared::new(network, 0, arena)?;
        let method = Margins {
            phase: Phase::Causes,
            transfer,
            chances: arena.take(variables)?,
            spreads: arena.take(variables)?,
            marks: arena.take(variables)?,
            given: Interval::ZERO,
            lower: Side::EMPTY,
            upper: Side::EMPTY,
            sums: [Interval::ZERO; 3],
        };
        Ok(Self::around(shared, method))
    }
}

impl<T: Real> Side<T> {
    const EMPTY: Self = Self {
        log_product: Interval::ZERO,
        log_extreme: Interval::ZERO,
        tails: 0,
        doubt: T::ONE,
        log_sum: Interval::exactly(T::NEG_INFINITY),
    };

    fn multiply(&mut self, at_margin: T, at_extreme: T) {
        self.log_product = self.log_product + Interval::exactly(at_margin.smaller(T::ZERO));
        self.log_extreme = self.log_extreme + Interval::exactly(at_extreme.smaller(T::ZERO));
    }

    /// Takes in this margin's products, and returns the log of the bound so far.
    fn close(&mut self, margin: Interval<T>) -> Interval<T> {
        let tails = Interval::exactly(T::from_u32(self.tails + (self.tails >> 23)));
        let doubt = (tails * (-(margin * margin)).exp()).high().smaller(self.doubt);
        let gained = Interval::exactly(self.doubt) - Interval::exactly(doubt);
        let log_sum = add_logs(self.log_sum, gained.ln() + self.log_product);
        let bound = add_logs(log_sum, Interval::exactly(doubt).ln() + self.log_extreme);
        *self = Self { doubt, log_sum, ..Self::EMPTY };
        bound
    }
}

/// ln(eᵃ + eᵇ).
fn add_logs<T: Real>(a: Interval<T>, b: Interval<T>) -> Interval<T> {
    let (large, small) = if a.high() >= b.high() { (a, b) } else { (b, a) };
    if !small.high().is_finite() {
        return large;
    }
    let sum = large + (small - large).exp().ln_1p();
    Interval::new(sum.low().larger(small.low()), sum.high().smaller((large + Interval::ONE).high()))
}

/// An upper bound on Φ(p) = (1 − 2p)/ln((1 − p)/p) over an interval. Φ peaks at ½.
fn spread<T: Real>(chance: Interval<T>) -> T {
    let nearest = T::HALF.larger(chance.low()).smaller(chance.high());
    let p = nearest.smaller(T::ONE - nearest);
    if p == T::ZERO {
        return T::ZERO;
    }
    let p = Interval::exactly(p);
    ((Interval::ONE - p - p) / ((-p).ln_1p() - p.ln())).high().smaller(T::HALF)
}

impl<T: Real, F: Transfer<T>> Method<T> for Margins<'_, T, F> {
    fn restart(&mut self) {
        (self.phase, self.given, self.sums) = (Phase::Causes, Interval::ZERO, [Interval::ZERO; 3]);
        (self.lower, self.upper) = (Side::EMPTY, Side::EMPTY);
    }

    fn advance(&mut self, work: &mut Work, evidence: &Evidence<T>, answer: &mut Answer<T>) -> Flow {
        loop {
            self.phase = match self.phase {
                Phase::Causes => {
                    self.start_causes(work, evidence)?;
                    Phase::Ancestors
                }
                Phase::Ancestors => {
                    self.mark_ancestors(work, evidence)?;
                    Phase::Effects(0)
                }
                Phase::Effects(MARGINS) => return Ok(()),
                Phase::Effects(index) => {
                    let (network, margin) = (&evidence.network, margin(index));
                    let (causes, effects) = (network.causes() as usize, network.effects() as usize);
                    while let Some(effect) = work.wanted_item(effects, 2, |effect| {
                        self.marks.get(causes + effect).is_some_and(|mark| mark & MATTERS != 0)
                    })? {
                        self.propagate(work, evidence, causes + effect, margin)?;
                    }
                    Phase::Close(index)
                }
                Phase::Close(index) => {
                    work.end_step(CLOSING)?;
                    self.narrow(margin(index), answer)?;
                    Phase::Effects(index + 1)
                }
            }
        }
    }
}

fn margin<T: Real>(index: u32) -> Interval<T> {
    let ratio = (T::from_u32(index) * T::from_f32(LOG_RATIO)).exp();
    Interval::exactly(T::from_f32(SMALLEST_MARGIN) * ratio)
}

impl<T: Real, F: Transfer<T>> Margins<'_, T, F> {
    fn start_causes(&mut self, work: &mut Work, evidence: &Evidence<T>) -> Flow {
        for unit in work.take(self.marks.len(), 1) {
            *self.marks.at_mut(unit)? = MATTERS * u8::from(evidence.reading(unit).is_some());
        }
        for cause in work.take(evidence.network.causes() as usize, 6 * FUNCTION) {
            let prior = Interval::exactly(*evidence.network.bases.at(cause)?);
            let reading = evidence.reading(cause);
            if let Some(is_on) = reading {
                self.given = self.given + if is_on { prior.ln() } else { (-prior).ln_1p() };
            }
            self.set_chance(cause, reading, prior, prior)?;
        }
        work.end_step(0)
    }

    /// From the last effect to the first, so that children come before their parents.
    fn mark_ancestors(&mut self, work: &mut Work, evidence: &Evidence<T>) -> Flow {
        while let Some(item) = work.item(evidence.network.effects() as usize) {
            let unit = self.marks.len() - 1 - item;
            if self.marks.at(unit)? & MATTERS != 0 {
                let parents = evidence.network.effect(unit)?.parents;
                for &parent in parents.at(work.take(parents.len(), 1))? {
                    *self.marks.at_mut(parent as usize)? |= MATTERS;
                }
            }
            work.end_item(2)?;
        }
        Ok(())
    }

    /// `possible` holds the unit's probability even if inputs stray.
    fn set_chance(
        &mut self,
        unit: usize,
        reading: Option<bool>,
        chance: Interval<T>,
        possible: Interval<T>,
    ) -> Result<()> {
        let known = reading.map(|is_on| Interval::exactly(T::from_u32(is_on.into())));
        let (chance, possible) = (known.unwrap_or(chance), known.unwrap_or(possible));
        (*self.chances.at_mut(unit)?, *self.spreads.at_mut(unit)?) = (chance, spread(chance));
        let states = CAN_BE_OFF * u8::from(possible.low() < T::ONE)
            + CAN_BE_ON * u8::from(possible.high() > T::ZERO);
        self.marks.at_mut(unit).map(|mark| *mark = *mark & MATTERS | states)
    }

    /// The probability that a unit with this input is on, and the log of that for its reading.
    fn transfer(
        &mut self,
        link: Link,
        input: Interval<T>,
        is_on: bool,
    ) -> Result<(Interval<T>, Interval<T>)> {
        let log_of = |chance: Interval<T>| if is_on { chance.ln() } else { (-chance).ln_1p() };
        if let Some(transfer) = &mut self.transfer {
            let (low, high) = (transfer.at(input.low())?, transfer.at(input.high())?);
            require(
                low.is_probability() && high.is_probability() && low <= high,
                Error::BadProbability,
            )?;
            return Ok((Interval::new(low, high), log_of(Interval::new(low, high))));
        }
        Ok(match link {
            Link::Sigmoid => (input.sigmoid(), (if is_on { input } else { -input }).ln_sigmoid()),
            Link::NoisyOr => {
                let chance = (-(-input).exp_m1()).clamp(T::ZERO, T::ONE);
                (chance, if is_on { chance.ln() } else { -input })
            }
        })
    }

    /// Carries the parents' intervals on to an effect, and takes in its reading.
    fn propagate(
        &mut self,
        work: &mut Work,
        evidence: &Evidence<T>,
        unit: usize,
        margin: Interval<T>,
    ) -> Flow {
        let (link, effect) = (evidence.network.link, evidence.network.effect(unit)?);
        let weight = |number: T| match link {
            Link::NoisyOr => (-(-Interval::exactly(number)).ln_1p()).clamp(T::ZERO, T::INFINITY),
            Link::Sigmoid => Interval::exactly(number),
        };
        for arc in work.take(effect.parents.len(), 4 * FUNCTION) {
            let (parent, number) = effect.arc(arc)?;
            let (w, mark) = (weight(number), *self.marks.at(parent)?);
            let ends =
                [mark & CAN_BE_OFF == 0, mark & CAN_BE_ON != 0].map(|end| T::from_u32(end.into()));
            let [mean, range, variance] = &mut self.sums;
            *range = *range + w * Interval::new(ends[0], ends[1]);
            *mean = *mean + w * *self.chances.at(parent)?;
            *variance = *variance + w * w * Interval::exactly(*self.spreads.at(parent)?);
        }
        work.end_item(16 * FUNCTION)?;
        let [mean, range, variance] = take(&mut self.sums);
        let (base, reach) =
            (weight(effect.base), Interval::exactly((margin * variance.sqrt()).high()));
        let (range, low, high) =
            (base + range, (base + mean - reach).low(), (base + mean + reach).high());
        // A margin beyond the input's range cannot be crossed.
        let (can_fall, can_rise) = (low > range.low(), high < range.high());
        let input = Interval::new(low.larger(range.low()), high.smaller(range.high()));

        let reading = evidence.reading(unit);
        let (chance, log) = self.transfer(link, input, reading == Some(true))?;
        let (possible, log_possible) = self.transfer(link, range, reading == Some(true))?;
        let (can_lower, can_raise) = match reading {
            Some(true) => (can_fall.into(), can_rise.into()),
            Some(false) => (can_rise.into(), can_fall.into()),
            None => (
                u32::from(can_fall) + u32::from(can_rise),
                u32::from(can_fall) + u32::from(can_rise),
            ),
        };
        self.lower.tails += can_lower;
        self.upper.tails += can_raise;
        if reading.is_some() {
            require(log_possible.high() > T::NEG_INFINITY, Error::ImpossibleEvidence)?;
            self.lower.multiply(log.low(), log_possible.low());
            self.upper.multiply(log.high(), log_possible.high());
        }
        Ok(self.set_chance(unit, reading, chance, possible)?)
    }

    fn narrow(&mut self, margin: Interval<T>, answer: &mut Answer<T>) -> Result<()> {
        require(self.given.high().is_finite(), Error::ImpossibleEvidence)?;
        let (lower, upper) = (self.lower.close(margin), self.upper.close(margin));
        answer
            .log_evidence
            .narrow_to(self.given + Interval::new(lower.low(), upper.high().smaller(T::ZERO)));
        let so_far = answer.log_evidence.get();
        let middle = T::HALF * (T::ONE + (so_far.low() - so_far.high()).exp());
        answer.log_evidence.guess(so_far.high() + middle.ln());
        answer.is_ready = true;
        Ok(())
    }
}

/// The most work that a run can take.
pub fn deviation_work(variables: usize, arcs: usize) -> u64 {
    (arcs as u64 + 4 * variables as u64) * u64::from((MARGINS + 1) * 4 * FUNCTION)
        + u64::from(MARGINS * CLOSING)
}
