use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use renew_ecs::{Component, Cursor, Descriptor, Entity, World};

use super::column::Change;
use super::{ComponentHash, ComponentSchema, Kind, Property, PropertyHash, SchemaError, Step};

/// The most schemas, and the most described components.
pub(crate) const MAX_COMPONENTS: usize = 1024;
pub(crate) const MAX_TABLES: usize = 256;

/// How much is checked before a component is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ComponentTrustLevel {
    /// The entity, the property, the type and the size.
    Builtin,
    /// Those, and the application's validator.
    AppRegistered,
    /// Those, and finite floats, declared ranges, valid booleans, enumerations and UTF-8.
    External,
}

/// The schemas of a [`SceneReplicator`](crate::SceneReplicator), by hash, and read access to the
/// components that they describe. A look-up is a search of a B-tree; a clone shares the schemas.
///
/// [Described](crate::SceneReplicator::register_described) components have no schema, and are not
/// found here.
#[derive(Clone)]
pub struct SchemaRegistry {
    /// Those with schemas, and then the described. A position here is the id on the wire.
    kinds: Vec<Kind>,
    schemas: usize,
    /// The tables of assets. The first holds geometry.
    tables: Vec<Descriptor>,
    components: BTreeMap<ComponentHash, usize>,
    properties: BTreeMap<PropertyHash, (usize, usize)>,
}

impl SchemaRegistry {
    /// Returns the schemas, in the order of their registration.
    pub fn iter(&self) -> impl Iterator<Item = &ComponentSchema> {
        self.kinds[..self.schemas].iter().map(|kind| &*kind.schema)
    }

    /// Returns a component's schema, if it is registered.
    pub fn get(&self, component: ComponentHash) -> Option<&ComponentSchema> {
        self.kind(component).map(|kind| &*kind.schema)
    }

    /// Returns a property with its component's schema, if it is registered.
    pub fn lookup(&self, property: PropertyHash) -> Option<(&ComponentSchema, &Property)> {
        let (kind, property) = self.locate(property)?;
        let schema = &*self.kinds[kind].schema;
        Some((schema, &schema.properties()[property]))
    }

    /// Returns the hash that the Rust type `T` is registered under, if any, by a linear search.
    pub fn hash_of<T: Component>(&self) -> Option<ComponentHash> {
        let kind = self.kinds[..self.schemas].iter().find(|kind| kind.is::<T>())?;
        Some(kind.schema.hash())
    }

    /// Returns a component's trust level, if it is registered.
    pub fn trust(&self, component: ComponentHash) -> Option<ComponentTrustLevel> {
        self.kind(component).map(|kind| kind.trust)
    }

