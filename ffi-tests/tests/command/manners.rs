//! Limits, encodings, outputs and pipes, for every kind of file.

use surmise_ffi_tests::run;

use crate::Desk;

#[test]
fn a_small_file_that_declares_a_huge_model_is_refused_in_little_memory() {
    let parents: Vec<_> = (0..40).map(|index| format!("p{index}")).collect();
    let each = |text: &str| parents.iter().map(|name| text.replace('@', name)).collect::<String>();
    let files = [
        ("states.bif", "variable a { type discrete [ 4000000000 ] { x, y }; }".to_owned()),
        (
            "table.bif",
            each("variable @ { type discrete [2] { x, y }; } probability (@) { table 0.5, 0.5; }\n")
                + &format!("variable c {{ type discrete [2] {{ x, y }}; }} probability (c | {}) {{ default 0.5, 0.5; }}", parents.join(",")),
        ),
        ("variables.uai", "BAYES\n4000000000\n2 2".to_owned()),
        ("states.uai", "BAYES\n3\n60000 60000 60000\n3\n1 0\n1 1\n3 0 1 2\n60000\n1".to_owned()),
        ("deep.xml", "<BIF>".repeat(200_000)),
        ("deep.net", format!("node a {{ states = (\"x\"); }} potential (a) {{ data = {}", "(".repeat(200_000))),
        ("deep.json", "[".repeat(200_000)),
        ("states.pomdp", "discount: 0.9\nvalues: reward\nstates: 2000000000\nactions: 9\nobservations: 9\nT: * uniform".to_owned()),
        ("dense.pomdp", "discount: 0.9\nvalues: reward\nstates: 90000\nactions: 90\nobservations: 9\nT: * uniform\nO: * uniform".to_owned()),
        ("dense.mdp", "discount: 0.9\nvalues: reward\nstates: 90000\nactions: 90\nT: * : * : * 0.1".to_owned()),
    ];
    let desk = Desk::new();
    for (name, text) in files {
        let line = format!("ulimit -d 200000 -t 20; RAYON_NUM_THREADS=2 surmise info {name}");
        let output = desk.write(name, text).shell(&line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{name}: {message}");
        assert!(message.starts_with(&format!("error: {name}")), "{name}: {message}");
    }
}

#[test]
fn every_model_reads_the_same_as_windows_saves_it() {
    let desk = Desk::new();
    let mut names: Vec<_> = run(&mut desk.shell("ls")).lines().map(str::to_owned).collect();
    for format in ["xml", "net", "xdsl", "uai"] {
        desk.json(&format!("convert pump.bif other.{format}"));
        names.push(format!("other.{format}"));
    }
    names.retain(|name| desk.outcome(&format!("info {name}")).0 == Some(0));
    assert!(names.len() >= 8);
    for name in names {
        let text = format!("\u{feff}{}", desk.read(&name).replace('\n', "\r\n"));
        let wide: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let (loud, facts) = (name.to_uppercase(), desk.json(&format!("info {name}")));
        for bytes in [text.into_bytes(), wide] {
            assert_eq!(desk.write(&loud, bytes).json(&format!("info {loud}")), facts);
        }
    }
}

#[test]
fn another_encoding_is_refused_until_it_is_named() {
    let (desk, solve) = (Desk::new(), "solve old.csv --discount 0.5");
    let text = b"state,action,next_state,probability,reward\narr\xeat,go,arr\xeat,1,1\n";
    desk.write("old.csv", text).refuses(solve, 1, &["old.csv, line 2", "--encoding"]);
    assert_eq!(desk.json(&format!("{solve} --encoding windows-1252"))["policy"]["arrêt"], "go");
}

#[test]
fn outputs_are_whole_and_never_replace_an_input() {
    let desk = Desk::new();
    let before = desk.read("pump.bif");
    run(&mut desk.shell("ln -s pump.bif link.bif; ln -s pump.bif out.h; mkdir blocked.h"));
    for arguments in
        ["convert pump.bif ./pump.bif", "convert pump.bif link.bif", "compile pump.bif -o out"]
    {
        desk.refuses(arguments, 1, &["input"]);
    }
    desk.refuses("compile pump.bif -o blocked", 1, &["blocked.h"]);
    assert_eq!(desk.read("pump.bif"), before);
    assert_eq!(run(&mut desk.shell("ls -A | grep -c -e '^out' -e '^blocked' -e tmp")).trim(), "2");
}

#[test]
fn ctrl_c_leaves_no_temporary_file() {
    let desk = Desk::new();
    desk.write("wide.csv", "state,action,next_state,probability,reward\n0,go,1000000,1,1\n");
    // The signal is sent once a temporary file is seen. A run may end before it arrives.
    let script = r#"for try in {1..30}; do
        "$0" compile wide.csv --discount 0.5 -o wide >/dev/null &
        until compgen -G '.tmp*' >/dev/null || ! kill -0 $!; do :; done
        kill -INT $! || true
        wait $! || { echo "status $?"; break; }
    done; ls -A | grep -e '^wide' -e tmp"#;
    let listing = run(&mut desk.shell(script));
    assert_eq!(listing, "status 130\nwide.c\nwide.csv\nwide.h\nwide.smi\n");
}

#[test]
fn long_logs_are_answered_in_little_memory() {
    let desk = Desk::new();
    let ticks: String = (0..150_000).map(|tick| format!("{tick},ringing\n")).collect();
    desk.write("ticks.csv", "tick,Alarm\n".to_owned() + &ticks)
        .write("cases.csv", "Noise\n".to_owned() + &"loud\n".repeat(150_000))
        .write("long.txt", "hum squeal ".repeat(2_500_000));
    for (arguments, word, count) in [
        ("infer two-faults.xdsl --cases ticks.csv", "marginals", "150000"),
        ("infer pump.bif --cases cases.csv --query Wear", "marginals", "150000"),
        ("hmm decode drill.json long.txt", "viterbi_log_probability", "1"),
    ] {
        let limited = format!("ulimit -d 100000; RAYON_NUM_THREADS=2 surmise {arguments} --json");
        let found = run(&mut desk.shell(&format!("({limited}) | grep -c {word}")));
        assert_eq!(found.trim(), count, "{arguments}");
    }
}

#[test]
fn a_closed_pipe_is_not_a_crash() {
    let desk = Desk::new();
    desk.write("many.csv", "Noise\n".to_owned() + &"loud\n".repeat(500));
    for arguments in ["infer pump.bif --cases many.csv", "completions bash", "infer --help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = desk.shell(&format!("surmise {arguments}")).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}");
    }
}

