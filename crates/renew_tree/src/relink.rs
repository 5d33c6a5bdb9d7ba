//! Checked changes of parent.

use renew_ecs::{Entities, Entity, Store, World};

use crate::ancestors::{climb, parent_of};
use crate::child_index::ChildIndex;
use crate::parent::{LinkError, Parent};
use crate::sibling_order::SiblingOrder;
use crate::siblings::key;
use crate::structure::Structure;

/// Makes `child` the last child of `parent` or the last root, unless it has that parent already.
///
/// `adjust` runs once the link is known to be sound and before it is made. It may edit anything but
/// the structure, and should not list children: their index is in use, and would be built anew.
///
/// The check costs the smaller of the parent's depth and the child's subtree, or the depth while the
/// world has a loop.
///
/// # Errors
///
/// If the link is not sound, or `adjust` fails. The structure is then as it was.
#[inline]
pub fn relink<E: From<LinkError>>(
    world: &mut World,
    child: Entity,
    parent: Option<Entity>,
    adjust: impl FnOnce(&mut World) -> Result<(), E>,
) -> Result<(), E> {
    world.with_cache(|world, index: &mut ChildIndex| {
        let structure = Structure::of(world);
        check(index, structure, child, parent)?;
        index.sort_children(parent.map(Entity::index), structure);
        let moves = index.parent(child.index()) != parent.map(Entity::index);
        adjust(world)?;
        set_link(world.store_mut(), child, parent);
        // Where siblings had to be renumbered, the index is left to find that in the logs.
        if moves && put_last(world, index, child, parent) == Written::Own {
            index.note_link(child, Structure::of(world));
        }
        Ok(())
    })
}

/// As [`relink`], on bare stores that have no sibling order. `index` is kept from call to call.
///
/// # Errors
///
/// As for [`relink`].
pub fn relink_stores<E: From<LinkError>>(
    index: &mut ChildIndex,
    entities: &Entities,
    parents: &mut Store<Parent>,
    child: Entity,
    parent: Option<Entity>,
    adjust: impl FnOnce(Structure<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let before = Structure::new(entities, parents, None);
    check(index, before, child, parent)?;
    adjust(before)?;
    set_link(parents, child, parent);
    index.note_link(child, Structure::new(entities, parents, None));
    Ok(())
}

/// Puts the fresh `copies` of the subtree of `root`, listed depth first, in sibling order.
///
/// The first becomes the last sibling of `root`, and the others keep the order of their originals.
pub fn adopt_copies(world: &mut World, root: Entity, copies: &[Entity]) {
    let Some((&top, below)) = copies.split_first() else { return };
    // Siblings with equal keys go by index, which the copies need not repeat. So all get new keys,
    // ascending with their place in the list.
    renumber(world, below);

    // Out of its list first, where it shares the original's key and would have the list sorted.
    set_link(world.store_mut(), top, None);
    world.remove::<SiblingOrder>(top);
    let parent = parent_of(world, root);
    world.with_cache(|world, index: &mut ChildIndex| {
        index.sort(Structure::of(world));
        put_last(world, index, top, parent);
    });
    set_link(world.store_mut(), top, parent);
}

/// Brings `index` up to date, and checks that `child` may be linked to `parent`.
#[inline]
fn check(
    index: &mut ChildIndex,
    structure: Structure<'_>,
    child: Entity,
    parent: Option<Entity>,
) -> Result<(), LinkError> {
    index.update(structure);
    let is_dead = |&entity: &Entity| !structure.entities.is_alive(entity);
    if let Some(dead) = [child].into_iter().chain(parent).find(is_dead) {
        return Err(LinkError::Dead(dead));
    }
    let has_loop = index.has_loop();
    let Some(parent) = parent else { return Ok(()) };
    if index.is_within(parent.index(), child.index(), &mut { usize::MAX }) != Some(false) {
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
fn set_link(parents: &mut Store<Parent>, child: Entity, parent: Option<Entity>) {
    if parents.get(child).map(|link| link.0) != parent {
        match parent {
            Some(parent) => parents.overwrite(child, Parent(parent)),
            None => parents.remove(child),
        };
    }
}

/// Whose keys an edit wrote.
#[derive(PartialEq)]
enum Written {
    Own,
    Many,
}

/// Gives `child` a key after those of all the children of `parent`, which it is about to join.
#[inline]
fn put_last(
    world: &mut World,
    index: &ChildIndex,
    child: Entity,
    parent: Option<Entity>,
) -> Written {
    let parent = parent.map(Entity::index);
    let last = index.last_child(parent).and_then(|slot| world.entities().at(slot));
    if let Some(next) = last.map(|last| key(world, last)).unwrap_or_default().following() {
        world.store_mut().overwrite(child, next);
        return Written::Own;
    }

    // The keys have run out. Packing them leaves half of the range free, so this is rare.
    let siblings = index.children(parent).filter_map(|slot| world.entities().at(slot));
    // Zero keys stay: among roots they are in order with those that have none.
    let keyed: Vec<_> = siblings.filter(|&other| key(world, other).0 > 0).chain([child]).collect();
    renumber(world, &keyed);
    Written::Many
}

fn renumber(world: &mut World, entities: &[Entity]) {
    let orders = world.store_mut();
    let keys = entities.iter().zip(SiblingOrder(0).spaced(entities.len()));
    keys.for_each(|(&entity, key)| _ = orders.overwrite(entity, key));
}
