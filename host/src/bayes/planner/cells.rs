//! Handing out cells, and taking them back.

use std::collections::{BTreeMap, BTreeSet};

/// Best fit among the free gaps below `top`.
#[derive(Default)]
pub struct Gaps {
    sizes_by_start: BTreeMap<usize, usize>,
    by_size: BTreeSet<(usize, usize)>,
    pub top: usize,
}

impl Gaps {
    fn insert(&mut self, start: usize, size: usize) {
        if size > 0 {
            self.sizes_by_start.insert(start, size);
            self.by_size.insert((size, start));
        }
    }

    fn remove(&mut self, start: usize) -> usize {
        let size = self.sizes_by_start.remove(&start).unwrap_or(0);
        self.by_size.remove(&(size, start));
        size
    }

    pub fn take(&mut self, size: usize) -> usize {
        let Some(&(found, start)) = self.by_size.range((size, 0)..).next() else {
            self.top += size;
            return self.top - size;
        };
        self.remove(start);
        self.insert(start + size, found - size);
        start
    }

    pub fn release(&mut self, mut start: usize, size: usize) {
        let end = start + size + self.remove(start + size);
        if let Some((&before, &gap)) = self.sizes_by_start.range(..start).next_back()
            && before + gap == start
        {
            start -= self.remove(before);
        }
        if end == self.top { self.top = start } else { self.insert(start, end - start) }
    }
}
