//! The flags that say what is maximised, and the parts of a report that follow from them.

use serde_json::{Value, json};
use surmise_host::mdp::limits::Totals;
use surmise_host::mdp::{Criterion, Mdp, Request, Solution};
use surmise_host::pomdp::Pomdp;
use surmise_host::{Result, bail};

use super::by_state::add_numbers;
use crate::context::Context;
use crate::report::{aligned, number};

#[derive(clap::Args)]
pub struct Goal {
    /// What a reward one step later is worth; 1 gives the total [default: the file's]
    #[arg(long, value_name = "G", allow_negative_numbers = true)]
    pub discount: Option<f64>,
    /// Count only the next H rewards, undiscounted unless a discount is given
    #[arg(long, value_name = "H", value_parser = clap::value_parser!(u32).range(1..))]
    pub horizon: Option<u32>,
    /// The average reward a step, for an MDP
    #[arg(long, conflicts_with_all = ["discount", "horizon"])]
    pub average: bool,
    /// Stop once the answer is this close [default: as rounding allows; for a POMDP, 0.001]
    #[arg(long, value_name = "E")]
    pub tolerance: Option<f64>,
}

impl Goal {
    pub fn request(&self, mdp: &Mdp) -> Result<Request> {
        let criterion =
            Criterion::choose(self.discount.or(mdp.discount), self.horizon, self.average)?;
        Ok(Request { tolerance: self.tolerance.unwrap_or(0.0), ..Request::new(criterion) })
    }

    /// The model with the discount that was asked for.
    pub fn apply(&self, model: &Pomdp) -> Result<Pomdp> {
        if self.average {
            bail!("usage", "--average does not apply to a POMDP");
        }
        model.with_discount(self.discount, self.horizon)
    }
}

/// The keys that `solve` and `evaluate` share, and the closing lines for people.
pub fn summary(mdp: &Mdp, solution: &Solution, seconds: f64, context: &Context) -> (Value, String) {
    let (gain, bound) =
        (solution.gain.map(|gain| mdp.as_written(gain)), number(solution.error_bound()));
    let what = if mdp.is_cost { "cost" } else { "reward" };
    let mut text = match gain {
        Some(gain) => format!(
            "\nthe average {what} is {}, to within {bound}; values are relative\n",
            number(gain)
        ),
        None if mdp.is_cost => format!("\nevery value is a cost, right to within {bound}\n"),
        None => format!("\nevery value is right to within {bound}\n"),
    };
    if solution.values.contains(&f64::NEG_INFINITY) {
        text += "an infinite value marks a trap, which may never reach an end\n";
    }
    if !solution.converged {
        text += "rounding keeps that bound above --tolerance\n";
    }
    let mut json = json!({
        "gain": gain,
        "error_bound": solution.error_bound(),
        "converged": solution.converged,
        "sweeps": solution.sweeps,
        "seconds": seconds,
    });
    let values: Vec<_> = solution.values.iter().map(|&value| mdp.as_written(value)).collect();
    add_numbers(&mut json, &["values"], mdp, &values, context);
    (json, text)
}

/// Adds what a policy earns and costs from a state to a report, and gives the same for people.
pub fn from_start(
    mdp: &Mdp,
    start: usize,
    totals: &Totals,
    json: &mut Value,
    context: &Context,
) -> String {
    let costs =
        || mdp.costs.iter().map(|cost| cost.name.as_str()).zip(totals.costs.iter().copied());
    context.use_columns(costs().map(|cost| cost.0));
    json["start"] = mdp.states[start].as_str().into();
    json["start_value"] = mdp.as_written(totals.value).into();
    json["costs"] = costs().collect();
    let value = number(mdp.as_written(totals.value));
    let costs: String = costs().map(|(name, own)| format!(", {name} {}", number(own))).collect();
    aligned([[format!("from {}: value {value}{costs}", mdp.states[start])]])
}
