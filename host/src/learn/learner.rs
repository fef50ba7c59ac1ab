//! From a log to a network: its states, then its graph, then its tables.

use super::bins::{BINS, Sorted, USUAL_BINS, first_points};
use super::folds::Folds;
use super::graph::Parents;
use super::selection::Selection;
use super::settings::{MONITOR_BYTES, Progress, memory_bytes};
use super::written::MOST_STATES;
use super::{Data, Field, Fit, Learned, Learner, Log, Prior, Reasoner, Shape, fit, noisy_or};
use crate::{Result, bail};

/// The share of the rows, one in so many, on which the number of bins is tried.
const PARTS: usize = 5;

impl Learner {
    pub fn learn(&self, log: &Log, progress: Progress) -> Result<Learned> {
        let targets = log.find(&self.targets)?;
        let labels = log.labels(&targets);
        let all: Vec<_> = (0..targets.len()).collect();
        let has_classes = !targets.is_empty() && labels.entries(&all) <= MOST_STATES;
        let classes = (has_classes && !self.by_quantile).then(|| labels.classes(&all));
        let has_numbers = log.measurements().next().is_some();
        let has_cuts = |field: &Field| field.states().is_some_and(|column| column.cuts.is_some());
        let is_raw = has_numbers || (self.keeps_interface && log.fields.iter().any(has_cuts));

        let mut learned = match self.bins {
            None if is_raw && classes.is_some() => {
                let selection = Selection::new(self, log, &targets, progress);
                match self.chooses_arcs {
                    true => selection.learned()?,
                    false => self.fit_data(selection.data(), progress)?,
                }
            }
            None if has_numbers => self.fit_data(self.best_quantiles(log, progress), progress)?,
            bins => self.fit_data(cut(log, classes.as_deref(), bins.unwrap_or(0)), progress)?,
        };
        if !self.fits(learned.model.network(), learned.is_monitor()) {
            let bytes = memory_bytes(learned.model.network())?;
            match self.max_ram {
                Some(most) => bail!(
                    "limit",
                    "the network needs more than --max-ram {most}: the least is {bytes} bytes"
                ),
                None => bail!(
                    "limit",
                    "the monitor needs {bytes} bytes of RAM, and may take {MONITOR_BYTES}; allow more with --max-ram, or --ignore some columns"
                ),
            }
        }
        if let Reasoner::Ticks(dynamic) = learned.model {
            learned.model = Reasoner::Ticks(dynamic.with_tick(log.tick).into());
        }
        Ok(learned)
    }

    /// With nothing to predict, equal shares: as many as let the network tell most about held-out
    /// rows, beyond what each column's frequencies tell. Finer bins are tried until they lose.
    fn best_quantiles(&self, log: &Log, progress: Progress) -> Data {
        let folds = Folds::new(log, &[], PARTS, self.fit.seed);
        let [training, held_out] = folds.split(folds.count - 1).map(|rows| log.select(&rows));
        let information = |bins: usize| -> Result<f64> {
            let learned = self.fit_data(cut(&training, None, bins), progress)?;
            let data = held_out.states_of(learned.model.slice().variables());
            let alone = |column: usize| {
                let counts = learned.data.count(&[column]);
                let frequencies = Prior::Laplace.table(counts, data.states(column));
                fit::log_likelihood(&data.count(&[column]), &frequencies)
            };
            let alone: f64 = (0..data.columns.len()).map(alone).sum();
            let fits = self.fits(learned.model.network(), log.is_series());
            Ok(if fits { learned.model.log_likelihood(&data)? - alone } else { f64::NAN })
        };
        let mut best = (f64::NEG_INFINITY, USUAL_BINS);
        for bins in BINS {
            match information(bins) {
                Ok(information) if information > best.0 => best = (information, bins),
                _ => break,
            }
        }
        cut(log, None, best.1)
    }

    fn fit_data(&self, data: Data, progress: Progress) -> Result<Learned> {
        match (data.ticks.is_empty(), self.noisy_or) {
            (true, false) => self.learn_cases(data, progress),
            (true, true) => self.learn_gates(data),
            (false, false) => self.learn_series(data, progress),
            (false, true) => bail!("usage", "--noisy-or does not apply to a time series"),
        }
    }

    fn learn_cases(&self, data: Data, progress: Progress) -> Result<Learned> {
        let counted = |filled: &Data, parents: &[Parents]| {
            Ok(fit(filled, parents, None, &self.fit, &|| ())?.network)
        };
        let parents = self.graph(&data, 0, &[], &counted, progress)?;
        let start = match &self.shape {
            Shape::Given(network) if self.refines => {
                Some((0..parents.len()).map(|v| network.table(v)).collect::<Result<_>>()?)
            }
            _ => None,
        };
        let fitted = fit(&data, &parents, start, &self.fit, progress)?;
        let no_prior = Fit { prior: Prior::None, ..self.fit };
        let likeliest = match data.missing_cells() {
            0 => Some(fit(&data, &parents, None, &no_prior, &|| ())?.log_likelihood()),
            _ => None,
        };
        let learned = Learned::new(Reasoner::Cases(fitted.network.into()), data);
        Ok(Learned { trace: fitted.trace, likeliest, ..learned })
    }

    fn learn_gates(&self, data: Data) -> Result<Learned> {
        let is_given = matches!(self.shape, Shape::Given(_));
        if !is_given && self.targets.is_empty() {
            bail!(
                "usage",
                "--noisy-or needs the causes: name them with --target, or give a --structure"
            );
        }
        let counted = |_: &Data, _: &[Parents]| unreachable!("only a search counts");
        let candidates = match is_given {
            true => self.graph(&data, 0, &[], &counted, &|| ())?,
            false => self.naive(&data, 0)?,
        };
        let (network, log_likelihood) =
            noisy_or::fit(&data, &self.off_states, &candidates, self.fit.prior, !is_given)?;
        Ok(Learned {
            trace: vec![log_likelihood],
            ..Learned::new(Reasoner::Cases(network.into()), data)
        })
    }
}

/// Cuts each sensor to tell most about the rows' `classes`, or failing that into equal shares.
fn cut(log: &Log, classes: Option<&[u16]>, bins: usize) -> Data {
    log.cut(|numbers| {
        let sorted = Sorted::new(numbers.values.iter().copied());
        let telling = classes.map(|classes| sorted.splits(classes, bins).0);
        let points = telling.filter(|points| !points.is_empty());
        first_points(&points.unwrap_or_else(|| sorted.quantiles(bins)), bins)
    })
}
