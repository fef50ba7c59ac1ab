//! Gibbs sampling and d-separation through the C API.

use surmise_ffi_tests::{Program, c_floats};
use surmise_host::bayes::{Case, Network};
use surmise_testing::networks::{Worlds, reading};
use surmise_testing::{data, load};

#[test]
fn asia_is_sampled_and_separated() {
    let network: Network = load(data!("bn/asia.bif"));
    let evidence = vec![reading(&network, "bronc", "yes"), reading(&network, "dysp", "no")];
    let worlds = Worlds::new(&network, &Case { evidence, ..Case::default() });
    let asked = ["asia", "tub", "smoke", "lung", "either", "xray"];
    let names = asked.map(|name| format!("MODEL_{},", name.to_uppercase())).concat();
    let chance_of_yes = |name| worlds.posterior(&[network.find(name).unwrap()])[0];
    let header =
        format!("#include \"model.h\"\nstatic const uint32_t variables[] = {{{names}}};\n")
            + &c_floats("truths", asked.map(chance_of_yes));
    Program::new("gibbs-asia")
        .source("ffi-tests/c/gibbs.c")
        .model("model", data!("bn/asia.bif"), &["--method=gibbs", "--strip-names"])
        .header("expected.h", &header)
        .run_everywhere()
        .record(
            "Gibbs sampling (four chains of 500 sweeps, two readings) and d-separation on asia.",
        );
}
