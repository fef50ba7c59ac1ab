//! A network in full precision, with its names.

use itertools::Itertools;
use surmise::Real;
use surmise::bayes::internal::{Gate, MAX_STATES, Sizes, SliceColumns};
use surmise::bayes::readings::{Derivation, value_words};
use surmise::internal::{Arithmetic, Column};

use super::cuts::Cuts;
use super::derived::derivations;
use crate::input::{MAX_ENTRIES, NameList, Tick, narrow_probability};
use crate::{Error, Result, bail, error};

/// A variable, its parents, and how it depends on them.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub states: Vec<String>,
    pub parents: Vec<usize>,
    pub gate: Gate,
    /// Laid out as [`Gate`] says, with rows already rescaled.
    pub numbers: Vec<f64>,
    pub cuts: Option<Cuts>,
}

impl Variable {
    /// A variable with a full table.
    pub fn new(
        name: impl Into<String>,
        states: Vec<String>,
        parents: Vec<usize>,
        table: Vec<f64>,
    ) -> Self {
        Self { name: name.into(), states, parents, gate: Gate::Table, numbers: table, cuts: None }
    }

    /// Its range, or with none, one that no value is outside.
    pub(super) fn range_or_all(&self) -> [f32; 2] {
        let range = self.cuts.as_ref().and_then(|cuts| cuts.range);
        range.unwrap_or([f32::NEG_INFINITY, f32::INFINITY])
    }
}

/// Variables with distinct names and parameters of the right size, and no cycle.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    name: String,
    variables: Vec<Variable>,
    names: NameList,
    order: Vec<usize>,
    normalized: bool,
    derived: Vec<Derivation>,
    tick: Option<Tick>,
    saved_findings: Vec<(usize, usize)>,
}

impl Network {
    /// Checks the variables. `locate` places an error about one of them in its file.
    pub fn located(
        name: &str,
        variables: Vec<Variable>,
        locate: impl Fn(usize, Error) -> Error,
    ) -> Result<Self> {
        if variables.is_empty() {
            bail!("model", "the network has no variables");
        }
        let mut names = NameList::default();
        for (index, variable) in variables.iter().enumerate() {
            let fault = if names.insert(&variable.name) != index {
                Some("is defined twice".into())
            } else {
                fault_in(variable, &variables)
            };
            if let Some(fault) = fault {
                return Err(locate(index, error!("model", "{} {fault}", variable.name)));
            }
        }
        let cuts = variables.iter().map(|variable| variable.cuts.as_ref()).collect_vec();
        let derived = derivations(&names, &cuts, &locate)?;
        let order = parents_first(&variables, locate)?;
        let sums_to_one = |row: &[f64]| (row.iter().sum::<f64>() - 1.0).abs() < 1e-9;
        let normalized = (variables.iter().filter(|v| v.gate == Gate::Table))
            .all(|v| v.numbers.chunks(v.states.len()).all(sums_to_one));
        let (name, saved_findings) = (name.to_owned(), Vec::new());
        Ok(Self { name, variables, names, order, normalized, derived, tick: None, saved_findings })
    }

    /// Checks variables that came from no file.
    pub fn new(name: &str, variables: Vec<Variable>) -> Result<Self> {
        Self::located(name, variables, |_, error| error)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// For a two-slice network, how long a tick is, if that is known.
    pub fn tick(&self) -> Option<Tick> {
        self.tick
    }

    pub fn with_tick(self, tick: Option<Tick>) -> Self {
        Self { tick, ..self }
    }

    /// The variables and states that were entered when the file was saved. No answer uses them.
    pub fn saved_findings(&self) -> &[(usize, usize)] {
        &self.saved_findings
    }

    pub fn with_saved_findings(self, saved_findings: Vec<(usize, usize)>) -> Self {
        Self { saved_findings, ..self }
    }

    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The variables that have a formula, with their operands.
    pub fn derived(&self) -> &[Derivation] {
        &self.derived
    }

    /// Whether any raw value can be far.
    pub fn has_ranges(&self) -> bool {
        self.variables.iter().flat_map(|own| &own.cuts).any(|cuts| cuts.range.is_some())
    }

    /// The 32-bit words in which the device remembers raw values.
    pub(super) fn value_words(&self) -> usize {
        value_words(self.derived.len(), if self.has_ranges() { self.variables.len() } else { 0 })
    }

    pub fn names(&self) -> &NameList {
        &self.names
    }

    /// A variable's index, or an error with the nearest names.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.names.find("variable", name)
    }

    /// The variables, parents before children.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// Whether every row sums to 1. Only UAI files can say otherwise.
    pub fn is_normalized(&self) -> bool {
        self.normalized
    }

