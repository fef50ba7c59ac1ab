//! `surmise sample`.

use std::path::PathBuf;

use serde_json::json;
use surmise_host::learn::sample_csv;
use surmise_host::{Result, bail};

use crate::context::Context;
use crate::report::Report;

/// Draw random cases from a network, as CSV
#[derive(clap::Args)]
#[command(after_help = "Example:\n  surmise sample burglar.bif --rows 1000 -o cases.csv")]
pub struct Sample {
    /// A Bayesian network
    model: PathBuf,
    /// How many cases, or for a two-slice network, ticks in all
    #[arg(long, value_name = "N")]
    rows: usize,
    /// Share a two-slice network's ticks among this many runs [default: 1]
    #[arg(long, value_name = "R")]
    runs: Option<usize>,
    /// Hide each cell with this probability
    #[arg(long, value_name = "P", default_value_t = 0.0)]
    missing: f64,
    /// The same seed gives the same cases
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Write here [default: standard output]
    #[arg(short, long, value_name = "FILE.csv")]
    output: Option<PathBuf>,
}

impl Sample {
    pub fn run(self, context: &Context) -> Result<Report> {
        if !(0.0..=1.0).contains(&self.missing) {
            bail!("usage", "--missing is a probability, from 0 to 1");
        }
        let model = context.load(&self.model)?;
        let text = sample_csv(&*model.network()?, (self.rows, self.runs), self.missing, self.seed)?;
        let mut json = json!({"rows": self.rows});
        let Some(path) = &self.output else {
            json["csv"] = if context.json { text.as_str() } else { "" }.into();
            return Ok(Report { json, text });
        };
        context.write(&[(path, text)], &[&self.model])?;
        Ok(Report::facts(json))
    }
}
