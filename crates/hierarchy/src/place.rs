//! Edits in world space, where a point in `f32` is relative to the origin.
//!
//! Each costs in proportion to the entity's depth.

use glam::{DAffine3, DMat3, DMat4, DVec3, Mat4, Quat, Vec3};
use renew_ecs::{Entity, World};

use crate::decompose::Frame;
use crate::fit::{AXIS_TOLERANCE, Goal};
use crate::space::Space;
use crate::{EditError, LocalPose, Transform, origin, rotation, world_position};

/// Changes only the translation of `entity`, to put it at `position` in the world.
///
/// Returns false, with nothing changed, where [`try_set_world_position`] gives an error. If the move
/// is a jump, say so with [`mark_teleported`](crate::mark_teleported). Far out,
/// [`set_world_position_f64`] is more precise.
pub fn set_world_position(world: &mut World, entity: Entity, position: Vec3) -> bool {
    try_set_world_position(world, entity, position).is_ok()
}

/// As [`set_world_position`], with the reason for a refusal.
///
/// # Errors
///
/// If `entity` is dead or has no transform, if its parent is singular, or if the parent's pose or
/// `position` is not finite, or the entity's would cease to be.
pub fn try_set_world_position(
    world: &mut World,
    entity: Entity,
    position: Vec3,
) -> Result<(), EditError> {
    let position = absolute(world, position);
    edit(world, entity, |pose, parent| {
        *pose = parent.moved_to(entity, pose, position)?;
        Ok(())
    })
}

/// As [`try_set_world_position`], for a position that is not relative to the [`origin`].
///
/// An entity that ends up [far](crate::DoubleTransform::NEEDED_BEYOND) from its parent gains
/// [`DoublePrecision`](crate::DoublePrecision).
///
/// # Errors
///
/// As for [`try_set_world_position`].
pub fn set_world_position_f64(
    world: &mut World,
    entity: Entity,
    position: DVec3,
) -> Result<(), EditError> {
    edit(world, entity, |pose, parent| {
        *pose = parent.precise_if(true).moved_to(entity, pose, position)?;
        Ok(())
    })
}

/// Changes only the rotation of `entity`, so that [`world_rotation`] gives `rotation`.
///
/// # Errors
///
/// As for [`try_set_world_position`]. A zero quaternion counts as not finite.
///
/// [`world_rotation`]: crate::world_rotation
pub fn set_world_rotation(
    world: &mut World,
    entity: Entity,
    rotation: Quat,
) -> Result<(), EditError> {
    edit(world, entity, |pose, parent| turn_to(entity, &mut pose.transform, parent, rotation))
}

/// Sets the world position and rotation of `entity` at once, and leaves its scale and shear.
///
/// # Errors
///
/// As for [`set_world_rotation`].
pub fn set_world_pose(
    world: &mut World,
    entity: Entity,
    position: Vec3,
    rotation: Quat,
) -> Result<(), EditError> {
    let position = absolute(world, position);
    edit(world, entity, |pose, parent| {
        *pose = parent.moved_to(entity, pose, position)?;
        turn_to(entity, &mut pose.transform, parent, rotation)
    })
}

/// Gives `entity` the world matrix `matrix`, whose bottom row is ignored.
///
/// A [`Shear`](crate::Shear) is added or removed as needed.
///
/// # Errors
///
/// As for [`try_set_world_position`].
pub fn set_world_matrix(world: &mut World, entity: Entity, matrix: Mat4) -> Result<(), EditError> {
    let translation = absolute(world, matrix.w_axis.truncate());
    edit(world, entity, |pose, parent| {
        let matrix = DAffine3 { translation, ..DAffine3::from_mat4(matrix.as_dmat4()) };
        *pose = Goal::near(entity, matrix, pose).fit(parent)?;
        Ok(())
    })
}

/// As [`set_world_matrix`], for a matrix that is not relative to the [`origin`]. The entity gains
/// [`DoublePrecision`](crate::DoublePrecision).
///
/// # Errors
///
/// As for [`try_set_world_position`].
pub fn set_world_matrix_f64(
    world: &mut World,
    entity: Entity,
    matrix: DMat4,
) -> Result<(), EditError> {
    edit(world, entity, |pose, parent| {
        *pose = Goal::near(entity, DAffine3::from_mat4(matrix), &pose.to_double()).fit(parent)?;
        Ok(())
    })
}

/// Turns `entity` rigidly about the world point `pivot`.
///
/// Under a parent that is not scaled uniformly, that takes a [`Shear`](crate::Shear).
///
/// # Errors
///
/// As for [`set_world_rotation`].
pub fn rotate_around(
    world: &mut World,
    entity: Entity,
    pivot: Vec3,
    rotation: Quat,
) -> Result<(), EditError> {
    let (pivot, turn) = (absolute(world, pivot), rotation::from_quat(rotation.as_dquat()));
    edit(world, entity, |pose, parent| {
        let old = parent.matrix * pose.precise();
        let translation = pivot + turn * (old.translation - pivot);
        let matrix = DAffine3 { matrix3: turn * old.matrix3, translation };
        let mut goal = Goal::near(entity, matrix, pose);
        goal.turn = parent.turn.transpose() * turn * parent.turn * goal.turn;
        *pose = goal.fit(parent)?;
        Ok(())
    })
}

