//! What `learn` reports.

use itertools::Itertools;
use serde_json::{Value, json};
use surmise_host::learn::{Data, Learned, Validation};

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
        "held_out_rows": test.rows(),
        "confusion": test.states.iter().cloned().zip(test.confusion.iter().map(row)).collect::<Value>(),
        "calibration": test.calibration().map(bin).collect::<Value>(),
    })
}

fn test_text(test: &Validation) -> String {
    let figures = |name: &str, [own, baseline]: [f64; 2]| {
        [name.to_owned(), format!("{own:.4}"), format!("{baseline:.4}")]
    };
    let title = format!("{}, on {} held-out rows", test.name, test.rows());
    let title = [title, "model".into(), "majority baseline".into()];
    let header = [&["true \\ predicted".to_owned()], &test.states[..]].concat();
    let row = |(state, counts): (&String, &Vec<usize>)| {
        [state.clone()].into_iter().chain(counts.iter().map(usize::to_string)).collect()
    };
    let scores =
        [title, figures("accuracy", test.accuracy()), figures("log loss", test.log_loss())];
    let confusion = [header].into_iter().chain(test.states.iter().zip(&test.confusion).map(row));
    format!("\n{}\n{}", aligned(scores), aligned(confusion))
}

pub fn report(learned: &Learned, data: &Data, tests: &[Validation], seconds: f64) -> Report {
    let mut facts = json!({
        "rows": data.rows(),
        "missing_cells": data.missing_cells(),
        "parameters": learned.parameters,
        "log_likelihood": learned.log_likelihood,
        "bic": learned.bic,
    });
    let hidden = data.columns.iter().filter(|column| column.is_hidden());
    let hidden: Vec<_> = hidden.map(|column| &column.name).collect();
    if !hidden.is_empty() {
        facts["hidden"] = json!(hidden);
    }
    if let Some(tick) = learned.network.tick() {
        facts["tick"] = tick.to_string().into();
        facts["gaps"] = data.ticks.iter().filter(|&&ticks| ticks > 1).count().into();
    }
    facts["seconds"] = seconds.into();
    let Report { mut json, text } = Report::facts(facts);
    let mut rows = vec![["variable", "parents", "states"].map(String::from)];
    for ((name, parents), column) in learned.parents().into_iter().zip(&data.columns) {
        let states = match &column.cuts {
            Some(cuts) => {
                // Through its shortest digits, a 32-bit point reads as it was chosen.
                let points: Vec<f64> =
                    cuts.points.iter().filter_map(|point| point.to_string().parse().ok()).collect();
                json["cuts"][&name] = json!(points);
                format!("cut at {} {}", points.into_iter().map(number).join(", "), cuts.unit)
            }
            None => column.states.join(", "),
        };
        json["parents"][&name] = json!(parents);
        json["states"][&name] = json!(column.states);
        rows.push([name, parents.join(", "), states]);
    }
    if learned.trace.len() > 1 {
        json["log_likelihoods"] = json!(learned.trace);
    }
    // The first target's figures are also at the top.
    if let Some(Value::Object(figures)) = tests.first().map(test_json) {
        figures.into_iter().for_each(|(key, value)| json[key] = value);
    }
    tests.iter().for_each(|test| json["targets"][&test.name] = test_json(test));
    let tested: String = tests.iter().map(test_text).collect();
    Report { json, text: format!("{}\n{text}{tested}", aligned(rows)) }
}
