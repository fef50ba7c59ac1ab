//! Answers as JSON and as text.

use itertools::Itertools;
use serde_json::{Value, json};
use surmise_host::bayes::diagram::Diagram;
use surmise_host::bayes::{Answer, Case, Network, states_in_row};

use crate::report::{Report, aligned, bar, number};

/// The most lines of a joint or a ranking that are shown to people.
const SHOWN: usize = 20;

/// One case's answer, and how it was reached.
pub struct Outcome {
    pub answer: Answer,
    pub method: &'static str,
    pub seconds: f64,
}

fn by_state(network: &Network, query: &[usize], rows: &[Vec<f64>]) -> Value {
    let row = |(&variable, row): (&usize, &Vec<f64>)| {
        let variable = &network.variables()[variable];
        let states = variable.states.iter().cloned().zip(row.iter().map(|&number| json!(number)));
        (variable.name.clone(), Value::Object(states.collect()))
    };
    Value::Object(query.iter().zip(rows).map(row).collect())
}

/// Variables with their states, by name.
type Named<'a> = Vec<(&'a str, &'a str)>;

/// The variables of a joint with their states in one of its entries.
fn combination<'a>(network: &'a Network, joint: &[usize], entry: usize) -> Named<'a> {
    let lists: Vec<_> = joint.iter().map(|&v| &network.variables()[v].states[..]).collect();
    joint.iter().map(|&v| network.names()[v].as_str()).zip(states_in_row(&lists, entry)).collect()
}

/// The explanation's state for each variable with no hard reading.
fn explained<'a>(network: &'a Network, case: &Case, states: &[usize]) -> Named<'a> {
    let is_unread =
        |&variable: &usize| case.evidence.binary_search_by_key(&variable, |r| r.0).is_err();
    let named =
        |v: usize| (network.names()[v].as_str(), network.variables()[v].states[states[v]].as_str());
    (0..states.len()).filter(is_unread).map(named).collect()
}

fn quality(outcome: &Outcome) -> &'static str {
    if outcome.answer.standard_errors.is_some() { "sampled" } else { "exact" }
}

fn far<'a>(network: &'a Network, case: &Case) -> Vec<&'a str> {
    case.far(network).map(|variable| network.names()[variable].as_str()).collect()
}

fn to_json(network: &Network, case: &Case, outcome: &Outcome) -> Value {
    let answer = &outcome.answer;
    let mut json = json!({"method": outcome.method, "quality": quality(outcome), "log_evidence": answer.log_evidence});
    json["marginals"] = by_state(network, &case.query, &answer.marginals);
    if network.has_ranges() {
        json["far"] = json!(far(network, case));
    }
    if let Some(errors) = &outcome.answer.standard_errors {
        json["standard_errors"] = by_state(network, &case.query, errors);
        json["warnings"] = json!(outcome.answer.warning.as_slice());
    }
    if let Some((states, log_probability)) = &answer.mpe {
        json["mpe"] = Value::from_iter(explained(network, case, states));
        json["mpe_log_probability"] = json!(log_probability);
    }
    if !case.joint.is_empty() {
        let states = |entry| Value::from_iter(combination(network, &case.joint, entry));
        let entry = |(entry, p)| json!({"states": states(entry), "probability": p});
        json["joint"] = answer.joint.iter().enumerate().map(entry).collect();
    }
    if case.target.is_some() {
        let sensor = |&(sensor, nats): &(usize, f64)| json!({"variable": network.names()[sensor], "information": nats});
        json["sensors"] = answer.sensors.iter().map(sensor).collect();
    }
    json["seconds"] = json!(outcome.seconds);
    json
}

fn to_text(network: &Network, case: &Case, outcome: &Outcome) -> String {
    let answer = &outcome.answer;
    let mut rows = Vec::new();
    for (index, (&variable, marginal)) in case.query.iter().zip(&answer.marginals).enumerate() {
        let variable = &network.variables()[variable];
        for (state, &probability) in marginal.iter().enumerate() {
            let name = if state == 0 { variable.name.clone() } else { String::new() };
            let errors = answer.standard_errors.as_ref();
            let error = errors.map(|errors| format!(" ± {:.4}", errors[index][state]));
            let value = format!("{probability:.4}{}", error.unwrap_or_default());
            rows.push([name, variable.states[state].clone(), value, bar(probability)]);
        }
    }
    let mut text = aligned(rows);
    if let Some((states, log_probability)) = &answer.mpe {
        text += &format!("\nmost probable explanation, ln P = {}\n", number(*log_probability));
        text += &aligned(explained(network, case, states).into_iter().map(<[_; 2]>::from));
    }
    if !case.joint.is_empty() {
        let mut entries: Vec<_> = answer.joint.iter().copied().enumerate().collect();
        entries.sort_by(|a, b| b.1.total_cmp(&a.1));
        let row = |&(entry, probability): &(usize, f64)| {
            let states = combination(network, &case.joint, entry).into_iter();
            let states = states.map(|(variable, state)| format!("{variable}={state}"));
            states.chain([format!("{probability:.4}"), bar(probability)])
        };
        text += &format!("\njoint posterior{}\n", cut_short(entries.len()));
        text += &aligned(entries.iter().take(SHOWN).map(row));
    }
    if let Some(target) = case.target {
        let row = |&(sensor, nats): &(usize, f64)| {
            [network.names()[sensor].clone(), format!("{nats:.4}")]
        };
        let (name, cut) = (&network.names()[target], cut_short(answer.sensors.len()));
        let title = aligned([[format!("information about {name}, in nats{cut}")]]);
        text += &format!("\n{title}{}", aligned(answer.sensors.iter().take(SHOWN).map(row)));
    }
    if let far @ [_, ..] = &far(network, case)[..] {
        let line = format!("far outside all that the model was learned from: {}", far.join(", "));
        text += &format!("\n{}", aligned([[line]]));
    }
    let evidence = match answer.log_evidence.is_nan() {
        true => String::new(),
        false => format!("; ln P(evidence) = {}", number(answer.log_evidence)),
    };
    text + &format!("\n{}, by {}{evidence}\n", quality(outcome), outcome.method)
}

fn cut_short(lines: usize) -> String {
    match lines {
        ..=SHOWN => String::new(),
        _ => format!(" (the highest {SHOWN} of {lines}; --json has all)"),
    }
}

pub fn report(network: &Network, case: &Case, outcome: &Outcome, is_json: bool) -> Report {
    let json = || to_json(network, case, outcome);
    Report::in_one_form(is_json, json, || to_text(network, case, outcome))
}

/// Names the chance variables that were left out because an open decision affects them.
pub fn add_undecided(report: &mut Report, diagram: &Diagram, case: &Case) {
    let (causes, names) = (diagram.open_causes(case), diagram.network().names());
    let left_out = causes.iter().positions(Option::is_some).filter(|&v| !diagram.is_decision(v));
    let left_out = left_out.map(|variable| names[variable].as_str()).collect_vec();
    if !left_out.is_empty() {
        let list = left_out.join(", ");
        report.text += &aligned([[format!("left out until --given takes the decisions: {list}")]]);
    }
    report.json["undecided"] = json!(left_out);
}
