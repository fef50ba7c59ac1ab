//! The forward and backward passes over one sequence.
//!
//! Row 0 of the table is the start distribution, and row t + 1 is α after step t. Plain rows are
//! scaled by powers of two, which is exact. If any state's predicted weight comes near underflow,
//! the pass starts again in wide floats.

use core::iter::zip;
use core::ops::Range;

use super::HmmView;
use super::matrix::{IS_DESKTOP, add_rows, combine, rows_of, sum_rows, transpose};
use super::weight::{Weight, safe_size};
use crate::error::{At, require};
use crate::memory::{Arena, words_for};
use crate::steps::{Flow, Steps};
use crate::wide::Wide;
use crate::{Error, Real, Result, Word, kernels};

/// The steps in a block of work. Their transitions are counted together.
const BLOCK: usize = 8;

/// Expected counts, laid out as the model's numbers. A transition's still lacks the factor of
/// its own probability.
#[derive(Debug)]
pub struct Counts<'a, T> {
    pub start: &'a mut [T],
    pub transitions: &'a mut [T],
    pub emissions: &'a mut [T],
}

/// One sequence, and the room to work on it.
#[derive(Debug)]
pub struct Passes<'a, T> {
    /// Each step's action and symbol.
    steps: &'a mut [[u32; 2]],
    length: usize,
    /// The model's, though one with no actions counts as having one.
    actions: u32,
    symbols: u32,
    scales: &'a mut [T],
    /// The table, then β, then a block's worth of β times the emissions and the scale.
    pub cells: &'a mut [Word],
    /// Whether a plain zero must be a true one, because the model has no tiny numbers.
    zeros_are_true: bool,
    pub is_wide: bool,
    halvings: i32,
    /// The sum of the last row.
    last_sum: Wide<T>,
}

/// The cells as one kind of number.
struct Cells<'c, E> {
    table: &'c mut [E],
    beta: &'c mut [E],
    messages: &'c mut [E],
    /// What is left: for plain floats, at least half.
    spare: &'c mut [E],
}

/// Room for a copy of the transitions: aligned for a desktop's vectors, and in the backward pass
/// transposed, so that a step is a sum of rows. There is none if the sequence is too short to
/// repay the copy.
#[inline(always)]
fn room_for_copy<'c, T, E: Weight<T>>(
    spare: &'c mut [E],
    model: &HmmView<T>,
    length: usize,
) -> Option<&'c mut [E]> {
    let size = model.transitions.len();
    let pays = IS_DESKTOP && !E::IS_WIDE && size <= length * model.start.len();
    spare.get_mut(..size).filter(|_| pays)
}

/// The cells to skip so that a desktop's vector loads do not straddle cache lines.
#[inline(always)]
fn padding<T, E: Weight<T>>(cells: &[Word]) -> usize {
    const VECTOR_BYTES: usize = 32;
    let bytes = cells.as_ptr().addr().wrapping_neg() % VECTOR_BYTES;
    if IS_DESKTOP && !E::IS_WIDE { bytes / size_of::<E>() } else { 0 }
}

