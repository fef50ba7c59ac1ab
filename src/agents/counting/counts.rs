//! A sparse empirical model: for each pair, a mean reward, a total and its commonest successors.
//!
//! A pair's record is its reward, a [`Header`], its slots and one challenger. A slot is a word with
//! a next state above its count, and filled slots come first. Samples that are in no slot lead
//! "elsewhere". The challenger counts one of those next states, and takes the place of the rarest
//! slot once it has been counted more often. So no count is ever more than the truth.

use core::ops::Range;

use super::backup::merge;
use super::settings::is_reward;
use crate::agents::habits::{OLD_AGE, respread};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::number::dither::nudged;
use crate::{Error, Real, Result};

/// A mean over 2²⁰ samples still follows a plant that ages.
const MOST_COUNT_BITS: u32 = 20;
/// Leaves 12 bits for a count.
const MOST_STATES: u32 = (1 << 20) - 1;
/// The words of a record that are not slots.
const OTHER_WORDS: usize = 3;
/// Another next state unseats a challenger of count n with one chance in so many times n. Then a
/// stale one soon goes, and a common one seldom does before it has won.
const CHALLENGER_TENURE: u32 = 16;

/// The bits that a slot has for its count.
fn count_bits(states: u32) -> u32 {
    states.leading_zeros().min(MOST_COUNT_BITS)
}

/// The most visits that can be asked of a pair: halving never takes it below this.
pub(in crate::agents) fn most_known(states: u32) -> Result<u32> {
    require(states <= MOST_STATES, Error::TooLarge).map(|()| (1 << count_bits(states)) / 2 - 1)
}

/// A pair's total, and what goes with it, in one word.
#[derive(Clone, Copy, Debug)]
struct Header {
    total: u32,
    /// A visit counts 2 to this power. A warm start leaves the bits below for fractions of a visit.
    shift: u32,
    is_reward_noisy: bool,
}

impl Header {
    #[inline(always)]
    fn new(word: u32) -> Self {
        let (total, shift) = (word & ((1 << MOST_COUNT_BITS) - 1), word >> MOST_COUNT_BITS & 31);
        Self { total, shift, is_reward_noisy: word >> 31 != 0 }
    }

    fn word(self) -> u32 {
        self.total | self.shift << MOST_COUNT_BITS | u32::from(self.is_reward_noisy) << 31
    }

    #[inline(always)]
    fn visits(self) -> u32 {
        self.total >> self.shift
    }
}

/// How many pairs have shown what.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::agents) struct Census {
    /// Tried more than once.
    pub retried: u32,
    /// Have had more than one next state, or a noisy reward.
    pub noisy: u32,
    pub noisy_rewards: u32,
}

impl Census {
    /// `weight` is 1 to count a pair in, or `u32::MAX` to count it out.
    fn note<T: Real>(&mut self, pair: Pair<T>, weight: u32) {
        let Header { total, is_reward_noisy, .. } = pair.header;
        let first = pair.slots.first().map_or(0, |slot| slot.payload() & pair.limit());
        let add = |count: u32, holds: bool| count.wrapping_add(if holds { weight } else { 0 });
        self.retried = add(self.retried, pair.visits() > 1);
        self.noisy = add(self.noisy, is_reward_noisy || first != total);
        self.noisy_rewards = add(self.noisy_rewards, is_reward_noisy);
    }
}

/// What is known of one action in one state.
#[derive(Clone, Copy, Debug)]
pub(in crate::agents) struct Pair<'a, T> {
    pub index: usize,
    pub reward: T,
    header: Header,
    slots: &'a [T],
    count_bits: u32,
}

/// Each of `N` values, summed over some of a pair's samples.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sums<T, const N: usize> {
    values: [T; N],
    count: u32,
}

impl<T: Real, const N: usize> Sums<T, N> {
    pub const ZERO: Self = Self { values: [T::ZERO; N], count: 0 };

    #[inline(always)]
    fn add(&mut self, count: u32, values: &[T; N]) {
        self.values = merge(self.values, *values, |sum, value| sum + T::from_u32(count) * value);
        self.count = self.count.wrapping_add(count);
    }
}

