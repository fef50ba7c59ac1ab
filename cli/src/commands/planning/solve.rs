//! `surmise solve`.

use std::path::Path;
use std::time::Instant;

use surmise::Real;
use surmise::mdp::MdpView;
use surmise_host::input::extension;
use surmise_host::mdp::limits::Totals;
use surmise_host::mdp::{
    Criterion, LaidOut, Mdp, Method, Policy, Request, Rows, Solution, Stored, solve_view,
};
use surmise_host::pomdp::Pomdp;
use surmise_host::{Result, bail};

use super::criterion::{from_start, summary};
use super::named_policy::NamedPolicy;
use super::solve_flags::Solve;
use super::time_limit::TimeLimit;
use crate::context::Context;
use crate::report::{Report, number};

/// A larger table is read in pieces.
const LARGE_BYTES: u64 = 256 << 20;

impl Solve {
    pub fn run(self, context: &Context) -> Result<Report> {
        // Integers are made from the file's own numbers.
        let is_narrow = context.device && !self.integer;
        let report =
            if is_narrow { self.solve::<f32>(context) } else { self.solve::<f64>(context) };
        report.map_err(|e| if e.kind() == "usage" { e } else { e.in_file(&self.model) })
    }

    fn solve<T: Real>(&self, context: &Context) -> Result<Report> {
        let time = &TimeLimit::start(self.time_limit)?;
        let is_large = self.model.metadata().is_ok_and(|file| file.len() > LARGE_BYTES);
        let needs_all = self.integer || self.start.is_some() || !self.limit.is_empty();
        if is_large
            && !needs_all
            && context.held(&self.model).is_none()
            && extension(&self.model) == "csv"
        {
            let request = self.request(&Mdp::default(), time)?;
            let read = |context: &Context, path: &Path| Rows::read(&*context.input(path)?, false);
            let model = time.read(context, &self.model, read)?;
            if !needs_compacting(model.outline(), &request) {
                let (outline, parts) = model.into_parts::<T>(request.criterion.discount())?;
                let solved = timed(&outline, MdpView::from_parts(&parts.0, &parts.1)?, &request)?;
                return self.report(&outline, &request, solved, context);
            }
            context.take_unused_columns();
        }
        let model = time.read(context, &self.model, Context::load)?;
        if let Some(pomdp) = model.get::<Pomdp>() {
            if self.integer {
                bail!("usage", "--integer does not apply to a POMDP");
            }
            if self.start.is_some() || !self.limit.is_empty() {
                bail!("usage", "--start and --limit do not apply to a POMDP");
            }
            self.check_output(&["json", "alpha", "pg"])?;
            return super::solve_pomdp::run(self, pomdp, time, context);
        }
        let needs_whole = self.integer || context.device || !self.limit.is_empty();
        if let Some(model) = model.get::<LaidOut>().filter(|_| !needs_whole) {
            let (outline, request) = (model.outline(), self.request(model.outline(), time)?);
            self.start(outline)?;
            let solved = timed(outline, model.view(request.criterion.discount())?, &request)?;
            return self.report(outline, &request, solved, context);
        }
        let mdp = model.require::<Mdp>("an MDP or a POMDP")?;
        let request = self.request(mdp, time)?;
        if !self.limit.is_empty() {
            return super::solve_limits::run(self, mdp, &request, context);
        }
        self.start(mdp)?;
        if self.integer {
            return self.solve_in_integers(mdp, &request, context);
        }
        let solved = if needs_compacting(mdp, &request) {
            let clock = Instant::now();
            (mdp.solve::<T>(&request)?, clock.elapsed().as_secs_f64())
        } else {
            let (structure, numbers) = mdp.parts::<T>(request.criterion.discount())?;
            timed(mdp, MdpView::from_parts(&structure, &numbers)?, &request)?
        };
        self.report(mdp, &request, solved, context)
    }

    fn start(&self, mdp: &Mdp) -> Result<Option<usize>> {
        self.start.as_deref().map(|name| mdp.find_start(name)).transpose()
    }

    fn solve_in_integers(&self, mdp: &Mdp, request: &Request, context: &Context) -> Result<Report> {
        let start = Instant::now();
        let Stored { solution, storage_error, .. } = Stored::new(mdp, request)?;
        let mut report =
            self.report(mdp, request, (solution, start.elapsed().as_secs_f64()), context)?;
        report.json["storage_error"] = storage_error.into();
        report.text +=
            &format!("storing the model in integers adds up to {}\n", number(storage_error));
        Ok(report)
    }

    fn request(&self, mdp: &Mdp, time: &TimeLimit) -> Result<Request> {
        self.check_output(&["csv", "json"])?;
        if self.nodes.is_some() {
            bail!("usage", "--nodes applies only to a POMDP");
        }
        let method = Method::ALL.into_iter().find(|method| method.name() == self.method);
        let method =
            method.ok_or_else(|| self.unknown_method("an MDP", &Method::ALL.map(Method::name)))?;
        let counts_costs = self.start.is_some() && !mdp.costs.is_empty();
        let (deadline, needs_schedule) = (time.deadline(), self.output.is_some() || counts_costs);
        Ok(Request { method, deadline, needs_schedule, ..self.goal.request(mdp)? })
    }

    fn report(
        &self,
        mdp: &Mdp,
        request: &Request,
        (solution, seconds): (Solution, f64),
        context: &Context,
    ) -> Result<Report> {
        let (mut json, mut closing) = summary(mdp, &solution, seconds, context);
        json["method"] = solution.method.name().into();
        let Solution { values, policy, schedule, gain, .. } = solution;
        let steps = schedule.len();
        let actions = if steps == 0 { vec![policy.clone()] } else { schedule };
        let named = NamedPolicy { mdp, policy: &Policy::Schedule(actions), steps };
        if let Some(start) = self.start(mdp)? {
            let costs = match steps {
                _ if mdp.costs.is_empty() => Vec::new(),
                0 => Policy::deterministic(mdp, &policy).costs(mdp, request)?,
                _ => named.policy.costs(mdp, request)?,
            };
            let costs = costs.iter().map(|own| own[start]).collect();
            let totals = Totals { value: gain.unwrap_or(values[start]), costs };
            closing += &from_start(mdp, start, &totals, &mut json, context);
        }
        self.save(|format| named.saved(format, &values))?;
        if context.json {
            named.add_to(&mut json, false, context);
            return Ok(Report { json, text: closing });
        }
        Ok(Report { text: named.text(&values) + &closing, json })
    }
}

/// Under the average reward, combinations that never occur must first be left out.
fn needs_compacting(mdp: &Mdp, request: &Request) -> bool {
    request.criterion == Criterion::Average && !mdp.unused.is_empty()
}

/// Laying the model out and checking it are the last steps of reading, and are not timed.
fn timed<T: Real>(mdp: &Mdp, model: MdpView<T>, request: &Request) -> Result<(Solution, f64)> {
    let start = Instant::now();
    Ok((solve_view(model, &mdp.states, request)?, start.elapsed().as_secs_f64()))
}
