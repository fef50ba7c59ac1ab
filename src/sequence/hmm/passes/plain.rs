//! The passes in plain floats.
//!
//! With no limit on its budget, a desktop runs the same code with constant bounds, vector
//! instructions and a copy of the transitions. The bits are the same.

use core::iter::zip;
use core::ops::Range;

use super::room::{BLOCK, Cells, Passes, rows_around};
use crate::error::At;
use crate::number::fine::{Fine, Packed};
use crate::number::kernels;
use crate::sequence::hmm::HmmView;
use crate::sequence::hmm::counts::Counts;
use crate::sequence::hmm::matrix::{IS_DESKTOP, add_rows, combine, multiply, transpose};
use crate::sequence::hmm::survey::safe_size;
use crate::work::budget::Flow;
use crate::work::pace::{Pace, Pacing, Unpaced, pieces};
use crate::{Real, Result, Word};

/// A row is summed in runs of so many states, which no budget splits.
const RUN: usize = 64;
/// The work of going from one position to the next, whatever the states.
const STEP_COST: u32 = 4;

/// The cells to skip so that a desktop's vector loads do not straddle cache lines.
#[inline(always)]
pub fn padding<T>(cells: &[Word]) -> usize {
    const VECTOR_BYTES: usize = 32;
    let bytes = cells.as_ptr().addr().wrapping_neg() % VECTOR_BYTES;
    if IS_DESKTOP { bytes / size_of::<T>() } else { 0 }
}

/// Room for a copy of the transitions: aligned for a desktop's vectors, and in the backward pass
/// transposed, so that a step is a sum of rows. There is none if the pass may pause, or if the
/// sequence is too short to repay the copy.
#[inline(always)]
fn room_for_copy<'c, T, P: Pacing>(
    spare: &'c mut [T],
    model: &HmmView<T>,
    length: usize,
) -> Option<&'c mut [T]> {
    let size = model.transitions.len();
    spare.get_mut(..size).filter(|_| !P::MAY_PAUSE && size <= length * model.start.len())
}

/// Runs `work` with vector instructions, and with common small sizes as constants.
#[inline(always)]
fn specialised<R>(states: usize, mut work: impl FnMut(usize) -> R) -> R {
    kernels::vectorised(
        #[inline(always)]
        || match states {
            2 => work(2),
            4 => work(4),
            8 => work(8),
            _ => work(states),
        },
    )
}

/// The same part of a row to change, and of two to read.
type Parts<'r, T> = (&'r mut [T], (&'r [T], &'r [T]));

#[inline(always)]
fn parts<'r, T>(
    part: &Range<usize>,
    (target, (left, right)): Parts<'r, T>,
) -> Result<Parts<'r, T>> {
    Ok((target.at_mut(part.clone())?, (left.at(part.clone())?, right.at(part.clone())?)))
}

