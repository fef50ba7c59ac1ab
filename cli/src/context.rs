//! The flags that every command takes, and what they govern.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use surmise_host::input::Source;
use surmise_host::{Model, ReadOptions, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Context {
    /// Print one JSON document
    #[arg(long, global = true)]
    pub json: bool,
    /// Compute in 32 bits, exactly as firmware would
    #[arg(long, global = true)]
    pub device: bool,
    /// Rescale rows of probabilities that do not sum to 1
    #[arg(long, global = true)]
    normalize: bool,
    /// The encoding of input files, such as windows-1252 [default: UTF-8]
    #[arg(long, global = true, value_name = "NAME")]
    encoding: Option<String>,
}

/// Writes a line to standard error, which may have been closed.
pub fn say(level: &str, message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{level}: {message}");
}

/// A file's text. Its readers' warnings are shown when it is dropped, so that none is forgotten.
pub struct InputFile(Source);

impl std::ops::Deref for InputFile {
    type Target = Source;

    fn deref(&self) -> &Source {
        &self.0
    }
}

impl Drop for InputFile {
    fn drop(&mut self) {
        self.take_warnings().iter().for_each(|warning| say("warning", warning));
    }
}

impl Context {
    pub fn read_options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        (options.normalize, options.encoding) = (self.normalize, self.encoding.clone());
        options
    }

    /// The text of an input file.
    pub fn source(&self, path: &Path) -> Result<InputFile> {
        Source::load(path, &self.read_options()).map(InputFile)
    }

    /// Reads a model, and shows its warnings.
    pub fn load(&self, path: &Path) -> Result<Model> {
        let model = Model::from_source(&*self.source(path)?)?;
        model.warnings().iter().for_each(|warning| self.warn(warning));
        Ok(model)
    }

    pub fn warn(&self, warning: impl Display) {
        say("warning", warning);
    }

    /// Like [`progress`](Self::progress), for work of unknown length.
    pub fn spinner(&self, label: &'static str) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner} {prefix}: {elapsed} {msg}");
        let spinner = ProgressBar::new_spinner().with_prefix(label);
        spinner.enable_steady_tick(std::time::Duration::from_millis(200));
        spinner.with_style(style.expect("the template is valid"))
    }

    /// A bar on standard error if that is a terminal. It disappears when dropped.
    pub fn progress(&self, label: &'static str, steps: u64) -> ProgressBar {
        let style = ProgressStyle::with_template("{prefix} {bar:40} {percent}% {eta} {msg}");
        ProgressBar::new(steps).with_prefix(label).with_style(style.expect("the template is valid"))
    }
}
