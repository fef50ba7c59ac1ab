//! Four floats in one register. Left to itself, the compiler splits a run of three in two, and sums
//! each row of a block apart.

use core::array::from_fn;
use core::iter::zip;
use core::ops::{Add, Mul};

use crate::Real;

/// A load or a store touches only the first `WIDTH` lanes, or all four if that is more.
pub(super) trait Four<T>: Copy + Add<Output = Self> + Mul<Output = Self> {
    fn repeat(value: T) -> Self;
    /// The other lanes are zero.
    unsafe fn load<const WIDTH: usize>(first: *const T) -> Self;
    unsafe fn store<const WIDTH: usize>(self, first: *mut T);
    fn lanes(self) -> [T; 4];
    /// Exchanges rows and columns.
    fn turned(square: [Self; 4]) -> [Self; 4];
}

/// For any processor, and either size of float.
#[derive(Clone, Copy)]
pub(super) struct Array<T, const LANES: usize = 4>(pub [T; LANES]);

impl<T: Real, const LANES: usize> Add for Array<T, LANES> {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, other: Self) -> Self {
        for (own, &other) in zip(&mut self.0, &other.0) {
            *own += other;
        }
        self
    }
}

impl<T: Real, const LANES: usize> Mul for Array<T, LANES> {
    type Output = Self;

    #[inline(always)]
    fn mul(mut self, other: Self) -> Self {
        for (own, &other) in zip(&mut self.0, &other.0) {
            *own *= other;
        }
        self
    }
}

impl<T: Real> Four<T> for Array<T> {
    inlined! {
        fn repeat(value: T) -> Self {
            Self([value; 4])
        }

        unsafe fn load<const WIDTH: usize>(first: *const T) -> Self {
            // SAFETY: the caller has `WIDTH` floats there.
            Self(from_fn(|lane| if lane < WIDTH { unsafe { *first.add(lane) } } else { T::ZERO }))
        }

        unsafe fn store<const WIDTH: usize>(self, first: *mut T) {
            // SAFETY: the caller has room for `WIDTH` floats there.
            unsafe { first.copy_from_nonoverlapping(self.0.as_ptr(), WIDTH.min(4)) }
        }

        fn lanes(self) -> [T; 4] {
            self.0
        }

        fn turned(square: [Self; 4]) -> [Self; 4] {
            let [[a, b, c, d], [e, f, g, h], [i, j, k, l], [m, n, o, p]] =
                [square[0].0, square[1].0, square[2].0, square[3].0];
            [Self([a, e, i, m]), Self([b, f, j, n]), Self([c, g, k, o]), Self([d, h, l, p])]
        }
    }
}

/// The best for floats of 32 bits.
#[cfg(not(target_arch = "x86_64"))]
pub(super) use Array as Narrow;
#[cfg(target_arch = "x86_64")]
pub(super) use sse::Narrow;

#[cfg(target_arch = "x86_64")]
mod sse {
    use core::arch::x86_64::*;
    use core::marker::PhantomData;
    use core::ops::{Add, Mul};

    use super::Four;
    use crate::Real;

    /// Use it only where `T` is `f32`.
    #[derive(Clone, Copy)]
    pub struct Narrow<T>(__m128, PhantomData<T>);

    // SAFETY, for each block below: every x86-64 processor has these instructions, and a pointer is
    // good for `WIDTH` floats.
    impl<T> Add for Narrow<T> {
        type Output = Self;

        #[inline(always)]
        fn add(self, other: Self) -> Self {
            Self(unsafe { _mm_add_ps(self.0, other.0) }, PhantomData)
        }
    }

    impl<T> Mul for Narrow<T> {
        type Output = Self;

        #[inline(always)]
        fn mul(self, other: Self) -> Self {
            Self(unsafe { _mm_mul_ps(self.0, other.0) }, PhantomData)
        }
    }

    impl<T: Real> Four<T> for Narrow<T> {
        inlined! {
            fn repeat(value: T) -> Self {
                Self(unsafe { _mm_set1_ps(value.to_f32()) }, PhantomData)
            }

            unsafe fn load<const WIDTH: usize>(first: *const T) -> Self {
                let first = first.cast::<f32>();
                let lanes = unsafe {
                    match WIDTH {
                        1 => _mm_load_ss(first),
                        2 => _mm_castsi128_ps(_mm_loadu_si64(first.cast())),
                        3 => _mm_movelh_ps(Self::load::<2>(first.cast()).0, _mm_load_ss(first.add(2))),
                        _ => _mm_loadu_ps(first),
                    }
                };
                Self(lanes, PhantomData)
            }

            unsafe fn store<const WIDTH: usize>(self, first: *mut T) {
                let first = first.cast::<f32>();
                unsafe {
                    match WIDTH {
                        1 => _mm_store_ss(first, self.0),
                        2 | 3 => _mm_storeu_si64(first.cast(), _mm_castps_si128(self.0)),
                        _ => _mm_storeu_ps(first, self.0),
                    }
                    if WIDTH == 3 {
                        _mm_store_ss(first.add(2), _mm_movehl_ps(self.0, self.0));
                    }
                }
            }

            fn lanes(self) -> [T; 4] {
                let [a, b, c, d]: [f32; 4] = bytemuck::cast(self.0);
                [T::from_f32(a), T::from_f32(b), T::from_f32(c), T::from_f32(d)]
            }

            fn turned(mut square: [Self; 4]) -> [Self; 4] {
                let [a, b, c, d] = &mut square;
                unsafe { _MM_TRANSPOSE4_PS(&mut a.0, &mut b.0, &mut c.0, &mut d.0) };
                square
            }
        }
    }
}
