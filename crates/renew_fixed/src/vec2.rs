//! The 2D vector.

use core::iter::Sum;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};

use crate::number::FRACTION;
use crate::operators::assign_operators;
use crate::{Angle, Fixed, Rotor, wide};

/// A point or direction in the plane.
///
/// Intermediates are wide: an operation is clamped only when its result does not fit, and then
/// each clamped coordinate counts once in [`saturations`](crate::saturations).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(C)]
pub struct Vec2 {
    /// The coordinate along [`Angle::ZERO`].
    pub x: Fixed,
    /// The coordinate along [`Angle::QUARTER`].
    pub y: Fixed,
}

impl Vec2 {
    /// The origin.
    pub const ZERO: Self = Self::from_ints(0, 0);
    /// One unit along +X.
    pub const X: Self = Self::from_ints(1, 0);
    /// One unit along +Y.
    pub const Y: Self = Self::from_ints(0, 1);

    /// The vector `(x, y)`.
    #[inline]
    #[must_use]
    pub const fn new(x: Fixed, y: Fixed) -> Self {
        Self { x, y }
    }

    /// The vector `(x, y)`, exactly.
    #[inline]
    #[must_use]
    pub const fn from_ints(x: i32, y: i32) -> Self {
        Self::new(Fixed::from_int(x), Fixed::from_int(y))
    }

    /// The dot product, rounded once.
    #[inline]
    #[must_use]
    pub fn dot(self, other: Self) -> Fixed {
        let exact = wide::sum(product(self.x, other.x), product(self.y, other.y));
        wide::narrow(wide::shift(exact, FRACTION))
    }

    /// `x * other.y - y * other.x`, rounded once: positive when `other` is counter-clockwise of this.
    #[inline]
    #[must_use]
    pub fn cross(self, other: Self) -> Fixed {
        wide::narrow(wide::shift(product(self.x, other.y) - product(self.y, other.x), FRACTION))
    }

    /// The length, rounded down.
    #[inline]
    #[must_use]
    pub fn length(self) -> Fixed {
        wide::narrow(self.square().isqrt() as i128)
    }

    /// The squared length, rounded once. It is clamped from a length of 46,341.
    #[inline]
    #[must_use]
    pub fn length_squared(self) -> Fixed {
        self.dot(self)
    }

    /// The distance to `other`, rounded down.
    #[inline]
    #[must_use]
    pub fn distance(self, other: Self) -> Fixed {
        match (self.x.checked_sub(other.x), self.y.checked_sub(other.y)) {
            (Some(x), Some(y)) => Self::new(x, y).length(),
            _ => wide::limit(false),
        }
    }

    /// This vector, or if it is longer than `max`, one of that length in its direction: never longer,
    /// and within two steps on each axis. A negative `max` gives zero, and counts.
    #[must_use]
    pub fn clamp_length(self, max: Fixed) -> Self {
        let max = if max.is_negative() { wide::undefined() } else { max };
        if self.square() <= product(max, max) as u128 {
            return self;
        }
        let length_or_more =
            self.square().isqrt() + u128::from(self.square().isqrt().pow(2) < self.square());
        let scale = |part| Fixed::from_bits((product(part, max) / length_or_more as i128) as i64);
        Self::new(scale(self.x), scale(self.y))
    }

    /// This vector times an integer: exact, or clamped. `factor * self` is the same.
    #[inline]
    #[must_use]
    pub fn mul_int(self, factor: i32) -> Self {
        Self::new(self.x.mul_int(factor), self.y.mul_int(factor))
    }

    /// This vector turned a quarter turn counter-clockwise: exact, or clamped.
    #[inline]
    #[must_use]
    pub fn perp(self) -> Self {
        Self::new(-self.y, self.x)
    }

    /// The lesser of each coordinate.
    #[inline]
    #[must_use]
    pub fn min(self, other: Self) -> Self {
        Self::new(self.x.min(other.x), self.y.min(other.y))
    }

