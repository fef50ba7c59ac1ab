//! Drawing cases from a network, parents first.

use surmise::Random;

use crate::bayes::dynamic::Dynamic;
use crate::bayes::{Gate, Network};
use crate::input::TimeUnit;
use crate::math::exp;
use crate::output::csv_text;
use crate::watch::checkpoint;
use crate::{Result, bail};

/// The most cells in one sample.
const MOST_CELLS: usize = 500_000_000;

struct Sampler<'a> {
    network: &'a Network,
    random: Random,
    /// The last state drawn for each variable.
    states: Vec<usize>,
}

impl Sampler<'_> {
    /// Draws the variables in `range` again, given the others.
    fn draw(&mut self, range: std::ops::Range<usize>) {
        checkpoint();
        for &variable in self.network.order().iter().filter(|variable| range.contains(variable)) {
            self.states[variable] = self.draw_one(variable);
        }
    }

    fn draw_one(&mut self, variable: usize) -> usize {
        let Self { network, random, states } = self;
        let own = &network.variables()[variable];
        let width = own.states.len();
        if own.gate == Gate::Table {
            let digit = |row, &parent: &usize| row * network.states(parent) + states[parent];
            let row = own.parents.iter().fold(0, digit);
            return random.choose(&own.numbers[row * width..][..width]).unwrap_or(0);
        }
        // A gate has a row for each state of each parent, and then one for the leak or the bias.
        let (mut rows, mut first) = (Vec::new(), 0);
        for &parent in &own.parents {
            rows.push(first + states[parent]);
            first += network.states(parent);
        }
        let rows = rows.into_iter().chain([first]);
        if own.gate == Gate::Sigmoid {
            let sum: f64 = rows.map(|row| own.numbers[row]).sum();
            return usize::from(random.uniform::<f64>() * (1.0 + exp(-sum)) < 1.0);
        }
        let draws = rows.filter_map(|row| random.choose(&own.numbers[row * width..][..width]));
        if own.gate == Gate::NoisyMax { draws.max() } else { draws.min() }.unwrap_or(0)
    }
}

/// So many rows as CSV, each cell `?` with probability `missing`. A two-slice network gives `runs`
/// runs of about equal length, with `run` and `tick` columns.
pub fn sample_csv(
    network: &Network,
    (rows, runs): (usize, Option<usize>),
    missing: f64,
    seed: u64,
) -> Result<String> {
    let dynamic = match runs {
        Some(_) => Some(Dynamic::required(network)?),
        None => Dynamic::find(network),
    };
    let (shown, whole) =
        dynamic.as_ref().map_or((network, network), |dynamic| (&dynamic.first, &dynamic.both));
    let (count, runs) = (shown.variables().len(), runs.unwrap_or(1).clamp(1, rows.max(1)));
    if rows.saturating_mul(count) > MOST_CELLS {
        bail!("limit", "a sample may have {MOST_CELLS} cells");
    }
    whole.require_normalized("sampling")?;
    let states = vec![0; whole.variables().len()];
    let mut sampler = Sampler { network: whole, random: Random::new(seed), states };
    let (mut hider, mut tick) = (Random::new(!seed), 0);
    let keys = dynamic.iter().flat_map(|_| ["run", "tick"].map(String::from));
    let header: Vec<_> = keys.chain(shown.names().iter().cloned()).collect();
    let counted = network.tick().filter(|tick| tick.unit == TimeUnit::Counts);
    let stride = counted.map_or(1.0, |tick| tick.length);
    let row = |row: usize| {
        let run = row * runs / rows;
        let starts_run = dynamic.is_none() || row == 0 || run != (row - 1) * runs / rows;
        tick = if starts_run { 0 } else { tick + 1 };
        if tick == 0 {
            sampler.draw(0..count);
        } else {
            sampler.draw(count..2 * count);
            sampler.states.copy_within(count.., 0);
        }
        let keys =
            dynamic.iter().flat_map(|_| [run.to_string(), (f64::from(tick) * stride).to_string()]);
        let cell = |(variable, &state): (&crate::bayes::Variable, &usize)| {
            let is_hidden = hider.uniform::<f64>() < missing;
            if is_hidden { "?".to_owned() } else { variable.states[state].clone() }
        };
        keys.chain(shown.variables().iter().zip(&sampler.states).map(cell)).collect::<Vec<_>>()
    };
    Ok(csv_text([header].into_iter().chain((0..rows).map(row))))
}
