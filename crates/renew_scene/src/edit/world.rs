use renew_ecs::{Entity, World};
use renew_fixed::Vec2;
use renew_tree::relink;

use super::nodes::Nodes;
use super::{EditError, Keep};

/// Makes `child` the last child of `parent`, or a root. With the parent it has, it keeps its place.
///
/// The cycle check costs the smaller of the parent's depth and the child's subtree, or the depth
/// while the world has a loop. Keeping the world placement costs the depths of both.
///
/// # Errors
///
/// - [`Dead`](EditError::Dead) for a stale handle.
/// - [`Cycle`](EditError::Cycle) if `parent` is `child` or lies below it.
/// - [`InvalidChain`](EditError::InvalidChain) if `parent` is in or below a loop. A child may leave
///   one with [`Keep::Local`], which is how a loop is mended.
/// - With [`Keep::World`], [`OutOfRange`](EditError::OutOfRange) if a placement saturates, and
///   [`Singular`](EditError::Singular) if `parent` is scaled to nothing, or `child` would come to be.
pub fn reparent(
    world: &mut World,
    child: Entity,
    parent: Option<Entity>,
    keep: Keep,
) -> Result<(), EditError> {
    relink(world, child, parent, |world| {
        let (local, scale) = Nodes::of(world).local_under(child, parent, keep)?;
        if let Some(local) = local {
            world.store_mut().overwrite(child, local);
        }
        if let Some(scale) = scale {
            world.store_mut().overwrite(child, scale);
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
) -> Result<(), EditError> {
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

/// Returns where a point in the space of `from` lies in the space of `to`. `None` is the world.
///
/// It reads the hierarchy as it stands, with no need to propagate first, and costs the two depths.
///
/// # Errors
///
/// If either entity is dead, is not a node, or is in or below a loop, if `to` is scaled to nothing,
/// or if the result saturates.
pub fn convert_point(
    world: &World,
    from: Option<Entity>,
    to: Option<Entity>,
    point: Vec2,
) -> Result<Vec2, EditError> {
    Nodes::of(world).convert_point(from, to, point)
}
