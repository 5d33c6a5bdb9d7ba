//! The binary angle.

use core::fmt;
use core::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};

use crate::number::FRACTION;
use crate::operators::assign_operators;
use crate::{Fixed, trig, wide};

/// A counter-clockwise angle, with 2^32 steps to the turn.
///
/// Addition wraps and is exact, so a chain of rotations never drifts. Angles are ordered from zero
/// up to just under a full turn.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
#[repr(transparent)]
pub struct Angle(u32);

impl Angle {
    /// No turn: the direction of +X.
    pub const ZERO: Self = Self(0);
    /// A quarter turn: the direction of +Y.
    pub const QUARTER: Self = Self(1 << 30);
    /// A half turn.
    pub const HALF: Self = Self(1 << 31);

    /// The angle of `bits / 2^32` turns.
    #[inline]
    #[must_use]
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// This angle in steps of 2^-32 of a turn.
    #[inline]
    #[must_use]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The nearest angle to `degrees`, wrapped. Multiples of 45 are exact.
    #[inline]
    #[must_use]
    pub const fn from_degrees(degrees: i32) -> Self {
        // Rounding is symmetric and whole turns are exact, so it is safe to wrap afterwards.
        Self(wide::quotient((degrees as i128) << 32, 360) as u32)
    }

    /// This angle in degrees, exactly: from 0 to just under 360.
    #[inline]
    #[must_use]
    pub const fn to_degrees(self) -> Fixed {
        Fixed::from_bits(self.0 as i64 * 360)
    }

    /// The nearest angle to any number of `degrees`, wrapped.
    #[inline]
    #[must_use]
    pub const fn from_fixed_degrees(degrees: Fixed) -> Self {
        Self(wide::quotient(degrees.to_bits() as i128, 360) as u32)
    }

    /// This angle in degrees, exactly: from -180 to just under 180.
    ///
    /// So `(b - a).to_signed_degrees()` is the shorter turn from `a` to `b`.
    #[inline]
    #[must_use]
    pub const fn to_signed_degrees(self) -> Fixed {
        Fixed::from_bits(self.0 as i32 as i64 * 360)
    }

    /// The angle from -90 to 90 degrees with this sine, within one step. A `sine` beyond -1 or 1 is
    /// clamped to that, and counts.
    #[must_use]
    pub fn asin(sine: Fixed) -> Self {
        let sine = if Fixed::ONE.to_bits().unsigned_abs() < sine.to_bits().unsigned_abs() {
            wide::limit(sine.is_negative()).signum()
        } else {
            sine
        };
        let rise = sine.to_bits() << (trig::PRECISION - FRACTION);
        let run = ((1 << (2 * trig::PRECISION)) - wide::product(rise, rise)).isqrt();
        Self(trig::atan2(rise, run as i64))
    }

    /// The angle from 0 to 180 degrees with this cosine, as [`asin`](Self::asin) finds one.
    #[must_use]
    pub fn acos(cosine: Fixed) -> Self {
        Self::QUARTER - Self::asin(cosine)
    }

    /// The direction from the origin to `(x, y)`, within one step. That of `(0, 0)` is zero.
    #[must_use]
    pub fn atan2(y: Fixed, x: Fixed) -> Self {
        Self(trig::atan2(y.to_bits(), x.to_bits()))
    }

    /// The sine, as [`sin_cos`](Self::sin_cos) gives it.
    #[inline]
    #[must_use]
    pub fn sin(self) -> Fixed {
        self.sin_cos().0
    }

    /// The cosine, as [`sin_cos`](Self::sin_cos) gives it.
    #[inline]
    #[must_use]
    pub fn cos(self) -> Fixed {
        self.sin_cos().1
    }

    /// The sine and cosine, each within [`Fixed::EPSILON`] of the truth.
    ///
    /// They are exact at quarter turns, and keep every symmetry: `(-a).sin() == -a.sin()`.
    #[inline]
    #[must_use]
    pub fn sin_cos(self) -> (Fixed, Fixed) {
        let round = |value: i64| {
            Fixed::from_bits(wide::shift(value.into(), trig::PRECISION - FRACTION) as i64)
        };
        let (sin, cos) = trig::sin_cos(self.0);
        (round(sin), round(cos))
    }

    /// The tangent, within [`Fixed::EPSILON`] plus 2^-56 of its own square. At a quarter turn either
    /// way it is clamped, with the sign of the sine.
    #[must_use]
    pub fn tan(self) -> Fixed {
        match trig::sin_cos(self.0) {
            (sin, 0) => wide::limit(sin < 0),
            (sin, cos) => wide::narrow(wide::quotient(i128::from(sin) << FRACTION, cos)),
        }
    }

    /// This angle times an integer: exact, and wrapped. `factor * self` is the same.
    #[inline]
    #[must_use]
    pub const fn mul_int(self, factor: i32) -> Self {
        Self(self.0.wrapping_mul(factor as u32))
    }

    /// This angle turned towards `target` by `step` at most, the way that [`lerp`](Self::lerp) goes.
    /// It is exact, and stops at the target.
    #[inline]
    #[must_use]
    pub fn turn_towards(self, target: Self, step: Self) -> Self {
        let (left, right) = (target - self, self - target);
        if left <= right { self + left.min(step) } else { self - right.min(step) }
    }

    /// The nearest angle from `min` to `max`, with all three read as from -180 to just under 180
    /// degrees. Bounds that are then the wrong way round give `max`.
    ///
    /// ```
    /// # use renew_fixed::Angle;
    /// let [aim, level, top] = [-10, 0, 45].map(Angle::from_degrees);
    /// assert_eq!(aim.clamp_signed(level, top), level);
    /// ```
    #[inline]
    #[must_use]
    pub fn clamp_signed(self, min: Self, max: Self) -> Self {
        Self((self.0 as i32).max(min.0 as i32).min(max.0 as i32) as u32)
    }

    /// As [`Ord::clamp`], in the order of angles from zero to a full turn. Where that would panic,
    /// as between -45 and 45 degrees, it is [`clamp_signed`](Self::clamp_signed).
    #[inline]
    #[must_use]
    pub fn clamp(self, min: Self, max: Self) -> Self {
        if min <= max { Ord::clamp(self, min, max) } else { self.clamp_signed(min, max) }
    }

    /// The angle a fraction `t` of the way to `other` along the shorter arc, or counter-clockwise
    /// if they are half a turn apart.
    ///
    /// It is exact at 0 and 1, and keeps turning beyond them.
    #[inline]
    #[must_use]
    pub fn lerp(self, other: Self, t: Fixed) -> Self {
        // Negating the reverse arc puts the half turn on the positive side.
        let arc = -i64::from((self - other).0 as i32);
        self + Self(wide::shift(wide::product(arc, t.to_bits()), FRACTION) as u32)
    }
}

impl Add for Angle {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sub for Angle {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

impl Neg for Angle {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self(self.0.wrapping_neg())
    }
}

/// As [`Angle::mul_int`].
impl Mul<Angle> for i32 {
    type Output = Angle;

    #[inline]
    fn mul(self, angle: Angle) -> Angle {
        angle.mul_int(self)
    }
}

assign_operators!(Angle: AddAssign<Angle>::add_assign +, SubAssign<Angle>::sub_assign -);

impl fmt::Debug for Angle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}°", self.to_degrees())
    }
}
