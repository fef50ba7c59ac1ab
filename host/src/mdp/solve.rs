//! Running the core's solver on the host.

use surmise::mdp::{MdpView, Solver};
use surmise::{Real, UNLIMITED};

use super::{Mdp, linear, renumber};
use crate::{Error, Result};

/// Evaluation sweeps in a round of modified policy iteration, at most.
const PARTIAL_SWEEPS: u32 = 50;
/// Past this much work a sweep, a model comes from main memory. With few actions, evaluating a
/// policy then fetches nearly as much as a full sweep does.
const LARGEST_CACHED: u64 = 1 << 20;
const FEW_ACTIONS: u32 = 4;
/// The most actions kept for the steps to a horizon.
const LARGEST_SCHEDULE: usize = 1_000_000;
/// `auto` tries the linear program on a model up to this size that sweeps could not finish.
const LARGEST_RESCUE: u64 = 20_000;

/// What is maximised.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Criterion {
    /// At discount 1, the total reward.
    Discounted(f64),
    Horizon {
        steps: u32,
        discount: f64,
    },
    Average,
}

impl Criterion {
    pub fn discount(self) -> f64 {
        match self {
            Self::Discounted(discount) | Self::Horizon { discount, .. } => discount,
            Self::Average => 1.0,
        }
    }

    pub(super) fn is_total(self) -> bool {
        self == Self::Discounted(1.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Auto,
    Value,
    InPlace,
    Policy,
    Modified,
    Linear,
}

impl Method {
    pub const ALL: [Self; 6] =
        [Self::Auto, Self::Value, Self::InPlace, Self::Policy, Self::Modified, Self::Linear];

    pub fn name(self) -> &'static str {
        ["auto", "value", "in-place", "policy", "modified", "lp"][self as usize]
    }

    pub fn applies_to(self, criterion: Criterion) -> bool {
        match criterion {
            Criterion::Discounted(_) => true,
            Criterion::Horizon { .. } => matches!(self, Self::Auto | Self::Value),
            Criterion::Average => self != Self::InPlace,
        }
    }
}

/// A question about an MDP. A `tolerance` of 0 means as closely as rounding allows.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub criterion: Criterion,
    pub method: Method,
    pub tolerance: f64,
}

impl Request {
    pub fn new(criterion: Criterion) -> Self {
        Self { criterion, method: Method::Auto, tolerance: 0.0 }
    }

    fn check(&self) -> Result<()> {
        let usage = |cause: String| Err(Error::new("usage", cause));
        if !self.method.applies_to(self.criterion) {
            return usage(format!(
                "--method {} does not apply to this criterion",
                self.method.name()
            ));
        }
        if !(0.0..f64::INFINITY).contains(&self.tolerance) {
            return usage(format!("the tolerance must be at least 0, not {}", self.tolerance));
        }
        if matches!(self.criterion, Criterion::Horizon { steps: 0, .. }) {
            return usage("the horizon must be at least 1".into());
        }
        Ok(())
    }
}

/// Values and a policy, by state.
#[derive(Clone, Debug)]
pub struct Solution {
    pub method: Method,
    /// For the average reward, relative to the first state's, or to a terminal state's.
    pub values: Vec<f64>,
    /// `None` in a terminal state. For a horizon, the first step's.
    pub policy: Vec<Option<u32>>,
    /// For a horizon, each step's policy, first to last, unless that would be very large.
    pub schedule: Vec<Vec<Option<u32>>>,
    /// When a policy is evaluated, the Q-value of each pair, in order.
    pub action_values: Vec<f64>,
    pub gain: Option<f64>,
    pub error_bound: f64,
    pub converged: bool,
    pub sweeps: u32,
}

pub fn check_discount(discount: f64) -> Result<f64> {
    if (0.0..=1.0).contains(&discount) {
        return Ok(discount);
    }
    Err(Error::new("usage", format!("the discount must be from 0 to 1, not {discount}")))
}

/// Solves a discounted MDP by the fastest method.
pub fn solve<T: Real>(mdp: &Mdp, discount: f64, tolerance: f64) -> Result<Solution> {
    mdp.solve::<T>(&Request { tolerance, ..Request::new(Criterion::Discounted(discount)) })
}

impl Mdp {
    pub fn solve<T: Real>(&self, request: &Request) -> Result<Solution> {
        let (structure, numbers) = self.parts::<T>(request.criterion.discount())?;
        solve_view(MdpView::from_parts(&structure, &numbers)?, request)
    }
}

/// Solves a model that already has the request's discount.
pub fn solve_view<T: Real>(model: MdpView<T>, request: &Request) -> Result<Solution> {
    request.check()?;
    if request.method != Method::Auto {
        return solve_by(model, request);
    }
    let method = match request.criterion {
        Criterion::Discounted(_) if model.has_goals() => Method::InPlace,
        Criterion::Discounted(_) if model.actions() > FEW_ACTIONS => Method::Modified,
        Criterion::Discounted(_) if model.sweep_work() <= LARGEST_CACHED => Method::Modified,
        _ => Method::Value,
    };
    // Another order rounds differently, and `f32` must give the device's bits.
    let is_wide = size_of::<T>() > size_of::<f32>();
    if method == Method::InPlace && is_wide && renumber::SIZES.contains(&model.sweep_work()) {
        return renumber::solve_in_sweep_order(model, &Request { method, ..*request });
    }
    let solution = solve_by(model, &Request { method, ..*request })?;
    let can_rescue = Method::Linear.applies_to(request.criterion) && !request.criterion.is_total();
    if !solution.converged && can_rescue && model.sweep_work() <= LARGEST_RESCUE {
        let rescued = solve_by(model, &Request { method: Method::Linear, ..*request });
        return Ok(rescued
            .ok()
            .filter(|r| r.error_bound < solution.error_bound)
            .unwrap_or(solution));
    }
    Ok(solution)
}

