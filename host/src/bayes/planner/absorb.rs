//! Multiplying a factor, in advance, into another that has all its variables: a prior into a
//! child's table, or a sensor's table into that of what it senses. Each saves two steps a run.

use smallvec::SmallVec;

use super::problem::{Problem, Scope};

/// The slices that a sensor adds to a table may bring it to this many entries.
const MAX_GROWN_ENTRIES: f64 = 128.0;
/// The product's entries stay above 2 to the minus this, which any form of number can use.
const MAX_DEPTH: i32 = 60;
/// A hub's factors are not all compared with each other.
const MAX_CANDIDATES: usize = 16;

/// The relevant factors in groups, each with the variables that are not sliced out of it.
pub(super) fn absorb(
    problem: &Problem,
) -> impl Iterator<Item = (SmallVec<[usize; 2]>, Scope)> + use<> {
    let factors = &problem.planner.factors;
    let is_free =
        |&v: &u32| problem.is_uncertain(v as usize) && problem.slicer(v as usize).is_none();
    let alone = |index: usize| {
        let scope = || factors[index].scope.iter().copied().filter(is_free).collect();
        problem.is_relevant[factors[index].owner].then(|| (SmallVec::from_elem(index, 1), scope()))
    };
    let mut groups: Vec<Option<(SmallVec<[usize; 2]>, Scope)>> =
        (0..factors.len()).map(alone).collect();
    for index in (0..groups.len()).rev() {
        let Some((members, scope)) = groups[index].take() else { continue };
        let entries_with = |other: &u32| {
            let (others, wider) = groups[*other as usize].as_ref()?;
            scope.iter().all(|variable| wider.contains(variable)).then_some(())?;
            let both: SmallVec<[usize; 8]> = others.iter().chain(&members).copied().collect();
            let (before, after) =
                (problem.size(&problem.sliced(others)), problem.size(&problem.sliced(&both)));
            let entries = after * problem.size(wider);
            let depth: i32 = both.iter().map(|&factor| factors[factor].depth).sum();
            (depth <= MAX_DEPTH && (after == before || entries <= MAX_GROWN_ENTRIES))
                .then_some((entries as usize, *other))
        };
        // A link of a chain has no reading to pair with, so it must stay in two tables.
        let has_link = scope.iter().any(|&variable| variable as usize >= problem.variables());
        let candidates = scope
            .first()
            .filter(|_| !has_link && !problem.question.keeps_tables)
            .map_or(&[][..], |&variable| &problem.planner.factors_of[variable as usize]);
        let host = candidates.iter().take(MAX_CANDIDATES).filter_map(entries_with).min();
        match host.and_then(|(_, host)| groups[host as usize].as_mut()) {
            Some((others, _)) => others.extend(members),
            None => groups[index] = Some((members, scope)),
        }
    }
    groups.into_iter().flatten()
}
