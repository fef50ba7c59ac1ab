//! How far apart any readings can put two entries of a table, worked out for each pair of entries.
//!
//! This sees which zeros go together, as a bound for a whole table cannot. It takes the square of
//! each step's work, so it is only for circuits of small steps.
//!
//! A reading only makes entries zero, so it spreads no table that has its variable. It is counted
//! where that variable is summed, as leaving any of the terms out.

use itertools::Itertools;

use crate::bayes::planner::circuit::{Circuit, Numbers, Step};
use crate::math::{Limit, max};

/// The most pairs of products that are compared: about a tenth of a second.
const MOST_PAIRS: u64 = 30_000_000;

/// The most that one entry can be, as a multiple of another.
#[derive(Clone, Copy, Debug)]
struct Ratio {
    /// Infinite if the second can be zero while the first is not. Zero if the first always is.
    always: f64,
    /// While neither is zero. Zero if that never happens.
    between_nonzero: f64,
}

impl Ratio {
    const NEVER: Self = Self { always: 0.0, between_nonzero: 0.0 };

    fn times(self, other: Self) -> Self {
        let product =
            |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { max(a * b, f64::MIN_POSITIVE) };
        Self {
            always: product(self.always, other.always),
            between_nonzero: product(self.between_nonzero, other.between_nonzero),
        }
    }
}

/// For each entry of a table, its ratio to each entry.
type Ratios = Vec<Vec<Ratio>>;

/// For each table, the greatest ratio of two entries that are not zero; unless that would take long.
pub fn greatest(circuit: &Circuit) -> Option<Vec<f64>> {
    let pairs = circuit.steps().map(|step| circuit.operations(step).saturating_pow(2));
    (pairs.fold(0, u64::saturating_add) <= MOST_PAIRS).then_some(())?;
    let known = |table| circuit.numbers(table).map(|own| of_known(own, circuit.size(table)));
    let mut tables = (0..circuit.tables.len()).map(|t| known(t).unwrap_or_default()).collect_vec();
    for step in circuit.steps() {
        if let Step::Product { out, operands } = *step {
            tables[out] = of_product(circuit, out, operands, &tables);
        }
    }
    let widest =
        |ratios: &Ratios| ratios.iter().flatten().map(|r| r.between_nonzero).fold(1.0, max);
    Some(tables.iter().map(widest).collect())
}

fn of_known(numbers: &Numbers, size: usize) -> Ratios {
    let ratio = |first: usize, second: usize| {
        if numbers.owners.is_empty() {
            return Ratio { always: 1.0, between_nonzero: 1.0 };
        }
        let slices = numbers.values.chunks(size).filter(|slice| slice[first] > 0.0);
        slices.fold(Ratio::NEVER, |Ratio { always, between_nonzero }, slice| {
            let own = slice[first] / slice[second].abs();
            let nonzero = if slice[second] > 0.0 { own } else { 0.0 };
            Ratio {
                always: always.at_least(own),
                between_nonzero: between_nonzero.at_least(nonzero),
            }
        })
    };
    (0..size).map(|first| (0..size).map(|second| ratio(first, second)).collect()).collect()
}

