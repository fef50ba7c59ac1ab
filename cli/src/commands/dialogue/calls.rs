//! `surmise simulate-calls`.

use std::path::PathBuf;

use serde_json::json;
use surmise_host::Result;
use surmise_host::output::write_files;

use super::timetable::{Calls, read_policy};
use crate::context::Context;
use crate::report::Report;

const EXAMPLES: &str = "Examples:
  surmise simulate-calls -o calls.csv
  surmise simulate-calls --policy policy.csv --dialogues 10000";

/// Simulate callers to a train timetable, to make a log or to try a policy
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct SimulateCalls {
    /// How many calls
    #[arg(long, value_name = "N", default_value_t = 146, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    dialogues: u32,
    /// A policy from `surmise dialogue --policy` [default: a manager that explores]
    #[arg(long, value_name = "FILE.csv")]
    policy: Option<PathBuf>,
    /// What a reward one turn later is worth
    #[arg(long, value_name = "G", default_value_t = 0.95)]
    discount: f64,
    /// Seeds the callers
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Write the log
    #[arg(short, long, value_name = "FILE.csv")]
    output: Option<PathBuf>,
}

impl SimulateCalls {
    pub fn run(self, context: &Context) -> Result<Report> {
        surmise_host::mdp::check_discount(self.discount)?;
        let policy =
            self.policy.as_ref().map(|path| read_policy(&*context.source(path)?)).transpose()?;
        let calls = Calls::simulate(self.dialogues, &policy.unwrap_or_default(), self.seed);
        if let Some(path) = &self.output {
            write_files(&[(path, &calls.csv)], self.policy.as_deref().as_slice())?;
        }
        let (mean, error) = calls.mean_return(self.discount);
        Ok(Report::facts(json!({
            "simulated": true,
            "dialogues": self.dialogues,
            "successes": calls.endings.iter().filter(|(_, reward)| *reward > 0.0).count(),
            "mean_return": mean,
            "standard_error": error,
        })))
    }
}
