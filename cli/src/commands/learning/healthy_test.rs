//! `surmise learn --test` for a healthy monitor: its alarms on other files, against any labels.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};
use surmise_host::healthy::{Healthy, Replay, Tally, auc, switch};
use surmise_host::input::{Row, Table};
use surmise_host::learn::Layout;
use surmise_host::{Result, bail, error};

use super::flags::Learn;
use crate::context::Context;
use crate::report::{Report, aligned};

/// Besides 0 and a switch's words for it. Any other label is a fault.
const HEALTHY_LABELS: [&str; 6] = ["healthy", "normal", "ok", "good", "none", "nominal"];

#[derive(Default)]
struct Scores {
    tally: Tally,
    /// Each labelled row's score, and whether it is faulty.
    labelled: Vec<(f64, bool)>,
}

impl Scores {
    fn add(&mut self, score: f32, alarm: bool, is_faulty: Option<bool>) {
        self.tally.add(alarm, is_faulty);
        self.labelled.extend(is_faulty.map(|is_faulty| (score.into(), is_faulty)));
    }

    fn json(self, has_labels: bool) -> Value {
        let mut json = json!({"rows": self.tally.rows(), "alarm_rate": self.tally.alarm_rate()});
        if has_labels {
            json["auc"] = auc(self.labelled).into();
            json["f1"] = self.tally.f1().into();
            json["false_alarm_rate"] = self.tally.false_alarm_rate().into();
            json["miss_rate"] = self.tally.miss_rate().into();
        }
        json
    }
}

fn is_faulty(table: &Table, row: &Row, column: usize, layout: &Layout) -> Option<bool> {
    let text = row.text_or_mark(column, &layout.missing);
    let text = Some(text).filter(|text| !layout.missing.includes(text))?;
    let number = table.read_number(column, text).ok().map(|number| number.narrow());
    let is_word = HEALTHY_LABELS.iter().any(|label| label.eq_ignore_ascii_case(text));
    Some(!is_word && number.or(switch(text)) != Some(0.0))
}

/// Scores a file as a device would, and adds its rows to `pooled` too.
fn score(
    model: &Healthy,
    path: &Path,
    layout: &Layout,
    pooled: &mut Scores,
    context: &Context,
) -> Result<Scores> {
    let (input, given, mut scores) = (context.input(path)?, HashMap::new(), Scores::default());
    let table = Table::open(&input)?;
    let label = layout.targets.first().map(|name| table.column(name)).transpose()?;
    let replay = Replay::new(model, &table, layout, &given)?;
    if !replay.lacking.is_empty() {
        context.warn(format!(
            "{}: there is no column for {}",
            path.display(),
            replay.lacking.join(", ")
        ));
    }
    replay.run::<f32>(|row, verdict, _| {
        let is_faulty = label.and_then(|column| is_faulty(&table, row, column, layout));
        scores.add(verdict.score, verdict.alarm(), is_faulty);
        pooled.add(verdict.score, verdict.alarm(), is_faulty);
        Ok(())
    })?;
    Ok(scores)
}

impl Learn {
    pub(super) fn test_healthy(&self, model: &Healthy, context: &Context) -> Result<Report> {
        let (layout, mut pooled, mut files) = (self.layout()?, Scores::default(), Vec::new());
        let label = layout.targets.iter().at_most_one();
        let label =
            label.map_err(|_| error!("usage", "a healthy monitor is tested on one --target"))?;
        if let Some(label) = label.filter(|label| model.names.place_of(label).is_some()) {
            bail!("usage", "{label} is one of the monitor's sensors, so it cannot be the --target");
        }
        for path in &self.test {
            let mut own = score(model, path, &layout, &mut pooled, context)?.json(label.is_some());
            own["file"] = path.to_string_lossy().into();
            files.push(own);
        }
        let mut test = pooled.json(label.is_some());
        let keys = test.as_object().into_iter().flat_map(|test| test.keys().cloned()).collect_vec();
        let row = |own: &Value| {
            let cell = |key: &String| match own[key].as_f64() {
                Some(share) if own[key].is_f64() => format!("{share:.3}"),
                Some(count) => count.to_string(),
                None => "-".into(),
            };
            [own["file"].as_str().unwrap_or("all").to_owned()]
                .into_iter()
                .chain(keys.iter().map(cell))
                .collect_vec()
        };
        let header =
            ["test file".into()].into_iter().chain(keys.iter().map(|key| key.replace('_', " ")));
        let rows = files.iter().chain((files.len() > 1).then_some(&test)).map(row);
        let text = aligned([header.collect_vec()].into_iter().chain(rows));
        test["files"] = files.into();
        Ok(Report { json: json!({"test": test}), text })
    }
}
