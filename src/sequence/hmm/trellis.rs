//! Questions about a whole sequence.

use super::HmmView;
use super::passes::Passes;
use super::recursion::{Column, Recursion, Step, load_start};
use crate::error::{At, OrRefuse, require};
use crate::memory::Arena;
use crate::work::budget::Flow;
use crate::work::pace::{Mark, Pace, Pacing};
use crate::{Error, Progress, Real, Result, Word};

/// The work of following one pointer.
const TRACE_COST: u32 = 4;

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
    mark: Mark,
    outcome: Option<(Task, Result<Progress>)>,
    /// The positions that Viterbi's algorithm has finished, and the best path's last state.
    decoded: usize,
    last: u32,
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
        Ok(Self {
            model,
            passes,
            column,
            mark: Mark::default(),
            outcome: None,
            decoded: 0,
            last: 0,
            traced: 0,
        })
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
        code: impl FnOnce(&mut Self, &mut Pace) -> Flow,
    ) -> Result<Progress> {
        match self.outcome {
            Some((last, Ok(Progress::Pending))) if last == task => {}
            Some((last, outcome)) if last == task => return outcome,
            _ => self.restart(),
        }
        let mut pace = Pace::new(self.mark, budget);
        let flow = code(self, &mut pace);
        let outcome = pace.finish(flow, &mut self.mark);
        self.outcome = Some((task, outcome));
        outcome
    }

    fn restart(&mut self) {
        self.passes.restart();
        (self.column.recursion, self.mark) = (Recursion::NEW, Mark::default());
        (self.decoded, self.last) = (0, 0);
    }

    /// The forward algorithm, for [`log_probability`](Self::log_probability).
    pub fn score(&mut self, budget: u32) -> Result<Progress> {
        self.run(Task::Score, budget, |this, pace| this.passes.forward(&this.model, pace))
    }

    /// Forward–backward, for [`posterior`](Self::posterior) as well.
    pub fn smooth(&mut self, budget: u32) -> Result<Progress> {
        self.run(Task::Smooth, budget, |this, pace| {
            this.passes.forward(&this.model, pace)?;
            this.passes.backward(&this.model, None, pace)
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

    fn viterbi(&mut self, pace: &mut Pace) -> Flow {
        let (model, length) = (&self.model, self.passes.steps().len());
        let states = model.start.len();
        if self.decoded == 0 {
            load_start(self.column.weights, model.start, pace)?;
        }
        for position in self.decoded..length {
            let step = Step {
                model,
                input: *self.passes.steps().at(position)?,
                survey: &self.passes.survey,
                moves: model.moves_at(position),
                is_fine: self.passes.needs_fine(),
                earlier: Some(Self::pointers(self.passes.cells, states, position)?),
            };
            self.column.step(step, pace)?;
            self.decoded += 1;
        }
        self.column.find_best(&mut self.last, pace)?;
        for done in pace.take(length, TRACE_COST) {
            let state = if done == 0 { self.last } else { self.traced };
            let position = length - 1 - done;
            let pointers = Self::pointers(self.passes.cells, states, position)?;
            // The first step has no earlier one to point to.
            self.traced = if position > 0 { *pointers.at(state as usize)? } else { state };
            *pointers.at_mut(0)? = state;
        }
        pace.end_step()
    }

    fn finished(&self) -> Result<Task> {
        let (task, outcome) = self.outcome.or_refuse(Error::NotReady)?;
        require(outcome? == Progress::Done, Error::NotReady).map(|()| task)
    }

    /// The number of hidden states.
    pub fn states(&self) -> u32 {
        self.model.states()
    }

    /// The log probability of the symbols; after decoding, that of the symbols and the best path.
    pub fn log_probability(&self) -> Result<T> {
        if self.finished()? == Task::Decode && self.decoded > 0 {
            return self.column.log_weight(self.last);
        }
        Ok(self.passes.log_likelihood())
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
