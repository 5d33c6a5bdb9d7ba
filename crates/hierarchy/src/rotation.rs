//! Conversions between Euler degrees, quaternions and rotation matrices, in double precision.

use glam::{DMat3, DQuat, DVec3, Quat, Vec3};

use crate::affine::canonical;
use crate::precise::narrow;

/// Below this cosine of the pitch, yaw and roll cannot be told apart in single precision.
const POLE: f64 = 1e-6;
/// Angles this small, in degrees, are the noise of double precision.
const NOISE: f64 = 1e-11;
/// The most precision, in degrees, that is given up to keep an angle's count of whole turns.
const WINDING_LOSS: f64 = 2.5e-4;

/// Returns the sine and cosine of an angle in degrees, exact at quarter turns.
pub(crate) fn sin_cos(degrees: f64) -> (f64, f64) {
    let degrees = libm::fmod(degrees, 360.0);
    let quarters = libm::round(degrees / 90.0);
    let (sin, cos) = libm::sincos((degrees - quarters * 90.0).to_radians());
    match quarters as i32 & 3 {
        0 => (sin, cos),
        1 => (cos, -sin),
        2 => (-sin, -cos),
        _ => (-cos, sin),
    }
}

/// Returns `Ry * Rx * Rz`.
pub(crate) fn from_euler(degrees: Vec3) -> DMat3 {
    from_sines(degrees.as_dvec3().to_array().map(sin_cos))
}

/// The same, given the sine and cosine of each angle.
#[inline]
pub(crate) fn from_sines([(sx, cx), (sy, cy), (sz, cz)]: [(f64, f64); 3]) -> DMat3 {
    DMat3::from_cols(
        DVec3::new(cy * cz + sy * sx * sz, cx * sz, cy * sx * sz - sy * cz),
        DVec3::new(sy * sx * cz - cy * sz, cx * cz, sy * sz + cy * sx * cz),
        DVec3::new(sy * cx, -sx, cy * cx),
    )
}

/// Returns, of all the Euler angles of `rotation`, those nearest to `hint`.
pub(crate) fn to_euler(rotation: &DMat3, hint: Vec3) -> Vec3 {
    let hint = hint.as_dvec3().map(|angle| if angle.is_finite() { angle } else { 0.0 });
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = *rotation;
    let atan2 = |sin, cos| libm::atan2(sin, cos).to_degrees();
    let cos_pitch = libm::hypot(z.x, z.z);

    if cos_pitch < POLE {
        // Only `yaw - side * roll` is determined, so the two angles share the change in it.
        let side = -z.y.signum();
        let (yaw, roll) = (libm::fmod(hint.y, 360.0), libm::fmod(hint.z, 360.0));
        let change = libm::remainder(atan2(-x.z, x.x) - (yaw - side * roll), 360.0) / 2.0;
        return wind(DVec3::new(side * 90.0, yaw + change, roll - side * change), hint);
    }

    let usual = DVec3::new(atan2(-z.y, cos_pitch), atan2(z.x, z.z), atan2(x.y, y.y));
    let over_the_pole = DVec3::new(180.0 - usual.x, usual.y + 180.0, usual.z + 180.0);
    let distance =
        |angles: DVec3| (angles - hint).map(|turn| libm::remainder(turn, 360.0)).length_squared();
    wind(if distance(over_the_pole) < distance(usual) { over_the_pole } else { usual }, hint)
}

/// As [`to_euler`], with the error of double precision however near the pitch is to a pole.
pub(crate) fn to_euler_f64(rotation: &DMat3, hint: DVec3) -> DVec3 {
    let DMat3 { x_axis: x, z_axis: z, .. } = *rotation;
    let atan2 = |sin, cos| libm::atan2(sin, cos).to_degrees();
    // Beyond some thousand turns, keeping their count would cost precision.
    let hint = hint.map(|angle| if angle.abs() < 1e6 { angle } else { 0.0 });
    let cos_pitch = libm::hypot(z.x, z.z);
    let (pitch, yaw) =
        (atan2(-z.y, cos_pitch), if cos_pitch < 1e-15 { hint.y } else { atan2(z.x, z.z) });
    // The roll is what the other two leave, so it makes up for whatever the yaw has wrong.
    let left = from_sines([pitch, yaw, 0.0].map(sin_cos)).transpose() * x;
    let usual = DVec3::new(pitch, yaw, atan2(left.y, left.x));
    let [usual, over_the_pole] = [usual, DVec3::new(180.0 - pitch, yaw + 180.0, usual.z + 180.0)]
        .map(|angles| angles + ((hint - angles) / 360.0).map(libm::round) * 360.0);
    if over_the_pole.distance(hint) < usual.distance(hint) { over_the_pole } else { usual }
}

/// Adds to each angle the whole turns that bring it nearest to its hint.
fn wind(angles: DVec3, hint: DVec3) -> Vec3 {
    narrow(DVec3::from_array(std::array::from_fn(|axis| {
        let (angle, hint) = (angles[axis], hint[axis]);
        let change = libm::remainder(angle - libm::fmod(hint, 360.0), 360.0);
        let stored = f64::from((hint + change) as f32);
        let keeps_precision = ((stored - hint) - change).abs() <= WINDING_LOSS;
        let wound = if keeps_precision { stored } else { libm::remainder(angle, 360.0) };
        if wound.abs() < NOISE { 0.0 } else { wound }
    })))
}

/// Returns the matrix of `quat`, normalised: all NaN if it is zero or not finite.
pub(crate) fn from_quat(quat: DQuat) -> DMat3 {
    let [x, y, z, w] = quat.to_array();
    let (xx, yy, zz, ww) = (x * x, y * y, z * z, w * w);
    let norm = xx + yy + zz + ww;
    if !norm.is_normal() {
        return DMat3::NAN;
    }
    DMat3::from_cols(
        DVec3::new(ww + xx - yy - zz, 2.0 * (x * y + w * z), 2.0 * (x * z - w * y)) / norm,
        DVec3::new(2.0 * (x * y - w * z), ww - xx + yy - zz, 2.0 * (y * z + w * x)) / norm,
        DVec3::new(2.0 * (x * z + w * y), 2.0 * (y * z - w * x), ww - xx - yy + zz) / norm,
    )
}

/// Returns the quaternion of `rotation` whose real part is not negative.
pub(crate) fn to_quat(rotation: &DMat3) -> Quat {
    let quat = DQuat::from_mat3(rotation);
    let quat = if quat.w < 0.0 { -quat } else { quat };
    Quat::from_array(quat.to_array().map(|part| canonical(part as f32)))
}
