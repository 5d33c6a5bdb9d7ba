use crate::{Changes, Cursor, Entity, Store};

/// The allocator of [`Entity`] handles.
///
/// The same calls give the same handles on every machine. Freed slots return newest first, and a
/// slot whose generation runs out is retired, so no old handle ever comes alive.
#[derive(Clone, Debug, Default)]
pub struct Entities {
    pub(crate) alive: Store<()>,
    /// The handles that the next spawns get, from the back.
    pub(crate) free: Vec<Entity>,
    /// How many slots have ever been used.
    pub(crate) slots: u32,
}

impl Entities {
    /// An allocator with no entities.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes an entity, in constant time.
    ///
    /// # Panics
    /// When 2^32 - 1 slots are in use or retired.
    pub fn spawn(&mut self) -> Entity {
        let entity = self.free.pop().unwrap_or_else(|| {
            let index = self.slots;
            self.slots = index.checked_add(1).expect("every entity slot is in use");
            Entity::new(index, 1)
        });
        self.alive.overwrite(entity, ());
        entity
    }

    /// Frees the entity's slot, and returns whether it was alive. Stores are left alone.
    pub fn despawn(&mut self, entity: Entity) -> bool {
        if self.alive.remove(entity).is_none() {
            return false;
        }
        if let Some(generation) = entity.generation().checked_add(1) {
            self.free.push(Entity::new(entity.index(), generation));
        }
        true
    }

    /// Whether the entity was spawned and not yet despawned.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.alive.contains(entity)
    }

    /// The living entity in a slot, if there is one.
    #[inline]
    pub fn at(&self, index: u32) -> Option<Entity> {
        self.alive.at(index).map(|(entity, ())| entity)
    }

    /// The living entities, in index order.
    pub fn iter(&self) -> impl Iterator<Item = Entity> + Clone + '_ {
        self.alive.iter().map(|(entity, ())| entity)
    }

    /// How many entities are alive.
    pub fn len(&self) -> usize {
        self.alive.len()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.alive.is_empty()
    }

    /// One more than the highest index ever used: the length of an array with a place for each.
    pub fn slot_count(&self) -> u32 {
        self.slots
    }

    /// The slots spawned into or freed since `cursor` last read, as [`Store::changes`] gives them.
    #[inline]
    pub fn changes(&self, cursor: &mut Cursor) -> Changes<'_, ()> {
        self.alive.changes(cursor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slot_at_its_last_generation_is_retired() {
        let mut entities = Entities::new();
        let first = entities.spawn();
        entities.despawn(first);
        entities.free[0] = Entity::new(0, u32::MAX);
        let last = entities.spawn();
        assert!(entities.despawn(last));

        assert_eq!(entities.spawn(), Entity::new(1, 1));
        assert!(![first, last, Entity::NULL].iter().any(|&old| entities.is_alive(old)));
    }
}
