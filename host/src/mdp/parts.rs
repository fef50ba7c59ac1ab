//! Room for an MDP's structure and numbers, as the core lays them out.

use surmise::Real;
use surmise::mdp::MdpView;
use surmise::mdp::internal::{Sizes, StructureWriter};

/// What [`surmise::mdp::MdpView::from_parts`] reads.
pub type Parts<T> = (Vec<u32>, Vec<T>);

/// Lets `fill` write the pairs, their rewards and their probabilities. A page of memory is taken
/// only when it is first written.
pub(super) fn write<T: Real, E: From<surmise::Error>>(
    sizes: Sizes,
    stopping: T,
    fill: impl FnOnce(&mut StructureWriter, &mut [T], &mut [T]) -> Result<(), E>,
) -> Result<Parts<T>, E> {
    let mut structure = vec![0; sizes.totals().0];
    let mut numbers = vec![T::ZERO; sizes.totals().1];
    let mut writer = StructureWriter::new(&mut structure, sizes)?;
    let (rewards, probabilities) = sizes.split_numbers(&mut numbers, stopping)?;
    fill(&mut writer, rewards, probabilities)?;
    writer.close()?;
    Ok((structure, numbers))
}

/// The parts of a copy in 64 bits.
pub(super) fn widened<T: Real>(model: MdpView<T>) -> surmise::Result<Parts<f64>> {
    write(model.sizes(), model.stopping().to_f64(), |structure, rewards, probabilities| {
        for state in 0..model.states() {
            for original in model.pairs_of(state as usize).unwrap_or_default() {
                let row = model.row(original)?;
                let (pair, places) =
                    structure.add((state, row.action), row.successors.iter().copied())?;
                rewards[pair] = row.reward.to_f64();
                for (place, probability) in places.zip(row.probabilities) {
                    probabilities[place] = probability.to_f64();
                }
            }
        }
        Ok(())
    })
}
