//! Exact 128-bit intermediates, and the one rounding that brings them back to 64 bits.

use crate::{Fixed, add_saturations};

#[inline]
pub(crate) const fn product(a: i64, b: i64) -> i128 {
    a as i128 * b as i128
}

/// `a + b`, exact wherever it could round to a `Fixed`, and otherwise leaving room for [`shift`].
#[inline]
pub(crate) fn sum(a: i128, b: i128) -> i128 {
    a.saturating_add(b).min(i128::MAX / 2)
}

/// `value / 2^bits` to nearest, ties away from zero.
#[inline]
pub(crate) const fn shift(value: i128, bits: u32) -> i128 {
    let half = (1u64 << (bits - 1)) - (value < 0) as u64;
    (value + half as i128) >> bits
}

/// `numerator / denominator` to nearest, ties away from zero.
#[inline]
pub(crate) const fn quotient(numerator: i128, denominator: i64) -> i128 {
    let divisor = denominator.unsigned_abs() as u128;
    let size = ((numerator.unsigned_abs() + divisor / 2) / divisor) as i128;
    if (numerator < 0) == (denominator < 0) { size } else { -size }
}

/// The `Fixed` with these bits, if there is one.
#[inline]
pub(crate) const fn fit(bits: i128) -> Option<Fixed> {
    if bits as i64 as i128 == bits { Some(Fixed::from_bits(bits as i64)) } else { None }
}

/// The `Fixed` nearest to these bits, counting a clamp.
#[inline]
pub(crate) fn narrow(bits: i128) -> Fixed {
    fit(bits).unwrap_or_else(|| limit(bits < 0))
}

/// Counts a clamp, and returns the end of the range on that side.
#[cold]
#[inline(never)]
pub(crate) fn limit(negative: bool) -> Fixed {
    add_saturations(1);
    if negative { Fixed::MIN } else { Fixed::MAX }
}

/// Counts an operation that has no answer, and returns zero for it.
#[cold]
#[inline(never)]
pub(crate) fn undefined() -> Fixed {
    add_saturations(1);
    Fixed::ZERO
}
