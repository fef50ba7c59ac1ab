//! Graphs.

use std::collections::BTreeSet;

use surmise_host::bayes::Network;
use surmise_testing::{assert_near, data, read_json};

use crate::{Folder, load, number, run, try_run};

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
    let (folder, truth) = (Folder::new(), load(&data!("bn/alarm.bif")));
    assert_eq!(pattern(&truth).len(), 46 + 4);
    let output = folder.path("n.bif");
    let learned = run("learn {} -o {}", &[&data!("learn/alarm.csv"), &output]);
    let wrong = differences(&load(&output), &truth);
    assert!(
        number(&learned["bic"]) >= -53_840.0 && wrong <= 8,
        "{} with {wrong} differences",
        learned["bic"]
    );
    println!("complete: {} with {wrong} differences", learned["bic"]);

    let learned =
        run("learn {} --iterations 10 -o {}", &[&data!("learn/alarm_missing.csv"), &output]);
    let (wrong, true_bic) =
        (differences(&load(&output), &truth), -45_498.02 - 509.0 * 5_000f64.ln() / 2.0);
    assert!(
        number(&learned["bic"]) >= true_bic && wrong <= 20,
        "{} with {wrong} differences",
        learned["bic"]
    );
    println!("missing: {} with {wrong} differences", learned["bic"]);
}

#[test]
fn the_search_beats_hill_climbing() {
    let expected = read_json(data!("learn/expected.json"));
    for (file, peer) in [
        ("asia", &expected["asia"]["search"]),
        ("votes_complete", &expected["votes"]["search_on_complete_rows"]),
    ] {
        let learned = run("learn {}", &[&data!("learn/{file}.csv")]);
        assert!(number(&learned["bic"]) >= number(&peer["tabu_long"]["bic"]), "{file}");
    }
    let empty = run("learn {} --max-parents 0", &[&data!("learn/asia.csv")]);
    assert_near(
        number(&empty["bic"]),
        number(&expected["asia"]["empty_graph"]["bic"]),
        1e-9,
        "no arcs",
    );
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
    let folder = Folder::new();
    let cases =
        folder.file("c.csv", format!("a,b,c,d\n{}", (0..400).map(&mut row).collect::<String>()));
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
        match try_run(&format!("learn {{}} --prior none{flags}"), &[&cases]) {
            Ok(graph) => {
                best = best.max(number(&graph["bic"]));
                if children.iter().collect::<BTreeSet<_>>().len() == children.len() {
                    best_tree = best_tree.max(number(&graph["log_likelihood"]));
                }
            }
            Err(error) => assert!(error.cause().contains("cycle"), "{error}"),
        }
    }
    assert_near(number(&run("learn {}", &[&cases])["bic"]), best, 1e-9, "the search");
    assert_near(
        number(&run("learn {} --score bdeu", &[&cases])["bic"]),
        best,
        1e-9,
        "BDeu's choice",
    );
    assert_near(
        number(&run("learn {} --method tree --prior none", &[&cases])["log_likelihood"]),
        best_tree,
        1e-9,
        "the tree",
    );
}

#[test]
fn limits_on_the_graph_are_kept() {
    let (folder, cases) = (Folder::new(), data!("learn/votes_complete.csv"));
    let (output, image) = (folder.path("n.bif"), folder.path("n"));
    let learned = run(
        "learn {} --max-parents 1 --require immigration->class --forbid el-salvador-aid->mx-missile",
        &[&cases],
    );
    assert!(
        learned["parents"].as_object().unwrap().values().all(|parents| parents
            .as_array()
            .unwrap()
            .len()
            <= 1)
    );
    assert!(
        learned["parents"]["class"][0] == "immigration"
            && learned["parents"]["mx-missile"][0] != "el-salvador-aid"
    );

    let memory = |flags: &str| {
        let bic = number(&run(&format!("learn {{}} -o {{}}{flags}"), &[&cases, &output])["bic"]);
        (number(&run("compile {} -o {}", &[&output, &image])["memory_bytes"]), bic)
    };
    let (free, empty) = (memory(""), memory(" --max-parents 0"));
    let small = memory(&format!(" --max-ram {}", free.0 - 16.0));
    assert!(small.0 < free.0 && empty.1 < small.1 && small.1 < free.1, "{small:?} of {free:?}");
    assert_eq!(try_run("learn {} --max-ram 100", &[&cases]).unwrap_err().kind(), "limit");
}