/// Changes only the rotation of `entity`, so that its -Z axis points at the world point `target`
/// and its +Y axis leans towards the world direction `up`.
///
/// If `up` is zero or along the line of sight, the entity keeps its +X axis as nearly as it can.
///
/// # Errors
///
/// [`NoDirection`](EditError::NoDirection) if `target` is the entity's own position, and otherwise
/// as for [`try_set_world_position`].
pub fn look_at(world: &mut World, entity: Entity, target: Vec3, up: Vec3) -> Result<(), EditError> {
    // The caller knows the position only as it is rounded in single precision.
    let at_the_eye = world_position(world, entity) == target;
    let target = absolute(world, target);
    edit(world, entity, |pose, parent| {
        let inverse = parent.inverse()?;
        let eye = parent.matrix.transform_point3(pose.double().translation);
        let back = eye - target;
        if !(back.is_finite() && up.is_finite() && pose.precise().is_finite()) {
            return Err(EditError::NonFinite(entity));
        }
        let back = back.try_normalize().filter(|_| !at_the_eye);
        let back = back.ok_or(EditError::NoDirection(entity))?;

        // The entity's axes after its scale and shear. A collapsed one is aimed as if it were not.
        let scale = pose.transform.scale.map(|scale| if scale == 0.0 { 1.0 } else { scale });
        let unturned = pose.transform.with_scale(scale);
        let own = unturned.turned(&DMat3::IDENTITY, pose.shear.as_ref()).matrix3;
        let own_frame = sight(own.z_axis, own.y_axis, &DMat3::IDENTITY);

        let up = up.as_dvec3().normalize_or_zero();
        let up = if up.cross(back).length() > PARALLEL { inverse * up } else { DVec3::ZERO };
        let present = rotation::from_euler(pose.transform.rotation) * own_frame;
        let turn = sight(inverse * back, up, &present) * own_frame.transpose();
        let angles = rotation::to_euler(&turn, pose.transform.rotation);

        let result = parent.matrix.matrix3 * (rotation::from_euler(angles) * own.z_axis);
        if result.normalize_or_zero().distance(back) > AXIS_TOLERANCE {
            return Err(EditError::Singular(parent.entity));
        }
        pose.transform.rotation = angles;
        Ok(())
    })
}

/// Unit vectors whose cross product is shorter than this differ only by rounding.
const PARALLEL: f64 = 1e-6;

/// Returns the rotation with +Z along `z` and +Y towards `y`, or if `y` is zero, +X near `present`.
fn sight(z: DVec3, y: DVec3, present: &DMat3) -> DMat3 {
    let z = z.normalize_or_zero();
    let kept = Some(z.cross(present.x_axis)).filter(|y| y.length() > PARALLEL);
    let right = |y: DVec3| y.cross(z).try_normalize();
    let x = right(y).or_else(|| right(kept.unwrap_or(present.y_axis))).unwrap_or(DVec3::X);
    DMat3::from_cols(x, z.cross(x), z)
}

/// Sets the rotation of `transform` to the one whose world rotation within `parent` is `quat`.
fn turn_to(
    entity: Entity,
    transform: &mut Transform,
    parent: &Space,
    quat: Quat,
) -> Result<(), EditError> {
    let wanted = rotation::from_quat(quat.as_dquat());
    if !wanted.is_finite() {
        return Err(EditError::NonFinite(entity));
    }
    let turn = Frame::of(&(parent.inverse()? * wanted), parent.signs, &DMat3::IDENTITY).rotation();
    transform.rotation = rotation::to_euler(&turn, transform.rotation);
    let exact = parent.rotation_of(transform.rotation).abs_diff_eq(wanted, AXIS_TOLERANCE);
    if exact { Ok(()) } else { Err(EditError::Singular(parent.entity)) }
}

fn absolute(world: &World, point: Vec3) -> DVec3 {
    // Unlike a sum with the origin, this leaves the sign of a zero alone where there is none.
    point.as_dvec3() - (DVec3::ZERO - origin(world))
}

/// Lets `change` work on a copy of the entity's pose, and stores it only on success.
fn edit(
    world: &mut World,
    entity: Entity,
    change: impl FnOnce(&mut LocalPose, &Space) -> Result<(), EditError>,
) -> Result<(), EditError> {
    if !world.is_alive(entity) {
        return Err(EditError::Dead(entity));
    }
    let mut pose = LocalPose::of(world, entity).ok_or(EditError::NoTransform(entity))?;
    let (old, parent) = (pose, Space::above(world, entity).finite()?);
    change(&mut pose, &parent.precise_if(origin(world) != DVec3::ZERO))?;
    // A pose that was not finite may be mended one part at a time.
    if !parent.can_place(&pose.affine()) && parent.can_place(&old.affine()) {
        return Err(EditError::NonFinite(entity));
    }
    pose.write(world, entity).map_err(|_| EditError::Dead(entity))
}
