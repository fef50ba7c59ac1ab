//! A greedy search for the design that predicts held-out rows best (after Keogh and Pazzani 1999).

use std::ops::Range;

use itertools::Itertools;

use super::design::{Design, Role};
use super::judge::Judge;
use crate::learn::MISSING;
use crate::learn::folds::Split;
use crate::learn::settings::Progress;

const WEIGHTS: [f64; 4] = [1.0, 0.5, 0.25, 0.125];
const MOST_SWEEPS: usize = 4;
const MOST_SENSORS: usize = 32;
const MOST_PARENTS: usize = 2;
const LARGEST_TABLE: usize = 1 << 13;
/// A sensor or an arc must save this share of the error, besides this many times ln(labels), which
/// is about what BIC asks of a parameter.
const PRICE_SHARE: f64 = 0.01;
const PRICE_OF_CHANCE: f64 = 1.0 / 3.0;
/// Any change must save this share, so that the search ends.
const LEAST_GAIN: f64 = 1e-3;
/// A derived reading is the best of many, so its gain must be so many standard errors: over
/// separate rows, or over five folds. Chance alone passes either once in fifty times.
const ERRORS_OVER_ROWS: f64 = 2.05;
const ERRORS_OVER_FOLDS: f64 = 3.0;

/// A design, with each row's error.
#[derive(Clone)]
struct Trial {
    design: Design,
    errors: Vec<f64>,
    total: f64,
}

pub struct Climb<'a> {
    pub judge: Judge,
    /// The number of the first derived candidate, and how many of those may be used.
    first_derived: usize,
    most_derived: usize,
    now: Trial,
    /// Each design that was the best so far, from the empty one.
    pub path: Vec<Design>,
    progress: Progress<'a>,
}

/// The ways to use one sensor, while all the others stay as they are.
struct Neighbours<'a> {
    judge: &'a Judge,
    design: &'a Design,
    sensor: usize,
    /// The sensors whose tables it is in, besides its own.
    children: Vec<usize>,
    /// The evidence of the rest.
    rest: Vec<f64>,
}

impl<'a> Neighbours<'a> {
    fn new(judge: &'a Judge, design: &'a Design, sensor: usize) -> Self {
        let (mut children, mut rest) = (Vec::new(), judge.no_evidence());
        for (&other, role) in design.0.iter().filter(|own| *own.0 != sensor) {
            match role.parents.contains(&sensor) {
                true => children.push(other),
                false => judge.weigh(&mut rest, &judge.factor(design, other), role.weight),
            }
        }
        Self { judge, design, sensor, children, rest }
    }

    fn evidence_of_others(&self, design: &Design) -> Vec<f64> {
        let mut likelihoods = self.rest.clone();
        for child in &self.children {
            let factor = self.judge.factor(design, *child);
            self.judge.weigh(&mut likelihoods, &factor, design.0[child].weight);
        }
        likelihoods
    }

    fn trial(&self, design: Design, likelihoods: &[f64]) -> Trial {
        let errors = self.judge.errors(likelihoods);
        Trial { design, total: errors.iter().sum(), errors }
    }

    fn unused(&self) -> Trial {
        let design = self.design.without(self.sensor);
        let likelihoods = self.evidence_of_others(&design);
        self.trial(design, &likelihoods)
    }

    /// The best of some weights, with these bins and parents.
    fn used(&self, choice: usize, parents: &[usize], weights: &[f64]) -> Option<Trial> {
        let role = |weight| Role { choice, parents: parents.to_vec(), weight };
        let design = self.design.with(self.sensor, role(1.0));
        let mut touched = self.children.iter().chain([&self.sensor]);
        touched.all(|&own| self.judge.table_size(&design, own) <= LARGEST_TABLE).then_some(())?;
        let (others, factor) =
            (self.evidence_of_others(&design), self.judge.factor(&design, self.sensor));
        least(weights.iter().map(|&weight| {
            let mut likelihoods = others.clone();
            self.judge.weigh(&mut likelihoods, &factor, weight);
            self.trial(design.with(self.sensor, role(weight)), &likelihoods)
        }))
    }

