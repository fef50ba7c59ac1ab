//! Choosing a method, and making sure that its answer is right.
//!
//! All but small models start from an [`estimate`], which the core's next sweep proves. If the core's
//! sweeps are slow, they take turns with the exact method, each turn twice as long as the last,
//! since nothing short of trying tells which will finish first.

use surmise::Real;
use surmise::mdp::MdpView;

use super::estimate::{self, Estimate, LARGEST_CACHED};
use super::exact::{Exact, Graph, Halt};
use super::refusal::{Outcome, Refusal};
use super::sweeps::{Sweeps, Workspace};
use super::{Criterion, Mdp, Method, Request, SearchLimit, Solution, linear, parts};
use crate::Result;
use crate::math::{Limit, max};

/// With so few actions in a model that comes from main memory, evaluating a policy fetches nearly as
/// much as a full sweep does.
const FEW_ACTIONS: u32 = 4;
/// The first turn is this many work units and this many sweeps, at least.
const FIRST_TURN: u64 = 1 << 23;
const FIRST_SWEEPS: u64 = 50;
/// Where its equations are cheap, the exact method nearly always wins, and has this many turns.
const CHEAP_TURNS: u64 = 16;
/// Up to this discount, sweeps are never slow enough to need turns.
const QUICK_DISCOUNT: f64 = 0.999;
/// The exact method's longest turn, and the work of a sweep in the largest model that it copies.
const LONGEST_TURN: u64 = 1 << 33;
const LARGEST_EXACT: u64 = 1 << 24;
/// Below this much work a sweep, an estimate costs more to set up than it saves.
const SMALLEST_ESTIMATED: u64 = 1 << 12;
/// With no tolerance given, the largest error that is right, beside a value: in 64 bits and in 32.
const ACCURACY: f64 = 1e-5;
pub(super) const DEVICE_ACCURACY: f64 = 1e-3;

/// Solves a discounted MDP by the fastest method.
pub fn solve<T: Real>(mdp: &Mdp, discount: f64, tolerance: f64) -> Result<Solution> {
    mdp.solve::<T>(&Request { tolerance, ..Request::new(Criterion::Discounted(discount)) })
}

impl Mdp {
    pub fn solve<T: Real>(&self, request: &Request) -> Result<Solution> {
        if request.criterion == Criterion::Average && !self.unused.is_empty() {
            return self.without_unused(|compact| compact.solve::<T>(request));
        }
        let (structure, numbers) = self.parts::<T>(request.criterion.discount())?;
        solve_view(MdpView::from_parts(&structure, &numbers)?, &self.states, request)
    }
}

/// Solves a model that already has the request's discount, or refuses. `states` are their names.
pub fn solve_view<T: Real>(
    model: MdpView<T>,
    states: &[String],
    request: &Request,
) -> Result<Solution> {
    let outcome =
        if is_wide::<T>() { solve_wide(model, request) } else { solve_narrow(model, request) };
    outcome.map_err(|refusal| refusal.explain(states))
}

pub(super) fn is_wide<T>() -> bool {
    size_of::<T>() > size_of::<f32>()
}

fn choose_method<T: Real>(model: MdpView<T>, request: &Request) -> Request {
    let method = match request.criterion {
        _ if request.method != Method::Auto => request.method,
        criterion if criterion.is_total() => Method::InPlace,
        Criterion::Discounted(_) if model.has_goals() => Method::InPlace,
        Criterion::Discounted(_) if model.actions() > FEW_ACTIONS => Method::Modified,
        Criterion::Discounted(_) if model.sweep_work() <= LARGEST_CACHED => Method::Modified,
        _ => Method::Value,
    };
    Request { method, ..*request }
}

fn solve_wide<T: Real>(model: MdpView<T>, request: &Request) -> Outcome {
    let chosen = choose_method(model, request);
    if request.method == Method::Linear && request.criterion.is_total() {
        // The total is built up from nothing, so the program's answer is checked against it.
        let checked = solve_wide(model, &Request { method: Method::Auto, ..*request })?;
        let values = linear::values(model, request)?;
        let gaps = values.iter().zip(&checked.values).map(|(&a, &b)| distance(a, b));
        let errors = gaps.zip(&checked.errors).map(|(gap, error)| gap + error).collect();
        let solution = Solution { method: Method::Linear, values, errors, ..checked.clone() };
        return Ok(judge(solution, model, request).filter(|s| s.converged).unwrap_or(checked));
    }
    if request.method == Method::Auto
        && matches!(request.criterion, Criterion::Discounted(_))
        && model.sweep_work() >= SMALLEST_ESTIMATED
        && let Some(solution) = solve_from_estimate(model, &chosen)?
    {
        return Ok(solution);
    }
    solve_by(model, &chosen, None)
}

