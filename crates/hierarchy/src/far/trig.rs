//! Sines and cosines in double precision, quick enough for a pass.
//!
//! No multiply is fused with an add. Changing a constant or the order of operations changes the
//! results, and so breaks every recorded replay.

use glam::DVec3;

/// Up to this many degrees, subtracting a multiple of 90 is exact.
const EXACT_LIMIT: f64 = 1e15;
/// Adding this rounds to a whole number, and leaves that number in the lowest bits.
const ROUND: f64 = 6_755_399_441_055_744.0;

/// The Taylor series of `sin(x) / x` and of `cos(x)`, side by side, in powers of `x * x`.
const SERIES: [[f64; 2]; 9] = {
    let (mut series, mut power) = ([[1.0; 2]; 9], 1);
    while power < series.len() {
        let ([sin, cos], n) = (series[power - 1], (2 * power) as f64);
        series[power] = [-sin / (n * (n + 1.0)), -cos / (n * (n - 1.0))];
        power += 1;
    }
    series
};

/// Returns the sine and cosine of each angle in degrees: within 3e-16, and exact at quarter turns.
#[inline]
pub(super) fn sines(mut degrees: DVec3) -> [(f64, f64); 3] {
    if degrees.abs().cmpgt(DVec3::splat(EXACT_LIMIT)).any() {
        degrees = degrees.map(|angle| libm::fmod(angle, 360.0));
    }
    [sin_cos(degrees.x), sin_cos(degrees.y), sin_cos(degrees.z)]
}

#[inline(always)]
fn sin_cos(degrees: f64) -> (f64, f64) {
    let shifted = degrees * (1.0 / 90.0) + ROUND;
    let x = (degrees - (shifted - ROUND) * 90.0).to_radians();
    let z = x * x;
    let [rest @ .., last] = &SERIES;
    let [sin, cos] = rest.iter().rfold(*last, |[sin, cos], [a, b]| [sin * z + a, cos * z + b]);
    let (pair, quarters) = ([sin * x, cos], shifted.to_bits());
    let turned = |by: u64| f64::from_bits(pair[by as usize & 1].to_bits() ^ (by >> 1) << 63);
    (turned(quarters), turned(quarters.wrapping_add(1)))
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::sines;
    use crate::rotation;

    #[test]
    fn agrees_with_libm_at_every_magnitude_and_is_exact_at_quarter_turns() {
        let anywhere = (0..20_000).map(|at| f64::from_bits(at * (f64::MAX.to_bits() / 20_000)));
        let ordinary = (-20_000..20_000).map(|at| f64::from(at) * 0.0371);
        for degrees in anywhere.chain(ordinary) {
            let ((sin, cos), exact) = (sines(DVec3::splat(degrees))[0], rotation::sin_cos(degrees));
            assert!((sin - exact.0).abs() < 3e-16 && (cos - exact.1).abs() < 3e-16, "{degrees}");
        }
        let quarters = sines(DVec3::new(-90.0, 180.0, 9e14));
        assert_eq!(quarters, [(-1.0, 0.0), (0.0, -1.0), (0.0, 1.0)]);
    }
}
