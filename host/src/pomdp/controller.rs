//! Finite-state controllers, and their exact values.

use super::model::{dot, sparse};
use super::{Limit, Pomdp};
use crate::Result;

/// An action, and the node that each observation leads to.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub action: usize,
    pub next: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Controller {
    pub start: usize,
    pub nodes: Vec<Node>,
}

/// A value for each node and state.
pub(super) type Table = Vec<Vec<f64>>;

impl Controller {
    /// The value of the start belief, to about ten digits.
    pub fn value(&self, model: &Pomdp) -> Result<f64> {
        model.effective_horizon()?;
        let mut values = vec![vec![0.0; model.states.len()]; self.nodes.len()];
        self.evaluate(model, &mut values, 1e-11, &mut Limit::work(u64::MAX));
        Ok(dot(&sparse(&model.start), &values[self.start]))
    }

    /// Iterates `values` in place until their error is below `precision`, beside the rewards.
    pub(super) fn evaluate(
        &self,
        model: &Pomdp,
        values: &mut Table,
        precision: f64,
        limit: &mut Limit,
    ) {
        let (low, high) = model.reward_range();
        let horizon = 1.0 / (1.0 - model.discount);
        let enough = low.abs().max(high.abs()) * (precision / horizon).max(1e-14 * horizon);
        let (mut change, work) = (f64::INFINITY, model.action_work());
        while change > enough {
            change = 0.0;
            for (index, node) in self.nodes.iter().enumerate() {
                let later: Vec<_> = node.next.iter().map(|&next| &values[next][..]).collect();
                let new = model.back_up(node.action, |seen, state| later[seen][state]);
                change =
                    new.iter().zip(&values[index]).fold(change, |c, (a, b)| c.max((a - b).abs()));
                values[index] = new;
            }
            limit.spend(self.nodes.len() * (2 * work + 100));
        }
    }

    /// The discounted number of visits to each node and state, roughly.
    pub(super) fn occupancy(&self, model: &Pomdp, limit: &mut Limit) -> Table {
        let empty = vec![vec![0.0; model.states.len()]; self.nodes.len()];
        let (mut total, mut waiting) = (empty.clone(), empty);
        waiting[self.start].clone_from(&model.start);
        let work = model.action_work();
        while waiting.iter().flatten().sum::<f64>() > 1e-3 {
            for (index, node) in self.nodes.iter().enumerate() {
                let mut arrivals = vec![0.0; model.states.len()];
                for (state, row) in model.rows(&model.transitions, node.action).iter().enumerate() {
                    let mass = std::mem::take(&mut waiting[index][state]);
                    total[index][state] += mass;
                    row.iter().for_each(|&(next, p)| {
                        arrivals[next as usize] += model.discount * mass * p
                    });
                }
                for (state, row) in model.rows(&model.emissions, node.action).iter().enumerate() {
                    for &(seen, p) in row {
                        waiting[node.next[seen as usize]][state] += arrivals[state] * p;
                    }
                }
            }
            limit.spend(self.nodes.len() * (2 * work + 100));
        }
        total
    }

    /// The same policy with only the nodes that can be reached, numbered from the start.
    pub(super) fn trimmed(&self) -> Self {
        let (mut order, mut places) = (vec![self.start], vec![None; self.nodes.len()]);
        places[self.start] = Some(0);
        let mut nodes = Vec::new();
        while let Some(&old) = order.get(nodes.len()) {
            let place = |&next: &usize| {
                *places[next].get_or_insert_with(|| {
                    order.push(next);
                    order.len() - 1
                })
            };
            let next = self.nodes[old].next.iter().map(place).collect();
            nodes.push(Node { action: self.nodes[old].action, next });
        }
        Self { start: 0, nodes }
    }
}