/// `None` if no estimate suits the model.
fn solve_from_estimate<T: Real>(model: MdpView<T>, request: &Request) -> Outcome<Option<Solution>> {
    request.check()?;
    if request.criterion.is_total() {
        let proved = estimate::total(model, request)?;
        return Ok(proved.and_then(|solution| judge(solution, model, request)));
    }
    let Some(Estimate { values, sweeps }) = estimate::discounted(model, request)? else {
        return Ok(None);
    };
    // Where the estimate is poor, the method that suits the model's size must finish the work.
    let method = if request.method == Method::Value { Method::Value } else { Method::Modified };
    let request = Request { method, ..*request };
    let solution = solve_by(model, &request, Some(&values))?;
    Ok(Some(Solution { sweeps: sweeps + solution.sweeps, ..solution }))
}

/// The work after which sweeps count as slow, if they can be.
fn first_turn<T: Real>(model: MdpView<T>, criterion: Criterion) -> Option<u64> {
    let can_be_slow = criterion.discount() > QUICK_DISCOUNT && Method::Exact.applies_to(criterion);
    can_be_slow.then(|| FIRST_TURN.max(FIRST_SWEEPS * model.sweep_work()))
}

/// Solves in 64 bits by the request's method, with help from the exact one if need be.
fn solve_by<T: Real>(model: MdpView<T>, request: &Request, start: Option<&[f64]>) -> Outcome {
    let mut workspace = Workspace::default();
    let mut sweeps = Sweeps::new(model, request, &mut workspace)?;
    let mut rescue = Rescue::new(model, request.criterion);
    match request.method {
        // The sweep that follows checks the program's answer, and gives the bound.
        Method::Linear => sweeps.warm_start(&linear::values(model, request)?)?,
        Method::Exact => match rescue.take_turn(&sweeps, LONGEST_TURN)? {
            Some(solution) => return Ok(solution),
            None => return solve_wide(model, &Request { method: Method::Auto, ..*request }),
        },
        _ => {}
    }
    start.map(|values| sweeps.warm_start(values)).transpose()?;
    let mut turn = first_turn(model, request.criterion);
    loop {
        sweeps.run(turn)?;
        let Some(work) = turn.filter(|_| !sweeps.has_ended()) else { break };
        if let Some(solution) = rescue.take_turn(&sweeps, work)? {
            return Ok(solution);
        }
        turn = Some(2 * work);
    }
    match sweeps.solution().and_then(|solution| judge(solution, model, request)) {
        Some(solution) if solution.converged => Ok(solution),
        Some(solution) => Ok(rescue.take_turn(&sweeps, FIRST_TURN)?.unwrap_or(solution)),
        None => rescue.take_turn(&sweeps, LONGEST_TURN)?.ok_or_else(|| sweeps.failure()),
    }
}

/// The exact method, started when it is first needed and dropped once it cannot help.
struct Rescue {
    exact: Option<Exact>,
    can_help: bool,
}

impl Rescue {
    fn new<T: Real>(model: MdpView<T>, criterion: Criterion) -> Self {
        let can_help = Method::Exact.applies_to(criterion) && model.sweep_work() <= LARGEST_EXACT;
        Self { exact: None, can_help }
    }

    fn take_turn<T: Real>(&mut self, sweeps: &Sweeps<T>, work: u64) -> Outcome<Option<Solution>> {
        if !self.can_help {
            return Ok(None);
        }
        let clock = SearchLimit::until(sweeps.request.deadline);
        let turn = |work: u64| clock.at_most(work.min(LONGEST_TURN));
        let mut outcome = self.run(sweeps, &mut turn(work));
        let is_cheap = self.exact.as_ref().is_some_and(|exact| exact.is_cheap);
        if is_cheap && matches!(outcome, Err(Halt::Paused)) {
            outcome = self.run(sweeps, &mut turn(CHEAP_TURNS * work));
        }
        match outcome {
            Err(Halt::Refused(refusal)) => Err(refusal),
            Err(Halt::Paused) if clock.is_reached() => Err(Refusal::OutOfTime),
            Err(Halt::Paused) if work < LONGEST_TURN => Ok(None),
            outcome => {
                *self = Self { exact: None, can_help: false };
                Ok(outcome.ok().and_then(|solution| judge(solution, sweeps.model, &sweeps.request)))
            }
        }
    }

    fn run<T: Real>(
        &mut self,
        Sweeps { solver, model, request, .. }: &Sweeps<T>,
        limit: &mut SearchLimit,
    ) -> std::result::Result<Solution, Halt> {
        let hint = |state| solver.action(state).ok();
        let exact = match self.exact.take() {
            Some(exact) => exact,
            None => Exact::new(Graph::new(*model), request.criterion, hint, limit)?,
        };
        self.exact.insert(exact).run(limit)
    }
}

