use num_bigint::BigInt;
use proptest::prelude::*;
use renew_fixed::Fixed;

use crate::exact::{big, clamped, config, counted, fixed, nearest, one};

const PLACES: u32 = 256;

/// By the series of `e^(x / 2^16)`, squared 16 times.
fn exp(x: &BigInt) -> BigInt {
    let x = x.clone().clamp(-40 * one(PLACES), 40 * one(PLACES)) >> 16;
    let terms = (1..24)
        .scan(one(PLACES), |term, n| Some(std::mem::replace(term, ((&*term * &x) >> PLACES) / n)));
    (0..16).fold(terms.sum(), |power: BigInt, _| (&power * &power) >> PLACES)
}

/// By Newton's method, from a float's guess.
fn ln(x: Fixed) -> BigInt {
    let guess = big(Fixed::from_f64(x.to_f64().abs().ln())) << (PLACES - 32);
    let size = BigInt::from(x.to_bits().unsigned_abs());
    (0..3).fold(guess, |y, _| ((&size * exp(&-&y)) >> 32) - one(PLACES) + y)
}

/// The result is the nearest, which is more than the step that is promised.
#[track_caller]
fn check(exact: BigInt, operation: impl FnOnce() -> Fixed) {
    assert_eq!(counted(operation), clamped(&nearest(exact, one(PLACES - 32))));
}

/// As often within 32 of zero, or just beside one, as anywhere.
fn number() -> impl Strategy<Value = Fixed> {
    let small = (-32_i64 << 32..32 << 32).prop_map(Fixed::from_bits);
    prop_oneof![
        fixed(),
        small,
        (-999..999_i64).prop_map(|steps| Fixed::ONE + Fixed::from_bits(steps))
    ]
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn exp_ln_and_pow_agree_with_wide_arithmetic(x in number(), y in number()) {
        check(exp(&(big(x) << (PLACES - 32))), || x.exp());
        let x = if x == Fixed::ZERO { Fixed::EPSILON } else { x };
        let positive = x.abs();
        check(ln(positive), || positive.ln());

        let y = if x < Fixed::ZERO { y.trunc() } else { y };
        let size = exp(&((ln(x) * big(y)) >> 32));
        let exact = if x < Fixed::ZERO && y.to_int() % 2 != 0 { -size } else { size };
        let (power, count) = counted(|| x.pow(y));
        let expected = clamped(&nearest(exact.clone(), one(PLACES - 32)));
        // An exact power can lie just between two steps.
        let is_near = ((big(power) << (PLACES - 32)) - exact).magnitude() < one(PLACES - 32).magnitude();
        prop_assert!((is_near || power == expected.0) && count == expected.1);
    }
}

#[test]
fn whole_powers_are_exact_and_the_undefined_is_counted() {
    let pow = |x: &str, y: &str| counted(|| x.parse::<Fixed>().unwrap().pow(y.parse().unwrap()));
    for (x, y, expected) in [
        ("2", "30", "1073741824"),
        ("-3", "19", "-1162261467"),
        ("-2", "31", "-2147483648"),
        ("-2", "-2", "0.25"),
        ("1024", "0.5", "32"),
        ("0", "0", "1"),
        ("0", "3", "0"),
        ("0.5", "2000000000", "0"),
    ] {
        assert_eq!(pow(x, y), (expected.parse().unwrap(), 0), "{x}^{y}");
    }
    assert_eq!([pow("2", "31"), pow("0", "-1")], [(Fixed::MAX, 1); 2]);
    assert_eq!([pow("-8", "0.5"), counted(|| (-Fixed::ONE).ln())], [(Fixed::ZERO, 1); 2]);
    assert_eq!(counted(|| Fixed::ZERO.ln()), (Fixed::MIN, 1));
}

#[test]
fn constants_are_the_nearest_numbers() {
    use std::f64::consts::{E, FRAC_PI_2, LN_2, PI, SQRT_2, TAU};
    assert_eq!(
        [
            Fixed::HALF,
            Fixed::PI,
            Fixed::TAU,
            Fixed::FRAC_PI_2,
            Fixed::E,
            Fixed::LN_2,
            Fixed::SQRT_2
        ],
        [0.5, PI, TAU, FRAC_PI_2, E, LN_2, SQRT_2].map(Fixed::from_f64)
    );
}
