//! The shipped library and its header, as a linker and a compiler see them.

use std::process::Command;

use surmise_ffi_tests::{Board, Program, run, symbols};
use surmise_testing::repository;

fn selected() -> impl Iterator<Item = Board> {
    Board::ALL.into_iter().filter(|board| board.is_selected())
}

#[test]
fn no_export_can_allocate_panic_or_use_doubles() {
    for board in selected() {
        let faults = symbols::faults(board, board.library());
        assert!(
            faults.is_empty(),
            "{board:?} has {faults:#?} from {:#?}",
            symbols::culprits(board, board.library())
        );
    }
}

#[test]
fn the_symbol_check_sees_what_it_forbids() {
    let text = "#include <stdlib.h>\nvolatile double d; void *volatile p; char *end;\n\
                void *_sbrk(int n) { return end += n; }\n\
                __attribute__((noinline)) void panic(void) { d = d * 3.0; }\n\
                void test_main(void) { p = _sbrk(d); panic(); }\n";
    let program = Program::new("forbidden").header("main.c", text).flag("-fno-inline");
    let source = program.folder().join("main.c");
    let program = program.source(source);
    for board in selected().filter(|&board| board != Board::Host) {
        let faults = symbols::faults(board, &program.build(board)).join("\n");
        for kind in ["an allocator", "a panic path", "a double-precision helper"] {
            assert!(faults.contains(kind), "{board:?} missed {kind} in {faults}");
        }
    }
}

#[test]
fn no_function_reaches_itself() {
    let text = "volatile int n; void odd(void);\n\
                void test_main(void) { if (n--) odd(); n++; }\n\
                void odd(void) { if (n--) test_main(); n++; }\n";
    let control = Program::new("recursive").header("main.c", text).flag("-fno-inline");
    let source = control.folder().join("main.c");
    let control = control.source(source);
    for board in selected().filter(|&board| board != Board::Host) {
        assert_eq!(symbols::recursive(board, board.library()), [""; 0], "{board:?}");
        control.build(board);
        let object = control.folder().join(format!("{}-0.o", board.name()));
        assert_eq!(symbols::recursive(board, &object), ["odd", "test_main"], "{board:?}");
    }
}

#[test]
fn the_exports_are_exactly_the_headers_functions() {
    let header = std::fs::read_to_string(repository("include/surmise.h")).unwrap();
    let declarations = header
        .lines()
        .filter(|line| line.starts_with(char::is_alphabetic) && !line.starts_with("typedef"));
    let name = |line: &str| Some(line.split_once('(')?.0.rsplit([' ', '*']).next()?.to_owned());
    let mut declared: Vec<_> = declarations.filter_map(name).collect();
    declared.sort();
    assert!(declared.contains(&"surmise_status_name".to_owned()));
    for board in selected() {
        let mut exports = symbols::list(board, board.library(), &["-g", "--defined-only"]);
        exports.sort();
        assert_eq!(exports, declared, "{board:?}");
    }
}

#[test]
fn the_header_is_valid_c99_and_cpp11_with_no_padding() {
    for (compiler, language) in
        [("gcc", "-xc -std=c99"), ("clang", "-xc -std=c99"), ("g++", "-xc++ -std=c++11")]
    {
        let flags = "-pedantic -Wall -Wextra -Wpadded -Werror -fsyntax-only";
        run(Command::new(compiler)
            .args(language.split(' '))
            .args(flags.split(' '))
            .arg(repository("include/surmise.h")));
    }
}

#[test]
fn six_objects_together() {
    Program::new("six-objects")
        .source("ffi-tests/c/six_objects.c")
        .run_everywhere()
        .record("The six headline objects linked together, with the small noisy-OR.");
}
