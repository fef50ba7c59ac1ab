//! Other desktops, cores, SDKs and installers. These are slow, so only `make test-platforms` runs them.

mod chips;
mod desktops;
mod freertos;
mod oldest_rust;
mod pico;
mod pip;
mod sdks;

const SURMISE: &str = env!("CARGO_BIN_EXE_surmise-under-test");
