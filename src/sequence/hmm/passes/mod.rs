//! The forward and backward passes over one sequence.
//!
//! Row 0 of the table is the start distribution, and row t + 1 is α after step t. Rows are scaled
//! by powers of two, which is exact. They are plain floats, unless those would drift over so long a
//! sequence, or some state's predicted weight comes near underflow. Then they are fine numbers.

mod fine;
mod plain;
mod room;

pub use room::Passes;

use self::room::BLOCK;
use super::HmmView;
use super::counts::Counts;
use super::recursion::Recursion;
use super::survey::{Survey, paths_merge};
use crate::error::{At, OrRefuse, require};
use crate::memory::{Arena, words_for};
use crate::number::fine::{Packed, RowSum};
use crate::trace::trace;
use crate::work::budget::Flow;
use crate::work::pace::Pace;
use crate::{Error, Real, Result};

/// Over so many steps, `f32` drifts by less than 10⁻³ in any model.
const SHORT_SEQUENCE: usize = 1 << 12;
/// So many are left to `f32` in a model whose [`paths_merge`], as most trained ones do.
const LONG_SEQUENCE: usize = 1 << 20;

impl<'a, T: Real> Passes<'a, T> {
    const fn cell_words(states: usize, capacity: usize) -> usize {
        words_for::<Packed<T>>(states.saturating_mul(capacity.saturating_add(2 + BLOCK)))
    }

    pub const fn memory_words(states: usize, capacity: usize) -> usize {
        words_for::<[u32; 2]>(capacity)
            + words_for::<T>(capacity)
            + Self::cell_words(states, capacity)
            + Survey::memory_words(states)
    }

    pub fn new(model: &HmmView<T>, capacity: usize, arena: &mut Arena<'a>) -> Result<Self> {
        let mut passes = Self {
            steps: arena.take_as_found(capacity)?,
            length: 0,
            actions: model.actions.max(1),
            symbols: model.symbols,
            scales: arena.take_as_found(capacity)?,
            cells: arena.take_as_found(Self::cell_words(model.start.len(), capacity))?,
            survey: Survey::new(model, arena)?,
            most_plain: 0,
            is_fine: false,
            forward_done: 0,
            backward_done: 0,
            counted: 0,
            recursion: Recursion::NEW,
            plain_sum: (T::ZERO, true),
            row_sum: RowSum::ZERO,
        };
        passes.limit_plain(model).map(|()| passes)
    }

    /// Takes note of a change to the model.
    pub fn inspect(&mut self, model: &HmmView<T>) -> Result<()> {
        self.survey.inspect(model);
        self.limit_plain(model)
    }

    fn limit_plain(&mut self, model: &HmmView<T>) -> Result<()> {
        let room = Arena::new(self.cells).take_as_found(model.start.len())?;
        self.most_plain = match self.survey.drifts && self.steps.len() > SHORT_SEQUENCE {
            false => usize::MAX,
            true if paths_merge(model, room)? => LONG_SEQUENCE,
            true => SHORT_SEQUENCE,
        };
        Ok(())
    }

    /// Whether plain floats might drift over this sequence.
    pub fn needs_fine(&self) -> bool {
        self.length > self.most_plain
    }

    pub fn steps(&self) -> &[[u32; 2]] {
        self.steps.get(..self.length).unwrap_or_default()
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }

    #[inline]
    pub fn push(&mut self, action: u32, symbol: u32) -> Result<()> {
        require(action < self.actions && symbol < self.symbols, Error::OutOfRange)?;
        *self.steps.get_mut(self.length).or_refuse(Error::Full)? = [action, symbol];
        self.length += 1;
        Ok(())
    }

    /// After the forward pass.
    pub fn log_likelihood(&self) -> T {
        self.recursion.log_of(self.recursion.total)
    }

    /// Goes back to before both passes.
    pub fn restart(&mut self) {
        self.restart_as(self.needs_fine());
    }

    fn restart_as(&mut self, is_fine: bool) {
        trace!("HMM: passes start, in fine numbers: {=bool}", is_fine);
        (self.is_fine, self.recursion) = (is_fine, Recursion::NEW);
        (self.forward_done, self.backward_done, self.counted) = (0, 0, 0);
    }

    /// Goes on with the forward pass, if it is unfinished.
    pub fn forward(&mut self, model: &HmmView<T>, pace: &mut Pace) -> Flow {
        if !self.is_fine && self.forward_done < self.length {
            self.forward_plain(model, pace)?;
            // Where the symbols are no surprise, drift would swamp their log probability.
            let is_quiet = self.recursion.halvings.unsigned_abs() < self.length as u64 / 256;
            if is_quiet && self.survey.drifts && self.length > SHORT_SEQUENCE {
                self.restart_as(true);
            }
        }
        if self.is_fine { self.forward_fine(model, pace) } else { Ok(()) }
    }

    /// After the forward pass: adds to `counts`, or without them turns each α into a posterior.
    pub fn backward(
        &mut self,
        model: &HmmView<T>,
        counts: Option<&mut Counts<T>>,
        pace: &mut Pace,
    ) -> Flow {
        if self.is_fine {
            self.backward_fine(model, counts, pace)
        } else {
            self.backward_plain(model, counts, pace)
        }
    }

    /// After a backward pass without counts.
    pub fn posterior(&self, states: usize, position: usize, state: usize) -> Result<T> {
        require(position < self.length && state < states, Error::OutOfRange)?;
        let index = (position + 1) * states + state;
        if self.is_fine {
            let cells: &[Packed<T>] =
                bytemuck::try_cast_slice(self.cells).map_err(|_| Error::Misaligned)?;
            return Ok(cells.at(index)?.get().narrow::<T>().smaller(T::ONE));
        }
        let cells: &[T] = bytemuck::try_cast_slice(self.cells).map_err(|_| Error::Misaligned)?;
        Ok(cells.at(plain::padding::<T>(self.cells) + index)?.smaller(T::ONE))
    }
}
