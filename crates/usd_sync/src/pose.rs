//! What reading and writing ops asks of a `LocalPose`.

use hierarchy::glam::{DAffine3, DMat3, DVec3, Vec3};
use hierarchy::{LocalPose, Shear, Transform};
use renew_ecs::{Entity, World};

/// How far, in metres, rounding to `f32` may move a prim.
pub(crate) const NEGLIGIBLE: f64 = 1e-4;

/// Returns the entity's pose as a prim would have it: a shear of zero is none.
pub(crate) fn pose_of(world: &World, entity: Entity) -> Option<LocalPose> {
    let mut pose = LocalPose::of(world, entity)?;
    pose.shear.take_if(|shear| *shear == Shear::default());
    Some(pose)
}

pub(crate) fn set_pose(world: &mut World, entity: Entity, pose: Option<LocalPose>) {
    match pose {
        Some(pose) => _ = pose.write(world, entity),
        None => LocalPose::remove(world, entity),
    }
}

/// By bits, so that a pose with a NaN in it does not look changed for ever.
pub(crate) fn is_same_pose(a: Option<LocalPose>, b: Option<LocalPose>) -> bool {
    a.zip(b).map_or(a.is_none() && b.is_none(), |(a, b)| a.is_identical(&b))
}

/// Returns whether the two have the same scale and shear.
pub(crate) fn is_same_stretch(a: &LocalPose, b: &LocalPose) -> bool {
    let [a, b] = [a, b].map(LocalPose::double);
    (a.scale, a.shear) == (b.scale, b.shear)
}

/// Returns `pose` in double precision, with the `exact` matrix that it is the rounding of.
pub(crate) fn refined(pose: LocalPose, exact: Option<DAffine3>) -> LocalPose {
    let pose = pose.to_double();
    exact.and_then(|exact| pose.with_matrix(exact.into())).unwrap_or(pose)
}

pub(crate) fn affine(pose: &LocalPose) -> DAffine3 {
    DAffine3::from_mat4(pose.to_dmat4())
}

/// Returns whether rounding can tell at this distance.
pub(crate) fn is_far(pose: &LocalPose) -> bool {
    !pose.is_double()
        && f64::from(pose.transform.translation.abs().max_element() * f32::EPSILON) > NEGLIGIBLE
}

/// Returns the rotation by Euler angles in degrees.
pub(crate) fn turn(degrees: Vec3) -> DMat3 {
    DMat3::from_mat4(Transform::IDENTITY.with_rotation(degrees).to_dmat4(None))
}

/// Returns the numbers that were meant: those with the fewest digits that round to `vector`.
pub(crate) fn widen(vector: Vec3) -> DVec3 {
    DVec3::from_array(vector.to_array().map(|value| {
        if value == 0.0 {
            return 0.0;
        }
        let meant = zmij::Buffer::new().format(value).parse().ok();
        meant.filter(|&meant: &f64| meant as f32 == value).unwrap_or(value.into())
    }))
}
