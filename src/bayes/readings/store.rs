//! The one store of readings, which every network engine uses.
//!
//! It has each reading twice: the *latest*, and the one *in use*. A run starts by adopting the
//! latest, so it finishes on the readings that it began with, whatever arrives meanwhile.

use core::iter::zip;
use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::cuts::FAR_NATS;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::work::budget::{Budget, Flow};
use crate::{Error, Real, Result, UNLIMITED};

/// The readings that a run adopts in one block.
const BLOCK: u32 = 256;
/// An empty range that any variable widens at both ends.
const UNCHANGED: Range<u32> = Range { start: u32::MAX, end: 0 };

/// What is known of one variable: a state, or one of the marks above all states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Reading(pub u16);

impl Reading {
    /// There is no reading.
    pub const NONE: Self = Self(u16::MAX);
    /// A state that a plan has ruled out.
    pub const IMPOSSIBLE: Self = Self(u16::MAX - 1);
    /// In a decider's store, which rules out no state: a reading that is yet to come.
    pub const AWAITED: Self = Self::IMPOSSIBLE;
    /// A likelihood, in the first or the second of the variable's two copies. One can be rewritten
    /// while a run uses the other, so adopting a likelihood copies only this mark.
    const SOFT: [Self; 2] = [Self(u16::MAX - 2), Self(u16::MAX - 3)];

    /// The state, if one was observed.
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn state(self) -> Option<usize> {
        (self.0 < Self::SOFT[1].0).then_some(self.0.into())
    }

    pub fn is_soft(self) -> bool {
        self == Self::SOFT[0] || self == Self::SOFT[1]
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pair {
    pub latest: Reading,
    pub in_use: Reading,
}

/// Unless they are `LASTING`, readings hold for one run alone.
#[derive(Debug)]
pub struct Readings<'a, T, const LASTING: bool = true> {
    pub pairs: &'a mut [Pair],
    /// Two copies of a weight for each state. Empty until enabled.
    likelihoods: &'a mut [T],
    /// Includes every variable whose latest reading is still to be adopted.
    changed: Range<u32>,
    /// Whether a run has begun, and has yet to adopt those.
    pub is_adopting: bool,
    /// Whether the engine has been given a raw value that it must remember.
    pub has_values: bool,
    /// How many readings are far, among the latest and among those in use.
    pub far_latest: u16,
    pub far_in_use: u16,
}

impl<'a, T: Real, const LASTING: bool> Readings<'a, T, LASTING> {
    pub const fn memory_words(variables: usize) -> usize {
        words_for::<Pair>(variables)
    }

    /// The further memory for likelihoods, given the states of all the variables.
    pub const fn likelihood_words(states: usize) -> usize {
        words_for::<[T; 2]>(states)
    }

    /// Starts with no readings.
    #[inline]
    pub fn new(arena: &mut Arena<'a>, variables: usize) -> Result<Self> {
        let pairs = arena.take_as_found(variables)?;
        let mut store = Self {
            pairs,
            likelihoods: &mut [],
            changed: UNCHANGED,
            is_adopting: false,
            has_values: false,
            far_latest: 0,
            far_in_use: 0,
        };
        store.clear();
        Ok(store)
    }

    /// Drops every reading, even those in use.
    #[inline]
    pub fn clear(&mut self) {
        self.pairs.fill(Pair { latest: Reading::NONE, in_use: Reading::NONE });
    }

    /// Takes over another store's latest readings.
    pub fn copy_from(&mut self, other: &Readings<T>) {
        zip(&mut *self.pairs, &*other.pairs).for_each(|(own, other)| *own = *other);
        zip(&mut *self.likelihoods, &*other.likelihoods).for_each(|(own, other)| *own = *other);
        self.changed = 0..self.pairs.len() as u32;
    }

    pub fn latest(&self, variable: u32) -> Result<Reading> {
        Ok(self.pairs.at(variable as usize)?.latest)
    }

    #[inline]
    pub fn in_use(&self, variable: u32) -> Result<Reading> {
        Ok(self.pairs.at(variable as usize)?.in_use)
    }

    /// A range that includes every variable whose reading the next run will find changed.
    pub fn changed(&self) -> Range<u32> {
        self.changed.clone()
    }

    /// Records a reading, and returns the one that it replaces. A run must have the readings that it
    /// began with, so one that is still adopting them takes the rest first.
    pub fn set(&mut self, variable: u32, reading: Reading) -> Result<Reading> {
        if self.is_adopting && (!LASTING || self.latest(variable)? != reading) {
            self.finish_adopting();
        }
        self.replace(variable, reading)
    }

    /// Gives a run that is still adopting its readings the rest of them.
    #[inline(always)]
    pub fn finish_adopting(&mut self) {
        // There is no budget to run out, and only variables that exist are marked as changed.
        _ = self.adopt(&mut Budget::new(UNLIMITED));
    }

