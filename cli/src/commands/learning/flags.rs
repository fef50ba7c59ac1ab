//! The flags of `surmise learn`.

use std::path::PathBuf;

use surmise_host::bayes::readings::{Cuts, typed_number};
use surmise_host::input::{Absent, Tick};
use surmise_host::learn::{self, Asides, Fit, Layout, Learner, Rows};
use surmise_host::{Result, bail, error};

/// The derived readings that a model may have, unless `--derived` says otherwise.
const MOST_DERIVED: usize = 4;

const EXAMPLES: &str = "Examples:
  surmise learn cases.csv -o learned.bif
  surmise learn cases.csv --structure burglar.bif --prior laplace -o fitted.bif
  surmise learn monday.csv tuesday.csv --target wear --test friday.csv -o monitor.json
  surmise learn monitor.json --test saturday.csv
  surmise learn log.csv --healthy -o monitor.json
  surmise learn visits.csv --noisy-or --target flu,cold -o links.csv";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Prior {
    None,
    Laplace,
    Bdeu,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// Search over orderings, for the best score
    Search,
    /// Chow and Liu's best tree
    #[value(alias = "chow-liu")]
    Tree,
    /// The targets cause every other column
    Naive,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Score {
    Bic,
    Bdeu,
}

/// Learn a Bayesian network from a CSV file of cases, or a monitor from logs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Learn {
    /// Files with a column for each variable, and a row for each case or tick; or with --test, a
    /// saved model
    #[arg(required = true, value_name = "LOG")]
    pub data: Vec<PathBuf>,
    /// The logs are of a machine with no fault: learn to notice anything else
    #[arg(long, conflicts_with_all = [
        "bins", "cuts", "derived", "unordered", "structure", "method", "score", "require", "forbid",
        "noisy_or", "iterations", "unit", "quantiles",
    ])]
    pub healthy: bool,
    /// Keep this model's variables and states, so that firmware built for it takes the new one
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["structure", "bins", "cuts", "unit", "derived"])]
    pub keep_interface: Option<PathBuf>,
    /// Save the model: .json, .bif, .xml, .net, .xdsl, .dne, .dsc or .uai, or with --noisy-or also .csv
    #[arg(short, long, value_name = "MODEL")]
    pub output: Option<PathBuf>,
    /// The seed of the search, the restarts and the folds
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,

    /// Columns to leave out
    #[arg(long, value_delimiter = ',', value_name = "A,B", help_heading = "Columns")]
    ignore: Vec<String>,
    /// What stands for an absent value [default: an empty cell, ?, NA, N/A and their like]
    #[arg(
        long,
        value_delimiter = ',',
        value_name = "A,B",
        allow_hyphen_values = true,
        help_heading = "Columns"
    )]
    missing: Option<Vec<String>>,
    /// Cut each numeric column into at most N states [default: as validation chooses]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=1000), help_heading = "Columns")]
    bins: Option<u16>,
    /// Cut by quantile, even with a --target
    #[arg(long, help_heading = "Columns")]
    quantiles: bool,
    /// The most products and differences of two columns to add, to predict a --target [default: 4]
    #[arg(long, value_name = "N", requires = "target", conflicts_with_all = ["bins", "quantiles", "structure", "noisy_or"], help_heading = "Columns")]
    derived: Option<usize>,
    /// A column's own cut points, rising; repeat for more
    #[arg(long, value_name = "COLUMN=A,B", help_heading = "Columns")]
    cuts: Vec<String>,
    /// A cut column's unit; repeat for more
    #[arg(long, value_name = "COLUMN=UNIT", help_heading = "Columns")]
    unit: Vec<String>,
    /// The rows are ticks, and this column names their runs [default: run]
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    run: Option<String>,
    /// The rows are ticks, and this column must rise within each run [default: tick, time, date or
    /// their like]
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    time: Option<String>,
    /// How long a tick is, such as 0.5, 100ms or 5min [default: the usual step of --time]
    #[arg(long, value_name = "LENGTH", help_heading = "Columns")]
    tick: Option<Tick>,
    /// The rows are separate cases, even in several files or beside a column of times
    #[arg(long, conflicts_with_all = ["run", "time", "tick"], help_heading = "Columns")]
    unordered: bool,

    /// Keep this network's variables, states and arcs, and fit its tables
    #[arg(long, value_name = "NET", conflicts_with_all = ["method", "score", "bins", "cuts", "unit", "max_parents"], help_heading = "Graph")]
    pub structure: Option<PathBuf>,
    /// How to find the arcs [default: search; but to predict a --target from raw numbers with no
    /// --bins, what validation chooses]
    #[arg(long, value_enum, help_heading = "Graph")]
    method: Option<Method>,
    /// What the search maximises [default: bic]
    #[arg(long, value_enum, help_heading = "Graph")]
    score: Option<Score>,
    /// An arc that must be there; A[t-1] is in the previous tick; repeat for more
    #[arg(long, value_name = "PARENT,CHILD", help_heading = "Graph")]
    require: Vec<String>,
    /// An arc that must not be there; repeat for more
    #[arg(long, value_name = "PARENT,CHILD", help_heading = "Graph")]
    forbid: Vec<String>,
    /// The most parents of any variable
    #[arg(long, value_name = "N", help_heading = "Graph")]
    pub max_parents: Option<usize>,
    /// Keep the network small enough to run in this much RAM [default: 4096 for a monitor]
    #[arg(long, value_name = "BYTES", help_heading = "Graph")]
    pub max_ram: Option<usize>,

    /// The counts that every table starts from
    #[arg(long, value_enum, default_value = "bdeu", help_heading = "Tables")]
    prior: Prior,
    /// The cases that BDeu is worth, as a prior or a score
    #[arg(long, value_name = "N", default_value_t = 1.0, help_heading = "Tables")]
    prior_cases: f64,
    /// EM's updates, when cells are missing [default: until they stop gaining]
    #[arg(long, value_name = "N", help_heading = "Tables")]
    iterations: Option<usize>,
    /// EM's random starts, when a variable has no column
    #[arg(long, value_name = "N", default_value_t = 5, help_heading = "Tables")]
    restarts: usize,
    /// Start EM from the tables of --structure
    #[arg(long, requires = "structure", help_heading = "Tables")]
    refine: bool,
    /// Learn noisy-OR links and leaks from the targets to the other columns
    #[arg(long, conflicts_with_all = ["method", "require", "forbid", "max_parents"], help_heading = "Tables")]
    pub noisy_or: bool,
    /// The states that mean "off", where words such as no, 0 or absent do not tell
    #[arg(
        long,
        value_delimiter = ',',
        value_name = "A,B",
        requires = "noisy_or",
        allow_hyphen_values = true,
        help_heading = "Tables"
    )]
    off: Vec<String>,

    /// The columns to predict from the others, on held-out rows
    #[arg(long, value_delimiter = ',', value_name = "A,B", help_heading = "Testing")]
    target: Vec<String>,
    /// Hold out each of so many parts in turn; 0 skips the test
    #[arg(long, value_name = "N", default_value_t = 5, help_heading = "Testing")]
    pub folds: usize,
    /// Also score the model on these files
    #[arg(long, value_name = "LOG", num_args = 1.., help_heading = "Testing")]
    pub test: Vec<PathBuf>,
    /// Draw the calibration of the held-out predictions, or with --healthy the log and its score
    #[arg(long, value_name = "FILE.svg", help_heading = "Testing")]
    pub plot: Option<PathBuf>,
}

