//! `info`, `infer` and `compile` on networks.

use surmise_testing::{Json, Value, assert_near, data, json};

use crate::Desk;

#[track_caller]
fn near(value: &Value, expected: f64) {
    assert_near(value, expected, 1e-6, "the answer");
}

#[test]
fn an_earthquake_explains_the_alarm_away_by_every_exact_method() {
    let desk = Desk::new();
    let facts = desk.json("info burglar.bif");
    assert_eq!((&facts["parameters"], &facts["polytree"]), (&json!(10), &json!(true)));
    let with_burglary = 0.001 * (0.998 * 0.94 + 0.002 * 0.95);
    let alarm = with_burglary + 0.999 * (0.998 * 0.001 + 0.002 * 0.29);
    for flags in ["", "--method polytree", "--method cutset", "--device"] {
        let heard = desk.json(&format!("infer burglar.bif --given Alarm=yes {flags}"));
        near(&heard["marginals"]["Burglary"]["yes"], with_burglary / alarm);
        near(&heard["log_evidence"], f64::ln(alarm));
        assert!(heard["marginals"]["Alarm"].is_null() && heard["quality"] == "exact");
        let explained = desk
            .json(&format!("infer burglar.bif --given Alarm=yes --given Earthquake=yes {flags}"));
        near(&explained["marginals"]["Burglary"]["yes"], 0.00095 / (0.00095 + 0.999 * 0.29));
    }
}

#[test]
fn further_questions() {
    let flags = "--likelihood Alarm=0,0.5 --mpe --joint Burglary,Earthquake --sensors-for Burglary";
    let answer = Desk::new().json(&format!("infer burglar.bif {flags}"));
    assert!(answer["mpe"]["Burglary"] == "no" && answer["mpe"]["MaryCalls"] == "yes", "{answer}");
    near(&answer["mpe_log_probability"], f64::ln(0.999 * 0.998 * 0.001 * 0.5 * 0.9 * 0.7));
    assert_eq!(answer["joint"][2]["states"], json!({"Burglary": "yes", "Earthquake": "no"}));
    near(&answer["joint"][2]["probability"], 0.001 * 0.998 * 0.94 / 0.002516442);
    assert_eq!(answer["sensors"][0]["variable"], "Earthquake");
}

#[test]
fn an_impossible_case_does_not_stop_the_others() {
    let (desk, model) = (Desk::new(), data!("bn/edge/impossible-evidence.bif"));
    let cases = "\u{feff}Readings\r\n\r\nCOIL;Motor\r\noff;turning\r\n?; turning\r\n;\r\n";
    desk.write("cases.csv", cases);
    let answers = desk.json(&format!("infer {} --cases cases.csv", model.display()));
    assert_eq!(answers["cases"][0]["error"]["kind"], "impossible_evidence");
    near(&answers["cases"][1]["marginals"]["Coil"]["off"], 0.0);
    assert_eq!(answers["cases"][2]["log_evidence"], 0.0);
}

#[test]
fn mistakes_are_named() {
    let desk = Desk::new();
    desk.refuses("infer pump.bif --given Noize=loud", 1, &["Noize", "nearest: \"Noise\""]);
    desk.refuses("infer pump.bif --given Noise=lout", 1, &["nearest: \"loud\""]);
    desk.refuses("infer pump.bif --given Noise", 2, &["VAR=STATE"]);
    desk.refuses("infer pump.bif --given Noise=loud --given Noise=quiet", 1, &["two different"]);
    desk.refuses("infer pump.bif --likelihood Wear=1,2", 2, &["none, some, severe"]);
    desk.refuses("infer pump.bif --method polytree", 1, &["pump.bif", "undirected loop"]);
    desk.refuses("compile pump.bif -o p --observed Flw", 1, &["nearest: \"Flow\""]);
    desk.refuses("compile pump.bif -o p --max-ram 100", 1, &["smallest plan", "--method gibbs"]);
    desk.write("cases.csv", "Noise,Flow\nloud,low\nloud,slow\n");
    desk.refuses("infer pump.bif --cases cases.csv", 1, &["cases.csv, line 3", "slow"]);
}

#[test]
fn auto_falls_back_to_sampling_with_a_warning() {
    let desk = Desk::new();
    let sampled = desk.json("infer pump.bif --given Heat=hot --max-ram 100");
    assert_eq!((&sampled["method"], &sampled["quality"]), (&json!("gibbs"), &json!("sampled")));
    let [estimate, error] =
        ["marginals", "standard_errors"].map(|key| sampled[key]["Wear"]["severe"].number());
    assert!((estimate - 0.024 / 0.0675).abs() < 4.0 * error + 1e-6);
    let output = desk.shell("surmise infer pump.bif --max-ram 100").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).starts_with("warning: this answer is sampled"));
    desk.refuses("infer pump.bif --max-ram 100 --method junction", 1, &["too dense"]);
}

#[test]
fn max_ram_reports_its_price_and_the_least_that_would_do() {
    let (desk, model) = (Desk::new(), data!("bn/hailfinder.bif"));
    let compile = |bytes: u64| {
        desk.outcome(&format!("compile {} -o out --max-ram {bytes}", model.display())).1
    };
    let fitted = compile(5000);
    assert!(fitted["memory_bytes"].number() <= 5000.0 && fitted["slowdown"].number() > 1.0);
    let refusal = compile(1000)["error"]["message"].to_string();
    let least = refusal.split_once("needs ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
    assert_eq!(compile(least)["memory_bytes"], least);
}
