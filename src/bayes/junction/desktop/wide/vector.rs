//! The few operations on a register's lanes that wide numbers are made of.

use core::marker::PhantomData;

use crate::Real;

/// Lanes that each hold an integer, or the bits of a `T`. Loads and stores need a pointer that is
/// good for `count` items, or for all the lanes if they are fewer. Lanes past `count` load as zero.
pub(super) trait Vector<T>: Copy {
    const LANES: usize;

    fn repeat(integer: i64) -> Self;
    unsafe fn load(floats: *const T, count: usize) -> Self;
    unsafe fn load_integers(integers: *const i32, count: usize) -> Self;
    unsafe fn store(self, floats: *mut T, count: usize);
    unsafe fn store_integers(self, integers: *mut i32, count: usize);

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn shifted_up(self, bits: u32) -> Self;
    fn shifted_down(self, bits: u32) -> Self;
    /// Takes `then` where this is zero.
    fn if_zero(self, then: Self, otherwise: Self) -> Self;
    fn float_sum(self, other: Self) -> Self;
    fn float_product(self, other: Self) -> Self;
    /// Exchanges the rows and columns of the first [`LANES`](Self::LANES) vectors.
    fn turned(square: [Self; MOST_LANES]) -> [Self; MOST_LANES];
}

pub(super) const MOST_LANES: usize = 8;

/// One lane, for any processor and either size of float.
#[derive(Clone, Copy)]
pub(super) struct Single<T>(i64, PhantomData<T>);

impl<T: Real> Single<T> {
    #[inline(always)]
    fn holding(float: T) -> Self {
        Self::repeat(float.encoding() as i64)
    }

    #[inline(always)]
    fn float(self) -> T {
        T::from_encoding(self.0 as u64)
    }

    #[inline(always)]
    pub fn integer(self) -> i64 {
        self.0
    }
}

// SAFETY, for each block below: no count is zero, so the pointer is good for one item.
impl<T: Real> Vector<T> for Single<T> {
    const LANES: usize = 1;

    inlined! {
        fn repeat(integer: i64) -> Self { Self(integer, PhantomData) }
        unsafe fn load(floats: *const T, _: usize) -> Self { Self::holding(unsafe { *floats }) }
        unsafe fn load_integers(integers: *const i32, _: usize) -> Self {
            Self::repeat(unsafe { *integers }.into())
        }
        unsafe fn store(self, floats: *mut T, _: usize) { unsafe { *floats = self.float() } }
        unsafe fn store_integers(self, integers: *mut i32, _: usize) {
            unsafe { *integers = self.0 as i32 }
        }
        fn plus(self, other: Self) -> Self { Self::repeat(self.0.wrapping_add(other.0)) }
        fn minus(self, other: Self) -> Self { Self::repeat(self.0.wrapping_sub(other.0)) }
        fn max(self, other: Self) -> Self { Self::repeat(self.0.max(other.0)) }
        fn min(self, other: Self) -> Self { Self::repeat(self.0.min(other.0)) }
        fn and(self, other: Self) -> Self { Self::repeat(self.0 & other.0) }
        fn shifted_up(self, bits: u32) -> Self { Self::repeat(self.0 << bits) }
        fn shifted_down(self, bits: u32) -> Self { Self::repeat((self.0 as u64 >> bits) as i64) }
        fn if_zero(self, then: Self, otherwise: Self) -> Self {
            core::hint::select_unpredictable(self.0 == 0, then, otherwise)
        }
        fn float_sum(self, other: Self) -> Self { Self::holding(self.float() + other.float()) }
        fn float_product(self, other: Self) -> Self { Self::holding(self.float() * other.float()) }
        fn turned(square: [Self; MOST_LANES]) -> [Self; MOST_LANES] { square }
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) use avx2::Avx2;

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use core::arch::x86_64::*;

    use super::{MOST_LANES, Vector};

    /// Eight lanes of 32 bits. Use it only on a processor that has AVX2.
    #[derive(Clone, Copy)]
    pub struct Avx2(__m256i);

