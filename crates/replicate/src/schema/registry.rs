use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use renew_ecs::{Component, Cursor, Entity, World};

use super::column::{Change, Column, PodColumn, StringColumn};
use super::external::ExternalColumn;
use super::{ComponentHash, ComponentSchema, Property, PropertyHash, PropertyType, SchemaError};

pub(crate) const MAX_COMPONENTS: usize = 1024;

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

/// A registered component.
#[derive(Clone)]
pub(crate) struct Kind {
    pub(crate) schema: Arc<ComponentSchema>,
    pub(crate) trust: ComponentTrustLevel,
    pub(crate) column: Arc<dyn Column>,
    rust_type: Option<TypeId>,
}

/// The schemas of a [`SceneReplicator`](crate::SceneReplicator), by hash, and read access to the
/// components that they describe. A look-up is a search of a B-tree; a clone shares the schemas.
#[derive(Clone)]
pub struct SchemaRegistry {
    kinds: Vec<Kind>,
    components: BTreeMap<ComponentHash, usize>,
    properties: BTreeMap<PropertyHash, (usize, usize)>,
}

impl SchemaRegistry {
    /// Returns the schemas, in the order of their registration.
    pub fn iter(&self) -> impl Iterator<Item = &ComponentSchema> {
        self.kinds.iter().map(|kind| &*kind.schema)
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
        let kind = self.kinds.iter().find(|kind| kind.is::<T>())?;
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
        self.kind(component)?.column.get(world, entity)
    }

    /// Returns the bytes of one property, if it is registered and the entity has its component.
    pub fn read_property<'w>(
        &self,
        world: &'w World,
        entity: Entity,
        property: PropertyHash,
    ) -> Option<&'w [u8]> {
        let (kind, property) = self.locate(property)?;
        let kind = &self.kinds[kind];
        Some(kind.schema.properties()[property].slice(kind.column.get(world, entity)?))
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
        Self { kinds: Vec::new(), components: BTreeMap::new(), properties: BTreeMap::new() }
    }

    pub(crate) fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    pub(crate) fn position(&self, component: ComponentHash) -> Option<usize> {
        self.components.get(&component).copied()
    }

    /// The position of a property's component, and the property's position in that.
    pub(crate) fn locate(&self, property: PropertyHash) -> Option<(usize, usize)> {
        self.properties.get(&property).copied()
    }

    fn kind(&self, component: ComponentHash) -> Option<&Kind> {
        self.position(component).map(|position| &self.kinds[position])
    }

    pub(crate) fn add(&mut self, kind: Kind) -> Result<ComponentHash, SchemaError> {
        self.check_vacant(&kind)?;
        let (position, hash) = (self.kinds.len(), kind.schema.hash());
        self.components.insert(hash, position);
        for (index, property) in kind.schema.properties().iter().enumerate() {
            self.properties.insert(property.hash(), (position, index));
        }
        self.kinds.push(kind);
        Ok(hash)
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
        if let Some(other) = self.get(schema.hash()) {
            let (name, other) = (schema.name().into(), other.name().into());
            return Err(SchemaError::Collision { name, other });
        }
        for (index, property) in schema.properties().iter().enumerate() {
            let sibling = schema.properties()[..index].iter().find(|p| p.hash() == property.hash());
            if let Some((owner, other)) = self.lookup(property.hash()).or(Some(schema).zip(sibling))
            {
                return Err(SchemaError::Collision {
                    name: format!("{}/{}", schema.name(), property.name()),
                    other: format!("{}/{}", owner.name(), other.name()),
                });
            }
        }
        if self.kinds.len() == MAX_COMPONENTS {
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

impl Kind {
    pub(crate) fn pod<T: Pod + Component>(
        schema: ComponentSchema,
        trust: ComponentTrustLevel,
    ) -> Result<Self, SchemaError> {
        schema.check_size_of::<T>()?;
        schema.check_layout()?;
        if super::builtin::is_structure(TypeId::of::<T>()) {
            return Err(schema.refusal("is part of the structure, which needs no schema"));
        }
        let column = Arc::new(PodColumn::<T>(PhantomData));
        Ok(Self { schema: schema.into(), trust, column, rust_type: Some(TypeId::of::<T>()) })
    }

    pub(crate) fn external(schema: ComponentSchema) -> Result<Self, SchemaError> {
        schema.check_layout()?;
        let column = Arc::new(ExternalColumn { hash: schema.hash(), size: schema.size() });
        let trust = ComponentTrustLevel::External;
        Ok(Self { schema: schema.into(), trust, column, rust_type: None })
    }

    pub(super) fn string<T: Component + AsRef<str> + for<'a> From<&'a str>>(name: &str) -> Self {
        let text = Property::new("text", PropertyType::String, 0, 0);
        Self {
            schema: ComponentSchema::new(name, 1, &[]).with(text).into(),
            trust: ComponentTrustLevel::Builtin,
            column: Arc::new(StringColumn::<T>(PhantomData)),
            rust_type: Some(TypeId::of::<T>()),
        }
    }

    pub(crate) fn is<T: Component>(&self) -> bool {
        self.rust_type == Some(TypeId::of::<T>())
    }
}
