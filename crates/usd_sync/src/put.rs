//! Writes that change cursors see only when they change something.

use renew_ecs::{Component, Entity, World};

/// Gives `entity` the component, or takes it away. Does nothing to a dead entity.
pub(crate) fn put<T: Component + PartialEq>(world: &mut World, entity: Entity, value: Option<T>) {
    if world.get(entity) != value.as_ref() {
        match value {
            Some(value) => _ = world.insert(entity, value),
            None => _ = world.remove::<T>(entity),
        }
    }
}
