//! Files of sequences, and what a model makes of them.

use surmise::sequence::hmm::{BaumWelch, HmmView, Trellis};
use surmise::{Real, UNLIMITED, Word};

use super::Hmm;
use crate::input::{NameList, Source};
use crate::{Error, Result, sequence};

/// The largest trellis.
const MOST_BYTES: usize = 8 << 30;
/// Without a number of iterations, training stops here, or at this relative gain.
const MOST_ITERATIONS: usize = 1000;
const SMALLEST_GAIN: f64 = 1e-9;

/// One sequence on each line: symbols, or `action/symbol` pairs, with spaces between.
pub struct Sequences<'a> {
    source: &'a Source,
    /// Each line's offset, and its actions and symbols.
    lines: Vec<(usize, Vec<[u32; 2]>)>,
}

/// The best path through one sequence.
pub struct Decoded {
    pub path: Vec<u32>,
    pub log_probability: f64,
    /// For each position, each state's probability; empty unless asked for.
    pub posteriors: Vec<Vec<f64>>,
}

fn split(word: &str, has_actions: bool) -> Result<(Option<&str>, &str)> {
    match word.split_once('/') {
        _ if !has_actions => Ok((None, word)),
        Some((action, symbol)) if !action.is_empty() && !symbol.is_empty() => {
            Ok((Some(action), symbol))
        }
        _ => Err(Error::new("syntax", format!("{word:?} is not of the form action/symbol"))),
    }
}

impl<'a> Sequences<'a> {
    fn parse(source: &'a Source, mut step: impl FnMut(&str) -> Result<[usize; 2]>) -> Result<Self> {
        let lines = sequence::lines(source).map(|(offset, line)| {
            let steps: Result<_> = line
                .split_whitespace()
                .map(|word| Ok(step(word)?.map(|index| index as u32)))
                .collect();
            Ok((offset, steps.map_err(|error| source.locate(offset, error))?))
        });
        let lines: Vec<_> = lines.collect::<Result<_>>()?;
        if lines.is_empty() {
            return Err(Error::new("syntax", "there are no sequences").in_file(source.path()));
        }
        Ok(Self { source, lines })
    }

    pub fn read(source: &'a Source, model: &Hmm) -> Result<Self> {
        Self::parse(source, |word| {
            let (action, symbol) = split(word, !model.actions.is_empty())?;
            Ok([
                action.map_or(Ok(0), |action| model.actions.find("action", action))?,
                model.symbols.find("symbol", symbol)?,
            ])
        })
    }

    /// The symbols and the actions that a file uses, in order of first appearance.
    pub fn alphabets(source: &'a Source, has_actions: bool) -> Result<(NameList, NameList)> {
        let (mut symbols, mut actions) = (NameList::default(), NameList::default());
        Self::parse(source, |word| {
            let (action, symbol) = split(word, has_actions)?;
            Ok([action.map_or(0, |action| actions.insert(action)), symbols.insert(symbol)])
        })?;
        Ok((symbols, actions))
    }

    /// The steps of all sequences together.
    pub fn steps(&self) -> usize {
        self.lines.iter().map(|line| line.1.len()).sum()
    }

    fn longest(&self) -> usize {
        self.lines.iter().map(|line| line.1.len()).max().unwrap_or(0)
    }

    /// Enough for a trellis, and for training.
    fn memory<T: Real>(&self, model: &Hmm) -> Result<Vec<Word>> {
        let (states, longest) = (model.states.len(), self.longest());
        let training =
            BaumWelch::<T>::memory_words(states, model.symbols.len(), model.actions.len(), longest);
        let words = training.max(Trellis::<T>::memory_words(states, longest));
        if words > MOST_BYTES / size_of::<Word>() {
            let cause = format!(
                "a sequence of {longest} steps needs more than 8 GB with {states} states; split it into lines"
            );
            return Err(Error::new("limit", cause).in_file(self.source.path()));
        }
        Ok(vec![0; words])
    }

    fn locate(&self, offset: usize, error: surmise::Error) -> Error {
        let error = match error {
            surmise::Error::ImpossibleEvidence => {
                Error::new("impossible_evidence", "the model gives this sequence probability zero")
            }
            other => other.into(),
        };
        self.source.locate(offset, error)
    }

