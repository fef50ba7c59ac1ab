//! Running the core's filter on the host.

use surmise::bayes::dynamic::{DynamicView, Filter};
use surmise::{Real, UNLIMITED};

use super::Dynamic;
use crate::Result;
use crate::bayes::Answer;

/// A filter that takes and gives what the other reasoners do.
pub struct Ticks<'a, T>(Filter<'a, T>);

impl Dynamic {
    /// Lends `work` a filter that is before its first tick.
    pub fn filter<T: Real, R>(&self, work: impl FnOnce(&mut Ticks<T>) -> Result<R>) -> Result<R> {
        let (structure, numbers, _) = self.parts::<T>()?;
        let view = DynamicView::from_parts(&structure, &numbers)?;
        let mut memory = vec![0; view.memory_words()];
        work(&mut Ticks(Filter::new(view, &mut memory)?))
    }
}

fn widened<T: Real>(probabilities: &[T]) -> Vec<f64> {
    probabilities.iter().map(|probability| probability.to_f64()).collect()
}

impl<T: Real> Ticks<'_, T> {
    /// Starts a new run.
    pub fn reset(&mut self) {
        self.0.reset();
    }

    /// One tick, with (variable, state) readings. If they are impossible, that is the error, and
    /// the tick passes without them.
    pub fn advance(&mut self, evidence: &[(usize, usize)], query: &[usize]) -> Result<Answer> {
        for &(variable, state) in evidence {
            self.0.observe(variable as u32, state as u32)?;
        }
        if let Err(error) = self.0.advance(UNLIMITED) {
            self.0.advance(UNLIMITED)?;
            return Err(error.into());
        }
        let marginals =
            query.iter().map(|&variable| Ok(widened(self.0.marginal(variable as u32)?)));
        let log_evidence = self.0.log_evidence()?.to_f64();
        Ok(Answer {
            log_evidence,
            marginals: marginals.collect::<Result<_>>()?,
            ..Answer::default()
        })
    }

    /// The marginals so many ticks after the last.
    pub fn predict(&mut self, ticks: u32, query: &[usize]) -> Result<Vec<Vec<f64>>> {
        self.0.predict(ticks, UNLIMITED)?;
        query.iter().map(|&variable| Ok(widened(self.0.forecast(variable as u32)?))).collect()
    }
}
