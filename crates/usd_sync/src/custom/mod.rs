//! The application's own components, as one attribute for each property of their schemas.

mod import;
mod property;

use std::fmt::Write;
use std::sync::Arc;

use renew_ecs::{Cursor, Entity, World};
use replicate::{ComponentHash, ComponentSchema, PropertyType, SceneReplicator, SchemaRegistry};
use usd_stage::{Prim, Stage, UsdError};

use crate::Report;
use crate::attribute::{Attribute, Datum};
use crate::content::{mistyped, value_of};

/// The last attribute of a component that has no other sure to hold a value. No property's name
/// escapes to this.
const PRESENT: &str = "__present";

/// The schemas that are not built in, in order of name. Each is known by its place.
#[derive(Debug)]
pub(crate) struct Schemas {
    registry: SchemaRegistry,
    /// Each schema, and the name of each of its attributes.
    all: Vec<(ComponentSchema, Vec<String>)>,
}

/// A component as a prim has it.
#[derive(Debug)]
pub(crate) struct Authored {
    pub(crate) bytes: Vec<u8>,
    /// The offset of each entity reference, and the index of the prim that it names.
    pub(crate) references: Vec<(usize, usize)>,
}

impl Schemas {
    pub(crate) fn new(registry: Option<&SchemaRegistry>) -> Option<Arc<Self>> {
        let registry = registry?.clone();
        let built_in = SceneReplicator::new();
        let is_own = |it: &&ComponentSchema| built_in.registry().get(it.hash()).is_none();
        let mut all: Vec<_> =
            registry.iter().filter(is_own).map(|it| (it.clone(), attribute_names(it))).collect();
        all.sort_by(|a, b| a.0.name().cmp(b.0.name()));
        Some(Arc::new(Self { registry, all }))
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
        (0..self.len()).flat_map(move |it| self.attributes(it, self.get(world, entity, it)))
    }

    pub(crate) fn has_attribute(&self, name: &str) -> bool {
        self.all.iter().any(|(_, names)| names.iter().any(|known| known == name))
    }

    pub(crate) fn get<'w>(
        &self,
        world: &'w World,
        entity: Entity,
        schema: usize,
    ) -> Option<&'w [u8]> {
        self.registry.component_bytes(world, entity, self.hash(schema))
    }

    /// Hands the changed slots to `changed`. Returns whether the cursor had lost its place.
    pub(crate) fn changes(
        &self,
        world: &World,
        schema: usize,
        cursor: &mut Cursor,
        changed: &mut dyn FnMut(u32),
    ) -> bool {
        self.registry.changes(world, self.hash(schema), cursor, |slot, _| changed(slot))
    }

    /// Returns the attributes of a component, or none if it is absent.
    pub(crate) fn attributes(&self, schema: usize, bytes: Option<&[u8]>) -> Vec<Attribute> {
        let (schema, names) = &self.all[schema];
        let Some(bytes) = bytes else { return Vec::new() };
        let marker = names.get(schema.properties().len());
        let marker = marker.map(|it| Attribute::new("custom bool", it.clone(), Datum::Bool(true)));
        let attributes = schema.properties().iter().zip(names).filter_map(|(property, name)| {
            let (declaration, datum) = property::encode(property.ty(), &bytes[span(property)])?;
            Some(Attribute::new(declaration, name.clone(), datum))
        });
        attributes.chain(marker).collect()
    }

    /// Returns the component if any of its attributes has a value. The others take the default's.
    pub(crate) fn read(
        &self,
        schema: usize,
        (stage, prim): (&Stage, Prim<'_>),
        time: f64,
        report: &mut Report,
    ) -> Result<Option<Authored>, UsdError> {
        let (schema, names) = &self.all[schema];
        let (mut bytes, mut references) = (schema.default_bytes().to_vec(), Vec::new());
        let marker = names.get(schema.properties().len());
        let marker = marker.map_or(Ok(None), |name| value_of(prim, name, time))?;
        let mut is_present = marker.and_then(|marker| marker.as_bool()) == Some(true);
        for (property, name) in schema.properties().iter().zip(names) {
            if property.ty() == PropertyType::Entity {
                let target = prim.targets(name).first().and_then(|path| stage.prim(path.as_str()));
                references.extend(target.map(|target| (property.offset(), target.index())));
                is_present |= target.is_some();
            } else if let Some(value) = value_of(prim, name, time)? {
                is_present = true;
                if property::decode(property.ty(), &value, &mut bytes[span(property)]).is_none() {
                    mistyped(prim, name, report);
                }
            }
        }
        Ok(is_present.then_some(Authored { bytes, references }))
    }

    /// Merges the source's change from `was` to `now` into the entity's component, property by
    /// property. Returns the result, and whether the world overruled the source anywhere.
    pub(crate) fn merge(
        &self,
        world: &World,
        entity: Entity,
        schema: usize,
        was: Option<&[u8]>,
        now: Option<&[u8]>,
    ) -> (Option<Vec<u8>>, bool) {
        let ours = self.get(world, entity, schema);
        let (Some(ours), Some(was), Some(now)) = (ours, was, now) else {
            let merged = if ours == was { now } else { ours };
            return (merged.map(Vec::from), merged != now);
        };
        let (mut merged, mut is_conflict) = (ours.to_vec(), false);
        for span in self.all[schema].0.properties().iter().map(span) {
            let [ours, was, now] = [ours, was, now].map(|bytes| &bytes[span.clone()]);
            if ours == was {
                merged[span].copy_from_slice(now);
            } else {
                is_conflict |= now != was && now != ours;
            }
        }
        (Some(merged), is_conflict)
    }

    pub(crate) fn writer(&self) -> Writer<'_> {
        Writer { schemas: self, replicator: self.registry.clone().into() }
    }

    fn hash(&self, schema: usize) -> ComponentHash {
        self.all[schema].0.hash()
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
        let hash = self.schemas.hash(schema);
        match bytes {
            Some(bytes) => self.replicator.apply_component(world, entity, hash, bytes).is_ok(),
            None => self.replicator.remove_component(world, entity, hash).is_ok(),
        }
    }
}

fn span(property: &replicate::Property) -> std::ops::Range<usize> {
    property.offset()..property.offset() + property.size()
}

/// `game.Health`'s property `max` is `renew:game:Health:max`.
fn attribute_names(schema: &ComponentSchema) -> Vec<String> {
    let namespace: Vec<_> = schema.name().split('.').map(escape).collect();
    let properties = schema.properties().iter();
    let needs_marker = properties.clone().all(|property| property.ty() == PropertyType::Entity);
    let names = properties.map(|it| escape(it.name())).chain(needs_marker.then(|| PRESENT.into()));
    names.map(|name| format!("renew:{}:{name}", namespace.join(":"))).collect()
}

/// Returns an identifier that no other text gives: a byte that may not stand in one is `__HH`.
fn escape(text: &str) -> String {
    let mut escaped = String::from(if text.is_empty() { "__" } else { "" });
    let bytes = text.as_bytes();
    for (place, &byte) in bytes.iter().enumerate() {
        let is_plain = match byte {
            b'_' => bytes.get(place + 1).is_none_or(u8::is_ascii_alphanumeric),
            b'0'..=b'9' => place > 0,
            _ => byte.is_ascii_alphabetic(),
        };
        if is_plain {
            escaped.push(byte.into());
        } else {
            _ = write!(escaped, "__{byte:02X}");
        }
    }
    escaped
}