impl<T: Real> Pair<'_, T> {
    #[inline(always)]
    pub fn visits(&self) -> u32 {
        self.header.visits()
    }

    #[inline(always)]
    fn limit(&self) -> u32 {
        (1 << self.count_bits) - 1
    }

    /// The filled ones of these slots, as next states and counts.
    #[inline(always)]
    fn successors(&self, slots: Range<usize>) -> impl Iterator<Item = (u32, u32)> {
        let slots = self.slots.get(slots).unwrap_or_default().iter().map(|slot| slot.payload());
        slots
            .take_while(|&slot| slot != 0)
            .map(|slot| (slot >> self.count_bits, slot & self.limit()))
    }

    /// Adds the values of the next states in these slots.
    #[inline(always)]
    pub(super) fn sum<const N: usize>(
        &self,
        slots: Range<usize>,
        value_of: impl Fn(u32) -> Result<[T; N]>,
        sums: &mut Sums<T, N>,
    ) -> Result<()> {
        for (next, count) in self.successors(slots) {
            sums.add(count, &value_of(next)?);
        }
        Ok(())
    }

    /// The means over all samples, given the sums over the slots. They are 0 if there are none.
    #[inline(always)]
    pub(super) fn mean<const N: usize>(&self, mut sums: Sums<T, N>, elsewhere: &[T; N]) -> [T; N] {
        if sums.count != self.header.total {
            sums.add(self.header.total.wrapping_sub(sums.count), elsewhere);
        }
        merge(sums.values, [T::from_u32(self.header.total.max(1)); N], |sum, total| sum / total)
    }
}

/// A pair's record, to change.
pub(super) struct Record<'a, T> {
    reward: &'a mut T,
    header: Header,
    /// The slots, and last the challenger.
    slots: &'a mut [T],
    count_bits: u32,
}

impl<T: Real> Record<'_, T> {
    fn limit(&self) -> u32 {
        (1 << self.count_bits) - 1
    }

    /// Sets the record to so many visits, none of them in a slot yet, and gives their fine total.
    pub fn start(&mut self, reward: T, visits: u32) -> u32 {
        let spare_bits = visits.leading_zeros().saturating_sub(u32::BITS - self.count_bits);
        let shift = if visits == 0 { 0 } else { spare_bits };
        self.header = Header { total: visits << shift, shift, is_reward_noisy: false };
        *self.reward = reward;
        self.slots.fill(T::from_payload(0));
        self.header.total
    }

    /// Gives part of the total to a next state, and returns the visits that this leaves with no
    /// slot. `unseats` says whether it is to replace another challenger of some count.
    pub fn tally(&mut self, next: u32, count: u32, unseats: impl Fn(u32) -> bool) -> Result<u32> {
        let (bits, limit, shift) = (self.count_bits, self.limit(), self.header.shift);
        let (challenger, slots) = self.slots.split_last_mut().ok_or(Error::OutOfRange)?;
        let is_own = |slot: &T| slot.payload() == 0 || slot.payload() >> bits == next;
        let added = |slot: u32| T::from_payload((slot | next << bits) + count);
        if let Some(slot) = slots.iter_mut().find(|slot| is_own(slot)) {
            *slot = added(slot.payload());
            return Ok(0);
        }
        if is_own(challenger) {
            *challenger = added(challenger.payload());
        } else if unseats(challenger.payload() & limit) {
            *challenger = added(0);
        }
        let rarest = slots.iter_mut().min_by_key(|slot| slot.payload() & limit);
        let mut lost = count;
        if let Some(rarest) = rarest.filter(|r| r.payload() & limit < challenger.payload() & limit)
        {
            lost = lost.min(rarest.payload() & limit);
            *rarest = core::mem::replace(challenger, T::from_payload(0));
        }
        Ok(lost.div_ceil(1 << shift))
    }

    /// Halves every count. An odd one is rounded up if `rounds_up` says so; one that reaches 0
    /// leaves its slot to the rest.
    fn halve(&mut self, mut rounds_up: impl FnMut() -> bool) -> Result<()> {
        let mut half = |count: u32| (count + u32::from(rounds_up())) / 2;
        let (limit, mut elsewhere, mut total, mut kept) = (self.limit(), self.header.total, 0, 0);
        for place in 0..self.slots.len() {
            let slot = core::mem::replace(self.slots.at_mut(place)?, T::from_payload(0)).payload();
            let count = half(slot & limit);
            (elsewhere, total) = (elsewhere.wrapping_sub(slot & limit), total + count);
            if count > 0 {
                *self.slots.at_mut(kept)? = T::from_payload(slot & !limit | count);
                kept += 1;
            }
        }
        self.header.total = total + half(elsewhere);
        Ok(())
    }

    /// Counts a step, and returns the visits that found no slot. A reward more than `noise` from
    /// the mean marks it as noisy.
    pub fn add(&mut self, (reward, noise): (T, T), next: u32, dither: u32) -> Result<u32> {
        while self.header.total + (1 << self.header.shift) > self.limit() {
            // Rounding up forgets no successor. Fractions of a visit go before visits do.
            self.halve(|| true)?;
            self.header.shift = self.header.shift.saturating_sub(1);
        }
        let (shift, error) = (self.header.shift, reward - *self.reward);
        self.header.is_reward_noisy |= self.header.total > 0 && error.abs() > noise;
        self.header.total += 1 << shift;
        let visits = self.header.visits();
        let rounding = if visits < OLD_AGE || error == T::ZERO { 0 } else { dither };
        *self.reward = nudged(*self.reward, error / T::from_u32(visits), rounding);
        let odds = |count: u32| u64::from(CHALLENGER_TENURE * (count >> shift));
        self.tally(next, 1 << shift, |count| u64::from(dither) * odds(count) <= u32::MAX.into())
    }

    /// Forgets half of the visits. Odd counts round either way, so that chances keep their means.
    pub fn fade(&mut self, dither: &mut u32) -> Result<()> {
        self.halve(|| {
            *dither = respread(*dither);
            dither.cast_signed() < 0
        })?;
        if self.header.visits() == 0 {
            self.start(T::ZERO, 0);
        }
        Ok(())
    }
}

