//! Saving and restoring an allocator or a whole world, for rollback.

use std::collections::BTreeMap;
use std::fmt;

use super::kind::Part;
use crate::{Cursor, Entities, Entity, StoreSnapshot, UnregisteredError, World};

/// The saved state of an [`Entities`], in buffers that the next save reuses.
#[derive(Clone, Debug, Default)]
pub struct EntitiesSnapshot {
    alive: StoreSnapshot<()>,
    free: Vec<Entity>,
    slots: u32,
    held: BTreeMap<u32, Entity>,
}

impl EntitiesSnapshot {
    /// The snapshot of a new allocator. It allocates nothing.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Entities {
    /// Makes `snapshot` a copy of this allocator, with its generations and the order of its free
    /// slots. It costs as [`Store::save`](crate::Store::save) does, plus a copy of the free list.
    pub fn save(&self, snapshot: &mut EntitiesSnapshot) {
        self.alive.save(&mut snapshot.alive);
        snapshot.free.clone_from(&self.free);
        snapshot.slots = self.slots;
        snapshot.held.clone_from(&self.held);
    }

    /// Goes back to `snapshot`: the same entities are alive, and later spawns get the same handles.
    ///
    /// Handles made since the save will be handed out again, so restore or clear whatever holds them.
    pub fn restore(&mut self, snapshot: &EntitiesSnapshot) {
        self.alive.restore(&snapshot.alive);
        self.free.clone_from(&snapshot.free);
        self.slots = snapshot.slots;
        self.held.clone_from(&snapshot.held);
    }
}

/// The saved state of a [`World`], in buffers that the next save reuses.
///
/// ```
/// use renew_ecs::{World, WorldSnapshot, persist};
///
/// #[derive(Clone)]
/// struct Ammo(u32);
/// persist!(Ammo(rounds));
///
/// let mut world = World::new();
/// world.register::<Ammo>("game.Ammo")?;
/// let tank = world.spawn();
/// world.insert(tank, Ammo(5))?;
///
/// let mut snapshot = WorldSnapshot::new();
/// world.save(&mut snapshot)?;
/// let digest = world.digest()?;
///
/// world.insert(tank, Ammo(4))?;
/// let shell = world.spawn();
///
/// world.restore(&snapshot)?;
/// assert_eq!(world.digest()?, digest);
/// assert_eq!(world.spawn(), shell);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct WorldSnapshot {
    entities: EntitiesSnapshot,
    /// In the order of the registry that they were saved from.
    parts: Vec<Box<dyn Part>>,
}

impl WorldSnapshot {
    /// The snapshot of an empty world. It allocates nothing.
    pub fn new() -> Self {
        Self::default()
    }
}

impl World {
    /// Makes `snapshot` a copy of the allocator and of every registered component and resource.
    ///
    /// If it was last used with this world, only the components changed since are copied, and in a
    /// steady state nothing is allocated beyond what their `Clone` does. Resources are cloned whole.
    ///
    /// # Errors
    /// If a component or resource is of an unregistered type. The snapshot is then left as it was.
    pub fn save(&self, snapshot: &mut WorldSnapshot) -> Result<(), UnregisteredError> {
        self.check_registered()?;
        let state = &self.registry.state;
        if !state.iter().map(|entry| entry.id).eq(snapshot.parts.iter().map(|part| part.id())) {
            snapshot.parts = state.iter().map(|entry| entry.kind.part()).collect();
        }
        self.entities.save(&mut snapshot.entities);
        snapshot.parts.iter_mut().for_each(|part| part.save(self));
        Ok(())
    }

    /// Goes back to `snapshot`, which may come from another world, at the same cost as
    /// [`save`](Self::save). Later spawns get the handles that they got after the save.
    ///
    /// Cursors and caches see what is put back as changes. Derived components are out of date until
    /// they are next rebuilt, so propagate before you read a global.
    ///
    /// # Errors
    /// If the world or the snapshot holds a value of a type that is not registered here. The world
    /// is then left as it was.
    pub fn restore(&mut self, snapshot: &WorldSnapshot) -> Result<(), UnregisteredError> {
        self.check_registered()?;
        let mut strangers = snapshot.parts.iter().filter(|part| !self.registry.is_state(part.id()));
        if let Some(type_name) = strangers.find_map(|part| part.held_type()) {
            return Err(UnregisteredError { type_name, entity: None });
        }

        let mut before = Cursor::new();
        self.entities.alive.log.read(&mut before);
        self.entities.restore(&snapshot.entities);
        // Left in place, a derived value would be inherited when its handle is given out again.
        for column in &mut self.columns {
            if !self.registry.is_state(column.component_type().0) {
                column.discard_dead(&self.entities, before);
            }
        }

        for at in 0..self.registry.state.len() {
            let entry = self.registry.state[at];
            // Unless the registrations have changed, it is the first one tried.
            let mut parts = snapshot.parts.get(at).into_iter().chain(&snapshot.parts);
            match parts.find(|part| part.id() == entry.id) {
                Some(part) => part.restore(self),
                None => entry.kind.part().restore(self),
            }
        }
        Ok(())
    }
}

impl Clone for WorldSnapshot {
    fn clone(&self) -> Self {
        let parts = self.parts.iter().map(|part| part.duplicate()).collect();
        Self { entities: self.entities.clone(), parts }
    }
}

impl fmt::Debug for WorldSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorldSnapshot").field("slots", &self.entities.slots).finish_non_exhaustive()
    }
}
