//! One reading at a time, in constant memory.

use core::iter::zip;

use super::HmmView;
use super::recursion::{Column, Recursion, Step, load_start};
use super::survey::Survey;
use crate::error::{At, require};
use crate::memory::Arena;
use crate::number::fine::{Fine, Packed};
use crate::work::pace::{Mark, Pace};
use crate::{Error, Progress, Real, Result, UNLIMITED, Word};

/// Tracks the hidden state as readings arrive. Only [`probability`](Self::probability) and
/// [`log_likelihood`](Self::log_likelihood) need a float helper.
#[derive(Debug)]
pub struct Filter<'a, T = f32> {
    model: HmmView<'a, T>,
    survey: Survey<'a>,
    column: Column<'a, T>,
    has_started: bool,
    /// The action and symbol of the last step begun, and how far it has got if it is pending.
    input: [u32; 2],
    mark: Mark,
}

impl<'a, T: Real> Filter<'a, T> {
    /// The memory needed for so many states.
    pub const fn memory_words(states: usize) -> usize {
        Column::<T>::memory_words(states) + Survey::memory_words(states)
    }

    /// Starts from the model's start distribution.
    pub fn new(model: HmmView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let states = model.start.len();
        let mut arena = Arena::with_words(memory, Self::memory_words(states))?;
        let mut filter = Self {
            model,
            column: Column::new(states, &mut arena)?,
            survey: Survey::new(&model, &mut arena)?,
            has_started: false,
            input: [0; 2],
            mark: Mark::default(),
        };
        filter.reset();
        Ok(filter)
    }

    /// Starts a new sequence.
    pub fn reset(&mut self) {
        (self.column.recursion, self.has_started) = (Recursion::NEW, false);
        self.mark = Mark::default();
        // There is a weight for each state, so this cannot fail.
        let _ = load_start(self.column.weights, self.model.start, &mut Pace::unlimited());
    }

    /// Takes in one step, in time that grows with the square of the states. A symbol that the
    /// model rules out is [`Error::ImpossibleEvidence`](crate::Error::ImpossibleEvidence), and
    /// changes nothing.
    pub fn update(&mut self, action: u32, symbol: u32) -> Result<()> {
        self.advance(action, symbol, UNLIMITED).map(drop)
    }

    /// Like [`update`](Self::update), a budget at a time: call it with the same action and symbol
    /// until it is done. Until then the answers are the last step's. Another action or symbol
    /// abandons a pending step.
    pub fn advance(&mut self, action: u32, symbol: u32, budget: u32) -> Result<Progress> {
        self.step([action, symbol], None, budget)
    }

    fn step(
        &mut self,
        input: [u32; 2],
        earlier: Option<&mut [u32]>,
        budget: u32,
    ) -> Result<Progress> {
        self.model.transitions(input[0]).and(self.model.emissions(input[1]))?;
        if core::mem::replace(&mut self.input, input) != input {
            self.column.recursion.abandon();
            self.mark = Mark::default();
        }
        let step = Step {
            model: &self.model,
            survey: &self.survey,
            input,
            moves: self.model.moves_at(self.has_started.into()),
            is_fine: self.survey.drifts,
            earlier,
        };
        let mut pace = Pace::new(self.mark, budget);
        let flow = self.column.step(step, &mut pace);
        self.has_started |= flow.is_ok();
        pace.finish(flow, &mut self.mark)
    }

    /// Like [`update`](Self::update), as a step of Viterbi's algorithm: it notes each state's best
    /// `earlier` one. With the next three, it lets the host decode a long sequence by stretches.
    #[doc(hidden)]
    pub fn update_best(&mut self, action: u32, symbol: u32, earlier: &mut [u32]) -> Result<()> {
        self.step([action, symbol], Some(earlier), UNLIMITED).map(drop)
    }

    /// The last state of the best path, and the log probability of that path and the symbols.
    #[doc(hidden)]
    pub fn best(&self) -> Result<(u32, T)> {
        let mut best = 0;
        self.column.find_best(&mut best, &mut Pace::unlimited())?;
        Ok((best, self.column.log_weight(best)?))
    }

    /// `None` before the first step.
    #[doc(hidden)]
    pub fn weights(&self) -> Option<&[Packed<T>]> {
        self.has_started.then_some(&*self.column.weights)
    }

    /// Goes back to some [`weights`](Self::weights).
    #[doc(hidden)]
    pub fn resume(&mut self, weights: Option<&[Packed<T>]>) {
        self.reset();
        if let Some(weights) = weights {
            crate::number::kernels::copy(self.column.weights, weights);
            let total = weights.iter().fold(Fine::ZERO, |total, weight| total + weight.get());
            (self.column.recursion.total, self.has_started) = (Packed::new(total), true);
        }
    }

    /// The number of hidden states.
    pub fn states(&self) -> u32 {
        self.model.states()
    }

    /// The probability of being in a state now.
    pub fn probability(&self, state: u32) -> Result<T> {
        let (weight, total) =
            (self.column.weights.at(state as usize)?, self.column.recursion.total);
        Ok((weight.get().wide::<T>() / total.get().wide()).narrow())
    }

    /// Writes that of each state at the start of `out`, with [`CERTAIN_Q16`](crate::CERTAIN_Q16) for 1.
    pub fn belief_q16(&self, out: &mut [u32]) -> Result<()> {
        require(out.len() >= self.column.weights.len(), Error::TooLittleMemory)?;
        let scale = self.column.recursion.total.get().inverse();
        zip(out, &*self.column.weights)
            .for_each(|(out, weight)| *out = (weight.get() * scale).to_q16());
        Ok(())
    }

    /// The log probability of the symbols so far.
    pub fn log_likelihood(&self) -> T {
        self.column.recursion.log_of(self.column.recursion.total)
    }

    /// The same, times 65,536.
    pub fn log_likelihood_q16(&self) -> i64 {
        self.column.recursion.total.get().ln_q16(self.column.recursion.halvings)
    }
}
