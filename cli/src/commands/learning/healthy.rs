//! `surmise learn --healthy`.

use std::borrow::Cow;
use std::time::Instant;

use itertools::Itertools;
use serde_json::{Value, json};
use surmise_host::healthy::{
    self, Findings, Healthy, HeldOut, LEAST_HELD_OUT, Readings, memory_bytes, misfit, switch,
};
use surmise_host::input::extension;
use surmise_host::learn::{Field, Layout, Log, MONITOR_BYTES, Rows};
use surmise_host::output::{LogPlot, Panel};
use surmise_host::{ModelKind, Result, bail, error};

use super::flags::Learn;
use super::logs::read;
use crate::context::Context;
use crate::report::{Report, aligned};

/// A sensor's name and readings.
type Column<'a> = (&'a str, Cow<'a, [f32]>);
/// The columns that are sensors, and why each of the others is not.
type Choice<'a> = (Vec<Column<'a>>, Vec<(&'a str, &'static str)>);

/// A column's numbers, unless it has other words than a switch's.
fn numbers(field: &Field) -> Option<Cow<'_, [f32]>> {
    match field {
        Field::Numbers(numbers) => Some(numbers.values[..].into()),
        Field::States(column) => {
            let values: Vec<_> =
                column.states.iter().map(|state| switch(state)).collect::<Option<_>>()?;
            let value = |&cell: &u16| values.get(usize::from(cell)).copied().unwrap_or(f32::NAN);
            Some(column.cells.iter().map(value).collect())
        }
    }
}

fn sensors(log: &Log) -> Choice<'_> {
    let column = |field| {
        let (name, values) = (Field::name(field), numbers(field));
        let values = values.ok_or((name, "it holds words"))?;
        misfit(name, &values, &log.ticks).map_or(Ok((name, values)), |why| Err((name, why)))
    };
    log.fields.iter().map(column).partition_result()
}

/// The sensors of an `old` model, in its order.
fn same_sensors<'a>(old: &'a Healthy, log: &'a Log) -> Result<Choice<'a>> {
    let headings = log.fields.iter().map(Field::name).collect_vec();
    let places = old.columns(&headings)?;
    let column = |(name, place): (&'a String, &Option<usize>)| {
        let values = place.and_then(|place| numbers(&log.fields[place]));
        let lacking = || {
            error!("model", "--keep-interface needs a column of numbers for the sensor {name:?}")
        };
        Ok((name.as_str(), values.ok_or_else(lacking)?))
    };
    let others = headings.iter().enumerate().filter(|own| !places.contains(&Some(own.0)));
    let others = others.map(|(_, name)| (*name, "it is not in the interface")).collect();
    Ok((old.names.iter().zip(&places).map(column).collect::<Result<_>>()?, others))
}

impl Learn {
    pub(super) fn learn_healthy(&self, context: &Context) -> Result<Report> {
        if self.max_parents.is_some() {
            bail!("usage", "--max-parents does not apply to --healthy");
        } else if self.output.as_ref().is_some_and(|path| extension(path) != "json") {
            bail!("usage", "a healthy monitor is saved as .json");
        }
        let old = self.keep_interface.as_ref().map(|path| context.load(path)).transpose()?;
        let old =
            old.as_ref().map(|old| old.require::<Healthy>("a healthy monitor")).transpose()?;
        // With no bins, every numeric column stays a `Field::Numbers`.
        let mut layout = Layout { rows: Rows::Ticks, bins: Some(0), ..self.layout()? };
        if !layout.units.is_empty() {
            bail!("usage", "--unit does not apply to --healthy");
        }
        // The labels are no sensor, and need be only in the files to test on.
        let labels = std::mem::take(&mut layout.targets);
        (if self.test.is_empty() { &mut layout.ignore } else { &mut layout.recalled.ignored })
            .extend(labels);
        if let Some(old) = old {
            (layout.recalled.run, layout.recalled.time) =
                (old.run_column.clone(), old.time_column.clone());
        }
        let spinner = context.spinner("reading");
        let log = read(&self.data, &layout, None, context)?;
        spinner.finish_and_clear();

        let (columns, left_out) =
            old.map_or_else(|| Ok(sensors(&log)), |old| same_sensors(old, &log))?;
        let (count, bytes) = (columns.len(), memory_bytes(columns.len()));
        // The device of an old model has set aside what its sensors need.
        let limit = self.max_ram.unwrap_or(if old.is_some() { bytes } else { MONITOR_BYTES });
        if bytes > limit {
            bail!(
                "limit",
                "{count} sensors need {bytes} bytes of RAM, which is more than {limit}; give --max-ram {bytes}, or --ignore some"
            );
        }
        let (start, progress) = (Instant::now(), context.progress("learning", 2 * count as u64));
        let columns = columns.iter().map(|(name, values)| (*name, &values[..])).collect();
        let readings = Readings { columns, ticks: &log.ticks, tick: log.tick };
        let learned = healthy::learn(&readings, &|| progress.inc(1));
        let (mut model, findings) = learned.map_err(|error| error.in_file(&self.data[0]))?;
        (model.run_column, model.time_column) = (log.asides.run.clone(), log.asides.time.clone());
        progress.finish_and_clear();

        let mut report = report(&model, log.rows(), &findings, &left_out);
        report.json["seconds"] = start.elapsed().as_secs_f64().into();
        if !self.test.is_empty() {
            let test = self.test_healthy(&model, context)?;
            report.json["test"] = test.json["test"].clone();
            report.text += &format!("\n{}", test.text);
        }
        let mut files = Vec::new();
        if let Some(path) = &self.output {
            files.push((path.as_path(), model.write("json")?));
        }
        if let Some(path) = &self.plot {
            files.push((path.as_path(), plot(&model, &readings)?));
        }
        context.write(&files, &self.inputs()).map(|()| report)
    }
}

