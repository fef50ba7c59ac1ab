//! Networks, on this computer.

use surmise::{Error, Random};
use surmise_host::bayes::{Case, Network, Variable};
use surmise_testing::networks::{Worlds, binary, network, variable};
use surmise_testing::{data, load, repository};

use crate::brute_force::{self, below};
use crate::code::{Code, SANITIZED};
use crate::{
    NONE, Outcome, Readings, all, cases, evidence, exact, leaves_and_roots, names, options,
};

fn enumerated(network: &Network, readings: &[u16], query: &[usize]) -> Outcome {
    let worlds = Worlds::new(network, &Case { evidence: evidence(readings), ..Case::default() });
    let marginals = query.iter().flat_map(|&variable| worlds.posterior(&[variable]));
    (worlds.evidence > 0.0).then(|| marginals.collect()).ok_or(Error::ImpossibleEvidence)
}

/// Some rows of some tables get other sums, as in a UAI file.
fn unnormalized(random: &mut Random, normal: &Network) -> Network {
    network(all(normal).into_iter().map(|index| {
        let (own, scale) = (&normal.variables()[index], [1.0, 1e6, 1e-6][below(random, 3)]);
        let table = normal.table(index).unwrap();
        let table = table.iter().map(|p| p * scale * (0.5 + random.uniform::<f64>())).collect();
        Variable::new(&own.name, own.states.clone(), own.parents.clone(), table)
    }))
}

#[test]
fn random_networks_with_random_flags_match_enumeration() {
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..90 {
        let random = &mut Random::new(seed);
        let mut network = brute_force::network(random, false);
        if seed % 5 == 0 {
            network = unnormalized(random, &network);
        }
        let mut options = options(seed % 2 == 1);
        let (mut optional, mut query) = (all(&network), all(&network));
        query.retain(|&variable| variable == 0 || below(random, 3) > 0);
        optional.retain(|&variable| variable == 0 || below(random, 4) > 0);
        let observed: Vec<_> = optional.extract_if(.., |_| below(random, 3) == 0).collect();
        [options.observed, options.optional, options.query] =
            [&observed, &optional, &query].map(|list| names(&network, list));
        options.method = (seed % 3 == 0).then(|| "cutset".into());
        let mut code = Code::new(&network, &options);
        // Less flash means loops, and less memory means conditioning.
        for _ in 0..below(random, 4) {
            match below(random, 3) {
                0 => options.max_ram = Some(code.number("memory_bytes") as usize - 1),
                _ => options.max_flash = Some(code.number("flash_bytes") as usize - 1),
            }
            code = Code::unless_refused(&network, &options).unwrap_or(code);
        }
        seen.insert((code.facts["numbers"].to_string(), code.facts["cutset"].is_array()));
        let mut cases = cases(&network, &[&observed[..], &optional].concat(), false, 12);
        for readings in &mut cases {
            optional.iter().filter(|_| random.below(2) == 0).for_each(|&v| readings[v] = NONE);
        }
        let expected = Vec::from_iter(cases.iter().map(|case| enumerated(&network, case, &query)));
        let flags = if seed % 7 == 0 { SANITIZED } else { "" };
        code.assert_right(&format!("seed {seed}"), &code.on_host(flags, &cases), &expected);
    }
    assert!(seen.len() >= 5, "{seen:?}");
}

#[track_caller]
fn check(
    what: &str,
    network: &Network,
    options: &surmise_host::CompileOptions,
    cases: &[Readings],
) -> Code {
    let mut query = all(network);
    query.retain(|&v| options.query.is_empty() || options.query.contains(&network.names()[v]));
    let (code, expected) =
        (Code::new(network, options), cases.iter().map(|case| exact(network, case, &query)));
    let worst = code.assert_right(what, &code.on_host("", cases), &Vec::from_iter(expected));
    println!("{what}: {} cases in {} err by {worst:.1e}", cases.len(), code.facts["numbers"]);
    code
}

fn check_public(list: &[&str], count: usize) {
    for name in list {
        let network: Network = load(data!("bn/{name}.bif"));
        let [leaves, roots] = leaves_and_roots(&network);
        for is_integer in [false, true] {
            let mut options = options(is_integer);
            check(name, &network, &options, &cases(&network, &all(&network), true, count));
            (options.observed, options.query) = (names(&network, &leaves), names(&network, &roots));
            check(name, &network, &options, &cases(&network, &leaves, false, count));
        }
    }
}

#[test]
fn small_public_networks() {
    let list = ["asia", "cancer", "earthquake", "survey", "sachs", "child", "alarm", "insurance"];
    check_public(&list, 90);
}

#[test]
fn large_public_networks() {
    check_public(&["hepar2", "win95pts", "hailfinder", "water"], 45);
    for name in ["andes", "pigs", "pathfinder"] {
        let network: Network = load(data!("bn/{name}.bif"));
        let cases = cases(&network, &all(&network), true, 6);
        for is_integer in [false, true] {
            check(name, &network, &options(is_integer), &cases);
        }
    }
}

/// The bound for whole tables cannot show this, since its zeros link most of its variables.
#[test]
fn a_deep_network_of_small_steps_is_proved_to_fit_floats() {
    let network: Network = load(data!("bn/win95pts.bif"));
    assert_eq!(Code::new(&network, &options(false)).facts["numbers"], "floats");
}

