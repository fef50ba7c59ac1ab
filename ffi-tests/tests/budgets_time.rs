//! A budget bounds each call on HMMs, two-slice networks and grammars, whatever their size.

use surmise_ffi_tests::{Board, Program, Results};

const LARGE_ENOUGH: [Board; 2] = [Board::Host, Board::M4F];

#[track_caller]
fn assert_bounded(results: &Results, calls: &[&str]) {
    for call in calls {
        results.at_most(Board::M4F, &format!("{call}: instructions"), 20_000);
    }
}

/// Runs a program of `c/budgets/` on the model that has this text.
fn run_with_model(name: &str, extension: &str, text: &str) -> Results {
    let file = format!("large.{extension}");
    let program = Program::new(&format!("budgets-{name}")).header(&file, text);
    let path = program.folder().join(file);
    program
        .source(format!("ffi-tests/c/budgets/{name}.c"))
        .model("model", path, &["--strip-names"])
        .run_on(&LARGE_ENOUGH)
}

const HMM_CALLS: [&str; 4] = ["filter", "smooth", "decode", "train"];

#[test]
fn small_hmms_are_sliced_alike_on_every_board() {
    let program = Program::new("budgets-hmm-small").source("ffi-tests/c/budgets/hmm.c");
    assert_bounded(&program.run_everywhere(), &HMM_CALLS);
}

#[test]
fn large_hmms_keep_to_a_budget() {
    let program = Program::new("budgets-hmm-large").source("ffi-tests/c/budgets/hmm.c");
    assert_bounded(&program.flag("-DLARGE").run_on(&LARGE_ENOUGH), &HMM_CALLS);
}

#[test]
fn a_large_two_slice_network_keeps_to_a_budget() {
    let list = |count: usize, item: &dyn Fn(usize) -> String| {
        (0..count).map(item).collect::<Vec<_>>().join(", ")
    };
    let row = |peak: usize| {
        let chance = |state| if state == peak { "0.99702" } else { "0.00001" };
        list(300, &|state| if state == 0 { "0" } else { chance(state) }.into())
    };
    let (mut variables, mut tables) = (String::new(), String::new());
    for slice in ["0", "t"] {
        let mut declare = |name: &str, states: usize| {
            let names = list(states, &|state| format!("v{state}"));
            variables +=
                &format!("variable {name}_{slice} {{ type discrete [{states}] {{ {names} }}; }}\n");
        };
        declare("Level", 300);
        declare("Gauge", 300);
        declare("Mode", 2);
        tables += &format!(
            "probability (Mode_{slice} | Level_{slice}) {{ (v1) 0.9, 0.1; default 0.3, 0.7; }}\n"
        );
        tables += &format!(
            "probability (Gauge_{slice} | Mode_{slice}) {{ (v0) {}; (v1) {}; }}\n",
            row(1),
            row(2)
        );
        for sensor in 0..400 {
            declare(&format!("S{sensor}"), 2);
            tables += &format!(
                "probability (S{sensor}_{slice} | Mode_{slice}) {{ (v0) 0.6, 0.4; (v1) 0.55, 0.45; }}\n"
            );
        }
    }
    tables += &format!("probability (Level_0) {{ table {}; }}\n", row(1));
    tables +=
        &format!("probability (Level_t | Level_0) {{ (v1) {}; default {}; }}\n", row(1), row(7));
    let results =
        run_with_model("filter", "bif", &format!("network large {{}}\n{variables}{tables}"));
    assert_bounded(&results, &["advance", "predict"]);
}

#[test]
fn a_large_grammar_keeps_to_a_budget() {
    let each = |rule: &dyn Fn(usize) -> String| (0..250).map(rule).collect::<String>();
    let text = each(&|n| format!("S -> N{n} [0.002] | N0 N{n} [0.002]\n"))
        + &each(&|n| format!("N{n} -> 'a' [0.4] | 'b' [0.3] | N0 N{} [0.3]\n", (n * 7 + 1) % 250));
    assert_bounded(&run_with_model("grammar", "pcfg", &text), &["parse"]);
}
