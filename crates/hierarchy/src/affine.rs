//! The matrix arithmetic that defines a world pose, to the bit.
//!
//! Changing an operation or their order changes the results, and so breaks every recorded replay.

use glam::{DVec3, Mat4, Vec3};

use crate::real::Real;
use crate::trig::sines;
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
        let unsheared = Self(rows_of_euler(bytemuck::cast(*transform)));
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

    /// Returns the matrix with `origin` taken from its translation, which is rounded once.
    #[inline]
    pub(crate) fn less(mut self, origin: DVec3) -> Self {
        subtract(origin, self.0.each_mut());
        self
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

/// [`Affine::less`], for rows that lie apart.
#[inline(always)]
pub(crate) fn subtract(origin: DVec3, rows: [&mut [f32; 4]; 3]) {
    for (row, origin) in rows.into_iter().zip(origin.to_array()) {
        row[3] = (f64::from(row[3]) - origin) as f32;
    }
}

/// Returns `T * Ry * Rx * Rz * S`, given the translation, the rotation and the scale.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn rows_of_euler<R: Real>([t, rotation, s]: [[R; 3]; 3]) -> [[R; 4]; 3] {
    let [(sx, cx), (sy, cy), (sz, cz)] = sines(rotation);
    let (sxsz, sxcz) = (sx * sz, sx * cz);
    [
        [(cy * cz + sy * sxsz) * s[0], (sy * sxcz - cy * sz) * s[1], (sy * cx) * s[2], t[0]],
        [(cx * sz) * s[0], (cx * cz) * s[1], -sx * s[2], t[1]],
        [(cy * sxsz - sy * cz) * s[0], (sy * sz + cy * sxcz) * s[1], (cy * cx) * s[2], t[2]],
    ]
}

/// Returns `T * R * S`, for a quaternion of any length whose square is in range.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn rows_of_quat<R: Real>(t: [R; 3], [x, y, z, w]: [R; 4], s: [R; 3]) -> [[R; 4]; 3] {
    let (one, twice) = (x.constant(1.0), x.constant(2.0) / ((x * x + y * y) + (z * z + w * w)));
    let (x2, y2, z2) = (x * twice, y * twice, z * twice);
    let (xx, yy, zz, xy, xz, yz) = (x * x2, y * y2, z * z2, x * y2, x * z2, y * z2);
    let (wx, wy, wz) = (w * x2, w * y2, w * z2);
    [
        [(one - (yy + zz)) * s[0], (xy - wz) * s[1], (xz + wy) * s[2], t[0]],
        [(xy + wz) * s[0], (one - (xx + zz)) * s[1], (yz - wx) * s[2], t[1]],
        [(xz - wy) * s[0], (yz + wx) * s[1], (one - (xx + yy)) * s[2], t[2]],
    ]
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
#[cfg_attr(optimized, inline(always))]
pub(crate) fn canonical<R: Real>(value: R) -> R {
    R::pick(value.equals(value), value + 0.0, value.constant(NAN))
}
