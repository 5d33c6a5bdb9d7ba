//! Copies of entities and of worlds.

use crate::{Entity, StableId, StaleEntityError, UnregisteredError, World, WorldSnapshot};

/// Why entities could not be cloned. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CloneError {
    /// One of them is not alive.
    #[error(transparent)]
    Stale(#[from] StaleEntityError),
    /// One of them has a component that would have been left out.
    #[error(transparent)]
    Unregistered(#[from] UnregisteredError),
}

impl World {
    /// Spawns a copy of each entity, with clones of its registered components, and returns the
    /// copies in the same order.
    ///
    /// A handle to one of `sources` inside a cloned component becomes a handle to its copy (the
    /// first, if it is listed twice). Other handles stay as they are. It costs `n log n` in the
    /// number of entities.
    ///
    /// # Errors
    /// If an entity is not alive, or has a component of an unregistered type.
    pub fn clone_entities(&mut self, sources: &[Entity]) -> Result<Vec<Entity>, CloneError> {
        if let Some(&entity) = sources.iter().find(|&&entity| !self.is_alive(entity)) {
            return Err(StaleEntityError { entity }.into());
        }
        self.check_columns(|column| sources.iter().copied().find(|&entity| column.has(entity)))?;

        let copies: Vec<Entity> = sources.iter().map(|_| self.spawn()).collect();
        let mut pairs: Vec<_> = sources.iter().copied().zip(copies.iter().copied()).collect();
        pairs.sort_by_key(|&(source, _)| source);
        pairs.dedup_by_key(|&mut (source, _)| source);
        let mut map = |entity| {
            let at = pairs.binary_search_by_key(&entity, |&(source, _)| source);
            at.map_or(entity, |at| pairs[at].1)
        };
        for at in 0..self.registry.state.len() {
            let descriptor = self.registry.state[at];
            if !descriptor.is::<StableId>() {
                descriptor.kind.copy(self, sources, &copies, &mut map);
            }
        }
        Ok(copies)
    }

    /// Another world with the same registrations, handles and state, but nothing derived.
    ///
    /// # Errors
    /// If a component or resource is of an unregistered type.
    pub fn try_clone(&self) -> Result<World, UnregisteredError> {
        let mut snapshot = WorldSnapshot::new();
        self.save(&mut snapshot)?;
        let mut world = self.blank();
        world.restore(&snapshot)?;
        Ok(world)
    }

    /// An empty world with the same registrations.
    pub(super) fn blank(&self) -> World {
        World { registry: self.registry.clone(), ..World::new() }
    }
}
