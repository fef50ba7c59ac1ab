//! Which spellings are one name.

use surmise::Random;
use surmise_host::input::identity;
use surmise_testing::{Folder, Json, assert_near, json};

/// Each reader that takes its names from the file, a file with `A` and `B` for two spellings, and
/// where the answer counts the names.
const READERS: [(&str, &str, &str); 5] = [
    ("info @f.csv", "state;action;next_state;p;r\n<A>;go;zzz9;1;0\nzzz9;go;<B>;1;1\n", "/states"),
    ("info @f.csv", "cause;effect;p\n;zzz9;0.1\nzzz9;<A>;0.5\n;<B>;0.2\n", "/variables"),
    ("learn @f.csv --method tree", "u;v\n<A>;x\n<B>;x\nzzz9;x\n", "/states/u"),
    ("hmm init @f.csv --states 2 --separator comma -o @h.json", "<A>;zzz9;<B>\n", "/symbols"),
    (
        "dialogue @f.csv --state u --discount 0.5",
        "dialogue;turn;u;action;reward\n1;1;<A>;go;0\n1;2;zzz9;go;0\n1;3;<B>;go;0\n",
        "/values",
    ),
];

fn count(folder: &Folder, line: &str, pointer: &str) -> usize {
    let answer = folder.run(line).pointer(pointer).unwrap().clone();
    let listed = answer.as_array().map(Vec::len).or(answer.as_object().map(|keys| keys.len()));
    listed.unwrap_or_else(|| answer.as_u64().unwrap() as usize)
}

#[test]
fn every_reader_merges_what_leaves_no_doubt() {
    let folder = Folder::default();
    for [one, other] in [
        ["caf\u{e9}", "cafe\u{301}"],
        ["1", "1.0"],
        ["01", "1"],
        ["1e+05", "100000"],
        ["worn", "Worn"],
        ["OK", "ok"],
        ["lowFlow", "LOWFLOW"],
        ["s1", "S1"],
        ["open", "ｏｐｅｎ"],
        ["straße", "STRASSE"],
        ["shut", "shut."],
    ] {
        for (line, text, pointer) in READERS {
            folder.with("f.csv", text.replace("<A>", one).replace("<B>", other));
            assert_eq!(count(&folder, line, pointer), 2, "{line}: {one}, {other}");
        }
    }
}

#[test]
fn every_reader_refuses_what_may_matter_until_a_flag_settles_it() {
    let folder = Folder::default();
    for [one, other] in
        [["Aa", "AA"], ["mW", "MW"], ["AaBb", "aabb"], ["b", "B"], ["low_flow", "low-flow"]]
    {
        for (line, text, pointer) in READERS {
            folder.with("f.csv", text.replace("<A>", one).replace("<B>", other));
            folder.refuses(line, &[one, other, "--exact-names", "--merge-names", "f.csv, line"]);
            assert_eq!(count(&folder, &format!("{line} --merge-names"), pointer), 2, "{line}");
            assert_eq!(count(&folder, &format!("{line} --exact-names"), pointer), 3, "{line}");
        }
    }
}

#[test]
fn names_that_differ_stay_apart() {
    let folder = Folder::default();
    for [one, other] in [
        ["1,1", "1,10"],
        ["1_12", "11_2"],
        ["-1", "1"],
        ["X_O", "XO_"],
        ["0e1", "0e2"],
        ["1/1", "2/2"],
        ["90071992547409921", "90071992547409922"],
    ] {
        for (line, text, pointer) in READERS {
            folder.with("f.csv", text.replace("<A>", one).replace("<B>", other));
            let line = format!("{line} --any-terminal");
            assert_eq!(count(&folder, &line, pointer), 3, "{line}: {one}");
        }
    }
}

#[test]
fn numbers_are_one_name_exactly_when_they_are_equal() {
    let mut random = Random::new(5);
    let mut draw = || {
        let value = f64::from(random.below(41) as i32 - 20) / 4.0;
        let forms = [
            format!("{value}"),
            format!("{value:.3}"),
            format!("{value:+07.2}"),
            format!("{value:.4e}"),
        ];
        (value, forms[random.below(4) as usize].clone())
    };
    for _ in 0..5_000 {
        let (one, other) = (draw(), draw());
        assert_eq!(identity(&one.1) == identity(&other.1), one.0 == other.0, "{one:?}, {other:?}");
    }
}

