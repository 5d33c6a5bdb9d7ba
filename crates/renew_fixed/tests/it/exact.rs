//! Reference arithmetic that shares nothing with the crate, and the inputs to try it on.

use std::sync::LazyLock;

use num_bigint::{BigInt, Sign};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use renew_fixed::{Angle, Fixed, Vec2, saturations};

/// Binary places of the reference trigonometry.
pub(crate) const PLACES: u32 = 128;

pub(crate) fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Numbers of every size, with the ends of the range and rounding ties among them.
pub(crate) fn fixed() -> impl Strategy<Value = Fixed> {
    prop_oneof![
        4 => (any::<i64>(), 0..64).prop_map(|(bits, shift)| bits >> shift),
        2 => (-9i64..=9, 0..60).prop_map(|(bits, shift)| bits << shift),
        1 => prop::sample::select(vec![i64::MIN, i64::MIN + 1, -1, 0, 1, i64::MAX - 1, i64::MAX]),
    ]
    .prop_map(Fixed::from_bits)
}

pub(crate) fn vec2() -> impl Strategy<Value = Vec2> {
    (fixed(), fixed()).prop_map(|(x, y)| Vec2::new(x, y))
}

/// Any angle, and often one beside a round fraction of the turn.
pub(crate) fn angle() -> impl Strategy<Value = Angle> {
    let round = (any::<u32>(), 19..32u32, -1..=1)
        .prop_map(|(bits, shift, step)| (bits << shift).wrapping_add_signed(step));
    prop_oneof![any::<u32>(), round].prop_map(Angle::from_bits)
}

pub(crate) fn big(value: Fixed) -> BigInt {
    value.to_bits().into()
}

pub(crate) fn one(places: u32) -> BigInt {
    BigInt::from(1) << places
}

/// `numerator / denominator` to nearest, ties away from zero.
pub(crate) fn nearest(numerator: BigInt, denominator: BigInt) -> BigInt {
    let sign = numerator.sign() * denominator.sign();
    let (numerator, denominator) = (numerator.magnitude(), denominator.magnitude());
    let up = numerator % denominator * 2u8 >= *denominator;
    BigInt::from_biguint(sign, numerator / denominator + u8::from(up))
}

pub(crate) fn fit(bits: &BigInt) -> Option<Fixed> {
    i64::try_from(bits).ok().map(Fixed::from_bits)
}

/// What an operation with these exact bits must give, and how many clamps it must count.
pub(crate) fn clamped(bits: &BigInt) -> (Fixed, u64) {
    let limit = if bits.sign() == Sign::Minus { Fixed::MIN } else { Fixed::MAX };
    fit(bits).map_or((limit, 1), |value| (value, 0))
}

pub(crate) fn counted<R>(operation: impl FnOnce() -> R) -> (R, u64) {
    let before = saturations();
    (operation(), saturations() - before)
}

/// The sine and cosine, scaled by `2^PLACES`.
pub(crate) fn sin_cos(angle: Angle) -> (BigInt, BigInt) {
    // Machin's formula.
    static TAU: LazyLock<BigInt> = LazyLock::new(|| 32 * arccot(5) - 8 * arccot(239));

    let x: BigInt = (&*TAU * angle.to_bits()) >> 32;
    let mut sums: [BigInt; 4] = Default::default();
    let mut term = one(PLACES);
    for n in 0..70 {
        sums[n % 4] += &term;
        term = ((term * &x) >> PLACES) / (n + 1);
    }
    (&sums[1] - &sums[3], &sums[0] - &sums[2])
}

fn arccot(x: u32) -> BigInt {
    (0..40)
        .map(|k| one(PLACES) * (-1i32).pow(k) / (BigInt::from(x).pow(2 * k + 1) * (2 * k + 1)))
        .sum()
}
