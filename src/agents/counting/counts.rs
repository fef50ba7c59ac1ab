//! A sparse empirical model: for each pair, a mean reward, a total and its commonest successors.
//!
//! A pair's record is its reward, a [`Header`], its slots and one challenger. A slot is a word with
//! a next state above its count, and filled slots come first. Samples that are in no slot lead
//! "elsewhere". The challenger counts one of those next states, and takes the place of the rarest
//! slot once it has been counted more often. So no count is ever more than the truth.

use core::cell::Cell;
use core::marker::PhantomData;

use super::settings::is_reward;
use crate::agents::habits::{OLD_AGE, respread};
use crate::error::{At, require};
use crate::number::dither::nudged;
use crate::{Error, Real, Result};

/// A mean over 2²⁰ samples still follows a plant that ages.
const MOST_COUNT_BITS: u32 = 20;
/// Leaves 12 bits for a count.
pub(super) const MOST_STATES: u32 = (1 << 20) - 1;
/// A challenger of count n is replaced by another next state with a chance of 1/(n × this). Then a
/// stale one soon goes, and a common one seldom does before it has won a slot.
const CHALLENGER_TENURE: u32 = 16;

/// The bits that a slot has for its count.
fn count_bits(states: u32) -> u32 {
    states.leading_zeros().min(MOST_COUNT_BITS)
}

/// A pair's total, and what goes with it, in one word.
#[derive(Clone, Copy, Debug)]
struct Header(u32);

impl Header {
    /// Set once a reward has strayed from the mean.
    const NOISY: u32 = 1 << 31;

    fn total(self) -> u32 {
        self.0 & ((1 << MOST_COUNT_BITS) - 1)
    }

    /// A visit counts 2 to this power. A warm start leaves the bits below for fractions of a visit.
    fn shift(self) -> u32 {
        self.0 >> MOST_COUNT_BITS & 31
    }

    fn visits(self) -> u32 {
        self.total() >> self.shift()
    }

    fn with(self, total: u32, shift: u32) -> Self {
        Self(self.0 & Self::NOISY | shift << MOST_COUNT_BITS | total)
    }
}

/// How a slot's word is shared between a next state and its count.
#[derive(Clone, Copy, Debug)]
struct Packing {
    count_bits: u32,
    /// The largest count, and so the mask of its bits.
    limit: u32,
}

/// How many pairs have shown what.
#[derive(Clone, Copy, Debug, Default)]
pub struct Census {
    /// Tried more than once.
    pub retried: u32,
    /// Have had more than one next state, or a noisy reward.
    pub noisy: u32,
    pub noisy_rewards: u32,
}

impl Census {
    /// `weight` is 1 to count a pair in, or −1 to count it out.
    pub(super) fn note<T>(&mut self, pair: &Pair<T>, weight: i32) {
        let is_reward_noisy = pair.header.0 & Header::NOISY != 0;
        let first = pair.slots.first().map_or(0, |slot| slot & pair.packing.limit);
        let add = |count: u32, holds| count.wrapping_add_signed(if holds { weight } else { 0 });
        self.retried = add(self.retried, pair.visits() > 1);
        self.noisy = add(self.noisy, is_reward_noisy || first != pair.total());
        self.noisy_rewards = add(self.noisy_rewards, is_reward_noisy);
    }
}

/// What is known of one action in one state.
#[derive(Clone, Copy, Debug)]
pub struct Pair<'a, T> {
    pub index: usize,
    pub reward: T,
    header: Header,
    slots: &'a [u32],
    packing: Packing,
}

impl<T> Pair<'_, T> {
    pub fn visits(&self) -> u32 {
        self.header.visits()
    }

    /// The visits, in the units of the slots' counts.
    pub(super) fn total(&self) -> u32 {
        self.header.total()
    }

    /// The next states and their counts, in up to `most` slots from the `first`.
    pub(super) fn successors(&self, first: usize, most: usize) -> impl Iterator<Item = (u32, u32)> {
        let Packing { count_bits, limit } = self.packing;
        let slots = self.slots.get(first..).unwrap_or_default();
        let filled = slots.get(..most).unwrap_or(slots).iter().take_while(|&&slot| slot != 0);
        filled.map(move |slot| (slot >> count_bits, slot & limit))
    }
}

/// The words that a number takes.
const fn words_in<T>() -> usize {
    size_of::<T>() / size_of::<u32>()
}

