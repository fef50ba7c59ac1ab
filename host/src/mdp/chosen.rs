//! The policy that the flags of `compile` or `draw` ask for: a saved one, the best, or one that keeps
//! limits. It has one action a state, or with `--randomised`, none where the optimum draws lots.

use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::limits::{CostLimit, Optimum, Problem, Totals};
use super::{Criterion, Mdp, Policy, Request, SearchLimit, Solution};
use crate::input::Source;
use crate::{CompileOptions, Compiled, Error, Result, bail};

#[derive(Clone)]
pub(super) struct Chosen {
    /// It has no values unless they were needed.
    pub solution: Solution,
    pub start: Option<usize>,
    /// What it earns and costs from there.
    pub totals: Option<Totals>,
    pub limits: Vec<CostLimit>,
    /// The best randomised policy, if the limits were solved for.
    pub optimum: Option<Optimum>,
}

/// The question that the flags ask.
pub(super) fn request(mdp: &Mdp, options: &CompileOptions) -> Result<Request> {
    if options.average && (options.discount.is_some() || options.horizon.is_some()) {
        bail!("usage", "--average takes no --discount or --horizon");
    }
    let discount = options.discount.or(mdp.discount);
    let limit = options.time_limit.map(SearchLimit::seconds).transpose()?;
    let request = Request {
        tolerance: options.tolerance.unwrap_or(0.0),
        deadline: limit.and_then(|limit| limit.deadline()),
        needs_schedule: true,
        ..Request::new(Criterion::choose(discount, options.horizon, options.average)?)
    };
    request.check().map(|()| request)
}

impl Chosen {
    /// Unless it `needs_values`, a saved policy needs no criterion.
    pub fn new(mdp: &Mdp, options: &CompileOptions, needs_values: bool) -> Result<Self> {
        let start = options.start.as_deref().map(|name| mdp.find_start(name)).transpose()?;
        let limits = CostLimit::parse_all(mdp, &options.limits)?;
        let start = if limits.is_empty() {
            start
        } else {
            Some(CostLimit::start(mdp, start, options.average)?)
        };
        let saved = options.policy.as_deref().map(|path| saved(mdp, path, options)).transpose()?;
        let mut chosen =
            Self { solution: Solution::default(), start, totals: None, limits, optimum: None };
        let is_asked =
            needs_values || start.is_some() || options.horizon.is_some() || options.average;
        if let Some(solution) = saved.clone().filter(|_| !is_asked) {
            return Ok(Self { solution, ..chosen });
        }
        let request = request(mdp, options)?;
        match (saved, chosen.problem(mdp, &request)?) {
            (Some(saved), _) => chosen.solution = evaluate(mdp, &saved, &request)?,
            (None, None) => chosen.solution = mdp.solve::<f64>(&request)?,
            (None, Some(problem)) if options.randomised => {
                let optimum = problem.solve()?.optimum;
                let only = |state| optimum.policy.lots(mdp, 0, state).exactly_one().ok();
                let actions = (0..mdp.states.len()).map(|s| only(s).map(|lot| lot.0 as u32));
                chosen.solution = actions_alone(vec![actions.collect()], false);
                (chosen.totals, chosen.optimum) = (Some(optimum.totals.clone()), Some(optimum));
            }
            (None, Some(problem)) => {
                let mut solved = problem.solve()?;
                let kept = solved.deterministic()?;
                let actions = actions_alone(kept.steps, options.horizon.is_some());
                chosen.solution =
                    if needs_values { evaluate(mdp, &actions, &request)? } else { actions };
                (chosen.totals, chosen.optimum) = (Some(kept.totals), Some(solved.optimum));
            }
        }
        if !chosen.solution.converged {
            let bound = chosen.solution.error_bound();
            bail!(
                "no_answer",
                "the values have not converged: rounding keeps their bound at {bound:.1e}, above --tolerance"
            );
        }
        if chosen.totals.is_none() {
            chosen.add_totals(mdp, &request)?;
            if let Some((path, excess)) = options.policy.as_ref().zip(chosen.excess(mdp)) {
                return Err(
                    Error::new("no_answer", format!("this policy has {excess}")).in_file(path)
                );
            }
        }
        Ok(chosen)
    }

