//! What every image of a network has, whatever its engine.

use surmise::bayes::internal::NETWORK_VERSION;
use surmise::bayes::readings::DISCRETE;
use surmise::internal::image::{Kind, tag};

use super::network::{Network, Variable};
use crate::{Constant, Contents};

impl Network {
    /// The names and constants of any image of this network, around its plain layout.
    pub fn contents<'a>(
        &'a self,
        structure: &'a [u32],
        numbers: &'a [f32],
        memory_words: usize,
        work: u64,
    ) -> Contents<'a> {
        let states = self.variables().iter().map(|variable| &variable.states[..]);
        let constant = |(index, v): (_, &Variable)| Constant::variable(&v.name, index, &v.states);
        Contents {
            kind: Kind::Network,
            version: NETWORK_VERSION,
            structure,
            numbers,
            extras: sections(self),
            names: [&self.names()[..]].into_iter().chain(states).collect(),
            constants: self.variables().iter().enumerate().map(constant).collect(),
            memory_words,
            work,
        }
    }
}

/// The sections of a network's image that are about raw values.
fn sections(network: &Network) -> Vec<(u32, Vec<u32>)> {
    let variables = network.variables();
    if variables.iter().all(|variable| variable.cuts.is_none()) {
        return Vec::new();
    }
    let (mut words, mut points, mut units) = (vec![variables.len() as u32], Vec::new(), Vec::new());
    for cuts in variables.iter().map(|variable| variable.cuts.as_ref()) {
        let unit = cuts.map_or(DISCRETE, |_| units.len() as u32);
        if let Some(cuts) = cuts {
            points.extend(cuts.points.iter().map(|point| point.to_bits()));
            units.extend(cuts.unit.bytes().chain([0]));
        }
        words.extend([points.len() as u32, unit]);
    }
    units.resize(units.len().next_multiple_of(4), 0);
    words.extend(points);
    words.extend(units.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)));
    let mut sections = vec![(tag::CUTS, words)];
    if network.has_ranges() {
        let range = |variable: &Variable| variable.range_or_all().map(f32::to_bits);
        sections.push((tag::RANGES, variables.iter().flat_map(range).collect()));
    }
    if !network.derived().is_empty() {
        sections.push((tag::DERIVED, bytemuck::cast_slice(network.derived()).to_vec()));
    }
    sections
}
