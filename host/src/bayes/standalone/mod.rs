//! Networks, monitors and influence diagrams as C that needs no library.
//!
//! The planner's circuit is given a form of number that no readings can take out of range. Its small
//! steps are written out straight, and the rest call a loop for their shape, as flash allows.

mod comments;
mod compile;
mod decisions;
mod flash;
mod form;
mod header;
mod kernel;
mod layout;
mod model;
mod range;
mod ratios;
mod source;
mod steps;
mod tables;
mod values;

pub use compile::{compile, compile_diagram};
