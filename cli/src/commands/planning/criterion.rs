//! The flags that say what is maximised, and the parts of a report that follow from them.

use serde_json::{Map, Value, json};
use surmise_host::mdp::{Criterion, Mdp, Request, Solution, check_discount};
use surmise_host::pomdp::Pomdp;
use surmise_host::{Error, Result};

use crate::context::Context;
use crate::report::number;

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
        let criterion = match (self.discount.or(mdp.discount), self.horizon) {
            _ if self.average => Criterion::Average,
            (discount, Some(steps)) => {
                Criterion::Horizon { steps, discount: discount.unwrap_or(1.0) }
            }
            (Some(discount), None) => Criterion::Discounted(discount),
            (None, None) => {
                return Err(Error::new("usage", "give --discount, --horizon or --average"));
            }
        };
        Ok(Request { tolerance: self.tolerance.unwrap_or(0.0), ..Request::new(criterion) })
    }

    /// The model with the discount that was asked for.
    pub fn apply(&self, model: &Pomdp) -> Result<Pomdp> {
        if self.average {
            return Err(Error::new("usage", "--average does not apply to a POMDP"));
        }
        Ok(Pomdp {
            discount: check_discount(self.discount.unwrap_or(model.discount))?,
            ..model.clone()
        })
    }
}

/// The keys that `solve` and `evaluate` share, and the closing lines for people.
pub fn summary(context: &Context, mdp: &Mdp, solution: &Solution, seconds: f64) -> (Value, String) {
    if !solution.converged {
        context.warn("not converged: the error bound stays above the tolerance");
    }
    let values =
        mdp.states.iter().cloned().zip(solution.values.iter().map(|&v| mdp.as_written(v).into()));
    let (gain, bound) =
        (solution.gain.map(|gain| mdp.as_written(gain)), number(solution.error_bound));
    let what = if mdp.costs { "cost" } else { "reward" };
    let text = match gain {
        Some(gain) => format!(
            "\nthe average {what} is {}, to within {bound}; values are relative\n",
            number(gain)
        ),
        None if mdp.costs => format!("\nevery value is a cost, right to within {bound}\n"),
        None => format!("\nevery value is right to within {bound}\n"),
    };
    let mut json = json!({
        "gain": gain,
        "error_bound": solution.error_bound,
        "converged": solution.converged,
        "sweeps": solution.sweeps,
        "seconds": seconds,
    });
    json["values"] = Value::Object(values.collect::<Map<_, _>>());
    (json, text)
}
