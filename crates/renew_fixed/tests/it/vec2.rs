use num_bigint::BigInt;
use proptest::prelude::*;
use renew_fixed::{Angle, Fixed, Rotor, Vec2};

use crate::exact::{
    PLACES, angle, big, clamped, config, counted, fixed, nearest, one, sin_cos, vec2,
};

fn raw(x: i64, y: i64) -> Vec2 {
    Vec2::new(Fixed::from_bits(x), Fixed::from_bits(y))
}

fn square(v: Vec2) -> BigInt {
    big(v.x).pow(2) + big(v.y).pow(2)
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn products_round_once(a in vec2(), b in vec2()) {
        let dot = big(a.x) * big(b.x) + big(a.y) * big(b.y);
        let cross = big(a.x) * big(b.y) - big(a.y) * big(b.x);
        prop_assert_eq!(counted(|| a.dot(b)), clamped(&nearest(dot, one(32))));
        prop_assert_eq!(counted(|| a.cross(b)), clamped(&nearest(cross, one(32))));
    }

    #[test]
    fn operators_act_on_each_coordinate(a in vec2(), b in vec2(), t in fixed()) {
        prop_assert_eq!(a + b, Vec2::new(a.x + b.x, a.y + b.y));
        prop_assert_eq!(a - b, Vec2::new(a.x - b.x, a.y - b.y));
        prop_assert_eq!(-a * t, Vec2::new(-a.x * t, -a.y * t));
        prop_assert_eq!(a / t, Vec2::new(a.x / t, a.y / t));
        prop_assert_eq!(a.lerp(b, t), Vec2::new(a.x.lerp(b.x, t), a.y.lerp(b.y, t)));
    }

    #[test]
    fn length_is_the_exact_floor(v in vec2()) {
        prop_assert_eq!(counted(|| v.length()), clamped(&square(v).sqrt()));
    }

    #[test]
    fn normalize_rounds_once_at_any_length(v in vec2()) {
        let expected = (v != Vec2::ZERO).then(|| {
            let length = (square(v) << (2 * PLACES)).sqrt();
            let unit = |value| clamped(&nearest(big(value) << (32 + PLACES), length.clone())).0;
            Vec2::new(unit(v.x), unit(v.y))
        });
        prop_assert_eq!(counted(|| v.normalize()), (expected, 0));
    }

    #[test]
    fn rotate_errs_by_half_a_step_and_a_2_to_the_58th_of_the_length(v in vec2(), a in angle()) {
        let (sin, cos) = sin_cos(a);
        let bound = one(PLACES - 1) + (square(v).sqrt() << (PLACES - 58));
        let turned = v.rotate(a);
        let exact = [big(v.x) * &cos - big(v.y) * &sin, big(v.x) * &sin + big(v.y) * &cos];
        for (found, exact) in [turned.x, turned.y].into_iter().zip(exact) {
            let exact = exact.clamp(big(Fixed::MIN) << PLACES, big(Fixed::MAX) << PLACES);
            prop_assert!(((big(found) << PLACES) - exact).magnitude() <= bound.magnitude());
        }
    }

    #[test]
    fn rotation_commutes_with_mirrors_and_quarter_turns(v in vec2(), a in angle()) {
        let v = v / Fixed::from(2);
        let turned = v.rotate(a);
        prop_assert_eq!(Vec2::new(v.x, -v.y).rotate(-a), Vec2::new(turned.x, -turned.y));
        prop_assert_eq!(v.rotate(a + Angle::QUARTER), Vec2::new(-turned.y, turned.x));
        prop_assert_eq!(v.rotate(Angle::ZERO), v);
    }
}

#[test]
fn long_and_short_lengths_are_exact() {
    assert_eq!(counted(|| Vec2::from_ints(300_000, 400_000).length()), (Fixed::from(500_000), 0));
    assert_eq!(raw(3, 4).length(), Fixed::from_bits(5));
}

#[test]
fn only_a_result_that_does_not_fit_is_clamped() {
    let corner = raw(i64::MIN, i64::MIN);
    assert_eq!(counted(|| corner.dot(corner)), (Fixed::MAX, 1));
    assert_eq!(counted(|| corner.cross(corner)), (Fixed::ZERO, 0));
    assert_eq!(counted(|| corner.rotate(Angle::from_degrees(45))), (raw(0, i64::MIN), 1));
    assert_eq!(counted(|| Rotor::IDENTITY.rotate(corner)), (corner, 0));
    assert_eq!(Rotor::new(Angle::ZERO), Rotor::IDENTITY);
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn distances_sums_and_corners_are_exact(u in vec2(), v in vec2(), n: i32) {
        let square = |x: BigInt, y: BigInt| &x * &x + &y * &y;
        let apart = square(big(u.x) - big(v.x), big(u.y) - big(v.y));
        prop_assert_eq!(counted(|| u.distance(v)), clamped(&apart.sqrt()));
        let own = nearest(square(big(u.x), big(u.y)), one(32));
        prop_assert_eq!(counted(|| u.length_squared()), clamped(&own));
        let both = |x: BigInt, y: BigInt| {
            let [x, y] = [clamped(&x), clamped(&y)];
            (Vec2::new(x.0, y.0), x.1 + y.1)
        };
        let [ux, uy, vx, vy] = [u.x, u.y, v.x, v.y].map(big);
        prop_assert_eq!(counted(|| u.perp()), both(-&uy, ux.clone()));
        prop_assert_eq!(counted(|| n * u), both(&ux * n, &uy * n));
        prop_assert_eq!(counted(|| [u, u, v].iter().sum()), both(2 * &ux + &vx, 2 * &uy + &vy));
        prop_assert_eq!(counted(|| u.min(v)), both(ux.clone().min(vx.clone()), uy.clone().min(vy.clone())));
        prop_assert_eq!(counted(|| u.max(v)), both(ux.max(vx), uy.max(vy)));
        prop_assert_eq!([u.dot(Vec2::X), u.dot(Vec2::Y)], [u.x, u.y]);
    }

    #[test]
    fn a_clamped_vector_is_never_longer_and_keeps_its_direction(v in vec2(), max in fixed()) {
        let (short, count) = counted(|| v.clamp_length(max));
        prop_assert_eq!(count, u64::from(max < Fixed::ZERO));
        let max = big(max.max(Fixed::ZERO));
        prop_assert!(square(short) <= max.pow(2));
        if square(v) <= max.pow(2) {
            prop_assert_eq!(short, v);
        } else {
            let length = (square(v) << 128_u32).sqrt();
            for (got, part) in [(short.x, v.x), (short.y, v.y)] {
                let exact = ((big(part) * &max) << 128_u32) / &length;
                prop_assert!(((big(got) << 64_u32) - exact).magnitude() <= one(65).magnitude());
            }
        }
    }
}
