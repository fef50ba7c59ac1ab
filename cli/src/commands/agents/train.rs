//! `surmise train`.

use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;
use surmise::agents::Rate;
use surmise_host::agents::{self, Environment, Learner, MOST_SUCCESSORS, TrainOptions};
use surmise_host::mdp::Mdp;
use surmise_host::output::{Chart, Series};
use surmise_host::{Error, Result};

use super::theory::{Theory, add_theory, refuse_idle_flags};
use crate::context::Context;
use crate::report::{Report, aligned, number};

const EXAMPLES: &str = "Examples:
  surmise train battery.csv --agent optimistic --discount 0.95 --plot curve.svg
  surmise train battery.csv --agent e3 --known 16 --discount 0.95 --steps 5000 --runs 200
  surmise train battery.csv --agent q --discount 0.95 -o battery.bin";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Agent {
    /// Q-learning
    Q,
    /// Phased Q-learning, which spends --steps simulator calls before it acts
    Phased,
    /// Counts transitions, and explores at random
    Model,
    /// Counts transitions, and explores on purpose
    E3,
    /// MBIE-EB, or with --known alone, R-max
    Optimistic,
}

/// Let an agent learn in an MDP, and report what it earns
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Train {
    /// An MDP
    model: PathBuf,
    /// Who learns
    #[arg(long, value_enum, default_value_t = Agent::Optimistic)]
    agent: Agent,
    /// What a reward one step later is worth
    #[arg(long, value_name = "G")]
    discount: f64,
    /// Steps in each run
    #[arg(long, value_name = "N", default_value_t = 5000)]
    steps: u64,
    /// Independent runs to average
    #[arg(long, value_name = "R", default_value_t = 20)]
    runs: u32,
    /// Seeds all the runs
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Where episodes start; repeat it for a random choice [default: the first state]
    #[arg(long, value_name = "STATE")]
    start: Vec<String>,
    /// Time each episode out after so many steps
    #[arg(long, value_name = "N")]
    episode_steps: Option<u64>,
    /// Write the learning curve
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Write the first run's agent as a snapshot, for a device to start from; implies --device
    #[arg(short, long, value_name = "FILE.bin")]
    output: Option<PathBuf>,
    /// The tag of the device's store, such as the model's interface id [default: 0]
    #[arg(long, value_name = "N", requires = "output", value_parser = parse_tag)]
    tag: Option<u32>,
    /// Write a Q-learner's snapshot for the agent in integers
    #[arg(long, requires = "output")]
    integer: bool,
    /// Number the snapshot's states and actions as `compile --renumber` does
    #[arg(long, requires = "output")]
    renumber: bool,
    /// The next states that an agent tells apart for each pair [default: the most in the model]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_SUCCESSORS)))]
    successors: Option<u32>,
    /// Tries that make a pair known [default: 8 for e3, 1 for optimistic]
    #[arg(long, value_name = "M")]
    known: Option<u32>,
    /// Scales MBIE-EB's bonus, which follows the rewards and noise seen [default: 0.1, or 0 with --known]
    #[arg(long, value_name = "B")]
    bonus: Option<f64>,
    /// Let E³ keep doubling --known and --mixing-time
    #[arg(long)]
    anytime: bool,
    /// Let E³ maximise the mean reward over T steps
    #[arg(long, value_name = "T")]
    mixing_time: Option<u32>,
    /// The return, or with --mixing-time the mean reward, that satisfies E³
    #[arg(long, value_name = "V")]
    target: Option<f64>,
    /// The chance of a random action, for q and model [default: 0.1]
    #[arg(long, value_name = "P")]
    random_actions: Option<f64>,
    /// Let Q-learning explore by softmax at this temperature
    #[arg(long, value_name = "T", conflicts_with = "random_actions")]
    softmax: Option<f64>,
    /// Q-learning's rate: rescaled, 1/n, a power such as n^-0.6, or a constant [default: rescaled]
    #[arg(long, value_parser = parse_rate)]
    rate: Option<Rate<f64>>,
    /// Where Q-learning's values start; a high one makes it explore [default: 0]
    #[arg(long, value_name = "V")]
    initial_value: Option<f64>,
    #[command(flatten)]
    theory: Theory,
}

fn parse_rate(text: &str) -> std::result::Result<Rate<f64>, &'static str> {
    let rate = match (text, text.strip_prefix("n^-")) {
        ("rescaled", _) => Ok(Rate::RescaledLinear),
        ("1/n", _) => Ok(Rate::Harmonic),
        (_, Some(power)) => power.parse().map(Rate::Polynomial),
        _ => text.parse().map(Rate::Constant),
    };
    rate.map_err(|_| "give rescaled, 1/n, a power such as n^-0.6, or a number")
}

/// A number as a header has it, such as `7` or `0x1badu`.
fn parse_tag(text: &str) -> std::result::Result<u32, std::num::ParseIntError> {
    let text = text.to_lowercase();
    let digits = text.trim_end_matches(['u', 'l']);
    digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16))
}

