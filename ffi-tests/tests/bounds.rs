//! Bounds through the C API.

use surmise::Random;
use surmise::bounds::NoisyOr;
use surmise_ffi_tests::{Board, Program, c_floats, c_integers};
use surmise_host::Model;
use surmise_host::bounds::{Layered, Limits, Solver};
use surmise_testing::layered::Layers;

const CODE: &str = "library code bytes";
const GAP: &str = "gap in thousandths of a nat";

/// A case of a random network, to be answered in `max_ram` bytes and `work` units.
fn program(
    name: &str,
    (causes, findings, positives): (usize, usize, usize),
    max_ram: usize,
    work: u32,
    is_exact: bool,
) -> Program {
    let random = &mut Random::new(1);
    let layers = Layers::diagnosis(random, causes, findings);
    let evidence = layers.case(random, positives);
    let program = Program::new(name).header("model.csv", &layers.csv());
    let path = program.folder().join("model.csv");

    let model = Model::load(&path).unwrap();
    let solver = Solver::<f64>::new(model.get::<Layered>().unwrap(), Limits::default()).unwrap();
    let answer = solver.answer(&evidence, &(0..causes).collect::<Vec<_>>()).unwrap();
    let header = format!("#define WORK_LIMIT {work}u\n#define IS_EXACT {}u\n", u32::from(is_exact))
        + &c_integers("variables", evidence.iter().map(|reading| reading.0 as u32))
        + &c_integers("states", evidence.iter().map(|reading| reading.1 as u32))
        + &c_floats("truths", [answer.log_evidence.low, answer.log_evidence.high])
        + &c_floats("lows", answer.posteriors.iter().map(|range| range.low))
        + &c_floats("highs", answer.posteriors.iter().map(|range| range.high));
    program
        .source("ffi-tests/c/noisy_or.c")
        .model("model", path, &["--strip-names", &format!("--max-ram={max_ram}")])
        .header("expected.h", &header)
}

#[test]
fn a_small_network_is_exact_or_bounded_on_every_board() {
    program("noisy-or-exact", (60, 400, 8), 10_240, 10_000_000, true)
        .run_everywhere()
        .record("Noisy-OR with 60 causes and 400 findings; 8 positive and 20 negative, exact.")
        .at_most(Board::M4F, CODE, 26_000);
    program("noisy-or-bounded", (60, 400, 20), 10_240, 3_000_000, false).run_everywhere();
}

#[test]
fn the_first_bounds_are_useful_and_come_early() {
    program("noisy-or-first", (60, 400, 16), 10_240, 0, false)
        .run_everywhere()
        .record("Noisy-OR with 60 causes and 400 findings; 16 positive and 20 negative, up to the first bounds.")
        .at_most(Board::M4F, "whole run: instructions", 650_000)
        .at_most(Board::M4F, GAP, 36_000);
}

#[test]
fn the_small_object_is_exact_or_bounded_on_every_board() {
    let small = |name, positives, is_exact| {
        program(name, (60, 400, positives), 10_240, 10_000_000, is_exact)
            .flag("-DINIT=surmise_noisy_or_init_small")
            .run_everywhere()
    };
    small("noisy-or-small-exact", 8, true).at_most(Board::M4F, GAP, 1);
    small("noisy-or-small", 16, false)
        .record("The small noisy-OR object: 60 causes, and 16 positive and 20 negative findings.")
        .at_most(Board::M4F, "whole run: instructions", 1_300_000)
        .at_most(Board::M4F, GAP, 25_000);
}

#[test]
fn a_large_network_is_bounded_in_32_kilobytes() {
    let results = program("noisy-or-large", (600, 4000, 20), 32_768, 200_000_000, false)
        .run_on(&[Board::Host, Board::M4F]);
    results.record("Noisy-OR with 600 causes and 4,000 findings; 20 positive and 20 negative, for 2·10⁸ work units.");
}

#[test]
fn a_network_can_be_built_on_the_device() {
    Program::new("layered-builder")
        .source("ffi-tests/c/layered_builder.c")
        .run_everywhere()
        .record("The layered builder with noisy-OR, sigmoid and large-deviation bounds, on two causes and an effect.");
}

#[test]
fn the_size_macro_agrees_with_the_library() {
    let check = |(causes, effects, positives, exact)| {
        let words = 128 + NoisyOr::<f32>::memory_words(causes, effects, positives, exact);
        format!(
            "CHECK(SURMISE_NOISY_OR_MEMORY_WORDS({causes}, {effects}, {positives}, {exact}) == {words});"
        )
    };
    let checks = [(1, 1, 0, 0), (7, 33, 5, 3), (600, 4000, 41, 14)].map(check).concat();
    let program = Program::new("noisy-or-sizes")
        .header("sizes.c", &format!("#include \"check.h\"\nvoid test_main(void) {{ {checks} }}\n"));
    let source = program.folder().join("sizes.c");
    program.source(source).run_on(&[Board::Host]);
}
