//! The memory in which a C builder gathers its columns, and which then becomes the image.

use core::ops::Range;

use bytemuck::Pod;

use super::boundary::{exclusive, items_mut};
use crate::column::{Column, SliceColumn};
use crate::image::ImageWriter;
use crate::{Error, Result, Word};

/// The whole buffer, kept as a pointer while the columns borrow its parts.
#[derive(Clone, Copy)]
pub struct Draft {
    start: *mut u32,
    length: usize,
    used: usize,
}

impl Draft {
    pub fn new(memory: &'static mut [Word]) -> Self {
        Self { start: memory.as_mut_ptr().cast(), length: 2 * memory.len(), used: 0 }
    }

    /// Leaves room for words that the finished image has before the next column.
    pub fn skip(&mut self, words: usize) -> Result<()> {
        self.used = (self.used.checked_add(words).filter(|&end| end <= self.length))
            .ok_or(Error::TooLittleMemory)?;
        Ok(())
    }

    /// The next column. `T` is made of 32-bit words.
    pub fn column<T: Pod>(&mut self, capacity: u32) -> Result<SliceColumn<'static, T>> {
        let first = self.used;
        self.skip((capacity as usize).saturating_mul(size_of::<T>() / size_of::<u32>()))?;
        // SAFETY: `skip` found the range to be inside the buffer, and after all earlier columns.
        Ok(SliceColumn::new(unsafe { items_mut(self.start.add(first).cast(), capacity as usize) }?))
    }

    /// Where a column's items are, in words.
    pub fn range<T>(&self, column: &SliceColumn<'_, T>) -> Range<usize> {
        let offset = |pointer: *const T| (pointer.addr() - self.start.addr()) / size_of::<u32>();
        let items = column.items().as_ptr_range();
        offset(items.start)..offset(items.end)
    }

    /// Starts the image. The columns must not be used again.
    pub unsafe fn writer(self) -> Result<ImageWriter<'static>> {
        unsafe { items_mut(self.start, self.length) }.map(ImageWriter::new)
    }
}

/// Checks a builder's two outputs, then fills them with the image that `finish` makes.
pub unsafe fn hand_over(
    image: *mut *const core::ffi::c_void,
    image_bytes: *mut usize,
    finish: impl FnOnce() -> Result<&'static [u32]>,
) -> Result<()> {
    let (image, image_bytes) = unsafe { (exclusive(image)?, exclusive(image_bytes)?) };
    let words = finish()?;
    (*image, *image_bytes) = (words.as_ptr().cast(), size_of_val(words));
    Ok(())
}
