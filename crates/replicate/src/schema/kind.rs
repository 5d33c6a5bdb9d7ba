use std::any::TypeId;
use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use renew_ecs::{AssetId, Component, Descriptor, Entity, World};

use super::builtin::is_structure;
use super::column::{Column, PodColumn, StringColumn};
use super::encoded::EncodedColumn;
use super::external::ExternalColumn;
use super::{ComponentSchema, ComponentTrustLevel, Property, PropertyType, SchemaError};

/// A registered component.
#[derive(Clone)]
pub(crate) struct Kind {
    pub(crate) schema: Arc<ComponentSchema>,
    pub(crate) trust: ComponentTrustLevel,
    pub(crate) column: Arc<dyn Column>,
    /// Of a component that travels by its description. Its schema is then the crate's own affair.
    pub(crate) descriptor: Option<Descriptor>,
    pub(crate) names_assets: bool,
    /// Whether only chosen clients get it.
    pub(crate) is_private: bool,
    pub(super) rust_type: Option<TypeId>,
}

impl Kind {
    fn new(
        schema: ComponentSchema,
        trust: ComponentTrustLevel,
        column: impl Column + 'static,
        rust_type: Option<TypeId>,
    ) -> Self {
        Self {
            schema: schema.into(),
            trust,
            column: Arc::new(column),
            descriptor: None,
            names_assets: false,
            is_private: false,
            rust_type,
        }
    }

    fn checked(self) -> Result<Self, SchemaError> {
        self.schema.check_layout()?;
        if self.rust_type.is_some_and(is_structure) {
            return Err(self.schema.refusal("is part of the structure, which needs no schema"));
        }
        Ok(self)
    }

    pub(crate) fn pod<T: Pod + Component>(
        schema: ComponentSchema,
        trust: ComponentTrustLevel,
    ) -> Result<Self, SchemaError> {
        schema.check_size_of::<T>()?;
        Self::new(schema, trust, PodColumn::<T>(PhantomData), Some(TypeId::of::<T>())).checked()
    }

    pub(crate) fn external(schema: ComponentSchema) -> Result<Self, SchemaError> {
        let column = ExternalColumn { hash: schema.hash(), size: schema.size() };
        Self::new(schema, ComponentTrustLevel::External, column, None).checked()
    }

    pub(crate) fn described(
        descriptor: Descriptor,
        trust: ComponentTrustLevel,
    ) -> Result<Self, SchemaError> {
        let (column, schema) = EncodedColumn::new(descriptor)?;
        let kind = Self::new(schema, trust, column, Some(descriptor.type_id()));
        let names_assets = descriptor.ty().can_name_assets();
        Self { descriptor: Some(descriptor), names_assets, ..kind }.checked()
    }

    pub(super) fn string<T: Component + AsRef<str> + for<'a> From<&'a str>>(name: &str) -> Self {
        let text = Property::new("text", PropertyType::String, 0, 0);
        let (schema, column) =
            (ComponentSchema::new(name, 1, &[]).with(text), StringColumn::<T>(PhantomData));
        Self::new(schema, ComponentTrustLevel::Builtin, column, Some(TypeId::of::<T>()))
    }

    pub(crate) fn is<T: Component>(&self) -> bool {
        self.rust_type == Some(TypeId::of::<T>())
    }

    /// Whether a value may hold handles.
    pub(crate) fn has_references(&self) -> bool {
        self.descriptor.is_some()
            || self.schema.properties().iter().any(|it| it.ty() == PropertyType::Entity)
    }

    /// The assets that an entity's component names, given its bytes.
    pub(crate) fn assets<'a>(
        &self,
        world: &World,
        entity: Entity,
        bytes: &'a [u8],
    ) -> Cow<'a, [AssetId]> {
        match self.descriptor {
            _ if !self.names_assets => Cow::Borrowed(&[]),
            Some(descriptor) => descriptor.assets_named(world, entity).into(),
            // A mesh is nothing but the name.
            None => bytemuck::cast_slice(bytes).into(),
        }
    }
}
