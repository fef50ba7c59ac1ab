//! Limits as users give them: `energy=80`.

use itertools::Itertools;

use crate::input::{is_headed, place_of, read_number};
use crate::mdp::Mdp;
use crate::{DecimalMark, Result, bail, error};

/// The most that one of a model's costs may come to, in expectation from the start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CostLimit {
    /// A place in [`Mdp::costs`].
    pub cost: usize,
    pub most: f64,
}

impl CostLimit {
    /// The state from which costs are counted. An average is the same from any, so it needs none `given`.
    pub fn start(mdp: &Mdp, given: Option<usize>, is_average: bool) -> Result<usize> {
        match given {
            Some(state) => Ok(state),
            None if is_average => {
                Ok(mdp.occurring().iter().position(|&occurs| occurs).unwrap_or(0))
            }
            None => bail!("usage", "--limit needs --start STATE, from which the costs are counted"),
        }
    }

    /// Reads flags such as `energy=80`. One flag may hold several, with commas between them.
    pub fn parse_all(mdp: &Mdp, flags: &[impl AsRef<str>]) -> Result<Vec<Self>> {
        let mut limits = Vec::<Self>::new();
        for flag in flags.iter().map(AsRef::as_ref) {
            let is_list = flag.split(',').all(|part| part.contains('='));
            for text in flag.split(|character| is_list && character == ',') {
                let limit = Self::parse(mdp, text)?;
                if limits.iter().any(|other| other.cost == limit.cost) {
                    bail!("usage", "--limit names {:?} twice", mdp.costs[limit.cost].name);
                }
                limits.push(limit);
            }
        }
        Ok(limits)
    }

    fn parse(mdp: &Mdp, text: &str) -> Result<Self> {
        let Some((name, most)) = text.rsplit_once('=').filter(|parts| !parts.0.ends_with('>'))
        else {
            bail!("usage", "--limit takes COST=MOST, as in energy=80, and not {text:?}");
        };
        let cost = mdp.find_cost(name.trim_end_matches('<').trim())?;
        let mark = || (!most.contains(',')).then_some(DecimalMark::Point);
        match read_number(most.trim(), mark).and_then(|number| number.finite(most)) {
            Ok(most) => Ok(Self { cost, most: most.value }),
            Err(_) => bail!("usage", "--limit {text} needs a number such as 80 or 0.5 after the ="),
        }
    }
}

/// The place of a heading, which may have a unit after the name.
fn place_among(name: &str, headings: &[&String]) -> Option<usize> {
    let with_unit = || headings.iter().positions(|heading| is_headed(heading, name)).exactly_one();
    place_of(name, headings).or_else(|| with_unit().ok())
}

impl Mdp {
    /// The place of a cost, or why its column is none.
    pub fn find_cost(&self, name: &str) -> Result<usize> {
        let names: Vec<_> = self.costs.iter().map(|cost| &cost.name).collect();
        let others: Vec<_> = self.other_columns.iter().map(|column| &column.0).collect();
        let known = match names.is_empty() {
            true => "this model has none".to_owned(),
            false => {
                format!("this model has {}", names.iter().map(|n| format!("{n:?}")).join(", "))
            }
        };
        match (place_among(name, &names), place_among(name, &others)) {
            (Some(cost), _) => Ok(cost),
            (_, Some(other)) => Err(self.other_columns[other].1.clone()),
            _ if self.is_cost && is_headed(name, "cost") => Err(error!(
                "unknown_name",
                "with no column \"reward\", {name:?} is what is minimised, and takes no limit; \
                 costs are the further columns of numbers, and {known}"
            )),
            _ => Err(error!(
                "unknown_name",
                "unknown cost {name:?}; costs are a table's further columns of numbers, and {known}"
            )),
        }
    }
}
