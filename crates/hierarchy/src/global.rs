//! The derived pose of a node.

use std::fmt;

use glam::{DAffine3, DMat3, Mat3, Mat4, Quat, Vec3};

use crate::affine::Affine;
use crate::decompose::Frame;
use crate::precise::{cofactors, narrow};
use crate::rotation;

/// Where a node sits in the world, relative to the [`origin`](crate::origin).
///
/// It is derived from the hierarchy and cannot be authored. All that it returns has the same bits
/// on every CPU, and two values are equal when their matrices have the same bits.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct GlobalTransform(pub(crate) Affine);

impl GlobalTransform {
    /// The world's origin.
    pub const IDENTITY: Self = Self(Affine::IDENTITY);

    /// Returns the matrix from the node's space to the world's.
    ///
    /// A [`Mat4`] is `Pod` and column-major, so a slice of them can be copied to a GPU as it is.
    #[inline]
    pub fn matrix(&self) -> Mat4 {
        self.0.to_mat4()
    }

    /// Returns the position of the node's origin.
    #[inline]
    pub fn position(&self) -> Vec3 {
        self.0.column(3)
    }

    /// Returns the rotation that is left when scale and shear are taken out.
    ///
    /// A matrix does not say which of its axes were mirrored, so this takes the reading that turns
    /// least. [`world_rotation`](crate::world_rotation) knows what was authored.
    pub fn rotation(&self) -> Quat {
        rotation::to_quat(&Frame::of(&self.linear(), Vec3::ONE, &DMat3::IDENTITY).rotation())
    }

    /// Returns the unit direction of the node's +X axis, or zero if that axis has collapsed.
    pub fn right(&self) -> Vec3 {
        narrow(self.linear().x_axis.normalize_or_zero())
    }

    /// Returns the unit direction of the node's +Y axis, or zero if that axis has collapsed.
    pub fn up(&self) -> Vec3 {
        narrow(self.linear().y_axis.normalize_or_zero())
    }

    /// Returns the unit direction of the node's -Z axis, or zero if that axis has collapsed.
    pub fn forward(&self) -> Vec3 {
        narrow(-self.linear().z_axis.normalize_or_zero())
    }

    /// Returns whether the node is inside out, so that its triangles wind the other way.
    pub fn is_mirrored(&self) -> bool {
        self.linear().determinant() < 0.0
    }

    /// Returns the matrix that takes normals to world space, where they must be normalised again.
    ///
    /// It is the inverse transpose. A singular matrix has none, and gives its cofactors instead,
    /// which are still right for a node that is squashed flat.
    pub fn normal_matrix(&self) -> Mat3 {
        let (cofactors, determinant) = cofactors(&self.linear());
        let divisor = if determinant == 0.0 { 1.0 } else { determinant };
        let [x, y, z] = cofactors.map(|axis| narrow(axis / divisor));
        Mat3::from_cols(x, y, z)
    }

    /// Returns where a point of the node's space lies in the world.
    pub fn transform_point(&self, point: Vec3) -> Vec3 {
        narrow(self.widen().transform_point3(point.as_dvec3()))
    }

    pub(crate) fn widen(&self) -> DAffine3 {
        DAffine3 { matrix3: self.linear(), translation: self.position().as_dvec3() }
    }

    fn linear(&self) -> DMat3 {
        let [x, y, z] = [0, 1, 2].map(|axis| self.0.column(axis).as_dvec3());
        DMat3::from_cols(x, y, z)
    }
}

impl PartialEq for GlobalTransform {
    fn eq(&self, other: &Self) -> bool {
        let bits = |global: &Self| global.matrix().to_cols_array().map(f32::to_bits);
        bits(self) == bits(other)
    }
}

impl Eq for GlobalTransform {}

impl fmt::Debug for GlobalTransform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = [0, 1, 2, 3].map(|index| self.0.column(index).to_array());
        f.debug_tuple("GlobalTransform").field(&columns).finish()
    }
}
