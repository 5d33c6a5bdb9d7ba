//! The components that are nothing but attributes: the application's own, and the simple built-ins.

mod import;

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use renew_ecs::{Cursor, Descriptor, Entity, World};
use replicate::{ComponentHash, ComponentSchema, SceneReplicator, SchemaRegistry};
use usd_stage::{Prim, Stage, UsdError};

use crate::attribute::{Attribute, Datum, value_of};
use crate::mapping::{Binding, Mapping, marker_name};
use crate::{Report, built_in};

/// In order of name. Each is known by its place.
#[derive(Debug)]
pub(crate) struct Schemas {
    registry: SchemaRegistry,
    all: Vec<Schema>,
}

#[derive(Debug)]
struct Schema {
    name: String,
    access: Access,
    mapping: Mapping,
    /// The attribute that says that the component is there, if no other is sure to hold a value.
    marker: Option<String>,
    default: Vec<u8>,
}

/// The way to a world's values.
#[derive(Clone, Copy, Debug)]
enum Access {
    Registered(ComponentHash),
    Described(Descriptor),
}

/// A component as a prim has it.
#[derive(Debug)]
pub(crate) struct Authored {
    pub(crate) bytes: Vec<u8>,
    /// The place of each relationship among the attributes, and the index of the prim that it names.
    references: Vec<(usize, usize)>,
}

impl Schema {
    fn registered(schema: &ComponentSchema) -> Self {
        let access = Access::Registered(schema.hash());
        Self::new(schema.name(), access, Mapping::of_schema(schema), schema.default_bytes().into())
    }

    fn described(descriptor: Descriptor) -> Self {
        let (name, ty) = (descriptor.name(), descriptor.ty());
        let default =
            ty.fields().iter().map(|it| it.default_bytes().expect("a built-in has a default"));
        let default = default.collect::<Vec<_>>().concat();
        Self::new(name, Access::Described(descriptor), Mapping::of(name, ty), default)
    }

    fn new(name: &str, access: Access, mapping: Mapping, default: Vec<u8>) -> Self {
        let is_evident = mapping.bindings.iter().any(Binding::is_always_authored);
        let marker = (!is_evident).then(|| marker_name(name));
        Self { name: name.to_owned(), access, mapping, marker, default }
    }
}

impl Schemas {
    /// Returns `None` if there is no such component.
    pub(crate) fn new(registry: Option<&SchemaRegistry>) -> Option<Arc<Self>> {
        Self::of(built_in::described(), registry)
    }

