//! Quaternions to Euler degrees in single precision, with the same bits on every CPU.
//!
//! Nothing here branches, so a loop over [`from_quat`] compiles to vectors, and one definition serves
//! for one node and for many. Changing a constant or the order of operations changes the results.

/// A minimax fit of `atan(t) / t` in degrees, as a polynomial in `t * t`. The arctangent is within
/// 6e-6 degrees up to 1, where it is exactly 45.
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

/// Returns whether the quaternion is finite and not zero.
#[inline(always)]
pub(crate) fn is_rotation(quat: [f32; 4]) -> bool {
    (1..f32::INFINITY.to_bits()).contains(&largest_bits(quat))
}

/// Returns the pitch within ±90, and the yaw and roll within ±180, of one that [`is_rotation`].
#[inline(always)]
pub(crate) fn from_quat(quat: [f32; 4]) -> [f32; 3] {
    // Any length will do, once its square is in range. Scaling by a power of two is exact.
    let largest = f32::from_bits(largest_bits(quat));
    let scale = if largest > power_of_two(32) { power_of_two(-80) } else { 1.0 };
    let scale = if largest < power_of_two(-32) { power_of_two(90) } else { scale };
    let [x, y, z, w] = [quat[0] * scale, quat[1] * scale, quat[2] * scale, quat[3] * scale];

    // (a, b) lies at the angle (yaw - roll) / 2, and (c, d) at (yaw + roll) / 2. Their lengths tell
    // the pitch. At a pole one of them vanishes, and then its angle does not matter.
    let (a, b, c, d) = (w + x, y - z, w - x, y + z);
    let (up, down) = ((a * a + b * b).sqrt(), (c * c + d * d).sqrt());
    let (difference, sum) = (atan2(b, a), atan2(d, c));
    [2.0 * atan((up - down) / (up + down)), wrap(sum + difference), wrap(sum - difference)]
}

/// Magnitudes order as their bits do, with infinity and then NaN above all others.
#[inline(always)]
fn largest_bits([x, y, z, w]: [f32; 4]) -> u32 {
    let bits = |part: f32| part.abs().to_bits();
    bits(x).max(bits(y)).max(bits(z).max(bits(w)))
}

#[inline(always)]
const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

/// In degrees, for `t` within ±1.
#[inline(always)]
fn atan(t: f32) -> f32 {
    let [c0, c1, c2, c3, c4, c5, c6, c7, c8] = ATAN;
    let z = t * t;
    let high = (((c8 * z + c7) * z + c6) * z + c5) * z + c4;
    ((((high * z + c3) * z + c2) * z + c1) * z + c0) * t
}

/// In degrees, and zero at the origin.
#[inline(always)]
fn atan2(y: f32, x: f32) -> f32 {
    let is_steep = y.abs() > x.abs();
    let (short, long) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let angle = atan(short / if long == 0.0 { 1.0 } else { long });
    let angle = if is_steep { 90.0 - angle } else { angle };
    (if x < 0.0 { 180.0 - angle } else { angle }).copysign(y)
}

/// Brings an angle within ±360 to within ±180, and a zero to `+0`.
#[inline(always)]
fn wrap(degrees: f32) -> f32 {
    let turn = if degrees > 180.0 { -360.0 } else { 0.0 };
    degrees + if degrees <= -180.0 { 360.0 } else { turn }
}
