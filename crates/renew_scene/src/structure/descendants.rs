use std::iter;
use std::ops::Deref;

use renew_ecs::{Entity, World};

use crate::engine::{ChildIndex, Structure};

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
    let doomed = world.with_cache(|world, index| doomed(index, Structure::of(world), root));
    for &entity in &doomed {
        world.despawn(entity);
    }
    doomed.len()
}

/// Returns the subtree of `root` in the order in which to despawn it.
///
/// It sorts only the subtree's own lists: a long one elsewhere may be out of order in every frame.
pub(crate) fn doomed(
    index: &mut ChildIndex,
    structure: Structure<'_>,
    root: Entity,
) -> Vec<Entity> {
    index.catch_up(structure);
    let mut subtree = Vec::new();
    let mut stack = Vec::from_iter(structure.entities.is_alive(root).then_some(root.index()));
    while let Some(slot) = stack.pop() {
        subtree.extend(structure.entities.at(slot));
        index.settle(Some(slot), structure);
        let first = stack.len();
        stack.extend(index.children(slot).filter(|&child| child != root.index()));
        stack[first..].reverse();
    }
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
