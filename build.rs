//! With the `header` feature, writes `surmise.h` to OUT_DIR. `make header`
//! copies it to `include/`, and the tests check that the copy is current.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "header")]
    header::generate();
}

#[cfg(feature = "header")]
mod header {
    use std::path::{Path, PathBuf};
    use std::{env, fs};

    macro_rules! errors {
        ($($variant:ident = $code:literal, $c_name:ident, $text:literal;)*) => {
            const ERRORS: &[(&str, i32, &str)] = &[$((stringify!($c_name), $code, $text)),*];
        };
    }
    include!("src/error_list.rs");

    pub fn generate() {
        println!("cargo::rerun-if-changed=src/ffi");
        println!("cargo::rerun-if-changed=src/error_list.rs");
        let mut config = cbindgen::Config::from_file("src/ffi/cbindgen.toml").unwrap();
        config.header = Some(fs::read_to_string("src/ffi/conventions.txt").unwrap());
        config.after_includes =
            Some(version() + &error_codes() + &macros_under(Path::new("src/ffi")));
        cbindgen::Builder::new()
            .with_config(config)
            .with_src("src/ffi/mod.rs")
            .generate()
            .unwrap()
            .write_to_file(PathBuf::from(env::var("OUT_DIR").unwrap()).join("surmise.h"));
    }

    fn version() -> String {
        let define = |part| {
            let number = env::var(format!("CARGO_PKG_VERSION_{part}")).unwrap();
            format!("#define SURMISE_VERSION_{part} {number}\n")
        };
        "\n/** The release that this header belongs to. */\n".to_owned()
            + &["MAJOR", "MINOR", "PATCH"].map(define).concat()
    }

    fn error_codes() -> String {
        let define = |(name, code, text): &(&str, i32, &str)| {
            format!("\n/** Error: {text}. */\n#define {name} ({code})")
        };
        ERRORS.iter().map(define).collect::<String>() + "\n"
    }

    /// Joins the `.h.in` files, which hold the macros that Rust cannot express.
    fn macros_under(path: &Path) -> String {
        if path.is_dir() {
            let mut entries: Vec<_> =
                fs::read_dir(path).unwrap().map(|e| e.unwrap().path()).collect();
            entries.sort();
            entries.iter().map(|entry| macros_under(entry)).collect()
        } else if path.extension().is_some_and(|extension| extension == "in") {
            format!("\n{}", fs::read_to_string(path).unwrap())
        } else {
            String::new()
        }
    }
}
