//! Two-layer noisy-OR networks.
//!
//! Negative findings only change the priors. What is left is the chance that every positive
//! finding is on: ln P(on) = f(x), with f(x) = ln(1 − e⁻ˣ) and x the sum of w = −ln(1 − q) over
//! the leak and the causes that are on. A run tries ever dearer methods, and keeps what all allow:
//!
//! 1. the variational upper bound, with the product bound below it (`upper`);
//! 2. the variational lower bound (`lower`);
//! 3. both again, with a few findings exact (`hybrid`, `subsets`);
//! 4. rounds of splitting on causes, each about twice as long as the last (`split`);
//! 5. all findings exact, as soon as the memory and the work allow.

mod absorb;
mod hybrid;
mod lower;
mod problem;
mod shares;
mod split;
mod subsets;
mod tables;
mod upper;

use self::absorb::Absorbed;
use self::problem::{Carried, Causes, Problem};
use self::shares::Sides;
use self::split::Search;
use self::subsets::Recurrence;
use self::upper::Node;
use super::answer::Answer;
use super::engine::{Case, Method, shared_words};
use super::{Bounds, LayeredView, Link};
use crate::error::require;
use crate::memory::{Arena, words_for};
use crate::number::wide::Wide;
use crate::work::budget::Flow;
use crate::work::steps::Steps;
use crate::{Error, Real, Result, Word};

/// A second or so on a desktop.
pub const DEFAULT_WORK_LIMIT: u64 = 2_000_000_000;
/// The smallest memory allows this many causes to be switched on by splitting.
const SHALLOWEST_SEARCH: usize = 8;
/// An exact answer comes first if it costs at most this much for each arc of a positive finding.
const CHEAP_PER_ARC: u64 = 20_000;

/// Bounds for a two-layer noisy-OR network, which are exact when the positive findings are few.
pub type NoisyOr<'a, T = f32> = Bounds<'a, T, Anytime<'a, T>>;

#[derive(Clone, Copy, Debug)]
struct Goal<T> {
    tolerance: T,
    work_limit: u64,
    wants_posteriors: bool,
}

/// What outlives a pause, besides the arrays.
#[derive(Clone, Copy, Debug)]
struct State<T> {
    absorbed: Absorbed<T>,
    node: Node<T>,
    search: Search<T>,
    sides: Sides<T>,
    recurrence: Recurrence<T>,
    carried: Carried<T>,
    /// The work of an exact answer, if the memory allows one.
    exact_work: Option<u64>,
}

#[derive(Debug)]
pub struct Anytime<'a, T> {
    causes: Causes<'a, T>,
    /// Shared out anew for each run, according to its positive findings.
    pool: &'a mut [Word],
    goal: Goal<T>,
    state: State<T>,
}

impl<'a, T: Real> NoisyOr<'a, T> {
    /// The memory needed for at most `positives` positive findings, of which `exact` can be
    /// treated exactly. Each more of those doubles its share. Any further memory is put to use.
    pub const fn memory_words(
        causes: usize,
        effects: usize,
        positives: usize,
        exact: usize,
    ) -> usize {
        let entries = 3usize.saturating_mul(1 << if exact < 28 { exact } else { 28 });
        shared_words::<T>(causes + effects, causes)
            + Causes::<T>::memory_words(causes)
            + Problem::<T>::memory_words(positives)
            + words_for::<T>(SHALLOWEST_SEARCH * (positives + 1))
            + if exact == 0 {
                0
            } else {
                words_for::<Wide<T>>(entries + exact + exact) + words_for::<u32>(causes)
            }
    }

    /// The network must be noisy-OR, with two layers.
    pub fn new(network: LayeredView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        require(network.link == Link::NoisyOr && network.has_two_layers(), Error::Unsupported)?;
        let (causes, effects) = (network.causes() as usize, network.effects() as usize);
        require(memory.len() >= Self::memory_words(causes, effects, 0, 0), Error::TooLittleMemory)?;
        Self::around(network, causes, Arena::new(memory), |mut arena| {
            Ok(Anytime {
                causes: Causes::new(causes, &mut arena)?,
                pool: arena.rest(),
                goal: Goal {
                    tolerance: T::ZERO,
                    work_limit: DEFAULT_WORK_LIMIT,
                    wants_posteriors: true,
                },
                state: State::NEW,
            })
        })
    }

