//! A part of a long log that keeps its rare classes.

use itertools::Itertools;

use crate::learn::MISSING;

/// About `count` of the labelled rows, or all if they are fewer, in stretches of so many that are
/// spread evenly through each class. No class gets more than an equal share of what is left by
/// the rarer ones.
pub fn balanced_rows(classes: &[u16], count: usize, stretch: usize) -> Vec<usize> {
    let mut rows = Vec::new();
    let labelled = (0..classes.len()).filter(|&row| classes[row] != MISSING);
    let by_class = labelled.into_group_map_by(|&row| classes[row]).into_values();
    let by_class = by_class.sorted_by_key(|own| (own.len(), own[0])).collect_vec();
    for (own, left) in by_class.iter().zip((1..=by_class.len()).rev()) {
        let share = count.saturating_sub(rows.len()) / left;
        let stretches = own.chunks(stretch).collect_vec();
        let kept = share.div_ceil(stretch).clamp(1, stretches.len());
        rows.extend((0..kept).flat_map(|place| stretches[place * stretches.len() / kept]));
    }
    rows.sort_unstable();
    rows
}
