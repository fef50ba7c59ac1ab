//! The CSV `cause,effect,probability` for noisy-OR, or `cause,effect,weight` for sigmoid.

use rustc_hash::FxHashMap;
use surmise::bounds::Link;

use super::{Layered, variable};
use crate::bayes::Network;
use crate::input::{NameList, Source, Table};
use crate::{Error, Result};

/// What the rows say about one variable. Offsets are kept for errors.
struct Draft {
    first_offset: usize,
    base: Option<(f64, usize)>,
    arcs: Vec<(usize, f64)>,
}

pub fn read(source: &Source, table: &Table) -> Result<Layered> {
    let (link, heading) = match ["probability", "weight"].map(|name| table.find_column(name)) {
        [Some(_), None] => (Link::NoisyOr, "probability"),
        [None, Some(_)] => (Link::Sigmoid, "weight"),
        _ => {
            let cause = "the header needs either a column \"probability\", for noisy-OR, or a column \"weight\", for sigmoid";
            return Err(table.at_header(Error::new("syntax", cause)));
        }
    };
    let (cause, effect, value) =
        (table.column("cause")?, table.column("effect")?, table.column(heading)?);

    let (mut names, mut drafts, mut arc_offsets) =
        (NameList::default(), Vec::new(), FxHashMap::default());
    table.for_each_row(|row| {
        let mut number = |name: &str| {
            let index = names.insert(name);
            drafts.resize_with(names.len(), || Draft {
                first_offset: row.offset(),
                base: None,
                arcs: Vec::new(),
            });
            index
        };
        let (from, to) = (row.text(cause), row.name(effect)?);
        let (parent, child) = ((!from.is_empty()).then(|| number(from)), number(to));
        let subject = || {
            if from.is_empty() {
                format!("{to} with no cause")
            } else {
                format!("the edge {from} -> {to}")
            }
        };
        let value = row.number(value)? + 0.0;
        if link == Link::NoisyOr && !(0.0..=1.0).contains(&value) {
            return Err(Error::new(
                "model",
                format!("{} has the probability {value}, outside [0, 1]", subject()),
            ));
        }
        let earlier = match parent {
            Some(parent) => {
                drafts[child].arcs.push((parent, value));
                arc_offsets.insert((parent, child), row.offset())
            }
            None => drafts[child].base.replace((value, row.offset())).map(|base| base.1),
        };
        earlier.map_or(Ok(()), |earlier| {
            Err(Error::new(
                "model",
                format!(
                    "{} is repeated; it was first on line {}",
                    subject(),
                    source.line_at(earlier)
                ),
            ))
        })
    })?;
    if drafts.is_empty() {
        return Err(table.at_header(Error::new("syntax", "there are no rows below the header")));
    }
    source.warn_of_two_spellings("the names", &names);

    let variables = names.iter().zip(&drafts).map(|(name, draft)| {
        let refuse = |offset, cause: String| Err(source.locate(offset, Error::new("model", cause)));
        match draft.base {
            None if draft.arcs.is_empty() => {
                refuse(draft.first_offset, format!("{name} has no prior; give it one in a row with an empty cause"))
            }
            Some((prior, offset)) if draft.arcs.is_empty() && !(0.0..=1.0).contains(&prior) => {
                refuse(offset, format!("{name} has no cause, so {prior} is its prior probability, which is outside [0, 1]"))
            }
            base => Ok(variable(link, name, base.map_or(0.0, |base| base.0), &draft.arcs)),
        }
    });
    let locate = |index: usize, error| source.locate(drafts[index].first_offset, error);
    let title = source.path().file_stem().unwrap_or_default().to_string_lossy();
    Ok(Layered {
        link,
        network: Network::located(&title, variables.collect::<Result<_>>()?, locate)?,
    })
}
