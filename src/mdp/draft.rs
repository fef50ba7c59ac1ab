//! Building an MDP's image in the caller's memory.

use super::builder::Builder;
use super::layout::{HANDLE_WORDS, Sizes, StructureWriter, VERSION, Written};
use super::solver::Solver;
use crate::error::require;
use crate::image::draft::Draft;
use crate::image::{Header, Kind};
use crate::{Error, Result, Word};

pub(crate) struct MdpDraft<'a> {
    image: Draft<'a>,
    room: Sizes,
    stopping: f32,
    written: Written,
}

impl<'a> MdpDraft<'a> {
    pub fn new(room: Sizes, discount: f32, memory: &'a mut [Word]) -> Result<Self> {
        require(room.states > 0 && (0.0..=1.0).contains(&discount), Error::BadArgument)?;
        let image = Draft::new(room.totals(), memory)?;
        let mut draft = Self { image, room, stopping: 1.0 - discount, written: Written::default() };
        // This writes the sizes, which a call that is refused must find written.
        draft.builder()?;
        Ok(draft)
    }

    /// See [`Mdp::add`](super::Mdp::add).
    pub fn add(&mut self, pair: (u32, u32), reward: f32, row: (&[u32], &[f32])) -> Result<()> {
        self.written = self.builder()?.add(pair, reward, row)?;
        Ok(())
    }

    pub fn finish(mut self) -> Result<&'a [u32]> {
        self.builder()?.structure.close()?;
        let Written { pairs, transitions, .. } = self.written;
        let sizes = Sizes { pairs, transitions, ..self.room };
        let memory_words = HANDLE_WORDS + Solver::<f32>::memory_words(sizes.states);
        let header = Header { kind: Kind::Mdp, version: VERSION, memory_words, interface_id: 0 };
        let (room, used) = (self.room.lengths(), sizes.lengths());
        self.image.finish(&sizes.words(), [(&room.0, &room.1), (&used.0, &used.1)], header)
    }

    fn builder(&mut self) -> Result<Builder<'_, f32>> {
        let (room, (structure, numbers)) = (self.room, self.image.sections()?);
        let (rewards, probabilities) = room.split_numbers(numbers, self.stopping)?;
        let structure =
            StructureWriter { written: self.written, ..StructureWriter::new(structure, room)? };
        Ok(Builder { actions: room.actions, structure, rewards, probabilities })
    }
}
