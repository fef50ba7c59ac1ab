//! The synchronous sweep h ← Th, and the tables that every method works on.

use core::mem::{replace, swap};
use core::ops::Range;

use super::bellman::{Backup, Choice, only};
use super::kernel::Kernel;
use super::model::MdpView;
use super::pass::{Pass, Scan};
use super::span::Span;
use crate::error::{At, OrRefuse};
use crate::work::budget::{Budget, Flow, Stop};
use crate::{Error, Real, Result};

/// A backup of more units than this is made in pieces, unless the budget covers it.
const LARGEST_BLOCK: u32 = 64;

/// A model, and an entry for each of its states.
#[derive(Debug)]
pub(super) struct Tables<'a, T> {
    pub model: MdpView<'a, T>,
    pub values: &'a mut [T],
    /// The room that a sweep writes to, and then swaps with `values`. Until the next sweep it is
    /// free, and a method may borrow it.
    pub spare: &'a mut [T],
    /// The pair that each state takes.
    pub policy: &'a mut [u32],
}

/// The room of some numbers, borrowed to hold an integer for each.
#[inline(always)]
pub(super) fn as_integers<T: Real>(room: &mut [T]) -> &mut [u32] {
    let count = room.len();
    bytemuck::try_cast_slice_mut(room).ok().and_then(|all| all.get_mut(..count)).unwrap_or_default()
}

/// A way to back up one state: T itself, or the operator of a policy.
trait Operator<T: Real>: Copy {
    /// The work units for a state whose pair in the policy is `pair`.
    fn work(self, model: &MdpView<T>, state: usize, pair: u32) -> u32;

    /// The backup in one go.
    fn whole(self, kernel: &Kernel<T>, at: (&[T], usize), pair: u32) -> Option<Choice<T>>;

    /// The pairs that it chooses among.
    fn pairs(self, model: &MdpView<T>, state: usize, pair: u32) -> Result<Range<usize>>;
}

/// The Bellman optimality operator, which takes the best action.
#[derive(Clone, Copy)]
struct Best;

impl<T: Real> Operator<T> for Best {
    #[inline]
    fn work(self, model: &MdpView<T>, state: usize, _: u32) -> u32 {
        model.state_work(state)
    }

    #[inline(always)]
    fn whole(
        self,
        kernel: &Kernel<T>,
        (values, state): (&[T], usize),
        _: u32,
    ) -> Option<Choice<T>> {
        kernel.best(values, state)
    }

    fn pairs(self, model: &MdpView<T>, state: usize, _: u32) -> Result<Range<usize>> {
        model.own_pairs(state)
    }
}

/// The operator that keeps each state's pair in the policy.
#[derive(Clone, Copy)]
struct Given;

impl<T: Real> Operator<T> for Given {
    #[inline]
    fn work(self, model: &MdpView<T>, _: usize, pair: u32) -> u32 {
        2 + model.row_length(pair)
    }

    #[inline(always)]
    fn whole(self, kernel: &Kernel<T>, at: (&[T], usize), pair: u32) -> Option<Choice<T>> {
        kernel.given(at.0, at.1, pair)
    }

    fn pairs(self, _: &MdpView<T>, _: usize, pair: u32) -> Result<Range<usize>> {
        Ok(only(pair))
    }
}

/// Pays for a whole backup, if it is small or fits.
#[inline]
pub(super) fn pays_for_whole(budget: &mut Budget, work: u32) -> bool {
    work <= LARGEST_BLOCK.max(budget.left()) && budget.spend(work)
}

/// For a backup that was not paid for: pauses, unless it is one to make in pieces.
pub(super) fn open_if_large(scan: &mut Scan, work: u32) -> Flow {
    scan.is_open = work > LARGEST_BLOCK;
    if scan.is_open { Ok(()) } else { Err(Stop::Paused) }
}

/// What a finished sweep showed.
#[derive(Clone, Copy)]
pub(super) struct Round<T> {
    /// The residuals Th − h.
    pub residuals: Span<T>,
    /// A bound on the rounding error in each of them.
    pub noise: T,
    /// What was subtracted from every value.
    pub shift: T,
}

