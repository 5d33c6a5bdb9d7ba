//! The three components that place an entity, as one value.

use bytemuck::bytes_of;
use hierarchy::glam::{DMat4, Vec3};
use hierarchy::{IgnoreParentTransform, Shear, Transform, decompose};
use renew_ecs::{Entity, World};

use crate::put::put;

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
        put(world, entity, pose.map(|pose| pose.transform));
        put(world, entity, pose.and_then(|pose| pose.shear));
        put(world, entity, pose.and_then(|pose| pose.reset.then_some(IgnoreParentTransform)));
    }

    pub(crate) fn matrix(&self) -> DMat4 {
        self.transform.to_dmat4(self.shear.as_ref())
    }

    /// Returns the pose of `matrix` that is nearest to this one, or `None` if it is not finite.
    pub(crate) fn with_matrix(&self, matrix: DMat4) -> Option<Self> {
        let (transform, shear) = decompose(matrix, &self.transform)?;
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
pub(crate) fn turn(degrees: Vec3) -> DMat4 {
    Transform::IDENTITY.with_rotation(degrees).to_dmat4(None)
}
