//! Memory that is lent to one part at a time.

use bytemuck::Pod;

use crate::error::OrRefuse;
use crate::{Error, Real, Result};

/// Takes an array from the front of `scratch`, with whatever that held. Arrays are carved again
/// in every call, so this is leaner than an [`Arena`](crate::memory::Arena): it counts in numbers,
/// and `count` must be that of something that is in memory.
#[inline]
pub fn carve<'s, T: Real, V: Pod>(scratch: &mut &'s mut [T], count: usize) -> Result<&'s mut [V]> {
    let numbers = match size_of::<V>() / size_of::<T>() {
        0 => count.div_ceil(size_of::<T>() / size_of::<V>()),
        each => count * each,
    };
    let numbers = scratch.split_off_mut(..numbers).or_refuse(Error::TooLittleMemory)?;
    let items = bytemuck::try_cast_slice_mut(numbers).map_err(|_| Error::Misaligned)?;
    items.get_mut(..count).or_refuse(Error::TooLittleMemory)
}
