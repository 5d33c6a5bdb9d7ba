use std::marker::PhantomData;

use bytemuck::Pod;
use renew_ecs::{Component, Cursor, Entity, Store, World};

/// Receives a changed slot, with its present occupant and that one's bytes.
pub(crate) type Visitor<'a> = dyn FnMut(u32, Option<(Entity, &[u8])>) + 'a;

/// Reads and writes one kind of component as bytes, whatever its Rust type.
pub(crate) trait Column: Send + Sync {
    fn get<'w>(&self, world: &'w World, entity: Entity) -> Option<&'w [u8]>;

    /// Creates or replaces the component. The caller has checked the entity and the bytes.
    fn set(&self, world: &mut World, entity: Entity, bytes: &[u8]);

    fn remove(&self, world: &mut World, entity: Entity);

    /// Lends the store, if its components can be written in place.
    fn open<'w>(&self, _world: &'w mut World) -> Option<&'w mut dyn Slots> {
        None
    }

    /// Visits what changed, and returns whether the cursor was reset.
    fn changes(&self, world: &World, cursor: &mut Cursor, visit: &mut Visitor<'_>) -> bool;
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

pub(super) fn visit_changes<T: Component>(
    world: &World,
    cursor: &mut Cursor,
    visit: &mut Visitor<'_>,
    bytes: impl Fn(&T) -> Option<&[u8]>,
) -> bool {
    let changes = world.changes::<T>(cursor);
    let reset = changes.is_reset();
    for change in changes {
        visit(
            change.index,
            change.occupant.and_then(|(owner, value)| Some((owner, bytes(value)?))),
        );
    }
    reset
}

/// A component that is its own bytes.
pub(super) struct PodColumn<T>(pub(super) PhantomData<T>);

impl<T: Pod + Component> Column for PodColumn<T> {
    fn get<'w>(&self, world: &'w World, entity: Entity) -> Option<&'w [u8]> {
        world.get::<T>(entity).map(bytemuck::bytes_of)
    }

    fn set(&self, world: &mut World, entity: Entity, bytes: &[u8]) {
        world.store_mut::<T>().overwrite(entity, bytemuck::pod_read_unaligned(bytes));
    }

    fn remove(&self, world: &mut World, entity: Entity) {
        world.remove::<T>(entity);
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
    fn get<'w>(&self, world: &'w World, entity: Entity) -> Option<&'w [u8]> {
        world.get::<T>(entity).map(|text| text.as_ref().as_bytes())
    }

    fn set(&self, world: &mut World, entity: Entity, bytes: &[u8]) {
        world.store_mut::<T>().overwrite(entity, T::from(&String::from_utf8_lossy(bytes)));
    }

    fn remove(&self, world: &mut World, entity: Entity) {
        world.remove::<T>(entity);
    }

    fn changes(&self, world: &World, cursor: &mut Cursor, visit: &mut Visitor<'_>) -> bool {
        visit_changes::<T>(world, cursor, visit, |text| Some(text.as_ref().as_bytes()))
    }
}
