//! From a name to its number. Among a million names the time goes on waiting for memory, so the
//! index is kept small, and short names are packed into its keys.

use rustc_hash::FxHashMap;

const ABSENT: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub struct NameIndex {
    /// Short names that differ only in a last digit, as counted ones do, share an entry.
    counted: FxHashMap<(u64, u64), [u32; 10]>,
    others: FxHashMap<String, u32>,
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
        match counted(name) {
            Some((stem, digit)) => {
                Some(self.counted.get(&stem)?[digit]).filter(|&own| own != ABSENT)
            }
            None => self.others.get(name).copied(),
        }
    }

    pub fn insert(&mut self, name: &str, number: u32) {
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
}
