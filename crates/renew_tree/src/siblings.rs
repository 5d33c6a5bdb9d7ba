//! Listing and reordering siblings.

use std::iter;

use renew_ecs::{Entity, World};

use crate::ancestors::parent_of;
use crate::child_index::ChildIndex;
use crate::parent::LinkError;
use crate::sibling_order::SiblingOrder;

/// Returns the children of `parent` in sibling order, transient ones included.
///
/// A stale handle has none. It allocates nothing, and each step takes constant time.
pub fn ordered_children(world: &World, parent: Entity) -> impl Iterator<Item = Entity> + Clone {
    let index = ChildIndex::of(world);
    let first = index.first_child(parent.index()).filter(|_| world.is_alive(parent));
    iter::successors(first, move |&slot| index.next_sibling(slot))
        .filter_map(|slot| world.entities().at(slot))
}

/// Returns the entities without a living parent in sibling order, transient ones included.
///
/// Those that were never placed or detached come first, by index. Costs in proportion to the world.
pub fn ordered_roots(world: &World) -> Vec<Entity> {
    let is_root = |&entity: &Entity| parent_of(world, entity).is_none();
    let mut roots: Vec<_> = world.entities().iter().filter(is_root).collect();
    roots.sort_by_cached_key(|&root| key(world, root));
    roots
}

/// Returns the place of `entity` in [`ordered_children`] or [`ordered_roots`], at the cost of that
/// list, or `None` for a stale handle.
pub fn sibling_index(world: &World, entity: Entity) -> Option<usize> {
    siblings(world, entity).iter().position(|&sibling| sibling == entity)
}

/// Moves `entity` to `index` among its siblings, or last if there are fewer. Roots are siblings too.
///
/// It costs in proportion to the siblings, or for a root to the world, but usually rewrites only the
/// entity's own [`SiblingOrder`].
///
/// # Errors
///
/// If `entity` is dead.
pub fn set_sibling_index(world: &mut World, entity: Entity, index: usize) -> Result<(), LinkError> {
    let mut siblings = siblings(world, entity);
    let from = siblings.iter().position(|&sibling| sibling == entity);
    let from = from.ok_or(LinkError::Dead(entity))?;
    let to = index.min(siblings.len() - 1);
    if from == to {
        return Ok(());
    }
    siblings.remove(from);
    let keyed = |&sibling: &Entity| (sibling, key(world, sibling));
    let (before, after) = (siblings[..to].iter().rev(), siblings[to..].iter());
    for (sibling, key) in SiblingOrder::between(before.map(keyed), entity, after.map(keyed)) {
        world.set_if_changed(sibling, key).map_err(|_| LinkError::Dead(sibling))?;
    }
    Ok(())
}

/// Returns the list that a living `entity` is in.
fn siblings(world: &World, entity: Entity) -> Vec<Entity> {
    match parent_of(world, entity) {
        Some(parent) => ordered_children(world, parent).collect(),
        None => ordered_roots(world),
    }
}

#[inline]
pub(crate) fn key(world: &World, entity: Entity) -> SiblingOrder {
    world.get(entity).copied().unwrap_or_default()
}
