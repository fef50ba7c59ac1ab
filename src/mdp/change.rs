//! Changing one pair of an image in RAM, at a cost that does not grow with the model.
//!
//! A change is checked while the image is only read, so a refusal disturbs no view of it.

use core::ops::Range;

use super::builder::NewRow;
use super::layout::VERSION;
use super::model::{Findings, MdpView};
use crate::error::{At, require};
use crate::image::{Image, Kind, amend};
use crate::{Error, Result};

/// A new reward, and perhaps new transitions, for one pair.
pub(crate) struct Change<'a> {
    reward: f32,
    row: Option<NewRow<'a, f32>>,
    /// Where the pair's successors, its reward and its probabilities are among the image's words.
    spans: [Range<usize>; 3],
}

fn unchecked_view(image: &[u32]) -> Result<MdpView<'_>> {
    let (structure, numbers) = Image::unverified(image)?.contents(Kind::Mdp, VERSION)?;
    MdpView::unchecked(structure, numbers)
}

impl<'a> Change<'a> {
    pub fn checked(
        image: &[u32],
        (state, action): (u32, u32),
        reward: f32,
        row: Option<(&'a [u32], &'a [f32])>,
    ) -> Result<Self> {
        let model = unchecked_view(image)?;
        let (pair, places) = model.locate(state, action)?;
        let row = row.map(|row| NewRow::checked(model.pair_ends.len(), reward, row)).transpose()?;
        require(reward.is_finite(), Error::NotFinite)?;
        require(row.is_none_or(|row| row.successors.len() <= places.len()), Error::Full)?;
        let places = if row.is_some() { places } else { places.start..places.start };
        let span = |first: usize, count: usize| {
            let first = (first - image.as_ptr().addr()) / size_of::<u32>();
            first..first + count
        };
        let spans = [
            span(model.successors.at(places.clone())?.as_ptr().addr(), places.len()),
            span(model.rewards.at(pair..=pair)?.as_ptr().addr(), 1),
            span(model.probabilities.at(places.clone())?.as_ptr().addr(), places.len()),
        ];
        Ok(Self { reward, row, spans })
    }

    /// Makes the change, and mends the CRC. A sound image stays sound, and a damaged one damaged.
    pub fn apply(&self, image: &mut [u32]) -> Result<()> {
        amend(image, self.spans.clone(), |[successors, reward, probabilities]| {
            reward.fill(self.reward.to_bits());
            if let Some(row) = self.row {
                row.write(
                    successors,
                    bytemuck::try_cast_slice_mut(probabilities).unwrap_or_default(),
                );
            }
        })
    }

    /// The view of an `image` that had these `findings` before this change, with no new check.
    pub fn view_after<'i>(
        &self,
        image: &'i [u32],
        mut findings: Findings<f32>,
    ) -> Result<MdpView<'i>> {
        findings.include_reward(self.reward);
        Ok(MdpView { findings, ..unchecked_view(image)? })
    }
}
