//! Images that learn on the device, against the arithmetic of their counts.

use surmise::bayes::adapt::Counts;
use surmise::bayes::{JunctionTree, PlanView};
use surmise::{Image, UNLIMITED};
use surmise_testing::assert_near;
use surmise_testing::networks::binary;

use crate::adaptive_image;

/// A fault, and sensors that each raise a false alarm as seldom as it occurs.
fn image(rare: f64, sensors: usize) -> Vec<u32> {
    let sensor = |index| binary(&format!("s{index}"), &[0], &[rare, 0.5]);
    adaptive_image([binary("fault", &[], &[rare])].into_iter().chain((0..sensors).map(sensor)))
}

/// P(fault) and ln P(evidence), with the first `alarms` sensors on.
fn infer(image: &[u32], alarms: u32) -> (f64, f64) {
    let plan = PlanView::from_image(Image::new(image).unwrap()).unwrap();
    let (mut memory, mut marginal) = (vec![0; plan.memory_words()], [0.0; 2]);
    let mut tree = JunctionTree::new(plan, &mut memory).unwrap();
    (1..=alarms).for_each(|sensor| tree.observe(sensor, 1).unwrap());
    tree.run(UNLIMITED).unwrap();
    tree.marginal(0, &mut marginal).unwrap();
    (marginal[1].into(), tree.log_evidence().unwrap().into())
}

#[test]
fn rare_entries_change_only_as_their_counts_say() {
    for rare in [1e-3, 3e-8, 1e-9, 1e-30] {
        let image = image(rare, 20);
        assert_near(infer(&image, 0).0 / rare, 1.0, 1e-5, rare);
        let (mut memory, mut buffer) = (vec![0; Counts::memory_words(82)], image.clone());
        let mut counts = Counts::new(&image, 10.0, 1.0, &mut memory).unwrap();
        for (cases, now) in [(0, rare), (90, rare / 10.0)] {
            (0..cases).for_each(|_| counts.learn(&[0; 21]).unwrap());
            let learned = counts.write_image(&mut buffer).unwrap();
            assert_near(infer(learned, 0).0 / now, 1.0, 1e-5, rare);
            assert_near(infer(learned, 1).0, 0.5 / (1.5 - now), 1e-5, rare);
        }
    }
}

#[test]
fn a_rare_entry_that_is_forgotten_stays_possible() {
    let image = image(1e-9, 20);
    let (mut memory, mut buffer) = (vec![0; Counts::memory_words(82)], image.clone());
    let mut counts = Counts::new(&image, 10.0, 0.5, &mut memory).unwrap();
    (0..500).for_each(|_| counts.learn(&[0; 21]).unwrap());
    let (fault, log_evidence) = infer(counts.write_image(&mut buffer).unwrap(), 20);
    assert_eq!(fault, 1.0);
    assert_near(log_evidence, -169.0 * 2f64.ln(), 1e-5, "the smallest float, halved 20 times");
}
