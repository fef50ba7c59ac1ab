//! Whose order a UAI or XDSL file's tables are in.
//!
//! For a child C whose parents are listed as A, B, with the last index fastest, the formats say
//! A, B, C. pyAgrum writes B, A, C in both, and pgmpy's UAI has C, B, A.

use super::xml::Element;
use crate::bayes::Variable;
use crate::input::Source;
use crate::{Error, Result, TableOrder, error};

/// The last release of pyAgrum that is known to reverse the parents.
const NEWEST_PYAGRUM: [u32; 2] = [3, 3];

/// Whether the order of a table's parents matters, given how many states each has.
pub fn parents_matter(sizes: impl Iterator<Item = usize>) -> bool {
    sizes.filter(|&states| states > 1).count() > 1
}

fn doubt(sign: &str, writer: &str) -> Error {
    error!(
        "ambiguous",
        "the order of the tables is in doubt: {sign}; give --table-order {} if {writer} wrote the \
         file, and otherwise --table-order standard",
        writer.to_lowercase()
    )
}

/// The program that an XDSL file says wrote it.
pub fn application<'a>(root: Element<'a>) -> Option<&'a str> {
    root.all("extensions").flat_map(|part| part.all("genie")).find_map(|part| part.attribute("app"))
}

/// pyAgrum names itself twice: as the application, and in a comment before the root.
pub fn of_xdsl(source: &Source, root: Element) -> Result<TableOrder> {
    let version = |text: &str, before: &str| {
        let rest = text.split_once(before)?.1.trim_start();
        let mut numbers = rest.split(|c: char| !c.is_ascii_digit()).map(str::parse::<u32>);
        Some([(); 2].map(|()| numbers.next().and_then(|number| number.ok()).unwrap_or(0)))
    };
    if let Some(order) = source.options().table_order {
        return Ok(order);
    }
    let in_comment = version(&source.text()[..root.offset()], "created by pyAgrum");
    let in_application = application(root).map(|app| version(&app.to_lowercase(), "agrum"));
    match in_application.unwrap_or(in_comment) {
        Some(version) if version <= NEWEST_PYAGRUM => Ok(TableOrder::PyAgrum),
        Some(_) => {
            Err(doubt("up to 3.3 pyAgrum reversed the parents, and this is later", "pyAgrum"))
        }
        None if in_comment.is_some() => Err(doubt(
            "it names both pyAgrum, which reverses the parents, and another writer",
            "pyAgrum",
        )),
        None => Ok(TableOrder::Standard),
    }
}

/// What a UAI file shows of its writer.
pub struct Signs<'a> {
    /// What follows the variables' sizes on their line.
    pub after_sizes: &'a str,
    /// The same for each scope.
    pub after_scopes: Vec<&'a str>,
    /// The text from the first table on.
    pub tables: &'a str,
    /// Whether the tables hold distributions with the child fastest, and with it slowest.
    pub sums_to_one: [bool; 2],
    /// Whether `--normalize` was given.
    pub will_rescale: bool,
}

/// `variables` have their tables as written.
pub fn of_uai(signs: &Signs, variables: &[Variable]) -> Result<TableOrder> {
    let sizes: Vec<_> = variables.iter().map(|variable| variable.states.len()).collect();
    let is_branched = |v: &Variable| parents_matter(v.parents.iter().map(|&parent| sizes[parent]));
    // pgmpy numbers the variables by their sizes as text, and gives a table two lines.
    let is_like_pgmpy = sizes.is_sorted_by_key(|size| size.to_string())
        && signs.tables.trim_end().lines().count() == 2 * variables.len();
    let is_symmetric = |v: &Variable| transposed(&v.numbers, v.states.len()) == v.numbers;
    match signs.sums_to_one {
        [false, true] => return Ok(TableOrder::Pgmpy),
        [true, true]
            if is_like_pgmpy && variables.iter().any(|v| is_branched(v) || !is_symmetric(v)) =>
        {
            let sign = "they sum to 1 both in the format's order and in pgmpy's";
            return Err(doubt(sign, "pgmpy"));
        }
        // Rescaling would hide the only sign.
        [false, false] if is_like_pgmpy && signs.will_rescale => {
            let sign = "they sum to 1 neither in the format's order nor in pgmpy's";
            return Err(doubt(sign, "pgmpy"));
        }
        _ => {}
    }
    let all_scopes = |test: fn(&str) -> bool| signs.after_scopes.iter().all(|rest| test(rest));
    if !variables.iter().any(is_branched) || !all_scopes(|rest| rest.trim_start().starts_with('#'))
    {
        Ok(TableOrder::Standard)
    } else if signs.after_sizes.ends_with(' ') && all_scopes(|rest| rest.starts_with("   # ")) {
        Ok(TableOrder::PyAgrum)
    } else {
        let sign = "each scope has a comment, as from pyAgrum, which reverses the parents";
        Err(doubt(sign, "pyAgrum"))
    }
}

/// A table that was written with the child slowest, with it fastest.
pub fn transposed<N: Copy>(table: &[N], states: usize) -> Vec<N> {
    let rows = table.len() / states;
    (0..table.len()).map(|entry| table[entry % states * rows + entry / states]).collect()
}
