//! The flags that ask what the papers' guarantees would cost.

use surmise_host::agents::{Accuracy, Environment};
use surmise_host::{Result, error};

use crate::report::{Report, aligned, number};

#[derive(clap::Args)]
pub struct Theory {
    /// Also show what the theory asks for, to be within E of the optimal value
    #[arg(long, value_name = "E")]
    epsilon: Option<f64>,
    /// The chance of failure that the theory may allow
    #[arg(long, value_name = "D", default_value_t = 0.05, requires = "epsilon")]
    delta: f64,
}

impl Theory {
    pub fn accuracy(&self, environment: &Environment, discount: f64) -> Result<Option<Accuracy>> {
        let accuracy = |epsilon| Accuracy::new(environment, discount, epsilon, self.delta);
        self.epsilon.map(accuracy).transpose()
    }
}

/// Adds, under `theory`, each quantity that the bounds ask for, beside the one that was used.
pub(super) fn add_theory(report: &mut Report, quantities: &[(&str, f64, Option<f64>)]) {
    let mut rows = vec![["", "the theory asks for", "used here"].map(String::from)];
    for &(name, needed, used) in quantities {
        report.json["theory"][name] = needed.into();
        rows.push([name.replace('_', " "), number(needed), used.map(number).unwrap_or_default()]);
    }
    report.text += &format!("\n{}", aligned(rows));
}

/// Refuses a flag that was given, though it means nothing to the chosen `method`.
pub(super) fn refuse_idle_flags(method: &str, flags: &[(&str, bool, bool)]) -> Result<()> {
    match flags.iter().find(|&&(_, given, applies)| given && !applies) {
        Some((flag, ..)) => Err(error!("usage", "--{flag} does not apply to {method}")),
        None => Ok(()),
    }
}
