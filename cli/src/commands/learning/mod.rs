//! Networks from data, and data from networks.

pub mod learn;
pub mod sample;
mod show;
