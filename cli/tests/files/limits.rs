//! Further columns as costs, and limits on them.

use serde_json::json;
use surmise_testing::{Folder, assert_near, data, read_json, repository};

const HEADER: &str = "state,action,next_state,probability,reward";

#[test]
fn the_reference_optima_match_and_keep_their_limits_when_evaluated_apart() {
    let path = data!("decisions/constrained.json");
    let folder = Folder::beside(path.parent().unwrap().into());
    for case in read_json(&path).as_array().unwrap() {
        let [file, start] = ["file", "start"].map(|key| case[key].as_str().unwrap());
        let (limits, model) = (
            case["limits"].as_object().unwrap(),
            format!("{file} --start {start} --discount {}", case["discount"]),
        );
        let flags: String =
            limits.iter().map(|(name, most)| format!(" --limit {name}={most}")).collect();
        if case["start_value"].is_null() {
            let least = case["least_cost"]["energy"].as_f64().unwrap();
            folder.refuses(
                &format!("solve {model}{flags}"),
                &[&format!("the least energy is {least}")],
            );
            continue;
        }
        for saved in ["p.json", "p.csv"] {
            let solved = folder.run(&format!("solve {model}{flags} -o @{saved}"));
            assert_near(&solved["unconstrained_value"], &case["unconstrained_value"], 1e-7, &model);
            assert_eq!(solved["randomised_states"].as_array().unwrap().len(), limits.len());
            for report in [solved, folder.run(&format!("evaluate {model} --policy @{saved}"))] {
                assert_near(&report["start_value"], &case["start_value"], 1e-7, &model);
                limits
                    .iter()
                    .for_each(|(name, most)| assert_near(&report["costs"][name], most, 1e-9, name));
            }
        }
    }
}

/// One step, in which `fast` earns most, and each of the others spares one cost.
fn errand() -> Folder {
    let rows = "u,fast,end,1,10,4,4\nu,cool,end,1,4,4,\nu,lean,end,1,2,,4\n";
    Folder::of("m.csv", format!("{HEADER},Fuel (l),heat\n{rows}"))
}

#[test]
fn each_limit_has_its_price_and_its_loss() {
    let solved = errand().run("solve @m.csv --discount 1 --start u --limit fuel=3 --limit HEAT<=2");
    for (action, share) in [("fast", 0.25), ("cool", 0.5), ("lean", 0.25)] {
        assert_near(&solved["policy"]["u"][action], share, 1e-12, action);
    }
    for (name, price, lost) in [("Fuel (l)", 2.0, 2.0), ("heat", 1.5, 3.0)] {
        assert_near(&solved["limits"][name]["price"], price, 1e-9, name);
        assert_near(&solved["limits"][name]["reward_lost"], lost, 1e-9, name);
    }
    let loose = errand().run("solve @m.csv --discount 1 --start u --limit fuel=9");
    assert_eq!(loose["policy"], json!({"u": "fast", "end": null}));
    assert_eq!(loose["limits"]["Fuel (l)"], json!({"most": 9.0, "price": 0.0, "reward_lost": 0.0}));
    let none = errand().run("solve @m.csv --discount 1 --start u --limit heat=0");
    assert_eq!(none["policy"]["u"], "cool");
}

#[test]
fn limits_that_cannot_be_met_come_with_the_least_that_can() {
    let line = "solve @m.csv --discount 0.5 --start u --limit";
    errand().refuses(&format!("{line} fuel=-1,heat=-2"), &["Fuel (l)=-1", "the least heat is 0"]);
    let together = ["not together", "the least Fuel (l) is 3.5", "the least heat is 3"];
    errand().refuses(&format!("{line} fuel=1,heat=0.5"), &together);
}

