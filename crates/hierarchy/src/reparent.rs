//! Changing a node's parent.

use renew_ecs::{Entity, World};

use crate::fit::Goal;
use crate::pose_stores::PoseStores;
use crate::space::Space;
use crate::{
    EditError, IgnoreParentTransform, LocalPose, ReparentError, iter_descendants, parent_of,
    rotation,
};

/// What stays the same when a node changes parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keep {
    /// The local transform. The node jumps to the same place relative to its new parent.
    Local,
    /// The world pose, if a [`Transform`](crate::Transform) alone can hold it.
    World,
    /// The world pose, with a [`Shear`](crate::Shear) added where it takes one.
    WorldWithShear,
}

/// Makes `child` the last child of `parent`, or a root, and keeps its world pose.
///
/// Returns false, with nothing changed, where [`try_set_parent`] gives an error.
pub fn set_parent(world: &mut World, child: Entity, parent: Option<Entity>) -> bool {
    try_set_parent(world, child, parent).is_ok()
}

/// Makes `child` the last child of `parent`, or a root, and keeps its local transform.
///
/// Returns false, with nothing changed, where [`try_set_parent_local`] gives an error.
pub fn set_parent_local(world: &mut World, child: Entity, parent: Option<Entity>) -> bool {
    try_set_parent_local(world, child, parent).is_ok()
}

/// Calls [`reparent`] with [`Keep::World`].
///
/// # Errors
///
/// For a dead handle, a cycle, an invalid chain, a non-finite pose, a singular parent, or shear.
pub fn try_set_parent(
    world: &mut World,
    child: Entity,
    parent: Option<Entity>,
) -> Result<(), ReparentError> {
    reparent(world, child, parent, Keep::World)
}

/// Calls [`reparent`] with [`Keep::Local`].
///
/// # Errors
///
/// For a dead handle, a cycle or an invalid chain. A parent of zero scale is accepted.
pub fn try_set_parent_local(
    world: &mut World,
    child: Entity,
    parent: Option<Entity>,
) -> Result<(), ReparentError> {
    reparent(world, child, parent, Keep::Local)
}

/// Makes `child` the last child of `parent`, or a root. With the parent it has, it keeps its place.
///
/// A new transform keeps the mirrored axes and zero scales of the old one, and has the nearest Euler
/// angles. A child without a transform gains one if its pose needs it.
///
/// A child gains [`DoublePrecision`](crate::DoublePrecision) if a node below it has that. So it does
/// if one above it has, before or after, and it ends up
/// [far](crate::DoubleTransform::NEEDED_BEYOND) from its parent. In double precision, a shear too
/// slight to be refused is kept.
///
/// The cycle check costs the smaller of the parent's depth and the child's subtree, or the depth
/// while the world has a loop. Keeping the world pose costs the depths of the old and new parents,
/// and in a world that has doubles, the subtree of a child that has none.
///
/// # Errors
///
/// - [`Dead`](EditError::Dead) for a stale handle.
/// - [`Cycle`](EditError::Cycle) if `parent` is `child` or lies below it.
/// - [`InvalidChain`](EditError::InvalidChain) if `parent` is in or below a loop. A child may leave
///   one, which is how a loop is mended.
/// - Unless the local transform is kept, [`NonFinite`](EditError::NonFinite) and
///   [`Singular`](EditError::Singular).
/// - With [`Keep::World`], [`Shear`](EditError::Shear) if two normalised columns of the new local
///   matrix have a dot product beyond 1e-4.
pub fn reparent(
    world: &mut World,
    child: Entity,
    parent: Option<Entity>,
    keep: Keep,
) -> Result<(), ReparentError> {
    let carries_doubles = keep != Keep::Local && carries_doubles(world, child);
    renew_tree::relink(world, child, parent, |world| {
        if keep != Keep::Local
            && let Some(pose) = pose_under(world, child, parent, keep, carries_doubles)?
        {
            pose.write(world, child).map_err(|_| EditError::Dead(child))?;
        }
        Ok(())
    })
}

/// As [`reparent`], and then puts `child` at `index` among its siblings, or last if there are fewer.
///
/// # Errors
///
/// As for [`reparent`].
pub fn reparent_at(
    world: &mut World,
    child: Entity,
    parent: Option<Entity>,
    keep: Keep,
    index: usize,
) -> Result<(), ReparentError> {
    reparent(world, child, parent, keep)?;
    set_sibling_index(world, child, index)
}

/// Moves `entity` to `index` among its siblings, or last if there are fewer. Roots are siblings too.
///
/// It costs in proportion to the siblings, or for a root to the world, but usually rewrites only the
/// entity's own [`SiblingOrder`](crate::SiblingOrder).
///
/// # Errors
///
/// If `entity` is dead.
pub fn set_sibling_index(world: &mut World, entity: Entity, index: usize) -> Result<(), EditError> {
    Ok(renew_tree::set_sibling_index(world, entity, index)?)
}

/// Returns whether the rounding of the entity's pose would move a node in double precision.
fn carries_doubles(world: &World, entity: Entity) -> bool {
    let poses = PoseStores::of(world);
    let is_double = |entity| poses.double(entity).is_some();
    poses.has_doubles() && (is_double(entity) || iter_descendants(world, entity).any(is_double))
}

/// Returns the pose that keeps `child` still under `parent`, or `None` if it needs no other.
fn pose_under(
    world: &World,
    child: Entity,
    parent: Option<Entity>,
    keep: Keep,
    carries_doubles: bool,
) -> Result<Option<LocalPose>, EditError> {
    if world.get::<IgnoreParentTransform>(child).is_some() {
        return Space::checked(world, Some(child)).map(|_| None);
    }
    let pose = LocalPose::of(world, child).unwrap_or_default();
    let from = Space::above(world, child);
    let own = from.then(&pose).blaming(child);
    let matrix = own.finite()?.matrix;
    // The world has no handle, so a pose that it cannot hold is the child's fault.
    let to =
        Space::checked(world, parent)?.blaming(parent.unwrap_or(child)).precise_if(from.is_precise);
    to.inverse()?;
    let same_space = from.matrix == to.matrix && pose.shear.is_none();
    if same_space || parent_of(world, child) == parent {
        return Ok(None);
    }

    let mut hint = if carries_doubles { pose.to_double() } else { pose };
    let mirror = from.signs * to.signs;
    if mirror.element_product() < 0.0 {
        // Undo the mirror on the axes that the parents have it on, so that moving back restores it.
        hint.transform.scale *= mirror;
    }
    let turn = to.turn.transpose() * from.turn * rotation::from_euler(pose.transform.rotation);
    let goal = Goal { entity: child, matrix, hint, turn };
    let pose = if keep == Keep::World { goal.fit_unsheared(&to) } else { goal.fit(&to) }?;
    if to.can_place(&pose.affine()) { Ok(Some(pose)) } else { Err(EditError::NonFinite(child)) }
}