/// A number from its words, lowest first.
fn read<T: Real>(words: &[u32]) -> T {
    let words = words.get(..words_in::<T>()).unwrap_or_default();
    T::from_encoding(words.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word)))
}

/// A pair's record, to change.
pub(super) struct Record<'a> {
    reward: &'a mut [u32],
    header: &'a mut u32,
    /// The slots, and last the challenger.
    slots: &'a mut [u32],
    packing: Packing,
}

impl Record<'_> {
    fn header(&self) -> Header {
        Header(*self.header)
    }

    fn set_reward<T: Real>(&mut self, reward: T) {
        (0..words_in::<T>())
            .zip(&mut *self.reward)
            .for_each(|(at, word)| *word = (reward.encoding() >> (32 * at)) as u32);
    }

    /// Sets the record to so many visits, none of them in a slot yet, and gives their fine total.
    pub fn start<T: Real>(&mut self, reward: T, visits: u32) -> u32 {
        let spare_bits = visits.leading_zeros().saturating_sub(u32::BITS - self.packing.count_bits);
        let shift = if visits == 0 { 0 } else { spare_bits };
        *self.header = Header(0).with(visits << shift, shift).0;
        self.set_reward(reward);
        self.slots.fill(0);
        visits << shift
    }

    /// Gives part of the total to a next state, and returns the visits that this leaves with no
    /// slot. `unseats` says whether it is to replace another challenger of some count.
    pub fn tally(&mut self, next: u32, count: u32, unseats: impl Fn(u32) -> bool) -> Result<u32> {
        let (Packing { count_bits, limit }, shift) = (self.packing, self.header().shift());
        let (challenger, slots) = self.slots.split_last_mut().ok_or(Error::OutOfRange)?;
        let is_own = |slot: u32| slot == 0 || slot >> count_bits == next;
        let added = |slot: u32| (slot | next << count_bits) + count;
        let mut rarest: Option<&mut u32> = None;
        for slot in slots {
            if is_own(*slot) {
                *slot = added(*slot);
                return Ok(0);
            } else if rarest.as_ref().is_none_or(|rarest| *slot & limit < **rarest & limit) {
                rarest = Some(slot);
            }
        }
        if is_own(*challenger) {
            *challenger = added(*challenger);
        } else if unseats(*challenger & limit) {
            *challenger = added(0);
        }
        let mut lost = count;
        if let Some(rarest) = rarest.filter(|rarest| **rarest & limit < *challenger & limit) {
            lost = lost.min(*rarest & limit);
            *rarest = core::mem::take(challenger);
        }
        Ok((lost + (1 << shift) - 1) >> shift)
    }

    /// Halves every count, and sets the shift. An odd count is rounded up if `rounds_up` says so; one
    /// that reaches 0 leaves its slot to the rest.
    fn halve(&mut self, shift: u32, mut rounds_up: impl FnMut() -> bool) {
        let mut half = |count: u32| (count + u32::from(rounds_up())) / 2;
        let (limit, mut elsewhere, mut total) = (self.packing.limit, self.header().total(), 0);
        let slots = Cell::from_mut(self.slots).as_slice_of_cells();
        let mut places = slots.iter();
        for slot in slots.iter().map(Cell::take) {
            let count = half(slot & limit);
            (elsewhere, total) = (elsewhere.wrapping_sub(slot & limit), total + count);
            if count > 0
                && let Some(place) = places.next()
            {
                place.set(slot & !limit | count);
            }
        }
        *self.header = self.header().with(total + half(elsewhere), shift).0;
    }

    /// Counts a step, and returns the visits that found no slot. A reward more than `noise` from
    /// the mean marks it as noisy.
    // Each agent calls it once, and a copy of its own drops what that agent does not use.
    #[inline(always)]
    pub fn add<T: Real>(
        &mut self,
        reward: T,
        noise: Option<T>,
        next: u32,
        dither: u32,
    ) -> Result<u32> {
        while self.header().total() + (1 << self.header().shift()) > self.packing.limit {
            // Rounding up forgets no successor. Fractions of a visit are given up before visits are.
            self.halve(self.header().shift().saturating_sub(1), || true);
        }
        let (mean, shift) = (read::<T>(self.reward), self.header().shift());
        let error = reward - mean;
        if self.header().total() > 0 && noise.is_some_and(|noise| error.abs() > noise) {
            *self.header |= Header::NOISY;
        }
        *self.header += 1 << shift;
        let visits = self.header().visits();
        let rounding = if visits < OLD_AGE || error == T::ZERO { 0 } else { dither };
        self.set_reward(nudged(mean, error / T::from_u32(visits), rounding));
        let odds = |count: u32| CHALLENGER_TENURE * (count >> shift);
        self.tally(next, 1 << shift, |count| dither.checked_mul(odds(count)).is_some())
    }

    /// Forgets half of the visits. Odd counts round either way, so that chances keep their means.
    pub fn fade(&mut self, dither: &mut u32) {
        self.halve(self.header().shift(), || {
            *dither = respread(*dither);
            dither.cast_signed() < 0
        });
        if self.header().visits() == 0 {
            self.start(0.0_f32, 0);
        }
    }
}

