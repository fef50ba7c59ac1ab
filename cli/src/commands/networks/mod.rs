//! Converting, drawing and reading the structure of models.

pub mod convert;
pub mod draw;
pub mod independent;
mod readings;
