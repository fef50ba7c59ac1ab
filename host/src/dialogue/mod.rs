//! Learning a dialogue policy from logs (Singh, Kearns, Litman and Walker 1999): choose some
//! columns as the state, count the transitions, and solve the empirical MDP.

mod browse;
mod empirical;
mod held_out;
mod log;

pub use browse::{Browsing, Cell};
pub use empirical::{Empirical, Fit, Fitting};
pub use held_out::HeldOut;
pub use log::{Columns, Log, Trajectories};
