//! A network that was learned, and what it makes of rows.

use super::{Data, MISSING};
use crate::Result;
use crate::bayes::dynamic::Dynamic;
use crate::bayes::{Answer, Network, Question, Variable, plan};
use crate::math::ln;
use crate::watch::to_the_end;

/// Marks a parent in the previous tick.
pub const PREVIOUS: &str = "[t-1]";

/// A model of separate cases, or of ticks.
#[derive(Clone, Debug)]
pub enum Reasoner {
    Cases(Box<Network>),
    Ticks(Box<Dynamic>),
}

pub struct Learned {
    pub model: Reasoner,
    /// The rows that it was learned from.
    pub data: Data,
    /// The log-likelihood, where fitting finds it: for EM, at the start and after each update.
    pub trace: Vec<f64>,
    /// With complete cases, the log-likelihood of the likeliest tables.
    pub likeliest: Option<f64>,
    /// Where validation chose the sensors, the weight of each one's evidence, and 0 if it is unused.
    pub weights: Vec<(String, f64)>,
    /// Variables whose persistence came from EM, since their labels are sparse.
    pub sparse: Vec<String>,
    /// The bytes that the best model would need, if sensors were given up for lack of them.
    pub memory_wanted: Option<usize>,
}

impl Reasoner {
    /// For a time series, both slices.
    pub fn network(&self) -> &Network {
        match self {
            Self::Cases(network) => network,
            Self::Ticks(dynamic) => &dynamic.both,
        }
    }

    /// The variables that a row is about.
    pub fn slice(&self) -> &Network {
        match self {
            Self::Cases(network) => network,
            Self::Ticks(dynamic) => &dynamic.first,
        }
    }

    pub fn is_series(&self) -> bool {
        matches!(self, Self::Ticks(_))
    }

    /// Each variable's parents. In a time series, those of the later ticks.
    pub fn parents(&self) -> Vec<(String, Vec<String>)> {
        let (names, (variables, first)) = (
            self.slice().names(),
            match self {
                Self::Ticks(dynamic) => (dynamic.later(), dynamic.count()),
                Self::Cases(network) => (network.variables(), 0),
            },
        );
        let name = |&parent: &usize| match parent.checked_sub(first) {
            Some(now) => names[now].clone(),
            None => format!("{}{PREVIOUS}", names[parent]),
        };
        let parents = variables.iter().map(|variable| variable.parents.iter().map(name).collect());
        names.iter().cloned().zip(parents).collect()
    }

    /// For each variable that depends on its own past alone, each state's chance of lasting a tick.
    pub fn persistence(&self) -> Vec<(&Variable, Vec<f64>)> {
        let Self::Ticks(dynamic) = self else { return Vec::new() };
        let all = dynamic.first.variables().iter().zip(dynamic.later()).enumerate();
        let lasting = all.filter(|(own, (_, later))| later.parents == [*own]).map(|own| own.1);
        let stays = |later: &Variable| {
            later.numbers.iter().step_by(later.states.len() + 1).copied().collect()
        };
        lasting.map(|(first, later)| (first, stays(later))).collect()
    }

    pub fn free_parameters(&self) -> usize {
        let Self::Ticks(dynamic) = self else { return self.network().free_parameters() };
        let free = |v: &Variable| v.numbers.len() - v.numbers.len() / v.states.len();
        let own_start = |(first, later): (&Variable, &Variable)| {
            free(later) + if first.numbers == later.numbers { 0 } else { free(first) }
        };
        dynamic.first.variables().iter().zip(dynamic.later()).map(own_start).sum()
    }

    /// Visits each row with its answer about the `hidden` variables, given its other cells and, in
    /// a time series, those of earlier rows. An impossible row has no answer.
    pub(super) fn answer_rows(
        &self,
        data: &Data,
        hidden: &[usize],
        mut visit: impl FnMut(usize, Option<Answer>),
    ) -> Result<()> {
        let readings = |row| data.readings(row).filter(|reading| !hidden.contains(&reading.0));
        if let Self::Ticks(dynamic) = self {
            return dynamic.filter::<f64, _>(|ticks| {
                (0..data.rows()).try_for_each(|row| {
                    ticks.skip_to(data.ticks[row])?;
                    visit(row, ticks.advance(&readings(row).collect::<Vec<_>>(), hidden).ok());
                    Ok(())
                })
            });
        }
        let sensors = (0..data.columns.len()).filter(|column| !hidden.contains(column));
        let (optional, observed) =
            sensors.partition(|&column| data.columns[column].cells.contains(&MISSING));
        let question = Question { optional, observed, query: hidden.into(), ..Question::default() };
        let (plan, mut memory) = (plan::<f64>(self.network(), &question)?, Vec::new());
        let mut tree = plan.start(&mut memory)?;
        for row in 0..data.rows() {
            tree.forget_all()?;
            for (variable, state) in readings(row) {
                tree.observe(variable as u32, state as u32)?;
            }
            if to_the_end(|budget| tree.run(budget)).is_err() {
                visit(row, None);
                continue;
            }
            let marginal = |&variable: &usize| {
                let mut marginal = vec![0.0; data.states(variable)];
                tree.marginal(variable as u32, &mut marginal).map(|()| marginal)
            };
            let marginals = hidden.iter().map(marginal).collect::<surmise::Result<_>>()?;
            visit(row, Some(Answer::new(tree.log_evidence()?, marginals)));
        }
        Ok(())
    }

    pub(super) fn log_likelihood(&self, data: &Data) -> Result<f64> {
        let mut total = 0.0;
        self.answer_rows(data, &[], |_, answer| {
            total += answer.map_or(f64::NEG_INFINITY, |answer| answer.log_evidence);
        })?;
        Ok(total)
    }
}

impl Learned {
    pub(super) fn new(model: Reasoner, data: Data) -> Self {
        let (trace, weights, sparse) = Default::default();
        Self { model, data, trace, likeliest: None, weights, sparse, memory_wanted: None }
    }

    /// Whether it follows a time series, or was chosen to predict from raw sensors.
    pub fn is_monitor(&self) -> bool {
        self.model.is_series() || !self.weights.is_empty()
    }

    /// The log-likelihood of the rows, and the BIC.
    pub fn scores(&self) -> Result<[f64; 2]> {
        let known = self.trace.last().copied();
        let own = known.map_or_else(|| self.model.log_likelihood(&self.data), Ok)?;
        let penalty = 0.5 * self.model.free_parameters() as f64 * ln(self.data.rows() as f64);
        Ok([own, self.likeliest.unwrap_or(own) - penalty])
    }
}
