//! `surmise classify`.

use std::path::PathBuf;
use std::time::Instant;

use itertools::Itertools;
use serde_json::{Map, Value, json};
use surmise::Real;
use surmise_host::classify::{self, Corpus, Parts, Topics};
use surmise_host::input::extension;
use surmise_host::math::exp;
use surmise_host::watch::checkpoint;
use surmise_host::{CompileOptions, Result, bail};

use super::training::save;
use crate::context::Context;
use crate::report::{Report, aligned, bar};

const EXAMPLES: &str = "Examples:
  surmise classify requests.csv --test held-out.csv --method logistic -o topics.json
  surmise classify topics.json --text \"dim the lamp\"
  surmise classify topics.json --test held-out.csv --max-flash 16384";

/// The labels of a text that are shown to people.
const SHOWN: usize = 5;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// Naive Bayes on counts of words
    Multinomial,
    /// Naive Bayes on which words are present
    Bernoulli,
    /// Logistic regression
    Logistic,
}

/// Train a classifier of short texts, test it, or apply it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Classify {
    /// A CSV file with the columns label and text, or a saved model
    input: PathBuf,
    /// Measure the accuracy on this CSV file
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// A text to classify; repeat for more
    #[arg(long, allow_hyphen_values = true)]
    text: Vec<String>,
    /// The model to train [default: logistic]
    #[arg(long, value_enum)]
    method: Option<Method>,
    /// Let a text have any number of labels [default: if one has several, joined by |]
    #[arg(long)]
    multilabel: bool,
    /// Answer as the image would that `compile --max-flash` makes
    #[arg(long, value_name = "BYTES")]
    max_flash: Option<usize>,
    /// Save the whole model
    #[arg(short, long, value_name = "FILE.json")]
    output: Option<PathBuf>,
}

impl Classify {
    pub fn run(self, context: &Context) -> Result<Report> {
        let (topics, seconds) = self.model(context)?;
        let mut options = CompileOptions::default();
        options.max_flash = self.max_flash;
        let parts = topics.fitted(&options)?;
        let mut facts = json!({"method": topics.method.name(), "labels": topics.labels.len(), "words": parts.words});
        if self.max_flash.is_some() {
            facts["image_bytes"] = topics.image(&parts, &options)?.image_bytes().into();
        }
        let mut report = match context.device {
            true => self.apply::<f32>(&topics, &parts, facts, context),
            false => self.apply::<f64>(&topics, &parts, facts, context),
        }?;
        report.json["seconds"] = seconds.into();
        if let Some(path) = &self.output {
            save(&topics, path, &[&self.input, self.test.as_ref().unwrap_or(&self.input)])?;
        }
        Ok(report)
    }

    /// The model, and the seconds spent on training it.
    fn model(&self, context: &Context) -> Result<(Topics, f64)> {
        if extension(&self.input) == "json" {
            if self.method.is_some() || self.multilabel {
                bail!("usage", "--method and --multilabel apply to training, not to a saved model");
            }
            let model = context.load(&self.input)?;
            return Ok((model.require::<Topics>("a text classifier")?.clone(), 0.0));
        }
        let source = context.source(&self.input)?;
        let (corpus, start) = (Corpus::read(&source)?, Instant::now());
        let method = classify::Method::ALL[self.method.unwrap_or(Method::Logistic) as usize];
        let progress = context.progress("training", 100);
        let topics = corpus.train(method, self.multilabel, |objective| {
            checkpoint();
            progress.set_length(progress.position().max(90) + 10);
            progress.set_message(format!("objective {objective:.3}"));
            progress.inc(1);
        });
        progress.finish_and_clear();
        Ok((topics?, start.elapsed().as_secs_f64()))
    }

    fn apply<T: Real>(
        &self,
        topics: &Topics,
        parts: &Parts,
        mut facts: Value,
        context: &Context,
    ) -> Result<Report> {
        let joined = |labels: &[usize]| labels.iter().map(|&label| &topics.labels[label]).join("|");
        let mut predictions = None;
        if let Some(path) = &self.test {
            let source = context.source(path)?;
            let result = Corpus::read(&source)?.evaluate::<T>(topics, parts)?;
            facts["accuracy"] = (result.correct as f64 / result.predictions.len() as f64).into();
            (facts["correct"], facts["micro_f1"], facts["log_loss"]) =
                (result.correct.into(), result.micro_f1.into(), result.log_loss.into());
            if !result.unknown_labels.is_empty() {
                facts["unknown_labels"] = result.unknown_labels.into();
            }
            predictions =
                Some(result.predictions.iter().map(|labels| joined(labels)).collect::<Value>());
        }
        let (mut report, mut answers) = (Report::facts(facts), Vec::new());
        let all_logs = parts.log_probabilities::<T>(self.text.iter().map(String::as_str))?;
        for (text, logs) in self.text.iter().zip(all_logs) {
            let mut labels: Vec<_> =
                topics.labels.iter().zip(logs.iter().map(|&log| exp(log))).collect();
            let probabilities: Map<_, _> =
                labels.iter().map(|&(label, p)| (label.clone(), p.into())).collect();
            answers.push(json!({"text": text, "label": joined(&topics.decide(&logs)), "probabilities": probabilities}));
            labels.sort_by(|a, b| b.1.total_cmp(&a.1));
            let row = |(label, p): (_, f64)| [format!("  {label}"), format!("{p:.4}"), bar(p)];
            let rows = labels.into_iter().take(SHOWN).map(row);
            report.text += &format!("\n{}{}", aligned([[text]]), aligned(rows));
        }
        predictions.into_iter().for_each(|predictions| report.json["predictions"] = predictions);
        if !answers.is_empty() {
            report.json["texts"] = answers.into();
        }
        Ok(report)
    }
}
