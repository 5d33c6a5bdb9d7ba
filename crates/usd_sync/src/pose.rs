//! The three components that place an entity, as one value.

use bytemuck::bytes_of;
use hierarchy::glam::{DAffine3, DMat3, DVec3, Vec3};
use hierarchy::{IgnoreParentTransform, Shear, Transform, decompose};
use renew_ecs::{Entity, World};

/// How far, in metres, rounding to `f32` may move a prim.
pub(crate) const NEGLIGIBLE: f64 = 1e-4;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pose {
    pub(crate) transform: Transform,
    pub(crate) shear: Option<Shear>,
    /// `IgnoreParentTransform`, which is USD's `!resetXformStack!`.
    pub(crate) reset: bool,
}

impl Pose {
    /// Returns `None` for an entity without a `Transform`.
    pub(crate) fn of(world: &World, entity: Entity) -> Option<Self> {
        Some(Self {
            transform: *world.get(entity)?,
            shear: world.get(entity).copied().filter(|shear| *shear != Shear::default()),
            reset: world.get::<IgnoreParentTransform>(entity).is_some(),
        })
    }

    /// Writes only the components that differ, so that change cursors see no more.
    pub(crate) fn put(pose: Option<Self>, world: &mut World, entity: Entity) {
        _ = world.set_or_remove(entity, pose.map(|pose| pose.transform));
        _ = world.set_or_remove(entity, pose.and_then(|pose| pose.shear));
        _ = world.set_or_remove(
            entity,
            pose.and_then(|pose| pose.reset.then_some(IgnoreParentTransform)),
        );
    }

    pub(crate) fn matrix(&self) -> DAffine3 {
        DAffine3::from_mat4(self.transform.to_dmat4(self.shear.as_ref()))
    }

    /// Returns whether rounding can tell at this distance.
    pub(crate) fn is_far(&self) -> bool {
        f64::from(self.transform.translation.abs().max_element() * f32::EPSILON) > NEGLIGIBLE
    }

    /// Returns whether the two have the same scale and shear.
    pub(crate) fn has_stretch_of(&self, other: &Self) -> bool {
        (self.transform.scale, self.shear) == (other.transform.scale, other.shear)
    }

    /// Returns the pose of `matrix` that is nearest to this one, or `None` if it is not finite.
    pub(crate) fn with_matrix(&self, matrix: DAffine3) -> Option<Self> {
        let (transform, shear) = decompose(matrix.into(), &self.transform)?;
        Some(Self { transform, shear, ..*self })
    }
}

/// By bits, so that a pose with a NaN in it does not look changed for ever.
impl PartialEq for Pose {
    fn eq(&self, other: &Self) -> bool {
        bytes_of(&self.transform) == bytes_of(&other.transform)
            && self.shear.as_ref().map(bytes_of) == other.shear.as_ref().map(bytes_of)
            && self.reset == other.reset
    }
}

/// Returns the rotation by Euler angles in degrees.
pub(crate) fn turn(degrees: Vec3) -> DMat3 {
    DMat3::from_mat4(Transform::IDENTITY.with_rotation(degrees).to_dmat4(None))
}

/// Returns the numbers that were meant: those with the fewest digits that round to `vector`.
pub(crate) fn widen(vector: Vec3) -> DVec3 {
    DVec3::from_array(vector.to_array().map(|value| {
        let meant = value.to_string().parse().ok().filter(|&meant: &f64| meant as f32 == value);
        meant.unwrap_or(value.into())
    }))
}
