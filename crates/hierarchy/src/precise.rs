//! Double-precision matrices, in which edits are worked out before they are rounded once.
//!
//! glam's `f64` types are plain scalar code, so their sums and products are the same everywhere.
//! Their trigonometry is the standard library's, and is never used.

use glam::{DAffine3, DMat3, DVec3, Vec3};

use crate::affine::canonical;
use crate::{Shear, Transform, rotation};

/// Returns `T * R * S * H`.
pub(crate) fn local(transform: &Transform, shear: Option<&Shear>) -> DAffine3 {
    turned(&rotation::from_euler(transform.rotation), transform, shear)
}

/// As [`local`], with `turn` in place of the transform's own rotation.
pub(crate) fn turned(turn: &DMat3, transform: &Transform, shear: Option<&Shear>) -> DAffine3 {
    let scale = transform.scale.as_dvec3();
    let (x, y, z) = (turn.x_axis * scale.x, turn.y_axis * scale.y, turn.z_axis * scale.z);
    let matrix3 = match shear {
        None => DMat3::from_cols(x, y, z),
        Some(h) => DMat3::from_cols(
            x,
            x * f64::from(h.xy) + y,
            x * f64::from(h.xz) + y * f64::from(h.yz) + z,
        ),
    };
    DAffine3 { matrix3, translation: transform.translation.as_dvec3() }
}

pub(crate) fn columns(matrix: &DMat3) -> [DVec3; 3] {
    [matrix.x_axis, matrix.y_axis, matrix.z_axis]
}

/// Returns the columns of the matrix of cofactors, and the determinant.
pub(crate) fn cofactors(matrix: &DMat3) -> ([DVec3; 3], f64) {
    let [x, y, z] = columns(matrix);
    ([y.cross(z), z.cross(x), x.cross(y)], x.cross(y).dot(z))
}

/// Returns whether `matrix` is finite in single precision.
pub(crate) fn fits(matrix: &DAffine3) -> bool {
    matrix.to_cols_array().iter().all(|&value| (value as f32).is_finite())
}

/// Rounds a result to single precision, with one NaN and one zero.
pub(crate) fn narrow(vector: DVec3) -> Vec3 {
    vector.as_vec3().map(canonical)
}
