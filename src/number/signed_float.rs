//! The product and the difference of any two floats, in integers.
//!
//! They round as IEEE 754 does, so the bits are those of `*` and `-`. But they link no float helper,
//! and a chip that flushes subnormals to zero cannot change them.

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = f32::INFINITY.to_bits();
const FRACTION_BITS: u32 = 23;
/// A float is its whole mantissa times 2 to the power of its exponent's field, less this.
const BIAS: i32 = 150;

/// The whole mantissa and the exponent's field of a finite magnitude.
fn parts(size: u32) -> (u64, i32) {
    let field = (size >> FRACTION_BITS).max(1);
    ((size - ((field - 1) << FRACTION_BITS)).into(), field as i32)
}

/// The magnitude nearest to one with these [`parts`], whose mantissa has at most 63 bits.
#[inline(never)]
fn rounded(mantissa: u64, field: i32) -> u32 {
    let Some(top) = mantissa.checked_ilog2() else { return 0 };
    let (mantissa, field) = (mantissa << (62 - top), field + top as i32 - FRACTION_BITS as i32);
    // A subnormal number keeps fewer bits.
    let dropped = (62 - FRACTION_BITS) + (1 - field).max(0) as u32;
    if field >= 255 || dropped > 63 {
        return if field >= 255 { INFINITY } else { 0 };
    }
    let (kept, lost) = ((mantissa >> dropped) as u32, mantissa << (64 - dropped));
    // A tie goes to the even neighbour. The leading 1 adds to the field, and so does a carry.
    let rounds_up = lost | u64::from(kept & 1) > 1 << 63;
    ((field.max(1) as u32 - 1) << FRACTION_BITS) + kept + u32::from(rounds_up)
}

/// The two numbers' bits, that of the greater magnitude first.
fn by_size(a: u32, b: u32) -> (u32, u32) {
    if a & !SIGN >= b & !SIGN { (a, b) } else { (b, a) }
}

/// `a * b`.
pub fn product(a: f32, b: f32) -> f32 {
    let (large, small) = by_size(a.to_bits(), b.to_bits());
    let (sign, large, small) = ((large ^ small) & SIGN, large & !SIGN, small & !SIGN);
    if large >= INFINITY {
        return if small == 0 { f32::NAN } else { f32::from_bits(sign | large) };
    }
    let ((x, x_field), (y, y_field)) = (parts(large), parts(small));
    f32::from_bits(sign | rounded(x * y, x_field + y_field - BIAS))
}

/// `a - b`.
pub fn difference(a: f32, b: f32) -> f32 {
    let (large, small) = by_size(a.to_bits(), b.to_bits() ^ SIGN);
    if large ^ small == SIGN {
        return if large & !SIGN >= INFINITY { f32::NAN } else { 0.0 };
    }
    let ((x, x_field), (y, y_field)) = (parts(large & !SIGN), parts(small & !SIGN));
    let gap = x_field - y_field;
    // Further down, the smaller is far less than half of the larger's last place.
    if large & !SIGN >= INFINITY || gap > 32 {
        return f32::from_bits(large);
    }
    let (x, y) = (x << 32, y << (32 - gap));
    let size = rounded(if (large ^ small) & SIGN == 0 { x + y } else { x - y }, x_field - 32);
    f32::from_bits(large & SIGN | size)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Random;

    #[test]
    fn rounds_as_the_processor_does() {
        let mut random = Random::new(4);
        let mut draw = || {
            // Short fractions make ties, and close exponents make carries and cancellation.
            let fractions = [random.bits(), random.bits() << random.below(23), !0, 0, 1];
            let fields = [random.below(256), 110 + random.below(36), random.below(3), 58, 191, 255];
            let fraction = fractions[random.below(5) as usize] % (1 << FRACTION_BITS);
            let field = fields[random.below(6) as usize];
            f32::from_bits(random.bits() & SIGN | field << FRACTION_BITS | fraction)
        };
        for _ in 0..3_000_000 {
            let (a, b) = (draw(), draw());
            for (ours, theirs) in [(product(a, b), a * b), (difference(a, b), a - b)] {
                let is_same = ours.to_bits() == theirs.to_bits();
                assert!(is_same || (ours.is_nan() && theirs.is_nan()), "{a:e}, {b:e}");
            }
        }
    }
}
