//! What every writer shares: whole files, and names that stay text.

pub(crate) mod c_code;
pub(crate) mod c_source;
mod chart;
mod files;
mod log_plot;

pub use chart::{Chart, Series};
pub use files::{NOTHING_STAGED, write_files};
pub use log_plot::{LogPlot, Panel};

/// Text for an XML or SVG element or attribute.
pub fn xml_text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' | '<' | '>' | '"' | '\'' | '\t' | '\n' => {
                escaped += &format!("&#{};", character as u32)
            }
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Whether a spreadsheet would take this cell for a formula.
fn looks_like_formula(cell: &str) -> bool {
    cell.trim_start_matches('\'').starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err()
}

/// Undoes the apostrophe that [`csv_text`] puts before a formula.
pub(crate) fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(cell)
}

/// A CSV file. A cell that a spreadsheet would run gets an apostrophe, which our readers drop.
pub fn csv_text<Cell: AsRef<str>>(
    rows: impl IntoIterator<Item = impl IntoIterator<Item = Cell>>,
) -> String {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows {
        for cell in row {
            let cell = cell.as_ref();
            let guarded = looks_like_formula(cell).then(|| format!("'{cell}"));
            writer.write_field(guarded.as_deref().unwrap_or(cell)).expect("memory takes any write");
        }
        writer.write_record(None::<&[u8]>).expect("memory takes any write");
    }
    String::from_utf8(writer.into_inner().expect("memory takes any write"))
        .expect("the cells were text")
}
