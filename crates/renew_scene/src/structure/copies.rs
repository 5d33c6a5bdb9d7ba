use renew_ecs::{Entity, World};

use super::{order, parent_of, set_link};
use crate::SiblingOrder;
use crate::engine::{ChildIndex, Structure};

/// Puts the fresh `copies` of the subtree of `root`, listed depth first, in sibling order.
///
/// The first becomes the last sibling of `root`, and the others keep the order of their originals.
pub fn adopt_copies(world: &mut World, root: Entity, copies: &[Entity]) {
    let Some((&top, below)) = copies.split_first() else { return };
    // Siblings with equal keys go by index, which the copies need not repeat. So all get new keys,
    // ascending with their place in the list.
    order::spread(world, below);

    // Out of its list first, where it shares the original's key and would have the list sorted.
    set_link(world.store_mut(), top, None);
    world.remove::<SiblingOrder>(top);
    let parent = parent_of(world, root);
    world.with_cache(|world, index: &mut ChildIndex| {
        index.refresh(Structure::of(world));
        order::put_last(world, index, top, parent);
    });
    set_link(world.store_mut(), top, parent);
}