#[test]
fn completions_are_valid_shell() {
    let script = "source <(surmise completions bash); COMP_WORDS=(surmise inf); COMP_CWORD=1
                  _surmise surmise inf surmise; echo ${COMPREPLY[@]}";
    assert_eq!(run(&mut Desk::new().shell(script)).trim(), "info infer");
}

#[test]
fn a_model_s_names_are_found_in_any_case_and_accent_encoding() {
    let desk = Desk::new();
    let answer = |arguments: &str, key: &str| desk.json(arguments)[key].take();
    desk.write("loud.csv", desk.read("battery-policy.csv").to_uppercase());
    assert_eq!(
        answer("evaluate battery.csv --policy loud.csv --discount 0.9", "values"),
        answer("evaluate battery.csv --policy battery-policy.csv --discount 0.9", "values")
    );
    desk.write("accent.bif", desk.read("pump.bif").replace("loud", "\u{e9}lev\u{e9}"));
    desk.write("rows.csv", "NOISE,heat\nE\u{301}leve\u{301},HOT\n");
    assert_eq!(
        answer("infer accent.bif --cases rows.csv", "cases")[0]["marginals"],
        answer("infer pump.bif --given Noise=loud --given Heat=hot", "marginals")
    );
    desk.write("two.bif", desk.read("pump.bif").replace("quiet", "Loud"));
    desk.json("infer two.bif --given Noise=Loud");
    desk.refuses("infer two.bif --given Noise=LOUD", 1, &["\"Loud\"", "\"loud\""]);
}
