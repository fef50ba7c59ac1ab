//! `surmise hmm`.

use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;
use surmise::{Random, Real};
use surmise_host::input::extension;
use surmise_host::sequence::hmm::{Hmm, Separator, Sequences};
use surmise_host::{ModelKind, Result};

use super::training::{save, show_update};
use crate::context::Context;
use crate::report::{Report, number};

pub const EXAMPLES: &str = "Examples:
  surmise hmm init log.txt --states 3 -o start.json
  surmise hmm train start.json log.txt --restarts 8 -o drill.json
  surmise hmm score drill.json log.txt
  surmise hmm decode drill.json log.txt
  surmise hmm unroll drill.json --length 10 -o drill.bif";

#[derive(clap::Args)]
pub struct Files {
    /// A hidden Markov model, in JSON
    model: PathBuf,
    #[command(flatten)]
    sequences: SequenceFile,
}

#[derive(clap::Args)]
pub struct SequenceFile {
    /// Symbols, or action/symbol pairs: a sequence on each line, or a symbol on each
    #[arg(value_name = "SEQUENCES")]
    path: PathBuf,
    /// What stands between symbols: space, comma or line [default: as the file shows]
    #[arg(long)]
    separator: Option<Separator>,
}

#[derive(clap::Args)]
pub struct Training {
    /// The number of updates [default: until the likelihood settles]
    #[arg(long, value_name = "N")]
    iterations: Option<usize>,
    /// Also train from this many random starts, and keep the best
    #[arg(long, value_name = "R", default_value_t = 0)]
    restarts: usize,
    /// The seed for those starts
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Save the trained model as .json, or with actions as .pomdp
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find the log likelihood of the sequences
    #[command(after_help = EXAMPLES)]
    Score(Files),
    /// Find the likeliest path of hidden states through each sequence
    #[command(after_help = EXAMPLES)]
    Decode {
        #[command(flatten)]
        files: Files,
        /// Also give each state's probability at each position
        #[arg(long)]
        posteriors: bool,
    },
    /// Improve a model by Baum-Welch
    #[command(after_help = EXAMPLES)]
    Train {
        #[command(flatten)]
        files: Files,
        #[command(flatten)]
        training: Training,
    },
    /// Make a random model for the symbols in a file, to train from
    #[command(after_help = EXAMPLES)]
    Init {
        #[command(flatten)]
        sequences: SequenceFile,
        /// The number of hidden states
        #[arg(long, value_name = "N")]
        states: usize,
        /// Each step is written action/symbol
        #[arg(long)]
        actions: bool,
        /// The seed for the probabilities
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// The new model
        #[arg(short, long, value_name = "FILE.json")]
        output: PathBuf,
    },
    /// Save some steps of a model as a Bayesian network
    #[command(after_help = EXAMPLES)]
    Unroll {
        /// A hidden Markov model, in JSON
        model: PathBuf,
        /// The number of steps
        #[arg(long, value_name = "N")]
        length: usize,
        /// The network, in any of its formats
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
}

const NOUN: &str = "a hidden Markov model";

impl Command {
    pub fn run(self, context: &Context) -> Result<Report> {
        if context.device { self.run_in::<f32>(context) } else { self.run_in::<f64>(context) }
    }

    fn run_in<T: Real>(self, context: &Context) -> Result<Report> {
        match self {
            Self::Score(files) => files.answer(context, |job| job.score::<T>()),
            Self::Decode { files, posteriors } => {
                files.answer(context, |job| job.decode::<T>(posteriors))
            }
            Self::Train { files, training } => {
                files.answer(context, |job| job.train::<T>(&training))
            }
            Self::Init { sequences, states, actions, seed, output } => {
                let SequenceFile { path, separator } = sequences;
                let (symbols, actions) =
                    Sequences::alphabets(&*context.input(&path)?, separator, actions)?;
                let model = Hmm::random(states, symbols, actions, &mut Random::new(seed))?;
                save(&model, &output, &[&path]).map(|()| Report::facts(model.facts()))
            }
            Self::Unroll { model, length, output } => {
                let network = context.load(&model)?.require::<Hmm>(NOUN)?.unroll(length)?;
                save(&network, &output, &[&model]).map(|()| Report::facts(network.facts()))
            }
        }
    }
}

/// A model and its sequences, read and checked.
struct Job<'a> {
    files: &'a Files,
    model: &'a Hmm,
    sequences: &'a Sequences<'a>,
    context: &'a Context,
}

