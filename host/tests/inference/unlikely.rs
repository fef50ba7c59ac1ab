//! Readings far less likely than any float, against plans in 64 bits.

use surmise::bayes::internal::plan::flag;
use surmise::bayes::{Explanation, Joint, JunctionTree};
use surmise::{Random, UNLIMITED};
use surmise_host::bayes::{Case, Exact, Network, Question, Reasoner, Variable, plan};
use surmise_testing::networks::network;
use surmise_testing::{assert_all_near, assert_near, data, load};

use crate::brute_force::below;
use crate::{calls, give, marginals, numbered};

/// Reads so many fifths of a world in which every state that is possible at all is as likely as
/// any other.
fn unlikely_case(random: &mut Random, network: &Network, fifths: u32) -> Case {
    let mut world = vec![0; network.variables().len()];
    for &index in network.order() {
        let Variable { parents, numbers, .. } = &network.variables()[index];
        let row = parents.iter().fold(0, |row, &p| row * network.states(p) + world[p]);
        let row = numbers.chunks(network.states(index)).nth(row).unwrap();
        world[index] = random.choose(&Vec::from_iter(row.iter().map(|p| p.ceil()))).unwrap();
    }
    let query = (0..world.len()).collect();
    let evidence =
        world.into_iter().enumerate().filter(|_| random.below(5) >= 5 - fifths).collect();
    Case { evidence, query, ..Case::default() }
}

/// Returns the calls that the run took.
fn check(tree: &mut JunctionTree<f32>, network: &Network, case: &Case) -> usize {
    let expected =
        Reasoner::<f64>::new(network, Exact::Junction, None).unwrap().answer(case).unwrap();
    give(tree, case);
    let calls = calls(|| tree.run(1000)).unwrap();
    assert_near(tree.log_evidence().unwrap(), expected.log_evidence, 1e-5, network.name());
    for (ours, expected) in marginals(tree).into_iter().zip(expected.marginals.concat()) {
        let error = (f64::from(ours) - expected).abs();
        assert!(error <= 2e-5 * expected + 1e-14, "{ours:e}, {expected:e}");
    }
    calls
}

#[test]
fn unlikely_readings_cost_a_public_plan_one_run() {
    let random = &mut Random::new(1);
    for name in ["alarm", "hailfinder", "insurance", "hepar2", "win95pts", "andes", "pigs"] {
        let network = load(data!("bn/{name}.bif"));
        let (plan, mut memory) =
            (plan::<f32>(&network, &Question::general(&network)).unwrap(), Vec::new());
        let mut tree = plan.start(&mut memory).unwrap();
        let usual = calls(|| tree.run(1000)).unwrap();
        for fifths in [1, 4].repeat(10) {
            let calls = check(&mut tree, &network, &unlikely_case(random, &network, fifths));
            // With so many such readings, some of andes's messages span more than the proof allows.
            let most = if (name, fifths) == ("andes", 4) { 8 * usual } else { usual + usual / 20 };
            assert!(calls <= most + 1, "{name}: {calls} calls, and usually {usual}");
        }
    }
}

/// Forty variables, each with up to two of the five before it as parents, and entries down to 10⁻⁷.
fn deep_network(random: &mut Random) -> Network {
    let variable = |index: usize| {
        let mut parents =
            Vec::from_iter((0..2).filter_map(|_| index.checked_sub(1 + below(random, 5))));
        parents.dedup();
        let rare = (0..1 << parents.len()).map(|_| [0.5, 1e-2, 1e-4, 1e-7, 0.0][below(random, 5)]);
        let row = |(row, p)| if row % 2 == 0 { [p, 1.0 - p] } else { [1.0 - p, p] };
        numbered(index, &parents, &Vec::from_iter(rare.enumerate().flat_map(row)))
    };
    network((0..40).map(variable))
}

#[test]
fn every_kind_of_scaled_plan_and_question_stays_right() {
    let mut scaled = 0;
    for seed in 0..60 {
        let random = &mut Random::new(seed);
        let network = deep_network(random);
        let mut question = Question { incremental: seed % 3 == 1, ..Question::general(&network) };
        if seed % 3 == 2 {
            // A little less memory than it would like makes the plan condition on some variables.
            let words = plan::<f32>(&network, &question).unwrap().header.memory_words::<f32>();
            question.max_bytes = Some(8 * (40 + words) - 16);
        }
        let Ok(plan) = plan::<f32>(&network, &question) else { continue };
        scaled += usize::from(plan.header.flags >= flag::SCALE);
        let (mut memory, mut more) = (Vec::new(), vec![0; plan.header.likelihood_words::<f32>()]);
        let mut tree = plan.start(&mut memory).unwrap();
        tree.focus(&[]).unwrap();
        let mut more = Some(&mut more);
        for round in 0..6 {
            let mut case = unlikely_case(random, &network, 4);
            if round == 3 {
                tree.enable_likelihoods(more.take().unwrap()).unwrap();
            }
            if round > 3 {
                let (variable, _) = case.evidence.pop().unwrap();
                case.likelihoods.push((variable, vec![1e-9, [0.5, 300.0][round % 2]]));
            }
            check(&mut tree, &network, &case);

            let (case, exact) = (Case { mpe: true, joint: vec![3, 30], ..case }, Exact::Junction);
            let expected =
                Reasoner::<f64>::new(&network, exact, None).unwrap().answer(&case).unwrap();
            let mut room = vec![0; Explanation::memory_words(&tree)];
            let mut explanation = Explanation::new(&tree, &mut room).unwrap();
            explanation.run(UNLIMITED).unwrap();
            let best = expected.mpe.unwrap().1;
            assert_near(explanation.log_probability().unwrap(), best, 1e-5, seed);
            let mut joint = Joint::new(&tree, &[3, 30], &mut room).unwrap();
            joint.run(UNLIMITED).unwrap();
            assert_all_near(joint.table().unwrap(), &expected.joint, 1e-5);
        }
    }
    assert!(scaled >= 30, "{scaled}");
}
