//! What is written reads back the same.

use proptest::prelude::*;
use surmise_host::bayes::readings::{Cuts, Formula, Operator};
use surmise_host::bayes::{Gate, Network, Variable};
use surmise_host::{Model, ModelKind};
use surmise_testing::{NETWORKS, assert_all_near, data, load};

use crate::{EXTENSIONS, parse};

fn assert_round_trips(original: &Network) {
    for extension in EXTENSIONS {
        let is_lost = match extension {
            "uai" => !original.derived().is_empty(),
            _ => !original.is_normalized(),
        };
        if is_lost {
            assert_eq!(original.write(extension).unwrap_err().kind(), "unsupported");
            continue;
        }
        let text = original.write(extension).unwrap();
        let copy = parse(extension, &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(copy.variables().len(), original.variables().len());
        for (index, (a, b)) in original.variables().iter().zip(copy.variables()).enumerate() {
            assert_eq!((&a.parents, a.states.len()), (&b.parents, b.states.len()), "{extension}");
            if extension != "uai" {
                assert_eq!((&a.name, &a.states, &a.cuts), (&b.name, &b.states, &b.cuts), "{text}");
            }
            if extension == "xdsl" && a.gate == Gate::NoisyMin {
                assert_eq!(b.gate, Gate::NoisyMin);
            }
            assert_all_near(&copy.table(index).unwrap(), &original.table(index).unwrap(), 1e-13);
        }
    }
}

#[test]
fn the_public_networks_survive_each_format() {
    for name in NETWORKS {
        assert_round_trips(&load(data!("bn/{name}.bif")));
    }
}

#[test]
fn other_programs_files_survive_each_format() {
    let files =
        data!("bn/formats").read_dir().unwrap().chain(data!("bn/netica").read_dir().unwrap());
    let models: Vec<_> =
        files.filter_map(|entry| Model::load(entry.unwrap().path()).ok()).collect();
    assert!(models.len() >= 34);
    models.iter().filter_map(Model::get).for_each(assert_round_trips);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_names_cuts_and_order_survive(
        names in prop::collection::btree_set("[ -~é°\t\n]{1,5}|node|table|[ab]{31}|a_b|a b|a-b|[a\u{a0}\u{3000}]{0,2}", 6)
            .prop_flat_map(|names| Just(Vec::from_iter(names)).prop_shuffle()),
        unit in "[ -~µ]{0,5}",
        cut in -1e6f32..1e6,
        operator in prop::sample::select(vec![None, Some(Operator::Product), Some(Operator::Difference)]),
    ) {
        let table = vec![0.25, 0.5, 0.25, 1e-30, 0.0, 1.0];
        let mut child = Variable::new(&names[0], names[3..].to_vec(), vec![1], table);
        child.cuts = Some(Cuts { points: vec![cut, 2e6], unit, ..Cuts::default() });
        let mut parent = Variable::new(&names[1], names[1..3].to_vec(), Vec::new(), vec![0.3, 0.7]);
        let formula = operator.map(|operator| Formula { operator, operands: [0, 0].map(|v| names[v].clone()) });
        parent.cuts = Some(Cuts { points: vec![0.0], range: Some([cut, 3e38]), formula, ..Cuts::default() });
        assert_round_trips(&Network::new(&names[2], vec![child, parent]).unwrap());
    }
}

#[test]
fn hugin_intervals_become_cuts_and_a_class_is_a_network() {
    let text = r#"class Tank { inputs = (); outputs = ();
        discrete node Level { states = ("" "" "\"full\""); subtype = interval; state_values = (0 2.5 4 inf); }
        potential (Level) { data = (1 1 2); } }"#;
    let network = parse("net", text).unwrap();
    let level = &network.variables()[0];
    assert_eq!(level.states, ["0 - 2.5", "2.5 - 4", "\"full\""]);
    assert_eq!(level.cuts.as_ref().unwrap().points, [2.5, 4.0]);
    assert_eq!(level.numbers, [0.25, 0.25, 0.5]);
}

#[test]
fn old_xmlbif_has_entries_and_defaults() {
    let variable =
        |name| format!("<variable><name>{name}</name><value>x</value><value>y</value></variable>");
    let text = format!(
        "<bif><network>{}{}<probability><for>A</for><table>0.5 <!-- half --> 0.5</table></probability>
         <probability><for>B</for><given>A</given><default><table>0.25 0.75</table></default>
         <entry><value>y</value><table>1 0</table></entry></probability></network></bif>",
        variable("A"),
        variable("B")
    );
    assert_eq!(parse("XML", &text).unwrap().variables()[1].numbers, [0.25, 0.75, 1.0, 0.0]);
}
