//! Graphs.

use std::collections::BTreeSet;

use surmise_host::bayes::Network;
use surmise_testing::{Folder, Json, assert_near, data, load, read_json};

use crate::saved;

/// The equivalence class: an arc that its members all share is there one way, and any other both
/// ways. Starts from the v-structures, and applies Meek's three rules.
fn pattern(network: &Network) -> BTreeSet<(&str, &str)> {
    let names: Vec<_> = network.names().iter().map(String::as_str).collect();
    let is_arc = |a: usize, b: usize| network.variables()[b].parents.contains(&a);
    let is_linked = |a: usize, b: usize| is_arc(a, b) || is_arc(b, a);
    let all = || 0..names.len();
    let arcs: Vec<_> =
        all().flat_map(|a| all().map(move |b| (a, b))).filter(|&(a, b)| is_arc(a, b)).collect();
    let collides =
        |&(a, b): &(usize, usize)| all().any(|c| c != a && is_arc(c, b) && !is_linked(a, c));
    let mut fixed: BTreeSet<_> = arcs.iter().copied().filter(collides).collect();
    loop {
        let to = |a, b| fixed.contains(&(a, b));
        let is_open = |a, b| is_linked(a, b) && !to(a, b) && !to(b, a);
        let follows = |&&(a, b): &&(usize, usize)| {
            let feeds = |c| is_open(a, c) && to(c, b);
            let by_three = |c| feeds(c) && all().any(|d| d != c && feeds(d) && !is_linked(c, d));
            !to(a, b)
                && all().any(|c| {
                    (to(c, a) && !is_linked(c, b)) || (to(a, c) && to(c, b)) || by_three(c)
                })
        };
        let Some(&arc) = arcs.iter().find(follows) else { break };
        fixed.insert(arc);
    }
    let reversed = arcs.iter().filter(|arc| !fixed.contains(arc)).map(|&(a, b)| (b, a));
    arcs.iter().copied().chain(reversed).map(|(a, b)| (names[a], names[b])).collect()
}

fn differences(a: &Network, b: &Network) -> usize {
    let (a, b) = (pattern(a), pattern(b));
    a.symmetric_difference(&b).map(|&(x, y)| (x.min(y), x.max(y))).collect::<BTreeSet<_>>().len()
}

#[test]
fn alarm_is_nearly_recovered() {
    let (folder, truth) = (Folder::beside(data!("learn")), load(data!("bn/alarm.bif")));
    assert_eq!(pattern(&truth).len(), 46 + 4);
    let true_bic = -45_498.02 - 509.0 * 5_000f64.ln() / 2.0;
    for (cases, least_bic, most_wrong) in
        [("alarm.csv", -53_840.0, 8), ("alarm_missing.csv --iterations 10", true_bic, 20)]
    {
        let bic = folder.run(&format!("learn {cases} -o @n.bif"))["bic"].number();
        let wrong = differences(&saved(&folder, "n.bif"), &truth);
        println!("{cases}: {bic} with {wrong} differences");
        assert!(bic >= least_bic && wrong <= most_wrong);
    }
}

#[test]
fn the_search_beats_hill_climbing() {
    let (folder, expected) =
        (Folder::beside(data!("learn")), read_json(data!("learn/expected.json")));
    for (file, peer) in [
        ("asia", &expected["asia"]["search"]),
        ("votes_complete", &expected["votes"]["search_on_complete_rows"]),
    ] {
        let learned = folder.run(&format!("learn {file}.csv"));
        assert!(learned["bic"].number() >= peer["tabu_long"]["bic"].number(), "{file}");
    }
    let empty = folder.run("learn asia.csv --max-parents 0");
    assert_near(&empty["bic"], &expected["asia"]["empty_graph"]["bic"], 1e-9, "no arcs");
}

