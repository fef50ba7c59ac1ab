//! Learning a dialogue policy from logs.

pub mod calls;
pub mod learn;
mod study;
mod timetable;
