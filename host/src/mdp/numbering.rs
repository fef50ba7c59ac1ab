//! States and actions that are named by whole numbers keep those numbers, since that is how
//! firmware looks them up.

use crate::input::{NameList, Settled, could_be_number, whole_number};
use crate::{ReadOptions, Spelling};

/// For each name, the number that it asks for, if it is one. Where `1` and `1.0` stand among
/// fractions, or `1,0` among coordinates, they are not counts, and no name asks.
fn own_numbers(names: &[String]) -> Vec<Option<u64>> {
    let numbers: Vec<_> = names.iter().map(|name| whole_number(name)).collect();
    let is_fraction = |(name, number): (&String, &Option<u64>)| {
        number.is_none() && name.contains(['.', ',']) && could_be_number(name)
    };
    let mut distinct: Vec<_> = numbers.iter().flatten().collect();
    distinct.sort_unstable();
    let are_counts =
        !names.iter().zip(&numbers).any(is_fraction) && distinct.is_sorted_by(|a, b| a < b);
    if are_counts { numbers } else { vec![None; names.len()] }
}

/// Puts the whole numbers first, rising, and leaves the other names in their order. `3.0`, as
/// pandas writes it, becomes `3`.
pub(crate) fn in_order(settled: Settled, options: &ReadOptions) -> Settled {
    let own = own_numbers(&settled.names);
    if own.iter().all(Option::is_none) {
        return settled;
    }
    let mut order: Vec<_> = (0..own.len()).collect();
    order.sort_by_key(|&old| (own[old].is_none(), own[old]));
    let (mut names, mut places) = (NameList::default(), vec![0; own.len()]);
    for &old in &order {
        let name = &settled.names[old];
        let has_point = name.contains('.') && options.spelling != Some(Spelling::Exact);
        let plain = own[old].filter(|_| has_point).map(|number| number.to_string());
        places[old] = names.insert(plain.as_ref().unwrap_or(name)) as u32;
    }
    Settled {
        names,
        numbers: settled.numbers.iter().map(|&old| places[old as usize]).collect(),
        offsets: order.iter().map(|&old| settled.offsets[old]).collect(),
    }
}
