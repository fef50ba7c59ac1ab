//! Monitors that are learned from healthy logs alone.

mod blame;
mod calibrate;
mod compile;
mod file;
mod findings;
mod kind;
mod learner;
mod least_squares;
mod log;
mod model;
mod parents;
mod series;
mod standalone;
mod tally;

pub use blame::blamed;
pub use compile::{Parts, memory_bytes};
pub(crate) use file::read;
pub use findings::{Findings, HeldOut, LEAST_HELD_OUT, misfit};
pub use learner::{Readings, learn};
pub use log::{Replay, reading, switch};
pub use model::{Healthy, MOST_SENSORS, Regression, Sensor, Term};
pub use tally::{Tally, auc};
