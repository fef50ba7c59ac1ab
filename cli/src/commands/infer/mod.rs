//! `surmise infer`.

mod bounds;
mod cases;
mod each;
mod filter;
mod flags;
mod healthy;
mod log;
mod plot;
mod recall;
mod run;
mod show;
mod solve;

pub use flags::Infer;
