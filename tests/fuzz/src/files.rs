//! The parsers. An input's first byte picks the format, and the rest is the file.

use std::fs;

use surmise::internal::image::{LENGTH_WORD, checksum};
use surmise_host::{CompileOptions, Model, ReadOptions};
use surmise_testing::{Folder, repository};

const NETWORK_FORMATS: [&str; 7] = ["bif", "xml", "net", "xdsl", "uai", "dne", "dsc"];
const DIAGRAM: &str = "cli/tests/cases/formats/influence-diagram.xdsl";

/// A sample of each other kind of model, whose extension picks the reader.
const MODELS: &[&str] = &[
    "battery.csv",
    "roaster.csv",
    "corridor.pomdp",
    "drill.json",
    "topics.json",
    "lift.pcfg",
    "two-faults.xdsl",
    // From the repository's own examples, since release 0.1 had no variables, costs or healthy monitors.
    "../../../../examples/models/radio.csv",
    "../../../../examples/healthy/fan.json",
];

/// A sample of each other kind of file, and a command that reads it in the place of `FILE`.
const LOGS: &[(&str, &str)] = &[
    ("pump-readings.csv", "infer pump.bif --cases FILE"),
    ("pump.evid", "infer pump.bif --evidence FILE"),
    ("pump-readings.csv", "learn FILE --iterations 2"),
    ("two-faults-log.csv", "learn FILE --bins 2 --iterations 2"),
    ("two-faults-log.csv", "infer two-faults.xdsl --cases FILE"),
    ("battery-policy.csv", "evaluate battery.csv --discount 0.5 --policy FILE"),
    ("corridor-policy.json", "draw FILE -o @out.svg"),
    ("requests.csv", "classify FILE --test FILE --method multinomial"),
    ("drill.txt", "hmm decode drill.json FILE"),
    ("lift.txt", "grammar parse lift.pcfg FILE"),
    ("calls.csv", "dialogue FILE --state filled,confirmed --discount 0.5"),
];

/// A command that writes a sample of each saved file as `FILE`, and one that reads it.
const SAVED: &[(&str, &str, &str)] = &[
    ("a.bin", "train battery.csv --discount 0.5 --steps 99 --agent q -o FILE", "info FILE"),
    ("a.bin", "train battery.csv --discount 0.5 --steps 99 --agent phased -o FILE", "info FILE"),
    ("a.bin", "train battery.csv --discount 0.5 --steps 99 --agent e3 -o FILE", "info FILE"),
    (
        "a.bin",
        "train battery.csv --discount 0.5 --steps 99 -o FILE",
        "info FILE --model battery.csv",
    ),
    ("a.smi", "compile burglar.bif -o @a", "info FILE"),
    (
        "a.pg",
        "convert corridor-policy.json FILE",
        "evaluate corridor.pomdp --horizon 2 --policy FILE",
    ),
    ("a.alpha", "solve corridor.pomdp --method qmdp -o FILE", "info FILE"),
    ("a.json", "learn pump-readings.csv --iterations 2 -o FILE", "compile FILE -o @a"),
];

fn example(name: &str) -> std::path::PathBuf {
    repository("ffi-tests/releases/0.1/models").join(name)
}

fn pick<'a, 'b, T>(choices: &'a [T], input: &'b [u8]) -> Option<(&'a T, &'b [u8])> {
    input.split_first().map(|(&first, rest)| (&choices[usize::from(first) % choices.len()], rest))
}

/// Whatever compiles must give an image that opens.
fn compile(model: &Model) {
    let mut options = CompileOptions::default();
    let kind = model.kind().facts()["kind"].clone();
    options.discount = (kind == "mdp").then_some(0.5);
    // Any other method would solve and simulate, which takes far longer than reading.
    options.method = (kind == "pomdp").then(|| "belief".into());
    if let Ok(compiled) = model.compile(&options) {
        surmise::Image::new(compiled.image()).unwrap();
    }
}

/// Also checks that a network which was read can be written, and read again.
pub fn network_files(input: &[u8]) {
    let Some((format, text)) = pick(&NETWORK_FORMATS, input) else { return };
    let name = format!("input.{format}");
    let Ok(model) = Model::parse(&name, text, &ReadOptions::default()) else { return };
    if let Ok(written) = model.kind().write(format) {
        let again = Model::parse(&name, written.as_bytes(), &ReadOptions::default()).unwrap();
        assert_eq!(again.kind().facts()["variables"], model.kind().facts()["variables"]);
    }
    // Planning takes far longer than reading.
    if text.len().is_multiple_of(16) {
        compile(&model);
    }
}

pub fn model_files(input: &[u8]) {
    let Some((name, text)) = pick(MODELS, input) else { return };
    if let Ok(model) = Model::parse(name, text, &ReadOptions::default()) {
        compile(&model);
    }
}

pub fn logs(input: &[u8]) {
    let Some(((name, command), text)) = pick(LOGS, input) else { return };
    let folder = Folder::beside(example(""));
    let line = command.replace("FILE", &format!("@{name}"));
    if let Err(error) = folder.with(name, text).try_run(&line) {
        assert!(error.kind() != "usage" || text != fs::read(example(name)).unwrap(), "{error}");
    }
}

/// An image or snapshot gets its length and CRC mended, or nothing past them would be reached.
pub fn saved_files(input: &[u8]) {
    let Some(((name, _, command), bytes)) = pick(SAVED, input) else { return };
    let mut words: Vec<_> = bytes.as_chunks().0.iter().map(|&w| u32::from_le_bytes(w)).collect();
    let mut bytes = bytes.to_vec();
    if bytes.starts_with(b"SUR") && words.len() > LENGTH_WORD + 1 {
        words[LENGTH_WORD] = words.len() as u32;
        words.pop();
        words.push(checksum(&words));
        bytes = words.into_iter().flat_map(u32::to_le_bytes).collect();
    }
    let line = command.replace("FILE", &format!("@{name}"));
    _ = Folder::beside(example("")).with(name, bytes).try_run(&line);
}

/// Valid inputs for a target to start from.
pub fn samples(target: &str) -> Vec<Vec<u8>> {
    let read = |name: &str| fs::read(example(name)).unwrap();
    let files: Vec<Vec<u8>> = match target {
        "network_files" => {
            let models = [example("burglar.bif"), repository(DIAGRAM)].map(Model::load);
            let [network, diagram] = models.map(Result::unwrap);
            let written =
                |model: &Model, format| model.kind().write(format).map(String::into_bytes);
            let networks = NETWORK_FORMATS.map(|format| written(&network, format).unwrap());
            let diagrams = NETWORK_FORMATS
                .map(|format| written(&diagram, format).or(written(&network, format)).unwrap());
            [networks, diagrams].concat()
        }
        "model_files" => MODELS.iter().map(|name| read(name)).collect(),
        "saved_files" => {
            let folder = Folder::beside(example(""));
            let written = |&(name, command, _): &(&str, &str, &str)| {
                folder.run(&command.replace("FILE", &format!("@{name}")));
                fs::read(folder.path(name)).unwrap()
            };
            SAVED.iter().map(written).collect()
        }
        "logs" => LOGS.iter().map(|log| read(log.0)).collect(),
        _ => (0..40).map(|seed| vec![seed; 24]).collect(),
    };
    (0..).zip(files).map(|(choice, file)| [vec![choice], file].concat()).collect()
}
