//! Derived and far readings on the command line.

use surmise_testing::mill::{mill, mill_over_time};
use surmise_testing::{Folder, Value, assert_near};

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn a_derived_reading_needs_both_operands_as_numbers() {
    let folder = Folder::default();
    let strain = |given: &str| {
        number(&folder.run(&format!("infer mill.bif {given}"))["marginals"]["strain"]["high"])
    };
    let (with, without) = (0.035 * 0.7 / (0.035 * 0.7 + 0.4275 * 0.01), 0.035 / (0.035 + 0.4275));
    assert_near(strain("--given speed=1700 --given torque=50"), with, 1e-12, "strain");
    assert_near(
        strain("--given torque=50 --given speed=1700 --given power=high"),
        with,
        1e-12,
        "strain",
    );
    assert_near(strain("--given speed=fast --given torque=50"), without, 1e-12, "strain");
    assert_near(strain("--given speed=NaN --given torque=50"), without, 1e-12, "strain");
    let clash = "infer mill.bif --given speed=1700 --given torque=50 --given power=low";
    folder.refuses(clash, &["power is given as low", "85000"]);
    let twice = "infer mill.bif --given speed=1700 --given speed=1800 --given torque=50";
    folder.refuses(twice, &["speed is given two different readings"]);

    folder.with("log.csv", "torque\n50\nheavy\n?\n");
    let cases = &folder.run("infer mill.bif --cases @log.csv --given speed=1700")["cases"];
    for (row, expected) in [with, without, 0.05].into_iter().enumerate() {
        assert_near(number(&cases[row]["marginals"]["strain"]["high"]), expected, 1e-12, "strain");
    }
    folder.run("draw mill.bif --given speed=1700 --given torque=50 -o @raw.svg");
    folder.run(
        "draw mill.bif --given speed=fast --given torque=heavy --given power=high -o @named.svg",
    );
    assert_eq!(folder.read("raw.svg"), folder.read("named.svg"));
}

#[test]
fn raw_values_answer_as_their_states_do_but_for_far_ones() {
    let folder = Folder::of("time.bif", mill_over_time(false));
    folder.with("suffixed.bif", mill_over_time(true));
    folder.with(
        "raw.csv",
        "speed,torque,air,spindle\n4000,-5,20,28.5\n1700,50,,90\n9000,100,-inf,30\n",
    );
    let states =
        "fast,light,cool,cool,low,small\nfast,heavy,,warm,high,\nfast,heavy,cool,cool,high,large";
    folder.with("states.csv", format!("speed,torque,air,spindle,power,rise\n{states}\n"));
    for model in ["mill.bif", "@time.bif", "@suffixed.bif"] {
        for flags in ["", "--device", "--integer"] {
            let [raw, named] = ["raw", "states"].map(|log| {
                folder.run(&format!("infer {model} --cases @{log}.csv {flags}"))["cases"].take()
            });
            for (row, far) in [&[][..], &[], &["speed", "air", "power"]].into_iter().enumerate() {
                assert_eq!(raw[row]["marginals"], named[row]["marginals"]);
                assert_eq!(raw[row]["far"], Value::from(far));
                let drop = number(&named[row]["log_evidence"]) - number(&raw[row]["log_evidence"]);
                assert_near(drop, 1000.0 * far.len() as f64, 1e-3, model);
            }
        }
    }
}

#[test]
fn a_bad_formula_or_range_is_refused_with_its_line() {
    for (old, new, words) in [
        ("speed * torque", "speed * twist", "line 28"),
        ("speed * torque", "speed * twist", "is no variable"),
        ("speed * torque", "speed * strain", "has no cut points"),
        ("speed * torque", "speed * rise", "is itself derived"),
        ("speed * torque", "speed * power", "is itself derived"),
        ("speed * torque", "speed / torque", "`a * b` or `a - b`"),
        ("500 4000", "4000 500", "lowest first"),
        ("500 4000", "500 inf", "must be finite"),
        ("500 4000", "500", "the lowest and the highest"),
        ("property surmise_cuts = 8.6 30;", "", "needs cut points"),
    ] {
        Folder::of("bad.bif", mill().replace(old, new)).refuses("info @bad.bif", &[words]);
    }
    Folder::default().refuses("convert mill.bif @mill.uai", &["would lose the formula of power"]);
}
