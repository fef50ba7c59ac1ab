//! Files of an HMM's symbols, and of a grammar's sentences.

use surmise::Random;
use surmise_testing::{Folder, Json, Value, assert_near, json, read_json};

#[test]
fn any_separator_gives_the_same_sequences() {
    let folder = Folder::default();
    let answers = |text: &str| {
        folder.with("s.txt", text).run("hmm init @s.txt --states 2 -o @h.json");
        (folder.read("h.json"), folder.untimed("hmm decode drill.json @s.txt --posteriors"))
    };
    let clean = answers("hum hum squeal\nhum rattle\n");
    for text in [
        "hum,hum,squeal\nhum,rattle,\n",
        "hum, hum, squeal\r\n\r\nhum, rattle",
        "\"hum\";\"hum\";\"squeal\"\n;;\n\"hum\";\"rattle\";\n",
        "# Monday\nhum\thum\tsqueal\nHum\trattle\n",
        "hum\nhum\nsqueal\n\nhum\nrattle\n",
        "symbol\nhum\nhum\nsqueal\n\n\nhum\nrattle\n\n",
    ] {
        assert_eq!(answers(text), clean, "{text}");
    }
    assert_eq!(answers("hum\n\nhum\n\nsqueal\n"), answers("hum hum squeal"));
    let apart =
        folder.with("s.txt", "hum\nhum\n").run("hmm decode drill.json @s.txt --separator space");
    assert_eq!(apart["paths"], json!([["sharp"], ["sharp"]]));
}

#[test]
fn what_is_no_file_of_sequences_is_refused() {
    let folder = Folder::default();
    let init = "hmm init @s.txt --states 2 -o @h.json";
    for (text, words) in [
        ("time\tflow\n0\t30.5\n1\t30.7\n", ["line 1", "surmise learn"]),
        ("flow\n30.5\n30.7\n", ["line 1", "surmise learn"]),
        ("door open,door shut\n", ["line 1", "--separator comma"]),
        ("hum,hum\nhum,,hum\n", ["line 2", "missing"]),
        ("hum hum\nhum N/A hum\n", ["line 2", "N/A"]),
    ] {
        folder.with("s.txt", text).refuses(init, &words);
    }
    for (text, symbols) in [("cats , dogs , cats\n", 3), ("(0,1) (1,1) (0,1)\n", 2)] {
        assert_eq!(folder.with("s.txt", text).run(init)["symbols"], symbols);
    }
}

#[test]
fn a_sequence_decoded_by_stretches_has_the_best_path() {
    const STATES: usize = 32;
    let (folder, mut random) = (Folder::default(), Random::new(3));
    let symbols: Vec<_> = (0..150_000).map(|_| random.below(5) as usize).collect();
    let text: String =
        (0..5).chain(symbols.iter().copied()).map(|symbol| format!("{symbol}\n")).collect();
    folder.with("s.txt", text).run(&format!("hmm init @s.txt --states {STATES} -o @h.json"));
    let decoded = folder.run("hmm decode @h.json @s.txt");

    let model = read_json(folder.path("h.json"));
    let logs = |row: &Value| -> Vec<_> { row.numbers().into_iter().map(f64::ln).collect() };
    let table = |key: &str| -> Vec<_> { model[key].items().iter().map(logs).collect() };
    let (mut best, moves, emits) = (logs(&model["start"]), table("transition"), table("emission"));
    let path = decoded["paths"][0].items().iter().map(|name| name.text().parse::<usize>().unwrap());
    let (mut own, mut before) = (0.0, None::<usize>);
    for (symbol, state) in (0..5).chain(symbols).zip(path) {
        let into = |to: usize| {
            (0..STATES).map(|from| best[from] + moves[from][to]).fold(f64::MIN, f64::max)
        };
        own += before.map_or(best[state], |from| moves[from][state]) + emits[state][symbol];
        best = (0..STATES)
            .map(|to| before.map_or(best[to], |_| into(to)) + emits[to][symbol])
            .collect();
        before = Some(state);
    }
    let best = best.into_iter().fold(f64::MIN, f64::max);
    assert_near(own, best, 1e-11, "the path");
    assert_near(&decoded["viterbi_log_probability"], best, 1e-11, "its probability");
}

#[test]
fn a_sentence_s_words_are_found_however_they_are_spelled() {
    let folder = Folder::of("g.pcfg", "S -> 'caf\u{e9}' 'now' [3/4] | 'tea' [25%]\n");
    folder.with("s.txt", "Cafe\u{301} now.\ncoffee\n");
    let parsed = folder.run("grammar parse @g.pcfg @s.txt");
    assert_near(&parsed["sentences"][0]["inside_probability"], 0.75, 1e-12, "café");
    assert_eq!(folder.run("grammar train @g.pcfg @s.txt")["unparsed"], 1);
}

#[test]
fn a_line_of_megabytes_is_one_sequence() {
    let symbols: Vec<_> = (0..500_000).map(|n| ["hum", "squeal", "hum"][n % 3]).collect();
    let score = |separator: &str| {
        Folder::of("s.txt", symbols.join(separator)).untimed("hmm score drill.json @s.txt")
    };
    let expected = score("\n");
    assert_eq!(expected["log_likelihoods"].items().len(), 1);
    for separator in [" ", "  ", ",", " , ", "\t"] {
        assert_eq!(score(separator), expected, "{separator:?}");
    }
}
