use num_bigint::BigInt;
use proptest::prelude::*;
use renew_fixed::{Fixed, add_saturations, isolate_saturations, saturations};

use crate::exact::{big, clamped, config, counted, fit, fixed, nearest, one};

/// An operator must clamp and count, and its checked twin must refuse and not count.
#[track_caller]
fn check(exact: BigInt, plain: impl FnOnce() -> Fixed, checked: impl FnOnce() -> Option<Fixed>) {
    assert_eq!(counted(plain), clamped(&exact));
    assert_eq!(counted(checked), (fit(&exact), 0));
}

proptest! {
    #![proptest_config(config(4000))]

    #[test]
    fn parts_sums_and_products_with_integers_are_exact(a in fixed(), b in fixed(), n: i32) {
        prop_assert_eq!((big(a.trunc()), big(a.fract())), (big(a) / one(32) * one(32), big(a) % one(32)));
        prop_assert_eq!(a.signum(), Fixed::from_int(a.to_bits().signum() as i32));
        prop_assert_eq!(counted(|| n * a), clamped(&(big(a) * n)));
        prop_assert_eq!(counted(|| a.div_int(n | 1)), clamped(&nearest(big(a), (n | 1).into())));
        prop_assert_eq!(counted(|| [a, a, b].iter().sum()), clamped(&(2 * big(a) + big(b))));
    }

    #[test]
    fn ratios_round_to_nearest(above: i32, below: i32, shift in 0..32) {
        let below: i32 = below >> shift;
        let exact = (below != 0).then(|| nearest(BigInt::from(above) << 32, below.into()));
        prop_assert_eq!(counted(|| Fixed::checked_from_ratio(above, below)), (exact.as_ref().and_then(fit), 0));
    }

    #[test]
    fn operators_round_once_then_clamp(a in fixed(), b in fixed()) {
        check(big(a) + big(b), || a + b, || a.checked_add(b));
        check(big(a) - big(b), || a - b, || a.checked_sub(b));
        check(nearest(big(a) * big(b), one(32)), || a * b, || a.checked_mul(b));
        check(-big(a), || -a, || a.checked_neg());
        check(big(a).max(-big(a)), || a.abs(), || a.checked_abs());
        if b != Fixed::ZERO {
            check(nearest(big(a) << 32, big(b)), || a / b, || a.checked_div(b));
            check(big(a) % big(b), || a % b, || a.checked_rem(b));
        }
        prop_assert_eq!(a.cmp(&b), big(a).cmp(&big(b)));
    }

    #[test]
    fn whole_numbers_are_exact(a in fixed()) {
        prop_assert_eq!(BigInt::from(a.to_int()), big(a) >> 32);
        prop_assert_eq!(big(a.floor()), big(a) >> 32 << 32);
        prop_assert_eq!(counted(|| a.ceil()), clamped(&-(-big(a) >> 32u8 << 32u8)));
        prop_assert_eq!(counted(|| a.round()), clamped(&(nearest(big(a), one(32)) << 32)));
    }

    #[test]
    fn sqrt_is_the_exact_floor(a in fixed()) {
        let a = a.abs();
        check((big(a) << 32u8).sqrt(), || a.sqrt(), || a.checked_sqrt());
    }

    #[test]
    fn lerp_rounds_once(a in fixed(), b in fixed(), t in fixed()) {
        let exact = nearest((big(a) << 32) + (big(b) - big(a)) * big(t), one(32));
        prop_assert_eq!(counted(|| a.lerp(b, t)), clamped(&exact));
    }

    #[test]
    fn floats_round_to_nearest(mantissa in -(1i64 << 53)..1 << 53, drop in 0..53, places in 0u32..100) {
        let mantissa = mantissa >> drop;
        let float = mantissa as f64 / (1u128 << places) as f64;
        let exact = nearest(BigInt::from(mantissa) << 32, one(places));
        prop_assert_eq!(counted(|| Fixed::from_f64(float)), clamped(&exact));

        let small = Fixed::from_bits(mantissa);
        prop_assert_eq!(Fixed::from_f64(small.to_f64()), small);
    }
}