impl Files {
    fn answer(&self, context: &Context, ask: impl Fn(Job) -> Result<Report>) -> Result<Report> {
        let (model, input) = (context.load(&self.model)?, context.input(&self.sequences.path)?);
        let model = model.require(NOUN)?;
        let sequences = &Sequences::read(&input, self.sequences.separator, model)?;
        ask(Job { files: self, model, sequences, context })
    }
}

fn summary(log_likelihood: f64, sequences: &Sequences) -> String {
    let steps = sequences.steps();
    let each = number(log_likelihood / steps as f64);
    format!("log likelihood {log_likelihood:.4}, or {each} for each of {steps} symbols\n")
}

impl Job<'_> {
    /// Any sequence that is impossible is refused before a list is begun.
    fn score<T: Real>(self) -> Result<Report> {
        let Self { model, sequences, context, .. } = self;
        let start = Instant::now();
        let (total, seconds) = (sequences.total::<T>(model)?, start.elapsed().as_secs_f64());
        if context.json {
            let mut output = context.output();
            output.start_list("log_likelihoods")?;
            sequences.score::<T>(model, |score| output.item(&json!(score).to_string()))?;
        }
        let json = json!({"log_likelihood": total, "seconds": seconds});
        Ok(Report { text: summary(total, sequences), json })
    }

    fn decode<T: Real>(self, wants_posteriors: bool) -> Result<Report> {
        let Self { model, sequences, context, .. } = self;
        let (start, is_json) = (Instant::now(), context.json);
        let (total, mut best, mut output) = (sequences.total::<T>(model)?, 0.0, context.output());
        if wants_posteriors {
            sequences.check_smoothing::<T>()?;
        }
        let shown = |name: &String| {
            if is_json { json!(name).to_string() } else { name.replace(char::is_control, " ") }
        };
        let names: Vec<_> = model.states.iter().map(shown).collect();
        let [between, after] = if is_json { [", ", "]"] } else { [" ", "\n"] };
        if is_json {
            output.start_list("paths")?;
        }
        sequences.decode::<T>(|path, log_probability| {
            best += log_probability;
            if is_json {
                output.item("[")?;
            }
            path.iter().enumerate().try_for_each(|(position, &state)| {
                output.write(&names[state as usize])?;
                output.write(if position + 1 < path.len() { between } else { after })
            })
        })?;
        if wants_posteriors && is_json {
            output.start_list("posteriors")?;
            sequences.smooth::<T>(|row, position, length| {
                if position == 0 { output.item("[") } else { output.write(between) }?;
                output.write(&json!(row).to_string())?;
                output.write(if position + 1 == length { after } else { "" })
            })?;
        } else if wants_posteriors {
            let line = |cells: &mut dyn Iterator<Item = String>| {
                let widths = names.iter().map(|name| name.chars().count().max(6));
                let padded = cells.zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
                padded.collect::<String>().trim_end().to_owned() + "\n"
            };
            sequences.smooth::<T>(|row, position, _| {
                if position == 0 {
                    output.write(&format!("\n{}", line(&mut names.iter().cloned())))?;
                }
                output.write(&line(&mut row.iter().map(|probability| format!("{probability:.4}"))))
            })?;
        }
        let seconds = start.elapsed().as_secs_f64();
        let json =
            json!({"log_likelihood": total, "viterbi_log_probability": best, "seconds": seconds});
        Ok(Report { text: format!("\n{}", summary(total, sequences)), json })
    }

    fn train<T: Real>(self, training: &Training) -> Result<Report> {
        let Self { files, model, sequences, context } = self;
        // A wrong extension is better found before the work than after.
        training.output.iter().try_for_each(|path| {
            model.write(&extension(path)).map(drop).map_err(|error| error.in_file(path))
        })?;
        let (start, random) = (Instant::now(), &mut Random::new(training.seed));
        let train = |model: &Hmm| {
            let bar = context.progress("training", 1);
            let trained = sequences.train::<T>(model, training.iterations, show_update(&bar));
            bar.finish_and_clear();
            trained
        };
        let (mut best, mut trace) = train(model)?;
        for _ in 0..training.restarts {
            let other = train(&model.shuffled(random)?)?;
            if other.1.last() > trace.last() {
                (best, trace) = other;
            }
        }
        let (seconds, iterations) = (start.elapsed().as_secs_f64(), trace.len() - 1);
        let mut text =
            format!("after {iterations} updates: {}", summary(trace[iterations], sequences));
        match &training.output {
            Some(path) => save(&best, path, &[&files.model, &files.sequences.path])?,
            None => text += "(-o FILE saves the model)\n",
        }
        let json = json!({"log_likelihood": trace[iterations], "iterations": iterations, "trace": trace, "model": best.to_json(), "seconds": seconds});
        Ok(Report { json, text })
    }
}
