//! What can be done with a registered type without naming it.

use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::panic::RefUnwindSafe;

use super::digest::Digest;
use crate::description::{Describer, Type};
use crate::{Cursor, DecodeError, Decoder, Encoder, Entity, Persist, StoreSnapshot, World};

/// A value of a registered type.
pub(crate) type AnyValue = Box<dyn Any>;

/// Is shown an owner, or `None` for the resource, and its value then and now.
pub(crate) type DifferenceVisitor<'a> =
    dyn FnMut(Option<Entity>, Option<&dyn Any>, Option<&dyn Any>) + 'a;

const OWN_TYPE: &str = "a kind is given only values that it made or lent";

/// The operations on one registered type, both as a component and as a resource.
pub(crate) trait Kind: Sync + RefUnwindSafe {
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
    #[cfg(feature = "serde")]
    fn decode(
        &self,
        world: &mut World,
        owner: Option<Entity>,
        input: &mut Decoder<'_>,
    ) -> Result<(), DecodeError>;

    /// Reads bytes that must be one whole value.
    fn read(&self, bytes: &[u8]) -> Result<AnyValue, DecodeError>;

    /// Writes a value, with its handles passed through `map`.
    fn encode(&self, value: &dyn Any, map: &mut dyn FnMut(Entity) -> Entity, output: &mut Encoder);

    /// The component of a living entity, or with `None` the resource.
    fn value<'w>(&self, world: &'w World, owner: Option<Entity>) -> Option<&'w dyn Any>;

    /// Replaces or removes that value, and returns it.
    fn put(
        &self,
        world: &mut World,
        owner: Option<Entity>,
        value: Option<AnyValue>,
    ) -> Option<AnyValue>;

    /// Whether its store holds anything.
    fn is_in(&self, world: &World) -> bool;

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

    #[cfg(feature = "serde")]
    fn decode(
        &self,
        world: &mut World,
        owner: Option<Entity>,
        input: &mut Decoder<'_>,
    ) -> Result<(), DecodeError> {
        let value = T::decode(input)?;
        match owner {
            Some(entity) => world.store_mut().overwrite(entity, value),
            None => world.insert_resource(value),
        };
        Ok(())
    }

    fn read(&self, bytes: &[u8]) -> Result<AnyValue, DecodeError> {
        Ok(Box::new(Decoder::whole(bytes, T::decode)?))
    }

    fn encode(&self, value: &dyn Any, map: &mut dyn FnMut(Entity) -> Entity, output: &mut Encoder) {
        let mut value = value.downcast_ref::<T>().expect(OWN_TYPE).clone();
        value.map_entities(map);
        value.encode(output);
    }

    fn value<'w>(&self, world: &'w World, owner: Option<Entity>) -> Option<&'w dyn Any> {
        Some(owner.map_or_else(|| world.resource::<T>(), |entity| world.get(entity))?)
    }

    fn put(
        &self,
        world: &mut World,
        owner: Option<Entity>,
        value: Option<AnyValue>,
    ) -> Option<AnyValue> {
        let old = match (owner, value.map(|value| *value.downcast::<T>().expect(OWN_TYPE))) {
            (Some(entity), Some(value)) => world.insert(entity, value).ok()?,
            (Some(entity), None) => world.remove(entity),
            (None, Some(value)) => world.insert_resource(value),
            (None, None) => world.remove_resource(),
        };
        Some(Box::new(old?))
    }

    fn is_in(&self, world: &World) -> bool {
        world.store::<T>().is_some_and(|store| !store.is_empty())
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

    fn resource(&self) -> Option<&dyn Any>;

    /// Visits the values that may have changed since the last [`save`](Self::save).
    fn differences(&self, world: &World, visit: &mut DifferenceVisitor<'_>);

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

    fn resource(&self) -> Option<&dyn Any> {
        Some(self.resource.as_ref()?)
    }

    fn differences(&self, world: &World, visit: &mut DifferenceVisitor<'_>) {
        let mut visit = |owner, then: Option<&T>, now: Option<&T>| {
            if then.is_some() || now.is_some() {
                visit(owner, then.map(|it| it as _), now.map(|it| it as _));
            }
        };
        visit(None, self.resource.as_ref(), world.resource());
        if let Some(store) = world.store::<T>() {
            self.store.differences(store, |entity, then, now| {
                visit(Some(entity), then, now.filter(|_| world.is_alive(entity)));
            });
        }
    }

    fn duplicate(&self) -> Box<dyn Part> {
        Box::new(self.clone())
    }
}
