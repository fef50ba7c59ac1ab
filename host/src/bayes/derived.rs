//! Finding and checking the operands of a network's derived readings.

use surmise::bayes::readings::Derivation;

use super::cuts::Cuts;
use crate::input::NameList;
use crate::{Error, Result, error};

/// The endings of a name in the first slice and in the later ones. Surmise writes the first pair.
pub const SUFFIXES: [[&str; 2]; 5] =
    [["_0", "_t"], ["_t0", "_t1"], ["0", "t"], ["[0]", "[t]"], ["[t-1]", "[t]"]];
/// These may as well number two parts, such as two pumps.
pub const NUMBERS: [[&str; 2]; 2] = [["_0", "_1"], ["[0]", "[1]"]];
/// Each raw value that the device is given is compared with every formula.
const MOST_FORMULAS: usize = 1_024;

/// The suffixes under which every name has its twin in the other slice, if there are such.
fn slice_suffixes(names: &NameList) -> Option<[&'static str; 2]> {
    let has_twin = |name: &str, own: &str, other: &str| {
        name.strip_suffix(own).is_some_and(|base| names.get(&format!("{base}{other}")).is_some())
    };
    SUFFIXES.into_iter().chain(NUMBERS).find(|[start, now]| {
        names.iter().all(|name| has_twin(name, start, now) || has_twin(name, now, start))
    })
}

/// The derived readings among variables with these names and cuts. In a two-slice network, an
/// operand is in its formula's slice. `locate` places an error about a variable in its file.
pub(super) fn derivations(
    names: &NameList,
    cuts: &[Option<&Cuts>],
    locate: impl Fn(usize, Error) -> Error,
) -> Result<Vec<Derivation>> {
    let formula = |variable: usize| cuts[variable].and_then(|cuts| cuts.formula.as_ref());
    let mut formulas = (0..cuts.len()).filter_map(|v| Some((v, formula(v)?))).peekable();
    let suffixes = formulas.peek().and_then(|_| slice_suffixes(names));
    let mut found = Vec::new();
    for (variable, own) in formulas {
        let name = &names[variable];
        let refuse = |fault: String| locate(variable, error!("model", "{name} {fault}"));
        let suffix = suffixes.into_iter().flatten().find(|suffix| name.ends_with(suffix));
        let find = |operand: &String| {
            let in_slice = suffix.and_then(|suffix| names.get(&format!("{operand}{suffix}")));
            let fault = match in_slice.or_else(|| names.get(operand)) {
                None => "is no variable",
                Some(index) if cuts[index].is_none() => "has no cut points, and so no raw value",
                Some(index) if formula(index).is_some() => "is itself derived",
                Some(index) => return Ok(index as u32),
            };
            Err(refuse(format!("is derived from {operand:?}, which {fault}")))
        };
        let operands = [find(&own.operands[0])?, find(&own.operands[1])?];
        if found.len() == MOST_FORMULAS {
            return Err(refuse(format!("is past the limit of {MOST_FORMULAS} derived readings")));
        }
        found.push(Derivation {
            variable: variable as u32,
            operator: own.operator as u32,
            operands,
        });
    }
    Ok(found)
}
