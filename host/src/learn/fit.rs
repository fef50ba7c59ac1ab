//! A network's tables from data: by counting, or with missing cells, by exact EM (Lauritzen 1995).

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use surmise::Random;

use super::data::family;
use super::{Data, MISSING};
use crate::bayes::{Network, Question, plan};
use crate::input::MAX_ENTRIES;
use crate::math::ln;
use crate::watch::to_the_end;
use crate::{Result, bail, error};

/// Unless their number is given, updates go on until one gains this share, or up to so many.
const CONVERGED: f64 = 1e-9;
const MOST_ITERATIONS: usize = 1_000;
/// Rows are shared among threads in this many parts, whatever the number of threads.
const PARTS: usize = 16;

/// The counts that every table starts from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prior {
    None,
    /// One in every entry.
    Laplace,
    /// So many cases, spread evenly over each table.
    Bdeu(f64),
}

impl Prior {
    /// The table for these counts. A row that has none is uniform.
    pub(super) fn table(self, mut counts: Vec<f64>, states: usize) -> Vec<f64> {
        let extra = match self {
            Self::None => 0.0,
            Self::Laplace => 1.0,
            Self::Bdeu(cases) => cases / counts.len() as f64,
        };
        counts.iter_mut().for_each(|count| *count += extra);
        counts.chunks_mut(states).for_each(normalise);
        counts
    }
}

pub(super) fn normalise(row: &mut [f64]) {
    let (total, uniform) = (row.iter().sum::<f64>(), 1.0 / row.len() as f64);
    row.iter_mut().for_each(|entry| *entry = if total > 0.0 { *entry / total } else { uniform });
}

/// Σ count·ln probability.
pub(super) fn log_likelihood(counts: &[f64], table: &[f64]) -> f64 {
    let seen = counts.iter().zip(table).filter(|(count, _)| **count > 0.0);
    seen.map(|(count, probability)| count * ln(*probability)).sum()
}

#[derive(Clone, Copy, Debug)]
pub struct Fit {
    pub prior: Prior,
    /// EM's updates. Default: until they stop gaining.
    pub iterations: Option<usize>,
    /// The random starts, when a variable is never observed.
    pub restarts: usize,
    pub seed: u64,
}

pub struct Fitted {
    pub network: Network,
    /// The log-likelihood of what was observed: for EM, at the start and after each update.
    pub trace: Vec<f64>,
}

impl Fitted {
    pub fn log_likelihood(&self) -> f64 {
        self.trace[self.trace.len() - 1]
    }
}

type Tables = Vec<Vec<f64>>;

/// Fits a table to each column, given its parents. EM starts from `start` if that is given, and
/// otherwise from uniform tables, or random ones if a variable is hidden.
pub fn fit(
    data: &Data,
    parents: &[Vec<usize>],
    start: Option<Tables>,
    settings: &Fit,
    progress: &dyn Fn(),
) -> Result<Fitted> {
    let families: Vec<_> =
        parents.iter().enumerate().map(|(child, parents)| family(parents, child)).collect();
    let entries = families.iter().map(|family| data.entries(family)).fold(0, usize::saturating_add);
    if entries > MAX_ENTRIES / PARTS {
        bail!("limit", "the tables would have more than {} entries", MAX_ENTRIES / PARTS);
    }
    let em = Em { data, families, settings };
    if data.missing_cells() == 0 {
        let counts: Tables = em.families.iter().map(|family| data.count(family)).collect();
        let tables = em.maximise(counts.clone());
        let total =
            counts.iter().zip(&tables).map(|(counts, table)| log_likelihood(counts, table)).sum();
        return Ok(Fitted { network: em.network(tables)?, trace: vec![total] });
    }
    let has_hidden = data.columns.iter().any(|column| column.is_hidden());
    if start.is_some() || !has_hidden {
        return em.climb(start.unwrap_or_else(|| em.maximise(em.zeros())), progress);
    }
    let mut random = Random::new(settings.seed);
    let mut best: Option<Fitted> = None;
    for _ in 0..settings.restarts.max(1) {
        let mut counts = em.zeros();
        for count in counts.iter_mut().flatten() {
            *count = 1.0 + 100.0 * random.uniform::<f64>();
        }
        let fitted = em.climb(em.maximise(counts), progress)?;
        best =
            best.filter(|best| best.log_likelihood() >= fitted.log_likelihood()).or(Some(fitted));
    }
    Ok(best.expect("there was a start"))
}