    /// Refuses rows that do not sum to 1, which `user` needs.
    pub fn require_normalized(&self, user: &str) -> Result<()> {
        if !self.normalized {
            bail!("unsupported", "{user} needs rows that sum to 1; --normalize rescales them");
        }
        Ok(())
    }

    pub fn states(&self, variable: usize) -> usize {
        self.variables[variable].states.len()
    }

    /// The states of all the variables together.
    pub fn total_states(&self) -> usize {
        self.variables.iter().map(|variable| variable.states.len()).sum()
    }

    /// The combinations of these variables' states, or `usize::MAX` if there are more.
    pub fn combinations(&self, variables: &[usize]) -> usize {
        variables.iter().fold(1, |count, &variable| count.saturating_mul(self.states(variable)))
    }

    /// Marks some variables and all their ancestors.
    pub fn ancestors(&self, variables: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut marked = vec![false; self.variables().len()];
        variables.for_each(|variable| marked[variable] = true);
        for &variable in self.order().iter().rev() {
            if marked[variable] {
                self.variables()[variable].parents.iter().for_each(|&parent| marked[parent] = true);
            }
        }
        marked
    }

    /// Whether the network has no undirected loop.
    pub fn is_polytree(&self) -> bool {
        self.arc_on_loop().is_none()
    }

    /// The network, or an error that names an arc on an undirected loop.
    pub fn require_polytree(&self) -> Result<&Self> {
        let Some([parent, child]) = self.arc_on_loop().map(|ends| ends.map(|v| &self.names[v]))
        else {
            return Ok(self);
        };
        bail!(
            "unsupported",
            "the network is not a polytree: the arc {parent} -> {child} closes an undirected loop; \
             use --method junction"
        )
    }

    fn arc_on_loop(&self) -> Option<[usize; 2]> {
        let mut leaders: Vec<_> = (0..self.variables.len()).collect();
        let arcs = self.variables.iter().enumerate();
        arcs.flat_map(|(child, v)| v.parents.iter().map(move |&p| [p, child])).find(|ends| {
            let [a, b] = ends.map(|mut v| {
                while leaders[v] != v {
                    leaders[v] = leaders[leaders[v]];
                    v = leaders[v];
                }
                v
            });
            leaders[a] = b;
            a == b
        })
    }

    /// The numbers that can be chosen freely. A gate's row that is certain to have no effect has none.
    pub fn free_parameters(&self) -> usize {
        let count = |v: &Variable| {
            let states = v.states.len();
            let rows = v.numbers.chunks(states);
            match v.gate {
                Gate::Table => rows.len() * (states - 1),
                Gate::Sigmoid => v.numbers.len() - v.parents.len(),
                _ => (rows.len() - v.parents.len()) * (states - 1),
            }
        };
        self.variables.iter().map(count).sum()
    }

    /// A variable's full table, whatever its gate, unless that is past the limit on entries.
    pub fn table(&self, variable: usize) -> Result<Vec<f64>> {
        let own = &self.variables[variable];
        if own.gate == Gate::Table {
            return Ok(own.numbers.clone());
        }
        let states = own.states.len();
        if self.combinations(&own.parents).saturating_mul(states) > MAX_ENTRIES / 8 {
            let (name, parents) = (&own.name, own.parents.len());
            bail!("limit", "{name} has {parents} parents, too many to write out its full table");
        }
        let width = if own.gate == Gate::Sigmoid { 1 } else { states };
        let (mut rows, last) = own.numbers.split_at(own.numbers.len() - width);
        let mut table = last.to_vec();
        for &parent in &own.parents {
            let (effects, rest) = rows.split_at(self.states(parent) * width);
            let pairs = table.chunks(width).cartesian_product(effects.chunks(width));
            (table, rows) = (pairs.flat_map(|(a, b)| combine(own.gate, a, b)).collect(), rest);
        }
        if own.gate == Gate::Sigmoid {
            let logistic = |z: f64| 1.0 / (1.0 + Arithmetic::exp(z));
            table = table.iter().flat_map(|&z| [z, -z]).map(logistic).collect();
        }
        Ok(table)
    }

    /// The structure and numbers for [`surmise::bayes::NetworkView::from_parts`].
    pub fn parts<T: Real>(&self) -> Result<(Vec<u32>, Vec<T>)> {
        self.require_normalized("this method")?;
        let count = |of: fn(&Variable) -> usize| self.variables.iter().map(of).sum();
        let (arcs, numbers) = (count(|v| v.parents.len()), count(|v| v.numbers.len()));
        let sizes = Sizes { variables: self.variables.len(), arcs, numbers };
        let (mut structure, mut numbers) =
            (vec![0; sizes.structure_words()], vec![T::ZERO; numbers]);
        let mut columns =
            SliceColumns::over(&mut structure, &mut numbers, sizes, Sizes::default())?;
        for variable in &self.variables {
            for &number in &variable.numbers {
                columns.numbers.append(match variable.gate {
                    Gate::Sigmoid => T::from_f64(number),
                    _ => narrow_probability(number, || variable.name.clone())?,
                })?;
            }
            let parents: Vec<_> = variable.parents.iter().map(|&parent| parent as u32).collect();
            columns.close_node(variable.gate, variable.states.len(), &parents)?;
        }
        columns.set_order(self.order.iter().map(|&variable| variable as u32))?;
        Ok((structure, numbers))
    }
}

