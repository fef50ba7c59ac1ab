//! From a table of states to a network: its graph, then its tables.

use itertools::Itertools;
use surmise::Random;

use super::by_name::ByName;
use super::data::family;
use super::score::Scorer;
use super::search::{Rules, Search};
use super::{Data, Fit, Prior, Score, fit, impute, noisy_or, tree};
use crate::bayes::dynamic::Dynamic;
use crate::bayes::{Network, Variable};
use crate::input::find_name;
use crate::{CompileOptions, ModelKind, Result, bail, error};

/// With missing cells: the searches, and the sweeps that redraw the cells before each later one.
const IMPUTATIONS: usize = 5;
const SWEEPS: usize = 8;
/// The effort in a search that is not the last word.
const LIGHT: f64 = 0.15;
/// Marks a parent in the previous tick.
pub const PREVIOUS: &str = "[t-1]";

/// Where the graph comes from.
pub enum Shape {
    Search(Score),
    Tree,
    /// The targets are the parents of every other column.
    Naive,
    Given(Box<Network>),
}

pub struct Learner {
    pub shape: Shape,
    pub fit: Fit,
    /// Whether EM starts from the given network's tables.
    pub refines: bool,
    pub noisy_or: bool,
    /// For noisy-OR: `STATE` in any column, or `COLUMN=STATE`.
    pub off_states: Vec<String>,
    pub targets: Vec<String>,
    /// (parent, child) names.
    pub required: Vec<(String, String)>,
    pub forbidden: Vec<(String, String)>,
    pub max_parents: Option<usize>,
    pub max_ram: Option<usize>,
}

pub struct Learned {
    /// For a time series, both slices.
    pub network: Network,
    pub dynamic: Option<Dynamic>,
    pub log_likelihood: f64,
    /// EM's log-likelihood at the start and after each update.
    pub trace: Vec<f64>,
    /// With complete data, of the likeliest tables; otherwise of those that were fitted.
    pub bic: f64,
    pub parameters: usize,
}

impl Learned {
    /// A network of separate cases, whose tables took no iterations.
    fn new(network: Network, log_likelihood: f64, parameters: usize, data: &Data) -> Self {
        let bic = bic(log_likelihood, parameters, data);
        Self { network, dynamic: None, log_likelihood, trace: Vec::new(), bic, parameters }
    }

    /// Each variable's parents. In a time series, those of the later ticks.
    pub fn parents(&self) -> Vec<(String, Vec<String>)> {
        let (names, variables, first) = match &self.dynamic {
            Some(dynamic) => (dynamic.first.names(), dynamic.later(), dynamic.count()),
            None => (self.network.names(), self.network.variables(), 0),
        };
        let name = |&parent: &usize| match parent.checked_sub(first) {
            Some(now) => names[now].clone(),
            None => format!("{}{PREVIOUS}", names[parent]),
        };
        let parents = variables.iter().map(|variable| variable.parents.iter().map(name).collect());
        names.iter().cloned().zip(parents).collect()
    }
}

impl Learner {
    pub(super) fn target_columns(&self, data: &Data) -> Result<Vec<usize>> {
        let names: Vec<_> = data.columns.iter().map(|column| &column.name).collect();
        self.targets.iter().map(|name| find_name("column", name, &names)).collect()
    }

    /// Calls `progress` after each step of the work.
    pub fn learn(&self, data: &Data, progress: &dyn Fn()) -> Result<Learned> {
        let learned = match (data.ticks.is_empty(), self.noisy_or) {
            (true, false) => self.learn_cases(data, progress)?,
            (true, true) => self.learn_gates(data)?,
            (false, false) => self.learn_series(data, progress)?,
            (false, true) => bail!("usage", "--noisy-or does not apply to a time series"),
        };
        match self.max_ram {
            Some(most) if !self.fits(&learned.network) => {
                Err(error!("limit", "the network needs more than --max-ram {most}"))
            }
            _ => Ok(learned),
        }
    }

    /// Whether `compile` with no flags would keep within the limit on memory.
    fn fits(&self, network: &Network) -> bool {
        let image = || network.compile(&CompileOptions::default());
        self.max_ram.is_none_or(|most| image().is_ok_and(|image| image.memory_bytes() <= most))
    }

    fn learn_cases(&self, data: &Data, progress: &dyn Fn()) -> Result<Learned> {
        let counted = |filled: &Data, parents: &[Parents]| {
            Ok(fit(filled, parents, None, &self.fit, &|| ())?.network)
        };
        let parents = self.graph(data, 0, &counted, progress)?;
        let start = match &self.shape {
            Shape::Given(network) if self.refines => {
                Some((0..parents.len()).map(|v| network.table(v)).collect::<Result<_>>()?)
            }
            _ => None,
        };
        let fitted = fit(data, &parents, start, &self.fit, progress)?;
        let (log_likelihood, parameters) =
            (fitted.log_likelihood(), fitted.network.free_parameters());
        let no_prior = Fit { prior: Prior::None, ..self.fit };
        let likeliest = match data.missing_cells() {
            0 => fit(data, &parents, None, &no_prior, &|| ())?.log_likelihood(),
            _ => log_likelihood,
        };
        let learned = Learned::new(fitted.network, likeliest, parameters, data);
        Ok(Learned { log_likelihood, trace: fitted.trace, ..learned })
    }

