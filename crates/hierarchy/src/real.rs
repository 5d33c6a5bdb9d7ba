//! Arithmetic that is written once, for one number or for a vector of them.
//!
//! Each operation rounds as IEEE 754 says and none is fused, so every lane gets the scalar's bits.
//! Whatever is generic over [`Real`] must be forced inline, and must not go through the likes
//! of `array::map`: it has the CPU features of the dispatching function only once it is inside it.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Sub};

use fearless_simd::prelude::*;

use crate::lanes::Vector;

/// An `f32`, or one for each of several nodes.
pub(crate) trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
{
    type Mask: Copy
        + BitAnd<Output = Self::Mask>
        + BitOr<Output = Self::Mask>
        + Not<Output = Self::Mask>;
    type Bits: Copy
        + BitAnd<u32, Output = Self::Bits>
        + BitXor<Output = Self::Bits>
        + Shl<u32, Output = Self::Bits>;

    /// Returns `value` in every lane. `self` only proves that the CPU has such vectors.
    fn constant(self, value: f32) -> Self;
    fn numbers_mut(&mut self) -> &mut [f32];
    fn bits(self) -> Self::Bits;
    fn with_bits(bits: Self::Bits) -> Self;
    fn magnitude(self) -> Self;
    fn root(self) -> Self;
    fn less(self, other: Self) -> Self::Mask;
    fn equals(self, other: Self) -> Self::Mask;
    fn has_sign(self) -> Self::Mask;
    fn pick(mask: Self::Mask, yes: Self, no: Self) -> Self;
    fn any(mask: Self::Mask) -> bool;

    #[cfg_attr(optimized, inline(always))]
    fn below(self, limit: f32) -> Self::Mask {
        self.less(self.constant(limit))
    }

    #[cfg_attr(optimized, inline(always))]
    fn above(self, limit: f32) -> Self::Mask {
        self.constant(limit).less(self)
    }

    /// Returns `other` if either is NaN.
    #[cfg_attr(optimized, inline(always))]
    fn larger(self, other: Self) -> Self {
        Self::pick(other.less(self), self, other)
    }

    /// Returns `value` where `mask` is set, and `self` elsewhere.
    #[cfg_attr(optimized, inline(always))]
    fn unless(self, mask: Self::Mask, value: f32) -> Self {
        Self::pick(mask, self.constant(value), self)
    }

    #[cfg_attr(optimized, inline(always))]
    fn negated_if(self, mask: Self::Mask) -> Self {
        Self::pick(mask, -self, self)
    }

    /// Returns `self`, negated where the top bit of `bits` is set.
    #[cfg_attr(optimized, inline(always))]
    fn flipped_by(self, bits: Self::Bits) -> Self {
        Self::with_bits(self.bits() ^ (bits & (1 << 31)))
    }
}

/// [`Real::pick`] for several numbers at once.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn pick_all<R: Real, const N: usize>(
    mask: R::Mask,
    yes: [R; N],
    mut no: [R; N],
) -> [R; N] {
    for at in 0..N {
        no[at] = R::pick(mask, yes[at], no[at]);
    }
    no
}

/// Implements methods that are each one expression.
macro_rules! inline {
    ($(fn $name:ident($($args:tt)*) -> $result:ty = $body:expr;)*) => {$(
        #[cfg_attr(optimized, inline(always))]
        fn $name($($args)*) -> $result {
            $body
        }
    )*};
}

impl Real for f32 {
    type Mask = bool;
    type Bits = u32;

    inline! {
        fn constant(self, value: f32) -> Self = value;
        fn numbers_mut(&mut self) -> &mut [f32] = std::slice::from_mut(self);
        fn bits(self) -> u32 = self.to_bits();
        fn with_bits(bits: u32) -> Self = Self::from_bits(bits);
        fn magnitude(self) -> Self = self.abs();
        fn root(self) -> Self = self.sqrt();
        fn less(self, other: Self) -> bool = self < other;
        fn equals(self, other: Self) -> bool = self == other;
        fn has_sign(self) -> bool = self.is_sign_negative();
        fn pick(mask: bool, yes: Self, no: Self) -> Self = if mask { yes } else { no };
        fn any(mask: bool) -> bool = mask;
    }
}

impl<S: Simd> Real for Vector<S> {
    type Mask = <Self as SimdBase<S>>::Mask;
    type Bits = <Self as SimdFloat<S>>::Bits;

    inline! {
        fn constant(self, value: f32) -> Self = Self::splat(self.simd, value);
        fn numbers_mut(&mut self) -> &mut [f32] = self.as_mut_slice();
        fn bits(self) -> <Self as Real>::Bits = self.to_bits();
        fn with_bits(bits: <Self as Real>::Bits) -> Self = Self::from_bits(bits);
        fn magnitude(self) -> Self = self.abs();
        fn root(self) -> Self = self.sqrt();
        fn less(self, other: Self) -> <Self as Real>::Mask = self.simd_lt(other);
        fn equals(self, other: Self) -> <Self as Real>::Mask = self.simd_eq(other);
        fn has_sign(self) -> <Self as Real>::Mask = self.is_sign_negative();
        fn pick(mask: <Self as Real>::Mask, yes: Self, no: Self) -> Self = mask.select(yes, no);
        fn any(mask: <Self as Real>::Mask) -> bool = mask.any_true();
    }
}
