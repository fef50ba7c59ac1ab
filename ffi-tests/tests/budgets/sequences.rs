//! HMMs, two-slice networks and grammars.

use crate::{assert_short, keeps_to_its_budget, program, with_model};

const HMM_CALLS: [&str; 4] = ["filter", "smooth", "decode", "train"];

#[test]
fn small_hmms_are_sliced_alike_on_every_board() {
    assert_short(&program("hmm-small", "hmm").run_everywhere(), &HMM_CALLS);
}

#[test]
fn large_hmms_keep_to_a_budget() {
    keeps_to_its_budget(program("hmm-large", "hmm").flag("-DLARGE"), &HMM_CALLS);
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
    let text = format!("network large {{}}\n{variables}{tables}");
    let program = with_model(program("filter", "filter"), "large.bif", &text, &[]);
    keeps_to_its_budget(program, &["advance", "predict"]);
}

#[test]
fn a_large_grammar_keeps_to_a_budget() {
    let each = |rule: &dyn Fn(usize) -> String| (0..250).map(rule).collect::<String>();
    let text = each(&|n| format!("S -> N{n} [0.002] | N0 N{n} [0.002]\n"))
        + &each(&|n| format!("N{n} -> 'a' [0.4] | 'b' [0.3] | N0 N{} [0.3]\n", (n * 7 + 1) % 250));
    let program = with_model(program("grammar", "grammar"), "large.pcfg", &text, &[]);
    keeps_to_its_budget(program, &["parse"]);
}
