//! What one choice of state gives, for programs and for people.

use std::cmp::Reverse;

use serde_json::{Value, json};
use surmise_host::Result;
use surmise_host::dialogue::{Empirical, Fit, Fitting, HeldOut, Trajectories};

use crate::report::{aligned, number};

/// The most visited states that people are shown.
const SHOWN_STATES: usize = 40;

pub fn decimal(value: f64) -> String {
    if (1e-2..1e4).contains(&value.abs()) { format!("{value:.3}") } else { number(value) }
}

pub struct Study<'a> {
    pub features: &'a [&'a str],
    pub empirical: Empirical<'a>,
    pub fit: Fit,
    logged: Vec<f64>,
    held_out: Option<HeldOut>,
}

impl<'a> Study<'a> {
    pub fn new(
        features: &'a [&'a str],
        trajectories: &'a Trajectories,
        fitting: Fitting,
        held_out: usize,
    ) -> Result<Self> {
        let empirical = Empirical::new(trajectories, 0..trajectories.log.dialogue_count(), fitting);
        let (fit, logged) = (empirical.fit()?, empirical.logged_values()?);
        let held_out = (held_out > 0).then(|| HeldOut::new(trajectories, held_out, fitting));
        Ok(Self { features, empirical, fit, logged, held_out: held_out.transpose()? })
    }

    pub fn states(&self) -> &'a [String] {
        &self.empirical.trajectories.states
    }

    fn action_name(&self, action: u32) -> &'a str {
        &self.empirical.trajectories.log.actions[action as usize]
    }

    pub fn choice(&self, state: usize) -> Option<&'a str> {
        self.fit.policy[state].map(|action| self.action_name(action))
    }

    /// The actions of a state that were taken, but too seldom to be chosen.
    fn too_rare(&self, state: usize) -> Vec<&'a str> {
        let least = self.empirical.fitting.min_count;
        let rare = self.empirical.counts(state).filter(|&(_, count)| count < least);
        rare.map(|(action, _)| self.action_name(action)).collect()
    }

    fn never_tried(&self, state: usize) -> usize {
        self.empirical.trajectories.log.actions.len() - self.empirical.counts(state).count()
    }

    /// The states in which so many actions have the minimum count.
    fn states_supporting(&self, actions: usize) -> usize {
        let least = self.empirical.fitting.min_count;
        let supported = |state| self.empirical.counts(state).filter(|pair| pair.1 >= least).count();
        (0..self.states().len()).filter(|&state| supported(state) == actions).count()
    }

    fn pair_counts(&self) -> impl Iterator<Item = u32> {
        let pairs = (0..self.states().len()).flat_map(|state| self.empirical.counts(state));
        pairs.map(|(_, count)| count)
    }

    fn by_state(&self, value: impl Fn(usize) -> Value) -> Value {
        self.states().iter().enumerate().map(|(state, name)| (name, value(state))).collect()
    }

    pub fn json(&self) -> Value {
        let named = |(action, count)| (self.action_name(action), count);
        let counts = |state| self.empirical.counts(state).map(named).collect();
        let held_out = self.held_out.map(|held| {
            json!({
                "dialogues": held.dialogues,
                "fitted_value": held.fitted_value,
                "value": held.value,
                "logged_value": held.logged_value,
                "coverage": held.coverage,
                "matching_dialogues": held.matching_dialogues,
                "importance_sampled": held.importance_sampled,
                "effective_sample_size": held.effective_sample_size,
            })
        });
        json!({
            "state": self.features,
            "start_value": self.empirical.at_start(&self.fit.values),
            "logged_value": self.empirical.at_start(&self.logged),
            "held_out": held_out,
            "exploration": {
                "states": self.states().len(),
                "pairs": self.pair_counts().count(),
                "pairs_seen_once": self.pair_counts().filter(|&count| count == 1).count(),
                "states_with_no_choice": self.states_supporting(0),
                "states_with_one_choice": self.states_supporting(1),
            },
            "values": self.by_state(|state| self.fit.values[state].into()),
            "logged_values": self.by_state(|state| self.logged[state].into()),
            "policy": self.by_state(|state| self.choice(state).into()),
            "counts": self.by_state(counts),
        })
    }

    /// Labelled figures, to set beside other studies'.
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let mut lines = vec![
            ("state", self.features.join(",")),
            ("states", self.states().len().to_string()),
            ("  with no action at the minimum count", self.states_supporting(0).to_string()),
            ("  with only one", self.states_supporting(1).to_string()),
            ("state-action pairs", self.pair_counts().count().to_string()),
            ("  seen once", self.pair_counts().filter(|&count| count == 1).count().to_string()),
            ("all dialogues: logged behaviour", decimal(self.empirical.at_start(&self.logged))),
            ("all dialogues: fitted policy", decimal(self.empirical.at_start(&self.fit.values))),
        ];
        if let Some(held) = self.held_out {
            let coverage = format!("{:.0}%", 100.0 * held.coverage);
            let sampled = held.importance_sampled.map_or("no answer".into(), decimal);
            lines.extend([
                ("earlier dialogues: policy fitted to them", decimal(held.fitted_value)),
                ("held out: that policy", decimal(held.value)),
                ("held out: logged behaviour", decimal(held.logged_value)),
                ("held out: turns that the policy covers", coverage),
                ("held out: dialogues that follow it", held.matching_dialogues.to_string()),
                ("  effective sample size", format!("{:.1}", held.effective_sample_size)),
                ("  importance-sampled value", sampled),
            ]);
        }
        lines
    }

    /// The policy in the most visited states, with the counts behind it.
    pub fn policy_table(&self) -> String {
        let mut states: Vec<_> = (0..self.states().len()).collect();
        states.sort_by_cached_key(|&state| Reverse(self.empirical.visits(state)));
        let headings = [
            "state",
            "visits",
            "action",
            "its count",
            "fitted",
            "logged",
            "never tried",
            "tried too seldom",
        ];
        let row = |&state: &usize| {
            let count = self.fit.policy[state].map(|action| self.empirical.count(state, action));
            [
                self.states()[state].clone(),
                self.empirical.visits(state).to_string(),
                self.choice(state).unwrap_or("(as logged)").into(),
                count.map(|count| count.to_string()).unwrap_or_default(),
                decimal(self.fit.values[state]),
                decimal(self.logged[state]),
                self.never_tried(state).to_string(),
                self.too_rare(state).join(" "),
            ]
        };
        let rows = states.iter().take(SHOWN_STATES).map(row);
        let table = aligned([headings.map(String::from)].into_iter().chain(rows));
        match states.len().saturating_sub(SHOWN_STATES) {
            0 => table,
            rest => format!("{table}and {rest} more states, which --json lists\n"),
        }
    }
}
