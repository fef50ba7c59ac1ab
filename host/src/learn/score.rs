//! How well a set of parents explains a column of complete data.

use libm::lgamma as ln_gamma;

use super::Data;
use crate::math::ln;
use crate::watch::checkpoint;

/// A larger table is never considered.
const LARGEST_TABLE: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Score {
    /// The log-likelihood, less ln(rows)/2 for each free parameter (Schwarz 1978).
    Bic,
    /// The log of the marginal likelihood, under a prior worth so many cases (Buntine 1991).
    Bdeu(f64),
}

pub(super) struct Scorer<'a> {
    pub data: &'a Data,
    score: Score,
    /// n·ln n, up to the number of rows.
    n_ln_n: Vec<f64>,
}

/// Scores one child's parent sets that differ only in their last parent, in one pass each.
pub(super) struct Extender<'a> {
    scorer: &'a Scorer<'a>,
    states: usize,
    /// Each row's entry in the table of the other parents and the child, and that table's size.
    entries: Vec<u32>,
    size: usize,
    counts: Vec<u32>,
}

impl<'a> Scorer<'a> {
    pub fn new(data: &'a Data, score: Score) -> Self {
        let n_ln_n = (0..=data.rows()).map(|n| n as f64 * ln(n.max(1) as f64)).collect();
        Self { data, score, n_ln_n }
    }

    /// What BIC charges for a child's table.
    pub fn penalty(&self, child: usize, parents: &[usize]) -> f64 {
        let parameters = self.data.entries(parents) as f64 * (self.data.states(child) - 1) as f64;
        0.5 * ln(self.data.rows().max(1) as f64) * parameters
    }

    pub fn fits(&self, child: usize, parents: &[usize]) -> bool {
        self.data.entries(parents).saturating_mul(self.data.states(child)) <= LARGEST_TABLE
    }

    pub fn extender(&'a self, child: usize, parents: &[usize]) -> Extender<'a> {
        let (mut entries, mut size) = (vec![0u32; self.data.rows()], 1);
        for &column in [child].iter().chain(parents) {
            let cells = entries.iter_mut().zip(&self.data.columns[column].cells);
            cells.for_each(|(entry, &cell)| *entry += u32::from(cell) * size as u32);
            size *= self.data.states(column);
        }
        let states = self.data.states(child);
        Extender { scorer: self, states, entries, size, counts: Vec::new() }
    }
}

impl Extender<'_> {
    /// The score with one more parent, or with none.
    pub fn score(&mut self, extra: Option<usize>) -> f64 {
        checkpoint();
        let Scorer { data, score, n_ln_n } = self.scorer;
        let size = self.size * extra.map_or(1, |extra| data.states(extra));
        self.counts.clear();
        self.counts.resize(size, 0);
        match extra {
            None => self.entries.iter().for_each(|&entry| self.counts[entry as usize] += 1),
            Some(extra) => {
                for (&entry, &cell) in self.entries.iter().zip(&data.columns[extra].cells) {
                    self.counts[entry as usize + usize::from(cell) * self.size] += 1;
                }
            }
        }
        let rows = self.counts.chunks(self.states).map(|row| (row, row.iter().sum::<u32>()));
        let rows = rows.filter(|row| row.1 > 0);
        match *score {
            Score::Bic => {
                let fit = |(row, total): (&[u32], u32)| {
                    row.iter().map(|&n| n_ln_n[n as usize]).sum::<f64>() - n_ln_n[total as usize]
                };
                rows.map(fit).sum::<f64>()
                    - 0.5 * ln(data.rows().max(1) as f64) * (size - size / self.states) as f64
            }
            Score::Bdeu(cases) => {
                let (cell, row_prior) =
                    (cases / size as f64, cases * self.states as f64 / size as f64);
                let (empty_cell, empty_row) = (ln_gamma(cell), ln_gamma(row_prior));
                let gain = |&n: &u32| {
                    if n == 0 { 0.0 } else { ln_gamma(cell + f64::from(n)) - empty_cell }
                };
                rows.map(|(row, total)| {
                    row.iter().map(gain).sum::<f64>() + empty_row
                        - ln_gamma(row_prior + f64::from(total))
                })
                .sum()
            }
        }
    }
}
