//! What the client knows of an entity in its own world.

use renew_ecs::{Component, Entity};

use super::Client;
use crate::wire::envelope::Need;

impl Client {
    /// Returns the server's handle for one of the client's, if the entity is replicated.
    pub fn server_entity(&self, local_entity: Entity) -> Option<Entity> {
        self.replica.tree.remote(local_entity)
    }

    /// Whether this connection has brought one of the server's entities. What is left of an earlier one
    /// is out of date, and may be another scene's.
    pub(super) fn is_current(&self, server_entity: Entity) -> bool {
        self.connection.records != 0 && self.replica.tree.is_fresh(server_entity.index())
    }

    /// Whether all that a need names has come, of the components whose places `count`.
    pub(super) fn has(&self, need: &Need, counts: impl Fn(usize) -> bool) -> bool {
        let is_behind = |&(component, tick): &(u32, u64)| {
            let mut bindings = self.connection.bindings.iter();
            let binding = bindings.find(|(id, _)| *id == u64::from(component));
            // A component that has gone since will never come.
            binding.is_some_and(|(_, it)| {
                counts(it.position) && (1..tick).contains(&self.replica.ticks[it.position][need.id])
            })
        };
        need.records <= self.connection.records && !need.values.iter().any(is_behind)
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
