//! Builds a C or C++ test against `libsurmise.a`, and runs it on the host (with ASan and UBSan)
//! and on emulated boards. `SURMISE_BOARDS=host,m4f` limits the targets, except in CI.

pub mod avr;
mod board;
mod chip;
mod footprint;
mod packing;
mod program;
mod results;
pub mod symbols;

use std::process::Command;

pub use board::{Board, scratch, tool};
pub use chip::Chip;
pub use footprint::Footprint;
pub use packing::{
    QUICK_BUILD, from_source, git_copy, pack, sysroot_flag, unpack_bundle, write_other_rust_library,
};
pub use program::Program;
pub use results::{Results, digest, figures};

/// Runs a command that must succeed, and returns both its outputs.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output =
        command.output().unwrap_or_else(|e| panic!("{command:?}: {e}; run tools/setup.sh"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?} ended with {}:\n{text}", output.status);
    text
}

/// A C definition of a constant array of floats.
pub fn c_floats(name: &str, values: impl IntoIterator<Item = f64>) -> String {
    let items: String = values.into_iter().map(|value| format!("{:e}f,", value as f32)).collect();
    format!("static const float {name}[] = {{{items}}};\n")
}

/// A C definition of a constant array of `uint32_t`.
pub fn c_integers(name: &str, values: impl IntoIterator<Item = u32>) -> String {
    let items: String = values.into_iter().map(|value| format!("{value}u,")).collect();
    format!("static const uint32_t {name}[] = {{{items}}};\n")
}