#[test]
fn halving_an_odd_number_is_symmetric() {
    let half = Fixed::from_ratio(1, 2);
    assert_eq!((Fixed::from_bits(3) * half).to_bits(), 2);
    assert_eq!((Fixed::from_bits(-3) * half).to_bits(), -2);
}

#[test]
fn division_by_zero_clamps_by_sign() {
    assert_eq!(counted(|| Fixed::EPSILON / Fixed::ZERO), (Fixed::MAX, 1));
    assert_eq!(counted(|| Fixed::from_ratio(-1, 0)), (Fixed::MIN, 1));
    assert_eq!(Fixed::ONE.checked_div(Fixed::ZERO), None);
}

#[test]
fn operations_with_no_answer_give_zero_and_count() {
    assert_eq!(counted(|| Fixed::ZERO / Fixed::ZERO), (Fixed::ZERO, 1));
    assert_eq!(counted(|| Fixed::ONE % Fixed::ZERO), (Fixed::ZERO, 1));
    assert_eq!(counted(|| (-Fixed::EPSILON).sqrt()), (Fixed::ZERO, 1));
    assert_eq!(counted(|| Fixed::from_f64(f64::NAN)), (Fixed::ZERO, 1));
}

#[test]
fn extremes_do_not_overflow_the_intermediates() {
    assert_eq!(counted(|| Fixed::MAX.lerp(Fixed::MIN, Fixed::MIN)), (Fixed::MAX, 1));
    assert_eq!(counted(|| Fixed::MIN.lerp(Fixed::MAX, Fixed::MIN)), (Fixed::MIN, 1));
    assert_eq!(counted(|| Fixed::MIN.lerp(Fixed::MAX, Fixed::ONE)), (Fixed::MAX, 0));
    assert_eq!(counted(|| Fixed::from_f64(f64::INFINITY)), (Fixed::MAX, 1));
    assert_eq!(counted(|| Fixed::from_f64(f64::NEG_INFINITY)), (Fixed::MIN, 1));
}

#[test]
fn assignment_operators_match_the_plain_ones() {
    let mut value = Fixed::from(7);
    value += Fixed::from(3);
    value -= Fixed::from(1);
    value *= Fixed::from(5);
    value /= Fixed::from(2);
    value %= Fixed::from(4);
    assert_eq!(value, Fixed::from_ratio(5, 2));
}

#[test]
fn clamps_of_a_worker_count_only_where_they_are_credited() {
    let ((), here) = counted(|| {
        let worker = std::thread::spawn(|| {
            let (_, isolated) = isolate_saturations(|| Fixed::MAX + Fixed::MAX + Fixed::ONE);
            assert_eq!(saturations(), 0);
            assert_eq!(counted(|| -Fixed::MIN), (Fixed::MAX, 1));
            isolated
        });
        add_saturations(worker.join().unwrap());
    });
    assert_eq!(here, 2);
}

#[test]
fn a_number_packs_beside_an_angle() {
    assert_eq!((size_of::<Fixed>(), align_of::<Fixed>()), (8, 4));
    assert_eq!(size_of::<(renew_fixed::Vec2, renew_fixed::Angle)>(), 20);
}

#[test]
fn it_converts_to_and_from_the_fixed_crate_and_keeps_its_own_rounding() {
    use renew_fixed::fixed::types::I32F32;
    let [tiny, half] = [I32F32::from_bits(3), I32F32::lit("0.5")];
    assert_eq!(I32F32::from(Fixed::from(tiny) * half.into()), I32F32::from_bits(2));
    assert_eq!(tiny * half, I32F32::from_bits(1));
    assert!(matches!(Fixed::from(I32F32::ONE), Fixed::ONE));
}

#[test]
fn clamping_between_reversed_bounds_gives_the_upper() {
    assert_eq!(Fixed::ZERO.clamp(Fixed::MAX, Fixed::ONE), Fixed::ONE);
    assert_eq!(Fixed::ZERO.clamp(Fixed::ONE, Fixed::MAX), Fixed::ONE);
}