fn of_product(circuit: &Circuit, out: usize, operands: [usize; 2], tables: &[Ratios]) -> Ratios {
    let [left, right] = operands.map(|table| &tables[table]);
    let entries = circuit.positions(&circuit.tables[out].scope, operands);
    let terms = circuit.positions(&circuit.summed(out, operands), operands);
    let ratio = |first: &[usize; 2], second: &[usize; 2]| {
        let of_terms = |own: &[usize; 2], other: &[usize; 2]| {
            let in_left = left[first[0] + own[0]][second[0] + other[0]];
            in_left.times(right[first[1] + own[1]][second[1] + other[1]])
        };
        let (mut always, mut sum) = (0.0, 0.0);
        for own in &terms {
            // A term may be measured against the second entry's for the same states, which no reading
            // drops alone; or against the worst of its terms, since one of those is not zero.
            let matched = of_terms(own, own).always;
            let worst =
                terms.iter().map(|other| of_terms(own, other).between_nonzero).fold(0.0, max);
            (always, sum) = (max(always, matched), sum + matched.at_most(worst));
        }
        Ratio { always, between_nonzero: sum.at_most(always) }
    };
    entries
        .iter()
        .map(|first| entries.iter().map(|second| ratio(first, second)).collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use surmise::Random;

    use super::*;
    use crate::bayes::network::{Network, Variable};
    use crate::bayes::planner::{Planner, Question};

    /// Ten variables with up to three parents, and rows with zeros and entries down to 10⁻⁶.
    fn network(random: &mut Random) -> Network {
        let states = (0..10).map(|_| 2 + random.below(2) as usize).collect_vec();
        let variable = |(index, &count): (usize, &usize)| {
            let parents = (0..index).filter(|_| random.below(4) == 0).take(3).collect_vec();
            let mut table = Vec::new();
            for _ in 0..parents.iter().map(|&parent| states[parent]).product() {
                let draw = |_| [0.0, 1e-6, 1e-3, 1.0][random.below(4) as usize];
                let mut row = (0..count).map(draw).collect_vec();
                row[random.below(count as u32) as usize] = 1.0;
                table.extend(row.iter().map(|weight| weight / row.iter().sum::<f64>()));
            }
            Variable::new(
                format!("v{index}"),
                (0..count).map(|s| format!("s{s}")).collect(),
                parents,
                table,
            )
        };
        Network::new("random", states.iter().enumerate().map(variable).collect()).unwrap()
    }

    /// Every table, with a random slice of each that is known.
    fn run(circuit: &Circuit, random: &mut Random) -> Vec<Vec<f64>> {
        let mut slice = |table| {
            let slices = circuit.numbers(table)?.values.chunks(circuit.size(table)).collect_vec();
            Some(slices[random.below(slices.len() as u32) as usize].to_vec())
        };
        let mut tables =
            (0..circuit.tables.len()).map(|t| slice(t).unwrap_or_default()).collect_vec();
        for step in circuit.steps() {
            let Step::Product { out, operands: operands @ [left, right] } = *step else { continue };
            let terms = circuit.positions(&circuit.summed(out, operands), operands);
            let sum = |[a, b]: [usize; 2]| {
                terms.iter().map(|[i, j]| tables[left][a + i] * tables[right][b + j]).sum()
            };
            tables[out] = circuit
                .positions(&circuit.tables[out].scope, operands)
                .into_iter()
                .map(sum)
                .collect();
        }
        tables
    }

    #[test]
    fn no_readings_pass_the_bound_and_some_come_near_it() {
        let (mut near, mut count) = (0, 0);
        for seed in 0..20 {
            let random = &mut Random::new(seed);
            let network = network(random);
            let planner = Planner::new(&network, false).unwrap();
            let circuit = planner.circuit(&Question::general(&network), None, |_| Ok(0)).unwrap();
            let bounds = greatest(&circuit).unwrap();
            let mut seen = vec![1.0; bounds.len()];
            for _ in 0..300 {
                for (table, seen) in run(&circuit, random).iter().zip(&mut seen) {
                    let range = table.iter().filter(|&&entry| entry > 0.0).minmax().into_option();
                    *seen = max(*seen, range.map_or(1.0, |(least, most)| most / least));
                }
            }
            for (seen, bound) in seen.iter().zip(&bounds).filter(|pair| *pair.0 > 1.0) {
                assert!(*seen <= bound * (1.0 + 1e-9), "seed {seed}: {seen} > {bound}");
                (near, count) = (near + usize::from(*bound <= seen * 100.0), count + 1);
            }
        }
        assert!(3 * near > count, "{near} of {count}");
    }
}
