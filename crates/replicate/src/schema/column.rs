use std::borrow::Cow;
use std::marker::PhantomData;

use bytemuck::Pod;
use renew_ecs::{Component, Cursor, DecodeError, Entity, Store, World};

use super::{ComponentSchema, PropertyType};

/// A changed slot, with its living occupant and that one's bytes.
pub(crate) type Change<'w> = (u32, Option<(Entity, &'w [u8])>);

/// Receives changes a batch at a time, so that the cache misses of scattered slots can overlap.
pub(crate) type Visitor<'a> = dyn FnMut(&[Change<'_>]) + 'a;

const BATCH: usize = 64;

/// Reads and writes one kind of component as bytes, whatever its Rust type.
pub(crate) trait Column: Send + Sync {
    fn get<'w>(&self, world: &'w World, entity: Entity) -> Option<Cow<'w, [u8]>>;

    /// Creates or replaces the component. The caller has checked the entity and the size.
    fn set(&self, world: &mut World, entity: Entity, bytes: &[u8]) -> Result<(), DecodeError>;

    fn remove(&self, world: &mut World, entity: Entity);

    /// Returns false only if no entity has the component.
    fn is_in(&self, world: &World) -> bool;

    /// Lends the store, if its components can be written in place.
    fn open<'w>(&self, _world: &'w mut World) -> Option<&'w mut dyn Slots> {
        None
    }

    /// Visits what changed, and returns whether the cursor was reset.
    fn changes(&self, world: &World, cursor: &mut Cursor, visit: &mut Visitor<'_>) -> bool;

    /// Makes those checks of an untrusted value that its schema cannot tell of.
    fn check(&self, _bytes: &[u8]) -> Result<(), DecodeError> {
        Ok(())
    }

    /// Passes each handle in a component through `map`.
    fn map_entities(
        &self,
        schema: &ComponentSchema,
        bytes: &mut Vec<u8>,
        map: &mut dyn FnMut(Entity) -> Entity,
    ) -> Result<(), DecodeError> {
        for property in schema.properties().iter().filter(|it| it.ty() == PropertyType::Entity) {
            let mapped = map(bytemuck::pod_read_unaligned(property.slice(bytes)));
            property.replace(bytes, bytemuck::bytes_of(&mapped));
        }
        Ok(())
    }
}

/// A store whose components are open to writes at an offset.
pub(crate) trait Slots {
    fn bytes_mut(&mut self, entity: Entity) -> Option<&mut [u8]>;
}

impl<T: Pod> Slots for Store<T> {
    fn bytes_mut(&mut self, entity: Entity) -> Option<&mut [u8]> {
        self.get_mut(entity).map(bytemuck::bytes_of_mut)
    }
}

pub(super) fn holds_any<T: Component>(world: &World) -> bool {
    world.store::<T>().is_some_and(|store| !store.is_empty())
}

pub(super) fn visit_changes<T: Component>(
    world: &World,
    cursor: &mut Cursor,
    visit: &mut Visitor<'_>,
    bytes: impl Fn(&T) -> Option<&[u8]>,
) -> bool {
    let mut slots = world.changes::<T>(cursor).into_slots();
    let reset = slots.is_reset();
    let Some(store) = world.store::<T>().filter(|_| !slots.is_idle()) else { return reset };
    let mut batch: [Change<'_>; BATCH] = [(0, None); BATCH];
    loop {
        let mut length = 0;
        for (change, slot) in batch.iter_mut().zip(&mut slots) {
            store.prefetch(slot);
            (change.0, length) = (slot, length + 1);
        }
        for (slot, occupant) in &mut batch[..length] {
            let living = store.at(*slot).filter(|(owner, _)| world.is_alive(*owner));
            *occupant = living.and_then(|(owner, value)| Some((owner, bytes(value)?)));
        }
        visit(&batch[..length]);
        if length < BATCH {
            return reset;
        }
    }
}

/// A component that is its own bytes.
pub(super) struct PodColumn<T>(pub(super) PhantomData<T>);

impl<T: Pod + Component> Column for PodColumn<T> {
    fn get<'w>(&self, world: &'w World, entity: Entity) -> Option<Cow<'w, [u8]>> {
        world.get::<T>(entity).map(|value| bytemuck::bytes_of(value).into())
    }

    fn set(&self, world: &mut World, entity: Entity, bytes: &[u8]) -> Result<(), DecodeError> {
        world.store_mut::<T>().overwrite(entity, bytemuck::pod_read_unaligned(bytes));
        Ok(())
    }

    fn remove(&self, world: &mut World, entity: Entity) {
        world.remove::<T>(entity);
    }

    fn is_in(&self, world: &World) -> bool {
        holds_any::<T>(world)
    }

    fn open<'w>(&self, world: &'w mut World) -> Option<&'w mut dyn Slots> {
        Some(world.store_mut::<T>())
    }

    fn changes(&self, world: &World, cursor: &mut Cursor, visit: &mut Visitor<'_>) -> bool {
        visit_changes::<T>(world, cursor, visit, |value| Some(bytemuck::bytes_of(value)))
    }
}

/// A component that is one string.
pub(super) struct StringColumn<T>(pub(super) PhantomData<T>);

impl<T: Component + AsRef<str> + for<'a> From<&'a str>> Column for StringColumn<T> {
    fn get<'w>(&self, world: &'w World, entity: Entity) -> Option<Cow<'w, [u8]>> {
        world.get::<T>(entity).map(|text| text.as_ref().as_bytes().into())
    }

    fn set(&self, world: &mut World, entity: Entity, bytes: &[u8]) -> Result<(), DecodeError> {
        world.store_mut::<T>().overwrite(entity, T::from(&String::from_utf8_lossy(bytes)));
        Ok(())
    }

    fn remove(&self, world: &mut World, entity: Entity) {
        world.remove::<T>(entity);
    }

    fn is_in(&self, world: &World) -> bool {
        holds_any::<T>(world)
    }

    fn changes(&self, world: &World, cursor: &mut Cursor, visit: &mut Visitor<'_>) -> bool {
        visit_changes::<T>(world, cursor, visit, |text| Some(text.as_ref().as_bytes()))
    }
}
