//! From flags to a case to answer.

use surmise_host::bayes::diagram::Diagram;
use surmise_host::bayes::readings::typed_number;
use surmise_host::bayes::{Case, Network, formats};
use surmise_host::{Error, Result};

use super::flags::Infer;
use crate::commands::networks::readings::{add_saved_findings, given_case, refuse_repeats, split};
use crate::context::Context;

/// Adds the derived readings, sorts them all, and refuses two different ones for a variable. If the
/// network is a `diagram`'s, nothing is asked that an open decision affects.
pub(super) fn settle(network: &Network, diagram: Option<&Diagram>, case: &mut Case) -> Result<()> {
    case.derive(network)?;
    case.evidence.sort_unstable();
    case.evidence.dedup();
    let hard = case.evidence.iter().map(|reading| reading.0);
    refuse_repeats(network, hard.chain(case.likelihoods.iter().map(|soft| soft.0)))?;
    diagram.map(|diagram| diagram.check_case(case)).transpose()?;
    if case.query.is_empty() {
        let is_unread =
            |&variable: &usize| case.evidence.binary_search_by_key(&variable, |r| r.0).is_err();
        case.query = (0..network.variables().len()).filter(is_unread).collect();
        if let Some(causes) = diagram.map(|diagram| diagram.open_causes(case)) {
            case.query.retain(|&variable| causes[variable].is_none());
        }
    }
    Ok(())
}

fn likelihood(network: &Network, text: &str) -> Result<(usize, Vec<f64>)> {
    let (name, weights) = split(("likelihood", "VAR=A,B,…"), text, network.names())?;
    let variable = network.find(name)?;
    let weight = |text: &str| {
        let weight = typed_number(text.trim()).ok()?.value;
        (weight.is_finite() && weight >= 0.0).then_some(weight)
    };
    let weights: Option<Vec<_>> = weights.split(',').map(weight).collect();
    let states = &network.variables()[variable].states;
    let weights = weights.filter(|weights| weights.len() == states.len());
    let states = states.join(", ");
    let fault =
        || format!("--likelihood for {name} needs a number, not below 0, for each of {states}");
    Ok((variable, weights.ok_or_else(|| Error::new("usage", fault()))?))
}

/// The names between commas, unless the whole is one variable's.
fn names_in<'a>(network: &Network, text: &'a str) -> Vec<&'a str> {
    if network.find(text.trim()).is_ok() { vec![text] } else { text.split(',').collect() }
}

impl Infer {
    /// What the flags say, which every case starts from.
    pub(super) fn common_case(&self, network: &Network, context: &Context) -> Result<Case> {
        let mut case = Case { mpe: self.mpe, ..given_case(network, &self.given)? };
        if let Some(path) = &self.evidence {
            case.evidence.extend(formats::read_evidence(&*context.source(path)?, network)?);
        }
        if self.saved_findings {
            case.derive(network)?;
            add_saved_findings(network, &mut case.evidence)?;
        }
        for (names, list) in [(&self.query, &mut case.query), (&self.joint, &mut case.joint)] {
            for name in names.iter().flat_map(|text| names_in(network, text)) {
                let variable = network.find(name.trim())?;
                if !list.contains(&variable) {
                    list.push(variable);
                }
            }
        }
        case.likelihoods =
            self.likelihood.iter().map(|text| likelihood(network, text)).collect::<Result<_>>()?;
        case.target = self.sensors_for.as_deref().map(|name| network.find(name)).transpose()?;
        Ok(case)
    }
}