/// Whose actions a sweep takes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Actions<'a, T> {
    Best,
    /// The caller's, which are in the policy.
    Given,
    Randomised {
        /// A row over all actions for each state.
        weights: &'a [T],
        /// The largest mean size of the rewards that one state mixes. They may cancel.
        reward_size: T,
    },
}

#[derive(Debug)]
pub(super) struct Sweeper<'a, T> {
    pub tables: Tables<'a, T>,
    pub pass: Pass,
    pub backup: Backup<T>,
    pub actions: Actions<'a, T>,
    /// The sweep for those actions. It is a pointer so that firmware links only the ones in use.
    pub sweep: fn(&mut Sweeper<T>, &mut Budget) -> Flow,
    /// The share of its residual that a value moves by.
    pub step: T,
    /// Whether a sweep recentres the values on 0, so that `f32` works at discounts near 1.
    pub recentres: bool,
    /// What this sweep subtracts from every value, to do that.
    shift: T,
    /// Values that a shortcut has improved. The next sweep reads them if `has_guess`.
    pub guess: &'a mut [T],
    pub has_guess: bool,
    /// The values that this sweep reads, and those that it has written, with their residuals.
    pub read: Span<T>,
    pub written: Span<T>,
    pub residuals: Span<T>,
    /// The sweeps whose values have been adopted.
    pub rounds: u32,
}

impl<'a, T: Real> Sweeper<'a, T> {
    /// Starts from values that are all 0.
    pub fn new(tables: Tables<'a, T>) -> Self {
        Self {
            pass: Pass::new(&tables.model),
            tables,
            backup: Backup::NEW,
            actions: Actions::Best,
            sweep: |sweeper, budget| sweeper.sweep_with(Best, budget),
            step: T::ONE,
            recentres: true,
            shift: T::ZERO,
            guess: &mut [],
            has_guess: false,
            read: Span { low: T::ZERO, high: T::ZERO },
            written: Span::EMPTY,
            residuals: Span::EMPTY,
            rounds: 0,
        }
    }

    /// Drops any pass that is under way.
    pub fn restart(&mut self) {
        (self.pass, self.backup) = (Pass::new(&self.tables.model), Backup::NEW);
        (self.written, self.residuals) = (Span::EMPTY, Span::EMPTY);
        (self.has_guess, self.rounds) = (false, 0);
    }

    /// Backs up every state, and makes the results the values.
    #[inline(always)]
    pub fn back_up_every_state(&mut self, budget: &mut Budget) -> Flow<Round<T>> {
        (self.sweep)(self, budget)?;
        let (shift, noise) = (self.shift, self.noise()(self.residuals.magnitude()));
        swap(&mut self.tables.values, &mut self.tables.spare);
        (self.has_guess, self.rounds) = (false, self.rounds + 1);
        Ok(Round { residuals: self.turn(), noise, shift })
    }

    /// Notes that what was written is to be read next, and gives its residuals.
    pub fn turn(&mut self) -> Span<T> {
        self.read = replace(&mut self.written, Span::EMPTY);
        // Terminal states pin the values, so a model that has them is never recentred.
        let recentres = self.recentres && !self.tables.model.findings.has_terminals;
        self.shift = if recentres { self.read.centre() } else { T::ZERO };
        replace(&mut self.residuals, Span::EMPTY)
    }

    /// Bounds the rounding error in a residual of this sweep, from the residual's size. The best
    /// action's reward is within two values of its residual, and no other's matters.
    pub fn noise(&self) -> impl Fn(T) -> T + use<T> {
        let model = &self.tables.model;
        let (mixed, reward_size) = match self.actions {
            Actions::Randomised { reward_size, .. } => (model.actions, reward_size),
            _ => (0, T::ZERO),
        };
        let operations = model.findings.most_successors.saturating_add(mixed).saturating_add(8);
        let (reward, values) =
            (model.findings.reward_unit + reward_size, T::TWO * self.read.magnitude());
        move |residual| T::from_u32(operations) * T::ROUNDOFF * (reward + residual + values)
    }

