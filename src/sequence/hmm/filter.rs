//! One reading at a time, in constant memory.
//!
//! The belief is kept in wide floats, so a state that has become very unlikely can still come
//! back. The matrix product is plain, and only an entry that may have underflowed is redone.

use core::iter::zip;

use super::HmmView;
use super::matrix::{add_rows, rows_of};
use super::weight::{Total, safe_size};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::wide::Wide;
use crate::{Error, Real, Result, Word};

/// A weight for each state, and the log of what has been divided out of them.
#[derive(Debug)]
pub(super) struct Column<'a, T> {
    pub weights: &'a mut [Wide<T>],
    next: &'a mut [Wide<T>],
    plain: &'a mut [T],
    pub log: Total<T>,
}

impl<'a, T: Real> Column<'a, T> {
    pub const fn memory_words(states: usize) -> usize {
        2 * words_for::<Wide<T>>(states) + words_for::<T>(states)
    }

    pub fn new(states: usize, arena: &mut Arena<'a>) -> Result<Self> {
        Ok(Self {
            weights: arena.take(states)?,
            next: arena.take(states)?,
            plain: arena.take(states)?,
            log: Total::default(),
        })
    }

    pub fn reset(&mut self, model: &HmmView<T>) {
        zip(&mut *self.weights, model.start).for_each(|(weight, &p)| *weight = Wide::new(p));
        self.log = Total::default();
    }

    /// The ways into a state: each earlier state's weight times its transition.
    fn ways(&self, matrix: &[T], state: usize) -> impl Iterator<Item = (u32, Wide<T>)> {
        let column = rows_of(matrix, self.weights.len()).filter_map(move |row| row.get(state));
        zip(0.., zip(&*self.weights, column))
            .filter(|way| *way.1.1 > T::ZERO)
            .map(|(from, (&weight, &p))| (from, weight * Wide::new(p)))
    }

    pub fn stay(&mut self) {
        crate::kernels::copy(self.next, self.weights);
    }

    /// Sums over the earlier state.
    fn move_all(&mut self, matrix: &[T]) -> Result<()> {
        self.plain.fill(T::ZERO);
        add_rows(self.plain, self.weights.iter().map(|weight| weight.narrow()), matrix, |p| p);
        for state in 0..self.plain.len() {
            *self.next.at_mut(state)? = match *self.plain.at(state)? {
                sum if sum >= safe_size() => Wide::new(sum),
                _ => self.ways(matrix, state).fold(Wide::ZERO, |sum, way| sum + way.1),
            };
        }
        Ok(())
    }

    /// Maximises over the earlier state, and notes which it was. Ties go to the first.
    pub fn move_best(&mut self, matrix: &[T], earlier: &mut [u32]) -> Result<()> {
        self.plain.fill(T::ZERO);
        for (from, (weight, row)) in
            zip(0.., zip(&*self.weights, rows_of(matrix, self.plain.len())))
        {
            let weight = weight.narrow();
            for ((best, earlier), &p) in zip(zip(&mut *self.plain, &mut *earlier), row) {
                (*best, *earlier) =
                    if weight * p > *best { (weight * p, from) } else { (*best, *earlier) };
            }
        }
        for (state, earlier) in earlier.iter_mut().enumerate() {
            let better = |best: (u32, Wide<T>), way: (u32, Wide<T>)| {
                if way.1.exceeds(best.1) { way } else { best }
            };
            let best = match *self.plain.at(state)? {
                best if best >= safe_size() => (*earlier, Wide::new(best)),
                _ => self.ways(matrix, state).fold((0, Wide::ZERO), better),
            };
            (*earlier, *self.next.at_mut(state)?) = best;
        }
        Ok(())
    }

    /// Ends a step, unless the symbol is impossible. The weights then sum to 1.
    pub fn emit(&mut self, emissions: &[T]) -> Result<()> {
        zip(&mut *self.next, emissions).for_each(|(weight, &p)| *weight *= Wide::new(p));
        let total = self.next.iter().fold(Wide::ZERO, |sum, &weight| sum + weight);
        require(!total.is_zero(), Error::ImpossibleEvidence)?;
        zip(&mut *self.weights, &*self.next).for_each(|(weight, &next)| *weight = next / total);
        self.log.add(total.ln());
        Ok(())
    }
}

/// Tracks the hidden state as readings arrive.
#[derive(Debug)]
pub struct Filter<'a, T = f32> {
    model: HmmView<'a, T>,
    column: Column<'a, T>,
    has_started: bool,
}

impl<'a, T: Real> Filter<'a, T> {
    /// The memory needed for so many states.
    pub const fn memory_words(states: usize) -> usize {
        Column::<T>::memory_words(states)
    }

    /// Starts from the model's start distribution.
    pub fn new(model: HmmView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let states = model.start.len();
        let column =
            Column::new(states, &mut Arena::with_words(memory, Self::memory_words(states))?)?;
        let mut filter = Self { model, column, has_started: false };
        filter.reset();
        Ok(filter)
    }

    /// Starts a new sequence.
    pub fn reset(&mut self) {
        self.column.reset(&self.model);
        self.has_started = false;
    }

    /// Takes in one step, in time that grows with the square of the states. A symbol that the
    /// model rules out is [`Error::ImpossibleEvidence`], and changes nothing.
    pub fn update(&mut self, action: u32, symbol: u32) -> Result<()> {
        let (matrix, emissions) = (self.model.transitions(action)?, self.model.emissions(symbol)?);
        if self.model.moves_at(self.has_started.into()) {
            self.column.move_all(matrix)?;
        } else {
            self.column.stay();
        }
        self.column.emit(emissions).map(|()| self.has_started = true)
    }

    /// Like [`update`](Self::update), as a step of Viterbi's algorithm: it notes each state's best
    /// `earlier` one. With the next two, it lets the host decode a long sequence by stretches.
    #[doc(hidden)]
    pub fn update_best(&mut self, action: u32, symbol: u32, earlier: &mut [u32]) -> Result<()> {
        if self.model.moves_at(self.has_started.into()) {
            self.column.move_best(self.model.transitions(action)?, earlier)?;
        } else {
            self.column.stay();
        }
        self.column.emit(self.model.emissions(symbol)?).map(|()| self.has_started = true)
    }

    /// `None` before the first step.
    #[doc(hidden)]
    pub fn weights(&self) -> Option<&[Wide<T>]> {
        self.has_started.then_some(&*self.column.weights)
    }

    /// Goes back to some [`weights`](Self::weights).
    #[doc(hidden)]
    pub fn resume(&mut self, weights: Option<&[Wide<T>]>) {
        self.reset();
        crate::kernels::copy(self.column.weights, weights.unwrap_or_default());
        self.has_started = weights.is_some();
    }

    /// The number of hidden states.
    pub fn states(&self) -> u32 {
        self.model.states()
    }

    /// The probability of being in a state now.
    pub fn probability(&self, state: u32) -> Result<T> {
        Ok(self.column.weights.at(state as usize)?.narrow())
    }

    /// The log probability of the symbols so far.
    pub fn log_likelihood(&self) -> T {
        self.column.log.get()
    }
}
