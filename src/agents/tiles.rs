//! Tile coding (Albus 1975): a point becomes one active feature in each of several offset grids.

use crate::error::require;
use crate::lookahead::keys::hash;
use crate::{Error, Real, Result};

/// One coordinate of a point.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Axis<T = f32> {
    low: T,
    high: T,
    tiles: u32,
}

impl<T> Axis<T> {
    /// Cuts [`low`, `high`] into so many tiles, at most 65,535. Values outside count as the ends.
    pub const fn new(low: T, high: T, tiles: u32) -> Self {
        Self { low, high, tiles }
    }
}

/// Fills `indices` with the point's feature in each tiling, so its length is their number.
///
/// A tiling has Π (tiles + 1) features. If the tilings together have more than `features`, they
/// are hashed into that many. Tiling `t` is shifted along axis `i` by t·(2i + 1)/tilings of a tile
/// (Miller and Glanz 1996), which suits a power of two tilings, at least four for each axis.
pub fn tile_code<T: Real>(
    axes: &[Axis<T>],
    point: &[T],
    features: u32,
    indices: &mut [u32],
) -> Result<()> {
    let tilings = u32::try_from(indices.len()).map_err(|_| Error::TooLarge)?;
    require(axes.len() == point.len() && features > 0 && tilings > 0, Error::BadArgument)?;
    require(point.iter().all(|value| value.is_finite()), Error::NotFinite)?;
    let mut needed = Some(tilings);
    for axis in axes {
        let is_range = axis.low < axis.high && (axis.high - axis.low).is_finite();
        require(is_range && (1..1 << 16).contains(&axis.tiles), Error::BadArgument)?;
        needed = needed.and_then(|needed| needed.checked_mul(axis.tiles + 1));
    }
    let fits = needed.is_some_and(|needed| needed <= features);
    for (tiling, index) in (0..tilings).zip(indices) {
        let (mut cell, mut shift) = (u64::from(tiling), tiling);
        for (axis, &value) in axes.iter().zip(point) {
            let along =
                (value.larger(axis.low).smaller(axis.high) - axis.low) / (axis.high - axis.low);
            let offset = T::from_u32(shift) / T::from_u32(tilings);
            let tile = ((along * T::from_u32(axis.tiles) + offset).to_i32() as u32).min(axis.tiles);
            cell = match fits {
                true => cell * u64::from(axis.tiles + 1) + u64::from(tile),
                false => hash(cell, tile.into()),
            };
            shift = shift.wrapping_add(tiling.wrapping_mul(2)) % tilings;
        }
        *index =
            if fits { cell as u32 } else { (((cell >> 32) * u64::from(features)) >> 32) as u32 };
    }
    Ok(())
}
