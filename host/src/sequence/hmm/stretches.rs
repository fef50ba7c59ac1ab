//! The best path through a sequence too long for one trellis. One pass keeps the weights at the
//! start of each stretch. Then, from the last stretch back, each is run again for its pointers.
//! That takes twice the time, and the memory of one stretch.

use surmise::Real;
use surmise::sequence::hmm::{Filter, HmmView};

/// Replaces the steps with the path, and gives the log probability of the two together.
pub fn best_path<T: Real>(
    view: HmmView<T>,
    steps: &mut [u32],
    stretch: usize,
) -> surmise::Result<f64> {
    let states = view.states() as usize;
    let (mut memory, mut pointers) =
        (vec![0; Filter::<T>::memory_words(states)], vec![0; stretch * states]);
    let mut filter = Filter::new(view, &mut memory)?;
    let run = |filter: &mut Filter<T>, steps: &[u32], pointers: &mut [u32]| {
        let mut rows = steps.iter().zip(pointers.chunks_mut(states));
        rows.try_for_each(|(step, earlier)| {
            filter.update_best(step / view.symbols(), step % view.symbols(), earlier)
        })
    };
    let mut starts = Vec::new();
    for steps in steps.chunks(stretch) {
        starts.push(filter.weights().map(<[_]>::to_vec));
        run(&mut filter, steps, &mut pointers)?;
    }
    let (mut state, log_probability) = filter.best()?;

    for (steps, start) in steps.chunks_mut(stretch).zip(starts).rev() {
        filter.resume(start.as_deref());
        run(&mut filter, steps, &mut pointers)?;
        for (place, earlier) in steps.iter_mut().zip(pointers.chunks(states)).rev() {
            (*place, state) = (state, earlier[state as usize]);
        }
    }
    Ok(log_probability.to_f64())
}
