//! Numbers, and what surrounds the rows of a table.

use surmise::Random;
use surmise_host::DecimalMark;
use surmise_host::input::read_number;
use surmise_testing::{Folder, Json, assert_near, json};

#[test]
fn numbers_are_read_as_people_write_them() {
    for (text, value) in [
        ("4/5", 0.8),
        ("½", 0.5),
        ("12.5 %", 0.125),
        ("0,5%", 0.005),
        ("−1.5e3", -1500.0),
        ("(20)", -20.0),
        ("20-", -20.0),
        ("-$1,234.50", -1234.5),
        ("1.234,5 €", 1234.5),
        ("1\u{a0}234,5", 1234.5),
        ("1'234'567", 1234567.0),
        ("1,234,567", 1234567.0),
        ("１２", 12.0),
        ("-∞", f64::NEG_INFINITY),
    ] {
        assert_eq!(read_number(text, || None).unwrap().value, value, "{text}");
    }
    for text in ["1½", "10²", "1,23,4", "--1", "1/0", "about 3", "27.02.2025", "1 2", "%", "e"] {
        assert_eq!(read_number(text, || None).unwrap_err().kind(), "syntax", "{text}");
    }
    for text in ["1.450", "-12,500", "1.250%"] {
        assert_eq!(read_number(text, || None).unwrap_err().kind(), "ambiguous", "{text}");
    }
}

#[test]
fn any_amount_comes_back_from_either_locale() {
    let mut random = Random::new(1);
    for _ in 0..5_000 {
        let digits = 1 + random.below(9);
        let (whole, decimals) =
            (random.below(10u32.pow(digits)).to_string(), random.below(5) as usize);
        let fraction = &format!("{:04}", random.below(10_000))[..decimals];
        let groups: Vec<_> =
            whole.as_bytes().rchunks(3).rev().map(|g| str::from_utf8(g).unwrap()).collect();
        for (mark, point, thousands) in
            [(DecimalMark::Point, ".", ","), (DecimalMark::Comma, ",", ".")]
        {
            let point = if decimals > 0 { point } else { "" };
            let text = format!("{}{point}{fraction}", groups.join(thousands));
            let exact: f64 = format!("{whole}.{fraction}").parse().unwrap();
            assert_eq!(read_number(&text, || Some(mark)).unwrap().value, exact, "{text}");
            let untold = read_number(&text, || None).ok();
            assert!(untold.is_none_or(|read| read.value == exact), "{text}");
        }
    }
}

#[test]
fn the_rest_of_a_table_tells_its_decimal_mark() {
    let value = |rows: &str, flags: &str| {
        let header = if rows.contains(';') { "s;a;s';p;r" } else { "s,a,s',p,r" };
        let folder = Folder::of("m.csv", format!("{header}\n{rows}"));
        let answer = folder.try_run(&format!("solve @m.csv --horizon 1 {flags}"));
        answer.map(|answer| answer["values"]["u"].number()).map_err(|error| error.kind().to_owned())
    };
    let late = format!("u;go;u;1;1.450\n{}v;go;u;1;0,5\n", "w;go;u;0;1\n".repeat(2_000));
    assert_eq!(value(&late, ""), Ok(1450.0));
    assert_eq!(value("u;go;u;1,0;1.450\n", ""), Ok(1450.0));
    assert_eq!(value("u;go;u;1.0;1.450\n", ""), Ok(1.45));
    assert_eq!(value("u,go,u,1.0,\"1,450\"\n", ""), Ok(1450.0));
    assert_eq!(value("u,\"0,5\",u,1,1.450\n", ""), Ok(1.45));
    assert_eq!(value("u;go;u;1;1.450\n", ""), Err("ambiguous".into()));
    assert_eq!(value("u;go;u;1;1.450\n", "--decimal comma"), Ok(1450.0));
}

