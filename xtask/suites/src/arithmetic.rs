//! The scenarios of fixed-point maths.

use renew_scene::{Angle, Fixed, Vec2};

use crate::rng::Rng;
use crate::trace::Trace;

/// The basic operations, on numbers of every size.
pub(crate) fn run() -> Trace {
    let (mut rng, mut trace) = (Rng(1), Trace::default());
    for _ in 0..50_000 {
        let [a, b, c, d] = [(); 4].map(|()| Fixed::from_bits(rng.next() as i64 >> rng.below(64)));
        let (u, v) = (Vec2::new(a, b), Vec2::new(c, d));
        let (angle, other) =
            (Angle::from_bits(rng.next() as u32), Angle::from_degrees(rng.next() as i32));

        let operators =
            [a + b, a - b, a * b, a / b, a % b, -a, Fixed::from_ratio(a.to_int(), b.to_int())];
        let functions = [a.abs(), a.floor(), a.ceil(), a.round(), a.sqrt(), a.lerp(b, c)];
        let geometry = [angle.sin(), angle.cos(), u.dot(v), u.cross(v), u.length()];
        let conversions =
            [Fixed::from_f64(a.to_f64() * b.to_f64()), a.to_string().parse().unwrap_or_default()];
        [&operators[..], &functions, &geometry, &conversions]
            .concat()
            .into_iter()
            .for_each(|number| trace.fixed(number));

        for vector in [u.rotate(angle), u.normalize().unwrap_or_default(), u.lerp(v, d)] {
            trace.vec2(vector);
        }
        trace.add(Angle::atan2(a, b).to_bits());
        trace.add(angle.lerp(other, c).to_bits());
    }
    trace
}

/// Exponentials, the rest of trigonometry, and the helpers for angles and vectors.
pub(crate) fn functions() -> Trace {
    let (mut rng, mut trace) = (Rng(2), Trace::default());
    for _ in 0..5_000 {
        let [a, b, c, d] = [(); 4].map(|()| Fixed::from_bits(rng.next() as i64 >> rng.below(64)));
        let [angle, other, step] = [(); 3].map(|()| Angle::from_bits(rng.next() as u32));
        let (u, v, n) = (Vec2::new(a, b), Vec2::new(c, d), rng.next() as i32 >> rng.below(32));

        let powers = [a.exp(), a.ln(), a.pow(b), a.abs().pow(b.fract()), a.pow(b.trunc())];
        let numbers = [angle.tan(), a.signum(), n * a, a.div_int(n), [a, b, c].iter().sum()];
        let lengths = [u.distance(v), u.length_squared(), angle.to_signed_degrees()];
        [&powers[..], &numbers, &lengths].concat().into_iter().for_each(|it| trace.fixed(it));

        for vector in [u.clamp_length(c), u.perp(), u.min(v), u.max(v), [u, v, u].iter().sum()] {
            trace.vec2(vector);
        }
        let turns = [angle.turn_towards(other, step), angle.clamp_signed(other, step)];
        for angle in
            [Angle::asin(a), Angle::acos(a), Angle::from_fixed_degrees(a), turns[0], turns[1]]
        {
            trace.add(angle.to_bits());
        }
    }
    trace
}

/// The constants, ratios, parts of a number, and products with integers.
pub(crate) fn parts() -> Trace {
    let (mut rng, mut trace) = (Rng(3), Trace::default());
    [Fixed::HALF, Fixed::PI, Fixed::TAU, Fixed::FRAC_PI_2, Fixed::E, Fixed::LN_2, Fixed::SQRT_2]
        .into_iter()
        .for_each(|constant| trace.fixed(constant));
    for _ in 0..2_000 {
        let [a, b] = [(); 2].map(|()| Fixed::from_bits(rng.next() as i64 >> rng.below(64)));
        let [n, m] = [(); 2].map(|()| rng.next() as i32 >> rng.below(32));
        let ratio = Fixed::checked_from_ratio(n, m).unwrap_or_default();
        [a.trunc(), a.fract(), ratio].into_iter().for_each(|it| trace.fixed(it));
        trace.vec2(n * Vec2::new(a, b) + Vec2::X - Vec2::Y);
        trace.add((n * Angle::from_bits(rng.next() as u32)).to_bits());
    }
    trace
}
