use renew_ecs::{Component, Cursor, World};

use crate::collections::{BitSet, Links, Paged};
use crate::{Audience, ClientId, ComponentHash, Owner};

/// Each entity's [`Owner`] and [`Audience`].
#[derive(Debug, Default)]
pub(crate) struct Insiders {
    owners: Copied<Owner>,
    audiences: Copied<Audience>,
    owned: Links<u32, ClientId>,
}

impl Insiders {
    pub(crate) fn admits(&self, slot: u32, component: ComponentHash, client: ClientId) -> bool {
        self.owners.values[slot] == Some(Owner(client))
            || self.audiences.values[slot].as_ref().is_some_and(|it| it.includes(component, client))
    }

    pub(crate) fn owned_by(&self, client: ClientId) -> impl Iterator<Item = u32> {
        self.owned.holders(client)
    }

    /// Catches up with the world, and adds to `touched` the slots where either has changed.
    pub(super) fn update(&mut self, world: &World, touched: &mut BitSet) {
        self.audiences.update(world, |slot, _| touched.insert(slot));
        self.owners.update(world, |slot, owner| {
            self.owned.set(slot, owner.map(|owner| owner.0));
            touched.insert(slot);
        });
    }
}

/// The living entities' components of one type.
#[derive(Debug)]
struct Copied<T> {
    values: Paged<Option<T>>,
    cursor: Cursor,
}

impl<T> Default for Copied<T> {
    fn default() -> Self {
        Self { values: Paged::default(), cursor: Cursor::new() }
    }
}

impl<T: Component + Clone + PartialEq> Copied<T> {
    fn update(&mut self, world: &World, mut changed: impl FnMut(u32, Option<&T>)) {
        let changes = world.changes::<T>(&mut self.cursor);
        let mut doubtful = Vec::new();
        if changes.is_reset() {
            doubtful
                .extend(self.values.iter().filter_map(|(slot, it)| it.as_ref().and(Some(slot))));
        }
        for slot in changes.map(|change| change.index).chain(doubtful) {
            let value = world.entities().at(slot).and_then(|entity| world.get::<T>(entity));
            if self.values[slot].as_ref() != value {
                self.values[slot] = value.cloned();
                changed(slot, value);
            }
        }
    }
}
