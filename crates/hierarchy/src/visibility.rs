//! Visibility as it is inherited.

use std::{iter, mem};

use renew_ecs::{Entity, World};

use crate::{Visibility, iter_ancestors, ordered_children};

/// Returns whether `entity` is alive and neither it nor any ancestor is hidden.
///
/// Costs in proportion to the depth. To ask about many entities, use [`inherited_visibility`].
pub fn is_visible(world: &World, entity: Entity) -> bool {
    let mut chain = iter::once(entity).chain(iter_ancestors(world, entity));
    world.is_alive(entity) && !chain.any(|entity| is_hidden(world, entity))
}

/// Returns every entity with its [`is_visible`], in index order, in time linear in the world.
pub fn inherited_visibility(world: &World) -> impl Iterator<Item = (Entity, bool)> {
    let mut visible = vec![true; world.entities().slot_count() as usize];
    let own = world.store::<Visibility>().into_iter().flat_map(|store| store.iter());
    let mut to_hide: Vec<_> =
        own.map(|(entity, _)| entity).filter(|&entity| is_hidden(world, entity)).collect();
    while let Some(entity) = to_hide.pop() {
        if mem::replace(&mut visible[entity.index() as usize], false) {
            to_hide.extend(ordered_children(world, entity));
        }
    }
    world.entities().iter().map(move |entity| (entity, visible[entity.index() as usize]))
}

fn is_hidden(world: &World, entity: Entity) -> bool {
    world.get::<Visibility>(entity).is_some_and(|own| !own.is_visible())
}