    fn of(
        described: impl Iterator<Item = Descriptor>,
        registry: Option<&SchemaRegistry>,
    ) -> Option<Arc<Self>> {
        static BUILT_IN: LazyLock<SceneReplicator> = LazyLock::new(SceneReplicator::new);
        let built_in = BUILT_IN.registry();
        let registry = registry.unwrap_or(built_in).clone();
        let own = registry.iter().filter(|it| built_in.get(it.hash()).is_none());
        let mut all: Vec<_> =
            described.map(Schema::described).chain(own.map(Schema::registered)).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        (!all.is_empty()).then(|| Arc::new(Self { registry, all }))
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    /// Returns the attributes of all of an entity's components.
    pub(crate) fn attributes_of(
        &self,
        world: &World,
        entity: Entity,
    ) -> impl Iterator<Item = Attribute> {
        (0..self.len())
            .flat_map(move |it| self.attributes(it, self.get(world, entity, it).as_deref()))
    }

    pub(crate) fn has_attribute(&self, name: &str) -> bool {
        self.all.iter().any(|Schema { mapping, marker, .. }| {
            marker.as_deref() == Some(name) || mapping.bindings.iter().any(|it| it.name == name)
        })
    }

    pub(crate) fn get<'w>(
        &self,
        world: &'w World,
        entity: Entity,
        schema: usize,
    ) -> Option<Cow<'w, [u8]>> {
        match self.all[schema].access {
            Access::Registered(hash) => {
                self.registry.component_bytes(world, entity, hash).map(Cow::from)
            }
            Access::Described(descriptor) => descriptor.get(world, entity).map(Cow::from),
        }
    }

    /// Hands the changed slots to `changed`. Returns whether the cursor had lost its place.
    pub(crate) fn changes(
        &self,
        world: &World,
        schema: usize,
        cursor: &mut Cursor,
        changed: &mut dyn FnMut(u32),
    ) -> bool {
        match self.all[schema].access {
            Access::Registered(hash) => {
                self.registry.changes(world, hash, cursor, |slot, _| changed(slot))
            }
            Access::Described(descriptor) => descriptor.changes(world, cursor, changed),
        }
    }

    /// Returns the attributes of a component, or none if it is absent.
    pub(crate) fn attributes(&self, schema: usize, bytes: Option<&[u8]>) -> Vec<Attribute> {
        let Some(bytes) = bytes else { return Vec::new() };
        let Schema { mapping, marker, .. } = &self.all[schema];
        let marker = marker.clone().map(|it| Attribute::new("custom bool", it, Datum::Bool(true)));
        mapping.attributes("", bytes).chain(marker).collect()
    }

    /// Returns the component if any of its attributes has a value. The others take the default's.
    pub(crate) fn read(
        &self,
        schema: usize,
        (stage, prim): (&Stage, Prim<'_>),
        time: f64,
        report: &mut Report,
    ) -> Result<Option<Authored>, UsdError> {
        let Schema { mapping, marker, default, .. } = &self.all[schema];
        let (mut bytes, mut references) = (Cow::from(default), Vec::new());
        let marker = marker.as_ref().map_or(Ok(None), |name| value_of(prim, name, time))?;
        let mut is_present = marker.and_then(|marker| marker.as_bool()) == Some(true);
        for (place, binding) in mapping.bindings.iter().enumerate() {
            if binding.is_relationship() {
                let target =
                    prim.targets(&binding.name).first().and_then(|it| stage.prim(it.as_str()));
                references.extend(target.map(|target| (place, target.index())));
                is_present |= target.is_some();
            } else {
                is_present |= mapping.read(binding, &mut bytes, (prim, time), report)?;
            }
        }
        Ok(is_present.then(|| Authored { bytes: bytes.into_owned(), references }))
    }

    /// Merges the source's change from `was` to `now` into the entity's component, attribute by
    /// attribute. Returns the result, and whether the world overruled the source anywhere.
    pub(crate) fn merge(
        &self,
        world: &World,
        entity: Entity,
        schema: usize,
        was: Option<&[u8]>,
        now: Option<&[u8]>,
    ) -> (Option<Vec<u8>>, bool) {
        let ours = self.get(world, entity, schema);
        let (ours, mapping) = (ours.as_deref(), &self.all[schema].mapping);
        let (Some(ours), Some(was), Some(now)) = (ours, was, now) else {
            let merged = if ours == was { now } else { ours };
            return (merged.map(Vec::from), merged != now);
        };
        let (mut merged, mut is_conflict) = (ours.to_vec(), false);
        for binding in &mapping.bindings {
            let [our_value, old, new] = [ours, was, now].map(|it| mapping.get(binding, it));
            if our_value == old {
                mapping.copy(binding, &mut merged, now);
            } else {
                is_conflict |= new != old && new != our_value;
            }
        }
        (Some(merged), is_conflict)
    }

    pub(crate) fn writer(&self) -> Writer<'_> {
        Writer { schemas: self, replicator: self.registry.clone().into() }
    }
}

/// Writes components with the checks of their trust levels.
pub(crate) struct Writer<'a> {
    schemas: &'a Schemas,
    replicator: SceneReplicator,
}

impl Writer<'_> {
    /// Returns whether `bytes` would pass the checks.
    pub(crate) fn accepts(&mut self, schema: usize, bytes: &[u8]) -> bool {
        let mut world = World::new();
        let entity = world.spawn();
        self.put(&mut world, entity, schema, Some(bytes))
    }

    /// Returns false, and changes nothing, if the entity is dead or a check fails.
    pub(crate) fn put(
        &mut self,
        world: &mut World,
        entity: Entity,
        schema: usize,
        bytes: Option<&[u8]>,
    ) -> bool {
        match (self.schemas.all[schema].access, bytes) {
            (Access::Registered(hash), Some(bytes)) => {
                self.replicator.apply_component(world, entity, hash, bytes).is_ok()
            }
            (Access::Registered(hash), None) => {
                self.replicator.remove_component(world, entity, hash).is_ok()
            }
            (Access::Described(it), Some(bytes)) => it.insert(world, entity, bytes).is_ok(),
            (Access::Described(it), None) => it.remove(world, entity) || world.is_alive(entity),
        }
    }
}

#[cfg(test)]
mod tests;
