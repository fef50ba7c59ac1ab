//! The total reward, with no discount.
//!
//! The optimum is over the policies that come to [rest](super::ends). With cycles of zero reward,
//! Bellman's equation has many solutions and a greedy policy may circle for ever, so the answer is
//! built from two proofs:
//!
//! - Values L with L ≤ T_π·L, for a policy π that comes to rest. Then π earns at least L. As π
//!   changes only for a strict gain, it can stop coming to rest only through a cycle that pays.
//! - Values U with TU ≤ U, and U ≥ 0 where rest is possible. Then no policy earns more than U.
//!
//! Both are checked with rounding against them. `values` holds L, and `next_values` first marks
//! and then U. The answer is their middle.

use super::ends::{Traps, assume_rest, mark_rest, swap_traps};
use super::scan::Piece;
use super::solver::{Criterion, Next, Recipe, Step, Stop};
use super::sweep::Range;
use super::{MdpView, Solver};
use crate::error::{At, require};
use crate::work::budget::Budget;
use crate::{Error, Real, Result, Word};

/// With no tolerance given, a wider bound than this, beside the largest value, is no answer.
const WIDEST_BOUND: f32 = 1e-3;

/// While traps are on trial, each reward rises by this share of its size, so that a cycle whose
/// rewards cancel does not pass for one that loses.
pub const TRIAL_BONUS: f32 = 1e-3;

impl<'a, T: Real> Solver<'a, T> {
    /// Maximises the total reward until an end, ignoring the model's discount. An end is a
    /// terminal state, or one that can earn 0 for ever. A trap, from which no policy is sure to
    /// reach an end, is worth −∞. `run` ends with [`Error::Unbounded`] if a cycle pays, if one
    /// among the traps does not lose, or if every state that can be left is a trap.
    pub fn total(model: MdpView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let recipe = Recipe {
            criterion: Criterion::Total,
            first: assume_rest,
            backup: improve,
            conclude: measure_gap,
            resume: improve,
            evaluating: false,
            absolute: true,
            steps: 0,
        };
        Self::with_recipe(model.with_discount(T::ONE)?, recipe, memory)
    }

    /// The pair that surely gives a state the most over the lower values, and that value. Pairs
    /// that may gain no more than `least_gain` are passed over.
    fn surest(
        &mut self,
        state: usize,
        least_gain: T,
        budget: &mut Budget,
    ) -> core::result::Result<(u32, T), Stop> {
        let pairs = self.model.own_pairs(state)?;
        while let Some(mut piece) = self.scan.piece(&self.model, &pairs, budget)? {
            if self.traps == Traps::OnTrial {
                piece.row.reward += T::from_f32(TRIAL_BONUS) * piece.row.reward.abs();
            }
            let outlook =
                Outlook::gather(&self.model, (self.values, state), &piece, &mut self.scan.sums)?;
            let Some(outlook) = outlook else { continue };
            if outlook.leaving == T::ZERO && outlook.reward > T::ZERO {
                self.fault.winner = Some(state as u32);
                return Err(Error::Unbounded.into());
            }
            if outlook.gain - outlook.error > least_gain {
                self.scan.offer(piece.pair, outlook.least());
            }
        }
        require(self.scan.best.gain < T::INFINITY, Error::NotFinite)?;
        Ok((self.scan.best.pair, self.scan.best.gain))
    }
}

/// Guesses and margins stay within this, which leaves room to add them up.
pub(super) fn deepest<T: Real>() -> T {
    T::power_of_two(T::MAX_EXPONENT / 2)
}

/// What an action is worth when it is repeated until it leaves the state. Dividing by the chance
/// of leaving takes that in one step, however rare the exit.
struct Outlook<T> {
    own: T,
    reward: T,
    gain: T,
    /// A bound on the gain's rounding, which is 0 within a cycle of zero rewards and equal values.
    error: T,
    leaving: T,
    successors: Range<T>,
}

impl<T: Real> Outlook<T> {
    /// Adds a piece of a row to `sums`, and gives the outlook after the last. There is none for an
    /// action that can lead to a state that is left out.
    fn gather(
        model: &MdpView<T>,
        (values, state): (&[T], usize),
        Piece { pair, row, is_first, is_last }: &Piece<T>,
        sums: &mut [T; 5],
    ) -> Result<Option<Self>> {
        let (own, reward) = (*values.at(state)?, row.reward);
        let start = [reward, reward.abs(), T::ZERO, T::INFINITY, T::NEG_INFINITY];
        let [mut gain, mut size, mut leaving, low, high] = if *is_first { start } else { *sums };
        let mut successors = Range { low, high };
        for (next, probability) in row.outcomes() {
            let value = *values.at(next)?;
            gain += probability * (value - own);
            size += probability * (value - own).abs();
            leaving += if next == state { T::ZERO } else { probability };
            successors.include(value);
        }
        *sums = [gain, size, leaving, successors.low, successors.high];
        if !is_last || successors.low == T::NEG_INFINITY {
            return Ok(None);
        }
        require(size.is_finite(), Error::NotFinite)?;
        let error = T::from_u32(3 * model.row_length(*pair) + 6) * T::ROUNDOFF * size;
        Ok(Some(Self { own, reward, gain, error, leaving, successors }))
    }