#[test]
fn a_name_keeps_its_commonest_spelling() {
    let learned = Folder::of("f.csv", "u,v\nLOW,Y\nLow,n\nLow,y\nhigh,y\n").run("learn @f.csv");
    assert_eq!(learned["states"], json!({"u": ["Low", "high"], "v": ["n", "y"]}));
}

#[test]
fn numbered_parts_are_ticks_only_for_a_user_who_asks() {
    let folder = Folder::default();
    let pumps = "network n { }
        variable Pump_0 { type discrete [ 2 ] { ok, bad }; }
        variable Pump_1 { type discrete [ 2 ] { ok, bad }; }
        probability ( Pump_0 ) { table 0.9, 0.1; }
        probability ( Pump_1 | Pump_0 ) { (ok) 0.8, 0.2; (bad) 0.3, 0.7; }";
    folder.with("m.bif", pumps).with("ticks.csv", "Pump\nbad\n?\n");
    assert_eq!(folder.run("infer @m.bif")["marginals"].fields().len(), 2);
    assert_eq!(folder.run("compile @m.bif -o @m")["method"], "junction");
    assert!(folder.run("sample @m.bif --rows 1")["csv"].text().starts_with("Pump_0,Pump_1"));

    let replay = folder.run("infer @m.bif --cases @ticks.csv");
    assert_eq!(replay["cases"][1]["marginals"]["Pump"]["bad"], 0.7);
    for flags in ["--method filter", "--query Pump"] {
        assert_eq!(folder.run(&format!("infer @m.bif {flags}"))["method"], "filter");
        assert_eq!(folder.run(&format!("compile @m.bif -o @m {flags}"))["method"], "dynamic");
    }
}

#[test]
fn a_cause_may_be_named_like_a_missing_value() {
    let folder = Folder::of("m.csv", "cause,effect,probability\n,NA,0.25\nNA,Pulse,0.8\n");
    let answer = folder.run("infer @m.csv --query Pulse");
    assert_near(&answer["marginals"]["Pulse"]["yes"], 0.2, 1e-9, "0.25 × 0.8");
}

#[test]
fn exact_names_keep_a_dialogues_marks_apart() {
    let folder =
        Folder::of("log.csv", "dialogue,turn,area,action,reward\n1,1,NA,ask,0\n1,2,?,ask,1\n");
    let states = |flag: &str| {
        let answer = folder.run(&format!("dialogue @log.csv --state area --discount 0.5 {flag}"));
        answer["policy"].fields().len()
    };
    assert_eq!([states(""), states("--exact-names")], [1, 2]);
}

#[test]
fn a_name_in_a_flag_may_hold_an_equals_sign() {
    let folder = Folder::default();
    let rows = ">=5,up,1\n>=5,up,2\n>=5,up,8\n>=5,down,9\n<5,down,3\n<5,down,7\n";
    folder.with("f.csv", format!("load,load>=5,x=y\n{rows}"));
    let arcs = "--require load,load>=5 --require load,x=y --max-parents 1";
    folder.run(&format!("learn @f.csv {arcs} --cuts x=y=5 --prior none -o @n.json"));
    for (flags, pointer, share) in [
        ("--given load=>=5", "/marginals/load>=5/up", 0.75),
        ("--given load>=5=down", "/marginals/load/<5", 2.0 / 3.0),
        ("--likelihood load>=5=1,0", "/marginals/load/<5", 2.0 / 3.0),
        ("--given x=y=8.5", "/marginals/load/<5", 1.0 / 3.0),
    ] {
        let answer = folder.run(&format!("infer @n.json {flags}"));
        assert_near(answer.pointer(pointer).unwrap(), share, 1e-12, flags);
    }
    folder.with("g.csv", "flu,t>=38\nyes,a\nno,b\nyes,b\nno,b\n");
    folder.run("learn @g.csv --noisy-or --target flu --off t>=38=b --folds 0");
}