    fn learn_gates(&self, data: &Data) -> Result<Learned> {
        let is_given = matches!(self.shape, Shape::Given(_));
        if !is_given && self.targets.is_empty() {
            bail!(
                "usage",
                "--noisy-or needs the causes: name them with --target, or give a --structure"
            );
        }
        let candidates = match is_given {
            true => self.graph(data, 0, &|_, _| unreachable!("only a search counts"), &|| ())?,
            false => self.naive(data, 0)?,
        };
        let (network, log_likelihood) =
            noisy_or::fit(data, &self.off_states, &candidates, self.fit.prior, !is_given)?;
        let parameters = network.free_parameters();
        Ok(Learned::new(network, log_likelihood, parameters, data))
    }

    fn learn_series(&self, data: &Data, progress: &dyn Fn()) -> Result<Learned> {
        if let Some(hidden) = data.columns.iter().find(|column| column.is_hidden()) {
            bail!(
                "unsupported",
                "a two-slice network is learned from labelled logs, and {} is never observed; `surmise hmm train` learns a hidden state",
                hidden.name
            );
        }
        let transitions = data.transitions();
        if transitions.rows() == 0 {
            bail!("model", "no run has two rows that are one tick apart");
        }
        let counted = |_: &Data, parents: &[Parents]| {
            Ok(self.count_slices(data, &transitions, parents)?.both)
        };
        let parents = self.graph(&transitions, data.columns.len(), &counted, progress)?;
        let dynamic = self.count_slices(data, &transitions, &parents)?;
        let log_likelihood = dynamic.filter::<f64, f64>(|ticks| {
            let tick = |row: usize| {
                ticks.skip_to(data.ticks[row])?;
                let answer = ticks.advance(&data.readings(row).collect::<Vec<_>>(), &[]);
                Ok(answer.map_or(f64::NEG_INFINITY, |answer| answer.log_evidence))
            };
            (0..data.rows()).map(tick).sum()
        })?;
        let free = |v: &Variable| v.numbers.len() - v.numbers.len() / v.states.len();
        let own_start = |(first, later): (&Variable, &Variable)| {
            free(later) + if first.numbers == later.numbers { 0 } else { free(first) }
        };
        let parameters = dynamic.first.variables().iter().zip(dynamic.later()).map(own_start).sum();
        let learned = Learned::new(dynamic.both.clone(), log_likelihood, parameters, data);
        Ok(Learned { dynamic: Some(dynamic), ..learned })
    }

    /// Counts each table from the ticks at which its whole family was read. A variable with the
    /// same parents in both slices has one table, from all the ticks.
    fn count_slices(
        &self,
        data: &Data,
        transitions: &Data,
        parents: &[Parents],
    ) -> Result<Dynamic> {
        let count = data.columns.len();
        let starts = data.select(&data.ticks.iter().positions(|&ticks| ticks == 0).collect_vec());
        let variable = |data: &Data, child: usize, parents: &[usize]| {
            let family = family(parents, child);
            if data.entries(&family) > crate::input::MAX_ENTRIES / 16 {
                bail!("limit", "the table of {} would be too large", data.columns[child].name);
            }
            let table = self.fit.prior.table(data.count(&family), data.states(child));
            Ok(data.columns[child].variable(parents.to_vec(), table))
        };
        let (mut first, mut later) = (Vec::new(), Vec::new());
        for (child, own) in parents[count..].iter().enumerate() {
            let same_tick: Vec<_> =
                own.iter().filter_map(|parent| parent.checked_sub(count)).collect();
            let at_start =
                if matches!(self.shape, Shape::Given(_)) { &parents[child] } else { &same_tick };
            let is_shared = same_tick.len() == own.len() && *at_start == same_tick;
            first.push(variable(if is_shared { data } else { &starts }, child, at_start)?);
            later.push(if is_shared {
                Variable { parents: own.clone(), ..first[child].clone() }
            } else {
                variable(transitions, count + child, own)?
            });
        }
        Dynamic::new("learned", first, later)
    }

