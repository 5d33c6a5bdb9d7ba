//! The fixed-point number.

use bytemuck::{Pod, Zeroable};
use fixed::types::I32F32;

use crate::wide;

/// Bits after the binary point.
pub(crate) const FRACTION: u32 = I32F32::FRAC_NBITS;

/// A Q32.32 number: from -2^31 to just under 2^31, in steps of 2^-32.
///
/// Results round to nearest, ties away from zero. One that does not fit is clamped to
/// [`MIN`](Self::MIN) or [`MAX`](Self::MAX) and counted by [`saturations`](crate::saturations), as
/// is division by zero. `0 / 0` and `x % 0` give zero and are counted too. Nothing panics.
///
/// It is the `fixed` crate's [`I32F32`] with that rounding and that counting, and `From` converts
/// either way, exactly. It is aligned to 4 bytes, so it packs beside an
/// [`Angle`](crate::Angle) with no padding.
// The field is the bits of the `I32F32`, since a constant that holds the type itself cannot be used
// as a pattern.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(C, packed(4))]
pub struct Fixed(i64);

impl Fixed {
    /// 0.
    pub const ZERO: Self = Self::new(I32F32::ZERO);
    /// 1.
    pub const ONE: Self = Self::new(I32F32::ONE);
    /// The least value, -2^31.
    pub const MIN: Self = Self::new(I32F32::MIN);
    /// The greatest value, 2^31 - 2^-32.
    pub const MAX: Self = Self::new(I32F32::MAX);
    /// The step between neighbouring values, 2^-32.
    pub const EPSILON: Self = Self::new(I32F32::DELTA);

    /// The number `bits / 2^32`.
    #[inline]
    #[must_use]
    pub const fn from_bits(bits: i64) -> Self {
        Self(bits)
    }

    /// This number times 2^32, exactly.
    #[inline]
    #[must_use]
    pub const fn to_bits(self) -> i64 {
        self.0
    }

    /// The same integer, exactly.
    #[inline]
    #[must_use]
    pub const fn from_int(value: i32) -> Self {
        Self::from_bits((value as i64) << FRACTION)
    }

    /// The greatest integer that is not above this number.
    #[inline]
    #[must_use]
    pub const fn to_int(self) -> i32 {
        (self.to_bits() >> FRACTION) as i32
    }

    /// `numerator / denominator`, rounded and clamped as `/` is.
    #[inline]
    #[must_use]
    pub fn from_ratio(numerator: i32, denominator: i32) -> Self {
        Self::from_int(numerator) / Self::from_int(denominator)
    }

    /// [`from_ratio`](Self::from_ratio), or `None` where that would count. It can make a constant.
    ///
    /// ```
    /// # use renew_fixed::Fixed;
    /// const TICK: Fixed = Fixed::checked_from_ratio(1, 60).unwrap();
    /// assert_eq!(TICK, Fixed::from_ratio(1, 60));
    /// ```
    #[inline]
    #[must_use]
    pub const fn checked_from_ratio(numerator: i32, denominator: i32) -> Option<Self> {
        Self::from_int(numerator).checked_div(Self::from_int(denominator))
    }

    /// The nearest number to `value`. One out of range is clamped, NaN gives zero, and both count.
    ///
    /// The conversion is the same everywhere, but the float may not have been: keep it for the
    /// edges of a program.
    #[must_use]
    pub fn from_f64(value: f64) -> Self {
        if value.is_nan() {
            return wide::undefined();
        }
        // Scaling by a power of two is exact, and the cast truncates towards zero.
        let half_steps = (value * (2u64 << FRACTION) as f64) as i128;
        wide::narrow(half_steps.saturating_add(half_steps.signum()) / 2)
    }

    /// The nearest `f64`, which is exact up to 2^21.
    #[inline]
    #[must_use]
    pub fn to_f64(self) -> f64 {
        self.to_bits() as f64 / (1u64 << FRACTION) as f64
    }

    /// The absolute value; that of [`MIN`](Self::MIN) is clamped.
    #[inline]
    #[must_use]
    pub fn abs(self) -> Self {
        self.checked_abs().unwrap_or_else(|| wide::limit(false))
    }

    /// The nearest number from `min` to `max`. Unlike [`Ord::clamp`] it does not panic if they are
    /// the wrong way round, but gives `max`.
    #[inline]
    #[must_use]
    pub fn clamp(self, min: Self, max: Self) -> Self {
        self.max(min).min(max)
    }

    /// The greatest whole number that is not above this one.
    #[inline]
    #[must_use]
    pub const fn floor(self) -> Self {
        Self::new(self.get().floor())
    }

    /// The least whole number that is not below this one, clamped.
    #[inline]
    #[must_use]
    pub fn ceil(self) -> Self {
        self.get().checked_ceil().map_or_else(|| wide::limit(false), Self::new)
    }

    /// The nearest whole number, ties away from zero, clamped.
    #[inline]
    #[must_use]
    pub fn round(self) -> Self {
        self.get().checked_round().map_or_else(|| wide::limit(false), Self::new)
    }

