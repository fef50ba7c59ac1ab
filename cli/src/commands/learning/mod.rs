//! Networks from data, and data from networks.

pub mod flags;
mod healthy;
mod learn;
mod logs;
pub mod sample;
mod show;
mod testing;