fn trimmed(names: &[String]) -> Vec<String> {
    names.iter().map(|name| name.trim().to_owned()).collect()
}

/// Splits each of a flag's values at the first of `marks` that it has.
fn pairs(flag: &str, values: &[String], marks: &[&str]) -> Result<Vec<(String, String)>> {
    let split = |text: &String| {
        // A column's name may hold an `=`, which numbers and units do not.
        let at = |&mark| if mark == "=" { text.rsplit_once(mark) } else { text.split_once(mark) };
        let parts = marks.iter().find_map(at);
        let (left, right) =
            parts.ok_or_else(|| error!("usage", "--{flag} {text:?} has no {}", marks[0]))?;
        Ok((left.trim().to_owned(), right.trim().to_owned()))
    };
    values.iter().map(split).collect()
}

impl Learn {
    pub fn layout(&self) -> Result<Layout> {
        let points = |(name, text): (String, String)| {
            let point = |point: &str| typed_number(point.trim()).ok().map(|point| point.narrow());
            let points: Option<Vec<_>> = text.split(',').map(point).collect();
            let points = points.filter(|p| p.len() < 1000 && Cuts::are_points_for(p, p.len() + 1));
            let unsorted =
                || error!("usage", "the cut points of {name} must be rising numbers, not {text}");
            Ok((name.clone(), points.ok_or_else(unsorted)?))
        };
        let cuts = pairs("cuts", &self.cuts, &["="])?.into_iter().map(points);
        let has_no_time = self.noisy_or || matches!(self.method, Some(Method::Tree));
        Ok(Layout {
            missing: Absent(self.missing.as_deref().map(trimmed)),
            ignore: trimmed(&self.ignore),
            recalled: Asides::default(),
            rows: if self.unordered || has_no_time { Rows::Cases } else { Rows::AsTheyLook },
            run: self.run.clone(),
            time: self.time.clone(),
            tick: self.tick,
            bins: self.bins.map(usize::from),
            cuts: cuts.collect::<Result<_>>()?,
            units: pairs("unit", &self.unit, &["="])?,
            targets: trimmed(&self.target),
        })
    }

