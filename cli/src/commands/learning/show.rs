//! What `learn` reports.

use std::time::Instant;

use itertools::{Itertools, chain, izip};
use serde_json::{Value, json};
use surmise_host::bayes::readings::Operator;
use surmise_host::learn::{Column, Learned, Split, Validation, as_chosen};
use surmise_host::{CompileOptions, ModelKind, Result};

use crate::report::{Report, aligned, number};

fn test_json(test: &Validation) -> Value {
    let row = |counts: &Vec<usize>| {
        test.states.iter().cloned().zip(counts.iter().copied()).collect::<Value>()
    };
    let bin = |(predicted, observed, count)| json!({"predicted": predicted, "observed": observed, "count": count});
    json!({
        "accuracy": test.accuracy()[0],
        "baseline_accuracy": test.accuracy()[1],
        "log_loss": test.log_loss()[0],
        "baseline_log_loss": test.log_loss()[1],
        "f1": test.states.iter().cloned().zip(test.f1()).collect::<Value>(),
        "held_out_rows": test.rows(),
        "confusion": test.states.iter().cloned().zip(test.confusion.iter().map(row)).collect::<Value>(),
        "calibration": test.calibration().map(bin).collect::<Value>(),
    })
}

fn test_text(test: &Validation, rows: &str) -> String {
    let figures = |name: &str, [own, baseline]: [f64; 2]| {
        [name.to_owned(), format!("{own:.4}"), format!("{baseline:.4}")]
    };
    let title = format!("{}, on {} {rows}", test.name, test.rows());
    let title = [title, "model".into(), "majority baseline".into()];
    let header = [&["true \\ predicted".to_owned()], &test.states[..], &["F1".into()]].concat();
    let row = |(state, counts, f1): (&String, &Vec<usize>, f64)| {
        let f1 = if f1.is_nan() { String::new() } else { format!("{f1:.4}") };
        chain!([state.clone()], counts.iter().map(usize::to_string), [f1]).collect()
    };
    let scores =
        [title, figures("accuracy", test.accuracy()), figures("log loss", test.log_loss())];
    let confusion =
        [header].into_iter().chain(izip!(&test.states, &test.confusion, test.f1()).map(row));
    format!("\n{}\n{}", aligned(scores), aligned(confusion))
}

/// Each target's figures, with the first one's also at the top.
pub fn scores_json(tests: &[Validation]) -> Value {
    let mut json = tests.first().map_or(json!({}), test_json);
    tests.iter().for_each(|test| json["targets"][&test.name] = test_json(test));
    json
}

pub fn scores_text(tests: &[Validation], rows: &str) -> String {
    tests.iter().map(|test| test_text(test, rows)).collect()
}

fn facts(learned: &Learned, start: Instant) -> Result<Value> {
    let (Learned { model, data, .. }, [log_likelihood, bic]) = (learned, learned.scores()?);
    let mut facts = json!({
        "rows": data.rows(),
        "missing_cells": data.missing_cells(),
        "parameters": model.free_parameters(),
        "log_likelihood": log_likelihood,
        "bic": bic,
    });
    let hidden = data.columns.iter().filter(|column| column.is_hidden());
    let unused = learned.weights.iter().filter(|own| own.1 == 0.0);
    for (key, names) in [
        ("hidden", hidden.map(|column| &column.name).collect_vec()),
        ("unused_sensors", unused.map(|own| &own.0).collect()),
        ("sparse_labels", learned.sparse.iter().collect()),
    ] {
        if !names.is_empty() {
            facts[key] = json!(names);
        }
    }
    if model.is_series() {
        facts["runs"] = data.ticks.iter().filter(|&&ticks| ticks == 0).count().into();
    }
    if let Some(tick) = model.network().tick() {
        facts["tick"] = tick.to_string().into();
        facts["gaps"] = data.ticks.iter().filter(|&&ticks| ticks > 1).count().into();
    }
    if learned.is_monitor()
        && let Ok(compiled) = model.network().compile(&CompileOptions::default())
    {
        facts["memory_bytes"] = compiled.memory_bytes().into();
        facts["interface_id"] = compiled.interface_id().into();
    }
    if let Some(bytes) = learned.memory_wanted {
        facts["memory_wanted"] = bytes.into();
    }
    facts["seconds"] = start.elapsed().as_secs_f64().into();
    Ok(facts)
}

/// Adds a column's states, cuts and formula to `json`, and gives them in words.
fn describe(column: &Column, json: &mut Value) -> String {
    let Column { name, states, cuts, .. } = column;
    json["states"][name] = json!(states);
    let Some(cuts) = cuts else { return states.join(", ") };
    let points = cuts.points.iter().copied().map(as_chosen).collect_vec();
    json["cuts"][name] = json!(points);
    if let Some(formula) = &cuts.formula {
        let key = if formula.operator == Operator::Product { "product" } else { "difference" };
        json["derived"][name][key] = json!(formula.operands);
    }
    match points.is_empty() {
        true => "any value".into(),
        false => format!("cut at {} {}", points.into_iter().map(number).join(", "), cuts.unit),
    }
}

pub fn report(
    learned: &Learned,
    held_out: Option<&(Split, Vec<Validation>)>,
    start: Instant,
) -> Result<Report> {
    let Report { mut json, mut text } = Report::facts(facts(learned, start)?);
    let mut rows = vec![["variable", "parents", "states"].map(String::from)];
    for ((name, parents), column) in learned.model.parents().into_iter().zip(&learned.data.columns)
    {
        json["parents"][&name] = json!(parents);
        let mut states = describe(column, &mut json);
        if let Some((_, weight)) = learned.weights.iter().find(|own| own.0 == name && own.1 > 0.0) {
            json["weights"][&name] = json!(weight);
            if *weight < 1.0 {
                states = format!("{}; weight {weight}", states.trim_end());
            }
        }
        rows.push([name, parents.join(", "), states]);
    }
    let mut lasting = vec![["variable", "state", "chance of lasting a tick"].map(String::from)];
    for (variable, stays) in learned.model.persistence() {
        for (state, stay) in variable.states.iter().zip(stays) {
            json["persistence"][&variable.name][state] = stay.into();
            lasting.push([variable.name.clone(), state.clone(), number(stay)]);
        }
    }
    if lasting.len() > 1 {
        text += &format!("\n{}", aligned(lasting));
    }
    if learned.trace.len() > 1 {
        json["log_likelihoods"] = json!(learned.trace);
    }
    if let Some((split, tests)) = held_out {
        let split = match split {
            Split::Rows => "rows",
            Split::Runs => "runs",
            Split::Blocks => "blocks",
        };
        json["held_out"] = split.into();
        if let Value::Object(figures) = scores_json(tests) {
            figures.into_iter().for_each(|(key, value)| json[key] = value);
        }
        let whole = if split == "rows" { String::new() } else { format!(" in whole {split}") };
        text += &scores_text(tests, &format!("held-out rows{whole}"));
    }
    Ok(Report { json, text: format!("{}\n{text}", aligned(rows)) })
}
