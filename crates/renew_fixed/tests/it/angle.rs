use num_bigint::{BigInt, Sign};
use proptest::prelude::*;
use renew_fixed::{Angle, Fixed, Vec2};

use crate::exact::{PLACES, angle, big, config, counted, fixed, nearest, one, sin_cos, vec2};

fn wrapped(steps: BigInt) -> Angle {
    Angle::from_bits((steps & BigInt::from(u32::MAX)).try_into().unwrap())
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn sine_and_cosine_are_rounded_to_nearest(a in angle()) {
        let (sin, cos) = sin_cos(a);
        prop_assert_eq!(big(a.sin()), nearest(sin, one(PLACES - 32)));
        prop_assert_eq!(big(a.cos()), nearest(cos, one(PLACES - 32)));
    }

    #[test]
    fn tangent_is_within_its_bound(a in angle()) {
        let (sin, cos) = sin_cos(a);
        if a.cos() == Fixed::ZERO {
            prop_assert_eq!(counted(|| a.tan()), (if a == Angle::QUARTER { Fixed::MAX } else { Fixed::MIN }, 1));
        } else {
            let (exact, (found, count)) = (nearest(sin << 64, cos), counted(|| a.tan()));
            let error = ((big(found) << 32_u32) - &exact).magnitude().clone();
            prop_assert!(BigInt::from(error) <= one(32) + ((&exact * &exact) >> (64 + 56)));
            prop_assert_eq!(count, 0);
        }
    }

    #[test]
    fn inverse_sine_and_cosine_are_within_one_step(x in fixed(), from_the_end: bool) {
        let x = if from_the_end { x.signum() - x } else { x };
        let inside = x.clamp(-Fixed::ONE, Fixed::ONE);
        let (a, count) = counted(|| Angle::asin(x));
        prop_assert_eq!(count, u64::from(inside != x));
        let step = Angle::from_bits(1);
        let [below, above] = [a - step, a + step].map(|it| sin_cos(it.clamp(-Angle::QUARTER, Angle::QUARTER)).0);
        let slack = one(8);
        prop_assert!((below - &slack..=above + slack).contains(&(big(inside) << (PLACES - 32))));
        prop_assert_eq!(counted(|| Angle::acos(x)), (Angle::QUARTER - a, count));
    }

    #[test]
    fn turning_towards_takes_the_short_way_and_stops(a in angle(), b in angle(), step in angle()) {
        let arc = -(a - b).to_signed_degrees();
        let turn = arc.clamp(-step.to_degrees(), step.to_degrees());
        prop_assert_eq!(a.turn_towards(b, step), a + Angle::from_fixed_degrees(turn));
        prop_assert_eq!(Angle::from_fixed_degrees(arc), b - a);
    }

    #[test]
    fn products_with_integers_and_conversions_to_degrees_are_exact(a in angle(), n: i32, x in fixed()) {
        prop_assert_eq!(counted(|| n * a), (wrapped(BigInt::from(a.to_bits()) * n), 0));
        prop_assert_eq!(Angle::from_fixed_degrees(x), wrapped(nearest(big(x), 360.into())));
        let signed = BigInt::from(a.to_bits()) - if a < Angle::HALF { 0.into() } else { one(32) };
        prop_assert_eq!(big(a.to_signed_degrees()), signed * 360);
    }

    #[test]
    fn symmetries_are_exact(a in angle()) {
        let (sin, cos) = a.sin_cos();
        prop_assert_eq!((-a).sin_cos(), (-sin, cos));
        prop_assert_eq!((a + Angle::QUARTER).sin_cos(), (cos, -sin));
    }

    #[test]
    fn atan2_is_within_one_step(v in vec2()) {
        prop_assume!(v != Vec2::ZERO);
        let side = |a: Angle| {
            let (sin, cos) = sin_cos(a);
            (cos * big(v.y) - sin * big(v.x)).sign()
        };
        let (found, step) = (Angle::atan2(v.y, v.x), Angle::from_bits(1));
        prop_assert_eq!((side(found - step), side(found + step)), (Sign::Plus, Sign::Minus));
    }

    #[test]
    fn atan2_undoes_a_rotation(a in angle()) {
        let v = Vec2::from_ints(1000, 0).rotate(a);
        prop_assert_eq!(Angle::atan2(v.y, v.x), a);
    }

    #[test]
    fn degrees_round_to_nearest(degrees: i32) {
        let exact = nearest(BigInt::from(degrees) << 32, 360.into());
        prop_assert_eq!(Angle::from_degrees(degrees), wrapped(exact));
        prop_assert_eq!(Angle::from_degrees(degrees).to_degrees().round().to_int(), degrees.rem_euclid(360));
    }

    #[test]
    fn lerp_takes_the_shorter_arc(a in angle(), b in angle(), t in fixed()) {
        let forward = BigInt::from((b - a).to_bits());
        let arc = if forward > one(31) { forward - one(32) } else { forward };
        prop_assert_eq!(a.lerp(b, t), a + wrapped(nearest(arc * big(t), one(32))));
    }
}

#[test]
fn quarter_turns_are_exact() {
    for (degrees, x, y) in [(0, 1, 0), (90, 0, 1), (180, -1, 0), (270, 0, -1)] {
        let (a, x, y) = (Angle::from_degrees(degrees), Fixed::from(x), Fixed::from(y));
        assert_eq!(a.sin_cos(), (y, x));
        assert_eq!(Angle::atan2(y, x), a);
    }
}

#[test]
fn atan2_of_the_origin_is_zero() {
    assert_eq!(counted(|| Angle::atan2(Fixed::ZERO, Fixed::ZERO)), (Angle::ZERO, 0));
}

#[test]
fn atan2_beside_the_y_axis_does_not_saturate() {
    let (found, clamps) =
        counted(|| Angle::atan2("0.3333392185".parse().unwrap(), -Fixed::EPSILON));
    assert!((found.to_degrees().to_f64() - 90.0).abs() < 1e-6, "{found:?}");
    assert_eq!(clamps, 0);
}

#[test]
fn a_half_turn_lerp_goes_counter_clockwise() {
    let half = Fixed::from_ratio(1, 2);
    assert_eq!(Angle::ZERO.lerp(Angle::HALF, half), Angle::QUARTER);
    assert_eq!(Angle::HALF.lerp(Angle::ZERO, half), -Angle::QUARTER);
}

#[test]
fn clamping_across_zero_is_signed() {
    let clamp = |how: fn(Angle, Angle, Angle) -> Angle, degrees: [i32; 3], expected| {
        let [angle, min, max] = degrees.map(Angle::from_degrees);
        assert_eq!(how(angle, min, max), Angle::from_degrees(expected), "{degrees:?}");
    };
    for (angle, expected) in [(90, 45), (-90, -45), (-10, -10), (10, 10), (180, -45)] {
        clamp(Angle::clamp, [angle, -45, 45], expected);
        clamp(Angle::clamp_signed, [angle, -45, 45], expected);
    }
    clamp(Angle::clamp, [-10, 10, 90], 90);
    clamp(Angle::clamp_signed, [-10, 10, 90], 10);
    clamp(Angle::clamp, [0, 90, 45], 45);
}
