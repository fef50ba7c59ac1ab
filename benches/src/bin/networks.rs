//! Times reading and compiling a network, and answering cases with a plan made for each.
//! Usage: networks MODEL CASES.json, where a case is a list of [variable, state] pairs.

use serde_json::json;
use surmise_benches::fastest;
use surmise_host::bayes::{Case, Exact, Reasoner};
use surmise_host::{CompileOptions, Model};

fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    let compile = || Model::load(&arguments[1]).unwrap().compile(&CompileOptions::default());
    let compile_seconds = fastest(0.3, compile);

    let model = Model::load(&arguments[1]).unwrap();
    let network = model.network().unwrap();
    let readings: Vec<Vec<(usize, usize)>> =
        serde_json::from_value(surmise_testing::read_json(&arguments[2])).unwrap();
    let query: Vec<_> = (0..network.variables().len()).collect();
    let case = |evidence| Case { evidence, query: query.clone(), ..Case::default() };
    let cases: Vec<_> = readings.into_iter().map(case).collect();
    let reasoner = Reasoner::<f64>::new(&network, Exact::Junction, None).unwrap();
    let answer = |case| reasoner.answer(case).unwrap();
    let seconds =
        fastest(0.5, || cases.iter().map(answer).collect::<Vec<_>>()) / cases.len() as f64;
    let first = answer(&cases[0]);
    let checksum: f64 = first.marginals.iter().map(|marginal| marginal[0]).sum();
    let report = json!({
        "compile_seconds": compile_seconds,
        "seconds": seconds,
        "checksum": checksum,
        "log_evidence": first.log_evidence,
    });
    println!("{report}");
}
