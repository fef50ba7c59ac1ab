//! The noisy-OR object: its memory, and the order in which its parts run.

use bytemuck::Zeroable;

use super::absorb::Absorbed;
use super::case::{Case, State};
use super::exact::{self, Recurrence};
use super::goal::Goal;
use super::refine::Refiner;
use super::scratch::carve;
use super::shares::{Bound, Shares, Tilts};
use super::variational::{Rounds, Tangent};
use crate::bounds::answer::Answer;
use crate::bounds::engine::{Bounds, Evidence, Method, Shared, shared_words};
use crate::bounds::layout::Link;
use crate::bounds::network::LayeredView;
use crate::bounds::work::Work;
use crate::error::{OrRefuse, require};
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
    &mut [Tangent<T>],
    &mut [T],
    (&mut Shares<T>, &mut Answer<T>),
    &Goal<T>,
) -> Flow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(u8)]
enum Phase {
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
#[derive(Debug, Zeroable)]
struct Run<T> {
    phase: Phase,
    absorbed: Absorbed<T>,
    /// Whether something so far can switch on the finding being weighed.
    can_fire: bool,
    /// Whether an exact answer fits the memory and the work limit, and has not been tried. If so,
    /// it starts once the run has spent the first amount, and not after the second.
    has_exact: bool,
    exact_window: [u64; 2],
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
    pool: &'a mut [T],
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
            + if exact == 0 {
                0
            } else {
                words_for::<T>(exact::numbers(exact)) + words_for::<u32>(causes)
            }
    }

    /// The network must be noisy-OR, with two layers.
    pub fn new(network: LayeredView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        let mut bounds = Self::new_small(network, memory)?;
        bounds.allow_refining();
        Ok(bounds)
    }

    /// Like [`new`](Self::new), in a quarter less code. Where an exact answer does not fit the
    /// memory or the work limit, a run ends at the variational bounds.
    #[inline(always)]
    pub fn new_small(network: LayeredView<'a, T>, memory: &'a mut [Word]) -> Result<Self> {
        require(network.link == Link::NoisyOr && network.has_two_layers(), Error::Unsupported)?;
        let (causes, effects) = (network.causes() as usize, network.effects() as usize);
        require(memory.len() >= Self::memory_words(causes, effects, 0, 0), Error::TooLittleMemory)?;
        let (shared, own) = Shared::new(network, causes, Arena::new(memory))?;
        let mut pool = bytemuck::try_cast_slice_mut(own.rest()).map_err(|_| Error::Misaligned)?;
        let (states, logits) = (carve(&mut pool, causes)?, carve(&mut pool, causes)?);
        let shares = Shares::new(carve(&mut pool, causes)?);
        let (goal, run) = (Goal::DEFAULT, Run::zeroed());
        Ok(Self::around(shared, Schedule { states, logits, shares, pool, goal, refine: None, run }))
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
        bytemuck::write_zeroes(&mut self.run);
        self.shares.best_lower = T::NEG_INFINITY;
    }

    #[inline(never)]
    fn advance(&mut self, work: &mut Work, evidence: &Evidence<T>, answer: &mut Answer<T>) -> Flow {
        let Self { states, logits, pool, run, .. } = self;
        if run.phase == Phase::Absorb {
            run.absorbed.run(work, evidence, states, logits, pool, answer)?;
            run.phase = Phase::Weigh;
        }
        while self.run.phase != Phase::Done {
            self.run_phase(work, &evidence.network, answer)?;
        }
        Ok(require(!self.goal.is_missed(answer), Error::NotConverged)?)
    }
}

impl<T: Real> Schedule<'_, T> {
    fn run_phase(
        &mut self,
        work: &mut Work,
        network: &LayeredView<T>,
        answer: &mut Answer<T>,
    ) -> Flow {
        let Self { states, logits, shares, pool, goal, refine, run } = self;
        let Absorbed { constant, mass, positives, arcs, .. } = &run.absorbed;
        let mut scratch = &mut **pool;
        let (findings, tangents) =
            (carve(&mut scratch, *positives)?, carve(&mut scratch, *positives)?);
        let kept = weights_to_keep(&run.absorbed, states.len(), scratch.len())?;
        let (arcs, weights) = (*arcs, carve(&mut scratch, kept)?);
        let case = &mut Case { network, states, logits, findings, arcs, weights, constant, mass };
        let untilted = &Tilts { bound: Bound::Exact, values: &[] };

        let forced = match run.phase {
            Phase::Absorb | Phase::Done => return Ok(()),
            Phase::Weigh => {
                case.weigh(work, &mut run.can_fire)?;
                Some(Phase::PriceExact)
            }
            Phase::PriceExact => {
                let price =
                    run.recurrence.price(work, case, untilted, shares.are_wanted, scratch)?;
                if let Some(latest) = goal.work_limit.checked_sub(price)
                    && price < u64::MAX
                {
                    // It waits only while the bounds have cost little beside it.
                    let is_first = price <= CHEAP_PER_ARC * (arcs as u64 + 1) || !shares.are_wanted;
                    let earliest = if is_first { 0 } else { (price / 8).min(latest / 4) };
                    (run.has_exact, run.exact_window) = (true, [earliest, latest]);
                }
                None
            }
            Phase::Variational => {
                run.rounds.run(work, case, tangents, scratch, shares, answer)?;
                None
            }
            Phase::Refine => {
                let refine = refine.or_refuse(Error::Unsupported)?;
                refine(&mut run.refiner, work, case, tangents, scratch, (shares, answer), goal)?;
                None
            }
            Phase::Exact => {
                let is_solved = run.recurrence.run(work, case, untilted, shares, scratch)?;
                run.has_exact = false;
                is_solved.then_some(Phase::PublishExact)
            }
            Phase::PublishExact => {
                shares.publish(work, case, answer)?;
                answer.is_exact = true;
                None
            }
        };
        self.run.phase = forced.unwrap_or_else(|| self.choose(work, answer));
        let Run { phase, absorbed, recurrence, .. } = &mut self.run;
        if matches!(phase, Phase::PriceExact | Phase::Exact) {
            recurrence.restart(absorbed.positives, &absorbed.constant);
        }
        trace!("noisy-OR: {} after {} units", phase, work.spent());
        Ok(())
    }

    fn choose(&self, work: &Work, answer: &Answer<T>) -> Phase {
        let (run, [earliest, latest]) = (&self.run, self.run.exact_window);
        let bounds = if !run.rounds.is_finished() {
            Phase::Variational
        } else if self.refine.is_some() && !run.refiner.is_finished() {
            Phase::Refine
        } else {
            Phase::Done
        };
        let is_due = work.spent() >= earliest || bounds == Phase::Done;
        if !self.goal.wants_more(work, answer) {
            Phase::Done
        } else if run.has_exact && is_due && work.spent() <= latest {
            Phase::Exact
        } else {
            bounds
        }
    }
}

/// All the arcs' weights or none, given `room` for so many numbers. Tables that make the answer
/// exact come before the speed that kept weights give.
fn weights_to_keep<T: Real>(absorbed: &Absorbed<T>, causes: usize, room: usize) -> Result<usize> {
    let spare =
        room.checked_sub(2 * causes + absorbed.positives).or_refuse(Error::TooLittleMemory)?;
    let free = spare.checked_sub(causes + exact::numbers(absorbed.positives)).unwrap_or(spare / 2);
    Ok(if absorbed.arcs <= free { absorbed.arcs } else { 0 })
}