    pub fn learner(&self) -> Result<Learner> {
        if !(self.prior_cases > 0.0 && self.prior_cases.is_finite()) {
            bail!("usage", "--prior-cases must be above 0");
        }
        if self.folds == 1 || (self.folds == 0 && self.plot.is_some()) {
            bail!("usage", "testing needs at least 2 --folds");
        }
        let prior = match self.prior {
            Prior::None => learn::Prior::None,
            Prior::Laplace => learn::Prior::Laplace,
            Prior::Bdeu => learn::Prior::Bdeu(self.prior_cases),
        };
        let score = match self.score.unwrap_or(Score::Bic) {
            Score::Bic => learn::Score::Bic,
            Score::Bdeu => learn::Score::Bdeu(self.prior_cases),
        };
        let Self { iterations, restarts, seed, .. } = *self;
        let names_arcs = !self.require.is_empty() || !self.forbid.is_empty();
        let guides_search = self.score.is_some() || self.max_parents.is_some() || names_arcs;
        Ok(Learner {
            chooses_arcs: self.method.is_none() && !guides_search && !self.noisy_or,
            // A noisy-OR has two states.
            bins: self.bins.map(usize::from).or(self.noisy_or.then_some(2)),
            by_quantile: self.quantiles,
            most_derived: self.derived.unwrap_or(MOST_DERIVED),
            keeps_interface: self.keep_interface.is_some(),
            shape: match self.method.unwrap_or(Method::Search) {
                Method::Search => learn::Shape::Search(score),
                Method::Tree => learn::Shape::Tree,
                Method::Naive => learn::Shape::Naive,
            },
            fit: Fit { prior, iterations, restarts, seed },
            refines: self.refine,
            noisy_or: self.noisy_or,
            off_states: trimmed(&self.off),
            targets: trimmed(&self.target),
            required: pairs("require", &self.require, &["->", ","])?,
            forbidden: pairs("forbid", &self.forbid, &["->", ","])?,
            max_parents: self.max_parents,
            max_ram: self.max_ram,
        })
    }
}
