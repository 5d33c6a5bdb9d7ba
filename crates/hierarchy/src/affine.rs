//! The matrix arithmetic that defines a world pose, to the bit.
//!
//! The vector kernel repeats these operations in this order. Changing either changes the results,
//! and so breaks every recorded replay.

use glam::{Mat4, Vec3};

use crate::trig::sin_cos;
use crate::{Shear, Transform};

/// The top three rows of an affine matrix for column vectors.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(crate) struct Affine(pub(crate) [[f32; 4]; 3]);

impl Affine {
    pub(crate) const IDENTITY: Self =
        Self([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);

    /// Returns `T * Ry * Rx * Rz * S`, times `H` if there is a shear.
    #[inline]
    pub(crate) fn local(transform: &Transform, shear: Option<&Shear>) -> Self {
        let Transform { translation: t, rotation, scale: s } = *transform;
        let (sx, cx) = sin_cos(rotation.x);
        let (sy, cy) = sin_cos(rotation.y);
        let (sz, cz) = sin_cos(rotation.z);
        let (sxsz, sxcz) = (sx * sz, sx * cz);
        let unsheared = Self([
            [(cy * cz + sy * sxsz) * s.x, (sy * sxcz - cy * sz) * s.y, (sy * cx) * s.z, t.x],
            [(cx * sz) * s.x, (cx * cz) * s.y, -sx * s.z, t.y],
            [(cy * sxsz - sy * cz) * s.x, (sy * sz + cy * sxcz) * s.y, (cy * cx) * s.z, t.z],
        ]);
        shear.map_or(unsheared, |shear| unsheared.sheared(shear))
    }

    /// Returns `self * H`.
    #[inline]
    pub(crate) fn sheared(&self, h: &Shear) -> Self {
        Self(self.0.map(|[x, y, z, t]| [x, x * h.xy + y, (x * h.xz + y * h.yz) + z, t]))
    }

    /// Returns `self * local`.
    #[inline]
    pub(crate) fn compose(&self, local: &Self) -> Self {
        let [l0, l1, l2] = local.0;
        Self(self.0.map(|p| {
            let offset = [0.0, 0.0, 0.0, p[3]];
            std::array::from_fn(|c| ((p[0] * l0[c] + p[1] * l1[c]) + p[2] * l2[c]) + offset[c])
        }))
    }

    /// Returns a column as it is handed out.
    #[inline]
    pub(crate) fn column(&self, index: usize) -> Vec3 {
        Vec3::from_array(self.0.map(|row| canonical(row[index])))
    }

    /// Returns the matrix as it is handed out.
    #[inline]
    pub(crate) fn to_mat4(self) -> Mat4 {
        let column = |index, w| self.column(index).extend(w);
        Mat4::from_cols(column(0, 0.0), column(1, 0.0), column(2, 0.0), column(3, 1.0))
    }
}

impl Transform {
    /// Returns the local matrix, with the bits that propagation uses.
    pub fn matrix(&self) -> Mat4 {
        Affine::local(self, None).to_mat4()
    }
}

/// The one NaN that is handed out. The bits of `f32::NAN` are not promised.
pub(crate) const NAN: f32 = f32::from_bits(0x7fc0_0000);

/// Maps every NaN to one NaN and both zeros to `+0`: processors disagree on the bits of a NaN.
#[inline]
pub(crate) fn canonical(value: f32) -> f32 {
    if value.is_nan() { NAN } else { value + 0.0 }
}
