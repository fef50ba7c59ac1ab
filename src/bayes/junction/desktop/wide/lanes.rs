//! Wide numbers side by side, with no branch on their values.
//!
//! Unlike a [`Wide`](crate::number::wide::Wide)'s, a mantissa is brought back to [1, 2) only when it is
//! stored. That changes no rounding, since it differs only by a power of two and stays normal.

use core::iter::zip;
use core::marker::PhantomData;

use super::vector::{MOST_LANES, Single, Vector};
use crate::Real;
use crate::bayes::junction::tables::FRACTION_BITS as PACKED_FRACTION_BITS;
use crate::number::wide::EXPONENT_LIMIT;

/// A zero term has an exponent below that of any product, so it never sets the scale of a sum.
const OF_ZERO: i32 = 1 - 2 * EXPONENT_LIMIT;

/// A table's entries, from one of them on.
#[derive(Clone, Copy)]
pub(super) struct Entries<T> {
    pub floats: *mut T,
    pub exponents: Exponents,
}

#[derive(Clone, Copy)]
pub(super) enum Exponents {
    /// The floats are plain numbers.
    Own,
    Apart(*mut i32),
    /// In the same bits, with this bias.
    Packed(i32),
}

impl<T> Entries<T> {
    #[inline(always)]
    pub fn from(self, first: usize) -> Self {
        let exponents = match self.exponents {
            Exponents::Apart(exponents) => Exponents::Apart(exponents.wrapping_add(first)),
            other => other,
        };
        Self { floats: self.floats.wrapping_add(first), exponents }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Lanes<T, V> {
    mantissas: V,
    exponents: V,
    float: PhantomData<T>,
}

impl<T: Real, V: Vector<T>> Lanes<T, V> {
    #[inline(always)]
    fn new(mantissas: V, exponents: V) -> Self {
        Self { mantissas, exponents, float: PhantomData }
    }

    #[inline(always)]
    fn all(integer: i32) -> V {
        V::repeat(integer.into())
    }

    #[inline(always)]
    fn all_floats(float: T) -> V {
        V::repeat(float.encoding() as i64)
    }

    #[inline(always)]
    pub fn zero() -> Self {
        Self::new(Self::all(0), Self::all(OF_ZERO))
    }

    /// The floats in [1, 2) that have these bits after the point.
    #[inline(always)]
    fn with_fraction(bits: V) -> V {
        bits.and(V::repeat((1 << T::FRACTION_BITS) - 1)).plus(Self::all_floats(T::ONE))
    }

    /// There must be `count` entries.
    #[inline(always)]
    pub unsafe fn read(entries: Entries<T>, count: usize) -> Self {
        // SAFETY: the caller has that many.
        let bits = unsafe { V::load(entries.floats, count) };
        match entries.exponents {
            // SAFETY: each cell has an exponent.
            Exponents::Apart(own) => Self::new(bits, unsafe { V::load_integers(own, count) }),
            Exponents::Packed(bias) => Self::new(
                bits.if_zero(bits, Self::with_fraction(bits.shifted_up(1))),
                bits.shifted_down(PACKED_FRACTION_BITS).minus(Self::all(bias)),
            ),
            Exponents::Own => {
                // Zero and the subnormals have no leading 1, and the least normal exponent.
                let field =
                    bits.shifted_down(T::FRACTION_BITS).and(Self::all(2 * T::MAX_EXPONENT + 1));
                let lacking = field.if_zero(Self::all_floats(-T::ONE), Self::all(0));
                let exponents = field.max(Self::all(1)).minus(Self::all(T::MAX_EXPONENT));
                Self::new(Self::with_fraction(bits).float_sum(lacking), exponents)
            }
        }
    }

    /// One entry in every lane, unless it is zero.
    #[inline(always)]
    pub unsafe fn repeated(entry: Entries<T>) -> Option<Self> {
        // SAFETY: the caller has one entry there.
        unsafe {
            if (*entry.floats).encoding() == 0 {
                return None;
            }
            let Lanes { mantissas, exponents, .. } = Lanes::<T, Single<T>>::read(entry, 1);
            Some(Self::new(V::repeat(mantissas.integer()), V::repeat(exponents.integer())))
        }
    }

    /// There must be `count` cells.
    #[inline(always)]
    pub unsafe fn write(self, cells: Entries<T>, count: usize) {
        let (sums, zero) = (self.mantissas, Self::all(0));
        let grown = sums.shifted_down(T::FRACTION_BITS).minus(Self::all(T::MAX_EXPONENT));
        let exponents = self
            .exponents
            .plus(grown)
            .max(Self::all(-EXPONENT_LIMIT))
            .min(Self::all(EXPONENT_LIMIT));
        let mut stored = Self::with_fraction(sums);
        match cells.exponents {
            // SAFETY: each cell has an exponent.
            Exponents::Apart(own) => unsafe {
                sums.if_zero(zero, exponents).store_integers(own, count)
            },
            Exponents::Packed(bias) => {
                let field = exponents.plus(Self::all(bias)).shifted_up(PACKED_FRACTION_BITS);
                stored = field.plus(stored.minus(Self::all_floats(T::ONE)).shifted_down(1));
            }
            Exponents::Own => {}
        }
        // SAFETY: the caller has that many.
        unsafe { sums.if_zero(zero, stored).store(cells.floats, count) }
    }

    /// With the zeros given their exponent, as a term of a sum needs.
    #[inline(always)]
    pub fn marked(self) -> Self {
        Self::new(self.mantissas, self.mantissas.if_zero(Self::all(OF_ZERO), self.exponents))
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self::new(
            self.mantissas.float_product(other.mantissas),
            self.exponents.plus(other.exponents),
        )
        .marked()
    }

    /// The mantissas, as they would be with these exponents, which are no lower.
    #[inline(always)]
    fn aligned(self, exponents: V) -> V {
        // In 32 bits a mantissa is from 2⁻⁴⁶ to 2³⁴, so one that is 110 bits down changes no sum.
        let field =
            self.exponents.minus(exponents.minus(Self::all(T::MAX_EXPONENT))).max(Self::all(17));
        self.mantissas.float_product(field.shifted_up(T::FRACTION_BITS))
    }

    /// Both must be [`marked`](Self::marked).
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let exponents = self.exponents.max(other.exponents);
        Self::new(self.aligned(exponents).float_sum(other.aligned(exponents)), exponents)
    }

    /// Without the last bit, which a packed cell lacks. A tie goes to the even neighbour.
    #[inline(always)]
    pub fn rounded(self) -> Self {
        let odd = self.mantissas.shifted_down(1).and(Self::all(1));
        Self::new(self.mantissas.plus(odd).and(Self::all(!1)), self.exponents)
    }

    /// See [`Vector::turned`].
    #[inline(always)]
    pub fn turned(mut square: [Self; MOST_LANES]) -> [Self; MOST_LANES] {
        let (mut mantissas, mut exponents) =
            ([Self::all(0); MOST_LANES], [Self::all(0); MOST_LANES]);
        for (lanes, row) in zip(&square, zip(&mut mantissas, &mut exponents)) {
            (*row.0, *row.1) = (lanes.mantissas, lanes.exponents);
        }
        for (lanes, row) in zip(&mut square, zip(&V::turned(mantissas), &V::turned(exponents))) {
            *lanes = Self::new(*row.0, *row.1);
        }
        square
    }
}
