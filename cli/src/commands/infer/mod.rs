//! `surmise infer`.

mod bounds;
mod cases;
mod each;
mod filter;
mod flags;
mod log;
mod run;
mod show;
mod solve;

pub use flags::Infer;
