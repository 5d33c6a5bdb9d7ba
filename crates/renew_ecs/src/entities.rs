use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use crate::{Changes, Cursor, Entity, Store};

/// The allocator of [`Entity`] handles.
///
/// The same calls give the same handles on every machine. Freed slots return newest first, and a
/// slot whose generation runs out is retired, so no old handle ever comes to name another
/// entity. Only a [`History`](crate::History) brings a dead one back.
#[derive(Clone, Debug, Default)]
pub struct Entities {
    pub(crate) alive: Store<()>,
    /// The handles that the next spawns get, from the back.
    pub(crate) free: Vec<Entity>,
    /// How many slots have ever been used.
    pub(crate) slots: u32,
    /// By slot, the dead that an undo may bring back.
    pub(crate) held: BTreeMap<u32, Entity>,
    /// The history that they wait for. Once it is gone they are free slots, the last to be used.
    holder: Weak<()>,
}

/// Where a new entity's slot came from.
#[derive(Clone, Copy)]
pub(crate) enum Birth {
    Fresh,
    Freed,
    /// From this dead entity.
    Held(Entity),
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
        self.respawn(None).0
    }

    /// Frees the entity's slot, and returns whether it was alive. Stores are left alone.
    pub fn despawn(&mut self, entity: Entity) -> bool {
        if self.alive.remove(entity).is_none() {
            return false;
        }
        if self.holder.strong_count() > 0 {
            self.held.insert(entity.index(), entity);
        } else {
            self.free.extend(entity.successor());
        }
        true
    }

    /// Whether the entity was spawned and not yet despawned.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.alive.contains(entity)
    }

    /// The place of the first of `entities` that is not alive, as fast as [`Store::get_each`].
    #[inline]
    pub fn first_dead(&self, entities: &[Entity]) -> Option<usize> {
        self.alive.get_each(entities, |_, ()| ()).err()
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

    /// The handles that spawns will get once nothing is held, from the back.
    pub(crate) fn next_handles(&self) -> Vec<Entity> {
        let held = self.held.values().filter_map(|dead| dead.successor());
        held.chain(self.free.iter().copied()).collect()
    }

    /// From now on, and for as long as the result lives, a slot is free only once it is released.
    pub(crate) fn hold_slots(&mut self) -> Arc<()> {
        self.free = self.next_handles();
        self.held.clear();
        let holder = Arc::new(());
        self.holder = Arc::downgrade(&holder);
        holder
    }

    pub(crate) fn held_at(&self, index: u32) -> Option<Entity> {
        self.held.get(&index).copied()
    }

    pub(crate) fn release(&mut self, dead: Entity) {
        if self.take_held(dead) {
            self.free.extend(dead.successor());
        }
    }

    /// Brings `dead` back to life if its slot is held for it, and otherwise makes a new entity.
    #[inline]
    pub(crate) fn respawn(&mut self, dead: Option<Entity>) -> (Entity, Birth) {
        let (entity, birth) = if let Some(dead) = dead.filter(|&dead| self.take_held(dead)) {
            (dead, Birth::Held(dead))
        } else if let Some(entity) = self.free.pop() {
            (entity, Birth::Freed)
        } else if let Some((entity, dead)) = self.take_abandoned() {
            (entity, Birth::Held(dead))
        } else {
            let index = self.slots;
            self.slots = index.checked_add(1).expect("every entity slot is in use");
            (Entity::new(index, 1), Birth::Fresh)
        };
        self.alive.overwrite(entity, ());
        (entity, birth)
    }

    /// Takes back the last [`respawn`](Self::respawn), whose handle must not have got out.
    pub(crate) fn unspawn(&mut self, entity: Entity, birth: Birth) {
        self.alive.remove(entity);
        match birth {
            Birth::Fresh => self.slots -= 1,
            Birth::Freed => self.free.push(entity),
            Birth::Held(dead) => _ = self.held.insert(dead.index(), dead),
        }
    }

    fn take_held(&mut self, dead: Entity) -> bool {
        self.held_at(dead.index()) == Some(dead) && self.held.remove(&dead.index()).is_some()
    }

    /// The next handle in a slot that a history has left behind, and the last.
    #[inline]
    fn take_abandoned(&mut self) -> Option<(Entity, Entity)> {
        while !self.held.is_empty() && self.holder.strong_count() == 0 {
            let (_, dead) = self.held.pop_last()?;
            if let Some(next) = dead.successor() {
                return Some((next, dead));
            }
        }
        None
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
