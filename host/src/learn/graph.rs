//! The arcs that the flags ask for.

use surmise::Random;

use super::by_name::ByName;
use super::learned::PREVIOUS;
use super::score::Scorer;
use super::search::{Rules, Search};
use super::settings::Progress;
use super::{Data, Learner, Score, Shape, impute, tree};
use crate::bayes::{Network, Variable};
use crate::input::find_name;
use crate::{Result, bail, error};

/// With missing cells: the searches, and the sweeps that redraw the cells before each later one.
const IMPUTATIONS: usize = 5;
const SWEEPS: usize = 8;
/// The effort in a search that is not the last word.
const LIGHT: f64 = 0.15;

impl Learner {
    /// Each column's parents. The columns before `first_child` are the previous tick's. `counted`
    /// makes a network from a graph, to see how much memory it would need. The `sparse` variables
    /// are seldom known on two ticks together.
    pub(super) fn graph(
        &self,
        data: &Data,
        first_child: usize,
        sparse: &[usize],
        counted: Counted,
        progress: Progress,
    ) -> Result<Vec<Parents>> {
        let mut rules = self.rules(data, first_child)?;
        match &self.shape {
            Shape::Search(score) => {
                sparse.iter().for_each(|&column| only_persists(&mut rules, column));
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
    pub(super) fn naive(&self, data: &Data, first_child: usize) -> Result<Vec<Parents>> {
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
        progress: Progress,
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
        while self.ram_limit(rules.first_child > 0).is_some()
            && !is_least(&parents)
            && penalty < 1e9
            && !self.fits(&counted(&filled, &parents)?, rules.first_child > 0)
        {
            penalty *= 1.4;
            parents = search.run(LIGHT, penalty - 1.0);
            progress();
        }
        Ok(parents)
    }
}

/// One column's parents.
pub(super) type Parents = Vec<usize>;
type Counted<'a> = &'a dyn Fn(&Data, &[Parents]) -> Result<Network>;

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

/// Makes a variable depend on its own past and nothing else, and no other depend on its past,
/// except where the rules already say otherwise.
fn only_persists(rules: &mut Rules, variable: usize) {
    let count = rules.first_child;
    let own = (variable, count + variable);
    rules.required.extend(Some(own).filter(|own| !rules.forbidden.contains(own)));
    let inward = (0..2 * count).map(|parent| (parent, count + variable));
    let outward = (count..2 * count).map(|child| (variable, child));
    rules.forbidden.extend(inward.chain(outward).filter(|arc| !rules.required.contains(arc)));
}
