//! Exact inference through the C API.

mod cases;
mod floats;
mod integers;