#[derive(Debug)]
pub struct Counts<'a, T> {
    /// Each pair's, state by state, and then a spare one.
    pub(super) records: &'a mut [u32],
    /// The words in one.
    pub(super) width: usize,
    pub states: u32,
    pub actions: u32,
    pub successors: u32,
    packing: Packing,
    number: PhantomData<T>,
}

impl<'a, T: Real> Counts<'a, T> {
    pub(super) const fn words(states: usize, actions: usize, successors: usize) -> usize {
        let records = states.saturating_mul(actions).saturating_add(1);
        records.saturating_mul(successors.saturating_add(words_in::<T>() + 2))
    }

    /// In `records` of the size that [`words`](Self::words) gives.
    pub(super) fn new(states: u32, actions: u32, successors: u32, records: &'a mut [u32]) -> Self {
        let (width, count_bits) = (successors as usize + words_in::<T>() + 2, count_bits(states));
        let packing = Packing { count_bits, limit: (1 << count_bits) - 1 };
        Self { records, width, states, actions, successors, packing, number: PhantomData }
    }

    /// The total past which a pair's counts are halved.
    pub(super) fn limit(&self) -> u32 {
        self.packing.limit
    }

    /// The number of pairs, which is also the index of the spare record.
    pub fn pairs(&self) -> usize {
        self.states as usize * self.actions as usize
    }

    pub fn index(&self, state: u32, action: u32) -> Result<usize> {
        require(state < self.states && action < self.actions, Error::OutOfRange)?;
        Ok(state as usize * self.actions as usize + action as usize)
    }

    #[inline]
    pub fn pair(&self, index: usize) -> Result<Pair<'_, T>> {
        let words = self.records.at(index * self.width..)?.at(..self.width)?;
        let Some((reward, [header, slots @ .., _])) = words.split_at_checked(words_in::<T>())
        else {
            return Err(Error::OutOfRange.traced());
        };
        Ok(Pair {
            index,
            reward: read(reward),
            header: Header(*header),
            slots,
            packing: self.packing,
        })
    }

    #[inline]
    pub(super) fn record(&mut self, index: usize) -> Result<Record<'_>> {
        let words = self.records.at_mut(index * self.width..)?.at_mut(..self.width)?;
        let Some((reward, [header, slots @ ..])) = words.split_at_mut_checked(words_in::<T>())
        else {
            return Err(Error::OutOfRange.traced());
        };
        Ok(Record { reward, header, slots, packing: self.packing })
    }
}

/// The most visits that can be asked of a pair: halving never takes it below this.
pub fn most_known(states: u32) -> u32 {
    ((1 << count_bits(states)) - 1) / 2
}

impl Counts<'_, f32> {
    /// Checks a word of the records. `left` is the part of the pair's total not yet in a slot.
    pub(super) fn accepts(&self, position: usize, word: u32, left: &mut u32) -> bool {
        let count = word & self.limit();
        match position.checked_rem(self.width) {
            Some(0) => is_reward(f32::from_bits(word)),
            Some(1) => {
                let (total, shift) = (Header(word).total(), Header(word).shift());
                *left = total;
                total <= self.limit()
                    && shift < self.packing.count_bits
                    && (total == 0 || total >> shift > 0)
            }
            _ => {
                let fits =
                    (1..=*left).contains(&count) && word >> self.packing.count_bits <= self.states;
                // No slot may be filled after an empty one.
                *left = if word == 0 { 0 } else { left.wrapping_sub(count) };
                word == 0 || fits
            }
        }
    }
}
