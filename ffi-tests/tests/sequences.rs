//! Hidden Markov models, grammars and text classifiers through the C API.

use surmise_ffi_tests::{Program, c_floats, c_integers};
use surmise_testing::{Value, repository};

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        number => vec![number.as_f64().unwrap()],
    }
}

fn example(name: &str) -> String {
    repository("examples/models").join(name).to_str().unwrap().to_owned()
}

#[test]
fn an_hmm_is_filtered_smoothed_decoded_and_trained() {
    let symbols = [0, 0, 1, 0, 0, 2, 0, 1, 1, 0, 1, 1, 2, 1, 2, 2];
    let program = Program::new("hmm-drill")
        .header("log.txt", &symbols.map(|s| ["hum", "squeal", "rattle"][s]).join(" "));
    let (model, log) = (example("drill.json"), program.folder().join("log.txt"));
    let ask = |command, flag| {
        surmise_cli::run(["hmm", command, &model, log.to_str().unwrap(), flag]).unwrap()
    };
    let (decoded, trained) = (ask("decode", "--posteriors"), ask("train", "--iterations=1"));
    let state = |name: &Value| {
        ["sharp", "dull", "broken"].iter().position(|state| name == state).unwrap() as u32
    };
    let logs = [
        &decoded["log_likelihood"],
        &decoded["viterbi_log_probability"],
        &trained["log_likelihood"],
    ];
    let header = c_integers("symbols", symbols.map(|symbol| symbol as u32))
        + &c_integers("path", decoded["paths"][0].as_array().unwrap().iter().map(state))
        + &c_floats("posteriors", numbers(&decoded["posteriors"]))
        + &c_floats("logs", logs.into_iter().flat_map(numbers));
    program
        .source("ffi-tests/c/hmm.c")
        .model("model", &model, &["--strip-names"])
        .header("expected.h", &header)
        .run_everywhere()
        .record(
            "An HMM of 3 states and 3 symbols, on 16 steps: filter, trellis and trainer together.",
        );
}

#[test]
fn a_sentence_is_parsed() {
    Program::new("grammar-lift")
        .source("ffi-tests/c/grammar.c")
        .model("model", example("lift.pcfg"), &["--max-ram=4096"])
        .run_everywhere()
        .record("A grammar of 12 rules, on a sentence of 5 words.");
}

#[test]
fn texts_are_classified_and_learned() {
    const TEXT: &str = "It’s too COLD, too cold in the café";
    let program = Program::new("classifier-requests");
    let model = program.folder().join("topics.json").to_str().unwrap().to_owned();
    let flags = ["--method=bernoulli", "--max-flash=400"];
    let answer = surmise_cli::run(
        ["classify", &example("requests.csv"), "--text", TEXT, "-o", &model]
            .into_iter()
            .chain(flags),
    )
    .unwrap();
    let probabilities =
        answer["texts"][0]["probabilities"].as_object().unwrap().values().flat_map(numbers);
    program
        .source("ffi-tests/c/classifier.c")
        .model("model", &model, &flags[1..])
        .header("expected.h", &(format!("#define TEXT \"{TEXT}\"\n") + &c_floats("probabilities", probabilities)))
        .run_everywhere()
        .record("A quantised classifier of 3 labels on a text of 9 words, and a naive Bayes learner with its snapshots.");
}
