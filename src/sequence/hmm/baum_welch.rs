//! Learning a model from sequences (Baum and Welch).

use core::iter::zip;

use super::HmmView;
use super::counts::{Counts, Tables};
use super::matrix::rows_of_mut;
use super::passes::Passes;
use crate::error::require;
use crate::memory::{Arena, words_for};
use crate::trace::trace;
use crate::work::pace::{Mark, Pace};
use crate::{Error, Progress, Real, Result, Word};

/// Improves its own copy of a model. For each sequence, [`push`](Self::push) its steps and
/// [`run`](Self::run); then [`update`](Self::update). No update lowers the likelihood.
#[derive(Debug)]
pub struct BaumWelch<'a, T = f32> {
    sizes: [u32; 3],
    numbers: &'a mut [T],
    counts: Counts<'a, T>,
    passes: Passes<'a, T>,
    log_likelihood: Total<T>,
    /// `Some` while a sequence is being counted.
    mark: Option<Mark>,
}

impl<'a, T: Real> BaumWelch<'a, T> {
    /// The memory needed for a model of these sizes, and sequences of up to `capacity` steps.
    pub const fn memory_words(
        states: usize,
        symbols: usize,
        actions: usize,
        capacity: usize,
    ) -> usize {
        let numbers = states * (1 + symbols + states * if actions == 0 { 1 } else { actions });
        words_for::<T>(numbers)
            + Counts::<T>::memory_words(numbers)
            + Passes::<T>::memory_words(states, capacity)
    }

    /// Starts from a copy of `model`. A probability of zero stays zero.
    pub fn new(model: HmmView<T>, capacity: usize, memory: &'a mut [Word]) -> Result<Self> {
        let sizes = [model.states(), model.symbols, model.actions];
        let words =
            Self::memory_words(sizes[0] as usize, sizes[1] as usize, sizes[2] as usize, capacity);
        let mut arena = Arena::with_words(memory, words)?;
        let numbers =
            arena.take(model.start.len() + model.transitions.len() + model.emissions.len())?;
        zip(&mut *numbers, model.numbers()).for_each(|(own, number)| *own = number);
        let counts = Counts::new(numbers.len(), &mut arena)?;
        let passes = Passes::new(&model, capacity, &mut arena)?;
        Ok(Self { sizes, numbers, counts, passes, log_likelihood: Total::default(), mark: None })
    }

    /// The model as it is now.
    #[inline]
    pub fn model(&self) -> Result<HmmView<'_, T>> {
        HmmView::unchecked(self.sizes, self.numbers)
    }

    /// Adds a step to the next sequence. Not while a run is pending.
    #[inline]
    pub fn push(&mut self, action: u32, symbol: u32) -> Result<()> {
        require(self.mark.is_none(), Error::OutOfOrder)?;
        self.passes.push(action, symbol)
    }

    /// Adds the sequence's expected counts, for about `budget` units, and then empties it. A
    /// sequence that the model rules out is [`Error::ImpossibleEvidence`], and counts for nothing.
    pub fn run(&mut self, budget: u32) -> Result<Progress> {
        let model = HmmView::unchecked(self.sizes, self.numbers)?;
        if self.mark.is_none() {
            self.passes.restart();
        }
        let mark = self.mark.get_or_insert_default();
        let mut pace = Pace::new(*mark, budget);
        let flow = (self.passes.forward(&model, &mut pace))
            .and_then(|()| self.passes.backward(&model, Some(&mut self.counts), &mut pace));
        let outcome = pace.finish(flow, mark);
        trace!("HMM trainer: {}", outcome);
        if outcome == Ok(Progress::Done) {
            self.log_likelihood.add(self.passes.log_likelihood());
        }
        if outcome != Ok(Progress::Pending) {
            self.mark = None;
            self.passes.clear();
        }
        outcome
    }

    /// Re-estimates the model from the counts, and clears them. A distribution with no counts
    /// is kept. Returns the log likelihood of the counted sequences before this update.
    pub fn update(&mut self) -> Result<T> {
        require(self.mark.is_none(), Error::OutOfOrder)?;
        let model = self.model()?;
        let (states, size) = (model.start.len().max(1), model.transitions.len());
        let Tables { start, transitions, emissions } =
            Tables::new(self.counts.gather(), states, size)?;
        let own = Tables::new(self.numbers, states, size)?;
        let largest = T::power_of_two(T::MAX_EXPONENT);
        zip(&mut *transitions, &*own.transitions)
            .for_each(|(count, &p)| *count = count.smaller(largest) * p);

        reestimate(own.start, start, (0, 1));
        for (row, counts) in
            zip(rows_of_mut(own.transitions, states), rows_of_mut(transitions, states))
        {
            reestimate(row, counts, (0, 1));
        }
        (0..states).for_each(|state| reestimate(own.emissions, emissions, (state, states)));
        self.passes.inspect(&HmmView::unchecked(self.sizes, self.numbers)?)?;
        Ok(core::mem::take(&mut self.log_likelihood).get())
    }
}

/// Sets every `stride`th number from `first` on in proportion to its count, which is cleared.
fn reestimate<T: Real>(numbers: &mut [T], counts: &mut [T], (first, stride): (usize, usize)) {
    let mut total = Total::default();
    counts
        .chunks_exact(stride.max(1))
        .filter_map(|row| row.get(first))
        .for_each(|&count| total.add(count));
    for (numbers, counts) in
        zip(rows_of_mut(numbers, stride.max(1)), rows_of_mut(counts, stride.max(1)))
    {
        if let (Some(number), Some(count), true) =
            (numbers.get_mut(first), counts.get_mut(first), total.get() > T::ZERO)
        {
            *number = core::mem::take(count) / total.get();
        }
    }
}

/// A sum that does not drift, by Kahan's method.
#[derive(Clone, Copy, Debug, Default)]
struct Total<T> {
    sum: T,
    excess: T,
}

impl<T: Real> Total<T> {
    fn add(&mut self, term: T) {
        let term = term - self.excess;
        let sum = self.sum + term;
        *self = Self { sum, excess: (sum - self.sum) - term };
    }

    fn get(self) -> T {
        self.sum
    }
}
