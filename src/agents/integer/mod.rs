//! Learning in integers, for chips with no floating-point unit.

mod key;
pub(super) mod q;
mod rate;
