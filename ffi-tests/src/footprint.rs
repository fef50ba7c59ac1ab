//! The table in `docs/footprint.md`: a titled run of rows for each program, in the order of their names.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use rustix::fs::{FlockOperation, flock};

use crate::Board;

/// How much a figure may grow, in percent, before it must be recorded again.
const ALLOWED_GROWTH: u64 = 3;
/// What a program's first row starts with. Its name follows, so that links can lead there.
const TITLE: &str = "| <a id=\"";
/// The table's columns.
pub const BOARDS: [Board; 3] = [Board::M0, Board::M4F, Board::Rv32];

/// A figure's name, and its value on each board that ran.
pub type Row<'a> = (&'a str, [Option<u64>; 3]);

/// The page at this path, which ends with the table.
pub struct Footprint(pub PathBuf);

impl Footprint {
    /// Replaces or adds one program's rows. Any number of threads and processes may do so at once.
    pub fn record(&self, program: &str, description: &str, rows: &[Row]) {
        let mut text = format!("{program}\"></a>**{program}**: {description} | | | |\n");
        for (name, values) in rows {
            let cells = values.map(|value| value.map_or("–".into(), |value| value.to_string()));
            text += &format!("| {name} | {} |\n", cells.join(" | "));
        }
        // The folder is locked, since the page is replaced whole so that no reader sees half of it.
        let folder = File::open(self.0.parent().unwrap()).unwrap();
        flock(&folder, FlockOperation::LockExclusive).unwrap();
        let page = fs::read_to_string(&self.0).unwrap();
        let (opening, mut programs) = split(&page);
        programs.insert(program, &text);
        let parts: Vec<_> = [opening].into_iter().chain(programs.into_values()).collect();
        let draft = self.0.with_added_extension("new");
        fs::write(&draft, parts.join(TITLE)).unwrap();
        fs::rename(draft, &self.0).unwrap();
    }

    /// Names the first figure that has no record, or has grown past it.
    pub fn check(&self, program: &str, rows: &[Row]) -> Result<(), String> {
        let page = fs::read_to_string(&self.0).unwrap();
        let recorded = split(&page).1.remove(program).unwrap_or_default();
        for (name, values) in rows {
            let start = format!("| {name} |");
            let cells = recorded.lines().find_map(|line| line.strip_prefix(&start));
            let mut cells = cells.unwrap_or_default().split('|');
            for (value, board) in values.iter().zip(BOARDS) {
                let old = cells.next().and_then(|cell| cell.trim().parse::<u64>().ok());
                if *value > old.map(|old| old + old * ALLOWED_GROWTH / 100) {
                    let page = self.0.display();
                    return Err(format!(
                        "{program}: {name} on {board:?} is {value:?}, but {page} has {old:?}"
                    ));
                }
            }
        }
        Ok(())
    }
}

/// All that comes before the first program, and each program's text by its name.
fn split(page: &str) -> (&str, BTreeMap<&str, &str>) {
    let mut parts = page.split(TITLE);
    let opening = parts.next().unwrap();
    (opening, parts.map(|part| (part.split_once('"').unwrap().0, part)).collect())
}
