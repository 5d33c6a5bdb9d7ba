//! Quaternions to Euler degrees and back in single precision, with the same bits on every CPU.
//!
//! Changing a constant or the order of operations changes the results.

use crate::real::Real;
use crate::trig::{atan, past_diagonal, sines};

/// Returns the pitch within ±90, and the yaw and roll within ±180, of one that is finite and not zero.
pub(crate) fn from_quat(quat: [f32; 4]) -> [f32; 3] {
    let mut halves = HalfAngles::of(quat);
    halves.take_arctangents();
    halves.euler()
}

/// A quaternion on its way to Euler angles, in three stages.
///
/// A CPU overlaps the rounds of a loop over one stage, but runs out of room for all three.
#[derive(Clone, Copy)]
pub(crate) struct HalfAngles<R: Real> {
    /// For `pitch / 2`, and for the sizes of `(yaw - roll) / 2` and `(yaw + roll) / 2` less 45.
    tangents: [R; 3],
    /// The signs of those last two, and whether yaw and roll each lack half a turn.
    signs: [R::Bits; 3],
}

impl<R: Real> HalfAngles<R> {
    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn of(quat: [R; 4]) -> Self {
        let [x, y, z, w] = in_range(quat);
        // (a, b) lies at the angle (yaw - roll) / 2, and (c, d) at (yaw + roll) / 2. Their lengths
        // tell the pitch. At a pole one of them vanishes, and then its angle does not matter.
        let (a, b, c, d) = (w + x, y - z, w - x, y + z);
        let (up, down) = ((a * a + b * b).root(), (c * c + d * d).root());
        let tiny = power_of_two(-100);
        Self {
            tangents: [
                past_diagonal(up, down),
                past_diagonal(b.magnitude(), a.magnitude() + tiny),
                past_diagonal(d.magnitude(), c.magnitude() + tiny),
            ],
            signs: [a.bits() ^ b.bits(), c.bits() ^ d.bits(), a.bits() ^ c.bits()],
        }
    }

    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn take_arctangents(&mut self) {
        for tangent in &mut self.tangents {
            *tangent = atan(*tangent);
        }
    }

    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn euler(&self) -> [R; 3] {
        let Self { tangents: [pitch, difference, sum], signs } = *self;
        let difference = (difference + 45.0).flipped_by(signs[0]);
        let sum = (sum + 45.0).flipped_by(signs[1]);
        let is_behind = R::with_bits(signs[2]).has_sign();
        [pitch * 2.0, turned(sum + difference, is_behind), turned(sum - difference, is_behind)]
    }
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
pub(crate) fn in_range<R: Real>(quat @ [x, y, z, w]: [R; 4]) -> [R; 4] {
    let is_odd = !is_in_range(quat);
    if !R::any(is_odd) {
        return quat;
    }
    let scale = x.constant(power_of_two(-80)).unless(square(quat).below(1.0), power_of_two(90));
    let scale = scale.unless(!is_odd, 1.0);
    [x * scale, y * scale, z * scale, w * scale]
}

/// Whether the length is within a factor of 2^32 of one. If so, the quaternion is a rotation.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn is_in_range<R: Real>(quat: [R; 4]) -> R::Mask {
    square(quat).above(power_of_two(-64)) & square(quat).below(power_of_two(64))
}

#[cfg_attr(optimized, inline(always))]
fn square<R: Real>([x, y, z, w]: [R; 4]) -> R {
    (x * x + y * y) + (z * z + w * w)
}

#[cfg_attr(optimized, inline(always))]
const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

/// Adds half a turn where `is_behind`. The result is above -180 and at most 180, and a zero is `+0`.
#[cfg_attr(optimized, inline(always))]
fn turned<R: Real>(degrees: R, is_behind: R::Mask) -> R {
    let half_turn = degrees.constant(180.0).unless(degrees.above(0.0), -180.0);
    let degrees = degrees + half_turn.unless(!is_behind, 0.0);
    degrees.unless(!degrees.magnitude().below(180.0), 180.0)
}
