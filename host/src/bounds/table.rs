//! The CSV `cause,effect,probability` for noisy-OR, or `cause,effect,weight` for sigmoid.

use rustc_hash::FxHashMap;
use surmise::bounds::Link;

use super::layered::{Layered, variable};
use crate::bayes::Network;
use crate::input::{Absent, NameList, Settled, Source, Spellings, Table, is_dash};
use crate::mdp::table::PROBABILITY;
use crate::{Error, Result, error};

/// What the rows say about one variable. Offsets are kept for errors.
#[derive(Clone, Default)]
struct Draft {
    base: Option<(f64, usize)>,
    arcs: Vec<(usize, f64)>,
}

pub fn read(source: &Source, table: &Table) -> Result<Layered> {
    let (link, value) = match (table.column_among(PROBABILITY)?, table.column_among(&["weight"])?) {
        (Some(column), None) => (Link::NoisyOr, column),
        (None, Some(column)) => (Link::Sigmoid, column),
        _ => {
            let cause = "the header needs either a column \"probability\", for noisy-OR, or a column \"weight\", for sigmoid";
            return Err(table.at_header(Error::new("syntax", cause)));
        }
    };
    let (cause, effect) =
        (table.holds_names(table.column("cause")?), table.holds_names(table.column("effect")?));

    // R fills an empty cell with NA, and people with a dash. But a cause that is really named so
    // has a prior, which puts its name among the effects.
    let is_mark = |name: &str| Absent(None).includes(name) || is_dash(name);
    let mut named = NameList::default();
    table.for_each_row(|row| {
        let name = row.name(effect)?;
        is_mark(name).then(|| named.insert(name));
        Ok(())
    })?;
    let is_nothing = |cause: &str| is_mark(cause) && named.place_of(cause).is_none();
    let (mut spellings, mut rows) = (Spellings::default(), Vec::new());
    table.for_each_row(|row| {
        let from = Some(row.text(cause)).filter(|from| !is_nothing(from));
        let from = from.map(|from| spellings.add(from, row.offset()));
        let to = spellings.add(row.name(effect)?, row.offset());
        rows.push((from, to, row.number(value)? + 0.0, row.offset()));
        Ok(())
    })?;
    if rows.is_empty() {
        return Err(table.no_rows());
    }
    let Settled { names, numbers, offsets } = spellings.settle("the names", source)?;

    let (mut drafts, mut arc_offsets) = (vec![Draft::default(); names.len()], FxHashMap::default());
    for (from, to, value, offset) in rows {
        let number = |spelling: u32| numbers[spelling as usize] as usize;
        let (parent, child) = (from.map(number), number(to));
        let refuse = |fault: String| {
            let subject = match parent {
                Some(parent) => format!("the edge {} -> {}", names[parent], names[child]),
                None => format!("{} with no cause", names[child]),
            };
            Err(source.locate(offset, error!("model", "{subject} {fault}")))
        };
        if link == Link::NoisyOr && !(0.0..=1.0).contains(&value) {
            return refuse(format!("has the probability {value}, outside [0, 1]"));
        }
        let earlier = match parent {
            Some(parent) => {
                drafts[child].arcs.push((parent, value));
                arc_offsets.insert((parent, child), offset)
            }
            None => drafts[child].base.replace((value, offset)).map(|base| base.1),
        };
        if let Some(earlier) = earlier {
            let line = source.line_at(earlier);
            return refuse(format!("is repeated; it was first on line {line}"));
        }
    }

    let variables = names.iter().zip(&drafts).zip(&offsets).map(|((name, draft), &first_offset)| {
        let refuse = |offset, cause: String| Err(source.locate(offset, Error::new("model", cause)));
        match draft.base {
            None if draft.arcs.is_empty() => {
                refuse(first_offset, format!("{name} has no prior; give it one in a row with an empty cause"))
            }
            Some((prior, offset)) if draft.arcs.is_empty() && !(0.0..=1.0).contains(&prior) => {
                refuse(offset, format!("{name} has no cause, so {prior} is its prior probability, which is outside [0, 1]"))
            }
            base => Ok(variable(link, name, base.map_or(0.0, |base| base.0), &draft.arcs)),
        }
    });
    let locate = |index: usize, error| source.locate(offsets[index], error);
    let title = source.path().file_stem().unwrap_or_default().to_string_lossy();
    let network = Network::located(&title, variables.collect::<Result<_>>()?, locate)?;
    Ok(Layered { link, network })
}