    /// The sensor with its best bins and weight; so, with each parent more or fewer; and unused.
    fn trials(&self) -> Vec<Trial> {
        let role = self.design.0.get(&self.sensor);
        let parents = role.map_or(&[][..], |role| &role.parents);
        let choices = self.judge.choices(self.sensor);
        let best = least(choices.filter_map(|choice| self.used(choice, parents, &WEIGHTS)));
        let Some(best) = best else { return Vec::new() };
        let Role { choice, weight, .. } = best.design.0[&self.sensor];
        let weights = [weight, 1.0].into_iter().dedup().collect_vec();
        let changed = |&other: &usize| match parents.contains(&other) {
            true => Some(parents.iter().copied().filter(|&own| own != other).collect()),
            false => (parents.len() < MOST_PARENTS && !self.design.descends(other, self.sensor))
                .then(|| [parents, &[other]].concat()),
        };
        let others = self.design.0.keys().filter_map(changed);
        let others = others.filter_map(|parents: Vec<_>| self.used(choice, &parents, &weights));
        [best].into_iter().chain(others).chain(role.map(|_| self.unused())).collect()
    }
}

fn least(trials: impl Iterator<Item = Trial>) -> Option<Trial> {
    trials.min_by(|a, b| a.total.total_cmp(&b.total))
}

/// The standard error of a sum of independent parts.
fn standard_error(parts: &[f64]) -> f64 {
    let count = parts.len() as f64;
    let mean = parts.iter().sum::<f64>() / count;
    (parts.iter().map(|part| (part - mean).powi(2)).sum::<f64>() * count / (count - 1.0)).sqrt()
}

impl<'a> Climb<'a> {
    pub fn new(
        judge: Judge,
        first_derived: usize,
        most_derived: usize,
        progress: Progress<'a>,
    ) -> Self {
        let errors = judge.errors(&judge.no_evidence());
        let now = Trial { design: Design::default(), total: errors.iter().sum(), errors };
        Self { judge, first_derived, most_derived, now, path: vec![Design::default()], progress }
    }

    fn derived_in(&self, design: &Design) -> usize {
        design.0.range(self.first_derived..).count()
    }

    /// The error that a trial saves, less the price of what it adds.
    fn merit(&self, trial: &Trial) -> f64 {
        let (classes, now) = (&self.judge.classes, &self.now);
        let labels = classes.iter().filter(|&&class| class != MISSING).count() as f64;
        let price = PRICE_SHARE * now.total + PRICE_OF_CHANCE * labels.ln();
        let added = trial.design.size() as f64 - now.design.size() as f64;
        let gain = now.total - trial.total;
        let derives = self.derived_in(&trial.design) > self.derived_in(&now.design);
        if derives && gain <= self.gain_by_chance(trial) { 0.0 } else { gain - added * price }
    }

    fn gain_by_chance(&self, trial: &Trial) -> f64 {
        let (folds, errors) = (&self.judge.folds, self.now.errors.iter().zip(&trial.errors));
        let by_row = errors.map(|(old, new)| old - new).collect_vec();
        if folds.split == Split::Rows {
            return ERRORS_OVER_ROWS * standard_error(&by_row);
        }
        let mut by_fold = vec![0.0; folds.count];
        by_row.iter().zip(&folds.of_row).for_each(|(gain, &fold)| by_fold[fold] += gain);
        ERRORS_OVER_FOLDS * standard_error(&by_fold)
    }

    /// The best change to one sensor's role, if any is worth making, with its merit.
    fn best_change(&self, sensor: usize) -> Option<(f64, Trial)> {
        let design = &self.now.design;
        let is_full = design.0.len() == MOST_SENSORS
            || (sensor >= self.first_derived && self.derived_in(design) == self.most_derived);
        (!is_full || design.0.contains_key(&sensor)).then_some(())?;
        (self.progress)();
        let trials = Neighbours::new(&self.judge, design, sensor).trials();
        let merits = trials.into_iter().map(|trial| (self.merit(&trial), trial));
        let worthy = merits.filter(|own| own.0 > LEAST_GAIN * self.now.total);
        worthy.min_by(|a, b| b.0.total_cmp(&a.0))
    }

    /// Each sweep ranks these candidates by their best changes, and then in that order makes those
    /// that are still worth making.
    pub fn improve(&mut self, candidates: Range<usize>) {
        for _ in 0..MOST_SWEEPS {
            let merit = |sensor| Some((self.best_change(sensor)?.0, sensor));
            let ranked = candidates.clone().filter_map(merit).collect_vec();
            if ranked.is_empty() {
                break;
            }
            for (_, sensor) in ranked.into_iter().sorted_by(|a, b| b.0.total_cmp(&a.0)) {
                if let Some((_, trial)) = self.best_change(sensor) {
                    self.path.push(trial.design.clone());
                    self.now = trial;
                }
            }
        }
    }
}
