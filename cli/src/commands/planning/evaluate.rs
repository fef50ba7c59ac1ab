//! `surmise evaluate`.

use std::path::PathBuf;
use std::time::Instant;

use itertools::Itertools;
use serde_json::{Value, json};
use surmise_host::mdp::limits::Totals;
use surmise_host::mdp::{self, Criterion, Mdp, Request};
use surmise_host::pomdp::{self, Estimate, Pomdp, SearchLimit};
use surmise_host::{Error, Result, bail, error};

use super::by_state::{add_numbers, by_state, is_summed_up, listing, occurring, ranges};
use super::criterion::{Goal, from_start, summary};
use crate::caller::ByState;
use crate::context::Context;
use crate::report::{Report, number};

const EXAMPLES: &str = "Examples:
  surmise evaluate battery.csv --policy policy.csv --discount 0.95
  surmise evaluate radio.csv --policy policy.csv --start 0,good --reach queue=3 --within 20
  surmise evaluate corridor.pomdp --policy controller.json";

/// Find what a given policy earns
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Evaluate {
    /// An MDP or a POMDP
    model: PathBuf,
    /// A file from `solve -o`, an agent's snapshot, or CSV with state, action and perhaps probability
    #[arg(long, value_name = "FILE")]
    policy: PathBuf,
    #[command(flatten)]
    goal: Goal,
    /// Give an MDP's value, costs and chance from this state: a name, or values such as 32,0,2
    #[arg(long, value_name = "STATE", allow_hyphen_values = true)]
    start: Option<String>,
    /// Give the chance of reaching a state, or any that meets conditions such as battery<5,hour=0;
    /// may be repeated, for any of them
    #[arg(long, value_name = "STATES", allow_hyphen_values = true)]
    reach: Vec<String>,
    /// The steps in which to reach them [default: the horizon]
    #[arg(long, value_name = "STEPS", requires = "reach")]
    within: Option<u32>,
    /// Episodes to simulate, for a POMDP's alpha vectors
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(2..=10_000_000))]
    episodes: u32,
    /// The seed of those episodes
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u32,
}

impl Evaluate {
    pub fn run(self, context: &Context) -> Result<Report> {
        let model = context.load(&self.model)?;
        match model.get::<Pomdp>() {
            Some(_) if self.start.is_some() || !self.reach.is_empty() => {
                bail!("usage", "--start and --reach do not apply to a POMDP")
            }
            Some(pomdp) => self.evaluate_pomdp(&self.goal.apply(pomdp)?, context),
            None => self.evaluate_mdp(model.require("an MDP or a POMDP")?, context),
        }
    }

