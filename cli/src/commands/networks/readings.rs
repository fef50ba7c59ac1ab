//! The readings that `--given` names.

use surmise_host::bayes::Network;
use surmise_host::{Result, bail, error};

/// The (variable, state) pairs of some `--given VAR=STATE` flags.
pub(super) fn readings(network: &Network, given: &[String]) -> Result<Vec<(usize, usize)>> {
    let mut evidence = Vec::new();
    for reading in given {
        let (name, state) = reading
            .split_once('=')
            .ok_or_else(|| error!("usage", "--given {reading} needs the form VAR=STATE"))?;
        let variable = network.find(name.trim())?;
        let state = network.variables()[variable].state(state.trim())?;
        match evidence.iter().find(|(earlier, _)| *earlier == variable) {
            None => evidence.push((variable, state)),
            Some(&(_, earlier)) if earlier == state => {}
            Some(_) => {
                bail!("usage", "{name} is given two different states");
            }
        }
    }
    Ok(evidence)
}
