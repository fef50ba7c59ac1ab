//! The states' values, kept up to date a little at a time.
//!
//! A cursor goes round the states, and backs each up in place, starting from the last plan's values.

use core::iter::zip;

use bytemuck::Zeroable;

use super::backup::{Backup, EXTRA_VALUES, Evaluation};
use super::model::Model;
use super::valuation::{Entry, Valuation};
use crate::error::At;
use crate::memory::{Arena, words_for};
use crate::work::budget::{Budget, Flow};
use crate::{Real, Result};

/// After this many horizons of sweeps with no news, what still moves is rounding.
const PATIENCE: f32 = 40.0;

/// How far planning has got.
#[derive(Clone, Copy, Debug)]
pub struct Sweep<E> {
    pub cursor: u32,
    /// The sweeps since the plan last had news.
    pub count: u32,
    /// The sweeps until the plan has caught up, unless it settles sooner.
    pub owed: u32,
    /// Whether another sweep must follow this one.
    pub moved: bool,
    pub settled: bool,
    /// The lowest values so far in this sweep, with the signs of [`Valuation::elsewhere`].
    pub extremes: E,
}

impl<E> Sweep<E> {
    pub(super) fn first<T: Real>(owed: u32) -> Self
    where
        E: Entry<T>,
    {
        Self {
            cursor: 0,
            count: 0,
            owed,
            moved: true,
            settled: false,
            extremes: E::all(T::INFINITY),
        }
    }

    /// Moves the cursor on from a state with these values. Says whether that ends a sweep, and if so
    /// changes them to what elsewhere is now worth.
    pub fn advance<T: Real>(
        &mut self,
        model: &Model<T>,
        valuation: &impl Valuation<T, Entry = E>,
        values: &mut E,
    ) -> bool
    where
        E: Entry<T>,
    {
        let (signs, states) = (valuation.elsewhere(), model.counts.states);
        if model.masks.is_seen(self.cursor) {
            self.extremes = self.extremes.merge(signs.merge(*values, T::mul), T::smaller);
        }
        self.cursor += 1;
        if self.cursor < states {
            return false;
        }
        self.cursor = 0;
        let end = if model.masks.is_seen(states) { T::ZERO } else { T::INFINITY };
        *values = core::mem::replace(&mut self.extremes, E::all(T::INFINITY));
        for (value, &sign) in zip(values.as_mut(), signs.as_ref()) {
            let extreme = value.smaller(end);
            *value = if extreme.is_finite() { sign * extreme } else { T::ZERO };
        }
        true
    }
}

#[derive(Debug)]
pub struct Plan<'a, T: Real, V: Valuation<T>> {
    pub values: &'a mut [V::Entry],
    /// Further arrays of values, for an agent that plans in rounds.
    pub rounds: &'a mut [V::Entry],
    pub sweep: Sweep<V::Entry>,
    /// How many of an entry's values a sweep writes.
    pub(super) columns: usize,
    /// 1/(1 − g).
    pub horizon: T,
    pub backup: Backup<V::Entry>,
}

impl<'a, T: Real, V: Valuation<T>> Plan<'a, T, V> {
    /// The memory for so many arrays of values.
    pub const fn memory_words(states: usize, arrays: usize) -> usize {
        words_for::<V::Entry>(states.saturating_add(EXTRA_VALUES).saturating_mul(arrays))
    }

    // Out of line, its result would be copied twice more, at a cost in flash.
    #[inline(always)]
    pub(super) fn new(
        states: u32,
        rounds: usize,
        discount: T,
        arena: &mut Arena<'a>,
    ) -> Result<Self> {
        let entries = states as usize + EXTRA_VALUES;
        Ok(Self {
            values: arena.take(entries)?,
            rounds: arena.take(entries * rounds)?,
            sweep: Sweep::first(0),
            columns: usize::MAX,
            horizon: T::ONE / (T::ONE - discount),
            backup: Backup::zeroed(),
        })
    }

    /// A pair's values and visits.
    #[inline]
    pub fn look_up(
        &self,
        model: &Model<T>,
        valuation: &V,
        (state, action): (u32, u32),
    ) -> Result<(V::Entry, u32)> {
        let (counts, mut pair) = (&model.counts, Evaluation::new(valuation.unknown()));
        pair.extend(
            (counts, counts.index(state, action)?),
            &(valuation, self.values),
            counts.successors,
        )?;
        Ok((pair.values, pair.visits))
    }

    /// Backs up a state in place.
    pub(super) fn back_up(
        &mut self,
        model: &Model<T>,
        valuation: &V,
        state: u32,
        budget: &mut Budget,
    ) -> Flow {
        self.backup.resume((model, state), &(valuation, self.values), budget)?;
        Ok(self.store(valuation, state)?)
    }

    /// Backs up the state under the cursor, and moves on.
    pub(super) fn step(&mut self, model: &Model<T>, valuation: &V, budget: &mut Budget) -> Flow {
        self.back_up(model, valuation, self.sweep.cursor, budget)?;
        if self.sweep.advance(model, valuation, &mut self.backup.values) {
            self.store(valuation, model.counts.states + 1)?;
            let sweep = &mut self.sweep;
            sweep.count = sweep.count.saturating_add(1);
            let is_stuck = T::from_u32(sweep.count) > T::from_f32(PATIENCE) * self.horizon;
            sweep.settled = !core::mem::take(&mut sweep.moved) || is_stuck;
            sweep.owed = if sweep.settled { 0 } else { sweep.owed.saturating_sub(1) };
        }
        Ok(())
    }

    /// Writes the backup's values to a place, and notes whether they have moved by more than rounding.
    fn store(&mut self, valuation: &V, place: u32) -> Result<()> {
        let tolerance = (T::from_u32(8) * T::ROUNDOFF).larger(T::from_f32(1e-12));
        let (old, scales) = (self.values.at_mut(place as usize)?.as_mut(), valuation.scale());
        for (old, (&new, &scale)) in
            zip(old, zip(self.backup.values.as_ref(), scales.as_ref())).take(self.columns)
        {
            self.sweep.moved =
                self.sweep.moved || (new - *old).abs() > tolerance * (new.abs() + scale);
            *old = new;
        }
        Ok(())
    }
}
