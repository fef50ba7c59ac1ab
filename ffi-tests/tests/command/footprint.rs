//! The tests keep the footprint table: they notice growth, and lose no row when they record at once.

use std::{fs, thread};

use surmise_ffi_tests::Footprint;

use crate::Desk;

const OPENING: &str = "# Footprint\n\n| | a | b | c |\n|---|--:|--:|--:|\n";

fn empty_table(desk: &Desk) -> Footprint {
    Footprint(desk.write("table.md", OPENING).path().join("table.md"))
}

#[test]
fn a_figure_may_grow_by_three_percent_of_its_own_record() {
    let desk = Desk::new();
    let table = empty_table(&desk);
    table.record("q", "Small.", &[("bytes", [Some(100), None, Some(200)])]);
    table.record("q-large", "Large.", &[("bytes", [Some(900); 3]), ("steps", [Some(900); 3])]);
    let passes = |program, name, values| table.check(program, &[(name, values)]).is_ok();
    assert!(passes("q", "bytes", [Some(103), None, Some(206)]));
    assert!(passes("q", "bytes", [None, None, Some(1)]));
    assert!(!passes("q", "bytes", [Some(104), None, None]));
    assert!(!passes("q", "bytes", [None, None, Some(207)]));
    assert!(!passes("q", "bytes", [None, Some(0), None]));
    assert!(!passes("q", "steps", [Some(1), None, None]));
    assert!(!passes("other", "bytes", [None, None, Some(1)]));
}

#[test]
fn recording_at_once_gives_the_page_that_recording_in_turn_gives() {
    let desks = [Desk::new(), Desk::new()];
    let [in_turn, at_once] = desks.each_ref().map(empty_table);
    let record = |table: &Footprint, program: u64, value| {
        table.record(&format!("p{program}"), "About.", &[("bytes", [Some(program + value); 3])]);
    };
    (0..16).for_each(|program| record(&in_turn, program, 9));
    thread::scope(|scope| {
        for program in 0..16 {
            let table = &at_once;
            scope.spawn(move || (0..=9).for_each(|value| record(table, program, value)));
        }
    });
    let page = fs::read_to_string(at_once.0).unwrap();
    assert_eq!(page, fs::read_to_string(in_turn.0).unwrap());
    assert_eq!(page.strip_prefix(OPENING).unwrap().lines().count(), 32);
}
