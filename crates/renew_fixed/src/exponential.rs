//! Exponentials and logarithms, worked out to 112 binary places and rounded once.

use fixed::consts;

use crate::number::FRACTION;
use crate::{Fixed, wide};

const PLACES: u32 = 112;
const ONE: u128 = 1 << PLACES;
const LN_2: i128 = (consts::LN_2.to_bits() >> (128 - PLACES)) as i128;

/// `1 / n!`. On numbers below ln 2, the first term left out is below 2^-80.
const EXP_TERMS: [u128; 23] = {
    let (mut terms, mut n) = ([ONE; _], 1);
    while n < terms.len() {
        terms[n] = terms[n - 1] / n as u128;
        n += 1;
    }
    terms
};

/// `1 / (2n + 1)`. On numbers up to 1/5, the first term left out is below 2^-112.
const ATANH_TERMS: [u128; 23] = {
    let (mut terms, mut n) = ([ONE; _], 1);
    while n < terms.len() {
        terms[n] = ONE / (2 * n as u128 + 1);
        n += 1;
    }
    terms
};

impl Fixed {
    /// `e` to this power, within [`EPSILON`](Self::EPSILON). Above 21.48 it is clamped.
    #[must_use]
    pub fn exp(self) -> Self {
        wide::narrow(exp(times(ONE as i128, self)))
    }

    /// The natural logarithm, within [`EPSILON`](Self::EPSILON). That of zero is clamped to
    /// [`MIN`](Self::MIN), and a negative number gives zero. Both count.
    #[must_use]
    pub fn ln(self) -> Self {
        match self.to_bits() {
            ..0 => wide::undefined(),
            0 => wide::limit(true),
            bits => wide::narrow(to_steps(ln(bits as u64), PLACES - FRACTION)),
        }
    }

    /// This number to the power `exponent`, within [`EPSILON`](Self::EPSILON), and so exact where
    /// the result is a whole number of steps.
    ///
    /// Anything to the power zero is one. Zero to a negative power is clamped, and a negative number
    /// to a power that is not whole gives zero. Both count.
    #[must_use]
    pub fn pow(self, exponent: Self) -> Self {
        if exponent == Self::ZERO {
            return Self::ONE;
        }
        if self == Self::ZERO {
            return if exponent.is_negative() { wide::limit(false) } else { Self::ZERO };
        }
        if self.is_negative() && exponent.fract() != Self::ZERO {
            return wide::undefined();
        }
        let size = exp(times(ln(self.to_bits().unsigned_abs()), exponent));
        wide::narrow(if self.is_negative() && exponent.to_int() % 2 != 0 { -size } else { size })
    }
}

/// `e^x` in steps of a `Fixed`, for `x` from -32 to 32.
fn exp(x: i128) -> i128 {
    let (doublings, rest) = (x.div_euclid(LN_2), x.rem_euclid(LN_2) as u128);
    let from_one_to_two = series(&EXP_TERMS, rest) as i128;
    to_steps(from_one_to_two, (i128::from(PLACES - FRACTION) - doublings) as u32)
}

/// The logarithm of a positive number of steps.
fn ln(steps: u64) -> i128 {
    // With `power` the nearest power of two, `steps / power` is `(1 + ratio) / (1 - ratio)`.
    let steps = u128::from(steps);
    let doublings = (steps + steps / 3).ilog2();
    let power = 1 << doublings;
    let (difference, sum) = (steps.abs_diff(power) << (PLACES / 2), steps + power);
    let ratio = ((difference / sum) << (PLACES / 2)) + ((difference % sum) << (PLACES / 2)) / sum;

    let size = 2 * product(ratio, series(&ATANH_TERMS, product(ratio, ratio))) as i128;
    (i128::from(doublings) - i128::from(FRACTION)) * LN_2 + if steps < power { -size } else { size }
}

/// `x * factor`, clamped to 32 either way, beyond which no exponential is in range.
fn times(x: i128, factor: Fixed) -> i128 {
    let (low, high) = x.unsigned_abs().carrying_mul(factor.to_bits().unsigned_abs().into(), 0);
    let size = (high.min(1 << 24) << (128 - FRACTION) | low >> FRACTION).min(32 * ONE) as i128;
    if (x < 0) == factor.is_negative() { size } else { -size }
}

fn series(terms: &[u128], x: u128) -> u128 {
    terms.iter().rev().fold(0, |rest, term| term + product(rest, x))
}

fn product(a: u128, b: u128) -> u128 {
    let (low, high) = a.carrying_mul(b, 0);
    high << (128 - PLACES) | low >> PLACES
}

/// `value / 2^bits` to nearest, for more bits than [`wide::shift`] takes.
fn to_steps(value: i128, bits: u32) -> i128 {
    ((value >> (bits - 1).min(127)) + 1) >> 1
}
