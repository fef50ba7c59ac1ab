//! The table of a Markov decision process.

use surmise_testing::{Folder, assert_near, json};

const HEADER: &str = "state,action,next_state,probability,reward";

#[test]
fn a_mistyped_next_state_is_refused_until_it_is_declared_terminal() {
    let model = |state: &str, next: &str| {
        Folder::of(
            "m.csv",
            format!("{HEADER}\n{state},go,{state},0.5,1\n{state},go,{next},0.5,1\n"),
        )
    };
    for (state, next) in [
        ("worn", "wron"),
        ("worn", "wor"),
        ("worn", "w0rn"),
        ("Pump3", "pumpp3"),
        ("s_1", "s1"),
        ("worn", "*"),
        ("worn", "**worn**"),
        ("worn", "'worn'"),
        ("worn", "#N/A"),
    ] {
        let folder = model(state, next);
        folder.refuses("info @m.csv", &["line 3", next, "--terminal"]);
        for flag in [format!("--terminal {next}"), "--any-terminal".into()] {
            assert_eq!(folder.run(&format!("info @m.csv {flag}"))["terminal_states"], 1);
        }
    }
    for (state, next) in [
        ("s1", "s2"),
        ("s1", "s10"),
        ("stage", "stage2"),
        ("a", "b"),
        ("s1", "t1"),
        ("1", "-1"),
        ("5", "T"),
    ] {
        assert_eq!(model(state, next).run("info @m.csv")["terminal_states"], 1);
    }
    let folder = Folder::of("m.csv", format!("{HEADER}\nok,*,ok,1,1\n"));
    folder.refuses("info @m.csv", &["line 2", "\"*\""]);
}

#[test]
fn two_spellings_that_each_have_rows_are_not_merged() {
    let folder = Folder::of("m.csv", format!("{HEADER}\n1.1,go,1.10,1,1\n1.10,go,1.1,1,5\n"));
    folder.refuses("info @m.csv --normalize", &["\"1.1\"", "\"1.10\"", "--exact-names"]);
    let solved = folder.run("solve @m.csv --horizon 1 --exact-names");
    assert_eq!(solved["values"], json!({"1.1": 1.0, "1.10": 5.0}));
}

#[test]
fn done_ends_the_episode_wherever_it_lands() {
    // State 2 is also reached without an end, and then goes on paying. State 3 is a hole.
    let rows = "0,0,1,0.5,0,False\n0,0,2,0.5,0,False\n1,0,2,0.5,8,True\n1,0,3,0.5,0,True\n2,0,2,1,1,0\n3,0,3,1,0,TRUE\n";
    let folder = Folder::of("m.csv", format!("{HEADER},terminated\n{rows}"));
    let values = &folder.run("solve @m.csv --discount 0.5")["values"];
    for (state, value) in [("0", 1.5), ("1", 4.0), ("2", 2.0), ("3", 0.0), ("done", 0.0)] {
        assert_near(&values[state], value, 1e-9, state);
    }
    folder.with("m.csv", format!("{HEADER},done\n0,0,0,1,1,maybe\n"));
    folder.refuses("info @m.csv", &["line 2", "maybe"]);
}

#[test]
fn costs_are_minimised_and_barred_actions_are_never_taken() {
    let rows = "u;dear;u;100%;$3\nu;cheap;u;1;$2\nu;barred;u;1;inf\nu;absent;u;0;0\nu;absent;v;0;0\nv;cheap;v;0;0\n";
    let folder = Folder::of("m.csv", format!("From;Decision;To;Prob;Cost ($)\n{rows}"));
    let solved = folder.run("solve @m.csv --discount 0.5");
    assert_eq!(solved["policy"], json!({"u": "cheap", "v": null}));
    assert_near(&solved["values"]["u"], 4.0, 1e-9, "2 + 1 + ½ + …");
    folder.with("m.csv", format!("{HEADER}\nu,go,v,1,1\nv,go,u,1,-inf\n"));
    folder.refuses("info @m.csv", &["line 3", "\"v\"", "infinitely bad"]);
}

