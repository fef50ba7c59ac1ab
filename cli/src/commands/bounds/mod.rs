//! `infer` on dense layered networks.

use std::time::Instant;

use serde_json::{Map, Value, json};
use surmise::Real;
use surmise_host::bayes::Case;
use surmise_host::bounds::{Answer, Layered, Limits, Range, Solver};
use surmise_host::input::Table;
use surmise_host::{Error, Model, Result};

use super::infer::{Infer, Method};
use crate::context::Context;
use crate::report::{Report, aligned, bar, number};

/// The most causes that are shown to people, unless they were asked for.
const SHOWN: usize = 15;

/// Answers if the model is a dense layered network.
pub fn infer(
    model: &Model,
    table: Option<&Table>,
    flags: &Infer,
    context: &Context,
) -> Result<Option<Report>> {
    let Some(model) = model.get::<Layered>() else { return Ok(None) };
    let needs_tree = flags.mpe
        || !flags.joint.is_empty()
        || !flags.likelihood.is_empty()
        || flags.sensors_for.is_some();
    let uses_bounds = match flags.method {
        Method::Bounds if needs_tree => {
            return Err(Error::new(
                "usage",
                "--mpe, --joint, --likelihood and --sensors-for need an exact method, not bounds",
            ));
        }
        Method::Bounds => true,
        Method::Auto => !needs_tree && model.suits_bounds(),
        _ => false,
    };
    let report = match context.device {
        _ if !uses_bounds => flags.on_network(model.network(), table, context),
        true => bound::<f32>(model, table, flags, context),
        false => bound::<f64>(model, table, flags, context),
    };
    report.map(Some)
}

fn bound<T: Real>(
    model: &Layered,
    table: Option<&Table>,
    flags: &Infer,
    context: &Context,
) -> Result<Report> {
    let start = Instant::now();
    let limits = Limits { work: flags.budget, bytes: flags.max_ram, as_device: context.device };
    let solver = Solver::<T>::new(model, limits).map_err(|error| error.in_file(&flags.model))?;
    flags.answer_each((model.network(), table), context, start, |case, start| {
        let answer = solver.answer(&case.evidence, &case.query)?;
        let outcome = Outcome { model, case, seconds: start.elapsed().as_secs_f64(), answer };
        Ok(Report::in_one_form(
            context.json,
            || outcome.json(),
            || outcome.text(!flags.query.is_empty()),
        ))
    })
}

struct Outcome<'a> {
    model: &'a Layered,
    case: &'a Case,
    answer: Answer,
    seconds: f64,
}

impl Outcome<'_> {
    fn posteriors(&self) -> impl Iterator<Item = (usize, Range)> {
        self.case.query.iter().copied().zip(self.answer.posteriors.iter().copied())
    }

    fn name(&self, variable: usize) -> String {
        self.model.network().names()[variable].clone()
    }

    /// The causes in the query, likeliest first.
    fn ranking(&self) -> Vec<(usize, Range)> {
        let mut causes: Vec<_> =
            self.posteriors().filter(|&(variable, _)| self.model.is_cause(variable)).collect();
        causes.sort_by(|a, b| b.1.estimate.total_cmp(&a.1.estimate));
        causes
    }

    fn quality(&self) -> &'static str {
        if self.answer.is_exact { "exact" } else { "bounded" }
    }

    fn json(&self) -> Value {
        let ends = |range: Range| json!([range.low, range.high]);
        let by_state = |show: fn(Range) -> Value| -> Map<_, _> {
            let states = |on: Range| json!({"no": show(on.complement()), "yes": show(on)});
            self.posteriors().map(|(variable, on)| (self.name(variable), states(on))).collect()
        };
        json!({
            "method": "bounds",
            "quality": self.quality(),
            "log_evidence": self.answer.log_evidence.estimate,
            "log_evidence_bounds": ends(self.answer.log_evidence),
            "marginals": by_state(|range| range.estimate.into()),
            "intervals": by_state(ends),
            "ranking": self.ranking().into_iter().map(|cause| self.name(cause.0)).collect::<Vec<_>>(),
            "seconds": self.seconds,
        })
    }

    fn text(&self, was_asked: bool) -> String {
        let shown = if was_asked { self.posteriors().collect() } else { self.ranking() };
        let count = if was_asked { shown.len() } else { SHOWN };
        let row = |&(variable, on): &(usize, Range)| {
            let (low, high) = ((on.low * 1e4).floor() / 1e4, (on.high * 1e4).ceil() / 1e4);
            let interval = (!self.answer.is_exact).then(|| format!("  in [{low:.4}, {high:.4}]"));
            [
                self.name(variable),
                format!("{:.4}{}", on.estimate, interval.unwrap_or_default()),
                bar(on.estimate),
            ]
        };
        let mut text = aligned(shown.iter().take(count).map(row));
        if shown.len() > count {
            text += &format!("(the likeliest {count} of {} causes; --json has all)\n", shown.len());
        }
        let Range { low, estimate, high } = self.answer.log_evidence;
        let evidence = match self.answer.is_exact {
            true => format!("= {}", number(estimate)),
            false => format!(
                "is in [{:.4}, {:.4}]",
                (low * 1e4).floor() / 1e4,
                (high * 1e4).ceil() / 1e4
            ),
        };
        text + &format!("\n{}, by bounds; ln P(evidence) {evidence}\n", self.quality())
    }
}
