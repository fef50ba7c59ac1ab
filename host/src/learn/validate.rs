//! Is the model any good? Each row's targets are predicted by a model that never saw that row, nor,
//! in a time series, its run.

use itertools::Itertools;
use surmise::{Random, UNLIMITED};

use super::{Data, Learned, Learner, Log, MISSING};
use crate::bayes::{Question, plan};
use crate::output::{Chart, Series};
use crate::{Result, bail};

/// A probability below this counts as this in the log loss.
const LEAST_PROBABILITY: f64 = 1e-15;
const CALIBRATION_BINS: usize = 10;

/// Sums over the held-out rows, for one target.
#[derive(Clone, Debug, Default)]
pub struct Validation {
    pub name: String,
    pub states: Vec<String>,
    /// Rows by true state, then by predicted state.
    pub confusion: Vec<Vec<usize>>,
    loss: f64,
    /// For always giving the training rows' frequencies.
    baseline_hits: usize,
    baseline_loss: f64,
    /// For each range of predicted probability: the predictions, their sum, and those that came true.
    bins: [(usize, f64, usize); CALIBRATION_BINS],
}

fn likeliest(probabilities: &[f64]) -> usize {
    probabilities.iter().position_min_by(|a, b| b.total_cmp(a)).unwrap_or(0)
}

impl Validation {
    fn add(&mut self, truth: usize, predicted: &[f64], frequencies: &[f64]) {
        self.confusion[truth][likeliest(predicted)] += 1;
        self.loss -= predicted[truth].max(LEAST_PROBABILITY).ln();
        self.baseline_hits += usize::from(likeliest(frequencies) == truth);
        self.baseline_loss -= frequencies[truth].max(LEAST_PROBABILITY).ln();
        for (state, &probability) in predicted.iter().enumerate() {
            let bin = &mut self.bins
                [((probability * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1)];
            *bin = (bin.0 + 1, bin.1 + probability, bin.2 + usize::from(state == truth));
        }
    }

    pub fn rows(&self) -> usize {
        self.confusion.iter().flatten().sum()
    }

    /// The model's, then the baseline's.
    pub fn accuracy(&self) -> [f64; 2] {
        let hits = self.confusion.iter().enumerate().map(|(state, row)| row[state]).sum();
        [hits, self.baseline_hits].map(|hits| hits as f64 / self.rows() as f64)
    }

    /// The model's, then the baseline's, in nats a row.
    pub fn log_loss(&self) -> [f64; 2] {
        [self.loss, self.baseline_loss].map(|loss| loss / self.rows() as f64)
    }

    /// For each range that has any: the mean prediction, the share that came true, and their number.
    pub fn calibration(&self) -> impl Iterator<Item = (f64, f64, usize)> {
        let used = self.bins.iter().filter(|bin| bin.0 > 0);
        used.map(|&(count, sum, hits)| (sum / count as f64, hits as f64 / count as f64, count))
    }

    /// The calibration of each target, as SVG.
    pub fn plot(all: &[Self]) -> Result<String> {
        let line = |own: &Self| Series {
            name: own.name.clone(),
            points: own.calibration().map(|bin| (bin.0, bin.1)).collect(),
        };
        let ideal = Series { name: "ideal".into(), points: vec![(0.0, 0.0), (1.0, 1.0)] };
        let lines = all.iter().map(line).chain([ideal]);
        let title = "Calibration on held-out rows";
        Chart::new(title, "predicted probability", "share that came true", lines).svg()
    }
}

/// A row's posterior for each target, or `None` if the model finds the row impossible.
type Prediction = Option<Vec<Vec<f64>>>;

/// Predicts each row, with all the targets hidden.
fn predictions(learned: &Learned, data: &Data, targets: &[usize]) -> Result<Vec<Prediction>> {
    let readings = |row: usize| {
        data.readings(row).filter(|reading| !targets.contains(&reading.0)).collect::<Vec<_>>()
    };
    if let Some(dynamic) = &learned.dynamic {
        return dynamic.filter::<f64, _>(|ticks| {
            let tick = |row: usize| {
                ticks.skip_to(data.ticks[row])?;
                Ok(ticks.advance(&readings(row), targets).ok().map(|answer| answer.marginals))
            };
            (0..data.rows()).map(tick).collect()
        });
    }
    let sensors = (0..data.columns.len()).filter(|column| !targets.contains(column));
    let (optional, observed) =
        sensors.partition(|&column| data.columns[column].cells.contains(&MISSING));
    let question = Question { optional, observed, query: targets.to_vec(), ..Question::default() };
    let plan = plan::<f64>(&learned.network, &question)?;
    let mut memory = Vec::new();
    let mut tree = plan.start(&mut memory)?;
    let mut all = Vec::new();
    for row in 0..data.rows() {
        tree.forget_all()?;
        for (variable, state) in readings(row) {
            tree.observe(variable as u32, state as u32)?;
        }
        let is_possible = tree.run(UNLIMITED).is_ok();
        let marginal = |&target: &usize| {
            let mut marginal = vec![0.0; data.states(target)];
            tree.marginal(target as u32, &mut marginal).map(|()| marginal)
        };
        all.push(is_possible.then(|| targets.iter().map(marginal).collect()).transpose()?);
    }
    Ok(all)
}

/// Cross-validates. Cut points are chosen again for each fold, from its training rows.
pub fn validate(
    learner: &Learner,
    log: &Log,
    folds: usize,
    progress: &dyn Fn(),
) -> Result<Vec<Validation>> {
    let (rows, runs) = (log.rows, &log.runs);
    let groups = runs.last().map_or(rows, |last| last + 1);
    if groups < 2 {
        let what = if runs.is_empty() { "rows" } else { "runs, named by --run" };
        bail!("model", "holding data out needs at least two {what}; --folds 0 skips it");
    }
    let (folds, mut random) = (folds.min(groups), Random::new(learner.fit.seed));
    let mut fold_of: Vec<_> = (0..groups).map(|group| group % folds).collect();
    (1..groups).for_each(|last| fold_of.swap(last, random.below(last as u32 + 1) as usize));

    let mut all = Vec::new();
    for fold in 0..folds {
        let (held_out, training): (Vec<_>, Vec<_>) =
            (0..rows).partition(|&row| fold_of[runs.get(row).map_or(row, |&run| run)] == fold);
        let data = log.discretise(&training)?;
        let (training, held_out, targets) =
            (data.select(&training), data.select(&held_out), learner.target_columns(&data)?);
        let predicted = predictions(&learner.learn(&training, progress)?, &held_out, &targets)?;
        for (place, &target) in targets.iter().enumerate() {
            let column = &held_out.columns[target];
            if fold == 0 {
                let (name, states) = (column.name.clone(), column.states.clone());
                let confusion = vec![vec![0; states.len()]; states.len()];
                all.push(Validation { name, states, confusion, ..Validation::default() });
            }
            let frequencies =
                learner.fit.prior.table(training.count(&[target]), column.states.len());
            let labelled = column.cells.iter().zip(&predicted).filter(|row| *row.0 != MISSING);
            for (&truth, marginals) in labelled {
                let marginal = marginals.as_ref().map_or(&frequencies, |all| &all[place]);
                all[place].add(truth.into(), marginal, &frequencies);
            }
        }
        progress();
    }
    Ok(all)
}
