//! `surmise train` and `surmise plan`.

use surmise_testing::worlds::World;
use surmise_testing::{Folder, Json, assert_near, data};

fn earned(folder: &Folder, flags: &str) -> f64 {
    folder.run(&format!("train @world.csv --discount 0.95 {flags}"))["mean_total_reward"].number()
}

#[test]
fn the_published_river_is_crossed_by_all_but_random_exploration() {
    let river = Folder::of("world.csv", std::fs::read(data!("mdp/riverswim.csv")).unwrap());
    let earned = |agent| earned(&river, &format!("--runs 40 --start 1 --start 2 --agent {agent}"));
    for agent in ["e3 --known 16", "optimistic", "optimistic --known 16 --device"] {
        assert!(earned(agent) > 2.8e6, "{agent}");
    }
    assert!(earned("e3 --known 16 --mixing-time 100 --target 500") > 2.5e6);
    assert!(earned("q --initial-value 200000") > 1e6);
    assert!(earned("phased") > 1e6);
    assert!(earned("q") < 1e5 && earned("model") < 1e5);
}

#[test]
fn episodes_start_again_at_an_end_a_sink_or_a_time_out() {
    let header = "state,action,next_state,probability,reward\na,go,b,1,1\n";
    for (rest, flags) in [("", ""), ("b,go,b,1,0", ""), ("b,go,b,1,-5", " --episode-steps 1")] {
        let model = Folder::of("world.csv", format!("{header}{rest}"));
        for agent in ["q", "phased", "model", "e3", "optimistic"] {
            assert_eq!(earned(&model, &format!("--steps 30 --agent {agent}{flags}")), 30.0);
        }
    }
}

#[test]
fn more_actions_than_a_mask_has_bits_are_all_reachable() {
    let mut text = "state,action,next_state,probability,reward\n".to_owned();
    text.extend((0..50).map(|a| format!("a,{a},b,1,{a}\n")));
    text.extend((10..45).map(|a| format!("b,{a},a,1,0\n")));
    let model = Folder::of("world.csv", text);
    let plan = "plan @world.csv --discount 0.5 --depth 2 --width 1";
    assert_eq!(model.run(&format!("{plan} --start a"))["action"], "49");
    assert_eq!(model.run(&format!("{plan} --start b"))["values"].fields().len(), 35);
    assert!(earned(&model, "--runs 1") > 0.9 * 2500.0 * 49.0);
}

#[test]
fn plan_counts_its_calls_and_nears_the_exact_values() {
    let world = World::inventory();
    let model = Folder::of("world.csv", world.csv());
    let plan = |flags| model.run(&format!("plan @world.csv --discount 0.9 --start 2 {flags}"));
    let report = plan("--depth 3 --width 5 --seed 1 --epsilon 0.1");
    assert_eq!(report["simulator_calls"], 3615);
    // Rewards span 0 to 1, so returns span 10, and 0.9^44 is the first power below 0.01.
    assert_eq!(report["theory"]["epsilon_horizon"], 44.0);
    assert!(report["theory"]["width"].number() > 1e12);
    let exact = &world.action_values(0.9, 2)[2];
    for (action, &exact) in exact.iter().enumerate() {
        let value = &plan("--depth 2 --width 1000,50")["values"][action.to_string()];
        assert_near(value, exact, 0.02, action);
    }
    assert_eq!(plan("--method uct --depth 3 --simulations 1205")["simulator_calls"], 3615);
}

#[test]
fn train_draws_its_curve_repeats_itself_and_refuses_nonsense() {
    let model = &Folder::of("world.csv", World::lock(3).csv());
    assert!(earned(model, "--agent e3 --known 1 --runs 2 --epsilon 1 --plot @curve.svg") > 4600.0);
    roxmltree::Document::parse(&model.read("curve.svg")).unwrap();
    let seeded = |seed| earned(model, &format!("--agent q --softmax 0.1 --seed {seed}"));
    assert!(seeded(1) == seeded(1) && seeded(1) != seeded(2));
    for (command, flags, kind) in [
        ("train", "--discount 1 --agent e3", "usage"),
        ("train", "--discount 0.9 --agent q --bonus 1", "usage"),
        ("train", "--discount 0.9 --agent q --rate 2", "usage"),
        ("train", "--discount 0.9 --known 0", "usage"),
        ("train", "--discount 0.9 --start nowhere", "unknown_name"),
        ("plan", "--discount 0.9 --width 0", "usage"),
        ("plan", "--discount 0.9 --depth 9999", "limit"),
    ] {
        assert_eq!(model.error(&format!("{command} @world.csv {flags}")).kind(), kind, "{flags}");
    }
}
