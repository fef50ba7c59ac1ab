use surmise::Random;
use surmise::bayes::NetworkView;
use surmise::bayes::separation::Separation;
use surmise_host::bayes::Network;
use surmise_testing::networks::{network, variable};
use surmise_testing::{Folder, Json, NETWORKS, Value, data, json, load, read_json};

use crate::random_network;

/// The open path, if there is one.
fn open_path(network: &Network, x: usize, y: usize, given: &[usize]) -> Option<Vec<usize>> {
    let (structure, numbers) = network.parts::<f64>().unwrap();
    let view = NetworkView::from_parts(&structure, &numbers).unwrap();
    let mut memory =
        vec![0; Separation::<f64>::memory_words(view.variables() as usize, view.arcs() as usize)];
    let mut separation = Separation::new(view, &mut memory).unwrap();
    let given: Vec<_> = given.iter().map(|&variable| variable as u32).collect();
    let separated = separation.separated(x as u32, y as u32, &given).unwrap();
    (!separated).then(|| separation.open_path().map(|variable| variable as usize).collect())
}

fn is_arc(network: &Network, from: usize, to: usize) -> bool {
    network.variables()[to].parents.contains(&from)
}

/// The textbook's definition.
fn is_open(network: &Network, path: &[usize], given: &[usize]) -> bool {
    let mut ancestors = given.to_vec();
    for &variable in network.order().iter().rev() {
        if ancestors.contains(&variable) {
            ancestors.extend(&network.variables()[variable].parents);
        }
    }
    path.windows(2).all(|w| is_arc(network, w[0], w[1]) || is_arc(network, w[1], w[0]))
        && path.windows(3).all(|w| {
            let is_collider = is_arc(network, w[0], w[1]) && is_arc(network, w[2], w[1]);
            if is_collider { ancestors.contains(&w[1]) } else { !given.contains(&w[1]) }
        })
}

/// The length of the shortest open path that extends `path` to `goal`, by trying all.
fn shortest(network: &Network, path: &[usize], goal: usize, given: &[usize]) -> Option<usize> {
    if !is_open(network, path, given) {
        return None;
    }
    if path.last() == Some(&goal) {
        return Some(path.len());
    }
    let unused = (0..network.variables().len()).filter(|next| !path.contains(next));
    unused.filter_map(|next| shortest(network, &[path, &[next]].concat(), goal, given)).min()
}

#[test]
fn the_public_networks_match() {
    for name in NETWORKS {
        let network: Network = load(data!("bn/{name}.bif"));
        let find = |name: &Value| network.find(name.text()).unwrap();
        for case in read_json(data!("bn/{name}.expected.json"))["d_separation"].items() {
            let given: Vec<_> = case["given"].items().iter().map(find).collect();
            let path = open_path(&network, find(&case["x"]), find(&case["y"]), &given);
            assert_eq!(case["separated"], path.is_none(), "{name} {case}");
            assert!(path.is_none_or(|path| is_open(&network, &path, &given)));
        }
    }
}

#[test]
fn the_path_is_the_shortest_that_is_open() {
    let random = &mut Random::new(1);
    for _ in 0..2000 {
        let network = random_network(random, 8, 0.0);
        let (x, y) = (random.below(8) as usize, random.below(8) as usize);
        let given: Vec<_> = (0..8).filter(|&v| v != x && v != y && random.below(4) == 0).collect();
        let path = open_path(&network, x, y, &given);
        assert_eq!(path.as_ref().map(Vec::len), shortest(&network, &[x], y, &given));
        assert!(
            path.is_none_or(|p| is_open(&network, &p, &given) && (p[0], p[p.len() - 1]) == (x, y))
        );
    }
}

#[test]
fn a_long_chain_needs_no_stack() {
    let link = |v: usize| variable(&v.to_string(), 1, v.checked_sub(1).as_slice(), &[1.0]);
    let network = network((0..100_000).map(link));
    assert_eq!(open_path(&network, 0, 99_999, &[]).unwrap().len(), 100_000);
    assert_eq!(open_path(&network, 0, 99_999, &[500]), None);
    assert_eq!(open_path(&network, 0, 1, &[1]), None);
}

#[test]
fn the_command_shows_the_path() {
    let (folder, ask) = (Folder::beside(data!("bn")), "independent asia.bif tub");
    assert_eq!(folder.run(&format!("{ask} smoke")), json!({"separated": true, "path": null}));
    let open = json!({"separated": false, "path": ["tub", "either", "lung", "smoke"]});
    assert_eq!(folder.run(&format!("{ask} smoke --given xray")), open);
    assert_eq!(folder.error(&format!("{ask} smok")).kind(), "unknown_name");
}

#[test]
fn evidence_that_is_folded_into_a_table_links_its_parents() {
    for (table, separated) in [(".9 .1 .5 .5 .5 .5 .2 .8", true), (".9 0 .5 0 .5 0 .2 0", false)] {
        let text = format!("BAYES 3 2 2 2 3 1 0 1 1 3 0 1 2 2 .3 .7 2 .4 .6 8 {table}");
        let answer = Folder::of("collider.uai", text).run("independent @collider.uai 0 1");
        assert_eq!(answer["separated"], separated);
        assert!(separated || answer["path"] == json!(["0", "2", "1"]));
    }
}
