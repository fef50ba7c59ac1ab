//! `surmise solve --limit`.

use std::time::Instant;

use serde_json::{Value, json};
use surmise_host::mdp::limits::{CostLimit, Optimum, Problem};
use surmise_host::mdp::{Criterion, Mdp, Request};
use surmise_host::{Result, bail};

use super::criterion::{from_start, summary};
use super::named_policy::NamedPolicy;
use super::solve_flags::Solve;
use crate::context::Context;
use crate::report::{Report, aligned, number};

pub fn run(flags: &Solve, mdp: &Mdp, request: &Request, context: &Context) -> Result<Report> {
    if flags.integer || context.device {
        bail!("usage", "limits are solved on this computer, so they take no --device or --integer");
    }
    let limits = CostLimit::parse_all(mdp, &flags.limit)?;
    let start = flags.start.as_deref().map(|name| mdp.find_start(name)).transpose()?;
    let start = CostLimit::start(mdp, start, request.criterion == Criterion::Average)?;
    let (clock, _spinner) = (Instant::now(), context.spinner("solving"));
    let problem = Problem::new(mdp, request, start, &limits)?;
    let mut solved = problem.solve()?;
    let losses = solved.losses()?;
    let Optimum { policy, totals, prices, unlimited_value } = &solved.optimum;
    let solution = policy.evaluate::<f64>(mdp, request)?;

    let (mut json, closing) = summary(mdp, &solution, clock.elapsed().as_secs_f64(), context);
    let named = NamedPolicy { mdp, policy, steps: policy.steps().unwrap_or(0) };
    json["method"] = "column-generation".into();
    let mut text = from_start(mdp, start, totals, &mut json, context);
    json["unconstrained_value"] = mdp.as_written(*unlimited_value).into();
    text +=
        &format!("with no limits the value is {}\n\n", number(mdp.as_written(*unlimited_value)));

    let lost = if mdp.is_cost { "cost added" } else { "reward lost" };
    let mut rows = vec![["limit", "most", "expected", "price a unit", lost].map(String::from)];
    for ((limit, &price), &loss) in limits.iter().zip(prices).zip(&losses) {
        let name = &mdp.costs[limit.cost].name;
        json["limits"][name] = json!({"most": limit.most, "price": price, "reward_lost": loss});
        let [most, used, price, loss] =
            [limit.most, totals.costs[limit.cost], price, loss].map(number);
        rows.push([name.clone(), most, used, price, loss]);
    }
    text += &aligned(rows);
    let mut lots = Vec::new();
    for (step, state) in named.randomised() {
        let left = named.steps - step;
        let when = if left > 0 { format!(" with {left} steps left") } else { String::new() };
        let what = named.describe(step, state);
        text += &aligned([[format!("it draws lots in {}{when}: {what}", mdp.states[state])]]);
        lots.push(&*mdp.states[state]);
    }
    json["randomised_states"] = Value::from(lots);
    flags.save(|format| named.saved(format, &solution.values))?;
    if context.json {
        named.add_to(&mut json, true, context);
        return Ok(Report { json, text });
    }
    Ok(Report { text: named.text(&solution.values) + &closing + &text, json })
}
