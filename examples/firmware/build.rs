//! Compiles the model whenever it changes.

use std::path::PathBuf;
use std::{env, fs};

use surmise_host::{CompileOptions, Model};

const MODEL: &str = "../models/pump.bif";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let compiled = Model::load(MODEL)?.compile(&CompileOptions::default())?;
    let (image, words) = (compiled.image(), compiled.memory_bytes() / 8);
    let source =
        format!("static IMAGE: &[u32] = &{image:?};\nconst MEMORY_WORDS: usize = {words};\n");
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("pump.rs"), source)?;
    println!("cargo::rerun-if-changed={MODEL}");
    println!("cargo::rustc-link-search={}", env::var("CARGO_MANIFEST_DIR")?);
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rustc-link-arg=-Tdefmt.x");
    Ok(())
}
