//! Networks that are long, wide or too dense.

use surmise::bayes::internal::plan::PLAN_HANDLE_WORDS;
use surmise::bayes::{NetworkView, Polytree};
use surmise::{Error, Random};
use surmise_host::bayes::{Answer, Case, Exact, Gate, Network, Question, Reasoner, Variable, plan};
use surmise_testing::assert_near;
use surmise_testing::networks::{network, variable};

use crate::brute_force::below;
use crate::{chain, numbered};

/// The answers of the three methods that suit a polytree.
fn answers<T: surmise::Real>(
    network: &Network,
    evidence: Vec<(usize, usize)>,
    asked: usize,
) -> [Answer; 3] {
    let case = Case { evidence, query: vec![asked], ..Case::default() };
    [Exact::Polytree, Exact::Junction, Exact::Compiled]
        .map(|method| Reasoner::<T>::new(network, method, None).unwrap().answer(&case).unwrap())
}

fn root(index: usize, on: f64) -> Variable {
    numbered(index, &[], &[1.0 - on, on])
}

#[test]
fn a_long_chain_with_evidence_below_any_float() {
    let evidence = (0..=20_000).step_by(2).map(|variable| (variable, variable / 2 % 2)).collect();
    // Two links take state 0 to 1 with probability 0.17, and 1 to 0 with 0.34.
    let expected = 0.3f64.ln() + 5_000.0 * (0.17f64 * 0.34).ln();
    for (method, answer) in answers::<f32>(&chain(20_001), evidence, 9_999).iter().enumerate() {
        assert_near(answer.log_evidence, expected, 1e-5, method);
        assert_near(answer.marginals[0][0], 0.2 * 0.9 / 0.34, 1e-5, method);
    }
}

#[test]
fn two_thousand_children_that_nearly_cancel() {
    let child = |index: usize| {
        let table = if index <= 1000 { [0.9, 0.1, 0.1, 0.9] } else { [0.1, 0.9, 0.9, 0.1] };
        numbered(index, &[0], &table)
    };
    let star = network([root(0, 0.5)].into_iter().chain((1..=2001).map(child)));
    let evidence = (1..=2001).map(|child| (child, 0)).collect();
    for (method, answer) in answers::<f32>(&star, evidence, 0).iter().enumerate() {
        assert_near(answer.marginals[0][0], 0.1, 1e-5, method);
    }
}

#[test]
fn a_noisy_or_with_a_hundred_parents_is_linear() {
    let numbers = [[1.0, 0.0, 0.7, 0.3].repeat(100), vec![0.99, 0.01]].concat();
    let effect = variable("effect", 2, &Vec::from_iter(0..100), &numbers);
    let effect = Variable { gate: Gate::NoisyMax, ..effect };
    let network = network((0..100).map(|index| root(index, 0.02)).chain([effect]));
    let off = |others: i32| 0.99 * (1.0f64 - 0.02 * 0.3).powi(others);
    let expected = 0.02 * (1.0 - 0.7 * off(99)) / (1.0 - off(100));
    for answer in answers::<f64>(&network, vec![(100, 1)], 41) {
        assert_near(answer.marginals[0][1], expected, 1e-12, "a cause");
    }
    assert!(plan::<f32>(&network, &Question::general(&network)).unwrap().work < 100 * 40);
    let (structure, numbers) = network.parts::<f32>().unwrap();
    let view = NetworkView::from_parts(&structure, &numbers).unwrap();
    assert!(Polytree::memory_words(&view).unwrap() < 100 * 20);
}

#[test]
fn the_polytree_algorithm_refuses_a_loop() {
    let mut network = surmise::bayes::Network::<5, 32>::new();
    let half = [0.5; 8];
    for parents in [&[][..], &[], &[], &[0], &[0, 3]] {
        network.add(2, parents, &half[..2 << parents.len()]).unwrap();
    }
    assert_eq!(Polytree::new(network.view(), &mut [0; 200]).unwrap_err(), Error::NotPolytree);
}