#[test]
fn small_problems_reach_the_best_of_all_graphs() {
    // d is the parity of a and b, which no single arc reveals.
    let mut random = surmise::Random::new(1);
    let mut row = |_| {
        let (a, b) = (random.below(2), random.below(2));
        let mut noisy = |bit: u32| bit ^ u32::from(random.below(10) == 0);
        format!("{a},{b},{},{}\n", noisy(a), noisy(a ^ b))
    };
    let rows: String = (0..400).map(&mut row).collect();
    let folder = Folder::of("c.csv", format!("a,b,c,d\n{rows}"));
    let pairs = ["a->b", "a->c", "a->d", "b->c", "b->d", "c->d"];
    let (mut best, mut best_tree) = (f64::MIN, f64::MIN);
    for code in 0..3usize.pow(6) {
        let (mut flags, mut children) = (String::new(), Vec::new());
        for (place, pair) in pairs.iter().enumerate() {
            let arcs = [pair.to_string(), format!("{}->{}", &pair[3..], &pair[..1])];
            for (way, arc) in arcs.iter().enumerate() {
                let is_in = code / 3usize.pow(place as u32) % 3 == way;
                flags += &format!(" --{} {arc}", if is_in { "require" } else { "forbid" });
                children.extend(is_in.then(|| arc[3..].to_owned()));
            }
        }
        match folder.try_run(&format!("learn @c.csv --prior none{flags}")) {
            Ok(graph) => {
                best = best.max(graph["bic"].number());
                if children.iter().collect::<BTreeSet<_>>().len() == children.len() {
                    best_tree = best_tree.max(graph["log_likelihood"].number());
                }
            }
            Err(error) => assert!(error.cause().contains("cycle"), "{error}"),
        }
    }
    assert_near(&folder.run("learn @c.csv")["bic"], best, 1e-9, "the search");
    assert_near(&folder.run("learn @c.csv --score bdeu")["bic"], best, 1e-9, "BDeu's choice");
    let tree = folder.run("learn @c.csv --method tree --prior none");
    assert_near(&tree["log_likelihood"], best_tree, 1e-9, "the tree");
}

#[test]
fn bdeu_picks_the_graph_that_best_predicts_each_row_from_those_before() {
    for seed in 0..40 {
        let random = &mut surmise::Random::new(seed);
        let mut row = |_| {
            let a = random.below(2);
            let b = a ^ u32::from(random.below(3) == 0);
            [a, b, (a & b) ^ u32::from(random.below(4) == 0)]
        };
        let rows: Vec<_> = [[0; 3], [1; 3]].into_iter().chain((0..20).map(&mut row)).collect();
        // The prior is worth 3 cases, spread evenly over each table.
        let family = |child: usize, parents: &[usize]| -> f64 {
            let prior = 3.0 / f64::from(1 << parents.len());
            let log_chance = |(index, row): (usize, &[u32; 3])| {
                let alike =
                    rows[..index].iter().filter(|old| parents.iter().all(|&p| old[p] == row[p]));
                let same = alike.clone().filter(|old| old[child] == row[child]).count();
                ((same as f64 + prior / 2.0) / (alike.count() as f64 + prior)).ln()
            };
            rows.iter().enumerate().map(log_chance).sum()
        };
        // In any order of the variables, each takes the best of the sets of those before it.
        let in_order = |[x, y, z]: [usize; 3]| {
            let last = [&[][..], &[x], &[y], &[x, y]].map(|parents| family(z, parents));
            family(x, &[])
                + family(y, &[]).max(family(y, &[x]))
                + last.into_iter().fold(f64::MIN, f64::max)
        };
        let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
        let best = orders.map(in_order).into_iter().fold(f64::MIN, f64::max);

        let lines: String = rows.iter().map(|[a, b, c]| format!("{a},{b},{c}\n")).collect();
        let folder = Folder::of("c.csv", format!("a,b,c\n{lines}"));
        folder.run("learn @c.csv --score bdeu --prior-cases 3 -o @n.bif");
        let learned = saved(&folder, "n.bif");
        let score = (0..3).map(|child| family(child, &learned.variables()[child].parents));
        assert_near(score.sum::<f64>(), best, 1e-9, seed);
    }
}

#[test]
fn limits_on_the_graph_are_kept() {
    let (folder, learn) = (Folder::beside(data!("learn")), "learn votes_complete.csv");
    let limits =
        "--max-parents 1 --require immigration->class --forbid el-salvador-aid->mx-missile";
    let parents = &folder.run(&format!("{learn} {limits}"))["parents"];
    assert!(parents.fields().values().all(|own| own.items().len() <= 1));
    assert!(parents["class"][0] == "immigration" && parents["mx-missile"][0] != "el-salvador-aid");

    let memory = |flags: &str| {
        let bic = folder.run(&format!("{learn} -o @n.bif{flags}"))["bic"].number();
        (folder.run("compile @n.bif -o @n")["memory_bytes"].number(), bic)
    };
    let (free, empty) = (memory(""), memory(" --max-parents 0"));
    let small = memory(&format!(" --max-ram {}", free.0 - 16.0));
    assert!(small.0 < free.0 && empty.1 < small.1 && small.1 < free.1, "{small:?} of {free:?}");
    assert_eq!(folder.error(&format!("{learn} --max-ram 100")).kind(), "limit");
}
