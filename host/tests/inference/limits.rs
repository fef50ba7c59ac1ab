//! Networks that are long, wide or too dense.

use surmise::bayes::internal::plan::PLAN_HANDLE_WORDS;
use surmise::bayes::{NetworkView, Polytree};
use surmise::{Error, Random};
use surmise_host::bayes::{Case, Exact, Gate, Network, Question, Reasoner, Variable, plan};
use surmise_testing::assert_near;

use crate::brute_force::{below, states};
use crate::live::chain;

const METHODS: [Exact; 3] = [Exact::Polytree, Exact::Junction, Exact::Compiled];

fn root(index: usize, on: f64) -> Variable {
    Variable::new(format!("v{index}"), states(2), vec![], vec![1.0 - on, on])
}

#[test]
fn a_long_chain_with_evidence_below_any_float() {
    let network = chain(20_001);
    let evidence = (0..=20_000).step_by(2).map(|variable| (variable, variable / 2 % 2)).collect();
    let case = Case { evidence, query: vec![9_999], ..Case::default() };
    // Two links take state 0 to 1 with probability 0.17, and 1 to 0 with 0.34.
    let expected = 0.3f64.ln() + 5_000.0 * (0.17f64 * 0.34).ln();
    for method in METHODS {
        let answer = Reasoner::<f32>::new(&network, method, None).unwrap().answer(&case).unwrap();
        assert_near(answer.log_evidence, expected, 1e-5, format!("{method:?}"));
        assert_near(answer.marginals[0][0], 0.2 * 0.9 / 0.34, 1e-5, format!("{method:?}"));
    }
}

#[test]
fn two_thousand_children_that_nearly_cancel() {
    let child = |index: usize| {
        let table = if index <= 1000 { vec![0.9, 0.1, 0.1, 0.9] } else { vec![0.1, 0.9, 0.9, 0.1] };
        Variable::new(format!("v{index}"), states(2), vec![0], table)
    };
    let network =
        Network::new("star", [root(0, 0.5)].into_iter().chain((1..=2001).map(child)).collect())
            .unwrap();
    let case = Case {
        evidence: (1..=2001).map(|child| (child, 0)).collect(),
        query: vec![0],
        ..Case::default()
    };
    for method in METHODS {
        let answer = Reasoner::<f32>::new(&network, method, None).unwrap().answer(&case).unwrap();
        assert_near(answer.marginals[0][0], 0.1, 1e-5, format!("{method:?}"));
    }
}

#[test]
fn a_noisy_or_with_a_hundred_parents_is_linear() {
    let numbers = [[1.0, 0.0, 0.7, 0.3].repeat(100), vec![0.99, 0.01]].concat();
    let effect = Variable {
        gate: Gate::NoisyMax,
        ..Variable::new("effect", states(2), (0..100).collect(), numbers)
    };
    let network =
        Network::new("gate", (0..100).map(|index| root(index, 0.02)).chain([effect]).collect())
            .unwrap();
    let off = |others: i32| 0.99 * (1.0f64 - 0.02 * 0.3).powi(others);
    let case = Case { evidence: vec![(100, 1)], query: vec![41], ..Case::default() };
    for method in METHODS {
        let answer = Reasoner::<f64>::new(&network, method, None).unwrap().answer(&case).unwrap();
        assert_near(
            answer.marginals[0][1],
            0.02 * (1.0 - 0.7 * off(99)) / (1.0 - off(100)),
            1e-12,
            "a cause",
        );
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
        let parents = (0..3).map(|k| below(random, index / 3) * 3 + k).collect();
        variables.push(Variable::new(
            format!("v{index}"),
            states(2),
            parents,
            [0.4, 0.6].repeat(8),
        ));
    }
    for (count, max_bytes, size) in
        [(400, None, "bytes"), (30, Some(500), "the smallest plan found needs")]
    {
        let network = Network::new("dense", variables[..count].to_vec()).unwrap();
        let error = plan::<f32>(&network, &Question { max_bytes, ..Question::general(&network) })
            .unwrap_err();
        assert_eq!(error.kind(), "limit");
        assert!(
            error.cause().contains(size) && error.cause().contains("--method gibbs"),
            "{error}"
        );
    }
}

/// A fault that is a parent of every link of a chain, so that it alone cuts all the loops.
fn rare_hub(prior: f64, links: usize) -> Network {
    let link = |index: usize| match index {
        1 => Variable::new("v1", states(2), vec![0], vec![0.9, 0.1, 0.2, 0.8]),
        _ => {
            let table = vec![0.9, 0.1, 0.5, 0.5, 0.4, 0.6, 0.1, 0.9];
            Variable::new(format!("v{index}"), states(2), vec![0, index - 1], table)
        }
    };
    let fault = Variable::new("v0", states(2), vec![], vec![prior, 1.0 - prior]);
    Network::new("hub", [fault].into_iter().chain((1..=links).map(link)).collect()).unwrap()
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
        let child = |offset: usize, parents, table| {
            Variable::new(format!("v{}", index + offset), states(2), parents, table)
        };
        let table = vec![0.3, 0.7, 0.6, 0.4, 0.1, 0.9, 0.2, 0.8];
        [
            root(index, 0.7),
            child(1, vec![index], table[..4].to_vec()),
            child(2, vec![index, index + 1], table.clone()),
            child(3, vec![index, index + 1], table),
        ]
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