/// Solves in 32 bits, as firmware would. Bounds are loose there, so a doubtful answer is compared
/// with the one in 64 bits.
fn solve_narrow<T: Real>(model: MdpView<T>, request: &Request) -> Outcome {
    let mut known = None;
    let mut truth = || -> Outcome {
        if let Some(truth) = &known {
            return Ok(Solution::clone(truth));
        }
        let (structure, numbers) = parts::widened(model)?;
        let plain = Request { deadline: request.deadline, ..Request::new(request.criterion) };
        Ok(known.insert(solve_wide(MdpView::from_parts(&structure, &numbers)?, &plain)?).clone())
    };
    let (mut chosen, mut workspace) = (choose_method(model, request), Workspace::default());
    let can_start_warm = !request.criterion.is_total();
    if !can_start_warm && matches!(request.method, Method::Linear | Method::Exact) {
        chosen.method = Method::InPlace;
    }
    let mut sweeps = Sweeps::new(model, &chosen, &mut workspace)?;
    match chosen.method {
        Method::Linear => sweeps.warm_start(&linear::values(model, request)?)?,
        Method::Exact => sweeps.warm_start(&truth()?.values)?,
        _ => {}
    }
    sweeps.run(first_turn(model, request.criterion))?;
    if !sweeps.has_ended() && can_start_warm && request.method == Method::Auto {
        let truth = truth()?;
        if truth.method == Method::Exact {
            sweeps.warm_start(&truth.values)?;
            sweeps.request.method = Method::Exact;
        }
    }
    sweeps.run(None)?;
    check_narrow(&sweeps, truth)
}

/// The answer of a run in 32 bits that has ended, if it is right.
pub(super) fn check_narrow<T: Real>(
    sweeps: &Sweeps<T>,
    truth: impl FnOnce() -> Outcome,
) -> Outcome {
    let Sweeps { model, request, .. } = sweeps;
    let found = sweeps.solution().filter(|found| found.error_bound().is_finite());
    let Some(found) = found else { return truth().and(Err(Refusal::Narrow(None))) };
    let converged = sweeps.outcome.is_ok();
    let is_sure =
        first_error(&found, *model, DEVICE_ACCURACY, |state| found.errors[state]).is_none();
    if converged && (is_sure || request.tolerance > 0.0) {
        return Ok(found);
    }
    let truth = truth()?;
    let answer =
        |solution: &Solution, state: usize| solution.gain.unwrap_or(solution.values[state]);
    let error = |state| distance(answer(&found, state), answer(&truth, state));
    match first_error(&truth, *model, DEVICE_ACCURACY, error) {
        Some(state) => {
            let (found, truth) = (answer(&found, state), answer(&truth, state));
            Err(Refusal::Narrow(Some((state as u32, found, truth))))
        }
        None if converged || request.tolerance > 0.0 => Ok(Solution { converged, ..found }),
        None => Err(Refusal::Narrow(None)),
    }
}

/// The solution, if it meets the tolerance, or failing that is right by the default standard.
fn judge<T: Real>(
    mut solution: Solution,
    model: MdpView<T>,
    request: &Request,
) -> Option<Solution> {
    for state in 0..solution.values.len() {
        if solution.values[state].abs() <= solution.errors[state]
            && is_idle(&solution, model, state)
        {
            solution.values[state] = 0.0;
        }
    }
    let meets_tolerance = solution.error_bound() <= request.tolerance;
    // Backward induction rounds each value only beside those that it comes from.
    let is_right = meets_tolerance
        || matches!(request.criterion, Criterion::Horizon { .. })
        || first_error(&solution, model, ACCURACY, |state| solution.errors[state]).is_none();
    is_right
        .then_some(Solution { converged: meets_tolerance || request.tolerance == 0.0, ..solution })
}

/// A state whose error is too large beside its own value or gain, whatever the other states' are.
/// A value near 0 is measured against its action's reward, and against 1 if any reward is as large,
/// or all are 0.
pub(super) fn first_error<T: Real>(
    solution: &Solution,
    model: MdpView<T>,
    accuracy: f64,
    error: impl Fn(usize) -> f64,
) -> Option<usize> {
    let reward = |pair| model.row(pair).map_or(0.0, |row| row.reward.to_f64().abs());
    let sizes = || model.rewards().iter().map(|reward| reward.to_f64().abs());
    let largest = || sizes().filter(|&size| size > 0.0).reduce(max);
    let unit = std::cell::LazyCell::new(|| largest().unwrap_or(1.0).at_most(1.0));
    (0..model.states() as usize).find(|&state| {
        let Some(action) = solution.policy[state] else { return false };
        let size = solution.gain.unwrap_or(solution.values[state]).abs();
        let own_reward = || model.find_pair(state as u32, action).map_or(0.0, reward);
        let is_within = |size: f64| error(state) <= accuracy * size;
        !(is_within(size)
            || is_within(*unit)
            || is_within(own_reward())
            || is_idle(solution, model, state))
    })
}

/// Whether a state is never left and earns nothing, so that its value is 0 whatever the bound.
fn is_idle<T: Real>(solution: &Solution, model: MdpView<T>, state: usize) -> bool {
    let row = |action| model.row(model.find_pair(state as u32, action)?);
    let is_free = |action| row(action).is_ok_and(|row| row.reward == T::ZERO);
    solution.gain.is_none() && model.is_goal(state) && solution.policy[state].is_some_and(is_free)
}

/// Two traps are no distance apart.
fn distance(a: f64, b: f64) -> f64 {
    if a == b { 0.0 } else { (a - b).abs() }
}
