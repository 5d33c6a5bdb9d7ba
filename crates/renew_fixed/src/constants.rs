//! Well-known numbers.

use fixed::consts;

use crate::Fixed;
use crate::number::FRACTION;

/// The nearest `Fixed` to one of the `fixed` crate's constants, which has so many whole bits.
const fn nearest(bits: u128, whole_bits: u32) -> Fixed {
    Fixed::from_bits((bits >> (127 - whole_bits - FRACTION)).div_ceil(2) as i64)
}

impl Fixed {
    /// 1/2.
    pub const HALF: Self = Self::from_bits(1 << (FRACTION - 1));
    /// The nearest number to π.
    pub const PI: Self = nearest(consts::PI.to_bits(), 2);
    /// The nearest number to 2π.
    pub const TAU: Self = nearest(consts::TAU.to_bits(), 3);
    /// The nearest number to π/2.
    pub const FRAC_PI_2: Self = nearest(consts::FRAC_PI_2.to_bits(), 1);
    /// The nearest number to `e`.
    pub const E: Self = nearest(consts::E.to_bits(), 2);
    /// The nearest number to the natural logarithm of 2.
    pub const LN_2: Self = nearest(consts::LN_2.to_bits(), 0);
    /// The nearest number to the square root of 2.
    pub const SQRT_2: Self = nearest(consts::SQRT_2.to_bits(), 1);
}
