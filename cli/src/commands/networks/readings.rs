//! The readings that `--given` and `--saved-findings` name.

use itertools::Itertools;
use surmise_host::bayes::readings::typed_number;
use surmise_host::bayes::{Case, Network};
use surmise_host::input::{Absent, NameList, sides};
use surmise_host::{Result, bail, error};

/// The longest of the `names` before an `=` in a flag's `text`, and the rest. It should have this `form`.
pub fn split<'a>(
    (flag, form): (&str, &str),
    text: &'a str,
    names: &NameList,
) -> Result<(&'a str, &'a str)> {
    let is_known = |parts: &(&str, &str)| names.get(parts.0).is_some();
    let parts = sides(text).filter(is_known).last().or_else(|| sides(text).next());
    parts.ok_or_else(|| error!("usage", "--{flag} {text:?} is not of the form {form}"))
}

/// The case that some `--given VAR=STATE` flags make, with no derived readings yet. NaN is no reading.
pub fn given_case(network: &Network, given: &[String]) -> Result<Case> {
    let (mut case, absent) = (Case::default(), Absent(Some(Vec::new())));
    for text in given {
        let (name, reading) = split(("given", "VAR=STATE"), text, network.names())?;
        case.read((network, network.find(name)?), reading, &absent, || typed_number(reading))?;
    }
    case.evidence = case.evidence.into_iter().unique().collect();
    refuse_repeats(network, case.evidence.iter().map(|reading| reading.0))?;
    Ok(case)
}

/// Their (variable, state) pairs, with the derived readings.
pub fn readings(network: &Network, given: &[String]) -> Result<Vec<(usize, usize)>> {
    let mut case = given_case(network, given)?;
    case.derive(network).map(|()| case.evidence)
}

/// Refuses a variable that is among those `read` twice.
pub fn refuse_repeats(network: &Network, read: impl Iterator<Item = usize>) -> Result<()> {
    if let Some((twice, _)) = read.sorted_unstable().tuple_windows().find(|(a, b)| a == b) {
        let name = &network.names()[twice];
        bail!("impossible_evidence", "{name} is given two different readings");
    }
    Ok(())
}

/// Adds the findings that a network was saved with, for the variables that have no reading yet.
pub fn add_saved_findings(network: &Network, evidence: &mut Vec<(usize, usize)>) -> Result<()> {
    if network.saved_findings().is_empty() {
        bail!("usage", "--saved-findings needs a file that was saved with some, and this has none");
    }
    for &finding in network.saved_findings() {
        if evidence.iter().all(|reading| reading.0 != finding.0) {
            evidence.push(finding);
        }
    }
    Ok(())
}
