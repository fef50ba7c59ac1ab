//! The monitors, which run from their images a tick at a time, as firmware runs them.

mod filter;
mod healthy;
mod image;
mod row;
mod tick;

pub use filter::Filter;
pub use healthy::Healthy;
