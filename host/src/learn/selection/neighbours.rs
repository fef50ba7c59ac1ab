//! The ways to use one sensor, while all the others stay as they are.

use itertools::Itertools;

use super::design::{Design, Role};
use super::judge::Judge;

const MOST_PARENTS: usize = 2;
const LARGEST_TABLE: usize = 1 << 13;

/// A design, with its evidence for each row and class, and each row's error.
#[derive(Clone)]
pub struct Trial {
    pub design: Design,
    likelihoods: Vec<f64>,
    pub errors: Vec<f64>,
    pub total: f64,
}

impl Trial {
    fn new(judge: &Judge, design: Design, likelihoods: Vec<f64>) -> Self {
        let errors = judge.errors(&likelihoods);
        Self { design, likelihoods, total: errors.iter().sum(), errors }
    }

    pub fn of(judge: &Judge, design: Design) -> Self {
        let likelihoods = weighed(judge, judge.no_evidence(), &design, design.0.keys());
        Self::new(judge, design, likelihoods)
    }

    pub fn least(trials: impl Iterator<Item = Self>) -> Option<Self> {
        trials.min_by(|a, b| a.total.total_cmp(&b.total))
    }
}

fn weighed<'a>(
    judge: &Judge,
    mut likelihoods: Vec<f64>,
    design: &Design,
    sensors: impl IntoIterator<Item = &'a usize>,
) -> Vec<f64> {
    for sensor in sensors {
        judge.weigh(&mut likelihoods, &judge.factor(design, *sensor), design.0[sensor].weight);
    }
    likelihoods
}

pub struct Neighbours<'a> {
    judge: &'a Judge,
    design: &'a Design,
    sensor: usize,
    /// The sensors whose tables it is in, besides its own.
    children: Vec<usize>,
    /// The evidence of the rest.
    rest: Vec<f64>,
}

impl<'a> Neighbours<'a> {
    pub fn new(judge: &'a Judge, trial: &'a Trial, sensor: usize) -> Self {
        let (design, mut children, mut rest) =
            (&trial.design, Vec::new(), trial.likelihoods.clone());
        for (&other, role) in &design.0 {
            if other == sensor || role.parents.contains(&sensor) {
                judge.unweigh(&mut rest, &judge.factor(design, other), role.weight);
                children.extend((other != sensor).then_some(other));
            }
        }
        Self { judge, design, sensor, children, rest }
    }

    fn evidence_of_others(&self, design: &Design) -> Vec<f64> {
        weighed(self.judge, self.rest.clone(), design, &self.children)
    }

    fn unused(&self) -> Trial {
        let design = self.design.without(self.sensor);
        let likelihoods = self.evidence_of_others(&design);
        Trial::new(self.judge, design, likelihoods)
    }

    /// The best of some weights, with these bins and parents.
    fn used(&self, choice: usize, parents: &[usize], weights: &[f64]) -> Option<Trial> {
        let role = |weight| Role { choice, parents: parents.to_vec(), weight };
        let design = self.design.with(self.sensor, role(1.0));
        let mut touched = self.children.iter().chain([&self.sensor]);
        touched.all(|&own| self.judge.table_size(&design, own) <= LARGEST_TABLE).then_some(())?;
        let (others, factor) =
            (self.evidence_of_others(&design), self.judge.factor(&design, self.sensor));
        Trial::least(weights.iter().map(|&weight| {
            let mut likelihoods = others.clone();
            self.judge.weigh(&mut likelihoods, &factor, weight);
            Trial::new(self.judge, design.with(self.sensor, role(weight)), likelihoods)
        }))
    }

    /// The sensor with its best bins and weight; with `arcs`, so with each parent more or fewer;
    /// and unused.
    pub fn trials(&self, weights: &[f64], arcs: bool) -> impl Iterator<Item = Trial> {
        let role = self.design.0.get(&self.sensor);
        let parents = role.map_or(&[][..], |role| &role.parents);
        let choices = self.judge.choices(self.sensor);
        let best = Trial::least(choices.filter_map(|choice| self.used(choice, parents, weights)));
        let best_role =
            best.as_ref().filter(|_| arcs).map(|own| own.design.0[&self.sensor].clone());
        let changed = move |&other: &usize| {
            let Role { choice, weight, .. } = *best_role.as_ref()?;
            let may_add = parents.len() < MOST_PARENTS && !self.design.descends(other, self.sensor);
            let parents = match parents.contains(&other) {
                true => parents.iter().copied().filter(|&own| own != other).collect(),
                false => may_add.then(|| [parents, &[other]].concat())?,
            };
            self.used(choice, &parents, &[weight, 1.0].into_iter().dedup().collect_vec())
        };
        let others = self.design.0.keys().filter_map(changed);
        best.into_iter().chain(others).chain(role.map(|_| self.unused()))
    }
}
