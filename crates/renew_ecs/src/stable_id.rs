//! Names for entities that mean the same in every process.

use std::collections::HashMap;
use std::fmt;

use bytemuck::{Pod, Zeroable};

use crate::cache::Cached;
use crate::{Cursor, Descriptor, Entity, Persist, World};

/// Names an entity where a handle cannot: in a [`Patch`](crate::Patch), on another machine, or after
/// a restart. It is a component, which is saved with its entity and is not copied to a clone of it.
///
/// [`World::assign_ids`] and a [`History`](crate::History) give one to each entity that lacks it.
/// To choose them yourself, say from the paths of a file, insert them first. No two living entities
/// may share one, and an entity keeps its own for life.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Persist)]
#[persist(crate = crate, name = "renew.StableId")]
#[repr(transparent)]
pub struct StableId(#[persist(name = "id")] pub u64);

impl StableId {
    /// The id of no entity.
    pub const NULL: Self = Self(0);
}

/// Prints 16 hexadecimal digits.
impl fmt::Display for StableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for StableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "StableId({self})")
    }
}

/// How many ids a world has made. It is saved, so that a dead entity's is never made again.
#[derive(Clone, Default, Persist)]
#[persist(crate = crate, name = "renew.IdsMade")]
pub(crate) struct IdsMade {
    pub(crate) count: u64,
}

/// The living entities by id.
#[derive(Default)]
pub(crate) struct IdIndex {
    cursor: Cursor,
    entities: HashMap<StableId, Entity>,
    /// What each slot held when it was last read.
    ids: Vec<StableId>,
}

impl IdIndex {
    pub(crate) fn get(&self, id: StableId) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    fn is_fresh(&self, world: &World) -> bool {
        let mut changes = world.changes::<StableId>(&mut { self.cursor });
        !changes.is_reset() && changes.next().is_none()
    }

    fn refresh(&mut self, world: &World) {
        let changes = world.changes::<StableId>(&mut self.cursor);
        if changes.is_reset() {
            self.entities.clear();
            self.ids.clear();
        }
        // All the old go first, so that an id may move to a lower slot.
        for change in changes.clone() {
            let Some(&old) = self.ids.get(change.index as usize) else { break };
            if self.get(old).is_some_and(|entity| entity.index() == change.index) {
                self.entities.remove(&old);
            }
        }
        for (entity, &id) in changes.filter_map(|change| change.occupant) {
            let slot = entity.index() as usize;
            if id != StableId::NULL && world.is_alive(entity) {
                self.ids.resize(self.ids.len().max(slot + 1), StableId::NULL);
                self.ids[slot] = id;
                self.entities.entry(id).or_insert(entity);
            }
        }
    }
}

impl World {
    /// The living entity with this id, if there is one. It takes constant time, once it has caught
    /// up with the ids that changed.
    pub fn entity_with_id(&self, id: StableId) -> Option<Entity> {
        self.id_index().get(id)
    }

    /// Gives a [`StableId`] to each entity that has none, in index order. So two worlds that were
    /// built in the same way can exchange patches.
    pub fn assign_ids(&mut self) {
        self.register_ids();
        let all: Vec<_> = self.entities.iter().collect();
        self.identify(&all, 0);
    }

    pub(crate) fn id_index(&self) -> Cached<'_, IdIndex> {
        self.cache(|index: &IdIndex| index.is_fresh(self), |index| index.refresh(self))
    }

    /// Gives a new id to each of `entities` that has none, or has another's.
    pub(crate) fn identify(&mut self, entities: &[Entity], origin: u32) {
        let mut made = self.resource::<IdsMade>().cloned().unwrap_or_default();
        let index = self.id_index();
        let is_named = |entity| self.get(entity).and_then(|&id| index.get(id)) == Some(entity);
        let unnamed = entities.iter().filter(|&&entity| !is_named(entity));
        let is_taken = |id| index.get(id).is_some();
        let ids: Vec<_> = unnamed.map(|&entity| (entity, made.next(origin, is_taken))).collect();
        drop(index);
        if !ids.is_empty() {
            self.insert_resource(made);
            ids.into_iter().for_each(|(entity, id)| _ = self.store_mut().overwrite(entity, id));
        }
    }

    /// A conflict means that the user chose other names, which serve as well.
    pub(crate) fn register_ids(&mut self) {
        let _ = self.register_descriptor(Descriptor::of::<StableId>());
        let _ = self.register_descriptor(Descriptor::of::<IdsMade>());
    }
}

impl IdsMade {
    fn next(&mut self, origin: u32, is_taken: impl Fn(StableId) -> bool) -> StableId {
        loop {
            self.count = self.count.wrapping_add(1);
            let id = StableId(u64::from(origin) << 32 ^ self.count);
            if id != StableId::NULL && !is_taken(id) {
                return id;
            }
        }
    }
}