    impl Avx2 {
        #[inline(always)]
        unsafe fn mask(count: usize) -> __m256i {
            let count = count.min(MOST_LANES) as i32;
            // SAFETY: the processor has AVX2.
            unsafe {
                _mm256_cmpgt_epi32(
                    _mm256_set1_epi32(count),
                    _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                )
            }
        }
    }

    macro_rules! on_integers {
        ($($name:ident = $instruction:ident;)*) => { inlined! { $(
            fn $name(self, other: Self) -> Self { Self(unsafe { $instruction(self.0, other.0) }) }
        )* } };
    }

    macro_rules! on_floats {
        ($($name:ident = $instruction:ident;)*) => { inlined! { $(
            fn $name(self, other: Self) -> Self {
                unsafe {
                    let (own, other) = (_mm256_castsi256_ps(self.0), _mm256_castsi256_ps(other.0));
                    Self(_mm256_castps_si256($instruction(own, other)))
                }
            }
        )* } };
    }

    // SAFETY, for each block below: the processor has AVX2, and a masked lane is not touched.
    impl Vector<f32> for Avx2 {
        const LANES: usize = MOST_LANES;

        on_integers! {
            plus = _mm256_add_epi32;
            minus = _mm256_sub_epi32;
            max = _mm256_max_epi32;
            min = _mm256_min_epi32;
            and = _mm256_and_si256;
        }
        on_floats! {
            float_sum = _mm256_add_ps;
            float_product = _mm256_mul_ps;
        }
        inlined! {
            fn repeat(integer: i64) -> Self { Self(unsafe { _mm256_set1_epi32(integer as i32) }) }
            unsafe fn load(floats: *const f32, count: usize) -> Self {
                unsafe { Self::load_integers(floats.cast(), count) }
            }
            unsafe fn load_integers(integers: *const i32, count: usize) -> Self {
                Self(unsafe { _mm256_maskload_epi32(integers, Self::mask(count)) })
            }
            unsafe fn store(self, floats: *mut f32, count: usize) {
                unsafe { self.store_integers(floats.cast(), count) }
            }
            unsafe fn store_integers(self, integers: *mut i32, count: usize) {
                unsafe { _mm256_maskstore_epi32(integers, Self::mask(count), self.0) }
            }
            fn shifted_up(self, bits: u32) -> Self {
                Self(unsafe { _mm256_sllv_epi32(self.0, _mm256_set1_epi32(bits as i32)) })
            }
            fn shifted_down(self, bits: u32) -> Self {
                Self(unsafe { _mm256_srlv_epi32(self.0, _mm256_set1_epi32(bits as i32)) })
            }
            fn if_zero(self, then: Self, otherwise: Self) -> Self {
                unsafe {
                    let is_zero = _mm256_cmpeq_epi32(self.0, _mm256_setzero_si256());
                    Self(_mm256_blendv_epi8(otherwise.0, then.0, is_zero))
                }
            }
            fn turned(mut square: [Self; MOST_LANES]) -> [Self; MOST_LANES] {
                // Single lanes, pairs and halves change places in turn.
                macro_rules! exchange {
                    ($low:expr, $high:expr, $(($a:literal, $b:literal))*) => { unsafe { square = [$(
                        Self($low(square[$a].0, square[$b].0)), Self($high(square[$a].0, square[$b].0))
                    ),*] } };
                }
                exchange!(_mm256_unpacklo_epi32, _mm256_unpackhi_epi32, (0, 1)(2, 3)(4, 5)(6, 7));
                exchange!(_mm256_unpacklo_epi64, _mm256_unpackhi_epi64, (0, 2)(1, 3)(4, 6)(5, 7));
                exchange!(
                    _mm256_permute2x128_si256::<0x20>,
                    _mm256_permute2x128_si256::<0x31>,
                    (0, 4)(1, 5)(2, 6)(3, 7)
                );
                let [a, e, b, f, c, g, d, h] = square;
                [a, b, c, d, e, f, g, h]
            }
        }
    }
}
