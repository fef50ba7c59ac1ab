//! `surmise learn --test`: a new or a saved network, scored on other files.

use std::path::PathBuf;

use serde_json::json;
use surmise_host::bayes::dynamic::Dynamic;
use surmise_host::learn::{self, Layout, Reasoner, Rows, Saved, Validation};
use surmise_host::{Model, Result, bail};

use super::flags::Learn;
use super::logs::read;
use super::show::{scores_json, scores_text};
use crate::context::Context;
use crate::report::{Report, aligned};

/// Adds what a saved model remembers of its log's columns to what the flags say.
pub fn recall(layout: &mut Layout, model: &Model) {
    let Some(Saved { targets, asides, .. }) = model.get() else { return };
    if layout.targets.is_empty() {
        layout.targets.clone_from(targets);
    }
    layout.recalled = asides.clone();
}

/// Each file's scores, and those of all together.
pub fn report(
    model: &Reasoner,
    paths: &[PathBuf],
    layout: &Layout,
    context: &Context,
) -> Result<Report> {
    let mut layout = layout.clone();
    layout.rows = if model.is_series() { Rows::Ticks } else { Rows::Cases };
    layout.recalled.ignored.append(&mut layout.ignore);
    let mut parts = Vec::new();
    for path in paths {
        let log = read(std::slice::from_ref(path), &layout, Some(model.slice()), context)?;
        parts.push(learn::test(model, &log, &layout.targets).map_err(|e| e.in_file(path))?);
        for sensor in log.fields.iter().filter_map(|own| own.states().filter(|own| own.is_hidden()))
        {
            context.warn(format!("{}: no row has a reading of {}", path.display(), sensor.name));
        }
    }
    let (mut files, mut rows) = (Vec::new(), Vec::new());
    for (path, part) in paths.iter().zip(&parts) {
        let mut own = scores_json(part);
        own["file"] = path.to_string_lossy().into();
        files.push(own);
        rows.extend(part.iter().map(|own| {
            let [accuracy, loss] =
                [own.accuracy()[0], own.log_loss()[0]].map(|x| format!("{x:.4}"));
            [path.display().to_string(), own.name.clone(), own.rows().to_string(), accuracy, loss]
        }));
    }
    let pooled = Validation::pooled(parts);
    let mut test = scores_json(&pooled);
    test["files"] = files.into();
    let header = ["test file", "target", "rows", "accuracy", "log loss"].map(String::from);
    let listed = aligned([header].into_iter().chain(rows));
    let text = format!("\n{listed}{}", scores_text(&pooled, "rows of the test files"));
    Ok(Report { json: json!({"test": test}), text })
}

impl Learn {
    /// `surmise learn MODEL --test LOG…`, which learns nothing.
    pub(super) fn test_saved(&self, model: &Model, context: &Context) -> Result<Report> {
        let mut layout = self.layout()?;
        recall(&mut layout, model);
        if self.output.is_some() || self.plot.is_some() {
            bail!("usage", "a saved model is only tested, so -o and --plot do not apply");
        } else if let Some(monitor) = model.get() {
            return self.test_healthy(monitor, context);
        } else if layout.targets.is_empty() {
            bail!("usage", "--test needs a --target");
        }
        let network = model.network()?;
        let model = match Dynamic::meant_by(&network, &layout.targets) {
            Some(dynamic) => Reasoner::Ticks(dynamic.into()),
            None => Reasoner::Cases(network.into_owned().into()),
        };
        let Report { json, text } = report(&model, &self.test, &layout, context)?;
        Ok(Report { json, text: text.trim_start().to_owned() })
    }
}
