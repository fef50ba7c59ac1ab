//! Networks from data, and data from networks.

pub mod flags;
mod healthy;
mod healthy_test;
mod learn;
mod logs;
pub mod sample;
mod show;
mod testing;