/// Runs `work` with vector instructions, and on a desktop with common small sizes as constants.
#[inline(always)]
fn specialised<T, E: Weight<T>, R>(states: usize, mut work: impl FnMut(usize) -> R) -> R {
    if E::IS_WIDE || cfg!(target_os = "none") {
        return work(states);
    }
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

impl<'a, T: Real> Passes<'a, T> {
    const fn cell_words(states: usize, capacity: usize) -> usize {
        words_for::<Wide<T>>(states.saturating_mul(capacity.saturating_add(2 + BLOCK)))
    }

    pub const fn memory_words(states: usize, capacity: usize) -> usize {
        words_for::<[u32; 2]>(capacity)
            + words_for::<T>(capacity)
            + Self::cell_words(states, capacity)
    }

    pub fn new(model: &HmmView<T>, capacity: usize, arena: &mut Arena<'a>) -> Result<Self> {
        let mut passes = Self {
            steps: arena.take_as_found(capacity)?,
            length: 0,
            actions: model.actions.max(1),
            symbols: model.symbols,
            scales: arena.take_as_found(capacity)?,
            cells: arena.take_as_found(Self::cell_words(model.start.len(), capacity))?,
            zeros_are_true: false,
            is_wide: false,
            halvings: 0,
            last_sum: Wide::ONE,
        };
        passes.inspect(model);
        Ok(passes)
    }

    pub fn inspect(&mut self, model: &HmmView<T>) {
        self.zeros_are_true =
            model.numbers().all(|p| p == T::ZERO || p >= T::power_of_two(-T::MAX_EXPONENT / 4));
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
        *self.steps.get_mut(self.length).ok_or(Error::Full)? = [action, symbol];
        self.length += 1;
        Ok(())
    }

    pub fn log_likelihood(&self) -> T {
        self.last_sum.ln() + T::from_i32(self.halvings) * T::LN_2
    }

    #[inline(always)]
    fn cells<E: Weight<T>>(
        cells: &mut [Word],
        states: usize,
        length: usize,
    ) -> Result<Cells<'_, E>> {
        let (count, padding) = (size_of_val(cells) / size_of::<E>(), padding::<T, E>(cells));
        let (table, rest) = Arena::new(cells)
            .take_as_found(count)?
            .at_mut(padding..)?
            .split_at_mut_checked(states * (length + 1))
            .ok_or(Error::OutOfRange)?;
        let (beta, rest) = rest.split_at_mut_checked(states).ok_or(Error::OutOfRange)?;
        let (messages, spare) =
            rest.split_at_mut_checked(states * BLOCK).ok_or(Error::OutOfRange)?;
        Ok(Cells { table, beta, messages, spare })
    }

    pub fn forward(&mut self, steps: &mut Steps, model: &HmmView<T>) -> Flow {
        if steps.is_live() {
            self.is_wide = false;
        }
        self.forward_in::<T>(steps, model)?;
        steps.when(self.is_wide, |steps| self.forward_in::<Wide<T>>(steps, model))
    }

    fn forward_in<E: Weight<T>>(&mut self, steps: &mut Steps, model: &HmmView<T>) -> Flow {
        let (states, length) = (model.start.len(), self.length);
        if steps.is_live() {
            let Cells { table, spare, .. } = Self::cells::<E>(self.cells, states, length)?;
            if let Some(copy) = room_for_copy(spare, model, length) {
                zip(copy, model.transitions).for_each(|(cell, &p)| *cell = E::of(p));
            }
            zip(table, model.start).for_each(|(cell, &p)| *cell = E::of(p));
            (self.halvings, self.last_sum) = (0, Wide::ONE);
        }
        let cost = (states + 4) * states * if E::IS_WIDE { 16 } else { 1 };
        steps.each(length.div_ceil(BLOCK), |steps, block| {
            if self.is_wide != E::IS_WIDE {
                return Ok(());
            }
            steps.pay(BLOCK * cost)?;
            let range = block * BLOCK..length.min((block + 1) * BLOCK);
            Ok(specialised::<T, E, _>(
                states,
                #[inline(always)]
                |states| self.forward_block::<E>(model, states, range.clone()),
            )?)
        })
    }

    #[inline(always)]
    fn forward_block<E: Weight<T>>(
        &mut self,
        model: &HmmView<T>,
        states: usize,
        range: Range<usize>,
    ) -> Result<()> {
        let Cells { table, spare, .. } = Self::cells::<E>(self.cells, states, self.length)?;
        let (copy, mut sum) = (room_for_copy(spare, model, self.length), E::zeroed());
        for position in range {
            let [action, symbol] = *self.steps.at(position)?;
            let rows = table.at_mut(position * states..)?.at_mut(..2 * states)?;
            let (before, after) = rows.split_at_mut_checked(states).ok_or(Error::OutOfRange)?;
            let mut is_safe = true;
            if model.moves_at(position) {
                let (factors, size) = (before.iter().copied(), states * states);
                match &copy {
                    Some(copy) => sum_rows(
                        after,
                        factors,
                        copy.at(action as usize * size..)?.at(..size)?,
                        |p| p,
                    ),
                    None => sum_rows(after, factors, model.transitions(action)?.at(..size)?, E::of),
                }
                let is_sound = |p: T| (p >= safe_size()) | (self.zeros_are_true & (p == T::ZERO));
                is_safe = E::IS_WIDE
                    || after.iter().fold(true, |all, weight| all & is_sound(weight.plain()));
            } else {
                kernels::copy(after, before);
            }
            let emissions = model.emissions(symbol)?.at(..states)?;
            sum = E::dot(emissions, after);
            let mut scale = T::ONE;
            if E::IS_WIDE {
                require(!sum.wide().is_zero(), Error::ImpossibleEvidence)?;
            } else if is_safe && sum.plain() >= safe_size() {
                scale = T::power_of_two(-sum.plain().exponent());
                self.halvings = self.halvings.saturating_add(sum.plain().exponent());
            } else {
                self.is_wide = true;
                return Ok(());
            }
            combine(after, (emissions, emissions), |weight, p, _| weight * E::of(p * scale));
            (*self.scales.at_mut(position)?, sum) = (scale, sum * E::of(scale));
        }
        self.last_sum = sum.wide();
        Ok(())
    }

    /// After the forward pass: adds to `counts`, or without them turns each α into a posterior.
    pub fn backward(
        &mut self,
        steps: &mut Steps,
        model: &HmmView<T>,
        counts: Option<&mut Counts<T>>,
    ) -> Flow {
        if self.is_wide {
            self.backward_in::<Wide<T>>(steps, model, counts)
        } else {
            self.backward_in::<T>(steps, model, counts)
        }
    }

    fn backward_in<E: Weight<T>>(
        &mut self,
        steps: &mut Steps,
        model: &HmmView<T>,
        mut counts: Option<&mut Counts<T>>,
    ) -> Flow {
        let (states, length) = (model.start.len(), self.length);
        if steps.is_live() {
            let Cells { beta, spare, .. } = Self::cells::<E>(self.cells, states, length)?;
            beta.fill(E::from_wide(Wide::ONE / self.last_sum));
            if let Some(columns) = room_for_copy(spare, model, length) {
                transpose(columns, model.transitions, states, E::of);
            }
        }
        let cost = 2 * (states + 4) * states * if E::IS_WIDE { 16 } else { 1 };
        steps.chunks(length, (BLOCK, cost), |done| {
            let range = length - done.end..length - done.start;
            specialised::<T, E, _>(
                states,
                #[inline(always)]
                |states| {
                    self.backward_block::<E>(model, states, range.clone(), counts.as_deref_mut())
                },
            )
        })
    }

    #[inline(always)]
    fn backward_block<E: Weight<T>>(
        &mut self,
        model: &HmmView<T>,
        states: usize,
        range: Range<usize>,
        mut counts: Option<&mut Counts<T>>,
    ) -> Result<()> {
        let Cells { table, beta, messages, spare } =
            Self::cells::<E>(self.cells, states, self.length)?;
        let columns = room_for_copy(spare, model, self.length);
        for position in range.clone().rev() {
            let ([action, symbol], scale) = (*self.steps.at(position)?, *self.scales.at(position)?);
            if IS_DESKTOP && states > BLOCK {
                kernels::prefetch(table.at(position.saturating_sub(1) * states..)?.at(..states)?);
            }
            let alpha = table.at_mut((position + 1) * states..)?.at_mut(..states)?;
            let message = messages.at_mut((position - range.start) * states..)?.at_mut(..states)?;
            let emissions = model.emissions(symbol)?.at(..states)?;
            combine(message, (emissions, beta), |_, p, beta| E::of(p * scale) * beta);
            if !E::IS_WIDE {
                // In a state that cannot be reached, β could grow without limit.
                combine(message, (alpha, alpha), |message, alpha, _| {
                    if alpha.plain() > T::ZERO { message } else { alpha }
                });
            }
            if let Some(counts) = &mut counts {
                let emitted =
                    counts.emissions.at_mut(symbol as usize * states..)?.at_mut(..states)?;
                combine(emitted, (alpha, beta), |count, alpha, beta| {
                    count + (alpha * beta).plain()
                });
            } else {
                zip(alpha, &*beta).for_each(|(alpha, &beta)| *alpha = *alpha * beta);
            }
            if let (Some(columns), true) = (&columns, model.moves_at(position)) {
                let columns = columns.at(action as usize * states * states..)?;
                sum_rows(beta, message.iter().copied(), columns.at(..states * states)?, |p| p);
            } else {
                let moves = model.moves_at(position);
                step_back(beta, moves.then_some(model.transitions(action)?), message);
            }
        }
        let Some(counts) = counts else { return Ok(()) };
        if range.start == 0 {
            zip(&mut *counts.start, zip(&*table, &*beta))
                .for_each(|(count, (&alpha, &beta))| *count += (alpha * beta).plain());
        }
        let mut first = range.start + usize::from(!model.moves_at(range.start));
        while let rest @ &[[action, _], ..] = self.steps.at(first..range.end)? {
            let run = rest.iter().take_while(|step| step[0] == action).count();
            let matrix = counts
                .transitions
                .at_mut(action as usize * states * states..)?
                .at_mut(..states * states)?;
            let messages = messages.at((first - range.start) * states..)?.at(..run * states)?;
            count_transitions(
                matrix,
                table.at(first * states..)?.at(..messages.len())?,
                messages,
                states,
            );
            first += run;
        }
        Ok(())
    }

    /// After a backward pass without counts.
    pub fn posterior(&self, states: usize, position: usize, state: usize) -> Result<T> {
        require(position < self.length && state < states, Error::OutOfRange)?;
        let index = (position + 1) * states + state;
        if self.is_wide {
            let cells: &[Wide<T>] =
                bytemuck::try_cast_slice(self.cells).map_err(|_| Error::Misaligned)?;
            return Ok(cells.at(index)?.narrow().smaller(T::ONE));
        }
        let cells: &[T] = bytemuck::try_cast_slice(self.cells).map_err(|_| Error::Misaligned)?;
        Ok(cells.at(padding::<T, T>(self.cells) + index)?.smaller(T::ONE))
    }
}

