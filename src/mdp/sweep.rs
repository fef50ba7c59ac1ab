//! Passes over the states, which pause when the budget ends.

use super::bellman::{Bellman, Choice};
use super::scan::Scan;
use super::solver::{Criterion, Next, Recipe, Stage, Step, Stop};
use super::{MdpView, Solver};
use crate::error::{At, require};
use crate::work::budget::Budget;
use crate::{Error, Real, Result};

/// With no tolerance given, a bound this small beside the values is enough.
const RELATIVE_TOLERANCE: f32 = 1e-10;
/// A run gives up after 2³³ work units, but within this range of passes.
const FEWEST_PASSES: u32 = 20_000;
const MOST_PASSES: u32 = 20_000_000;
/// A backup of more units than this is made in pieces, unless the budget covers it.
const LARGEST_BLOCK: u32 = 64;
/// The work units in a visit to a state, besides what it scans.
const VISIT_WORK: u32 = 2;

/// Pays for a whole backup, if it is small or fits.
#[inline(always)]
pub(super) fn pays_for_whole(budget: &mut Budget, work: u32) -> bool {
    work <= LARGEST_BLOCK.max(budget.left()) && budget.spend(work)
}

/// Pauses before a backup that was not paid for, unless it is one to make in pieces.
#[inline(always)]
pub(super) fn pause_unless_large(work: u32) -> core::result::Result<(), Stop> {
    if work > LARGEST_BLOCK { Ok(()) } else { Err(Stop::Paused) }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Range<T> {
    pub low: T,
    pub high: T,
}

impl<T: Real> Range<T> {
    pub const EMPTY: Self = Self { low: T::INFINITY, high: T::NEG_INFINITY };

    #[inline(always)]
    pub fn include(&mut self, value: T) {
        *self = Self { low: self.low.smaller(value), high: self.high.larger(value) };
    }

    pub fn centre(self) -> T {
        T::HALF * self.low + T::HALF * self.high
    }

    pub fn span(self) -> T {
        self.high - self.low
    }

    pub fn magnitude(self) -> T {
        self.low.abs().larger(self.high.abs())
    }
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sweep<T> {
    /// The states done in this pass.
    pub cursor: u32,
    pub passes: u32,
    /// Certificates made.
    pub rounds: u32,
    /// Passes since the last certificate.
    pub inner: u32,
    pub changed: bool,
    /// Whether the next backup reads the guess, and not the certified values.
    pub guessing: bool,
    /// Whether a faster method has stalled, and value iteration has taken over.
    pub plain: bool,
    /// The values that are read, those that are written, and the residuals Th − h.
    pub source: Range<T>,
    pub target: Range<T>,
    pub residuals: Range<T>,
    /// The span of the residuals at the last certificate, and the narrowest so far.
    pub span: T,
    pub best_span: T,
    pub best_round: u32,
    /// A span that would end the run.
    pub wanted_span: T,
}

impl<T: Real> Sweep<T> {
    pub const START: Self = Self {
        cursor: 0,
        passes: 0,
        rounds: 0,
        inner: 0,
        changed: false,
        guessing: false,
        plain: false,
        source: Range { low: T::ZERO, high: T::ZERO },
        target: Range::EMPTY,
        residuals: Range::EMPTY,
        span: T::INFINITY,
        best_span: T::INFINITY,
        best_round: 0,
        wanted_span: T::ZERO,
    };

    /// Makes the values that were written the ones to read, and gives the residuals.
    pub fn turn(&mut self) -> Range<T> {
        self.source = core::mem::replace(&mut self.target, Range::EMPTY);
        core::mem::replace(&mut self.residuals, Range::EMPTY)
    }

    /// The certificates since the span last shrank.
    pub fn stalled_rounds(&mut self) -> u32 {
        if self.span < self.best_span {
            (self.best_span, self.best_round) = (self.span, self.rounds);
        }
        self.rounds - self.best_round
    }
}

impl<T: Real> Recipe<T> {
    /// Value iteration: back up every state, conclude, and repeat.
    pub fn value_iteration(criterion: Criterion, conclude: Stage<T>) -> Self {
        Self {
            criterion,
            first: back_up_best,
            backup: back_up_best,
            conclude,
            resume: back_up_best,
            evaluating: false,
            absolute: false,
            steps: 0,
        }
    }
}

/// A synchronous sweep of the Bellman optimality operator.
pub(super) fn back_up_best<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.back_up(
        budget,
        |bellman, state, _| bellman.model.state_work(state),
        #[inline(always)]
        |bellman, values, state, _| bellman.best(values, state),
        |bellman, at, _, scan, budget| {
            bellman.best_of(at, bellman.model.own_pairs(at.1)?, scan, budget)
        },
    )?;
    Ok(Next::Go(solver.recipe.conclude))
}

impl<T: Real> Solver<'_, T> {
    /// What a sweep subtracts from every value, so that `f32` works at discounts near 1.
    /// Terminal states pin the values instead.
    pub(super) fn shift(&self) -> T {
        let pinned = self.model.has_terminals || self.recipe.absolute;
        if pinned { T::ZERO } else { self.sweep.source.centre() }
    }

    /// A bound on the rounding error in each residual of a sweep, whose largest is `residual`.
    /// The best action's reward is within two values of its residual, and no other's matters.
    pub(super) fn noise(&self, residual: T) -> T {
        let mixed = if self.weights.is_empty() { 0 } else { self.model.actions };
        let operations = self.model.most_successors.saturating_add(mixed).saturating_add(8);
        let reward = self.model.reward_unit + self.mixed_reward + residual;
        let size = reward + T::TWO * self.sweep.source.magnitude();
        T::from_u32(operations) * T::ROUNDOFF * size
    }

    /// The bound at which to stop, for answers of about this size.
    pub(super) fn goal(&self, size: T) -> T {
        let automatic = self.tolerance == T::ZERO;
        if automatic { T::from_f32(RELATIVE_TOLERANCE) * size } else { self.tolerance }
    }

    /// Makes the values just written the certified ones, and gives their residuals.
    pub(super) fn adopt(&mut self) -> Range<T> {
        core::mem::swap(&mut self.values, &mut self.next_values);
        let residuals = self.sweep.turn();
        self.sweep.span = residuals.span();
        self.sweep.rounds += 1;
        (self.sweep.guessing, self.sweep.inner) = (false, 0);
        residuals
    }

    /// The most passes that a run may make.
    pub(super) fn pass_limit(model: &MdpView<T>) -> u32 {
        let work = u32::try_from(model.sweep_work()).unwrap_or(u32::MAX);
        (u32::MAX / work.max(1)).saturating_mul(2).clamp(FEWEST_PASSES, MOST_PASSES)
    }

    pub(super) fn end_pass(&mut self) -> Result<()> {
        self.sweep.cursor = 0;
        self.sweep.passes += 1;
        let passes = self.sweep.passes;
        require(
            passes <= FEWEST_PASSES || passes <= Self::pass_limit(&self.model),
            Error::NotConverged,
        )
    }

    /// Writes each state's backup to `next_values`: by `choose` at a cost of `work`, or if that is
    /// too much, by `choose_in_pieces`. Each is also given the state's pair in the policy so far.
    #[inline(always)]
    pub(super) fn back_up(
        &mut self,
        budget: &mut Budget,
        work: impl Fn(&Bellman<'_, T>, usize, u32) -> u32,
        choose: impl Fn(&Bellman<'_, T>, &[T], usize, u32) -> Option<Choice<T>>,
        choose_in_pieces: impl Fn(
            &Bellman<'_, T>,
            (&[T], usize),
            u32,
            &mut Scan<T>,
            &mut Budget,
        ) -> core::result::Result<Choice<T>, Stop>,
    ) -> core::result::Result<(), Stop> {
        let (bellman, shift) = (Bellman::new(self.model), self.shift());
        // Half steps make a periodic chain settle (Schweitzer 1971).
        let step = if self.recipe.criterion == Criterion::Average { T::HALF } else { T::ONE };
        let source: &[T] = if self.sweep.guessing { self.guess } else { self.values };
        let states = bellman.model.pair_ends.len();
        let (Some(source), Some(next_values), Some(policy)) = (
            source.get(..states),
            self.next_values.get_mut(..states),
            self.policy.get_mut(..states),
        ) else {
            return Err(Error::OutOfRange.into());
        };

        let sweep = &mut self.sweep;
        let settle = |own: T, choice: Choice<T>, ranges: (&mut Range<T>, &mut Range<T>)| {
            let residual = choice.gain - bellman.model.stopping * own;
            let value = (own - shift) + step * residual;
            ranges.0.include(residual);
            ranges.1.include(value);
            (value, choice.pair)
        };
        loop {
            let (start, mut end) = (sweep.cursor as usize, states);
            if self.scan.is_open {
                end = start;
            } else if !budget.is_unlimited() {
                let mut rest = policy.iter().enumerate().skip(start);
                let unpaid = rest
                    .find(|&(state, &pair)| !pays_for_whole(budget, work(&bellman, state, pair)));
                end = unpaid.map_or(states, |(state, _)| state);
            }
            let (mut residuals, mut target) = (sweep.residuals, sweep.target);
            for state in start..end.min(states) {
                let (Some(&own), Some(value), Some(pair)) =
                    (source.get(state), next_values.get_mut(state), policy.get_mut(state))
                else {
                    break;
                };
                let choice = choose(&bellman, source, state, *pair).ok_or(Error::DamagedImage)?;
                (*value, *pair) = settle(own, choice, (&mut residuals, &mut target));
            }
            (sweep.residuals, sweep.target, sweep.cursor) = (residuals, target, end as u32);

            let Some(pair) = policy.get_mut(end) else { return Ok(self.end_pass()?) };
            pause_unless_large(work(&bellman, end, *pair))?;
            let choice = choose_in_pieces(&bellman, (source, end), *pair, &mut self.scan, budget)?;
            (*next_values.at_mut(end)?, *pair) =
                settle(*source.at(end)?, choice, (&mut sweep.residuals, &mut sweep.target));
            sweep.cursor += 1;
        }
    }

    /// Visits every state, and tells whether any visit reported a change. Passes alternate in
    /// direction, so that a change runs the length of a chain in either. A visit pays for what it
    /// reads of a state's pairs, through the [scan](super::scan).
    #[inline(always)]
    pub(super) fn pass(
        &mut self,
        budget: &mut Budget,
        visit: impl Fn(&mut Self, usize, &mut Budget) -> core::result::Result<bool, Stop>,
    ) -> core::result::Result<bool, Stop> {
        let (states, backwards) = (self.model.states(), self.sweep.passes % 2 == 1);
        for done in self.sweep.cursor..states {
            let state = if backwards { states - 1 - done } else { done } as usize;
            self.sweep.cursor = done;
            if !self.scan.is_open && !budget.spend(VISIT_WORK) {
                return Err(Stop::Paused);
            }
            self.sweep.changed |= visit(self, state, budget)?;
            self.scan.is_open = false;
        }
        self.end_pass()?;
        Ok(core::mem::take(&mut self.sweep.changed))
    }

    /// A state's pair with the best reward, and whether no action leaves the state.
    pub(super) fn survey(
        &mut self,
        state: usize,
        budget: &mut Budget,
    ) -> core::result::Result<(Choice<T>, bool), Stop> {
        let (pairs, successors) = (self.model.own_pairs(state)?, self.model.successors_of(state)?);
        // Every pair has a successor, so this covers the pairs too.
        while let Some(range) = self.scan.range(successors.len(), budget)? {
            self.scan.flag |=
                successors.at(range.clone())?.iter().any(|&next| next as usize != state);
            for pair in pairs.start + range.start..pairs.end.min(pairs.start + range.end) {
                self.scan.offer(pair as u32, *self.model.rewards.at(pair)?);
            }
        }
        Ok((self.scan.best, !self.scan.flag))
    }
}
