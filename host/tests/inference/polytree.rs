//! What is particular to the polytree algorithm. Its answers are checked in `random.rs`.

use surmise::bayes::{NetworkView, Polytree};
use surmise::{Random, UNLIMITED};
use surmise_host::bayes::{Gate, Network};

use crate::brute_force;
use crate::calls;

/// What release 0.1 wrote into an image, less the handle.
fn words_asked_by_release_0_1(network: &Network) -> usize {
    let (mut messages, mut scratch, mut digits) = (0, 0, 0);
    for variable in network.variables() {
        let (states, family) = (variable.states.len(), variable.parents.len() + 1);
        messages += states + variable.parents.iter().map(|&p| network.states(p)).sum::<usize>();
        let is_noisy = matches!(variable.gate, Gate::NoisyMax | Gate::NoisyMin);
        (scratch, digits) =
            (scratch.max(family * if is_noisy { states } else { 1 }), digits.max(family));
    }
    let variables = network.variables().len();
    4 * variables + 2 * (messages + scratch) + digits + variables.div_ceil(2)
}

/// A weight of 2 for every state changes no marginal, but keeps the tuned kernel out.
#[test]
fn the_kernel_matches_its_twin_and_keeps_to_its_memory_and_work_in_any_slices() {
    for seed in 0..if cfg!(miri) { 10 } else { 2000 } {
        let random = &mut Random::new(seed);
        let network = brute_force::network(random, true);
        let evidence = brute_force::case(random, &network, false).evidence;
        let (structure, numbers) = network.parts::<f32>().unwrap();
        let view = NetworkView::from_parts(&structure, &numbers).unwrap();
        let (words, variables) = (Polytree::memory_words(&view).unwrap(), view.variables());
        assert!(words <= words_asked_by_release_0_1(&network), "{seed}");
        assert!(words <= Polytree::<f32>::memory_words_at_most(variables as usize, 5), "{seed}");

        let [whole, sliced, twin] =
            [(UNLIMITED, 1.0), (1, 1.0), (UNLIMITED, 2.0)].map(|(budget, weight)| {
                let (mut memory, mut more) =
                    (vec![!0; words], [!0; Polytree::<f32>::likelihood_words(40)]);
                let mut beliefs = Polytree::new(view, &mut memory).unwrap();
                beliefs.enable_likelihoods(&mut more).unwrap();
                for variable in 0..variables {
                    let weights = vec![weight; network.states(variable as usize)];
                    beliefs.observe_likelihood(variable, &weights)?;
                }
                for &(variable, state) in &evidence {
                    beliefs.observe(variable as u32, state as u32)?;
                }
                assert!(calls(|| beliefs.run(budget))? as u64 <= Polytree::work(&view)?);
                let mut marginals = vec![[0.0; 5]; variables as usize];
                for (variable, marginal) in (0..).zip(&mut marginals) {
                    beliefs.marginal(variable, marginal)?;
                }
                Ok::<_, surmise::Error>(marginals.concat())
            });
        assert_eq!(whole, sliced, "{seed}");
        assert_eq!(whole.is_ok(), twin.is_ok(), "{seed}");
        for (whole, twin) in whole.into_iter().flatten().zip(twin.into_iter().flatten()) {
            assert!((whole - twin).abs() <= 2e-6 * twin + 1e-24, "{seed}: {whole:e}, {twin:e}");
        }
    }
}
