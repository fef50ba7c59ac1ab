//! A Markov chain's equations, solved by BiCGSTAB (van der Vorst 1992) over Gauss–Seidel sweeps.
//!
//! Sweeps alone shrink the error by little more than the discount. What they leave is a few slow
//! modes, which a Krylov method removes in about as many steps.

use surmise::Random;

use crate::math::Limit;
use crate::watch::checkpoint;

/// A solution is settled when a sweep moves no entry by more than this, beside its size.
const PRECISION: f64 = 1e-13;
/// One run of the method is trusted to shrink the residual by this much. It then starts afresh.
const SHRINKAGE: f64 = 1e-11;
/// A run has gone astray if the residual has grown by this much.
const ASTRAY: f64 = 1e3;

/// The equations leaving·x = b + Σ p·x′, a row for each state.
#[derive(Default)]
pub struct Sparse {
    pub leaving: Vec<f64>,
    /// Where each row's entries end.
    pub ends: Vec<u32>,
    pub others: Vec<u32>,
    pub probabilities: Vec<f64>,
    /// Whether sweeps go from the last row to the first.
    is_backwards: bool,
}

/// In four lanes, so that the additions need not wait for each other.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let add = |sums: [f64; 4], (a, b): (&[f64; 4], &[f64; 4])| {
        std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane])
    };
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    a.iter().zip(b).fold([0.0; 4], add).iter().sum::<f64>() + rest
}

