//! Finding the two slices of a network by their names.

use itertools::Itertools;

use crate::bayes::cuts::Cuts;
use crate::bayes::derived::{NUMBERS, SUFFIXES};
use crate::bayes::network::{Network, Variable};
use crate::input::{NameList, Tick};
use crate::{Error, Result};

/// A network for the first tick, and tables for every later one.
#[derive(Clone, Debug, PartialEq)]
pub struct Dynamic {
    /// Its variables have their names without a suffix.
    pub first: Network,
    /// Variable `v` of the previous tick, with its first table, and at `count + v`, of this one.
    pub both: Network,
}

impl Dynamic {
    /// Joins `first` and `later`, in whose parents `v` is in the previous tick, and `count + v` in
    /// the same one.
    pub fn new(name: &str, first: Vec<Variable>, later: Vec<Variable>) -> Result<Self> {
        let named = |variable: &Variable, base: &Variable, suffix: &str| Variable {
            name: format!("{}{suffix}", base.name),
            ..variable.clone()
        };
        let [start, now] = SUFFIXES[0];
        let earlier = first.iter().map(|v| named(v, v, start));
        let both = earlier.chain(later.iter().zip(&first).map(|(v, base)| named(v, base, now)));
        Ok(Self { both: Network::new(name, both.collect())?, first: Network::new(name, first)? })
    }

    /// The two slices, if every variable is in both under one pair of suffixes, with the same
    /// states, and arcs join them only forwards.
    pub fn find(network: &Network) -> Option<Self> {
        SUFFIXES.into_iter().find_map(|suffixes| Self::split(network, suffixes))
    }

    /// Like [`find`](Self::find), for a user who asks for ticks: `_0` and `_1` are then slices too.
    pub fn asked_for(network: &Network) -> Option<Self> {
        SUFFIXES.into_iter().chain(NUMBERS).find_map(|suffixes| Self::split(network, suffixes))
    }

    /// Like [`asked_for`](Self::asked_for), with an error.
    pub fn required(network: &Network) -> Result<Self> {
        let cause =
            "this needs a two-slice network, which has each variable twice, as Wear_0 and Wear_t";
        Self::asked_for(network).ok_or_else(|| Error::new("usage", cause))
    }

    /// The two slices if the names that a user gave leave no doubt: none has its suffix, and if
    /// the suffixes are only numbers, some name does without one.
    pub fn meant_by(network: &Network, names: &[impl AsRef<str>]) -> Option<Self> {
        let is_in =
            |network: &Network| names.iter().any(|name| network.find(name.as_ref().trim()).is_ok());
        let bare = || Self::asked_for(network).filter(|model| is_in(&model.first));
        let model = Self::find(network).or_else(bare)?;
        let has_suffix = |name: &str| network.find(name).is_ok() && model.first.find(name).is_err();
        (!names.iter().any(|name| has_suffix(name.as_ref().trim()))).then_some(model)
    }

    /// Says how long a tick is.
    pub fn with_tick(self, tick: Option<Tick>) -> Self {
        Self { first: self.first.with_tick(tick), both: self.both.with_tick(tick) }
    }

    fn split(network: &Network, [start, now]: [&str; 2]) -> Option<Self> {
        let all = network.variables();
        let bases: NameList =
            all.iter().filter_map(|variable| variable.name.strip_suffix(start)).collect();
        let count = bases.len();
        let in_slice =
            |suffix| bases.iter().map(move |base| network.names().get(&format!("{base}{suffix}")));
        let order: Vec<_> = in_slice(start).chain(in_slice(now)).collect::<Option<_>>()?;
        (2 * count == all.len() && bases.get("").is_none()).then_some(())?;
        let mut places = vec![0; all.len()];
        order.iter().enumerate().for_each(|(place, &old)| places[old] = place);
        let cuts = |place: usize| {
            let mut cuts = all[order[place]].cuts.clone()?;
            let derived =
                network.derived().iter().find(|own| own.variable as usize == order[place]);
            // A file may name an operand with its suffix.
            if let Some((formula, derived)) = cuts.formula.as_mut().zip(derived) {
                let operands = derived.operands.map(|operand| places[operand as usize]);
                if operands.iter().all(|operand| operand / count == place / count) {
                    formula.operands = operands.map(|operand| bases[operand % count].clone());
                }
            }
            Some(cuts)
        };
        let either = |a: Cuts, b: Cuts| Cuts {
            range: a.range.or(b.range),
            formula: a.formula.or(b.formula),
            ..a
        };
        let moved = |(place, &old): (usize, &usize)| Variable {
            name: bases[place % count].clone(),
            parents: all[old].parents.iter().map(|&parent| places[parent]).collect(),
            cuts: [place % count, count + place % count]
                .into_iter()
                .filter_map(cuts)
                .reduce(either),
            ..all[old].clone()
        };
        let mut first: Vec<_> = order.iter().enumerate().map(moved).collect();
        let later = first.split_off(count);
        let is_sliced = first.iter().zip(&later).all(|(a, b)| a.states == b.states)
            && first.iter().flat_map(|variable| &variable.parents).all(|&parent| parent < count)
            && (later.iter().flat_map(|variable| &variable.parents).any(|&parent| parent < count)
                || now.contains('t'));
        let model = is_sliced.then(|| Self::new(network.name(), first, later).ok())??;
        Some(model.with_tick(network.tick()))
    }

    /// The variables in one slice.
    pub fn count(&self) -> usize {
        self.first.variables().len()
    }

    pub fn later(&self) -> &[Variable] {
        &self.both.variables()[self.count()..]
    }

    /// The variables that the next tick depends on.
    pub fn persistent(&self) -> Vec<usize> {
        let parents = self.later().iter().flat_map(|variable| variable.parents.iter().copied());
        parents.filter(|&parent| parent < self.count()).sorted().dedup().collect()
    }

    /// So many ticks as one network, with variable `v` of tick `t` at `t * count + v`.
    pub fn unroll(&self, ticks: usize) -> Result<Network> {
        let count = self.count();
        let variable = |index: usize| {
            let (tick, base) = (index / count, &self.first.variables()[index % count]);
            let own = if tick == 0 { base } else { &self.later()[index % count] };
            let parents = own.parents.iter().map(|parent| parent + tick.saturating_sub(1) * count);
            let name = format!("{}_{tick}", base.name);
            let mut cuts = base.cuts.clone();
            if let Some(formula) = cuts.as_mut().and_then(|cuts| cuts.formula.as_mut()) {
                formula.operands.iter_mut().for_each(|operand| *operand += &format!("_{tick}"));
            }
            Variable { name, parents: parents.collect(), cuts, ..own.clone() }
        };
        Network::new(self.first.name(), (0..ticks * count).map(variable).collect())
    }
}
