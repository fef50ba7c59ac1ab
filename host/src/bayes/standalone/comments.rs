//! What the comments in generated code say of its tables and steps, in the user's names.

use itertools::Itertools;

use super::model::Pass;
use crate::bayes::planner::circuit::{Numbers, Origin, Selector, Step};

impl Pass {
    pub fn name_of(&self, variable: usize) -> String {
        let owner = self.circuit.owners[variable];
        let name = &self.families[owner].0;
        if owner == variable { name.clone() } else { format!("part of {name}") }
    }

    fn names(&self, variables: &[usize]) -> String {
        variables.iter().map(|&variable| self.name_of(variable)).join(", ")
    }

    fn selecting(&self, selector: Selector) -> usize {
        match selector {
            Selector::Observed(v) | Selector::Optional(v) | Selector::WideOptional(v) => v,
            Selector::Cut(place) => self.circuit.cutset[place],
        }
    }

    fn describe_table(&self, table: usize) -> String {
        let family = |&owner: &usize| match &self.families[owner] {
            (name, parents) if parents.is_empty() => format!("P({name})"),
            (name, parents) if parents.len() > 6 => format!("P({name} | its parents)"),
            (name, parents) => format!("P({name} | {})", self.names(parents)),
        };
        match &self.circuit.tables[table].origin {
            Origin::Known(Numbers { owners, selectors, .. }) if owners.is_empty() => {
                match selectors[..] {
                    [(cut @ Selector::Cut(_), _)] => {
                        format!("this run's state of {}", self.name_of(self.selecting(cut)))
                    }
                    [(reading, _)] => {
                        format!("the reading of {}", self.name_of(self.selecting(reading)))
                    }
                    _ => "1".into(),
                }
            }
            Origin::Known(numbers) => numbers.owners.iter().dedup().map(family).join(" "),
            Origin::Given => "the belief".into(),
            Origin::Computed => format!("[{}]", self.names(&self.circuit.tables[table].scope)),
        }
    }

    pub fn describe(&self, step: Step) -> String {
        match step {
            Step::Product { out, operands } => {
                let [left, right] = operands.map(|table| self.describe_table(table));
                let summed = self.names(&self.circuit.summed(out, operands));
                let over = if summed.is_empty() { "" } else { ", summed over " };
                format!("{} = {left} times {right}{over}{summed}", self.describe_table(out))
            }
            Step::Rescale { table, .. } => {
                format!("Keeps {} in range.", self.describe_table(table))
            }
            Step::Marginal { variable, .. } => {
                format!("The marginal of {}.", self.name_of(variable))
            }
            Step::Joint { table } => format!("The new belief is {}.", self.describe_table(table)),
        }
    }

    /// What the array of a known table holds, and in which order.
    pub fn describe_array(&self, table: usize, numbers: &Numbers) -> String {
        if numbers.owners.is_empty() {
            return "Ones for the states that are allowed, and zeros for any others".into();
        }
        let selectors = numbers.selectors.iter().map(|&(selector, _)| match selector {
            Selector::Optional(sensor) => {
                format!("{} (first with no reading)", self.name_of(sensor))
            }
            _ => self.name_of(self.selecting(selector)),
        });
        let scope = self.circuit.tables[table].scope.iter().map(|&variable| self.name_of(variable));
        let order = selectors.chain(scope).join(", ");
        self.describe_table(table) + if order.is_empty() { "" } else { ", by " } + &order
    }

    pub fn describe_cutset(&self) -> Option<String> {
        let names = self.names(&self.circuit.cutset);
        (!self.circuit.cutset.is_empty())
            .then(|| format!("There is a run for each combination of states of {names}."))
    }
}
