//! Sums of any number of terms.

use crate::Real;

/// A plain sum of so many terms is right to a few parts in a million.
const SHORT: u32 = 64;

/// Adds term number `count`. In a long sum, `carry` takes what rounding drops on to the next term
/// (Kahan 1965).
#[inline]
pub(super) fn add<T: Real>(sum: &mut T, carry: &mut T, term: T, count: u32) {
    if count <= SHORT {
        *sum += term;
    } else {
        let (before, term) = (*sum, term + *carry);
        *sum += term;
        *carry = term - (*sum - before);
    }
}
