//! Network files: other programs' files, our own round trips, and bad input.

mod reference;
mod refusals;
mod round_trips;
mod writers;

use surmise_host::bayes::Network;
use surmise_host::{Model, ReadOptions, Result};

const EXTENSIONS: [&str; 5] = ["bif", "xml", "net", "xdsl", "uai"];

fn network(model: &Model) -> Network {
    model.get::<Network>().unwrap().clone()
}

fn parse(extension: &str, text: &str) -> Result<Network> {
    let model = Model::parse(format!("test.{extension}"), text.as_bytes(), &ReadOptions::default());
    model.map(|model| network(&model))
}
