//! The flags of `surmise infer`.

use std::path::PathBuf;

use surmise_host::input::Tick;

const EXAMPLES: &str = "Examples:
  surmise infer burglar.bif --given JohnCalls=yes --given Earthquake=yes
  surmise infer pump.bif --given Noise=loud --mpe --sensors-for Wear
  surmise infer pump.bif --cases readings.csv --query Wear --json";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Method {
    /// Exact if that fits in memory
    Auto,
    /// Exact, for networks with no undirected loop
    Polytree,
    /// Exact, for any network
    Junction,
    /// Exact, in little memory: one polytree for each state of a loop cutset
    Cutset,
    /// Sampled, with standard errors
    Gibbs,
    /// Guaranteed intervals, for dense layered networks
    Bounds,
    /// Exact, a tick at a time, for a two-slice network
    Filter,
}

/// Find what is probable, given some readings
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Infer {
    /// A Bayesian network, an influence diagram, or a monitor from `learn --healthy`
    pub model: PathBuf,
    /// A reading; repeat for more
    #[arg(long, value_name = "VAR=STATE", allow_hyphen_values = true)]
    pub given: Vec<String>,
    /// Readings from a UAI evidence file
    #[arg(long, value_name = "FILE.evid")]
    pub evidence: Option<PathBuf>,
    /// Also use the findings that the file was saved with, where --given has none
    #[arg(long)]
    pub saved_findings: bool,
    /// A soft reading: how likely what was seen is in each state; repeat for more
    #[arg(long, value_name = "VAR=A,B,…")]
    pub likelihood: Vec<String>,
    /// Variables to report; repeat for more [default: all without a reading]
    #[arg(long, value_name = "X,Y")]
    pub query: Vec<String>,
    /// Answer for each row of a CSV file with a column for each sensor
    #[arg(long, value_name = "FILE")]
    pub cases: Option<PathBuf>,
    /// For a two-slice network's log: the column that names the runs [default: run]
    #[arg(long, value_name = "COLUMN", requires = "cases")]
    pub run: Option<String>,
    /// For a two-slice network's log: the column that must rise [default: tick, time, date or their like]
    #[arg(long, value_name = "COLUMN", requires = "cases")]
    pub time: Option<String>,
    /// For a two-slice network's log: how long a tick is, such as 0.5, 100ms or 5min [default: the
    /// model's, or else the log's usual step]
    #[arg(long, value_name = "LENGTH", requires = "cases")]
    pub tick: Option<Tick>,
    /// For a two-slice network: also forecast so many ticks after each case
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub predict: Option<u32>,
    /// For a monitor's log: draw it, below the beliefs or the score of each row
    #[arg(long, value_name = "FILE.svg", requires = "cases")]
    pub plot: Option<PathBuf>,
    /// Columns of the cases to leave out
    #[arg(long, value_delimiter = ',', value_name = "A,B", requires = "cases")]
    pub ignore: Vec<String>,
    /// What stands for no reading in the cases [default: an empty cell, ?, NA, N/A and their like]
    #[arg(
        long,
        value_delimiter = ',',
        value_name = "A,B",
        requires = "cases",
        allow_hyphen_values = true
    )]
    pub missing: Option<Vec<String>>,
    /// The algorithm
    #[arg(long, value_enum, default_value = "auto")]
    pub method: Method,
    /// Compute in integers, exactly as firmware from `compile --integer` would; implies --device
    #[arg(long, conflicts_with_all = ["mpe", "joint", "sensors_for"])]
    pub integer: bool,
    /// Also find the most probable explanation
    #[arg(long)]
    pub mpe: bool,
    /// Also find the joint posterior of these variables
    #[arg(long, value_delimiter = ',', value_name = "X,Y")]
    pub joint: Vec<String>,
    /// Also rank the variables with no reading by what each would tell about this one
    #[arg(long, value_name = "VAR")]
    pub sensors_for: Option<String>,
    /// Work units to spend on sampling or on tightening bounds
    #[arg(long, value_name = "UNITS")]
    pub budget: Option<u64>,
    /// The most memory to use
    #[arg(long, value_name = "BYTES")]
    pub max_ram: Option<usize>,
    /// The seed for sampling
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
}

impl Infer {
    pub fn has_time_flags(&self) -> bool {
        let places_rows = self.run.is_some() || self.time.is_some() || self.tick.is_some();
        places_rows || self.predict.is_some() || self.plot.is_some()
    }

    /// Whether the flags ask for more than marginals, or give a soft reading.
    pub fn needs_junction_tree(&self) -> bool {
        let has_lists = !self.joint.is_empty() || !self.likelihood.is_empty();
        self.mpe || has_lists || self.sensors_for.is_some()
    }
}