    /// Lends `ask` a trellis that holds each sequence in turn.
    fn each<T: Real, R>(
        &self,
        view: HmmView<T>,
        memory: &mut [Word],
        ask: impl Fn(&mut Trellis<T>, usize) -> surmise::Result<R>,
    ) -> Result<Vec<R>> {
        let mut trellis = Trellis::new(view, self.longest(), memory)?;
        let answer = |(offset, steps): &(usize, Vec<[u32; 2]>)| {
            trellis.clear();
            steps.iter().try_for_each(|&[action, symbol]| trellis.push(action, symbol))?;
            ask(&mut trellis, steps.len()).map_err(|error| self.locate(*offset, error))
        };
        self.lines.iter().map(answer).collect()
    }

    fn score_in<T: Real>(&self, model: &Hmm, memory: &mut [Word]) -> Result<Vec<f64>> {
        let (structure, numbers) = model.parts::<T>()?;
        self.each(HmmView::from_parts(&structure, &numbers)?, memory, |trellis, _| {
            trellis.score(UNLIMITED)?;
            trellis.log_probability().map(T::to_f64)
        })
    }

    /// Each sequence's log likelihood.
    pub fn score<T: Real>(&self, model: &Hmm) -> Result<Vec<f64>> {
        self.score_in::<T>(model, &mut self.memory::<T>(model)?)
    }

    pub fn decode<T: Real>(&self, model: &Hmm, wants_posteriors: bool) -> Result<Vec<Decoded>> {
        let (structure, numbers) = model.parts::<T>()?;
        self.each(
            HmmView::from_parts(&structure, &numbers)?,
            &mut self.memory::<T>(model)?,
            |trellis, length| {
                let mut posteriors = Vec::new();
                if wants_posteriors {
                    trellis.smooth(UNLIMITED)?;
                    let row = |position| {
                        (0..trellis.states())
                            .map(|state| trellis.posterior(position, state).map(T::to_f64))
                            .collect()
                    };
                    posteriors = (0..length).map(row).collect::<surmise::Result<_>>()?;
                }
                trellis.decode(UNLIMITED)?;
                let path = (0..length)
                    .map(|position| trellis.state(position))
                    .collect::<surmise::Result<_>>()?;
                Ok(Decoded {
                    path,
                    log_probability: trellis.log_probability()?.to_f64(),
                    posteriors,
                })
            },
        )
    }

    /// Baum–Welch. Returns the model, and the log likelihood after 0, 1, 2, … updates.
    /// `on_update` is told each in turn, and the most that there can be.
    pub fn train<T: Real>(
        &self,
        model: &Hmm,
        iterations: Option<usize>,
        on_update: impl Fn(f64, usize),
    ) -> Result<(Hmm, Vec<f64>)> {
        let ((structure, numbers), mut memory) = (model.parts::<T>()?, self.memory::<T>(model)?);
        let mut trainer = BaumWelch::new(
            HmmView::from_parts(&structure, &numbers)?,
            self.longest(),
            &mut memory,
        )?;
        let (mut trace, most) = (Vec::<f64>::new(), iterations.unwrap_or(MOST_ITERATIONS));
        // Near a symmetric start the gains are tiny too, but growing.
        let has_settled = |trace: &[f64]| matches!(*trace, [.., a, b, c] if c - b <= (b - a).min(SMALLEST_GAIN * c.abs()));
        while trace.len() < most && (iterations.is_some() || !has_settled(&trace)) {
            for (offset, steps) in &self.lines {
                steps.iter().try_for_each(|&[action, symbol]| trainer.push(action, symbol))?;
                trainer.run(UNLIMITED).map_err(|error| self.locate(*offset, error))?;
            }
            trace.push(trainer.update()?.to_f64());
            on_update(trace[trace.len() - 1], most);
        }
        let trained = model.with_numbers(trainer.model()?)?;
        trace.push(self.score_in::<T>(&trained, &mut memory)?.iter().sum());
        Ok((trained, trace))
    }
}
