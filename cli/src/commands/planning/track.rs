//! `surmise track`.

use std::path::PathBuf;

use serde_json::json;
use surmise::Real;
use surmise::pomdp::{Belief, PomdpView};
use surmise_host::pomdp::Pomdp;
use surmise_host::{Result, error};

use crate::context::Context;
use crate::report::{Report, aligned, bar, number};

/// People see each belief's likeliest states.
const MOST_SHOWN: usize = 12;

/// Follow a POMDP's belief through actions and observations
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  surmise track corridor.pomdp --step right,door --step right,wall"
)]
pub struct Track {
    /// A POMDP
    model: PathBuf,
    /// An action and what was observed after it; `?` is nothing
    #[arg(long = "step", value_name = "ACTION,OBSERVATION")]
    steps: Vec<String>,
}

impl Track {
    pub fn run(self, context: &Context) -> Result<Report> {
        let model = context.load(&self.model)?;
        let model = model.require::<Pomdp>("a POMDP")?;
        if context.device { self.track::<f32>(model) } else { self.track::<f64>(model) }
    }

    fn track<T: Real>(&self, model: &Pomdp) -> Result<Report> {
        let (structure, numbers) = model.parts::<T>(&[])?;
        let mut memory = vec![0; Belief::<T>::memory_words(model.states.len())];
        let mut belief = Belief::new(PomdpView::from_parts(&structure, &numbers)?, &mut memory)?;
        let masses = |belief: &Belief<T>| {
            belief.probabilities().iter().map(|p| p.to_f64()).collect::<Vec<_>>()
        };
        let start = masses(&belief);
        let mut text = format!("start\n{}", shown(model, &start));
        let (mut beliefs, mut probabilities, mut rewards, mut impossible) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, step) in self.steps.iter().enumerate() {
            let (action, observation) = parse_step(model, step)?;
            rewards.push(model.as_written(belief.expected_reward(action)?.to_f64()));
            let outcome = match observation {
                Some(observation) => belief.update(action, observation),
                None => belief.predict(action).map(|()| T::ONE),
            };
            let (probability, verdict) = if outcome == Err(surmise::Error::ImpossibleEvidence) {
                impossible.push(index);
                (0.0, "impossible, and left out of this belief and all later ones".to_owned())
            } else {
                let probability = outcome?.to_f64();
                (probability, format!("with probability {}", number(probability)))
            };
            let title = aligned([[format!("step {}: {step}, {verdict}", index + 1)]]);
            text += &format!("\n{title}{}", shown(model, &masses(&belief)));
            beliefs.push(masses(&belief));
            probabilities.push(probability);
        }
        let json = json!({
            "states": &model.states[..],
            "start": start,
            "beliefs": beliefs,
            "observation_probabilities": probabilities,
            "expected_rewards": rewards,
            "impossible": impossible,
        });
        Ok(Report { json, text })
    }
}

/// Splits at the first comma that follows an action's name, since a name may hold one too.
fn parse_step(model: &Pomdp, step: &str) -> Result<(u32, Option<u32>)> {
    let splits =
        || step.match_indices(',').map(|(at, _)| (step[..at].trim(), step[at + 1..].trim()));
    let split =
        splits().find(|(action, _)| model.actions.get(action).is_some()).or(splits().next());
    let usage = || error!("usage", "--step {step} is not ACTION,OBSERVATION");
    let (action, observation) = split.ok_or_else(usage)?;
    let is_missing =
        matches!(observation, "" | "?") && model.observations.get(observation).is_none();
    let observation =
        (!is_missing).then(|| model.observations.find("observation", observation)).transpose()?;
    Ok((model.actions.find("action", action)? as u32, observation.map(|seen| seen as u32)))
}

fn shown(model: &Pomdp, masses: &[f64]) -> String {
    let mut states: Vec<_> = (0..masses.len()).filter(|&state| masses[state] > 0.0).collect();
    states.sort_by(|&a, &b| masses[b].total_cmp(&masses[a]));
    let rest = states.split_off(states.len().min(MOST_SHOWN));
    states.sort_unstable();
    let row = |name: &str, mass: f64| [format!("  {name}"), format!("{mass:.4}"), bar(mass)];
    let others =
        row(&format!("{} others", rest.len()), rest.iter().map(|&state| masses[state]).sum());
    let rows = states.iter().map(|&state| row(&model.states[state], masses[state]));
    aligned(rows.chain((!rest.is_empty()).then_some(others)))
}
