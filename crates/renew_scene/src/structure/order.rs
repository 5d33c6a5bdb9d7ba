//! Sibling order. Keys are spaced out, so that an edit seldom rewrites any but its own.

use std::iter;
use std::ops::Range;

use renew_ecs::{Entity, World};

use super::{LinkError, parent_of};
use crate::SiblingOrder;
use crate::engine::ChildIndex;

/// The usual distance between keys: room for four million siblings, or ten halvings.
const GAP: u64 = 1 << 10;
/// One more than the greatest key.
const END: u64 = 1 << 32;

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

/// Moves `entity` to `index` among its siblings, or last if there are fewer.
///
/// # Errors
///
/// If `entity` is dead.
pub fn move_to_index(world: &mut World, entity: Entity, index: usize) -> Result<(), LinkError> {
    let mut siblings = siblings(world, entity);
    let from = siblings.iter().position(|&sibling| sibling == entity);
    let from = from.ok_or(LinkError::Dead(entity))?;
    let to = index.min(siblings.len() - 1);
    if from == to {
        return Ok(());
    }
    siblings.remove(from);
    siblings.insert(to, entity);

    // Widen the run to be renumbered until its neighbours leave room. Asking more room of a longer
    // run keeps the same spot from filling up again soon.
    let mut run = to..to + 1;
    loop {
        let low = run.start.checked_sub(1).map_or(0, |before| key(world, siblings[before]));
        let high = siblings.get(run.end).map_or(END, |&after| key(world, after));
        let length = run.len();
        let gap = (high - low) / (length as u64 + 1);
        if gap >= GAP.min(length as u64) || length == siblings.len() {
            let gap = if high == END { gap.min(GAP) } else { gap };
            number(world, &siblings[run], low, gap);
            return Ok(());
        }
        run = widen(run, siblings.len());
    }
}

/// Whose keys an edit wrote.
#[derive(PartialEq)]
pub(super) enum Written {
    Own,
    Many,
}

/// Gives `child` a key after those of all the children of `parent`, which it is about to join.
#[inline]
pub(super) fn put_last(
    world: &mut World,
    index: &ChildIndex,
    child: Entity,
    parent: Option<Entity>,
) -> Written {
    let last = match parent {
        Some(parent) => index.last_child(parent.index()),
        None => index.last_keyed_root(),
    };
    let last = last.and_then(|slot| world.entities().at(slot)).map_or(0, |last| key(world, last));
    if last + GAP < END {
        number(world, &[child], last, GAP);
        return Written::Own;
    }

    // The keys have run out. Packing them leaves half of the range free, so this is rare.
    let slots: Vec<_> = match parent {
        Some(parent) => index.children(parent.index()).collect(),
        None => index.keyed_roots().collect(),
    };
    let siblings = slots.into_iter().filter_map(|slot| world.entities().at(slot));
    // Zero keys stay: among roots they are in order with those that have none.
    let siblings: Vec<_> = siblings.filter(|&other| key(world, other) > 0).chain([child]).collect();
    spread(world, &siblings);
    Written::Many
}

/// Gives `entities` ascending keys in the lower half of the range.
pub(super) fn spread(world: &mut World, entities: &[Entity]) {
    number(world, entities, 0, (END / 2 / (entities.len() as u64 + 1)).clamp(1, GAP));
}

/// Gives `run` the keys that follow `low` at steps of `gap`.
#[inline]
fn number(world: &mut World, run: &[Entity], low: u64, gap: u64) {
    let orders = world.store_mut();
    for (&entity, place) in run.iter().zip(1..) {
        let order = SiblingOrder((low + place * gap) as u32);
        if orders.get(entity) != Some(&order) {
            orders.overwrite(entity, order);
        }
    }
}

fn widen(run: Range<usize>, limit: usize) -> Range<usize> {
    let more = run.len().div_ceil(2);
    run.start.saturating_sub(more)..limit.min(run.end + more)
}

/// Returns the list that a living `entity` is in.
fn siblings(world: &World, entity: Entity) -> Vec<Entity> {
    match parent_of(world, entity) {
        Some(parent) => ordered_children(world, parent).collect(),
        None => ordered_roots(world),
    }
}

#[inline]
fn key(world: &World, entity: Entity) -> u64 {
    world.get::<SiblingOrder>(entity).map_or(0, |order| order.0.into())
}
