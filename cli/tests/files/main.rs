//! Files as people really save them give the clean file's answer, or a message that says why not.

mod cases;
mod logs;
mod names;
mod numbering;
mod processes;
mod sequences;
mod solvers;
mod tables;

use surmise_host::Result;
use surmise_testing::{Value, repository};

/// A folder of files, which command lines name as `@name`. Any other is an example's.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn with(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.0.path().join(name), text).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn image(&self, name: &str) -> Vec<u32> {
        let bytes = std::fs::read(self.0.path().join(name)).unwrap();
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }

    /// The answer, without the time that it took.
    fn try_run(&self, line: &str) -> Result<Value> {
        let argument =
            |word: &str| match (word.strip_prefix('@'), repository("examples/models").join(word)) {
                (Some(name), _) => self.0.path().join(name),
                (_, example) if example.is_file() => example,
                _ => word.into(),
            };
        let mut answer = surmise_cli::run(line.split_whitespace().map(argument))?;
        answer["seconds"].take();
        let cases = answer.get_mut("cases").and_then(Value::as_array_mut);
        cases.into_iter().flatten().for_each(|case| case["seconds"] = Value::Null);
        Ok(answer)
    }

    #[track_caller]
    fn run(&self, line: &str) -> Value {
        self.try_run(line).unwrap_or_else(|error| panic!("{line}: {error}"))
    }

    #[track_caller]
    fn refuses(&self, line: &str, words: &[&str]) {
        let error = self.try_run(line).expect_err(&format!("{line} should say {words:?}"));
        assert!(words.iter().all(|word| error.to_string().contains(word)), "{line}: {error}");
        assert_ne!(error.kind(), "usage", "{error}");
    }
}

#[track_caller]
fn number(json: &Value) -> f64 {
    json.as_f64().unwrap_or_else(|| panic!("{json} is no number"))
}
