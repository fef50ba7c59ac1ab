//! Gibbs sampling and d-separation through the C API.

use surmise_ffi_tests::{Program, c_floats};
use surmise_testing::{data, read_json};

#[test]
fn asia_is_sampled_and_separated() {
    let expected = read_json(data!("bn/asia.expected.json"));
    let marginals = expected["cases"][1]["marginals"].as_object().unwrap();
    let names: String =
        marginals.keys().map(|name| format!("MODEL_{},", name.to_uppercase())).collect();
    let header =
        format!("#include \"model.h\"\nstatic const uint32_t variables[] = {{{names}}};\n")
            + &c_floats(
                "truths",
                marginals.values().map(|marginal| marginal["yes"].as_f64().unwrap()),
            );
    Program::new("gibbs-asia")
        .source("ffi-tests/c/gibbs.c")
        .model("model", data!("bn/asia.bif"), &["--method=gibbs", "--strip-names"])
        .header("expected.h", &header)
        .run_everywhere()
        .record(
            "Gibbs sampling (four chains of 500 sweeps, two readings) and d-separation on asia.",
        );
}