    /// Ends a run once ln(upper/lower) on P(evidence) is at most `tolerance`. The default, 0,
    /// goes on until the answer is exact or the work limit is reached.
    pub fn set_tolerance(&mut self, tolerance: T) -> Result<()> {
        require(tolerance >= T::ZERO, Error::BadArgument)?;
        self.method.goal.tolerance = tolerance;
        self.invalidate();
        Ok(())
    }

    /// Ends a run after about this many units in all, though not before it has first bounds.
    /// Default: 2·10⁹.
    pub fn set_work_limit(&mut self, units: u64) {
        self.method.goal.work_limit = units;
        self.invalidate();
    }

    /// Makes an exact run stop at P(evidence), which is a third of the work.
    #[doc(hidden)]
    pub fn skip_posteriors(&mut self) {
        self.method.goal.wants_posteriors = false;
    }
}

impl<T: Real> State<T> {
    const NEW: Self = Self {
        absorbed: Absorbed::NEW,
        node: Node::NEW,
        search: Search::NEW,
        sides: Sides::NEW,
        recurrence: Recurrence::NEW,
        carried: Carried::NEW,
        exact_work: None,
    };
}

impl<T: Real> Method<T> for Anytime<'_, T> {
    fn advance(&mut self, steps: &mut Steps, case: Case<T>, answer: &mut Answer<T>) -> Flow {
        if steps.is_live() {
            self.state = State::NEW;
        }
        self.state.absorbed.absorb(steps, &case, &mut self.causes, answer)?;
        steps.when(true, |steps| {
            let mut problem =
                Problem::new(case, &mut self.causes, self.pool, self.goal, &mut self.state)?;
            problem.solve(steps, answer)
        })?;
        let reached =
            answer.is_exact || self.goal.tolerance == T::ZERO || gap(answer) <= self.goal.tolerance;
        Ok(require(reached, Error::NotConverged)?)
    }
}

fn gap<T: Real>(answer: &Answer<T>) -> T {
    let bounds = answer.log_evidence.get();
    bounds.high() - bounds.low()
}

impl<T: Real> Problem<'_, '_, T> {
    fn solve(&mut self, steps: &mut Steps, answer: &mut Answer<T>) -> Flow {
        self.list_findings(steps)?;
        self.price_exact_answer(steps)?;
        let is_cheap = |work: u64| {
            work <= CHEAP_PER_ARC * (self.state.absorbed.arcs as u64 + 1)
                || !self.goal.wants_posteriors
        };
        let starts_exactly =
            self.state.exact_work.is_some_and(is_cheap) && self.can_afford_exact(steps);
        steps.when(starts_exactly, |steps| self.answer_exactly(steps, answer))?;
        steps.when(!answer.is_exact, |steps| self.split(steps, answer))?;
        steps.when(self.goes_on(steps, answer), |steps| self.try_hybrids(steps, answer))?;
        steps.repeat(|steps, _| {
            // The exact answer waits only while splitting has cost little beside it.
            let (spent, can_split) = (steps.spent(), self.state.search.can_go_on);
            let is_due = |work: u64| {
                !can_split || work / 8 <= spent || work + 4 * spent > self.goal.work_limit
            };
            let is_due = self.state.exact_work.is_some_and(is_due) && self.can_afford_exact(steps);
            steps.when(is_due && self.goes_on(steps, answer), |steps| {
                self.answer_exactly(steps, answer)
            })?;
            steps.when(can_split && self.goes_on(steps, answer), |steps| {
                self.split(steps, answer)
            })?;
            Ok(self.goes_on(steps, answer)
                && (self.state.search.can_go_on || self.can_afford_exact(steps)))
        })
    }

    fn goes_on(&self, steps: &Steps, answer: &Answer<T>) -> bool {
        !answer.is_exact
            && gap(answer) > self.goal.tolerance
            && steps.spent() < self.goal.work_limit
    }

    fn can_afford_exact(&self, steps: &Steps) -> bool {
        self.state.exact_work.is_some_and(|work| work + steps.spent() <= self.goal.work_limit)
    }
}
