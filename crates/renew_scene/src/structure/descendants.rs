use std::iter;
use std::ops::Deref;

use renew_ecs::{Entities, Entity, World};

use crate::engine::ChildIndex;

/// Returns the descendants of `root`, depth first in sibling order.
///
/// Even in a loop each comes once, and `root` never. A stale handle has none. It allocates nothing,
/// and each step takes constant time, amortised.
pub fn iter_descendants(world: &World, root: Entity) -> impl Iterator<Item = Entity> + Clone {
    let slots = world.is_alive(root).then(|| below(ChildIndex::of(world), root.index()));
    slots.into_iter().flatten().filter_map(|slot| world.entities().at(slot))
}

/// Despawns `root` and all its descendants, and returns how many that was: none for a stale handle.
///
/// Costs in proportion to the subtree. Slots are freed in the reverse of depth-first order, so the
/// next spawns take the root's first.
pub fn despawn_recursive(world: &mut World, root: Entity) -> usize {
    let doomed = doomed(&ChildIndex::of(world), world.entities(), root);
    for &entity in &doomed {
        world.despawn(entity);
    }
    doomed.len()
}

/// Returns the subtree of `root` in the order in which to despawn it.
pub(crate) fn doomed(index: &ChildIndex, entities: &Entities, root: Entity) -> Vec<Entity> {
    if !entities.is_alive(root) {
        return Vec::new();
    }
    let slots = iter::once(root.index()).chain(below(index, root.index()));
    let mut subtree: Vec<_> = slots.filter_map(|slot| entities.at(slot)).collect();
    subtree.reverse();
    subtree
}

/// Returns the slots below `root`, depth first. The links lead back up, so it needs no stack.
pub(super) fn below(
    index: impl Deref<Target = ChildIndex> + Clone,
    root: u32,
) -> impl Iterator<Item = u32> + Clone {
    let mut last = Some(root);
    iter::from_fn(move || {
        // Each slot has one parent, so a loop can lead back to nothing but the root.
        let past_root = |slot| if slot == root { index.next_sibling(slot) } else { Some(slot) };
        let mut slot = last.take()?;
        last = index.first_child(slot).and_then(past_root);
        while last.is_none() && slot != root {
            last = index.next_sibling(slot).and_then(past_root);
            slot = index.parent(slot)?;
        }
        last
    })
}
