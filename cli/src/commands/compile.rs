//! `surmise compile`.

use std::path::PathBuf;

use surmise_host::{CompileOptions, Result};

use crate::context::Context;
use crate::report::Report;

const EXAMPLES: &str = "Examples:
  surmise compile pump.bif -o out/pump
  surmise compile pump.bif -o out/pump --observed Noise,Flow --query Wear
  surmise compile battery.csv -o out/battery --discount 0.95 --policy-only";

/// Turn a model into an image, with C source and a header
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Compile {
    /// A model file of any kind
    model: PathBuf,
    /// Write NAME.smi, NAME.c and NAME.h in DIR
    #[arg(short, long, value_name = "DIR/NAME")]
    output: PathBuf,
    /// Variables that always have a reading
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    observed: Vec<String>,
    /// Variables that sometimes have a reading [default: all, unless --observed is given]
    #[arg(long, value_delimiter = ',', value_name = "C,D")]
    optional: Vec<String>,
    /// Variables that will be asked about [default: all]
    #[arg(long, value_delimiter = ',', value_name = "X,Y")]
    query: Vec<String>,
    /// The algorithm that the image is for; a wrong one lists those for the model
    #[arg(long)]
    method: Option<String>,
    /// The most RAM to use; a network trades time for memory to fit
    #[arg(long, value_name = "BYTES")]
    max_ram: Option<usize>,
    /// The largest image; a POMDP's policy or a classifier is pruned to fit
    #[arg(long, value_name = "BYTES")]
    max_flash: Option<usize>,
    /// Keep a network's messages between runs, so that one changed reading costs little
    #[arg(long)]
    incremental: bool,
    /// Keep what the most probable explanation needs, in a plan for chosen variables
    #[arg(long)]
    mpe: bool,
    /// What a reward one step later is worth
    #[arg(long, value_name = "G")]
    discount: Option<f64>,
    /// Solve an MDP now, and store only its policy and values
    #[arg(long)]
    policy_only: bool,
    /// Seconds to spend on solving a POMDP
    #[arg(long, value_name = "S")]
    time_limit: Option<f64>,
    /// The size of a POMDP's finite-state controller
    #[arg(long, value_name = "N")]
    nodes: Option<usize>,
    /// Leave the names out of the image
    #[arg(long)]
    strip_names: bool,
}

impl Compile {
    pub fn run(self, context: &Context) -> Result<Report> {
        let trimmed =
            |names: Vec<String>| names.iter().map(|name| name.trim().to_owned()).collect();
        let mut options = CompileOptions::default();
        options.observed = trimmed(self.observed);
        options.optional = trimmed(self.optional);
        options.query = trimmed(self.query);
        options.method = self.method;
        options.max_ram = self.max_ram;
        options.max_flash = self.max_flash;
        options.incremental = self.incremental;
        options.mpe = self.mpe;
        options.discount = self.discount;
        options.policy_only = self.policy_only;
        options.time_limit = self.time_limit;
        options.nodes = self.nodes;
        options.strip_names = self.strip_names;
        let compiled = context.load(&self.model)?.compile(&options)?;
        compiled.save(&self.output)?;
        Ok(Report::facts(compiled.facts()))
    }
}
