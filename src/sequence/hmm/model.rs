//! A checked view of a hidden Markov model.
//!
//! Structure: the numbers of states, symbols and actions (0 for none). Numbers: the start
//! distribution; a transition matrix for each action, or just one; and for each symbol its
//! probability in each state.

use core::array;

use super::matrix::rows_of;
use crate::error::{At, require};
use crate::image::{Kind, Reader};
use crate::number::fine::RowSum;
use crate::{Error, Image, Real, Result};

/// The version of the layout.
pub const VERSION: u16 = 1;

/// A model whose sizes and distributions have been checked.
#[derive(Clone, Copy, Debug)]
pub struct HmmView<'a, T = f32> {
    pub(super) start: &'a [T],
    pub(super) transitions: &'a [T],
    pub(super) emissions: &'a [T],
    pub(super) symbols: u32,
    pub(super) actions: u32,
}

impl<'a> HmmView<'a> {
    /// Checks an image, in linear time.
    pub fn from_image(image: Image<'a>) -> Result<Self> {
        let (structure, numbers) = image.contents(Kind::Hmm, VERSION)?;
        Self::from_parts(structure, numbers).map_err(|_| Error::DamagedImage)
    }
}

impl<'a, T: Real> HmmView<'a, T> {
    #[doc(hidden)]
    pub fn from_parts(structure: &[u32], numbers: &'a [T]) -> Result<Self> {
        Self::unchecked(Reader::new(structure).array()?, numbers)?.checked()
    }

    pub(super) fn unchecked(
        [states, symbols, actions]: [u32; 3],
        numbers: &'a [T],
    ) -> Result<Self> {
        let (states, mut numbers) = (states as usize, Reader::new(numbers));
        Ok(Self {
            start: numbers.take(states)?,
            transitions: numbers
                .take(states.saturating_mul(states).saturating_mul(actions.max(1) as usize))?,
            emissions: numbers.take(states.saturating_mul(symbols as usize))?,
            symbols,
            actions,
        })
    }

    fn checked(self) -> Result<Self> {
        let states = self.start.len().max(1);
        let mut rows = [self.start].into_iter().chain(rows_of(self.transitions, states));
        let column =
            |state| rows_of(self.emissions, states).filter_map(move |row: &[T]| row.get(state));
        let is_sound = rows.all(|row| RowSum::is_of_distribution(row.iter()))
            && (0..states).map(column).all(RowSum::is_of_distribution);
        require(is_sound, Error::BadProbability).map(|()| self)
    }

    /// The number of hidden states.
    pub fn states(&self) -> u32 {
        self.start.len() as u32
    }

    /// The number of symbols.
    pub fn symbols(&self) -> u32 {
        self.symbols
    }

    /// The number of actions; 0 for a model without them.
    pub fn actions(&self) -> u32 {
        self.actions
    }

    /// The probability of each first state.
    pub fn start(&self) -> &'a [T] {
        self.start
    }

    /// An action's matrix, in which row `i` has the probability of each state after state `i`.
    #[inline(always)]
    pub fn transitions(&self, action: u32) -> Result<&'a [T]> {
        require(action < self.actions.max(1), Error::OutOfRange)?;
        let size = self.start.len() * self.start.len();
        self.transitions.at(action as usize * size..(action as usize + 1) * size)
    }

    /// A symbol's probability in each state.
    #[inline(always)]
    pub fn emissions(&self, symbol: u32) -> Result<&'a [T]> {
        require(symbol < self.symbols, Error::OutOfRange)?;
        let states = self.start.len();
        self.emissions.at(symbol as usize * states..(symbol as usize + 1) * states)
    }

    /// Whether the state changes before the symbol at this position.
    #[inline(always)]
    pub(super) fn moves_at(&self, position: usize) -> bool {
        position > 0 || self.actions > 0
    }

    pub(crate) fn numbers(&self) -> impl Iterator<Item = T> + use<'a, T> {
        self.start.iter().chain(self.transitions).chain(self.emissions).copied()
    }
}

/// A model that owns its tables. Each distribution must sum to within 1e-4 of 1.
#[derive(Clone, Debug)]
pub struct Hmm<const STATES: usize, const SYMBOLS: usize, const MATRICES: usize = 1, T = f32> {
    start: [T; STATES],
    transitions: [[[T; STATES]; STATES]; MATRICES],
    emissions: [[T; STATES]; SYMBOLS],
    actions: u32,
}

impl<const STATES: usize, const SYMBOLS: usize, T: Real> Hmm<STATES, SYMBOLS, 1, T> {
    /// A model without actions. Row `i` of each table is the distribution in state `i`.
    pub fn new(
        start: [T; STATES],
        transition: [[T; STATES]; STATES],
        emission: [[T; SYMBOLS]; STATES],
    ) -> Result<Self> {
        Self::with_actions(start, [transition], emission).map(|model| Self { actions: 0, ..model })
    }
}

impl<const STATES: usize, const SYMBOLS: usize, const MATRICES: usize, T: Real>
    Hmm<STATES, SYMBOLS, MATRICES, T>
{
    /// A model with a transition matrix for each action.
    pub fn with_actions(
        start: [T; STATES],
        transitions: [[[T; STATES]; STATES]; MATRICES],
        emission: [[T; SYMBOLS]; STATES],
    ) -> Result<Self> {
        require(MATRICES > 0, Error::BadArgument)?;
        let mut emissions: [[T; STATES]; SYMBOLS] = array::from_fn(|_| [T::ZERO; STATES]);
        for (state, row) in emission.iter().enumerate() {
            for (column, &probability) in emissions.iter_mut().zip(row) {
                *column.at_mut(state)? = probability;
            }
        }
        let model = Self { start, transitions, emissions, actions: MATRICES as u32 };
        model.view().checked()?;
        Ok(model)
    }

    /// The view that algorithms read.
    pub fn view(&self) -> HmmView<'_, T> {
        HmmView {
            start: &self.start,
            transitions: self.transitions.as_flattened().as_flattened(),
            emissions: self.emissions.as_flattened(),
            symbols: SYMBOLS as u32,
            actions: self.actions,
        }
    }
}
