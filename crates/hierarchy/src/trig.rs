//! Sine and cosine that give the same bits on every CPU.
//!
//! The vector kernel repeats these operations in this order, and neither fuses a multiply with an
//! add. Changing a constant or the order changes the results, and so breaks every recorded replay.

/// Up to this many degrees, subtracting a multiple of 90 is exact.
pub(crate) const EXACT_LIMIT: f32 = 16_777_216.0;
/// Adding this rounds to a whole number, and leaves that number in the lowest bits.
pub(crate) const ROUND: f32 = 12_582_912.0;
pub(crate) const QUARTERS_PER_DEGREE: f32 = 1.0 / 90.0;
pub(crate) const RADIANS_PER_DEGREE: f32 = std::f32::consts::PI / 180.0;
// Least-squares fits over 47.5 degrees each way: rounding can pick the further quarter turn.
pub(crate) const SIN: [f32; 3] = [-0.166_666_43, 0.008_331_628, -0.000_194_541_4];
pub(crate) const COS: [f32; 3] = [0.041_666_638, -0.001_388_697, 0.000_024_394_41];

/// Returns the sine and cosine of an angle in degrees: within 1.2e-7, and exact at quarter turns.
#[inline]
pub(crate) fn sin_cos(degrees: f32) -> (f32, f32) {
    let degrees = if degrees.abs() > EXACT_LIMIT { libm::fmodf(degrees, 360.0) } else { degrees };
    let shifted = degrees * QUARTERS_PER_DEGREE + ROUND;
    let x = (degrees - (shifted - ROUND) * 90.0) * RADIANS_PER_DEGREE;
    let z = x * x;
    let sin = ((SIN[2] * z + SIN[1]) * z + SIN[0]) * (z * x) + x;
    let cos = (((COS[2] * z + COS[1]) * z + COS[0]) * z - 0.5) * z + 1.0;

    let quarters = shifted.to_bits();
    let (sin, cos) = if quarters & 1 == 0 { (sin, cos) } else { (cos, sin) };
    let flip = |value: f32, quarters: u32| f32::from_bits(value.to_bits() ^ ((quarters & 2) << 30));
    (flip(sin, quarters), flip(cos, quarters.wrapping_add(1)))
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
