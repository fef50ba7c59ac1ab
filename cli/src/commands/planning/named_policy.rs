//! An MDP's policy by its names: as JSON, as a table to save, and for people.

use itertools::Itertools;
use serde_json::{Value, json};
use surmise_host::mdp::tree::{Rule, rules};
use surmise_host::mdp::{LARGEST_SCHEDULE, Mdp, Policy};
use surmise_host::output::csv_text;

use super::by_state::{by_state, is_summed_up, listing, occurring, ranges};
use crate::caller::ByState;
use crate::context::Context;
use crate::report::{aligned, number};

const MOST_RULES: usize = 24;
const TERMINAL: &str = "(terminal)";

pub struct NamedPolicy<'a> {
    pub mdp: &'a Mdp,
    pub policy: &'a Policy,
    /// How many steps to a horizon it has actions for, or 0 if only its first step counts.
    pub steps: usize,
}

impl NamedPolicy<'_> {
    fn lots(&self, step: usize, state: usize) -> impl Iterator<Item = (&str, f64)> {
        self.policy.lots(self.mdp, step, state).map(|(action, p)| (&*self.mdp.actions[action], p))
    }

    /// Each state's action, or else each action's probability there.
    fn at_step(&self, step: usize) -> Value {
        by_state(self.mdp, |state| match self.lots(step, state).at_most_one() {
            Ok(only) => only.map(|lot| lot.0).into(),
            Err(lots) => Value::from_iter(lots),
        })
    }

    fn every_step(&self) -> Value {
        (0..self.steps).map(|step| self.at_step(step)).collect()
    }

    /// Each step and state in which it draws lots.
    pub fn randomised(&self) -> impl Iterator<Item = (usize, usize)> {
        let all = (0..self.steps.max(1)).cartesian_product(0..self.mdp.states.len());
        all.filter(|&(step, state)| self.lots(step, state).count() > 1)
    }

    /// A policy that `may_draw_lots` is an array of probabilities, whether or not it does.
    pub fn add_to(&self, report: &mut Value, may_draw_lots: bool, context: &Context) {
        let has_steps = (1..=LARGEST_SCHEDULE).contains(&(self.steps * self.mdp.states.len()));
        if let Some(caller) = &context.caller {
            caller.add_array(&["policy"], self.array_at(0, may_draw_lots));
            for step in (0..self.steps).filter(|_| has_steps) {
                caller.add_array(&["policies"], self.array_at(step, may_draw_lots));
            }
            return;
        }
        report["policy"] = self.at_step(0);
        if has_steps {
            report["policies"] = self.every_step();
        }
    }

    fn array_at(&self, step: usize, may_draw_lots: bool) -> ByState {
        let (Self { mdp, policy, .. }, states) = (self, 0..self.mdp.states.len());
        if may_draw_lots {
            let pairs = states.cartesian_product(0..mdp.actions.len());
            return ByState::Rows(
                pairs.map(|(s, a)| policy.probability(mdp, step, s, a)).collect(),
            );
        }
        let only = |state| policy.lots(mdp, step, state).next().map(|lot| lot.0 as u32);
        ByState::Actions(states.map(only).collect())
    }

    /// The file for `-o`. In a table, the first step's rows come last.
    pub fn saved(&self, format: &str, values: &[f64]) -> String {
        if format == "json" {
            let values = by_state(self.mdp, |state| self.mdp.as_written(values[state]));
            let policies = (self.steps > 0).then(|| self.every_step());
            let saved = json!({"policy": self.at_step(0), "policies": policies, "values": values});
            return format!("{saved:#}\n");
        }
        let (mdp, draws_lots) = (self.mdp, self.randomised().next().is_some());
        let mut header = mdp.state_headings("state");
        header.push("action".into());
        header.extend(draws_lots.then(|| "probability".into()));
        header.extend((self.steps > 0).then(|| "steps_left".into()));
        let rows = |(step, state): (usize, usize)| {
            self.lots(step, state).map(move |(action, probability)| {
                let names = mdp.state_cells(state).into_iter().chain([action]);
                let mut row = names.map(String::from).collect_vec();
                row.extend(draws_lots.then(|| probability.to_string()));
                row.extend((self.steps > 0).then(|| (self.steps - step).to_string()));
                row
            })
        };
        let all = (0..self.steps.max(1)).rev().cartesian_product(0..mdp.states.len());
        csv_text([header].into_iter().chain(all.flat_map(rows)))
    }

    /// What it does in a state, in words.
    pub fn describe(&self, step: usize, state: usize) -> String {
        match self.lots(step, state).at_most_one() {
            Ok(only) => only.map_or(TERMINAL, |lot| lot.0).to_owned(),
            Err(lots) => lots.map(|(action, p)| format!("{action} {}", number(p))).join(", "),
        }
    }

    /// The first step, with these values: state by state, or for a large model as rules.
    pub fn text(&self, values: &[f64]) -> String {
        let mdp = self.mdp;
        let values = values.iter().map(|&value| mdp.as_written(value)).collect_vec();
        if is_summed_up(mdp) {
            return format!("{}\n{}", self.as_rules(), ranges(mdp, &[("value", &values)]));
        }
        let cells = |state| vec![self.describe(0, state), number(values[state])];
        listing(mdp, occurring(mdp), vec!["action".into(), "value".into()], cells)
    }

    fn as_rules(&self) -> String {
        let (mdp, occurs) = (self.mdp, self.mdp.occurring());
        let likeliest = |state| self.policy.lots(mdp, 0, state).max_by(|a, b| a.1.total_cmp(&b.1));
        let label = |state| likeliest(state).map_or(mdp.actions.len(), |lot| lot.0) as u32;
        // A combination that never occurs follows its neighbour, so that it seldom needs a rule.
        let mut last = occurring(mdp).next().map_or(0, label);
        let mut filled = |state: usize| {
            last = if occurs[state] { label(state) } else { last };
            last
        };
        let labels = (0..mdp.combinations()).map(&mut filled).collect_vec();
        let sizes = mdp.variables.iter().map(|own| own.values.len() as u32).collect_vec();

        let (mut rows, mut all_exceptions) = (Vec::new(), 0);
        for rule in rules(&sizes, &labels, MOST_RULES) {
            let Rule { ranges, label, .. } = &rule;
            let places = ranges.iter().map(|own| own.start as usize..own.end as usize);
            let states = places.multi_cartesian_product().map(|places| mdp.state_at(places));
            let states = states.filter(|&state| occurs[state]).collect_vec();
            let exceptions = states.iter().filter(|&&state| labels[state] != *label).count();
            let conditions = mdp.variables.iter().enumerate();
            let mut row = conditions.map(|(at, own)| rule.condition(at, &own.values)).collect_vec();
            row.push(mdp.actions[..].get(*label as usize).map_or(TERMINAL, |name| name).into());
            row.extend([states.len(), exceptions].map(|count| count.to_string()));
            rows.extend((!states.is_empty()).then_some(row));
            all_exceptions += exceptions;
        }
        let names = mdp.variables.iter().map(|variable| variable.name.as_str());
        let header =
            names.chain(["action", "states", "exceptions"]).map(String::from).collect_vec();
        let mut text = aligned([header].into_iter().chain(rows));
        if all_exceptions > 0 {
            text += &format!(
                "these rules only sum the policy up, and {all_exceptions} states take another \
                 action; -o and --json give every state's\n"
            );
        }
        text
    }
}