    /// The whole part, towards zero.
    #[inline]
    #[must_use]
    pub const fn trunc(self) -> Self {
        Self::new(self.get().round_to_zero())
    }

    /// What [`trunc`](Self::trunc) drops, exactly. It has this number's sign, as a float's does.
    #[inline]
    #[must_use]
    pub const fn fract(self) -> Self {
        Self(self.0 - self.trunc().0)
    }

    /// -1, 0 or 1, by the sign.
    #[inline]
    #[must_use]
    pub const fn signum(self) -> Self {
        Self::new(self.get().signum())
    }

    /// This number times an integer: exact, or clamped. `factor * self` is the same.
    #[inline]
    #[must_use]
    pub fn mul_int(self, factor: i32) -> Self {
        let product = self.get().checked_mul_int(factor.into());
        product.map_or_else(|| wide::limit(self.is_negative() != (factor < 0)), Self::new)
    }

    /// This number divided by an integer, rounded and clamped as `/` is.
    #[inline]
    #[must_use]
    pub fn div_int(self, divisor: i32) -> Self {
        self / Self::from_int(divisor)
    }

    /// The square root, rounded down. A negative number gives zero and counts.
    #[inline]
    #[must_use]
    pub fn sqrt(self) -> Self {
        self.checked_sqrt().unwrap_or_else(wide::undefined)
    }

    /// `self + (other - self) * t`, clamped only if the result itself does not fit.
    ///
    /// It is exact at 0 and 1, and extrapolates beyond them.
    #[inline]
    #[must_use]
    pub fn lerp(self, other: Self, t: Self) -> Self {
        let start = i128::from(self.to_bits());
        let travel = (i128::from(other.to_bits()) - start) * i128::from(t.to_bits());
        wide::narrow(wide::shift(wide::sum(start << FRACTION, travel), FRACTION))
    }

    /// `self + other`, or `None` if it does not fit.
    #[inline]
    #[must_use]
    pub const fn checked_add(self, other: Self) -> Option<Self> {
        Self::wrap(self.get().checked_add(other.get()))
    }

    /// `self - other`, or `None` if it does not fit.
    #[inline]
    #[must_use]
    pub const fn checked_sub(self, other: Self) -> Option<Self> {
        Self::wrap(self.get().checked_sub(other.get()))
    }

    /// `self * other`, or `None` if it does not fit.
    #[inline]
    #[must_use]
    pub const fn checked_mul(self, other: Self) -> Option<Self> {
        wide::fit(wide::shift(wide::product(self.to_bits(), other.to_bits()), FRACTION))
    }

    /// `self / other`, or `None` if `other` is zero or the result does not fit.
    #[inline]
    #[must_use]
    pub const fn checked_div(self, other: Self) -> Option<Self> {
        match other.to_bits() {
            0 => None,
            divisor => wide::fit(wide::quotient((self.to_bits() as i128) << FRACTION, divisor)),
        }
    }

    /// `self % other`, which is exact and has the sign of `self`, or `None` if `other` is zero.
    #[inline]
    #[must_use]
    pub const fn checked_rem(self, other: Self) -> Option<Self> {
        Self::wrap(self.get().checked_rem(other.get()))
    }

    /// `-self`, or `None` for [`MIN`](Self::MIN).
    #[inline]
    #[must_use]
    pub const fn checked_neg(self) -> Option<Self> {
        Self::wrap(self.get().checked_neg())
    }

    /// The absolute value, or `None` for [`MIN`](Self::MIN).
    #[inline]
    #[must_use]
    pub const fn checked_abs(self) -> Option<Self> {
        Self::wrap(self.get().checked_abs())
    }

    /// The square root rounded down, or `None` for a negative number.
    #[inline]
    #[must_use]
    pub const fn checked_sqrt(self) -> Option<Self> {
        if self.is_negative() {
            return None;
        }
        Some(Self::from_bits(((self.to_bits() as u128) << FRACTION).isqrt() as i64))
    }

    #[inline]
    pub(crate) const fn is_negative(self) -> bool {
        self.to_bits() < 0
    }

    #[inline]
    const fn new(number: I32F32) -> Self {
        Self(number.to_bits())
    }

    #[inline]
    const fn get(self) -> I32F32 {
        I32F32::from_bits(self.0)
    }

    #[inline]
    const fn wrap(number: Option<I32F32>) -> Option<Self> {
        match number {
            Some(number) => Some(Self::new(number)),
            None => None,
        }
    }
}

impl From<I32F32> for Fixed {
    #[inline]
    fn from(number: I32F32) -> Self {
        Self::new(number)
    }
}

impl From<Fixed> for I32F32 {
    #[inline]
    fn from(number: Fixed) -> Self {
        number.get()
    }
}

impl From<i32> for Fixed {
    #[inline]
    fn from(value: i32) -> Self {
        Self::from_int(value)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Fixed {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64(self.to_bits())
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Fixed {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        i64::deserialize(deserializer).map(Self::from_bits)
    }
}
