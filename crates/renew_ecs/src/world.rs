use std::any::{Any, TypeId, type_name};
use std::fmt;

use crate::cache::Caches;
use crate::state::Registry;
use crate::type_map::TypeMap;
use crate::{Changes, Cursor, Entities, Entity, StaleEntityError, Store};

/// Any type that a [`World`] can hold. There is nothing to implement.
pub trait Component: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Component for T {}

/// A [`Store`] of some type.
pub(crate) trait Column: Any + Send + Sync {
    fn component_type(&self) -> (TypeId, &'static str);

    fn has(&self, entity: Entity) -> bool;

    fn first_living(&self, entities: &Entities) -> Option<Entity>;

    fn discard(&mut self, entity: Entity);

    /// Drops the values of the dead from the slots of `entities` that changed after `since`.
    fn discard_dead(&mut self, entities: &Entities, since: Cursor);
}

impl<T: Component> Column for Store<T> {
    fn component_type(&self) -> (TypeId, &'static str) {
        (TypeId::of::<T>(), type_name::<T>())
    }

    fn has(&self, entity: Entity) -> bool {
        self.contains(entity)
    }

    fn first_living(&self, entities: &Entities) -> Option<Entity> {
        let mut owners = self.iter().map(|(entity, _)| entity).take(self.len());
        owners.find(|&entity| entities.is_alive(entity))
    }

    fn discard(&mut self, entity: Entity) {
        self.remove(entity);
    }

    fn discard_dead(&mut self, entities: &Entities, mut since: Cursor) {
        for change in entities.changes(&mut since) {
            if self.at(change.index).is_some_and(|(owner, _)| !entities.is_alive(owner)) {
                self.put(change.index, None);
            }
        }
    }
}

pub(crate) struct Resource {
    pub(crate) type_name: &'static str,
    value: Box<dyn Any + Send + Sync>,
}

impl Resource {
    fn new<R: Component>(value: R) -> Self {
        Self { type_name: type_name::<R>(), value: Box::new(value) }
    }
}

#[inline]
pub(crate) fn typed<T: Component>(column: &mut dyn Column) -> &mut Store<T> {
    (column as &mut dyn Any).downcast_mut().expect("a column is filed under its own type")
}

/// An allocator of entities, a store for each component type, resources and derived caches.
///
/// Stores are made on first use. A look-up by type costs a few nanoseconds; a loop that cannot
/// spare them takes the [`store`](Self::store) once, or uses a [`query`](Self::query).
#[derive(Default)]
pub struct World {
    pub(crate) entities: Entities,
    /// In order of first use.
    pub(crate) columns: Vec<Box<dyn Column>>,
    pub(crate) column_of: TypeMap<usize>,
    pub(crate) resources: TypeMap<Resource>,
    pub(crate) registry: Registry,
    pub(crate) caches: Caches,
}

impl World {
    /// An empty world.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes an entity with no components. [`spawn_with`](Self::spawn_with) gives it some at once.
    pub fn spawn(&mut self) -> Entity {
        self.entities.spawn()
    }

    /// Brings `dead` back to life, with no components, if a [`History`](crate::History) holds its
    /// slot for it. Otherwise spawns a new entity. Use it only for what that handle stood for.
    pub fn respawn(&mut self, dead: Entity) -> Entity {
        self.entities.respawn(Some(dead)).0
    }

    /// Destroys the entity and its components, and returns whether it was alive.
    ///
    /// It costs one look-up for each component type in the world.
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let was_alive = self.entities.despawn(entity);
        if was_alive {
            self.columns.iter_mut().for_each(|column| column.discard(entity));
        }
        was_alive
    }