pub(super) fn solve_by<T: Real>(model: MdpView<T>, request: &Request) -> Result<Solution> {
    let states = model.states() as usize;
    let steps = match request.criterion {
        Criterion::Horizon { steps, .. } if steps as usize * states <= LARGEST_SCHEDULE => steps,
        _ => 0,
    };
    let extra_words = Solver::<T>::extra_words(states);
    let mut extra = vec![0; extra_words.max(Solver::<T>::schedule_words(states, steps as usize))];
    let mut memory = vec![0; Solver::<T>::memory_words(states)];
    let mut solver = start(model, request, &mut memory)?;
    match request.method {
        // The total reward has one method, which is both in place and a policy iteration.
        _ if request.criterion.is_total() => {}
        _ if steps > 0 => solver.keep_schedule(&mut extra)?,
        Method::InPlace => solver.use_in_place_sweeps(&mut extra)?,
        Method::Policy => solver.use_policy_iteration(0, &mut extra)?,
        Method::Modified => solver.use_policy_iteration(PARTIAL_SWEEPS, &mut extra)?,
        // The sweep that follows checks the program's answer, and gives the bound.
        Method::Linear => {
            let values = linear::values(model, request.criterion)?;
            solver.warm_start(&values.into_iter().map(T::from_f64).collect::<Vec<_>>())?;
        }
        Method::Auto | Method::Value => {}
    }
    let mut solution = finish(&mut solver, model, request)?;
    let actions_at = |left| (0..states as u32).map(|s| solver.action_at(left, s).ok()).collect();
    solution.schedule = (1..=steps).rev().map(actions_at).collect();
    if request.criterion.is_total() && request.method == Method::Linear {
        let values = linear::values(model, request.criterion)?;
        let gaps = values.iter().zip(&solution.values).map(|(a, b)| (a - b).abs());
        solution.error_bound += gaps.fold(0.0, f64::max);
        solution.converged &= request.tolerance == 0.0 || solution.error_bound <= request.tolerance;
        solution.values = values;
    }
    Ok(solution)
}

pub(super) fn start<'a, T: Real>(
    model: MdpView<'a, T>,
    request: &Request,
    memory: &'a mut [u64],
) -> Result<Solver<'a, T>> {
    request.check()?;
    let mut solver = match request.criterion {
        criterion if criterion.is_total() => Solver::total(model, memory)?,
        Criterion::Discounted(_) => Solver::new(model, memory)?,
        Criterion::Average => Solver::average(model, memory)?,
        Criterion::Horizon { steps, .. } => {
            Solver::horizon(model, steps, memory).map_err(|_| {
                Error::new(
                    "limit",
                    format!("a horizon of {steps} is too long for a model of this size"),
                )
            })?
        }
    };
    solver.set_tolerance(T::from_f64(request.tolerance))?;
    Ok(solver)
}

/// Runs a solver to its end, and reads its answers.
pub(super) fn finish<T: Real>(
    solver: &mut Solver<T>,
    model: MdpView<T>,
    request: &Request,
) -> Result<Solution> {
    let no_answer = |cause| Err(Error::new("no_answer", cause));
    let converged = match solver.run(UNLIMITED) {
        Err(surmise::Error::NotConverged) => false,
        Err(surmise::Error::Unbounded) => {
            return no_answer(
                "the total reward is unbounded: a cycle pays for ever, or some state never reaches \
                 an end; use a discount below 1, --horizon or --average",
            );
        }
        Err(surmise::Error::Multichain) => {
            return no_answer(
                "the model is multichain: the average reward differs between states; use \
                 --discount or --horizon",
            );
        }
        Err(surmise::Error::NotFinite) => return no_answer("the values overflow"),
        outcome => outcome.map(|_| true)?,
    };
    let states = 0..model.states();
    let policy: Vec<_> = states.clone().map(|state| solver.action(state).ok()).collect();
    let gain = solver.gain().ok().map(T::to_f64);
    let is_relative = gain.is_some() && !policy.contains(&None);
    let origin = if is_relative { solver.value(0)?.to_f64() } else { 0.0 };
    let mut values = Vec::with_capacity(policy.len());
    for state in states {
        values.push(solver.value(state)?.to_f64() - origin);
    }
    Ok(Solution {
        method: request.method,
        values,
        policy,
        schedule: Vec::new(),
        action_values: Vec::new(),
        gain,
        error_bound: solver.error_bound()?.to_f64(),
        converged,
        sweeps: solver.sweeps(),
    })
}
