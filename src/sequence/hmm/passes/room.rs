//! What both kinds of pass work on.

use super::super::recursion::Recursion;
use super::super::survey::Survey;
use crate::error::At;
use crate::number::fine::RowSum;
use crate::{Error, Result, Word};

/// The steps whose transitions are counted together.
pub(super) const BLOCK: usize = 8;

/// One sequence, and the room to work on it.
#[derive(Debug)]
pub struct Passes<'a, T> {
    /// Each step's action and symbol.
    pub(super) steps: &'a mut [[u32; 2]],
    pub(super) length: usize,
    /// The model's, though one with no actions counts as having one.
    pub(super) actions: u32,
    pub(super) symbols: u32,
    /// What each step scaled its row by: a factor, or for fine rows its exponent, as a payload.
    pub(super) scales: &'a mut [T],
    /// The table, then β, then a block's worth of β times the emissions and the scale.
    pub cells: &'a mut [Word],
    pub survey: Survey<'a>,
    /// The most steps that plain floats may follow.
    pub(super) most_plain: usize,
    pub(super) is_fine: bool,
    /// The positions that each pass has finished.
    pub(super) forward_done: usize,
    pub(super) backward_done: usize,
    /// Those whose transitions the plain backward pass has counted.
    pub(super) counted: usize,
    pub(super) recursion: Recursion<T>,
    /// The sums in progress: of a plain row, with whether it is safe, and of a row of the model.
    pub(super) plain_sum: (T, bool),
    pub(super) row_sum: RowSum,
}

/// The cells as one kind of number.
pub(super) struct Cells<'c, E> {
    pub(super) table: &'c mut [E],
    pub(super) beta: &'c mut [E],
    pub(super) messages: &'c mut [E],
    /// What is left: for plain floats, at least half.
    pub(super) spare: &'c mut [E],
}

impl<'c, E: bytemuck::Pod> Cells<'c, E> {
    /// Skips `padding` cells.
    #[inline(always)]
    pub(super) fn new(
        cells: &'c mut [Word],
        padding: usize,
        states: usize,
        length: usize,
    ) -> Result<Self> {
        let cells: &mut [E] = bytemuck::try_cast_slice_mut(cells).map_err(|_| Error::Misaligned)?;
        let split =
            |cells: &'c mut [E], count| cells.split_at_mut_checked(count).ok_or(Error::OutOfRange);
        let (table, rest) = split(cells.at_mut(padding..)?, states * (length + 1))?;
        let (beta, rest) = split(rest, states)?;
        let (messages, spare) = split(rest, states * BLOCK)?;
        Ok(Self { table, beta, messages, spare })
    }
}

/// The rows of the table before and after the step at a position.
#[inline(always)]
pub(super) fn rows_around<E>(
    table: &mut [E],
    states: usize,
    position: usize,
) -> Result<(&mut [E], &mut [E])> {
    let rows = table.at_mut(position * states..)?.at_mut(..2 * states)?;
    rows.split_at_mut_checked(states).ok_or(Error::OutOfRange)
}
