//! The noisy-OR object: its memory, and the order in which its parts run.

use super::absorb::Absorbed;
use super::case::{Case, State};
use super::exact::{self, Recurrence};
use super::goal::Goal;
use super::refine::Refiner;
use super::shares::{Bound, Shares, Side, Tilts};
use super::variational::{Rounds, Tangent};
use crate::bounds::answer::Answer;
use crate::bounds::engine::{Bounds, Evidence, Method, shared_words};
use crate::bounds::network::{LayeredView, Link};
use crate::bounds::work::Work;
use crate::error::require;
use crate::memory::{Arena, words_for};
use crate::trace::trace;
use crate::work::budget::Flow;
use crate::{Error, Real, Result, Word};

/// The smallest memory allows this many causes to be switched on by splitting.
const SHALLOWEST_SEARCH: usize = 8;
/// An exact answer comes first if it costs at most this much for each arc of a positive finding.
const CHEAP_PER_ARC: u64 = 20_000;

/// Bounds for a two-layer noisy-OR network, which are exact when the positive findings are few.
pub type NoisyOr<'a, T = f32> = Bounds<'a, T, Schedule<'a, T>>;

/// [`Refiner::run`], which is linked only if an object is made that points to it.
type Refine<T> = fn(
    &mut Refiner<T>,
    &mut Work,
    &mut Case<T>,
    (&mut [Tangent<T>], &mut [Word]),
    (&mut Shares<T>, &mut Answer<T>),
    &Goal<T>,
) -> Flow;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
enum Phase {
    #[default]
    Absorb,
    Weigh,
    PriceExact,
    Variational,
    Refine,
    Exact,
    PublishExact,
    Done,
}

/// How far a run has got.
#[derive(Debug, Default)]
struct Run<T> {
    phase: Phase,
    absorbed: Absorbed<T>,
    /// Whether something so far can switch on the finding being weighed.
    can_fire: bool,
    /// The work of an exact answer, if the memory allows one and it has not been tried.
    exact_work: Option<u64>,
    rounds: Rounds<T>,
    recurrence: Recurrence<T>,
    refiner: Refiner<T>,
}

#[derive(Debug)]
pub struct Schedule<'a, T> {
    states: &'a mut [State],
    logits: &'a mut [T],
    shares: Shares<'a, T>,
    /// Divided anew for each run, according to its positive findings. What they leave is scratch,
    /// lent to one part at a time, and has at least two numbers for each cause.
    pool: &'a mut [Word],
    goal: Goal<T>,
    refine: Option<Refine<T>>,
    run: Run<T>,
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
        let for_causes =
            words_for::<State>(causes) + 4 * words_for::<T>(causes) + words_for::<[T; 2]>(causes);
        let for_findings = words_for::<[u32; 2]>(positives) + 3 * words_for::<T>(positives);
        shared_words::<T>(causes + effects, causes)
            + for_causes
            + for_findings
            + words_for::<T>(SHALLOWEST_SEARCH * (positives + 1))
            + exact::memory_words::<T>(causes, exact)
    }

    /// The network must be noisy-OR, with two layers.
    pub fn new(network: LayeredView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let mut bounds = Self::new_small(network, memory)?;
        bounds.allow_refining();
        Ok(bounds)
    }

    /// Like [`new`](Self::new), in about half the code. Where an exact answer does not fit the
    /// memory or the work limit, a run ends at the variational bounds.
    pub fn new_small(network: LayeredView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        require(network.link == Link::NoisyOr && network.has_two_layers(), Error::Unsupported)?;
        let (causes, effects) = (network.causes() as usize, network.effects() as usize);
        require(memory.len() >= Self::memory_words(causes, effects, 0, 0), Error::TooLittleMemory)?;
        Self::around(network, causes, Arena::new(memory), |mut arena| {
            Ok(Schedule {
                states: arena.take_as_found(causes)?,
                logits: arena.take_as_found(causes)?,
                shares: Shares {
                    causes: arena.take_as_found(causes)?,
                    upper: Side::default(),
                    lower: Side::default(),
                    best_lower: T::ZERO,
                    are_wanted: true,
                },
                pool: arena.rest(),
                goal: Goal::DEFAULT,
                refine: None,
                run: Run::default(),
            })
        })
    }

    pub(crate) fn allow_refining(&mut self) {
        self.method.refine = Some(Refiner::run);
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
        self.method.shares.are_wanted = false;
    }
}

