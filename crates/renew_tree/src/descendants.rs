use std::iter;

use renew_ecs::{Entity, World};

use crate::child_index::ChildIndex;
use crate::structure::Structure;

/// Returns the descendants of `root`, depth first in sibling order.
///
/// Even in a loop each comes once, and `root` never. A stale handle has none. It allocates nothing,
/// and each step takes constant time, amortised.
pub fn iter_descendants(world: &World, root: Entity) -> impl Iterator<Item = Entity> + Clone {
    let index = ChildIndex::of(world);
    let mut last = world.is_alive(root).then_some(root.index());
    iter::from_fn(move || {
        last = index.next_below(root.index(), last?);
        world.entities().at(last?)
    })
}

/// Despawns `root` and all its descendants, and returns how many that was: none for a stale handle.
///
/// Costs in proportion to the subtree. Slots are freed in the reverse of depth-first order, so the
/// next spawns take the root's first.
pub fn despawn_recursive(world: &mut World, root: Entity) -> usize {
    let doomed =
        world.with_cache(|world, index: &mut ChildIndex| index.subtree(Structure::of(world), root));
    for &entity in doomed.iter().rev() {
        world.despawn(entity);
    }
    doomed.len()
}
