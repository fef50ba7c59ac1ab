//! Random layered networks, and exact answers that share no code with the library.

use surmise::bounds::internal::Method;
use surmise::bounds::{Bounds, LayeredView};
use surmise::{Random, Real};

/// Variables in order, parents first. Every number is exact in `f32`.
#[derive(Clone, Debug)]
pub struct Layers {
    pub is_sigmoid: bool,
    pub causes: usize,
    /// Each variable's prior, leak or bias.
    pub bases: Vec<f64>,
    /// Each variable's parents, with their probabilities or weights.
    pub arcs: Vec<Vec<(usize, f64)>>,
}

pub fn between(random: &mut Random, low: f64, high: f64) -> f64 {
    f64::from((low + (high - low) * random.uniform::<f64>()) as f32)
}

pub fn log_uniform(random: &mut Random, low: f64, high: f64) -> f64 {
    f64::from(between(random, low.ln(), high.ln()).exp() as f32)
}

/// `count` different numbers below `limit`, in random order.
pub fn distinct(random: &mut Random, count: usize, limit: usize) -> Vec<usize> {
    let mut chosen = Vec::new();
    while chosen.len() < count.min(limit) {
        let next = random.below(limit as u32) as usize;
        chosen.extend((!chosen.contains(&next)).then_some(next));
    }
    chosen
}

pub fn observe<T: Real, M: Method<T>>(bounds: &mut Bounds<T, M>, evidence: &[(usize, usize)]) {
    for &(variable, state) in evidence {
        bounds.observe(variable as u32, state as u32).unwrap();
    }
}

impl Layers {
    pub fn of_causes(is_sigmoid: bool, priors: Vec<f64>) -> Self {
        Self {
            is_sigmoid,
            causes: priors.len(),
            arcs: vec![Vec::new(); priors.len()],
            bases: priors,
        }
    }

    pub fn add_effect(&mut self, base: f64, arcs: Vec<(usize, f64)>) {
        self.bases.push(base);
        self.arcs.push(arcs);
    }

    /// Noisy-OR with rare causes, small leaks and ten parents to a finding on average.
    pub fn diagnosis(random: &mut Random, causes: usize, findings: usize) -> Self {
        let mut layers =
            Self::of_causes(false, (0..causes).map(|_| log_uniform(random, 1e-4, 1e-2)).collect());
        for _ in 0..findings {
            let degree = 1 + (1..100).take_while(|_| random.uniform::<f64>() >= 0.1).count();
            let parents = distinct(random, degree, causes);
            let link = |parent| {
                (parent, f64::from([0.025f32, 0.2, 0.5, 0.8, 0.985][random.below(5) as usize]))
            };
            let arcs = parents.into_iter().map(link).collect();
            layers.add_effect(log_uniform(random, 1e-5, 1e-2), arcs);
        }
        layers
    }

    /// Switches three causes on, samples the findings, and reveals so many positives and 20 negatives.
    pub fn case(&self, random: &mut Random, positives: usize) -> Vec<(usize, usize)> {
        loop {
            let faults = distinct(random, 3, self.causes);
            let is_on = |&finding: &usize| {
                random.uniform::<f64>() < self.chances(finding, |cause| faults.contains(&cause))[1]
            };
            let (on, off): (Vec<_>, Vec<_>) = (self.causes..self.bases.len()).partition(is_on);
            if on.len() >= positives && off.len() >= 20 {
                let on =
                    distinct(random, positives, on.len()).into_iter().map(|index| (on[index], 1));
                let off = distinct(random, 20, off.len()).into_iter().map(|index| (off[index], 0));
                return on.chain(off).collect();
            }
        }
    }

    /// Sigmoid: `n` causes, then fully connected layers of these sizes, with weights within ±4/n.
    pub fn weak_sigmoid(random: &mut Random, n: usize, sizes: &[usize]) -> Self {
        let mut layers = Self::of_causes(true, (0..n).map(|_| between(random, 0.1, 0.9)).collect());
        let (mut below, limit) = (0..n, 4.0 / n as f64);
        for &size in sizes {
            for _ in 0..size {
                let arcs =
                    below.clone().map(|parent| (parent, between(random, -limit, limit))).collect();
                layers.add_effect(between(random, -1.0, 1.0), arcs);
            }
            below = below.end..layers.bases.len();
        }
        layers
    }

    /// The probabilities that a variable is off and on, given which others are on.
    pub fn chances(&self, variable: usize, is_on: impl Fn(usize) -> bool) -> [f64; 2] {
        let (base, active) =
            (self.bases[variable], self.arcs[variable].iter().filter(|arc| is_on(arc.0)));
        if self.is_sigmoid && variable >= self.causes {
            let z = base + active.map(|arc| arc.1).sum::<f64>();
            return [z, -z].map(|z| 1.0 / (1.0 + z.exp()));
        }
        active.fold([1.0 - base, base], |[off, on], (_, q)| [off * (1.0 - q), on + off * q])
    }