impl<T: Real> Method<T> for Schedule<'_, T> {
    fn restart(&mut self) {
        (self.run, self.shares.best_lower) = (Run::default(), T::NEG_INFINITY);
    }

    fn advance(&mut self, work: &mut Work, evidence: &Evidence<T>, answer: &mut Answer<T>) -> Flow {
        let Self { states, logits, shares, pool, goal, refine, run } = self;
        if run.phase == Phase::Absorb {
            run.absorbed.run(work, evidence, (states, logits), pool, answer)?;
            run.phase = Phase::Weigh;
        }
        let (absorbed, mut arena) = (&run.absorbed, Arena::new(pool));
        let findings = arena.take_as_found(absorbed.positives)?;
        let tangents = arena.take_as_found(absorbed.positives)?;
        let weights =
            arena.take_as_found(weights_to_keep(absorbed, states.len(), arena.left())?)?;
        let (network, constant, mass) = (&evidence.network, &absorbed.constant, &absorbed.mass);
        let arcs = absorbed.arcs;
        let case = &mut Case { network, states, logits, findings, arcs, weights, constant, mass };
        let scratch = arena.rest();
        let untilted = &Tilts { bound: Bound::Exact, values: &[] };

        loop {
            match run.phase {
                Phase::Absorb | Phase::Weigh => {
                    case.weigh(work, &mut run.can_fire)?;
                    run.recurrence.restart(case.findings.len(), constant);
                    run.phase = Phase::PriceExact;
                    continue;
                }
                Phase::PriceExact => {
                    run.exact_work =
                        run.recurrence.price(work, case, untilted, shares.are_wanted, scratch)?;
                }
                Phase::Variational => {
                    run.rounds.run(work, case, (tangents, scratch), (shares, answer))?;
                }
                Phase::Refine => {
                    let refine = refine.ok_or(Error::Unsupported)?;
                    refine(
                        &mut run.refiner,
                        work,
                        case,
                        (tangents, scratch),
                        (shares, answer),
                        goal,
                    )?;
                }
                Phase::Exact => {
                    if run.recurrence.run(work, case, untilted, shares, scratch)? {
                        run.phase = Phase::PublishExact;
                        continue;
                    }
                    run.exact_work = None;
                }
                Phase::PublishExact => {
                    shares.publish(work, case, answer)?;
                    answer.is_exact = true;
                }
                Phase::Done => return Ok(require(!goal.is_missed(answer), Error::NotConverged)?),
            }
            let can_refine = refine.is_some() && !run.refiner.is_finished();
            run.phase = run.choose(work, goal, answer, can_refine, shares.are_wanted);
            trace!("noisy-OR: {} after {} units", run.phase, work.spent());
            if run.phase == Phase::Exact {
                run.recurrence.restart(case.findings.len(), constant);
            }
        }
    }
}

impl<T: Real> Run<T> {
    fn choose(
        &self,
        work: &Work,
        goal: &Goal<T>,
        answer: &Answer<T>,
        can_refine: bool,
        wants_posteriors: bool,
    ) -> Phase {
        let (spent, has_rounds) = (work.spent(), !self.rounds.is_finished());
        // The exact answer waits only while bounds have cost little beside it.
        let is_due = |exact: u64| match answer.is_ready {
            false => exact <= CHEAP_PER_ARC * (self.absorbed.arcs as u64 + 1) || !wants_posteriors,
            true => {
                !(has_rounds || can_refine)
                    || exact / 8 <= spent
                    || exact + 4 * spent > goal.work_limit
            }
        };
        match self.exact_work {
            _ if !goal.wants_more(work, answer) => Phase::Done,
            Some(exact) if exact + spent <= goal.work_limit && is_due(exact) => Phase::Exact,
            _ if has_rounds => Phase::Variational,
            _ if can_refine => Phase::Refine,
            _ => Phase::Done,
        }
    }
}

/// All the arcs' weights, or none. Tables that make the answer exact come before the speed that
/// kept weights give.
fn weights_to_keep<T: Real>(absorbed: &Absorbed<T>, causes: usize, words: usize) -> Result<usize> {
    let spare = words.checked_sub(2 * words_for::<T>(causes) + words_for::<T>(absorbed.positives));
    let spare = spare.ok_or(Error::TooLittleMemory)?;
    let tables = exact::memory_words::<T>(causes, absorbed.positives);
    let room = spare.checked_sub(tables).unwrap_or(spare / 2);
    Ok(if words_for::<T>(absorbed.arcs) <= room { absorbed.arcs } else { 0 })
}
