//! Sine, cosine and arctangent that give the same bits on every CPU.
//!
//! No multiply is fused with an add. Changing a constant or the order of operations changes the
//! results, and so breaks every recorded replay.

use crate::real::Real;

/// Up to this many degrees, subtracting a multiple of 90 is exact.
const EXACT_LIMIT: f32 = 16_777_216.0;
/// Adding this rounds to a whole number, and leaves that number in the lowest bits.
const ROUND: f32 = 12_582_912.0;
const QUARTERS_PER_DEGREE: f32 = 1.0 / 90.0;
const RADIANS_PER_DEGREE: f32 = std::f32::consts::PI / 180.0;
// Least-squares fits over 47.5 degrees each way: rounding can pick the further quarter turn.
const SIN: [f32; 3] = [-0.166_666_43, 0.008_331_628, -0.000_194_541_4];
const COS: [f32; 3] = [0.041_666_638, -0.001_388_697, 0.000_024_394_41];

/// A minimax fit of `atan(t) / t` in degrees, as a polynomial in `t * t`. The arctangent is within
/// 7e-6 degrees up to 1, where it is exactly 45.
const ATAN: [f32; 9] = [
    57.295_773,
    -19.098_154,
    11.450_819,
    -8.111_956,
    6.008_745,
    -4.131_449,
    2.263_201_7,
    -0.815_252_3,
    0.138_273_48,
];

/// Returns the sine and cosine of an angle in degrees: within 1.2e-7, and exact at quarter turns.
#[inline]
pub(crate) fn sin_cos(degrees: f32) -> (f32, f32) {
    sin_cos_in_range(reduced(degrees))
}

/// Returns the [`sin_cos`] of each of three angles.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn sines<R: Real>([mut x, mut y, mut z]: [R; 3]) -> [(R, R); 3] {
    if R::any(is_far(x) | is_far(y) | is_far(z)) {
        [x, y, z] = reduce_each([x, y, z]);
    }
    [sin_cos_in_range(x), sin_cos_in_range(y), sin_cos_in_range(z)]
}

/// As [`sin_cos`], up to [`EXACT_LIMIT`].
#[cfg_attr(optimized, inline(always))]
pub(crate) fn sin_cos_in_range<R: Real>(degrees: R) -> (R, R) {
    let shifted = degrees * QUARTERS_PER_DEGREE + ROUND;
    let x = (degrees - (shifted - ROUND) * 90.0) * RADIANS_PER_DEGREE;
    let z = x * x;
    let sin = ((z * SIN[2] + SIN[1]) * z + SIN[0]) * (z * x) + x;
    let cos = (((z * COS[2] + COS[1]) * z + COS[0]) * z - 0.5) * z + 1.0;

    // The two lowest bits of the count of quarter turns, each moved to the top.
    let (odd, half) = (shifted.bits() << 31, shifted.bits() << 30);
    let is_odd = R::with_bits(odd).has_sign();
    (R::pick(is_odd, cos, sin).flipped_by(half), R::pick(is_odd, sin, cos).flipped_by(half ^ odd))
}

/// In degrees, for `t` within ±1.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn atan<R: Real>(t: R) -> R {
    let [c0, c1, c2, c3, c4, c5, c6, c7, c8] = ATAN;
    // In pairs, since one long chain would leave the CPU waiting.
    let z = t * t;
    let (zz, low, high) = (z * z, z * c3 + c2, z * c7 + c6);
    let high = (zz * c8 + high) * zz + (z * c5 + c4);
    (((high * zz + low) * zz + z * c1) + c0) * t
}

/// Returns the tangent of the angle by which a point of the first quadrant lies above 45 degrees.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn past_diagonal<R: Real>(rise: R, run: R) -> R {
    (rise - run) / (rise + run)
}

#[cfg_attr(optimized, inline(always))]
fn is_far<R: Real>(degrees: R) -> R::Mask {
    degrees.magnitude().above(EXACT_LIMIT)
}

#[inline]
fn reduced(degrees: f32) -> f32 {
    if is_far(degrees) { libm::fmodf(degrees, 360.0) } else { degrees }
}

#[cold]
#[inline(never)]
fn reduce_each<R: Real>(mut angles: [R; 3]) -> [R; 3] {
    angles.iter_mut().flat_map(R::numbers_mut).for_each(|angle| *angle = reduced(*angle));
    angles
}

#[cfg(test)]
mod tests {
    use super::sin_cos;

    #[test]
    fn quarter_turns_are_exact() {
        let expected = [(0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0)];
        for quarters in -370_000..370_000_i32 {
            assert_eq!(sin_cos(quarters as f32 * 90.0), expected[quarters.rem_euclid(4) as usize]);
        }
    }

    #[test]
    fn error_is_small_at_every_magnitude() {
        for bits in (0..f32::INFINITY.to_bits()).step_by(4099) {
            let degrees = f32::from_bits(bits);
            let (sin, cos) = sin_cos(degrees);
            let exact = libm::sincos(libm::fmod(degrees.into(), 360.0).to_radians());
            assert!((f64::from(sin) - exact.0).abs() < 1.2e-7, "sine of {degrees}");
            assert!((f64::from(cos) - exact.1).abs() < 1.2e-7, "cosine of {degrees}");
            assert_eq!(sin_cos(-degrees), (-sin, cos));
        }
    }

    #[test]
    fn angles_that_are_not_finite_give_nan() {
        for degrees in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            let (sin, cos) = sin_cos(degrees);
            assert!(sin.is_nan() && cos.is_nan());
        }
    }
}
