//! The spellings of a table's next states.
//!
//! They come in no order, so in a large model each look-up waits for main memory. Looking up many
//! in one short loop lets the processor wait for several at once.

use std::mem::replace;

use crate::input::Spellings;

const BATCH: usize = 512;

/// A row whose next state has not been looked up.
struct Waiting {
    /// Where its spelling ends in the batch's text.
    end: usize,
    offset: usize,
    is_kept: bool,
}

#[derive(Default)]
pub struct Targets {
    spellings: Spellings,
    text: String,
    waiting: Vec<Waiting>,
    /// The successors that have their numbers.
    numbered: usize,
}

impl Targets {
    /// If the row `is_kept`, it is the last of the `successors`, and by [`finish`](Self::finish)
    /// its spelling's number has been added there.
    pub fn add(&mut self, spelling: &str, offset: usize, is_kept: bool, successors: &mut [u32]) {
        self.text.push_str(spelling);
        self.waiting.push(Waiting { end: self.text.len(), offset, is_kept });
        if self.waiting.len() == BATCH {
            self.look_up(successors);
        }
    }

    pub fn finish(mut self, successors: &mut [u32]) -> Spellings {
        self.look_up(successors);
        self.spellings
    }

    fn look_up(&mut self, successors: &mut [u32]) {
        let mut start = 0;
        let spelled =
            |row: &Waiting| (&self.text[replace(&mut start, row.end)..row.end], row.offset);
        let batch: Vec<_> = self.waiting.iter().map(spelled).collect();
        for (row, number) in self.waiting.drain(..).zip(self.spellings.add_batch(&batch)) {
            if row.is_kept {
                successors[self.numbered] += number;
                self.numbered += 1;
            }
        }
        self.text.clear();
    }
}
