//! A layered network, and its layout for the core.

use surmise::Real;
use surmise::bounds::Link;
use surmise::bounds::internal::{Sizes, Writer};

use crate::bayes::{Gate, Network, Variable};
use crate::input::narrow_probability;
use crate::{Result, error};

/// A sigmoid network with no more causes than this is answered exactly.
const FEW_CAUSES: usize = 18;
/// So is a polytree of sigmoids with no more parents than this, whose full tables can be written.
const FEW_PARENTS: usize = 23;

/// Causes with priors, and effects that are all noisy-OR or all sigmoid. The states are `no`
/// and `yes`.
#[derive(Clone, Debug)]
pub struct Layered {
    pub(super) link: Link,
    pub(super) network: Network,
}

/// A variable with its prior, leak or bias, and its (parent, probability or weight) pairs.
pub(super) fn variable(link: Link, name: &str, base: f64, arcs: &[(usize, f64)]) -> Variable {
    let (states, parents) =
        (vec!["no".into(), "yes".into()], arcs.iter().map(|arc| arc.0).collect());
    let numbers = arcs.iter().flat_map(|arc| [0.0, arc.1]).chain([base]);
    let (gate, numbers) = match link {
        Link::Sigmoid if !arcs.is_empty() => (Gate::Sigmoid, numbers.collect()),
        _ if arcs.is_empty() => (Gate::Table, vec![1.0 - base, base]),
        _ => (Gate::NoisyMax, numbers.flat_map(|on| [1.0 - on, on]).collect()),
    };
    Variable { gate, ..Variable::new(name, states, parents, numbers) }
}

impl Layered {
    /// The same model, for exact inference and for sampling.
    pub fn network(&self) -> &Network {
        &self.network
    }

    pub fn is_cause(&self, variable: usize) -> bool {
        self.network.variables()[variable].parents.is_empty()
    }

    pub fn causes(&self) -> usize {
        (0..self.network.variables().len()).filter(|&variable| self.is_cause(variable)).count()
    }

    /// The length of the longest chain of variables.
    pub fn layers(&self) -> usize {
        let mut depths = vec![0; self.network.variables().len()];
        for &variable in self.network.order() {
            let parents = self.network.variables()[variable].parents.iter();
            depths[variable] = 1 + parents.map(|&parent| depths[parent]).max().unwrap_or(0);
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// Whether `--method auto` means bounds, in `infer` and `compile` alike.
    pub fn suits_bounds(&self) -> bool {
        let has_tables = self.network.variables().iter().all(|v| v.parents.len() <= FEW_PARENTS);
        let is_easy = self.causes() <= FEW_CAUSES || (has_tables && self.network.is_polytree());
        self.layers() <= 2 && (self.link == Link::NoisyOr || !is_easy)
    }

    /// A variable's prior, leak or bias.
    pub(super) fn base(&self, variable: usize) -> f64 {
        self.network.variables()[variable].numbers.last().copied().unwrap_or_default()
    }

    /// A variable's parents, each with its probability or weight.
    pub(super) fn arcs(&self, variable: usize) -> impl Iterator<Item = (usize, f64)> {
        let Variable { parents, numbers, .. } = &self.network.variables()[variable];
        let width = if self.link == Link::Sigmoid { 2 } else { 4 };
        parents.iter().copied().zip(numbers.chunks(width).map(move |rows| rows[width - 1]))
    }

    /// The structure and numbers for [`surmise::bounds::LayeredView::from_parts`].
    pub fn parts<T: Real>(&self) -> Result<(Vec<u32>, Vec<T>)> {
        let count = self.network.variables().len();
        let effects =
            self.network.order().iter().copied().filter(|&variable| !self.is_cause(variable));
        let variables: Vec<_> =
            (0..count).filter(|&variable| self.is_cause(variable)).chain(effects).collect();
        let mut units = vec![0; count];
        variables.iter().zip(0..).for_each(|(&variable, unit)| units[variable] = unit);

        let (causes, arcs) = (self.causes(), (0..count).flat_map(|v| self.arcs(v)).count());
        let renumbered = if variables.is_sorted() { 0 } else { count };
        let sizes = Sizes { link: self.link, causes, effects: count - causes, arcs, renumbered };
        let (mut structure, mut numbers) =
            (vec![0; sizes.totals().0], vec![T::ZERO; sizes.totals().1]);
        let mut used = Sizes::empty(self.link);
        let mut writer = Writer::new(&sizes, &mut used, &mut structure, &mut numbers)?;
        for &variable in &variables {
            let name = || self.network.names()[variable].clone();
            let narrow = |number: f64| match T::from_f64(number) {
                _ if self.link == Link::NoisyOr || self.is_cause(variable) => {
                    narrow_probability(number, name)
                }
                weight if weight.is_finite() => Ok(weight),
                _ => Err(error!(
                    "limit",
                    "the weight {number:e} of {} is too large for 32 bits",
                    name()
                )),
            };
            let base = narrow(self.base(variable))?;
            let mut arcs: Vec<_> =
                self.arcs(variable).map(|(parent, weight)| (units[parent], weight)).collect();
            arcs.sort_unstable_by_key(|arc| arc.0);
            let parents: Vec<_> = arcs.iter().map(|arc| arc.0).collect();
            let weights: Vec<_> = arcs.iter().map(|arc| narrow(arc.1)).collect::<Result<_>>()?;
            match self.is_cause(variable) {
                true => writer.add_cause(base)?,
                false => writer.add_effect(base, &parents, &weights)?,
            };
        }
        writer.renumber(&units, &variables.iter().map(|&v| v as u32).collect::<Vec<_>>());
        Ok((structure, numbers))
    }
}