#[test]
fn what_surrounds_the_data_changes_nothing() {
    let folder = Folder::default();
    let rows = ["open,1,20", "shut,2,30", "open,1,30", "shut,2,20", "open,2,20", "open,1,20"];
    let each = |form: &dyn Fn(usize, &str) -> String| -> String {
        rows.iter().enumerate().map(|(index, row)| form(index, row) + "\n").collect()
    };
    let (header, body) = ("valve,gear,heat\n", each(&|_, row| row.into()));
    let clean = folder.with("f.csv", format!("{header}{body}")).untimed("learn @f.csv");
    let ((top, bottom), quoted) = (body.split_at(30), "\"valve\",\"gear\",\"heat\"\n");
    for text in [
        format!("# Exported: Monday, 9:00\n# By: logger\n{header}{body}"),
        format!("Logger,A7,\nSerial,12,\n\n{header}{body}"),
        format!("Details,Values,\n{header}{body}"),
        format!("sep=,\n{header},-,°C\n{body}"),
        format!("{header}(state),(1),[K]\n{body}").replace("(1)", "(-)"),
        format!("Log\n{header},,degC\n{top}\u{feff}Log\n{header},,degC\n{bottom}"),
        format!("{header}{body}Total,9,140\n"),
        format!("{header}{top}Subtotal,4,80\n{bottom}Subtotal,5,60\nGrand total,9,140\n"),
        format!("{header}{body}Average,,23.3\n,,\n,,\n"),
        format!(",{header}{}", each(&|index, row| format!("{},{row}", 3 * index))),
        format!("index,{header}{}", each(&|index, row| format!("{index},{row}"))),
        format!("{quoted}{}", each(&|index, row| format!("\"car {index}\",{row}"))),
        format!("{quoted}{}", each(&|index, row| format!("\"{index}\",{row}"))).replace(',', " "),
    ] {
        let mut learned = folder.with("f.csv", &text).untimed("learn @f.csv");
        learned["unused_columns"] = json!([]);
        assert_eq!(learned, clean, "{text}");
    }
    for (text, words) in [
        (format!("{header}{top}gear,valve,heat\n{bottom}"), ["line 5", "another order"]),
        (format!("Plant,Drive,Room\n{header}{body}"), ["line 2", "header"]),
        ("1.5,2.5\n1.5,3.5\n".to_owned(), ["line 1", "should name"]),
        ("tick,heat\n1,20,5\n2,20,7\n".to_owned(), ["line 2", "3 cells"]),
    ] {
        folder.with("f.csv", text).refuses("learn @f.csv", &words);
    }
}

#[test]
fn data_that_only_looks_stray_is_kept() {
    for text in [
        "loss,cost\nnone,0\npartial,5\ntotal,9\nnone,0\n",
        "loss,cost\nnone,0\npartial,5\nnone,0\ntotal,9\n",
        "grade,score\ngood,3\npoor,1\naverage,2\naverage,2\n",
        "bread,milk\nbread,milk\nbread,no\nno,milk\nno,no\n",
        "valve,heat\nopen,N/A\nopen,20\nshut,30\nshut,20\n",
    ] {
        assert_eq!(Folder::of("f.csv", text).run("learn @f.csv")["rows"], 4, "{text}");
    }
}

/// With commas it has a cell, and with tabs it has none.
#[test]
fn a_file_of_tabs_and_a_quote_is_empty() {
    let error = Folder::of("f.csv", "\t\"\t").try_run("info @f.csv").unwrap_err();
    assert!(error.to_string().contains("the file is empty"), "{error}");
}

#[test]
fn marks_for_no_value_are_no_readings() {
    let (folder, infer) =
        (Folder::of("f.csv", "Noise,Flow\n,low\n"), "infer pump.bif --cases @f.csv");
    let blank = folder.untimed(infer);
    for mark in ["N/A", "n/a", "#N/A", "NaN", "NULL", "<NA>", "#DIV/0!", "-", "—"] {
        folder.with("f.csv", format!("Noise,Flow\n{mark},low\n"));
        assert_eq!(folder.untimed(infer), blank, "{mark}");
        folder.with("f.csv", format!("u,v\nlow,1\n{mark},2\nhigh,{mark}\nlow,1\n"));
        assert_eq!(folder.run("learn @f.csv")["missing_cells"], 2, "{mark}");
    }
    folder.with("f.csv", "test,ion,fault\n+,Na,None\n-,K,leak\n");
    assert_eq!(folder.run("learn @f.csv")["missing_cells"], 0);
    folder.with("f.csv", "Noise,Flow\nERR,low\n").refuses(infer, &["line 2", "ERR"]);
    assert_eq!(folder.untimed(&format!("{infer} --missing ERR")), blank);
}

#[test]
fn a_mark_that_is_a_number_counts_however_it_is_written() {
    let folder = Folder::default();
    let answers = |mark: &str, flag: &str| {
        let row = |row: usize| {
            let cells = [format!("{}.25", row * 37 % 101), format!("{}.5", row % 3)];
            let cell = |place: usize| if row % 7 == place { mark } else { &cells[place] };
            format!("{};{};{}\n", cell(0), cell(1), if row % 7 == 2 { mark } else { "0" })
        };
        let log = format!("heat;gear;fault\n{}", (0..140).map(row).collect::<String>());
        folder.with("f.csv", if mark.contains(',') { log.replace('.', ",") } else { log });
        let jobs = [
            "learn @f.csv --ignore fault --folds 0 -o @n.json",
            "learn @f.csv --ignore fault --folds 0 --structure @n.json",
            "infer @n.json --ignore fault --cases @f.csv",
            "learn @f.csv --healthy --target fault --test @f.csv -o @h.json",
            "infer @h.json --ignore fault --cases @f.csv --plot @p.svg",
        ];
        (jobs.map(|job| folder.untimed(&format!("{job} {flag}"))), folder.read("p.svg"))
    };
    let blank = answers("", "");
    assert_eq!(blank.0[0]["missing_cells"], 40);
    for mark in ["-999", "-999.0", "-999.000", "-999,00", "-999,000", "-9.99E+02", "\u{2212}999"] {
        assert_eq!(answers(mark, "--missing -999"), blank, "{mark}");
    }

    folder.with("f.csv", "code,pair\n9,9/1\n09,1/1\n9.0,9/1\n1,1/1\n");
    assert_eq!(folder.run("learn @f.csv --missing 9")["missing_cells"], 3);
    assert_eq!(folder.run("learn @f.csv --missing 9 --exact-names")["missing_cells"], 2);
}