#[test]
fn a_cost_is_unused_until_it_is_counted_and_is_never_misread() {
    let rows = "u,go,u,1,1,2,,3\nu,rest,u,1,0,,,n/a\n";
    let folder = Folder::of("m.csv", format!("{HEADER},cost,blank,wear\n{rows}"));
    let line = "solve @m.csv --discount 0.5";
    assert_eq!(folder.run(line)["unused_columns"], json!(["cost", "blank", "wear"]));
    let solved = folder.run(&format!("{line} --start u --limit cost=1"));
    assert_eq!(solved["unused_columns"], json!(["blank", "wear"]));
    assert_near(&solved["start_value"], 0.5, 1e-12, "the value");
    folder.refuses(&format!("{line} --start u --limit wear=1"), &["line 3", "n/a"]);
    folder.refuses(&format!("{line} --start u --limit blank=1"), &["is empty"]);
    folder.refuses(&format!("{line} --start u --limit fuel=1"), &["unknown cost", "\"cost\""]);
    assert!(folder.error(&format!("{line} --start u --limit cost")).cause().contains("COST=MOST"));
    assert!(
        folder
            .error(&format!("{line} --start u --limit cost=1,500"))
            .cause()
            .contains("needs a number")
    );
    assert!(folder.error(&format!("{line} --limit cost=1")).cause().contains("--start"));

    folder.with("m.csv", "state,action,next_state,p,cost,wear\nu,go,u,1,1,2\nu,rest,u,1,3,0\n");
    assert_near(
        &folder.run(&format!("{line} --start u --limit wear=1"))["start_value"],
        5.0,
        1e-9,
        "a cost",
    );
    folder.refuses(&format!("{line} --start u --limit cost=1"), &["what is minimised"]);
}

#[test]
fn nothing_is_paid_after_the_end() {
    let text = format!("{HEADER},fuel,done\nu,go,hole,1,1,2,1\nhole,go,hole,1,0,2,1\n");
    assert_eq!(
        Folder::of("m.csv", text).run("solve @m.csv --discount 1 --start u")["costs"]["fuel"],
        2.0
    );
}

#[test]
fn a_total_that_needs_one_lot_for_ever_is_refused_until_there_is_a_way_out() {
    let rows = format!("{HEADER},risk\nu,wait,u,1,0,0\nu,go,end,1,10,1\n");
    let line = "solve @m.csv --discount 1 --start u --limit risk=0.5";
    Folder::of("m.csv", &rows).refuses(line, &["idle for ever", "terminal state"]);
    let solved = Folder::of("m.csv", format!("{rows}u,leave,v,1,0,0\nv,wait,v,1,0,0\n")).run(line);
    assert_eq!(solved["policy"]["u"], json!({"go": 0.5, "leave": 0.5}));
}

#[test]
fn a_limit_on_the_average_needs_no_start_to_compile() {
    let folder = Folder::beside(repository("examples/models"));
    let compile = "compile radio.csv --average --limit energy=0.6 --actions-only -o @radio";
    let (plain, named) = (folder.run(compile), folder.run(&format!("{compile} --start 0,good")));
    assert_near(&plain["costs"]["energy"], &named["costs"]["energy"], 1e-9, "energy");
}

#[test]
fn a_policy_reads_back_under_every_criterion() {
    let folder = Folder::beside(repository("examples/models"));
    for (goal, most) in [("--discount 0.9", 4.1), ("--horizon 9", 4.1), ("--average", 0.61)] {
        for saved in ["p.json", "p.csv"] {
            let model = format!("radio.csv --start 0,good {goal}");
            let solved = folder.run(&format!("solve {model} --limit energy={most} -o @{saved}"));
            assert_eq!(solved["randomised_states"].as_array().unwrap().len(), 1);
            let apart = folder.run(&format!("evaluate {model} --policy @{saved}"));
            assert_near(&apart["start_value"], &solved["start_value"], 1e-9, goal);
            assert_near(&apart["costs"]["energy"], most, 1e-8, goal);
            assert_near(&apart["costs"]["dropped"], &solved["costs"]["dropped"], 1e-9, goal);
        }
    }
}