    /// The search under its limits, if it has any.
    pub fn problem<'a>(&self, mdp: &'a Mdp, request: &Request) -> Result<Option<Problem<'a>>> {
        let start = self.start.filter(|_| !self.limits.is_empty());
        start.map(|start| Problem::new(mdp, request, start, &self.limits)).transpose()
    }

    /// Finds the totals of a solution that has values, if there is a start.
    pub fn add_totals(&mut self, mdp: &Mdp, request: &Request) -> Result<()> {
        let Some(start) = self.start else { return Ok(()) };
        let costs = policy_of(mdp, &self.solution).costs(mdp, request)?;
        let value = self.solution.gain.unwrap_or(self.solution.values[start]);
        self.totals = Some(Totals { value, costs: costs.iter().map(|own| own[start]).collect() });
        Ok(())
    }

    /// The limits that it breaks, in words, if there are any.
    pub fn excess(&self, mdp: &Mdp) -> Option<String> {
        let totals = self.totals.as_ref()?;
        let broken = self.limits.iter().filter(|limit| !limit.is_kept_by(totals));
        let describe = |&CostLimit { cost, most }: &CostLimit| {
            format!("{} {:.6}, above its limit of {most}", mdp.costs[cost].name, totals.costs[cost])
        };
        Some(broken.map(describe).join(", and ")).filter(|words| !words.is_empty())
    }

    /// Adds what the policy earns and costs, and what the randomised optimum does.
    pub fn report(&self, mdp: &Mdp, mut compiled: Compiled) -> Compiled {
        if let Some(gain) = self.solution.gain {
            compiled = compiled.with_fact("gain", mdp.as_written(gain));
        }
        let optimum = self.optimum.as_ref().map(|optimum| &optimum.totals);
        let all = [
            ("start_value", "costs", self.totals.as_ref()),
            ("randomised_value", "randomised_costs", optimum),
        ];
        for (value, costs, totals) in all {
            let Some(totals) = totals else { continue };
            let names = mdp.costs.iter().map(|cost| cost.name.as_str());
            let named = Value::from_iter(names.zip(totals.costs.iter().copied()));
            compiled =
                compiled.with_fact(value, mdp.as_written(totals.value)).with_fact(costs, named);
        }
        compiled
    }
}

/// A solution with no values, from each step's actions or the one policy's.
pub(super) fn actions_alone(steps: Vec<Vec<Option<u32>>>, has_horizon: bool) -> Solution {
    let policy = steps[0].clone();
    let schedule = if has_horizon { steps } else { Vec::new() };
    Solution { policy, schedule, converged: true, ..Solution::default() }
}

pub(super) fn policy_of(mdp: &Mdp, solution: &Solution) -> Policy {
    match solution.schedule.is_empty() {
        true => Policy::deterministic(mdp, &solution.policy),
        false => Policy::Schedule(solution.schedule.clone()),
    }
}

/// The same actions, with what they earn.
pub(super) fn evaluate(mdp: &Mdp, actions: &Solution, request: &Request) -> Result<Solution> {
    let solution = policy_of(mdp, actions).evaluate::<f64>(mdp, request)?;
    if !actions.schedule.is_empty() {
        return Ok(solution);
    }
    let schedule = vec![actions.policy.clone(); solution.schedule.len()];
    Ok(Solution { policy: actions.policy.clone(), schedule, ..solution })
}

/// The policy in a file of any kind.
pub(super) fn load(mdp: &Mdp, path: &Path, options: &CompileOptions) -> Result<Policy> {
    let open = |path: &Path| Source::load(path, &options.read_options).map(Box::new);
    Policy::load((path, &options.read_options), mdp, options.discount.or(mdp.discount), open)
}

/// The actions in a file, with no values.
fn saved(mdp: &Mdp, path: &Path, options: &CompileOptions) -> Result<Solution> {
    let policy = load(mdp, path, options)?;
    let action = |step, state: usize| match policy.lots(mdp, step, state).at_most_one() {
        Ok(only) => Ok(only.map(|lot| lot.0 as u32)),
        Err(_) => {
            let name = &mdp.states[state];
            let cause = format!(
                "an image holds one action a state, but state {name:?} has several; if the policy \
                 was solved under limits, give those with --start and --limit, in place of --policy"
            );
            Err(Error::new("unsupported", cause).in_file(path))
        }
    };
    let at_step = |step| (0..mdp.states.len()).map(|state| action(step, state)).collect();
    let steps = (0..policy.steps().unwrap_or(1)).map(at_step).collect::<Result<_>>()?;
    Ok(actions_alone(steps, policy.steps().is_some()))
}