impl Train {
    fn learner(&self) -> Result<Learner> {
        let [q, model, e3, optimistic] =
            [Agent::Q, Agent::Model, Agent::E3, Agent::Optimistic].map(|agent| agent == self.agent);
        let flags = [
            ("known", self.known.is_some(), e3 || optimistic),
            ("bonus", self.bonus.is_some(), optimistic),
            ("anytime", self.anytime, e3),
            ("mixing-time", self.mixing_time.is_some(), e3),
            ("target", self.target.is_some(), e3),
            ("random-actions", self.random_actions.is_some(), q || model),
            ("softmax", self.softmax.is_some(), q),
            ("integer", self.integer, q),
            ("successors", self.successors.is_some(), model || e3 || optimistic),
            ("rate", self.rate.is_some(), q),
            ("initial-value", self.initial_value.is_some(), q),
        ];
        refuse_idle_flags("this agent", &flags)?;
        let epsilon = self.random_actions.unwrap_or(0.1);
        Ok(match self.agent {
            Agent::Q => Learner::Q {
                epsilon,
                softmax: self.softmax,
                rate: self.rate.unwrap_or(Rate::RescaledLinear),
                initial_value: self.initial_value.unwrap_or(0.0),
            },
            Agent::Phased => Learner::Phased,
            Agent::Model => Learner::Model { epsilon },
            Agent::E3 => Learner::E3 {
                known: self.known.unwrap_or(8),
                anytime: self.anytime,
                mixing_time: self.mixing_time.unwrap_or(0),
                target: self.target,
            },
            Agent::Optimistic => Learner::Optimistic {
                known: self.known.unwrap_or(1),
                bonus: self.bonus.unwrap_or(if self.known.is_some() { 0.0 } else { 0.1 }),
            },
        })
    }

    pub fn run(self, context: &Context) -> Result<Report> {
        let learner = self.learner()?;
        let model = context.load(&self.model)?;
        let (mdp, in_model) = (model.require::<Mdp>("an MDP")?, |e: Error| e.in_file(&self.model));
        let numbered = self.output.as_ref().map(|_| mdp.as_in_image(self.renumber));
        let numbered = numbered.transpose().map_err(in_model)?;
        let mut environment =
            Environment::new(numbered.as_deref().unwrap_or(mdp)).ending_at_sinks();
        if self.output.is_some() {
            environment = environment.with_fixed_actions().map_err(in_model)?;
        }
        environment.successors = self.successors.unwrap_or(environment.successors);
        let accuracy = self.theory.accuracy(&environment, self.discount)?;
        let first = &mdp.states[mdp.occurring().iter().position(|&occurs| occurs).unwrap_or(0)];
        let start =
            |index: usize| environment.start(Some(self.start.get(index).unwrap_or(first).as_str()));
        let starts: Result<_> = (0..self.start.len().max(1)).map(start).collect();
        let starts = starts.map_err(in_model)?;
        let Self { discount, steps, runs, seed, episode_steps, .. } = self;
        let options = TrainOptions { learner, discount, steps, runs, seed, starts, episode_steps };

        let (began, bar) = (Instant::now(), context.progress("training", runs.into()));
        let train = if context.device || self.output.is_some() {
            agents::train::<f32>
        } else {
            agents::train::<f64>
        };
        let training = train(&environment, &options, &|| bar.inc(1))?;
        let seconds = began.elapsed().as_secs_f64();
        let mut files = Vec::new();
        if let Some(path) = &self.plot {
            let curve = Series { name: "reward".into(), points: training.curve.clone() };
            let title = format!("Learning curve, mean of {runs} runs");
            let svg = Chart::new(&title, "steps", "reward a step", [curve]).svg()?;
            files.push((path.as_path(), svg.into_bytes()));
        }
        if let Some(path) = &self.output {
            let tag = self.tag.unwrap_or(0);
            files.push((path, agents::snapshot(&environment, &options, tag, self.integer)?));
        }
        context.write(&files, &[&self.model])?;

        let last = &training.curve[training.curve.len() * 9 / 10..];
        let final_reward = last.iter().map(|point| point.1).sum::<f64>() / last.len() as f64;
        let error = training.standard_error.map_or("needs two runs".into(), number);
        let mut report = Report {
            text: aligned([
                ["mean total reward".into(), number(training.mean_total_reward)],
                ["standard error".into(), error],
                ["reward a step, in the last tenth".into(), number(final_reward)],
            ]),
            json: json!({
                "mean_total_reward": training.mean_total_reward,
                "standard_error": training.standard_error,
                "final_reward_per_step": final_reward,
                "seconds": seconds,
            }),
        };
        if let Some((path, bytes)) = files.last().filter(|_| self.output.is_some()) {
            let mut saved = json!({
                "written": path.to_string_lossy(),
                "snapshot_bytes": bytes.len(),
                "states": environment.states(),
                "actions": environment.actions,
                "lowest_reward": environment.lowest_reward,
                "highest_reward": environment.highest_reward,
            });
            if !matches!(self.agent, Agent::Q | Agent::Phased) {
                saved["successors"] = environment.successors.min(MOST_SUCCESSORS).into();
            }
            let saved = Report::facts(saved);
            report.text += &format!("\n{}", saved.text);
            saved
                .json
                .as_object()
                .into_iter()
                .flatten()
                .for_each(|(key, own)| report.json[key] = own.clone());
        }
        if let Some(accuracy) = accuracy {
            let visits = steps as f64 / environment.pairs() as f64;
            let mut quantities = vec![
                ("epsilon_horizon", accuracy.horizon(), None),
                ("visits_per_pair", accuracy.visits(), Some(visits)),
            ];
            if let Learner::E3 { known, .. } = learner {
                quantities.push(("known", accuracy.known(), Some(known.into())));
            }
            add_theory(&mut report, &quantities);
        }
        Ok(report)
    }
}
