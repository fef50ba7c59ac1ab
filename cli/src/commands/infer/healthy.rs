//! `surmise infer` on a healthy monitor: each case is a tick, with a score and an alarm.

use std::collections::HashMap;
use std::time::Instant;

use serde_json::{Value, json};
use surmise::Real;
use surmise::healthy::{Monitor, Verdict};
use surmise_host::bayes::readings::typed_number;
use surmise_host::healthy::{Healthy, Replay, blamed, reading};
use surmise_host::input::Table;
use surmise_host::learn::Layout;
use surmise_host::output::Panel;
use surmise_host::{Result, bail};

use super::each::Inquiry;
use super::flags::{Infer, Method};
use crate::commands::networks::readings::split;
use crate::report::{Report, aligned, number};

pub fn watch<T: Real>(model: &Healthy, inquiry: &Inquiry) -> Result<Report> {
    let flags = inquiry.flags;
    let others = [
        ("--query", !flags.query.is_empty()),
        ("--evidence", flags.evidence.is_some()),
        ("--saved-findings", flags.saved_findings),
        ("--likelihood", !flags.likelihood.is_empty()),
        ("--mpe", flags.mpe),
        ("--joint", !flags.joint.is_empty()),
        ("--sensors-for", flags.sensors_for.is_some()),
        ("--predict", flags.predict.is_some()),
        ("--integer", flags.integer),
        ("--budget", flags.budget.is_some()),
        ("--method", !matches!(flags.method, Method::Auto | Method::Filter)),
    ];
    if let Some((flag, _)) = others.iter().find(|flag| flag.1) {
        bail!("usage", "{flag} does not apply to a healthy monitor");
    }
    let given = given(model, flags)?;
    match inquiry.table {
        Some(table) => replay::<T>(model, table, &given, inquiry),
        None if given.is_empty() => {
            bail!("usage", "a healthy monitor needs a log as --cases, or readings as --given")
        }
        None => model.parts().monitor(|monitor: &mut Monitor<T>| {
            let mut readings = vec![f32::NAN; model.sensors.len()];
            given.iter().for_each(|(&sensor, &reading)| readings[sensor] = reading);
            let answer = Answer::new(model, monitor.tick(&readings)?, monitor);
            Ok(Report::facts(answer.json()))
        }),
    }
}

/// The readings of `--given`, by sensor.
fn given(model: &Healthy, flags: &Infer) -> Result<HashMap<usize, f32>> {
    let mut readings = HashMap::new();
    for text in &flags.given {
        let (name, text) = split(("given", "SENSOR=NUMBER"), text, &model.names)?;
        let sensor = model.names.find("sensor", name)?;
        let reading = reading(&model.names[sensor], text, typed_number(text))?;
        if readings.insert(sensor, reading).is_some_and(|old| old.to_bits() != reading.to_bits()) {
            bail!("usage", "{name} is given two different readings");
        }
    }
    Ok(readings)
}

struct Answer<'a> {
    score: f64,
    alarm: bool,
    /// The most first; none without an alarm.
    blamed: Vec<&'a str>,
}

impl<'a> Answer<'a> {
    fn new<T: Real>(model: &'a Healthy, verdict: Verdict<T>, monitor: &Monitor<T>) -> Self {
        let blamed = blamed(verdict, monitor).map(|sensor| model.names[sensor].as_str()).collect();
        Self { score: verdict.score.to_f64(), alarm: verdict.alarm(), blamed }
    }

    fn json(&self) -> Value {
        json!({"score": self.score, "alarm": self.alarm, "blamed": self.blamed})
    }

    fn line(&self, case: u64) -> String {
        let alarm = if self.alarm { "ALARM " } else { "" };
        let (score, blamed) = (number(self.score), self.blamed.join(", "));
        aligned([[format!("case {case:<7} score {score:<11} {alarm}{blamed}")]])
    }
}

/// Every row is checked before any is answered.
fn replay<T: Real>(
    model: &Healthy,
    table: &Table,
    given: &HashMap<usize, f32>,
    &Inquiry { flags, context, .. }: &Inquiry,
) -> Result<Report> {
    let (start, ignored) = (Instant::now(), flags.ignored_columns(table)?);
    let layout = Layout {
        missing: flags.absent(),
        ignore: ignored.iter().map(|&column| table.headings()[column].clone()).collect(),
        run: flags.run.clone(),
        time: flags.time.clone(),
        tick: flags.tick,
        ..Layout::default()
    };
    let (replay, mut rows, mut gaps) = (Replay::new(model, table, &layout, given)?, 0, 0u64);
    replay.timeline.for_each_row(|row, place| {
        (rows, gaps) = (rows + 1, gaps + u64::from(place.ticks > 1));
        replay.readings(row).map(drop)
    })?;
    if !replay.lacking.is_empty() {
        let names = replay.lacking.join(", ");
        context.warn(format!("the log has no column for {names}, so no fault there can be seen"));
    }

    let mut plot = flags.start_plot(vec![Panel::of_score()], rows, (table, &replay.timeline))?;
    let (mut output, mut case, mut alarms) = (context.output(), 0, 0u64);
    if context.json {
        output.start_list("cases")?;
    }
    replay.run::<T>(|_, verdict, monitor| {
        let answer = Answer::new(model, verdict, monitor);
        plot.iter_mut().for_each(|plot| plot.answer([answer.score, 1.0]));
        (case, alarms) = (case + 1, alarms + u64::from(answer.alarm));
        match context.json {
            true => output.item(&answer.json().to_string()),
            false => output.write(&answer.line(case)),
        }
    })?;
    flags.save_plot(plot, context)?;
    let seconds = start.elapsed().as_secs_f64();
    let mut json = json!({"alarms": alarms, "missing_sensors": replay.lacking, "seconds": seconds});
    if let Some(tick) = replay.timeline.tick() {
        (json["tick"], json["gaps"]) = (tick.to_string().into(), gaps.into());
    }
    Ok(Report { json, text: format!("\nalarms on {alarms} of {rows} rows\n") })
}
