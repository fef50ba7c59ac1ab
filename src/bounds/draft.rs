//! A layered network that is built in borrowed memory, which then becomes its image.

use super::deviation::LargeDeviation;
use super::engine::HANDLE_WORDS;
use super::layout::{Link, Sizes, VERSION, Writer};
use super::noisy_or::NoisyOr;
use super::sigmoid::Sigmoid;
use crate::image::draft::Draft;
use crate::image::{Header, Kind};
use crate::{Result, Word};

pub(crate) struct LayeredDraft<'a> {
    image: Draft<'a>,
    room: Sizes,
    used: Sizes,
}

impl<'a> LayeredDraft<'a> {
    pub fn new(room: Sizes, memory: &'a mut [Word]) -> Result<Self> {
        let image = Draft::new(room.totals(), memory)?;
        let mut draft = Self { image, room, used: Sizes::empty(room.link) };
        // This writes the sizes, which a call that is refused must find written.
        draft.writer()?;
        Ok(draft)
    }

    pub fn writer(&mut self) -> Result<Writer<'_, f32>> {
        let (structure, numbers) = self.image.sections()?;
        Writer::new(&self.room, &mut self.used, structure, numbers)
    }

    pub fn finish(self) -> Result<&'a [u32]> {
        let Sizes { link, causes, effects, .. } = self.used;
        let own = match link {
            Link::NoisyOr => NoisyOr::<f32>::memory_words(causes, effects, effects, 0),
            Link::Sigmoid => Sigmoid::<f32>::memory_words(causes, effects),
        };
        let memory_words =
            HANDLE_WORDS + own.max(LargeDeviation::<f32>::memory_words(causes + effects));
        let header =
            Header { kind: Kind::Layered, version: VERSION, memory_words, interface_id: 0 };
        let (room, used) = (self.room.lengths(), self.used.lengths());
        self.image.finish(&self.used.words(), [(&room.0, &room.1), (&used.0, &used.1)], header)
    }
}