    /// The greater of each coordinate.
    #[inline]
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        Self::new(self.x.max(other.x), self.y.max(other.y))
    }

    /// The nearest vector to this one's direction at length 1, or `None` for the zero vector.
    ///
    /// It is as precise for the shortest and longest vectors as for any other.
    #[must_use]
    pub fn normalize(self) -> Option<Self> {
        if self == Self::ZERO {
            return None;
        }
        let (x, y) = (self.x.to_bits().unsigned_abs(), self.y.to_bits().unsigned_abs());
        // Scaling up keeps the direction, and gives the rounded length 62 good bits.
        let scale = (x | y).leading_zeros().saturating_sub(1);
        let square = self.square() << (2 * scale);
        let length = square.isqrt();
        let unit = |size: u64, negative: bool| {
            let size = u128::from(size << scale);
            // The length is rounded down, so this may be one too many; squares tell exactly.
            let half_steps = (size << (FRACTION + 1)) / length;
            let over = full_product(half_steps * half_steps, square)
                > full_product(size * size, 4 << (2 * FRACTION));
            let bits = (half_steps - u128::from(over)).div_ceil(2) as i64;
            Fixed::from_bits(if negative { -bits } else { bits })
        };
        Some(Self::new(unit(x, self.x.is_negative()), unit(y, self.y.is_negative())))
    }

    /// This vector turned counter-clockwise about the origin, each coordinate rounded once.
    ///
    /// Quarter turns are exact, and a vector shorter than 2^24 ends within [`Fixed::EPSILON`] of
    /// the truth on each axis. To turn many vectors by one angle, use a [`Rotor`].
    #[inline]
    #[must_use]
    pub fn rotate(self, angle: Angle) -> Self {
        Rotor::new(angle).rotate(self)
    }

    /// [`Fixed::lerp`] of each coordinate.
    #[inline]
    #[must_use]
    pub fn lerp(self, other: Self, t: Fixed) -> Self {
        Self::new(self.x.lerp(other.x, t), self.y.lerp(other.y, t))
    }

    /// The squared length, scaled by 2^64.
    #[inline]
    fn square(self) -> u128 {
        product(self.x, self.x) as u128 + product(self.y, self.y) as u128
    }
}

#[inline]
fn product(a: Fixed, b: Fixed) -> i128 {
    wide::product(a.to_bits(), b.to_bits())
}

/// All 256 bits of `a * b`, the high half first so that results compare as numbers.
fn full_product(a: u128, b: u128) -> (u128, u128) {
    let (low, high) = a.carrying_mul(b, 0);
    (high, low)
}

impl Add for Vec2 {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Vec2 {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<Fixed> for Vec2 {
    type Output = Self;

    #[inline]
    fn mul(self, factor: Fixed) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

impl Div<Fixed> for Vec2 {
    type Output = Self;

    #[inline]
    fn div(self, divisor: Fixed) -> Self {
        Self::new(self.x / divisor, self.y / divisor)
    }
}

impl Neg for Vec2 {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}

/// As [`Vec2::mul_int`].
impl Mul<Vec2> for i32 {
    type Output = Vec2;

    #[inline]
    fn mul(self, vector: Vec2) -> Vec2 {
        vector.mul_int(self)
    }
}

/// The exact sum, as that of [`Fixed`] is.
impl Sum for Vec2 {
    fn sum<I: Iterator<Item = Self>>(vectors: I) -> Self {
        let add = |sum: i128, number: Fixed| sum + i128::from(number.to_bits());
        let (x, y) = vectors.fold((0, 0), |(x, y), vector| (add(x, vector.x), add(y, vector.y)));
        Self::new(wide::narrow(x), wide::narrow(y))
    }
}

impl<'a> Sum<&'a Self> for Vec2 {
    fn sum<I: Iterator<Item = &'a Self>>(vectors: I) -> Self {
        vectors.copied().sum()
    }
}

assign_operators!(Vec2:
    AddAssign<Vec2>::add_assign +,
    SubAssign<Vec2>::sub_assign -,
    MulAssign<Fixed>::mul_assign *,
    DivAssign<Fixed>::div_assign /,
);
