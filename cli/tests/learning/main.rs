//! Learning networks from data, and following them over time.

mod healthy;
mod logs;
mod monitors;
mod parameters;
mod plants;
mod series;
mod structure;

use surmise_host::Model;
use surmise_host::bayes::Network;
use surmise_testing::Folder;

/// The network in a file, which may also be a table of noisy-OR links.
fn saved(folder: &Folder, name: &str) -> Network {
    Model::load(folder.path(name)).unwrap().network().unwrap().into_owned()
}

fn folder_with(name: &str, network: Network) -> Folder {
    let folder = Folder::default();
    Model::new(network).save(folder.path(name)).unwrap();
    folder
}
