//! Giving each product's table its cells, which are free again after its last reader.

use std::collections::{BTreeMap, BTreeSet};

use super::Question;
use super::schedule::{Product, Table};

/// A plan for one run does not trouble to reuse so few cells.
const FEW_CELLS: usize = 1 << 14;

/// Best fit among the free gaps below `top`.
#[derive(Default)]
struct Gaps {
    sizes_by_start: BTreeMap<usize, usize>,
    by_size: BTreeSet<(usize, usize)>,
    top: usize,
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

    fn take(&mut self, size: usize) -> usize {
        let Some(&(found, start)) = self.by_size.range((size, 0)..).next() else {
            self.top += size;
            return self.top - size;
        };
        self.remove(start);
        self.insert(start + size, found - size);
        start
    }

    fn release(&mut self, mut start: usize, size: usize) {
        let end = start + size + self.remove(start + size);
        if let Some((&before, &gap)) = self.sizes_by_start.range(..start).next_back()
            && before + gap == start
        {
            start -= self.remove(before);
        }
        if end == self.top { self.top = start } else { self.insert(start, end - start) }
    }
}

/// Sets each product's first cell, and returns how many cells there are.
pub(super) fn allocate(products: &mut [Product], question: &Question) -> usize {
    let is_small = products.iter().map(|product| product.size).sum::<usize>() < FEW_CELLS;
    let is_frugal = question.is_reused || question.max_bytes.is_some() || !is_small;
    let mut last_readers = vec![usize::MAX; products.len()];
    for (index, product) in
        products.iter().enumerate().filter(|_| is_frugal && !question.incremental)
    {
        for operand in product.operands {
            if let Table::Result(read) = operand {
                last_readers[read] = index;
            }
        }
    }
    let (mut gaps, mut cells) = (Gaps::default(), 0);
    for index in 0..products.len() {
        products[index].first_cell = gaps.take(products[index].size);
        cells = cells.max(gaps.top);
        for operand in products[index].operands {
            if let Table::Result(read) = operand
                && last_readers[read] == index
            {
                gaps.release(products[read].first_cell, products[read].size);
            }
        }
    }
    cells
}
