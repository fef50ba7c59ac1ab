//! The `surmise` command, as a process that people and scripts run.

mod footprint;
mod infer;
mod manners;
mod manual;
mod names;
mod objects;
mod releases;
mod walk_throughs;

use std::fs;
use std::path::Path;
use std::process::Command;

use surmise_ffi_tests::run;
use surmise_testing::{Value, repository};

const SURMISE: &str = env!("CARGO_BIN_EXE_surmise-under-test");

/// A folder with a copy of the example models, in which commands run.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for model in fs::read_dir(repository("examples/models")).unwrap().map(Result::unwrap) {
            fs::copy(model.path(), folder.path().join(model.file_name())).unwrap();
        }
        Self(folder)
    }

    /// One with all of `examples/` too, where the manual's commands expect it.
    fn with_examples() -> Self {
        let desk = Self::new();
        run(desk.shell("cp -r \"$EXAMPLES\" examples").env("EXAMPLES", repository("examples")));
        desk
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path().join(name), contents).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Runs a line of shell, in which `surmise` is the command under test.
    fn shell(&self, line: &str) -> Command {
        let mut shell = Command::new("bash");
        let script = format!("surmise() {{ \"$0\" \"$@\"; }}; {line}");
        shell.args(["-o", "pipefail", "-ec", &script, SURMISE]).current_dir(self.path());
        shell
    }

    /// The exit status and the JSON of `surmise ARGUMENTS --json`.
    fn outcome(&self, arguments: &str) -> (Option<i32>, Value) {
        let output = self.shell(&format!("surmise {arguments} --json")).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        let json = text
            .parse()
            .unwrap_or_else(|_| panic!("{arguments}: {}", String::from_utf8_lossy(&output.stderr)));
        (output.status.code(), json)
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        let (status, json) = self.outcome(arguments);
        assert_eq!(status, Some(0), "{arguments}: {json}");
        json
    }

    /// Asserts the exit status, and that the message has each of `words`.
    #[track_caller]
    fn refuses(&self, arguments: &str, status: i32, words: &[&str]) {
        let (actual, json) = self.outcome(arguments);
        let message = json["error"]["message"].as_str().unwrap_or_default();
        assert_eq!(actual, Some(status), "{arguments}: {json}");
        assert!(words.iter().all(|word| message.contains(word)), "{arguments}: {json}");
    }
}
