//! The experiments behind the figures for agents and planners. `agents NAME` prints one as JSON.

use rayon::prelude::*;
use serde_json::{Value, json};
use surmise::agents::{Linear, Outlook, Rate};
use surmise::lookahead::{SparseSampling, SparseSettings, Uct, UctSettings};
use surmise::{ALL_ACTIONS, Random, UNLIMITED};
use surmise_host::output::{Chart, Series, write_files};
use surmise_testing::experiments::{self, Learner, Sampling};
use surmise_testing::exploration::Problem;
use surmise_testing::worlds::World;

/// The mean of a measure over seeds, and its standard error.
fn over_seeds(seeds: u64, measure: impl Fn(u64) -> f64 + Sync + Send) -> [f64; 2] {
    let values: Vec<_> = (0..seeds).into_par_iter().map(measure).collect();
    let (count, mean) = (seeds as f64, values.iter().sum::<f64>() / seeds as f64);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    [mean, (squares / (count * (count - 1.0))).sqrt()]
}

/// Total reward in 5,000 steps on RiverSwim, SixArms and the lock.
fn exploration() -> Value {
    let gains = [669.0, 6000.0, 1.0];
    let average = |(world, known): (usize, u32)| Learner::E3 {
        known,
        anytime: false,
        mixing_time: 500,
        target: Some(0.8 * gains[world]),
    };
    let rows = [
        ("E³, m = 16 / 6 / 1", [16, 6, 1].map(Learner::e3)),
        ("E³, T = 500, target 0.8 × gain, m = 16 / 8 / 1", [(0, 16), (1, 8), (2, 1)].map(average)),
        ("R-max, m = 16 / 3 / 1", [16, 3, 1].map(|known| Learner::optimist(known, 0.0))),
        ("default `e3`: m = 8", [Learner::e3(8); 3]),
        ("default `model`: ε = 0.1", [Learner::Model(Outlook::Cautious); 3]),
        ("default `q`: ε = 0.1", [Learner::Q(Rate::RescaledLinear); 3]),
    ];
    let row = |(name, [river, arms, lock]): (&str, [Learner; 3])| {
        let results = [
            over_seeds(200, |seed| {
                river.total_reward(&World::river_swim(), 1 + seed as u32 % 2, 5000, seed)
            }),
            over_seeds(200, |seed| arms.total_reward(&World::six_arms(), 0, 5000, seed)),
            over_seeds(200, |seed| lock.total_reward(&World::lock(seed), 0, 5000, seed)),
        ];
        (name.to_owned(), json!(results))
    };
    Value::Object(rows.into_iter().map(row).collect())
}

/// The standard optimist's scores, told the range of the rewards and not.
fn untuned() -> Value {
    let row = |problem: Problem| {
        let seeds = if problem.goals.is_empty() { 1000 } else { 20 };
        let scores =
            [true, false].map(|is_told| over_seeds(seeds, |seed| problem.score(is_told, seed)));
        (problem.name.to_owned(), json!(scores))
    };
    Value::Object(
        Problem::all(&surmise_testing::find_data("mdp").unwrap()).into_iter().map(row).collect(),
    )
}

fn mean_error(method: Sampling, states: u32, samples: u32, seeds: u64) -> f64 {
    let error = |seed| {
        let world = World::random(states, 4, 5, seed);
        method.error(&world, &world.optimum(0.9), samples, !seed)
    };
    over_seeds(seeds, error)[0]
}

/// The largest error in Q against samples a pair, with a chart.
fn samples(chart_path: &str) -> Value {
    let methods = [
        ("Q-learning, 1/n", Sampling::Q(Rate::Harmonic)),
        ("Q-learning, n^-0.6", Sampling::Q(Rate::Polynomial(0.6))),
        ("Q-learning, default rate", Sampling::Q(Rate::RescaledLinear)),
        ("phased Q-learning", Sampling::Phased),
        ("model-based", Sampling::Indirect),
    ];
    let series = methods.map(|(name, method)| {
        let point = |samples| (f64::from(samples), mean_error(method, 50, samples, 10));
        Series { name: name.into(), points: [100, 300, 1000, 3000, 10_000].map(point).to_vec() }
    });
    let table = series.iter().map(|line| (line.name.clone(), json!(line.points))).collect();
    let chart = Chart {
        title: "Error against samples".into(),
        x_label: "samples of each pair".into(),
        y_label: "largest error in Q".into(),
        log_x: true,
        log_y: true,
        series: series.into(),
    };
    write_files(&[(chart_path.as_ref(), chart.svg().unwrap().as_bytes())], &[]).unwrap();
    Value::Object(table)
}