/// Two of a gate's inputs as one: the sum of weights, or the highest or lowest of two draws.
pub(super) fn combine(gate: Gate, a: &[f64], b: &[f64]) -> Vec<f64> {
    if gate == Gate::Sigmoid {
        return vec![a[0] + b[0]];
    }
    let (mut combined, mut a_beaten, mut b_beaten) = (vec![0.0; a.len()], 0.0, 0.0);
    for step in 0..a.len() {
        let state = if gate == Gate::NoisyMax { step } else { a.len() - 1 - step };
        b_beaten += b[state];
        combined[state] = a[state] * b_beaten + b[state] * a_beaten;
        a_beaten += a[state];
    }
    combined
}

/// The states in one row of a table over these lists of states, the last of which changes fastest.
pub fn states_in_row<'a>(lists: &[&'a [String]], mut row: usize) -> Vec<&'a str> {
    let mut states = vec![""; lists.len()];
    for (state, list) in states.iter_mut().zip(lists).rev() {
        (*state, row) = (&list[row % list.len()], row / list.len());
    }
    states
}

fn fault_in(variable: &Variable, all: &[Variable]) -> Option<String> {
    let states = variable.states.len();
    if !(1..=MAX_STATES).contains(&states) {
        return Some(format!("has {states} states, and must have from 1 to {MAX_STATES}"));
    }
    if let Some(state) = repeated(&variable.states) {
        return Some(format!("has the state {state:?} twice"));
    }
    if let Some(&parent) = repeated(&variable.parents) {
        return Some(format!("has the parent {} twice", all[parent].name));
    }
    if let Some([low, high]) = variable.cuts.as_ref().and_then(|cuts| cuts.range)
        && !(low.is_finite() && high.is_finite() && low <= high)
    {
        return Some(format!("has the range {low} to {high}, which must be finite, lowest first"));
    }
    let sizes = variable.parents.iter().map(|&parent| all[parent].states.len());
    let expected = match variable.gate {
        Gate::Table => sizes.fold(states, usize::saturating_mul),
        Gate::Sigmoid if states != 2 => {
            return Some("is a sigmoid node, and must have two states".into());
        }
        Gate::Sigmoid => sizes.sum::<usize>() + 1,
        _ => (sizes.sum::<usize>() + 1) * states,
    };
    let given = variable.numbers.len();
    if given != expected {
        return Some(format!("has {given} numbers, where {expected} are needed"));
    }
    let is_bad = |n: &&f64| !n.is_finite() || (**n < 0.0 && variable.gate != Gate::Sigmoid);
    variable.numbers.iter().find(is_bad).map(|number| format!("has the probability {number}"))
}

fn repeated<T: Ord>(items: &[T]) -> Option<&T> {
    items.iter().sorted_unstable().tuple_windows().find(|(a, b)| a == b).map(|pair| pair.0)
}

/// A topological order that follows the file where it can, or else an error that shows a cycle.
pub(super) fn parents_first(
    variables: &[Variable],
    locate: impl Fn(usize, Error) -> Error,
) -> Result<Vec<usize>> {
    let (mut entered, mut placed) = (vec![false; variables.len()], vec![false; variables.len()]);
    let (mut order, mut path) = (Vec::new(), Vec::new());
    for start in 0..variables.len() {
        if !std::mem::replace(&mut entered[start], true) {
            path.push((start, variables[start].parents.iter()));
        }
        while let Some((variable, parents)) = path.last_mut() {
            match parents.find(|&&parent| !placed[parent]) {
                Some(&parent) if entered[parent] => {
                    let cycle = path.iter().map(|step| step.0).skip_while(|&v| v != parent);
                    let cycle: Vec<_> = cycle.collect::<Vec<_>>().into_iter().rev().collect();
                    let mut names = cycle.iter().chain(&cycle[..1]).map(|&v| &variables[v].name);
                    let error = error!("model", "the arcs form a cycle: {}", names.join(" -> "));
                    return Err(locate(cycle[0], error));
                }
                Some(&parent) => {
                    entered[parent] = true;
                    path.push((parent, variables[parent].parents.iter()));
                }
                None => {
                    placed[*variable] = true;
                    order.push(*variable);
                    path.pop();
                }
            }
        }
    }
    Ok(order)
}
