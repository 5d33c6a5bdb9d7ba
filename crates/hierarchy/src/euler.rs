//! Quaternions to Euler degrees and back in single precision, with the same bits on every CPU.
//!
//! Changing a constant or the order of operations changes the results.

use crate::real::Real;
use crate::trig::{atan, atan2, sines};

/// Returns the pitch within ±90, and the yaw and roll within ±180, of one that is finite and not zero.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn from_quat<R: Real>(quat: [R; 4]) -> [R; 3] {
    let [x, y, z, w] = in_range(quat);
    // (a, b) lies at the angle (yaw - roll) / 2, and (c, d) at (yaw + roll) / 2. Their lengths tell
    // the pitch. At a pole one of them vanishes, and then its angle does not matter.
    let (a, b, c, d) = (w + x, y - z, w - x, y + z);
    let (up, down) = ((a * a + b * b).root(), (c * c + d * d).root());
    let (difference, sum) = (atan2(b, a), atan2(d, c));
    [atan((up - down) / (up + down)) * 2.0, wrap(sum + difference), wrap(sum - difference)]
}

/// Returns the unit quaternion of `Ry * Rx * Rz`.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn to_quat<R: Real>([pitch, yaw, roll]: [R; 3]) -> [R; 4] {
    let [(sx, cx), (sy, cy), (sz, cz)] = sines([pitch * 0.5, yaw * 0.5, roll * 0.5]);
    let (x, y, z, w) = (cy * sx, sy * cx, sy * sx, cy * cx);
    [x * cz + y * sz, y * cz - x * sz, w * sz - z * cz, w * cz + z * sz]
}

/// Returns a multiple of the quaternion whose square is in range. A power of two makes it exact.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn in_range<R: Real>([x, y, z, w]: [R; 4]) -> [R; 4] {
    let largest = x.magnitude().larger(y.magnitude()).larger(z.magnitude().larger(w.magnitude()));
    let scale = x.constant(1.0).unless(largest.above(power_of_two(32)), power_of_two(-80));
    let scale = scale.unless(largest.below(power_of_two(-32)), power_of_two(90));
    [x * scale, y * scale, z * scale, w * scale]
}

#[cfg_attr(optimized, inline(always))]
const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

/// Brings an angle within ±360 to within ±180, and a zero to `+0`.
#[cfg_attr(optimized, inline(always))]
fn wrap<R: Real>(degrees: R) -> R {
    let turn = degrees.constant(0.0).unless(degrees.above(180.0), -360.0);
    degrees + turn.unless(!degrees.above(-180.0), 360.0)
}