    fn evaluate_mdp(&self, mdp: &Mdp, context: &Context) -> Result<Report> {
        let from = self.start.as_deref().map(|name| mdp.find_start(name)).transpose()?;
        let no_steps = || error!("usage", "--reach needs --within STEPS, or a --horizon");
        let within = (!self.reach.is_empty())
            .then(|| self.within.or(self.goal.horizon).ok_or_else(no_steps));
        let (within, targets) = (within.transpose()?, mdp.select(&self.reach)?);
        let open = |path: &_| context.source(path);
        let file = (self.policy.as_path(), &context.read_options());
        let policy = mdp::Policy::load(file, mdp, self.goal.discount.or(mdp.discount), open)?;
        // A chance needs no criterion. The rest is then summed over the same steps, or a schedule's.
        let steps = within.map(|within| policy.steps().map_or(within.max(1), |steps| steps as u32));
        let request = match (self.goal.request(mdp), steps) {
            (Err(_), Some(steps)) => Request::new(Criterion::Horizon { steps, discount: 1.0 }),
            (request, _) => request?,
        };
        let start = Instant::now();
        let solution = match context.device {
            true => policy.evaluate::<f32>(mdp, &request)?,
            false => policy.evaluate::<f64>(mdp, &request)?,
        };
        let costs = policy.costs(mdp, &request)?;
        let reach = within.map(|steps| policy.reach(mdp, &targets, (steps, self.goal.horizon)));
        let reach = reach.transpose()?;
        let (mut json, mut closing) =
            summary(mdp, &solution, start.elapsed().as_secs_f64(), context);

        let values = solution.values.iter().map(|&value| mdp.as_written(value)).collect_vec();
        let mut columns = vec![("value", &values[..])];
        for (cost, amounts) in mdp.costs.iter().zip(&costs) {
            add_numbers(&mut json, &["cost_values", &cost.name], mdp, amounts, context);
            columns.push((&cost.name, amounts));
        }
        context.use_columns(mdp.costs.iter().map(|cost| cost.name.as_str()));
        if costs.iter().flatten().any(|amount| amount.is_nan()) {
            closing += "a cost of NaN has no end, or an average that differs between states\n";
        }
        if let Some(start) = from {
            let costs = costs.iter().map(|own| own[start]).collect();
            let totals = Totals { value: solution.gain.unwrap_or(solution.values[start]), costs };
            closing += &from_start(mdp, start, &totals, &mut json, context);
        }
        if let Some((chances, steps)) = reach.as_ref().zip(within) {
            json["within"] = steps.into();
            add_numbers(&mut json, &["reach"], mdp, chances, context);
            columns.push(("chance to reach", chances));
            if let Some(chance) = from.map(|start| chances[start]) {
                json["start_reach"] = chance.into();
                let (targets, chance) = (self.reach.join(" or "), number(chance));
                closing +=
                    &format!("the chance of reaching {targets} within {steps} steps is {chance}\n");
            }
        }

        if let Some(caller) = &context.caller {
            caller.add_array(&["action_values"], in_rows(mdp, &solution.action_values));
            return Ok(Report { json, text: closing });
        }
        let mut action_values = vec![Vec::new(); mdp.states.len()];
        for (pair, &value) in mdp.pairs().zip(&solution.action_values) {
            let action = &mdp.actions[pair[0].action as usize];
            action_values[pair[0].state as usize].push((action, mdp.as_written(value)));
        }
        if context.json {
            let own = |state: usize| Value::from_iter(action_values[state].iter().copied());
            json["action_values"] = by_state(mdp, own);
            return Ok(Report { json, text: closing });
        }
        if is_summed_up(mdp) {
            return Ok(Report { text: ranges(mdp, &columns) + &closing, json });
        }
        let headings = columns.iter().map(|column| column.0).chain(["value of each action"]);
        let cells = |state: usize| {
            let each = action_values[state].iter();
            let each =
                each.map(|(action, value)| format!("{action} {}", number(*value))).join("  ");
            columns.iter().map(|column| number(column.1[state])).chain([each]).collect()
        };
        let text = listing(mdp, occurring(mdp), headings.map_into().collect(), cells);
        Ok(Report { text: text + &closing, json })
    }

    fn evaluate_pomdp(&self, model: &Pomdp, context: &Context) -> Result<Report> {
        let start = Instant::now();
        let (horizon, unlimited) = (self.goal.horizon, &mut SearchLimit::until(None));
        let policy =
            pomdp::read_policy(&*context.source(&self.policy)?, model, horizon, unlimited)?;
        let exact = |mean| Estimate { mean, standard_error: 0.0 };
        let (quality, value) = match policy.controller() {
            Some(controller) => {
                ("exact", controller.value_within(model, horizon, unlimited)?.map(exact))
            }
            None => {
                let trial = (self.episodes as usize, horizon, self.seed.into());
                let vectors = policy.vectors().unwrap_or_default();
                ("sampled", pomdp::simulate(model, vectors, trial, unlimited)?)
            }
        };
        let value = value.filter(|value| value.mean.is_finite());
        let value = value.ok_or_else(|| Error::new("no_answer", "the values overflow"))?;
        Ok(Report::facts(json!({
            "quality": quality,
            "value": model.as_written(value.mean),
            "standard_error": value.standard_error,
            "seconds": start.elapsed().as_secs_f64(),
        })))
    }
}

/// The values of the available pairs, with NaN for the others.
fn in_rows(mdp: &Mdp, action_values: &[f64]) -> ByState {
    let mut rows = vec![f64::NAN; mdp.states.len() * mdp.actions.len()];
    for (pair, &value) in mdp.pairs().zip(action_values) {
        let place = pair[0].state as usize * mdp.actions.len() + pair[0].action as usize;
        rows[place] = mdp.as_written(value);
    }
    ByState::Rows(rows)
}
