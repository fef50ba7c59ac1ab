//! Models, which are read from memory and then compiled.

use surmise_host::{CompileOptions, DecimalMark, Model, ReadOptions, Spelling, TableOrder};
use surmise_testing::repository;

use super::{find, inputs, parts, samples};

const NETWORK_FORMATS: [&str; 7] = ["bif", "xml", "net", "xdsl", "uai", "dne", "dsc"];
/// Each is also a seed in every other format that can hold it.
const CONVERTED: [&str; 5] =
    ["burglar.bif", "mill.bif", "ticking.bif", "seal-check.net", "gates.xdsl"];
const OTHER_FORMATS: [&str; 5] = ["csv", "pomdp", "mdp", "json", "pcfg"];

fn read_options(choice: usize) -> ReadOptions {
    let mut options = ReadOptions::default();
    match choice % 16 {
        1 => options.normalize = true,
        2 => options.spelling = Some(Spelling::Exact),
        3 => options.spelling = Some(Spelling::Merged),
        4 => options.decimal_mark = Some(DecimalMark::Comma),
        5 => options.table_order = Some(TableOrder::Standard),
        6 => options.table_order = Some(TableOrder::PyAgrum),
        7 => options.table_order = Some(TableOrder::Pgmpy),
        8 => options.encoding = Some("windows-1252".into()),
        9 => options.any_terminal = true,
        _ => {}
    }
    options
}

/// Whatever compiles must give an image that opens.
fn compile(model: &Model, choice: usize) {
    let mut options = CompileOptions::default();
    let kind = model.kind().facts()["kind"].clone();
    options.discount = (kind == "mdp").then_some(0.5);
    // Any other method would solve and simulate, which takes far longer than reading.
    options.method = (kind == "pomdp").then(|| "belief".into());
    match choice / 16 {
        1 => options.integer = true,
        2 => options.standalone = true,
        3 => options.renumber = true,
        4 => options.actions_only = true,
        _ => {}
    }
    if let Ok(compiled) = model.compile(&options)
        && !options.standalone
    {
        surmise::Image::new(compiled.image()).unwrap();
    }
}

/// Also checks that a network which was read can be written, and read again.
pub fn network_files(input: &[u8]) {
    let Some((format, choice, text)) = parts(&NETWORK_FORMATS, input) else { return };
    let mut options = read_options(choice);
    let Ok(model) = Model::parse(format!("in.{format}"), text, &options) else { return };
    // Tables that were taken as they were written are saved so, and need that option again.
    let table_order = options.table_order.filter(|&order| order == TableOrder::Standard);
    options = ReadOptions::default();
    options.table_order = table_order;
    let format = NETWORK_FORMATS[text.len() % NETWORK_FORMATS.len()];
    if let Ok(written) = model.kind().write(format) {
        let name = format!("out.{format}");
        let again = Model::parse(name, written.as_bytes(), &options).unwrap();
        assert_eq!(again.kind().facts()["variables"], model.kind().facts()["variables"]);
    }
    // Planning takes far longer than reading.
    if text.len().is_multiple_of(16) {
        compile(&model, choice);
    }
}

pub fn network_seeds() -> Vec<Vec<u8>> {
    let load = |name| Model::load(repository("").join(find(name).unwrap())).unwrap();
    let models = CONVERTED.map(load);
    inputs(&NETWORK_FORMATS, |format| {
        let written = models.iter().filter_map(|model| model.kind().write(format).ok());
        written.map(String::into_bytes).chain(samples(format)).collect()
    })
}

pub fn model_files(input: &[u8]) {
    let Some((format, choice, text)) = parts(&OTHER_FORMATS, input) else { return };
    if let Ok(model) = Model::parse(format!("in.{format}"), text, &read_options(choice)) {
        compile(&model, choice);
    }
}

pub fn model_seeds() -> Vec<Vec<u8>> {
    inputs(&OTHER_FORMATS, |format| samples(format))
}