struct Em<'a> {
    data: &'a Data,
    families: Vec<Vec<usize>>,
    settings: &'a Fit,
}

impl Em<'_> {
    fn zeros(&self) -> Tables {
        self.families.iter().map(|family| vec![0.0; self.data.entries(family)]).collect()
    }

    fn maximise(&self, counts: Tables) -> Tables {
        let table = |(child, counts)| self.settings.prior.table(counts, self.data.states(child));
        counts.into_iter().enumerate().map(table).collect()
    }

    fn network(&self, tables: Tables) -> Result<Network> {
        let variable = |(child, table): (usize, _)| {
            let family = &self.families[child];
            self.data.columns[child].variable(family[..family.len() - 1].to_vec(), table)
        };
        Network::new("learned", tables.into_iter().enumerate().map(variable).collect())
    }

    /// The first of each set of equal rows, with the set's size.
    fn distinct_rows(&self) -> Vec<(usize, f64)> {
        let (mut places, mut rows) = (FxHashMap::default(), Vec::new());
        for row in 0..self.data.rows() {
            let cells: Vec<_> = self.data.columns.iter().map(|column| column.cells[row]).collect();
            let place = *places.entry(cells).or_insert(rows.len());
            if place == rows.len() {
                rows.push((row, 0.0));
            }
            rows[place].1 += 1.0;
        }
        rows
    }

    fn climb(&self, tables: Tables, progress: &dyn Fn()) -> Result<Fitted> {
        let (mut network, mut trace, rows) =
            (self.network(tables)?, Vec::<f64>::new(), self.distinct_rows());
        loop {
            let (counts, total) = self.expect(&network, &rows)?;
            let has_converged =
                trace.last().is_some_and(|last| (total - last).abs() <= CONVERGED * total.abs());
            trace.push(total);
            let is_done = match self.settings.iterations {
                Some(count) => trace.len() > count,
                None => has_converged || trace.len() > MOST_ITERATIONS,
            };
            if is_done {
                return Ok(Fitted { network, trace });
            }
            network = self.network(self.maximise(counts))?;
            progress();
        }
    }

    /// The expected counts, and the log-likelihood.
    fn expect(&self, network: &Network, rows: &[(usize, f64)]) -> Result<(Tables, f64)> {
        let columns = &self.data.columns;
        let (optional, observed) =
            (0..columns.len()).partition(|&column| columns[column].cells.contains(&MISSING));
        let question = Question {
            optional,
            observed,
            joints: self.families.clone(),
            is_reused: rows.len() > 1_000,
            ..Question::default()
        };
        let plan = plan::<f64>(network, &question)?;
        let expect_part = |rows: &[(usize, f64)]| {
            let (mut memory, mut counts, mut total) = (Vec::new(), self.zeros(), 0.0);
            let mut tree = plan.start(&mut memory)?;
            for &(row, weight) in rows {
                for (variable, column) in (0..).zip(columns) {
                    match column.cells[row] {
                        MISSING => tree.forget(variable)?,
                        state => tree.observe(variable, state.into())?,
                    }
                }
                to_the_end(|budget| tree.run(budget)).map_err(|error| {
                    let case = row + 1;
                    error!("impossible_evidence", "case {case}: under the starting tables, {error}")
                })?;
                let reading = |column: usize| columns[column].cells[row].into();
                total += weight * tree.log_evidence()?;
                for (joint, (family, counts)) in self.families.iter().zip(&mut counts).enumerate() {
                    match self.data.entry(family, row) {
                        Some(entry) => counts[entry] += weight,
                        None => plan.add_joint(&tree, joint, reading, weight, counts)?,
                    }
                }
            }
            Ok((counts, total))
        };
        let parts = rows.par_chunks(rows.len().div_ceil(PARTS).max(1)).map(expect_part);
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        let (mut counts, mut total) = (self.zeros(), 0.0);
        for (more, part_total) in parts {
            for (count, more) in counts.iter_mut().flatten().zip(more.iter().flatten()) {
                *count += more;
            }
            total += part_total;
        }
        Ok((counts, total))
    }
}