#[test]
fn a_row_is_rescaled_only_if_its_digits_explain_its_sum() {
    for (row, is_explained) in [
        ("0.333 0.333 0.333", true),
        ("33% 33% 33%", true),
        ("0.17 0.17 0.17 0.17 0.17 0.17", true),
        ("0.13 0.88", true),
        ("0.330 0.330 0.330", false),
        ("0.49 0.50", false),
        ("0.2 0.3 0.4", false),
        ("0.98 0.00 0.00 0.00 0.00 0.00", false),
    ] {
        let each = |form: &dyn Fn(usize, &str) -> String| -> String {
            row.split(' ').enumerate().map(|(index, p)| form(index, p)).collect()
        };
        let (moves, count) =
            (each(&|next, p| format!("0,go,{next},{p},1\n")), row.split(' ').count());
        let blind = "T: * identity O: * uniform";
        for (name, text) in [
            ("m.csv", format!("{HEADER}\n{moves}")),
            ("m.pcfg", each(&|word, p| format!("S -> 'w{word}' [{p}]\n"))),
            ("m.mdp", format!("states: {count} actions: go T: go : * {row}")),
            ("m.pomdp", format!("states: {count} actions: 1 observations: 1 start: {row} {blind}")),
        ] {
            let outcome = Folder::of(name, text).try_run(&format!("info @{name}"));
            assert_eq!(outcome.is_ok(), is_explained, "{name}: {row}");
        }
    }
}

#[test]
fn a_policy_is_read_like_any_table() {
    let folder =
        Folder::of("m.csv", format!("{HEADER}\n1,low,1,1,3\n1,mid,1,1,6\n1,high,1,1,12\n"));
    folder.with("p.csv", "S;Decision;Prob;Note\n1.0;LOW;0,333;a\n01;Mid;33%;b\n1;high;0,333;c\n");
    let evaluated = folder.run("evaluate @m.csv --policy @p.csv --horizon 1");
    let mean = (0.333 * 3.0 + 0.33 * 6.0 + 0.333 * 12.0) / 0.996;
    assert_near(&evaluated["values"]["1"], mean, 1e-12, "the mean reward");
    assert_eq!(evaluated["unused_columns"], json!(["Note"]));
}

#[test]
fn a_cassandra_file_has_the_same_numbers_and_names() {
    let folder = Folder::default();
    let text = "states: 1 2 actions: Go T: go : * 1/4 75% R: GO : * : 02 −4";
    let solved = folder.with("m.mdp", text).run("solve @m.mdp --horizon 1");
    assert_eq!(solved["values"], json!({"1": -3.0, "2": -3.0}));
    // With places for names, its `1` would be the second state.
    folder.with("m.mdp", text.replace("02", "0")).refuses("info @m.mdp", &["unknown state \"0\""]);
}

#[test]
fn spacing_parts_two_names_only_where_each_is_complete() {
    let folder = Folder::default();
    let idle = format!("{HEADER}\nidle,go,a b,1,0\nidle,stop,a_b,1,0\na b,go,idle,1,1\n");
    folder.with("m.csv", format!("{idle}a_b,stop,idle,1,2\n"));
    folder.refuses("info @m.csv", &["\"a b\"", "\"a_b\"", "--merge-names"]);
    folder.with("m.csv", format!("{idle}a b,stop,idle,1,0\na_b,go,IDLE,1,0\na_b,stop,idle,1,2\n"));
    let values = &folder.run("solve @m.csv --horizon 1")["values"];
    assert_eq!(values, &json!({"idle": 0.0, "a b": 1.0, "a_b": 2.0}));
    folder.with("m.csv", format!("{HEADER}\nu,go on,u,1,1\nu,go-on,u,1,2\n"));
    assert_eq!(folder.run("solve @m.csv --horizon 1")["policy"]["u"], "go-on");
}

#[test]
fn a_header_is_told_of_its_own_missing_column() {
    let folder = Folder::of("m.csv", "cause,probability\nwear,0.1\n");
    folder.refuses("info @m.csv", &["\"effect\""]);
    folder.with("m.csv", format!("{HEADER},effect\nu,go,u,1,1,none\n"));
    assert_eq!(folder.run("info @m.csv")["unused_columns"], json!(["effect"]));
}
