//! What the client knows of an entity in its own world.

use renew_ecs::{Component, Entity};

use super::Client;

impl Client {
    /// Returns the server's handle for one of the client's, if the entity is replicated.
    pub fn server_entity(&self, local_entity: Entity) -> Option<Entity> {
        self.replica.tree.remote(local_entity)
    }

    /// The place of `T` in the registry.
    pub(super) fn position_of<T: Component>(&self) -> Option<usize> {
        self.replica.replicator.registry().kinds().iter().position(|kind| kind.is::<T>())
    }

    /// The server's tick that an entity's component is from.
    pub(super) fn tick_of(&self, local_entity: Entity, position: usize) -> Option<u64> {
        let id = self.server_entity(local_entity)?.index();
        Some(self.replica.ticks[position][id]).filter(|&tick| tick != 0)
    }
}
