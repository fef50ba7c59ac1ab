//! Building a network's image in the caller's memory.

use super::builder::{Sizes, SliceColumns};
use super::network::NETWORK_VERSION;
use super::polytree::{POLYTREE_HANDLE_WORDS, Polytree};
use crate::image::draft::Draft;
use crate::image::{Header, Kind};
use crate::{Result, Word};

pub(crate) struct NetworkDraft<'a> {
    image: Draft<'a>,
    room: Sizes,
    used: Sizes,
}

impl<'a> NetworkDraft<'a> {
    pub fn new(room: Sizes, memory: &'a mut [Word]) -> Result<Self> {
        let image = Draft::new((room.structure_words(), room.numbers), memory)?;
        let mut draft = Self { image, room, used: Sizes::default() };
        // This writes the sizes, which a call that is refused must find written.
        draft.extend(|_| Ok(()))?;
        Ok(draft)
    }

    /// Lets `add` add to the network so far.
    pub fn extend<R>(
        &mut self,
        add: impl FnOnce(&mut SliceColumns<f32>) -> Result<R>,
    ) -> Result<R> {
        let (structure, numbers) = self.image.sections()?;
        let mut columns = SliceColumns::over(structure, numbers, self.room, self.used)?;
        let added = add(&mut columns)?;
        self.used = columns.sizes();
        Ok(added)
    }

    pub fn finish(mut self) -> Result<&'a [u32]> {
        let words = self.extend(|columns| Ok(Polytree::memory_words(&columns.view())))?;
        let (kind, memory_words) = (Kind::Network, POLYTREE_HANDLE_WORDS + words.unwrap_or(0));
        let header = Header { kind, version: NETWORK_VERSION, memory_words, interface_id: 0 };
        let [room, used] =
            [self.room, self.used].map(|sizes| ([sizes.node_words(), sizes.arcs], [sizes.numbers]));
        self.image.finish(&self.used.heading(), [(&room.0, &room.1), (&used.0, &used.1)], header)
    }
}
