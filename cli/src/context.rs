//! The flags that every command takes, and what they govern.

use std::borrow::Borrow;
use std::fmt::Display;
use std::io::Write;
use std::ops::Deref;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use surmise_host::input::{Input, Source};
use surmise_host::output::write_files;
use surmise_host::{Model, ReadOptions, Result};

use crate::caller::{Caller, Loaded};
use crate::output::Output;
use crate::reading::Reading;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Options for every command")]
pub struct Context {
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// Compute in 32 bits, exactly as firmware would
    #[arg(long, global = true)]
    pub device: bool,
    #[command(flatten)]
    reading: Reading,
    /// Whoever runs the command in their own process.
    #[arg(skip)]
    pub caller: Option<Arc<Caller>>,
    /// Of all the tables that were read, if any was.
    #[arg(skip)]
    unused_columns: Arc<Mutex<Option<Vec<String>>>>,
    #[arg(skip)]
    output: Arc<Mutex<Output>>,
}

/// Writes a line to standard error, which may have been closed.
pub fn say(level: &str, message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{level}: {message}");
}

/// What its readers noticed is collected when a file is dropped, so that none of it is forgotten.
pub struct InputFile<'a, File: Borrow<Input>>(File, &'a Context);

impl<File: Borrow<Input>> Deref for InputFile<'_, File> {
    type Target = File;

    fn deref(&self) -> &File {
        &self.0
    }
}

impl<File: Borrow<Input>> Drop for InputFile<'_, File> {
    fn drop(&mut self) {
        let input = self.0.borrow();
        input.take_warnings().iter().for_each(|warning| self.1.warn(warning));
        self.1.note_unused(input.unused_columns());
    }
}

impl Context {
    pub fn warn(&self, warning: impl Display) {
        match &self.caller {
            Some(caller) => caller.returned().warnings.push(warning.to_string()),
            None => say("warning", warning),
        }
    }

    pub fn read_options(&self) -> ReadOptions {
        let mut options = self.reading.options();
        options.held = self.caller.as_ref().map(|caller| caller.files.clone()).unwrap_or_default();
        options
    }

    /// The whole text of an input file.
    pub fn source(&self, path: &Path) -> Result<InputFile<'_, Source>> {
        Ok(InputFile(Source::load(path, &self.read_options())?, self))
    }

    /// An input file of any size, to be read a piece at a time.
    pub fn input(&self, path: &Path) -> Result<InputFile<'_, Input>> {
        Ok(InputFile(Input::open(path, &self.read_options())?, self))
    }

    /// The model that the caller has in memory under this path, if any.
    pub fn held(&self, path: &Path) -> Option<&Loaded> {
        self.caller.as_ref()?.model(path)
    }

    /// Reads a model, and shows its warnings.
    pub fn load(&self, path: &Path) -> Result<Arc<Model>> {
        if let Some(Loaded { model, unused_columns }) = self.held(path) {
            self.note_unused(unused_columns.clone());
            return Ok(model.clone());
        }
        let source = self.source(path)?;
        let model = Arc::new(Model::from_source(&source)?);
        model.warnings().iter().for_each(|warning| self.warn(warning));
        if let Some(caller) = &self.caller {
            let (model, unused_columns) = (model.clone(), source.unused_columns());
            caller.returned().loaded = Some(Loaded { model, unused_columns });
        }
        Ok(model)
    }

    /// As [`write_files`], but for those that the caller keeps in memory.
    pub fn write(&self, files: &[(&Path, impl AsRef<[u8]>)], inputs: &[&Path]) -> Result<()> {
        let mut on_disk = Vec::new();
        for (path, contents) in files {
            match self.caller.as_ref().filter(|caller| caller.keeps(path)) {
                Some(caller) => {
                    caller.returned().files.push((path.into(), contents.as_ref().into()))
                }
                None => on_disk.push((*path, contents)),
            }
        }
        write_files(&on_disk, inputs)
    }

    fn note_unused(&self, columns: Option<Vec<String>>) {
        if let Some(columns) = columns {
            self.unused_columns.lock().unwrap().get_or_insert_default().extend(columns);
        }
    }

    /// For what is printed before the report.
    pub fn output(&self) -> MutexGuard<'_, Output> {
        self.output.lock().unwrap()
    }

    /// Takes columns off the list of unused ones, as when a command has counted an MDP's costs.
    pub fn use_columns<'a>(&self, names: impl IntoIterator<Item = &'a str>) {
        if let Some(unused) = &mut *self.unused_columns.lock().unwrap() {
            for name in names {
                unused.iter().position(|own| own == name).map(|place| unused.remove(place));
            }
        }
    }

    pub fn take_unused_columns(&self) -> Option<Vec<String>> {
        self.unused_columns.lock().unwrap().take()
    }

    /// Like [`progress`](Self::progress), for work of unknown length.
    pub fn spinner(&self, label: &'static str) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner} {prefix}: {elapsed} {msg}");
        let spinner = self.bar(label, None);
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(std::time::Duration::from_millis(200));
        }
        spinner.with_style(style.expect("the template is valid"))
    }

    /// A bar on standard error if that is a terminal. It disappears when dropped.
    pub fn progress(&self, label: &'static str, steps: u64) -> ProgressBar {
        let style = ProgressStyle::with_template("{prefix} {bar:40} {percent}% {eta} {msg}");
        self.bar(label, Some(steps)).with_style(style.expect("the template is valid"))
    }

    /// A caller shows progress in its own way.
    fn bar(&self, label: &'static str, steps: Option<u64>) -> ProgressBar {
        let bar = ProgressBar::with_draw_target(steps, ProgressDrawTarget::stderr());
        if let Some(caller) = &self.caller {
            bar.set_draw_target(ProgressDrawTarget::hidden());
            *caller.bar.lock().unwrap() = bar.downgrade();
        }
        bar.with_prefix(label)
    }
}
