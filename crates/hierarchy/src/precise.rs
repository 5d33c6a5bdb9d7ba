//! Double-precision matrices, in which edits are worked out before they are rounded once.
//!
//! glam's `f64` types are plain scalar code, so their sums and products are the same everywhere.
//! Their trigonometry is the standard library's, and is never used.

use glam::{DAffine3, DMat3, DVec3, Vec3};

use crate::affine::canonical;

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

/// As [`canonical`].
pub(crate) fn canonical_f64(value: f64) -> f64 {
    if value.is_nan() { f64::from_bits(0x7ff8 << 48) } else { value + 0.0 }
}

/// Rounds a result to single precision, with one NaN and one zero.
pub(crate) fn narrow(vector: DVec3) -> Vec3 {
    vector.as_vec3().map(canonical)
}
