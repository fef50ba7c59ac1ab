//! Small inputs that each stand for a kind of fault. A folder's `cases.json` lists them:
//!
//! - `run`: commands, in order;
//! - `expect`: values in the last one's JSON, by dotted path, with numbers to 1e-4 of their size;
//! - `writes`: text that a written file must contain;
//! - `refusal`, in place of those two: a word that the error must contain.

use std::path::Path;
use std::process::Command;

use surmise_testing::{Json, Value, read_json, repository};

fn agrees(got: &Value, wanted: &Value) -> bool {
    match (got.as_f64(), wanted.as_f64()) {
        (Some(got), Some(wanted)) => (got - wanted).abs() <= 1e-4 * wanted.abs() + 1e-13,
        _ => got == wanted,
    }
}

/// The last command's JSON, or the message of the first that is refused.
fn answer(commands: &Value, folder: &Path) -> Result<Value, String> {
    let mut answer = Value::Null;
    for command in commands.items() {
        let words = command.items().iter().map(|word| word.text());
        let mut surmise = Command::new(env!("CARGO_BIN_EXE_surmise"));
        let output =
            surmise.args(words.clone()).arg("--json").current_dir(folder).output().unwrap();
        answer = serde_json::from_slice(&output.stdout).unwrap();
        if !output.status.success() {
            assert_eq!(output.status.code(), Some(1), "{command}: {answer}");
            // A file's name is no explanation.
            let message = answer["error"]["message"].text().to_owned();
            let files = words.filter(|word| word.contains('.'));
            return Err(files.fold(message, |message, file| message.replace(file, "")));
        }
    }
    Ok(answer)
}

fn check(case: &Value, inputs: &Path) -> Result<(), String> {
    let scratch = tempfile::tempdir().unwrap();
    for file in inputs.read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), scratch.path().join(file.file_name())).unwrap();
    }
    let answer = match (answer(&case["run"], scratch.path()), case["refusal"].as_str()) {
        (Err(message), Some(word)) if message.to_lowercase().contains(&word.to_lowercase()) => {
            return Ok(());
        }
        (Ok(_), Some(_)) => return Err("accepted".into()),
        (answer, _) => answer?,
    };
    for (path, wanted) in case["expect"].fields() {
        let got = answer.pointer(&format!("/{}", path.replace('.', "/")));
        if !got.is_some_and(|got| agrees(got, wanted)) {
            return Err(format!("{path} is {got:?}, not {wanted}"));
        }
    }
    for (name, text) in case["writes"].as_object().into_iter().flatten() {
        let written = std::fs::read_to_string(scratch.path().join(name)).unwrap();
        if !written.contains(text.text()) {
            return Err(format!("{name} lacks {text}"));
        }
    }
    Ok(())
}

fn check_folder(name: &str, count: usize) {
    let inputs = repository("cli/tests/cases").join(name);
    let cases = read_json(inputs.join("cases.json"));
    let cases = cases.items();
    let fault =
        |case: &Value| check(case, &inputs).err().map(|why| format!("{}: {why}", case["name"]));
    assert_eq!(cases.iter().filter_map(fault).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(cases.len(), count);
}

#[test]
fn the_cases_of_networks_hold() {
    check_folder("networks", 34);
}

#[test]
fn the_cases_of_planning_hold() {
    check_folder("planning", 25);
}

#[test]
fn the_cases_of_formats_hold() {
    check_folder("formats", 3);
}