    /// The state's value is at least this. The second bound is exact on a certain path.
    fn least(&self) -> T {
        if self.leaving == T::ZERO {
            return T::NEG_INFINITY;
        }
        let repeated = -sum_up(-self.own, (self.error - self.gain) / self.leaving);
        repeated.larger(-sum_up(-self.reward, -self.successors.low))
    }

    /// A value, with `spare` room, from which the action cannot gain. It need not pass the reward
    /// plus the best successor's value, which stops rounding from ratcheting round a free cycle.
    fn most(&self, spare: T) -> T {
        if self.gain + self.error <= T::ZERO {
            return self.own;
        }
        let repeated = sum_up(self.own, (self.gain + self.error) / self.leaving + spare);
        repeated.smaller(sum_up(self.reward, self.successors.high))
    }
}

/// a + b, rounded up. Knuth's two-sum finds what rounding dropped.
fn sum_up<T: Real>(a: T, b: T) -> T {
    let sum = a + b;
    let from_b = sum - a;
    if (a - (sum - from_b)) + (b - from_b) > T::ZERO { sum.next_up() } else { sum }
}

/// Lowers the guesses until each state that cannot rest has an action that strictly gains. They
/// fall with room to spare: the largest reward on the paths behind the guesses.
pub(super) fn lower<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state, budget| {
        if solver.rests(state) || solver.is_left_out(state) {
            return Ok(false);
        }
        let own = *solver.values.at(state)?;
        let (pair, least) = solver.surest(state, T::NEG_INFINITY, budget)?;
        *solver.policy.at_mut(state)? = pair;
        if least <= own {
            let spare = solver.sweep.target.magnitude().smaller(deepest());
            let lowered = (least - spare).next_down();
            require(lowered.is_finite(), Error::NotFinite)?;
            *solver.values.at_mut(state)? = lowered;
        }
        Ok(least <= own)
    })?;
    solver.ready = !changed;
    Ok(Next::Go(if changed { lower } else { improve }))
}

pub(super) fn improve<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state, budget| {
        if solver.is_left_out(state) {
            return Ok(false);
        }
        let ((pair, least), own) =
            (solver.surest(state, T::ZERO, budget)?, *solver.values.at(state)?);
        let gains = least - own > T::ROUNDOFF * solver.model.reward_unit;
        if gains {
            (*solver.values.at_mut(state)?, *solver.policy.at_mut(state)?) = (least, pair);
        }
        Ok(gains)
    })?;
    solver.sweep.rounds += 1;
    solver.recipe.resume = match solver.traps {
        _ if changed => improve,
        Traps::OnTrial => swap_traps,
        _ => copy_values,
    };
    let is_due = !changed || solver.sweep.rounds.is_power_of_two();
    Ok(Next::Go(if is_due { mark_rest } else { improve }))
}

fn copy_values<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state, _| {
        *solver.next_values.at_mut(state)? = *solver.values.at(state)?;
        Ok(false)
    })?;
    Ok(Next::Go(raise))
}

/// Raises the upper values until no action can gain.
fn raise<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    let changed = solver.pass(budget, |solver, state, budget| {
        if solver.is_left_out(state) {
            return Ok(false);
        }
        let own = *solver.next_values.at(state)?;
        let pairs = solver.model.own_pairs(state)?;
        while let Some(piece) = solver.scan.piece(&solver.model, &pairs, budget)? {
            let (at, sums) = ((&*solver.next_values, state), &mut solver.scan.sums);
            if let Some(outlook) = Outlook::gather(&solver.model, at, &piece, sums)? {
                solver.scan.offer(piece.pair, outlook.most(T::ROUNDOFF * solver.model.reward_unit));
            }
        }
        let upper = own.larger(solver.scan.best.gain);
        *solver.next_values.at_mut(state)? = upper;
        Ok(upper > own)
    })?;
    Ok(Next::Go(if changed { raise } else { measure_gap }))
}

fn measure_gap<T: Real>(solver: &mut Solver<'_, T>, budget: &mut Budget) -> Step<T> {
    solver.pass(budget, |solver, state, _| {
        if !solver.is_left_out(state) {
            let (least, most) = (*solver.values.at(state)?, *solver.next_values.at(state)?);
            let middle = Range { low: least, high: most }.centre();
            *solver.values.at_mut(state)? = middle;
            solver.sweep.source.include(middle);
            solver.sweep.residuals.include(sum_up(most, -middle).larger(sum_up(middle, -least)));
        }
        Ok(false)
    })?;
    solver.bound = solver.sweep.residuals.high;
    let size = solver.sweep.source.magnitude() + solver.model.reward_unit;
    let widest = solver.tolerance.larger(T::from_f32(WIDEST_BOUND) * size);
    require(solver.bound <= widest, Error::NotConverged)?;
    solver.finish()
}
