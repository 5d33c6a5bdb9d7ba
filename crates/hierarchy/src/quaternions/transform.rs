use fearless_simd::{Level, Simd, SimdMask, dispatch};
use glam::{Mat4, Quat, Vec3, Vec4};

use crate::affine::{Affine, rows_of_quat};
use crate::euler;
use crate::lanes::{GROUP, load};

/// A [`Transform`](crate::Transform) whose rotation is a quaternion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QuatTransform {
    /// The position in the parent's space.
    pub translation: Vec3,
    /// The rotation. It need not be normalised.
    pub rotation: Quat,
    /// The scale along each of the node's own axes.
    pub scale: Vec3,
}

impl QuatTransform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self =
        Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// Returns the local matrix, with the bits that a [`SliceScene`](crate::SliceScene) uses.
    pub fn matrix(&self) -> Mat4 {
        self.affine().to_mat4()
    }

    #[inline]
    pub(crate) fn affine(&self) -> Affine {
        let quat = euler::in_range(self.rotation.to_array());
        Affine(rows_of_quat(self.translation.into(), quat, self.scale.into()))
    }

    /// The first four and the last four of those six numbers, which are a load each.
    #[inline(always)]
    pub(crate) fn translation_and_scale(&self) -> [[f32; 4]; 2] {
        let (t, s) = (&self.translation, &self.scale);
        [[t.x, t.y, t.z, s.x], [t.z, s.x, s.y, s.z]]
    }

    /// Returns the rotation, or NaN if another part is not finite.
    #[inline(always)]
    pub(crate) fn witness(&self) -> Quat {
        let [first, last] = self.translation_and_scale();
        let rest = Vec4::from(first) * 0.0 + Vec4::from(last) * 0.0;
        // Only a number that is not finite times zero is NaN, and adding that spoils the rotation.
        Quat::from_vec4(Vec4::from(self.rotation) + rest)
    }
}

impl Default for QuatTransform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Returns the place of the first value whose `witness` is zero or not finite.
#[inline]
pub(crate) fn first_invalid<T>(
    level: Option<Level>,
    values: &[T],
    witness: impl Fn(&T) -> Quat,
) -> Option<usize> {
    let sound = level.map_or(0, |level| dispatch!(level, simd => ordinary(simd, values, &witness)));
    values[sound..].iter().position(|value| !is_rotation(witness(value))).map(|at| sound + at)
}

/// Returns how many values come before the first group that needs a closer look.
#[inline(always)]
fn ordinary<S: Simd, T>(simd: S, values: &[T], witness: impl Fn(&T) -> Quat) -> usize {
    let mut count = 0;
    for group in values.as_chunks::<GROUP>().0 {
        if euler::is_in_range(load(simd, group, |value| witness(value).to_array())).any_false() {
            break;
        }
        count += GROUP;
    }
    count
}

/// Returns whether the quaternion is finite and not zero.
#[inline(always)]
pub(crate) fn is_rotation(quat: Quat) -> bool {
    let size = Vec4::from(quat).abs();
    size.cmplt(Vec4::INFINITY).all() & size.cmpgt(Vec4::ZERO).any()
}
