//! `surmise draw`.

use std::path::PathBuf;

use serde_json::json;
use surmise_host::bayes::diagram::Diagram;
use surmise_host::bayes::draw::{self, Graph};
use surmise_host::bayes::{Network, answer, sampling};
use surmise_host::input::extension;
use surmise_host::math::max;
use surmise_host::mdp::{self, Mdp};
use surmise_host::{Error, Result};

use super::readings::readings;
use crate::commands::policy_flags::PolicyFlags;
use crate::context::Context;
use crate::report::Report;

const EXAMPLES: &str = "Examples:
  surmise draw pump.bif -o pump.svg --given Noise=loud
  surmise draw battery.csv -o battery.svg
  surmise draw solar.csv -o solar.svg --policy policy.csv";

/// Make a picture of a model; a network's shows its posteriors, and an MDP's can show a policy
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Draw {
    /// A model file
    model: PathBuf,
    /// The picture
    #[arg(short, long, value_name = "FILE.svg")]
    output: PathBuf,
    /// A reading in a network; repeat for more
    #[arg(long, value_name = "VAR=STATE", allow_hyphen_values = true)]
    given: Vec<String>,
    /// Show only a network's names and arcs
    #[arg(long)]
    no_bars: bool,
    #[command(flatten)]
    policy: PolicyFlags,
}

impl Draw {
    pub fn run(self, context: &Context) -> Result<Report> {
        if extension(&self.output) != "svg" {
            return Err(Error::new("usage", "pictures are SVG, so the name must end in .svg")
                .in_file(&self.output));
        }
        let model = context.load(&self.model)?;
        let is_for_network = !self.given.is_empty() || self.no_bars;
        let svg = match (model.get::<Diagram>(), model.network()) {
            (_, Err(error)) if model.get::<Mdp>().is_some() && is_for_network => Err(error),
            _ if !self.policy.is_empty() => {
                let mdp = model.require::<Mdp>("an MDP")?;
                mdp::policy_svg(mdp, &self.policy.options(context))
            }
            (Some(diagram), _) => {
                let evidence = readings(diagram.network(), &self.given)?;
                draw::diagram_svg(diagram, &evidence, !self.no_bars)
            }
            (_, Ok(network)) => self.network(&network),
            (_, Err(error)) if is_for_network => Err(error),
            _ => model.kind().draw(),
        };
        let svg = svg.map_err(|error| error.in_file(&self.model))?;
        context.write(&[(&self.output, svg)], &[&self.model])?;
        Ok(Report::facts(json!({"written": self.output.to_string_lossy()})))
    }

    fn network(&self, network: &Network) -> Result<String> {
        let variables = network.variables();
        Graph::check_size(variables.len(), variables.iter().map(|v| v.parents.len()).sum())?;
        let evidence = readings(network, &self.given)?;
        if self.no_bars {
            return draw::svg(network, &evidence, &[], None);
        }
        match answer::<f64>(network, &evidence) {
            Err(error) if error.kind() == "limit" => {
                let sampled = sampling::sample::<f64>(network, &evidence, None, 1);
                let hinted = |cause: &str| format!("{cause}; --no-bars draws only the graph");
                let sampled = sampled.map_err(|error| error.reworded(hinted))?;
                let worst = sampled.standard_errors.concat().into_iter().fold(0.0, max);
                let note = format!("sampled; standard error ≤ {:.1}%", (1e3 * worst).ceil() / 10.0);
                draw::svg(network, &evidence, &sampled.marginals, Some(&note))
            }
            exact => draw::svg(network, &evidence, &exact?.marginals, None),
        }
    }
}
