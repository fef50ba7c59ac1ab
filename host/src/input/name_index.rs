//! From a name to its number. Among a million names the time goes on waiting for memory, so the
//! index is kept small, and short names are packed into its keys.

use rustc_hash::FxHashMap;

const ABSENT: u32 = u32::MAX;
/// The table of whole numbers may have so many places for each name.
const PLACES_PER_NAME: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct NameIndex {
    /// By the whole number that a name is, if that was small enough when it came.
    whole: Vec<u32>,
    /// Short names that differ only in a last digit, as counted ones do, share an entry.
    counted: FxHashMap<(u64, u64), [u32; 10]>,
    others: FxHashMap<String, u32>,
}

/// The number that a name is, if it is plainly written with up to nine digits.
#[inline]
fn whole(name: &str) -> Option<usize> {
    let add =
        |sum: usize, byte: u8| byte.is_ascii_digit().then(|| 10 * sum + usize::from(byte - b'0'));
    let is_plain = name.len() <= 9 && matches!(name.as_bytes(), [b'0'] | [b'1'..=b'9', ..]);
    if is_plain { name.bytes().try_fold(0, add) } else { None }
}

/// For a name of up to 16 bytes that ends in a digit: a 1 and then the other bytes, and that digit.
#[inline]
fn counted(name: &str) -> Option<((u64, u64), usize)> {
    let (last, stem) = name.as_bytes().split_last()?;
    (last.is_ascii_digit() && stem.len() < size_of::<u128>()).then(|| {
        let key = stem.iter().fold(1, |key: u128, &byte| key << 8 | u128::from(byte));
        (((key >> 64) as u64, key as u64), usize::from(last - b'0'))
    })
}

impl NameIndex {
    pub fn of(names: &[String]) -> Self {
        let mut index = Self::default();
        names.iter().zip(0..).for_each(|(name, number)| index.insert(name, number));
        index
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<u32> {
        whole(name).and_then(|place| self.direct(place)).or_else(|| self.hashed(name))
    }

    /// The numbers of those names that are in the table of whole numbers. The loop that reads the
    /// table is so short that the processor waits for many places at once.
    pub fn peek<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<Option<u32>> {
        let places: Vec<_> = names.map(|name| whole(name).unwrap_or(usize::MAX)).collect();
        places.into_iter().map(|place| self.direct(place)).collect()
    }

    #[inline]
    fn direct(&self, place: usize) -> Option<u32> {
        self.whole.get(place).copied().filter(|&own| own != ABSENT)
    }

    #[inline]
    fn hashed(&self, name: &str) -> Option<u32> {
        match counted(name) {
            Some((stem, digit)) => {
                Some(self.counted.get(&stem)?[digit]).filter(|&own| own != ABSENT)
            }
            None => self.others.get(name).copied(),
        }
    }

    /// Names come with rising numbers.
    pub fn insert(&mut self, name: &str, number: u32) {
        if let Some(place) = whole(name).filter(|&place| place / PLACES_PER_NAME <= number as usize)
        {
            self.whole.resize(self.whole.len().max(place + 1), ABSENT);
            self.whole[place] = number;
            return;
        }
        match counted(name) {
            Some((stem, digit)) => self.counted.entry(stem).or_insert([ABSENT; 10])[digit] = number,
            None => _ = self.others.insert(name.to_owned(), number),
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;

    #[test]
    fn names_keep_their_numbers_on_both_sides_of_the_packed_length() {
        let parts = iproduct!(["", "\u{1}", "a", "é"], 0..20, ["", "0", "9", ":"]);
        let names: Vec<_> =
            parts.map(|(a, length, z)| format!("{a}{}{z}", "\0".repeat(length))).collect();
        let index = NameIndex::of(&names);
        assert!(names.iter().zip(0..).all(|(name, number)| index.get(name) == Some(number)));
        assert_eq!([index.get("a1"), index.get("b0")], [None; 2]);
    }

    #[test]
    fn whole_numbers_are_found_whether_they_came_early_or_late() {
        let shuffled = (1..=1_000).map(|place| place * 389 % 1_009).map(|n: u32| n.to_string());
        let odd = ["0", "00", "07", "7a", "999999999", "4294967303"].map(String::from);
        let names: Vec<_> = shuffled.chain(odd).collect();
        let index = NameIndex::of(&names);
        assert!(names.iter().zip(0..).all(|(name, number)| index.get(name) == Some(number)));
        assert_eq!([index.get("620"), index.get("1009"), index.get("007")], [None; 3]);
        let peeked = index.peek(names.iter().map(String::as_str));
        assert!(peeked.iter().zip(0..).all(|(own, number)| own.is_none_or(|own| own == number)));
        assert!(peeked.iter().flatten().count() > 900);
        assert!(index.whole.len() <= 1_009 && !index.counted.is_empty());
    }
}
