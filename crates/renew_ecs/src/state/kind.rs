//! What can be done with a registered type without naming it.

use std::any::TypeId;
use std::marker::PhantomData;

use super::digest::Digest;
use crate::description::{Describer, Type};
use crate::{Cursor, DecodeError, Decoder, Encoder, Entity, Persist, StoreSnapshot, World};

/// The operations on one registered type, both as a component and as a resource.
pub(crate) trait Kind: Sync {
    /// The Rust type, and its name.
    fn rust_type(&self) -> (TypeId, &'static str);

    fn describe(&self, describer: &mut Describer) -> Type;

    /// Gives each of `copies` a clone of what the matching one of `sources` has.
    fn copy(
        &self,
        world: &mut World,
        sources: &[Entity],
        copies: &[Entity],
        map: &mut dyn FnMut(Entity) -> Entity,
    );

    /// The part of a snapshot that holds this type, as yet empty.
    fn part(&self) -> Box<dyn Part>;

    /// The digest of the living entities' components, or `None` if there are none.
    fn digest(&self, world: &World) -> Option<u64>;

    /// Writes the entity's component, and returns whether it has one.
    fn encode_component(&self, world: &World, entity: Entity, output: &mut Encoder) -> bool;

    /// Writes the resource, and returns whether there is one.
    fn encode_resource(&self, world: &World, output: &mut Encoder) -> bool;

    /// Reads one value and gives it to the entity, or with `None` makes it the resource.
    /// With `is_last` no byte may follow it. A failure changes nothing.
    fn decode(
        &self,
        world: &mut World,
        owner: Option<Entity>,
        input: &mut Decoder<'_>,
        is_last: bool,
    ) -> Result<(), DecodeError>;

    fn remove(&self, world: &mut World, entity: Entity) -> bool;

    /// Visits the slots that changed, and returns whether the cursor was reset.
    fn changes(&self, world: &World, cursor: &mut Cursor, visit: &mut dyn FnMut(u32)) -> bool;
}

pub(super) fn of<T: Persist>() -> &'static dyn Kind {
    &Of::<T>(PhantomData)
}

struct Of<T>(PhantomData<fn() -> T>);

impl<T: Persist> Kind for Of<T> {
    fn rust_type(&self) -> (TypeId, &'static str) {
        (TypeId::of::<T>(), std::any::type_name::<T>())
    }

    fn describe(&self, describer: &mut Describer) -> Type {
        describer.of::<T>()
    }

    fn copy(
        &self,
        world: &mut World,
        sources: &[Entity],
        copies: &[Entity],
        map: &mut dyn FnMut(Entity) -> Entity,
    ) {
        if world.store::<T>().is_none() {
            return;
        }
        let store = world.store_mut::<T>();
        for (&source, &copy) in sources.iter().zip(copies) {
            if let Some(mut value) = store.get(source).cloned() {
                value.map_entities(map);
                store.overwrite(copy, value);
            }
        }
    }

    fn part(&self) -> Box<dyn Part> {
        Box::new(PartOf::<T> { store: StoreSnapshot::new(), resource: None })
    }

    fn digest(&self, world: &World) -> Option<u64> {
        let digest = Digest::of_store(world.store::<T>()?, world.entities());
        (!digest.is_empty()).then(|| digest.finish())
    }

    fn encode_component(&self, world: &World, entity: Entity, output: &mut Encoder) -> bool {
        world.get::<T>(entity).map(|value| value.encode(output)).is_some()
    }

    fn encode_resource(&self, world: &World, output: &mut Encoder) -> bool {
        world.resource::<T>().map(|value| value.encode(output)).is_some()
    }

    fn decode(
        &self,
        world: &mut World,
        owner: Option<Entity>,
        input: &mut Decoder<'_>,
        is_last: bool,
    ) -> Result<(), DecodeError> {
        let value = T::decode(input)?;
        if is_last {
            input.finish()?;
        }
        match owner {
            Some(entity) => world.store_mut().overwrite(entity, value),
            None => world.insert_resource(value),
        };
        Ok(())
    }

    fn remove(&self, world: &mut World, entity: Entity) -> bool {
        world.remove::<T>(entity).is_some()
    }

    fn changes(&self, world: &World, cursor: &mut Cursor, visit: &mut dyn FnMut(u32)) -> bool {
        let changes = world.changes::<T>(cursor);
        let is_reset = changes.is_reset();
        changes.for_each(|change| visit(change.index));
        is_reset
    }
}

/// One type's share of a [`WorldSnapshot`](crate::WorldSnapshot).
pub(crate) trait Part: Send + Sync {
    /// The type that it holds.
    fn id(&self) -> TypeId;

    /// The name of that type, if it holds any value of it.
    fn held_type(&self) -> Option<&'static str>;

    fn save(&mut self, world: &World);

    fn restore(&self, world: &mut World);

    fn duplicate(&self) -> Box<dyn Part>;
}

#[derive(Clone)]
struct PartOf<T> {
    store: StoreSnapshot<T>,
    resource: Option<T>,
}

impl<T: Persist> Part for PartOf<T> {
    fn id(&self) -> TypeId {
        TypeId::of::<T>()
    }

    fn held_type(&self) -> Option<&'static str> {
        (!self.store.is_empty() || self.resource.is_some()).then(std::any::type_name::<T>)
    }

    fn save(&mut self, world: &World) {
        match world.store::<T>() {
            Some(store) => store.save(&mut self.store),
            None => self.store = StoreSnapshot::new(),
        }
        match (&mut self.resource, world.resource::<T>()) {
            (Some(saved), Some(current)) => saved.clone_from(current),
            (saved, current) => *saved = current.cloned(),
        }
    }

    fn restore(&self, world: &mut World) {
        if !self.store.is_empty() || world.store::<T>().is_some() {
            world.store_mut().restore(&self.store);
        }
        match (world.resource_mut::<T>(), &self.resource) {
            (Some(current), Some(saved)) => current.clone_from(saved),
            (None, Some(saved)) => drop(world.insert_resource(saved.clone())),
            (_, None) => drop(world.remove_resource::<T>()),
        }
    }

    fn duplicate(&self) -> Box<dyn Part> {
        Box::new(self.clone())
    }
}
