//! `surmise plan`.

use std::path::PathBuf;
use std::time::Instant;

use serde_json::{Map, json};
use surmise_host::Result;
use surmise_host::agents::{self, Environment, PlanOptions, Search};
use surmise_host::mdp::Mdp;

use super::theory::{Theory, add_theory, refuse_idle_flags};
use crate::context::Context;
use crate::report::{Report, aligned, number};

const EXAMPLES: &str = "Examples:
  surmise plan battery.csv --discount 0.95 --start low --depth 3 --width 16,4,1
  surmise plan battery.csv --discount 0.95 --start low --depth 20 --method uct";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Method {
    /// Sparse sampling
    Sparse,
    /// Tree search by upper confidence bounds
    Uct,
}

/// Choose one action by looking ahead, with an MDP as the simulator
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Plan {
    /// An MDP
    model: PathBuf,
    /// What a reward one step later is worth
    #[arg(long, value_name = "G")]
    discount: f64,
    /// The state to decide in [default: the first]
    #[arg(long, value_name = "STATE", allow_hyphen_values = true)]
    start: Option<String>,
    /// The levels of choice
    #[arg(long, value_name = "H", default_value_t = 3)]
    depth: u32,
    /// Samples of each action at each level; the last serves for the rest [default: 5]
    #[arg(long, value_name = "C,…", value_delimiter = ',')]
    width: Vec<u32>,
    /// Give each action its own random numbers
    #[arg(long)]
    independent: bool,
    /// Random steps below the last level
    #[arg(long, value_name = "N", default_value_t = 0)]
    rollout_steps: u32,
    /// The search
    #[arg(long, value_enum, default_value_t = Method::Sparse)]
    method: Method,
    /// UCT's simulations [default: 10000]
    #[arg(long, value_name = "N")]
    simulations: Option<u32>,
    /// UCT's weight on uncertainty [default: follows the spread of the returns]
    #[arg(long, value_name = "C")]
    exploration: Option<f64>,
    /// Seeds the simulator
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    theory: Theory,
}

impl Plan {
    fn search(&self) -> Result<Search> {
        let is_uct = self.method == Method::Uct;
        let flags = [
            ("width", !self.width.is_empty(), !is_uct),
            ("independent", self.independent, !is_uct),
            ("simulations", self.simulations.is_some(), is_uct),
            ("exploration", self.exploration.is_some(), is_uct),
        ];
        refuse_idle_flags(if is_uct { "UCT" } else { "sparse sampling" }, &flags)?;
        Ok(if is_uct {
            let simulations = self.simulations.unwrap_or(10_000);
            Search::Uct { simulations, exploration: self.exploration }
        } else {
            let widths = if self.width.is_empty() { vec![5] } else { self.width.clone() };
            Search::Sparse { widths, common_numbers: !self.independent }
        })
    }

    pub fn run(self, context: &Context) -> Result<Report> {
        let search = self.search()?;
        let model = context.load(&self.model)?;
        let environment = Environment::new(model.require::<Mdp>("an MDP")?);
        let accuracy = self.theory.accuracy(&environment, self.discount)?;
        let start = environment.start(self.start.as_deref()).map_err(|e| e.in_file(&self.model))?;
        let Self { discount, depth, rollout_steps, seed, .. } = self;
        let options = PlanOptions { search, discount, start, depth, rollout_steps, seed };

        let (began, bar) = (Instant::now(), context.progress("planning", 1000));
        let plan = if context.device { agents::plan::<f32> } else { agents::plan::<f64> };
        let show = |calls| {
            bar.set_position((1e3 * calls as f64 / options.most_calls(&environment)) as u64)
        };
        let plan = plan(&environment, &options, &show)?;
        let seconds = began.elapsed().as_secs_f64();

        let names = environment.action_names(start);
        let (mut values, mut rows) = (Map::new(), vec![["action", "value", ""].map(String::from)]);
        for (action, (&name, &value)) in names.iter().zip(&plan.values).enumerate() {
            values.insert(name.into(), value.into());
            let mark = if action == plan.action { "chosen" } else { "" };
            rows.push([name.into(), value.map_or("not tried".into(), number), mark.into()]);
        }
        let mut report = Report {
            text: aligned(rows) + &format!("\n{} simulator calls\n", plan.calls),
            json: json!({
                "action": names[plan.action],
                "values": values,
                "simulator_calls": plan.calls,
                "seconds": seconds,
            }),
        };
        if let Some(accuracy) = accuracy {
            let root_width = match &options.search {
                Search::Sparse { widths, .. } => Some(f64::from(widths[0])),
                Search::Uct { .. } => None,
            };
            let (needed_depth, needed_width) = accuracy.tree();
            let horizon = f64::from(depth) + f64::from(rollout_steps);
            let quantities = [
                ("epsilon_horizon", accuracy.horizon(), Some(horizon)),
                ("depth", needed_depth, Some(depth.into())),
                ("width", needed_width, root_width),
            ];
            add_theory(&mut report, &quantities);
        }
        Ok(report)
    }
}