    /// ln P(evidence) and each variable's posterior, by enumeration. Up to 20 or so variables.
    pub fn enumerate(&self, evidence: &[(usize, usize)]) -> (f64, Vec<f64>) {
        let mut worlds = vec![(0u128, 0.0)];
        for variable in 0..self.bases.len() {
            let reading = evidence.iter().find(|reading| reading.0 == variable);
            let states = reading.map_or(0..2, |reading| reading.1..reading.1 + 1);
            let extend = |(world, log): (u128, f64)| {
                let chances = self.chances(variable, |parent| world >> parent & 1 == 1);
                states.clone().map(move |state| {
                    (world | (state as u128) << variable, log + chances[state].ln())
                })
            };
            worlds =
                worlds.into_iter().flat_map(extend).filter(|world| world.1.is_finite()).collect();
        }
        let top = worlds.iter().map(|world| world.1).fold(f64::NEG_INFINITY, f64::max);
        let mass = |mask: u128| {
            worlds.iter().filter(|w| w.0 & mask == mask).map(|w| (w.1 - top).exp()).sum::<f64>()
        };
        let total = mass(0);
        let posteriors = (0..self.bases.len()).map(|variable| mass(1 << variable) / total);
        (top + total.ln(), posteriors.collect())
    }

    /// ln P(evidence) on the findings of a two-layer noisy-OR network, over subsets of the positives.
    pub fn log_evidence_by_subsets(&self, evidence: &[(usize, usize)]) -> f64 {
        let (positives, negatives): (Vec<_>, Vec<_>) =
            evidence.iter().partition(|reading| reading.1 == 1);
        let fire = |table: &mut [f64], bit: usize, q: f64| {
            for subset in (0..table.len()).filter(|subset| subset >> bit & 1 == 0) {
                table[subset | 1 << bit] += q * table[subset];
                table[subset] *= 1.0 - q;
            }
        };
        let mut table = vec![0.0; 1 << positives.len()];
        table[0] = negatives.iter().map(|&&(finding, _)| 1.0 - self.bases[finding]).product();
        for (bit, &&(finding, _)) in positives.iter().enumerate() {
            fire(&mut table, bit, self.bases[finding]);
        }
        for (cause, &prior) in self.bases[..self.causes].iter().enumerate() {
            let link = |reading: &&(usize, usize)| {
                self.arcs[reading.0].iter().find(|arc| arc.0 == cause).map(|arc| arc.1)
            };
            let on = prior * negatives.iter().filter_map(link).map(|q| 1.0 - q).product::<f64>();
            let mut fired = table.clone();
            for (bit, reading) in positives.iter().enumerate() {
                link(reading).into_iter().for_each(|q| fire(&mut fired, bit, q));
            }
            for (entry, fired) in table.iter_mut().zip(fired) {
                *entry = (1.0 - prior) * *entry + on * fired;
            }
        }
        table[table.len() - 1].ln()
    }

    /// The library's view, whose arrays are never freed.
    pub fn view<T: Real>(&self) -> LayeredView<'static, T> {
        let (mut ends, mut arcs) = (Vec::new(), Vec::new());
        for own in &self.arcs[self.causes..] {
            let first = arcs.len();
            arcs.extend(own.iter().copied());
            arcs[first..].sort_by_key(|arc: &(usize, f64)| arc.0);
            ends.push(arcs.len());
        }
        let sizes = [self.is_sigmoid.into(), self.causes, ends.len(), arcs.len(), 0];
        let structure = sizes.into_iter().chain(ends).chain(arcs.iter().map(|arc| arc.0));
        let numbers = self.bases.iter().copied().chain(arcs.iter().map(|arc| arc.1));
        let structure = Vec::from_iter(structure.map(|word| word as u32));
        LayeredView::from_parts(structure.leak(), Vec::from_iter(numbers.map(T::from_f64)).leak())
            .unwrap()
    }

    /// The model file, in which variable 7 is `V7`.
    pub fn csv(&self) -> String {
        let number = if self.is_sigmoid { "weight" } else { "probability" };
        let mut text = format!("cause,effect,{number}\n");
        text.extend((0..).zip(&self.bases).map(|(own, base)| format!(",V{own},{base:e}\n")));
        for (own, arcs) in self.arcs.iter().enumerate() {
            text.extend(
                arcs.iter().map(|(parent, weight)| format!("V{parent},V{own},{weight:e}\n")),
            );
        }
        text
    }
}
