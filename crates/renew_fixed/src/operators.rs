//! The operators of the fixed-point number.

use core::iter::Sum;
use core::ops::{
    Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign,
};

use crate::{Fixed, wide};

impl Add for Fixed {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.checked_add(other).unwrap_or_else(|| wide::limit(other.is_negative()))
    }
}

impl Sub for Fixed {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.checked_sub(other).unwrap_or_else(|| wide::limit(!other.is_negative()))
    }
}

impl Mul for Fixed {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        self.checked_mul(other)
            .unwrap_or_else(|| wide::limit(self.is_negative() != other.is_negative()))
    }
}

impl Div for Fixed {
    type Output = Self;

    #[inline]
    fn div(self, other: Self) -> Self {
        match self.checked_div(other) {
            Some(quotient) => quotient,
            None if self == Self::ZERO => wide::undefined(),
            None => wide::limit(self.is_negative() != other.is_negative()),
        }
    }
}

impl Rem for Fixed {
    type Output = Self;

    #[inline]
    fn rem(self, other: Self) -> Self {
        self.checked_rem(other).unwrap_or_else(wide::undefined)
    }
}

impl Neg for Fixed {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self.checked_neg().unwrap_or_else(|| wide::limit(false))
    }
}

/// As [`Fixed::mul_int`]. The integer goes on the left, so that `x * 2.into()` is not ambiguous.
impl Mul<Fixed> for i32 {
    type Output = Fixed;

    #[inline]
    fn mul(self, other: Fixed) -> Fixed {
        other.mul_int(self)
    }
}

/// The exact sum, clamped only if that itself does not fit, so the order makes no difference.
impl Sum for Fixed {
    fn sum<I: Iterator<Item = Self>>(numbers: I) -> Self {
        wide::narrow(numbers.map(|number| i128::from(number.to_bits())).sum())
    }
}

impl<'a> Sum<&'a Self> for Fixed {
    fn sum<I: Iterator<Item = &'a Self>>(numbers: I) -> Self {
        numbers.copied().sum()
    }
}

/// Implements `a op= b` as `a = a op b`.
macro_rules! assign_operators {
    ($type:ty: $($trait:ident<$other:ty>::$method:ident $operator:tt),+ $(,)?) => {$(
        impl $trait<$other> for $type {
            #[inline]
            fn $method(&mut self, other: $other) {
                *self = *self $operator other;
            }
        }
    )+};
}
pub(crate) use assign_operators;

assign_operators!(Fixed:
    AddAssign<Fixed>::add_assign +,
    SubAssign<Fixed>::sub_assign -,
    MulAssign<Fixed>::mul_assign *,
    DivAssign<Fixed>::div_assign /,
    RemAssign<Fixed>::rem_assign %,
);