    /// Like [`set`](Self::set), for a caller that has seen to the run itself.
    #[inline]
    pub fn replace(&mut self, variable: u32, reading: Reading) -> Result<Reading> {
        let before = core::mem::replace(&mut self.pairs.at_mut(variable as usize)?.latest, reading);
        if before != reading {
            self.mark_changed(variable);
        }
        Ok(before)
    }

    #[inline(always)]
    fn mark_changed(&mut self, variable: u32) {
        self.changed = self.changed.start.min(variable)..self.changed.end.max(variable + 1);
    }

    /// Notes that a variable's latest reading has become far, with 1, or is so no longer, with −1.
    pub fn count_far(&mut self, variable: u32, change: i16) {
        self.far_latest = self.far_latest.wrapping_add_signed(change);
        self.mark_changed(variable);
    }

    /// What the far readings in use take from ln P(evidence).
    #[inline(always)]
    pub fn far_nats(&self) -> i32 {
        i32::from(self.far_in_use) * i32::from(FAR_NATS)
    }

    /// Records a state of a variable that has so many, or no reading. Says whether that changed anything.
    pub fn observe(&mut self, variable: u32, state: Option<u32>, states: u32) -> Result<bool> {
        require(state.is_none_or(|state| state < states), Error::OutOfRange)?;
        let reading = state.map_or(Reading::NONE, |state| Reading(state as u16));
        Ok(self.set(variable, reading)? != reading)
    }

    /// Fixes the readings of a new run, which goes on to [`adopt`](Self::adopt) them.
    pub fn begin_run(&mut self) {
        if !LASTING {
            self.changed = 0..self.pairs.len() as u32;
        }
        self.is_adopting = !self.changed.is_empty();
    }

    /// Puts the run's readings to use, unless that is done, at a unit each.
    #[inline(never)]
    pub fn adopt(&mut self, budget: &mut Budget) -> Flow {
        while self.is_adopting {
            let Range { start, end } = self.changed;
            let next = end.min(start + BLOCK);
            budget.pay_in_a_call(next - start)?;
            for pair in self.pairs.at_mut(start as usize..next as usize)? {
                pair.in_use = pair.latest;
                if !LASTING {
                    pair.latest = Reading::NONE;
                }
            }
            self.is_adopting = next < end;
            self.changed = if self.is_adopting { next..end } else { UNCHANGED };
        }
        Ok(())
    }

    /// Makes room for the likelihoods of so many states in all, once.
    pub fn enable_likelihoods(&mut self, arena: &mut Arena<'a>, states: usize) -> Result<()> {
        require(!self.has_likelihoods(), Error::OutOfOrder)?;
        self.likelihoods = arena.take(2 * states)?;
        Ok(())
    }

    pub fn has_likelihoods(&self) -> bool {
        !self.likelihoods.is_empty()
    }

    /// Where the copy that holds a soft reading starts.
    fn copy(&self, reading: Reading) -> usize {
        if reading == Reading::SOFT[0] { 0 } else { self.likelihoods.len() / 2 }
    }

    /// The weights of a soft reading, from the `first` of its variable's states among all, and on.
    pub fn likelihood(&self, reading: Reading, first: usize) -> Result<&[T]> {
        self.likelihoods.at(self.copy(reading) + first..)
    }

    /// Checks that there is room for a likelihood, and that it suits a variable of so many states.
    pub fn check_likelihood(&self, weights: &[T], states: usize) -> Result<()> {
        require(self.has_likelihoods(), Error::TooLittleMemory)?;
        require(weights.len() == states, Error::BadArgument)?;
        require(
            weights.iter().all(|weight| weight.exponent() <= T::MAX_EXPONENT),
            Error::NotFinite,
        )?;
        require(weights.iter().all(|weight| weight.is_up_to(T::MAX)), Error::BadProbability)
    }

    /// Whether the latest reading is the likelihood that has this `weight` at each index.
    pub fn holds_likelihood(
        &self,
        variable: u32,
        place: Range<usize>,
        weight: impl Fn(usize) -> Result<T>,
    ) -> Result<bool> {
        let latest = self.latest(variable)?;
        let mut held = self.likelihood(latest, place.start)?.at(..place.len())?.iter().enumerate();
        let is_same =
            |(index, held): (_, &T)| weight(index).map(T::encoding) == Ok(held.encoding());
        Ok(latest.is_soft() && held.all(is_same))
    }

    pub fn set_likelihood(
        &mut self,
        variable: u32,
        place: Range<usize>,
        weight: impl Fn(usize) -> Result<T>,
    ) -> Result<()> {
        // This ends any adoption that could change which copy is in use.
        self.set(variable, Reading::NONE)?;
        let [first, second] = Reading::SOFT;
        let spare = if self.in_use(variable)? == first { second } else { first };
        let copy = self.copy(spare);
        for (index, held) in self.likelihoods.at_mut(copy..)?.at_mut(place)?.iter_mut().enumerate()
        {
            *held = weight(index)?;
        }
        self.set(variable, spare).map(drop)
    }
}
