//! The authored pose of a node.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat3, DMat4, Quat, Vec3};
use renew_ecs::Persist;

use crate::rotation;

/// Where a node sits relative to its parent, or to the world when it has none.
///
/// A point is scaled, then rotated, then translated.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Persist)]
#[persist(name = "renew.Transform")]
#[repr(C)]
pub struct Transform {
    /// The position in the parent's space.
    pub translation: Vec3,
    /// Pitch, yaw and roll in degrees, composed as `Ry * Rx * Rz`. Quarter turns are exact.
    pub rotation: Vec3,
    /// The scale along each of the node's own axes. It may be negative or zero.
    pub scale: Vec3,
}

impl Transform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self =
        Self { translation: Vec3::ZERO, rotation: Vec3::ZERO, scale: Vec3::ONE };

    /// Returns a transform that only translates.
    pub const fn from_translation(translation: Vec3) -> Self {
        Self { translation, ..Self::IDENTITY }
    }

    /// Returns a transform that only translates, by `(x, y, z)`.
    pub const fn from_xyz(x: f32, y: f32, z: f32) -> Self {
        Self::from_translation(Vec3::new(x, y, z))
    }

    /// Returns this transform with another rotation, in degrees.
    #[must_use]
    pub const fn with_rotation(self, rotation: Vec3) -> Self {
        Self { rotation, ..self }
    }

    /// Returns this transform with another scale.
    #[must_use]
    pub const fn with_scale(self, scale: Vec3) -> Self {
        Self { scale, ..self }
    }

    /// Returns this transform with the rotation of `quat`, as the Euler angles nearest to its own.
    ///
    /// `quat` need not be normalised. One that is zero or not finite gives NaN angles.
    ///
    /// It suits an editor's fields. For animation or physics, [`set_rotations`](crate::set_rotations)
    /// is far faster.
    ///
    /// ```
    /// # use hierarchy::{Transform, glam::{Quat, Vec3}};
    /// let before = Transform::IDENTITY.with_rotation(Vec3::new(90.0, 0.0, 0.0));
    /// let after = before.with_quat(Quat::from_rotation_x(100_f32.to_radians()));
    /// assert!(after.rotation.abs_diff_eq(Vec3::new(100.0, 0.0, 0.0), 1e-4));
    /// ```
    #[must_use]
    pub fn with_quat(self, quat: Quat) -> Self {
        self.with_rotation(rotation::to_euler(&rotation::from_quat(quat.as_dquat()), self.rotation))
    }

    /// Returns the rotation as a unit quaternion whose real part is not negative.
    ///
    /// For many nodes, [`read_transforms`](crate::read_transforms) is far faster.
    pub fn quat(&self) -> Quat {
        rotation::to_quat(&rotation::from_euler(self.rotation))
    }

    /// Returns the local matrix in double precision, with a node's [`Shear`] if it has one.
    ///
    /// This is the inverse of [`decompose`](crate::decompose). For a node that may be in double
    /// precision, use [`LocalPose::to_dmat4`](crate::LocalPose::to_dmat4).
    pub fn to_dmat4(&self, shear: Option<&Shear>) -> DMat4 {
        self.precise(shear).into()
    }

    /// Returns whether no field holds a NaN or an infinity.
    pub fn is_finite(&self) -> bool {
        self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }

    /// Returns `T * R * S * H`.
    pub(crate) fn precise(&self, shear: Option<&Shear>) -> DAffine3 {
        self.turned(&rotation::from_euler(self.rotation), shear)
    }

    /// As [`precise`](Self::precise), with `turn` in place of the transform's own rotation.
    pub(crate) fn turned(&self, turn: &DMat3, shear: Option<&Shear>) -> DAffine3 {
        let scale = self.scale.as_dvec3();
        let (x, y, z) = (turn.x_axis * scale.x, turn.y_axis * scale.y, turn.z_axis * scale.z);
        let matrix3 = match shear {
            None => DMat3::from_cols(x, y, z),
            Some(h) => DMat3::from_cols(
                x,
                x * f64::from(h.xy) + y,
                x * f64::from(h.xz) + y * f64::from(h.yz) + z,
            ),
        };
        DAffine3 { matrix3, translation: self.translation.as_dvec3() }
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// The part of a local matrix that a [`Transform`] cannot hold.
///
/// With it the local matrix is `T * R * S * H`, where `H` is unit upper-triangular. It has no
/// effect on an entity without a `Transform`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Persist)]
#[persist(name = "renew.Shear")]
#[repr(C)]
pub struct Shear {
    /// How far x moves for each unit of y.
    pub xy: f32,
    /// How far x moves for each unit of z.
    pub xz: f32,
    /// How far y moves for each unit of z.
    pub yz: f32,
}

impl Shear {
    /// Returns whether no field holds a NaN or an infinity.
    pub fn is_finite(&self) -> bool {
        self.xy.is_finite() && self.xz.is_finite() && self.yz.is_finite()
    }
}

/// Places an entity relative to the world, whatever its parent does.
///
/// The entity is still a child in every other way: it is hidden, cloned and despawned with its
/// parent, and a loop of parents through it is still refused by edits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable, Persist)]
#[persist(name = "renew.IgnoreParentTransform")]
#[repr(C)]
pub struct IgnoreParentTransform;
