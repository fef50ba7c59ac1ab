//! The core's solver, run on the host for a while at a time.

use itertools::Itertools;
use surmise::mdp::{MdpView, Solver};
use surmise::{Progress, Real, UNLIMITED, Word};

use super::refusal::Refusal;
use super::{Criterion, Method, Request, SearchLimit, Solution};
use crate::math::Limit;
use crate::{Error, bail, watch};

/// Evaluation sweeps in a round of modified policy iteration, at most.
const PARTIAL_SWEEPS: u32 = 50;
/// The most actions kept for the steps to a horizon: unasked, and when they are needed.
pub const LARGEST_SCHEDULE: usize = 1_000_000;
const LARGEST_NEEDED_SCHEDULE: usize = 10_000_000;
/// The work units between looks at the clock.
pub(super) const SLICE: u32 = 1 << 20;

#[derive(Default)]
pub struct Workspace {
    memory: Vec<Word>,
    extra: Vec<Word>,
}

pub struct Sweeps<'a, T> {
    pub solver: Solver<'a, T>,
    pub model: MdpView<'a, T>,
    pub request: Request,
    /// What the solver last said.
    pub outcome: surmise::Result<Progress>,
    kept_steps: u32,
}

impl<'a, T: Real> Sweeps<'a, T> {
    pub fn new(
        model: MdpView<'a, T>,
        request: &Request,
        Workspace { memory, extra }: &'a mut Workspace,
    ) -> Result<Self, Refusal> {
        request.check()?;
        let states = model.states() as usize;
        let kept_steps = kept_steps(request, states)?;
        let schedule_words = Solver::<T>::schedule_words(states, kept_steps as usize);
        *memory = vec![0; Solver::<T>::memory_words(states)];
        *extra = vec![0; Solver::<T>::extra_words(states).max(schedule_words)];
        let mut solver = match request.criterion {
            criterion if criterion.is_total() => Solver::total(model, memory)?,
            Criterion::Discounted(_) => Solver::new(model, memory)?,
            Criterion::Average => Solver::average(model, memory)?,
            Criterion::Horizon { steps, .. } => {
                let cause = format!("a horizon of {steps} is too long for a model of this size");
                Solver::horizon(model, steps, memory).map_err(|_| Error::new("limit", cause))?
            }
        };
        solver.set_tolerance(T::from_f64(request.tolerance))?;
        match request.method {
            // The total reward has one method, which is both in place and a policy iteration.
            _ if request.criterion.is_total() => {}
            _ if kept_steps > 0 => solver.keep_schedule(extra)?,
            Method::InPlace => solver.use_in_place_sweeps(extra)?,
            Method::Policy => solver.use_policy_iteration(0, extra)?,
            Method::Modified => solver.use_policy_iteration(PARTIAL_SWEEPS, extra)?,
            Method::Auto | Method::Value | Method::Linear | Method::Exact => {}
        }
        Ok(Self { solver, model, request: *request, outcome: Ok(Progress::Pending), kept_steps })
    }

    pub fn has_ended(&self) -> bool {
        self.outcome != Ok(Progress::Pending)
    }

    pub fn warm_start(&mut self, values: &[f64]) -> Result<(), Refusal> {
        self.solver.warm_start(&values.iter().map(|&v| T::from_f64(v)).collect::<Vec<_>>())?;
        self.outcome = Ok(Progress::Pending);
        Ok(())
    }

    /// Works for so many units, or to the end. Refuses if there is no answer, or no time left.
    pub fn run(&mut self, work: Option<u64>) -> Result<(), Refusal> {
        let (clock, mut done) = (SearchLimit::until(self.request.deadline), 0);
        // Counting costs time.
        let counts = work.is_some() || clock.deadline().is_some() || watch::is_watched();
        let slice = work.map_or(SLICE, |work| work.min(SLICE.into()) as u32);
        let slice = if counts { slice } else { UNLIMITED };
        while !self.has_ended() && work.is_none_or(|work| done < work) {
            self.outcome = self.solver.run(slice);
            done += u64::from(slice);
            watch::tell(|| format!("sweep {}", self.solver.sweeps()));
            if !self.has_ended() && clock.is_reached() {
                return Err(Refusal::OutOfTime);
            }
        }
        let proof = self.outcome.err().and_then(|error| Refusal::proved_by(&self.solver, error));
        proof.map_or(Ok(()), Err)
    }

    /// The answers of a run that has ended, however loose their bound.
    pub fn solution(&self) -> Option<Solution> {
        let (solver, states) = (&self.solver, 0..self.model.states());
        let bound = solver.error_bound().ok().filter(|_| self.has_ended())?.to_f64();
        let policy: Vec<_> = states.clone().map(|state| solver.action(state).ok()).collect();
        let gain = solver.gain().ok().map(T::to_f64);
        let is_relative = gain.is_some() && !policy.contains(&None);
        let origin = if is_relative { solver.value(0).ok()?.to_f64() } else { 0.0 };
        let value = |state| Some(solver.value(state).ok()?.to_f64() - origin);
        let actions_at = |left| states.clone().map(|s| solver.action_at(left, s).ok()).collect();
        Some(Solution {
            values: states.clone().map(value).collect::<Option<_>>()?,
            schedule: (1..=self.kept_steps).rev().map(actions_at).collect(),
            errors: vec![bound; policy.len()],
            policy,
            gain,
            ..Solution::new(self.request.method, solver.sweeps())
        })
    }

    /// Why a run that has ended is of no use.
    pub fn failure(&self) -> Refusal {
        if self.outcome == Err(surmise::Error::NotFinite) {
            let size = |state: usize| {
                let rows = self.model.pairs_of(state).into_iter().flatten();
                let rewards =
                    rows.filter_map(|pair| self.model.row(pair).ok()).map(|row| row.reward);
                rewards.fold(0.0, |size: f64, reward| size.at_least(reward.to_f64().abs()))
            };
            let sizes = (0..self.model.states() as usize).map(size);
            return Refusal::Overflow(sizes.position_max_by(f64::total_cmp).unwrap_or(0) as u32);
        }
        Refusal::Unsettled(self.solver.error_bound().ok().map(T::to_f64).filter(|b| b.is_finite()))
    }
}

/// The steps to a horizon whose actions are kept: all or none.
fn kept_steps(request: &Request, states: usize) -> Result<u32, Error> {
    let Criterion::Horizon { steps, .. } = request.criterion else { return Ok(0) };
    let entries = steps as usize * states;
    if request.needs_schedule && entries > LARGEST_NEEDED_SCHEDULE {
        bail!(
            "limit",
            "a saved policy may have {LARGEST_NEEDED_SCHEDULE} steps times states, not {entries}"
        );
    }
    Ok(if request.needs_schedule || entries <= LARGEST_SCHEDULE { steps } else { 0 })
}