#[test]
fn a_column_that_is_not_read_is_named_or_refused() {
    let folder = Folder::of("f.csv", ",id,Noise,Remarks\n0,a7,loud,checked\n");
    let replay = folder.run("infer pump.bif --cases @f.csv");
    assert_eq!(replay["unused_columns"], json!(["id", "Remarks"]));
    folder.with("f.csv", "Noise,Warmth\nloud,hot\n");
    folder.refuses("infer pump.bif --cases @f.csv", &["line 1", "Warmth", "--ignore"]);
    folder.with("f.csv", "s,a,s',p,reward,cost\nu,go,u,1,1,5\n");
    for line in
        ["info @f.csv", "solve @f.csv --discount 0.5", "compile @f.csv --discount 0.5 -o @m"]
    {
        assert_eq!(folder.run(line)["unused_columns"], json!(["cost"]));
    }
}

#[test]
fn a_percent_sign_is_a_share_unless_the_column_is_in_percent() {
    let folder = Folder::default();
    let rows: String = (1..=8).map(|tenths| format!("{tenths}0%,{}\n", tenths > 4)).collect();
    for (heading, cut) in [("load", 0.45), ("load_pct", 45.0)] {
        folder.with("f.csv", format!("{heading},trip\n{rows}"));
        let learned = folder.run("learn @f.csv --bins 2 -o @m.bif");
        assert_near(&learned["cuts"][heading][0], cut, 0.12, heading);
        let replay = folder.run("infer @m.bif --cases @f.csv --ignore trip");
        let trip = |row: usize| replay["cases"][row]["marginals"]["trip"]["true"].number();
        assert!(trip(3) < 0.2 && trip(4) > 0.8, "{replay}");
    }
    folder.with("f.csv", format!("load,trip\n{rows}"));
    folder.refuses("learn @f.csv --cuts load=45", &["line 2", "10 or 0.1"]);
}

#[test]
fn bins_cut_a_measured_target_and_leave_classes_alone() {
    let states = |target: fn(usize) -> String| {
        let rows: String =
            (0..400).map(|row| format!("{}.5,{}\n", row % 97, target(row))).collect();
        let folder = Folder::of("f.csv", format!("amps,code\n{rows}"));
        let learned = folder.run("learn @f.csv --target code --bins 3 --folds 0");
        learned["states"]["code"].items().len()
    };
    assert_eq!(states(|row| format!("{}.0", row % 7)), 7);
    assert_eq!(states(|row| (100 + 10 * (row % 40)).to_string()), 40);
    assert_eq!(states(|row| format!("{}.25", row * row)), 3);
}

#[test]
fn off_is_never_told_by_how_common_a_state_is() {
    let folder = Folder::default();
    let learn = "learn @f.csv --noisy-or --target fault --folds 0 --prior none -o @links.csv";
    let cases = |on: &str, off: &str| {
        format!("fault,alarm\n{}{off},{off}\n", format!("{on},{on}\n").repeat(3))
    };
    for (on, off, flags) in
        [("pos", "neg", ""), ("T", "F", ""), ("+", "-", ""), ("wet", "dry", "--off dry")]
    {
        folder.with("f.csv", cases(on, off)).run(&format!("{learn} {flags}"));
        assert!(folder.read("links.csv").contains(",fault,0.75"), "{on}");
    }
    folder.with("f.csv", cases("wet", "dry")).refuses(learn, &["\"dry\"", "\"wet\"", "--off"]);
}

#[test]
fn xml_is_read_in_the_encoding_that_it_declares() {
    let folder = Folder::default();
    for (encoding, state, name) in
        [("ISO-8859-1", &b"arr\xeat"[..], "arrêt"), ("Shift_JIS", b"\x92\xe2\x8e\x7e", "停止")]
    {
        let start = format!(
            "<?xml version='1.0' encoding='{encoding}'?><smile><nodes><cpt id='A'><state id='"
        );
        let end = "'/><state id='b'/><probabilities>.25 .75</probabilities></cpt></nodes></smile>";
        folder.with("m.xdsl", [start.as_bytes(), state, end.as_bytes()].concat());
        assert_eq!(folder.run("infer @m.xdsl")["marginals"]["A"][name], 0.25);
    }
}
