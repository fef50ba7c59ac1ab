//! The sweep h ← Th in integers.
//!
//! Adding a constant to every value changes no choice and no bound. So each sweep moves the values
//! to the middle of the range from 0 to 2³⁰ units, and only their differences need fit. If the
//! model has an anchor, that stays in the middle instead. Every sweep then rounds alike, and so the
//! values come to rest.

use core::mem::{replace, swap};

use super::bellman::{NO_CHOICE, action_value, mean};
use super::kernel;
use super::model::{IntegerMdp, ROOM};
use crate::error::{At, OrRefuse, require};
use crate::mdp::bellman::{Choice, NO_PAIR};
use crate::mdp::pass::{Pass, Scan};
use crate::mdp::span::Span;
use crate::mdp::sweep::{open_if_large, pays_for_whole};
use crate::number::fixed::high_product;
use crate::work::budget::{Budget, Flow};
use crate::{Error, Result};

const NO_SPAN: Span<i32> = Span { low: i32::MAX, high: i32::MIN };

fn include(span: &mut Span<i32>, value: i32) {
    *span = Span { low: span.low.min(value), high: span.high.max(value) };
}

/// What a finished sweep showed.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// The residuals Th − h, less the shift.
    pub residuals: Span<i32>,
    /// What was subtracted from every value.
    pub shift: i32,
}

#[derive(Debug)]
pub(super) struct Sweeper<'a> {
    pub model: IntegerMdp<'a>,
    pub values: &'a mut [u32],
    /// The room that a sweep writes to, and then swaps with `values`.
    spare: &'a mut [u32],
    /// The pair that each state takes.
    pub policy: &'a mut [u32],
    pub pass: Pass,
    shift: i32,
    written: Span<i32>,
    residuals: Span<i32>,
    /// For a backup in pieces: the current pair's sum so far, and the best of the earlier pairs.
    sum: u32,
    best: Choice<i32>,
}

impl<'a> Sweeper<'a> {
    /// Starts from tables that are all 0.
    pub fn new(model: IntegerMdp<'a>, [values, spare, policy]: [&'a mut [u32]; 3]) -> Self {
        Self {
            pass: Pass::new(&model.view),
            model,
            values,
            spare,
            policy,
            shift: -ROOM,
            written: NO_SPAN,
            residuals: NO_SPAN,
            sum: 0,
            best: NO_CHOICE,
        }
    }

    /// Backs up every state, and makes the results the values.
    pub fn back_up_every_state(&mut self, budget: &mut Budget) -> Flow<Round> {
        for state in self.pass.done as usize..self.values.len() {
            let work = || self.model.view.state_work(state);
            let is_open = self.pass.scan.is_open;
            let best = if !is_open && (budget.is_unlimited() || pays_for_whole(budget, work())) {
                kernel::best(&self.model, self.values, state).or_refuse(Error::DamagedImage)?
            } else {
                if !is_open {
                    let work = work();
                    open_if_large(&mut self.pass.scan, work)?;
                }
                self.best_in_pieces(state, budget)?
            };
            self.write(state, best)?;
        }
        self.pass.end()?;
        swap(&mut self.values, &mut self.spare);
        let Span { low, high } = replace(&mut self.written, NO_SPAN);
        let is_anchored = (self.model.anchor as usize) < self.values.len();
        let twice_centre = if is_anchored { 2 * ROOM } else { low + high };
        let centre = high_product(self.model.discount(), twice_centre.cast_unsigned());
        let shift = replace(&mut self.shift, centre.cast_signed() - ROOM);
        Ok(Round { residuals: replace(&mut self.residuals, NO_SPAN), shift })
    }

    /// The first of a state's best pairs, in plain code that can pause.
    #[inline(never)]
    fn best_in_pieces(&mut self, state: usize, budget: &mut Budget) -> Flow<Choice<i32>> {
        let (model, discount) = (&self.model.view, self.model.discount());
        let pairs = model.own_pairs(state)?;
        while let Some(piece) = self.pass.scan.next_piece(model, &pairs, budget)? {
            self.sum += mean(piece.row.successors, piece.row.probabilities, self.values)?;
            if piece.ends_row {
                let sum = replace(&mut self.sum, 0);
                self.best.consider(piece.pair, action_value(piece.row.reward, discount, sum));
            }
        }
        self.pass.scan = Scan::default();
        Ok(replace(&mut self.best, NO_CHOICE))
    }

    #[inline(always)]
    fn write(&mut self, state: usize, Choice { pair, score }: Choice<i32>) -> Result<()> {
        let old = *self.values.at(state)? / 2;
        // A terminal state stays where it is, and earns nothing.
        let score =
            if pair == NO_PAIR { action_value(0, self.model.discount(), old) } else { score };
        // Only a value that is out of range can wrap, and then not into it.
        let new = score.wrapping_sub(self.shift);
        require((1..2 * ROOM).contains(&new), Error::TooLarge)?;
        include(&mut self.written, new);
        include(&mut self.residuals, new - old.cast_signed());
        (*self.spare.at_mut(state)?, *self.policy.at_mut(state)?) = (2 * new.cast_unsigned(), pair);
        self.pass.done += 1;
        Ok(())
    }
}