fn add_multiple(sum: &mut [f64], factor: f64, terms: &[f64]) {
    sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

/// The size beside which a small entry's error is measured. A few huge entries hardly raise it.
pub fn typical_size(entries: &[f64]) -> f64 {
    let mean = entries.iter().map(|entry| entry.abs()).sum::<f64>() / entries.len() as f64;
    let mut sizes: Vec<_> = entries.iter().map(|entry| entry.abs()).collect();
    let middle = sizes.len() / 2;
    sizes.select_nth_unstable_by(middle, f64::total_cmp).1.at_least(1e-4 * mean)
}

impl Sparse {
    pub fn with_capacity(rows: usize, entries: usize) -> Self {
        let (leaving, ends) = (Vec::with_capacity(rows), Vec::with_capacity(rows));
        let (others, probabilities) = (Vec::with_capacity(entries), Vec::with_capacity(entries));
        Self { leaving, ends, others, probabilities, is_backwards: false }
    }

    /// Adds a row, whose entries are in order. Those for one state are merged.
    pub fn push(&mut self, entries: &[(u32, f64)], leaving: f64) {
        if entries.is_sorted_by(|a, b| a.0 < b.0) {
            self.others.extend(entries.iter().map(|entry| entry.0));
            self.probabilities.extend(entries.iter().map(|entry| entry.1));
        } else {
            for same in entries.chunk_by(|a, b| a.0 == b.0) {
                self.others.push(same[0].0);
                self.probabilities.push(same.iter().map(|entry| entry.1).sum());
            }
        }
        self.ends.push(self.others.len() as u32);
        self.leaving.push(leaving);
    }

    #[inline]
    pub fn row(&self, state: usize) -> impl Iterator<Item = (u32, f64)> {
        let start = state.checked_sub(1).map_or(0, |before| self.ends[before]);
        let entries = start as usize..self.ends[state] as usize;
        self.others[entries.clone()]
            .iter()
            .copied()
            .zip(self.probabilities[entries].iter().copied())
    }

    /// Marks every state that the rows lead to from those that are marked.
    pub fn spread(&self, marks: &mut [bool]) {
        let mut pending: Vec<_> = (0..marks.len()).filter(|&state| marks[state]).collect();
        while let Some(state) = pending.pop() {
            let others = self.row(state).map(|entry| entry.0 as usize);
            pending.extend(others.filter(|&other| !std::mem::replace(&mut marks[other], true)));
        }
    }

    /// The work units in a sweep.
    pub fn work(&self) -> usize {
        4 * self.ends.len() + self.others.len()
    }

    pub fn transposed(&self) -> Self {
        let mut ends = vec![0; self.ends.len()];
        self.others.iter().for_each(|&other| ends[other as usize] += 1);
        // Each row's start, which filling moves to its end.
        ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let (mut others, mut probabilities) = (self.others.clone(), self.probabilities.clone());
        for state in 0..ends.len() {
            for (other, probability) in self.row(state) {
                let place = ends[other as usize] as usize;
                (others[place], probabilities[place]) = (state as u32, probability);
                ends[other as usize] += 1;
            }
        }
        let (leaving, is_backwards) = (self.leaving.clone(), !self.is_backwards);
        Self { leaving, ends, others, probabilities, is_backwards }
    }

    fn sweep(&self, constant: impl Fn(usize) -> f64, x: &mut [f64]) {
        for step in 0..x.len() {
            let state = if self.is_backwards { x.len() - 1 - step } else { step };
            let sum: f64 = self.row(state).map(|(other, p)| p * x[other as usize]).sum();
            x[state] = (constant(state) + sum) / self.leaving[state];
        }
    }

    /// What a sweep with no constants takes away from `x`.
    fn apply(&self, x: &[f64], change: &mut [f64]) {
        change.copy_from_slice(x);
        self.sweep(|_| 0.0, change);
        change.iter_mut().zip(x).for_each(|(change, x)| *change = x - *change);
    }

    /// Improves `x` for about so many sweeps, and tells whether it has settled.
    pub fn solve(&self, constants: &[f64], x: &mut [f64], mut sweeps: usize) -> bool {
        self.sweep(|state| constants[state], x);
        loop {
            let mut residuals = x.to_vec();
            self.sweep(|state| constants[state], &mut residuals);
            let (floor, mut is_settled) = (typical_size(x), true);
            for (residual, x) in residuals.iter_mut().zip(&*x) {
                let (change, size) = (*residual - x, x.abs() + floor);
                is_settled &= change.abs() <= PRECISION * size;
                // The rounding of a huge entry must not swamp what is left to mend in the others.
                *residual = if change.abs() <= 8.0 * f64::EPSILON * size { 0.0 } else { change };
            }
            if is_settled || sweeps == 0 || !floor.is_finite() {
                return is_settled;
            }
            // A run that went astray is dropped. The next has another shadow.
            let (steps, growth) = self.correction(residuals, PRECISION * floor, &mut sweeps);
            if growth < ASTRAY {
                add_multiple(x, 1.0, &steps);
            }
        }
    }

    /// Improves `x` until a sweep would move no entry by more than `enough`, or for so many sweeps.
    /// Gives the number that it made.
    pub fn refine(&self, constants: &[f64], x: &mut [f64], enough: f64, sweeps: usize) -> usize {
        let (mut residuals, mut left) = (x.to_vec(), sweeps);
        self.sweep(|state| constants[state], &mut residuals);
        add_multiple(&mut residuals, -1.0, x);
        if residuals.iter().all(|residual| residual.abs() <= 0.5 * enough) {
            return 1;
        }
        let (steps, growth) = self.correction(residuals, enough, &mut left);
        if growth < if left > 0 { ASTRAY } else { 1.0 } {
            add_multiple(x, 1.0, &steps);
            return 1 + sweeps - left;
        }
        // Plain sweeps are slower, but never go astray.
        (0..sweeps).for_each(|_| self.sweep(|state| constants[state], x));
        1 + 2 * sweeps - left
    }

    /// The steps that would make these residuals smaller than `enough`, and the factor by which
    /// they really change their length.
    fn correction(
        &self,
        mut residuals: Vec<f64>,
        enough: f64,
        sweeps: &mut usize,
    ) -> (Vec<f64>, f64) {
        let mut random = Random::new(*sweeps as u64);
        let shadow: Vec<_> = residuals.iter().map(|_| f64::from(random.below(1 << 16))).collect();
        let first = dot(&residuals, &residuals).sqrt();
        let enough = enough.at_least(SHRINKAGE * first);
        let [mut steps, mut direction, mut v, mut t] = [(); 4].map(|()| vec![0.0; shadow.len()]);
        let (mut rho, mut alpha, mut omega) = (1.0, 1.0, 1.0);
        while *sweeps > 0 {
            checkpoint();
            *sweeps = sweeps.saturating_sub(2);
            let previous = std::mem::replace(&mut rho, dot(&shadow, &residuals));
            let beta = rho / previous * alpha / omega;
            for ((direction, residual), v) in direction.iter_mut().zip(&residuals).zip(&v) {
                *direction = residual + beta * (*direction - omega * v);
            }
            self.apply(&direction, &mut v);
            alpha = rho / dot(&shadow, &v);
            if !alpha.is_finite() {
                break;
            }
            add_multiple(&mut steps, alpha, &direction);
            add_multiple(&mut residuals, -alpha, &v);
            self.apply(&residuals, &mut t);
            omega = dot(&t, &residuals) / dot(&t, &t);
            if !omega.is_normal() {
                break;
            }
            add_multiple(&mut steps, omega, &residuals);
            add_multiple(&mut residuals, -omega, &t);
            if residuals.iter().all(|residual| residual.abs() <= 0.5 * enough) {
                break;
            }
        }
        (steps, dot(&residuals, &residuals).sqrt() / first)
    }
}
