//! Splitting a matrix into translation, rotation, scale and shear.

use glam::{DAffine3, DMat3, DMat4, DVec3, Vec3};

use crate::precise::{canonical_f64, columns, narrow};
use crate::{DoubleTransform, Shear, Transform, rotation};

/// A column with less than this share of its length outside the earlier ones adds no new axis.
const DEPENDENT: f64 = 1e-12;
/// A column that leans on an earlier axis by less than this share of its length is not sheared.
const UPRIGHT: f64 = 2e-7;
/// The same in double precision, and the share of a number that is no change to it.
const NOISE: f64 = 1e-14;

/// Returns the transform, and the shear if one is needed, whose local matrix is `matrix`.
///
/// Every affine matrix has such a form, singular ones included; the bottom row is ignored. Where
/// there is a choice, the result follows `hint`: it mirrors the same axes if it can, and takes the
/// nearest Euler angles. Pass [`Transform::IDENTITY`] when there is no earlier value.
///
/// Returns `None` if `matrix` is not finite, or if a part of the result is too large for an `f32`.
///
/// ```
/// # use hierarchy::{Transform, decompose, glam::{DMat4, DVec3, Vec3}};
/// let mirror = DMat4::from_scale(DVec3::new(2.0, -1.0, 0.0));
/// let hint = Transform::IDENTITY.with_scale(Vec3::new(1.0, -1.0, 1.0));
/// let (transform, shear) = decompose(mirror, &hint).unwrap();
/// assert_eq!(transform, Transform::IDENTITY.with_scale(Vec3::new(2.0, -1.0, 0.0)));
/// assert_eq!(shear, None);
/// ```
pub fn decompose(matrix: DMat4, hint: &Transform) -> Option<(Transform, Option<Shear>)> {
    split(&DAffine3::from_mat4(matrix), hint, &rotation::from_euler(hint.rotation))
}

/// As [`decompose`], with the axes to prefer where `matrix` collapses or mirrors one.
pub(crate) fn split(
    matrix: &DAffine3,
    hint: &Transform,
    preferred: &DMat3,
) -> Option<(Transform, Option<Shear>)> {
    if !matrix.is_finite() {
        return None;
    }
    let columns = columns(&matrix.matrix3);
    let frame = Frame::of(&matrix.matrix3, hint.scale, preferred);
    let (scale, shear) = frame.stretch(&columns, UPRIGHT);
    let shear: Shear = bytemuck::cast(narrow(shear));
    let transform = Transform {
        translation: narrow(matrix.translation),
        rotation: rotation::to_euler(&frame.rotation(), hint.rotation),
        scale: narrow(scale),
    };
    let fits = columns.iter().all(|column| column.length().is_finite());
    (fits && transform.is_finite() && shear.is_finite())
        .then_some((transform, (shear != Shear::default()).then_some(shear)))
}

/// As [`split`], with nothing rounded. A number that is its hint's but for noise is the hint's.
pub(crate) fn split_f64(
    matrix: &DAffine3,
    hint: &DoubleTransform,
    preferred: &DMat3,
) -> Option<DoubleTransform> {
    let columns = columns(&matrix.matrix3);
    let frame = Frame::of(&matrix.matrix3, hint.scale.as_vec3(), preferred);
    let (scale, shear) = frame.stretch(&columns, NOISE);
    let rotation = rotation::to_euler_f64(&frame.rotation(), hint.rotation);
    let settled = |new: DVec3, old: DVec3, size: DVec3| {
        DVec3::select((new - old).abs().cmple(size * NOISE), old, new).map(canonical_f64)
    };
    let parts = DoubleTransform {
        translation: matrix.translation.map(canonical_f64),
        rotation: settled(rotation, hint.rotation, DVec3::splat(20.0)),
        scale: settled(scale, hint.scale, scale.abs()),
        shear: settled(shear, hint.shear, shear.abs()),
    };
    let (transform, shear) = parts.rounded();
    let fits = columns.iter().all(|column| column.length().is_finite());
    (fits && transform.is_finite() && shear.is_none_or(|it| it.is_finite())).then_some(parts)
}

/// The right-handed orthonormal axes of a matrix: the `Q` of its QR decomposition.
pub(crate) struct Frame {
    axes: [DVec3; 3],
    /// Which axes come from a column. The others are at right angles to every column.
    spanned: [bool; 3],
}

impl Frame {
    /// Axes point against their columns where `signs` is negative, if handedness allows.
    pub(crate) fn of(matrix: &DMat3, signs: Vec3, preferred: &DMat3) -> Self {
        let preferred = columns(preferred);
        let mut axes = [DVec3::ZERO; 3];
        for (i, column) in columns(matrix).into_iter().enumerate() {
            let sign = if signs[i] < 0.0 { -1.0 } else { 1.0 };
            axes[i] = new_axis(&axes, column * sign).unwrap_or(DVec3::ZERO);
        }
        let spanned = axes.map(|axis| axis != DVec3::ZERO);

        for i in (0..3).filter(|&i| !spanned[i]) {
            let mut candidates = [preferred[i], DVec3::X, DVec3::Y, DVec3::Z].into_iter();
            axes[i] = candidates.find_map(|axis| new_axis(&axes, axis)).unwrap_or(DVec3::ZERO);
        }

        if axes[0].cross(axes[1]).dot(axes[2]) < 0.0 {
            // Reverse the axis that strays furthest. A collapsed one is free: it has no sign.
            let cost = |i: usize| (spanned[i], axes[i].dot(preferred[i]));
            let flip = (1..3).fold(0, |best, i| if cost(i) < cost(best) { i } else { best });
            axes[flip] = -axes[flip];
        }
        Self { axes, spanned }
    }

    /// Returns the scale and the shear of the `columns` that this is the frame of. One that leans by
    /// less than the share `upright` of its length is not sheared.
    fn stretch(&self, columns: &[DVec3; 3], upright: f64) -> (DVec3, DVec3) {
        let Self { axes, spanned } = self;
        let scale = DVec3::from_array(std::array::from_fn(|i| match spanned[i] {
            true => axes[i].dot(columns[i]),
            false => 0.0,
        }));
        let lean = |axis: usize, column: usize| {
            let along = axes[axis].dot(columns[column]);
            let leans = spanned[axis] && along.abs() > upright * columns[column].length();
            if leans { along / scale[axis] } else { 0.0 }
        };
        (scale, DVec3::new(lean(0, 1), lean(0, 2), lean(1, 2)))
    }

    pub(crate) fn rotation(&self) -> DMat3 {
        let [x, y, z] = self.axes;
        DMat3::from_cols(x, y, z)
    }
}

/// Returns the direction in which `vector` leaves the span of `axes`, each a unit vector or zero.
fn new_axis(axes: &[DVec3; 3], vector: DVec3) -> Option<DVec3> {
    let reject = |vector| axes.iter().fold(vector, |v: DVec3, &axis| v - axis * axis.dot(v));
    // The second pass removes what cancellation left of the first.
    let rest = reject(reject(vector));
    let length = rest.length();
    (length > DEPENDENT * vector.length()).then(|| rest / length)
}
