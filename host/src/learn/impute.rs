//! Filling in missing cells at random, so that structure can be scored on complete data. Taking
//! turns with the search, this is stochastic structural EM (after Friedman 1997).

use surmise::Random;

use super::data::family;
use super::{Data, MISSING, Prior};

/// Fills each missing cell from its own column's frequencies.
pub(super) fn from_frequencies(data: &Data, random: &mut Random) -> Data {
    let mut filled = data.clone();
    for (index, column) in filled.columns.iter_mut().enumerate() {
        let counts = data.count(&[index]);
        for cell in column.cells.iter_mut().filter(|cell| **cell == MISSING) {
            *cell = random.choose(&counts).unwrap_or(0) as u16;
        }
    }
    filled
}

/// Counts tables from `filled`, then draws each cell that `data` lacks again, given the rest of its
/// row: one sweep of Gibbs sampling.
pub(super) fn redraw(data: &Data, filled: &mut Data, parents: &[Vec<usize>], random: &mut Random) {
    let families: Vec<_> =
        parents.iter().enumerate().map(|(child, parents)| family(parents, child)).collect();
    let table = |(child, family): (usize, &Vec<usize>)| {
        Prior::Laplace.table(filled.count(family), filled.states(child))
    };
    let tables: Vec<_> = families.iter().enumerate().map(table).collect();
    for (index, column) in data.columns.iter().enumerate() {
        // The tables that the column is in, with its stride in each.
        let place = |(family, table): (&'_ Vec<usize>, _)| {
            let place = family.iter().position(|&member| member == index)?;
            Some((family.clone(), table, data.entries(&family[place + 1..])))
        };
        let blanket: Vec<(_, &Vec<f64>, _)> =
            families.iter().zip(&tables).filter_map(place).collect();
        let mut weights = vec![0.0; column.states.len()];
        for row in (0..data.rows()).filter(|&row| column.cells[row] == MISSING) {
            filled.columns[index].cells[row] = 0;
            weights.fill(1.0);
            for (family, table, stride) in &blanket {
                let entries =
                    table[filled.entry(family, row).unwrap_or(0)..].iter().step_by(*stride);
                weights.iter_mut().zip(entries).for_each(|(weight, entry)| *weight *= entry);
                super::fit::normalise(&mut weights);
            }
            filled.columns[index].cells[row] = random.choose(&weights).unwrap_or(0) as u16;
        }
    }
}