impl<T: Real> Passes<'_, T> {
    pub(super) fn forward_plain(&mut self, model: &HmmView<T>, pace: &mut Pace) -> Flow {
        if !(IS_DESKTOP && pace.is_free()) {
            return self.forward_with(model, model.start.len(), pace);
        }
        specialised(
            model.start.len(),
            #[inline(always)]
            |states| self.forward_with(model, states, &mut Unpaced),
        )
    }

    pub(super) fn backward_plain(
        &mut self,
        model: &HmmView<T>,
        mut counts: Option<&mut Counts<T>>,
        pace: &mut Pace,
    ) -> Flow {
        if !(IS_DESKTOP && pace.is_free()) {
            return self.backward_with(model, model.start.len(), counts, pace);
        }
        specialised(
            model.start.len(),
            #[inline(always)]
            |states| self.backward_with(model, states, counts.as_deref_mut(), &mut Unpaced),
        )
    }

    #[inline(always)]
    fn forward_with<P: Pacing>(&mut self, model: &HmmView<T>, states: usize, pace: &mut P) -> Flow {
        let (model, length, size) = (*model, self.length, states * states);
        let padding = padding::<T>(self.cells);
        let Cells { table, spare, .. } = Cells::new(self.cells, padding, states, length)?;
        let mut transitions = model.transitions;
        if let Some(copy) = room_for_copy::<T, P>(spare, &model, length) {
            kernels::copy(copy, transitions);
            transitions = copy;
        }
        if self.forward_done == 0 {
            let part = pace.take(states, 1);
            kernels::copy(table.at_mut(part.clone())?, model.start.at(part)?);
        }
        let (steps, scales) = (self.steps.at(..length)?, self.scales.at_mut(..length)?);
        let zeros_are_true = self.survey.zeros_are_true;
        let is_sound = |p: T| (p >= safe_size()) | (zeros_are_true & (p == T::ZERO));
        let ((mut sum, mut is_safe), mut scale) = (self.plain_sum, T::ONE);
        for position in self.forward_done..length {
            let [action, symbol] = *steps.at(position)?;
            let (before, after) = rows_around(table, states, position)?;
            let moves = model.moves_at(position);
            if moves {
                let matrix = transitions.at(action as usize * size..)?.at(..size)?;
                multiply(after, before, matrix, pace.take(size, 1))?;
            } else {
                let part = pace.take(states, 1);
                kernels::copy(after.at_mut(part.clone())?, before.at(part)?);
            }
            let emissions = model.emissions(symbol)?.at(..states)?;
            for run in pace.take(states.div_ceil(RUN), 2 * states.min(RUN) as u32 + STEP_COST) {
                let part = run * RUN..states.min((run + 1) * RUN);
                let weights = after.at(part.clone())?;
                let own = kernels::dot(emissions.at(part)?, weights);
                let are_safe = weights.iter().fold(true, |all, &weight| all & is_sound(weight));
                (sum, is_safe) =
                    if run == 0 { (own, are_safe) } else { (sum + own, is_safe & are_safe) };
                self.plain_sum = (sum, is_safe);
            }
            pace.check()?;
            if !((is_safe || !moves) && sum >= safe_size()) {
                self.restart_as(true);
                return pace.end_step();
            }
            scale = T::power_of_two(-sum.exponent());
            let (weights, factors) = parts(&pace.take(states, 1), (after, (emissions, emissions)))?;
            combine(weights, factors, |&weight, p, _| weight * (p * scale));
            pace.end_step()?;
            *scales.at_mut(position)? = scale;
            self.recursion.halvings += i64::from(sum.exponent());
            self.forward_done = position + 1;
        }
        self.recursion.total = Packed::new(Fine::new(sum * scale));
        Ok(())
    }

    #[inline(always)]
    fn backward_with<P: Pacing>(
        &mut self,
        model: &HmmView<T>,
        states: usize,
        mut counts: Option<&mut Counts<T>>,
        pace: &mut P,
    ) -> Flow {
        let (model, length, size) = (*model, self.length, states * states);
        let padding = padding::<T>(self.cells);
        let Cells { table, beta, messages, spare } =
            Cells::new(self.cells, padding, states, length)?;
        let mut columns = room_for_copy::<T, P>(spare, &model, length);
        if let Some(columns) = &mut columns {
            transpose(columns, model.transitions, states);
        }
        if self.backward_done == 0 && length > 0 {
            let last = T::ONE / self.recursion.total.get().narrow();
            beta.at_mut(pace.take(states, 1))?.fill(last);
        }
        let (steps, scales) = (self.steps.at(..length)?, self.scales.at(..length)?);
        while self.counted < length {
            let block = (length - self.counted).saturating_sub(BLOCK)..length - self.counted;
            let mut tables = counts.as_mut().map(|counts| counts.recent(&model)).transpose()?;
            for position in (block.start..length - self.backward_done).rev() {
                let ([action, symbol], scale) = (*steps.at(position)?, *scales.at(position)?);
                if IS_DESKTOP && states > BLOCK {
                    kernels::prefetch(
                        table.at(position.saturating_sub(1) * states..)?.at(..states)?,
                    );
                }
                let alpha = table.at_mut((position + 1) * states..)?.at_mut(..states)?;
                let message =
                    messages.at_mut((position - block.start) * states..)?.at_mut(..states)?;
                let emissions = model.emissions(symbol)?.at(..states)?;

                let part = pace.take(states, STEP_COST);
                let (own, (emissions, later)) = parts(&part, (message, (emissions, beta)))?;
                let alpha = alpha.at_mut(part.clone())?;
                combine(own, (emissions, later), |_, p, later| p * scale * later);
                // In a state that cannot be reached, β could grow without limit.
                combine(
                    own,
                    (alpha, alpha),
                    |&own, alpha, _| if alpha > T::ZERO { own } else { alpha },
                );
                if let Some(tables) = &mut tables {
                    let emitted =
                        tables.emissions.at_mut(symbol as usize * states..)?.at_mut(part)?;
                    combine(emitted, (alpha, later), |&count, alpha, later| count + alpha * later);
                } else {
                    zip(alpha, later).for_each(|(alpha, &later)| *alpha *= later);
                }

                if !model.moves_at(position) {
                    let part = pace.take(states, 1);
                    kernels::copy(beta.at_mut(part.clone())?, message.at(part)?);
                } else if let Some(columns) = &columns {
                    multiply(
                        beta,
                        message,
                        columns.at(action as usize * size..)?.at(..size)?,
                        0..size,
                    )?;
                } else {
                    step_back(beta, model.transitions(action)?, message, pace.take(size, 1))?;
                }
                pace.end_step()?;
                self.backward_done = length - position;
            }

            if let Some(tables) = tables {
                if block.start == 0 {
                    let (start, factors) =
                        parts(&pace.take(states, 1), (tables.start, (table, beta)))?;
                    combine(start, factors, |&count, alpha, beta| count + alpha * beta);
                }
                let mut first = block.start + usize::from(!model.moves_at(block.start));
                while let rest @ &[[action, _], ..] = steps.at(first..block.end)? {
                    let run = rest.iter().take_while(|step| step[0] == action).count();
                    let matrix =
                        tables.transitions.at_mut(action as usize * size..)?.at_mut(..size)?;
                    let messages =
                        messages.at((first - block.start) * states..)?.at(..run * states)?;
                    let alphas = table.at(first * states..)?.at(..messages.len())?;
                    count_transitions(
                        matrix,
                        (alphas, messages),
                        states,
                        pace.take(size, run as u32),
                    )?;
                    first += run;
                }
            }
            if let Some(counts) = &mut counts {
                counts.end_step(block.len(), pace)?;
            }
            self.counted = length - block.start;
        }
        Ok(())
    }
}