#[test]
fn conditioning_fits_the_memory_allowed() {
    for (name, most, method) in [
        ("hepar2", 4_000, None),
        ("hailfinder", 5_500, None),
        ("insurance", 30_000, None),
        ("alarm", 9_999, Some("cutset")),
    ] {
        let network: Network = load(data!("bn/{name}.bif"));
        for is_integer in [false, true] {
            let mut options = options(is_integer);
            (options.max_ram, options.method) = (Some(most), method.map(String::from));
            let code = check(name, &network, &options, &cases(&network, &all(&network), true, 30));
            assert!(
                code.number("memory_bytes") <= most as u64 && code.facts["cutset"].is_array(),
                "{name}"
            );
        }
    }
}

#[test]
fn hundreds_of_sensors_that_disagree() {
    for (count, chances) in
        [(40, [1e-30, 0.9]), (48, [0.13, 0.87]), (250, [0.45, 0.55]), (600, [1e-9, 1.0 - 1e-9])]
    {
        let sensors = (0..count).map(|index| binary(&format!("s{index}"), &[0], &chances));
        let network = network([binary("fault", &[], &[0.3])].into_iter().chain(sensors));
        let mut cases = cases(&network, &all(&network)[1..], true, 6);
        // Whichever half the code takes first makes one state all but impossible.
        for first in [1, count / 2, count - 1] {
            cases.push([vec![NONE], vec![0; first], vec![1; count - first]].concat());
        }
        for is_integer in [false, true] {
            let mut options = options(is_integer);
            options.query = names(&network, &[0, 1]);
            check(&format!("{count} sensors"), &network, &options, &cases);
        }
    }
}

#[test]
fn long_chains_and_very_deep_tables() {
    let chain = |length: usize, chances: [f64; 2]| {
        let links = (1..length).map(|index| binary(&format!("v{index}"), &[index - 1], &chances));
        network([binary("v0", &[], &[0.3])].into_iter().chain(links))
    };
    for (network, forms) in [
        (chain(49, [1e-6, 0.999]), ["floats", "logarithms"]),
        (chain(150, [5e-6, 1.0 - 1e-4]), ["floats", "wide"]),
        (chain(400, [3e-8, 1.0]), ["wide", "wide"]),
        (chain(3, [1e-60, 0.5]), ["wide", "logarithms"]),
        (chain(12, [1e-300, 0.5]), ["wide", "wide"]),
    ] {
        for (is_integer, form) in [false, true].into_iter().zip(forms) {
            let cases = cases(&network, &all(&network), true, 30);
            assert_eq!(check(form, &network, &options(is_integer), &cases).facts["numbers"], form);
        }
    }
}

/// One large term and thousands of small ones, each of which a plain sum would drop.
#[test]
fn long_sums_keep_their_small_terms() {
    let states = 6_000;
    for (is_integer, small) in [(false, 2e-8), (true, 4e-6)] {
        let mut prior = vec![small; states];
        prior[0] = 1.0 - small * (states - 1) as f64;
        let chances = Vec::from_iter((0..states).map(|state| if state == 0 { 0.5 } else { 0.6 }));
        let network =
            network([variable("level", states, &[], &prior), binary("alarm", &[0], &chances)]);
        let cases = [[NONE, NONE], [NONE, 1], [0, NONE], [5_999, 0]].map(Vec::from);
        check("long sums", &network, &options(is_integer), &cases);
    }
}

#[test]
fn a_rare_fault_keeps_its_digits_in_floats() {
    let links = [
        binary("a", &[0], &[0.2, 0.9]),
        binary("b", &[0, 1], &[0.1, 0.4, 0.5, 0.9]),
        binary("c", &[0, 2], &[0.1, 0.4, 0.5, 0.9]),
    ];
    let network = network([binary("fault", &[], &[1e-20])].into_iter().chain(links));
    for method in ["junction", "cutset"] {
        let mut options = options(false);
        options.method = Some(method.into());
        let outcome =
            Code::new(&network, &options).on_host("", &[vec![NONE, 1, NONE, NONE]]).remove(0);
        assert!((outcome.unwrap()[1] / 4.5e-20 - 1.0).abs() < 1e-5, "{method}");
    }
}

#[test]
fn bad_readings_get_the_librarys_codes() {
    let network: Network = load(repository("examples/models/pump.bif"));
    let [load, noise, flow] = ["Load", "Noise", "Flow"].map(|name| network.find(name).unwrap());
    let (cases, faults): (Vec<_>, Vec<_>) = [
        ([NONE, 1, 1], None),
        ([NONE, 1, NONE], None),
        ([NONE, NONE, 1], Some(Error::MissingReading)),
        ([NONE, 2, 1], Some(Error::OutOfRange)),
        ([NONE, 0, NONE - 1], Some(Error::OutOfRange)),
        ([NONE, NONE, 2], Some(Error::OutOfRange)),
        ([2, 1, 1], Some(Error::OutsidePlan)),
        ([3, 1, 1], Some(Error::OutOfRange)),
    ]
    .map(|(states, fault)| {
        let mut readings = vec![NONE; network.variables().len()];
        [readings[load], readings[noise], readings[flow]] = states;
        (readings, fault)
    })
    .into_iter()
    .unzip();
    let mut options = options(false);
    (options.observed, options.optional) = (names(&network, &[noise]), names(&network, &[flow]));
    let outcomes = Code::new(&network, &options).on_host(SANITIZED, &cases);
    assert_eq!(Vec::from_iter(outcomes.into_iter().map(Result::err)), faults);
}