#[test]
fn a_dense_network_is_refused_with_its_size_and_the_alternatives() {
    let random = &mut Random::new(3);
    let mut variables: Vec<_> = (0..3).map(|index| root(index, 0.5)).collect();
    for index in 3..400 {
        let parents = [0, 1, 2].map(|k| below(random, index / 3) * 3 + k);
        variables.push(numbered(index, &parents, &[0.4, 0.6].repeat(8)));
    }
    for (count, max_bytes, size) in
        [(400, None, "bytes"), (30, Some(500), "the smallest plan found needs")]
    {
        let network = Network::new("dense", variables[..count].to_vec()).unwrap();
        let error = plan::<f32>(&network, &Question { max_bytes, ..Question::general(&network) })
            .unwrap_err();
        assert_eq!(error.kind(), "limit");
        assert!(error.cause().contains(size), "{error}");
        assert!(error.cause().contains("--method gibbs"), "{error}");
    }
}

/// A fault that is a parent of every link of a chain, so that it alone cuts all the loops.
fn rare_hub(prior: f64, links: usize) -> Network {
    let link = |index: usize| match index {
        0 => numbered(0, &[], &[prior, 1.0 - prior]),
        1 => numbered(1, &[0], &[0.9, 0.1, 0.2, 0.8]),
        _ => numbered(index, &[0, index - 1], &[0.9, 0.1, 0.5, 0.5, 0.4, 0.6, 0.1, 0.9]),
    };
    network((0..=links).map(link))
}

fn check_rare_hub<T: surmise::Real>(prior: f64) {
    let network = rare_hub(prior, 40);
    let asked = Question { query: vec![0], ..Question::general(&network) };
    let cutset = Question { cuts_loops: true, ..asked.clone() };
    let words =
        PLAN_HANDLE_WORDS + plan::<T>(&network, &cutset).unwrap().header.memory_words::<T>();
    let small = Question { max_bytes: Some(8 * words), ..asked };
    for question in [cutset, small] {
        let (plan, mut memory) = (plan::<T>(&network, &question).unwrap(), Vec::new());
        assert!(plan.cutset.contains(&0));
        let (mut tree, mut marginal) = (plan.start(&mut memory).unwrap(), [T::ZERO; 2]);
        tree.observe(40, 0).unwrap();
        tree.run(surmise::UNLIMITED).unwrap();
        tree.marginal(0, &mut marginal).unwrap();
        // The chain settles in state 0 with probability 5/6 under the fault, and 1/7 without.
        let expected = prior * 5.0 / 6.0 / (prior * 5.0 / 6.0 + (1.0 - prior) / 7.0);
        assert_near(marginal[0].to_f64() / expected, 1.0, 1e-5, prior);
    }
}

#[test]
fn a_conditioned_plan_keeps_the_digits_of_a_rare_fault() {
    for prior in [1e-4, 1e-9, 1e-20] {
        check_rare_hub::<f32>(prior);
        check_rare_hub::<f64>(prior);
    }
}

#[test]
fn rounding_stays_small_over_many_combinations_and_more_are_refused() {
    let triangle = |index: usize| {
        let table = [0.3, 0.7, 0.6, 0.4, 0.1, 0.9, 0.2, 0.8];
        let below = |offset| numbered(index + offset, &[index, index + 1], &table);
        [root(index, 0.7), numbered(index + 1, &[index], &table[..4]), below(2), below(3)]
    };
    let answer = |loops: usize| {
        let network = Network::new("", (0..4 * loops).step_by(4).flat_map(triangle).collect())?;
        let case = Case { query: (0..4 * loops).collect(), ..Case::default() };
        Reasoner::<f32>::new(&network, Exact::Cutset, None)?.answer(&case)
    };
    for marginals in answer(16).unwrap().marginals.chunks(4) {
        assert_near(marginals[0][0], 0.3, 5e-5, "a root");
        assert_near(marginals[1][0], 0.3 * 0.3 + 0.7 * 0.6, 5e-5, "its child");
    }
    assert!(answer(21).unwrap_err().cause().contains("--method junction"));
}