/// The log that a monitor was learned from, below its score.
fn plot(model: &Healthy, Readings { columns, ticks, .. }: &Readings) -> Result<String> {
    let mut plot = LogPlot::new(ticks.len(), vec![Panel::of_score()]);
    columns.iter().for_each(|(name, values)| plot.column(name, values));
    let columns = columns.iter().map(|column| column.1).collect_vec();
    model.parts().replay::<f64>(&columns, ticks, |_, verdict| plot.answer([verdict.score, 1.0]))?;
    plot.svg()
}

fn report(model: &Healthy, rows: usize, findings: &Findings, left_out: &[(&str, &str)]) -> Report {
    let Findings { held_out, drifting, constant, unwatched, glitches } = findings;
    let mut facts = model.facts();
    facts["rows"] = rows.into();
    let Report { mut json, text } = Report::facts(facts);
    json["false_alarm_rate"] = held_out.as_ref().map(HeldOut::rate).into();
    json["held_out_rows"] = held_out.as_ref().map_or(0, |held_out| held_out.rows).into();
    json["false_alarm_sensors"] = held_out.iter().flat_map(|own| own.blamed.clone()).collect();
    json["covers_drift"] = findings.covers_drift().into();
    for (key, names) in [("drifting", drifting), ("constant", constant), ("unwatched", unwatched)] {
        json[key] = json!(names);
    }
    json["glitches"] = Value::from_iter(glitches.iter().cloned());
    json["left_out"] = Value::from_iter(left_out.iter().copied());

    let mut lines = vec![match held_out {
        Some(held_out) => format!(
            "False alarms: {:.1}% of the last {} rows, for a monitor that was learned without them.",
            100.0 * held_out.rate(),
            held_out.rows
        ),
        None => format!(
            "False alarms were not measured: that takes {} rows with readings.",
            4 * LEAST_HELD_OUT
        ),
    }];
    let mut list = |names: &[String], about: &str| {
        lines.extend((!names.is_empty()).then(|| format!("{about}: {}.", names.join(", "))));
    };
    list(held_out.as_ref().map_or(&[], |held_out| &held_out.blamed), "Blamed for them");
    list(constant, "Constant, so that any lasting change will alarm");
    list(unwatched, "Not watched, for lack of readings");
    let glitches = glitches.iter().map(|(name, count)| format!("{count} of {name}")).collect_vec();
    list(&glitches, "Readings left out, for being far from all the others");
    list(
        &left_out.iter().map(|(name, why)| format!("{name} ({why})")).collect_vec(),
        "Not sensors",
    );
    list(
        drifting,
        "The log does not cover the machine's drift. Still moving to new values at its end",
    );
    if findings.covers_drift() == Some(false) {
        lines.push("Later false alarms may be far more common. Learn from a log that spans every healthy condition.".into());
    }
    Report { json, text: format!("{text}\n{}", aligned(lines.iter().map(|line| [line]))) }
}
