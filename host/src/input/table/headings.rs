//! When two headings are the same, and which stand over remarks.

use super::super::names::fold;

/// A heading whatever its letter case and spacing: `nextstate` for `Next State` and `next_state`.
pub(super) fn heading_key(heading: &str) -> String {
    fold(heading).replace(['_', '.'], "").replace(['′', '’'], "'")
}

/// Whether a heading is a name, perhaps with a unit after it, as in `Reward (€)`.
pub fn is_headed(heading: &str, name: &str) -> bool {
    let (heading, name) = (heading_key(heading), heading_key(name));
    let with_unit = heading.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '[']));
    heading == name || with_unit.is_some_and(|(bare, _)| !bare.is_empty() && bare == name)
}

/// Whether a heading is of remarks for people. A `note` may as well be music.
pub fn heads_remarks(heading: &str) -> bool {
    let names = ["notes", "comment", "comments", "remark", "remarks"];
    names.iter().any(|name| is_headed(heading, name))
}