/// Part of β = transitions·message, summed in the same order as with the transposed copy. Inlined
/// on a desktop, it would keep that case from being vectorised.
#[cfg_attr(not(target_os = "none"), inline(never))]
fn step_back<T: Real>(
    beta: &mut [T],
    transitions: &[T],
    message: &[T],
    part: Range<usize>,
) -> Result<()> {
    for (from, columns) in pieces(part, message.len()) {
        let (row, sum) =
            (transitions.at(from * message.len() + columns.start..)?, beta.at_mut(from)?);
        let start = if columns.start == 0 { T::ZERO } else { *sum };
        *sum = zip(row, message.at(columns)?).fold(start, |sum, (&p, &weight)| sum + p * weight);
    }
    Ok(())
}

/// Part of matrix += Σ over steps of α ⊗ message.
#[inline(always)]
fn count_transitions<T: Real>(
    matrix: &mut [T],
    (alphas, messages): (&[T], &[T]),
    states: usize,
    part: Range<usize>,
) -> Result<()> {
    let factors = |from: usize| {
        alphas.chunks_exact(states.max(1)).filter_map(move |alpha| alpha.get(from).copied())
    };
    if IS_DESKTOP && part.len() == matrix.len() {
        for (from, row) in matrix.chunks_exact_mut(states.max(1)).enumerate() {
            add_rows(row, 0..states, factors(from), messages);
        }
        return Ok(());
    }
    for (from, columns) in pieces(part, states) {
        add_rows(
            matrix.at_mut(from * states..)?.at_mut(..states)?,
            columns,
            factors(from),
            messages,
        );
    }
    Ok(())
}
