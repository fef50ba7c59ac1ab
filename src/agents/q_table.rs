//! A table of action values, and the two scans of a row that a tick makes.
//!
//! With up to four actions a scan is unrolled, which takes a third off a tick on a Cortex-M4F. It
//! may then reach past the row, where the mask allows nothing, so the table ends in spare entries.

use super::choice::Choice;
use crate::decision::Mask;
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::{ALL_ACTIONS, Error, Real, Result, Word};

const UNROLLED: usize = 4;
const SPARE: usize = UNROLLED - 1;

/// A value, and its visits as a payload.
pub(super) type Entry<T> = [T; 2];

#[inline(always)]
pub(super) fn choice<T: Real>(action: u32, [value, visits]: Entry<T>) -> Choice<T> {
    Choice { action, value, visits: visits.payload() }
}

#[derive(Debug)]
pub(super) struct Table<'a, T> {
    entries: &'a mut [Entry<T>],
    states: u32,
    every_action: Mask,
}

/// The entries from the start of one state's.
#[derive(Clone, Copy)]
pub(super) struct Row<'a, T> {
    first: &'a [Entry<T>; UNROLLED],
    /// To the end of the table; cutting it short is left to the paths that need that.
    pub onwards: &'a [Entry<T>],
}

impl<'a, T: Real> Table<'a, T> {
    pub const fn memory_words(states: usize, actions: usize) -> usize {
        words_for::<Entry<T>>(states.saturating_mul(actions).saturating_add(SPARE))
    }

    #[inline(always)]
    pub fn new(states: u32, actions: u32, value: T, memory: &'a mut [Word]) -> Result<Self> {
        let every_action = Mask::new(ALL_ACTIONS, actions)?;
        let count = (states as usize).saturating_mul(actions as usize).saturating_add(SPARE);
        let entries = Arena::new(memory).take_as_found(count)?;
        entries.fill([value, T::from_payload(0)]);
        Ok(Self { entries, states, every_action })
    }

    pub fn states(&self) -> u32 {
        self.states
    }

    #[inline(always)]
    pub fn actions(&self) -> u32 {
        self.every_action.actions()
    }

    pub fn entries(&self) -> &[Entry<T>] {
        self.entries.split_last_chunk::<SPARE>().map_or(&[], |(entries, _)| entries)
    }

    pub fn entries_mut(&mut self) -> &mut [Entry<T>] {
        self.entries.split_last_chunk_mut::<SPARE>().map_or(&mut [], |(entries, _)| entries)
    }

    #[inline(always)]
    pub fn mask(&self, allowed: u32) -> Result<Mask> {
        self.every_action.restrict(allowed)
    }

    #[inline(always)]
    fn place(&self, state: u32, action: u32) -> Result<usize> {
        require(state < self.states && action < self.actions(), Error::OutOfRange)?;
        Ok(state as usize * self.actions() as usize + action as usize)
    }

    pub fn estimate(&self, state: u32, action: u32) -> Result<Choice<T>> {
        self.entries.at(self.place(state, action)?).map(|&entry| choice(action, entry))
    }

    #[inline(always)]
    pub fn entry_mut(&mut self, state: u32, action: u32) -> Result<&mut Entry<T>> {
        self.entries.at_mut(self.place(state, action)?)
    }

    #[inline(always)]
    pub fn row(&self, state: u32) -> Result<Row<'_, T>> {
        require(state < self.states, Error::OutOfRange)?;
        let onwards = self.entries.at(state as usize * self.actions() as usize..)?;
        Ok(Row { first: onwards.first_chunk().ok_or(Error::OutOfRange)?, onwards })
    }
}

impl<T: Real> Row<'_, T> {
    #[inline(always)]
    pub fn entries(&self, allowed: Mask) -> &[Entry<T>] {
        self.onwards.get(..allowed.actions() as usize).unwrap_or(self.onwards)
    }

    /// Shows `visit` each allowed action, in order.
    #[inline(always)]
    fn scan(&self, allowed: Mask, mut visit: impl FnMut(Choice<T>)) {
        if allowed.bits() >> UNROLLED != 0 {
            for (action, &entry) in allowed.select(self.entries(allowed).iter().enumerate()) {
                visit(choice(action as u32, entry));
            }
            return;
        }
        let [a, b, c, d] = self.first;
        macro_rules! unroll {
            ($($action:literal $entry:ident),*) => {
                $(if allowed.bits() & 1 << $action != 0 {
                    visit(choice($action, *$entry));
                })*
            };
        }
        unroll!(0 a, 1 b, 2 c, 3 d);
    }

    /// The highest value of an action with `least` visits, or −∞.
    #[inline(always)]
    pub fn highest(&self, allowed: Mask, least: u32) -> T {
        let mut highest = T::NEG_INFINITY;
        self.scan(
            allowed,
            #[inline(always)]
            |Choice { value, visits, .. }| {
                if visits >= least {
                    highest = value.larger(highest);
                }
            },
        );
        highest
    }

    #[inline(always)]
    pub fn best(&self, allowed: Mask, least: u32) -> Choice<T> {
        let mut best = Choice::NONE;
        self.scan(
            allowed,
            #[inline(always)]
            |choice| best.offer(choice, least),
        );
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn unrolled_scans_equal_plain_ones() {
        let (mut random, mut memory) = (Random::new(1), [0; 20]);
        for actions in (1..7).cycle().take(2000) {
            let mut table = Table::new(2, actions, 9.0_f32, &mut memory).unwrap();
            table
                .entries_mut()
                .fill_with(|| [random.below(3) as f32, f32::from_bits(random.below(3))]);
            let (state, Ok(allowed)) = (random.below(2), table.mask(random.bits())) else {
                continue;
            };
            let (row, least) = (table.row(state).unwrap(), random.below(2));
            let choices = allowed.iter().map(|action| table.estimate(state, action).unwrap());
            let plain = choices.min_by_key(|c| (c.visits < least, -c.value as i32, c.visits));
            let Choice { action, value, visits } = plain.unwrap();
            assert_eq!(row.best(allowed, least).action, action);
            let highest = if visits < least { f32::NEG_INFINITY } else { value };
            assert_eq!(row.highest(allowed, least), highest);
        }
    }
}
