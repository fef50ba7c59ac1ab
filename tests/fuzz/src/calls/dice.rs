//! The choices that an input makes.

use surmise::Random;
use surmise::internal::image::checksum;

/// Each step, such as a call with its arguments, takes four bytes of the input as the seed of its
/// choices. The fuzzer can so change, add or drop one step, and leave the others as they were.
pub struct Dice<'a> {
    input: &'a [u8],
    random: Random,
}

impl<'a> Dice<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        let mut dice = Self { input, random: Random::new(0) };
        dice.begin_step();
        dice
    }

    /// Past the input's end, steps go on with the last seed.
    pub fn begin_step(&mut self) {
        if let Some((&seed, rest)) = self.input.split_first_chunk() {
            (self.input, self.random) = (rest, Random::new(u32::from_le_bytes(seed).into()));
        }
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.random.below(count as u32) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Changes a few words, and repairs the CRC in the last.
    pub fn damage(&mut self, words: &mut [u32]) {
        let Some((crc, body)) = words.split_last_mut().filter(|parts| !parts.1.is_empty()) else {
            return;
        };
        for edit in 0..3 {
            self.begin_step();
            if edit > 0 && self.below(2) == 0 {
                continue;
            }
            // Sizes come first, and matter most.
            let reach = self.pick(&[24, 200, usize::MAX]).min(body.len());
            let (place, other) = (self.below(reach), body[self.below(body.len())]);
            let (word, bit) = (body[place], 1 << self.below(32));
            let edits = [
                0,
                1,
                !0,
                bit,
                word ^ bit,
                word.wrapping_add(bit),
                word.wrapping_sub(1),
                word.wrapping_add(1),
                other,
            ];
            body[place] = self.pick(&edits);
        }
        *crc = checksum(body);
    }
}