    /// Returns the bytes of an entity's component, if it is registered and the entity has it.
    pub fn component_bytes<'w>(
        &self,
        world: &'w World,
        entity: Entity,
        component: ComponentHash,
    ) -> Option<&'w [u8]> {
        match self.kind(component)?.column.get(world, entity)? {
            Cow::Borrowed(bytes) => Some(bytes),
            Cow::Owned(_) => None,
        }
    }

    /// Returns the bytes of one property, if it is registered and the entity has its component.
    pub fn read_property<'w>(
        &self,
        world: &'w World,
        entity: Entity,
        property: PropertyHash,
    ) -> Option<&'w [u8]> {
        let (schema, property) = self.lookup(property)?;
        Some(property.slice(self.component_bytes(world, entity, schema.hash())?))
    }

    /// Calls `visit` with each slot whose component changed since `cursor` last read, as
    /// [`World::changes`] does for a Rust type, and returns whether the cursor was reset.
    ///
    /// Components with no Rust type share a store, so a change to one reports them all.
    pub fn changes(
        &self,
        world: &World,
        component: ComponentHash,
        cursor: &mut Cursor,
        mut visit: impl FnMut(u32, Option<(Entity, &[u8])>),
    ) -> bool {
        let mut each =
            |batch: &[Change<'_>]| batch.iter().for_each(|&(slot, now)| visit(slot, now));
        self.kind(component).is_some_and(|kind| kind.column.changes(world, cursor, &mut each))
    }

    pub(super) fn empty() -> Self {
        let (components, properties) = Default::default();
        Self { kinds: Vec::new(), schemas: 0, tables: Vec::new(), components, properties }
    }

    pub(crate) fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    pub(crate) fn described(&self) -> &[Kind] {
        &self.kinds[self.schemas..]
    }

    pub(crate) fn tables(&self) -> &[Descriptor] {
        &self.tables
    }

    /// The position of any component.
    pub(crate) fn position(&self, component: ComponentHash) -> Option<usize> {
        self.components.get(&component).copied()
    }

    /// The position of a component that has a schema.
    pub(crate) fn schema_position(&self, component: ComponentHash) -> Option<usize> {
        self.position(component).filter(|&position| position < self.schemas)
    }

    /// The position of a property's schema, and the property's position in that.
    pub(crate) fn locate(&self, property: PropertyHash) -> Option<(usize, usize)> {
        self.properties.get(&property).copied().filter(|&(position, _)| position < self.schemas)
    }

    fn kind(&self, component: ComponentHash) -> Option<&Kind> {
        self.schema_position(component).map(|position| &self.kinds[position])
    }

    /// Returns its position, which moves any later ones along.
    pub(crate) fn add(&mut self, kind: Kind) -> Result<usize, SchemaError> {
        self.check_vacant(&kind)?;
        let position = if kind.descriptor.is_some() { self.kinds.len() } else { self.schemas };
        self.schemas += usize::from(kind.descriptor.is_none());
        self.kinds.insert(position, kind);
        for (position, kind) in self.kinds.iter().enumerate().skip(position) {
            self.components.insert(kind.schema.hash(), position);
            for (index, property) in kind.schema.properties().iter().enumerate() {
                self.properties.insert(property.hash(), (position, index));
            }
        }
        Ok(position)
    }

    pub(crate) fn add_table(&mut self, table: Descriptor) -> Result<(), SchemaError> {
        let component = table.name().into();
        if self.tables.iter().any(|it| it.name() == table.name()) {
            return Err(SchemaError::Duplicate { component });
        }
        if self.tables.len() == MAX_TABLES || table.name().len() > super::MAX_NAME_BYTES {
            let reason =
                format!("needs a name of up to 255 bytes, and is one of {MAX_TABLES} at most");
            return Err(SchemaError::Component { component, reason });
        }
        self.tables.push(table);
        Ok(())
    }

    pub(crate) fn make_private(&mut self, component: ComponentHash) -> Result<(), SchemaError> {
        let position = self.position(component).ok_or(SchemaError::Unknown(component))?;
        self.kinds[position].is_private = true;
        Ok(())
    }

    pub(crate) fn quantise(
        &mut self,
        component: ComponentHash,
        property: &str,
        length: f64,
    ) -> Result<(), SchemaError> {
        let position = self.position(component).ok_or(SchemaError::Unknown(component))?;
        let schema = &mut self.kinds[position].schema;
        let refusal = |reason| {
            let (component, property) = (schema.name().into(), property.into());
            SchemaError::Property { component, property, reason }
        };
        let index = schema.properties().iter().position(|it| it.name() == property);
        let index = index.ok_or_else(|| refusal("does not exist"))?;
        let step = Step::new(schema.properties()[index].ty(), length).ok_or_else(|| {
            refusal("needs numbers, and a finite step above zero, to be quantised")
        })?;
        Arc::make_mut(schema).property_mut(index).step = Some(step);
        Ok(())
    }

    fn check_vacant(&self, new: &Kind) -> Result<(), SchemaError> {
        let schema = &*new.schema;
        let is_twin = |kind: &&Kind| {
            kind.schema.name() == schema.name()
                || new.rust_type.is_some_and(|ty| kind.rust_type == Some(ty))
        };
        if let Some(twin) = self.kinds.iter().find(is_twin) {
            return Err(SchemaError::Duplicate { component: twin.schema.name().into() });
        }
        if let Some(other) = self.position(schema.hash()) {
            let (name, other) = (schema.name().into(), self.kinds[other].schema.name().into());
            return Err(SchemaError::Collision { name, other });
        }
        for (index, property) in schema.properties().iter().enumerate() {
            let sibling = schema.properties()[..index].iter().find(|p| p.hash() == property.hash());
            let stranger = self.properties.get(&property.hash()).map(|&(position, index)| {
                let owner = &*self.kinds[position].schema;
                (owner, &owner.properties()[index])
            });
            if let Some((owner, other)) = stranger.or(Some(schema).zip(sibling)) {
                return Err(SchemaError::Collision {
                    name: format!("{}/{}", schema.name(), property.name()),
                    other: format!("{}/{}", owner.name(), other.name()),
                });
            }
        }
        let alike = if new.descriptor.is_some() { self.described().len() } else { self.schemas };
        if alike == MAX_COMPONENTS {
            return Err(schema.refusal(format!("is beyond the limit of {MAX_COMPONENTS} schemas")));
        }
        Ok(())
    }
}

impl fmt::Debug for SchemaRegistry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(ComponentSchema::name)).finish()
    }
}
