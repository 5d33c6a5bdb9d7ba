use renew_ecs::{Entities, Entity, Store, World};

use super::climb;
use super::loops::{has_loop, is_within, trust_link};
use super::order::{self, Written};
use crate::Parent;
use crate::engine::{ChildIndex, Structure};

/// Why a link was refused. Each crate's own error takes these in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkError {
    /// The child or the parent is not alive.
    Dead(Entity),
    /// The child is the parent, or above it.
    Cycle(Entity),
    /// The parent is in or below a loop.
    InvalidChain(Entity),
}

/// Makes `child` the last child of `parent` or the last root, unless it has that parent already.
///
/// `adjust` runs once the link is known to be sound and before it is made. It may edit anything but
/// the structure, and must not list children: their index is in use.
///
/// # Errors
///
/// If the link is not sound, or `adjust` fails.
#[inline]
pub fn relink<E: From<LinkError>>(
    world: &mut World,
    child: Entity,
    parent: Option<Entity>,
    adjust: impl FnOnce(&mut World) -> Result<(), E>,
) -> Result<(), E> {
    world.with_cache(|world, index: &mut ChildIndex| {
        let structure = Structure::of(world);
        index.prefetch_move(child.index(), parent.map(Entity::index), structure);
        index.catch_up(structure);
        check_link(structure.entities, index, child, parent)?;
        index.settle(parent.map(Entity::index), structure);
        let moves = index.parent(child.index()) != parent.map(Entity::index);
        adjust(world)?;
        set_link(world.store_mut(), child, parent);
        // Where siblings had to be renumbered, the index is left to find that in the logs.
        if moves && order::put_last(world, index, child, parent) == Written::Own {
            note_link(Structure::of(world), index, child);
        }
        Ok(())
    })
}

/// Checks that `child` may be linked to `parent`. `index` is up to date.
#[inline]
pub(crate) fn check_link(
    entities: &Entities,
    index: &mut ChildIndex,
    child: Entity,
    parent: Option<Entity>,
) -> Result<(), LinkError> {
    let is_dead = |&entity: &Entity| !entities.is_alive(entity);
    if let Some(dead) = [child].into_iter().chain(parent).find(is_dead) {
        return Err(LinkError::Dead(dead));
    }
    let has_loop = has_loop(index, entities);
    let Some(parent) = parent else { return Ok(()) };
    if is_within(index, parent.index(), child.index(), &mut { usize::MAX }) != Some(false) {
        return Err(LinkError::Cycle(child));
    }
    let up = |slot| index.parent(slot);
    if has_loop && climb(Some(parent.index()), up).last().and_then(up).is_some() {
        return Err(LinkError::InvalidChain(parent));
    }
    Ok(())
}

/// Writes the link of a living `child`, unless it is already so.
#[inline]
pub(crate) fn set_link(parents: &mut Store<Parent>, child: Entity, parent: Option<Entity>) {
    if parents.get(child).map(|link| link.0) != parent {
        match parent {
            Some(parent) => parents.overwrite(child, Parent(parent)),
            None => parents.remove(child),
        };
    }
}

/// Tells `index` of a checked link, which with the child's key is all that changed since the check.
#[inline]
pub(crate) fn note_link(structure: Structure<'_>, index: &mut ChildIndex, child: Entity) {
    index.catch_up_with(child, structure);
    trust_link(index);
}
