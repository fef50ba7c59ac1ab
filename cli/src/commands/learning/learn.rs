//! `surmise learn`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use itertools::Itertools;
use surmise_host::bayes::dynamic::Dynamic;
use surmise_host::input::{Table, extension};
use surmise_host::learn::{
    self, Field, Layout, Learned, Learner, Log, Rows, Saved, Shape, Validation, memory_bytes,
};
use surmise_host::{Model, ModelKind, Result, bail};

use super::flags::Learn;
use super::logs::read;
use super::{show, testing};
use crate::context::Context;
use crate::report::Report;

impl Learn {
    pub fn run(&self, context: &Context) -> Result<Report> {
        let is_model = |path| Model::is_named_by(path) || context.held(path).is_some();
        match &self.data[..] {
            [path] if is_model(path) && !self.test.is_empty() => {
                self.test_saved(&*context.load(path)?, context)
            }
            [path] if is_model(path) && context.load(path).is_ok() => {
                bail!("usage", "{} is a model, not a log; --test LOG scores it", path.display())
            }
            _ if self.healthy => self.learn_healthy(context),
            _ => self.learn_network(context),
        }
    }

    /// Reads the log as the states of an earlier model, and says what to keep of that.
    fn read_for(
        &self,
        model: &Model,
        layout: &mut Layout,
        learner: &mut Learner,
        context: &Context,
    ) -> Result<Log> {
        testing::recall(layout, model);
        let network = model.network()?;
        // A log has a column for each variable of one slice; cases have the network's own names.
        let input = context.input(&self.data[0])?;
        let dynamic = Dynamic::meant_by(&network, Table::open(&input)?.headings());
        let places_rows = layout.run.is_some() || layout.time.is_some() || layout.tick.is_some();
        if dynamic.is_none() && places_rows {
            bail!(
                "usage",
                "--run, --time and --tick need a two-slice --structure; to leave such a column out, use --ignore"
            );
        }
        layout.rows = if dynamic.is_some() { Rows::Ticks } else { Rows::Cases };
        learner.targets.clone_from(&layout.targets);
        if learner.keeps_interface {
            // The device has set aside what the old model needs, and no more.
            learner.max_ram = Some(self.max_ram.map_or_else(|| memory_bytes(&network), Ok)?);
        } else {
            let both = dynamic.as_ref().map_or(&*network, |dynamic| &dynamic.both);
            learner.shape = Shape::Given(both.clone().into());
        }
        let slice = dynamic.as_ref().map_or(&*network, |dynamic| &dynamic.first);
        read(&self.data, layout, Some(slice), context)
    }

    fn learn_network(&self, context: &Context) -> Result<Report> {
        let (mut layout, mut learner) = (self.layout()?, self.learner()?);
        let saves_links = self.output.as_ref().is_some_and(|path| extension(path) == "csv");
        if saves_links && !self.noisy_or {
            bail!("usage", "only a --noisy-or network can be saved as .csv");
        }
        let spinner = context.spinner("reading");
        let log = match self.structure.as_ref().or(self.keep_interface.as_ref()) {
            Some(path) => {
                self.read_for(&*context.load(path)?, &mut layout, &mut learner, context)?
            }
            None => read(&self.data, &layout, None, context)?,
        };
        if learner.targets.is_empty() && (self.plot.is_some() || !self.test.is_empty()) {
            bail!("usage", "--test and --plot need a --target");
        }

        let start = Instant::now();
        let progress = || {
            spinner.inc(1);
            spinner.set_message(format!("(step {})", spinner.position()));
        };
        spinner.set_prefix("learning");
        let learned = learner.learn(&log, &progress)?;
        spinner.set_prefix("learning again for each held-out fold");
        let validates = !learner.targets.is_empty() && self.folds > 0;
        let validate = || learn::validate(&learner, &log, self.folds, &progress);
        let held_out = validates.then(validate).transpose()?;
        let mut report = show::report(&learned, held_out.as_ref(), start)?;
        spinner.finish_and_clear();
        if let Some(bytes) = learned.memory_wanted {
            context.warn(format!(
                "useful sensors were left out to save RAM; --max-ram {bytes} keeps them"
            ));
        }

        let saved = saved(&learned, &log, &learner.targets)?;
        if !self.test.is_empty() {
            layout.recalled = saved.asides.clone();
            let test = testing::report(&learned.model, &self.test, &layout, context)?;
            report.json["test"] = test.json["test"].clone();
            report.text += &test.text;
        }
        let mut files = Vec::new();
        if let Some(path) = &self.output {
            let text = match extension(path).as_str() {
                "csv" => learn::links_csv(&saved.network, &learned.data, &learner.off_states),
                format => saved.write(format),
            };
            files.push((path.as_path(), text.map_err(|error| error.in_file(path))?));
        }
        if let Some((path, (_, scores))) = self.plot.as_ref().zip(held_out) {
            files.push((path.as_path(), Validation::plot(&scores)?));
        }
        context.write(&files, &self.inputs()).map(|()| report)
    }

    /// The files that are read, and so never written.
    pub(super) fn inputs(&self) -> Vec<&Path> {
        let models = self.structure.iter().chain(&self.keep_interface);
        models.chain(&self.data).chain(&self.test).map(PathBuf::as_path).collect()
    }
}

/// A sensor that was left out to save memory is ignored from now on.
fn saved(learned: &Learned, log: &Log, targets: &[String]) -> Result<Saved> {
    let (slice, mut asides) = (learned.model.slice(), log.asides.clone());
    let left_out =
        log.fields.iter().map(Field::name).filter(|own| slice.names().get(own).is_none());
    asides.ignored.extend(left_out.map(String::from));
    let name = |target: &String| slice.find(target).map(|own| slice.names()[own].clone());
    let targets =
        itertools::process_results(targets.iter().map(name), |all| all.unique().collect());
    Ok(Saved { network: learned.model.network().clone(), targets: targets?, asides })
}
