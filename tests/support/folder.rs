//! Runs the command, in this process, on a test's files.

use std::fs;
use std::path::PathBuf;

use surmise_host::{Error, Result};

use crate::{Value, repository};

/// A temporary folder, whose files command lines name as `@name`. Any other file is a sample's.
pub struct Folder {
    own: tempfile::TempDir,
    samples: PathBuf,
}

impl Default for Folder {
    fn default() -> Self {
        Self::beside(repository("examples/models"))
    }
}

impl Folder {
    /// An empty folder, whose samples are these in place of the example models.
    pub fn beside(samples: PathBuf) -> Self {
        Self { own: tempfile::tempdir().unwrap(), samples }
    }

    /// A folder with one file.
    pub fn of(name: &str, text: impl AsRef<[u8]>) -> Self {
        let folder = Self::default();
        folder.with(name, text);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.own.path().join(name)
    }

    pub fn with(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// What `--json` would print.
    pub fn try_run(&self, line: &str) -> Result<Value> {
        let argument = |word: &str| match (word.strip_prefix('@'), self.samples.join(word)) {
            (Some(name), _) => self.path(name),
            (_, sample) if sample.is_file() => sample,
            _ => word.into(),
        };
        surmise_cli::run(line.split_whitespace().map(argument))
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Value {
        self.try_run(line).unwrap_or_else(|error| panic!("{line}: {error}"))
    }

    /// The answer without the time that it took, to compare it whole.
    pub fn untimed(&self, line: &str) -> Value {
        let mut answer = self.run(line);
        answer["seconds"].take();
        let cases = answer.get_mut("cases").and_then(Value::as_array_mut);
        cases.into_iter().flatten().for_each(|case| case["seconds"] = Value::Null);
        answer
    }

    #[track_caller]
    pub fn error(&self, line: &str) -> Error {
        self.try_run(line).expect_err(line)
    }

    /// Asserts an error with each of these words, which is not about the line's own syntax.
    #[track_caller]
    pub fn refuses(&self, line: &str, words: &[&str]) {
        let error = self.error(line);
        assert!(words.iter().all(|word| error.to_string().contains(word)), "{line}: {error}");
        assert_ne!(error.kind(), "usage", "{error}");
    }
}