    /// A sweep into `spare` that keeps each state's pair.
    pub fn sweep_policy(&mut self, budget: &mut Budget) -> Flow {
        self.sweep_with(Given, budget)
    }

    /// Writes each state's backup to `spare`, and its pair to the policy.
    #[inline(always)]
    fn sweep_with(&mut self, operator: impl Operator<T>, budget: &mut Budget) -> Flow {
        loop {
            let end = self.pay_for_whole_states(operator, budget);
            self.back_up_whole_states(operator, end)?;
            if end == self.tables.policy.len() {
                return Ok(self.pass.end()?);
            }
            // A small state was not paid for, and a large one is done in pieces.
            let (model, pair) = (&self.tables.model, *self.tables.policy.at(end)?);
            open_if_large(&mut self.pass.scan, operator.work(model, end, pair))?;
            self.back_up_in_pieces(end, operator.pairs(model, end, pair)?, budget)?;
        }
    }

    /// Gives the first state that is not paid for. Paying ahead keeps counting out of the hot loop.
    fn pay_for_whole_states(&self, operator: impl Operator<T>, budget: &mut Budget) -> usize {
        let (Tables { model, policy, .. }, mut state) = (&self.tables, self.pass.done as usize);
        if self.pass.scan.is_open {
            return state;
        }
        while !budget.is_unlimited()
            && let Some(&pair) = policy.get(state)
        {
            if !pays_for_whole(budget, operator.work(model, state, pair)) {
                return state;
            }
            state += 1;
        }
        policy.len()
    }

    #[inline(always)]
    fn back_up_whole_states(&mut self, operator: impl Operator<T>, end: usize) -> Result<()> {
        let (kernel, update) = (Kernel::new(&self.tables.model), self.update());
        let states = kernel.model.pair_ends.len();
        let values =
            (if self.has_guess { &*self.guess } else { &*self.tables.values }).at(..states)?;
        let end = end.min(states);
        let (spare, policy) = (self.tables.spare.at_mut(..end)?, self.tables.policy.at_mut(..end)?);
        let (mut residuals, mut written) = (self.residuals, self.written);
        for state in self.pass.done as usize..end {
            let (own, pair) = (*values.at(state)?, policy.at_mut(state)?);
            let choice =
                operator.whole(&kernel, (values, state), *pair).or_refuse(Error::DamagedImage)?;
            *spare.at_mut(state)? = update(own, choice.score, &mut residuals, &mut written);
            *pair = choice.pair;
        }
        (self.residuals, self.written, self.pass.done) = (residuals, written, end as u32);
        Ok(())
    }

    #[inline(never)]
    fn back_up_in_pieces(
        &mut self,
        state: usize,
        pairs: Range<usize>,
        budget: &mut Budget,
    ) -> Flow {
        let update = self.update();
        let Self { tables: Tables { model, values, spare, policy }, pass, backup, .. } = self;
        let (values, pair): (&[T], _) =
            (if self.has_guess { self.guess } else { values }, policy.at_mut(state)?);
        let choice = backup.best_of(model, (values, state), pairs, &mut pass.scan, budget)?;
        *spare.at_mut(state)? =
            update(*values.at(state)?, choice.score, &mut self.residuals, &mut self.written);
        (*pair, pass.done, pass.scan) = (choice.pair, pass.done + 1, Scan::default());
        Ok(())
    }

    /// Gives a state's new value from its old one and its gain, and notes it and its residual.
    #[inline(always)]
    pub fn update(&self) -> impl Fn(T, T, &mut Span<T>, &mut Span<T>) -> T + use<T> {
        let (stopping, shift, step) = (self.tables.model.stopping, self.shift, self.step);
        move |old, gain, residuals, written| {
            let residual = gain - stopping * old;
            let new = (old - shift) + step * residual;
            residuals.include(residual);
            written.include(new);
            new
        }
    }
}
