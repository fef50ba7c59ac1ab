//! The CSV `label,text`, for training and for testing.

use std::collections::BTreeSet;

use surmise::Real;
use surmise::classify::internal::for_each_letter;

use super::{Method, Parts, Topics, logistic, naive_bayes};
use crate::input::{MAX_ENTRIES, NameList, Source, Table};
use crate::{Error, Result};

struct Row {
    offset: usize,
    labels: BTreeSet<String>,
    text: String,
}

/// Texts with their labels: one each, or any number joined by `|`.
pub struct Corpus<'a> {
    source: &'a Source,
    rows: Vec<Row>,
}

/// A text as numbers.
pub(super) struct Example {
    pub labels: Vec<usize>,
    /// Rising, with repeats unless the method counts a word once.
    pub words: Vec<usize>,
}

/// How a classifier does on labelled texts.
#[derive(Clone, Debug, Default)]
pub struct Evaluation {
    /// The texts whose labels are all right.
    pub correct: usize,
    pub micro_f1: f64,
    /// The mean of −ln P(right answer).
    pub log_loss: f64,
    pub predictions: Vec<Vec<usize>>,
}

pub(super) fn words_of(text: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let collected = for_each_letter(text.as_bytes(), |letter| {
        match letter {
            Some(letter) => word.push(letter),
            None => words.push(std::mem::take(&mut word)),
        }
        Ok(())
    });
    collected.map_or(Vec::new(), |()| words)
}

impl<'a> Corpus<'a> {
    pub fn read(source: &'a Source) -> Result<Self> {
        let table = Table::requiring(source, &["label", "text"])?;
        let (label, text, mut rows) = (table.column("label")?, table.column("text")?, Vec::new());
        table.for_each_row(|row| {
            let labels = row.text(label).split('|').map(str::trim).filter(|name| !name.is_empty());
            rows.push(Row {
                offset: row.offset(),
                labels: labels.map(str::to_owned).collect(),
                text: row.text(text).to_owned(),
            });
            Ok(())
        })?;
        if rows.is_empty() {
            return Err(table.at_header(Error::new("syntax", "there are no rows below the header")));
        }
        Ok(Self { source, rows })
    }

    fn require_one_label(&self, hint: &str) -> Result<()> {
        self.rows.iter().find(|row| row.labels.len() != 1).map_or(Ok(()), |row| {
            let cause =
                format!("this text has {} labels, where one is needed; {hint}", row.labels.len());
            Err(self.source.locate(row.offset, Error::new("model", cause)))
        })
    }

    /// Labels are numbered in alphabetical order. A text with several makes the model multi-label.
    /// `on_step` is told the objective of logistic regression as it falls.
    pub fn train(
        &self,
        method: Method,
        is_multilabel: bool,
        on_step: impl Fn(f64),
    ) -> Result<Topics> {
        let is_multilabel = is_multilabel || self.rows.iter().any(|row| row.labels.len() > 1);
        if !is_multilabel {
            self.require_one_label("if texts may have none, add --multilabel")?;
        }
        let labels: NameList = self
            .rows
            .iter()
            .flat_map(|row| &row.labels)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let (mut words, mut frequencies) = (NameList::default(), Vec::new());
        let example = |row: &Row| {
            let mut own: Vec<_> =
                words_of(&row.text).iter().map(|word| words.insert(word)).collect();
            own.sort_unstable();
            frequencies.resize(words.len(), 0.0);
            own.chunk_by(|a, b| a == b).for_each(|repeats| frequencies[repeats[0]] += 1.0);
            if method == Method::Bernoulli {
                own.dedup();
            }
            Example {
                labels: row.labels.iter().filter_map(|name| labels.get(name)).collect(),
                words: own,
            }
        };
        let examples: Vec<_> = self.rows.iter().map(example).collect();
        let refuse = |kind, cause: String| Err(Error::new(kind, cause).in_file(self.source.path()));
        if labels.is_empty() {
            return refuse("model", "no text has a label".into());
        } else if !is_multilabel && labels.len() > 50 && labels.len() * 10 > self.rows.len() * 9 {
            let cause = format!(
                "{} rows have {} different labels, so that column looks like an identifier",
                self.rows.len(),
                labels.len()
            );
            return Err(self.source.locate(self.rows[0].offset, Error::new("model", cause)));
        } else if labels.len().saturating_mul(words.len()) > MAX_ENTRIES / 16 {
            return refuse(
                "limit",
                format!(
                    "{} labels times {} words is more than {} weights",
                    labels.len(),
                    words.len(),
                    MAX_ENTRIES / 16
                ),
            );
        }
        let (biases, weights) = (vec![0.0; labels.len()], vec![0.0; words.len() * labels.len()]);
        let mut topics =
            Topics { method, is_multilabel, labels, words, frequencies, biases, weights };
        match method {
            Method::Logistic => logistic::fit(&mut topics, &examples, on_step),
            _ => naive_bayes::fit(&mut topics, &examples),
        }
        Ok(topics)
    }

    /// A label that the model lacks counts as a miss, with a warning through the source.
    pub fn evaluate<T: Real>(&self, topics: &Topics, parts: &Parts) -> Result<Evaluation> {
        if !topics.is_multilabel {
            self.require_one_label("the model was trained on one label to a text")?;
        }
        let unknown = self.rows.iter().find_map(|row| {
            Some((row.offset, row.labels.iter().find(|name| topics.labels.get(name).is_none())?))
        });
        if let Some((offset, Err(error))) =
            unknown.map(|(offset, name)| (offset, topics.labels.find("label", name)))
        {
            self.source.warn(format!(
                "line {}: {error}; such labels count as missed",
                self.source.line_at(offset)
            ));
        }
        let (mut result, mut hits, mut claimed_or_true) = (Evaluation::default(), 0, 0);
        for (row, logs) in self
            .rows
            .iter()
            .zip(parts.log_probabilities::<T>(self.rows.iter().map(|row| &*row.text))?)
        {
            let (predicted, is_true) =
                (topics.decide(&logs), |label: usize| row.labels.contains(&topics.labels[label]));
            let own_hits = predicted.iter().filter(|&&label| is_true(label)).count();
            (hits, claimed_or_true) =
                (hits + own_hits, claimed_or_true + predicted.len() + row.labels.len());
            result.correct +=
                usize::from(own_hits == predicted.len() && own_hits == row.labels.len());
            let loss = |(label, &log): (usize, &f64)| match is_true(label) {
                true => -log,
                false if topics.is_multilabel => -(-log.exp_m1()).ln(),
                false => 0.0,
            };
            result.log_loss +=
                logs.iter().enumerate().map(loss).sum::<f64>() / self.rows.len() as f64;
            result.predictions.push(predicted);
        }
        Ok(Evaluation { micro_f1: 2.0 * hits as f64 / claimed_or_true as f64, ..result })
    }
}

impl Topics {
    /// The likeliest label, or with several to a text each that is likelier than not.
    pub fn decide(&self, log_probabilities: &[f64]) -> Vec<usize> {
        let labels = 0..log_probabilities.len();
        match self.is_multilabel {
            true => {
                labels.filter(|&label| log_probabilities[label] > -std::f64::consts::LN_2).collect()
            }
            false => labels
                .rev()
                .max_by(|&a, &b| log_probabilities[a].total_cmp(&log_probabilities[b]))
                .into_iter()
                .collect(),
        }
    }
}