    /// Whether the entity was spawned and not yet despawned.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.entities.is_alive(entity)
    }

    /// The allocator, to list or count the living entities.
    #[inline]
    pub fn entities(&self) -> &Entities {
        &self.entities
    }

    /// Gives the entity a component, and returns the one of that type that it had.
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn insert<T: Component>(
        &mut self,
        entity: Entity,
        component: T,
    ) -> Result<Option<T>, StaleEntityError> {
        if !self.is_alive(entity) {
            return Err(StaleEntityError { entity });
        }
        Ok(self.store_mut().overwrite(entity, component))
    }

    /// As [`insert`](Self::insert), but an equal component is left alone, and so is no change to a
    /// cursor. Returns whether it wrote.
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn set_if_changed<T: Component + PartialEq>(
        &mut self,
        entity: Entity,
        component: T,
    ) -> Result<bool, StaleEntityError> {
        self.set_or_remove(entity, Some(component))
    }

    /// As [`set_if_changed`](Self::set_if_changed), and `None` removes the component.
    ///
    /// # Errors
    /// If the entity is not alive.
    pub fn set_or_remove<T: Component + PartialEq>(
        &mut self,
        entity: Entity,
        component: Option<T>,
    ) -> Result<bool, StaleEntityError> {
        if !self.is_alive(entity) {
            return Err(StaleEntityError { entity });
        }
        if self.store().and_then(|store| store.get(entity)) == component.as_ref() {
            return Ok(false);
        }
        match component {
            Some(component) => self.store_mut().overwrite(entity, component),
            None => self.store_mut().remove(entity),
        };
        Ok(true)
    }

    /// The component, if the entity is alive and has one.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.store()?.get(entity).filter(|_| self.is_alive(entity))
    }

    /// The component, if the entity is alive and has one, which then counts as changed.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        self.store_for(entity)?.get_mut(entity)
    }

    /// Takes the component out, if the entity is alive and has one.
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        self.store_for(entity)?.remove(entity)
    }

    /// Every `T` in the world, or `None` if that store has not been made yet.
    #[inline]
    pub fn store<T: Component>(&self) -> Option<&Store<T>> {
        let column: &dyn Any = &*self.columns[*self.column_of.get(&TypeId::of::<T>())?];
        column.downcast_ref()
    }

    /// Every `T` in the world, to edit. Unlike the world, a store cannot tell who is alive.
    #[inline]
    pub fn store_mut<T: Component>(&mut self) -> &mut Store<T> {
        let column = self.column::<T>();
        typed(&mut *self.columns[column])
    }

    /// The slots whose `T` changed since `cursor` last read: see [`Store::changes`].
    #[inline]
    pub fn changes<T: Component>(&self, cursor: &mut Cursor) -> Changes<'_, T> {
        Changes::of(self.store(), cursor)
    }

    /// Stores the world's one value of type `R`, and returns the one it had.
    pub fn insert_resource<R: Component>(&mut self, resource: R) -> Option<R> {
        let old = self.resources.insert(TypeId::of::<R>(), Resource::new(resource))?;
        old.value.downcast().ok().map(|old| *old)
    }

    /// The resource of type `R`, if there is one.
    pub fn resource<R: Component>(&self) -> Option<&R> {
        self.resources.get(&TypeId::of::<R>())?.value.downcast_ref()
    }

    /// The resource of type `R`, if there is one, to edit.
    pub fn resource_mut<R: Component>(&mut self) -> Option<&mut R> {
        self.resources.get_mut(&TypeId::of::<R>())?.value.downcast_mut()
    }

    /// The resource of type `R` to edit, which starts as the default if there is none.
    pub fn resource_or_default<R: Component + Default>(&mut self) -> &mut R {
        let resource = self.resources.entry(TypeId::of::<R>());
        let resource = resource.or_insert_with(|| Resource::new(R::default()));
        resource.value.downcast_mut().expect("a resource is filed under its own type")
    }

    /// Takes the resource of type `R` out, if there is one.
    pub fn remove_resource<R: Component>(&mut self) -> Option<R> {
        self.resources.remove(&TypeId::of::<R>())?.value.downcast().ok().map(|old| *old)
    }

    /// The place of `T`'s store in `columns`, made if need be.
    #[inline]
    pub(crate) fn column<T: Component>(&mut self) -> usize {
        *self.column_of.entry(TypeId::of::<T>()).or_insert_with(|| {
            self.columns.push(Box::new(Store::<T>::new()));
            self.columns.len() - 1
        })
    }

    #[inline]
    fn store_for<T: Component>(&mut self, entity: Entity) -> Option<&mut Store<T>> {
        let column = *self.column_of.get(&TypeId::of::<T>())?;
        self.entities.is_alive(entity).then(|| typed(&mut *self.columns[column]))
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("entities", &self.entities.len()).finish_non_exhaustive()
    }
}
