//! Questions about a whole sequence.

use super::HmmView;
use super::filter::Column;
use super::forward_backward::Passes;
use crate::error::{At, require};
use crate::memory::Arena;
use crate::steps::{Flow, Steps};
use crate::{Error, Progress, Real, Result, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Task {
    Score,
    Smooth,
    Decode,
}

/// Holds a sequence, and scores, smooths or decodes it, a budget at a time. The answers to one
/// question last until the sequence changes or another is asked.
#[derive(Debug)]
pub struct Trellis<'a, T = f32> {
    model: HmmView<'a, T>,
    passes: Passes<'a, T>,
    column: Column<'a, T>,
    steps: Steps,
    outcome: Option<(Task, Result<Progress>)>,
    /// While a path is being traced, the state that it has reached.
    traced: u32,
}

impl<'a, T: Real> Trellis<'a, T> {
    /// The memory needed for so many states, and sequences of up to `capacity` steps.
    pub const fn memory_words(states: usize, capacity: usize) -> usize {
        Passes::<T>::memory_words(states, capacity) + Column::<T>::memory_words(states)
    }

    /// Starts with an empty sequence.
    pub fn new(model: HmmView<'a, T>, capacity: usize, memory: &'a mut [Word]) -> Result<Self> {
        let states = model.start.len();
        let mut arena = Arena::with_words(memory, Self::memory_words(states, capacity))?;
        let (passes, column) =
            (Passes::new(&model, capacity, &mut arena)?, Column::new(states, &mut arena)?);
        Ok(Self { model, passes, column, steps: Steps::NEW, outcome: None, traced: 0 })
    }

    /// Empties the sequence.
    pub fn clear(&mut self) {
        self.passes.clear();
        self.outcome = None;
    }

    /// Adds a step to the sequence.
    pub fn push(&mut self, action: u32, symbol: u32) -> Result<()> {
        self.passes.push(action, symbol).map(|()| self.outcome = None)
    }

    #[inline(always)]
    fn run(
        &mut self,
        task: Task,
        budget: u32,
        code: impl FnOnce(&mut Self, &mut Steps) -> Flow,
    ) -> Result<Progress> {
        let mut steps = match self.outcome {
            Some((last, Ok(Progress::Pending))) if last == task => self.steps,
            Some((last, outcome)) if last == task => return outcome,
            _ => Steps::NEW,
        };
        let outcome = steps.run(budget, |steps| code(self, steps));
        (self.steps, self.outcome) = (steps, Some((task, outcome)));
        outcome
    }

    /// The forward algorithm, for [`log_probability`](Self::log_probability).
    pub fn score(&mut self, budget: u32) -> Result<Progress> {
        self.run(Task::Score, budget, |this, steps| this.passes.forward(steps, &this.model))
    }

    /// Forward–backward, for [`posterior`](Self::posterior) as well.
    pub fn smooth(&mut self, budget: u32) -> Result<Progress> {
        self.run(Task::Smooth, budget, |this, steps| {
            this.passes.forward(steps, &this.model)?;
            this.passes.backward(steps, &this.model, None)
        })
    }

    /// Viterbi's algorithm, for [`state`](Self::state).
    pub fn decode(&mut self, budget: u32) -> Result<Progress> {
        self.run(Task::Decode, budget, Self::viterbi)
    }

    /// For each step, the best earlier state of each state. Tracing puts the path in column 0.
    fn pointers(cells: &mut [Word], states: usize, position: usize) -> Result<&mut [u32]> {
        Arena::new(cells).take_as_found((position + 1) * states)?.at_mut(position * states..)
    }

    fn viterbi(&mut self, steps: &mut Steps) -> Flow {
        let (model, states, length) =
            (self.model, self.model.start.len(), self.passes.steps().len());
        if steps.is_live() {
            self.column.reset(&model);
        }
        steps.items(length, (states + 32) * states, |position| {
            let [action, symbol] = *self.passes.steps().at(position)?;
            if model.moves_at(position) {
                self.column.move_best(
                    model.transitions(action)?,
                    Self::pointers(self.passes.cells, states, position)?,
                )?;
            } else {
                self.column.stay();
            }
            self.column.emit(model.emissions(symbol)?)
        })?;
        if steps.is_live() && length > 0 {
            let weights = (0..).zip(self.column.weights.iter().copied());
            let (state, weight) = weights
                .reduce(|a, b| if b.1.exceeds(a.1) { b } else { a })
                .ok_or(Error::OutOfRange)?;
            self.column.log.add(weight.ln());
            self.traced = state;
        }
        steps.items(length, 4, |done| {
            let pointers = Self::pointers(self.passes.cells, states, length - 1 - done)?;
            let earlier = *pointers.at(self.traced as usize)?;
            *pointers.at_mut(0)? = core::mem::replace(&mut self.traced, earlier);
            Ok(())
        })
    }

    fn finished(&self) -> Result<Task> {
        let (task, outcome) = self.outcome.ok_or(Error::NotReady)?;
        require(outcome? == Progress::Done, Error::NotReady).map(|()| task)
    }

    /// The number of hidden states.
    pub fn states(&self) -> u32 {
        self.model.states()
    }

    /// The log probability of the symbols; after decoding, that of the symbols and the best path.
    pub fn log_probability(&self) -> Result<T> {
        Ok(if self.finished()? == Task::Decode {
            self.column.log.get()
        } else {
            self.passes.log_likelihood()
        })
    }

    /// After smoothing, the probability of a state at a position, given the whole sequence.
    pub fn posterior(&self, position: usize, state: u32) -> Result<T> {
        require(self.finished()? == Task::Smooth, Error::NotReady)?;
        self.passes.posterior(self.model.start.len(), position, state as usize)
    }

    /// After decoding, the best path's state at a position.
    pub fn state(&self, position: usize) -> Result<u32> {
        require(self.finished()? == Task::Decode, Error::NotReady)?;
        require(position < self.passes.steps().len(), Error::OutOfRange)?;
        let pointers: &[u32] =
            bytemuck::try_cast_slice(self.passes.cells).map_err(|_| Error::Misaligned)?;
        pointers.at(position * self.model.start.len()).copied()
    }
}
