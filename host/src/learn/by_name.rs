//! The columns in the order of their names. The search for arcs is random and has ties, so it takes
//! them in that order, and finds the same graph however the file lays them out.

use itertools::Itertools;

use super::Data;
use super::search::Rules;

pub(super) struct ByName {
    /// The column at each sorted place, and each column's place.
    columns: Vec<usize>,
    places: Vec<usize>,
}

fn arranged(data: &Data, order: &[usize]) -> Data {
    let columns = order.iter().map(|&column| data.columns[column].clone()).collect();
    Data { columns, ticks: data.ticks.clone() }
}

impl ByName {
    /// The columns before `first_child` are the previous tick's, and stay before the others.
    pub fn new(data: &Data, first_child: usize) -> Self {
        let mut columns: Vec<_> = (0..data.columns.len()).collect();
        columns.sort_by_cached_key(|&column| {
            let name = &data.columns[column].name;
            (column >= first_child, name.to_lowercase(), name)
        });
        let mut places = vec![0; columns.len()];
        columns.iter().enumerate().for_each(|(place, &column)| places[column] = place);
        Self { columns, places }
    }

    pub fn sorted(&self, data: &Data) -> Data {
        arranged(data, &self.columns)
    }

    pub fn unsorted(&self, sorted: &Data) -> Data {
        arranged(sorted, &self.places)
    }

    /// The same rules, for the sorted columns.
    pub fn rules(&self, mut rules: Rules) -> Rules {
        for (parent, child) in rules.required.iter_mut().chain(&mut rules.forbidden) {
            (*parent, *child) = (self.places[*parent], self.places[*child]);
        }
        rules
    }

    /// The file's graph, from one over the sorted columns.
    pub fn parents(&self, sorted: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let of_place =
            |&place: &usize| sorted[place].iter().map(|&at| self.columns[at]).sorted().collect();
        self.places.iter().map(of_place).collect()
    }
}