#[derive(Debug)]
pub(in crate::agents) struct Counts<'a, T> {
    /// Each pair's, state by state, and then a spare one.
    pub(super) records: &'a mut [T],
    pub states: u32,
    pub actions: u32,
    pub successors: u32,
    count_bits: u32,
    pub census: Census,
    /// The samples that found no slot.
    pub overflowed: u32,
}

impl<'a, T: Real> Counts<'a, T> {
    pub(super) const fn memory_words(states: usize, actions: usize, successors: usize) -> usize {
        let records = states.saturating_mul(actions).saturating_add(1);
        words_for::<T>(records.saturating_mul(successors.saturating_add(OTHER_WORDS)))
    }

    pub(super) fn new(
        (states, actions, successors): (u32, u32, u32),
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let records = states as usize * actions as usize + 1;
        Ok(Self {
            records: arena.take(records * (successors as usize + OTHER_WORDS))?,
            states,
            actions,
            successors,
            count_bits: count_bits(states),
            census: Census::default(),
            overflowed: 0,
        })
    }

    /// The total past which a pair's counts are halved.
    pub(super) fn limit(&self) -> u32 {
        (1 << self.count_bits) - 1
    }

    #[inline(always)]
    pub(super) fn width(&self) -> usize {
        self.successors as usize + OTHER_WORDS
    }

    /// The number of pairs, which is also the index of the spare record.
    pub fn pairs(&self) -> usize {
        self.states as usize * self.actions as usize
    }

    #[inline(always)]
    pub(super) fn index(&self, state: u32, action: u32) -> Result<usize> {
        require(state < self.states && action < self.actions, Error::OutOfRange)?;
        Ok(state as usize * self.actions as usize + action as usize)
    }

    #[inline(always)]
    pub(super) fn pair_at(&self, index: usize) -> Result<Pair<'_, T>> {
        let [reward, header, slots @ .., _] =
            self.records.at(index * self.width()..)?.at(..self.width())?
        else {
            return Err(Error::OutOfRange);
        };
        let (header, count_bits) = (Header::new(header.payload()), self.count_bits);
        Ok(Pair { index, reward: *reward, header, slots, count_bits })
    }

    pub fn pair(&self, state: u32, action: u32) -> Result<Pair<'_, T>> {
        self.pair_at(self.index(state, action)?)
    }

    /// Changes a record, and keeps the census. `change` returns the visits that found no slot.
    pub(super) fn change(
        &mut self,
        index: usize,
        change: &mut dyn FnMut(&mut Record<T>) -> Result<u32>,
    ) -> Result<()> {
        let (mut census, width, count_bits) = (self.census, self.width(), self.count_bits);
        census.note(self.pair_at(index)?, u32::MAX);
        let [reward, word, slots @ ..] = self.records.at_mut(index * width..)?.at_mut(..width)?
        else {
            return Err(Error::OutOfRange);
        };
        let mut record = Record { reward, header: Header::new(word.payload()), slots, count_bits };
        let lost = change(&mut record)?;
        *word = T::from_payload(record.header.word());
        census.note(self.pair_at(index)?, 1);
        if index < self.pairs() {
            (self.census, self.overflowed) = (census, self.overflowed.saturating_add(lost));
        }
        Ok(())
    }

    /// Takes the census afresh, and shows `visit` each pair.
    pub(super) fn survey(&mut self, mut visit: impl FnMut(Pair<T>)) {
        let mut census = Census::default();
        for pair in (0..self.pairs()).filter_map(|index| self.pair_at(index).ok()) {
            census.note(pair, 1);
            visit(pair);
        }
        self.census = census;
    }
}

impl Counts<'_, f32> {
    /// Checks a word of the records. `left` is the part of the pair's total not yet in a slot.
    pub(super) fn accepts(&self, position: usize, word: u32, left: &mut u32) -> bool {
        let count = word & self.limit();
        match position.checked_rem(self.width()) {
            Some(0) => is_reward(f32::from_bits(word)),
            Some(1) => {
                let Header { total, shift, .. } = Header::new(word);
                *left = total;
                total <= self.limit()
                    && shift < self.count_bits
                    && (total == 0 || total >> shift > 0)
            }
            _ => {
                let fits = (1..=*left).contains(&count) && word >> self.count_bits <= self.states;
                // No slot may be filled after an empty one.
                *left = if word == 0 { 0 } else { left.wrapping_sub(count) };
                word == 0 || fits
            }
        }
    }
}