/// The samples a pair that the model-based learner needs for an error of 0.05, by the number of
/// states. Error falls as 1/√samples, so each is scaled from the error at 300.
fn scaling() -> Value {
    let needed = |states| 300.0 * (mean_error(Sampling::Indirect, states, 300, 10) / 0.05).powi(2);
    json!([50, 500, 5000].map(|states| json!([states, needed(states)])))
}

/// The mean of V* − Q*(choice) on the inventory problem, over every stock and 200 seeds.
fn regret() -> Value {
    let world = World::inventory();
    let exact = world.optimum(0.9);
    let regret = |choose: &(dyn Fn(u32, u64) -> u32 + Sync)| {
        let loss = |stock: u32, seed: u64| {
            let action = choose(stock, seed * 21 + u64::from(stock));
            world.best(&exact, stock) - exact[stock as usize][action as usize]
        };
        over_seeds(200, |seed| (0..21).map(|stock| loss(stock, seed)).sum::<f64>() / 21.0)
    };
    let sparse = |widths: [u32; 3], common_numbers| {
        regret(&|stock, seed| {
            let (mut settings, mut memory) = (SparseSettings::new(4, 3, 0.9_f32), [0; 64]);
            (settings.depth, settings.common_numbers, settings.seed) = (3, common_numbers, seed);
            let mut planner = SparseSampling::new(&settings, &mut memory).unwrap();
            (0..).zip(widths).for_each(|(level, width)| planner.set_width(level, width).unwrap());
            planner.start(&stock.to_ne_bytes(), ALL_ACTIONS, None).unwrap();
            planner.run(&mut &world, UNLIMITED).unwrap();
            planner.decision().unwrap().action
        })
    };
    let uct = regret(&|stock, seed| {
        let (mut settings, mut memory) = (UctSettings::new(4, 3, 0.9_f32), [0; 1100]);
        (settings.depth, settings.simulations) = (3, 1205);
        settings.seed = seed;
        let mut planner = Uct::new(&settings, &mut memory).unwrap();
        planner.start(&stock.to_ne_bytes(), ALL_ACTIONS).unwrap();
        planner.run(&mut &world, UNLIMITED).unwrap();
        planner.decision().unwrap().action
    });
    json!({
        "a random action": regret(&|_, seed| Random::new(seed).below(3)),
        "widths 5, 5, 5, independent numbers (3,615 calls)": sparse([5; 3], false),
        "widths 5, 5, 5 (3,615 calls)": sparse([5; 3], true),
        "widths 16, 4, 1 (2,352 calls)": sparse([16, 4, 1], true),
        "UCT, depth 3 (3,615 calls)": uct,
    })
}

/// Steps in an episode of Mountain Car, over episodes 401 to 500.
fn car() -> Value {
    json!(over_seeds(200, |seed| {
        let mut memory = [0; 1200];
        let mut agent = Linear::new(&experiments::car_settings(), &mut memory).unwrap();
        let steps = experiments::mountain_car(&mut agent, 500, &mut Random::new(seed));
        f64::from(steps[400..].iter().sum::<u32>()) / 100.0
    }))
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["exploration"] => exploration(),
        ["untuned"] => untuned(),
        ["samples", chart_path] => samples(chart_path),
        ["scaling"] => scaling(),
        ["regret"] => regret(),
        ["car"] => car(),
        _ => panic!(
            "usage: agents exploration | untuned | samples CHART.svg | scaling | regret | car"
        ),
    };
    println!("{result}");
}