    /// Each column's parents. The columns before `first_child` are the previous tick's. `counted`
    /// makes a network from a graph, to see how much memory it would need.
    fn graph(
        &self,
        data: &Data,
        first_child: usize,
        counted: Counted,
        progress: &dyn Fn(),
    ) -> Result<Vec<Parents>> {
        let rules = self.rules(data, first_child)?;
        match &self.shape {
            Shape::Search(score) => {
                let by_name = ByName::new(data, first_child);
                let counted = |filled: &Data, parents: &[Parents]| {
                    counted(&by_name.unsorted(filled), &by_name.parents(parents))
                };
                let (data, rules) = (by_name.sorted(data), by_name.rules(rules));
                Ok(by_name.parents(&self.search(&data, &rules, *score, &counted, progress)?))
            }
            _ if !rules.required.is_empty() => {
                bail!("usage", "--require applies only to --method search")
            }
            Shape::Tree if first_child > 0 => {
                bail!("usage", "--method tree does not apply to a time series")
            }
            Shape::Tree => {
                let root = self.target_columns(data)?.first().copied().unwrap_or(0);
                Ok(tree::chow_liu(data, &rules, root))
            }
            _ if !rules.forbidden.is_empty() => {
                bail!("usage", "--forbid applies only to --method search or tree")
            }
            Shape::Naive => self.naive(data, first_child),
            Shape::Given(network) => {
                Ok(network.variables().iter().map(|variable| variable.parents.clone()).collect())
            }
        }
    }

    /// In a time series, each target also depends on its own past.
    fn naive(&self, data: &Data, first_child: usize) -> Result<Vec<Parents>> {
        let targets = self.target_columns(data)?;
        if targets.is_empty() {
            bail!("usage", "--method naive needs a --target");
        }
        let parents = |column: usize| match column.checked_sub(first_child) {
            Some(own) if !targets.contains(&own) => {
                targets.iter().map(|target| first_child + target).collect()
            }
            Some(own) if first_child > 0 => vec![own],
            _ => Vec::new(),
        };
        Ok((0..data.columns.len()).map(parents).collect())
    }

    fn rules(&self, data: &Data, first_child: usize) -> Result<Rules> {
        let names: Vec<_> = data.columns[first_child..].iter().map(|column| &column.name).collect();
        let arc = |(parent, child): &(String, String)| {
            let past = parent.strip_suffix(PREVIOUS).filter(|_| first_child > 0);
            let from = find_name("column", past.unwrap_or(parent), &names)?
                + if past.is_some() { 0 } else { first_child };
            Ok((from, first_child + find_name("column", child, &names)?))
        };
        let arcs = |arcs: &[(String, String)]| arcs.iter().map(arc).collect::<Result<Vec<_>>>();
        let max_parents = self.max_parents.unwrap_or(usize::MAX);
        let (required, forbidden) = (arcs(&self.required)?, arcs(&self.forbidden)?);
        if required.iter().any(|arc| forbidden.contains(arc)) {
            bail!("usage", "an arc is both required and forbidden");
        }
        Ok(Rules { first_child, required, forbidden, max_parents })
    }

    fn search(
        &self,
        data: &Data,
        rules: &Rules,
        score: Score,
        counted: Counted,
        progress: &dyn Fn(),
    ) -> Result<Vec<Parents>> {
        let mut order = required_order(data, rules)?;
        let mut random = Random::new(self.fit.seed);
        let mut filled = impute::from_frequencies(data, &mut random);
        for _ in 1..if data.missing_cells() > 0 { IMPUTATIONS } else { 1 } {
            let mut search =
                Search::new(Scorer::new(&filled, score), rules, order, random.bits().into());
            let parents = search.run(LIGHT, 0.0);
            order = search.order;
            (0..SWEEPS).for_each(|_| impute::redraw(data, &mut filled, &parents, &mut random));
            progress();
        }
        let mut search =
            Search::new(Scorer::new(&filled, score), rules, order, random.bits().into());
        let (mut parents, mut penalty) = (search.run(1.0, 0.0), 1.0);
        let is_least = |parents: &[Parents]| {
            (0..parents.len()).all(|c| parents[c].len() == rules.required_parents(c).len())
        };
        // A harsher penalty gives up the arcs that explain least for their size.
        while self.max_ram.is_some()
            && !is_least(&parents)
            && penalty < 1e9
            && !self.fits(&counted(&filled, &parents)?)
        {
            penalty *= 1.4;
            parents = search.run(LIGHT, penalty - 1.0);
            progress();
        }
        Ok(parents)
    }
}

/// One column's parents.
type Parents = Vec<usize>;
type Counted<'a> = &'a dyn Fn(&Data, &[Parents]) -> Result<Network>;

fn bic(log_likelihood: f64, parameters: usize, data: &Data) -> f64 {
    log_likelihood - 0.5 * parameters as f64 * (data.rows() as f64).ln()
}

/// The children, in an order that the required arcs allow.
fn required_order(data: &Data, rules: &Rules) -> Result<Vec<usize>> {
    let scorer = Scorer::new(data, Score::Bic);
    let mut variables = Vec::new();
    for (child, column) in data.columns.iter().enumerate() {
        let parents = rules.required_parents(child);
        if parents.len() > rules.max_parents || !scorer.fits(child, &parents) {
            bail!("usage", "{} has too many required parents", column.name);
        }
        let name = column.name.clone() + if child < rules.first_child { PREVIOUS } else { "" };
        variables.push(Variable::new(name, vec![String::new()], parents, vec![1.0]));
    }
    let network = Network::new("", variables);
    let network = network.map_err(|error| error!("usage", "--require: {}", error.cause()))?;
    Ok(network.order().iter().copied().filter(|&column| column >= rules.first_child).collect())
}
