//! `surmise infer` on a two-slice network: each case is a tick.

use std::path::Path;
use std::time::Instant;

use serde_json::json;
use surmise::Real;
use surmise_host::bayes::dynamic::Dynamic;
use surmise_host::bayes::{Answer, Case, Network};
use surmise_host::input::Table;
use surmise_host::learn::Runs;
use surmise_host::{Error, Result};

use super::solve::Outcome;
use super::{Infer, Method, show};
use crate::context::Context;
use crate::report::Report;

impl Infer {
    /// The network's two slices, unless the flags treat it as an ordinary one, by using a name with
    /// its suffix or by choosing a method.
    pub(super) fn slices(&self, network: &Network, context: &Context) -> Result<Option<Dynamic>> {
        let given = self.given.iter().map(|given| given.split('=').next().unwrap_or_default());
        let mut names = given.chain(self.query.iter().chain(&self.joint).map(String::as_str));
        let is_plain = self.method != Method::Auto
            || self.evidence.is_some()
            || names.any(|name| network.find(name.trim()).is_ok());
        let mut dynamic = Dynamic::find(network).filter(|_| !is_plain);
        if let (Some(found), Some(path)) = (&dynamic, &self.cases) {
            let is_logged = found.is_logged_in(&*context.input(path)?);
            dynamic = dynamic.filter(|_| is_logged);
        }
        if dynamic.is_none()
            && (self.run.is_some() || self.time.is_some() || self.predict.is_some())
        {
            let cause = "--run, --time and --predict need a two-slice network, and names without their suffixes";
            return Err(Error::new("usage", cause));
        }
        Ok(dynamic)
    }

    /// Each row's run. Without a flag, a column called `run`, `time` or `tick` serves, unless a
    /// variable has that name.
    fn runs(
        &self,
        network: &Network,
        path: &Path,
        context: &Context,
    ) -> Result<(Vec<usize>, Vec<usize>)> {
        let source = context.source(path)?;
        let table = Table::open(&source)?;
        let is_key = |name: &&str| {
            table
                .find_column(name)
                .is_some_and(|column| network.find(&table.headings()[column]).is_err())
        };
        let run = self.run.as_deref().or(Some("run").filter(is_key));
        let mut runs = Runs::new(
            &table,
            run,
            self.time.as_deref().or(["time", "tick"].into_iter().find(is_key)),
        )?;
        let (keys, mut rows) = (
            (0..table.headings().len()).filter(|&column| runs.uses(column)).collect::<Vec<_>>(),
            Vec::new(),
        );
        table.for_each_row_even_empty(|row| {
            let is_blank = (0..table.headings().len()).all(|column| row.text(column).is_empty());
            rows.push(if is_blank && !keys.is_empty() {
                usize::MAX
            } else {
                runs.run_of(&table, row)?
            });
            Ok(())
        })?;
        Ok((keys, rows))
    }
}

pub fn filter<T: Real>(model: &Dynamic, flags: &Infer, context: &Context) -> Result<Report> {
    if flags.mpe
        || !flags.joint.is_empty()
        || !flags.likelihood.is_empty()
        || flags.sensors_for.is_some()
    {
        return Err(Error::new(
            "usage",
            "--mpe, --joint, --likelihood and --sensors-for do not apply to filtering",
        ));
    }
    let network = &model.first;
    let (keys, runs) = flags
        .cases
        .as_ref()
        .map_or(Ok((Vec::new(), vec![0])), |path| flags.runs(network, path, context))?;
    let rows = flags.cases_without(network, &keys, context)?.into_iter().zip(runs);
    let (cases, runs): (Vec<_>, Vec<_>) = rows.filter(|row| row.1 != usize::MAX).unzip();
    let all: Vec<_> = (0..model.count()).collect();
    let ahead = Case {
        query: cases
            .first()
            .filter(|_| !flags.query.is_empty())
            .map_or(all, |case| case.query.clone()),
        ..Case::default()
    };

    let start = Instant::now();
    let mut order: Vec<_> = (0..cases.len()).collect();
    order.sort_by_key(|&row| runs[row]);
    let mut answers = Vec::new();
    let filtered = model.filter::<T, _>(|ticks| {
        for run in order.chunk_by(|&a, &b| runs[a] == runs[b]) {
            ticks.reset();
            for &row in run {
                let began = Instant::now();
                let answer = ticks.advance(&cases[row].evidence, &cases[row].query);
                let forecast =
                    flags.predict.map(|count| ticks.predict(count, &ahead.query)).transpose()?;
                answers.push((row, answer.map(|answer| outcome(answer, began)), forecast));
            }
        }
        Ok(())
    });
    filtered.map_err(|error| error.in_file(&flags.model))?;
    answers.sort_by_key(|answer| answer.0);
    let seconds = start.elapsed().as_secs_f64();

    let shown = |marginals| {
        show::one(
            network,
            &ahead,
            &outcome(Answer { marginals, log_evidence: f64::NAN, ..Answer::default() }, start),
        )
    };
    let (outcomes, forecasts): (Vec<_>, Vec<_>) =
        answers.into_iter().map(|(_, outcome, forecast)| (outcome, forecast.map(shown))).unzip();
    let mut report = match &outcomes[..] {
        [only] if flags.cases.is_none() => {
            show::one(network, &cases[0], only.as_ref().map_err(Clone::clone)?)
        }
        _ => show::many(network, &cases, &outcomes, seconds, context.json),
    };
    for (row, forecast) in
        forecasts.iter().enumerate().filter_map(|(row, forecast)| Some((row, forecast.as_ref()?)))
    {
        let case =
            if flags.cases.is_some() { &mut report.json["cases"][row] } else { &mut report.json };
        case["forecast"] = json!(forecast.json["marginals"]);
    }
    if let (Some(Some(last)), Some(count)) = (forecasts.last(), flags.predict) {
        report.text += &format!("\n{count} ticks after the last case\n{}", last.text);
    }
    Ok(report)
}

fn outcome(answer: Answer, began: Instant) -> Outcome {
    let seconds = began.elapsed().as_secs_f64();
    Outcome { answer, method: "filter", standard_errors: None, warnings: Vec::new(), seconds }
}
