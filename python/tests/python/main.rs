//! Runs the package's tests, which are written in Python, and those that also need a board.
//! `PYTEST_ADDOPTS="-k NAME"` chooses among the first.

#![cfg(unix)]

mod agents;
mod interpreter;
mod same_bits;

use interpreter::python;
use surmise_ffi_tests::run;
use surmise_testing::repository;

#[test]
fn pytest_passes() {
    let flags = ["-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider"];
    println!("{}", run(python().args(flags).arg(repository("python/tests"))));
}

#[test]
fn the_stubs_agree_with_the_module() {
    let check = ["-m", "mypy.stubtest", "surmise._native", "--allowlist"];
    run(python().args(check).arg(repository("python/tests/python/unstubbed.txt")));
}
