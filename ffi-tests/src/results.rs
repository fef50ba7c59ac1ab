//! What a program measured on each target.

use std::collections::BTreeMap;

use surmise_testing::repository;

use crate::Board;
use crate::footprint::{BOARDS, Footprint, Row};

/// What one program printed on each target.
pub struct Results {
    name: String,
    outputs: BTreeMap<Board, String>,
}

/// The name and the value of each figure that a program printed.
pub fn figures(output: &str) -> impl Iterator<Item = (&str, u64)> {
    let lines = output.lines().filter_map(|line| line.strip_prefix("figure ")?.split_once(' '));
    lines.map(|(value, name)| (name, value.parse().unwrap()))
}

/// The hash of a program's answers, if it passed.
pub fn digest(output: &str) -> Option<&str> {
    output.lines().find_map(|line| line.strip_prefix("passed with digest "))
}

impl Results {
    pub(crate) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), outputs: BTreeMap::new() }
    }

    #[track_caller]
    pub(crate) fn add(&mut self, board: Board, output: String) {
        assert!(digest(&output).is_some(), "{} did not finish on {board:?}:\n{output}", self.name);
        if let Some((first, expected)) = self.outputs.first_key_value() {
            assert_eq!(
                digest(&output),
                digest(expected),
                "{}: {board:?} and {first:?} differ in bits",
                self.name
            );
        }
        println!("{} on {board:?}:\n{output}", self.name);
        self.outputs.insert(board, output);
    }

    /// What a target printed, if it ran.
    pub fn output(&self, board: Board) -> Option<&str> {
        self.outputs.get(&board).map(String::as_str)
    }

    /// The largest figure under a name, if the board ran.
    #[track_caller]
    pub fn figure(&self, board: Board, name: &str) -> Option<u64> {
        let largest = figures(self.output(board)?)
            .filter(|figure| figure.0 == name)
            .map(|figure| figure.1)
            .max();
        assert!(largest.is_some(), "{} reports no {name:?} on {board:?}", self.name);
        largest
    }

    /// Asserts that a figure is within its target.
    #[track_caller]
    pub fn at_most(&self, board: Board, name: &str, limit: u64) -> &Self {
        if let Some(value) = self.figure(board, name) {
            assert!(value <= limit, "{} on {board:?}: {name} is {value}, over {limit}", self.name);
        }
        self
    }

    /// Asserts that no figure has grown past its record, or with `SURMISE_RECORD` set, rewrites
    /// the record under this one-line description.
    #[track_caller]
    pub fn record(&self, description: &str) -> &Self {
        let mut rows: Vec<Row> = Vec::new();
        for (column, board) in BOARDS.into_iter().enumerate() {
            for (name, _) in figures(self.output(board).unwrap_or_default()) {
                if !rows.iter().any(|row| row.0 == name) {
                    rows.push((name, [None; 3]));
                }
                rows.iter_mut().find(|row| row.0 == name).unwrap().1[column] =
                    self.figure(board, name);
            }
        }
        let footprint = Footprint(repository("docs/footprint.md"));
        if std::env::var_os("SURMISE_RECORD").is_some() {
            assert!(BOARDS.iter().all(|board| board.is_selected()), "recording needs every board");
            footprint.record(&self.name, description, &rows);
        } else if let Err(growth) = footprint.check(&self.name, &rows) {
            panic!("{growth}; `make footprint` records it");
        }
        self
    }
}
