//! `infer` on dense layered networks.

use std::time::Instant;

use serde_json::{Map, Value, json};
use surmise::Real;
use surmise_host::bayes::Case;
use surmise_host::bounds::{Answer, Layered, Limits, Range, Solver};
use surmise_host::{Result, bail};

use super::each::Inquiry;
use super::flags::Method;
use crate::report::{Report, aligned, bar, number};

/// The most causes that are shown to people, unless they were asked for.
const SHOWN: usize = 15;

impl Inquiry<'_> {
    /// Whether a dense layered network is to be answered by bounds.
    pub fn uses_bounds(&self, model: &Layered) -> Result<bool> {
        match self.flags.method {
            Method::Bounds if self.flags.needs_junction_tree() => bail!(
                "usage",
                "--mpe, --joint, --likelihood and --sensors-for need an exact method, not bounds"
            ),
            Method::Bounds => Ok(true),
            Method::Auto => Ok(!self.flags.needs_junction_tree() && model.suits_bounds()),
            _ => Ok(false),
        }
    }

    pub fn bound<T: Real>(&self, model: &Layered) -> Result<Report> {
        let (Self { flags, context, .. }, start) = (*self, Instant::now());
        let limits = Limits { work: flags.budget, bytes: flags.max_ram, as_device: context.device };
        let solver =
            Solver::<T>::new(model, limits).map_err(|error| error.in_file(&flags.model))?;
        self.answer_each(model.network(), start, |case, start| {
            let answer = solver.answer(&case.evidence, &case.query)?;
            let outcome = Outcome { model, case, seconds: start.elapsed().as_secs_f64(), answer };
            let was_asked = !flags.query.is_empty();
            Ok(Report::in_one_form(context.json, || outcome.json(), || outcome.text(was_asked)))
        })
    }
}

/// An interval to four decimals, rounded outwards.
fn interval(Range { low, high, .. }: Range) -> String {
    format!("[{:.4}, {:.4}]", (low * 1e4).floor() / 1e4, (high * 1e4).ceil() / 1e4)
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
            let bounds = (!self.answer.is_exact).then(|| format!("  in {}", interval(on)));
            let value = format!("{:.4}{}", on.estimate, bounds.unwrap_or_default());
            [self.name(variable), value, bar(on.estimate)]
        };
        let mut text = aligned(shown.iter().take(count).map(row));
        if shown.len() > count {
            text += &format!("(the likeliest {count} of {} causes; --json has all)\n", shown.len());
        }
        let evidence = match self.answer.is_exact {
            true => format!("= {}", number(self.answer.log_evidence.estimate)),
            false => format!("is in {}", interval(self.answer.log_evidence)),
        };
        text + &format!("\n{}, by bounds; ln P(evidence) {evidence}\n", self.quality())
    }
}
