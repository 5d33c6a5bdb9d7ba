//! Lists and counts of relatives.

use renew_ecs::{Entity, World};

use crate::{Transient, iter_ancestors, iter_descendants, ordered_children, parent_of};

/// Returns the children of `parent` in index order, without the [`Transient`] ones.
///
/// Costs in proportion to the children, and sees a directly written `Parent` at once. Such a write
/// can put a list of siblings out of order, and the next listing, of any parent, then sorts it.
pub fn children(world: &World, parent: Entity) -> Vec<Entity> {
    let mut children = children_all(world, parent);
    children.retain(|&child| !is_transient(world, child));
    children
}

/// As [`children`], with the [`Transient`] ones.
pub fn children_all(world: &World, parent: Entity) -> Vec<Entity> {
    let mut children: Vec<_> = ordered_children(world, parent).collect();
    children.sort_unstable();
    children
}

/// Returns the entities without a living parent in index order, but not the [`Transient`] ones.
///
/// Costs in proportion to the world.
pub fn roots(world: &World) -> Vec<Entity> {
    let is_root = |&entity: &Entity| parent_of(world, entity).is_none();
    world.entities().iter().filter(is_root).filter(|&root| !is_transient(world, root)).collect()
}

/// Returns [`iter_descendants`] as a list: each descendant once, [`Transient`] ones included, and
/// never `root` itself.
pub fn descendants(world: &World, root: Entity) -> Vec<Entity> {
    iter_descendants(world, root).collect()
}

/// Returns the number of distinct living ancestors of `entity`, not counting itself.
pub fn ancestors_count(world: &World, entity: Entity) -> usize {
    iter_ancestors(world, entity).count()
}

/// Returns whether `ancestor` is strictly above `of`. Costs at most the depth of `of`.
pub fn is_ancestor(world: &World, ancestor: Entity, of: Entity) -> bool {
    iter_ancestors(world, of).any(|above| above == ancestor)
}

fn is_transient(world: &World, entity: Entity) -> bool {
    world.get::<Transient>(entity).is_some()
}
