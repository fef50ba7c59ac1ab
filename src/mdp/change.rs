//! Changing one pair of an image in RAM, at a cost that does not grow with the model.

use core::ops::Range;

use super::builder::replace_row;
use super::model::{MdpView, VERSION};
use crate::error::{At, require};
use crate::image::{Image, Kind, amend};
use crate::{Error, Result};

/// A pair's new reward, and perhaps its new successors and their probabilities.
pub(crate) type Change<'a> = (f32, Option<(&'a [u32], &'a [f32])>);

/// The structure and numbers of an image, which is not checked.
pub(crate) fn parts(words: &[u32]) -> Result<(&[u32], &[f32])> {
    Image::unverified(words)?.contents(Kind::Mdp, VERSION)
}

/// Makes the change, and mends the CRC. A sound image stays sound, and a damaged one damaged.
pub(crate) fn change_pair(words: &mut [u32], state: u32, action: u32, new: Change) -> Result<()> {
    let (structure, numbers) = parts(words)?;
    let model = MdpView::unchecked(structure, numbers)?;
    let (states, (pair, mut transitions)) = (model.states(), model.locate(state, action)?);
    if new.1.is_none() {
        transitions.end = transitions.start;
    }
    let place = |items: &[u32]| -> Range<usize> {
        let first = (items.as_ptr().addr() - words.as_ptr().addr()) / size_of::<u32>();
        first..first + items.len()
    };
    let place_of_numbers = |items| place(bytemuck::try_cast_slice(items).unwrap_or_default());
    let spans = [
        place(model.successors.at(transitions.clone())?),
        place_of_numbers(model.rewards.at(pair..pair + 1)?),
        place_of_numbers(model.probabilities.at(transitions)?),
    ];
    amend(words, spans, |[next, reward, row]| {
        let numbers = |words| bytemuck::try_cast_slice_mut(words).map_err(|_| Error::Misaligned);
        let (reward, row): (&mut f32, _) = (numbers(reward)?.at_mut(0)?, numbers(row)?);
        match new {
            (new, Some((to, chances))) => {
                replace_row(states, (reward, next, row), (new, to, chances))
            }
            (new, None) => require(new.is_finite(), Error::NotFinite).map(|()| *reward = new),
        }
    })
}