/// β = transitions·message, summed in the same order as with the transposed copy. Inlined on a
/// desktop, it would keep that case from being vectorised.
#[inline(never)]
fn step_back<T: Real, E: Weight<T>>(beta: &mut [E], transitions: Option<&[T]>, message: &[E]) {
    let Some(transitions) = transitions else { return kernels::copy(beta, message) };
    for (beta, row) in zip(beta, rows_of(transitions, message.len())) {
        let terms = zip(row, message).filter(|term| !E::IS_WIDE || *term.0 > T::ZERO);
        *beta = terms.fold(E::zeroed(), |sum, (&p, &weight)| sum + E::of(p) * weight);
    }
}

/// matrix += Σ over steps of α ⊗ message.
#[inline(always)]
fn count_transitions<T: Real, E: Weight<T>>(
    matrix: &mut [T],
    alphas: &[E],
    messages: &[E],
    states: usize,
) {
    let width = states.max(1);
    for (from, row) in matrix.chunks_exact_mut(width).enumerate() {
        let factors = alphas.chunks_exact(width).filter_map(|alpha| alpha.get(from).copied());
        if E::IS_WIDE {
            for (factor, message) in zip(factors, rows_of(messages, width)) {
                zip(&mut *row, message)
                    .for_each(|(count, &message)| *count += (factor * message).plain());
            }
        } else {
            add_rows(row, factors.map(E::plain), messages, E::plain);
        }
    }
}
